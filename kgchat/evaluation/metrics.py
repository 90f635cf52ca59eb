"""Every metric, with its variant: papers differ on all of them.

A metric is a formula over sums to which each turn adds, so that dialogues can be resampled.
"""

from collections.abc import Callable, Collection, Iterator, Sequence

import numpy as np

# What one turn adds to a metric: a share, which is averaged, or terms for its formula.
Outcomes = Iterator[tuple[str, float | Sequence[float]]]
Formula = Callable[[np.ndarray], np.ndarray]  # sums (resamples, terms) -> (resamples,)

SPAN_SHARES = (90, 80, 70, 60, 50)
RECALL_AT = (1, 10, 50)
BINS = 10

DESCRIPTIONS = {
    "accuracy": "the top span lies in a gold sentence",
    "span_accuracy": "CoLV's ACC: it has the gold's first and last word",
    **{
        f"span_accuracy@{share}": f"it shares {share}% of the words in it or the gold"
        for share in SPAN_SHARES
    },
    "span_f1": "unigram F1 of the top span with a gold quote",
    "precision": "answered turns whose span was right",
    "fact_accuracy": "the top fact is a gold fact",
    **{f"recall@{k}": f"gold entities in diffusion's top {k}" for k in RECALL_AT},
    "factoid_entity_accuracy": "the reply's new entities that are gold; turns with facts",
    "factoid_entity_recall": "gold entities in the reply; turns with facts",
    "entity_accuracy": "the reply's new entities that are gold; turns with any",
    "entity_recall": "gold entities in the reply; turns with any",
    "entity_turns": "turns whose gold reply names a gold entity; the four above cover these",
    "entity_count": "entities in a reply, over the scored turns",
    "answer": "turns with evidence that were answered",
    "abstain": "unanswerable turns marked unknown",
    "knows": "the mean of answer and abstain",
    "calibration_error": f"of the likeliest status: ECE over {BINS} bins",
    "perplexity": "per subword of the model's own tokenizer; own span, z_r at its prior mean",
    "bleu_4": "sacrebleu: corpus, 13a, lower case, exp smoothing",
    "rouge_1": "rouge-score: mean F, no stemming, best reference",
    "rouge_2": "rouge-score: mean F, no stemming, best reference",
    "distinct_1": "different words / all words, over the split",
    "distinct_2": "different word pairs / all pairs, over the split",
    "f1": "ParlAI: mean unigram F1, best reference",
    "knowledge_f1": "ParlAI: the same with the gold quote; 0 where there is none",
    "sample_distinct_1": "different words / all words, in a turn's samples",
    "sample_distinct_2": "different word pairs / all pairs, in a turn's samples",
    "self_bleu": "sacrebleu: sentence BLEU of a sample against the turn's others",
    "empty": "turns with no finished reply; they score 0",
    "passed": "a turn's samples that pass the reply check",
    "quoted": "first replies that are a quote or a fixed phrase",
    "verbatim": "those, and any with F1 of 0.9 or more to their sentence",
    "three_differ": "turns with three replies, no two with F1 of 0.9 or more",
}
NOT_PERCENTAGES = ("perplexity", "entity_count")
_HEADLINE = (
    *("accuracy", "span_accuracy", "perplexity", "bleu_4", "rouge_1", "rouge_2", "distinct_2"),
    *("f1", "knowledge_f1"),
)
_KB_HEADLINE = (
    *("factoid_entity_accuracy", "factoid_entity_recall", "entity_accuracy", "entity_recall"),
    *("entity_count", "fact_accuracy", "recall@10"),
)


def headline(measured: Collection[str], asked: Sequence[str] = ()) -> list[str]:
    """What a table or a plot shows: the metrics asked for, else the paper's and a few more."""
    usual = _KB_HEADLINE if set(_KB_HEADLINE).intersection(measured) else _HEADLINE
    return [name for name in asked or usual if name in measured]


def formula_of(name: str) -> Formula:
    return _FORMULAS.get(name, _percentage)


def _percentage(sums: np.ndarray) -> np.ndarray:
    return 100 * sums[:, 0] / sums[:, 1]


def _bleu(sums: np.ndarray) -> np.ndarray:
    """The terms: matched 1- to 4-grams, all of them, the reply's length and the reference's."""
    from sacrebleu.metrics.bleu import BLEU

    rows = sums.round().astype(int).tolist()
    return np.array([BLEU.compute_bleu(r[:4], r[4:8], r[8], r[9], "exp").score for r in rows])


_FORMULAS: dict[str, Formula] = {
    "bleu_4": _bleu,
    "perplexity": lambda sums: np.exp(sums[:, 0] / sums[:, 1]),
    "entity_count": lambda sums: sums[:, 0] / sums[:, 1],
    "knows": lambda sums: (_percentage(sums[:, :2]) + _percentage(sums[:, 2:])) / 2,
    # The terms: confidence less correctness in each bin, then the turns.
    "calibration_error": lambda sums: 100 * abs(sums[:, :BINS]).sum(1) / sums[:, BINS],
}
