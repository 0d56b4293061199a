"""The pre-flight can say no, and `matchproof estimate` reports it."""

import json

import numpy as np
import pytest
from scipy.stats import binom

from matchproof import InputError, Nuisance, preflight
from matchproof.cli import main
from matchproof.numerics.estimation.preflight import sign_flips

NOISES = {
    "white": lambda rng, size: rng.standard_normal(size),
    "unequal columns": lambda rng, size: rng.standard_normal(size) * np.geomspace(1, 100, size[1]),
    "heavy tails": lambda rng, size: rng.standard_cauchy(size),
    "unequal rows": lambda rng, size: rng.standard_normal(size) * rng.lognormal(size=(size[0], 1)),
    "ties": lambda rng, size: rng.choice([-1, 1], size),
    "skewed": lambda rng, size: rng.exponential(size=size) - 1,
}


def planted(variances, *, count=300, d=20, noise=1.0, seed=0):
    rng = np.random.default_rng(seed)
    basis = np.linalg.qr(rng.standard_normal((d, len(variances))))[0]
    shift = rng.standard_normal((count, len(variances))) * np.sqrt(variances) @ basis.T
    return shift + noise * rng.standard_normal((count, d)), basis


@pytest.mark.parametrize("noise", NOISES)
def test_noise_passes_at_most_one_time_in_twenty_though_the_papers_rule_lets_it_through(noise):
    rng = np.random.default_rng(0)
    found = [preflight(NOISES[noise](rng, (30, 5)), seed=seed) for seed in range(200)]
    assert sum(map(bool, found)) <= 10
    assert sum(each.eigengap == "pass" for each in found) > 80


def test_skewed_noise_does_not_gain_a_mean_when_its_columns_are_scaled():
    noise = np.random.default_rng(0).lognormal(size=(30, 12, 150)) - np.exp(0.5)
    assert sum(map(bool, map(preflight, noise))) <= 2


def test_the_level_is_the_rate_even_where_the_data_are_reduced_first(monkeypatch):
    monkeypatch.setattr(sign_flips, "SIDE", 4)
    monkeypatch.setattr(sign_flips, "ENTRIES", 80)
    rng = np.random.default_rng(1)
    passes = sum(preflight(NOISES["unequal columns"](rng, (40, 9)), level=0.25, seed=k).passed for k in range(300))
    assert binom.ppf(0.001, 300, 0.25) <= passes <= binom.ppf(0.999, 300, 0.25)
    assert preflight(planted([200], d=9)[0]).rank == 1


@pytest.mark.parametrize(
    ("variances", "options"),
    [
        ([3], {}),
        ([1e4, 50, 2], {}),
        ([4] * 8, {}),
        ([9, 9], {"count": 40, "d": 300, "noise": 0.2}),
        ([1, 1e-2, 1e-4, 1e-6], {"d": 5, "noise": 0}),
        ([1] * 9, {"d": 10, "noise": 0.001}),
        ([1] * 50, {"d": 64, "noise": 0}),
        ([9, 4], {"count": 5, "d": 5, "noise": 0}),
        ([5, 5], {"count": 20_000, "d": 4}),
    ],
)
def test_the_rank_is_found(variances, options):
    deltas, basis = planted(variances, **options)
    found = preflight(deltas)
    assert (found.passed, found.rank) == (True, len(variances))
    assert found.eigenvalues == pytest.approx(np.linalg.svd(deltas, compute_uv=False)[: found.rank] ** 2 / len(deltas))
    assert np.square(found.nuisance.basis().T @ basis).sum() > 0.8 * found.rank


@pytest.mark.parametrize("noise", ["rounding", "unequal columns"])
@pytest.mark.parametrize(("count", "d", "rank"), [(400, 10, 2), (300, 40, 5)])
def test_noise_of_unequal_scales_does_not_add_to_the_rank(noise, count, d, rank):
    def found(seed):
        rng = np.random.default_rng(seed)
        clean, shift = rng.normal(size=(count, d)), 3 * rng.normal(size=(count, rank)) @ rng.normal(size=(rank, d))
        if noise == "rounding":
            return preflight(np.char.mod("%.5g", clean + shift).astype(float) - clean).rank
        return preflight(shift + clean * np.geomspace(0.03, 0.3, d)).rank

    assert sum(found(seed) == rank for seed in range(20)) >= 17


def test_a_constraint_or_repeated_samples_do_not_turn_noise_into_directions():
    deltas = planted([20, 20], d=40)[0]
    assert preflight(deltas - deltas.mean(axis=1, keepdims=True)).rank == 2
    wide = planted([200, 200], count=40, d=200)[0]
    assert preflight(np.vstack([wide, wide[:3]])).rank <= 5
    noise = np.random.default_rng(0).standard_normal((10, 8, 2000))
    assert not any(preflight(each - each.mean(axis=0)) for each in noise)


def test_a_constant_shift_is_one_direction():
    assert preflight(np.random.default_rng(0).standard_normal((100, 8)) + 1).rank == 1


