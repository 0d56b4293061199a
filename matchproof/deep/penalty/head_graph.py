"""Finds the head: the part of the autograd graph between the encoder's outputs and the task loss."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import BackwardCFunction
from torch.autograd.graph import GradientEdge, get_gradient_edge

# A node of the graph, and which output of its operation is meant.
Edge = tuple[Any, int]

# Wrappers cast or copy what a model returns, after the model has computed its own loss from the original.
_COPIES = ("ToCopyBackward0", "CloneBackward0", "_DDPSinkBackward")


def edges_of(z: Tensor) -> list[Edge]:
    """The places in the graph of z and of whatever it is a copy of. Take them before z can be changed in place."""
    found: list[Edge] = [tuple(get_gradient_edge(z)[:2])] if z.requires_grad else []  # type: ignore[list-item]
    while found and found[-1][0].name() in _COPIES and found[-1][0].next_functions[found[-1][1]][0] is not None:
        found.append(found[-1][0].next_functions[found[-1][1]])
    return found


def _is_repeatable(node: Any) -> bool:
    """Whether its backward pass may run again. One written in Python may free weights, or overwrite what it saved."""
    if node.name() == "_DDPSinkBackward":
        return not node.ddp_weakref().static_graph
    return not isinstance(node, BackwardCFunction)


class HeadGraph:
    """The graph from some edges to the loss. `reached` has those that it depends on directly, not through another."""

    def __init__(self, loss: Tensor, edges: Sequence[Edge]) -> None:
        self.loss, wanted = loss, set(edges)
        oldest = min((node._sequence_nr() for node, _ in edges), default=0)
        users: dict[Any, list[Any]] = {}
        # For each edge that is reached, the nodes that take it, and as which input.
        self.reached: dict[Edge, list[tuple[Any, int]]] = {}
        pending, is_flat = [loss.grad_fn] if loss.grad_fn and edges else [], False
        while pending:
            node = pending.pop()
            is_flat |= type(getattr(node, "variable", None)).__name__ == "FlatParameter"
            for place, edge in enumerate(node.next_functions):
                if edge in wanted:
                    self.reached.setdefault(edge, []).append((node, place))
                elif edge[0] is not None and edge[0]._sequence_nr() >= oldest:
                    pending += [] if edge[0] in users else [edge[0]]
                    users.setdefault(edge[0], []).append(node)
        nodes, pending = set(), [node for takers in self.reached.values() for node, _ in takers]
        while pending:
            if (node := pending.pop()) not in nodes:
                nodes.add(node)
                pending += users.get(node, [])
        # The first FSDP frees its flat weights after any backward pass.
        self.is_repeatable = not is_flat and all(map(_is_repeatable, nodes))

    def gradients(self, outputs: Sequence[Tensor], seeds: Sequence[Tensor] | None = None) -> Sequence[Tensor | None]:
        """The gradient of the outputs at each edge that is reached. With no seeds, it can be differentiated again."""
        edges = [GradientEdge(*edge) for edge in self.reached]
        options = {"retain_graph": True, "create_graph": seeds is None, "allow_unused": True}
        return torch.autograd.grad(outputs, edges, seeds, **options)

    def on_backward(self, listener: Callable[[list[Tensor | None]], None]) -> None:
        """Calls the listener with the loss's gradients after the user's own backward pass, less any scale on it."""
        found: dict[Edge, Tensor] = {}

        def keep(edge: Edge, place: int, gradients: Sequence[Tensor | None]) -> None:
            if (gradient := gradients[place]) is not None:
                found[edge] = found.get(edge, 0) + gradient.detach().float()

        def finish(scale: Tensor) -> None:
            gradients = [found.get(edge) for edge in edges]
            listener([None if g is None else g / scale.to(g.device) for g in gradients])
            for handle in handles:
                handle.remove()

        edges, engine = list(self.reached), torch.autograd.Variable._execution_engine
        handles = [self.loss.register_hook(lambda scale: engine.queue_callback(lambda: finish(scale.detach())))]
        for edge, takers in self.reached.items():
            handles += [node.register_hook(lambda g, _, e=edge, k=place: keep(e, k, g)) for node, place in takers]


@contextmanager
def unhooked(tensors: Sequence[Tensor]) -> Iterator[None]:
    """A context in which these tensors' hooks do not run. By those, FSDP learns that a backward pass has begun."""
    hooks = [(own, dict(own)) for z in tensors if (own := z._backward_hooks)]
    for own, _ in hooks:
        own.clear()
    try:
        yield
    finally:
        for own, saved in hooks:
            own.update(saved)
