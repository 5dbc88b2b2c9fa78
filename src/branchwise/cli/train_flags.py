"""The options that `train` and `tune` share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from branchwise.bundle.folder import Bundle
from branchwise.cli.data_flags import DataFlags, pairs
from branchwise.support.progress import log

if TYPE_CHECKING:
    from branchwise.data.dataset import Dataset

ConfigOption = Annotated[Path | None, Option(metavar="FILE", help="Settings, in a flat JSON or TOML file.")]
SetOption = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="One setting.")]
SeedOption = Annotated[int, Option(metavar="N", help="Decides the split and the training.")]
DeviceOption = Annotated[str, Option(metavar="auto|cpu|cuda|mps", help="Where a network runs.")]
StartOption = Annotated[Path | None, Option(metavar="MODEL", help="Go on from this model's weights.")]


def given_settings(config: Path | None, settings: list[str] | None) -> dict[str, Any]:
    from branchwise.io.config_file import read_config

    return (read_config(config) if config else {}) | pairs("--set", settings)


def trainable_dataset(flags: DataFlags, data: Path, valid: Path | None, start: "Bundle | None") -> "Dataset":
    from branchwise.data.checks.content import content_findings
    from branchwise.data.checks.reading import require_trainable

    dataset = flags.dataset(data, valid, start)
    require_trainable(dataset, flags.skip_unknown)
    for finding in content_findings(dataset):
        if finding.serious:
            log.warning("%s", finding)
    return dataset
