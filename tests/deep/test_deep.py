import copy

import numpy as np
import pytest

from matchproof import InputError, Nuisance

torch = pytest.importorskip("torch", reason="needs the deep extra")

from torch import nn

from matchproof.deep import Penalty, capped, directional_drift, trajectory_tdi

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    torch.set_num_threads(1)


def exact_drift(encoder, x, sigma):
    jacobians = [torch.autograd.functional.jacobian(encoder, row[None]).reshape(-1, row.numel()) for row in x]
    return torch.stack([(j.T @ j @ sigma.to(j)).trace() for j in jacobians]).mean().item()


NETWORKS = {
    "mlp": (lambda: nn.Sequential(nn.Linear(12, 9), nn.Tanh(), nn.Linear(9, 4)), (12,)),
    "cnn": (lambda: nn.Sequential(nn.Conv2d(3, 4, 2), nn.ReLU(inplace=True)), (3, 2, 2)),
    "attention": (lambda: nn.TransformerEncoderLayer(4, 2, 8, dropout=0, batch_first=True), (3, 4)),
}


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("network", NETWORKS)
@pytest.mark.parametrize("scale", [1e-4, 30])
def test_the_penalty_estimates_the_exact_trace(network, scale, device):
    build, shape = NETWORKS[network]
    encoder, x, w = build().to(device), torch.randn(16, *shape, device=device), scale * torch.randn(12, 3)
    z, drift = Penalty(encoder, Nuisance.from_factor(w, diagonal=scale**2), probes=400)(x)
    assert torch.equal(z, encoder(x))
    assert drift.item() == pytest.approx(exact_drift(encoder, x, w @ w.T + scale**2 * torch.eye(12)), rel=0.06)


def test_the_penalty_has_the_right_gradient():
    encoder, w = nn.Linear(5, 3), torch.randn(5, 2)
    Penalty(encoder, Nuisance.from_factor(w))(torch.randn(50_000, 5))[1].backward()
    expected = 2 * encoder.weight.detach() @ w @ w.T
    assert (encoder.weight.grad - expected).norm() < 0.03 * expected.norm()


@pytest.mark.parametrize("device", DEVICES)
def test_dropout_and_batch_norm_add_no_drift_and_see_a_plain_step(device):
    encoder = nn.Sequential(nn.Linear(4, 8), nn.BatchNorm1d(8), nn.Dropout(0.5)).to(device)
    with torch.no_grad():
        encoder[0].weight[:, 0] = 0
    twin, x = copy.deepcopy(encoder), torch.randn(32, 4, device=device)
    torch.manual_seed(1)
    z, drift = Penalty(encoder, Nuisance.from_factor(np.eye(4)[:, :1]))(x)
    torch.manual_seed(1)
    assert torch.equal(z, twin(x))
    assert drift.item() < 1e-6
    assert all(torch.equal(a, b) for a, b in zip(encoder.buffers(), twin.buffers(), strict=True))
    assert encoder[1].training
    (z.sum() + drift).backward()


def test_batch_norm_does_not_hide_the_perturbation():
    x = torch.tensor([[-2.0], [2.0]])
    drift = Penalty(nn.BatchNorm1d(1), Nuisance.isotropic(1), probes=1000)(x)[1]
    assert drift.item() == pytest.approx(1 / 4, rel=0.1)


def test_no_nuisance_gives_exactly_no_drift():
    drift = Penalty(nn.Sequential(nn.Linear(3, 3), nn.Dropout()), Nuisance.from_factor(np.zeros((3, 1))))(
        torch.ones(2, 3)
    )[1]
    drift.backward()
    assert drift.item() == 0


@pytest.mark.parametrize("dtype", [torch.float64, torch.bfloat16])
def test_other_precisions(dtype):
    encoder = nn.Linear(6, 6).to(dtype)
    drift = Penalty(encoder, Nuisance.isotropic(6))(torch.randn(4000, 6, dtype=dtype))[1]
    assert drift.item() == pytest.approx(encoder.weight.double().square().sum().item(), rel=0.06)


def test_the_cap_binds_and_still_passes_the_penaltys_gradient():
    penalty, task = (torch.tensor(value, requires_grad=True) for value in (10.0, 2.0))
    result = capped(penalty, task, 0.3)
    result.backward()
    assert (result.item(), penalty.grad.item(), task.grad) == (pytest.approx(0.6), pytest.approx(0.06), None)
    assert capped(torch.tensor(0.1), task, 0.3).item() == pytest.approx(0.1)
    assert capped(torch.tensor(0.0), torch.tensor(0.0), 0.3).item() == 0


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda p: p(torch.ones(2, 4)), "dimension 3.*has 4"),
        (lambda p: p(torch.ones(2, 3, dtype=torch.long)), "embeddings"),
        (lambda p: p(torch.ones(3)), "batch"),
        (lambda p: Penalty(p.encoder, torch.eye(3)), "from_factor"),
        (lambda p: Penalty(nn.Flatten(0), Nuisance.isotropic(3))(torch.ones(2, 3)), "a row for each of the 2"),
        (lambda p: capped(torch.ones(()), torch.ones(()), -1), "negative"),
        (lambda p: trajectory_tdi(p.encoder, torch.ones(2, 3), layers=["nope"]), "no layer 'nope'"),
        (lambda p: directional_drift(p.encoder, torch.ones(2, 3), Nuisance.isotropic(3)), "rank"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(InputError, match=cause):
        call(Penalty(nn.Linear(3, 3), Nuisance.isotropic(3)))


def test_tdi_is_equation_five_and_leaves_the_model_alone():
    first, second = nn.Linear(5, 4, bias=False), nn.Linear(4, 3, bias=False)
    encoder, x = nn.Sequential(first, nn.Sequential(nn.Dropout(), second)), torch.randn(3000, 5)
    maps = (first.weight, second.weight @ first.weight)
    expected = np.mean([(0.1**2 * m.square().sum() / (x @ m.T).square().sum(1).mean()).item() for m in maps])
    state = torch.get_rng_state()
    assert trajectory_tdi(encoder, x, sigma=0.1) == pytest.approx(expected, rel=0.03)
    assert all(module.training for module in encoder.modules())
    assert torch.equal(state, torch.get_rng_state())


def test_directional_drift_probes_at_equal_power():
    encoder, x, nuisance = nn.Linear(10, 10, bias=False), torch.randn(50, 10), Nuisance.from_factor(np.eye(10)[:, :1])
    with torch.no_grad():
        encoder.weight.copy_(torch.diag(torch.tensor([0.25] + [1.0] * 9)))
    assert directional_drift(encoder, x, nuisance).ratio == pytest.approx(0.25, rel=1e-3)
