"""A user's file as bytes or as text."""

import gzip
import zlib
from pathlib import Path
from typing import NamedTuple

from kgchat.errors import KgchatError

# What editors save. Left open, the guess on a short file often lands on an exotic code page.
_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_ENCODINGS = ["ascii", *_UNICODE, "cp1252", "gb18030"]
_CHUNK_BYTES = 1_000_000


class Decoded(NamedTuple):
    text: str  # with Unix line ends
    encoding: str


def read_text(path: Path, max_megabytes: int) -> str:
    return decoded(read_bytes(path, max_megabytes), path).text


def read_bytes(path: Path, max_megabytes: int) -> bytes:
    """A `.gz` is unpacked. It and a pipe show their size only as they are read."""
    limit = max_megabytes * 1_000_000
    chunks = []
    try:
        too_large = path.stat().st_size > limit
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            while not too_large and (chunk := file.read(_CHUNK_BYTES)):
                chunks.append(chunk)
                too_large = len(chunks) * _CHUNK_BYTES > limit
    except FileNotFoundError:
        raise KgchatError(f"{path} does not exist. Check the path.") from None
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise KgchatError(f"Cannot read {path}: {cause}. Give a whole, readable file.") from None
    if too_large:
        raise KgchatError(f"{path} is over the limit of {max_megabytes} MB. Split it up.")
    return b"".join(chunks)


def decoded(data: bytes, path: Path, errors: str = "strict") -> Decoded:
    import chardet

    guess = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1)
    encoding = guess["encoding"] or "utf-8"  # none is named for ASCII with control codes
    not_text = KgchatError(f"{path} is not a text file, or is damaged. Save it as UTF-8 text.")
    try:
        text = data.decode(encoding, errors)
    except UnicodeError:
        raise not_text from None
    if "\0" in text:
        raise not_text
    if not text.strip():
        raise KgchatError(f"{path} is empty. Give a file with some text in it.")
    return Decoded(text.replace("\r\n", "\n").replace("\r", "\n"), encoding.upper())
