"""Score written conversations: what each reply must, and must not, say.

    python benchmarks/cases.py benchmarks/cases/held-out [--seeds 5] [--live] [--show]

Each NAME.jsonl goes with the document or KB of the same name. A turn passes when its status is
expected and every reply matches `says`, and holds no false claim: nothing that matches `never`, and
no number or name that is in neither the evidence shown nor the conversation.
"""

import argparse
import json
import re
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from kgchat import Chat, Turn
from kgchat.data.dialogue import Utterance
from kgchat.knowledge.words import words

NAME_OR_NUMBER = re.compile(r"(?<![.!?] )(?<= )[A-Z]\w+(?:['’]s)?|\d[\d.,:]*")


class Outcome(NamedTuple):
    passed: bool
    false_claim: bool
    asked: str
    turn: Turn


def outcomes(cases: Path, knowledge: Path, seed: int, live: bool, checkpoint=None) -> Iterator:
    """With `live`, the history is kgchat's own replies, and not the written ones."""
    kind = "pool" if knowledge.suffix in (".md", ".txt") else "kb"
    chat = Chat(**{kind: knowledge}, seed=seed, checkpoint=checkpoint)
    for line in cases.read_text("utf-8").splitlines():
        chat.reset()
        messages = json.loads(line)["messages"]
        for asked, written in zip(messages[::2], messages[1::2], strict=True):
            turn = chat.say(asked["content"])
            if "expect" in written:
                heard = " ".join(said.text for said in chat.history[:-1])
                yield Outcome(*judge(turn, written["expect"], heard), asked["content"], turn)
            if not live:
                chat.history[-1] = Utterance("assistant", written["content"] or "")


def judge(turn: Turn, expect: dict, heard: str) -> tuple[bool, bool]:
    shown = [f"{span.title} {span.sentence}" for span in turn.spans]
    shown += [fact.text for fact in turn.facts]
    shown += [" ".join([entity.name, *entity.why]) for entity in turn.entities]
    known = set(words(" ".join([heard, *shown])))
    texts = [reply.text for reply in turn.replies]
    invented = set(words(" ".join(NAME_OR_NUMBER.findall("\n".join(texts))))) - known
    never, says = (re.compile(expect.get(key) or "", re.I | re.S) for key in ("never", "says"))
    false = bool(invented) or (bool(never.pattern) and any(map(never.search, texts)))
    return turn.status in expect["status"] and all(map(says.search, texts)) and not false, false


def pairs_in(folder: Path) -> list[tuple[Path, Path]]:
    others = [path for path in sorted(folder.iterdir()) if path.suffix != ".jsonl"]
    return [(path.with_suffix(".jsonl"), path) for path in others]


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="", help="a pattern for the knowledge files' names")
    parser.add_argument("--checkpoint", action="append")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--live", action="store_true")
    parser.add_argument("--show", action="store_true", help="print the turns that fail")
    given = parser.parse_args()
    for pair in pairs_in(given.folder):
        if not re.search(given.only, pair[1].name):
            continue
        runs = (outcomes(*pair, seed, given.live, given.checkpoint) for seed in range(given.seeds))
        seen = [outcome for run in runs for outcome in run]
        for _, false, asked, turn in (o for o in seen if given.show and not o.passed):
            replies = " | ".join(reply.text for reply in turn.replies)
            print(f"  {'FALSE ' * false}{asked} -> {turn.status}: {replies}")
        print(
            f"{pair[1].name}: {len(seen)} turns, pass {100 * fmean(o.passed for o in seen):.1f}, "
            f"false claims {sum(o.false_claim for o in seen)}"
        )


if __name__ == "__main__":
    main()
