"""An encoder, a head, and the sites inside the encoder at which a nuisance acts."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from matchproof.deep import training
from matchproof.deep.noise import projector
from matchproof.numerics.estimation.nuisance import Nuisance

# One nuisance for each site.
Placed = dict[str, Nuisance]


class Site(nn.Module):
    """Displacements are added at `at`. An arm may then add noise, or project directions out, in `change`."""

    def __init__(self) -> None:
        super().__init__()
        self.at = nn.Identity()
        self.change: Callable[[Tensor], Tensor] | None = None

    def forward(self, x: Tensor) -> Tensor:
        return self.change(self.at(x)) if self.change else self.at(x)


class Network(training.Network):
    @property
    def sites(self) -> dict[str, Site]:
        return {name: module for name, module in self.encoder.named_modules() if isinstance(module, Site)}

    def learned(self) -> dict[str, Tensor]:
        """What training changes. Frozen weights are left out of checkpoints."""
        frozen = {name for name, weight in self.named_parameters(remove_duplicate=False) if not weight.requires_grad}
        return {name: tensor for name, tensor in self.state_dict().items() if name not in frozen}

    def restore(self, tensors: Mapping[str, Tensor]) -> None:
        self.load_state_dict({name: tensors[name] for name in self.learned()}, strict=False)

    def remove(self, nuisances: Placed, positions: str | None) -> None:
        for name, nuisance in nuisances.items():
            self.sites[name].change = projector(nuisance, positions)

    @contextmanager
    def watched(self) -> Iterator[dict[str, Tensor]]:
        """What passes each site, with its gradient kept if gradients are on."""
        seen: dict[str, Tensor] = {}

        def keeper(name: str) -> Callable[..., Tensor]:
            def keep(module: nn.Module, args: Any, x: Tensor) -> Tensor:
                seen[name] = x if x.requires_grad else x.detach().requires_grad_(torch.is_grad_enabled())
                return seen[name]

            return keep

        hooks = [site.at.register_forward_hook(keeper(name)) for name, site in self.sites.items()]
        try:
            yield seen
        finally:
            for hook in hooks:
                hook.remove()


def samples(x: Tensor, positions: str | None) -> Tensor:
    """A site's values as rows of the space that Σ lives in. Images have channels first, sequences features last."""
    if positions is None or x.ndim == 2:
        return x.flatten(1)
    x = (x.movedim(1, -1) if x.ndim > 3 else x).flatten(1, -2)
    return x.mean(1) if positions == "shared" else x.flatten(0, 1)
