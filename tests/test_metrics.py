"""The metrics against counts by hand, sacrebleu and rouge-score, and the bootstrap's coverage."""

import math
from dataclasses import replace
from statistics import fmean

import numpy as np
import pytest
import sacrebleu
from hypothesis import given, settings
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from kgchat.data.dialogue import Context, Message
from kgchat.evaluation import bootstrap
from kgchat.evaluation.metrics import formula_of
from kgchat.evaluation.predictions import Prediction
from kgchat.evaluation.replies import distinct_terms
from kgchat.evaluation.scoring import score
from kgchat.evaluation.splits import GoldTurn
from kgchat.knowledge.pool import Passage

SENTENCE = "One two three four five six seven eight nine ten."
POOL = (Passage(sentences=(SENTENCE, "Herons count one two three.")),)
WORDS = st.sampled_from(["The", "the", "otter", "eats", "eels", "don't", "café", "6.50", ",", "!"])
TEXTS = st.lists(WORDS, max_size=12).map(" ".join)


def scored(*turns):
    """Each turn is (its references, its labels, the prediction's fields), in one dialogue."""
    golds = [
        GoldTurn(0, Context(()), Message(role="assistant", content="", **labels), POOL, None, refs)
        for refs, labels, _ in turns
    ]
    return score(golds, [Prediction(dialogue=0, message=0, **said) for *_, said in turns])


def values(*turns):
    return {name: figure.value for name, figure in scored(*turns).metrics.items()}


def worded(replies, *references, **labels):
    return references, labels, {"replies": replies}


def selected(span, *quotes, **said):
    return (), {"evidence": list(quotes)}, {"evidence": [span] if span else [], **said}


def test_reply_metrics_match_a_count_by_hand():
    metrics = values(worded(["the cat sat on the cat"], "the cat ran", evidence=["A cat sat."]))
    assert metrics["rouge_1"] == pytest.approx(100 * 2 * 2 / (6 + 3))
    assert metrics["rouge_2"] == pytest.approx(100 * 2 * 1 / (5 + 2))
    assert metrics["distinct_1"] == pytest.approx(100 * 4 / 6)
    assert metrics["distinct_2"] == pytest.approx(100 * 4 / 5)
    assert metrics["f1"] == pytest.approx(100 * 2 * 1 / (4 + 2))
    assert metrics["knowledge_f1"] == pytest.approx(100 * 2 * 2 / (4 + 2))


@settings(max_examples=40)
@given(st.lists(st.tuples(TEXTS, st.lists(TEXTS.filter(bool), min_size=1, max_size=3)), min_size=1))
def test_bleu_and_rouge_agree_with_their_libraries(turns):
    metrics = values(*(worded([reply], *references) for reply, references in turns))
    streams = [[refs[n] if n < len(refs) else None for _, refs in turns] for n in range(3)]
    bleu = sacrebleu.corpus_bleu([reply for reply, _ in turns], streams, lowercase=True)
    assert metrics["bleu_4"] == pytest.approx(bleu.score)
    for order in (1, 2):
        name = f"rouge{order}"
        each = (RougeScorer([name]).score_multi(refs, reply)[name] for reply, refs in turns)
        assert metrics[f"rouge_{order}"] == pytest.approx(100 * fmean(r.fmeasure for r in each))


def test_f1_splits_words_at_ascii_punctuation_alone_as_parlai_does():
    assert values(worded(["It's snake_case!"], "it s the snake case"))["f1"] == 100
    assert values(worded(["It’s so"], "it's so"))["f1"] == pytest.approx(100 * 2 * 1 / (2 + 3))


def test_a_reply_scores_its_best_reference_and_a_span_its_best_quote():
    reply = "Otters eat eels at dusk."
    metrics = values(worded([reply], "No idea.", reply, evidence=["Wrens sing.", reply]))
    assert [round(metrics[n]) for n in ("bleu_4", "rouge_2", "f1", "knowledge_f1")] == [100] * 4
    assert values(selected(SENTENCE, "Herons count", SENTENCE))["span_accuracy"] == 100


def test_chinese_is_scored_by_character():
    reply, reference = "导演是詹姆斯卡梅隆。", "他的导演是卡梅隆。"
    scores = scored(worded([reply], reference))
    metrics = {name: figure.value for name, figure in scores.metrics.items()}
    bleu = sacrebleu.corpus_bleu([reply], [[reference]], tokenize="zh")
    assert metrics["bleu_4"] == pytest.approx(bleu.score)
    assert metrics["rouge_1"] == metrics["f1"] == pytest.approx(100 * 2 * 6 / (9 + 8))
    assert metrics["distinct_2"] == 100
    assert "zh" in scores.variants["bleu_4"]
    assert "character" in scores.variants["rouge_1"]


def test_rouge_reads_other_scripts():
    assert values(worded(["Выдра ест угрей."], "Выдра ест угрей!"))["rouge_2"] == 100


def test_an_empty_or_missing_reply_scores_nothing_and_still_counts():
    good = "Otters eat eels at dusk."
    metrics = values(*(worded(replies, good) for replies in ([good], [], [""], [" "])))
    assert (metrics["f1"], metrics["rouge_2"], metrics["empty"]) == (25, 25, 75)
    assert metrics["bleu_4"] == pytest.approx(100 * math.exp(1 - 4))


