"""The files that users' paths stand for, and each one's sentences."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from kgchat.errors import KgchatError
from kgchat.knowledge.blocks import pool_of_blocks
from kgchat.knowledge.decoding import decoded, read_bytes
from kgchat.knowledge.folders import Found, documents_in, is_glob
from kgchat.knowledge.formats import format_of
from kgchat.knowledge.layout import Layout, tidied
from kgchat.knowledge.pool import Pool
from kgchat.knowledge.sentences import WRAP

_SAVED_CHAT = re.compile(rb'\{"format": \d+, "id": "chat-')


class Reading(NamedTuple):
    pool: Pool
    notes: list[str]  # on what could not be read
    encoding: str = ""


class PoolFile(NamedTuple):
    path: Path
    name: str  # as sources show it
    named: bool  # by the user, and not found in a folder

    def read(self) -> Reading:
        """A file that is named must be readable. In a folder, one that is not is skipped."""
        try:
            return _read_file(self.path, self.name)
        except KgchatError as error:
            if self.named:
                raise
            return Reading((), [f"Skipped: {error}"])


def pool_files(paths: Iterable[Path]) -> tuple[list[PoolFile], dict[Path, Found]]:
    """Each file once, and what each folder or glob held."""
    given = dict.fromkeys(Path(os.path.expanduser(path)) for path in paths)  # noqa: PTH111
    folders = {path: documents_in(path) for path in given if is_glob(path) or path.is_dir()}
    if missing := next((p for p in given if p not in folders and not os.path.lexists(p)), None):
        raise KgchatError(f"{missing} does not exist. Check the path.")
    named = {os.path.realpath(path) for path in given}
    files: dict[str, Path] = {}
    for path in given:
        for file in folders[path].files if path in folders else [path]:
            files.setdefault(os.path.realpath(file), file)
    namesakes = Counter(file.name for file in files.values())
    return [
        PoolFile(file, _shown(str(file) if namesakes[file.name] > 1 else file.name), real in named)
        for real, file in files.items()
    ], folders


def _shown(name: str) -> str:
    return " ".join(tidied(name).split())


def _read_file(path: Path, name: str) -> Reading:
    format = format_of(path)
    data = read_bytes(path, format.max_megabytes)
    if _SAVED_CHAT.match(data):  # it holds old copies of documents, and whatever the user claimed
        raise KgchatError(f"{path} is a saved chat, not a document. Open it with --resume.")
    layout, encoding = Layout(path, len(data)), ""
    if format.is_binary:
        format.read(data, layout)
    else:
        text, encoding = decoded(data, path)
        del data  # it may be large
        format.read(tidied(text).replace(WRAP, " "), layout)
    pool = pool_of_blocks(layout.blocks(), name + format.place)
    if not pool:
        raise KgchatError(f"{path} holds no sentences. Give a file with some text in its body.")
    return Reading(pool, layout.notes, encoding)
