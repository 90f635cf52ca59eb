"""Labelled turns, with their evidence located in their pools."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from kgchat.data.datasets import DataSet
from kgchat.data.dialogue import Dialogue, LabelledTurn
from kgchat.data.evidence import GoldSpan, locate, narrow
from kgchat.errors import KgchatError
from kgchat.knowledge.pool import Pool, pool_of
from kgchat.progress import notice
from kgchat.training.config import DataConfig
from kgchat.training.corpus import Corpus, training_splits


@dataclass(frozen=True)
class GroundedTurn:
    turn: LabelledTurn
    pool: Pool
    spans: list[GoldSpan]  # empty for small talk and for unanswerable turns


def load_corpus(
    data_sets: Sequence[DataSet], config: DataConfig, seed: int
) -> Corpus[GroundedTurn]:
    train, valid = {}, {}
    for data_set, dialogues, held_out in training_splits(data_sets, config, seed):
        name = data_set.name
        train[name] = _ground(dialogues, f"{name}/train")
        if not train[name]:
            raise KgchatError(
                f"{data_set.folder} has no training turn whose knowledge is in its pool. Give the "
                'dialogues a "pool", and their assistant messages "evidence" quoted from it.'
            )
        if turns := _ground(held_out, f"{name}/valid"):
            valid[name] = random.Random(seed).sample(
                turns, min(len(turns), config.validation_turns)
            )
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
