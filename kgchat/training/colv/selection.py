"""The two stages that teach CoLV to select: the shortlist, then z_k and the span heads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from torch import Tensor

from kgchat.knowledge.index import PoolIndex
from kgchat.models.colv.model import Colv
from kgchat.models.colv.selector import SelectorInput
from kgchat.models.colv.signals import PoolSignals, Signals, queries
from kgchat.models.colv.window import FIRST_CANDIDATE, SMALL_TALK, UNANSWERABLE, WindowBuilder
from kgchat.models.layers import MASKED
from kgchat.runtime.backbones import load_tokenizer
from kgchat.runtime.selection import SELECTOR_PADDING, Shortlisted, shortlist
from kgchat.runtime.torch_backend import as_graph
from kgchat.training.colv.corpus import GroundedTurn
from kgchat.training.config import KnowledgeStageConfig, StageConfig
from kgchat.training.corpus import Corpus
from kgchat.training.hardware import mixed_precision
from kgchat.training.stored_embeddings import StoredEmbeddings
from kgchat.training.trainer import Figures, Stage, tensor


@dataclass(frozen=True)
class ScoredTurn:
    grounded: GroundedTurn
    signals: Signals


@dataclass(frozen=True)
class ShortlistExample:
    signals: Signals
    gold: np.ndarray  # (N,) the sentences that hold evidence


@dataclass(frozen=True)
class KnowledgeExample:
    shortlisted: Shortlisted
    gold: np.ndarray  # (2 + K,) the values of z_k that are right
    spans: np.ndarray  # (K, 2) the first and last token of each gold candidate


def score_turns(model: Colv, corpus: Corpus[GroundedTurn]) -> Corpus[ScoredTurn]:
    """The embedder is frozen, so each turn's signals are computed once."""
    embed = StoredEmbeddings(as_graph(model.embedder), load_tokenizer(model.config.embedder))
    signals_of = lru_cache(maxsize=1)(lambda pool: PoolSignals(PoolIndex(pool, embed), embed))

    def scored(chunk: list[GroundedTurn]) -> Iterator[ScoredTurn]:
        texts = {text for item in chunk for text in queries(item.turn.context)}
        sentences = [sentence for item in chunk for sentence in item.pool]
        embed.prepare(texts.union(*((sentence.text, sentence.heading) for sentence in sentences)))
        return (ScoredTurn(item, signals_of(item.pool)(item.turn.context)) for item in chunk)

    with mixed_precision():
        return corpus.expand_chunks(scored, "Scoring")


def shortlist_stage(model: Colv, turns: Corpus[ScoredTurn], config: StageConfig) -> Stage:
    def example(turn: ScoredTurn) -> Iterator[ShortlistExample]:
        gold = np.zeros(len(turn.grounded.pool), dtype=bool)
        gold[[span.sentence for span in turn.grounded.spans]] = True
        if gold.any():
            yield ShortlistExample(turn.signals, gold)

    def objective(batch: Sequence[ShortlistExample], _: float) -> tuple[Tensor, Figures]:
        signals = tensor([item.signals.sentences for item in batch])
        messages = tensor([item.signals.message for item in batch])
        present = tensor([np.ones_like(item.gold) for item in batch])
        gold = tensor([item.gold for item in batch])
        scores, _hints = model.shortlist(signals, messages, present)
        loss = -scores.masked_fill(~gold, MASKED).logsumexp(-1)
        hits = gold.gather(1, scores.argsort(-1, descending=True)[:, : model.config.shortlist_size])
        return loss.mean(), {"loss": loss, "accuracy": hits[:, 0], "recall": hits.any(1)}

    examples = turns.expand(example, "Marking evidence")
    return Stage("shortlist", model.shortlist, config, examples, lambda e: len(e.gold), objective)


def knowledge_stage(model: Colv, turns: Corpus[ScoredTurn], config: KnowledgeStageConfig) -> Stage:
    """The first line of the ELBO."""
    windows = WindowBuilder(load_tokenizer(model.config.reader), model.config)
    graph = as_graph(model.shortlist)

    def example(turn: ScoredTurn) -> Iterator[KnowledgeExample]:
        labelled = turn.grounded.turn
        shortlisted = shortlist(graph, windows, labelled.context, turn.grounded.pool, turn.signals)
        window = shortlisted.window
        gold = np.zeros(FIRST_CANDIDATE + len(window.candidates), dtype=bool)
        spans = np.zeros((len(window.candidates), 2), dtype=np.int64)
        if not turn.grounded.spans:
            gold[UNANSWERABLE if labelled.gold.unanswerable else SMALL_TALK] = True
        for sentence, start, end in turn.grounded.spans:
            if sentence in window.candidates:
                candidate = window.candidates.index(sentence)
                if tokens := window.token_span(candidate, start, end):
                    gold[FIRST_CANDIDATE + candidate], spans[candidate] = True, tokens
        # A gold that the shortlist missed is not forced in: its low rank would give it away.
        if gold.any():
            yield KnowledgeExample(shortlisted, gold, spans)

    def objective(batch: Sequence[KnowledgeExample], _: float) -> tuple[Tensor, Figures]:
        columns = zip(*(item.shortlisted.inputs for item in batch), strict=True)
        inputs = SelectorInput(*map(tensor, columns, SELECTOR_PADDING))
        gold, spans = tensor([item.gold for item in batch]), tensor([item.spans for item in batch])
        kl_k, span_nll, log_prior = model.selector.elbo_terms(inputs, gold, spans)
        correct = gold.gather(1, log_prior.argmax(1, keepdim=True))[:, 0]
        loss = kl_k + config.span_weight * span_nll
        return loss.mean(), {"loss": loss, "kl_k": kl_k, "span_nll": span_nll, "accuracy": correct}

    return Stage(
        "knowledge",
        model.selector,
        config,
        turns.expand(example, "Shortlisting"),
        lambda item: len(item.shortlisted.window.tokens),
        objective,
    )
