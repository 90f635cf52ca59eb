"""A data set's raw files, wherever they are: in an archive or in a folder."""

import codecs
import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from io import BufferedReader
from pathlib import Path, PurePath
from typing import IO, Any, TypeVar, cast

import ijson
from isal import igzip, isal_zlib
from pydantic import TypeAdapter, ValidationError

from kgchat.errors import KgchatError, first_problem

_GZIP_START = b"\x1f\x8b"
_DAMAGED_ARCHIVE = (
    tarfile.TarError,
    zipfile.BadZipFile,
    igzip.BadGzipFile,
    cast(type[Exception], isal_zlib.error),  # its stub declares an instance
    zlib.error,
    lzma.LZMAError,
    EOFError,
)

Parsed = TypeVar("Parsed")
_Opener = Callable[[], Any]  # gives a binary stream


@dataclass(frozen=True)
class Files:
    """The files that a reader asked for, by name. A parser refuses a record with ValueError."""

    source: str
    _openers: dict[str, _Opener]

    def __iter__(self) -> Iterator[str]:
        """In the archive's order, since a compressed tar can only go back by starting again."""
        return iter(self._openers)

    def place(self, name: str) -> str:
        return f"{name} in {self.source}"

    def text(self, name: str) -> str:
        with self._openers[name]() as stream:
            try:
                return stream.read().decode("utf-8-sig")
            except UnicodeDecodeError:
                raise self.refusal(name, "is not UTF-8 text") from None

    def document(self, name: str, shape: Any) -> Any:
        """A JSON file, read whole. Unlike `dialogues`, it takes the NaN that Python writes."""
        try:
            return TypeAdapter(shape).validate_json(self.text(name))
        except ValidationError as error:
            raise self.malformed(name, error) from None

    def lines(self, name: str, parse: Callable[[str], Parsed]) -> list[Parsed]:
        parsed = []
        for number, line in enumerate(self.text(name).split("\n"), 1):
            try:
                if line.strip():
                    parsed.append(parse(line.removesuffix("\r")))
            except ValueError as error:
                raise self.malformed(name, error, f" at line {number}") from None
        if not parsed:
            raise self.refusal(name, "is empty")
        return parsed

    def dialogues(self, name: str, parse: Callable[[Any], Parsed]) -> Iterator[Parsed]:
        """The items of a JSON list, streamed: WoW's are too large to hold."""
        done = 0
        with BufferedReader(self._openers[name]()) as stream:
            if stream.peek(3).startswith(codecs.BOM_UTF8):
                stream.read(3)
            try:
                for record in ijson.items(stream, "item"):
                    yield parse(record)
                    done += 1
            except (ijson.JSONError, ValueError) as error:
                raise self.malformed(name, error, f" at dialogue {done + 1}") from None
        if not done:
            raise self.refusal(name, "holds no list of dialogues")

    def malformed(self, name: str, error: Exception, where: str = "") -> KgchatError:
        if isinstance(error, ValidationError):
            cause = first_problem(error)
        elif isinstance(error, ijson.JSONError | UnicodeError):
            cause = "not UTF-8 JSON"
        else:
            cause = str(error)
        return self.refusal(name, f"is malformed{where} ({cause})")

    def refusal(self, name: str, problem: str) -> KgchatError:
        return KgchatError(f"{self.place(name)} {problem}. Use the official file.")


@contextmanager
def open_files(
    raw: Path, source: str, names: Collection[str], ignored: Collection[str] = ()
) -> Iterator[Files]:
    """Find these names at any depth, but not in paths that end like an `ignored` pattern.

    Nothing is unpacked to disk.
    """
    paths: dict[str, PurePath] = {}
    openers = {}
    try:
        with ExitStack() as stack:
            for path, opener in _members(raw, stack):
                if path.name not in names or any(map(path.match, ignored)):
                    continue
                if paths.setdefault(path.name, path) != path:
                    raise KgchatError(
                        f"{source} holds both {paths[path.name]} and {path}. "
                        "Give a folder with one copy of the official files."
                    )
                openers[path.name] = opener
            yield Files(source, openers)
    except _DAMAGED_ARCHIVE:
        raise KgchatError(
            f"{source} is not a whole tar or zip archive. Download it again, or give a folder."
        ) from None


def _members(raw: Path, stack: ExitStack) -> list[tuple[PurePath, _Opener]]:
    if raw.is_dir():
        # Resolved, because the folder's own name may be one to ignore.
        paths = sorted(raw.resolve().rglob("*"))
        return [(path, partial(path.open, "rb")) for path in paths if path.is_file()]
    if zipfile.is_zipfile(raw):
        zipped = stack.enter_context(zipfile.ZipFile(raw))
        inner = [info for info in zipped.infolist() if not info.is_dir()]
        return [(PurePath(info.filename), partial(zipped.open, info)) for info in inner]
    file = stack.enter_context(raw.open("rb"))
    # tarfile knows gzip too, but unpacks it at half the speed.
    stream = stack.enter_context(igzip.open(file)) if file.peek().startswith(_GZIP_START) else file
    tar = stack.enter_context(tarfile.open(fileobj=stream))  # noqa: SIM115
    members = [info for info in tar if info.isfile()]
    cast(IO[bytes], tar.fileobj).seek(0, os.SEEK_END)  # a CRC is checked only at the end
    return [(PurePath(info.name), partial(tar.extractfile, info)) for info in members]
