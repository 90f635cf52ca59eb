"""The paper's CoLV as a selector and a writer: the generative process of its section 3.2."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import transformers
from torch import Tensor

from kgchat.chat.turn import Status
from kgchat.data.dialogue import Context
from kgchat.knowledge.pool import Pool
from kgchat.models.colv.prompt import Knowledge
from kgchat.models.colv.response_terms import NO_TARGET, Gaussian, copy_mixture, surprisals
from kgchat.models.colv.window import (
    FIRST_CANDIDATE,
    SMALL_TALK,
    UNANSWERABLE,
    best_span,
    token_span,
)
from kgchat.models.paper.colv import PaperColv, span_of
from kgchat.models.paper.colv_config import PaperColvConfig
from kgchat.models.paper.colv_decoder import Span, Step
from kgchat.models.paper.colv_encoder import Encoded, EncodedPool
from kgchat.models.paper.colv_inputs import NO_KNOWLEDGE, Inputs, Paragraph
from kgchat.runtime.backbones import load_tokenizer
from kgchat.runtime.generation import Token, tokens_of
from kgchat.runtime.graphs import padded
from kgchat.runtime.sampling import sample
from kgchat.runtime.selection import Selection
from kgchat.runtime.torch_backend import best_device, load_weights, pretrained

Z_K_SUMMED = 128  # the likeliest values; all of them in the papers' pools
LISTED = 10


def build(config: PaperColvConfig) -> tuple[PaperColv, Inputs]:
    dropout = dict.fromkeys(("hidden_dropout_prob", "attention_probs_dropout_prob"), config.dropout)
    bert = pretrained(transformers.AutoModel, config.encoder, **dropout)
    inputs = Inputs(load_tokenizer(config.tokenizer), config)
    return PaperColv(config, bert, inputs.start_token).to(best_device()).eval(), inputs


def load(config: PaperColvConfig, folder: Path) -> tuple["PaperSelector", "PaperWriter"]:
    model, inputs = build(config)
    load_weights(model, folder)
    model.requires_grad_(False)
    return PaperSelector(model, inputs), PaperWriter(model, inputs)


class PaperSelector:
    def __init__(self, model: PaperColv, inputs: Inputs) -> None:
        self._model, self._inputs = model, inputs
        self.index = lru_cache(maxsize=1)(self._encoded)

    def __call__(self, context: Context, pool: Pool) -> Selection:
        """p(k | c), summed over z_k: a draw from it is a draw of z_k and then of k."""
        selector = self._model.selector
        if not selector:
            return Selection([], [], small_talk=1.0, unanswerable=0.0)
        paragraph, encoded = self.index(pool)
        h_c = self._model.encoder.context(*map(_row, self._inputs.context(context))).pooled
        log_p, z_k = selector.likeliest_z_k(h_c, encoded, Z_K_SUMMED)
        given_z_k = selector.boundaries(h_c, z_k, encoded, _row(paragraph.selectable))
        starts, ends = (log_p[..., None, None] + given_z_k).logsumexp(1)[0].cpu().numpy()

        chances = np.zeros(FIRST_CANDIDATE + len(pool))
        combine = np.add if selector.selects_spans else np.maximum
        combine.at(chances, paragraph.owners, np.exp(starts))
        order = np.argsort(-chances[FIRST_CANDIDATE:], kind="stable")[:LISTED]
        owners = np.where(paragraph.selectable, paragraph.owners - FIRST_CANDIDATE, -1)
        candidates = []
        for number in order:
            span = 0, len(pool[number].text)
            if selector.selects_spans and number in owners:
                span = best_span(owners == number, paragraph.offsets, starts, ends)
            candidates.append(Knowledge(pool[number], *span))
        probabilities = chances[FIRST_CANDIDATE:][order].tolist()
        return Selection(
            candidates, probabilities, float(chances[SMALL_TALK]), float(chances[UNANSWERABLE])
        )

    def status(self, selection: Selection) -> Status:
        """As in the paper, "no knowledge" is one candidate among the others."""
        if selection.small_talk > max([selection.unanswerable, *selection.probabilities]):
            return "chat"
        return (
            "unknown"
            if selection.unanswerable >= max([0, *selection.probabilities])
            else "answered"
        )

    def _encoded(self, pool: Pool) -> tuple[Paragraph, EncodedPool]:
        paragraph = self._inputs.paragraph((*NO_KNOWLEDGE, *pool))
        return paragraph, self._model.encoder.pool(_row(paragraph.tokens), _row(paragraph.owners))


class Prompt(NamedTuple):
    context: Encoded
    span: Span | None
    prior: Gaussian | None  # p(z_r | z_k, c)

    def rows(self, count: int) -> tuple[Encoded, Span | None]:
        def repeated(encoded: Encoded) -> Encoded:
            return Encoded(encoded.states.expand(count, -1, -1), encoded.present.expand(count, -1))

        span = Span(self.span.tokens, repeated(self.span.encoded)) if self.span else None
        return repeated(self.context), span


class PaperWriter:
    def __init__(self, model: PaperColv, inputs: Inputs) -> None:
        self._model, self._inputs = model, inputs

    def encode(
        self, context: Context, knowledge: Knowledge | None, words: frozenset[str] | None = None
    ) -> Prompt:
        """This decoder always has its whole vocabulary, whatever the `words`."""
        model = self._model
        encoded = model.encoder.context(*map(_row, self._inputs.context(context)))
        if not model.selector:
            return Prompt(encoded, None, None)
        small_talk = NO_KNOWLEDGE[SMALL_TALK]
        sentence, start, end = knowledge or (small_talk, 0, len(small_talk.text))
        paragraph = self._inputs.paragraph([sentence])
        tokens = _row(paragraph.tokens)
        pool = model.encoder.pool(tokens, _row(paragraph.owners))
        ends = token_span(paragraph.selectable, paragraph.offsets, start, end) or (0, 0)
        z_k = pool.h_kp[:, 0] if model.selector.latent else encoded.pooled
        prior = model.response_latent.prior(z_k, encoded.pooled) if model.response_latent else None
        return Prompt(encoded, span_of(tokens, pool, _row(np.array(ends))), prior)

    def draw(self, prompt: Prompt, count: int, rng: np.random.Generator, greedy: bool) -> list[str]:
        """One reply for each of `count` draws of z_r."""
        decoder, z_r = self._model.decoder, None
        if prompt.prior:
            mean, deviation = prompt.prior
            noise = rng.standard_normal((count, mean.shape[1]), dtype=np.float32)
            z_r = mean + deviation * _row(noise)[0]
        written = torch.zeros(count, 0, dtype=torch.long, device=best_device())
        limit = self._model.config.reply_tokens

        def step(previous: np.ndarray, kept: np.ndarray) -> np.ndarray:
            nonlocal written, z_r
            written = torch.cat([written[kept], _row(previous).T], 1)
            z_r = None if z_r is None else z_r[kept]
            context, span = prompt.rows(len(kept))
            states = decoder(written, context, span, z_r)[:, -1:]
            chances = copy_mixture(*decoder.step(states, span))[:, 0].cpu().numpy()
            if written.shape[1] == limit:  # papers score a reply that was cut off, too
                chances[:] = np.arange(chances.shape[1]) == self._inputs.end_token
            return chances

        first = np.full(count, self._inputs.start_token)
        samples = sample(step, first, self._inputs.end_token, limit, None if greedy else rng)
        return list(filter(None, map(self._inputs.text, samples)))

    def surprisals(self, prompt: Prompt, replies: Sequence[str]) -> list[np.ndarray]:
        """-log P(y_t) for each token of each given reply, with z_r at its prior mean."""
        tokens, step = self._forced(prompt, replies)
        nats = surprisals(*step, tokens)
        return [
            row[real].cpu().numpy() for row, real in zip(nats, tokens != NO_TARGET, strict=True)
        ]

    def copied(self, prompt: Prompt, reply: str) -> list[Token]:
        """The reply's tokens, with z_r at its prior mean."""
        tokens, step = self._forced(prompt, [reply])
        without_copying = step._replace(alpha=0 * step.alpha)
        generated = (surprisals(*step, tokens) - surprisals(*without_copying, tokens)).exp()
        shares, span = (1 - generated)[0].cpu().numpy(), step.source.cpu().numpy()
        return tokens_of(reply, self._inputs.spelt(reply), shares, span)

    def _forced(self, prompt: Prompt, replies: Sequence[str]) -> tuple[Tensor, Step]:
        targets = [self._inputs.reply(text)[: self._model.config.reply_tokens] for text in replies]
        tokens = _row(padded(targets, NO_TARGET))[0]
        z_r = prompt.prior[0] if prompt.prior else None
        return tokens, self._model.forced(tokens, *prompt.rows(len(replies)), z_r)


def _row(array: np.ndarray) -> Tensor:
    """A batch of one."""
    row = torch.from_numpy(array).to(best_device())[None]
    return row.long() if row.dtype == torch.int32 else row
