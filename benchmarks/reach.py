"""The verdicts on sets of claims, with no hints and at the default time limit. Prints Markdown.

Each verdict is then replayed. Exits with 1 on a fault, or a verdict that is against `expect` or does not replay.
"""

import argparse
import json
import sys
from collections import Counter
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import tallies

import matchproof
from matchproof.checking.replay import replay_all
from matchproof.checking.replay.stored import read_report

CLAIMS = Path(__file__).parent / "claims"
# Other people's sets are not kept in the repository.
OUTSIDE = Path(__file__).resolve().parents[2] / "shared" / "claims"
SETS = [path for folder in ("held_out", "notes", "analysis") for path in sorted((CLAIMS / folder).glob("*.toml"))]
SETS += [
    path for name in ("vectors", "notes", "analysis", "outside/*") for path in sorted(OUTSIDE.glob(f"{name}.toml"))
]
DECIDED = ("proved", "refuted", "ill-posed")


def _measured(path: Path) -> tuple[list[str], list[str], list[str]]:
    """A row of the table, the claims that stayed open, and what went wrong."""
    expected = {name: table.get("expect") for name, table in matchproof.read_claims(path).items()}
    results = matchproof.check_file(path)
    with TemporaryDirectory() as folder:
        entries = read_report(results.save(Path(folder) / "report.json"))[0]
    replayed = replay_all(entries, 10)
    faults = [f"{each.id} does not replay: {each.detail}" for each in replayed if each.status == "failed"]
    for name, result in results.items():
        is_wrong = result.verdict in DECIDED and expected[name] in DECIDED and result.verdict != expected[name]
        faults += [f"{name}: {result.verdict}: {result.reason}"] * (is_wrong or "internal error" in result.reason)
    found, labels = Counter(result.verdict for result in results.values()), Counter(expected.values())
    counts = [f"{found[v]} of {labels[v]}" if labels[v] else str(found[v]) for v in ("proved", "refuted")]
    seconds = median(json.loads(entry.text)["seconds"] for entry in entries)
    row = [f"{path.parent.name}/{path.stem}", str(len(results)), *counts, f"{seconds:.2f}"]
    return row, [f"`{name}` ({r.verdict})" for name, r in results.items() if r.verdict not in DECIDED[:2]], faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=SETS, help="one for each set")
    rows, faults = [["set", "claims", "proved", "refuted", "median seconds"]], []
    for path in parser.parse_args().files:
        row, left, wrong = _measured(path)
        print(f"{' | '.join(row)}; open: {', '.join(left) or 'none'}", file=sys.stderr, flush=True)
        rows, faults = [*rows, row], faults + wrong
    print(tallies.markdown(rows))
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
