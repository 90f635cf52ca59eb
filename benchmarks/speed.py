"""Seconds to open a chat and to take a turn, on pools of two sizes.

    python benchmarks/speed.py

The pools are the documents of `datasets/helpdesk`: one from its test split, then all of them.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import quantiles

from kgchat import Chat
from kgchat.data.datasets import DataSet

HELPDESK = DataSet.in_folder(Path(__file__).parents[1] / "datasets" / "helpdesk")


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def main() -> None:
    test = HELPDESK.read("test")
    asked = [d for d in test if d.pool == test[0].pool]
    messages = [text for d in asked for text in reversed(d.context().said_by("user"))]
    everything = [dialogue for split in HELPDESK.splits for dialogue in HELPDESK.read(split)]
    for dialogues in (asked, everything):
        passages = dict.fromkeys(passage for d in dialogues for passage in d.pool or ())
        with tempfile.TemporaryDirectory() as folder:
            pool = Path(folder, "pool.md")
            pool.write_text(
                "".join(f"# {p.title or ''}\n\n{p.text}\n\n" for p in passages), "utf-8"
            )
            command = [sys.executable, "-m", "kgchat", "ask", "--pool", str(pool), messages[0]]
            first = seconds(partial(subprocess.run, command, check=True, capture_output=True))
            chat = Chat(pool, seed=0)
        turns = quantiles([seconds(partial(chat.say, message)) for message in messages], n=20)
        print(
            f"{len(chat.pool):6,} sentences: `ask` from process start {first:.1f} s; "
            f"{len(messages)} turns, median {turns[9]:.2f} s, p95 {turns[18]:.2f} s"
        )


if __name__ == "__main__":
    main()
