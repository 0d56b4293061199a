"""Tables that are plainly not pairs are refused, and true pairs pass however large the shift."""

import pickle

import numpy as np
import pytest
from scipy import sparse

from matchproof import InputError, Nuisance, preflight
from matchproof.cli import main
from matchproof.estimators import Augmentations, ClassMeans, Deltas, Increments, Pairs, Residuals, Styles
from matchproof.numerics.estimation.pairing.checks import require_pairs
from matchproof.numerics.estimation.summaries.ranks import ranks


def table(rng, count=120, d=12):
    """Correlated columns in unlike units, far from zero."""
    mixing = np.eye(d) + np.random.default_rng(d).standard_normal((d, d)) / (2 * d**0.5)
    return (rng.standard_normal((count, d)) @ mixing + 3) * np.geomspace(0.1, 100, d)


def noise(rng, x, size=0.2):
    return size * x.std(axis=0) * rng.standard_normal(x.shape)


def low_rank(rng, x, size):
    return size * x.std(axis=0) * (rng.standard_normal((len(x), 2)) @ rng.standard_normal((2, x.shape[1])))


SHIFTS = {
    "noise": lambda rng, x: x + noise(rng, x, rng.choice([1, 3, 30])),
    "heavy tails": lambda rng, x: x + x.std(axis=0) * rng.standard_cauchy(x.shape),
    "low rank": lambda rng, x: x + low_rank(rng, x, rng.choice([3, 1e4])),
    "some columns": lambda rng, x: x + noise(rng, x, 1e3) * (np.arange(x.shape[1]) % 3 > 0),
    "offset": lambda rng, x: x + 1e6,
    "negated": lambda rng, x: noise(rng, x) - x,
    "signs": lambda rng, x: x * rng.choice([-1, 1], x.shape),
    "masked": lambda rng, x: x * (rng.random(x.shape) < 0.3),
    "erased": lambda rng, x: 0 * x,
    "all but one column drawn again": lambda rng, x: np.c_[x[:, 0], table(rng, *x.shape)[:, 1:]] if len(x) > 99 else x,
}


@pytest.mark.parametrize("shift", SHIFTS)
def test_true_pairs_pass(shift):
    rng = np.random.default_rng(0)
    for shape in [(2, 3), (9, 1), (300, 1), (200, 2), (12, 12), (150, 12), (10, 200), (60, 200)] * 2:
        x = table(rng, *shape)
        require_pairs(x, SHIFTS[shift](rng, x))


def test_pairs_pass_that_were_mixed_or_moved_or_that_follow_one_slow_signal():
    rng = np.random.default_rng(0)
    x, images = rng.standard_normal((200, 12)), rng.random((30, 3, 40, 40))
    require_pairs(x, x @ np.linalg.qr(rng.standard_normal((12, 12)))[0])
    require_pairs(images, images[..., ::-1])
    smooth = images.cumsum(axis=3) - np.arange(1, 41) / 2
    require_pairs(smooth.reshape(30, -1), smooth[..., ::-1].reshape(30, -1))
    spectra = np.apply_along_axis(np.convolve, 1, rng.standard_normal((100, 66)), np.ones(3), "valid")
    require_pairs(spectra, np.roll(spectra, 2, axis=1))
    signal = np.sin(np.arange(400)[:, None] / [40, 55, 70])
    require_pairs(*(signal + 0.1 * rng.standard_normal((2, 400, 3))))


@pytest.mark.parametrize("shape", [(400, 1), (150, 2), (60, 12), (12, 300)])
def test_two_samples_of_one_source_are_refused(shape):
    rng = np.random.default_rng(0)
    with pytest.raises(InputError, match=r"not pairs.*Domains"):
        Nuisance.from_pairs(table(rng, *shape), table(rng, *shape), rank=1)


def test_a_large_shift_does_not_hide_that_rows_are_unpaired():
    rng = np.random.default_rng(0)
    x, y = table(rng), table(rng)
    with pytest.raises(InputError, match="Domains"):
        require_pairs(x, y + low_rank(rng, y, 100) + 1e3)


@pytest.mark.parametrize("apart", [0.7, 10])
@pytest.mark.parametrize("d", [6, 200])
def test_two_samples_sorted_by_class_are_refused_and_sorted_pairs_are_not(apart, d):
    rng = np.random.default_rng(0)
    x, y = np.repeat(apart * rng.standard_normal((5, d)), 40, axis=0) + rng.standard_normal((2, 200, d))
    require_pairs(x, x + y - y[::-1])
    with pytest.raises(InputError, match="Domains"):
        require_pairs(x, y)


@pytest.mark.parametrize(("ours", "theirs", "sign"), [(30, 50, "-"), (900, 100, r"\+")])
def test_a_row_missing_at_a_different_place_in_each_is_located(ours, theirs, sign):
    rng = np.random.default_rng(0)
    x = table(rng, 1000)
    with pytest.raises(InputError, match=rf"row i {sign} 1 of clean") as caught:
        require_pairs(np.delete(x, ours, axis=0), np.delete(x + low_rank(rng, x, 5) + noise(rng, x), theirs, axis=0))
    ends = [int(word.strip(":")) for word in str(caught.value).split()[8:12:3]]
    assert ends == pytest.approx(sorted([ours, theirs]), abs=2)


def test_a_shuffled_stretch_is_located():
    rng = np.random.default_rng(0)
    x = table(rng, 400)
    y = x + noise(rng, x)
    rng.shuffle(y[200:300])
    with pytest.raises(InputError, match=r"from about row (19|20)\d to row (29|30)\d: a row"):
        require_pairs(x, y)


