"""A network as a plain function of a batch."""

from typing import Any

import torch
from torch import Tensor, nn

from matchproof.deep import calls
from matchproof.deep.diagnostics.batches import batches
from matchproof.deep.diagnostics.stillness import still


def outputs(model: nn.Module, x: Any) -> Tensor:
    """The model's main output for an array or a tensor, in evaluation mode. The model is left as it was."""
    with still(model, widen=False) as held:
        return torch.cat([calls.flattened(calls.first(call(held))[1], count) for call, count, _ in batches(held, x)])
