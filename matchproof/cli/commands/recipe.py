"""`matchproof recipe`."""

from argparse import Namespace
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from matchproof import console, deep
from matchproof.cli.outcome import finish
from matchproof.errors import InputError
from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.nuisance import Nuisance
from matchproof.numerics.estimation.pairing.checks import require_pairs
from matchproof.reports import folder
from matchproof.run_recipe import recipe
from matchproof.tables import files
from matchproof.tables.files import Sheet, pairing

TEST_SHARE, UNPAIRED_TEST_SHARE, FEWEST_ROWS, FEW_CLASSES = 0.3, 0.5, 40, 20


def _sheets(options: Namespace) -> tuple[Sheet, Sheet, bool, list[Sheet]]:
    """The clean and the shifted rows, whether they may be the same samples, and any separate pairs or target."""
    reading = {"ignore": options.ignore, "decimal": options.decimal, "label": options.label}
    clean, shifted = files.read_pair(options.clean, options.shifted, paired=False, **reading)
    must_pair = not (options.pairs or options.nuisance or options.target or options.unpaired)
    is_paired = must_pair or _look_paired(clean, shifted)
    if is_paired and len(clean.values) != len(shifted.values):
        raise InputError(
            f"{clean.path} has {len(clean.values)} rows and {shifted.path} has {len(shifted.values)}; give the same "
            "samples row for row, or say --unpaired to estimate with Domains, or give --pairs or --nuisance"
        )
    if shifted.labels is None and (options.unpaired or not is_paired):
        raise InputError(
            f"{shifted.path}: has no label '{options.label}' to score by, and is not {clean.path} row for row"
        )
    if must_pair or shifted.labels is None or pairing.have_same_ids(clean, shifted):
        clean, shifted = _paired(clean, shifted)
    paths = options.pairs or ([options.target] if options.target else [])
    given = [pairing.same_columns(clean, files.read(path, **reading))[1] for path in paths]
    given = list(_paired(*given)) if options.pairs else given
    console.say(f"note: {sheet.path}: {note}" for sheet in (clean, shifted, *given) for note in sheet.notes)
    return clean, shifted, is_paired, given


def _paired(clean: Sheet, shifted: Sheet) -> tuple[Sheet, Sheet]:
    try:
        clean, shifted = pairing.same_rows(clean, shifted)
        require_pairs(clean.values, shifted.values, names=(clean.path, shifted.path), first=1)
    except InputError as error:
        raise InputError(f"{error}. To let the recipe use Domains on unpaired rows, say --unpaired") from None
    return clean, shifted


def _look_paired(clean: Sheet, shifted: Sheet) -> bool:
    """Whether the sheets may hold the same samples, so that training on all of one would show the model the test."""
    if pairing.have_same_ids(clean, shifted):
        return True
    same = shifted.labels is None or np.array_equal(np.asarray(clean.labels), shifted.labels)
    return len(clean.values) == len(shifted.values) and same


def _are_classes(labels: Any, options: Namespace) -> bool:
    if labels.dtype.kind not in "iuf":
        if options.task == "numbers":
            raise InputError(f"{options.clean}: the label '{options.label}' holds text, so use --task classes")
        return True
    values = np.unique(labels)
    if options.task or (values % 1).any() or 2 * len(values) > len(labels):
        return options.task == "classes"
    if len(values) > FEW_CLASSES:
        raise InputError(
            f"{options.clean}: the label takes {len(values)} whole values; say --task classes or --task numbers"
        )
    return True


def _held_out(x: Floats, classes: Any, seed: int, share: float = TEST_SHARE) -> Any:
    """A mask of the test rows. Repeats of one clean row stay together, and every class keeps a training row."""
    if len(x) < FEWEST_ROWS:
        raise InputError(f"there are {len(x)} rows; training and testing need at least {FEWEST_ROWS}")
    _, first, sample = np.unique(x, axis=0, return_index=True, return_inverse=True)
    # Numbered as they first appear, so that the order of the columns does not change the split.
    sample = first.argsort().argsort()[sample.ravel()]
    order = np.random.default_rng(seed).permutation(sample.max() + 1)[sample]
    held = order < share * (sample.max() + 1)
    for label in () if classes is None else np.setdiff1d(classes[held], classes[~held]):
        held &= order != order[classes == label].max()
    return held


def _scales(x: Floats, pairs: list[Floats], target: Floats | None, nuisance: Nuisance | None) -> Floats:
    """Each column's spread over clean and shifted rows together.

    The clean spread alone would magnify a nearly constant column until its shift drowned every other.
    """
    if target is not None:
        power = np.maximum(np.square(target - x.mean(axis=0)).mean(axis=0) - x.var(axis=0), 0)
    elif nuisance is None:
        power = np.square(pairs[1] - pairs[0]).mean(axis=0)
    else:
        power = np.square(nuisance.factor).sum(axis=1) + (0 if nuisance.diagonal is None else nuisance.diagonal)
    if not np.ptp(x, axis=0).any():
        raise InputError("every training row is the same, so there is nothing to learn from")
    return np.where((np.ptp(x, axis=0) > 0) | (power > 0), np.sqrt(x.var(axis=0) + power / 2), 1)


