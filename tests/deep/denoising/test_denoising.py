"""The Wiener filter against its dense formula, as a torch module and as a scikit-learn transformer."""

import copy
import io
import runpy
import subprocess
import sys

import numpy as np
import pytest
from manual import blocks
from places import ROOT

from matchproof import InputError, Nuisance

torch = pytest.importorskip("torch", reason="needs the deep extra")

from sklearn.utils.estimator_checks import check_estimator
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from matchproof.deep import denoised
from matchproof.sklearn import Denoiser

RNG = np.random.default_rng(0)
CLEAN = RNG.normal(size=(4000, 6)) @ (np.eye(6) + 0.4 * RNG.normal(size=(6, 6))) + 3
W = RNG.normal(size=(6, 2))
SHIFTED = CLEAN[:40] + RNG.normal(size=(40, 2)) @ W.T
NUISANCE = Nuisance.from_factor(W)
X, Z = torch.tensor(CLEAN).float(), torch.tensor(SHIFTED).float()


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    torch.set_num_threads(1)


def wiener(clean, sigma, x):
    clean, x = np.asarray(clean), np.asarray(x)
    c, mean = np.cov(clean.T), clean.mean(axis=0)
    return mean + (x - mean) @ np.linalg.solve(c + sigma, c)


def filtered(x=Z):
    return torch.tensor(wiener(CLEAN, W @ W.T, x)).float()


def close(found, expected, tolerance=0.03):
    return found.shape == expected.shape and torch.allclose(found.float(), expected, atol=tolerance)


@pytest.mark.parametrize(("rank", "diagonal"), [(2, None), (2, np.arange(6.0)), (0, np.ones(6)), (0, None)])
def test_it_is_the_dense_filter_in_any_units(rank, diagonal):
    w, units = W[:, :rank], np.geomspace(1e-5, 1e5, 6)
    expected = wiener(CLEAN, w @ w.T + np.diag(np.zeros(6) if diagonal is None else diagonal), SHIFTED)
    nuisance = Nuisance.from_factor(w, diagonal=diagonal).rescaled(1 / units)
    found = Denoiser(nuisance).fit(CLEAN * units).transform(SHIFTED * units)
    assert found / units == pytest.approx(expected, abs=0.03)
    clean, shifted = torch.tensor(CLEAN * units), torch.tensor(SHIFTED * units)
    assert denoised(nn.Identity(), nuisance, clean)(shifted).numpy() == pytest.approx(found, rel=1e-9)


@pytest.mark.parametrize(("along_signal", "share"), [(False, 0.9), (True, 0.5)])
def test_fewer_clean_rows_than_features_gain_most_of_what_the_true_filter_does(along_signal, share):
    rng = np.random.default_rng(0)
    mixing = rng.normal(size=(40, 300)) * np.geomspace(1, 0.2, 40)[:, None]
    w = 0.2 * mixing.T @ rng.normal(size=(40, 30)) if along_signal else rng.normal(size=(300, 5))
    clean = rng.normal(size=(425, 40)) @ mixing + 0.5 * rng.normal(size=(425, 300))
    shifted, c = clean[25:] + rng.normal(size=(400, w.shape[1])) @ w.T, mixing.T @ mixing + 0.25 * np.eye(300)
    found = Denoiser(Nuisance.from_factor(w)).fit(clean[:25]).transform(shifted)
    best = shifted @ np.linalg.solve(c + w @ w.T, c)
    before, after, least = (np.square(x - clean[25:]).mean() for x in (shifted, found, best))
    assert before - after > share * (before - least)


def test_a_blank_feature_is_not_trusted_to_read_the_nuisance():
    rng = np.random.default_rng(0)
    clean = rng.normal(size=(500, 30)) * np.r_[0, 1e-3, np.ones(28)]
    # Σ leaves out the noise of 0.2, as one that was cut to a rank does.
    w = np.r_[0.3, 0.3, np.ones(28)]
    shifted = clean + rng.normal(size=(500, 1)) * w + 0.2 * rng.normal(size=clean.shape)
    assert np.square(Denoiser(Nuisance.from_factor(w)).fit(clean).transform(shifted) - clean).mean() < 0.16


