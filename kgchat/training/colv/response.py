"""The stage that teaches CoLV to word a reply: the second line of the ELBO."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from kgchat.chat.check import fault
from kgchat.knowledge.sentences import split_sentences
from kgchat.knowledge.words import word_f1, words
from kgchat.models.colv.model import Colv
from kgchat.models.colv.prompt import Knowledge, Prompt, PromptBuilder
from kgchat.models.colv.response_terms import NO_TARGET
from kgchat.runtime.backbones import load_tokenizer
from kgchat.training.colv.corpus import GroundedTurn
from kgchat.training.config import ResponseStageConfig
from kgchat.training.corpus import Corpus
from kgchat.training.trainer import Figures, Stage, tensor

MIN_REPLY_WORDS = 3  # a bare "Murphy" is a label, not a reply to learn
_PREAMBLE = re.compile(
    r"^(?:\W*(?:yes|yeah|yep|no|nope|oh|ok|okay|sure|wow)[,.!]+)*\s*"
    r"(?:(?:I|did you|do you) (?:do |also )?(?:know|think|believe|heard?|read)(?: that)?,? )?",
    re.IGNORECASE,
)
_TAIL = re.compile(r",? (?:and|but|so|which|because) ")


@dataclass(frozen=True)
class ResponseExample:
    prompt: Prompt
    reply: np.ndarray


def response_stage(
    model: Colv, corpus: Corpus[GroundedTurn], config: ResponseStageConfig, supported_only: bool
) -> Stage:
    prompts = PromptBuilder(load_tokenizer(model.config.writer))

    def examples(grounded: GroundedTurn) -> Iterator[ResponseExample]:
        for reply, knowledge in training_replies(grounded, supported_only):
            target = prompts.target(reply)[: model.config.reply_tokens]
            yield ResponseExample(prompts(grounded.turn.context.last, knowledge), target)

    def objective(batch: Sequence[ResponseExample], done: float) -> tuple[Tensor, Figures]:
        tokens, parts = map(tensor, zip(*(item.prompt for item in batch), strict=True))
        replies = tensor([item.reply for item in batch], NO_TARGET)
        kl_r, reply_nll = model.generator.elbo_terms(
            tokens, parts, replies, config.kl_weight(done), config.free_nats
        )
        loss = reply_nll + kl_r
        return loss.mean(), {"loss": loss, "kl_r": kl_r, "reply_nll": reply_nll}

    return Stage(
        "response",
        model.generator,
        config,
        corpus.expand(examples, "Checking replies"),
        lambda item: len(item.prompt.tokens) + 2 * len(item.reply),
        objective,
    )


def training_replies(
    grounded: GroundedTurn, supported_only: bool
) -> Iterator[tuple[str, Knowledge | None]]:
    """Each reply with the gold span that is closest to it.

    Crowd workers role-play and add what they know. With `supported_only`, a reply is cut down to
    the part that would pass the check in a chat, so the decoder does not learn to invent. One that
    only repeats its sentence teaches nothing.
    """
    message = grounded.turn.context.last
    options = [Knowledge(grounded.pool[n], start, end) for n, start, end in grounded.spans]
    for reply in grounded.turn.replies:
        ranked = sorted(options, key=lambda knowledge: -word_f1(reply, knowledge.sentence.text))
        if not supported_only:
            yield reply, next(iter(ranked), None)
        elif not options:
            if not fault(reply, message, None):
                yield reply, None
        else:
            for knowledge in ranked:
                parts = (part for part in _parts(reply) if not fault(part, message, knowledge))
                supported = next(parts, None)
                if supported and words(supported) != words(knowledge.sentence.text):
                    yield supported, knowledge


def _parts(reply: str) -> Iterator[str]:
    """The whole reply, each of its sentences, then those without their last clauses."""
    sentences = [sentence for _, sentence in split_sentences(reply)]
    heads = (text[: tail.start()] for text in sentences for tail in [*_TAIL.finditer(text)][::-1])
    for text in (reply, *sentences, *heads):
        text = re.sub(r" (?=[,.;:!](?: |\Z))", "", " ".join(_PREAMBLE.sub("", text).split()))
        if len(text.split()) >= MIN_REPLY_WORDS and text[0].isalnum():
            yield text[0].upper() + text[1:].rstrip(",.;:!?") + "."
