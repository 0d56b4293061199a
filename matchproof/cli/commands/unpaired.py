"""`matchproof estimate SOURCE TARGET --unpaired`."""

import json
import sys
from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np

from matchproof import __version__, console
from matchproof.cli.destination import check_destination
from matchproof.errors import InputError
from matchproof.numerics.estimation.domains.estimator import Domains
from matchproof.numerics.estimation.domains.preflight import DomainPreflight
from matchproof.tables import files
from matchproof.tables.files import Sheet

FORMAT_VERSION = 1


def main(options: Namespace) -> int:
    """Prints the pre-flight of two unpaired files, and saves the nuisance. The options are those of `estimate`."""
    source, target = sheets = files.read_pair(
        options.clean,
        options.shifted,
        paired=False,
        label=options.label,
        ignore=options.ignore,
        decimal=options.decimal,
    )
    if options.out:
        check_destination(options.out, sheets)
    notes = [f"{sheet.path}: {note}" for sheet in sheets for note in sheet.notes]
    domains = Domains(rank=options.rank, seed=options.seed)
    try:
        found = domains.update(source.values, target.values, source_labels=source.labels).preflight()
    except InputError as error:
        raise InputError(f"{source.path} and {target.path}: {error}") from None
    if domains.error:
        notes.append(f"a sample of the rows was used, which adds an error of about {domains.error:.0%} to a variance")
    console.say(f"note: {note}" for note in notes)
    if options.json:
        print(json.dumps(_document(found, source, notes), indent=1, allow_nan=False), flush=True)
    else:
        print(f"{'features':<14}{found.nuisance.dimension:,}\n{found}", flush=True)
    if options.out:
        columns = found.nuisance.columns and replace(found.nuisance.columns, names=source.columns)
        replace(found.nuisance, columns=columns).save(options.out)
        what = f"rank {found.rank}" if found else "zero, so it will change nothing"
        print(f"Nuisance ({what}): {options.out}", file=sys.stderr if options.json else sys.stdout)
    return 0


def _document(found: DomainPreflight, source: Sheet, notes: list[str]) -> dict[str, Any]:
    """It has the keys of the paired command's. Those that need pairs are null."""
    nuisance = found.nuisance
    return {
        "format_version": FORMAT_VERSION,
        "version": __version__,
        "rank": found.rank,
        "eigenvalues": (np.linalg.svd(nuisance.factor, compute_uv=False) ** 2).tolist(),
        "explained": None,
        "samples": found.samples,
        "source_rows": found.counts[0],
        "target_rows": found.counts[1],
        "dimension": nuisance.dimension,
        "columns": source.columns,
        "preflight": {
            "passed": found.passed,
            "outcome": found.outcome,
            "reason": found.reason,
            "detected": found.rank,
            "p_value": found.p_value,
            **dict.fromkeys(("eigengap", "gap_ratio", "samples_needed", "overlap")),
            "warnings": [],
        },
        "notes": notes,
    }
