"""Raw text to sentences. When in doubt we do not split: a cut can lose a "not" or an "unless"."""

import re
from collections.abc import Iterator

from sentencex import get_sentence_boundaries

MAX_SENTENCE_CHARS = 600  # longer ones are cut up, so that each fits the selector's window
WRAP = "\v"  # a line break that is known to lie inside a paragraph, where "\n" may end one
BULLET = re.compile(r"\s*(?:[-*+•·▪]|\d{1,2}[.)])\s+")

# Stops that sentencex takes for an ending: "p.m.", "Dr.", "approx.", a list's "2.", "file.Name".
_UNFINISHED = re.compile(
    r"(?:\b(?:[a-z]\.){2,}\s*|\b(?:dr|mrs?|ms|st|mt|prof|approx|incl|vs|fig|ext)\.\s*"
    r"|^\s*\d{1,2}\.\s*|[.?!])\Z",
    re.IGNORECASE,
)
_FINISHED_LINE = re.compile(r"[.!?:。！？：][\"'”’)]*\s*\Z")
_STOP = re.compile(r"[.!?][\"'”’)]*(?:\s|\Z)|:\s*\Z|[。！？]")
_DANGLING = re.compile(r"(?:[,，、]|\b(?:a|an|the|of|to|and|or|but|not|never|if|unless))\s*\Z")
_STRAY_NUMBER = re.compile(r"\d\d\.")  # "...older than" / "65. Others pay" opens no list
_LABEL = re.compile(r"\s*[A-Z][\w ]{0,24}:\s|\s*\w{1,8}：")
_WIDE = r"[\u3001-\u30ff\u4e00-\u9fff\uff01-\uff5e]"  # Chinese and Japanese, which use no spaces
_WIDE_LETTER = re.compile(_WIDE)
_WIDE_BREAK = re.compile(rf"(?<={_WIDE})[\n{WRAP}] *(?={_WIDE})")
_PIECE = re.compile(
    rf".{{1,{MAX_SENTENCE_CHARS}}}\Z|.{{200,{MAX_SENTENCE_CHARS - 1}}}[;,，；](?!\d)"
    rf"|.{{200,{MAX_SENTENCE_CHARS - 1}}}\s|.{{{MAX_SENTENCE_CHARS}}}",
    re.DOTALL,
)


def split_sentences(text: str) -> Iterator[tuple[int, str]]:
    """Yield (lines before the sentence, the sentence with single spaces)."""
    for line, run in unwrap(text):
        for sentence in _sentences(run):
            for piece in _PIECE.findall(sentence):
                if any(map(str.isalnum, piece)):
                    blank = piece[: len(piece) - len(piece.lstrip())]
                    yield line + breaks_in(blank), " ".join(_WIDE_BREAK.sub("", piece).split())
                line += breaks_in(piece)


def breaks_in(text: str) -> int:
    return text.count("\n") + text.count(WRAP)


def unwrap(text: str) -> Iterator[tuple[int, str]]:
    """Yield (first line, run of lines), keeping together lines that an editor wrapped."""
    lines = text.split("\n")
    # Wrapped prose comes to a full stop; notes with one fact a line often never do.
    stop_ahead = [False] * (len(lines) + 1)
    for number, line in reversed(list(enumerate(lines))):
        stop_ahead[number] = bool(line.strip() and (_STOP.search(line) or stop_ahead[number + 1]))
    first = before = 0
    for number, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True)):
        if not _wraps(line, following, stop_ahead[number + 1]):
            run = "\n".join(lines[first : number + 1])
            yield before, run
            first, before = number + 1, before + breaks_in(run) + 1


def _wraps(line: str, following: str, stop_ahead: bool) -> bool:
    if not line.strip() or not following.strip():
        return False
    if _FINISHED_LINE.search(line) or _LABEL.match(following) or not any(map(str.isalnum, line)):
        return False
    in_list = BULLET.match(line)
    if BULLET.match(following) and (in_list or not _STRAY_NUMBER.match(following)):
        return False
    if _DANGLING.search(line) or (in_list and following[0].isspace()):
        return True
    # Before a capital, only a line as long as editors wrap is taken to run on.
    first = following.lstrip()[0]
    shortest = (
        0 if first.islower() else 20 if _WIDE_LETTER.match(first) else 25 if first.isdigit() else 50
    )
    return stop_ahead and len(line) >= shortest and (len(line) <= 120 or first.islower())


def _sentences(run: str) -> Iterator[str]:
    start = 0
    for boundary in get_sentence_boundaries("en", run.replace("\n", " ").replace(WRAP, " ")):
        end = boundary["end_index"]
        if not _UNFINISHED.search(run[max(start, end - 16) : end]):
            yield run[start:end]
            start = end
    yield run[start:]
