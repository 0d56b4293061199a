"""A GPU that is not there. Its tensors are the CPU's, with a mark on their storage, and they obey a GPU's rules.

- An operation takes no tensors from two devices, apart from a CPU's single numbers and indices.
- NumPy cannot read the device's memory, and a generator serves its own device only.
- The device has its own random state, and dropout's masks depend on the layout of the input.
- cuDNN keeps the state of recurrent dropout to itself, and waits whenever it must seed that again.
- Under `torch.cuda.set_sync_debug_mode("error")`, a copy to or from the host raises.
- There is no double precision, as on MPS, unless a test sets `has_double`.

It says nothing of a real GPU's kernels, rounding or speed.
"""

import re
from contextlib import contextmanager, nullcontext

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

CPU, _Generator = torch.device("cpu"), torch.Generator
_RANDOM = re.compile(r"dropout|rand|bernoulli|normal|uniform|multinomial|attention|rrelu|exponential|lstm$|gru$|^rnn_")
_RECURRENT = {"lstm", "gru", "rnn_tanh", "rnn_relu"}
_WAITS = {"item", "tolist", "nonzero", "equal", "allclose", "unique", "masked_select", "cpu"} | {
    *("__bool__", "__float__", "__int__", "__index__", "__format__", "__repr__")
}
# They read only the shape or the type of their other argument, or are meant for two devices.
_MIXING = {"copy_", "view_as", "expand_as", "reshape_as", "_has_compatible_shallow_copy_type", "__set__", "result_type"}
_INDEXING = {"__getitem__", "__setitem__"}
has_double = False


def _tensors(tree, found):
    for part in tree:
        if isinstance(part, Tensor):
            found.append(part)
        elif isinstance(part, list | tuple):
            _tensors(part, found)
    return found


def _is_marked(x):
    return x.layout == torch.strided and hasattr(x.untyped_storage(), "is_pretend")


def _mark(tree):
    for x in _tensors([tree], []):
        x.untyped_storage().is_pretend = True
    return tree


class Generator(_Generator):
    def __new__(cls, device="cpu"):
        return super().__new__(cls)

    def __init__(self, device="cpu"):
        self.place = torch.device(device)

    @property
    def device(self):
        return self.place


class DefaultGenerator:
    """The device's own. `is_set` tells cuDNN to seed its dropout again."""

    def __init__(self):
        self.own, self.is_set = _Generator(), True

    def set_state(self, state):
        self.own.set_state(state)
        self.is_set = True

    def manual_seed(self, seed):
        self.set_state(_Generator().manual_seed(seed).get_state())

    def graphsafe_get_state(self):
        return self.own

    def graphsafe_set_state(self, other):
        self.own = other


@contextmanager
def _drawing_from(generator):
    host = torch.get_rng_state()
    torch.set_rng_state(generator.get_state())
    try:
        yield
    finally:
        generator.set_state(torch.get_rng_state())
        torch.set_rng_state(host)


