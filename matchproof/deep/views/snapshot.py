"""Saves what Python objects hold, such as a cache or a module's attributes, and puts it back for a while."""

import inspect
import operator
import random
import sys
from collections import OrderedDict, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from types import FunctionType, MethodType, SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

from matchproof.deep.views import generators

# Beyond these a module holds data, such as a vocabulary or a graph, and not the state of a pass.
DEPTH, MOST_ITEMS, MOST_ENTRIES = 6, 4096, 2**24
_PLAIN = frozenset({type(None), bool, int, float, complex, str, bytes, nn.Parameter})
_CONTAINERS = frozenset({dict, OrderedDict, defaultdict, list, deque, set})
# Their objects are shared with threads, processes or the backward pass, which a rewind would confuse.
_MACHINERY = sys.stdlib_module_names | {
    *("torch", "numpy", "matchproof", "accelerate", "deepspeed", "lightning", "pytorch_lightning", "tqdm", "_pytest")
}
_OF_EVERY_MODULE = frozenset(vars(nn.Module()))


def _is_machinery(module: str | None) -> bool:
    return (module or "builtins").partition(".")[0] in _MACHINERY and module != "__main__"


def _is_plain_object(thing: Any) -> bool:
    kind = type(thing)
    is_own = kind is SimpleNamespace or not _is_machinery(kind.__module__)
    return is_own and bool(kind.__dictoffset__) and not (inspect.isclass(thing) or inspect.ismodule(thing))


def _contents(container: Any) -> Any:
    return list(container) if isinstance(container, list | deque | set) else dict(container.items())


def _values(contents: Any) -> Iterable[Any]:
    return contents.values() if isinstance(contents, dict) else contents


def _fill(container: Any, contents: Any) -> None:
    """Makes the container hold these contents."""
    if isinstance(contents, list):
        # One that has not changed is left alone, since a loop outside may be reading it.
        if len(container) == len(contents) and all(map(operator.is_, container, contents)):
            return
        container.clear()
        (container.update if isinstance(container, set) else container.extend)(contents)
        return
    if isinstance(container, dict) and container.keys() != contents.keys():
        container.clear()
    for key, value in contents.items():
        container[key] = value


def _copied(array: Any) -> Any:
    return array.clone() if isinstance(array, Tensor) else array.copy()


def _is_equal(a: Any, b: Any) -> bool:
    if isinstance(a, np.ndarray):
        return a.tobytes() == b.tobytes()
    return a.is_meta or a.layout != torch.strided or (a.dtype == b.dtype and torch.equal(a, b))


def _used_by(function: FunctionType) -> Iterator[Any]:
    """What the function closes over, and the global variables that it names."""
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # An empty cell.
            yield cell.cell_contents
    named = (function.__globals__.get(name) for name in function.__code__.co_names)
    yield from (value for value in named if not isinstance(value, FunctionType))


