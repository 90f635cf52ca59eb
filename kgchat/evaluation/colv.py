"""CoLV's figures: selection, abstention and replies."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean

from kgchat.chat.options import TurnOptions
from kgchat.chat.pool_responder import PoolResponder
from kgchat.chat.turn import Status
from kgchat.data.dialogue import LabelledTurn
from kgchat.data.evidence import locate
from kgchat.evaluation.metrics import reply_metrics
from kgchat.knowledge.pool import Pool, pool_of
from kgchat.knowledge.words import words
from kgchat.models.colv.prompt import Knowledge
from kgchat.progress import with_bar


def measure(
    responder: PoolResponder, turns: list[LabelledTurn], options: TurnOptions
) -> dict[str, float]:
    outcomes: dict[str, list[bool]] = defaultdict(list)
    replies, references, surprisals = [], [], []
    for labelled in with_bar(turns, "Evaluating"):
        context, pool = labelled.context, pool_of(labelled.passages)
        selection = responder.selector(context, pool)
        samples = options.samples if labelled.replies else 0
        turn = responder.word(context, selection, replace(options, samples=samples))
        selected = None if turn.status == "chat" else next(iter(selection.candidates), None)
        for name, outcome in _selection_outcomes(labelled, pool, turn.status, selected):
            outcomes[name].append(outcome)
        if labelled.replies:
            replies.append(turn.replies[0].text)
            references.append(labelled.replies)
            outcomes["quoted"].append(turn.replies[0].quoted)
            prompt = responder.writer.encode(context.last, selected)
            surprisals += responder.writer.surprisals(prompt, labelled.replies[:1])[0].tolist()
    metrics = {name: 100 * fmean(values) for name, values in outcomes.items()}
    if replies:
        metrics |= {"perplexity": math.exp(fmean(surprisals)), **reply_metrics(replies, references)}
    return metrics


def _selection_outcomes(
    labelled: LabelledTurn, pool: Pool, status: Status, selected: Knowledge | None
) -> Iterator[tuple[str, bool]]:
    """As in the papers, "no knowledge" is a candidate, and a gold outside the pool a miss."""
    quotes = labelled.gold.evidence
    if labelled.gold.unanswerable:
        yield "abstain", status == "unknown"
    elif not quotes or not selected:
        correct = not quotes and status == "chat"
        yield from {"accuracy": correct, "span_accuracy": correct}.items()
    else:
        gold_sentences = {pool[span.sentence] for span in locate(quotes, pool)}
        correct = selected.sentence in gold_sentences
        yield "accuracy", correct
        yield "span_accuracy", correct and words(selected.text) in map(words, quotes)
    if quotes:
        yield "answer", status == "answered"
