"""Markdown as blocks. Headings become titles, and table rows keep their column names."""

import html
import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.common.html_blocks import block_names
from markdown_it.tree import SyntaxTreeNode

from kgchat.knowledge.layout import Layout, lines_from
from kgchat.knowledge.sentences import WRAP

MAX_DEPTH = 40  # a list counts twice: itself and its item
# Past its own limit the parser drops text without a word, so ours must be met first.
_PARSER = MarkdownIt("commonmark", {"maxNesting": MAX_DEPTH + 5}).enable(["table", "strikethrough"])
_FRONT_MATTER = re.compile(
    r"\A(?:---\n[\w-]+:.*?\n(?:---|\.\.\.)|\+\+\+\n.*?\n\+\+\+)$", re.DOTALL | re.MULTILINE
)
_FOOTNOTE = re.compile(r"^\[\^([^\]\s]+)\]:", re.MULTILINE)  # else taken for a link's address
_ANCHOR = re.compile(r"\s*\{[#:][^{}]*\}\Z")  # "Prices {#prices}"
_STRUCK_OUT = re.compile(r"</?(?:del|s|strike)>", re.IGNORECASE)
_STRUCK_TEXT = re.compile(r"~~[^~]*~~")
_HTML_STRUCTURE = re.compile(r"</(?:p|table|h[1-6]|[uod]l)>", re.IGNORECASE)
_INLINE_TAGS = "a b br code em i img kbd mark span strong sub u".split()  # noqa: SIM905


def _markup(tags: list[str]) -> re.Pattern[str]:
    """Only HTML's own tags: the "<dir>" of "run cp <dir>" is the author's text."""
    hidden = r"<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1>|\Z)|</sup>"
    return re.compile(rf"{hidden}|</?(?:{'|'.join(tags)})(?:\s[^<>]*)?/?>", re.DOTALL | re.I)


_INLINE_HTML, _BLOCK_HTML = _markup(_INLINE_TAGS), _markup([*_INLINE_TAGS, "pre", *block_names])


def read_markdown(text: str, layout: Layout) -> None:
    for node, depth in _leaves(_tree(text, layout), 0):
        line = _line(node)
        # A sentence above a "---" rule parses as a heading, but it is a fact.
        if node.type == "paragraph" or (node.markup == "-" and _plain(node).endswith(".")):
            prose = _plain(node)  # a list's item is one run, however its lines end
            layout.add(prose.replace("\n", WRAP) if depth else prose, lines_from(line), depth)
        elif node.type == "heading":
            layout.heading(int(node.tag[1]), _ANCHOR.sub("", _plain(node)))
        elif node.type == "html_block" and _HTML_STRUCTURE.search(node.content):
            from kgchat.knowledge.formats.html import read_html

            read_html(_STRUCK_TEXT.sub(_blank, node.content), layout, line)
        elif node.type == "html_block":
            layout.add(_without(_BLOCK_HTML, node.content), lines_from(line), depth)
        elif node.type == "table":
            rows = (row for part in node.children for row in part.children)
            cells = [(_line(row), [*map(_cell_text, row.children)]) for row in rows]
            layout.table(cells, header_rows=1, depth=depth)
        elif node.type == "code_block":  # as often indented prose as code
            layout.add(node.content, lines_from(line), depth + 1)
        elif node.type == "fence":
            layout.code(node.content, line + 1, depth)


def _tree(text: str, layout: Layout) -> SyntaxTreeNode:
    text = _FOOTNOTE.sub(r"Note \1:", _FRONT_MATTER.sub(_blank, text))
    tokens = _PARSER.parse(_STRUCK_OUT.sub("~~", text))
    for token in tokens:
        inner = max((child.level for child in token.children or ()), default=0)
        if token.level + inner > MAX_DEPTH:
            raise layout.too_deep(MAX_DEPTH)
    return SyntaxTreeNode(tokens)


def _line(node: SyntaxTreeNode) -> int:
    return node.map[0] + 1 if node.map else 1


def _leaves(parent: SyntaxTreeNode, depth: int) -> Iterator[tuple[SyntaxTreeNode, int]]:
    for node in parent.children:
        if node.type in ("bullet_list", "ordered_list", "list_item", "blockquote"):
            yield from _leaves(node, depth + (node.type == "list_item"))
        else:
            yield node, depth


def _plain(node: SyntaxTreeNode) -> str:
    if node.type in ("softbreak", "hardbreak"):
        return "\n"
    if node.type in ("image", "s"):  # struck-out text is what the author took back
        return ""
    if node.type == "html_inline":
        return _without(_INLINE_HTML, node.content)
    if not node.children:
        return node.content
    parts = [""]
    for child in node.children:
        text = _plain(child)
        is_product = child.type == "em" and parts[-1][-1:].isdigit() and text[:1].isdigit()
        parts.append(f"*{text}*" if is_product else text)  # "5*3*2" is not 532
    return "".join(parts)


def _cell_text(cell: SyntaxTreeNode) -> str:
    """A tick or a cross is often a picture."""
    return _plain(cell).strip() or " ".join(n.content for n in cell.walk() if n.type == "image")


def _without(tags: re.Pattern[str], markup: str) -> str:
    return html.unescape(tags.sub(_blank, markup.replace("<sup>", "^")))


def _blank(removed: re.Match[str]) -> str:
    """Line numbers stay right."""
    return "\n" * removed[0].count("\n") or " "
