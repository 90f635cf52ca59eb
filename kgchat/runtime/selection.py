"""Selecting knowledge: the whole pool is shortlisted, and the selector reads the shortlist."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from kgchat.chat.turn import Status
from kgchat.data.dialogue import Context
from kgchat.knowledge.index import PoolIndex
from kgchat.knowledge.pool import Pool
from kgchat.models.colv.config import ColvConfig
from kgchat.models.colv.prompt import Knowledge
from kgchat.models.colv.signals import PoolSignals, Signals
from kgchat.models.colv.window import (
    FIRST_CANDIDATE,
    PADDING,
    SMALL_TALK,
    UNANSWERABLE,
    Window,
    WindowBuilder,
)
from kgchat.runtime.backbones import load_tokenizer
from kgchat.runtime.embeddings import Embeddings
from kgchat.runtime.graphs import ColvGraphs, Graph
from kgchat.runtime.vector_store import VectorStore

SELECTOR_PADDING = (0, PADDING, -1, 0, 0, 0)  # for each of Shortlisted.inputs
_COMPOUND = re.compile(r"\w+(?:[-.,:/@'’]\w+)*")  # "non-refundable", "6.50", an address
_ASKS_FOR_MORE = re.compile(
    r"(?:\W|ok|okay|and|so|please|thanks|cool|interesting|(?:can|could) you)*"
    r"(?:(?:tell me|say|give me|i want to (?:know|hear)) (?:some |a bit |a little )?more|more|go on"
    r"|(?:tell me )?(?:what|anything|something) else|carry on|keep going|continue)"
    r"(?:\W|please|about (?:it|that|this|them)|is there|can you tell me|details?)*",
    re.IGNORECASE,
)
_NEGATION_BEFORE = re.compile(r"\b(?:not|no|never|cannot|\w+n['’]t) \Z", re.IGNORECASE)


@dataclass(frozen=True)
class Shortlisted:
    window: Window
    inputs: tuple[np.ndarray, ...]  # one row of a SelectorInput


@dataclass(frozen=True)
class Selection:
    """The prior p(z_k | c), and the span that each candidate would give. Best first."""

    candidates: list[Knowledge]
    probabilities: list[float]
    small_talk: float
    unanswerable: float


def shortlist(
    graph: Graph, windows: WindowBuilder, context: Context, pool: Pool, signals: Signals
) -> Shortlisted:
    present = np.ones((1, len(pool)), dtype=bool)
    (scores,), (hints,) = graph(signals.sentences[None], signals.message[None], present)
    window = windows(context, pool, scores)
    kept = window.candidates
    inputs = (
        window.tokens,
        window.turns,
        window.owners,
        hints[kept],
        scores[kept],
        signals.message,
    )
    return Shortlisted(window, inputs)


class SpanSelector:
    def __init__(self, graphs: ColvGraphs, config: ColvConfig) -> None:
        self._graphs, self._abstain_above = graphs, config.abstain_above
        self._windows = WindowBuilder(load_tokenizer(config.reader), config)
        store = VectorStore(config.embedder)
        embed = Embeddings(graphs.embedder, load_tokenizer(config.embedder), store=store)
        self.index = lru_cache(maxsize=4)(lambda pool: PoolSignals(PoolIndex(pool, embed), embed))

    def __call__(self, context: Context, pool: Pool) -> Selection:
        if not pool:
            return Selection([], [], small_talk=0.0, unanswerable=1.0)
        signals = self.index(pool)(context)
        shortlisted = shortlist(self._graphs.shortlist, self._windows, context, pool, signals)
        window = shortlisted.window
        (log_prior,), (starts,), (ends,) = self._graphs.selector(
            *(array[None] for array in shortlisted.inputs)
        )
        prior = np.exp(log_prior)
        if _ASKS_FOR_MORE.fullmatch(context.last):
            prior = _moving_on(prior, signals.said[window.candidates])
        order = np.argsort(-prior[FIRST_CANDIDATE:], kind="stable")
        candidates = []
        for candidate in order:
            sentence = pool[window.candidates[candidate]]
            span = _whole_words(sentence.text, *window.best_span(candidate, starts, ends))
            candidates.append(Knowledge(sentence, *span))
        probabilities = prior[FIRST_CANDIDATE:][order].tolist()
        return Selection(
            candidates, probabilities, float(prior[SMALL_TALK]), float(prior[UNANSWERABLE])
        )

    def status(self, selection: Selection) -> Status:
        if selection.small_talk > max(selection.unanswerable, sum(selection.probabilities)):
            return "chat"
        refused = selection.unanswerable / (1 - selection.small_talk) > self._abstain_above
        return "unknown" if refused or not selection.candidates else "answered"


def _moving_on(prior: np.ndarray, said: np.ndarray) -> np.ndarray:
    """The prior, given that the user wants something that was not said yet, and no small talk."""
    left = prior * np.concatenate([[False, said.all()], ~said]) + 1e-30
    return left / left.sum()


def _whole_words(text: str, start: int, end: int) -> tuple[int, int]:
    """Widen a span to whole words and a "not" before them. With no word, it is the sentence."""
    touched = [
        word for word in _COMPOUND.finditer(text) if word.end() > start and word.start() < end
    ]
    if not touched:
        return 0, len(text)
    start, end = min(start, touched[0].start()), max(end, touched[-1].end())
    # Training labels stop at letters and digits, so the model leaves out the signs around them.
    while start and text[start - 1] in "$€£¥#-−" and not text[: start - 1][-1:].isalnum():
        start -= 1
    while text[end : end + 1] in ("%", "°") or (
        text[end : end + 1] == ")" and "(" in text[start:end]
    ):
        end += 1
    negation = _NEGATION_BEFORE.search(text, 0, start)
    return negation.start() if negation else start, end
