"""A nuisance keeps its columns' names and units, and follows the inputs that a model really gets."""

import json
import pickle

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import save_file

from matchproof import InputError, Nuisance, preflight
from matchproof.cli import main
from matchproof.estimators import Augmentations, Block, ClassMeans, Deltas, Increments, Pairs, Residuals, Styles

pd = pytest.importorskip("pandas")
datasets = pytest.importorskip("sklearn.datasets", reason="needs the sklearn extra")

from sklearn import preprocessing
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from matchproof.sklearn import MatchedLogisticRegression, MatchedRidge, SoftMetric

WINE = datasets.load_wine()
ORDER = np.random.default_rng(0).permutation(178)
X, LABELS, NAMES = WINE.data[ORDER], WINE.target[ORDER], tuple(WINE.feature_names)
W = np.random.default_rng(1).standard_normal((2, 13)) * X.std(axis=0)
Y = X + np.random.default_rng(2).standard_normal((178, 2)) @ W
RAW = Nuisance.from_pairs(X[:100], Y[:100], rank=2)
STANDARD = preprocessing.scale(X)
TURNED = list(np.random.default_rng(3).permutation(NAMES))


def dense(nuisance):
    return nuisance.factor @ nuisance.factor.T + (0 if nuisance.diagonal is None else np.diag(nuisance.diagonal))


def frame(rows, names=NAMES):
    return pd.DataFrame(rows, columns=NAMES)[list(names)]


def shifted(rows, rng):
    return rows + np.multiply.outer(rng.standard_normal(len(rows)), rng.normal(0, rows.std(axis=0) / 2))


def scales_used(before, after):
    return np.linalg.norm(before.factor, axis=1) / np.linalg.norm(after.factor, axis=1)


def test_every_way_to_estimate_keeps_the_columns_through_the_algebra_and_the_file(tmp_path):
    streamed = Pairs(rank=2).update(frame(X[:1]), frame(Y[:1])).update(X[1:40], Y[1:40])
    streamed.merge(pickle.loads(pickle.dumps(Pairs(rank=2).update(X[40:], Y[40:]).summary)))
    whole = Nuisance.from_pairs(frame(X), frame(Y), rank=2)
    whole.save(tmp_path / "n")
    derived = [2 * whole, whole.truncated(1), Nuisance.isotropic(13) + whole, sum([whole, whole])]
    derived += [whole.reallocated(rule) for rule in ("proportional", "projector", "water-filling")]
    for found in (
        streamed.nuisance(),
        preflight(Y - X, inputs=frame(X)).nuisance,
        Nuisance.load(tmp_path / "n"),
        *derived,
    ):
        assert found.columns.names == NAMES
        assert found.columns.means == pytest.approx(X.mean(axis=0))
        assert found.columns.scales == pytest.approx(X.std(axis=0))
    assert Nuisance.from_factor(W.T).columns is None


@pytest.mark.parametrize("count", [1, 8, 64])
@pytest.mark.parametrize(
    "scaler",
    [preprocessing.StandardScaler(), preprocessing.MinMaxScaler(), preprocessing.StandardScaler(with_mean=False)],
    ids=["standard", "min-max", "deviations"],
)
def test_a_first_batch_reveals_the_scaler_and_it_is_applied_once(scaler, count):
    rows = scaler.fit(X[:100]).transform(X)
    found = RAW.for_inputs(rows[100 : 100 + count])
    assert scales_used(RAW, found) == pytest.approx(X.std(axis=0) / rows.std(axis=0))
    assert found.for_inputs(rows[:count]) is found.for_inputs(rows) is found


def test_units_that_only_the_rows_determine():
    one = np.where(np.arange(13) == 3, 1000, 1)
    for factors in (one, 1 / one, np.geomspace(1e-3, 1e3, 13), np.full(13, 10)):
        assert scales_used(RAW, RAW.for_inputs(X[100:164] * factors)) == pytest.approx(1 / factors, rel=0.25)
    standard = Nuisance.from_pairs(STANDARD, STANDARD + (Y - X) / X.std(axis=0), rank=2)
    assert scales_used(standard, standard.for_inputs(X[:64])) == pytest.approx(1 / X.std(axis=0), rel=0.25)
    with pytest.raises(InputError, match=r"column 12 is about .* too few rows.*as_is"):
        standard.for_inputs(X[:1])


