"""How far representations move under small probes: trajectory TDI, and D_N against D_S."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, overload

import torch
from torch import nn

from matchproof.deep.diagnostics.moments import Moments
from matchproof.deep.diagnostics.passes import Setup, passes_over
from matchproof.deep.diagnostics.probes import Probes, table
from matchproof.deep.forward.calls import Choice, Mask
from matchproof.deep.forward.submodules import find_layer, require_module, unwrapped
from matchproof.deep.noise import Noise
from matchproof.errors import InputError
from matchproof.numerics.estimation.nuisance import Nuisance
from matchproof.numerics.statistics import Interval


@dataclass(frozen=True)
class DirectionalDrift:
    """The mean distance moved under probes inside the nuisance subspace (D_N) and outside it (D_S).

    `intervals` has one for each of "nuisance", "signal" and "ratio".
    """

    nuisance: float
    signal: float
    intervals: dict[str, Interval] = field(default_factory=dict, compare=False, repr=False)

    @property
    def ratio(self) -> float:
        return self.nuisance / self.signal if self.signal else float("inf") if self.nuisance else float("nan")


@overload
def trajectory_tdi(encoder: nn.Module, x: Any, *, interval: Literal[True], **options: Any) -> Interval: ...
@overload
def trajectory_tdi(encoder: nn.Module, x: Any, *, interval: Literal[False] = False, **options: Any) -> float: ...
def trajectory_tdi(  # type: ignore[misc]
    encoder: nn.Module,
    x: Any,
    *,
    sigma: float = 0.01,
    layers: Sequence[str] | None = None,
    probes: int = 4,
    seed: int = 0,
    at: str | None = None,
    output: Choice = None,
    mask: Mask = None,
    interval: bool = False,
) -> float | Interval:
    """The mean over layers of E‖φ(x + δ) − φ(x)‖² / E‖φ(x)‖², with δ ~ N(0, σ²I).

    `layers` are names from `named_modules()`. By default they are the children of a Sequential, and otherwise
    the output alone. The value scales as σ², so compare at one σ or divide by σ².
    """
    source, moments = Probes(probes, seed, sigma), Moments()
    if layers and output is not None:
        raise InputError("layers and output both say what to read; leave one out")
    require_module(encoder)
    chosen = [find_layer(encoder, name) for name in ([layers] if isinstance(layers, str) else layers or ())]
    if not chosen and output is None and isinstance(model := unwrapped(encoder), nn.Sequential):
        chosen = list(model)
    with passes_over(encoder, x, Setup(at, output, mask, chosen)) as each_batch:
        for passes in each_batch:
            if moments.count and len(moments.mean) != 2 * len(passes.clean):
                raise InputError("the chosen layers run more often on some batches than on others; choose others")
            moved = torch.zeros(())
            for _ in range(probes):
                pairs = zip(passes.clean, passes.moved(sigma * source.white(passes.site)), strict=True)
                moved = moved + torch.stack([(after - before).square().sum(1) for before, after in pairs]) / probes
            moments.add(table([*moved, *(z.square().sum(1) for z in passes.clean)]))
    if not moments.mean[len(moments.mean) // 2 :].all():
        raise InputError("a layer's output is zero on every input, so its drift has nothing to be relative to")
    return moments.ratio() if interval else moments.ratio().mean


def directional_drift(
    encoder: nn.Module,
    x: Any,
    nuisance: Nuisance,
    *,
    sigma: float = 0.01,
    probes: int = 4,
    seed: int = 0,
    at: str | None = None,
    output: Choice = None,
    mask: Mask = None,
    positions: str | None = None,
) -> DirectionalDrift:
    """The drift inside and outside the nuisance's span. Every probe has the length σ√d, so both have equal power."""
    source, noise, moments = Probes(probes, seed, sigma), Noise(nuisance, positions=positions), Moments()
    frame = torch.tensor(nuisance.basis())
    d, rank = frame.shape
    if not 0 < rank < d:
        raise InputError(f"D_N/D_S needs a nuisance of rank from 1 to {d - 1}, but this one has rank {rank}")
    with passes_over(encoder, x, Setup(at, output, mask)) as each_batch:
        for passes in each_batch:
            site, totals = passes.site, [torch.zeros(()), torch.zeros(())]
            basis, (shape, axis) = frame.to(site), noise.check(site)
            for _ in range(probes):
                z = source.white(site, (*shape, d))
                inside = z @ basis @ basis.T
                for k, part in enumerate((inside, z - inside)):
                    probe = nn.functional.normalize(part, dim=-1) * (sigma * d**0.5)
                    (moved,) = passes.moved(probe.view(site.shape) if axis is None else probe.movedim(-1, axis))
                    totals[k] = totals[k] + (moved - passes.clean[0]).norm(dim=1) / probes
            moments.add(table(totals))
    intervals = {"nuisance": moments.column(0), "signal": moments.column(1), "ratio": moments.ratio()}
    return DirectionalDrift(intervals["nuisance"].mean, intervals["signal"].mean, intervals)
