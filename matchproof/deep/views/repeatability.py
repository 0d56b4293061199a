"""Checks that a zero displacement gives zero drift, and learns what must be rewound for that to hold."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

from matchproof.deep.forward import calls
from matchproof.deep.forward.calls import Call
from matchproof.deep.forward.features import is_autocast, widened
from matchproof.deep.forward.submodules import all_modules, eager, unwrapped
from matchproof.deep.views.rewinding import InitialState, SideEffects, is_sharded
from matchproof.deep.views.snapshot import Snapshot
from matchproof.errors import InputError

Run = Callable[[Call], list[Tensor]]

# How far two passes may differ, against the spread of the features. A GPU adds in no fixed order, and TF32 and half
# precision then round the sums apart.
ON_CPU, ON_DEVICE, HALF_ROUNDINGS = 1e-4, 1e-3, 4
# Against their size, in roundings of single precision, for features that have little spread.
ROUNDINGS = 16
# After a difference, passes are repeated this often, and this many entries of each layer's output are compared.
TRIES, SAMPLED = 4, 4096

_is_skipped = ContextVar("is_skipped", default=False)


@contextmanager
def skipped() -> Iterator[None]:
    """A context with no checks: for counting the work of a step, and for a network that is already checked."""
    token = _is_skipped.set(True)
    try:
        yield
    finally:
        _is_skipped.reset(token)


def _excess(first: Sequence[Tensor], again: Sequence[Tensor], allowed: float) -> float:
    """The largest difference between two passes, as a multiple of what is allowed."""
    if [z.shape for z in first] != [z.shape for z in again]:
        return math.inf
    worst = 0.0
    for pair in zip(first, again, strict=True):
        a, b = (widened(z.detach()).nan_to_num(0, 0, 0) for z in pair)
        if gap := float((a - b).norm()):
            limit = allowed * (a - a.mean()).norm() + ROUNDINGS * torch.finfo(torch.float32).eps * a.norm()
            worst = max(worst, gap / float(limit) if limit else math.inf)
    return worst


def _allowed(start: InitialState, dtypes: set[torch.dtype]) -> float:
    """How far two passes may differ in these precisions, as a share of the spread of the features."""
    kinds = {"cpu", *(device.type for device in start.devices)}
    cast = [k for k in kinds if is_autocast(k)]
    coarsest = max((torch.finfo(dtype).eps for dtype in (*dtypes, *map(torch.get_autocast_dtype, cast))), default=0)
    return max(ON_DEVICE if start.devices else ON_CPU, HALF_ROUNDINGS * min(coarsest, torch.finfo(torch.bfloat16).eps))


def _structure(modules: Sequence[nn.Module]) -> list[Any]:
    """What changes when a first pass creates layers, weights or hooks."""
    return [
        (len(m._modules), len(m._forward_hooks), len(m._forward_pre_hooks), *map(id, m._parameters.values()))
        for m in modules
    ]


def _weights(modules: Sequence[nn.Module]) -> dict[tuple[nn.Module, str], float]:
    """A number for each weight that changes when it does. An embedding's max_norm is safe to apply twice."""
    return {
        (module, name): float(widened(weight.detach()).norm().nan_to_num())
        for module in modules
        if getattr(module, "max_norm", None) is None
        for name, weight in module._parameters.items()
        if type(weight) is nn.Parameter and weight.is_floating_point() and weight.itemsize > 1 and not weight.is_meta
    }


class RepeatChecker:
    """Says when a check is due, and keeps the side `effects` that the checks have found."""

    def __init__(self) -> None:
        self.effects, self.calls, self.is_on_cpu = SideEffects(), 0, False
        self.checked: set[Any] = set()

    def start(self, modules: Sequence[nn.Module], call: Call) -> tuple[InitialState, "Check | None"]:
        """The start of a pass, and a check to make after it if one is due.

        That is at the first call of each kind. On a CPU, where nothing waits, it is also at calls 4, 16, 64 and so on.
        """
        self.calls += 1
        given = (*enumerate(call.args), *call.kwargs.items())
        kind = modules[0].training, *((key, type(value).__name__) for key, value in given)
        is_round = self.is_on_cpu and self.calls.bit_count() == 1 and self.calls.bit_length() % 2 == 1
        is_due = (is_round or kind not in self.checked) and not _is_skipped.get()
        start = InitialState(modules, call, self.effects, thorough=is_due)
        self.is_on_cpu = not start.devices
        return start, Check(start, partial(self.checked.add, kind)) if is_due else None