@pytest.mark.parametrize("count", [1, 16])
def test_pixels_follow_a_division_by_255_and_a_normalisation_by_channel(count):
    rng, photo = np.random.default_rng(0), datasets.load_sample_image("china.jpg")[::8, ::8].transpose(2, 0, 1)
    images = np.array([photo[:, i : i + 20, j : j + 20] for i, j in rng.integers([30, 60], size=(80, 2))], dtype=float)
    raw = Nuisance.from_pairs(images[:64], shifted(images[:64], rng), rank=1)
    batch = images[64 : 64 + count]
    assert raw.for_inputs(batch) is raw.for_inputs(0.7 * batch + rng.normal(0, 20, batch.shape)) is raw
    unit = raw.for_inputs(batch / 255)
    assert scales_used(raw, unit) == pytest.approx(255, rel=0.3)
    means, spreads = (f(images, axis=(0, 2, 3), keepdims=True) for f in (np.mean, np.std))
    normalised = unit.for_inputs((images[64:] - means) / spreads)
    assert np.median(scales_used(raw, normalised)) == pytest.approx(spreads.mean(), rel=0.2)


STORED = {
    "wine": X,
    "standardised": STANDARD,
    "digits": datasets.load_digits().data[:178],
    "Cauchy": np.random.default_rng(0).standard_cauchy((178, 6)),
    "log-normal": np.random.default_rng(0).lognormal(0, 2, (178, 6)),
    "constant columns": np.c_[X[:, :3], np.ones(178), np.zeros(178)],
}


@pytest.mark.parametrize("name", STORED)
def test_rows_in_the_stored_units_change_nothing(name):
    rng, rows = np.random.default_rng(4), STORED[name]
    nuisance, rest, spreads = Nuisance.from_pairs(rows[:100], shifted(rows[:100], rng), rank=1), rows[100:], rows.std(0)
    batches = [
        rest,
        rest[LABELS[100:] == 2],
        shifted(rest, rng),
        rest + 2 * spreads * rng.standard_normal(rest.shape),
        rest + 4 * spreads,
        rest * (rng.random(rest.shape) < 0.5),
        np.zeros_like(rest),
        np.where(rng.random(rest.shape) < 0.05, np.nan, rest),
    ]
    assert all(nuisance.for_inputs(batch[:count]) is nuisance for batch in batches for count in (1, 16))


def test_pairs_from_one_class_of_a_standardised_table_are_not_standardised_again():
    rows = STANDARD[LABELS == 0]
    nuisance = Nuisance.from_pairs(rows, shifted(rows, np.random.default_rng(0)), rank=1)
    assert nuisance.for_inputs(STANDARD) is nuisance.for_inputs(STANDARD[:32]) is nuisance


def test_the_explicit_ways_are_final(tmp_path):
    both, spreads = RAW + Nuisance.isotropic(13), X[:100].std(axis=0)
    both.standardised().save(tmp_path / "n")
    for found in (both.standardised(), both.rescaled(spreads), Nuisance.load(tmp_path / "n")):
        assert dense(found) == pytest.approx(dense(both) / np.outer(spreads, spreads))
        assert found.for_inputs(X) is found
    by_hand = Nuisance.from_factor(RAW.factor / spreads[:, None])
    assert by_hand.for_inputs(STANDARD) is by_hand
    assert np.array_equal(RAW.as_is().for_inputs(STANDARD).factor, RAW.factor)


def test_a_direction_that_a_wide_columns_noise_crowded_out_returns_with_the_units(tmp_path):
    rng = np.random.default_rng(0)
    direction = np.r_[np.ones(4), np.zeros(9)]
    deltas = (rng.standard_normal((178, 1)) * direction + 0.1 * rng.standard_normal((178, 13))) * X.std(axis=0)
    preflight(deltas, inputs=X).nuisance.save(tmp_path / "n")
    estimates = [Nuisance.load(tmp_path / "n"), Nuisance.from_pairs(X, X + deltas, rank=1)]
    estimates += [Pairs(rank=1).update(X, X + deltas).nuisance(), Pairs().update(X, X + deltas).nuisance().truncated(1)]
    for raw in estimates:
        assert np.abs(raw.basis()[12]) == pytest.approx([1], abs=0.01)
        assert dense((4 * raw).for_inputs(STANDARD[:16])) == pytest.approx(4 * np.outer(direction, direction), abs=0.7)


