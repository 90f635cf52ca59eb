"""Builds small documents for the tests of the pool readers, and reads them."""

import io
import tempfile
from pathlib import Path

from kgchat.knowledge.files import PoolFile


def read(content, name="guide.md", encoding="utf-8"):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        return PoolFile(path, name, named=True).read().pool


def texts(content, name):
    return [sentence.text for sentence in read(content, name)]


def places(content, name):
    return [(s.heading, s.text, s.source.removeprefix(name)) for s in read(content, name)]


def word(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def pdf(*pages, outline=(), **options):
    """A page is "scan", or lines of (x, y, text) with an optional size and font."""
    from PIL import Image
    from reportlab.pdfgen.canvas import Canvas

    canvas = Canvas(file := io.BytesIO(), pagesize=(600, 800), **options)
    for number, title in enumerate(outline):
        canvas.bookmarkPage(str(number))
        canvas.addOutlineEntry(title, str(number))
    for page in pages:
        if page == "scan":
            canvas.drawInlineImage(Image.new("L", (8, 8)), 0, 0, 600, 800)
        for x, y, text, *style in page if page != "scan" else ():
            canvas.setFont(style[1] if style[1:] else "Helvetica", style[0] if style else 10)
            canvas.drawString(x, y, text)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def column(*lines, x=50, y=700):
    return [(x, y - 12 * number, line) for number, line in enumerate(lines)]
