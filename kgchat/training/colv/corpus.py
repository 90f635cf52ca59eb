"""Labelled turns, with their evidence located in their pools."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain

from kgchat.data.datasets import DataSet
from kgchat.data.dialogue import Dialogue, LabelledTurn, Message
from kgchat.data.evidence import GoldSpan, locate, narrow
from kgchat.errors import KgchatError
from kgchat.knowledge.pool import Pool, pool_of
from kgchat.knowledge.words import content_stems
from kgchat.progress import notice, with_estimate
from kgchat.training.config import ColvDataConfig, DataConfig
from kgchat.training.corpus import Corpus, training_splits
from kgchat.training.store import Store


@dataclass(frozen=True)
class GroundedTurn:
    turn: LabelledTurn
    pool: Pool
    spans: list[GoldSpan]  # empty for small talk and for unanswerable turns


def load_corpus(
    data_sets: Sequence[DataSet], config: ColvDataConfig, seed: int
) -> Corpus[GroundedTurn]:
    """For the default preset: labels are narrowed to what replies use, and some are withheld."""
    corpus = grounded_corpus(data_sets, config, seed)
    corpus = corpus.each_set(lambda _, turns: turns.map(_narrowed))
    train = dict(corpus.train)
    for name, turns in corpus.train.items():
        if share := config.withheld.get(name):
            train[name] = Store.of(chain(turns, _withheld(turns, share, seed)))
    return Corpus(train, corpus.valid)


def grounded_corpus(
    data_sets: Sequence[DataSet], config: DataConfig, seed: int
) -> Corpus[GroundedTurn]:
    train, valid = {}, {}
    for data_set, dialogues, held_out in training_splits(data_sets, config, seed):
        name = data_set.name
        turns = Store.of(_grounded(dialogues, f"{name}/train"))
        if not turns:
            raise KgchatError(
                f"{data_set.folder} has no training turn whose knowledge is in its pool. Give the "
                'dialogues a "pool", and their assistant messages "evidence" quoted from it.'
            )
        train[name] = turns
        if turns := Store.of(_grounded(held_out, f"{name}/valid")):
            valid[name] = turns
    return Corpus(train, valid).validating_on(config.validation_turns, seed)


def _narrowed(grounded: GroundedTurn) -> GroundedTurn:
    if not (replies := grounded.turn.replies):
        return grounded
    return replace(grounded, spans=[narrow(s, grounded.pool, replies[0]) for s in grounded.spans])


def _withheld(turns: Store[GroundedTurn], share: float, seed: int) -> Iterator[GroundedTurn]:
    """Questions over their pool without its evidence: the near misses that are hardest to refuse.

    "Tell me more" is left out, because another sentence would answer it as well.
    """
    asking = [
        number
        for number, grounded in enumerate(turns)
        if grounded.spans and len(content_stems(grounded.turn.context.last)) > 2
    ]
    refusal = Message(role="assistant", content=None, unanswerable=True)
    for grounded in turns.take(
        sorted(random.Random(seed).sample(asking, int(share * len(asking))))
    ):
        if pool := _without_evidence(grounded):
            yield GroundedTurn(replace(grounded.turn, gold=refusal), pool, [])


def _without_evidence(grounded: GroundedTurn) -> Pool:
    """Positions close up, so that the gap gives nothing away."""
    gold, position, kept = {span.sentence for span in grounded.spans}, 0, []
    for number, sentence in enumerate(grounded.pool):
        position *= bool(sentence.position)
        if number not in gold:
            kept.append(replace(sentence, position=position))
            position += 1
    return tuple(kept)


def _grounded(dialogues: Sequence[Dialogue], name: str) -> Iterator[GroundedTurn]:
    kept, dropped = 0, Counter[str]()
    split = lru_cache(maxsize=1)(pool_of)
    for dialogue in with_estimate(dialogues, f"Locating evidence: {name}"):
        for turn in dialogue.labelled_turns():
            pool = split(turn.passages)
            spans = locate(turn.gold.evidence or [], pool)
            if not pool:
                dropped["with no pool"] += 1
            elif turn.gold.evidence and not spans:
                dropped["whose evidence is not in the pool"] += 1
            else:
                kept += 1
                gold = turn.gold.model_copy(update={"pool": None})  # the pool is stored once
                yield GroundedTurn(LabelledTurn(turn.context, (), gold), pool, spans)
    if dialogues:
        losses = "".join(f", dropped {count:,} {reason}" for reason, count in dropped.items())
        notice(f"{name}: {kept:,} labelled turns{losses}")
