"""The benchmarks' tables, which they write into docs/results.md."""

import re
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "docs" / "results.md"


def markdown(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    def cell(value: object) -> str:
        return f"{value:.1f}" if isinstance(value, float) else "" if value is None else str(value)

    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(map(cell, line))} |\n" for line in lines)


def publish(name: str, table: str) -> None:
    """Print it, and put it in place of the table under the comment `<!-- name -->`."""
    print(table, flush=True)
    old = re.compile(rf"(?<=<!-- {name} -->\n)(?:\|.*\n)*")
    RESULTS.write_text(old.sub(lambda _: table, RESULTS.read_text("utf-8")), "utf-8")
