"""Running the paper's NKD: following a conversation, and drawing replies."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from kgchat.knowledge.kb.base import KnowledgeBase
from kgchat.models.nkd.vocabulary import END_TOKEN, FIRST_ITEM, FIRST_WORD, START_TOKEN
from kgchat.models.paper.nkd import Heard, PaperNkd
from kgchat.models.paper.nkd_config import PaperNkdConfig
from kgchat.models.paper.nkd_decoder import State
from kgchat.models.paper.nkd_lexicon import Lexicon, Reading, inputs_of
from kgchat.models.paper.nkd_symbols import UNKNOWN
from kgchat.runtime.sampling import sample
from kgchat.runtime.torch_backend import best_device, load_weights

NEVER_SAID = [UNKNOWN, START_TOKEN, *range(FIRST_ITEM, FIRST_WORD)]


class Conversation(NamedTuple):
    messages: tuple[str, ...]
    reading: Reading  # of the last
    heard: Heard


class PaperSpeaker:
    def __init__(self, folder: Path, config: PaperNkdConfig, kb: KnowledgeBase) -> None:
        self.lexicon = Lexicon.load(folder, config, kb)
        self.model = PaperNkd(self.lexicon).to(best_device()).eval()
        load_weights(self.model, folder)
        if config.retrieves:
            self.model.retriever.fix_entities(self.model.embedding.weight)
        self._last: Conversation | None = None

    @torch.no_grad()
    def follow(self, messages: Sequence[str]) -> Conversation:
        """One message at a time, going on from the last call where these messages extend its."""
        known = self._last
        if known and tuple(messages[: len(known.messages)]) != known.messages:
            known = None
        for count in range(len(known.messages) + 1 if known else 1, len(messages) + 1):
            reading = self.lexicon.read(messages[count - 1], known.reading if known else None)
            given = (_tensor(array[None]) for array in inputs_of([reading]))
            heard = self.model(*given, known.heard.memory if known else None)
            known = Conversation(tuple(messages[:count]), reading, heard)
        assert known
        self._last = known
        return known

    @torch.no_grad()
    def draw(self, heard: Heard, count: int, rng: np.random.Generator | None) -> list[list[int]]:
        """Replies as tokens; greedy without `rng`. One that will not end is cut at the limit."""
        decoder, limit = self.model.decoder, self.model.config.message_tokens
        brief = heard.brief.rows(_tensor(np.zeros(count, np.int64)))
        # One column for each token that can be said. They are sorted, so a piece keeps its number.
        tokens, columns = torch.cat([decoder.word_tokens, brief.names[0]]).unique(
            return_inverse=True
        )
        state, steps = decoder.start(brief), 0

        def step(previous: np.ndarray, kept: np.ndarray) -> np.ndarray:
            nonlocal brief, state, steps
            rows = _tensor(kept)
            brief, state, steps = brief.rows(rows), State(*(s[rows] for s in state)), steps + 1
            said = tokens[_tensor(previous.copy())][:, None]
            output, _, state = decoder(self.model.embedding, said, brief, state)
            ways = torch.cat(decoder.distribution(output[:, 0], state.tracked), 1)
            chances = ways.new_zeros(len(rows), len(tokens)).index_add(1, columns, ways)
            chances[:, NEVER_SAID] = 0
            if steps == limit:
                chances[:] = 0
                chances[:, END_TOKEN] = 1
            return chances.cpu().numpy()

        drawn = sample(step, np.full(count, START_TOKEN, np.int64), END_TOKEN, limit, rng)
        return [tokens[reply].tolist() for reply in drawn]


def _tensor(array: np.ndarray) -> Tensor:
    return torch.from_numpy(array).to(best_device())
