"""The options that `train` and `tune` share."""

from pathlib import Path
from typing import Annotated

from typer import Option

ConfigOption = Annotated[Path | None, Option(metavar="FILE", help="Settings, in a flat JSON or TOML file.")]
SetOption = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="One setting.")]
SeedOption = Annotated[int, Option(metavar="N", help="Decides the split and the training.")]
DeviceOption = Annotated[str, Option(metavar="auto|cpu|cuda|mps", help="Where a network runs.")]
StartOption = Annotated[Path | None, Option(metavar="MODEL", help="Go on from this model's weights.")]
