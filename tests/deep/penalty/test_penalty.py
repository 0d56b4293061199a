"""The forms of the penalty against closed forms, its schedule, and its errors."""

import copy

import numpy as np
import pytest

from matchproof import InputError, Nuisance

torch = pytest.importorskip("torch", reason="needs the deep extra")

from jacobians import exact_drift, gradient, is_near
from torch import nn

from matchproof.deep import Matched, Penalty, capped

W = np.random.default_rng(0).standard_normal((6, 2))
NUISANCE, SIGMA = Nuisance.from_factor(W), torch.tensor(W @ W.T)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    torch.set_num_threads(1)


@pytest.fixture
def linear():
    return nn.Linear(6, 4).double()


def batch(*shape):
    return torch.randn(*shape, dtype=torch.float64)


def trace(weight, sigma=SIGMA):
    return (weight @ sigma @ weight.T).trace()


@pytest.mark.parametrize("method", ["gaussian", "rademacher", "exact", "paired"])
@pytest.mark.parametrize("isotropic", [0, 0.25])
def test_every_method_gives_the_trace_of_a_linear_map(linear, method, isotropic):
    nuisance = Nuisance.from_factor(W, diagonal=np.arange(6.0))
    sigma = (1 - isotropic) * (SIGMA + torch.arange(6.0).diag()) + isotropic * nuisance.trace / 6 * torch.eye(6)
    drift = Penalty(linear, nuisance, method=method, isotropic=isotropic)(batch(20_000, 6))[1]
    assert is_near(drift, trace(linear.weight, sigma), 1e-5 if method == "exact" else 0.04)


def test_signs_have_no_variance_at_rank_one(linear):
    drift = Penalty(linear, Nuisance.from_factor(W[:, 0]), method="rademacher")(batch(2, 6))[1]
    assert is_near(drift, (linear.weight @ torch.tensor(W[:, 0])).square().sum(), 1e-5)


def test_paired_views_see_what_the_jacobian_misses():
    # At 0, ReLU(x − 1) is flat. Under standard normal noise its mean square is 2Φ(−1) − φ(1).
    encoder, x = nn.Sequential(nn.Linear(1, 1), nn.ReLU()), torch.zeros(100_000, 1)
    nn.init.ones_(encoder[0].weight), nn.init.constant_(encoder[0].bias, -1)
    assert Penalty(encoder, Nuisance.isotropic(1))(x)[1].item() == 0
    assert Penalty(encoder, Nuisance.isotropic(1), method="paired")(x)[1].item() == pytest.approx(0.0753, rel=0.05)


def test_several_scales_are_averaged_even_if_the_next_layer_works_in_place(linear):
    encoder, x = nn.Sequential(linear, nn.ReLU(inplace=True), nn.Linear(4, 3).double()), batch(9, 6)
    drift = Penalty(encoder, NUISANCE, method="exact", step=1e-7, layers=["0", encoder[2]])(x)[1]
    assert is_near(drift, (trace(linear.weight) + exact_drift(encoder, x, W)) / 2, 1e-4)


def test_each_layer_has_its_own_nuisance(linear):
    encoder, inner = nn.Sequential(nn.Linear(5, 6).double(), linear), Nuisance.isotropic(4, variance=2)
    _, drifts = Penalty(encoder, {"0": NUISANCE, "1": inner}, method="exact").terms(batch(3, 5))
    assert [drift.item() for drift in drifts] == pytest.approx([trace(linear.weight).item(), 8], rel=1e-5)


@pytest.mark.parametrize(("positions", "copies"), [("shared", 25), ("independent", 5)])
@pytest.mark.parametrize("shape", [(5, 6), (6, 5), (6, 5, 1)], ids=["tokens", "channels", "image"])
def test_a_nuisance_on_features_is_shared_by_positions_or_not(linear, positions, copies, shape):
    class Summed(nn.Module):
        def forward(self, x):
            return linear(x.sum(1) if shape[0] == 5 else x.flatten(2).sum(2))

    drift = Penalty(Summed(), NUISANCE, positions=positions)(batch(10_000, *shape))[1]
    assert is_near(drift, copies * trace(linear.weight), 0.05)


def test_margins_ignore_a_shift_that_all_logits_share(linear):
    gaps = (linear.weight[:, None] - linear.weight).flatten(0, 1)
    drift = Penalty(linear, NUISANCE, method="exact", measure="margin")(batch(3, 6))[1]
    assert is_near(drift, trace(gaps) / 2 / 4, 1e-5)


def test_shrinking_or_shifting_the_encoder_does_not_escape_the_relative_form(linear):
    x = batch(50, 6)
    drift = Penalty(linear, NUISANCE, method="exact", measure="relative")(x)[1]
    assert is_near(drift, trace(linear.weight) / linear(x).var(0).sum(), 1e-5)
    drift.backward()
    assert abs((linear.weight * linear.weight.grad).sum()) < 1e-6 * linear.weight.grad.norm()
    linear.weight.data, linear.bias.data = linear.weight.data / 1000, linear.bias.data + 5
    assert is_near(Penalty(linear, NUISANCE, method="exact", measure="relative")(x)[1], drift, 1e-5)


