"""`Domains`: it finds what was added and nothing else, in any units, batches or workers."""

import copy
import json
import pickle
import runpy
import tracemalloc

import numpy as np
import pytest
from manual import blocks
from places import ROOT

from matchproof import InputError, Nuisance
from matchproof.cli import _parser
from matchproof.cli.commands import estimate
from matchproof.estimators import Domains
from matchproof.numerics.estimation.summaries.reservoir import Reservoir


def dense(nuisance):
    return nuisance.factor @ nuisance.factor.T + (0 if nuisance.diagonal is None else np.diag(nuisance.diagonal))


def distance(nuisance, truth):
    return np.linalg.norm(dense(nuisance) - truth) / np.linalg.norm(truth)


def drifted(n=500, m=400, d=12, seed=0):
    """A correlated source, a target that also drifts along two directions and is offset along a third, and Σ."""
    rng = np.random.default_rng(seed)
    mixing, w = rng.normal(size=(3, d)), 2 * rng.normal(size=(3, d))
    source, target = (rng.normal(size=(k, 3)) @ mixing + rng.normal(size=(k, d)) for k in (n, m))
    return source, target + np.column_stack([rng.normal(size=(m, 2)), np.ones(m)]) @ w, w.T @ w


def classes(shares, count, seed):
    """Three classes that lie apart along the first three of eight features."""
    rng = np.random.default_rng(seed)
    y = rng.choice(3, count, p=shares)
    return 5 * np.eye(8)[y] + rng.normal(size=(count, 8)), y


def nearest_class(x):
    return x[:, :3]


@pytest.mark.parametrize("d", [12, 600])
def test_it_finds_the_drift_and_the_offset_and_no_sampling_noise(d):
    source, target, truth = drifted(300, 250, d)
    nuisance = Domains().update(source, target).nuisance()
    assert distance(nuisance, truth) < 0.25 and nuisance.trace == pytest.approx(np.trace(truth), rel=0.15)
    assert nuisance.factor.shape[1] <= 5
    assert nuisance.columns.means == pytest.approx(source.mean(axis=0))
    assert Domains(rank=2).update(source, target).nuisance().factor.shape == (d, 2)


def test_noise_in_each_of_many_features_becomes_the_diagonal():
    rng, added = np.random.default_rng(0), np.repeat([0.0, 2.0], 200)
    source, target = rng.normal(size=(200, 400)), rng.normal(size=(150, 400)) * np.sqrt(1 + added)
    variances = dense(Domains().update(source, target).nuisance()).diagonal()
    assert variances[200:].mean() == pytest.approx(2, rel=0.25) and variances[:200].mean() < 0.25


@pytest.mark.slow
def test_two_halves_of_one_source_seldom_pass():
    benchmark, rng = runpy.run_path(str(ROOT / "benchmarks" / "domains.py")), np.random.default_rng(0)
    rates = [benchmark["passed"](source, (25, 15, 60), 15, rng)[1] for source in benchmark["SOURCES"].values()]
    assert np.mean(rates) <= 0.05
    with pytest.warns(UserWarning, match="the nuisance is zero. Nothing sets the target apart"):
        assert Domains().update(*np.split(drifted()[0], 2)).nuisance().trace == 0


@pytest.mark.parametrize("model", [None, nearest_class])
def test_units_offsets_and_the_order_of_rows_change_nothing(model):
    source, target, _ = drifted(200, 150)
    source[:, 5] = target[:, 5] = 0.1
    units, offsets = np.geomspace(1e-6, 1e6, 12), np.geomspace(1e-3, 1e9, 12)
    found = Domains(model, rank=2).update(source, target).preflight()
    in_units = model and (lambda x: model((x - offsets) / units))
    other = Domains(in_units, rank=2).update(source[::-1] * units + offsets, target * units + offsets).preflight()
    assert found.p_value == other.p_value and found.passed and not found.nuisance.factor[5].any()
    assert distance(other.nuisance.rescaled(units), dense(found.nuisance)) < 1e-6


