"""`branchwise label`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import branchwise
from branchwise.cli.data_flags import DataArgument, JsonFlag, ModelArgument, OverwriteFile, TableOutput, with_data_flags
from branchwise.cli.terminal import print_result


@with_data_flags
def label(
    reading: dict[str, Any],
    model: ModelArgument,
    data: DataArgument,
    output: TableOutput,
    llm: Annotated[str, Option(metavar="URL", help="A server with the OpenAI chat protocol. The rows are sent there.")],
    llm_model: Annotated[str, Option(metavar="NAME", help="The language model, as that server names it.")],
    max_error: Annotated[
        float | None, Option(metavar="0.05", help="Ask about the rows that are not complete at this rate.")
    ] = None,
    limit: Annotated[int | None, Option(metavar="N", min=1, help="Ask about the N least sure rows at most.")] = None,
    examples: Annotated[Path | None, Option(metavar="FILE", help="Labelled rows, to show it similar ones.")] = None,
    top_k: Annotated[int, Option(metavar="K", min=1, help="How many answers it chooses among.")] = 10,
    requests: Annotated[int, Option(metavar="N", min=1, help="How many run at once.")] = 4,
    overwrite: OverwriteFile = False,
    as_json: JsonFlag = False,
) -> None:
    """Have a language model label the rows that the model is unsure of. Its key goes in BRANCHWISE_LLM_KEY."""
    asking: dict[str, Any] = {
        "llm": llm,
        "llm_model": llm_model,
        "top_k": top_k,
        "requests": requests,
        "examples": examples,
    }
    result = branchwise.label(
        model, data, max_error=max_error, limit=limit, output=output, overwrite=overwrite, **asking, **reading
    )
    if str(output) != "-":
        print_result(result.figures, as_json, _format_labelling)


def _format_labelling(figures: dict[str, Any]) -> Iterator[str]:
    titles = {
        "asked": "rows asked about",
        "labelled": "  labelled",
        "none_fits": "  none fits",
        "unusable": "  no usable reply",
    }
    yield from (f"{title:<34}{figures[key]:>8,}" for key, title in titles.items())
    if comparison := figures.get("comparison"):
        yield f"\nOn the {comparison['rows']:,} of them that have a real label:"
        titles = {
            "llm_accuracy": "the language model is right",
            "model_accuracy": "the model is right",
            "on_shortlist": "the label is on the shortlist",
        }
        yield from (f"  {title:<32}{comparison[key]:>8.1%}" for key, title in titles.items())
