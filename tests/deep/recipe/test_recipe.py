"""The recipe: its answers can go each way, the test rows inform nothing, and the user's model is left alone."""

import copy
import json
import runpy

import numpy as np
import pytest
from manual import blocks
from places import ROOT

import matchproof
from matchproof import InputError, Nuisance, recipe
from matchproof.cli import main
from matchproof.cli.commands.recipe import _held_out
from matchproof.numerics.statistics import Interval, bounded, is_positive, proportion

torch = pytest.importorskip("torch", reason="needs the deep extra")

from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from matchproof.deep import denoised
from matchproof.deep.recipe import answers
from matchproof.deep.runner import judging
from matchproof.deep.runner.results import Comparison, Prediction

ARMS = ["plain", "matched", "isotropic", "wrong-W", "signal-W", "augmentation", "projection", "denoised"]
BRIEF = {"steps": 2, "seeds": 2, "device": "cpu"}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    torch.set_num_threads(1)


def rows(count, seed):
    """Features 0 to 2 and 3 to 5 both tell the class. The shift moves the first three together."""
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=count)
    x = np.outer(2 * y - 1, [1, 1, 1, 0.8, 0.8, 0.8, 0, 0]) + rng.normal(size=(count, 8))
    return x, x + 8 * np.outer(rng.normal(size=count), [1, 1, 1, 0, 0, 0, 0, 0]) + 0.01 * rng.normal(size=x.shape), y


(X, SHIFTED, Y), (X_TEST, SHIFTED_TEST, Y_TEST) = rows(200, 0), rows(600, 1)
DATA = {"train": (X, Y), "test": (SHIFTED_TEST, Y_TEST), "pairs": (X, SHIFTED)}


def linear():
    return nn.Linear(8, 2)


@pytest.mark.slow
def test_a_real_nuisance_gets_a_yes_and_a_wrong_one_does_not(tmp_path):
    model, penalty = linear(), {"weight": 1, "cap": 10, "measure": "raw"}
    options = {"steps": 50, "rate": 0.1, "batch": 200, "seeds": 3, "device": "cpu", "penalty": penalty}
    found = recipe(model, **DATA, clean_test=(X_TEST, Y_TEST), out=tmp_path, name="<b>&", **options)
    assert (found.helped, found.principle, list(found.arms)) == ("yes", "yes", ARMS)
    assert found.needed != "yes", "projection is as good as can be here"
    assert found.preflight.passed and found.preflight.rank == 1
    assert (found.model(torch.tensor(SHIFTED_TEST).float()).argmax(1).numpy() == Y_TEST).mean() > 0.8
    page, stored = (tmp_path / "index.html").read_text(), json.loads((tmp_path / "report.json").read_text())
    assert "Did it help?" in page and "&lt;b&gt;&amp;" in page and "<b>&" not in page
    assert "§" not in page and "the paper" not in f"{page} {found}".lower()
    assert [(a["id"], a["word"]) for a in stored["answers"][:2]] == [("helped", "yes"), ("principle", "yes")]
    signal = Nuisance.from_factor([0, 0, 0, 8, 8, 8, 0, 0])
    wrong = recipe(model, DATA["train"], DATA["test"], nuisance=signal, **options | {"steps": 30})
    assert (wrong.helped, wrong.principle) == ("no", "no")
    assert not any("The cap" in caution for caution in found.cautions)
    weak = recipe(model, **DATA, **options | {"steps": 30, "penalty": penalty | {"cap": 0.01}})
    assert weak.needed == "no" and any("held the penalty back at 100%" in caution for caution in weak.cautions)


def judged(learns=True, **gaps):
    """Every comparison is a clear win, but for those given as (low, high)."""
    found = {}
    for prediction in answers.predictions("accuracy", ARMS, ["shifted_accuracy", "dn_ds"]):
        low, high = gaps.get(prediction.id.rpartition("-")[2], (0.1, 0.2))
        gap = Interval((low + high) / 2, low, high)
        found[prediction.id] = Comparison(prediction, gap, is_positive(gap))
    gain = answers.helped(found, {arm: {"shifted_accuracy": Interval(0.5, 0, 1)} for arm in ARMS}, learns)[0]
    return gain, answers.principle(found, gain, True)[0], answers.alternatives(found)[0]


