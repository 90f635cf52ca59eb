"""The `kgchat` command."""

import sys
from importlib.metadata import version
from io import TextIOWrapper
from typing import Annotated

import typer

from kgchat.cli import cache, conversation, evaluation, inspection, preprocessing, training
from kgchat.errors import KgchatError, explained
from kgchat.progress import notice

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False)
for module in (conversation, inspection, preprocessing, training, evaluation, cache):
    app.add_typer(module.commands)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"kgchat {version('kgchat')}")
        raise typer.Exit


@app.callback()
def _about(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Chat with your documents or knowledge base, and see the evidence behind every reply.

    Example: kgchat chat --kb movies.json
    """


def main() -> None:
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a narrow locale costs characters, not the turn
    try:
        app()
    except (KgchatError, OSError) as error:
        notice(f"error: {explained(error)}", "red")
        sys.exit(1)
