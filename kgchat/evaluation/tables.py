"""An experiment's results as files: Markdown, JSON and plots."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

from kgchat.errors import KgchatError
from kgchat.evaluation import plots
from kgchat.evaluation.bootstrap import Interval
from kgchat.evaluation.comparison import Cell, Comparison
from kgchat.evaluation.experiment import Experiment
from kgchat.evaluation.metrics import headline
from kgchat.paths import replacing

ABSENT = "–"
ABOUT_TESTS = "Tests are paired by dialogue and two-sided, with no correction for their number."
REPLIES = {True: "Replies went through the check", False: "Replies were not checked"}


def check_writable(out: Path, splits: Sequence[str]) -> None:
    """Earlier results may be replaced, but not other files that have their names."""
    record = out / "results.json"  # it is written first
    if record.is_file() and re.match(rb'{\s*"format": \d+,\s*"kgchat"', record.read_bytes()):
        return
    for path in (record, out / "results.md", *(out / f"{split}.png" for split in splits)):
        if path.exists():
            raise KgchatError(f"{path} exists, and `reproduce` did not write it. Give a new --out.")


def write_results(
    tables: Sequence[Comparison], experiment: Experiment, assignments: Sequence[str], out: Path
) -> None:
    record = {
        "format": 1,
        "kgchat": version("kgchat"),
        "experiment": experiment.model_dump(mode="json"),
        "set": list(assignments),
        "tables": list(map(asdict, tables)),
    }
    text = "\n\n".join(block for table in tables for block in markdown(table, experiment.metrics))
    for name, content in {"results.json": json.dumps(record, indent=1), "results.md": text}.items():
        with replacing(out / name) as scratch:
            scratch.write_text(content + "\n", encoding="utf-8")
    for table in tables:
        plots.draw(table, out / f"{table.split}.png", experiment.metrics)


def markdown(table: Comparison, metrics: Sequence[str] = ()) -> Iterator[str]:
    """Paragraphs and tables."""
    names, (first, *others) = headline(table.variants, metrics), table.rows
    yield f"## {_plain(table.dataset)}/{_plain(table.split)}"
    yield (
        f"{table.turns:,} turns of {table.dialogues:,} dialogues. Figures are means over "
        f"the runs. Intervals: {table.interval_method}."
    )
    yield from (f"**{_plain(warning)}**" for warning in table.warnings)
    means = (
        [row.name, str(row.runs), *(_mean(row.metrics.get(name)) for name in names)]
        for row in table.rows
    )
    yield _table(["System", "Runs", *names], means)
    if others:
        yield f"Differences from {_plain(first.name)}. {ABOUT_TESTS}"
        tests = ([row.name, *(_test(row.metrics.get(name)) for name in names)] for row in others)
        yield _table(["System", *names], tests)
    if table.paper:
        yield f"Cited from {table.paper.citation}, not measured here. {table.paper.caveat}"
        cited = (
            [system, *figures(row, table.paper.metrics)] for system, row in table.paper.rows.items()
        )
        yield _table(["System", *table.paper.metrics], cited)
    else:
        yield _plain(why_no_paper(table.no_paper_because))
    notes = [f"- `{name}`: {table.variants[name]}" for name in names]
    for checked, label in REPLIES.items():
        if rows := [_plain(row.name) for row in table.rows if row.checked is checked]:
            notes.append(f"- {label}: {', '.join(rows)}")
    yield "\n".join(notes)


def why_no_paper(reasons: Sequence[str]) -> str:
    return f"Do not compare with the papers' figures: {'; '.join(reasons)}."


def figures(row: Mapping[str, float], names: Sequence[str]) -> list[str]:
    return [f"{row[name]:.2f}" if name in row else ABSENT for name in names]


def bracketed(interval: Interval | None, sign: str = "") -> str:
    return f"[{interval[0]:{sign}.2f}, {interval[1]:{sign}.2f}]" if interval else ""


def _mean(cell: Cell | None) -> str:
    return f"{cell.mean:.2f} {bracketed(cell.interval)}".strip() if cell else ABSENT


def _test(cell: Cell | None) -> str:
    if not cell or not cell.test:
        return ABSENT
    p = f", p={cell.test.p:.3f}" if cell.test.p else ""
    return f"{cell.test.difference:+.2f} {bracketed(cell.test.interval, '+')}".strip() + p


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    rule = ["---", *["---:"] * (len(header) - 1)]
    body = ([_plain(name), *cells] for name, *cells in rows)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rule, *body))


def _plain(text: str) -> str:
    """A user's name for something, which must not become markup."""
    return re.sub(r"[\\`*\[\]<>|]", r"\\\g<0>", " ".join(text.split()))
