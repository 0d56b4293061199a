"""One term of the penalty: a nuisance, the place where it acts, and the probes along it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from matchproof.deep.forward.calls import Call, Path
from matchproof.deep.forward.submodules import find_layer, named_layers
from matchproof.deep.noise import Noise, require_nuisance
from matchproof.errors import InputError
from matchproof.numerics.estimation.nuisance import Nuisance

Place = str | nn.Module | None
Nuisances = Nuisance | Sequence[Nuisance] | Mapping[Any, Nuisance]

# The exact method makes one pass for each direction.
MOST_DIRECTIONS = 1024
# The units of the inputs are settled once this many rows have been seen.
ENOUGH_ROWS = 32


def placed(nuisance: Nuisances, at: Place) -> list[tuple[Place, Nuisance]]:
    """Each nuisance, with the place where it acts."""
    if isinstance(nuisance, Mapping) and at is not None:
        raise InputError("a dict of nuisances already says where each acts, so leave out `at`")
    several = nuisance if isinstance(nuisance, list | tuple) else [nuisance]
    found = list(nuisance.items()) if isinstance(nuisance, Mapping) else [(at, each) for each in several]
    for _, each in found or [(at, nuisance)]:
        require_nuisance(each)
    return found  # type: ignore[return-value]


def _with_isotropic(nuisance: Nuisance, share: float) -> Nuisance:
    """(1 − share)·Σ plus a multiple of the identity, at the same trace."""
    even = share * nuisance.trace / nuisance.dimension
    diagonal = even if nuisance.diagonal is None else even + (1 - share) * nuisance.diagonal
    return Nuisance.from_factor(nuisance.factor * (1 - share) ** 0.5, diagonal=diagonal)


def _as_factor(nuisance: Nuisance, positions: str | None) -> Nuisance:
    """The nuisance with its diagonal as further columns of the factor."""
    if positions == "independent":
        raise InputError("method='exact' would need a pass for each position; use method='rademacher'")
    diagonal = np.zeros(0) if nuisance.diagonal is None else nuisance.diagonal
    (axes,) = diagonal.nonzero()
    if (count := len(axes) + nuisance.factor.shape[1]) > MOST_DIRECTIONS:
        raise InputError(f"method='exact' would need {count} passes for this nuisance; use method='rademacher'")
    columns = np.zeros((nuisance.dimension, len(axes)))
    columns[axes, range(len(axes))] = diagonal[axes] ** 0.5
    return Nuisance(np.hstack([nuisance.factor, columns]))


class Term(nn.Module):
    """A nuisance that acts on an input, or on the one layer in `layers`. A list keeps that from being a child."""

    def __init__(
        self, encoder: nn.Module, at: Place, nuisance: Nuisance, method: str, positions: str | None, isotropic: float
    ) -> None:
        super().__init__()
        named = named_layers(encoder)
        is_layer = isinstance(at, nn.Module) or (at and at in named)
        self.layers = [find_layer(encoder, at)] if at is not None and is_layer else []
        self.key = None if is_layer else at
        self.embeddings = [name for name in reversed(named) if isinstance(named[name], nn.Embedding)]
        self.method, self.positions, self.isotropic, self.is_exact = method, positions, isotropic, method == "exact"
        # A nuisance that knows its columns takes the units of the first rows. Statistics of pooled features, or of a
        # layer that learns, say nothing about a batch's units.
        columns = None if is_layer else nuisance.columns
        self.pending = nuisance if columns and (columns.names or not positions) else None
        self._batches: list[Tensor] = []
        self._rows = 0
        self._set_nuisance(nuisance)

    def _set_nuisance(self, nuisance: Nuisance) -> None:
        self._nuisance, self.trace, positions = nuisance, nuisance.trace, self.positions
        nuisance = _with_isotropic(nuisance, self.isotropic) if self.isotropic else nuisance
        # Probes have unit mean square length, so that Σ's scale affects the weight and not the step.
        nuisance = nuisance.with_trace(1) if self.trace else nuisance
        self.weights: list[float] = []
        if self.is_exact:
            # Σ = Σₖ weightₖ·uₖuₖᵀ with unit uₖ, so that weak directions are not lost to rounding.
            columns = _as_factor(nuisance, positions).factor
            weights = np.square(columns).sum(0)
            self.weights = weights[weights > 0].tolist()
            nuisance = Nuisance(columns[:, weights > 0] / weights[weights > 0] ** 0.5)
        self.noise = Noise(nuisance, positions=positions, signs=self.method == "rademacher")

    def input(self, call: Call) -> Path:
        """The path of the one input that the nuisance acts on."""
        found = {path: x for path, x in call.tensors().items() if self.key in (None, path[-1])}
        if not found and self.key is not None:
            keys = [path[-1] for path in call.tensors()]
            raise InputError(f"the encoder has no layer '{self.key}', and no such input among {keys}")
        real = {path: x for path, x in found.items() if x.is_floating_point()}
        fitting = {path: x for path, x in real.items() if x.ndim > 1 and self.noise.fits(x)}
        if len(fitting) > 1:
            keys = [path[-1] for path in fitting]
            raise InputError(f"the nuisance fits several inputs, {keys}; pass them by name, and name one with `at`")
        if found and not real and self.embeddings:
            raise InputError(
                f"the input is {next(iter(found.values())).dtype}, and tokens cannot be displaced; pass their "
                f"embeddings, or displace those with at='{self.embeddings[0]}'"
            )
        if not found:
            kinds = [type(value).__name__ for value in (*call.args, *call.kwargs.values())]
            raise InputError(f"the input must be a floating-point tensor, not {' and '.join(kinds) or 'nothing'}")
        path, x = next(iter((fitting or real or found).items()))
        self.noise.check(x)
        if self.pending and not x.is_meta:
            self._follow_units(self.pending, x)
        return path

    def _follow_units(self, nuisance: Nuisance, x: Tensor) -> None:
        """Takes the nuisance in the units of the rows so far, which are gathered until there are enough to tell."""
        batches = [earlier for earlier in self._batches if earlier.shape[1:] == x.shape[1:]]
        batches.append(x.detach().cpu().clone())
        settled = nuisance.for_inputs(torch.cat(batches))
        if settled is not self._nuisance:
            self._set_nuisance(settled)
            self.noise.check(x)
        self._rows += len(x)
        self.pending, self._batches = (nuisance, batches) if self._rows < ENOUGH_ROWS else (None, [])

    def probes(
        self, clean: Sequence[Tensor], count: int, h: Tensor | float, generator: torch.Generator | None
    ) -> Iterator[tuple[float, list[Tensor]]]:
        """Weights, and a displacement h·n for each of the tensors, such that Σ weight·nnᵀ has mean Σ."""
        if not self.is_exact:
            for _ in range(count):
                yield self.trace / count, [self.noise(x, generator, h) for x in clean]
            return
        if len(clean) > 1:
            raise InputError("method='exact' needs a layer that runs once in a pass; use method='rademacher'")
        for weight, column in zip(self.weights, self.noise.columns(clean[0]), strict=True):
            yield self.trace * weight, [(h * column).to(column.dtype).expand_as(clean[0])]
