"""A network as a plain function of a batch."""

from typing import Any

import torch
from torch import Tensor, nn

from matchproof.deep.forward import calls
from matchproof.deep.forward.batches import batches
from matchproof.deep.forward.features import flattened
from matchproof.deep.views.evaluation import evaluating


def outputs(model: nn.Module, x: Any) -> Tensor:
    """The model's main output for an array or a tensor, in evaluation mode. The model is left as it was."""
    with evaluating(model, widen=False) as held:
        return torch.cat([flattened(calls.first(call(held))[1], count) for call, count, _ in batches(held, x)])
