"""CoLV's selection: the span against the gold quotes."""

from difflib import SequenceMatcher

from kgchat.data.evidence import locate
from kgchat.evaluation.metrics import BINS, SPAN_SHARES, Outcomes
from kgchat.evaluation.predictions import Prediction
from kgchat.evaluation.replies import spaced, units
from kgchat.evaluation.splits import GoldTurn
from kgchat.knowledge.pool import Pool
from kgchat.knowledge.words import word_f1


def outcomes(turn: GoldTurn, said: Prediction) -> Outcomes:
    """As in the papers, "no knowledge" is a candidate, and a gold outside the pool a miss."""
    if said.chances:
        yield "calibration_error", _calibration_terms(turn, said.chances)
    if said.evidence is None:
        return
    quotes, span, correct = turn.gold.evidence or [], "".join(said.evidence), False
    if not turn.gold.unanswerable:
        if quotes:
            gold = {turn.pool[place.sentence].text for place in locate(quotes, turn.pool)}
            correct = sentence_of(said, turn.pool) in gold
            share = max(_share(span, quote) for quote in quotes) if correct else 0.0
        else:
            share = correct = not span and said.status != "unknown"
        yield "accuracy", correct
        yield "span_accuracy", share == 1
        yield from ((f"span_accuracy@{least}", share >= least / 100) for least in SPAN_SHARES)
    if quotes:
        yield "span_f1", max(word_f1(spaced(span), spaced(quote)) for quote in quotes)
    if said.status == "answered":
        yield "precision", correct


def sentence_of(said: Prediction, pool: Pool) -> str | None:
    """The pool's sentence in which the span starts."""
    if not said.evidence:
        return None
    if any(sentence.text == said.sentence for sentence in pool):
        return said.sentence
    places = locate([said.sentence or said.evidence[0]], pool)
    return pool[places[0].sentence].text if places else None


def _share(span: str, quote: str) -> float:
    """Words in both over words in either: only the quote itself scores 1, and no longer span."""
    ours, theirs = units(span), units(quote)
    shared = SequenceMatcher(None, ours, theirs, autojunk=False).find_longest_match().size
    return shared / max(len(ours) + len(theirs) - shared, 1)


def _calibration_terms(turn: GoldTurn, chances: tuple[float, float, float]) -> list[float]:
    right = 2 if turn.gold.unanswerable else 0 if turn.gold.evidence else 1
    confidence, gaps = max(chances), [0.0] * BINS
    gaps[min(int(confidence * BINS), BINS - 1)] = confidence - (chances[right] == confidence)
    return [*gaps, 1]
