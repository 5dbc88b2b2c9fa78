"""SKOS vocabularies."""

from pathlib import Path
from typing import Any

from branchwise.io.taxonomy_files.concepts import Concept, unfold_concepts
from branchwise.labels.taxonomy import Taxonomy
from branchwise.support.errors import InputError
from branchwise.support.spelling import tidy

RDF_FORMATS = {".ttl": "turtle", ".n3": "n3", ".nt": "nt", ".rdf": "xml", ".xml": "xml", ".owl": "xml"}


def skos_taxonomy(path: Path) -> Taxonomy:
    """A concept's id is its URI. Names are English where there is a choice."""
    try:
        from rdflib import RDF, SKOS, Graph
    except ImportError as error:
        raise InputError(f"Reading {path} needs the skos extra. Install it with: pip install rdflib") from error
    try:
        graph = Graph().parse(data=path.read_bytes(), format=RDF_FORMATS[path.suffix.lower()])
    except Exception as error:  # rdflib's parsers share no exception class
        raise InputError(
            f"Cannot read {path} as SKOS: {tidy(str(error))[:300]}\nMend it, or download it again."
        ) from error
    edges = {*graph.subject_objects(SKOS.broader), *((b, a) for a, b in graph.subject_objects(SKOS.narrower))}
    subjects = {*graph.subjects(RDF.type, SKOS.Concept), *(end for edge in edges for end in edge)}

    def text(subject: Any, predicate: Any) -> str | None:
        literal = min(graph.objects(subject, predicate), key=_language_rank, default="")
        return tidy(str(literal)) or None

    named = sorted(
        (text(concept, SKOS.prefLabel) or str(concept), str(concept), text(concept, SKOS.definition))
        for concept in subjects
    )
    concepts = {uri: Concept(name, uri, definition) for name, uri, definition in named}
    for subject in subjects:
        language = _language_rank(min(graph.objects(subject, SKOS.prefLabel), key=_language_rank, default=""))[1]
        others = (*graph.objects(subject, SKOS.altLabel), *graph.objects(subject, SKOS.example))
        concepts[str(subject)].examples = tuple(
            sorted(tidy(str(other)) for other in others if _language_rank(other)[1] in {language, ""})
        )
    for child, parent in sorted(edges):
        concepts[str(child)].parents.append(str(parent))
    return unfold_concepts(str(path), concepts)


def _language_rank(literal: Any) -> tuple[bool, str, str]:
    language = getattr(literal, "language", None) or ""
    return not language.startswith("en"), language, str(literal)
