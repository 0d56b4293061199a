"""The default weight: its value in closed form, what leaves it unchanged, and heads that are hard to differentiate."""

import copy
import gc
import weakref

import numpy as np
import pytest

from matchproof import InputError, Nuisance

torch = pytest.importorskip("torch", reason="needs the deep extra")

from jacobians import is_near
from torch import nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint
from two_ranks import saved_by

from matchproof.deep import Matched
from matchproof.deep.penalty import weighting

W = np.random.default_rng(0).standard_normal((6, 2))
NUISANCE, SIGMA = Nuisance.from_factor(W), torch.tensor(W @ W.T)
AT_ONCE = {"warm_up": 0, "every": 1}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    torch.set_num_threads(1)


class Applied(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def parts(rows=16):
    encoder, head = nn.Linear(6, 4).double(), nn.Linear(4, 1).double()
    return encoder, head, torch.randn(rows, 6).double(), torch.randn(rows, 1).double()


def rise(encoder, head):
    """What the nuisance adds to a linear model's mean squared error."""
    w = (head.weight @ encoder.weight).detach()
    return (w @ SIGMA @ w.T).squeeze()


@pytest.mark.parametrize("rows", [1, 16])
@pytest.mark.parametrize("options", [{}, {"share": 0.25}, {"layers": [""]}, {"output": lambda z: z[:, :2]}])
def test_the_penalty_is_what_the_nuisance_adds_to_a_squared_error(rows, options):
    encoder, head, x, y = parts(rows)
    z, penalised = Matched(encoder, NUISANCE, method="exact", **AT_ONCE, **options)(x)
    task = functional.mse_loss(head(z), y)
    assert is_near(penalised(task) - task, rise(encoder, head), 1e-5)


def test_each_nuisance_adds_its_own_rise_times_the_strength():
    encoder, head, x, y = parts()
    z, penalised = Matched(encoder, [NUISANCE, 3 * NUISANCE], method="exact", strength=0.5, **AT_ONCE)(x)
    task = functional.mse_loss(head(z), y)
    assert is_near(penalised(task) - task, 2 * rise(encoder, head), 1e-5)
    with pytest.raises(InputError, match="give no weight"):
        Matched(encoder, NUISANCE, weight=1, strength=2)


def test_the_linear_model_reaches_the_least_deployment_risk():
    x, best = torch.randn(2000, 6).double(), torch.randn(6, 1).double()
    encoder, y = nn.Linear(6, 1, bias=False).double(), x @ best
    matched, optimiser = Matched(encoder, NUISANCE, method="exact"), torch.optim.SGD(encoder.parameters(), 0.01)
    for _ in range(500):
        z, penalised = matched(x)
        optimiser.zero_grad()
        penalised(functional.mse_loss(z, y)).backward()
        optimiser.step()
    clean = x.T @ x / len(x)
    assert is_near(encoder.weight.T, torch.linalg.solve(clean + SIGMA, clean @ best), 0.03)


def trained(there, back, changed, criterion, steps=24):
    """The weights of one network, whose features pass through `there` and `back`, and whose loss is `changed`."""
    torch.manual_seed(1)
    first, last = nn.Sequential(nn.Linear(6, 4), nn.Tanh()).double(), nn.Linear(4, 3).double()
    matched = Matched(nn.Sequential(first, Applied(there)), NUISANCE, warm_up=4)
    weights = [*first.parameters(), *last.parameters()]
    optimiser = torch.optim.Adam(weights, 0.02, eps=1e-30)
    for _ in range(steps):
        x = torch.randn(16, 6).double()
        z, penalised = matched(x)
        optimiser.zero_grad()
        penalised(changed(criterion(last(back(z)), x[:, :3]))).backward()
        optimiser.step()
    assert matched.penalty > 0
    return torch.cat([p.detach().flatten() for p in weights])


class Opaque(torch.autograd.Function):
    """Like a fused loss, it spoils what it saved, so its backward pass may run only once."""

    @staticmethod
    def forward(ctx, x):
        ctx.slope = torch.ones_like(x)
        return x.clone()

    @staticmethod
    def backward(ctx, gradient):
        return ctx.slope.mul_(gradient)


def same(x):
    return x


CRITERIA = {
    "squared": functional.mse_loss,
    "log": lambda out, x: functional.cross_entropy(out, x.argmax(1)),
    "absolute": functional.l1_loss,
    "opaque": lambda out, x: functional.mse_loss(Opaque.apply(out), x),
}
UNITS = {
    "small features": (lambda z: 0.03 * z, lambda z: z / 0.03, same),
    "large features with an offset": (lambda z: 30 * z + 7, lambda z: (z - 7) / 30, same),
    "wide features": (lambda z: z.repeat(1, 50), lambda z: z.view(-1, 50, 4).mean(1), same),
    "a small loss": (same, same, lambda loss: 0.01 * loss),
    "a large negative loss": (same, same, lambda loss: 1000 * loss - 1e6),
    "a loss of zero": (same, same, lambda loss: loss - loss.detach()),
}


@pytest.mark.parametrize("criterion", CRITERIA.values(), ids=CRITERIA)
@pytest.mark.parametrize("units", UNITS.values(), ids=UNITS)
def test_training_does_not_depend_on_units(units, criterion):
    assert is_near(trained(*units, criterion), trained(same, same, same, criterion), 1e-5)


def slope(encoder, head):
    """The first-order change of the mean absolute error, row by row."""
    return (head.weight @ encoder.weight @ torch.tensor(W)).norm().detach()


HEADS = {
    "plain": lambda head: head,
    "opaque": lambda head: lambda z: Opaque.apply(head(z)),
    "reentrant checkpoint": lambda head: lambda z: checkpoint(head, z, use_reentrant=True),
    "checkpoint": lambda head: lambda z: checkpoint(head, z, use_reentrant=False),
    "compiled": lambda head: torch.compile(head, backend="aot_eager"),
    "in place": lambda head: lambda z: head(z.mul_(2)) / 2,
}


@pytest.mark.parametrize("wrap", HEADS.values(), ids=HEADS)
def test_a_loss_with_no_curvature_is_measured_by_its_slope_and_keeps_its_own_gradient(wrap):
    encoder, head, x, y = parts()
    matched, wrapped = Matched(encoder, NUISANCE, method="exact", **AT_ONCE), wrap(head)
    for _ in range(2):
        head.zero_grad(), encoder.zero_grad()
        z, penalised = matched(x)
        # As a GradScaler does.
        (512 * penalised(functional.l1_loss(wrapped(z), y))).backward()
    assert is_near(matched.penalty, weighting.SLOPE * slope(encoder, head), 1e-5)
    drift = (encoder.weight @ SIGMA @ encoder.weight.T).trace()
    by_hand = 512 * (functional.l1_loss(wrapped(encoder(x)), y) + matched.weight_in_force * drift)
    found = [p.grad.clone() for p in (encoder.weight, head.weight)]
    head.zero_grad(), encoder.zero_grad()
    by_hand.backward()
    assert all(is_near(a, p.grad, 1e-5) for a, p in zip(found, (encoder.weight, head.weight), strict=True))


def test_a_head_with_no_second_derivative_is_measured_by_its_slope():
    encoder, _, x, _ = parts()
    matched = Matched(encoder, NUISANCE, **AT_ONCE)
    z, penalised = matched(x)
    penalised(torch.cdist(z, torch.ones(3, 4).double(), p=3).mean()).backward()
    assert matched.penalty > 0


class WithLoss(nn.Module):
    """As a Hugging Face model does, it returns its loss, its predictions and the states before them."""

    def __init__(self, encoder, head, cast):
        super().__init__()
        self.encoder, self.head, self.cast = encoder, head, cast

    def forward(self, x, y):
        states = self.encoder(x)
        out = self.head(states)
        return {"loss": functional.mse_loss(out, y), "out": self.cast(out), "states": states}


@pytest.mark.parametrize("cast", [same, torch.Tensor.float, torch.clone])
def test_a_loss_from_inside_the_model_counts_each_path_once(cast):
    encoder, head, x, y = parts()
    output, penalised = Matched(WithLoss(encoder, head, cast), NUISANCE, method="exact", **AT_ONCE)(x, y)
    assert is_near(penalised(output["loss"]) - output["loss"], rise(encoder, head), 1e-3)


def test_a_compiled_model_that_hides_its_loss_is_measured_uncompiled():
    torch.compiler.reset()
    encoder, head, x, y = parts()
    model = torch.compile(WithLoss(encoder, head, same), backend="aot_eager")
    matched = Matched(model, NUISANCE, method="exact", **AT_ONCE)
    for _ in range(2):
        output, penalised = matched(x, y)
        penalised(output["loss"]).backward()
        matched.steps = matched.steps
    assert is_near(matched.penalty, rise(encoder, head), 1e-5)


def test_an_unlabelled_batch_takes_the_labelled_batchs_weight():
    encoder, head, x, y = parts()
    matched = Matched(encoder, NUISANCE, method="exact", **AT_ONCE)
    (z, labelled), (_, unlabelled) = matched(x), matched(x + 1)
    task = functional.mse_loss(head(z), y)
    assert is_near(unlabelled(labelled(task)) - task, 2 * rise(encoder, head), 1e-5)


@pytest.mark.parametrize("loss", [lambda z: torch.zeros(()), lambda z: 0 * z.sum(), lambda z: torch.tensor(-2.0)])
def test_a_flat_loss_does_not_turn_the_penalty_off(loss):
    encoder, _, x, _ = parts()
    z, penalised = Matched(encoder, NUISANCE, **AT_ONCE)(x)
    penalised(loss(z)).backward()
    assert encoder.weight.grad.norm() > 0.01


def test_measuring_runs_no_hook_and_leaves_no_gradient():
    encoder, head, x, y = parts()
    z, penalised = Matched(encoder, NUISANCE, **AT_ONCE)(x)
    seen = []
    z.register_hook(seen.append)
    total = penalised(functional.mse_loss(head(z), y))
    assert not seen and head.weight.grad is None and encoder.weight.grad is None
    total.backward()
    assert len(seen) == 1


@pytest.mark.parametrize("wrap", [HEADS["plain"], HEADS["opaque"]])
@pytest.mark.parametrize("with_backward", [True, False])
def test_a_step_is_freed_without_the_garbage_collector(wrap, with_backward):
    encoder, head, x, y = parts()
    matched = Matched(encoder, NUISANCE, **AT_ONCE)
    matched(x)
    gc.disable()
    try:
        z, penalised = matched(x)
        total = penalised(functional.mse_loss(wrap(head)(z), y))
        if with_backward:
            total.backward()
        alive = weakref.ref(z)
        del z, penalised, total
        assert alive() is None
    finally:
        gc.enable()


def test_a_resumed_run_goes_on_as_the_first_would_have():
    def run(model, steps):
        optimiser = torch.optim.SGD(model.parameters(), 0.01)
        torch.manual_seed(2)
        for _ in range(steps):
            z, penalised = model["matched"](torch.randn(8, 6).double())
            optimiser.zero_grad()
            penalised(model["head"](z).square().mean()).backward()
            optimiser.step()
        return model["encoder"].weight

    def made():
        encoder, head, *_ = parts()
        return nn.ModuleDict({"encoder": encoder, "head": head, "matched": Matched(encoder, NUISANCE, warm_up=20)})

    first, second = made(), made()
    run(first, 11)
    second.load_state_dict(first.state_dict())
    third = copy.deepcopy(first)
    assert torch.equal(run(first, 12), run(second, 12)) and torch.equal(first["encoder"].weight, run(third, 12))


@pytest.mark.slow
def test_two_processes_find_their_own_weights_and_average_their_gradients(tmp_path):
    first, second = saved_by("two_weights.py", tmp_path)
    for case, ((weight, alone), (wrapped_weight, wrapped)) in first.items():
        assert wrapped_weight == pytest.approx(weight, rel=1e-5) and weight > 0, case
        assert is_near(wrapped, (alone + second[case][0][1]) / 2, 1e-5), case
