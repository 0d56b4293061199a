"""An encoder, a head, and the sites inside the encoder at which a nuisance acts."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from matchproof.deep.diagnostics.drift import trajectory_tdi
from matchproof.errors import InputError
from matchproof.numerics.estimation.nuisance import Nuisance

BySite = dict[str, Nuisance]
# The nuisances that arms act along, by name: "matched", "signal" and any others.
Estimates = dict[str, BySite]
TDI_SIGMA = 0.01


class Site(nn.Module):
    """A place in an encoder where a nuisance acts. Probes are added at `at`, and an arm may then `change` the value."""

    def __init__(self) -> None:
        super().__init__()
        self.at = nn.Identity()
        self.change: Callable[[Tensor], Tensor] | None = None

    def forward(self, x: Tensor) -> Tensor:
        return self.change(self.at(x)) if self.change else self.at(x)


class Network(nn.Module):
    """An encoder and a head. The penalty acts on the encoder's output."""

    def __init__(self, encoder: nn.Module, head: nn.Module) -> None:
        super().__init__()
        self.encoder, self.head = encoder, head

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        return self.head(self.encoder(*args, **kwargs))

    @property
    def sites(self) -> dict[str, Site]:
        return {name: module for name, module in self.encoder.named_modules() if isinstance(module, Site)}

    def learned(self) -> dict[str, Tensor]:
        """The tensors that training changes, which leaves out frozen weights."""
        frozen = {name for name, weight in self.named_parameters(remove_duplicate=False) if not weight.requires_grad}
        return {name: tensor for name, tensor in self.state_dict().items() if name not in frozen}

    def restore(self, tensors: Mapping[str, Tensor]) -> None:
        self.load_state_dict({name: tensors[name] for name in self.learned()}, strict=False)

    @contextmanager
    def recording(self) -> Iterator[dict[str, Tensor]]:
        """Yields a dict that fills with what passes each site. If gradients are on, they can be taken there."""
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


def as_rows(x: Tensor, positions: str | None) -> Tensor:
    """A site's values as rows of the space that Σ lives in. Images have channels first, sequences features last."""
    if positions is None or x.ndim == 2:
        return x.flatten(1)
    x = (x.movedim(1, -1) if x.ndim > 3 else x).flatten(1, -2)
    return x.mean(1) if positions == "shared" else x.flatten(0, 1)


def scaled_tdi(encoder: nn.Module, x: Any, sigma: float = TDI_SIGMA, **options: Any) -> float:
    """TDI/σ², or NaN where it is undefined, as when a whole layer has died. A comparison on NaN is inconclusive."""
    try:
        return trajectory_tdi(encoder, x, sigma=sigma, **options) / sigma**2
    except InputError:
        return math.nan
