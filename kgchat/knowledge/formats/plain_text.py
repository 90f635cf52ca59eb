"""Plain text as blocks: paragraphs, bulleted lines, and lines that are plainly headings."""

import re

from kgchat.knowledge.layout import Layout, lines_from
from kgchat.knowledge.sentences import BULLET, unwrap
from kgchat.knowledge.words import FUNCTION_WORDS

_UNDERLINE = re.compile(r"\s*[-=~]{3,}\s*\Z")
_MARKED_HEADING = re.compile(r"#{1,6}\s+(.+)")
_STATEMENT = re.compile(r"\b(?:is|are|was|were|has|have|must|can|will)\b")
_FEW_WORDS = re.compile(r"[^\W\d_]+(?:[ &'’-]+[^\W\d_]+){0,5}\Z")


def read_plain_text(text: str, layout: Layout) -> None:
    runs = list(unwrap(text))
    for number, (line, run) in enumerate(runs):
        opens_paragraph = number == 0 or not runs[number - 1][1].strip()
        upcoming = [later for _, later in runs[number + 1 : number + 3] if later.strip()]
        title = _heading(run.strip(), upcoming[0].strip()) if opens_paragraph and upcoming else None
        if title:
            layout.heading(1, title)
            if _may_be_a_fact(run.strip(), upcoming[0]):
                layout.add(run, lines_from(line + 1))
        elif bullet := BULLET.match(run):
            depth = 1 + min(len(run) - len(run.lstrip()), 16)
            layout.add(run[bullet.end() :], lines_from(line + 1), depth)
        elif run.strip():
            layout.add(run, lines_from(line + 1))


def _heading(line: str, following: str) -> str | None:
    if marked := _MARKED_HEADING.fullmatch(line):
        return marked[1]
    name = re.sub(r"^\d{1,2}[.)]\s+", "", line)
    if not _FEW_WORDS.match(name) or not name[0].isupper() or _STATEMENT.search(name):
        return None
    starts_list = name != line and BULLET.match(following)
    opens_body = following.endswith((".", "!", "?", ":")) or BULLET.match(following)
    return name if _UNDERLINE.match(following) or (opens_body and not starts_list) else None


def _may_be_a_fact(heading: str, following: str) -> bool:
    """Unmarked and in sentence case, "Bring a warm coat" looks like "Getting back to normal"."""
    major = [word for word in heading.split() if word.isalpha() and word not in FUNCTION_WORDS]
    is_marked = heading.startswith("#") or _UNDERLINE.match(following)
    return not is_marked and len(heading.split()) > 2 and any(word.islower() for word in major)