def test_variety_is_measured_within_a_turns_samples():
    same = values(worded(["Otters eat eels at dusk"] * 3, "Yes"))
    assert same["self_bleu"] == pytest.approx(100)
    assert same["sample_distinct_2"] == pytest.approx(100 / 3)
    apart = values(worded(["Otters eat eels", "Wrens sing loudly"], "Yes"))
    assert (apart["self_bleu"], apart["sample_distinct_1"]) == (0, 100)
    assert "self_bleu" not in values(worded(["Only one"], "Yes"))


def test_perplexity_weighs_every_token_alike():
    turns = [(("Yes",), {}, {"likelihood": pair}) for pair in [(1.0, 1), (9.0, 3)]]
    assert values(*turns)["perplexity"] == pytest.approx(math.exp(10 / 4))


def test_a_span_is_right_at_the_share_that_it_has_of_the_gold():
    metrics = values(selected("One two three four five six seven", SENTENCE))
    shares = [metrics[f"span_accuracy@{share}"] for share in (50, 60, 70, 80, 90)]
    assert [metrics["accuracy"], *shares, metrics["span_accuracy"]] == [100] * 4 + [0] * 3
    assert values(selected(SENTENCE, "four five six"))["span_accuracy@50"] == 0


def test_no_knowledge_is_a_candidate_and_a_gold_outside_the_pool_a_miss():
    assert values(selected(None))["span_accuracy"] == 100
    for wrong in (selected(SENTENCE), selected(None, SENTENCE), selected("Absent.", "Absent.")):
        assert values(wrong)["span_accuracy"] == values(wrong)["accuracy"] == 0
    elsewhere = selected("two three", "One two three four", sentence="Herons count one two three.")
    assert values(elsewhere)["accuracy"] == 0


def test_a_system_that_selects_nothing_has_no_selection_figures():
    assert not {"accuracy", "span_f1"} & set(values(worded(["Hi"], "Hi", evidence=[SENTENCE])))


def test_calibration_compares_confidence_with_accuracy_in_each_bin():
    def error(*decisions):
        turns = (
            ((), {"evidence": [SENTENCE] * right}, {"chances": (sure, 1 - sure, 0)})
            for sure, right in decisions
        )
        return values(*turns)["calibration_error"]

    assert error(*[(0.75, True)] * 3, (0.75, False)) == pytest.approx(0)
    assert error((1.0, False), (0.5, True)) == pytest.approx(75)


def figure(terms):
    (resampled,) = bootstrap.resampled([np.array(terms, float)], [formula_of("f1")])
    return resampled


def test_dialogues_are_resampled_whole():
    turn = GoldTurn(0, Context(()), Message(role="assistant", content="", evidence=[]), POOL)

    def width(turns_each):
        turns = [replace(turn, dialogue=n // turns_each) for n in range(200)]
        said = [Prediction(dialogue=0, message=0, evidence=["One"] * (n < 100)) for n in range(200)]
        low, high = bootstrap.estimate([score(turns, said).metrics["accuracy"]], 100).interval
        return high - low

    assert width(1) == pytest.approx(2 * 1.96 * 50 / 200**0.5, rel=0.1)
    assert width(5) == pytest.approx(2 * 1.96 * 50 / 40**0.5, rel=0.1)


def test_the_interval_of_distinct_covers_its_mean_over_other_splits():
    rng = np.random.default_rng(0)

    def split():
        rows = rng.zipf(1.4, (60, 12))
        return [[" ".join(map(str, row))] for row in rows]

    estimates = [bootstrap.estimate([figure(distinct_terms(split(), 2))], 100) for _ in range(40)]
    mean = fmean(value for value, _ in estimates)
    assert all(low < value < high for value, (low, high) in estimates)
    assert sum(low < mean < high for _, (low, high) in estimates) >= 35


def test_pairing_finds_a_small_steady_gain_and_no_gain_in_a_tie():
    shares = np.random.default_rng(0).uniform(0, 0.9, 50)
    base, better = (figure([(share + gain, 1) for share in shares]) for gain in (0, 0.01))
    assert bootstrap.difference([better], [base]).interval == pytest.approx((1, 1))
    assert bootstrap.difference([better], [base]).p < 0.002
    assert bootstrap.difference([base], [base]) == (0, (0, 0), 1)


def test_over_seeds_the_test_is_welchs():
    from scipy.stats import ttest_ind

    ours, theirs = [0.30, 0.34, 0.38], [0.25, 0.27, 0.32]
    runs = [[figure([(share, 1)] * 5) for share in shares] for shares in (ours, theirs)]
    expected = ttest_ind(ours, theirs, equal_var=False).pvalue
    assert bootstrap.difference(*runs).p == pytest.approx(expected, abs=0.02)


def test_one_dialogue_has_no_interval():
    assert bootstrap.estimate([figure([(1, 2)])], 100) == (50, None)


def test_two_dialogues_prove_nothing():
    assert bootstrap.difference([figure([(1, 1)] * 2)], [figure([(0, 1)] * 2)]).p == 0.5