def test_batches_and_workers_give_the_estimate_of_one_call():
    source, target, _ = drifted(200, 150)
    whole = Domains().update(source, target)
    first = Domains().update(source[:70], target[:0]).update(target=target[:20])
    second = Domains(lambda x: x[:, 0]).update(source[70:], target[20:])
    merged = Domains().merge(pickle.loads(pickle.dumps(second.summary))).merge(first).merge(Domains())
    assert (merged.samples, merged.error) == (350, 0)
    assert dense(merged.nuisance()) == pytest.approx(dense(whole.nuisance()))


def test_a_long_stream_takes_no_more_memory_and_keeps_the_estimate():
    source, target, truth = drifted(6000, 6000)
    workers = [Domains(keep=400), Domains(keep=400)]
    for k, rows in enumerate(np.split(np.arange(6000), 20)):
        workers[k % 2].update(source[rows], target[rows])
    merged = workers[0].merge(workers[1])
    assert len(pickle.dumps(merged.summary)) < 1.01 * len(
        pickle.dumps(Domains(keep=400).update(source[:400], target[:400]).summary)
    )
    assert merged.samples == 12_000 and merged.error == pytest.approx(2 * (1 / 400 - 1 / 6000) ** 0.5)
    assert distance(merged.nuisance(), truth) < 0.2


def test_the_sample_is_uniform_over_a_stream_and_its_merges():
    rows, counts = np.arange(100.0)[:, None], np.zeros(100)
    for seed in range(600):
        ours, theirs = Reservoir(1, 10, seed), Reservoir(1, 10, seed)
        for part in np.split(rows[:70], [4, 30]):
            ours.add(part, part[:, 0])
        theirs.add(rows[70:], rows[70:, 0])
        ours.merge(theirs)
        assert (ours.tags == ours.rows[:, 0]).all()
        counts[ours.rows[:, 0].astype(int)] += 1
    assert counts.reshape(10, 10).sum(axis=1) == pytest.approx(np.full(10, 600), rel=0.12)
    assert (ours.totals.means, ours.variance) == pytest.approx((49.5, rows.var(ddof=1)))


def test_wide_rows_need_no_square_matrix():
    source, target, d = *drifted(30, 30, 4)[:2], 40_000
    rng = np.random.default_rng(0)
    spread = rng.normal(size=(4, d))
    source, target = (x @ spread + rng.normal(size=(30, d)) for x in (source, target + 20))
    tracemalloc.start()
    found = Domains().update(source, target).preflight()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.passed and peak < 10 * (source.nbytes + target.nbytes)


@pytest.mark.parametrize("knowledge", ["none", "labels", "model", "both"])
@pytest.mark.parametrize(("before", "after"), [([0.34, 0.33, 0.33], [0.8, 0.1, 0.1]), ([0.9, 0.05, 0.05], None)])
def test_other_class_shares_are_not_taken_for_a_nuisance(knowledge, before, after):
    (source, y), (target, _) = classes(before, 600, 0), classes(after, 500, 1)
    labels = np.array(["b", "c", "a"])[y] if knowledge in ("labels", "both") else None

    def found(target):
        domains = Domains(nearest_class if knowledge in ("model", "both") else None)
        return domains.update(source, target, source_labels=labels).preflight()

    # The gap of the means has a square of 8 or 12.
    assert found(target).nuisance.trace < (2 if knowledge == "none" else 0.5)
    assert knowledge == "none" or found(target).outcome == "shares"
    offset = np.array([0, 0, 0, 2, 2, 0, 0, -2])
    assert distance(found(target + offset).nuisance, np.outer(offset, offset)) < 0.3


def test_pseudo_labels_find_a_shift_that_differs_between_classes():
    (source, _), (target, y) = classes(None, 600, 0), classes(None, 600, 1)
    target[:, 4] += np.array([0.9, -0.9, 0])[y]
    target[:, 5] += 0.5
    assert dense(Domains(nearest_class).update(source, target).nuisance())[4, 4] == pytest.approx(0.54, abs=0.2)
    assert dense(Domains().update(source, target).nuisance())[4, 4] < 0.3


