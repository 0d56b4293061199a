"""The Jacobian's size, by backpropagation: its Frobenius norm, and the linearised drift beside the true one."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn

from matchproof.deep.diagnostics.moments import Moments
from matchproof.deep.diagnostics.passes import Passes, Setup, passes_over
from matchproof.deep.diagnostics.probes import Probes, table
from matchproof.deep.forward.calls import Choice, Mask
from matchproof.deep.forward.submodules import without_cudnn
from matchproof.deep.noise import Noise
from matchproof.errors import InputError, first_line
from matchproof.numerics.estimation.nuisance import Nuisance
from matchproof.numerics.statistics import Interval


@dataclass(frozen=True)
class DeploymentDrift:
    """The drift under the whole nuisance, and its linearisation. The penalty sees only the second.

    `intervals` has one for each of "actual", "linearised" and "ratio".
    """

    actual: float
    linearised: float
    ratio: float
    intervals: dict[str, Interval] = field(compare=False, repr=False)


def _gradients(passes: Passes, probes: int, source: Probes) -> Iterator[Tensor]:
    """Vectors g = Jᵀu with Σ ggᵀ = JᵀJ: exactly if the output has at most `probes` entries, and else on average."""
    shift = torch.zeros_like(passes.site, requires_grad=True)
    # cuDNN's recurrent layers have no backward pass in evaluation mode.
    with without_cudnn(), torch.enable_grad():
        (z,) = passes.moved(shift)
    width = z.shape[1]
    for k in range(min(width, probes)):
        signs = source.white(z).sign()
        u = signs * (torch.arange(width, device=z.device) == k) if width <= probes else signs / probes**0.5
        try:
            (gradient,) = torch.autograd.grad(z, shift, u, retain_graph=True)
        except RuntimeError as error:
            raise InputError(
                f"the output cannot be differentiated by the input ({first_line(error):.120}); "
                "remove any detach, no_grad or reentrant checkpoint between them, or use trajectory_tdi"
            ) from None
        yield gradient


def _power(noise: Noise, gradient: Tensor) -> Tensor:
    """E(gᵀn)² for each row g."""
    (shape, axis), d = noise.layout(gradient), len(noise.factor)
    # Positions that share one draw add their gradients first.
    g = gradient.reshape(*shape, d) if axis is None else gradient.movedim(axis, -1).sum_to_size(*shape, d)
    power = (g @ noise.factor.to(g)).square().sum(-1)
    if noise.deviations is not None:
        power = power + (g * noise.deviations.to(g)).square().sum(-1)
    return power.reshape(len(g), -1).sum(1)


def jacobian_norm(
    encoder: nn.Module,
    x: Any,
    *,
    probes: int = 8,
    seed: int = 0,
    at: str | None = None,
    output: Choice = None,
    mask: Mask = None,
) -> Interval:
    """The root mean square of ‖J(x)‖_F. Each probe costs one backward pass."""
    source, moments = Probes(probes, seed), Moments()
    with passes_over(encoder, x, Setup(at, output, mask)) as each_batch:
        for passes in each_batch:
            gradients = _gradients(passes, probes, source)
            moments.add(table([g.reshape(len(g), -1).square().sum(1) for g in gradients]).sum(1, keepdims=True))
    square = moments.column(0)
    return Interval(square.mean**0.5, square.low**0.5, square.high**0.5)


def deployment_drift(
    encoder: nn.Module,
    x: Any,
    nuisance: Nuisance,
    *,
    probes: int = 8,
    seed: int = 0,
    at: str | None = None,
    output: Choice = None,
    mask: Mask = None,
    positions: str | None = None,
) -> DeploymentDrift:
    """E‖φ(x + n) − φ(x)‖² for n ~ N(0, Σ) at its full size, and E tr(JᵀJΣ). Their ratio is 1 for a linear encoder."""
    source, noise, moments = Probes(probes, seed), Noise(nuisance, positions=positions), Moments()
    with passes_over(encoder, x, Setup(at, output, mask)) as each_batch:
        for passes in each_batch:
            moves = (passes.moved(source.along(noise, passes.site))[0] - passes.clean[0] for _ in range(probes))
            actual = torch.stack([move.square().sum(1) for move in moves]).mean(0)
            linearised = torch.stack([_power(noise, g) for g in _gradients(passes, probes, source)]).sum(0)
            moments.add(table([actual, linearised]))
    intervals = {"actual": moments.column(0), "linearised": moments.column(1), "ratio": moments.ratio()}
    return DeploymentDrift(intervals["actual"].mean, intervals["linearised"].mean, intervals["ratio"].mean, intervals)
