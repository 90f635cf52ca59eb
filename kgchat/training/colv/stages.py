"""CoLV's stages, in order."""

from collections.abc import Iterator

from kgchat.models.colv.model import Colv
from kgchat.training.colv.corpus import GroundedTurn
from kgchat.training.colv.response import response_stage
from kgchat.training.colv.selection import knowledge_stage, score_turns, shortlist_stage
from kgchat.training.config import ColvTraining
from kgchat.training.corpus import Corpus
from kgchat.training.trainer import Stage


def stages(model: Colv, corpus: Corpus[GroundedTurn], config: ColvTraining) -> Iterator[Stage]:
    """Lazily: each stage's examples depend on what the stage before it has learned."""
    if config.shortlist.epochs or config.knowledge.epochs:
        scored = score_turns(model, corpus)
        if config.shortlist.epochs:
            yield shortlist_stage(model, scored, config.shortlist)
        if config.knowledge.epochs:
            yield knowledge_stage(model, scored, config.knowledge)
        del scored
    if config.response.epochs:
        yield response_stage(model, corpus, config.response, config.data.supported_replies_only)