class Snapshot:
    """The contents of containers, a copy of each array in them, and the random `generators` that were found.

    It copies arrays of attributes until they would fill its `room`, which counts entries.
    """

    def __init__(self, room: float = MOST_ENTRIES) -> None:
        self.room = room
        self.containers: list[tuple[Any, Any]] = []
        self.arrays: dict[int, tuple[Any, Any]] = {}
        self.generators: list[Any] = []
        self._tuples: list[tuple[Any, ...]] = []
        # Holding each object keeps its id from being given to another.
        self._seen: dict[int, Any] = {}

    def add(self, thing: Any, depth: int = DEPTH, copies: bool = True) -> None:
        """Saves this object and what it holds. Arrays that only a function reaches are data, and get no `copies`."""
        if type(thing) in _PLAIN or id(thing) in self._seen or depth < 0:
            return
        self._seen[id(thing)] = thing
        if copies and isinstance(thing, Tensor | np.ndarray):
            self._add_if_small(thing)
        for part in self._parts(thing):
            self.add(part, depth - 1, copies and not isinstance(thing, FunctionType))
        if type(thing) is tuple or (isinstance(thing, tuple) and hasattr(thing, "_make")):
            self._tuples.append(thing)

    def _add_if_small(self, array: Any) -> None:
        if isinstance(array, nn.Parameter | nn.UninitializedBuffer):
            return
        if (size := array.numel() if isinstance(array, Tensor) else array.size) <= self.room:
            self.room -= size
            self.add_array(array)

    def _parts(self, thing: Any) -> Iterable[Any]:
        """What the object holds. A container is saved on the way, and a generator is noted."""
        if isinstance(thing, Tensor | np.ndarray):
            return ()
        if isinstance(thing, generators.KINDS):
            self.generators += [] if isinstance(thing, random.SystemRandom) else [thing]
        elif type(thing) in _CONTAINERS or isinstance(thing, tuple):
            if len(thing) <= MOST_ITEMS:
                return thing if isinstance(thing, tuple) else _values(self.add_container(thing))
        elif isinstance(thing, partial):
            return thing.func, *thing.args, *thing.keywords.values()
        elif isinstance(thing, MethodType):
            return thing.__self__, thing.__func__
        elif isinstance(thing, FunctionType):
            return () if _is_machinery(thing.__module__) else _used_by(thing)
        elif isinstance(thing, nn.Module):
            return [value for name, value in self.add_container(vars(thing)).items() if name not in _OF_EVERY_MODULE]
        elif _is_plain_object(thing):
            return _values(self.add_container(vars(thing)))
        return ()

    def add_array(self, array: Any) -> None:
        if id(array) not in self.arrays:
            self.arrays[id(array)] = array, _copied(array)

    def add_container(self, container: Any) -> Any:
        """The container's contents, which are saved but not looked into."""
        self.containers.append((container, _contents(container)))
        return self.containers[-1][1]

    def add_buffers(self, module: nn.Module) -> None:
        for buffer in self.add_container(module._buffers).values():
            if buffer is not None and not nn.parameter.is_lazy(buffer):
                self.add_array(buffer)

    def add_modules(self, modules: Sequence[nn.Module]) -> None:
        """Saves all that their forward passes and hooks may change, apart from weights and BatchNorm's statistics."""
        for module in modules:
            self.add(module)
            if not isinstance(module, _BatchNorm):
                self.add_buffers(module)
        for module in modules:
            hooks = (*module._forward_pre_hooks.values(), *module._forward_hooks.values())
            for function in (inspect.getattr_static(type(module), "forward"), *hooks):
                self.add(function)

    def written(self) -> set[int]:
        """The ids of the arrays that have been changed in place since. It waits for the device."""
        return {key for key, (array, copy) in self.arrays.items() if not _is_equal(array, copy)}

    def has_gained_graph(self) -> bool:
        """Whether a container now holds a new tensor that a loss could use, such as an auxiliary loss."""

        def is_new(thing: Any, depth: int) -> bool:
            if id(thing) in self._seen or depth < 0:
                return False
            if isinstance(thing, Tensor):
                return thing.grad_fn is not None
            return isinstance(thing, dict | list | tuple) and any(is_new(part, depth - 1) for part in _values(thing))

        return any(is_new(part, 2) for container, _ in self.containers for part in _values(_contents(container)))

    def put_back(self) -> None:
        """Makes the containers and the arrays hold what they held, for good. It waits for the device."""
        for key in self.written():
            array, copy = self.arrays[key]
            (array.data if isinstance(array, Tensor) else array)[...] = copy
        for container, contents in self.containers:
            _fill(container, contents)

    @contextmanager
    def restored(self) -> Iterator[None]:
        """A context in which the containers hold what they held, with fresh arrays. What happens in it is undone."""
        fresh = {key: _copied(copy) for key, (_, copy) in self.arrays.items()}
        for items in self._tuples:
            if any(id(item) in fresh for item in items):
                fresh[id(items)] = getattr(items, "_make", tuple)(fresh.get(id(item), item) for item in items)
        now = [(container, _contents(container)) for container, _ in self.containers]
        try:
            for container, contents in self.containers:
                values = [fresh.get(id(value), value) for value in _values(contents)]
                _fill(container, values if isinstance(contents, list) else dict(zip(contents, values, strict=True)))
            yield
        finally:
            for container, contents in now:
                _fill(container, contents)
