"""What must hold on a GPU. Answers come from the CPU in double precision, or from the device without the penalty.

MATCHPROOF_TEST_DEVICE names another device. Nothing here may import a package that benchmarks/gpu.py does not list.
"""

import copy
import math
import os
from contextlib import contextmanager
from importlib.util import find_spec

import numpy as np
import pytest

import matchproof
from matchproof import Nuisance, estimators

torch = pytest.importorskip("torch", reason="needs the deep extra")

import pretend_gpu
from jacobians import exact_drift, gradient, is_near, repeatable, with_statistics_of
from running import echoing, smoke_run
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import cross_entropy
from torch.utils.checkpoint import checkpoint

from matchproof import deep
from matchproof.deep import Matched, Penalty
from matchproof.papers.matching import blocks, run_blocks

pytestmark = pytest.mark.gpu

W = np.random.default_rng(0).standard_normal((12, 2))
NUISANCE = Nuisance.from_factor(W)


@pytest.fixture(autouse=True)
def seeded(device):
    torch.manual_seed(0)


@pytest.fixture
def double(device, monkeypatch):
    if device.type == "mps":
        pytest.skip("MPS has no double precision")
    monkeypatch.setattr(pretend_gpu, "has_double", True)


class Wrapped(nn.Module):
    def __init__(self, function, layer):
        super().__init__()
        self.function, self.layer = function, layer

    def forward(self, *args, **kwargs):
        return self.function(self.layer, *args, **kwargs)


def mlp(*middle):
    return nn.Sequential(nn.Linear(12, 16), *middle, nn.Tanh(), nn.Linear(16, 4))


def attention(dropout):
    layer = nn.TransformerEncoderLayer(16, 2, 16, dropout, "gelu", batch_first=True)
    return nn.Sequential(nn.Unflatten(1, (3, 4)), nn.Linear(4, 16), layer, nn.Flatten())


def cnn(*middle):
    return nn.Sequential(nn.Unflatten(1, (3, 2, 2)), nn.Conv2d(3, 8, 3, padding=1), *middle, nn.Tanh(), nn.Flatten())


def recurrent(kind, dropout=0.3):
    layer = kind(4, 8, 3, dropout=dropout, batch_first=True, bidirectional=kind is nn.GRU)
    return Wrapped(lambda layer, x: layer(x.reshape(-1, 3, 4))[0].flatten(1), layer)


def checkpointed(layer):
    """torch's own check of the recomputed tensors would see through the pretend GPU."""
    return Wrapped(lambda layer, x: checkpoint(layer, x, use_reentrant=False, determinism_check="none"), layer)


def by_the_jacobian(encoder, x):
    """The drift of a Sequential and its gradient, on the CPU in double precision."""
    twin, x = copy.deepcopy(encoder).cpu().double(), x.cpu().double()
    with sdpa_kernel(SDPBackend.MATH):
        drift = exact_drift(with_statistics_of(x, twin), x, W)
        return drift, gradient(drift, twin)


FIXED = {
    "mlp": mlp,
    "cnn": cnn,
    "attention": lambda: attention(0),
    "batch-norm": lambda: mlp(nn.BatchNorm1d(16)),
    "cnn-batch-norm": lambda: cnn(nn.BatchNorm2d(8)),
}
RANDOM = {
    "dropout": lambda: mlp(nn.Dropout(0.3)),
    "dropout-first": lambda: nn.Sequential(nn.Dropout(0.3), mlp()),
    "attention": lambda: attention(0.2),
    "lstm": lambda: recurrent(nn.LSTM),
    "gru": lambda: recurrent(nn.GRU),
    "rnn": lambda: recurrent(nn.RNN),
    "checkpointed": lambda: checkpointed(mlp(nn.Dropout(0.3))),
}


@pytest.mark.parametrize("name", FIXED)
def test_the_penalty_is_the_jacobians(name, device):
    encoder, x = FIXED[name]().to(device), torch.randn(256, 12).to(device)
    expected, slopes = by_the_jacobian(encoder, x)
    twin = copy.deepcopy(encoder)
    z, drift = Penalty(encoder, NUISANCE, method="exact")(x)
    assert z.device == drift.device == x.device
    assert is_near(z, twin(x), 1e-3)
    assert all(torch.allclose(a, b, 1e-3, 1e-4) for a, b in zip(encoder.buffers(), twin.buffers(), strict=True))
    assert is_near(drift.cpu(), expected, 0.02)
    assert is_near(gradient(drift, encoder).cpu(), slopes, 0.05)
    drawn = Penalty(encoder, NUISANCE, probes=16, generator=torch.Generator(device).manual_seed(0))(x)[1]
    assert is_near(drawn.cpu(), expected, 0.1)


