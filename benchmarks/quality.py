"""Rebuild the tables on documents in docs/results.md, with their baselines.

    python benchmarks/quality.py DATA

DATA holds the public sets in the dialogue format. Needs the `bench` extra.
"""

import random
import sys
from collections import defaultdict
from functools import lru_cache
from pathlib import Path
from statistics import fmean

import bm25s
import Stemmer
from cases import outcomes, pairs_in
from peers import Retriever
from tables import ROOT, markdown, publish

from kgchat.chat.options import TurnOptions
from kgchat.chat.responder import Responder
from kgchat.data.datasets import DataSet
from kgchat.data.dialogue import LabelledTurn
from kgchat.data.evidence import locate
from kgchat.evaluation.colv import measure
from kgchat.knowledge.pool import Pool, pool_of

SPLITS = ["doc2dial/test", "quac/test", "doqa/test", "squad/test", "wow/seen", "wow/unseen"]
BASELINE_TURNS = 200
SELECTION = ["accuracy", "span_f1", "precision", "answer", "abstain", "knows", "calibration_error"]
REPLIES = ["f1", "passed", "quoted", "verbatim", "three_differ"]


def turns_of(data: Path, name: str) -> list[LabelledTurn]:
    folder, split = name.split("/")
    dialogues = DataSet.in_folder(data / folder).read(split)
    turns = (turn for dialogue in dialogues for turn in dialogue.labelled_turns())
    return [turn for turn in turns if turn.gold.evidence or turn.gold.unanswerable]


@lru_cache(maxsize=1)
def retrievers(pool: Pool) -> tuple[bm25s.BM25, Retriever]:
    lexical, texts = bm25s.BM25(), [sentence.text for sentence in pool]
    lexical.index(stems(texts), show_progress=False)
    return lexical, Retriever(texts)


def stems(texts: list[str]) -> list[list[str]]:
    english = Stemmer.Stemmer("english")
    return bm25s.tokenize(texts, stemmer=english, return_ids=False, show_progress=False)


def baselines(turns: list[LabelledTurn]) -> list[float | None]:
    """The accuracy of BM25, MiniLM and the reranker, and `knows` if it abstains below 0."""
    seen = defaultdict(list)
    for number in sorted(
        random.Random(0).sample(range(len(turns)), min(len(turns), BASELINE_TURNS))
    ):
        turn = turns[number]
        pool, query = pool_of(turn.passages), f"{turn.context.topic} {turn.context.last}"
        lexical, dense = retrievers(pool)
        nearest = dense.nearest(query)
        best, logit = dense.reranked(query, nearest)
        if turn.gold.unanswerable:
            seen["abstain"].append(logit < 0)
            continue
        seen["answer"].append(logit >= 0)
        gold = {span.sentence for span in locate(turn.gold.evidence, pool)}
        (terms,) = stems([query])
        by_words = lexical.get_scores(terms).argmax() if terms else 0
        for name, chosen in {"bm25": by_words, "dense": nearest[0], "reranker": best}.items():
            seen[name].append(chosen in gold)
    shares = {name: 100 * fmean(values) for name, values in seen.items()}
    knows = (shares["answer"] + shares["abstain"]) / 2 if "abstain" in shares else None
    return [shares["bm25"], shares["dense"], shares["reranker"], knows]


def main(data: Path) -> None:
    colv, rows = Responder().colv, []
    sources = dict.fromkeys(SPLITS, data) | {"helpdesk/test": ROOT / "datasets"}
    for name, folder in sources.items():
        turns = turns_of(folder, name)
        figures = measure(colv, turns, TurnOptions(samples=0))
        rows.append([name, len(turns), *map(figures.get, SELECTION), *baselines(turns)])
        print(*rows[-1], flush=True)
    names = [*SELECTION, "BM25", "MiniLM", "Reranker", "Its knows"]
    publish("selection", markdown(["Split", "Turns", *names], rows))

    rows = []
    for name, folder in {"wow/replies": data, "helpdesk/test": ROOT / "datasets"}.items():
        turns = [turn for turn in turns_of(folder, name) if turn.replies]
        figures = measure(colv, turns, TurnOptions(seed=0))
        rows.append([name, len(turns), *map(figures.get, REPLIES)])
    publish("replies", markdown(["Split", "Turns", *REPLIES], rows))

    rows = []
    for pair in pairs_in(ROOT / "benchmarks" / "cases" / "held-out"):
        seen = list(outcomes(*pair, seed=0, live=True))
        passed = 100 * fmean(outcome.passed for outcome in seen)
        rows.append([f"`{pair[1].name}`", len(seen), passed, sum(o.false_claim for o in seen)])
    publish("held-out", markdown(["Knowledge", "Turns", "Pass", "False claims"], rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
