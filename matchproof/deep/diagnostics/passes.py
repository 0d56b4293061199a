"""Forward passes on one batch, each with a displacement added to an input or to a layer's output."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn

from matchproof.deep.forward import calls
from matchproof.deep.forward.batches import batches
from matchproof.deep.forward.calls import Call, Choice, Mask, Path
from matchproof.deep.forward.features import at_real_positions, check_input, flattened
from matchproof.deep.forward.submodules import all_modules, find_layer
from matchproof.deep.views.evaluation import evaluating
from matchproof.deep.views.repeatability import RepeatChecker
from matchproof.errors import InputError


@dataclass(frozen=True)
class Setup:
    """Where to displace, what to read, and which positions are padding. With no `layers`, the output is read.

    One serves all batches of a measurement, so that only some of them are checked for repeatability.
    """

    at: str | None
    output: Choice
    mask: Mask
    layers: Sequence[nn.Module] = ()
    checker: RepeatChecker = field(default_factory=RepeatChecker)


class Passes:
    """Passes that displace the tensor `site`. `clean` has a (rows, width) matrix for each thing that is read."""

    site: Tensor

    def __init__(self, encoder: nn.Module, call: Call, count: int, setup: Setup) -> None:
        self.encoder, self.call, self.count, self.setup, self.mask = encoder, call, count, setup, call.mask(setup.mask)
        self.path = self._input()
        self.layer = find_layer(encoder, setup.at) if self.path is None and setup.at is not None else None
        if self.path is not None:
            self.site = call.tensors()[self.path]
            check_input(self.site)
            if self.site.isinf().any():
                raise InputError("an input has an infinite value; drop it or clip it")
        self.start, check = setup.checker.start(all_modules(encoder), call)
        self.clean = self.moved(None)
        if check:
            try:
                is_set_up = check(self._run, self.clean)
            finally:
                self.start.undo()
            self.clean = self.moved(None) if is_set_up else self.clean

    def _input(self) -> Path | None:
        """The path of the input to displace, or None if `at` names a layer."""
        at, given = self.setup.at, self.call.tensors()
        if at is not None:
            return next((path for path, x in given.items() if path[-1] == at and x.is_floating_point()), None)
        inputs = {path: x for path, x in given.items() if "mask" not in str(path[-1])} or given
        if floats := [path for path, x in inputs.items() if x.is_floating_point()]:
            return floats[0]
        tables = [name for name, layer in self.encoder.named_modules() if isinstance(layer, nn.Embedding)]
        remedy = f"name the layer that makes their embeddings, as in at={tables[0]!r}" if tables else "pass embeddings"
        raise InputError(
            f"the input must be floating-point, not {next(iter(inputs.values())).dtype}; for tokens, {remedy}"
        )

    def _row(self, parts: Sequence[Tensor]) -> Tensor:
        # cat copies, and the next layer may work in place.
        return torch.cat([flattened(at_real_positions(part, self.mask), self.count) for part in parts], dim=1)

    def moved(self, displacement: Tensor | None) -> list[Tensor]:
        """What is read in one more pass, which starts as the first did and leaves nothing changed."""
        with self.start.rewound():
            return self._run(self.start.fresh(self.call), displacement)

    def _run(self, call: Call, displacement: Tensor | None = None) -> list[Tensor]:
        found: list[Tensor] = []
        reached = self.layer is None

        def displaced(x: Tensor) -> Tensor:
            return x.clone() if displacement is None else x + at_real_positions(displacement.expand_as(x), self.mask)

        def displace(module: nn.Module, args: Any, output: Any) -> Any:
            nonlocal reached
            if reached:
                return output
            reached = True
            if displacement is None:
                self.site = calls.first(output)[1]
                flattened(self.site, self.count)
            return calls.with_first(output, displaced)

        def keep(module: nn.Module, args: Any, output: Any) -> None:
            # What runs before the displacement cannot move, and would only dilute a mean over layers.
            if reached:
                found.append(self._row(calls.representation(output)))

        with ExitStack() as stack:
            for layer in dict.fromkeys(self.setup.layers):
                stack.enter_context(layer.register_forward_hook(keep))
            if self.layer is not None:
                stack.enter_context(self.layer.register_forward_hook(displace))
            output = call.changed(lambda path, leaf: displaced(leaf) if path == self.path else leaf)(self.encoder)
        if not reached:
            raise InputError(f"the layer '{self.setup.at}' did not run in the forward pass")
        if self.setup.layers and not found:
            after = "" if self.layer is None else f" after '{self.setup.at}'"
            raise InputError(f"none of the chosen layers ran in the forward pass{after}")
        return found or [self._row(calls.representation(output, self.setup.output))]


@contextmanager
def passes_over(encoder: nn.Module, data: Any, setup: Setup) -> Iterator[Iterator[Passes]]:
    """The passes on each batch of the data, with the encoder in evaluation mode and at least single precision."""
    with evaluating(encoder, widen=True) as model:
        yield (Passes(model, call, count, setup) for call, count, _ in batches(model, data))
