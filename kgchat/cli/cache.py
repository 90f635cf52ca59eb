"""`kgchat cache`."""

import shutil
from typing import Annotated, get_args

from typer import Option

from kgchat.cache import Kind
from kgchat.paths import cache


def show_or_clear(
    clear: Annotated[bool, Option("--clear", help="Delete them; they are made again.")] = False,
) -> None:
    """List the exported graphs, indexes and vectors that make kgchat start quickly.

    Example: kgchat cache --clear
    """
    # Only kgchat's own folders: KGCHAT_CACHE may name one that holds other things.
    for folder in (cache() / kind for kind in get_args(Kind)):
        size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
        if clear and folder.exists():
            shutil.rmtree(folder)
        print(f"{size / 1e6:8,.0f} MB  {folder}{'  (deleted)' * clear}")