class Rules(TorchFunctionMode):
    def __init__(self, device):
        super().__init__()
        self.device, self.default, self.cudnn = device, DefaultGenerator(), _Generator()
        self.may_wait, self.is_backward, self.current = True, False, 0
        self.properties = {"device": device, "is_cpu": False, f"is_{device.type}": True}

    def _is_own(self, name):
        device = torch.device(name)
        if (
            device.type == self.device.type
            and (self.current if device.index is None else device.index) != self.device.index
        ):
            raise RuntimeError(f"{device} is another GPU than {self.device}")
        return device.type == self.device.type

    def _wait(self, name):
        if not self.may_wait:
            raise RuntimeError(f"called a synchronizing operation: {name}")

    def _property(self, name, x):
        if not _is_marked(x):
            return getattr(x, name)
        value = self.properties[name] if name in self.properties else getattr(x, name)
        return _mark(value) if isinstance(value, Tensor) else value

    def _moved(self, x, *args, copy=False, **kwargs):
        if args and isinstance(args[0], Tensor):
            there, dtype = _is_marked(args[0]), args[0].dtype
        else:
            device, dtype, *_ = torch._C._nn._parse_to(*args, **kwargs)
            there = _is_marked(x) if device is None else self._is_own(device)
        if moves := there != _is_marked(x):
            self._wait("a copy between the host and the device")
        layout = kwargs.get("memory_format", torch.preserve_format)
        moved = x.to(dtype or x.dtype, copy=copy or moves, memory_format=layout)
        return self._placed(moved) if there else moved

    def _placed(self, result):
        if not has_double and any(x.dtype == torch.float64 for x in _tensors([result], [])):
            raise TypeError("MPS has no float64")
        return _mark(result)

    def _check(self, name, args, inputs):
        """Raises unless these tensors, some of which are on the device, may meet."""
        if name in ("numpy", "__array__"):
            raise TypeError("NumPy cannot read a tensor on the device; use Tensor.cpu() first")
        if name in _WAITS or (name in _INDEXING and any(x.dtype == torch.bool for x in _tensors(args[1:2], []))):
            self._wait(name)
        # A single number on the CPU may be read, but not written to.
        written = inputs[0] if re.fullmatch(r"\w*[^_]_|__i(add|sub|mul|truediv)__", name) else None
        if name == "where" and not all(map(_is_marked, inputs)):
            self._wait("where, which copies a single number to the device")
        if strays := [x for x in inputs if not _is_marked(x) and (x.ndim or x is written or name == "stack")]:
            indices = _tensors(args[1:2], []) if name in _INDEXING else []
            if name not in _MIXING and not all(any(x is index for index in indices) for x in strays):
                raise RuntimeError(f"{name} expected all tensors to be on the same device")
            if name == "copy_" or indices:
                self._wait(name)

    def _source(self, name, args):
        if name in _RECURRENT and torch.backends.cudnn.enabled and self.device.type == "cuda":
            dropout, is_training = args[5:7]
            if dropout and is_training and self.default.is_set:
                self._wait("seeding cuDNN's dropout")
                self.cudnn.manual_seed(int(torch.randint(2**31, (), generator=self.default.own)))
                self.default.is_set = False
            return self.cudnn
        if "dropout" in name and (args[0].storage_offset() % 4 or args[0].stride() != args[0].clone().stride()):
            torch.rand((), generator=self.default.own)
        return self.default.own

    def _run(self, function, name, args, kwargs):
        """On the device's generator, and under the device's autocast."""
        source = _drawing_from(self._source(name, args)) if _RANDOM.search(name) else nullcontext()
        is_cast, was_cast = torch.is_autocast_enabled(self.device.type), torch.is_autocast_enabled("cpu")
        torch.set_autocast_enabled("cpu", is_cast)
        if is_cast:
            torch.set_autocast_dtype("cpu", torch.get_autocast_dtype(self.device.type))
        try:
            with source:
                return function(*args, **kwargs)
        finally:
            torch.set_autocast_enabled("cpu", was_cast)

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs = function.__name__, kwargs or {}
        inputs = _tensors(kwargs.values(), _tensors(args, []))
        if self.is_backward:
            # Gradients are made where this mode cannot see.
            _mark([x for x in inputs if x.is_floating_point()])
        if name == "__get__":
            return self._property(function.__self__.__name__, args[0])
        if name in ("to", "type_as"):
            return self._moved(*args, **kwargs)
        has_own, named = any(map(_is_marked, inputs)), kwargs.get("device")
        if name in ("cpu", "cuda"):
            return self._moved(args[0], name)
        if name in ("tensor", "as_tensor", "asarray") and isinstance(args[0], Tensor):
            return self._moved(args[0], device=named, dtype=kwargs.get("dtype"), copy=name == "tensor")
        is_there = has_own if named is None else name not in ("device", "_parse_to") and self._is_own(named)
        for generator in (value for value in (*args, *kwargs.values()) if isinstance(value, _Generator)):
            if (generator.device != CPU) != is_there:
                raise RuntimeError(f"{name} was given a generator on {generator.device}, for another device")
        if has_own:
            self._check(name, args, inputs)
        if not is_there:
            return function(*args, **kwargs)
        if name in ("tensor", "as_tensor", "asarray", "new_tensor"):
            self._wait(name)
        result = self._run(function, name, args, kwargs if named is None else kwargs | {"device": CPU})
        if name == "copy_":
            return result
        return self._placed(result.clone() if name in ("as_tensor", "asarray") else result)


def install(name):
    """The device, which from now on exists in this process. `name` is cuda:1 or mps:0."""
    device = torch.device(name)
    rules, backend, engine = Rules(device), torch.get_device_module(device), torch.autograd._engine_run_backward

    def run_backward(outputs, *args, **kwargs):
        before, rules.is_backward = rules.is_backward, any(map(_is_marked, outputs))
        try:
            with rules:
                return engine(outputs, *args, **kwargs)
        finally:
            rules.is_backward = before

    replaced = {
        "is_available": lambda: True,
        "is_initialized": lambda: True,
        "_initialized": device.type == "cuda",
        "_exchange_device": lambda index: index,
        "_maybe_exchange_device": lambda index: index,
        "synchronize": lambda *_: None,
        "device_count": lambda: device.index + 1,
        "current_device": lambda: rules.current,
        "set_device": lambda index: setattr(rules, "current", getattr(index, "index", index)),
        "get_device_name": lambda *_: f"pretend {name}",
        "is_bf16_supported": lambda *_, **__: True,
        "is_current_stream_capturing": lambda: False,
        "get_rng_state": lambda *_: rules.default.own.get_state(),
        "set_rng_state": lambda state, *_: rules.default.set_state(state),
        "manual_seed": rules.default.manual_seed,
        "manual_seed_all": rules.default.manual_seed,
        "default_generators": [rules.default] * (device.index + 1),
        "set_sync_debug_mode": lambda mode: setattr(rules, "may_wait", mode != "error"),
    }
    vars(backend).update(replaced)
    torch.Generator, torch.autograd._engine_run_backward = Generator, run_backward
    rules.__enter__()
    return device
