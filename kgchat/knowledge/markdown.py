"""Markdown as blocks. Headings become titles, and table rows keep their column names."""

import html
import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.common.html_blocks import block_names
from markdown_it.tree import SyntaxTreeNode

from kgchat.knowledge.blocks import Block

_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_FRONT_MATTER = re.compile(r"\A---\n[\w-]+:.*?\n(?:---|\.\.\.)$", re.DOTALL | re.MULTILINE)
_STRUCK_OUT = re.compile(r"</?(?:del|s|strike)>", re.IGNORECASE)
_INLINE_TAGS = [
    "a",
    "b",
    "br",
    "code",
    "em",
    "i",
    "img",
    "kbd",
    "mark",
    "span",
    "strong",
    "sub",
    "u",
]


def _markup(tags: list[str]) -> re.Pattern[str]:
    """Only HTML's own tags: the "<dir>" of "run cp <dir>" is the author's text."""
    hidden = r"<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1>|\Z)|</sup>"
    return re.compile(rf"{hidden}|</?(?:{'|'.join(tags)})(?:\s[^<>]*)?/?>", re.DOTALL | re.I)


_INLINE_HTML, _BLOCK_HTML = _markup(_INLINE_TAGS), _markup([*_INLINE_TAGS, "pre", *block_names])


def markdown_blocks(text: str) -> list[Block]:
    text = _STRUCK_OUT.sub("~~", _FRONT_MATTER.sub(_blank, text))
    outline: dict[int, str] = {}  # by level
    blocks: list[Block] = []
    for node, depth in _leaves(SyntaxTreeNode(_PARSER.parse(text)), 0):
        line = node.map[0] + 1 if node.map else 1
        # A sentence above a "---" rule parses as a heading, but it is a fact.
        is_prose = node.type == "paragraph" or (node.markup == "-" and _plain(node).endswith("."))
        if node.type == "heading" and not is_prose:
            level = int(node.tag[1])
            outline = {above: title for above, title in outline.items() if above < level}
            outline[level] = " ".join(_plain(node).split())
        headings = tuple(filter(None, outline.values()))
        if is_prose:
            prose = _plain(node).replace("\n", " ") if depth else _plain(node)  # an item is one run
            blocks.append(Block(prose, line, headings, depth))
        elif node.type == "html_block":
            blocks.append(Block(_without(_BLOCK_HTML, node.content), line, headings, depth))
        elif node.type == "table":
            blocks += (Block(row, at, headings, depth, whole=True) for at, row in _rows(node))
        elif node.type == "code_block":  # as often indented prose as code
            blocks.append(Block(node.content, line, headings, depth + 1))
        elif node.type == "fence":
            numbered = enumerate(node.content.split("\n"), line + 1)
            blocks += (Block(code, at, headings, depth + 1, whole=True) for at, code in numbered)
    return blocks


def _leaves(parent: SyntaxTreeNode, depth: int) -> Iterator[tuple[SyntaxTreeNode, int]]:
    for node in parent.children:
        if node.type in ("bullet_list", "ordered_list", "list_item", "blockquote"):
            yield from _leaves(node, depth + (node.type == "list_item"))
        else:
            yield node, depth


def _rows(table: SyntaxTreeNode) -> Iterator[tuple[int, str]]:
    header, *rows = (row for part in table.children for row in part.children)
    names = [_plain(cell).strip() for cell in header.children]
    for row in rows:
        cells = zip(names, (_plain(cell).strip() for cell in row.children), strict=True)
        text = "; ".join(f"{name}: {value}" if name else value for name, value in cells if value)
        yield row.map[0] + 1 if row.map else 1, text


def _plain(node: SyntaxTreeNode) -> str:
    if node.type in ("softbreak", "hardbreak"):
        return "\n"
    if node.type in ("image", "s"):  # struck-out text is what the author took back
        return ""
    if node.type == "html_inline":
        return _without(_INLINE_HTML, node.content)
    return "".join(map(_plain, node.children)) if node.children else node.content


def _without(tags: re.Pattern[str], markup: str) -> str:
    return html.unescape(tags.sub(_blank, markup.replace("<sup>", "^")))


def _blank(removed: re.Match[str]) -> str:
    """Line numbers stay right."""
    return "\n" * removed[0].count("\n") or " "
