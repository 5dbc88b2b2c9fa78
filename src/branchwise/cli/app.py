"""The `branchwise` program: its commands and its exit statuses."""

import io
import os
import signal
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from branchwise.cli.audit import audit
from branchwise.cli.calibrate import calibrate
from branchwise.cli.check import check
from branchwise.cli.evaluate import evaluate
from branchwise.cli.export import export
from branchwise.cli.importing import import_checkpoint
from branchwise.cli.label import label
from branchwise.cli.mapping import map_taxonomies
from branchwise.cli.migrate import migrate
from branchwise.cli.predict import predict
from branchwise.cli.review import review
from branchwise.cli.sample import sample
from branchwise.cli.serve import serve
from branchwise.cli.taxonomy import taxonomy
from branchwise.cli.terminal import log_to_standard_error
from branchwise.cli.train import train
from branchwise.cli.tune import tune
from branchwise.support.errors import InputError, ServiceError
from branchwise.support.option_names import spelled_as_flags
from branchwise.support.progress import log

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    train,
    predict,
    evaluate,
    sample,
    label,
    calibrate,
    check,
    taxonomy,
    tune,
    export,
    serve,
    review,
    audit,
    migrate,
):
    app.command()(command)
app.command("map")(map_taxonomies)
app.command("import")(import_checkpoint)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"branchwise {version('branchwise')}")
        raise typer.Exit


@app.callback(context_settings={"help_option_names": ["-h", "--help"]})
def branchwise(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Sort text into a taxonomy, with calibrated confidence."""


def main() -> None:
    """Typer itself turns Ctrl-C into status 130, and a closed pipe into a quiet end."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # unwinding removes half-written output
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    with log_to_standard_error(), spelled_as_flags():
        try:
            app(prog_name="branchwise")
        except (InputError, ServiceError) as error:
            log.error("%s", error)
            sys.exit(2 if isinstance(error, InputError) else 1)
