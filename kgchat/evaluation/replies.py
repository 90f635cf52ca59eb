"""Replies against the references, and against each other. The first reply is the one scored."""

import re
import string
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations
from statistics import fmean
from types import SimpleNamespace

from kgchat.chat.replies import SAME_REPLY
from kgchat.chat.turn import PASSED
from kgchat.evaluation.metrics import DESCRIPTIONS, Outcomes
from kgchat.evaluation.predictions import Prediction
from kgchat.evaluation.splits import GoldTurn
from kgchat.knowledge.words import HAN, is_chinese, word_f1, words

ORDERS = (1, 2)  # of Distinct
_PUNCTUATION = str.maketrans(dict.fromkeys(string.punctuation, " "))
_ARTICLE = re.compile(r"\b(?:an?|the)\b")


def spaced(text: str) -> str:
    """Chinese has no spaces, so each of its characters counts as a word."""
    return HAN.sub(r" \g<0> ", text)


def units(text: str) -> list[str]:
    return words(spaced(text))


class ReplyScorer:
    def __init__(self, references: Iterable[str]) -> None:
        from rouge_score.rouge_scorer import RougeScorer  # slow to import, and not always needed
        from sacrebleu.metrics.bleu import BLEU

        text = " ".join(references)
        chinese = is_chinese(text)
        # rouge-score and ParlAI know only the Latin alphabet and its punctuation.
        self._latin = not chinese and 2 * len(text.encode("ascii", "ignore")) >= len(text)
        self._bleu = BLEU(lowercase=True, tokenize="zh" if chinese else "13a", effective_order=True)
        tokenizer = None if self._latin else SimpleNamespace(tokenize=units)
        self._rouge = RougeScorer(["rouge1", "rouge2"], tokenizer=tokenizer)

        self.variants = dict(DESCRIPTIONS)
        for name in () if self._latin else ("rouge_1", "rouge_2", "f1", "knowledge_f1"):
            self.variants[name] += "; by character" if chinese else "; words of any script"
        if chinese:
            self.variants["bleu_4"] = DESCRIPTIONS["bleu_4"].replace("13a", "zh")
            for name in filter(re.compile("distinct").search, DESCRIPTIONS):
                self.variants[name] = DESCRIPTIONS[name].replace("word", "character")

    def outcomes(self, turn: GoldTurn, said: Prediction) -> Outcomes:
        if said.likelihood and turn.references:
            yield "perplexity", said.likelihood
        if said.replies is None or not turn.references:
            return
        reply = next(iter(said.replies), "")
        bleu = self._bleu.sentence_score(reply, turn.references)
        yield "bleu_4", (*bleu.counts, *bleu.totals, bleu.sys_len, bleu.ref_len)
        rouge = self._rouge.score_multi(turn.references, reply)
        yield from (("rouge_1", rouge["rouge1"].fmeasure), ("rouge_2", rouge["rouge2"].fmeasure))
        yield "f1", self._best_f1(reply, turn.references)
        if turn.gold.evidence is not None:
            yield "knowledge_f1", self._best_f1(reply, turn.gold.evidence)
        yield "empty", not reply.strip()
        yield from self._variety(said.replies)
        if said.quoted is not None and said.sentence:
            yield "verbatim", said.quoted or word_f1(reply, said.sentence) >= SAME_REPLY
        if said.checks is not None and not turn.kb:
            texts = said.replies[:3]
            differ = (word_f1(*pair) < SAME_REPLY for pair in combinations(texts, 2))
            yield "three_differ", len(texts) == 3 and all(differ)

    def _variety(self, samples: list[str]) -> Outcomes:
        if len(samples) < 2:
            return
        for order in ORDERS:
            if grams := [gram for sample in samples for gram in _grams(sample, order)]:
                yield f"sample_distinct_{order}", len(set(grams)) / len(grams)
        scores = (
            self._bleu.sentence_score(sample, samples[:place] + samples[place + 1 :]).score
            for place, sample in enumerate(samples)
        )
        yield "self_bleu", fmean(scores) / 100

    def _best_f1(self, reply: str, answers: Sequence[str]) -> float:
        ours, best = self._f1_words(reply), 0.0
        for theirs in map(self._f1_words, answers):
            if shared := (ours & theirs).total():
                best = max(best, 2 * shared / (ours.total() + theirs.total()))
        return best

    def _f1_words(self, text: str) -> Counter[str]:
        plain = _ARTICLE.sub(" ", text.lower().translate(_PUNCTUATION))
        return Counter(plain.split() if self._latin else units(plain))


def check_outcomes(said: Prediction) -> Outcomes:
    if said.quoted is not None:
        yield "quoted", said.quoted
    if said.checks:
        yield "passed", said.checks.get(PASSED, 0) / sum(said.checks.values())


def distinct_terms(dialogues: Sequence[Sequence[str]], order: int) -> list[tuple[float, int]]:
    """Each dialogue's part in (different n-grams, all n-grams), from its first replies.

    Counting afresh in each resample would be biased low, since a dialogue drawn twice repeats
    itself. So a dialogue is credited with what the count would lose without it, and an equal
    part of the rest. The sums are exact, and resampling them gives the jackknife's spread.
    """
    grams = [[gram for reply in replies for gram in _grams(reply, order)] for replies in dialogues]
    holders = Counter(gram for own in grams for gram in set(own))
    shared = sum(count > 1 for count in holders.values()) / len(dialogues)
    return [(shared + sum(holders[gram] == 1 for gram in set(own)), len(own)) for own in grams]


def _grams(text: str, order: int) -> list[tuple[str, ...]]:
    said = units(text)
    return list(zip(*(said[start:] for start in range(order)), strict=False))