def test_each_answer_needs_all_its_evidence():
    assert judged() == ("yes", "yes", "yes")
    assert judged(plain=(-0.05, 0.1))[:2] == ("inconclusive", "inconclusive")
    assert judged(plain=(-0.005, 0.005))[:2] == judged(plain=(-0.2, -0.1))[:2] == ("no", "no")
    for control in ("isotropic", "wrong", "signal"):
        assert judged(**{control: (-0.005, 0.005)})[:2] == ("yes", "no")
        assert judged(**{control: (-0.05, 0.1)})[:2] == ("yes", "inconclusive")
    assert judged(learns=False, plain=(-0.005, 0.005))[:2] == ("inconclusive", "inconclusive")
    assert judged(nuisance=(-1, 1))[1] == "inconclusive"
    assert judged(denoised=(-0.2, -0.1))[2] == "no"
    assert (judged(projection=(-0.2, -0.1))[2], judged(augmentation=(-0.1, 0.1))[2]) == ("no", "inconclusive")


def test_seeds_that_agree_on_a_lucky_test_set_raise_no_false_alarm():
    grid = runpy.run_path(str(ROOT / "benchmarks" / "intervals.py"))["grid"]
    # Two arms that are equally good, but wrong on different rows, whatever the seed.
    rng, prediction, alarms = np.random.default_rng(0), [Prediction("", "", "", "m", "a", "b")], []
    for _ in range(300):
        scores = {arm: (rng.random(100) < 0.8) ^ (rng.random((5, 100)) < 0.01) for arm in "ab"}
        runs = grid("m", scores)
        bare = {arm: {seed: {"scores": run["scores"]} for seed, run in runs[arm].items()} for arm in runs}
        alarms.append([0 not in judging.judge(prediction, {"": each}, {})[0].difference for each in (bare, runs)])
    seeds_alone, with_rows = np.mean(alarms, axis=0)
    assert 0 < with_rows < 0.05 and seeds_alone > 0.5


@pytest.mark.parametrize(("right", "count"), [(54, 54), (52, 54), (30, 54), (0, 20), (990, 1000)])
def test_an_accuracy_has_clopper_and_pearsons_interval(right, count):
    found, exact = bounded(np.arange(count) < right, 0, 1, 0.05), proportion(right, count, 0.05)
    assert (found.low, found.high) == pytest.approx((exact.low, exact.high), abs=0.04 * (exact.high - exact.low))


def test_intervals_cover_the_truth_on_few_test_rows():
    simulation, rng = runpy.run_path(str(ROOT / "benchmarks" / "intervals.py")), np.random.default_rng(0)
    for draw in simulation["CASES"].values():
        arm, difference = simulation["misses"](draw, 54, 250, rng)
        assert arm <= 0.06 and difference <= 0.012


def test_few_test_rows_with_no_error_give_no_firm_answer(tmp_path):
    x, test = (np.sign(rows[:, 3:4]) * 9 + rows for rows in (X, X_TEST[:54]))
    data = (x, x[:, 3] > 0), (test, test[:, 3] > 0)
    nuisance, options = Nuisance.from_factor(np.eye(8)[0]), BRIEF | {"steps": 30, "rate": 0.1}
    found = recipe(linear, *data, nuisance=nuisance, out=tmp_path, **options)
    assert {found.helped, found.principle, found.needed} == {"inconclusive"}
    plain, gap = found.arms["plain"]["shifted_accuracy"], found.differences["matched-beats-plain"]
    assert (plain.low, plain.mean, plain.high) == pytest.approx((0.025 ** (1 / 54), 1, 1), abs=0.003)
    assert gap.mean == 0 and gap.low < -0.1 and gap.high > 0.1


