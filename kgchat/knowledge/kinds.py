"""Whether a path that came with neither --kb nor --pool is a KB or documents."""

import re
from pathlib import Path

from kgchat.errors import KgchatError
from kgchat.knowledge.decoding import decoded
from kgchat.knowledge.formats import BY_SUFFIX
from kgchat.knowledge.kb import headers
from kgchat.knowledge.kb.files import KB_SUFFIXES, unzipped_name

_SAMPLE_BYTES = 20_000
_MOST_FIELDS_IN_A_PASSAGE = 6
_KEY = re.compile(r'"([^"\n]{1,40})"\s*:|^[ -]*([^\s"#:][^"\n:]{0,39}):(?=\s)', re.MULTILINE)
_LIST_OF_LISTS = re.compile(r"^\s*[-\[]\s*(?:\[|- )", re.MULTILINE)
_SENTENCE_END = re.compile(r'[.!?。]"?(?:[,}\]]|$)', re.MULTILINE)
_TRIPLE = re.compile(r"[^\t]+\t[^\t]+\t[^\t]+|[^|]+\|[^|]+\|[^|]+")


def is_kb(path: Path) -> bool:
    """A guess from the suffix and the file's start. It never fails: the reader names a fault."""
    path = path.expanduser()
    if path.is_dir() or unzipped_name(path).suffix.lower() not in KB_SUFFIXES:
        return False
    if not (format := BY_SUFFIX.get(path.suffix.lower())):  # no reader of documents takes it
        return True
    start = _start(path)
    lines = [line for line in start.split("\n") if line.strip()]
    if format.name == "text":
        return 2 * sum(bool(_TRIPLE.fullmatch(line)) for line in lines) > len(lines)
    if format.name in ("CSV", "TSV"):  # a title may stand above the header
        return not any(_are_passage_fields(re.split(r"[,;\t|]", line)) for line in lines[:4])
    keys = [quoted or bare for quoted, bare in _KEY.findall(start)]
    if not keys:  # a list of strings, or of triples
        return not start or bool(_LIST_OF_LISTS.search(start))
    has_names = any(key.casefold().endswith(("name", "title")) for key in keys)
    is_prose = not has_names and 2 * len(_SENTENCE_END.findall(start)) >= len(keys)
    return not (is_prose or _are_passage_fields(keys))


def _are_passage_fields(names: list[str]) -> bool:
    fields = set(map(headers.squeezed, names))
    is_narrow = len(fields) <= _MOST_FIELDS_IN_A_PASSAGE and "name" not in fields
    return bool(headers.body_columns(names)) and (is_narrow or bool(fields & headers.QUESTIONS))


def _start(path: Path) -> str:
    if not path.is_file():  # a pipe can be read only once
        return ""
    try:
        with path.open("rb") as file:
            data = file.read(_SAMPLE_BYTES)
        return decoded(data, path, errors="ignore").text  # its last character may be cut in two
    except (OSError, KgchatError):
        return ""
