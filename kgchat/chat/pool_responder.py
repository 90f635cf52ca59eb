"""One turn over a pool of English sentences."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from kgchat.chat.options import TurnOptions
from kgchat.chat.phrases import PHRASES
from kgchat.chat.replies import ReplySampler, words_beside
from kgchat.chat.turn import Reply, Span, Turn
from kgchat.data.dialogue import Context
from kgchat.knowledge.words import words
from kgchat.models.colv.config import ColvConfig
from kgchat.models.colv.prompt import Knowledge
from kgchat.models.paper.colv_config import PaperColvConfig
from kgchat.runtime.backends import load_graphs
from kgchat.runtime.generation import ReplyWriter, Token, Writer
from kgchat.runtime.graphs import ColvGraphs
from kgchat.runtime.selection import Selection, SpanSelector

if TYPE_CHECKING:
    from kgchat.runtime.paper_colv import PaperSelector


class PoolResponder:
    def __init__(self, folder: Path, config: ColvConfig | PaperColvConfig) -> None:
        self.selector: SpanSelector | PaperSelector
        self.writer: Writer
        if isinstance(config, ColvConfig):
            graphs = ColvGraphs(**load_graphs(config, folder))
            self.selector, self.writer = SpanSelector(graphs, config), ReplyWriter(graphs, config)
        else:
            from kgchat.runtime.paper_colv import load

            self.selector, self.writer = load(config, folder)

    def word(
        self, context: Context, selection: Selection, options: TurnOptions, use: int | None = None
    ) -> Turn:
        """The turn that follows from a selection, or from the candidate to `use`."""
        rng = options.rng(context.last)
        status = self.selector.status(selection) if use is None else "answered"
        listed = options.top
        sampler = ReplySampler(self.writer, context, rng, options.checked, options.shown)
        if status == "unknown":
            replies = [Reply(PHRASES["en"]["unknown"], quoted=True)]
        elif status == "chat":
            texts = sampler.best(None, options.samples)
            replies = [Reply(text, quoted=False) for text in texts] or [
                Reply(PHRASES["en"]["chat"], True)
            ]
        else:
            replies = []
            allotted = _allot(selection, options, rng) if use is None else [(use, options.samples)]
            for z_k, count in allotted:
                knowledge = selection.candidates[z_k]
                sentence = knowledge.sentence.text
                texts = sampler.best(knowledge, count) or [sentence]
                replies += (Reply(text, words(text) == words(sentence), z_k) for text in texts)
                listed = max(listed, z_k + 1)
        spans = spans_of(selection)[:listed]
        return Turn(status, spans, replies, checks=dict(sampler.checks), refused=sampler.refused)

    def copied(self, context: Context, knowledge: Knowledge, reply: str) -> list[Token]:
        prompt = self.writer.encode(context, knowledge, words_beside(knowledge))
        return self.writer.copied(prompt, reply)


def _allot(
    selection: Selection, options: TurnOptions, rng: np.random.Generator
) -> list[tuple[int, int]]:
    """(z_k, how many replies): all from the likeliest z_k, or spread over draws of z_k."""
    if not options.diverse or not options.samples:
        return [(0, options.samples)]
    prior = np.array(selection.probabilities)
    plausible = prior[prior >= options.plausible * prior[0]] + 1e-30
    order = rng.choice(len(plausible), len(plausible), replace=False, p=plausible / plausible.sum())
    return sorted(Counter(np.resize(order, options.samples).tolist()).items())


def spans_of(selection: Selection) -> list[Span]:
    return list(map(_span, selection.candidates, selection.probabilities))


def _span(knowledge: Knowledge, probability: float) -> Span:
    sentence, start, end = knowledge
    score = round(probability, 4)
    return Span(knowledge.text, sentence.text, sentence.title, sentence.source, score, start, end)
