"""Runs a network on a batch and on nearby ones, as the same function each time."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, partial
from itertools import cycle
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

from matchproof.deep.forward import calls
from matchproof.deep.forward.calls import Call, Choice
from matchproof.deep.forward.submodules import all_modules, eager, overridden
from matchproof.deep.views import batch_norm, recomputation, recurrent
from matchproof.deep.views.repeatability import RepeatChecker
from matchproof.deep.views.rewinding import is_sharded
from matchproof.errors import InputError

# For each layer, one tensor for each time that it runs.
ByLayer = Mapping[nn.Module, Sequence[Tensor]]


class Views:
    """An ordinary forward pass (`clean`), and `nearby` ones that reuse its draws, its state and its batch statistics.

    Normalising a second view by its own statistics would hide any shift that the batch shares, and would teach the
    running averages about the perturbation. `features` are the outputs of the `measured` layers, or else the chosen
    part of the encoder's. `seen` holds the outputs of the `perturbed` layers, and `call` the arguments as they were
    before the clean pass.
    """

    def __init__(
        self,
        encoder: nn.Module,
        call: Call,
        perturbed: Sequence[nn.Module] = (),
        measured: Sequence[nn.Module] = (),
        output: Choice = None,
        checker: RepeatChecker | None = None,
    ) -> None:
        self.measured, self.output, self.is_checkpointed = measured, output, False
        self.learns = torch.is_grad_enabled()
        self._latest: tuple[Any, list[Tensor]] = None, []
        # A second pass through DDP would broadcast the buffers again, in place, under the first pass's graph.
        self.encoder = _below_parallel(encoder)
        modules = all_modules(self.encoder)
        norms = [m for m in modules if isinstance(m, _BatchNorm) and (m.training or m.running_mean is None)]
        self.normalised: dict[Any, list[Tensor]] = {layer: [] for layer in norms}
        self.seen: dict[nn.Module, list[Tensor]] = {layer: [] for layer in perturbed}
        self.start, check = (checker or RepeatChecker()).start(modules, call)
        self.call, self.is_hooked = self.start.call, bool(norms or perturbed or measured or self.start.recurrent)
        if check:
            batch_norm.require_hookable(modules)
        with ExitStack() as stack:
            for layer in norms:
                stack.enter_context(layer.register_forward_pre_hook(self._keep_input, with_kwargs=True))
            for displaced in self.seen:
                stack.enter_context(displaced.register_forward_hook(self._keep_output))
            if isinstance(encoder, nn.parallel.DistributedDataParallel) and self.start.usual.arrays:
                # The clean pass starts from the buffers that DDP is about to broadcast.
                stack.enter_context(self.encoder.register_forward_pre_hook(lambda *_: self.start.save_buffers()))
            first = self.encoder if type(encoder) is nn.DataParallel else encoder
            self.clean, self.features = self._run(first, stack.enter_context(self.start.first(call)))
        latest = self._latest
        if check and check(self._unmoved, self.features):
            self.features = self.nearby(self.call)
        self._latest = latest

    @property
    def is_random(self) -> bool:
        return bool(self.start.draws.states)

    def results(self) -> list[Tensor]:
        """What a loss could be computed from in the latest pass: the output's tensors, and then the features' own."""
        (output, features), found = self._latest, []
        with suppress(InputError):
            found = [z for _, z in calls.tensors(output) if z.is_floating_point()]
        return [*found, *features]

    def can_split(self, count: int) -> bool:
        """Whether a pass can take some of the `count` rows. A cache or a sparse graph cannot be cut to fit."""
        is_dense = all(x.layout == torch.strided for x in self.call.tensors().values())
        return is_dense and not any(count in x.shape for x in self.start.held_tensors())

    def outputs_of(self, layer: nn.Module) -> list[Tensor]:
        if not self.seen[layer]:
            raise InputError(f"the {type(layer).__name__} that the nuisance acts on did not run in the forward pass")
        return self.seen[layer]

    def _inspect(self, layer: nn.Module) -> None:
        """Notes whether a hooked layer runs in a checkpoint, and refuses one that the gradient cannot reach."""
        if not self.is_checkpointed and (layer in self.normalised or layer in self.seen):
            self.is_checkpointed = recomputation.is_checkpointed()
        if self.learns and not torch.is_grad_enabled() and any(p.requires_grad for p in layer.parameters()):
            raise InputError(
                f"the penalty's gradient cannot reach a {type(layer).__name__} that runs without gradients: checkpoint "
                "with use_reentrant=False or, if the layer is meant to be frozen, call requires_grad_(False) on it"
            )

    def _keep_input(self, layer: nn.Module, args: tuple[Tensor, ...], kwargs: dict[str, Tensor]) -> None:
        self._inspect(layer)
        self.normalised[layer].append(args[0] if args else next(iter(kwargs.values())))

    def _keep_output(self, layer: nn.Module, _: Any, output: Any) -> None:
        self._inspect(layer)
        self.seen[layer].append(calls.first(output)[1].detach().clone())

    def _run(self, encoder: nn.Module, call: Call) -> tuple[Any, list[Tensor]]:
        """The output and the features."""
        found: list[Tensor] = []
        watched: list[Tensor] = []

        def keep(layer: nn.Module, _: Any, output: Any) -> None:
            self._inspect(layer)
            watched.append(calls.first(output)[1])
            # A copy, since the next layer may work in place.
            found.append(watched[-1].clone())

        if not self.is_hooked:
            output = call(encoder)
        else:
            with eager(), ExitStack() as stack:
                recurrent.use_own_dropout(self.start.recurrent, stack)
                for layer in self.measured:
                    stack.enter_context(layer.register_forward_hook(keep))
                output = call(encoder)
        if self.measured and not found:
            raise InputError("none of the chosen layers ran in the forward pass")
        if found and is_sharded(self.start.modules):
            # FSDP gathers a block's weights when a gradient reaches its output, so one must, even if it is zero.
            zero = sum(z.flatten()[:0].sum() for _, z in calls.tensors(output) if z.requires_grad)
            found = [z + zero for z in found]
        found = found or calls.representation(output, self.output)
        self._latest = output, watched or found
        return output, found

    def _features(self, call: Call) -> list[Tensor]:
        return self._run(self.encoder, call)[1]

    def _unmoved(self, call: Call) -> list[Tensor]:
        """The features with a displacement of zero at each perturbed layer."""
        with _altered({}, {layer: [x.new_zeros(()) for x in runs] for layer, runs in self.seen.items() if runs}):
            return self._features(call)

    @cached_property
    def affine(self) -> dict[nn.Module, list[Tensor]]:
        """Each BatchNorm as the affine maps that it was. They keep their gradient, as in the clean pass."""
        if self.is_checkpointed and any(len(runs) > 1 for runs in (*self.normalised.values(), *self.seen.values())):
            raise InputError("under checkpointing, a BatchNorm or a perturbed layer may run only once in a pass")
        return {layer: [batch_norm.affine(layer, x) for x in runs] for layer, runs in self.normalised.items() if runs}

    def nearby(self, call: Call, added: ByLayer | None = None) -> list[Tensor]:
        """The features for another call, with displacements added to the outputs of layers."""
        held, shifts, call = self.affine if self.normalised else {}, added or {}, self.start.fresh(call)
        with self.start.rewound():
            if not (held or shifts):
                return self._features(call)
            if self.is_checkpointed and self.learns:
                return self._enclosed(call, held, shifts)
            with _altered(held, shifts):
                return self._features(call)

    def _enclosed(self, call: Call, held: ByLayer, shifts: ByLayer) -> list[Tensor]:
        """The features, from a pass whose alterations are in force again when a checkpoint recomputes it."""
        if any(isinstance(x, Tensor) and x.requires_grad for x, _ in self.start.arguments.arrays.values()):
            raise InputError(
                "under checkpointing, the penalty's gradient cannot reach a tensor inside a cache or another object "
                "among the arguments; detach it, pass it in a list or a dict, or turn checkpointing off"
            )
        if is_sharded(self.start.modules, "FullyShardedDataParallel"):
            raise InputError(
                "FullyShardedDataParallel frees the weights too soon for a BatchNorm or a perturbed layer inside a "
                "checkpoint; shard with fully_shard, or move that layer out of the checkpoint"
            )
        inputs = {path: tensor for path, tensor in call.tensors().items() if tensor.requires_grad}

        def run(leaves: Sequence[Tensor]) -> list[Tensor]:
            # Copies, since a leaf may not be changed in place.
            return self._features(call.replaced({path: x.clone() for path, x in zip(inputs, leaves, strict=False)}))

        return recomputation.enclosed(
            run,
            lambda leaves: _altered({m: [t] for m, t in zip(held, leaves[len(inputs) :], strict=True)}, shifts),
            [*inputs.values(), *(runs[0] for runs in held.values())],
            None if is_sharded(self.start.modules) else [p for p in self.encoder.parameters() if p.requires_grad],
        )


def _below_parallel(encoder: nn.Module) -> nn.Module:
    """The module inside DistributedDataParallel or DataParallel, or else the encoder itself."""
    inner = getattr(encoder, "_orig_mod", encoder)
    return inner.module if isinstance(inner, nn.parallel.DistributedDataParallel | nn.DataParallel) else encoder


def _displace(shifts: Iterator[Tensor], layer: nn.Module, args: Any, output: Any) -> Any:
    return calls.with_first(output, lambda tensor: tensor + next(shifts))


@contextmanager
def _altered(held: ByLayer, added: ByLayer) -> Iterator[None]:
    """A context in which each BatchNorm is `held` at its affine maps, and displacements are `added` to layers."""
    with ExitStack() as stack:
        for layer, maps in held.items():
            stack.enter_context(overridden(layer, forward=partial(batch_norm.held, layer, cycle(maps))))
        for layer, shifts in added.items():
            stack.enter_context(layer.register_forward_hook(partial(_displace, cycle(shifts))))
        yield
