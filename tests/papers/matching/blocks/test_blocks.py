"""Each of the thirteen blocks, from end to end at smoke scale, and what it declares."""

import math
from dataclasses import replace

import numpy as np
import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("transformers")

from running import echoing, made, smoke_run, started

from matchproof.deep.runner import controls, design
from matchproof.deep.runner.task import Job
from matchproof.errors import InputError
from matchproof.papers.matching import blocks, scoreboard
from matchproof.papers.matching.models import pretrained, resnet
from matchproof.reports import content
from matchproof.reports.formats import markdown
from matchproof.reports.record import Record

EXTRA_ARMS = {
    "T1": {"CORAL", "LMNN", "IRM"},
    "T2B": {"VAT", "two views"},
    "T3A": {"VAT"},
    "T4A": {"pixel-isotropic", "Deep CORAL"},
    "T4B": {"pixel-isotropic"},
    "T5A": {"VAT"},
    "T5B": {"VAT"},
    "T6A": {"accent-supervised"},
    "T7A": {"content-Σ"},
    "T7B": {"PGD-AT", "online FGSM", "gradient-SVD"},
}


@pytest.mark.slow
@pytest.mark.parametrize("name", blocks.THIRTEEN)
def test_a_block_runs_and_measures_what_it_predicts(name, tmp_path):
    runs, experiment = smoke_run(name, tmp_path, engine=echoing)
    assert not runs.crashes
    assert EXTRA_ARMS.get(name, set()) <= {arm for part in experiment.parts for arm in part.arms}
    parts = {part.name: part for part in experiment.parts}
    for finding in experiment.findings:
        each, part = finding.prediction, parts[finding.prediction.part]
        for arm in (each.first, each.second):
            assert all(math.isfinite(run[each.metric]) for run in part.arms[arm].runs.values()), each.id
        # Invented data can confirm nothing. T1's linear model is simulated in the paper too.
        assert (finding.outcome, finding.remark) == ("inconclusive", "uninformative") or part.name == "ridge"
    for part in experiment.parts:
        assert all(len(arm.runs) == 2 for arm in part.arms.values())
        assert {"plain", "matched"} < set(part.samples)
        # An arm that did nothing would leave plain training's curve and diagnostics.
        others = [arm for title, arm in part.arms.items() if title != "plain" and arm.curve]
        assert all((arm.curve, arm.runs) != (part.arms["plain"].curve, part.arms["plain"].runs) for arm in others)
    text = markdown.render(
        content.compose(Record("run", 0, scoreboard=scoreboard.board((experiment,), is_recorded=True)))
    )
    assert "smoke run" in text and "uninformative" in text


@pytest.mark.parametrize("name", blocks.THIRTEEN)
def test_a_block_declares_a_fair_grid(name):
    block = blocks.load(name)
    ids = [prediction.id for prediction in block.predictions]
    assert len(set(ids)) == len(ids)
    assert block.departures["cpu"] and block.seeds >= (3 if name == "T7A" else 5)
    for part in block.parts:
        assert set(part.plans) == set(blocks.SCALES)
        assert part.plans["cpu"].is_tuned and part.plans["paper"].is_tuned
        assert {len(arm.tuning[1]) for title, arm in part.arms.items() if "untuned" not in title} == {3}
        assert {"plain", "matched", "wrong-W", "signal-W", "augmentation"} <= set(part.arms)


def test_the_three_checks_and_the_predicted_failures_are_there():
    sources = {(name, p.source) for name in blocks.THIRTEEN for p in blocks.load(name).predictions}
    assert {("T7B", "§4.8, check 1"), ("T5B", "§4.8, check 2"), ("T7B", "§4.8, check 3")} <= sources
    assert {name for name, source in sources if "predicted failure" in source} >= {"T1", "T4B", "T5A"}


@pytest.mark.parametrize("name", blocks.THIRTEEN)
def test_no_clean_score_is_set_against_a_baseline_that_was_tuned_for_the_shift(name):
    assert not [p.id for p in blocks.load(name).predictions if p.metric == "clean" and "plain" in (p.first, p.second)]


