"""`Matched` in the loops that people write: several calls a step, accumulation, checkpoints, logging and float16."""

import io
from functools import partial

import numpy as np
import pytest

from matchproof import InputError, Nuisance

torch = pytest.importorskip("torch", reason="needs the deep extra")

from jacobians import is_near
from torch import nn

from matchproof.deep import Matched, Penalty, capped

W = np.random.default_rng(0).standard_normal((6, 2))
NUISANCE, SIGMA = Nuisance.from_factor(W), torch.tensor(W @ W.T).float()


@pytest.fixture
def encoder():
    torch.manual_seed(0)
    torch.set_num_threads(1)
    return nn.Linear(6, 4)


def by_hand(change):
    class Updater:
        def __init__(self, weights):
            self.weights = list(weights)

        def step(self):
            for p in self.weights:
                change(p)

    return Updater


def compiled(weights):
    optimiser = torch.optim.SGD(weights, 1e-3)
    optimiser.step = torch.compile(optimiser.step, backend="eager")
    return optimiser


UPDATERS = {
    "fused Adam": lambda weights: torch.optim.Adam(weights, fused=True),
    "a rate of zero": lambda weights: torch.optim.SGD(weights, 0.0),
    "compiled": compiled,
    "by hand": by_hand(lambda p: p.data.sub_(1e-3 * p.grad)),
}


@pytest.mark.parametrize("updater", UPDATERS.values(), ids=UPDATERS)
@pytest.mark.parametrize("is_accumulated", [False, True])
def test_all_the_calls_of_a_step_share_its_turn_and_its_warm_up(encoder, updater, is_accumulated):
    matched, optimiser = Matched(encoder, NUISANCE, weight=1e9, cap=1, warm_up=4), updater(encoder.parameters())
    added = []
    for _ in range(6):
        encoder.zero_grad()
        losses = []
        for _ in range(4):
            z, penalised = matched(torch.randn(8, 6))
            losses.append(partial(penalised, 1 + 0 * z.sum()))
            if is_accumulated:
                losses[-1] = losses[-1]()
                losses[-1].backward()
        if not is_accumulated:
            losses = [loss() for loss in losses]
            sum(losses).backward()
        encoder.weight.grad, encoder.bias.grad = torch.ones(4, 6), torch.ones(4)
        optimiser.step()
        added.append([loss.item() - 1 for loss in losses])
    assert np.allclose(added, np.array([0.5, 0, 1.5, 0, 2, 0])[:, None], atol=1e-5)
    assert matched.steps == 6


def test_another_models_optimiser_is_no_step(encoder):
    matched, other = Matched(encoder, NUISANCE), torch.optim.SGD(nn.Linear(1, 1).parameters())
    own = torch.optim.SGD(encoder.parameters())
    for _ in range(3):
        for optimiser in (other, own):
            z, penalised = matched(torch.randn(8, 6))
            penalised(z.square().mean()).backward()
            optimiser.step()
    assert matched.steps == 3


def test_a_given_weight_multiplies_the_drift_under_a_cap_of_three(encoder):
    drift = (encoder.weight @ SIGMA @ encoder.weight.T).trace()
    matched = Matched(encoder, NUISANCE, weight=0.1, method="exact", warm_up=0, every=1)
    for task, expected, binds in ((5.0, 0.1 * drift, False), (1e-3, torch.tensor(3e-3), True)):
        assert is_near(matched(torch.randn(8, 6))[1](torch.tensor(task)) - task, expected, 1e-3)
        assert bool(matched.cap_binds) == binds
        assert is_near(matched.drift, drift, 1e-3) and is_near(matched.weight_in_force, expected / drift, 1e-3)


def test_a_loss_that_reaches_zero_or_crosses_it_keeps_a_cap_of_its_recent_size(encoder):
    def added(losses):
        matched = Matched(encoder, NUISANCE, weight=1e6, cap=0.5, warm_up=0, every=1)
        return [matched(torch.randn(8, 6))[1](torch.tensor(loss)).item() - loss for loss in losses]

    assert added([2.0, 0.0, 0.0, 1.0]) == pytest.approx([1, 1, 1, 0.5])
    assert added([2.0, -0.001, 0.001, -4.0]) == pytest.approx([1, 0.9, 0.81, 2])
    assert added([0.0])[0] > 1e5


def test_capped_takes_the_size_of_the_loss():
    found = [capped(torch.tensor(5.0), torch.tensor(loss), 0.5).item() for loss in (2.0, -2.0, 0.0, -20.0)]
    assert found == [1, 1, 5, 5]
    assert capped(torch.tensor(5.0), torch.tensor(0.0), 0).item() == 0


