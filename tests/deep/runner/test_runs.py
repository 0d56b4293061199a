"""Runs survive: resuming, finished work, changed settings, failures and damaged files."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from places import ROOT

torch = pytest.importorskip("torch")
pytest.importorskip("transformers")

from running import as_a_worker, echoing, made, smoke_run, started

from matchproof.deep.penalty.divergence import Diverged
from matchproof.deep.runner import aggregation, engines, loop, resumable, store, units
from matchproof.deep.runner.design import Arm
from matchproof.deep.runner.task import Job
from matchproof.errors import InputError
from matchproof.papers.matching import blocks, scoreboard
from matchproof.papers.matching.blocks import t6b
from matchproof.papers.matching.tasks.activity import ActivityRecognition


def scores(experiment):
    return {name: arm.runs for name, arm in experiment.parts[0].arms.items()}


class Counting:
    def __init__(self):
        self.units = []

    def __call__(self, batch):
        self.units += [unit for unit in batch if unit.stage != "survey"]
        return engines.in_process(batch)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return (folder := tmp_path_factory.mktemp("finished")), *smoke_run("T6B", folder)


@pytest.fixture
def first(finished, tmp_path):
    """The result of a whole run, whose files are in `tmp_path`."""
    shutil.copytree(finished[0], tmp_path, dirs_exist_ok=True)
    return finished[2]


def changed(monkeypatch, *, arms=None, **plan):
    plans = t6b.PLANS | {"smoke": replace(t6b.PLANS["smoke"], **plan)}
    part = replace(t6b.PART, plans=plans, arms=t6b.PART.arms | (arms or {}))
    monkeypatch.setattr(t6b, "BLOCK", replace(t6b.BLOCK, parts=(part,)))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "arm"),
    [("T2B", "matched"), ("T2B", "VAT"), ("T2A", "augmentation"), ("T6B", "wrong-W redrawn"), ("T4A", "Deep CORAL")],
)
def test_an_interrupted_run_resumes_to_the_same_numbers(name, arm, tmp_path, monkeypatch):
    task = made(name, tmp_path)
    task.plan = replace(task.plan, steps=8)
    started(task)
    job = Job("", blocks.load(name).parts[0].arms[arm], 0.5, 1, True, tmp_path / "checkpoint")
    whole, taken, real = task.run(job), [], loop.losses

    def interrupted(objective, schedule, step):
        taken.append(step)
        if len(taken) == 6:
            raise KeyboardInterrupt
        return real(objective, schedule, step)

    monkeypatch.setenv("MATCHPROOF_CHECKPOINT_SECONDS", "0")
    monkeypatch.setattr(loop, "losses", interrupted)
    with pytest.raises(KeyboardInterrupt):
        task.run(job)
    resumed = task.run(job)
    assert taken == [0, 1, 2, 3, 4, 5, 5, 6, 7]
    assert (resumed["scores"], resumed["curve"]) == (whole["scores"], whole["curve"])


@pytest.mark.slow
def test_the_process_that_ran_the_frozen_layers_trains_as_any_other_does(tmp_path):
    job = Job("", blocks.load("T3B").parts[0].arms["matched"], 2.0, 1, True, tmp_path / "checkpoint")
    first, second = (made("T3B", tmp_path) for _ in range(2))
    assert first.train[np.arange(8)]["x"].stride() == second.train[np.arange(8)]["x"].stride()
    assert first.run(job)["scores"] == second.run(job)["scores"]


def test_finished_runs_are_not_repeated_and_more_seeds_add_to_them(first, tmp_path):
    again, more = Counting(), Counting()
    assert scores(smoke_run("T6B", tmp_path, engine=again)[1]) == scores(first)
    assert again.units == []
    wider = smoke_run("T6B", tmp_path, seeds=3, engine=more)[1]
    assert {unit.seed for unit in more.units} == {3}
    assert scores(wider)["matched"]["2"] == scores(first)["matched"]["2"]


def test_other_settings_data_or_code_get_another_folder(tmp_path, monkeypatch):
    def folder():
        with as_a_worker():
            request = units.Request(blocks.locate("T6B"), "smoke", None, "cpu", tmp_path)
            return units.perform(units.Unit(request, "survey", tmp_path))["folder"]

    def other_data(self, setting):
        real(self, setting)
        self.origin = replace(self.origin, digest="other")

    def edited(name):
        (package / name).parent.mkdir(parents=True, exist_ok=True)
        (package / name).write_text(name)
        return folder()

    real, package, folders = ActivityRecognition.__init__, tmp_path / "package", [folder()]
    changed(monkeypatch, rate=1e-2)
    folders.append(folder())
    monkeypatch.setattr(ActivityRecognition, "__init__", other_data)
    folders.append(folder())
    monkeypatch.setattr(units, "_PACKAGE", package)
    folders += map(edited, ("deep/runner/loop.py", "deep/penalty.py", "numerics/estimation/streaming/deltas.py"))
    assert len(set(folders)) == 6 and edited("deep/runner/judging.py") == folders[-1]


def test_the_digest_covers_all_the_code_that_a_run_uses(monkeypatch):
    read, real = [], Path.read_text
    monkeypatch.setattr(Path, "read_text", lambda path, **options: read.append(path) or real(path, **options))
    units._code(blocks.locate("T6B"))
    package = ROOT / "matchproof"
    folders = ("deep", "numerics/estimation", *(f"papers/matching/{name}" for name in ("data", "models", "tasks")))
    left_out = {file for folder in folders for file in (package / folder).rglob("*.py")} - set(read)
    judges = {"aggregation", "answers", "intervals", "judging", "results"}
    assert {file.stem for file in left_out if file.parent != package / "deep" / "recipe"} == judges


@pytest.mark.slow
def test_an_arm_that_diverges_is_reported_and_the_rest_go_on(tmp_path, monkeypatch):
    changed(monkeypatch, arms={"augmentation, equal cost": Arm("augmentation", "matched", knob=("scale", (np.inf,)))})
    runs, experiment = smoke_run("T6B", tmp_path, engine=echoing)
    (part,) = experiment.parts
    assert not runs.crashes and len(part.cautions) == 2
    assert "augmentation, equal cost, seed 1 diverged at step 1" in part.cautions[0]
    assert [name for name, arm in part.arms.items() if len(arm.runs) < 2] == ["augmentation, equal cost"]
    assert [f.prediction.second for f in experiment.findings if f.remark == "a run failed"] == [
        "augmentation, equal cost"
    ]


def test_a_penalty_that_is_not_finite_stops_through_the_gradient(tmp_path, monkeypatch):
    """The gradient is all that other processes see. This penalty is infinite, but its own gradient is finite."""
    task, norms, clip = made("T6B", tmp_path), [], torch.nn.utils.clip_grad_norm_
    started(task)
    monkeypatch.setattr("matchproof.deep.forward.distance.Distance.__call__", lambda *_: torch.tensor(torch.inf))
    monkeypatch.setattr(torch.nn.utils, "clip_grad_norm_", lambda *args: norms.append(clip(*args)) or norms[-1])
    with pytest.raises(Diverged, match="at step 1, the penalty is not finite: the encoder overflows"):
        task.run(Job("", t6b.PART.arms["matched"], 2.0, 1, True, tmp_path / "checkpoint"))
    assert [bool(norm.isfinite()) for norm in norms] == [False]


def test_a_crash_loses_one_run_and_is_tried_again(first, tmp_path, monkeypatch):
    real = ActivityRecognition.run
    for path in tmp_path.glob("*/main/final-[sa]*-2.json"):
        path.unlink()

    def crashing(self, job):
        if job.arm.along == "signal" and job.seed == 2:
            raise MemoryError("out of memory")
        return real(self, job)

    monkeypatch.setattr(ActivityRecognition, "run", crashing)
    runs, experiment = smoke_run("T6B", tmp_path)
    assert len(runs.crashes) == 1 and "out of memory" in experiment.parts[0].cautions[0]
    assert scores(experiment)["augmentation"] == scores(first)["augmentation"]
    monkeypatch.undo()
    runs, _ = smoke_run("T6B", tmp_path, engine=(again := Counting()))
    assert not runs.crashes and [(unit.arm, unit.seed) for unit in again.units] == [("signal-W", 2)]


@pytest.mark.slow
def test_each_arm_gets_its_best_candidate_from_a_seed_of_its_own(tmp_path, monkeypatch):
    changed(monkeypatch, is_tuned=True, arms={"follower": Arm("penalty", "wrong", follows="isotropic")})
    scripted = {("matched", 12.0): 0.9, ("isotropic", 2.0): 0.8, ("signal-W", 0.3): np.nan}
    real = ActivityRecognition.run
    monkeypatch.setattr(
        ActivityRecognition,
        "run",
        lambda self, job: (
            real(self, job)
            if job.final
            else {"validation": scripted.get((job.label.split()[1][:-1], job.strength), 0.5)}
        ),
    )
    runs, experiment = smoke_run("T6B", tmp_path, engine=echoing)
    chosen = {name: arm.strength for name, arm in experiment.parts[0].arms.items()}
    assert [chosen[arm] for arm in ("matched", "isotropic", "follower", "signal-W", "wrong-W")] == [12, 2, 2, 2, 0.3]
    assert {unit.seed for unit in runs.found if unit.stage == "trial"} == {0} and experiment.seeds == [1, 2]


def test_augmentation_at_equal_cost_gets_more_steps(finished):
    arms = finished[2].parts[0].arms
    # One more pass on every second step is half as much again.
    assert (arms["matched"].steps, arms["augmentation"].steps, arms["augmentation, equal cost"].steps) == (4, 4, 6)


def test_seeds_may_take_different_numbers_of_steps_at_equal_cost(finished):
    runs, arm = finished[1], "augmentation, equal cost"
    (_, kept), (unit, cut) = runs.of("final", "", arm).items()
    shorter = replace(runs, found=runs.found | {unit: cut | {"steps": 5, "curve": cut["curve"][:5]}})
    curve = aggregation.experiment(t6b.BLOCK, "smoke", shorter, "", []).parts[0].arms[arm].curve
    assert curve == pytest.approx([(kept["curve"][k] + cut["curve"][k]) / 2 for k in range(5)])


def test_damaged_files_are_set_aside_and_made_again(first, tmp_path, capsys):
    for pattern in ("*/main/final-matched-*-1.json", "*/main/start-1.safetensors"):
        (path,) = tmp_path.glob(pattern)
        path.write_bytes(path.read_bytes()[:100])
    assert scores(smoke_run("T6B", tmp_path)[1]) == scores(first)
    assert len(list(tmp_path.rglob("*.damaged"))) == capsys.readouterr().err.count("is damaged") == 2


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    store.write(path := tmp_path / "a.json", {"value": 1})

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(InputError, match=r"a\.json: cannot be written: No space left"):
        store.write(path, {"value": 2})
    assert store.read(path) == {"value": 1} and list(tmp_path.iterdir()) == [path]


def test_a_newer_format_is_refused_and_left_alone(tmp_path):
    (path := tmp_path / "T1-cpu.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match="needs a newer matchproof"):
        scoreboard.latest(tmp_path)
    assert path.exists()


def test_an_epoch_uses_each_row_once():
    epochs = [np.concatenate([resumable.rows_at(4 * k + step, 32, 8, "arm", 1) for step in range(4)]) for k in (0, 1)]
    assert sorted(epochs[0]) == sorted(epochs[1]) == list(range(32)) and not np.array_equal(*epochs)
