"""The strategies of `matchproof.strategies`, for tensors. Each also takes `device`, and a torch `dtype`."""

from collections.abc import Callable
from inspect import Parameter, signature
from typing import Any

from hypothesis.strategies import SearchStrategy

from matchproof import strategies as arrays
from matchproof.deep import _missing

if advice := _missing("torch"):
    raise ImportError(advice)

from matchproof.property_tests.tensors import tensor_format

__all__ = list(arrays.__all__)

Maker = Callable[..., SearchStrategy[Any]]


def _for_tensors(maker: Maker) -> Maker:
    def made(*sizes: Any, dtype: Any = None, device: Any = None, **options: Any) -> SearchStrategy[Any]:
        return maker(*sizes, dtype=tensor_format(dtype, device), **options)

    kept = [p for p in signature(maker).parameters.values() if p.name != "dtype"]
    added = [Parameter(name, Parameter.KEYWORD_ONLY, default=None) for name in ("dtype", "device")]
    made.__signature__ = signature(made).replace(parameters=sorted(kept + added, key=lambda p: p.kind))  # type: ignore[attr-defined]
    made.__name__, made.__qualname__, made.__doc__ = maker.__name__, maker.__qualname__, maker.__doc__
    return made


vector = _for_tensors(arrays.vector)
matrix = _for_tensors(arrays.matrix)
symmetric = _for_tensors(arrays.symmetric)
psd = _for_tensors(arrays.psd)
pd = _for_tensors(arrays.pd)
orthonormal = _for_tensors(arrays.orthonormal)
projector = _for_tensors(arrays.projector)
simplex = _for_tensors(arrays.simplex)
stochastic = _for_tensors(arrays.stochastic)
covering_pair = _for_tensors(arrays.covering_pair)
commuting_pair = _for_tensors(arrays.commuting_pair)
loewner_pair = _for_tensors(arrays.loewner_pair)
points = _for_tensors(arrays.points)