def test_a_dataframe_reorders_the_nuisance_by_name():
    named, order = Nuisance.from_pairs(frame(X), frame(Y), rank=2), [NAMES.index(name) for name in TURNED]
    assert np.array_equal(named.for_inputs(frame(X[:8], TURNED)).factor, named.factor[order])
    found = named.for_inputs(frame(STANDARD[:8], TURNED))
    assert found.factor == pytest.approx((named.factor / X.std(axis=0)[:, None])[order])
    assert dense(named + named.for_inputs(frame(X, TURNED))) == pytest.approx(2 * dense(named))
    with pytest.raises(InputError, match=r"lacks \['ash'\] and also has \['soot'\]"):
        named.for_inputs(frame(X).rename(columns={"ash": "soot"}))


UPDATES = {
    "Pairs": (lambda: Pairs(centre=True), lambda x, y, tags: (x, y)),
    "Styles": (Styles, lambda x, y, tags: (x, y)),
    "ClassMeans": (ClassMeans, lambda x, y, tags: (x, tags, y, tags)),
    "Deltas": (Deltas, lambda x, y, tags: (x,)),
    "Residuals": (Residuals, lambda x, y, tags: (x, tags)),
    "Augmentations": (lambda: Augmentations(np.sqrt), lambda x, y, tags: (x,)),
    "Increments": (Increments, lambda x, y, tags: ([x, y],)),
}


@pytest.mark.parametrize("name", UPDATES)
@pytest.mark.parametrize("labels", [NAMES, range(13)], ids=["named", "numbered"])
def test_dataframes_are_matched_by_name_within_a_batch_and_across_batches(name, labels):
    (make, arguments), rng = UPDATES[name], np.random.default_rng(0)
    plain, named, other = make(), make(), make()
    for k, rows in enumerate((slice(0, 60), slice(60, 120), slice(120, None))):
        plain.update(*arguments(X[rows], Y[rows], LABELS[rows]))
        x, y = (pd.DataFrame(side[rows], columns=labels).iloc[:, rng.permutation(13)] for side in (X, Y))
        apart = k == 2 and labels is NAMES
        (other if apart else named).update(*arguments(x if k else x[list(labels)], y, LABELS[rows]))
    assert dense(named.merge(other).nuisance()) == pytest.approx(dense(plain.nuisance()), abs=1e-6)


def test_names_match_whatever_their_case_and_a_common_ending():
    after = frame(Y[:100], TURNED).rename(columns=lambda name: f"{name.upper()} shifted")
    assert dense(Nuisance.from_pairs(frame(X[:100]), after, rank=2)) == pytest.approx(dense(RAW))


@pytest.mark.parametrize("kind", [MatchedRidge, MatchedLogisticRegression, SoftMetric])
def test_scikit_learn_matches_the_shifted_columns_and_checks_the_rows(kind):
    x, y = (side / X.std(axis=0) for side in (X, Y))
    found = kind(rank=2).fit(frame(x), LABELS, X_shifted=frame(y, TURNED)).nuisance_
    assert dense(found) == pytest.approx((y - x).T @ (y - x) / 178)
    order = [NAMES.index(name) for name in TURNED]
    assert np.array_equal(kind(found).fit(frame(x, TURNED), LABELS).nuisance_.factor, found.factor[order])
    with pytest.raises(InputError, match="Domains"):
        kind().fit(x, LABELS, X_shifted=y[::-1])