def test_a_prediction_about_an_error_puts_the_loser_first():
    by_id = {(name, p.id): p for name in ("T6A", "T6B") for p in blocks.load(name).predictions}
    assert by_id["T6A", "matched-beats-plain"].first == "plain"
    assert by_id["T6A", "matched-beats-plain-tdi"].first == "plain"
    assert by_id["T6B", "matched-beats-plain"].first == "matched"
    assert by_id["T6B", "matched-beats-plain-tdi"].first == "plain"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["T2A", "T4A", "T5B", "T7B"])
def test_every_penalty_has_the_matched_trace(name, tmp_path):
    estimates = started(made(name, tmp_path))[1]
    penalised = {arm.along for arm in blocks.load(name).parts[0].arms.values() if arm.method == "penalty"}
    for along in penalised - {"small"}:
        for site, nuisance in controls.along(along, estimates, 1).items():
            assert nuisance.trace == pytest.approx(estimates["matched"][site].trace)
    frames = {along: [controls.along(along, estimates, 1, step) for step in (0, 2)] for along in ("wrong", "redrawn")}
    site = next(iter(estimates["matched"]))
    assert np.array_equal(*(placed[site].factor for placed in frames["wrong"]))
    assert not np.allclose(*(placed[site].factor for placed in frames["redrawn"]))


class Forbidden(dict):
    def __getattribute__(self, name):
        raise AssertionError("the test rows were read")

    __getitem__ = __iter__ = __getattribute__


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in blocks.THIRTEEN if name != "T1"])
def test_estimating_and_tuning_never_read_the_test_rows(name, tmp_path):
    for part in blocks.load(name).parts:
        task = made(name, tmp_path, part.name)
        task.test = task.choices = task.styled = task.unseen = Forbidden()
        started(task)
        job = Job("", design.STANDARD["matched"], 2.0, 1, False, tmp_path / "checkpoint")
        assert math.isfinite(task.run(job)["validation"])
        with pytest.raises(AssertionError, match="test rows"):
            task.run(replace(job, final=True))


WHOLE = {"model": (8, 8, 8, 8), "frozen": {}}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "part", "options"),
    [
        ("T3A", "", WHOLE),
        ("T3B", "", WHOLE),
        ("T4A", "", WHOLE),
        ("T4B", "", WHOLE),
        ("T6A", "", {"frozen": False}),
        ("T7A", "reward model", {"tuned": None, "dtype": "bfloat16"}),
        ("T7A", "DPO", {"tuned": None, "dtype": "bfloat16"}),
    ],
)
def test_the_unfrozen_networks_of_the_papers_scale_train(name, part, options, tmp_path):
    task = made(name, tmp_path, part, **options)
    task.survey()
    task.plan = replace(task.plan, shared=1, steps=2)
    found = task.run(Job("", design.STANDARD["matched"], 2.0, 1, True, tmp_path / "checkpoint", shows=True))
    assert math.isfinite(found["scores"]["shifted"][0]) and found["scores"]["TDI"][0] > 0 and found["shown"]


@pytest.mark.parametrize("name", blocks.THIRTEEN)
def test_every_scale_has_the_options_that_the_smoke_run_reads(name):
    unused = {"width", "pooling", "vocabulary"}
    for part in blocks.load(name).parts:
        for scale in ("cpu", "paper"):
            assert set(part.plans["smoke"].options) - unused <= set(part.plans[scale].options)


def test_a_model_that_cannot_be_had_is_named(tmp_path):
    with pytest.raises(InputError, match=r"could not be loaded.*hf download"):
        pretrained.model("AutoModel", str(tmp_path))


def test_deeplab_keeps_an_eighth_of_the_resolution():
    assert resnet.ResNet((8, 8, 8, 8), "pyramid")(torch.rand(2, 3, 64, 64)).shape[2:] == (8, 8)
