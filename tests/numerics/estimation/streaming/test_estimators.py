"""Each streaming estimator against its dense formula, and the algebra and file of a nuisance."""

import math
import pickle
import tracemalloc

import numpy as np
import pytest
from places import STORED
from safetensors.numpy import save_file
from scipy.optimize import minimize

from matchproof import InputError, Nuisance
from matchproof.estimators import (
    Augmentations,
    Block,
    ClassMeans,
    Deltas,
    Increments,
    Isotropic,
    Pairs,
    Residuals,
    Styles,
)
from matchproof.numerics import arrays

RNG = np.random.default_rng(0)
# Of rank 5 in 90 dimensions, and off centre.
X, Y = np.cumsum(RNG.standard_normal((2, 240, 5)) + 0.5, axis=0) @ RNG.standard_normal((5, 90))
TAGS = np.arange(240) % 4
H = X.reshape(-1, 4, 90)
W = RNG.standard_normal((6, 3))
MASK = np.arange(90) % 9 == 0


def dense(nuisance):
    return nuisance.factor @ nuisance.factor.T + (0 if nuisance.diagonal is None else np.diag(nuisance.diagonal))


def moment(rows):
    return rows.T @ rows / len(rows)


def cut(matrix, rank):
    top = np.linalg.eigh(matrix)[1][:, -rank:]
    return top @ top.T @ matrix


def means(x, tags):
    return np.array([x[tags == k].mean(axis=0) for k in range(4)])


def close(a, b):
    return np.abs(a - b).max() <= 1e-9 * np.abs(b).max()