def test_batch_norm_under_checkpointing(device, double):
    inner, x = cnn(nn.BatchNorm2d(8)).double().to(device), torch.randn(16, 12).double().to(device)
    expected, slopes = by_the_jacobian(inner, x)
    drift = Penalty(checkpointed(inner), NUISANCE, method="exact", step=1e-6)(x)[1]
    assert is_near(drift.cpu(), expected, 1e-4)
    assert is_near(gradient(drift, inner).cpu(), slopes, 1e-3)


@pytest.mark.parametrize("name", RANDOM)
def test_both_views_have_the_same_masks(name, device, double, monkeypatch):
    encoder, x = RANDOM[name]().double().to(device), torch.randn(8, 12).double().to(device)
    penalty = Penalty(encoder, NUISANCE, method="exact", step=1e-6)
    found = [repeatable(penalty, seed)(x) for seed in (1, 2)]
    slopes = gradient(found[1][1], encoder)
    # The answer needs masks that a seed fixes whatever came before.
    monkeypatch.setattr(torch.backends.cudnn, "enabled", False)
    plain, shifts = repeatable(encoder, 2), torch.tensor(1e-5 * W.T).to(device)
    expected = sum((plain(x + shift) - plain(x - shift)).square().sum() for shift in shifts) / (len(x) * 2e-5**2)
    assert is_near(found[1][0], plain(x), 1e-9) and not is_near(found[0][0], plain(x), 1e-3)
    assert is_near(found[1][1], expected, 1e-4)
    assert is_near(slopes, gradient(expected, encoder), 1e-3)


@pytest.mark.parametrize("dtype", [None, torch.bfloat16], ids=["single", "bfloat16"])
@pytest.mark.parametrize("name", RANDOM)
def test_a_vanishing_nuisance_moves_nothing_between_plain_steps(name, dtype, device, monkeypatch):
    """On the fused kernels that training uses, and on batches that are slices of a table."""
    # Many CPUs have no oneDNN kernel for an LSTM in bfloat16.
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)
    encoder, table = RANDOM[name]().to(device), torch.randn(33, 13).to(device)
    penalty = Penalty(encoder, Nuisance.from_factor(1e-9 * W), method="paired")
    for x in (table[1:, 1:], table.flatten()[1:385].view(32, 12), table[:32, :12].contiguous()):
        with torch.autocast(device.type, dtype, enabled=dtype is not None):
            first, second = encoder(x).float(), encoder(x).float()
            drift = penalty(x)[1]
        assert drift < 1e-4 * (first - second).square().sum(1).mean()


def test_a_slice_that_the_encoder_overwrites_ends_as_in_a_plain_step(device):
    encoder, table = nn.Sequential(nn.ELU(inplace=True), mlp()).to(device), torch.randn(64, 13).to(device)
    before = table.clone()
    drift = Penalty(encoder, NUISANCE, method="exact")(table[:, 1:])[1]
    assert torch.allclose(table, torch.cat([before[:, :1], nn.functional.elu(before[:, 1:])], 1), atol=1e-6)
    assert is_near(drift.cpu(), by_the_jacobian(nn.Sequential(nn.ELU(), encoder[1]), before[:, 1:])[0], 0.02)


def test_the_generator_of_the_weights_device_is_rewound_when_a_cpu_tensor_comes_first(device):
    encoder = Wrapped(lambda layer, lengths, x: layer(x), mlp(nn.Dropout()).to(device))
    penalty = Penalty(encoder, Nuisance.from_factor(1e-6 * W), method="paired")
    assert penalty(lengths=torch.arange(8), x=torch.randn(8, 12).to(device))[1] < 1e-8


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16], ids=str)
@pytest.mark.parametrize("name", ["batch-norm", "cnn-batch-norm"])
def test_autocast(name, dtype, device):
    encoder, x = FIXED[name]().to(device), torch.randn(512, 12).to(device)
    expected, slopes = by_the_jacobian(encoder, x)
    with torch.autocast(device.type, dtype):
        z, drift = Penalty(encoder, NUISANCE, method="exact")(x)
    assert (z.dtype, drift.dtype) == (dtype, torch.float32)
    assert is_near(drift.cpu(), expected, 0.05)
    assert is_near(gradient(256 * drift, encoder).cpu() / 256, slopes, 0.15)


def labelled(count, device="cpu"):
    """The label is in the first two features. The third repeats it, until the shift drowns that."""
    x = torch.randn(count, 12)
    labels = (x[:, 0] + x[:, 1] > 0).long()
    x[:, 2] = 2.0 * labels - 1
    shifted = x + 5 * torch.randn(count, 1) * torch.eye(12)[2]
    return x.to(device), shifted.to(device), labels.to(device)