def test_the_figures_to_log_do_not_zigzag(encoder):
    matched, logged = Matched(encoder, NUISANCE, weight=0.1, method="exact", warm_up=0, every=3), []
    assert all(value == 0 for value in matched.metrics().values())
    totals = []
    for _ in range(3):
        totals.append(matched(torch.randn(8, 6))[1](torch.tensor(2.0)).item())
        logged.append({name: value.item() for name, value in matched.metrics().items()})
    assert logged[0] == logged[1] == logged[2]
    assert logged[0]["task_loss"] + logged[0]["penalty"] == pytest.approx(np.mean(totals))
    assert logged[0]["weight_in_force"] == pytest.approx(0.1) and logged[0]["cap_binds"] == 0


@pytest.mark.parametrize("options", [{}, {"weight": 0.1}])
def test_logging_reads_nothing_from_the_device(options):
    """Tensors on the meta device have no values."""
    encoder = nn.Linear(6, 4, device="meta")
    matched = Matched(encoder, NUISANCE, **options)
    for _ in range(3):
        z, penalised = matched(torch.empty(8, 6, device="meta"))
        penalised(z.square().mean()).backward()
        assert all(value.is_meta and not value.ndim and not value.requires_grad for value in matched.metrics().values())


def test_checkpoints_load_from_before_the_penalty_and_from_the_release(encoder):
    model = nn.ModuleDict({"encoder": encoder, "matched": Matched(encoder, NUISANCE)})
    earlier = nn.ModuleDict({"encoder": nn.Linear(6, 4)}).state_dict()
    model.load_state_dict(earlier)
    assert torch.equal(encoder.weight, earlier["encoder.weight"]) and model["matched"].steps == 0
    model.load_state_dict(earlier | {"matched._extra_state": torch.tensor([500, 250])})
    z, penalised = model["matched"](torch.randn(8, 6))
    task = z.square().mean()
    assert penalised(task) > task and model["matched"].steps == 501
    with pytest.raises(RuntimeError, match=r"encoder\.bias"):
        model.load_state_dict({"encoder.weight": encoder.weight})
    torch.save(model.state_dict(), file := io.BytesIO())
    assert torch.load(io.BytesIO(file.getvalue()), weights_only=True)["matched._extra_state"][0] == 501


@pytest.mark.parametrize("kind", ["default", "given", "by hand"])
@pytest.mark.parametrize("bad_step", [0, 2])
def test_a_batch_that_overflows_in_float16_is_skipped(encoder, kind, bad_step):
    head, scaler = nn.Linear(4, 2), torch.amp.GradScaler("cpu", init_scale=64.0)
    optimiser = torch.optim.SGD([*encoder.parameters(), *head.parameters()], 0.01)
    matched = Matched(encoder, NUISANCE, warm_up=0, weight=0.1 if kind == "given" else None)
    penalty = Penalty(encoder, NUISANCE)
    for step in range(6):
        x = torch.randn(16, 6) * (1e6 if step == bad_step else 1)
        with torch.autocast("cpu", torch.float16):
            z, found = penalty(x) if kind == "by hand" else matched(x)
            task = nn.functional.cross_entropy(head(z), torch.arange(16) % 2)
        optimiser.zero_grad()
        scaler.scale(task + capped(found, task, 1) if kind == "by hand" else found(task)).backward()
        scaler.step(optimiser)
        scaler.update()
    assert scaler.get_scale() == 32 and encoder.weight.isfinite().all()
    assert kind == "by hand" or 0 < matched.penalty < 10


def test_data_parallel_on_several_devices_is_refused(encoder):
    parallel = nn.DataParallel(encoder)
    parallel.device_ids = [0, 1]
    with pytest.raises(InputError, match="torchrun"):
        Matched(parallel, NUISANCE)


def test_a_nuisance_follows_a_model_that_standardises_its_inputs(encoder):
    rng, scales = np.random.default_rng(0), np.array([0.01, 1, 30, 500, 2, 0.2])
    clean = (rng.standard_normal((300, 6)) + 5) * scales
    nuisance = Nuisance.from_pairs(clean, clean + rng.standard_normal((300, 2)) @ W.T * scales, rank=2)
    for x, unit in ((clean, 1), ((clean - clean.mean(0)) / clean.std(0), clean.std(0)[:, None])):
        drift = Penalty(encoder, nuisance, method="exact")(torch.tensor(x[:32]).float())[1]
        assert is_near(drift, (encoder.weight @ torch.tensor(nuisance.factor / unit).float()).square().sum(), 1e-2)


def test_batches_of_one_row_are_gathered_until_they_show_their_units():
    rng, encoder = np.random.default_rng(0), nn.Linear(40, 2)
    clean = 0.3 * rng.standard_normal((300, 40))
    nuisance = Nuisance.from_pairs(clean, clean + 0.1 * rng.standard_normal((300, 1)), rank=1)
    penalty = Penalty(encoder, nuisance)
    for row in torch.tensor(clean[:40] / clean.std(0)).float():
        penalty(row[None])
    assert penalty.trace == pytest.approx(nuisance.standardised().trace)