def test_a_given_rank_is_judged_against_the_one_found():
    deltas = planted([9, 9, 9])[0]
    assert preflight(deltas, rank=5).outcome == "fewer-directions"
    assert "3 directions stand above noise. At rank 2" in str(preflight(deltas, rank=2))


@pytest.mark.parametrize(("ratio", "verdict"), [(1.21, "pass"), (1.03, "marginal"), (1.0, "fail")])
def test_the_papers_rule_is_as_printed(ratio, verdict):
    found = preflight(np.diag(np.sqrt([3, ratio, 1, 0.5])), rank=2)
    assert (found.eigengap, found.gap_ratio) == (verdict, pytest.approx(ratio))


def test_independent_features_give_coordinates_or_a_diagonal():
    noise = np.random.default_rng(0).standard_normal((200, 6))
    loud, plain = preflight(noise * [1, 9, 1, 1, 7, 1]), preflight(noise)
    assert (loud.passed, loud.outcome, loud.rank) == (False, "coordinates", 0)
    assert loud.nuisance.diagonal == pytest.approx(np.mean((noise * [1, 9, 1, 1, 7, 1]) ** 2, axis=0))
    assert (plain.passed, plain.outcome, plain.rank) == (False, "noise", 0)
    assert plain.nuisance.diagonal == pytest.approx(np.mean(noise**2, axis=0))


@pytest.mark.parametrize("variances", [[], [3], [1e3, 30, 3], [5] * 8])
@pytest.mark.parametrize("shape", [(200, 20), (60, 150)])
def test_the_automatic_rank_does_not_depend_on_the_units(variances, shape):
    deltas = planted(np.array(variances) * shape[1] / 20, count=shape[0], d=shape[1], noise=0.5)[0]
    units = np.random.default_rng(1).permutation(np.geomspace(1e-5, 1e5, shape[1]))
    for scales in (1, units, [1e4, *np.ones(shape[1] - 1)]):
        assert preflight(deltas * scales).rank == len(variances)


def test_with_the_inputs_the_outcome_does_not_depend_on_the_units_either():
    x, noise = np.random.default_rng(0).standard_normal((2, 200, 6))
    for units in (np.ones(6), np.array([1, 1e-3, 1e4, 1, 1, 1])):
        assert preflight(noise * units, inputs=x * units).outcome == "noise"
        assert preflight(noise * units * [1, 9, 1, 1, 7, 1], inputs=x * units).outcome == "coordinates"


@pytest.mark.parametrize("noise", [0, 0.001, 0.1])
@pytest.mark.parametrize(("groups", "d"), [([3], 8), ([2], 100), ([2, 3], 60), ([60, 2], 70)])
def test_columns_that_only_have_noise_neither_hide_a_direction_nor_add_one(groups, d, noise):
    rng = np.random.default_rng(0)
    deltas, moved = rng.standard_normal((200, d)), sum(groups)
    deltas[:, :moved] = noise * deltas[:, :moved] + np.repeat(rng.standard_normal((200, len(groups))), groups, axis=1)
    assert preflight(deltas).rank == len(groups)


def test_a_column_that_moves_by_itself_is_kept_beside_the_directions():
    deltas = planted([4], noise=0.01)[0]
    deltas[:, 0] += 3 * np.random.default_rng(1).standard_normal(300)
    found = preflight(deltas)
    assert found.rank == 1 and np.flatnonzero(found.nuisance.diagonal).tolist() == [0]
    whole = found.nuisance.factor @ found.nuisance.factor.T + np.diag(found.nuisance.diagonal)
    assert whole == pytest.approx(deltas.T @ deltas / 300, abs=0.01)


def test_a_shift_of_a_few_columns_is_found_among_many():
    rng = np.random.default_rng(0)
    x, deltas = rng.standard_normal((20, 900)), 0.02 * rng.standard_normal((20, 900))
    deltas[:, :4] += rng.standard_normal((20, 1))
    assert preflight(deltas, inputs=x).rank == 1


def test_dismissing_copies_in_single_precision_changes_no_p_value(monkeypatch):
    samples = [planted([variance], count=50, d=70, seed=3)[0] for variance in (0, 1.5, 2, 9)]
    samples.append(NOISES["heavy tails"](np.random.default_rng(0), (50, 70)))
    quick = [preflight(deltas).p_value for deltas in samples]
    monkeypatch.setattr(sign_flips, "_is_flat", lambda *_: False)
    assert quick == [preflight(deltas).p_value for deltas in samples] and min(quick) <= 0.01 < max(quick)


def test_leaping_down_a_slow_spectrum_ends_where_small_steps_do(monkeypatch):
    deltas = planted(300 / np.arange(1, 41) ** 1.2, count=120, d=200, noise=0.5)[0]
    stepped = preflight(deltas).rank
    monkeypatch.setattr(sign_flips, "LATER_WORK", 1)
    assert 36 <= stepped <= 41 and abs(preflight(deltas).rank - stepped) <= 1


