"""Whether a path that came with neither --kb nor --pool is a KB or documents."""

import re
from pathlib import Path

from kgchat.errors import KgchatError
from kgchat.knowledge.decoding import decoded

# Fields that make a record a piece of a document, whatever their letter case.
QUESTIONS = frozenset(["question", "q", "问题", "问"])
BODIES = frozenset(
    "text sentences content body passage paragraph paragraphs answer a 答案 答 内容 正文".split()  # noqa: SIM905
)

_ALWAYS_KB = (".experiment", ".xlsx", ".xlsm", ".xls", ".ods", ".ttl", ".nt")
_NESTED = (".json", ".jsonl", ".ndjson", ".yaml", ".yml")
_DELIMITED = (".csv", ".tsv", ".tab", ".psv")
_SAMPLE_BYTES = 20_000
_MOST_FIELDS_IN_A_PASSAGE = 6
_KEY = re.compile(r'"([^"\n]{1,40})"\s*:|^[ -]*([^\s"#:][^"\n:]{0,39}):(?=\s)', re.MULTILINE)
_LIST_OF_LISTS = re.compile(r"^\s*[-\[]\s*(?:\[|- )", re.MULTILINE)
_SENTENCE_END = re.compile(r'[.!?。]"?(?:[,}\]]|$)', re.MULTILINE)
_TRIPLE = re.compile(r"[^\t]+\t[^\t]+\t[^\t]+|[^|]+\|[^|]+\|[^|]+")


def is_kb(path: Path) -> bool:
    """A guess from the suffix and the file's start. It never fails: the reader names a fault."""
    path = path.expanduser()
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if path.is_dir() or suffix not in (*_ALWAYS_KB, *_NESTED, *_DELIMITED, ".txt"):
        return False
    if suffix in _ALWAYS_KB or path.suffix.lower() == ".gz":
        return True
    start = _start(path)
    lines = [line for line in start.split("\n") if line.strip()]
    if suffix == ".txt":
        return 2 * sum(bool(_TRIPLE.fullmatch(line)) for line in lines) > len(lines)
    if suffix in _DELIMITED:  # a title may stand above the header
        return not any(_are_passage_fields(re.split(r"[,;\t|]", line)) for line in lines[:4])
    keys = [quoted or bare for quoted, bare in _KEY.findall(start)]
    if not keys:  # a list of strings, or of triples
        return not start or bool(_LIST_OF_LISTS.search(start))
    has_names = any(key.casefold().endswith(("name", "title")) for key in keys)
    is_prose = not has_names and 2 * len(_SENTENCE_END.findall(start)) >= len(keys)
    return not (is_prose or _are_passage_fields(keys))


def _are_passage_fields(names: list[str]) -> bool:
    fields = {name.strip(' "').casefold() for name in names}
    is_narrow = len(fields) <= _MOST_FIELDS_IN_A_PASSAGE and "name" not in fields
    if fields & QUESTIONS:
        return bool(fields & BODIES)
    return is_narrow and bool(fields & (BODIES - {"a"}))


def _start(path: Path) -> str:
    if not path.is_file():  # a pipe can be read only once
        return ""
    try:
        with path.open("rb") as file:
            data = file.read(_SAMPLE_BYTES)
        return decoded(data, path, errors="ignore").text  # its last character may be cut in two
    except (OSError, KgchatError):
        return ""