def test_an_image_of_150528_entries_is_filtered_in_low_rank():
    w, clean = torch.randn(150_528, 2), torch.randn(12, 3, 224, 224)
    mended = denoised(nn.Identity(), Nuisance.from_factor(w), clean.split(5))
    x = torch.randn(2, 3, 224, 224)
    assert (mended(x + (torch.randn(2, 2) @ w.T).view(x.shape)) - x).square().mean() < 0.01
    assert sum(part.numel() for part in mended.state_dict().values()) <= 31 * 150_528


@pytest.mark.slow
def test_shifted_digits_are_recovered_from_pairs_and_from_unpaired_rows():
    benchmark = runpy.run_path(str(ROOT / "benchmarks" / "denoising.py"))
    found = benchmark["scores"](*benchmark["digits"](0), 0)
    (clean, shifted), paired = found.pop("plain"), found.pop("200 pairs")[1]
    assert shifted < 0.5 and paired > clean - 0.06
    assert all(after - shifted > 0.9 * (paired - shifted) for _, after in found.values())


def test_the_original_is_untouched_and_the_copy_runs_as_it_did():
    model = nn.Sequential(nn.Linear(6, 6), nn.ReLU(inplace=True), nn.BatchNorm1d(6), nn.Dropout(), nn.Linear(6, 2))
    before, state, clean = copy.deepcopy(model.state_dict()), torch.get_rng_state(), X.clone()
    mended = denoised(model, NUISANCE, clean, at="0")
    assert model.training and mended.model[3].training and torch.equal(state, torch.get_rng_state())
    assert torch.equal(clean, X) and not model[0]._forward_hooks
    for each in (model, mended.model):
        assert all(map(torch.equal, before.values(), each.state_dict().values()))
    with torch.no_grad():
        hidden = torch.tensor(wiener(model[0](X), W @ W.T, model[0](Z))).float()
    assert close(mended.eval()(Z), model.eval()[1:](hidden))
    for other in (denoised(model, {"0": NUISANCE}, X), denoised(model, NUISANCE, X, at=model[0])):
        assert torch.equal(other(Z), mended(Z))
    mended(Z).sum().backward()
    assert mended.model[0].weight.grad.any() and model[0].weight.grad is None


class TwoInputs(nn.Module):
    def forward(self, side, values, scale=1):
        return {"out": scale * values + side}


def test_an_input_is_found_by_name_or_position_and_batches_come_in_any_form():
    side = torch.ones(len(X), 6)
    loader = DataLoader([{"values": x, "side": side[0], "label": 0} for x in X], 700)
    for clean in (loader, {"values": X, "side": side}, TensorDataset(side, X)):
        mended = denoised(TwoInputs(), NUISANCE, clean, at="values")
        assert close(mended(side[:40], Z)["out"], filtered() + 1)
        assert close(mended(values=Z, side=side[:40], scale=2)["out"], 2 * filtered() + 1, 0.06)
    for clean in (CLEAN, (X, torch.zeros(len(X))), iter(X.split(999)), DataLoader(TensorDataset(X, X[:, 0]), 999)):
        assert close(denoised(nn.Identity(), NUISANCE, clean)(Z), filtered())
    with pytest.raises(InputError, match="fits several inputs"):
        denoised(TwoInputs(), NUISANCE, loader)


