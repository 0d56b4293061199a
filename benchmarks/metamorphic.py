"""How often a claim keeps its verdict when it is reworded. Prints Markdown."""

import argparse
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from random import Random

import tomli_w
from rewording import COMPOSED, KINDS, rewordings
from tallies import markdown

from matchproof.checking.batch import check
from matchproof.checking.examination import FUELS
from matchproof.theory.kernel.certificate import replay
from matchproof.theory.language.claim import Claim, parse_claim
from matchproof.theory.language.files import load
from matchproof.theory.search.failure import NoProof
from matchproof.theory.search.proof import prove

CLAIMS = Path(__file__).parent / "claims"


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=sorted(CLAIMS.rglob("*.toml")), help="claim files")
    parser.add_argument("--seed", type=int, default=0, help="of the sample and the rewordings (default: 0)")
    parser.add_argument("--sample", type=int, default=130, help="claims to draw, or 0 for all (default: 130)")
    parser.add_argument(
        "--each", type=int, default=4, help="most rewordings of a claim, each of its own kind (default: 4)"
    )
    parser.add_argument("--timeout", type=float, default=10, help="seconds for each check (default: 10)")
    parser.add_argument("--prover", action="store_true", help="run the prover alone, on the claims not labelled false")
    return parser.parse_args()


def _claims(options: argparse.Namespace) -> list[Claim]:
    """The sample. A claim left out would bend the figures, so any fault stops the run."""
    loaded = [load(path, parse_claim) for path in options.files]
    if faults := [str(problem) for _, problems in loaded for problem in problems]:
        print("\n".join(faults), file=sys.stderr)
        sys.exit(2)
    claims = [claim for found, _ in loaded for claim in found]
    if options.prover:
        claims = [claim for claim in claims if claim.table.get("expect") not in ("refuted", "ill-posed")]
    return Random(options.seed).sample(claims, options.sample) if 0 < options.sample < len(claims) else claims


def _by_prover(claim: Claim) -> str:
    for fuel in FUELS:
        try:
            replay(claim, prove(claim, fuel=fuel))
        except NoProof as error:
            if not error.out_of_fuel:
                break
        else:
            return "proved"
    return "open"


def _verdicts(claims: Sequence[Claim], options: argparse.Namespace) -> list[str]:
    if options.prover:
        return list(map(_by_prover, claims))
    checks = check(claims, seed=0, timeout=options.timeout, advice=False)
    if checks.faults:
        sys.exit("\n".join(checks.faults))
    return [result.verdict for result in checks.results]


def _shares(rows: Sequence[tuple[str, bool]], heading: str, labels: Sequence[str]) -> str:
    """A table of how many rewordings kept their verdict, for each label and for all."""
    tried, kept = Counter(label for label, _ in rows), Counter(label for label, is_kept in rows if is_kept)
    counts = [*((x, kept[x], tried[x]) for x in labels if tried[x]), ("**all**", kept.total(), tried.total())]
    return markdown([[heading, "kept", "share"], *([x, f"{k} of {n}", f"{k / n:.1%}"] for x, k, n in counts)])


def main() -> None:
    options = _arguments()
    drawn = {
        k: (claim, list(islice(rewordings(claim, options.seed), options.each)))
        for k, claim in enumerate(_claims(options))
    }
    drawn = {k: pair for k, pair in drawn.items() if pair[1]}
    cases = [(k, kind, wording) for k, (_, found) in drawn.items() for kind, wording in found]
    if not cases:
        sys.exit("none of these claims can be reworded")
    originals = [claim for claim, _ in drawn.values()]
    verdicts = _verdicts([*originals, *(replace(w.claim, id=drawn[k][0].id) for k, _, w in cases)], options)
    before, after = dict(zip(drawn, verdicts, strict=False)), verdicts[len(drawn) :]
    kept = [before[k] == verdict for (k, _, _), verdict in zip(cases, after, strict=True)]
    print(
        _shares([(kind, same) for (_, kind, _), same in zip(cases, kept, strict=True)], "rewording", [*KINDS, COMPOSED])
    )
    by_verdict = [(before[k], same) for (k, _, _), same in zip(cases, kept, strict=True)]
    print(f"\n{_shares(by_verdict, 'verdict of the claim', sorted(set(before.values())))}")
    for (k, kind, wording), verdict in zip(cases, after, strict=True):
        if verdict != before[k]:
            name = f"{drawn[k][0].id}-{kind.replace(' ', '-')}"
            print(f"\n{before[k]}, but {verdict} after: {', '.join(wording.kinds)}")
            print(f"\n```toml\n{tomli_w.dumps({name: wording.table})}```")


if __name__ == "__main__":
    main()
