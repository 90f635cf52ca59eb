"""Wording replies: draw z_r from its prior, then decode."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kgchat.models.colv.config import ColvConfig
from kgchat.models.colv.prompt import START_TOKEN, Knowledge, PromptBuilder
from kgchat.runtime.backbones import load_tokenizer
from kgchat.runtime.graphs import ColvGraphs, padded
from kgchat.runtime.sampling import sample


class Encoded(NamedTuple):
    """A prompt after its one pass through the encoder."""

    source: tuple[np.ndarray, ...]  # a generator.Source of one row
    empty_past: np.ndarray
    mean: np.ndarray  # of p(z_r | z_k, c), (1, Z)
    deviation: np.ndarray


class ReplyWriter:
    def __init__(self, graphs: ColvGraphs, config: ColvConfig) -> None:
        self._graphs = graphs
        self._max_tokens = config.reply_tokens
        self._prompts = PromptBuilder(load_tokenizer(config.writer))

    def encode(self, message: str, knowledge: Knowledge | None) -> Encoded:
        tokens, parts = (array[None] for array in self._prompts(message, knowledge))
        memory, copy_keys, mean, deviation = self._graphs.prompt_encoder(tokens, parts)
        return Encoded((tokens, parts, memory, copy_keys), memory[..., :0, :], mean, deviation)

    def draw(
        self, prompt: Encoded, count: int, rng: np.random.Generator, greedy: bool
    ) -> list[str]:
        """One reply for each of `count` draws of z_r."""
        noise = rng.standard_normal((count, prompt.mean.shape[1]), dtype=np.float32)
        z_r = prompt.mean + prompt.deviation * noise
        past = prompt.empty_past.repeat(count, axis=2)

        def step(previous: np.ndarray, kept: np.ndarray) -> np.ndarray:
            nonlocal z_r, past
            if len(kept) < len(z_r):
                z_r, past = z_r[kept], past.take(kept, axis=2)
            inputs = (np.ascontiguousarray(previous[:, None]), z_r, past, *prompt.source)
            probabilities, past = self._graphs.decoder_step(*inputs)
            return probabilities[:, 0]

        first_tokens = np.full(count, START_TOKEN, dtype=np.int64)
        end_token = self._prompts.end_token
        samples = sample(step, first_tokens, end_token, self._max_tokens, None if greedy else rng)
        return list(filter(None, map(self._prompts.text, samples)))

    def surprisals(self, prompt: Encoded, replies: Sequence[str]) -> list[np.ndarray]:
        """-log P(y_t) for each token of each given reply, with z_r at its prior mean."""
        targets = [self._prompts.target(reply) for reply in replies]
        previous = padded([np.concatenate([[START_TOKEN], target[:-1]]) for target in targets])
        z_r, past = prompt.mean.repeat(len(replies), 0), prompt.empty_past.repeat(len(replies), 2)
        probabilities, _ = self._graphs.decoder_step(previous, z_r, past, *prompt.source)
        return [
            -np.log(row[np.arange(len(target)), target] + 1e-12)
            for row, target in zip(probabilities, targets, strict=True)
        ]