def test_the_difference_of_two_halves_of_one_source_does_not_pass():
    rng = np.random.default_rng(0)
    one, other = rng.standard_normal((2, 100, 4)) @ rng.standard_normal((4, 12))
    found = preflight(other - one, inputs=one)
    assert (found.passed, found.outcome, found.rank) == (False, "unpaired", 0)
    with pytest.raises(InputError, match="Domains"):
        _ = found.nuisance
    # The same deltas are a fine nuisance for inputs that they do not cancel.
    assert preflight(other - one, inputs=one[::-1]).rank == 4


def test_the_sample_size_asked_for_recovers_nine_tenths():
    # About one pilot set in thirty shows a second direction and asks for far more, so take the median.
    pilots = [preflight(planted([1.5], count=200, d=40, seed=seed)[0]) for seed in range(9)]
    found = sorted(pilots, key=lambda pilot: pilot.samples_needed)[4]
    assert f"Collect about {found.samples_needed:,}" in found.warnings[0]
    trials = (planted([1.5], count=found.samples_needed, d=40, seed=seed) for seed in range(1, 21))
    shares = [(np.linalg.eigh(deltas.T @ deltas)[1][:, -1] @ basis[:, 0]) ** 2 for deltas, basis in trials]
    assert np.mean(shares) == pytest.approx(0.9, abs=0.05)


@pytest.mark.parametrize("kind", [lambda y: y, lambda y: np.where(y > 0, "yes", "no")], ids=["quantity", "classes"])
def test_an_overlap_with_the_signal_is_warned_of(kind):
    deltas, basis = planted([9, 9], noise=0.1)
    x, other = np.random.default_rng(1).standard_normal((2, 300, 20))
    apart = other[0] - basis @ (basis.T @ other[0])
    inside, outside, absent = (
        preflight(deltas, inputs=x, labels=kind(y)) for y in (x @ basis[:, 0], x @ apart, other[:, 0])
    )
    assert inside.overlap > 0.9 and "overlaps the label's signal" in inside.warnings[0]
    assert outside.overlap < 0.05 and absent.overlap is None
    assert outside.warnings == absent.warnings == ()


@pytest.mark.parametrize(
    ("deltas", "options", "cause"),
    [
        (np.ones((1, 3)), {}, "from 1 sample; give at least 2"),
        (np.zeros((5, 3)), {}, "the same data"),
        ([[1, 2], [3, np.nan]], {}, r"NaN.*\(1, 1\)"),
        (np.ones((5, 3)), {"rank": 2}, "span only 1; ask"),
        (np.eye(3), {"labels": [0, 1, 0]}, "both inputs and labels"),
        (np.eye(3), {"inputs": np.eye(4), "labels": range(4)}, "4 features and the deltas 3"),
    ],
)
def test_bad_input_is_named(deltas, options, cause):
    with pytest.raises(InputError, match=cause):
        preflight(deltas, **options)


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    deltas, basis = planted([9, 4], count=80, d=6, noise=0.1)
    clean = np.random.default_rng(3).standard_normal((80, 6))
    np.savetxt("clean.csv", np.c_[clean, clean @ basis[:, 0] > 0], delimiter=",", header="a,b,c,d,e,f,y", comments="")
    np.savetxt("shifted.tsv", (clean + deltas)[:, ::-1], delimiter="\t", header="\t".join("fedcba"))
    np.savez("both.npz", clean=clean, noisy=clean + np.random.default_rng(4).standard_normal((80, 6)))
    return Nuisance.from_pairs(clean, clean + deltas, rank=2).factor


def test_the_command_prints_and_saves_the_estimate(cli, files):
    done = cli("estimate", "clean.csv", "shifted.tsv", "--label", "y", "--out", "n.safetensors", "--json")
    assert (done.returncode, done.document["rank"], done.document["preflight"]["passed"]) == (0, 2, True)
    assert done.document["eigenvalues"] == pytest.approx(np.square(files).sum(axis=0))
    assert done.document["preflight"]["overlap"] > 0.9 and "matched the columns by name" in done.stderr
    saved = Nuisance.load("n.safetensors").factor
    assert saved @ saved.T == pytest.approx(files @ files.T)


def test_the_command_says_no_to_noise(files, capsys):
    assert main(["estimate", "both.npz:clean", "both.npz:noisy"]) == 0
    assert "no. The deltas look like independent noise" in capsys.readouterr().out
    assert main(["estimate", "both.npz:clean", "both.npz:noisy", "--rank", "6", "--json"]) == 0
    document = json.loads(capsys.readouterr().out)
    assert (document["rank"], document["preflight"]["passed"], document["preflight"]["gap_ratio"]) == (6, False, None)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("clean.csv shifted.tsv", "no numbers under 'y'"),
        ("clean.csv clean.csv", "every delta is zero"),
        ("clean.csv shifted.tsv --ignore y --rank 7", "span only 6"),
        ("clean.csv shifted.tsv --ignore z", "no column 'z'"),
        ("both.npz:clean both.npz:noisy --out both.npz", "one of the inputs"),
        ("both.npz:clean both.npz:noisy --out absent/n", "folder does not exist"),
    ],
)
def test_the_command_names_bad_input(files, capsys, arguments, cause):
    assert main(["estimate", *arguments.split()]) == 2
    assert cause in capsys.readouterr().err
