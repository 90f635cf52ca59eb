"""Files past the stated limits are refused quickly, by a process with little memory."""

import gzip
import subprocess
import sys
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from openpyxl import Workbook

from kgchat import KgchatError
from kgchat.knowledge.kb import workbooks
from kgchat.knowledge.kb.files import read_kb

READ_UNDER_A_CAP = """
import resource, sys, time
from pathlib import Path
from kgchat.errors import KgchatError
from kgchat.knowledge.kb.files import read_kb

resource.setrlimit(resource.RLIMIT_AS, (1_000_000_000, resource.RLIM_INFINITY))
for name in sys.argv[1:]:
    start = time.process_time()
    try:
        read_kb([Path(name)])
    except KgchatError as error:
        print(time.process_time() - start, error)
"""
MEGABYTE = b" " * 1_000_000


def write_oversized_files():
    """What the refusal of each must say."""
    with Path("large.csv").open("wb") as file:
        file.truncate(201_000_000)
    Path("packed.json.gz").write_bytes(gzip.compress(MEGABYTE) * 2000)
    with (
        ZipFile("packed.xlsx", "w", ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/worksheets/sheet1.xml", "w") as sheet,
    ):
        sheet.writelines([MEGABYTE] * 201)
    book = Workbook()
    book.active["A1"] = book.active["CV900000"] = "x"  # 3 GB, were the cells between them held
    book.save("far.xlsx")
    with ZipFile("far.ods", "w") as archive:
        archive.writestr(
            "content.xml",
            '<table:table table:name="Stock"><table:table-row table:number-rows-repeated="900000">'
            '<table:table-cell office:value-type="float" table:number-columns-repeated="100"/>'
            "</table:table-row></table:table>",
        )
    Path("deep.json").write_text("[" * 1_000_000)
    Path("deep.yaml").write_text("[" * 1_000_000)
    Path("deep.ttl").write_text("<a> <b> " + "[ <b> " * 5000 + "1" + "]" * 5000 + ".")
    aliases = (f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
    Path("aliases.yaml").write_text("a0: &a0 [x, x]\n" + "".join(aliases))
    return {
        "large.csv": "over the limit of 200 MB",
        "packed.json.gz": "over the limit of 200 MB",
        "packed.xlsx": "over the limit of 200 MB when unpacked",
        "far.xlsx": "sheet Sheet reaches row 900,000 and column 100",
        "far.ods": "sheet Stock reaches row 900,000 and column 100",
        "deep.json": "nested over 40 levels",
        "deep.yaml": "nest",
        "deep.ttl": "nested over 40 levels",
        "aliases.yaml": "aliases expand to too many values",
    }


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces RLIMIT_AS.")
def test_refusals_are_quick_and_small(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # each thread of numpy's takes address space
    causes = write_oversized_files()
    result = subprocess.run(
        [sys.executable, "-c", READ_UNDER_A_CAP, *causes], capture_output=True, text=True
    )
    assert not result.stderr
    for line, cause in zip(result.stdout.splitlines(), causes.values(), strict=True):
        seconds, message = line.split(" ", 1)
        assert cause in message
        assert float(seconds) < 3, message


def test_an_xls_has_the_same_limit_on_cells(monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_CELLS", 3)
    with pytest.raises(KgchatError, match=r"spans over 3 cells: sheet .* reaches row"):
        read_kb([Path(__file__).parent / "fixtures" / "films.xls"])