def test_the_denoised_arm_is_the_plain_model_mended():
    # With no weight, the matched arm's model is the plain one.
    options = BRIEF | {"steps": 30, "rate": 0.1, "penalty": {"weight": 0}}
    found = recipe(linear, **DATA, **options)
    guesses = denoised(found.model, found.nuisance, X)(torch.tensor(SHIFTED_TEST).float()).argmax(1).numpy()
    first = next(run for run in found._record.blocks[0].runs if run.arm == "denoised")
    assert first.metrics["shifted_accuracy"] == pytest.approx((guesses == Y_TEST).mean())
    assert found.arms["denoised"]["shifted_accuracy"].mean > found.arms["plain"]["shifted_accuracy"].mean + 0.2
    assert "Denoising, which needs no training" in " ".join(str(found).split())


@pytest.mark.slow
def test_unpaired_rows_give_the_nuisance_in_any_form():
    target = rows(300, 2)[1]
    forms = target, DataLoader(TensorDataset(torch.tensor(target), torch.zeros(300)), 64), np.split(target, 3)
    found = [recipe(linear, DATA["train"], DATA["test"], target=form, **BRIEF).nuisance for form in forms]
    assert np.abs(found[0].factor[:, 0]) == pytest.approx([8, 8, 8, 0, 0, 0, 0, 0], abs=0.8)
    assert all(np.allclose(each.factor, found[0].factor) for each in found)


def test_a_nuisance_is_brought_to_the_units_and_the_order_of_the_training_rows():
    frame = pytest.importorskip("pandas").DataFrame
    names, units = list("abcdefgh"), 3.0 ** np.arange(8)
    saved = Nuisance.from_pairs(frame(X * units, columns=names), frame(SHIFTED * units, columns=names), rank=1)
    train, test = (frame((x - X.mean(0)) / X.std(0), columns=names) for x in (X, SHIFTED_TEST))
    found = recipe(linear, (train[names[::-1]], Y), (test, Y_TEST), nuisance=saved, **BRIEF)
    assert np.abs(found.nuisance.factor[::-1, 0]) * X.std(0) == pytest.approx([8, 8, 8, 0, 0, 0, 0, 0], abs=0.8)
    same = recipe(linear, (train[names[::-1]], Y), (test[names[::-1]], Y_TEST), nuisance=saved, **BRIEF)
    assert same.arms == found.arms


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("wrap", [nn.utils.weight_norm, nn.utils.parametrizations.weight_norm])
def test_a_model_with_weight_norm_trains(wrap):
    model = nn.Sequential(wrap(linear()))
    before = copy.deepcopy(model.state_dict())
    found = recipe(model, **DATA, **BRIEF | {"steps": 40, "rate": 0.1})
    assert found.arms["denoised"]["shifted_accuracy"].mean > 0.8 and not any("failed" in c for c in found.cautions)
    assert all(map(torch.equal, before.values(), model.state_dict().values()))


def test_the_test_rows_inform_nothing_and_the_model_is_untouched():
    encoder, head = nn.Sequential(nn.Linear(8, 5), nn.BatchNorm1d(5), nn.Dropout()).eval(), nn.Linear(5, 2)
    before, state = copy.deepcopy([*encoder.state_dict().values(), *head.parameters()]), torch.get_rng_state()
    first = recipe(encoder, **DATA, head=head, **BRIEF)
    second = recipe(encoder, **DATA | {"test": (100 * X_TEST[:50], 1 - Y_TEST[:50])}, head=head, **BRIEF)
    assert all(map(torch.equal, first.model.state_dict().values(), second.model.state_dict().values()))
    assert not torch.equal(first.model.head.weight, head.weight)
    assert all(map(torch.equal, before, [*encoder.state_dict().values(), *head.parameters()]))
    assert torch.equal(state, torch.get_rng_state()) and not encoder.training and head.weight.grad is None