class Tokens(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Identity()

    def forward(self, values, attention_mask):
        return self.layer(values)


@pytest.mark.parametrize("at", [None, "layer"])
def test_positions_are_filtered_and_padding_is_neither_read_nor_changed(at):
    def padded(rows):
        values = torch.cat([rows.view(-1, 2, 6), torch.full((len(rows) // 2, 1, 6), 99.0)], 1)
        return {"values": values, "attention_mask": (values[..., 0] != 99).long()}

    found = denoised(Tokens(), NUISANCE, padded(X), at=at, positions="independent")(**padded(Z))
    assert close(found, padded(filtered())["values"])
    means = [rows.view(-1, 2, 6).mean(1) for rows in (X, Z)]
    moved = Z + (torch.tensor(wiener(means[0], W @ W.T, means[1])).float() - means[1]).repeat_interleave(2, 0)
    found = denoised(Tokens(), NUISANCE, padded(X), at=at, positions="shared")(**padded(Z))
    assert close(found, padded(moved)["values"], 0.06)


def test_the_channels_of_pixels_are_filtered():
    def images(rows):
        return rows.view(-1, 2, 2, 6).movedim(-1, 1)

    assert close(denoised(nn.Identity(), NUISANCE, images(X), positions="independent")(images(Z)), images(filtered()))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64])
def test_it_keeps_the_type_and_the_device_of_its_input(dtype):
    model = nn.Linear(6, 3)
    expected = model(filtered())
    for mended in (denoised(copy.deepcopy(model).to(dtype), NUISANCE, X), denoised(model, NUISANCE, X).to(dtype)):
        assert mended(Z.to(dtype)).dtype == dtype and close(mended(Z.to(dtype)), expected, 0.1)
    assert mended.to("meta")(Z.to("meta", dtype)).shape == (40, 3)
    mended = denoised(nn.Identity(), NUISANCE, X)
    with torch.autocast("cpu"):
        found = mended(Z)
    assert torch.equal(found, mended(Z)) and close(mended(Z[0]), found[0], 1e-5) and mended(Z[:0]).shape == (0, 6)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("at", [None, "0"])
def test_it_can_be_copied_and_saved_even_with_weight_norm(at):
    model = nn.Sequential(nn.utils.weight_norm(nn.Linear(6, 6)), nn.Linear(6, 2))
    mended = denoised(model, NUISANCE, X, at=at)
    expected, twin, file = mended(Z), copy.deepcopy(mended), io.BytesIO()
    other = denoised(model, Nuisance.isotropic(6), X[:4], at=at)
    other.load_state_dict(mended.state_dict())
    torch.save(mended, file)
    file.seek(0)
    mended.filter.patterns.zero_()
    assert close(mended(Z), model(Z), 1e-5) and not close(expected, model(Z))
    assert all(torch.equal(each(Z), expected) for each in (twin, other, torch.load(file, weights_only=False)))


def test_a_nuisance_from_raw_rows_follows_a_model_that_takes_standardised_ones():
    units = np.geomspace(1, 1e4, 6)
    raw = Nuisance.from_pairs(
        CLEAN * units, (CLEAN + np.random.default_rng(1).normal(size=(4000, 2)) @ W.T) * units, rank=2
    )
    clean, shifted, expected = ((x - X.mean(0)) / X.std(0) for x in (X, Z, filtered()))
    assert close(denoised(nn.Identity(), raw, clean)(shifted), expected, 0.08)
    assert close(torch.tensor(Denoiser(raw).fit(clean.numpy()).transform(shifted.numpy())), expected, 0.08)


SHARED = nn.ReLU()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"model": len}, "Denoiser"),
        ({"nuisance": W}, "expected a Nuisance"),
        ({"nuisance": Nuisance.isotropic(5)}, r"dimension 5, but one row here has shape \(6,\)"),
        ({"nuisance": {"0": NUISANCE, "1": NUISANCE}}, "one place"),
        ({"clean_inputs": X[:1]}, "at least 2 rows"),
        ({"clean_inputs": X[:0]}, "empty"),
        ({"clean_inputs": torch.ones(9, 6)}, "every clean row is the same"),
        ({"clean_inputs": X[:9] / torch.arange(9)[:, None].ne(3)}, r"infinite value at \(3, 0\)"),
        ({"clean_inputs": X.long()}, "name a layer"),
        ({"clean_inputs": X.view(-1, 4, 6)}, "pass positions="),
        ({"clean_inputs": X[:, :5], "at": "0"}, "the model fails"),
        ({"at": "7"}, "no layer or input '7'"),
        ({"at": "1"}, "ran 2 times"),
        ({"positions": "each"}, "positions must be"),
    ],
)
def test_bad_input_is_named(change, cause):
    model = nn.Sequential(nn.Linear(6, 6), SHARED, SHARED)
    with pytest.raises(InputError, match=cause):
        denoised(**{"model": model, "nuisance": NUISANCE, "clean_inputs": X} | change)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_the_transformer_passes_check_estimator():
    assert sum(result["status"] == "passed" for result in check_estimator(Denoiser(0.05))) > 40


def test_the_examples_in_the_manual_pass_and_the_transformer_loads_no_torch(write):
    with_torch, without = blocks(ROOT / "docs" / "denoising.md", "python")
    runpy.run_path(str(write(with_torch, "example.py")))
    subprocess.run([sys.executable, "-c", f"{without}\nimport sys\nassert 'torch' not in sys.modules"], check=True)
