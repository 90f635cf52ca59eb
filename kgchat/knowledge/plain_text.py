"""Plain text as blocks: paragraphs, bulleted lines, and lines that are plainly headings."""

import re

from kgchat.knowledge.blocks import Block
from kgchat.knowledge.sentences import BULLET, unwrap
from kgchat.knowledge.words import FUNCTION_WORDS

_UNDERLINE = re.compile(r"\s*[-=~]{3,}\s*\Z")
_MARKED_HEADING = re.compile(r"#{1,6}\s+(.+)")
_FEW_WORDS = re.compile(r"[^\W\d_]+(?:[ &'’-]+[^\W\d_]+){0,5}\Z")


def text_blocks(text: str) -> list[Block]:
    runs = list(unwrap(text))
    headings: tuple[str, ...] = ()
    blocks = []
    for number, (line, run) in enumerate(runs):
        opens_paragraph = number == 0 or not runs[number - 1][1].strip()
        upcoming = [later for _, later in runs[number + 1 : number + 3] if later.strip()]
        if opens_paragraph and upcoming and (title := _heading(run.strip(), upcoming[0].strip())):
            headings = (title,)
        elif bullet := BULLET.match(run):
            depth = 1 + min(len(run) - len(run.lstrip()), 16)
            blocks.append(Block(run[bullet.end() :], line + 1, headings, depth))
        elif run.strip():
            blocks.append(Block(run, line + 1, headings))
    return blocks


def _heading(line: str, following: str) -> str | None:
    """A heading is no candidate, so a line that might be a fact is not taken for one."""
    if marked := _MARKED_HEADING.fullmatch(line):
        return marked[1]
    name = re.sub(r"^\d{1,2}[.)]\s+", "", line)
    if not _FEW_WORDS.match(name) or not name[0].isupper():
        return None
    if _UNDERLINE.match(following):
        return name
    major = [word for word in name.split() if word not in ("&", "and", "of", "the", "for")]
    is_title = all(word[0].isupper() for word in major) or (
        len(major) <= 2 and not FUNCTION_WORDS.intersection(major)
    )
    opens_body = following.endswith((".", "!", "?", ":")) or BULLET.match(following)
    starts_list = name != line and BULLET.match(following)
    return name if is_title and opens_body and not starts_list else None