STYLE = moment(np.vstack([Y - X, X]))
CASES = {
    "D1, paired": (lambda: Pairs(rank=3, sketch=6), (X, Y), cut(moment(Y - X), 3)),
    "D1, class means": (ClassMeans, (X, TAGS, Y, TAGS[::-1]), moment(means(Y, TAGS[::-1]) - means(X, TAGS))),
    "D2": (Isotropic, (X,), np.mean(X**2) * np.eye(90)),
    "D2, per feature": (lambda: Isotropic(per_feature=True, centre=True), (X,), np.diag(X.var(axis=0, ddof=1))),
    "D3": (lambda: Augmentations([lambda x: x.__imul__(3), lambda x: x + 1]), (X,), (4 * moment(X) + 1) / 2),
    "D4": (lambda: Pairs(centre=True, sketch=5), (X, Y), np.cov((Y - X).T)),
    "D5": (lambda: Block(MASK), (X,), np.cov((X * MASK).T)),
    "D6, increments": (Increments, (H,), moment(np.diff(H, axis=1).reshape(-1, 90))),
    "D6, residuals": (Residuals, (X, TAGS), moment(X - means(X, TAGS)[TAGS]) * 240 / 236),
    "D7, deltas": (Deltas, (X.reshape(-1, 9, 10),), moment(X)),
    "D7, style": (
        lambda: Styles(rank=2),
        (X, np.stack([Y, 2 * X], axis=1)),
        0.9 * cut(STYLE, 2) + 0.1 * np.trace(STYLE) / 90 * np.eye(90),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_whole_streamed_and_merged_all_give_the_dense_formula(name, monkeypatch):
    make, data, expected = CASES[name]
    streamed, merged = make(), make()
    for rows in (slice(0, 1), slice(1, 1), slice(1, 23), slice(23, None)):
        streamed.update(*(part[rows] for part in data))
        merged.merge(pickle.loads(pickle.dumps(make().update(*(part[rows] for part in data)).summary)))
    monkeypatch.setattr(arrays, "CHUNK", 5000)
    for estimator in (make().update(*data), streamed, merged):
        assert close(dense(estimator.nuisance()), expected)
        assert estimator.error == 0


@pytest.mark.parametrize("order", ["mixed", "late"])
def test_beyond_the_sketch_the_error_is_within_both_bounds(order):
    rows = np.random.default_rng(1).standard_normal((600, 60)) / np.arange(1, 61)
    if order == "late":
        # A direction that comes in small pieces, after the sketch is full of larger ones.
        rows = np.vstack([np.eye(60)[:16] * 5, np.tile(np.eye(60)[-1], (584, 1)) + rows[16:] / 10])
    estimator = Deltas(sketch=16).update(rows[:250]).merge(Deltas(sketch=16).update(rows[250:]))
    kept = estimator.summary.sketch.rows
    missed, spectrum = np.linalg.eigvalsh(moment(rows) - kept.T @ kept / 600), np.linalg.eigvalsh(moment(rows))[::-1]
    assert missed[0] > -1e-12
    assert estimator.error / 10 < missed[-1] <= estimator.error <= min(spectrum[k:].sum() / (9 - k) for k in range(9))
    assert np.linalg.norm(dense(estimator.nuisance()) - moment(rows), 2) <= estimator.error + spectrum[16]


def test_memory_is_the_sketch_however_long_the_stream():
    rows, peaks = np.random.default_rng(2).standard_normal((8, 5000)), []
    for batches in (4, 40):
        tracemalloc.start()
        estimator = Deltas(rank=4, sketch=8, centre=True)
        for k in range(batches):
            estimator.update(np.roll(rows, k, axis=1))
        estimator.nuisance()
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.1 * peaks[0] < 100 * 5000 * 8


@pytest.mark.parametrize("centre", [False, True])
def test_a_half_life_weighs_each_sample_by_its_age_whatever_the_batches(centre):
    weights, estimator = 0.5 ** (np.arange(240)[::-1] / 30), Deltas(half_life=30, centre=centre, sketch=6)
    for part in np.split(X, [1, 50, 57]):
        estimator.update(part)
    expected = np.cov(X.T, aweights=weights) if centre else X.T * weights @ X / weights.sum()
    assert close(dense(estimator.nuisance()), expected)


def test_a_half_life_follows_a_nuisance_that_turns():
    following, plain = Deltas(rank=1, half_life=20), Deltas(rank=1)
    for direction, count in ((np.eye(4)[0], 50_000), (np.eye(4)[1], 100)):
        for estimator in (following, plain):
            estimator.update(np.tile(direction, (count, 1)))
    assert [np.abs(estimator.nuisance().basis()).argmax() for estimator in (following, plain)] == [1, 0]


def test_increments_skip_padding_and_changes_of_label():
    padded = H[:3].copy()
    padded[1, 2:] = np.nan
    expected = moment(np.vstack([H[0, 1] - H[0, 0], H[0, 3] - H[0, 2], H[1, 1] - H[1, 0], np.diff(H[2], axis=0)]))
    labels = [[0, 0, 1, 1], [5, 5, -1, -1], [2, 2, 2, 2]]
    assert close(dense(Increments().update(padded, lengths=[4, 2, 4], labels=labels).nuisance()), expected)
    assert close(dense(Increments().update([H[0, :2], H[0, 2:], H[1, :2], H[2]]).nuisance()), expected)


def test_bytes_do_not_wrap_and_a_large_mean_does_not_cancel():
    dark, light = np.zeros((2, 3), np.uint8), np.full((2, 3), 200, np.uint8)
    assert Pairs().update(light, dark).nuisance().trace == pytest.approx(3 * 200**2)
    estimator = Deltas(centre=True).update(X[:100, :4] + 1e8).update(X[100:, :4] + 1e8)
    assert dense(estimator.nuisance()) == pytest.approx(np.cov(X[:, :4].T), rel=1e-6)


def test_a_bad_batch_leaves_the_estimate_as_it_was(monkeypatch):
    monkeypatch.setattr(arrays, "CHUNK", 900)
    estimator, bad = Deltas().update(X), Y.copy()
    bad[200, 7] = np.nan
    with pytest.raises(InputError, match=r"NaN.*\(200, 7\)"):
        estimator.update(bad)
    assert close(dense(estimator.nuisance()), moment(X))


def test_a_class_in_one_domain_is_left_out_with_a_warning():
    estimator = ClassMeans().update(X, TAGS, Y[TAGS < 3], TAGS[TAGS < 3])
    with pytest.warns(UserWarning, match="such as 3"):
        assert close(dense(estimator.nuisance()), moment((means(Y, TAGS) - means(X, TAGS))[:3]))


def test_nuisances_add_scale_and_truncate():
    a, b = Nuisance.from_factor(W), Nuisance.from_factor(W[::-1, :1], diagonal=np.arange(6))
    assert close(dense(sum([np.float64(2) * a, b * 0.5, b])), 2 * dense(a) + 1.5 * dense(b))
    assert close(dense((a + a).truncated(2)), 2 * cut(dense(a), 2))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_dense_matrix_keeps_its_rank_through_rounding(dtype):
    found = Nuisance.from_matrix(moment(X.astype(dtype)))
    assert found.factor.shape == (90, 5)
    assert dense(found) == pytest.approx(moment(X), abs=1e-4)
    assert close(dense(Nuisance.from_matrix(np.diag([1e8, 1, 0]))), np.diag([1e8, 1, 0]))


@pytest.mark.parametrize(
    ("nuisance", "v"),
    [
        (Nuisance.from_factor(W), np.arange(6.0)),
        (Nuisance.from_factor(np.zeros((6, 0)), diagonal=np.arange(6)), np.arange(6.0) - 2),
        (Nuisance.from_factor(W, diagonal=2), None),
    ],
    ids=["factor", "diagonal", "both"],
)
def test_water_filling_has_the_least_drift_among_the_same_directions(nuisance, v):
    s = dense(nuisance)
    axes, signal = np.linalg.eigh(s)[1], np.eye(6) if v is None else v[:, None]

    def drift(a):
        w = np.linalg.solve(np.eye(6) + 2 * 0.7 * a, signal)
        return np.trace(w.T @ s @ w)

    budget = {"type": "eq", "fun": lambda mu: mu.sum() - 3}
    best = minimize(lambda mu: drift(axes * mu @ axes.T), np.full(6, 0.5), bounds=[(0, 3)] * 6, constraints=budget)
    found = nuisance.reallocated("water-filling", trace=3, signal=v, lam=0.7)
    assert (found.trace, drift(dense(found))) == pytest.approx((3, best.fun), rel=1e-5)
    assert best.fun < 0.995 * drift(dense(nuisance.reallocated("proportional", trace=3)))


@pytest.mark.parametrize(("diagonal", "rank"), [(None, 3), ([0, 0, 2, 0, 0, 0], 4), (1, 6)])
def test_the_projector_has_the_same_range_and_equal_shares(diagonal, rank):
    nuisance = Nuisance.from_factor(W, diagonal=diagonal)
    s = dense(nuisance)
    assert close(dense(nuisance.reallocated("projector", trace=rank)), s @ np.linalg.pinv(s, 1e-10))
    assert nuisance.reallocated("projector").trace == pytest.approx(nuisance.trace)


@pytest.mark.parametrize("nuisance", [Nuisance.from_factor(np.asfortranarray(W)), Nuisance.isotropic(3, variance=2)])
def test_a_saved_nuisance_comes_back_bit_for_bit(tmp_path, nuisance):
    nuisance.save(tmp_path / "n.safetensors")
    assert np.array_equal(dense(Nuisance.load(tmp_path / "n.safetensors")), dense(nuisance))


def test_a_file_of_format_1_still_loads():
    found = Nuisance.load(STORED / "nuisance-1.safetensors")
    assert (found.factor.tolist(), found.diagonal.tolist()) == ([[1, 2], [3, 4], [5, 6]], [0, 0.5, 2])


def test_a_failed_save_keeps_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    Nuisance.from_factor(W).save(file := tmp_path / "n.safetensors")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(InputError, match="No space left"):
        Nuisance.isotropic(2).save(file)
    assert (Nuisance.load(file).dimension, list(tmp_path.iterdir())) == (6, [file])


def test_a_file_that_is_not_a_nuisance_is_named(tmp_path):
    ours = {"format": "matchproof.nuisance", "format_version": "1"}
    save_file({"weight": W}, tmp_path / "model")
    save_file({"factor": W}, tmp_path / "newer", ours | {"format_version": "2"})
    save_file({"factor": W * np.nan}, tmp_path / "nan", ours)
    save_file({"factor": W, "later": W}, tmp_path / "extended", ours | {"more": "keys"})
    (tmp_path / "short").write_bytes((tmp_path / "extended").read_bytes()[:-5])
    assert np.array_equal(Nuisance.load(tmp_path / "extended").factor, W)
    causes = {"model": "no nuisance", "newer": "upgrade", "nan": "NaN", "short": "not a whole", "no": "cannot be read"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=f"{name}: .*{cause}"):
            Nuisance.load(tmp_path / name)


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: Pairs().update(X, Y[1:]), "paired rows of one shape"),
        (lambda: Pairs().update(X, X).nuisance(), "every delta is zero"),
        (lambda: Deltas().update(X).update(X[:, 1:]), "89 features, but earlier ones had 90"),
        (lambda: Deltas().update(X[0]), r"x\[None\]"),
        (lambda: Deltas().update(X[:1]).nuisance(), "from 1 sample; pass at least 2"),
        (lambda: Isotropic().nuisance(), "from 0 samples"),
        (lambda: Deltas().update(X * 1e200), "too large"),
        (lambda: Deltas(rank=6).update(X).nuisance(), "span only 5; ask for at most"),
        (lambda: Deltas(rank=91).update(X), "only 90 features"),
        (lambda: Deltas().update(np.ma.masked_equal([[1, 2], [3, 9]], 9)), r"NaN.*\(1, 1\)"),
        (lambda: Deltas(rank=0), "the rank must be a whole number from 1"),
        (lambda: Deltas(rank=8, sketch=4), "sketch must be a whole number from 8"),
        (lambda: Deltas(shrinkage=2), "from 0 to 1"),
        (lambda: Deltas(half_life=math.nan), "half_life"),
        (lambda: Deltas(centre=True).update(np.full((7, 2), 0.1)).nuisance(), "do not vary"),
        (lambda: Deltas().merge(Deltas(centre=True)), "made alike"),
        (lambda: (same := Deltas()).merge(same), "itself"),
        (lambda: Augmentations(lambda x: x[:, 1:]).update(X), "transform 0's output"),
        (lambda: Block([90]).update(X), "no coordinate 90"),
        (lambda: Block([0, 1, 1, 0]), "as booleans"),
        (lambda: Block(MASK[1:]).update(X), "mask has 89"),
        (lambda: Residuals().update(X, range(240)).nuisance(), "no content occurs twice"),
        (lambda: Residuals().update(X, TAGS[1:]), "each of the 240 samples"),
        (lambda: Residuals().update(X[:2], [1, math.nan]), "no value for sample 1"),
        (lambda: ClassMeans().update(X, TAGS, Y, TAGS.astype(str)).nuisance(), "no class occurs in both"),
        (lambda: ClassMeans(rank=5).update(X, TAGS, Y, TAGS).nuisance(), "4 classes span 4"),
        (lambda: Increments().update(X), "sequences, time, features"),
        (lambda: Increments().update(H[:1], lengths=[5]), r"lengths\[0\] is 5"),
        (lambda: Styles().update(np.eye(3, dtype=int), np.eye(3, dtype=int)), "embeddings"),
        (lambda: Nuisance.from_matrix([[1, 2], [2, 1]]), "not positive semidefinite.* -1 to 3"),
        (lambda: Nuisance.from_matrix([[1, 1], [0, 1]]), "not symmetric"),
        (lambda: Nuisance.from_matrix(W), "from_factor"),
        (lambda: Nuisance.from_matrix(W @ W.T, rank=4), "spans only 3"),
        (lambda: Nuisance.from_factor(W) + Nuisance.isotropic(5), "dimensions 6 and 5"),
        (lambda: -1 * Nuisance.from_factor(W), "at least 0"),
        (lambda: Nuisance.from_factor(W).reallocated("cube"), "'water-filling'"),
        (lambda: Nuisance.from_factor(W).reallocated("water-filling", signal=[1]), "6 weights"),
        (lambda: Nuisance.from_factor(W, diagonal=range(6)).reallocated("water-filling"), "diagonal is constant"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_named(attempt, cause):
    with pytest.raises(InputError, match=cause):
        attempt()
