"""Random and mutated claims through the prover and the counterexample search. None may be both proved and refuted."""

import argparse
import json
import sys
import time
import traceback
from collections import Counter
from itertools import islice
from pathlib import Path

# The test suite runs a slice of the same stream.
sys.path.append(str(Path(__file__).parent.parent / "tests" / "support"))

from cross_examination import FILES, doubtful_claims, outcome, true_claims


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=FILES, help="true claims to mutate")
    parser.add_argument("--count", type=int, default=3000, help="claims to try (default: 3000)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--only", choices=("matrices", "analysis"), help="one kind of claim; analysis is functions, sequences and laws"
    )
    parser.add_argument("--fuel", type=int, default=2000, help="the prover's work for each goal (default: 2000)")
    return parser.parse_args()


def main() -> None:
    options, start = _arguments(), time.process_time()
    if not (sources := true_claims(options.files)):
        sys.exit("these files hold no true claim to mutate")
    counts = Counter(dict.fromkeys(("proved", "refuted", "neither", "both", "crashes"), 0))
    for claim in islice(doubtful_claims(options.seed, sources, options.only), options.count):
        try:
            found = outcome(claim, options.fuel)
        except Exception:
            found = "crashes"
            traceback.print_exc(limit=-4)
        counts[found] += 1
        if found in ("both", "crashes"):
            print(f"{found}: {claim.id}: {json.dumps(claim.table)}", file=sys.stderr)
        if counts.total() % 100 == 0 or counts.total() == options.count:
            tally = ", ".join(f"{count} {name}" for name, count in counts.items())
            print(f"{counts.total()} claims in {time.process_time() - start:.0f} CPU seconds: {tally}", flush=True)
    sys.exit(bool(counts["both"] or counts["crashes"]))


if __name__ == "__main__":
    main()