class Check:
    """One check that a pass repeats. Make it before the first pass, and call it after. It waits for the device."""

    def __init__(self, start: InitialState, passed: Callable[[], None]) -> None:
        self.start, self.passed = start, passed
        # FSDP replaces the weights in each pass.
        self.modules = [] if is_sharded(start.modules) else start.modules
        self.structure, self.weights = _structure(self.modules), _weights(self.modules)

    def __call__(self, run: Run, features: list[Tensor]) -> bool:
        """Whether the first pass set the encoder up, so that only later passes can be compared with each other.

        It raises InputError unless `run` gives the features again.
        """
        start, effects = self.start, self.start.effects
        if any(z.is_meta for z in features) or not any(z.isfinite().any() for z in features):
            return False
        if whole := start.whole:
            keeps = whole.generators or whole.has_gained_graph() or whole.written() - start.usual.arrays.keys()
            effects.is_stateful |= bool(keeps)
        written = {place for place, size in _weights(self.modules).items() if self.weights.get(place, size) != size}
        is_set_up = bool(written - effects.weights) or self.structure != _structure(self.modules)
        if is_set_up:
            effects.weights |= written
            start.modules = all_modules(start.modules[0])
            start.save_modules()
            features = self._again(run)
        self._compare(run, features)
        self.passed()
        return is_set_up

    def _again(self, run: Run) -> list[Tensor]:
        """The features of one more pass, which leaves no trace. BatchNorm runs as usual, so that it rounds the same."""
        start, present = self.start, Snapshot()
        present.add_modules(start.modules if self.modules else ())
        for layer in start.modules:
            if isinstance(layer, _BatchNorm):
                present.add_buffers(layer)
        with present.restored(), start.rewound():
            return [z.detach() for z in run(start.fresh(start.call))]

    def _compare(self, run: Run, features: list[Tensor]) -> None:
        """Raises InputError unless `run` gives the features again, if need be with all of the state rewound."""
        effects, errors = self.start.effects, []
        allowed = _allowed(self.start, {z.dtype for z in features})

        def excess() -> float:
            try:
                return _excess(features, self._again(run), allowed)
            except (InputError, torch.OutOfMemoryError):
                raise
            except Exception as error:
                errors.append(error)
                return math.inf

        found = excess()
        if found and self.start.whole and not effects.is_stateful:
            errors.clear()
            effects.is_stateful = True
            # Several passes, since a hidden coin may fall the same way once.
            usual, found = found, max(excess() for _ in range(TRIES if found > 1 else 1))
            # Rounding is no reason to rewind everything at each step.
            effects.is_stateful = usual > 1 or not found
        if errors:
            raise InputError(
                f"the encoder fails when it runs a second time on one batch ({errors[0]!r:.200}); it must not use up "
                "its arguments or its state, so pass tensors and lists, and not iterators"
            ) from errors[0]
        if found > 1:
            self._refuse(run, found * allowed, {z.dtype for z in features})

    def _refuse(self, run: Run, gap: float, dtypes: set[torch.dtype]) -> None:
        """Raises InputError, unless the encoder turns out to work in half precision, and that explains the gap."""
        first = self._trace(run)
        allowed = _allowed(self.start, dtypes | {z.dtype for _, z in first})
        if gap <= allowed:
            return
        culprit = None
        for _ in range(TRIES):
            pairs = zip(first, self._trace(run), strict=False)
            culprit = culprit or next((a for (a, y), (b, z) in pairs if a != b or _excess([y], [z], allowed) > 1), None)
        size = f"by {gap:.2g} of its spread" if gap < math.inf else "in its shape or from nothing"
        raise InputError(
            f"a zero displacement moves the encoder's output ({size}), so its drift would be wrong"
            + (f". It first differs {culprit}" if culprit else "")
            + ". The likely cause is randomness or state that cannot be rewound: a generator made inside the forward "
            "pass, an iterator, a global variable or a compiled extension. Draw from torch's generator, and keep "
            "state in a buffer"
        )

    def _trace(self, run: Run) -> list[tuple[str, Tensor]]:
        """A sample of what enters and leaves each layer in one more pass, in order, with its place in words."""
        found: list[tuple[str, Tensor]] = []
        running: list[str] = []

        def keep(place: str, tree: Any) -> None:
            with suppress(InputError):
                z = calls.first(tree)[1].detach()
                if z.layout == torch.strided and not z.is_nested:
                    found.append((place, z.flatten()[:: z.numel() // SAMPLED + 1].clone()))

        def enter(name: str, _: nn.Module, args: Any) -> None:
            # What a layer is handed is the work of the layer around it.
            keep(f"in {running[-1] if running else name}", args)
            running.append(name)

        def leave(_: nn.Module, args: Any, output: Any) -> None:
            keep(f"in {running.pop()}", output)

        with ExitStack() as stack:
            stack.enter_context(eager())
            for name, layer in unwrapped(self.start.modules[0]).named_modules():
                if not isinstance(layer, torch.jit.ScriptModule):
                    words = f"the layer '{name}'" if name else "the encoder's own forward pass"
                    stack.enter_context(
                        layer.register_forward_pre_hook(partial(enter, f"{words} ({type(layer).__name__})"))
                    )
                    stack.enter_context(layer.register_forward_hook(leave))
            self._again(run)
        return found
