"""Outcomes can be believed: the intervals keep their error rate, and every check can say no."""

import numpy as np
import pytest

from matchproof.deep.runner import answers, intervals, judging
from matchproof.deep.runner.block import Part
from matchproof.deep.runner.design import EQUAL_COST, STANDARD
from matchproof.deep.runner.results import Prediction
from matchproof.papers.matching.blocks.shorthand import beats, equals, standard

PART = Part("", None, {}, STANDARD, "")
ERRORS = Part("", None, {}, STANDARD, "", lower=True)


def left_out(rows):
    return [rows.mean(), *(np.delete(rows, fold).mean() for fold in np.array_split(np.arange(len(rows)), 20))]


def grid(noise=1e-3, clean=0.9, **means):
    rng = np.random.default_rng(0)

    def run(arm):
        shifted = means.get(arm, 0.5)
        return {"scores": {"clean": [clean + noise * rng.normal()], "shifted": [shifted + noise * rng.normal()]}}

    return {arm: {seed: run(arm) for seed in range(5)} for arm in STANDARD}


def words(part, runs, doubt=""):
    findings = judging.judge(standard(part, ""), {"": runs}, {"": doubt})
    return [answer.word for answer in answers.answers(part, findings, runs, doubt)]


@pytest.mark.parametrize(("by_seed", "by_row"), [(0.02, 0.0), (0.0, 0.3), (0.01, 0.2)])
def test_intervals_cover_the_truth_whether_seeds_or_rows_vary(by_seed, by_row):
    rng, misses = np.random.default_rng(1), 0
    for _ in range(200):
        rows = by_row * rng.normal(size=100)
        table = np.array([left_out(rows + by_seed * rng.normal() + 0.02 * rng.normal(size=100)) for _ in range(5)])
        misses += 0.0 not in intervals.over_folds(table, 0.05)
    # 18 is the 99.5th percentile of the count if the rate is 5%.
    assert 2 <= misses <= 18


def test_the_answers_follow_the_scores():
    assert words(PART, grid(matched=0.7)) == ["yes", "yes", "yes"]
    assert words(PART, grid(matched=0.7, isotropic=0.8, **{EQUAL_COST: 0.9})) == ["yes", "no", "no"]
    assert words(ERRORS, grid(matched=0.7)) == ["no", "no", "no"]
    assert words(ERRORS, grid(matched=0.3)) == ["yes", "yes", "yes"]
    assert words(PART, grid(matched=0.7), "the data is invented") == ["uninformative"] * 3


def test_no_difference_is_called_equal_only_when_it_is_shown_to_be():
    assert words(PART, grid(noise=1e-4)) == ["no", "inconclusive", "no"]
    assert words(PART, grid(noise=0.1)) == ["inconclusive"] * 3
    same = [equals(PART, "wrong-W", "isotropic", 0.05, "")]
    cases = (grid(), grid(noise=0.1), grid(isotropic=0.6))
    outcomes = [judging.judge(same, {"": runs}, {"": ""})[0].outcome for runs in cases]
    assert outcomes == ["confirmed", "inconclusive", "contradicted"]


def test_more_predictions_widen_each_interval():
    one, runs = beats(PART, "matched", "plain", ""), {"": grid(noise=0.01, matched=0.53)}
    assert [judging.judge([one] * n, runs, {"": ""})[0].outcome for n in (1, 200)] == ["confirmed", "inconclusive"]


def test_a_failed_seed_is_not_dropped():
    runs = grid(matched=0.7)
    runs["matched"][3] = {"failure": "diverged"}
    assert words(PART, runs) == ["inconclusive"] * 3


@pytest.mark.parametrize(
    ("part", "runs", "chance", "why"),
    [
        (PART, grid(), 0.1, ""),
        (PART, grid(), 0.9, "guessing"),
        (PART, grid(plain=0.9), 0.1, "hurt"),
        (ERRORS, grid(clean=0.1), 0.9, ""),
        (ERRORS, grid(clean=0.1), 0.1, "guessing"),
        (ERRORS, grid(clean=0.6), 0.9, "hurt"),
    ],
)
def test_a_block_knows_when_it_is_uninformative(part, runs, chance, why):
    found = answers.uninformative(part, runs, chance, is_invented=False)
    assert why in found and bool(found) == bool(why)


def test_comparisons_are_paired_and_can_go_either_way():
    # Seeds differ far more than arms do, so only a paired test sees the gap.
    scores = {"a": [0.11, 0.51, 0.91, 0.312], "b": [0.1, 0.5, 0.9, 0.3], "c": [0.2, 0.4, 0.95, 0.25]}
    runs = {arm: {seed: {"scores": {"m": [score]}} for seed, score in enumerate(row)} for arm, row in scores.items()}
    # Runs may finish in any order.
    runs["b"] = dict(reversed(runs["b"].items()))
    found = judging.judge([Prediction("", "", "", "m", *pair) for pair in ("ab", "ba", "ac")], {"": runs}, {})
    assert [each.outcome for each in found] == ["confirmed", "contradicted", "inconclusive"]
