"""Labelled turns of several data sets, with their evidence located in their pools."""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Generic, TypeVar

from kgchat.data.datasets import DataSet
from kgchat.data.dialogue import Dialogue, LabelledTurn
from kgchat.data.evidence import GoldSpan, locate, narrow
from kgchat.errors import KgchatError
from kgchat.knowledge.pool import Pool, pool_of
from kgchat.progress import notice, with_bar
from kgchat.training.config import DataConfig

Item = TypeVar("Item")
Result = TypeVar("Result")

HELD_OUT_SHARE = 0.05  # of the training dialogues, when no data set has a validation split


@dataclass(frozen=True)
class GroundedTurn:
    turn: LabelledTurn
    pool: Pool
    spans: list[GoldSpan]  # empty for small talk and for unanswerable turns


@dataclass(frozen=True)
class Corpus(Generic[Item]):
    train: Mapping[str, Sequence[Item]]  # by data set; none is empty
    valid: Mapping[str, Sequence[Item]]

    def items(self) -> list[Item]:
        return [item for items in (*self.train.values(), *self.valid.values()) for item in items]

    def expand(self, convert: Callable[[Item], Iterable[Result]], doing: str) -> "Corpus[Result]":
        """Turn each item into any number of results."""

        def expanded(sets: Mapping[str, Sequence[Item]]) -> dict[str, list[Result]]:
            results = {
                name: [new for item in with_bar(items, f"{doing}: {name}") for new in convert(item)]
                for name, items in sets.items()
            }
            return {name: items for name, items in results.items() if items}

        return Corpus(expanded(self.train), expanded(self.valid))


def load_corpus(
    data_sets: Sequence[DataSet], config: DataConfig, seed: int
) -> Corpus[GroundedTurn]:
    train, valid = {}, {}
    for data_set in data_sets:
        name, rng = data_set.name, random.Random(seed)
        dialogues = data_set.read("train")
        rng.shuffle(dialogues)
        held_out = [d for split in data_set.validation_splits for d in data_set.read(split)]
        if not any(other.validation_splits for other in data_sets) and len(dialogues) > 1:
            count = max(1, round(HELD_OUT_SHARE * len(dialogues)))
            held_out, dialogues = dialogues[:count], dialogues[count:]
            notice(f"{name} has no valid split: holding out {count} of its training dialogues")
        # Unanswerable turns are scarce, so a cap keeps the dialogues that have one.
        dialogues.sort(key=lambda dialogue: not any(m.unanswerable for m in dialogue.messages))
        train[name] = _ground(dialogues[: config.max_dialogues.get(name)], f"{name}/train")
        if not train[name]:
            raise KgchatError(
                f"{data_set.folder} has no training turn whose knowledge is in its pool. Give the "
                'dialogues a "pool", and their assistant messages "evidence" quoted from it.'
            )
        if turns := _ground(held_out, f"{name}/valid"):
            valid[name] = rng.sample(turns, min(len(turns), config.validation_turns))
    return Corpus(train, valid)


def _ground(dialogues: Sequence[Dialogue], name: str) -> list[GroundedTurn]:
    grounded, dropped = [], Counter[str]()
    split = cache(pool_of)
    for turn in (turn for dialogue in dialogues for turn in dialogue.labelled_turns()):
        pool = split(turn.passages)
        spans = locate(turn.gold.evidence or [], pool)
        if not pool:
            dropped["with no pool"] += 1
        elif turn.gold.evidence and not spans:
            dropped["whose evidence is not in the pool"] += 1
        else:
            if turn.replies:
                spans = [narrow(span, pool, turn.replies[0]) for span in spans]
            grounded.append(GroundedTurn(turn, pool, spans))
    if dialogues:
        losses = "".join(f", dropped {count:,} {reason}" for reason, count in dropped.items())
        notice(f"{name}: {len(grounded):,} labelled turns{losses}")
    return grounded
