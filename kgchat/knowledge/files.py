"""Users' files and folders as one pool."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from kgchat.errors import KgchatError
from kgchat.knowledge.blocks import pool_of_blocks
from kgchat.knowledge.decoding import read_text
from kgchat.knowledge.markdown import markdown_blocks
from kgchat.knowledge.plain_text import text_blocks
from kgchat.knowledge.pool import Pool
from kgchat.progress import notice

MAX_FILE_MEGABYTES = 200
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
READERS = {
    ".md": markdown_blocks,
    ".markdown": markdown_blocks,
    ".txt": text_blocks,
    ".text": text_blocks,
}


class PoolFile(NamedTuple):
    path: Path
    name: str  # as sources show it
    named: bool  # by the user, and not found in a folder

    def read(self) -> Pool:
        """A file that is named must be readable. In a folder, one that is not is skipped."""
        try:
            return _read_file(self.path, self.name)
        except KgchatError as error:
            if self.named:
                raise
            notice(f"Skipped: {error}")
            return ()


def pool_files(paths: Iterable[Path]) -> list[PoolFile]:
    given = dict.fromkeys(path.expanduser() for path in paths)
    files = {file.resolve(): file for path in given for file in _files_in(path)}.values()
    namesakes = Counter(file.name for file in files)
    return [
        PoolFile(file, str(file) if namesakes[file.name] > 1 else file.name, file in given)
        for file in files
    ]


def _files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = [
        file
        for file in sorted(path.rglob("*"))
        if file.suffix.lower() in READERS and file.is_file()
        if not any(part.startswith(".") for part in file.relative_to(path).parts)
    ]
    if not files:
        raise KgchatError(f"{path} holds no .txt or .md file. Give a folder that does, or a file.")
    return files


def _read_file(path: Path, name: str) -> Pool:
    reader = READERS.get(path.suffix.lower() or ".txt")
    if reader is None and path.exists():
        raise KgchatError(f"{path} is not text or Markdown. Save it as a .txt or .md file.")
    text = unicodedata.normalize("NFC", read_text(path, MAX_FILE_MEGABYTES))
    text = _COLOUR_CODE.sub("", text).replace("\N{NO-BREAK SPACE}", " ")  # left by pasting
    pool = pool_of_blocks((reader or text_blocks)(text), name)
    if not pool:
        raise KgchatError(f"{path} holds no sentences. Give a file with some text in its body.")
    return pool
