"""The stage that teaches r^e."""

import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from torch import Tensor

from kgchat.models.nkd.comentions import Comentions, entity_key
from kgchat.models.nkd.model import Nkd
from kgchat.runtime.diffusion import EntityDiffuser
from kgchat.runtime.graphs import Graph
from kgchat.runtime.matching import Matcher
from kgchat.training.config import StageConfig
from kgchat.training.corpus import Corpus
from kgchat.training.nkd.corpus import KbDialogue, turns_of
from kgchat.training.nkd.matching import retrieval_loss
from kgchat.training.trainer import Figures, Stage, tensor

FOLDS = 4


class DiffusionExample(NamedTuple):
    """One row of a DiffusionInput, whose two large parts are kept small."""

    turn: np.ndarray
    categories: list[str]
    places: np.ndarray  # (2, K): the entity and the category of each share that is not 0
    shares: np.ndarray  # (K,)
    signals: np.ndarray
    right: np.ndarray  # (E,): one entity, so that a reply that names three counts three times


def mentions_in(corpus: Corpus[KbDialogue]) -> dict[str, list[str]]:
    """The entity keys of each training dialogue that a `mentions` file lists, by its id."""
    mentions = {}
    for name, dialogues in corpus.train.items():
        first = dialogues[0]
        if listed := first.data_set.mentions:
            kb, held_out = first.kb, {str(d.dialogue.id) for d in corpus.valid.get(name, ())}
            keys = {
                kb.graph.ids[node]: entity_key(kb, node) for node in kb.neighbours.records.tolist()
            }
            for id in listed.keys() - held_out:
                mentions[id] = [keys[entity] for entity in listed[id] if entity in keys]
    return dict(sorted(mentions.items()))


def diffusion_stage(
    model: Nkd,
    matcher: Matcher,
    graph: Graph,
    corpus: Corpus[KbDialogue],
    mentions: dict[str, list[str]],
    comentions: Comentions,
    config: StageConfig,
) -> Stage:
    """`comentions` were fitted on `mentions`, unless there are none."""
    corpus = corpus.used_by(config)
    diffuser = EntityDiffuser(graph, matcher.embed, comentions)
    # A dialogue must not be explained by its own mentions, or they would be trusted too much.
    trained = {str(d.dialogue.id) for dialogues in corpus.train.values() for d in dialogues}
    folds = FOLDS if 4 * len(trained & mentions.keys()) > len(mentions) else 1
    fold_of = {id: zlib.crc32(id.encode()) % folds for id in trained & mentions.keys()}
    blind = {
        fold: EntityDiffuser(
            graph,
            matcher.embed,
            Comentions.fit([keys for id, keys in mentions.items() if fold_of.get(id) != fold]),
        )
        for fold in set(fold_of.values())
    }

    def examples(dialogues: list[KbDialogue]) -> Iterator[DiffusionExample]:
        dialogues = [d for d in dialogues if any(m.entities for m in d.dialogue.messages)]
        turns = [turn for turn in turns_of(dialogues, matcher.parse) if turn.gold.entities]
        for turn, match in zip(turns, matcher.match([t.scene for t in turns]), strict=True):
            fold = fold_of.get(str(turn.source.dialogue.id), -1)
            near = blind.get(fold, diffuser).neighbourhood(match)
            kb = turn.scene.kb
            ids = [kb.graph.ids[node] for node in near.nodes]
            (vectors,), _, (shares,), *_ = diffuser.inputs([(match, near)])
            categories = [*(kb.graph.names[node] for node in kb.neighbours.categories), ""]
            row = (vectors, categories, np.stack(shares.nonzero()), shares[shares != 0])
            for entity in turn.gold.entities or ():
                if entity in ids:
                    right = np.arange(len(ids)) == ids.index(entity)
                    yield DiffusionExample(*row, near.signals, right)

    def inputs(example: DiffusionExample) -> tuple[np.ndarray, ...]:
        shares = np.zeros((len(example.right), len(example.categories)), np.float32)
        shares[*example.places] = example.shares
        signals, present = example.signals.astype(np.float32), np.ones_like(example.right)
        return example.turn, matcher.embed(example.categories), shares, signals, present

    def objective(batch: Sequence[DiffusionExample], _: float) -> tuple[Tensor, Figures]:
        *given, present = map(tensor, zip(*map(inputs, batch), strict=True))
        (logits,) = model.diffuser(*given, present)
        right = tensor([example.right for example in batch])
        ranking, each = retrieval_loss(logits, right, present.float())
        loss = ranking + each / 2
        ahead = (logits > logits[right][:, None]).sum(1)
        return loss.mean(), {"loss": loss, **{f"recall@{k}": ahead < k for k in (1, 10, 50)}}

    prepared = corpus.expand_chunks(examples, "Gathering neighbours")
    return Stage("diffusion", model.diffuser, config, prepared, lambda e: len(e.right), objective)
