"""Wording replies: draw z_r from its prior, then decode."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np
from tokenizers import Encoding

from kgchat.data.dialogue import Context
from kgchat.models.colv.config import ColvConfig
from kgchat.models.colv.prompt import SPAN, START_TOKEN, Knowledge, PromptBuilder
from kgchat.runtime.backbones import load_tokenizer
from kgchat.runtime.graphs import ColvGraphs, padded
from kgchat.runtime.sampling import sample


class Token(NamedTuple):
    text: str
    copied: float | None  # the copy term's share of its probability; None if the span lacks it


def tokens_of(reply: str, spelt: Encoding, shares: np.ndarray, span: np.ndarray) -> list[Token]:
    """`shares` has one for each token that spells the reply, and `span` holds the span's tokens."""
    edges = pairwise([0, *(end for _, end in spelt.offsets)])
    return [
        Token(reply[start:end], float(share) if token in span else None)
        for (start, end), share, token in zip(edges, shares, spelt.ids, strict=False)
    ]


class Writer(Protocol):
    """ReplyWriter documents these. A prompt is whatever `encode` returns."""

    def encode(
        self, context: Context, knowledge: Knowledge | None, words: frozenset[str] | None = None
    ) -> Any: ...

    def draw(
        self, prompt: Any, count: int, rng: np.random.Generator, greedy: bool
    ) -> list[str]: ...

    def surprisals(self, prompt: Any, replies: Sequence[str]) -> list[np.ndarray]: ...

    def copied(self, prompt: Any, reply: str) -> list[Token]: ...


class Encoded(NamedTuple):
    """A prompt after its one pass through the encoder."""

    writable: np.ndarray  # (V,) the tokens that a reply may use, in order
    source: tuple[np.ndarray, ...]  # what DecoderStep takes between z_r and the past
    no_past: list[np.ndarray]
    mean: np.ndarray  # of p(z_r | z_k, c), (1, Z)
    deviation: np.ndarray


class ReplyWriter:
    def __init__(self, graphs: ColvGraphs, config: ColvConfig) -> None:
        self._graphs = graphs
        self._max_tokens = config.reply_tokens
        self._tokenizer = load_tokenizer(config.writer)
        self._prompts = PromptBuilder(self._tokenizer)

    def encode(
        self, context: Context, knowledge: Knowledge | None, words: frozenset[str] | None = None
    ) -> Encoded:
        """With `words`, a reply may use only those and the prompt's; without, any token."""
        tokens, parts = (array[None] for array in self._prompts(context.last, knowledge))
        writable = np.union1d(self._prompts.spelling(words, knowledge), tokens)
        mean, deviation, *given = self._graphs.prompt_encoder(tokens, parts, writable)
        source = (writable.searchsorted(tokens), parts, *given)
        return Encoded(writable, source, [layer[:, :, :0] for layer in given[2:]], mean, deviation)

    def draw(
        self, prompt: Encoded, count: int, rng: np.random.Generator, greedy: bool
    ) -> list[str]:
        """One reply for each of `count` draws of z_r."""
        noise = rng.standard_normal((count, prompt.mean.shape[1]), dtype=np.float32)
        z_r = prompt.mean + prompt.deviation * noise
        past = [layer.repeat(count, 0) for layer in prompt.no_past]

        def step(previous: np.ndarray, kept: np.ndarray) -> np.ndarray:
            nonlocal z_r, past
            if len(kept) < len(z_r):
                z_r, past = z_r[kept], [layer[kept] for layer in past]
            inputs = (prompt.writable[previous, None], z_r, *prompt.source, *past)
            probabilities, *past = self._graphs.decoder_step(*inputs)
            return probabilities[:, 0]

        first, end = prompt.writable.searchsorted([START_TOKEN, self._prompts.end_token])
        samples = sample(
            step, np.full(count, first), end, self._max_tokens, None if greedy else rng
        )
        texts = (self._prompts.text(prompt.writable[places].tolist()) for places in samples)
        return list(filter(None, texts))

    def surprisals(self, prompt: Encoded, replies: Sequence[str]) -> list[np.ndarray]:
        """-log P(y_t) for each token of each given reply, with z_r at its prior mean."""
        return [-np.log(chances + 1e-12) for chances in self._chances(prompt, replies)]

    def copied(self, prompt: Encoded, reply: str) -> list[Token]:
        """The reply's tokens, with z_r at its prior mean.

        The graph gives only the mixture lambda_1 P_vocab + lambda_2 P_cp. A second pass, which
        sends all that is copied to a token that no reply holds, leaves the first term alone.
        """
        places, parts, *rest = prompt.source
        elsewhere = np.full_like(places, prompt.writable.searchsorted(START_TOKEN))
        (mixed,) = self._chances(prompt, [reply])
        (generated,) = self._chances(prompt._replace(source=(elsewhere, parts, *rest)), [reply])
        shares = ((mixed - generated) / (mixed + 1e-12)).clip(0, 1)
        spelt = self._tokenizer.encode(reply, add_special_tokens=False)
        return tokens_of(reply, spelt, shares, prompt.writable[places[parts == SPAN]])

    def _chances(self, prompt: Encoded, replies: Sequence[str]) -> list[np.ndarray]:
        targets = [self._prompts.target(reply) for reply in replies]
        previous = padded([np.concatenate([[START_TOKEN], target[:-1]]) for target in targets])
        z_r, *past = (array.repeat(len(replies), 0) for array in (prompt.mean, *prompt.no_past))
        probabilities, *_ = self._graphs.decoder_step(previous, z_r, *prompt.source, *past)
        return [
            (row[: len(target)] * (prompt.writable == target[:, None])).sum(1)
            for row, target in zip(probabilities, targets, strict=True)
        ]
