"""Reply metrics. Papers differ on all of them, so each names the variant that is computed."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from statistics import fmean

from kgchat.chat.turn import PASSED, Reply
from kgchat.knowledge.words import word_f1, words

DESCRIPTIONS = {
    "accuracy": "the top span lies in a gold sentence",
    "span_accuracy": "it also has the gold's first and last word",
    "span_f1": "unigram F1 of the top span with a gold quote",
    "precision": "answered turns whose span was right",
    "fact_accuracy": "the top fact is a gold fact",
    "recall@1": "gold entities that diffusion ranks first",
    "recall@10": "gold entities in its top 10",
    "recall@50": "gold entities in its top 50",
    "factoid_entity_accuracy": "the reply's entities that are gold; turns with facts",
    "factoid_entity_recall": "gold entities in the reply; turns with facts",
    "entity_accuracy": "as above, over all turns with a gold entity",
    "entity_recall": "as above, over all turns with a gold entity",
    "entity_count": "entities in a reply, on average",
    "answer": "turns with evidence that were answered",
    "abstain": "unanswerable turns marked unknown",
    "knows": "the mean of answer and abstain",
    "calibration_error": "of the likeliest status: ECE over 10 bins",
    "perplexity": "per subword; own span, z_r at its prior mean",
    "bleu_4": "sacrebleu: corpus, 13a, lower case",
    "rouge_1": "rouge-score: mean F, no stemming",
    "rouge_2": "rouge-score: mean F, no stemming",
    "distinct_2": "different word pairs / all pairs, over the split",
    "f1": "mean unigram F1, without articles",
    "passed": "a turn's samples that pass the reply check",
    "quoted": "first replies that are a quote or a fixed phrase",
    "verbatim": "those, and any with F1 of 0.9 or more to their sentence",
    "three_differ": "turns with three replies, no two with F1 of 0.9 or more",
}
BINS = 10


def calibration_error(decisions: Sequence[tuple[float, bool]]) -> float:
    """From (confidence, was right): how far the two lie apart, in points."""
    gaps = [0.0] * BINS
    for confidence, right in decisions:
        gaps[min(int(confidence * BINS), BINS - 1)] += confidence - right
    return 100 * sum(map(abs, gaps)) / len(decisions)


def check_outcomes(first: Reply, checks: Mapping[str, int]) -> Iterator[tuple[str, float]]:
    yield "quoted", first.quoted
    if checks:
        yield "passed", checks.get(PASSED, 0) / sum(checks.values())


def reply_metrics(replies: Sequence[str], references: Sequence[Sequence[str]]) -> dict[str, float]:
    """Percentages. A turn with several references scores its best."""
    from rouge_score.rouge_scorer import RougeScorer  # slow to import, and not always needed
    from sacrebleu.metrics.bleu import BLEU

    turns = list(zip(replies, references, strict=True))
    scorer = RougeScorer(["rouge1", "rouge2"])
    rouge = [scorer.score_multi(golds, reply) for reply, golds in turns]
    # BLEU wants as many references for every turn; a repeated one changes nothing.
    streams = [
        [golds[i % len(golds)] for golds in references] for i in range(max(map(len, references)))
    ]
    pairs = [pair for reply in replies for pair in pairwise(words(reply))]
    return {
        "bleu_4": BLEU(lowercase=True, force=True).corpus_score(replies, streams).score,
        "rouge_1": 100 * fmean(score["rouge1"].fmeasure for score in rouge),
        "rouge_2": 100 * fmean(score["rouge2"].fmeasure for score in rouge),
        "distinct_2": 100 * len(set(pairs)) / max(len(pairs), 1),
        "f1": 100 * fmean(max(word_f1(reply, gold) for gold in golds) for reply, golds in turns),
    }
