"""Untrained selection: the sentence closest to the topic and the last message, quoted."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
from Stemmer import Stemmer

from kgchat.errors import KgchatError
from kgchat.evaluation.predictions import Prediction
from kgchat.evaluation.splits import GoldTurn, Split
from kgchat.evaluation.systems import collected
from kgchat.knowledge.words import HAN
from kgchat.paths import SHIPPED_COLV, SHIPPED_NKD
from kgchat.runtime.backbones import load_tokenizer
from kgchat.runtime.backends import load_graphs
from kgchat.runtime.checkpoint import AdaptedConfig, read_config
from kgchat.runtime.embeddings import Embeddings

Baseline = Literal["bm25", "dense"]
Scorer = Callable[[str, list[str]], np.ndarray]  # (query, sentences) -> (sentences,)

_TERM = rf"{HAN.pattern}|(?:(?!{HAN.pattern})\w){{2,}}"


def predict(baseline: Baseline, split: Split, checkpoint: Path | None = None) -> list[Prediction]:
    """`dense` takes the checkpoint's frozen embedder, by default a shipped one's."""
    if split.data_set.kind != "colv":
        raise KgchatError(
            f"{baseline} selects from a pool, and {split.data_set.name} has a knowledge base. "
            "Give a data set with `evidence` labels."
        )
    shipped = SHIPPED_NKD["zh"] if split.data_set.language == "zh" else SHIPPED_COLV
    scorer = _bm25 if baseline == "bm25" else _cosines(checkpoint or shipped)
    return collected(split, map(partial(_quoting, scorer), split.turns))


def _quoting(scorer: Scorer, asked: GoldTurn) -> Prediction:
    texts = [sentence.text for sentence in asked.pool]
    query = f"{asked.context.topic} {asked.context.last}"
    best = [texts[int(scorer(query, texts).argmax())]] if texts else []
    return Prediction(
        dialogue=asked.dialogue,
        message=asked.message,
        evidence=best,
        sentence=best[0] if best else None,
        replies=best,
    )


def _bm25(query: str, texts: list[str]) -> np.ndarray:
    import bm25s

    asked, *held = bm25s.tokenize(
        [query, *texts],
        token_pattern=_TERM,
        stemmer=Stemmer("english"),
        return_ids=False,
        show_progress=False,
    )
    if not asked or not any(held):
        return np.zeros(len(texts))
    index = bm25s.BM25()
    index.index(held, show_progress=False)
    return np.asarray(index.get_scores(asked))


def _cosines(checkpoint: Path) -> Scorer:
    config = read_config(checkpoint)
    if not isinstance(config, AdaptedConfig):
        raise KgchatError(f"{checkpoint} has no sentence embedder. Leave out --checkpoint.")
    graph = load_graphs(config, checkpoint)["embedder"]
    embed = Embeddings(graph, load_tokenizer(config.backbones[0]))
    return lambda query, texts: embed(texts) @ embed([query])[0]
