"""`matchproof estimate`."""

import json
import math
import sys
from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np

from matchproof import __version__, console
from matchproof.cli.commands import unpaired
from matchproof.cli.destination import check_destination
from matchproof.numerics.estimation.pairing.checks import require_pairs
from matchproof.numerics.estimation.preflight.paired import Preflight, preflight
from matchproof.tables import files
from matchproof.tables.files import Sheet
from matchproof.tables.files.pairing import listed

FORMAT_VERSION = 1


def main(options: Namespace) -> int:
    if options.unpaired:
        return unpaired.main(options)
    sheets = files.read_pair(
        options.clean, options.shifted, label=options.label, ignore=options.ignore, decimal=options.decimal
    )
    if options.out:
        check_destination(options.out, sheets)
    notes = [f"{sheet.path}: {note}" for sheet in sheets for note in sheet.notes]
    clean, shifted = sheets
    unmoved = np.flatnonzero((clean.values == shifted.values).all(axis=0))
    if clean.columns and 0 < len(unmoved) < min(4, len(clean.columns)):
        names = listed([clean.columns[k] for k in unmoved])
        notes.append(f"the shift leaves {names} unchanged; for a column that is no feature, use --label or --ignore")
    console.say(f"note: {note}" for note in notes)
    require_pairs(clean.values, shifted.values, names=(clean.path, shifted.path), first=1)
    with np.errstate(all="ignore"):
        deltas = np.subtract(shifted.values, clean.values, out=shifted.values)
    found = preflight(deltas, rank=options.rank, inputs=clean.values, labels=clean.labels, seed=options.seed)
    if options.json:
        print(json.dumps(_document(found, clean, notes), indent=1, allow_nan=False), flush=True)
    else:
        print(f"{'features':<14}{deltas.shape[1]:,}\n{found}", flush=True)
    if options.out:
        columns = found.nuisance.columns
        replace(found.nuisance, columns=columns and replace(columns, names=clean.columns)).save(options.out)
        what = f"rank {found.rank}" if found.rank else "each feature's variance"
        print(f"Nuisance ({what}): {options.out}", file=sys.stderr if options.json else sys.stdout)
    return 0


def _document(found: Preflight, clean: Sheet, notes: list[str]) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "version": __version__,
        "rank": found.rank,
        "eigenvalues": found.eigenvalues,
        "explained": found.explained,
        "samples": found.samples,
        "dimension": found.nuisance.dimension,
        "columns": clean.columns,
        "preflight": {
            "passed": found.passed,
            "outcome": found.outcome,
            "reason": found.reason,
            "detected": found.detected,
            "p_value": found.p_value,
            "eigengap": found.eigengap,
            "gap_ratio": found.gap_ratio if found.gap_ratio < math.inf else None,
            "samples_needed": found.samples_needed,
            "overlap": found.overlap,
            "warnings": found.warnings,
        },
        "notes": notes,
    }
