"""Past a limit, a document is refused quickly, under a cap on memory, and with no model loaded."""

import json
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

import pytest
from documents import column, pdf, texts

from kgchat import KgchatError
from kgchat.knowledge import folders
from kgchat.knowledge.documents import open_documents
from kgchat.knowledge.formats.pdf import reader

# The cap is on top of what the imports took, which differs from machine to machine.
CAPPED = """
import json, resource, sys, time
from pathlib import Path
from kgchat import KgchatError
from kgchat.knowledge.description import describe
from kgchat.knowledge.formats import html, markdown, records, word
cap = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + 200_000_000
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for name in sys.argv[1:]:
    start = time.process_time()
    try:
        describe([Path(name)])
    except KgchatError as error:
        print(json.dumps([name, str(error), time.process_time() - start]))
assert not {"torch", "onnxruntime", "tokenizers"} & set(sys.modules)
"""
ALIASES = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
TEXTS = {
    "deep.html": ("<div>" * 100_000 + "A fact.", "nested over 250"),
    "deepish.html": ("<div>" * 300 + "A fact.", "nested over 250"),
    "quotes.md": (">" * 100_000 + " A fact.", "nested over 40"),
    "list.md": ("".join("  " * n + "- item\n" for n in range(100)), "nested over 40"),
    "bold.md": ("**" * 5000 + "fact" + "**" * 5000, "nested over 40"),
    "deep.json": ("[" * 100_000 + "]" * 100_000, "nested over 40"),
    "deepish.json": ("[" * 50 + "]" * 50, "nested over 40"),
    "laughs.yaml": ("a0: &a0 ha\n" + ALIASES, "aliases expand"),
    "copies.yaml": (f"a: &a {'é' * 50_000}\nb: [{'*a, ' * 20_000}]", "expand"),
    "merged.html": (
        f"<table><tr><td>a<td colspan=99 rowspan=9999>{'word ' * 2000}" + "<tr><td>b" * 9000,
        "expands to over",
    ),
}


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc and RLIMIT_AS")
def test_each_limit_refuses_quickly_in_little_memory():
    causes = {name: cause for name, (_, cause) in TEXTS.items()}
    for name, (text, _) in TEXTS.items():
        Path(name).write_text(text, "utf-8")
    for name, megabytes in {"big.txt": 200, "big.pdf": 200, "big.html": 50, "big.csv": 50}.items():
        causes[name] = f"limit of {megabytes} MB"
        with Path(name).open("wb") as file:
            file.truncate(megabytes * 1_000_000 + 1)
    with zipfile.ZipFile("bomb.docx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("word/document.xml", b"<p/>" * 13_000_000)
    causes["bomb.docx"] = "unpacks to over 50 MB"
    done = subprocess.run([sys.executable, "-c", CAPPED, *causes], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    refusals = [json.loads(line) for line in done.stdout.splitlines()]
    assert [name for name, *_ in refusals] == list(causes)
    for name, error, seconds in refusals:
        assert causes[name] in error
        assert seconds < 3, name


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces RLIMIT_AS.")
def test_a_pdf_page_that_unpacks_past_the_cap_is_refused():
    """In a new process: one that has trained a model holds free memory enough for the page."""
    page = zlib.compress(b"BT /F1 9 Tf (word) Tj ET\n" * 500_000, 1)
    Path("small.pdf").write_bytes(
        b"%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/Contents 4 0 R>>endobj\n"
        b"4 0 obj<</Filter/FlateDecode/Length %d>>stream\n%s\nendstream endobj\n"
        b"trailer<</Root 1 0 R>>" % (len(page), page)
    )
    code = f"from kgchat.knowledge import capped; capped.MAX_MEGABYTES = 50{CAPPED}"
    done = subprocess.run([sys.executable, "-c", code, "small.pdf"], capture_output=True, text=True)
    assert "small.pdf takes over 50 MB of memory" in done.stdout
    assert not done.stderr


def test_nesting_within_the_limit_is_read():
    assert texts("<div>" * 240 + "A fact.", "a.html") == ["A fact."]
    assert texts("".join("  " * n + f"- Step {n}.\n" for n in range(15)), "a.md")[-1] == "Step 14."


def test_too_many_files_or_pages_are_refused(monkeypatch, tmp_path):
    monkeypatch.setattr(folders, "MAX_FILES", 1)
    monkeypatch.setattr(reader, "MAX_PAGES", 1)
    for name in ("a.pdf", "b.pdf"):
        Path(name).write_bytes(pdf(column("One."), column("Two.")))
    with pytest.raises(KgchatError, match="over 1 files"):
        open_documents([tmp_path])
    with pytest.raises(KgchatError, match="over 1 pages"):
        open_documents([Path("a.pdf")])