def test_wine_from_files_to_a_model_that_standardises(tmp_path):
    paths = [str(tmp_path / name) for name in ("clean.csv", "shifted.csv", "n.safetensors")]
    frame(X[:100]).to_csv(paths[0], index=False)
    frame(X[:100] + 2 * (Y - X)[:100], TURNED).to_csv(paths[1], index=False)
    assert main(["estimate", *paths[:2], "--out", paths[2]]) == 0
    saved = Nuisance.load(paths[2])
    assert saved.columns.names == NAMES
    deployed = np.tile(X[100:], (10, 1)) + 2 * np.random.default_rng(5).standard_normal((780, 2)) @ W

    def score(model):
        pipeline = make_pipeline(preprocessing.StandardScaler(), model).fit(X[:100], LABELS[:100])
        return pipeline.score(deployed, np.tile(LABELS[100:], 10))

    by_hand = Nuisance.from_factor(saved.factor / X[:100].std(axis=0)[:, None])
    assert score(MatchedLogisticRegression(saved)) == score(MatchedLogisticRegression(by_hand))
    assert score(MatchedLogisticRegression(saved)) > score(LogisticRegression()) + 0.05


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: RAW.for_inputs(X[:, 1:]), r"13 features, but the inputs have shape \(178, 12\)"),
        (lambda: RAW.for_inputs(X[:8, ::-1]), "column 0 has the values of its column 12"),
        (lambda: RAW.for_inputs([["a"] * 13]), "real numbers"),
        (lambda: RAW + RAW.standardised(), "only one was estimated on inputs standardised"),
        (lambda: RAW.for_inputs(PCA().fit_transform(STANDARD)), "principal components"),
        (lambda: RAW.for_inputs(STANDARD[:, np.random.default_rng(0).permutation(13)]), "not correlated as its own"),
        (lambda: RAW.for_inputs(np.random.default_rng(0).normal(5e4, 1e3, (64, 13))), "other features"),
        (lambda: RAW.rescaled([1, 2]), "one positive number, or 13"),
        (lambda: RAW.rescaled(0), "positive"),
        (lambda: Nuisance.isotropic(2).standardised(), "rescaled"),
        (lambda: Pairs().update(frame(X), frame(Y, NAMES[1:])), r"shifted .* lacks \['alcohol'\]"),
        (lambda: Block([0]).update(frame(X)).merge(Block([0]).update(frame(X, TURNED))), "different orders"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_named(attempt, cause):
    with pytest.raises(InputError, match=cause):
        attempt()


def test_a_damaged_record_of_columns_is_refused(tmp_path):
    RAW.save(tmp_path / "n")
    with safe_open(tmp_path / "n", framework="numpy") as file:
        about, tensors = file.metadata(), {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    assert about["format_version"] == "1"
    damages = [({"columns": text}, {}) for text in ("{", "[]", json.dumps({"names": ["a"], "rows": 9, "settled": 0}))]
    damages += [({}, {"column_scales": scales}) for scales in (np.ones(2), -np.ones(13), np.full(13, np.nan))]
    for keys, parts in [*damages, ({}, {"column_watched": np.arange(13.0) + 1})]:
        save_file(tensors | parts, tmp_path / "bad", about | keys)
        with pytest.raises(InputError, match="damaged record"):
            Nuisance.load(tmp_path / "bad")


@pytest.mark.parametrize("count", [8, 64])
@pytest.mark.parametrize("is_sparse", [False, True], ids=["embeddings", "ReLU features"])
def test_wide_features_of_one_scale_show_a_scaler_together(count, is_sparse):
    rng = np.random.default_rng(0)
    x = 0.2 * rng.normal(size=(600, 300)) + 0.1 * rng.normal(size=300)
    x = np.maximum(x - 0.1, 0) if is_sparse else x
    clean, rest = x[:400], x[400 : 400 + count]
    nuisance = Nuisance.from_pairs(clean, clean + 0.05 * rng.normal(size=(400, 1)) * x.std(axis=0), rank=1)
    changes = [(10 * rest, 0.1), (rest / 4, 4), ((rest - x.mean(axis=0)) / x.std(axis=0), x.std(axis=0))]
    for rows, scales in changes:
        ratios = nuisance.for_inputs(rows).factor[:, 0] * scales / nuisance.factor[:, 0]
        assert np.quantile(np.abs(np.log(ratios)), 0.9) < 0.25
    for rows in (rest, 1.5 * rest, rest + 0.5 * rng.normal(size=rest.shape)):
        assert nuisance.for_inputs(rows) is nuisance
