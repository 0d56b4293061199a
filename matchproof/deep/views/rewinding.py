"""Lets a forward pass be repeated: from the same inputs, the same random draws and the same state."""

import math
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

from matchproof.deep.forward.calls import Call, Path
from matchproof.deep.views import recurrent
from matchproof.deep.views.generators import GeneratorStates
from matchproof.deep.views.snapshot import Snapshot

# In bytes, the most that a GPU's kernels ask for.
ALIGNMENT = 64


@dataclass
class SideEffects:
    """What an encoder's forward pass is known to change, beyond the buffers of layers in training mode."""

    is_stateful: bool = False
    weights: set[tuple[nn.Module, str]] = field(default_factory=set)


def is_sharded(modules: Sequence[nn.Module], only: str | None = None) -> bool:
    """Whether FSDP manages any of the modules: in either version, or in the one whose class has this name."""
    if (fsdp := sys.modules.get("torch.distributed.fsdp")) is None:
        return False
    kinds = tuple(getattr(fsdp, name) for name in ([only] if only else ["FSDPModule", "FullyShardedDataParallel"]))
    return any(isinstance(module, kinds) for module in modules)


def accelerators(modules: Sequence[nn.Module], inputs: Sequence[Tensor] = ()) -> list[torch.device]:
    """Every device but the CPU that the weights, the buffers or the inputs are on."""
    own = [tensor for m in modules for tensor in (*m._parameters.values(), *m._buffers.values()) if tensor is not None]
    found = [tensor.device for tensor in (*own, *inputs) if not tensor.is_cpu]
    # An offloaded model rests on the CPU, and moves to the GPU as it runs.
    if torch.cuda.is_initialized():
        found.append(torch.device("cuda", torch.cuda.current_device()))
    return list(dict.fromkeys(found))


def _is_irregular(x: Tensor, copy: Tensor) -> bool:
    """Whether a GPU may give x and its copy different dropout masks: its kernel goes by gaps and by alignment."""
    if x.is_cpu or not x.is_floating_point() or x.layout != torch.strided:
        return False
    return x.stride() != copy.stride() or x.storage_offset() * x.itemsize % ALIGNMENT != 0


class InitialState:
    """What a pass starts from. Make it before the first pass, which goes inside `first`.

    `call` has copies of the arguments, which the first pass may overwrite. `usual` has the state that is always
    saved. `whole` has all that can be found, and is made for a stateful encoder, or if the start is `thorough`.
    """

    def __init__(self, modules: Sequence[nn.Module], call: Call, effects: SideEffects, *, thorough: bool) -> None:
        self.modules, self.effects, self.thorough = modules, effects, thorough
        self.arguments = Snapshot(math.inf)
        self._inputs: dict[int, tuple[Tensor, Tensor]] = {}
        self.call = call.changed(self._saved)
        inputs = [x for x, _ in (*self._inputs.values(), *self.arguments.arrays.values()) if isinstance(x, Tensor)]
        self.devices = accelerators(modules, inputs)
        self.recurrent = recurrent.with_dropout(modules) if self.devices else []
        self.save_modules()
        held = [*self.arguments.generators, *(self.whole.generators if self.whole else ())]
        self.draws = GeneratorStates(self.devices, held, bool(self.recurrent))

    def _saved(self, _: Path, leaf: Any) -> Any:
        """The copy of a tensor among the arguments. Any other argument stays, and what it holds is saved."""
        if not isinstance(leaf, Tensor):
            self.arguments.add(leaf)
            return leaf
        if id(leaf) not in self._inputs:
            pair = leaf, leaf.clone()
            self._inputs[id(leaf)] = self._inputs[id(pair[1])] = pair
        return self._inputs[id(leaf)][1]

    def save_modules(self) -> None:
        """Takes the modules' present state as the one to start from."""
        self.usual = Snapshot()
        self.whole: Snapshot | None = None
        buffered = [m for m in self.modules if m.training and m._buffers and not isinstance(m, _BatchNorm)]
        is_wanted = self.thorough or self.effects.is_stateful
        # FSDP keeps its own state in the modules' attributes.
        is_open = bool(buffered or is_wanted) and not is_sharded(self.modules)
        for module in buffered:
            self.usual.add_buffers(module)
            if is_open:
                # An attribute may describe a buffer, as the length of a table of positions does.
                self.usual.add_container(vars(module))
        for module, name in self.effects.weights:
            self.usual.add_array(self.usual.add_container(module._parameters)[name])
        if is_wanted and is_open:
            self.whole = Snapshot()
            self.whole.add_modules(self.modules)

    def save_buffers(self) -> None:
        """Takes the present values of the buffers as those to start from."""
        for snapshot in filter(None, (self.usual, self.whole)):
            snapshot.arrays = {
                key: (array, array.clone() if key in self.usual.arrays else copy)
                for key, (array, copy) in snapshot.arrays.items()
            }

    @contextmanager
    def first(self, call: Call) -> Iterator[Call]:
        """The call for the first pass, which has the caller's own tensors wherever their layout allows."""
        odd = {key: copy.clone() for key, (x, copy) in self._inputs.items() if key == id(x) and _is_irregular(x, copy)}
        yield call.changed(lambda _, leaf: odd.get(id(leaf), leaf)) if odd else call
        for key, used in odd.items():
            if not used.is_inference() and used._version:
                self._inputs[key][0].copy_(used)
        self.draws.forget_unused()

    def undo(self) -> None:
        """Takes back what a pass did to a stateful encoder before it was known to be one."""
        if self.whole and self.effects.is_stateful:
            self.whole.put_back()

    def fresh(self, call: Call) -> Call:
        """The call, with a new copy of each tensor of the first pass in it, as that was before the pass."""
        copies: dict[int, Tensor] = {}

        def copied(_: Path, leaf: Any) -> Any:
            if not isinstance(leaf, Tensor) or not (id(leaf) in self._inputs or id(leaf._base) in self._inputs):
                return leaf
            if id(leaf) not in copies:
                copies[id(leaf)] = (self._inputs[id(leaf)][1] if id(leaf) in self._inputs else leaf).clone()
            return copies[id(leaf)]

        return call.changed(copied)

    def held_tensors(self) -> list[Tensor]:
        """The tensors that a pass may read from objects among its arguments, or from a stateful encoder."""
        snapshots = [self.arguments, *([self.whole] if self.whole and self.effects.is_stateful else [])]
        return [x for snapshot in snapshots for x, _ in snapshot.arrays.values() if isinstance(x, Tensor)]

    @contextmanager
    def rewound(self) -> Iterator[None]:
        """A context in which generators and state are as before the first pass. What happens in it is undone."""
        with ExitStack() as stack:
            self.draws.rewind(stack)
            for snapshot in (self.usual, self.whole if self.effects.is_stateful else None, self.arguments):
                if snapshot and snapshot.containers:
                    stack.enter_context(snapshot.restored())
            yield
