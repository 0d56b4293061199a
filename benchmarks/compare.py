"""The same claims through matchproof, SymPy, z3 and random NumPy testing, in one run. Prints Markdown."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import baselines
import replay_speed
import tallies

from matchproof.checking import workers
from matchproof.checking.batch import check
from matchproof.theory.language.claim import Claim, parse_claim
from matchproof.theory.language.files import load

CLAIMS = Path(__file__).parent / "claims"


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=sorted(CLAIMS.glob("*.toml")), help="one for each topic")
    parser.add_argument("--timeout", type=float, default=10, help="seconds for each claim and method (default: 10)")
    parser.add_argument("--baselines", nargs="*", choices=baselines.MODULES, default=list(baselines.MODULES))
    parser.add_argument("--no-advice", action="store_true", help="time matchproof without its advice")
    return parser.parse_args()


def _labelled(paths: Sequence[Path]) -> list[tuple[str, Claim]]:
    """Each claim with its topic. A claim left out would bend the figures, so any fault stops the run."""
    found, faults = [], []
    for path in paths:
        claims, problems = load(path, parse_claim)
        found += [(path.stem.replace("_", " "), claim) for claim in claims]
        faults += map(str, problems)
        unlabelled = (c for c in claims if c.table.get("expect") not in ("holds", "proved", "supported", "refuted"))
        faults += [f'{path}: [{claim.id}] needs expect = "holds" or "refuted"' for claim in unlabelled]
    if faults:
        print("\n".join(faults), file=sys.stderr)
        sys.exit(2)
    return found


def _trials(name: str, claims: Sequence[Claim], timeout: float) -> list[tallies.Trial]:
    module, trials = baselines.MODULES[name], []
    for done in workers.run([workers.Job(baselines.job, (module, c.id, c.table), timeout, (module,)) for c in claims]):
        claim, answer = claims[done.position], done.values[-1] if done.values else baselines.Answer.NONE
        print(f"{name}: {claim.id}: {answer.value}", done.fault, file=sys.stderr)
        trials.append(tallies.Trial(claim, answer, done.seconds))
    return trials


def main() -> None:
    options = _arguments()
    topics, claims = zip(*_labelled(options.files), strict=True)
    checks = check(
        claims,
        seed=0,
        timeout=options.timeout,
        advice=not options.no_advice,
        progress=lambda line: print(f"matchproof: {line}", file=sys.stderr),
    )
    trials = {"matchproof": list(map(tallies.as_trial, checks.results))}
    trials |= {name: _trials(name, claims, options.timeout) for name in options.baselines}
    print(tallies.markdown(tallies.by_method(trials)))
    print(f"\n{tallies.markdown(tallies.by_topic(checks.results, topics))}")
    print(f"\n{tallies.unsettled(checks.results)}")
    if ratios := replay_speed.ratios(checks.results, options.timeout):
        print(f"\n{tallies.markdown(ratios)}")
    if checks.faults:
        sys.exit("\n".join(checks.faults))


if __name__ == "__main__":
    main()