def test_arms_are_paired_so_that_no_weight_makes_them_equal():
    found = recipe(lambda: nn.Sequential(nn.Dropout(), linear()), **DATA, penalty={"weight": 0}, **BRIEF | {"steps": 5})
    assert found.arms["plain"] == found.arms["matched"] == found.arms["signal-W"] != found.arms["augmentation"]
    # With no disagreement in 600 rows, arms may still disagree on this share of all rows.
    gap, most = found.differences["matched-beats-plain"], 1 - (0.025 / len(found.differences)) ** (1 / 600)
    assert (gap.low, gap.mean, gap.high) == pytest.approx((-most, 0, most), rel=0.02)


class Fragile(nn.Linear):
    """Overflows when it trains on large inputs, as only augmentation gives it."""

    def forward(self, x):
        return super().forward(x) * (torch.inf if self.training and x.abs().max() > 10 else 1)


def test_one_diverged_arm_does_not_lose_the_rest(tmp_path):
    found = recipe(Fragile(8, 2), **DATA, **BRIEF, penalty={"method": "gaussian"})
    assert [arm for arm in ARMS if np.isnan(found.arms[arm]["shifted_accuracy"].mean)] == ["augmentation"]
    assert "augmentation arm failed at 2 of 2 seeds" in found.cautions[0]
    stored = json.loads(found.save(tmp_path / "report.json").read_text())
    assert {p["outcome"] for p in stored["predictions"] if p["second"] == "augmentation"} == {"inconclusive"}


class Undefined(nn.Linear):
    """Not finite where the last feature has moved, which the nuisance leaves alone and two controls do not."""

    def forward(self, x):
        return super().forward(x) * (torch.nan if self.training and x[:, -1].abs().max() > 0.01 else 1)


def test_a_penalty_that_is_not_finite_fails_only_its_own_arm_and_says_why():
    nuisance = Nuisance.from_factor([8, 8, 8, 0, 0, 0, 0, 0])
    found = recipe(Undefined(8, 2), (X * (np.arange(8) < 7), Y), DATA["test"], nuisance=nuisance, **BRIEF)
    assert [arm for arm in ARMS if np.isnan(found.arms[arm]["shifted_accuracy"].mean)] == ["isotropic", "wrong-W"]
    assert "undefined on a displaced input" in found.cautions[0]


def test_pure_noise_fails_the_preflight_and_credits_no_principle():
    noisy = X + np.random.default_rng(2).normal(size=X.shape)
    found = recipe(linear, **DATA | {"pairs": (X, noisy)}, **BRIEF)
    assert not found.preflight.passed and "did not pass" in found.cautions[0]
    assert found.principle != "yes" and list(found.arms) == [arm for arm in ARMS if arm != "projection"]


class Sequences(nn.Module):
    def __init__(self):
        super().__init__()
        self.out = nn.Linear(2, 1)

    def forward(self, values, attention_mask):
        return {"logits": self.out((values * attention_mask[..., None]).sum(1))}


