"""`matchproof estimate`, for paired rows and with `--unpaired`."""

import json
import math
import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from matchproof import console
from matchproof.errors import InputError
from matchproof.numerics.estimation.domains.estimator import Domains
from matchproof.numerics.estimation.domains.preflight import DomainPreflight
from matchproof.numerics.estimation.pairing.checks import require_pairs
from matchproof.numerics.estimation.preflight.paired import Preflight, preflight
from matchproof.tables import files
from matchproof.tables.files import Sheet
from matchproof.tables.files.pairing import listed
from matchproof.version import __version__

FORMAT_VERSION = 1


def main(options: Namespace) -> int:
    """Prints the pre-flight of two data files, and saves the nuisance."""
    reading = {"label": options.label, "ignore": options.ignore, "decimal": options.decimal}
    clean, shifted = sheets = files.read_pair(options.clean, options.shifted, paired=not options.unpaired, **reading)
    if options.out:
        _check_destination(options.out, sheets)
    notes = [f"{sheet.path}: {note}" for sheet in sheets for note in sheet.notes]
    found = (_unpaired if options.unpaired else _paired)(clean, shifted, options, notes)
    if options.json:
        print(json.dumps(_document(found, clean, notes), indent=1, allow_nan=False), flush=True)
    else:
        print(f"{'features':<14}{clean.values.shape[1]:,}\n{found}", flush=True)
    if options.out:
        columns = found.nuisance.columns
        replace(found.nuisance, columns=columns and replace(columns, names=clean.columns)).save(options.out)
        if options.unpaired:
            what = f"rank {found.rank}" if found else "zero, so it will change nothing"
        else:
            what = f"rank {found.rank}" if found.rank else "each feature's variance"
        print(f"Nuisance ({what}): {options.out}", file=sys.stderr if options.json else sys.stdout)
    return 0


def _check_destination(out: Path, sheets: tuple[Sheet, Sheet]) -> None:
    """Refuses, before any work is done, a path that cannot be written or that is one of the data files."""
    if out.is_dir() or not out.parent.is_dir():
        cause = "it is a folder" if out.is_dir() else "its folder does not exist"
        raise InputError(f"{out}: cannot be written: {cause}")
    sources = [Path(name) for sheet in sheets for name in (sheet.path, sheet.path.rpartition(":")[0]) if name]
    if out.exists() and any(source.exists() and out.samefile(source) for source in sources):
        raise InputError(f"{out}: is one of the inputs; choose another name, such as nuisance.safetensors")


def _paired(clean: Sheet, shifted: Sheet, options: Namespace, notes: list[str]) -> Preflight:
    """The pre-flight of the rows' differences. It adds to `notes`, and prints them first: they may explain an error."""
    unmoved = np.flatnonzero((clean.values == shifted.values).all(axis=0))
    if clean.columns and 0 < len(unmoved) < min(4, len(clean.columns)):
        names = listed([clean.columns[k] for k in unmoved])
        notes.append(f"the shift leaves {names} unchanged; for a column that is no feature, use --label or --ignore")
    console.say(f"note: {note}" for note in notes)
    require_pairs(clean.values, shifted.values, names=(clean.path, shifted.path), first=1)
    with np.errstate(all="ignore"):
        deltas = np.subtract(shifted.values, clean.values, out=shifted.values)
    return preflight(deltas, rank=options.rank, inputs=clean.values, labels=clean.labels, seed=options.seed)


def _unpaired(source: Sheet, target: Sheet, options: Namespace, notes: list[str]) -> DomainPreflight:
    """The pre-flight of two samples. It adds to `notes`, and prints them."""
    domains = Domains(rank=options.rank, seed=options.seed)
    try:
        found = domains.update(source.values, target.values, source_labels=source.labels).preflight()
    except InputError as error:
        raise InputError(f"{source.path} and {target.path}: {error}") from None
    if domains.error:
        notes.append(f"a sample of the rows was used, which adds an error of about {domains.error:.0%} to a variance")
    console.say(f"note: {note}" for note in notes)
    return found


def _document(found: Preflight | DomainPreflight, clean: Sheet, notes: list[str]) -> dict[str, Any]:
    """What `--json` prints. With `--unpaired`, the fields that need pairs are null."""
    if isinstance(found, Preflight):
        spectrum = {"eigenvalues": found.eigenvalues, "explained": found.explained, "samples": found.samples}
        detected = found.detected
        details = {
            "eigengap": found.eigengap,
            "gap_ratio": found.gap_ratio if found.gap_ratio < math.inf else None,
            "samples_needed": found.samples_needed,
            "overlap": found.overlap,
            "warnings": found.warnings,
        }
    else:
        spectrum = {
            "eigenvalues": (np.linalg.svd(found.nuisance.factor, compute_uv=False) ** 2).tolist(),
            "explained": None,
            "samples": found.samples,
            "source_rows": found.counts[0],
            "target_rows": found.counts[1],
        }
        detected = found.rank
        details = {**dict.fromkeys(("eigengap", "gap_ratio", "samples_needed", "overlap")), "warnings": ()}
    return {
        "format_version": FORMAT_VERSION,
        "version": __version__,
        "rank": found.rank,
        **spectrum,
        "dimension": found.nuisance.dimension,
        "columns": clean.columns,
        "preflight": {
            "passed": found.passed,
            "outcome": found.outcome,
            "reason": found.reason,
            "detected": detected,
            "p_value": found.p_value,
            **details,
        },
        "notes": notes,
    }
