"""Markdown as blocks. Headings become titles, and table rows keep their column names."""

import html
import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.common.html_blocks import block_names
from markdown_it.tree import SyntaxTreeNode
from mdit_py_plugins.front_matter import front_matter_plugin

from kgchat.knowledge.blocks import Block

_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(front_matter_plugin)
_INLINE_TAGS = "a|b|br|code|em|i|img|kbd|mark|picture|pre|small|span|strong|sub|sup|u"
# Only HTML's own tags: the "<name>" of "run greet <name>" is the author's text.
_HTML = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1>|\Z)"
    rf"|</?(?:{_INLINE_TAGS}|{'|'.join(block_names)})(?:\s[^<>]*)?/?>",
    re.DOTALL | re.IGNORECASE,
)


def markdown_blocks(text: str) -> list[Block]:
    outline: dict[int, str] = {}  # by level
    blocks: list[Block] = []
    for node, depth in _leaves(SyntaxTreeNode(_PARSER.parse(text)), 0):
        line = node.map[0] + 1 if node.map else 1
        if node.type == "heading":
            level = int(node.tag[1])
            outline = {above: title for above, title in outline.items() if above < level}
            outline[level] = " ".join(_plain(node).split())
        headings = tuple(filter(None, outline.values()))
        if node.type == "paragraph":
            prose = _plain(node).replace("\n", " ") if depth else _plain(node)  # an item is one run
            blocks.append(Block(prose, line, headings, depth))
        elif node.type == "html_block":
            blocks.append(Block(_without_tags(node.content), line, headings, depth))
        elif node.type == "table":
            blocks += (Block(row, at, headings, depth, whole=True) for at, row in _rows(node))
        elif node.type in ("fence", "code_block"):
            numbered = enumerate(node.content.split("\n"), line + (node.type == "fence"))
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
        return _without_tags(node.content)
    return "".join(map(_plain, node.children)) if node.children else node.content


def _without_tags(markup: str) -> str:
    return html.unescape(_HTML.sub(lambda tag: "\n" * tag[0].count("\n") or " ", markup))