def test_training_with_a_grad_scaler_learns_to_ignore_the_shift(device, double):
    x, shifted, labels = labelled(512, device)

    def accuracy(is_penalised):
        torch.manual_seed(1)
        model = mlp().to(device)
        matched = Matched(model, Nuisance.from_pairs(x, shifted, rank=1), warm_up=10)
        optimiser, scaler = torch.optim.Adam(model.parameters(), 0.02), torch.amp.GradScaler(device.type)
        for step in range(100):
            optimiser.zero_grad()
            # Two batches overflow, so that one of them has the penalty. The scaler must skip both.
            batch = x * 1e6 if step in (20, 21) else x
            with torch.autocast(device.type, torch.float16):
                z, penalised = matched(batch) if is_penalised else (model(batch), lambda loss: loss)
                loss = penalised(cross_entropy(z, labels))
            scaler.scale(loss).backward()
            scaler.step(optimiser)
            scaler.update()
        return float((model(shifted).argmax(1) == labels).float().mean())

    assert accuracy(True) > 0.9 > 0.8 > accuracy(False)


@contextmanager
def without_waiting():
    torch.cuda.set_sync_debug_mode("error")
    try:
        yield
    finally:
        torch.cuda.set_sync_debug_mode("default")


STEPS = {
    "defaults": (mlp, {}),
    "batch-norm": (lambda: cnn(nn.BatchNorm2d(8), nn.Dropout()), {}),
    "lstm": (RANDOM["lstm"], {}),
    "attention": (RANDOM["attention"], {"method": "gaussian", "share": 0.5, "measure": "relative"}),
    "layers": (RANDOM["dropout"], {"method": "exact", "weight": 0.1, "layers": ["0", "3"]}),
}


@pytest.mark.filterwarnings("ignore:Synchronization debug mode")
@pytest.mark.parametrize("name", STEPS)
def test_a_step_never_waits_for_the_device(name, device):
    if device.type != "cuda":
        pytest.skip("only CUDA can report a wait")
    build, options = STEPS[name]
    encoder, (x, _, labels) = build().to(device), labelled(32, device)
    matched, optimiser = Matched(encoder, NUISANCE, warm_up=8, **options), torch.optim.SGD(encoder.parameters(), 0.01)

    def step():
        optimiser.zero_grad()
        z, penalised = matched(x)
        total = penalised(loss := cross_entropy(z, labels))
        total.backward()
        optimiser.step()
        matched.metrics()
        return (total - loss).detach()

    # The first steps move the nuisance to the device, and check the second view.
    for _ in range(4):
        step()
    with without_waiting():
        added = [step() for _ in range(40)]
        with pytest.raises(RuntimeError, match="synchroniz"):
            added[0].item()
    assert torch.stack(added).ne(0).any()


def covariance(nuisance):
    return nuisance.factor @ nuisance.factor.T + np.diag(
        np.zeros(1) if nuisance.diagonal is None else nuisance.diagonal
    )


ESTIMATES = {
    "from_pairs": lambda model, x, shifted, y: Nuisance.from_pairs(x, shifted, rank=1),
    "Pairs": lambda model, x, shifted, y: estimators.Pairs().update(x, shifted).nuisance(),
    "Deltas": lambda model, x, shifted, y: estimators.Deltas().update((shifted - x).bfloat16()).nuisance(),
    "ClassMeans": lambda model, x, shifted, y: estimators.ClassMeans().update(x, y, shifted + 1, y).nuisance(),
    "Augmentations": lambda model, x, shifted, y: estimators.Augmentations([torch.tanh]).update(x).nuisance(),
    "Increments": lambda model, x, shifted, y: estimators.Increments().update(x.view(-1, 4, 12)).nuisance(),
    "Residuals": lambda model, x, shifted, y: estimators.Residuals().update(x, y).nuisance(),
    "preflight": lambda model, x, shifted, y: matchproof.preflight(shifted - x + x / 9, inputs=x, labels=y).nuisance,
    "Domains": lambda model, x, shifted, y: estimators.Domains().update(x[:128], shifted[128:]).nuisance(),
    "Domains, model": lambda model, x, shifted, y: estimators.Domains(model).update(x[:128], shifted[128:]).nuisance(),
    "LayerGrams": lambda model, x, shifted, y: deep.LayerGrams(model, "2").update((x, y), (shifted, y)).nuisance()["2"],
    "Gradients": lambda model, x, shifted, y: deep.Gradients(model).update(x, y).nuisance(),
    "Attacks": lambda model, x, shifted, y: deep.Attacks(model, epsilon=0.1, norm=2).update(x.cpu(), y).nuisance(),
}


