"""One reader for each format of document. Each describes its file to a `Layout`."""

from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from kgchat.errors import KgchatError
from kgchat.knowledge.layout import Layout


class Format(NamedTuple):
    name: str
    suffixes: str
    reader: str  # imported on first use, so that a Markdown file does not wait for the PDF library
    max_megabytes: int = 200
    is_binary: bool = False
    place: str = ":"  # between a file's name and a place in it

    def read(self, content: str | bytes, layout: Layout) -> None:
        module, _, function = self.reader.rpartition(".")
        getattr(import_module(f"{__name__}.{module}"), function)(content, layout)


TEXT = Format("text", ".txt .text .rst", "plain_text.read_plain_text")
FORMATS = (
    TEXT,
    Format("Markdown", ".md .markdown .mdx", "markdown.read_markdown"),
    Format("HTML", ".html .htm .xhtml", "html.read_html", 50),
    Format("PDF", ".pdf", "pdf.reader.read_pdf", is_binary=True, place=", page "),
    Format("Word", ".docx .docm", "word.read_word", is_binary=True, place=", paragraph "),
    Format("JSON", ".json", "records.read_json", 50),
    Format("JSON Lines", ".jsonl .ndjson", "records.read_json_lines", 50),
    Format("YAML", ".yaml .yml", "records.read_yaml", 50),
    Format("CSV", ".csv", "records.read_delimited", 50),
    Format("TSV", ".tsv .tab", "records.read_delimited", 50),
)
BY_SUFFIX = {suffix: format for format in FORMATS for suffix in format.suffixes.split()}
_ADVICE = {
    ".doc": "is in Word's old format. Open it in Word or LibreOffice, and save it as .docx.",
    **dict.fromkeys(
        [".xlsx", ".xls", ".ods"], "is a workbook. Give it with --kb, or save it as .csv."
    ),
}


def format_of(path: Path) -> Format:
    """A file with no suffix is text, as a pipe is."""
    suffix = path.suffix.lower()
    if suffix and suffix not in BY_SUFFIX and path.exists():
        advice = "is not a known type of document. Save it as .txt, .md, .html, .pdf or .docx."
        raise KgchatError(f"{path} {_ADVICE.get(suffix, advice)}")
    return BY_SUFFIX.get(suffix, TEXT)