def test_a_table_is_matched_by_name_and_reaches_the_model_as_a_table():
    frame = pytest.importorskip("pandas").DataFrame
    (source, _), (target, _), names = classes(None, 100, 0), classes(None, 80, 1), list("abcdefgh")

    class Classifier:
        def predict(self, table):
            return table[["a", "b", "c"]].idxmax(axis=1)

    tables = frame(source, columns=names), frame(target + 1, columns=names)[names[::-1]]
    found = Domains(Classifier()).update(*tables).nuisance()
    assert dense(found) == pytest.approx(dense(Domains(nearest_class).update(source, target + 1).nuisance()))
    assert found.columns.names == tuple(names)
    with pytest.raises(InputError, match="another order"):
        Domains().update(tables[0]).merge(Domains().update(target=tables[1]))


def test_a_network_runs_in_evaluation_mode_and_is_left_as_it_was():
    torch = pytest.importorskip("torch", reason="needs the deep extra")
    layers = torch.nn.Flatten(), torch.nn.BatchNorm1d(8), torch.nn.Dropout(0.9), torch.nn.Linear(8, 3, bias=False)
    model = torch.nn.Sequential(*layers)
    model[3].weight.data = torch.eye(3, 8)
    before, state = copy.deepcopy(model.state_dict()), torch.get_rng_state()
    source, target = classes(None, 100, 0)[0], classes(None, 80, 1)[0] + 1
    expected = dense(Domains(nearest_class).update(source, target).nuisance())
    for form in (np.asarray, torch.tensor):
        found = Domains(model).update(*(form(x).reshape(-1, 2, 4) for x in (source, target))).nuisance()
        assert dense(found) == pytest.approx(expected)
    assert all(module.training for module in model.modules()) and torch.equal(state, torch.get_rng_state())
    assert all(map(torch.equal, before.values(), model.state_dict().values()))


X = np.random.default_rng(0).normal(size=(20, 4))


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        (lambda d: d.update(X, np.where(X > 1, np.nan, X)), "the target has a NaN"),
        (lambda d: d.update(X, X[:, :3]), r"target has shape \(3,\)"),
        (lambda d: d.update(X, X[0]), "one sample a row"),
        (lambda d: d.update(X, X, source_labels=np.arange(20)), "label all or none"),
        (lambda d: d.update(X, X, source_labels=[0, 1]), "each of the 20 samples"),
        (lambda d: d.update(), "rows of the source"),
        (lambda d: d.merge(d), "itself"),
        (lambda d: d.merge(Domains(keep=10)), "made alike"),
        (lambda d: d.merge(Domains().update(X[:, :3])), "3 features"),
        (lambda d: d.nuisance(), "5 rows of the target"),
        (lambda d: Domains("model"), "fitted classifier"),
        (lambda d: Domains(lambda x: x @ np.ones(5)).update(X), "the model fails"),
        (lambda d: Domains(lambda x: 1).update(X), "the model's output"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(act, cause):
    domains = Domains().update(X, X[:5])
    before = pickle.dumps(domains.summary)
    with pytest.raises(InputError, match=cause):
        act(domains)
    assert pickle.dumps(domains.summary) == before


def test_the_command_estimates_from_two_files(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    source, target, truth = drifted(d=4)
    np.savetxt("a.csv", np.column_stack([source, source[:, 0] ** 2]), delimiter=",", header="p,q,r,s,t", comments="")
    np.savetxt("b.csv", target[:, ::-1], delimiter=",", header="s,r,q,p", comments="")
    line = "estimate a.csv b.csv --unpaired --ignore t --json --out n.safetensors"
    assert estimate.main(_parser().parse_args(line.split())) == 0
    found, saved = json.loads(capsys.readouterr().out), Nuisance.load("n.safetensors")
    assert (found["source_rows"], found["target_rows"], found["preflight"]["passed"]) == (500, 400, True)
    assert distance(saved, truth) < 0.25 and saved.columns.names == tuple("pqrs")


def test_the_example_in_the_manual_passes(write):
    (code,) = blocks(ROOT / "docs" / "unpaired.md", "python")
    runpy.run_path(str(write(code, "example.py")))
