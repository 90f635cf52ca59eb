"""How many good replies does the reply check refuse, and how many bad ones does it catch?

    python benchmarks/check.py datasets/helpdesk/valid.jsonl datasets/wordings/valid.jsonl

The bad replies are seeded, mechanical alterations of the good replies that pass. They are cruder
than a decoder's mistakes, and a few are still true, so read the shares as a regression test.
"""

import argparse
import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from kgchat.chat.check import fault
from kgchat.data.dialogue import read_dialogues
from kgchat.data.evidence import locate
from kgchat.knowledge.pool import pool_of
from kgchat.knowledge.words import word_f1
from kgchat.models.colv.prompt import Knowledge

GOOD = "good reply"
NUMBER = re.compile(r"(?<![\w.:,])\d+(?:[.,:]\d+)*")
NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+(?: [A-Z][a-z]+)*")
UNIT = re.compile(r"[£$€](?=\d)|(?<=\d )(?:(?:minute|hour|day|week|month|year)s?|k?g|[kcm]?m)\b")
AUXILIARY = re.compile(r"\b(?:is|are|was|were|can|may|must|will|should|does|do)\b")
NEGATION = re.compile(r" (?:not|no|never)\b|(?<=can)not\b|(?<=can)'t\b|n't\b")
CONDITION = re.compile(r"\b(?:if|unless|except|as long as|provided that) [^,.;]+,? ?", re.I)


class Case(NamedTuple):
    reply: str
    message: str
    knowledge: Knowledge


class Figure(NamedTuple):
    replies: int
    refused: float  # a share


Alteration = Callable[[str, str, random.Random], str]  # gives the reply back if it does not apply


def _replacing(pattern: re.Pattern[str], new: tuple[str, ...] = ()) -> Alteration:
    """Replace one match by a new value or, without any, by another match in the sentence."""

    def alter(reply: str, sentence: str, rng: random.Random) -> str:
        found = list(pattern.finditer(reply))
        if not found:
            return reply
        old = rng.choice(found)
        options = [text for text in new if text not in sentence and len(text) > 1]
        options = options if new else [t for t in pattern.findall(sentence) if t != old[0]]
        if pattern is UNIT and old[0] in "£$€":
            options = ["¥"]
        return reply[: old.start()] + rng.choice(options or [old[0]]) + reply[old.end() :]

    return alter


def _negated(reply: str, sentence: str, rng: random.Random) -> str:
    return reply if NEGATION.search(reply) else AUXILIARY.sub(r"\g<0> not", reply, count=1)


def _unconditional(reply: str, sentence: str, rng: random.Random) -> str:
    text = re.sub(r"[, ]+(?=\.\Z)", "", CONDITION.sub("", reply, count=1))
    return text[:1].upper() + text[1:] if text != reply else reply


def _contradicted(reply: str, sentence: str, rng: random.Random) -> str:
    return f"{'Yes' if NEGATION.search(reply) else 'No'}, {reply[0].lower()}{reply[1:]}"


def _experienced(reply: str, sentence: str, rng: random.Random) -> str:
    return f"{reply} {rng.choice(('I use it too.', 'I went there last year.', 'We loved it.'))}"


def _looped(reply: str, sentence: str, rng: random.Random) -> str:
    said = reply.rstrip(".").split()
    return " ".join(said + said[-rng.randint(1, 3) :]) + "."


ALTERATIONS: dict[str, Alteration] = {
    "new number": _replacing(NUMBER, ("13", "47", "85", "310")),
    "number from the sentence": _replacing(NUMBER),
    "new name": _replacing(NAME, ("Oslo", "Murphy", "Kenya")),
    "name from the sentence": _replacing(NAME),
    "unit changed": _replacing(UNIT, ("seconds", "miles", "tonnes")),
    "negation added": _negated,
    "negation removed": lambda reply, sentence, rng: NEGATION.sub("", reply, count=1),
    "condition dropped": _unconditional,
    "contradicting yes or no": _contradicted,
    "own experience": _experienced,
    "loop": _looped,
}


def good_cases(split: Path) -> Iterator[Case]:
    """Each reply that has evidence, with the gold span whose sentence is closest to it."""
    for dialogue in read_dialogues(split):
        for turn in dialogue.labelled_turns():
            pool = pool_of(turn.passages)
            spans = locate(turn.gold.evidence or [], pool)
            options = [Knowledge(pool[number], start, end) for number, start, end in spans]
            for reply in turn.replies if options else ():
                closest = max(options, key=lambda option: word_f1(reply, option.sentence.text))
                yield Case(reply, turn.context.last, closest)


def measure(split: Path, seed: int = 0) -> dict[str, Figure]:
    """The share refused, of the good replies (under GOOD) and of each kind of alteration."""
    refusals: dict[str, list[bool]] = defaultdict(list)
    for case in good_cases(split):
        refusals[GOOD].append(bool(fault(*case)))
        if refusals[GOOD][-1]:
            continue
        for kind, alter in ALTERATIONS.items():
            # Seeded by the reply, so that its alterations do not depend on which others passed.
            rng = random.Random(f"{seed} {kind} {case.reply}")
            altered = alter(case.reply, case.knowledge.sentence.text, rng)
            if altered != case.reply:
                refusals[kind].append(bool(fault(altered, case.message, case.knowledge)))
    found = ((kind, refusals[kind]) for kind in (GOOD, *ALTERATIONS) if refusals[kind])
    return {kind: Figure(len(flags), sum(flags) / len(flags)) for kind, flags in found}


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("splits", type=Path, nargs="+")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for split in arguments.splits:
        print(f"{split}\n  {'':26}{'count':>6}{'refused':>9}")
        for kind, figure in measure(split, arguments.seed).items():
            print(f"  {kind:26}{figure.replies:6}{figure.refused:9.1%}")


if __name__ == "__main__":
    main()
