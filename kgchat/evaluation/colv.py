"""CoLV's figures: selection, abstention and replies."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from statistics import fmean

from kgchat.chat.options import TurnOptions
from kgchat.chat.pool_responder import PoolResponder
from kgchat.chat.replies import SAME_REPLY
from kgchat.chat.turn import Status, Turn
from kgchat.data.dialogue import LabelledTurn
from kgchat.data.evidence import locate
from kgchat.evaluation.metrics import calibration_error, check_outcomes, reply_metrics
from kgchat.knowledge.pool import Pool, pool_of
from kgchat.knowledge.words import word_f1, words
from kgchat.models.colv.prompt import Knowledge
from kgchat.progress import with_bar
from kgchat.runtime.selection import Selection
from kgchat.runtime.workers import in_parallel

Outcomes = Iterator[tuple[str, float]]


def measure(
    responder: PoolResponder, turns: list[LabelledTurn], options: TurnOptions
) -> dict[str, float]:
    def answer(labelled: LabelledTurn) -> tuple[Pool, Selection, Turn, list[float]]:
        context, pool = labelled.context, pool_of(labelled.passages)
        selection = responder.selector(context, pool)
        samples = options.samples if labelled.replies else 0
        turn = responder.word(context, selection, replace(options, samples=samples))
        if not samples:
            return pool, selection, turn, []
        prompt = responder.writer.encode(context, _selected(selection, turn))
        (surprisals,) = responder.writer.surprisals(prompt, labelled.replies[:1])
        return pool, selection, turn, surprisals.tolist()

    outcomes: dict[str, list[float]] = defaultdict(list)
    replies, references, surprisals, decisions = [], [], [], []
    answers = zip(with_bar(turns, "Evaluating"), in_parallel(answer, turns), strict=True)
    for labelled, (pool, selection, turn, nats) in answers:
        selected = _selected(selection, turn)
        figures = [*_selection_outcomes(labelled, pool, turn.status, selected)]
        decisions.append(_decision(labelled, selection))
        if nats:
            replies.append(turn.replies[0].text)
            references.append(labelled.replies)
            surprisals += nats
            figures += [*check_outcomes(turn.replies[0], turn.checks), *_variety_outcomes(turn)]
        for name, outcome in figures:
            outcomes[name].append(outcome)
    metrics = {name: 100 * fmean(values) for name, values in outcomes.items()}
    metrics["calibration_error"] = calibration_error(decisions)
    if "answer" in metrics and "abstain" in metrics:
        metrics["knows"] = (metrics["answer"] + metrics["abstain"]) / 2
    if replies:
        metrics |= {"perplexity": math.exp(fmean(surprisals)), **reply_metrics(replies, references)}
    return metrics


def _selected(selection: Selection, turn: Turn) -> Knowledge | None:
    return None if turn.status == "chat" else next(iter(selection.candidates), None)


def _selection_outcomes(
    labelled: LabelledTurn, pool: Pool, status: Status, selected: Knowledge | None
) -> Outcomes:
    """As in the papers, "no knowledge" is a candidate, and a gold outside the pool a miss."""
    quotes, correct = labelled.gold.evidence, False
    if labelled.gold.unanswerable:
        yield "abstain", status == "unknown"
    elif not quotes or not selected:
        correct = not quotes and status == "chat"
        yield from {"accuracy": correct, "span_accuracy": correct}.items()
    else:
        correct = selected.sentence in {pool[span.sentence] for span in locate(quotes, pool)}
        yield "accuracy", correct
        yield "span_accuracy", correct and words(selected.text) in map(words, quotes)
    if quotes:
        yield "answer", status == "answered"
        yield "span_f1", max(word_f1(selected.text if selected else "", q) for q in quotes)
    if status == "answered":
        yield "precision", correct


def _decision(labelled: LabelledTurn, selection: Selection) -> tuple[float, bool]:
    """The probability of the likeliest status, and whether that is the right one."""
    gold = labelled.gold
    chances = [sum(selection.probabilities), selection.small_talk, selection.unanswerable]
    right = 2 if gold.unanswerable else 0 if gold.evidence else 1
    return max(chances), chances[right] == max(chances)


def _variety_outcomes(turn: Turn) -> Outcomes:
    texts = [reply.text for reply in turn.replies[:3]]
    if turn.spans:
        repeats = word_f1(texts[0], turn.spans[0].sentence) >= SAME_REPLY
        yield "verbatim", turn.replies[0].quoted or repeats
    differ = (word_f1(*pair) < SAME_REPLY for pair in combinations(texts, 2))
    yield "three_differ", len(texts) == 3 and all(differ)
