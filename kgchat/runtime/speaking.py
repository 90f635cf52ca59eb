"""Wording a statement with NKD's decoder."""

from collections.abc import Sequence

import numpy as np

from kgchat.models.nkd.config import NkdConfig
from kgchat.models.nkd.statement import FORMS, MAX_ITEMS, SLOTS, Statement
from kgchat.models.nkd.vocabulary import END_TOKEN, FIRST_ITEM, FIRST_WORD, START_TOKEN, Vocabulary
from kgchat.runtime.graphs import NkdGraphs
from kgchat.runtime.sampling import sample

MIN_RELEVANCE = 0.01  # so that every item can be pointed at
PLAUSIBLE = 0.05  # no token is drawn that is less likely than this share of the best


def brief_of(statement: Statement, turns: Sequence[np.ndarray], count: int) -> list[np.ndarray]:
    """One row of a Brief, over the last `count` turns."""
    recent = [0 * turns[-1]] * count + list(turns)
    slots = [(name in statement.slots) - 0.5 * (name in statement.optional) for name in SLOTS]
    relevance = np.zeros(MAX_ITEMS, np.float32)
    for place, item in enumerate(statement.items):
        relevance[place] = max(item.relevance, MIN_RELEVANCE)
    # Items of one answer often tie, and should be said in their order.
    relevance = np.minimum.accumulate(relevance) * 0.8 ** np.arange(MAX_ITEMS, dtype=np.float32)
    form = np.array(FORMS.index(statement.form))
    return [np.stack(recent[-count:]), form, np.array(slots, np.float32), relevance]


class StatementWriter:
    def __init__(self, graphs: NkdGraphs, config: NkdConfig, vocabulary: Vocabulary) -> None:
        self._graphs, self._config, self._vocabulary = graphs, config, vocabulary

    def draw(
        self,
        statement: Statement,
        turns: Sequence[np.ndarray],
        count: int,
        rng: np.random.Generator,
    ) -> list[str]:
        """Templates, in the order in which they end. The decoder points at the best item left."""
        given = [
            array[None].repeat(count, 0)
            for array in brief_of(statement, turns, self._config.context_turns)
        ]
        state, brief = self._graphs.context_rnn(*given[:3])
        tracked = relevance = given[3]

        def step(previous: np.ndarray, kept: np.ndarray) -> np.ndarray:
            nonlocal state, tracked
            rows = len(kept)
            inputs = (previous.copy(), state[kept], brief[:rows], tracked[kept], relevance[:rows])
            chances, state, tracked = self._graphs.decoder_step(*inputs)
            items = chances[:, FIRST_ITEM:FIRST_WORD]
            best, total = items.argmax(1), items.sum(1)
            items[:] = 0
            items[np.arange(rows), best] = total
            return chances * (chances >= PLAUSIBLE * chances.max(1, keepdims=True))

        first_tokens = np.full(count, START_TOKEN, dtype=np.int64)
        samples = sample(step, first_tokens, END_TOKEN, self._config.reply_tokens, rng)
        return list(map(self._vocabulary.decode, samples))