def test_shares_of_the_batch_take_turns_and_add_up_to_the_whole():
    encoder, x = nn.Sequential(nn.Linear(6, 5), nn.BatchNorm1d(5), nn.Tanh()).double(), batch(12, 6)
    options = {"method": "exact", "step": 1e-7}
    whole, penalty = Penalty(encoder, NUISANCE, **options)(x)[1], Penalty(encoder, NUISANCE, share=0.25, **options)
    parts = torch.stack([penalty(x)[1] for _ in range(4)])
    assert len(set(parts.tolist())) == 4
    assert is_near(parts.mean(), whole, 1e-4)
    assert is_near(gradient(parts.mean(), encoder), gradient(whole, encoder), 1e-3)


def test_dropout_adds_no_drift_on_a_share_of_the_batch():
    encoder = nn.Sequential(nn.Linear(6, 8), nn.Dropout(), nn.Linear(8, 8), nn.Dropout())
    encoder[0].weight.data[:, 0] = 0
    assert Penalty(encoder, Nuisance.from_factor(np.eye(6)[0]), share=0.3)(torch.randn(10, 6))[1].item() == 0
    assert Penalty(encoder, Nuisance.from_factor(np.eye(6)[1]), share=0.3)(torch.randn(10, 6))[1].item() > 0


def added(matched, count, task=2.0):
    return [matched(batch(4, 6))[1](torch.tensor(task)).item() - task for _ in range(count)]


def test_the_curriculum_rises_after_the_cap_and_skipped_steps_are_made_up_for(linear):
    options = {"weight": 1e6, "cap": 0.5}
    assert added(Matched(linear, NUISANCE, warm_up=(1, 3), every=1, **options), 4) == pytest.approx([0, 0.5, 1, 1])
    assert added(Matched(linear, NUISANCE, warm_up=0, every=3, **options), 4) == pytest.approx([3, 0, 0, 3])
    assert added(Matched(linear, NUISANCE, warm_up=0, **options).eval(), 1) == [0]


def test_each_term_has_its_own_cap(linear):
    nuisances = [NUISANCE.with_trace(1e6), NUISANCE.with_trace(1e-3 * NUISANCE.trace)]
    matched = Matched(linear, nuisances, weight=1, cap=0.5, warm_up=0, every=1, method="exact")
    assert added(matched, 1) == pytest.approx([1 + 1e-3 * trace(linear.weight).item()])


def test_the_schedule_resumes_from_a_state_that_holds_no_weights(linear):
    first, second = (Matched(linear, NUISANCE, weight=1e6, warm_up=10, every=2) for _ in range(2))
    added(first, 3)
    second.load_state_dict(first.state_dict())
    assert added(second, 3) == pytest.approx(added(first, 3))
    assert list(first.parameters()) == []


def test_a_copy_follows_its_own_encoder(linear):
    encoder = nn.Sequential(nn.Linear(6, 6).double(), linear)
    twin = copy.deepcopy(Penalty(encoder, NUISANCE, at="0", method="exact"))
    twin.encoder[1].weight.data *= 2
    assert is_near(twin(batch(3, 6))[1], 4 * trace(linear.weight), 1e-5)


class Root(nn.Module):
    def forward(self, x):
        return x.sqrt()


def broken(linear):
    linear.bias.data[0] = torch.inf
    return linear


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda f: Penalty(f, NUISANCE)(torch.full((2, 6), torch.nan).double()), "input has a NaN.*impute"),
        (lambda f: Penalty(broken(f), NUISANCE)(batch(2, 6)), "clean batch.*learning rate"),
        (lambda f: Penalty(Root(), NUISANCE)(torch.zeros(9, 6)), "displaced input.*step"),
        (lambda f: Penalty(f, NUISANCE, measure="relative")(torch.ones(2, 6).double()), "no spread"),
        (lambda f: capped(torch.tensor(torch.inf), torch.ones(()), 0.3), "not finite"),
        (lambda f: Penalty(f, NUISANCE, measure="relative")(batch(1, 6)), "two rows"),
        (lambda f: Penalty(nn.Linear(6, 1), NUISANCE, measure="margin")(torch.ones(2, 6)), "two or more logits"),
        (lambda f: Penalty(f, NUISANCE)(batch(2, 3, 6)), "positions='shared'"),
        (lambda f: Penalty(f, NUISANCE)(np.ones((2, 6))), "tensor, not ndarray"),
        (lambda f: Penalty(f, NUISANCE, at="nope")(batch(2, 6)), "no layer 'nope'"),
        (lambda f: Penalty(f, NUISANCE, at=nn.ReLU()), "not a layer of the encoder"),
        (lambda f: Penalty(f, NUISANCE, mask="nope")(batch(2, 6)), "mask='nope'"),
        (lambda f: Penalty(f, NUISANCE, method="jvp"), "method must be one of"),
        (lambda f: Penalty(f, NUISANCE, share=0), "share above 0"),
        (lambda f: Penalty(f, []), "expected a Nuisance"),
        (lambda f: Penalty(f, Nuisance.isotropic(2000), method="exact"), "2000 passes"),
        (lambda f: Matched(f, NUISANCE, step=0.1), "has no step"),
        (lambda f: Matched(f, NUISANCE, warm_up=(5, 2)), "warm_up"),
        (lambda f: Matched(f, NUISANCE)(batch(2, 6))[1](torch.ones(2)), "one number"),
    ],
)
def test_bad_input_names_its_cause(linear, call, cause):
    with pytest.raises(InputError, match=cause):
        call(linear)