def test_dict_batches_text_labels_and_regression():
    def loader(x, y):
        each = ({"values": row, "attention_mask": torch.ones(4), "label": "ab"[k]} for row, k in zip(x, y, strict=True))
        return DataLoader(list(each), 64)

    train, test = loader(X.reshape(-1, 4, 2), Y), loader(SHIFTED_TEST.reshape(-1, 4, 2), Y_TEST)
    pairs = DataLoader(TensorDataset(*map(torch.tensor, DATA["pairs"])), 64)
    found = recipe(Sequences, train, test, pairs=pairs, **BRIEF)
    assert found.preflight.samples == 200
    assert not any("failed" in caution for caution in found.cautions)
    assert found.arms["projection"]["dn_ds"].high < 0.01 < found.arms["plain"]["dn_ds"].mean
    model, test = nn.Linear(8, 1), TensorDataset(torch.tensor(X_TEST), torch.tensor(X_TEST[:, 0]))
    found = recipe(model, (X, X[:, 0]), test, pairs=DATA["pairs"], rate=1e-12, **BRIEF)
    errors = model(torch.tensor(X_TEST).float()).detach().numpy()[:, 0] - X_TEST[:, 0]
    assert found.arms["plain"]["shifted_r2"].mean == pytest.approx(
        1 - np.mean(errors**2) / X_TEST[:, 0].var(), rel=1e-4
    )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"test": (SHIFTED, Y)}, "200 of the 200 rows of test are also among the pairs"),
        ({"clean_test": (X, Y)}, "among the training rows"),
        ({"train": (X, Y[:-1])}, "train: there are 200 inputs and 199 labels"),
        ({"train": (np.where(X > 3, np.nan, X), Y)}, "train: input .* NaN"),
        ({"train": (X.astype(int), Y)}, "embeddings"),
        ({"train": X}, "no labels"),
        ({"train": (X, np.arange(200) % 3)}, "2 outputs"),
        ({"test": (X_TEST, Y_TEST + 1)}, "label 2 is not among"),
        ({"test": (X_TEST[:1], Y_TEST[:1])}, "at least 10 rows"),
        ({"test": (X_TEST[:, :7], Y_TEST)}, r"shape \(7,\)"),
        ({"pairs": (X, SHIFTED[:-1])}, "one shape"),
        ({"pairs": None}, "either pairs"),
        ({"pairs": (X, X[::-1] + 1)}, "not pairs.*Domains.*target="),
        ({"target": SHIFTED}, "either pairs"),
        ({"pairs": None, "target": rows(200, 3)[0]}, "finds no nuisance"),
        ({"pairs": None, "target": SHIFTED_TEST}, "also among the target rows"),
        ({"pairs": None, "target": SHIFTED[:, :7]}, "target must have rows of one shape"),
        ({"pairs": None, "nuisance": Nuisance.isotropic(3)}, "dimension 3"),
        ({"model": nn.Linear(7, 2)}, "fails on training inputs"),
        ({"model": linear().requires_grad_(False)}, "no trainable weights"),
        ({"penalty": {"wieght": 1}}, "wieght"),
        ({"model": nn.Linear}, "no arguments"),
        ({"model": lambda: nn.LazyLinear(2)}, "lazy"),
        ({"seeds": 1}, "from 2"),
    ],
)
def test_bad_input_is_named_before_training(change, cause):
    with pytest.raises(InputError, match=cause):
        recipe(**{"model": linear, **DATA, **BRIEF, **change}, progress=pytest.fail)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    tables = {"clean": (X, Y), "shifted": (SHIFTED, Y), "other": (SHIFTED_TEST, Y_TEST)}
    # Other samples, which match in number and in label only because both files are sorted by it.
    for name, x, y in (("sorted", X, Y), ("unrelated", X_TEST + 1, Y_TEST)):
        tables[name] = (np.vstack([x[y == k][:80] for k in (0, 1)]), np.repeat([0, 1], 80))
    for name, (x, y) in tables.items():
        lines = [",".join([*map(str, row), ["no", "yes"][k]]) for row, k in zip(x, y, strict=True)]
        (tmp_path / f"{name}.csv").write_text("\n".join(["a,b,c,d,e,f,g,h,sick", *lines]))

    def run(line):
        status = main(["recipe", *f"--steps 3 --seeds 2 --hidden 4 --device cpu --json {line}".split()])
        out, err = capsys.readouterr()
        return json.loads(out) if status == 0 else (status, err)

    return run


def test_the_command_splits_pairs_and_gives_one_result_for_any_format_or_unit(command):
    found = command("clean.csv shifted.csv --label sick")
    assert "140 training rows" in found["protocol"] and "from 140 pairs" in found["protocol"]
    assert list(found["arms"]) == ARMS and found["answers"][0]["id"] == "helped"
    units = 2.0 ** np.arange(8)
    np.savez("clean.npz", x=X * units, y=Y)
    np.save("shifted.npy", SHIFTED * units)
    assert command("clean.npz shifted.npy --label y")["runs"] == found["runs"]


