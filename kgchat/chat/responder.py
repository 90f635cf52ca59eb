"""One turn, from a context and its knowledge. `chat`, `ask` and `eval` all come through here."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from kgchat.chat.findings import Findings, Preview, Search
from kgchat.chat.options import TurnOptions
from kgchat.chat.pool_responder import PoolResponder
from kgchat.chat.quoting import Quoter, is_english
from kgchat.chat.turn import Entity, Evidence, Fact, Reply, Span, Turn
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
        self._english: WeakKeyDictionary[Documents, bool] = WeakKeyDictionary()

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
        if kb and self.paper_nkd:
            self.paper_nkd.speaker(kb)  # it refuses a KB other than its own
        elif kb:
            self.nkd(kb).step.diffuser.known(kb)
        if documents and self._is_english(documents):
            self.colv.selector.index(documents.sample)

    def respond(
        self,
        context: Context,
        kb: KnowledgeBase | None,
        documents: Documents,
        options: TurnOptions,
        preview: Preview | None = None,
    ) -> Turn:
        return self.word(self.find(context, kb, documents), options, preview=preview)

    def find(self, context: Context, kb: KnowledgeBase | None, documents: Documents) -> Findings:
        """Each retrieval model runs once, however often its findings are then worded."""
        found = Findings(context, kb, documents)
        if documents or not kb:
            found = replace(found, in_documents=self._search(context, documents))
        if not kb or self.paper_nkd:
            return found
        from kgchat.chat.kb import long_text

        step = self.nkd(kb).step(kb, context.utterances)
        texts = Documents(long_text.pool_to_search(step))
        return replace(found, step=step, in_texts=self._search(context, texts) if texts else None)

    def word(
        self,
        found: Findings,
        options: TurnOptions,
        use: Evidence | None = None,
        preview: Preview | None = None,
    ) -> Turn:
        """With `use`, the replies rest on that evidence, whatever the models would choose."""
        if found.kb and self.paper_nkd:
            if use:
                raise KgchatError(
                    "The paper's NKD chooses its own facts. Use a default checkpoint."
                )
            return self.paper_nkd.respond(found.context, found.kb, options)
        search = found.in_documents
        if not search:
            return self._from_kb(found, options, use)
        if not found.step:
            return search.word(options, use, preview)
        # Wording is the slow part, so it waits until one side's evidence has won.
        quoting = replace(options, samples=0)
        by_pool, by_kb = search.word(quoting), self._from_kb(found, quoting)
        score = by_pool.spans[0].score if by_pool.status == "answered" else 0.0
        if use in search.spans if use else score > _confidence(found.step, by_kb):
            facts = [replace(fact, used=False) for fact in by_kb.facts if not fact.computed]
            entities = [replace(entity, used=False) for entity in by_kb.entities]
            turn = search.word(options, use, preview)
            return replace(turn, facts=facts[: options.top], entities=entities[: options.top])
        turn = self._from_kb(found, options, use)
        return replace(turn, spans=turn.spans or by_pool.spans)

    def _from_kb(self, found: Findings, options: TurnOptions, use: Evidence | None = None) -> Turn:
        from kgchat.chat.kb import long_text

        assert found.kb and found.step
        nkd, step, search = self.nkd(found.kb), found.step, found.in_texts
        if isinstance(use, Fact | Entity):
            step, search = nkd.resting_on(use, step), None
        turn = nkd.word(step, options)
        by_text = search.word(options, use) if search else None
        if not (by_text and by_text.status == "answered"):
            by_text = long_text.quotation(step)
            if by_text and isinstance(use, Span) and use in by_text.spans:
                quote = Reply(use.text, quoted=True, span=by_text.spans.index(use))
                by_text = replace(by_text, replies=[quote])
        return replace(by_text, facts=turn.facts, entities=turn.entities) if by_text else turn

    def _search(self, context: Context, documents: Documents) -> Search:
        reader = self.colv if self._is_english(documents) else self._quoter
        pool = documents.pool(context.said_by("user"), context.said_by("assistant"))
        return Search(reader, context, pool, reader.selector(context, pool))

    def _is_english(self, documents: Documents) -> bool:
        if documents not in self._english:
            self._english[documents] = is_english(documents.sample)
        return self._english[documents]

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
