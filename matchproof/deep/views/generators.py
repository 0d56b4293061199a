"""Saves and rewinds every random generator that a forward pass may draw from."""

import ctypes
import random
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

KINDS = (torch.Generator, np.random.Generator, np.random.RandomState, np.random.BitGenerator, random.Random)
# NumPy's Mersenne Twister is 624 words and a position.
_TWISTER_BYTES = 4 * 625


class Source(NamedTuple):
    """A generator, as a function that reads its state and one that puts it in a state for a while."""

    read: Callable[[], Any]
    rewound: Callable[[Any], AbstractContextManager[None]]


def _source(read: Callable[[], Any], write: Callable[[Any], object]) -> Source:
    @contextmanager
    def rewound(state: Any) -> Iterator[None]:
        now = read()
        write(state)
        try:
            yield
        finally:
            write(now)

    return Source(read, rewound)


@lru_cache(maxsize=1)
def _twister_state(words: bytes) -> Any:
    return np.random.get_state(legacy=False)


def _numpy_state() -> Any:
    """The state of NumPy's global generator. It is slow to read, so the last one serves while its words stand."""
    bits = np.random.get_bit_generator()  # type: ignore[attr-defined]
    if type(bits) is np.random.MT19937:
        state = _twister_state(ctypes.string_at(bits.ctypes.state_address, _TWISTER_BYTES))
        # Normals are made in pairs, and handing out the spare one changes no word.
        if not state["has_gauss"]:
            return state
    return np.random.get_state(legacy=False)


def _set_numpy_state(state: Any) -> None:
    _twister_state.cache_clear()
    np.random.set_state(state)


GLOBAL = (
    _source(torch.get_rng_state, torch.set_rng_state),
    _source(_numpy_state, _set_numpy_state),
    _source(random.getstate, random.setstate),
)


def _of_generator(generator: Any) -> Source:
    """The source for a generator of one of the `KINDS`."""
    if isinstance(generator, torch.Generator):
        return _source(generator.get_state, generator.set_state)
    if isinstance(generator, np.random.RandomState):
        return _source(partial(generator.get_state, legacy=False), generator.set_state)
    if isinstance(generator, random.Random):
        return _source(generator.getstate, generator.setstate)
    bits = getattr(generator, "bit_generator", generator)
    return _source(lambda: bits.state, partial(setattr, bits, "state"))


@contextmanager
def _swapped(device: torch.device, state: Tensor) -> Iterator[None]:
    generator, spare = torch.cuda.default_generators[device.index], torch.Generator(device)
    own = generator.graphsafe_get_state()
    spare.set_state(state)
    generator.graphsafe_set_state(spare)
    try:
        yield
    finally:
        generator.graphsafe_set_state(own)


def _of_device(device: torch.device, has_recurrent_dropout: bool) -> Source:
    """The source for an accelerator's default generator.

    Setting CUDA's state makes cuDNN seed its recurrent dropout again, and that waits for the device. Swapping the
    state for another does not.
    """
    backend = torch.get_device_module(device)
    read = partial(backend.get_rng_state, device)
    if has_recurrent_dropout and device.type == "cuda":
        return Source(read, partial(_swapped, device))
    return _source(read, lambda state: backend.set_rng_state(state, device))


def _is_same(a: Any, b: Any) -> bool:
    if a is b:
        return True
    if isinstance(a, Tensor):
        return torch.equal(a, b)
    if isinstance(a, dict):
        return all(_is_same(a[key], b.get(key)) for key in a)
    return np.array_equal(a, b) if isinstance(a, np.ndarray) else a == b


class GeneratorStates:
    """The present states of the global generators, of those of the accelerators, and of others that are `held`."""

    def __init__(self, devices: Iterable[torch.device], held: Iterable[Any] = (), has_recurrent: bool = False) -> None:
        own = [_of_device(device, has_recurrent) for device in devices if device.type not in ("cpu", "meta")]
        self.states = [(source, source.read()) for source in (*GLOBAL, *own, *map(_of_generator, held))]

    def forget_unused(self) -> None:
        """Keeps only the generators that have been drawn from since."""
        self.states = [(source, state) for source, state in self.states if not _is_same(state, source.read())]

    def rewind(self, stack: ExitStack) -> None:
        """Puts each generator in its saved state, until the stack closes."""
        for source, state in self.states:
            stack.enter_context(source.rewound(state))