def test_the_split_keeps_repeats_together_and_rare_classes_in_training():
    x, classes = np.tile(X[:40], (3, 1)), np.tile(np.r_[:20, [0] * 20], 3)
    held = _held_out(x, classes, 0)
    assert held.any() and (held.reshape(3, 40) == held[:40]).all()
    assert set(classes[~held]) == set(classes)
    assert (held == _held_out(x[:, ::-1], classes, 0)).all()


def test_the_command_takes_the_nuisance_apart(command):
    found = command("clean.csv other.csv --label sick --pairs clean.csv shifted.csv")
    assert "200 training rows" in found["protocol"] and "600 shifted test rows" in found["protocol"]
    Nuisance.from_pairs(X, SHIFTED, rank=1).save("n.safetensors")
    found = command("clean.csv shifted.csv --label sick --nuisance n.safetensors --hidden 0")
    assert "140 training rows" in found["protocol"] and "has seen the test rows" in found["notes"][1]


@pytest.mark.slow
def test_the_command_takes_unpaired_rows(command):
    found = command("clean.csv other.csv --label sick --unpaired")
    assert "300 shifted test rows" in found["protocol"] and "300 unlabelled target rows" in found["protocol"]
    assert "112 unlabelled target rows" in command("sorted.csv unrelated.csv --label sick --unpaired")["protocol"]
    np.save("target.npy", rows(150, 2)[1])
    found = command("clean.csv other.csv --label sick --target target.npy")
    assert "600 shifted test rows" in found["protocol"] and "150 unlabelled target rows" in found["protocol"]


def test_the_command_rescales_a_saved_nuisance_once(command):
    units = 4.0 ** np.arange(8)
    np.savez("clean.npz", x=X * units, y=Y)
    np.savez("other.npz", x=SHIFTED_TEST * units, y=Y_TEST)
    saved = Nuisance.from_pairs(X * units, (X + np.outer(SHIFTED[:, 0] - X[:, 0], np.arange(8) < 3)) * units, rank=1)
    saved.save("known.safetensors")
    Nuisance.from_factor(saved.factor / units[:, None]).save("bare.safetensors")
    known = command("clean.npz other.npz --label y --nuisance known.safetensors")
    bare = command("clean.csv other.csv --label sick --nuisance bare.safetensors")
    for ours, theirs in zip(known["runs"], bare["runs"], strict=True):
        assert ours["metrics"] == pytest.approx(theirs["metrics"], rel=1e-3, abs=1e-4)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("sorted.csv unrelated.csv --label sick", "say --unpaired"),
        ("clean.csv other.csv --label sick --unpaired --target other.csv", "give one"),
        ("clean.csv other.csv --label sick", "200 rows and other.csv has 600"),
        ("clean.csv shifted.csv --label sick --task numbers", "holds text"),
        ("clean.csv shifted.csv --label sick --pairs clean.csv shifted.csv", "also among the pairs"),
        ("clean.csv clean.csv --label sick", "same data"),
        ("clean.csv shifted.csv --label sick --rank 9", "rank is 9"),
    ],
)
def test_the_command_names_bad_input(command, line, cause):
    status, message = command(line)
    assert status == 2 and cause in message


def test_the_examples_run(monkeypatch, write, capsys):
    monkeypatch.setattr(matchproof, "recipe", lambda *args, **options: recipe(*args, **options | BRIEF), raising=False)
    monkeypatch.setattr("sys.argv", ["recipe.py"])
    (code,) = blocks(ROOT / "docs" / "recipe.md", "python")
    names = {"model": linear(), "x": X, "y": Y, "x_shifted": SHIFTED, "x_test": SHIFTED_TEST, "y_test": Y_TEST}
    runpy.run_path(str(write(code.replace('"report"', "None"), "example.py")), names)
    runpy.run_path(str(ROOT / "examples" / "recipe.py"))
    assert capsys.readouterr().out.count("Did it help?") == 2
