"""JSON Lines files, read a line at a time."""

import gzip
import json
import zlib
from collections.abc import Iterator
from io import TextIOWrapper
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from kgchat.errors import KgchatError, first_problem
from kgchat.knowledge.decoding import read_text

MAX_LINE_CHARS = 100_000_000
MAX_CODE_PAGE_MEGABYTES = 2000

Line = TypeVar("Line", bound=BaseModel)


def read_lines(path: Path, shape: type[Line], what: str, example: str) -> Iterator[Line]:
    fix, empty = f"Write one a line, like {example}.", True
    for number, line in enumerate(_lines(path), 1):
        if len(line) > MAX_LINE_CHARS:
            raise KgchatError(f"{path}:{number} is over {MAX_LINE_CHARS:,} characters. {fix}")
        if line.strip():
            empty = False
            try:
                yield shape.model_validate_json(line)
            except ValidationError as error:
                problem = first_problem(error)
                raise KgchatError(f"{path}:{number} is not {what} ({problem}). {fix}") from None
    if empty:
        raise KgchatError(f"{path} is empty. {fix}")


def _lines(path: Path) -> Iterator[str]:
    opened: Any = gzip.open if path.suffix == ".gz" else open
    count = 0
    try:
        with opened(path, "rb") as file:
            text = TextIOWrapper(file, json.detect_encoding(file.peek(4)))
            while line := text.readline(MAX_LINE_CHARS + 1):
                yield line
                count += 1
    except UnicodeError:  # only the whole file shows which code page it is in
        yield from islice(read_text(path, MAX_CODE_PAGE_MEGABYTES).split("\n"), count, None)
    except FileNotFoundError:
        raise KgchatError(f"{path} does not exist. Check the path.") from None
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise KgchatError(f"Cannot read {path}: {cause}. Give a whole, readable file.") from None
