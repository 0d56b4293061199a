"""Finds and replaces the tensors in what a module takes and returns."""

import copy
import dataclasses
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from dataclasses import dataclass
from typing import Any

from torch import Tensor
from torch.nn.utils.rnn import PackedSequence

from matchproof.errors import InputError

# The keys and positions that lead to a leaf of nested containers.
Path = tuple[Any, ...]
# A key or a position in a module's output, or a function of it.
Choice = str | int | Callable[[Any], Tensor] | None
# The name of the argument that marks the real positions, or a function of the arguments.
Mask = str | Callable[..., Tensor] | None

# Arguments that mark padding, and whether True means a real position.
_MASKS = {"attention_mask": True, "src_key_padding_mask": False, "key_padding_mask": False}


def _items(tree: Any) -> list[tuple[Any, Any]]:
    """The keys and the branches of a container. A leaf has none."""
    if type(tree) is tuple:
        return list(enumerate(tree))
    if type(tree) is dict:
        return list(tree.items())
    if isinstance(tree, Tensor):
        return []
    if isinstance(tree, PackedSequence):
        raise InputError("a PackedSequence has no row for each input: use padded tensors, and pack inside the encoder")
    if isinstance(tree, Mapping):
        return list(tree.items())
    if dataclasses.is_dataclass(tree) and not isinstance(tree, type):
        return [(field.name, getattr(tree, field.name)) for field in dataclasses.fields(tree)]
    return list(enumerate(tree)) if isinstance(tree, list | tuple) else []


def tensors(tree: Any, path: Path = ()) -> Iterator[tuple[Path, Tensor]]:
    """Each tensor in nested containers, with its path."""
    if isinstance(tree, Tensor):
        yield path, tree
        return
    for key, branch in _items(tree):
        yield from tensors(branch, (*path, key))


def mapped(change: Callable[[Path, Any], Any], tree: Any, path: Path = ()) -> Any:
    """A copy with each leaf changed. A list of plain values, such as lengths, is one leaf."""
    if isinstance(tree, Tensor):
        return change(path, tree)
    items = _items(tree)
    if not items or (isinstance(tree, list) and not any(tensors(tree))):
        return change(path, tree)
    new = {key: mapped(change, branch, (*path, key)) for key, branch in items}
    if isinstance(tree, list | tuple):
        return getattr(tree, "_make", type(tree))(new.values())
    if not isinstance(tree, Mapping):
        # dataclasses.replace would run __post_init__ on values that have been through it.
        record = copy.copy(tree)
        for key, value in new.items():
            object.__setattr__(record, key, value)
        return record
    result = copy.copy(tree) if isinstance(tree, MutableMapping) else {}
    for key, value in new.items():
        result[key] = value
    return result


@dataclass(frozen=True)
class Call:
    """The arguments of one forward pass."""

    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    def __call__(self, module: Callable[..., Any]) -> Any:
        return module(*self.args, **self.kwargs)

    def tensors(self) -> dict[Path, Tensor]:
        """Each tensor by its path, which starts with 0 for a positional argument and 1 for a keyword."""
        found = dict(tensors(self.args, (0,)))
        return found | dict(tensors(self.kwargs, (1,))) if self.kwargs else found

    def changed(self, change: Callable[[Path, Any], Any]) -> "Call":
        args = tuple(mapped(change, value, (0, k)) for k, value in enumerate(self.args))
        return Call(args, {key: mapped(change, value, (1, key)) for key, value in self.kwargs.items()})

    def replaced(self, new: Mapping[Path, Tensor]) -> "Call":
        return self.changed(lambda path, leaf: new.get(path, leaf)) if new else self

    def cloned(self) -> "Call":
        """The call with copies of its tensors, for a model that may change them in place."""
        return self.changed(lambda _, leaf: leaf.clone() if isinstance(leaf, Tensor) else leaf)

    def rows(self, rows: slice, count: int) -> "Call":
        """These rows of whatever has one row for each of the `count` inputs."""

        def cut(_: Path, leaf: Any) -> Any:
            has_rows = isinstance(leaf, list) or (isinstance(leaf, Tensor) and leaf.ndim)
            return leaf[rows] if has_rows and len(leaf) == count else leaf

        return self.changed(cut)

    def mask(self, given: Mask) -> Tensor | None:
        """True at the real positions of padded sequences, with shape (batch, positions)."""
        if callable(given):
            return self(given).bool()
        named = {path[-1]: tensor for path, tensor in self.tensors().items()}
        if given is not None and given not in named:
            raise InputError(f"mask='{given}' is not among the encoder's inputs, which are {list(named)}")
        name = given or next((name for name in _MASKS if name in named and named[name].ndim == 2), None)
        return None if name is None else named[name].bool() == _MASKS.get(name, True)


def first(output: Any) -> tuple[Path, Tensor]:
    """The main tensor of a layer's output. A loss may stand before it, and has no dimensions."""
    for path, tensor in tensors(output):
        if tensor.is_floating_point() and tensor.ndim:
            return path, tensor
    raise InputError(f"expected a floating-point tensor with a row for each input, not this {type(output).__name__}")


def with_first(output: Any, change: Callable[[Tensor], Tensor]) -> Any:
    """A layer's output, with its main tensor changed."""
    place = first(output)[0]
    return mapped(lambda path, leaf: change(leaf) if path == place else leaf, output)


def representation(output: Any, choice: Choice = None) -> list[Tensor]:
    """The chosen part of an output. By default: a tensor, all of a dict's own tensors, or a tuple's first."""
    if choice is None and type(output) is Tensor and output.is_floating_point() and output.ndim:
        return [output]
    if callable(choice):
        output = choice(output)
    elif choice is not None:
        parts = dict(_items(output))
        if choice not in parts:
            raise InputError(f"output={choice!r} is not in the encoder's output, which has {list(parts) or 'no parts'}")
        output = parts[choice]
    own = [] if isinstance(output, list | tuple) else [part for _, part in _items(output) if isinstance(part, Tensor)]
    return [part for part in own if part.is_floating_point() and part.ndim] or [first(output)[1]]
