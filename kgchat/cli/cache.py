"""`kgchat cache`."""

import shutil
from typing import Annotated, get_args

from typer import Option, Typer

from kgchat.cache import Kind, entries
from kgchat.paths import cache

commands = Typer()


@commands.command("cache")
def show_or_clear(
    clear: Annotated[bool, Option("--clear", help="Delete them; they are made again.")] = False,
    forget: Annotated[
        bool, Option("--forget", help="Delete the kept chats and the history, for good.")
    ] = False,
) -> None:
    """List the exported graphs, indexes and vectors that make kgchat start quickly, and kept chats.

    Example: kgchat cache --clear
    """
    from kgchat.cli.keeping import chats_folder, kept_files

    for kind in get_args(Kind):
        folders = [entry for entry in entries(kind) if entry.is_dir()]
        size = sum(file.stat().st_size for folder in folders for file in folder.iterdir())
        for entry in entries(kind) if clear else ():
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        print(f"{size / 1e6:8,.0f} MB  {cache() / kind}{'  (deleted)' * clear}")
    kept = kept_files()
    size = sum(file.stat().st_size for file in kept)
    for file in kept if forget else ():
        file.unlink()
    print(f"{size / 1e6:8,.0f} MB  {chats_folder()}{'  (deleted)' * forget}")
