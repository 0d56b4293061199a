"""Deep copies of a user's model."""

import copy
from collections.abc import Callable
from typing import Any

from torch import Tensor
from torch.overrides import TorchFunctionMode

from matchproof.errors import InputError, first_line


class _Detaching(TorchFunctionMode):
    """Copies a tensor that was computed from parameters by its values, where torch would refuse.

    `weight_norm`, `spectral_norm` and `prune` keep such a weight on a layer, and compute it anew in each pass.
    """

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is Tensor.__deepcopy__ and not args[0].is_leaf:
            return args[0].detach().clone()
        return func(*args, **kwargs or {})


def copied(model: Any, memo: dict[int, Any] | None = None) -> Any:
    """A copy that shares no tensor with the model."""
    try:
        with _Detaching():
            return copy.deepcopy(model, memo)
    except (RuntimeError, TypeError) as error:
        cause = first_line(error)
        raise InputError(f"the model cannot be copied ({cause}); remove the attribute that holds this") from None
