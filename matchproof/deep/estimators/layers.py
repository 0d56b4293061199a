"""D4: how a shift of domain moves each layer's output."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, Self, Unpack

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from matchproof.deep.forward import calls
from matchproof.deep.forward.batches import batches
from matchproof.deep.forward.features import at_real_positions, flattened, widened
from matchproof.deep.forward.submodules import find_layer
from matchproof.deep.views.evaluation import evaluating
from matchproof.errors import InputError
from matchproof.numerics import arrays
from matchproof.numerics.estimation.nuisance import Nuisance
from matchproof.numerics.estimation.streaming.deltas import Deltas
from matchproof.numerics.estimation.streaming.estimator import Options
from matchproof.numerics.estimation.streaming.grouped import ClassMeans
from matchproof.numerics.estimation.streaming.summary import Summary


class LayerGrams:
    """A nuisance for each named layer's flattened output, of at most `rank` directions.

    With `pooled`, it is over the layer's channels, averaged over positions. With `class_means`, it is made of each
    class's mean shift, and not of the differences between samples.
    """

    def __init__(
        self,
        model: nn.Module,
        layers: str | Sequence[str],
        *,
        pooled: bool = False,
        class_means: bool = False,
        **options: Unpack[Options],
    ) -> None:
        names = [layers] if isinstance(layers, str) else list(layers)
        if not isinstance(model, nn.Module) or not names or not all(isinstance(name, str) for name in names):
            raise InputError("give a torch.nn.Module, and at least one name from its named_modules()")
        if class_means and (extra := sorted(set(options) - {"rank", "half_life"})):
            raise InputError(f"class_means takes only rank and half_life; leave out {extra[0]}")
        self.model, self.pooled, self.class_means = model, pooled, class_means
        self.layers = {name: find_layer(model, name) for name in names}
        self._each: dict[str, Any] = {
            name: ClassMeans(rank=options.get("rank"), half_life=options.get("half_life"))
            if class_means
            else Deltas(**options)
            for name in names
        }
        # Layers differ in width, so here the rank is a ceiling.
        for estimator in self._each.values():
            self.rank, estimator.rank = estimator.rank, None

    @property
    def samples(self) -> int:
        return next(iter(self._each.values())).samples

    @property
    def error(self) -> dict[str, float]:
        return {name: estimator.error for name, estimator in self._each.items()}

    @property
    def summary(self) -> dict[str, Summary]:
        return {name: estimator.summary for name, estimator in self._each.items()}

    def update(self, source: Any, target: Any, *, source_labels: Any = None, target_labels: Any = None) -> Self:
        """Adds a batch of each domain. Without labels the rows are paired, and with them each is paired by class.

        A batch is a tensor, a dict of the model's arguments, or a pair of either and its labels.
        """
        (before, ours), (after, theirs) = self._features(source, source_labels), self._features(target, target_labels)
        if (ours is None or theirs is None) and (
            self.class_means or source_labels is not None or target_labels is not None
        ):
            raise InputError("aligning classes needs both source_labels and target_labels")
        if not self.class_means:
            left, right = _pairs(ours, theirs, *(len(next(iter(side.values()))) for side in (before, after)))
        # Every layer is checked before any is updated.
        for name, estimator in self._each.items():
            widths = {before[name].shape[1], after[name].shape[1], estimator.summary.dimension} - {0}
            if len(widths) > 1:
                raise InputError(
                    f"layer '{name}' gave outputs of sizes {sorted(widths)}; keep one input shape, or pass pooled=True"
                )
            if not (before[name].isfinite().all() and after[name].isfinite().all()):
                raise InputError(f"layer '{name}' gave a NaN or an infinite value; check the weights and the inputs")
        for name, estimator in self._each.items():
            if self.class_means:
                estimator.update(before[name], ours, after[name], theirs)
            else:
                estimator.update(after[name][right].double().sub_(before[name][left]))
        return self

    def merge(self, other: "LayerGrams | Mapping[str, Summary]") -> Self:
        theirs = other.summary if isinstance(other, LayerGrams) else other
        if not isinstance(theirs, Mapping) or set(theirs) != set(self._each):
            raise InputError(f"merge takes another LayerGrams of the layers {list(self._each)}, or its summary")
        for name, estimator in self._each.items():
            with _naming_layer(name):
                estimator.merge(theirs[name])
        return self

    def nuisance(self) -> dict[str, Nuisance]:
        """Each layer's nuisance by its name, as `Penalty` takes them."""
        found = {}
        for name, estimator in self._each.items():
            with _naming_layer(name):
                found[name] = estimator._estimate(self.rank, strict=False)
        return found

    def _features(self, batch: Any, labels: Any) -> tuple[dict[str, Tensor], NDArray[Any] | None]:
        """Each layer's output on the batch, and the labels, if any are given or the batch holds them."""
        found: dict[str, list[Tensor]] = {name: [] for name in self.layers}
        carried = []

        def keep(name: str, module: nn.Module, args: Any, output: Any) -> None:
            with _naming_layer(name):
                z = widened(calls.first(output)[1])
                flattened(z, count)
            z = _pooled(z, mask) if self.pooled else at_real_positions(z, mask)
            # A copy, since the next layer may work in place.
            found[name].append(z.reshape(count, -1).to("cpu", copy=True))

        with evaluating(self.model, widen=False) as model, ExitStack() as stack:
            for name, layer in self.layers.items():
                stack.enter_context(layer.register_forward_hook(partial(keep, name)))
            whole = [batch] if isinstance(batch, list | tuple) else batch
            for passes, (call, count, tags) in enumerate(batches(model, whole), 1):
                mask = call.mask(None)
                call.cloned()(model)
                carried.append(arrays.tags(tags, count, "labels") if np.ndim(tags) == 1 else None)
                for name, outputs in found.items():
                    if len(outputs) != passes:
                        runs = len(outputs) - passes + 1
                        raise InputError(f"layer '{name}' ran {runs} times in one pass; name one that runs once")
        features = {name: torch.cat(outputs) for name, outputs in found.items()}
        if labels is not None:
            return features, arrays.tags(labels, len(next(iter(features.values()))), "labels")
        known = [tags for tags in carried if tags is not None]
        return features, np.concatenate(known) if len(known) == len(carried) else None


def _pooled(z: Tensor, mask: Tensor | None) -> Tensor:
    """The mean over positions. Images have their channels first, and sequences their features last."""
    if z.ndim != 3:
        return z.flatten(2).mean(2) if z.ndim > 3 else z
    real = at_real_positions(torch.ones_like(z[..., :1]), mask)
    return at_real_positions(z, mask).sum(1) / real.sum(1).clamp(min=1)


def _pairs(ours: NDArray[Any] | None, theirs: NDArray[Any] | None, n: int, m: int) -> tuple[list[int], list[int]]:
    """The places of paired sources and targets. The k-th of a class goes with its k-th, and none is used twice."""
    if ours is None or theirs is None:
        if n != m:
            raise InputError(f"{n} sources and {m} targets cannot be paired; give labels to align them by class")
        return list(range(n)), list(range(n))
    waiting: dict[Any, list[int]] = {}
    for k, tag in reversed(list(enumerate(ours.tolist()))):
        waiting.setdefault(tag, []).append(k)
    pairs = [(waiting[tag].pop(), k) for k, tag in enumerate(theirs.tolist()) if waiting.get(tag)]
    return [left for left, _ in pairs], [right for _, right in pairs]


@contextmanager
def _naming_layer(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"layer '{name}': {error}") from None
