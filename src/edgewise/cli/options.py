"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder to write to.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace earlier results in DIR.")]
Seed = Annotated[int, typer.Option(min=0, help="Seeds all that is random.")]
Jobs = Annotated[int, typer.Option(help="Threads; -1 for every core. Results do not depend on it.")]
