"""How tightly embeddings gather: by class, or by the content that several styles share."""

import math
from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from matchproof.deep.diagnostics import clusters
from matchproof.deep.forward import calls
from matchproof.deep.forward.batches import batches
from matchproof.deep.forward.calls import Choice, Mask
from matchproof.deep.forward.features import at_real_positions, flattened, widened
from matchproof.deep.views.evaluation import evaluating
from matchproof.errors import InputError
from matchproof.numerics.arrays import Floats
from matchproof.numerics.statistics import Interval

# The most inputs that are sampled of one group, and the most prompts. Pairwise distances cost their square.
MEMBERS, PROMPTS = 200, 2000


def _embeddings(parts: list[Tensor], mask: Tensor | None, count: int) -> Floats:
    """The output as rows of unit length. Under a mask, a sequence is averaged over its real positions."""
    pooled = []
    for z in map(widened, parts):
        if mask is not None and z.ndim > 2 and z.shape[:2] == mask.shape:
            z = at_real_positions(z, mask).flatten(2).sum(1) / mask.sum(1, keepdim=True).clamp(min=1).to(z)
        pooled.append(flattened(z, count))
    rows = torch.cat(pooled, dim=1).cpu().double()
    if not rows.isfinite().all():
        raise InputError("the encoder's output has a NaN or an infinite value; check that training did not diverge")
    return nn.functional.normalize(rows, dim=1, eps=1e-300).numpy()


def _label_list(labels: Any) -> list[Any]:
    values = labels.tolist() if hasattr(labels, "tolist") else list(labels) if isinstance(labels, Iterable) else labels
    if not isinstance(values, list):
        raise InputError(f"the labels must be a sequence with one for each input, not {labels!r:.40}")
    values = [value.tolist() if hasattr(value, "tolist") else value for value in values]
    values = [value[0] if isinstance(value, list) and len(value) == 1 else value for value in values]
    if any(isinstance(value, list | dict) or value != value for value in values):
        raise InputError("each input needs one label, a number or a text: no NaN, and for one-hot rows their argmax")
    return values


def _groups(
    encoder: nn.Module, x: Any, labels: Any, output: Choice, mask: Mask, sample: clusters.Sample, what: str
) -> list[Floats]:
    """The sampled embeddings of each label that has at least two."""
    key = labels if isinstance(labels, str) else None
    given = None if labels is None or key else iter(_label_list(labels))
    widths: set[int] = set()
    with evaluating(encoder, widen=False) as model:
        for call, count, own in batches(model, x, key):
            if given is None and own is None:
                raise InputError(f"the {what} are missing: pass them after the inputs, or use (inputs, labels) batches")
            names = _label_list(own) if given is None else list(islice(given, count))
            if len(names) != count:
                raise InputError(f"a batch of {count} inputs has {len(names)} labels; each input needs one")
            result = call.cloned()(model)
            rows = _embeddings(calls.representation(result, output), call.mask(mask), count)
            if len(widths := widths | {rows.shape[1]}) > 1:
                raise InputError("the embeddings differ in width between batches; pool them with output= or mask=")
            for name, row in zip(names, rows, strict=True):
                sample.add(name, row)
    if given is not None and (left := sum(1 for _ in given)):
        raise InputError(f"there are {left} more labels than inputs; each input needs one")
    groups = [np.stack(rows) for rows in sample.rows.values() if len(rows) > 1]
    if len(groups) < 2:
        raise InputError(f"this needs at least 2 {what} with at least 2 inputs each, but found {len(groups)}")
    return groups


def class_layout_tdi(
    encoder: nn.Module, x: Any, labels: Any = None, *, seed: int = 0, output: Choice = None, mask: Mask = None
) -> Interval:
    """The mean distance within a class over the mean distance between class centroids, on unit embeddings.

    `labels` is a sequence or a key of the batches; without it the batches' own labels are used. Up to 200 inputs of
    each class are sampled, classes weigh equally, and a class of one input is left out.
    """
    sample = clusters.Sample(MEMBERS, math.inf, seed)
    return clusters.over_members(_groups(encoder, x, labels, output, mask, sample, "classes"))


def style_tdi(
    encoder: nn.Module, x: Any, prompts: Any = None, *, seed: int = 0, output: Choice = None, mask: Mask = None
) -> Interval:
    """`class_layout_tdi` with the rewrites of one prompt as a class. `prompts` says which each input rewrites.

    Up to 2,000 prompts are sampled. The interval is over prompts, for these styles.
    """
    sample = clusters.Sample(MEMBERS, PROMPTS, seed)
    return clusters.over_groups(_groups(encoder, x, prompts, output, mask, sample, "prompts"))
