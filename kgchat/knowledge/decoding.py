"""A user's file as text."""

import gzip
import zlib
from pathlib import Path

from charset_normalizer import CharsetMatch, from_bytes

from kgchat.errors import KgchatError

# What editors save. Left open, the guess on a short file often lands on an exotic code page.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "gb18030"]


def read_text(path: Path, max_megabytes: int) -> str:
    """The file's text with Unix line ends; a `.gz` is unpacked."""
    limit = max_megabytes * 1_000_000
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
            data = file.read(limit + 1)
    except FileNotFoundError:
        raise KgchatError(f"{path} does not exist. Check the path.") from None
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise KgchatError(f"Cannot read {path}: {cause}. Give a whole, readable file.") from None
    if len(data) > limit:
        raise KgchatError(f"{path} is over the limit of {max_megabytes} MB. Split it up.")
    guess = min(from_bytes(data, cp_isolation=_ENCODINGS, threshold=1.0), key=_doubt, default=None)
    if guess is None or "\0" in (text := str(guess)):
        raise KgchatError(f"{path} is not a text file. Save it as UTF-8 text.")
    if not text.strip():
        raise KgchatError(f"{path} is empty. Give a file with some text in it.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _doubt(match: CharsetMatch) -> tuple[bool, float, bool]:
    """Valid UTF-8 is UTF-8, however odd its text looks, and "20°C" is not a Chinese character."""
    possible = match.could_be_from_charset
    return "utf_8" not in possible, round(match.chaos, 1), "cp1252" not in possible
