"""`kgchat inspect`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from kgchat.errors import KgchatError

commands = Typer()


@commands.command()
def inspect(
    paths: Annotated[
        list[Path] | None,
        Argument(help="Files, folders or globs. Each is taken for a KB or for documents."),
    ] = None,
    kb: Annotated[list[Path] | None, Option(help="Read it as a KB. May be repeated.")] = None,
    pool: Annotated[
        list[Path] | None, Option(help="Read it as documents. May be repeated.")
    ] = None,
    everything: Annotated[
        bool, Option("--all", help="List every sentence and skipped file, not only the first.")
    ] = False,
    as_json: Annotated[bool, Option("--json", help="Print all of it as one JSON object.")] = False,
) -> None:
    """Show how files are understood: their format, sentences, columns and what is left out.

    Example: kgchat inspect handbook.pdf stock.csv
    """
    from kgchat.cli.inspection_views import print_descriptions
    from kgchat.knowledge.description import describe as describe_pool
    from kgchat.knowledge.kb.description import describe as describe_kb
    from kgchat.knowledge.kinds import is_kb

    kbs, pools = kb or [], pool or []
    for path in paths or []:
        (kbs if is_kb(path) else pools).append(path)
    if not kbs and not pools:
        raise KgchatError("There is nothing to inspect. Give a file, a folder or a glob.")
    documents = describe_pool(pools) if pools else None
    graph = describe_kb(kbs) if kbs else None
    if as_json:
        print(json.dumps({"pool": documents, "kb": graph}, default=asdict))
    else:
        print_descriptions(documents, graph, everything)
