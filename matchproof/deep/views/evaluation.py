"""Runs a model in evaluation mode, and then puts back all that this may have changed."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from matchproof.deep.forward import calls
from matchproof.deep.forward.batches import batches
from matchproof.deep.forward.features import flattened, widened
from matchproof.deep.forward.submodules import all_modules, require_module, unwrapped
from matchproof.deep.views import generators
from matchproof.deep.views.rewinding import accelerators
from matchproof.deep.views.snapshot import Snapshot
from matchproof.errors import InputError


@contextmanager
def generators_restored(devices: Iterable[torch.device], held: Iterable[Any] = ()) -> Iterator[None]:
    """A context whose random draws are undone: those of the global generators, and of those `held`."""
    with ExitStack() as stack:
        generators.GeneratorStates(devices, held).rewind(stack)
        yield


@contextmanager
def evaluating(encoder: nn.Module, *, widen: bool) -> Iterator[nn.Module]:
    """The model under its wrappers, in evaluation mode, with no gradients and no autocast.

    With `widen` it runs in at least single precision, since half precision rounds a small difference away.
    """
    require_module(encoder)
    model = unwrapped(encoder)
    if any(nn.parameter.is_lazy(tensor) for tensor in (*model.parameters(), *model.buffers())):
        raise InputError("the encoder has a lazy layer with no weights yet; run it on one batch first")
    with ExitStack() as stack:

        def swap_data(tensor: Tensor, *, copied: bool) -> None:
            wide = widen and tensor.is_floating_point() and tensor.element_size() < 4
            if wide or copied:
                stack.callback(setattr, tensor, "data", tensor.data)
                tensor.data = widened(tensor.data) if wide else tensor.data.clone()

        stack.enter_context(torch.inference_mode(False))
        stack.enter_context(torch.no_grad())
        modules, found = all_modules(model), Snapshot(room=-1)
        for module in modules:
            found.add(module)
        stack.enter_context(generators_restored(accelerators(modules), found.generators))
        for kind in {"cpu", *(p.device.type for p in model.parameters())}:
            stack.enter_context(torch.autocast(kind, enabled=False))
        # Attention's fast path passes nested tensors between layers.
        stack.callback(torch.backends.mha.set_fastpath_enabled, torch.backends.mha.get_fastpath_enabled())
        torch.backends.mha.set_fastpath_enabled(False)
        for module in modules:
            stack.callback(setattr, module, "training", module.training)
            module.training = False
            # Observers and counters change their buffers even in evaluation, and max_norm changes an embedding.
            for name, buffer in module.named_buffers(recurse=False):
                stack.callback(module._buffers.__setitem__, name, buffer)
                swap_data(buffer, copied=True)
            for parameter in module.parameters(recurse=False):
                swap_data(parameter, copied=getattr(module, "max_norm", None) is not None)
        yield model


def outputs(model: nn.Module, x: Any) -> Tensor:
    """The model's main output for an array or a tensor, in evaluation mode. The model is left as it was."""
    with evaluating(model, widen=False) as held:
        return torch.cat([flattened(calls.first(call(held))[1], count) for call, count, _ in batches(held, x)])