@pytest.mark.parametrize("name", ESTIMATES)
def test_an_estimator_gives_what_it_gives_on_the_cpu(name, device):
    model, data = mlp(nn.BatchNorm1d(16)), labelled(256)
    expected = covariance(ESTIMATES[name](model, *data))
    found = covariance(ESTIMATES[name](model.to(device), *(part.to(device) for part in data)))
    assert np.linalg.norm(found - expected) < 2e-3 * np.linalg.norm(expected)


@pytest.mark.parametrize("at", [None, "0"], ids=["input", "layer"])
def test_a_denoised_model_gives_what_it_gives_on_the_cpu(at, device):
    model, (x, shifted, _) = mlp(), labelled(256)
    nuisance = Nuisance.from_pairs(*((x, shifted) if at is None else (model[0](x), model[0](shifted))), rank=1)
    expected = deep.denoised(model, nuisance, x, at=at)(shifted)
    assert not is_near(model(shifted), expected, 0.1)
    moved = deep.denoised(model, nuisance, x, at=at).to(device)
    for mended in (moved, deep.denoised(model.to(device), nuisance, x.to(device), at=at)):
        assert is_near(mended(shifted.to(device)).cpu(), expected, 1e-3)


DIAGNOSTICS = {
    "trajectory_tdi": lambda model, x, y: deep.trajectory_tdi(model, x),
    "directional_drift": lambda model, x, y: deep.directional_drift(model, x, NUISANCE).ratio,
    "deployment_drift": lambda model, x, y: deep.deployment_drift(model, x, NUISANCE).ratio,
    "jacobian_norm": lambda model, x, y: deep.jacobian_norm(model, x).mean,
    "class_layout_tdi": lambda model, x, y: deep.class_layout_tdi(model, x, y).mean,
    "style_tdi": lambda model, x, y: deep.style_tdi(model, x, torch.arange(len(x), device=x.device) // 4).mean,
}


@pytest.mark.parametrize("network", ["cnn-batch-norm", "lstm"])
@pytest.mark.parametrize("name", DIAGNOSTICS)
def test_a_diagnostic_gives_what_it_gives_on_the_cpu(name, network, device):
    model, (x, _, labels) = (FIXED | RANDOM)[network](), labelled(64)
    expected = DIAGNOSTICS[name](model, x, labels)
    model.to(device)
    for place in ("cpu", device):
        assert DIAGNOSTICS[name](model, x.to(place), labels.to(place)) == pytest.approx(expected, 0.02)


def test_the_recipe_finds_the_gain(device):
    (x, shifted, labels), (clean, test, truth) = labelled(256, device), labelled(400)
    options = {"steps": 50, "rate": 0.03, "seeds": 2, "penalty": {"warm_up": 5}, "device": str(device)}
    model = nn.Sequential(nn.Linear(12, 8), nn.Tanh(), nn.Linear(8, 2))
    found = matchproof.recipe(
        model, (x, labels), (test, truth), pairs=(x, shifted), clean_test=(clean, truth), **options
    )
    scores = {arm: metrics["shifted_accuracy"].mean for arm, metrics in found.arms.items()}
    assert all(map(math.isfinite, scores.values())), found.cautions
    assert scores["matched"] > 0.85 > 0.8 > scores["plain"]
    assert next(found.model.parameters()).device == x.device
    assert "matched" in repr(found)


@pytest.mark.parametrize("name", blocks.THIRTEEN)
def test_a_block_runs_at_smoke_scale(name, device, tmp_path):
    if name == "T6A" and not find_spec("jiwer"):
        pytest.skip("needs jiwer")
    runs, experiment = smoke_run(name, tmp_path, engine=echoing, device=str(device))
    assert not runs.crashes, runs.crashes[0]
    assert experiment.device.startswith(device.type)
    for arm in (arm for part in experiment.parts for arm in part.arms.values()):
        assert len(arm.runs) == 2 and all(math.isfinite(loss) for loss in arm.curve)


def test_a_block_runs_in_workers(device, tmp_path):
    if os.environ.get("MATCHPROOF_TEST_DEVICE", "").startswith("pretend"):
        pytest.skip("a worker would have no such device")
    record = run_blocks.run(
        ["T6B"], run_blocks.Options("smoke", out=tmp_path, device=str(device), jobs=2), lambda _: None
    )
    assert not record.faults, record.faults[0]
    assert record.experiments[0].device.startswith(device.type)
    assert all(len(arm.runs) == 2 for arm in record.experiments[0].parts[0].arms.values())
