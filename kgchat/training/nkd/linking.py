"""The stage that teaches the context encoder which words are names."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from torch import Tensor

from kgchat.knowledge.parsing.linking import Spelt
from kgchat.models.layers import MASKED
from kgchat.models.nkd.model import Nkd
from kgchat.models.nkd.tokens import MessageTokens
from kgchat.training.config import StageConfig
from kgchat.training.corpus import Corpus
from kgchat.training.nkd.corpus import KbDialogue
from kgchat.training.nkd.labels import implied_tags, marked_tags
from kgchat.training.trainer import Figures, Stage, tensor

REPLIES_KEPT = 3  # one in this many: they are longer than questions, and easier


class TagExample(NamedTuple):
    tokens: np.ndarray
    hints: np.ndarray
    allowed: np.ndarray  # (T, TAGS)


def linking_stage(
    model: Nkd, tokens: MessageTokens, corpus: Corpus[KbDialogue], config: StageConfig
) -> Stage:
    def examples(source: KbDialogue) -> Iterator[TagExample]:
        for position, message in enumerate(source.dialogue.messages):
            text = message.content or ""
            if message.role == "assistant" and len(text) % REPLIES_KEPT:
                continue
            spelt = Spelt.of(source.kb, text)
            if spelt.words and spelt.text == text:
                by_word = (
                    implied_tags(spelt, source.dialogue, position)
                    if message.names is None
                    else marked_tags(spelt, message)
                )
                tagged = tokens.as_typed(spelt)
                allowed = tagged.words.T @ by_word | ~tagged.words.T.any(1, keepdims=True)
                yield TagExample(tagged.tokens, tagged.hints.astype(np.float16), allowed)

    def objective(batch: Sequence[TagExample], _: float) -> tuple[Tensor, Figures]:
        ids = tensor([example.tokens for example in batch], -1)
        hints = tensor([example.hints for example in batch]).float()
        allowed = tensor([example.allowed for example in batch], True)
        log_tags, _h_c = model.context_encoder(ids.clamp(min=0), ids >= 0, hints)
        loss = -log_tags.masked_fill(~allowed, MASKED).logsumexp(-1).sum(1)
        right = allowed.gather(2, log_tags.argmax(-1, keepdim=True)).all(1)[:, 0]
        return loss.mean(), {"loss": loss, "accuracy": right}

    prepared = corpus.used_by(config).expand(examples, "Spelling")
    return Stage(
        "linking", model.context_encoder, config, prepared, lambda e: len(e.tokens), objective
    )
