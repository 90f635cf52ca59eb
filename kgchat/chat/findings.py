"""What the models retrieved for a message. One set of findings can be worded in many ways."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from kgchat.chat.options import TurnOptions
from kgchat.chat.pool_responder import PoolResponder, spans_of
from kgchat.chat.quoting import Quoter
from kgchat.chat.turn import Evidence, Span, Turn
from kgchat.data.dialogue import Context
from kgchat.knowledge.documents import Documents
from kgchat.knowledge.pool import Pool
from kgchat.runtime.selection import Selection

if TYPE_CHECKING:
    from kgchat.chat.kb.steps import Step
    from kgchat.knowledge.kb.base import KnowledgeBase

Preview = Callable[[Turn], None]  # gets a turn's evidence while its replies are still to come


@dataclass(frozen=True)
class Search:
    """A selection from one pool, with the reader that made it."""

    reader: PoolResponder | Quoter
    context: Context
    pool: Pool
    selection: Selection

    @cached_property
    def spans(self) -> list[Span]:
        return spans_of(self.selection)

    def word(
        self, options: TurnOptions, use: Evidence | None = None, preview: Preview | None = None
    ) -> Turn:
        if preview:
            preview(self.word(replace(options, samples=0), use))
        z_k = self.spans.index(use) if isinstance(use, Span) and use in self.spans else None
        return self.reader.word(self.context, self.selection, options, z_k)


@dataclass(frozen=True)
class Findings:
    context: Context
    kb: KnowledgeBase | None
    documents: Documents
    in_documents: Search | None = None
    step: Step | None = None  # the paper's NKD has none: it retrieves as it words
    in_texts: Search | None = None  # of the KB's long texts

    def search_with(self, span: Span) -> Search | None:
        searches = filter(None, (self.in_documents, self.in_texts))
        return next((search for search in searches if span in search.spans), None)
