"""Code lists, whose hierarchy is in the codes themselves."""

from collections.abc import Mapping

from branchwise.io.taxonomy_files.concepts import Concept
from branchwise.labels.node_finder import codes_in_range
from branchwise.support.progress import log


def nest_by_prefix(file: str, concepts: Mapping[str, Concept]) -> None:
    """Give each concept, keyed by its code, the longest other code that it starts with as its parent."""
    if _are_serial_numbers(list(concepts)):
        log.warning("%s has no parent column and its ids are serial numbers, so every node is at the top.", file)
        return
    owners = {inside: code for code in concepts for inside in codes_in_range(code)} | {code: code for code in concepts}
    outline = _is_outline(list(concepts))
    for code, concept in concepts.items():
        first_code = (codes_in_range(code) or [code])[0]
        ends = (end for end in range(len(first_code), 0, -1) if not outline or "." in first_code[end - 1 : end + 1])
        parents = [owners.get(first_code[:end], code) for end in ends]
        concept.parents = [parent for parent in parents if parent != code][:1]
    if any(concept.parents for concept in concepts.values()):
        log.info("%s has no parent column, so each code is placed under the longest code that it starts with.", file)


def _are_serial_numbers(codes: list[str]) -> bool:
    """Then 12 is not a kind of 1. Real codes leave most numbers unused."""
    if len(codes) < 10 or not all(code.isdecimal() and code == str(int(code)) for code in codes):
        return False
    return max(map(int, codes)) <= 1.2 * len(codes)


def _is_outline(codes: list[str]) -> bool:
    """In an outline, 1.10 follows 1.9. In codes of fixed width, such as NACE's, 01.11 is under 01.1."""
    dotted = [code.rstrip(".").split(".") for code in codes if "." in code]
    return any(len(parts) > 2 or len(parts[0]) == 1 for parts in dotted)
