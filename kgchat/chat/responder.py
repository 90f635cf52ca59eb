"""One turn, from a context and its knowledge. `chat`, `ask` and `eval` all come through here."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from kgchat.chat.options import TurnOptions
from kgchat.chat.pool_responder import PoolResponder
from kgchat.chat.quoting import Quoter, is_english
from kgchat.chat.turn import Turn
from kgchat.data.dialogue import Context
from kgchat.errors import KgchatError
from kgchat.knowledge.documents import Documents
from kgchat.models.colv.config import ColvConfig
from kgchat.models.nkd.config import NkdConfig
from kgchat.models.paper.colv_config import PaperColvConfig
from kgchat.models.paper.nkd_config import PaperNkdConfig
from kgchat.paths import SHIPPED_COLV, SHIPPED_NKD
from kgchat.progress import notice
from kgchat.runtime.checkpoint import is_unfinished, kind_of, read_config

if TYPE_CHECKING:  # a chat over documents starts sooner without the code for KBs
    from kgchat.chat.kb.paper import PaperKbResponder
    from kgchat.chat.kb.responder import KbResponder
    from kgchat.chat.kb.steps import Step
    from kgchat.knowledge.kb.base import KnowledgeBase

Preview = Callable[[Turn], None]  # gets a turn's evidence while its replies are still to come


class Responder:
    """Each model is loaded when it is first needed: the user's checkpoint, else the shipped one."""

    def __init__(self, checkpoints: Sequence[Path] = ()) -> None:
        self.given = {kind_of(read_config(folder)): folder for folder in checkpoints}
        if len(self.given) < len(checkpoints):
            raise KgchatError("Two checkpoints are of one model. Give one for CoLV, one for NKD.")
        for folder in filter(is_unfinished, checkpoints):
            notice(
                f"{folder} has not finished training; `kgchat train --resume` goes on.", "yellow"
            )
        self._nkd_in = lru_cache(_load_nkd)

    @cached_property
    def colv(self) -> PoolResponder:
        folder = self.given.get("colv", SHIPPED_COLV)
        config = read_config(folder)
        assert isinstance(config, ColvConfig | PaperColvConfig)
        return PoolResponder(folder, config)

    def nkd(self, kb: KnowledgeBase) -> KbResponder:
        return self._nkd_in(self.given.get("nkd") or SHIPPED_NKD[kb.language])

    @cached_property
    def paper_nkd(self) -> PaperKbResponder | None:
        config = read_config(self.given["nkd"]) if "nkd" in self.given else None
        if not isinstance(config, PaperNkdConfig):
            return None
        from kgchat.chat.kb.paper import PaperKbResponder

        return PaperKbResponder(self.given["nkd"], config)

    def prepare(self, kb: KnowledgeBase | None, documents: Documents) -> None:
        """Do now what would otherwise delay the first turn."""
        if "nkd" in self.given and not kb:
            raise KgchatError(f"{self.given['nkd']} is an NKD checkpoint. Give it a --kb.")
        if self.paper_nkd and documents:
            raise KgchatError("The paper's NKD answers from its KB alone. Leave out --pool.")
        if kb and not self.paper_nkd:
            self.nkd(kb).step.diffuser.known(kb)
        if documents and is_english(documents.sample):
            self.colv.selector.index(documents.sample)

    def respond(
        self,
        context: Context,
        kb: KnowledgeBase | None,
        documents: Documents,
        options: TurnOptions,
        preview: Preview | None = None,
    ) -> Turn:
        if not kb:
            return self._from_pool(context, documents, options, preview)
        if self.paper_nkd:
            return self.paper_nkd.respond(context, kb, options)
        step = self.nkd(kb).step(kb, context.utterances)
        turn = self._from_kb(context, step, options)
        if not documents:
            return turn
        # Wording is the slow part, so the pool's replies wait until its evidence has won.
        found = self._from_pool(context, documents, replace(options, samples=0))
        if found.status == "answered" and found.spans[0].score > _confidence(step, turn):
            found = self._from_pool(context, documents, options)
            facts = [replace(fact, used=False) for fact in turn.facts if not fact.computed]
            entities = [replace(entity, used=False) for entity in turn.entities]
            return replace(found, facts=facts[: options.top], entities=entities[: options.top])
        return replace(turn, spans=turn.spans or found.spans)

    def _from_kb(self, context: Context, step: Step, options: TurnOptions) -> Turn:
        from kgchat.chat.kb import long_text

        turn = self.nkd(step.match.scene.kb).word(step, options)
        pool = long_text.pool_to_search(step)
        found = self._from_pool(context, Documents(pool), options) if pool else None
        if not (found and found.status == "answered"):
            found = long_text.quotation(step)
        if not found:
            return turn
        return replace(found, facts=turn.facts, entities=turn.entities)

    def _from_pool(
        self,
        context: Context,
        documents: Documents,
        options: TurnOptions,
        preview: Preview | None = None,
    ) -> Turn:
        pool = documents.pool(context.said_by("user"), context.said_by("assistant"))
        if not is_english(documents.sample):
            return self._quoter(context, pool, options.top)
        selection = self.colv.selector(context, pool)
        if preview:
            preview(self.colv.word(context, selection, replace(options, samples=0)))
        return self.colv.word(context, selection, options)

    @cached_property
    def _quoter(self) -> Quoter:
        return Quoter(self._nkd_in(SHIPPED_NKD["zh"]).step.matcher.embed)


def _load_nkd(folder: Path) -> KbResponder:
    from kgchat.chat.kb.responder import KbResponder

    config = read_config(folder)
    assert isinstance(config, NkdConfig)
    return KbResponder(folder, config)


def _confidence(step: Step, turn: Turn) -> float:
    """What a pool's best sentence must beat."""
    act = step.match.acts[step.plan.act]
    if turn.status == "unknown":
        return 0.0
    if turn.status == "chat":
        return act
    # A fact that was asked of an entity by name is the better evidence, however sure the pool is.
    if step.match.scene.last.linked and step.plan.act not in ("describe", "comment"):
        return 1.0
    return (
        act * max(step.plan.facts.values(), default=1.0) if step.plan.act == "lookup" else act * 0.9
    )
