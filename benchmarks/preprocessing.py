"""Time `kgchat preprocess wow` beside `json.load`, on generated files of the official size.

    python benchmarks/preprocessing.py [DIALOGUES]

It rebuilds the table on preprocessing in docs/results.md; with DIALOGUES, it only prints. The full
size needs 3 GB of disk, and several of memory for `json.load`.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from costs import Cost, python
from tables import markdown, publish
from wow_shape import TRAINING_DIALOGUES

GENERATOR = Path(__file__).with_name("wow_shape.py")
LOAD = """
import json, os, sys
dialogues = json.load(open(sys.argv[1], encoding="utf-8"))
os._exit(0)  # freeing them is no part of loading
"""
MOST_TIMES_LOAD, MOST_MEGABYTES = 3, 1000


def measure(dialogues: int, scratch: Path) -> dict[str, Cost]:
    sources = {"folder": scratch / "wow", "archive": scratch / "wow.tgz"}
    for source in sources.values():
        python(GENERATOR, source, "--dialogues", dialogues)
    files = list(sources["folder"].iterdir())
    size = sum(file.stat().st_size for file in files) / 1e6
    seconds, cpu_seconds, peaks = zip(*(python("-c", LOAD, file) for file in files), strict=True)
    load = Cost(sum(seconds), sum(cpu_seconds), max(peaks))
    costs = {f"`json.load` of each of the five files ({size:,.0f} MB)": load}
    for kind, source in sources.items():
        command = ["-m", "kgchat", "preprocess", "wow", "--from", source, "--out", scratch / kind]
        costs[f"`kgchat preprocess`, from the {kind}"] = python(*command)
    return costs


def main() -> None:
    dialogues = int(sys.argv[1]) if sys.argv[1:] else TRAINING_DIALOGUES
    with TemporaryDirectory() as scratch:
        costs = measure(dialogues, Path(scratch))
    load, *ours = costs.values()
    header = [f"{dialogues:,} training dialogues", "Seconds", "CPU seconds"]
    rows = [
        [name, cost.seconds, cost.cpu_seconds, cost.seconds / load.seconds, round(cost.megabytes)]
        for name, cost in costs.items()
    ]
    table = markdown([*header, "Times `json.load`", "Peak MB"], rows)
    if sys.argv[1:]:
        print(table)
    else:
        publish("preprocessing", table)
    if any(
        cost.seconds > MOST_TIMES_LOAD * load.seconds or cost.megabytes >= MOST_MEGABYTES
        for cost in ours
    ):
        sys.exit(f"Over {MOST_TIMES_LOAD} times json.load, or {MOST_MEGABYTES} MB.")


if __name__ == "__main__":
    main()
