"""The stage that teaches r^e."""

import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from kgchat.models.nkd.comentions import Comentions, entity_key
from kgchat.models.nkd.model import Nkd
from kgchat.models.nkd.neighbourhood import Neighbourhood
from kgchat.runtime.diffusion import EntityDiffuser
from kgchat.runtime.graphs import Graph
from kgchat.runtime.matching import Match, Matcher
from kgchat.runtime.torch_backend import best_device
from kgchat.training.config import StageConfig
from kgchat.training.corpus import Corpus
from kgchat.training.nkd.corpus import KbDialogue, KbTurn
from kgchat.training.nkd.matching import retrieval_loss
from kgchat.training.trainer import Figures, Stage, tensor

FOLDS = 4


class DiffusionExample(NamedTuple):
    match: Match
    near: Neighbourhood
    right: np.ndarray  # (E,): one entity, so that a reply that names three counts three times


def mentions_in(corpus: Corpus[KbDialogue]) -> dict[str, list[str]]:
    """The entity keys of each training dialogue that a `mentions` file lists, by its id."""
    mentions = {}
    for name, (first, *_) in corpus.train.items():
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
    corpus: Corpus[KbTurn],
    mentions: dict[str, list[str]],
    comentions: Comentions,
    config: StageConfig,
) -> Stage:
    """`comentions` were fitted on `mentions`, unless there are none."""
    diffuser = EntityDiffuser(graph, matcher.embed, comentions)
    # A dialogue must not be explained by its own mentions, or they would be trusted too much.
    trained = {str(turn.source.dialogue.id) for turns in corpus.train.values() for turn in turns}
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

    def examples(turns: Sequence[KbTurn]) -> Iterator[DiffusionExample]:
        turns = [turn for turn in turns if turn.gold.entities]
        for turn, match in zip(turns, matcher.match([t.scene for t in turns]), strict=True):
            fold = fold_of.get(str(turn.source.dialogue.id), -1)
            near = blind.get(fold, diffuser).neighbourhood(match)
            ids = [turn.scene.kb.graph.ids[node] for node in near.nodes]
            for entity in turn.gold.entities or ():
                if entity in ids:
                    yield DiffusionExample(match, near, np.arange(len(ids)) == ids.index(entity))

    def objective(batch: Sequence[DiffusionExample], _: float) -> tuple[Tensor, Figures]:
        inputs = diffuser.inputs([(example.match, example.near) for example in batch])
        *given, present = (torch.from_numpy(array).to(best_device()) for array in inputs)
        (logits,) = model.diffuser(*given, present)
        right = tensor([example.right for example in batch])
        ranking, each = retrieval_loss(logits, right, present.float())
        loss = ranking + each / 2
        ahead = (logits > logits[right][:, None]).sum(1)
        return loss.mean(), {"loss": loss, **{f"recall@{k}": ahead < k for k in (1, 10, 50)}}

    prepared = corpus.used_by(config).each_set(examples)
    return Stage("diffusion", model.diffuser, config, prepared, lambda e: len(e.right), objective)
