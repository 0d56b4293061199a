"""Mends a trained model with no labels and no training, by filtering the nuisance out of an input or a layer."""

import inspect
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from matchproof.deep.denoising.filter import Filter, samples
from matchproof.deep.forward import calls
from matchproof.deep.forward.batches import batches
from matchproof.deep.forward.calls import Call, Mask, Path
from matchproof.deep.forward.copying import copied
from matchproof.deep.forward.features import feature_axis, flattened, widened
from matchproof.deep.forward.submodules import find_layer, named_layers, unwrapped
from matchproof.deep.noise import require_nuisance
from matchproof.deep.views.evaluation import evaluating
from matchproof.errors import InputError, first_line
from matchproof.numerics import arrays
from matchproof.numerics.estimation.nuisance import Nuisance
from matchproof.numerics.estimation.wiener.filter import Wiener, clean_sample

# The real positions of the pass that is under way, for the hook on a layer. Each thread has its own.
_MASK: ContextVar[Tensor | None] = ContextVar("mask", default=None)


class Denoised(nn.Module):
    """A copy of the user's `model`, called as that was, with a `filter` on one input or one layer's output."""

    def __init__(self, model: nn.Module, filter: Filter, site: Path | nn.Module, mask: Mask) -> None:
        super().__init__()
        self.model, self.filter, self.training = model, filter, model.training
        self._mask, self._names, self._input = mask, _positional(model), None
        if isinstance(site, nn.Module):
            # Unlike a closure, this gives a copy of the model a hook on its own filter.
            site.register_forward_hook(partial(_filter_output, filter))
        else:
            self._input = site

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        call = Call(args, kwargs)
        mask = call.mask(self._mask) if self.filter.positions else None
        if self._input is not None:
            for path, x in call.tensors().items():
                if _named(path, self._names) == self._input:
                    return call.replaced({path: self.filter(x, mask)})(self.model)
            raise InputError(f"the filter acts on the argument '{_dotted(self._input)}'; give it, as a tensor")
        if not self.filter.positions:
            return call(self.model)
        token = _MASK.set(mask)
        try:
            return call(self.model)
        finally:
            _MASK.reset(token)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Denoised":
        memo[id(self)] = twin = type(self).__new__(type(self))
        twin.__setstate__(copied(self.__getstate__(), memo))
        return twin


def _filter_output(filter: Filter, layer: nn.Module, args: Any, output: Any) -> Any:
    mask = _MASK.get() if filter.positions else None
    return calls.with_first(output, lambda z: filter(z, mask))


def denoised(
    model: nn.Module,
    nuisance: Nuisance | Mapping[str, Nuisance],
    clean_inputs: Any,
    *,
    at: str | nn.Module | None = None,
    positions: str | None = None,
    mask: Mask = None,
) -> Denoised:
    """A copy of `model` with the Wiener filter C(C + Σ)⁻¹, about the clean mean, on an input or a layer's output.

    C is the covariance there of `clean_inputs`: a tensor, an array, a dict, a data set or batches. `at`, `positions`
    and `mask` are those of `Penalty`. docs/denoising.md describes the rest.
    """
    if not isinstance(model, nn.Module):
        raise InputError(
            f"the model must be a torch.nn.Module, not {type(model).__name__}; for scikit-learn, put "
            "matchproof.sklearn.Denoiser before it"
        )
    if isinstance(nuisance, Mapping):
        if len(nuisance) != 1 or at is not None:
            raise InputError("one filter acts at one place: give one layer's nuisance, and name that layer once")
        ((at, nuisance),) = nuisance.items()
    require_nuisance(nuisance, positions)
    layers, d = named_layers(model), nuisance.dimension
    if isinstance(at, nn.Module):
        find_layer(model, at)
        at = next(name for name, layer in layers.items() if layer is at)
    with torch.inference_mode(False):
        own, sample = copied(unwrapped(model)), clean_sample(d)
        layer = find_layer(own, at) if at is not None and at in layers else None
        with evaluating(own, widen=False):
            for call, count, _ in batches(own, clean_inputs):
                site, x = _input(own, call, at, d, positions) if layer is None else (layer, _output(own, call, layer))
                flattened(x, count)
                for rows in _filtered_rows(x, d, positions, call.mask(mask) if positions else None):
                    sample.add(arrays.floats(rows, "what the filter reads of clean_inputs", first_row=sample.count))
        if layer is None:
            nuisance = nuisance.in_column_order(arrays.column_names(clean_inputs), "clean_inputs")
        nuisance = nuisance.for_inputs(sample.rows)
        return Denoised(own, Filter(Wiener.of(nuisance, sample), x, positions), site, mask)


def _filtered_rows(x: Tensor, d: int, positions: str | None, mask: Tensor | None) -> Iterator[Tensor]:
    """What the filter reads at the real positions of x, a span at a time."""
    for span in arrays.spans(x):
        values, real = samples(widened(x[span]), d, positions, None if mask is None else mask[span])
        yield values[real]


def _input(model: nn.Module, call: Call, at: str | None, d: int, positions: str | None) -> tuple[Path, Tensor]:
    """The one input that the nuisance acts on, and its place."""
    names = _positional(model)
    every = {_named(path, names): x for path, x in call.tensors().items()}
    found = {path: x for path, x in every.items() if at in (None, path[-1])}
    if not found:
        known = [name for name in reversed(named_layers(model)) if name][:8]
        raise InputError(
            f"the model has no layer or input '{at}'; its inputs are {list(map(_dotted, every))}, and its layers "
            f"include {known}"
        )
    fitting, refusals = {}, []
    for path, x in found.items():
        if x.is_floating_point() and x.ndim > 1 and (at or "mask" not in str(path[-1])):
            try:
                feature_axis(x, d, positions)
                fitting[path] = x
            except InputError as error:
                refusals.append(error)
    if len(fitting) > 1:
        raise InputError(f"the nuisance fits several inputs, {list(map(_dotted, fitting))}; name one with `at`")
    if fitting:
        return next(iter(fitting.items()))
    if refusals:
        raise refusals[0]
    x = next(iter(found.values()))
    raise InputError(
        f"the input is {x.dtype} of shape {tuple(x.shape)}, and only a batch of floating-point rows can be filtered; "
        "for tokens, name a layer with `at`"
    )


def _output(model: nn.Module, call: Call, layer: nn.Module) -> Tensor:
    """What the layer returns in this pass."""
    if isinstance(layer, torch.jit.ScriptModule):
        raise InputError("a layer of TorchScript takes no filter; pass the module that it was made from")
    found = []
    # Copies, since the model may change an input, or the layer's output, in place.
    with layer.register_forward_hook(lambda _, args, output: found.append(calls.first(output)[1].clone())):
        try:
            call.cloned()(model)
        except (RuntimeError, TypeError) as error:
            raise InputError(f"the model fails on clean_inputs: {first_line(error)}") from error
    if len(found) != 1:
        raise InputError(f"the layer named by `at` ran {len(found)} times in one pass; name one that runs once")
    return found[0]


def _positional(model: nn.Module) -> list[str]:
    """The names of the arguments that the model takes by position."""
    try:
        parameters = inspect.signature(model.forward).parameters.values()
    except ValueError:  # TorchScript
        return []
    return [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]


def _named(path: Path, names: list[str]) -> Path:
    """A tensor's place in a call, the same whether its argument came by position or by name."""
    is_keyword, key, *rest = path
    return (names[key] if not is_keyword and key < len(names) else key, *rest)


def _dotted(path: Path) -> str:
    return ".".join(map(str, path))