@pytest.mark.parametrize("d", [2, 12, 1500])
def test_columns_in_another_order_are_refused(d):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((60, d))
    with pytest.raises(InputError, match="columns are not in one order"):
        require_pairs(x, np.roll(x + noise(rng, x), d // 2, axis=1))


def test_columns_that_mark_the_same_class_are_not_taken_for_each_other():
    rng = np.random.default_rng(0)
    marks = np.eye(10)[rng.integers(10, size=150)]
    x, y = (marks @ (4.0 * (rng.random((10, 400)) < 0.005) + np.eye(10, 400) * 4) for _ in "xy")
    require_pairs(x + rng.standard_normal(x.shape), y + rng.standard_normal(x.shape))


def test_a_large_shift_does_not_hide_that_columns_are_in_another_order():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((150, 40))
    with pytest.raises(InputError, match="columns are not in one order"):
        require_pairs(x, (x + low_rank(rng, x, 100))[:, rng.permutation(40)])


def test_two_exchanged_columns_are_named():
    rng = np.random.default_rng(0)
    x = table(rng)
    with pytest.raises(InputError, match="column 3 of shifted follows column 4 of clean"):
        require_pairs(x, (x + noise(rng, x))[:, [0, 1, 2, 4, 3, *range(5, 12)]])


def test_a_transposed_table_is_refused():
    rng = np.random.default_rng(0)
    x, square = table(rng), rng.standard_normal((20, 20))
    for clean, shifted in ((x, x.T), (x.T, (x + noise(rng, x)).T), (square, square.T + noise(rng, square))):
        with pytest.raises(InputError, match="transpose"):
            Nuisance.from_pairs(clean, shifted, rank=1)


@pytest.mark.parametrize("size", [1, 4, 32])
def test_small_batches_add_up_their_evidence(size):
    rng = np.random.default_rng(0)
    x, other = table(rng, 160, 4), table(rng, 160, 4)
    y = x + low_rank(rng, x, 30) + noise(rng, x)

    def streamed(shifted):
        estimator = Pairs()
        for start in range(0, 160, size):
            estimator.update(x[start : start + size], shifted[start : start + size])
        return estimator

    assert streamed(y).nuisance().trace == pytest.approx(np.square(y - x).sum() / 160)
    for shifted in (other, np.roll(x, 1, axis=0), x[:, ::-1]):
        with pytest.raises(InputError, match=r"not pairs|not in one order"):
            streamed(shifted)


def test_merges_add_up_their_evidence():
    rng, merged = np.random.default_rng(0), Pairs()
    parts = [Pairs().update(table(rng, 4), table(rng, 4)) for _ in range(20)]
    with pytest.raises(InputError, match="Domains"):
        for part in parts:
            before = merged.samples
            merged.merge(part.summary)
    assert 4 <= merged.samples == before


@pytest.mark.parametrize("fault", [lambda y: y[::-1], lambda y: np.roll(y, 1, axis=0), lambda y: y[:, ::-1]])
def test_a_bad_batch_after_good_ones_is_refused_and_changes_nothing(fault):
    rng = np.random.default_rng(0)
    x = table(rng, 540)
    y = x + noise(rng, x, 0.5)
    estimator = Pairs().update(x[:500], y[:500])
    before = pickle.dumps(estimator.summary)
    with pytest.raises(InputError):
        estimator.update(x[500:], fault(y[500:]))
    assert pickle.dumps(estimator.summary) == before
    assert estimator.update(x[500:], y[500:]).samples == 540


def test_the_command_refuses_and_names_the_files(tmp_path, capsys, monkeypatch):
    rng = np.random.default_rng(0)
    monkeypatch.chdir(tmp_path)
    np.savetxt("clean", x := table(rng))
    for rows, cause in ((table(rng), "--unpaired"), (x[:, ::-1], "column 1 of other follows column 12 of clean")):
        np.savetxt("other", rows)
        assert main(["estimate", "clean", "other", "--out", "n"]) == 2
        assert cause in capsys.readouterr().err and not (tmp_path / "n").exists()
    np.savetxt("other", (rows := table(rng, 90)) + low_rank(rng, rows, 3))
    assert main(["estimate", "clean", "other", "--unpaired", "--out", "n"]) == 0
    assert Nuisance.load("n").columns.means == pytest.approx(x.mean(axis=0))


@pytest.mark.parametrize("library", ["scipy", "torch"])
def test_sparse_input_is_refused(library):
    x, tags = np.eye(4), [0, 0, 1, 1]
    s = sparse.csr_array(x) if library == "scipy" else pytest.importorskip("torch").eye(4).to_sparse()
    attempts = [
        lambda: Nuisance.from_pairs(s, s, rank=1),
        lambda: Nuisance.from_factor(s),
        lambda: Nuisance.from_matrix(s),
        lambda: Nuisance.from_pairs(x, 2 * x, rank=1).for_inputs(s),
        lambda: preflight(s),
        lambda: Pairs().update(x, s),
        lambda: Deltas().update(s),
        lambda: Styles().update(s, s),
        lambda: Augmentations(lambda _: s).update(x),
        lambda: ClassMeans().update(x, tags, s, tags),
        lambda: Residuals().update(s, tags),
        lambda: Increments().update([s, s]),
    ]
    for attempt in attempts:
        with pytest.raises(InputError, match="dense"):
            attempt()


def test_equal_entries_share_their_ranks():
    assert ranks(np.array([[5.0, 1], [2, 1], [5, 1], [9, 0]])).tolist() == [[1.5, 2], [0, 2], [1.5, 2], [3, 0]]
