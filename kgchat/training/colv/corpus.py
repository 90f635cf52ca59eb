"""Labelled turns, with their evidence located in their pools."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from kgchat.data.datasets import DataSet
from kgchat.data.dialogue import Dialogue, LabelledTurn, Message
from kgchat.data.evidence import GoldSpan, locate, narrow
from kgchat.errors import KgchatError
from kgchat.knowledge.pool import Pool, pool_of
from kgchat.knowledge.words import content_stems
from kgchat.progress import notice
from kgchat.training.config import ColvDataConfig
from kgchat.training.corpus import Corpus, training_splits


@dataclass(frozen=True)
class GroundedTurn:
    turn: LabelledTurn
    pool: Pool
    spans: list[GoldSpan]  # empty for small talk and for unanswerable turns


def load_corpus(
    data_sets: Sequence[DataSet], config: ColvDataConfig, seed: int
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
        train[name] += _withheld(train[name], config.withheld.get(name, 0), seed)
        if turns := _ground(held_out, f"{name}/valid"):
            valid[name] = random.Random(seed).sample(
                turns, min(len(turns), config.validation_turns)
            )
    return Corpus(train, valid)


def _withheld(turns: list[GroundedTurn], share: float, seed: int) -> list[GroundedTurn]:
    """Questions over their pool without its evidence: the near misses that are hardest to refuse.

    "Tell me more" is left out, because another sentence would answer it as well.
    """
    asking = [t for t in turns if t.spans and len(content_stems(t.turn.context.last)) > 2]
    refusal = Message(role="assistant", content=None, unanswerable=True)
    chosen = sorted(random.Random(seed).sample(range(len(asking)), int(share * len(asking))))
    pairs = ((asking[number].turn, _without_evidence(asking[number])) for number in chosen)
    return [GroundedTurn(replace(turn, gold=refusal), pool, []) for turn, pool in pairs if pool]


def _without_evidence(grounded: GroundedTurn) -> Pool:
    """Positions close up, so that the gap gives nothing away."""
    gold, position, kept = {span.sentence for span in grounded.spans}, 0, []
    for number, sentence in enumerate(grounded.pool):
        position *= bool(sentence.position)
        if number not in gold:
            kept.append(replace(sentence, position=position))
            position += 1
    return tuple(kept)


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
