"""`kgchat preprocess`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from kgchat.progress import notice

commands = Typer()

Source = Annotated[
    str | None,
    Option("--from", metavar="PATH|URL", help="The official files: an archive, folder or URL."),
]


@commands.command()
def preprocess(
    dataset: Annotated[str, Argument(help="wow, holle, nkd, kdconv, redial or metaqa.")],
    source: Source = None,
    out: Annotated[Path | None, Option(help="Where to write; by default kgchat's home.")] = None,
) -> None:
    """Convert a data set's official files to the dialogue format, and count every turn.

    Example: kgchat preprocess wow --from wizard_of_wikipedia.tgz
    """
    from kgchat.data.preprocess import preprocess

    notice(f"Wrote {preprocess(dataset, source, out).folder}")
