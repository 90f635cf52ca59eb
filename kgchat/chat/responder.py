"""One turn, from a context and a pool. `chat`, `ask` and `eval` all come through here."""

import zlib
from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from kgchat.chat.replies import best_replies
from kgchat.chat.turn import Reply, Span, Status, Turn
from kgchat.data.dialogue import Context
from kgchat.errors import KgchatError
from kgchat.knowledge.pool import Pool
from kgchat.knowledge.words import words
from kgchat.models.colv.prompt import Knowledge
from kgchat.paths import SHIPPED_COLV
from kgchat.progress import notice
from kgchat.runtime.checkpoint import is_unfinished, read_config
from kgchat.runtime.generation import ReplyWriter
from kgchat.runtime.selection import Selection, SpanSelector

UNKNOWN = "I don't know."
SMALL_TALK = "I can answer questions about your documents."
MAX_SAMPLES = 20
PLAUSIBLE = 0.03  # `diverse` draws no span that is less likely than this share of the best


@dataclass(frozen=True)
class TurnOptions:
    samples: int = 3
    top: int = 3
    seed: int | None = None
    diverse: bool = False
    checked: bool = True  # off only to measure the decoder itself

    def __post_init__(self) -> None:
        if not 0 <= self.samples <= MAX_SAMPLES:
            raise KgchatError(f"samples is {self.samples}. Give from 0 to {MAX_SAMPLES}.")
        if self.top < 1:
            raise KgchatError(f"top is {self.top}. Give 1 or more.")
        if (self.seed or 0) < 0:
            raise KgchatError(f"seed is {self.seed}. Give 0 or more.")


class Responder:
    def __init__(self, checkpoint: Path | None = None) -> None:
        folder = checkpoint or SHIPPED_COLV
        self._config = read_config(folder)
        if is_unfinished(folder):
            notice(
                f"{folder} has not finished training; `kgchat train --resume` goes on.", "yellow"
            )
        # Imported late, so that a bad argument is reported without waiting for torch.
        from kgchat.runtime.torch_backend import load_graphs

        graphs = load_graphs(self._config, folder)
        self.selector = SpanSelector(graphs, self._config)
        self.writer = ReplyWriter(graphs, self._config)

    def respond(self, context: Context, pool: Pool, options: TurnOptions) -> Turn:
        return self.word(context, self.selector(context, pool), options)

    def word(self, context: Context, selection: Selection, options: TurnOptions) -> Turn:
        """The turn that follows from a selection."""
        # Seeded by the message too, so a turn does not depend on the turns computed before it.
        entropy = (
            None if options.seed is None else [options.seed, zlib.crc32(context.last.encode())]
        )
        rng = np.random.default_rng(entropy)
        status = self._status(selection)
        listed = options.top
        write = partial(best_replies, self.writer, context.last, rng, options.checked)
        if status == "unknown":
            replies = [Reply(UNKNOWN, quoted=True)]
        elif status == "chat":
            texts = write(None, options.samples)
            replies = [Reply(text, quoted=False) for text in texts] or [Reply(SMALL_TALK, True)]
        else:
            replies = []
            for z_k, count in _allot(selection, options, rng):
                knowledge = selection.candidates[z_k]
                sentence = knowledge.sentence.text
                texts = write(knowledge, count) or [sentence]
                replies += (Reply(text, words(text) == words(sentence), z_k) for text in texts)
                listed = max(listed, z_k + 1)
        spans = list(map(_span, selection.candidates, selection.probabilities))
        return Turn(status, spans[:listed], replies)

    def _status(self, selection: Selection) -> Status:
        if selection.small_talk > max(selection.unanswerable, sum(selection.probabilities)):
            return "chat"
        refused = selection.unanswerable / (1 - selection.small_talk) > self._config.abstain_above
        return "unknown" if refused or not selection.candidates else "answered"


def _allot(
    selection: Selection, options: TurnOptions, rng: np.random.Generator
) -> list[tuple[int, int]]:
    """(z_k, how many replies): all from the likeliest z_k, or spread over draws of z_k."""
    if not options.diverse or not options.samples:
        return [(0, options.samples)]
    prior = np.array(selection.probabilities)
    plausible = prior[prior >= PLAUSIBLE * prior[0]]
    order = rng.choice(len(plausible), len(plausible), replace=False, p=plausible / plausible.sum())
    return sorted(Counter(np.resize(order, options.samples).tolist()).items())


def _span(knowledge: Knowledge, probability: float) -> Span:
    sentence, start, end = knowledge
    score = round(probability, 4)
    return Span(knowledge.text, sentence.text, sentence.title, sentence.source, score, start, end)