def _stored(path: Path, clean: Sheet) -> Nuisance:
    """The saved nuisance, in the units and the column order of the file."""
    nuisance, d = Nuisance.load(path), clean.values.shape[1]
    if nuisance.dimension != d:
        raise InputError(f"{path}: the nuisance has dimension {nuisance.dimension}, but the data has {d} features")
    try:
        return nuisance.in_column_order(clean.columns, clean.path).for_inputs(clean.values)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def main(options: Namespace) -> int:
    if advice := deep._missing("torch"):
        raise InputError(advice)
    if options.nuisance and (options.pairs or options.rank):
        raise InputError("--nuisance is already an estimate, so leave out --pairs and --rank")
    if len(ways := [f"--{way}" for way in ("pairs", "nuisance", "target", "unpaired") if getattr(options, way)]) > 1:
        raise InputError(f"{ways[0]} and {ways[1]} are two ways to get the nuisance; give one")
    clean, shifted, is_paired, given = _sheets(options)
    if options.out:
        folder.prepare(options.out)
    x, y = clean.values, np.asarray(clean.labels)
    pairs, target = [sheet.values for sheet in given if options.pairs], given[0].values if options.target else None
    are_classes, notes = _are_classes(y, options), []
    if is_paired:
        held = _held_out(x, y if are_classes else None, options.seed)
        data = {
            "train": (x[~held], y[~held]),
            "test": (shifted.values[held], y[held]),
            "clean_test": (x[held], y[held]),
        }
        pairs = pairs if ways else [x[~held], shifted.values[~held]]
        target = shifted.values[~held] if options.unpaired else target
        notes.append(
            f"The files {'may ' * bool(ways)}hold the same samples, and {held.sum():,} of the {len(x):,} are held out "
            "for the test."
        )
        if options.nuisance:
            notes.append("If the nuisance came from these files, it has seen the test rows: run without --nuisance.")
    elif options.unpaired:
        held = _held_out(shifted.values, None, options.seed, UNPAIRED_TEST_SHARE)
        data = {"train": (x, y), "test": (shifted.values[held], np.asarray(shifted.labels)[held])}
        target = shifted.values[~held]
        notes.append(f"{len(target):,} shifted rows gave the estimate, without their labels. The rest are the test.")
    else:
        data = {"train": (x, y), "test": (shifted.values, np.asarray(shifted.labels))}
    x, y = data["train"]
    nuisance = options.nuisance and _stored(options.nuisance, clean)
    mean, scale, names = x.mean(axis=0), _scales(x, pairs, target, nuisance), np.unique(y)
    if not are_classes and data["test"][1].dtype.kind not in "iuf":
        raise InputError(f"{shifted.path}: the label '{options.label}' holds text, but in {clean.path} numbers")

    def prepared(rows: Floats, labels: Any) -> Any:
        if are_classes and (unknown := sorted(set(labels.tolist()) - set(names.tolist()))):
            raise InputError(f"{shifted.path}: the label '{unknown[0]}' does not occur in {clean.path}")
        targets = np.searchsorted(names, labels) if are_classes else (labels - y.mean()) / (y.std() or 1)
        return (rows - mean) / scale, targets

    from matchproof.deep.recipe.network import perceptron

    widths = [len(scale), *options.hidden, len(names) if are_classes else 1]
    if len(names) < 2:
        raise InputError(f"{clean.path}: every label is '{names[0]}', so there is nothing to learn")
    model, head = (widths[:-1], partial(perceptron, widths[-2:], last=True)) if options.hidden else (widths, None)
    result = recipe(
        partial(perceptron, model, last=head is None),
        **{name: prepared(*split) for name, split in data.items()},
        head=head,
        pairs=[(rows - mean) / scale for rows in pairs] or None,
        target=None if target is None else (target - mean) / scale,
        nuisance=nuisance and nuisance.rescaled(scale),
        **{key: getattr(options, key) for key in ("rank", "steps", "batch", "rate", "seeds", "seed", "device")},
        penalty={key: value for key in ("weight", "cap") if (value := getattr(options, key)) is not None},
        name=Path(clean.path).name,
        progress=console.progress,
    )
    (block,) = result._record.blocks
    model_text = f"The model is a {'-'.join(map(str, widths))} {'ReLU network' if head else 'linear map'}."
    protocol = f"{model_text} Features are standardised over the training rows and their shift. {block.protocol}"
    return finish(replace(result._record, blocks=(replace(block, protocol=protocol),), notes=tuple(notes)), options)
