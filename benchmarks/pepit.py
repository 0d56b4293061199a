"""PEPit's own examples, through PEPit and through matchproof with no hints, in one run. Prints Markdown.

Needs `pip install PEPit==0.5.1`. Exits with 1 on a wrong verdict, or if a stated rate is not the one that PEPit finds.
"""

import argparse
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from math import isclose, prod
from pathlib import Path
from statistics import median
from typing import Any

import tallies

from matchproof.checking import workers
from matchproof.checking.batch import MAX_WORK, WORK_PER_SECOND
from matchproof.checking.examination import Examination
from matchproof.checking.verdict import Evidence, decide
from matchproof.numerics.statistics import SIMULATION_ALARM
from matchproof.theory.kernel.meaning import Meaning
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.language.claim import Claim, Table, parse_claim
from matchproof.theory.language.files import load

CLAIMS = Path(__file__).parent / "claims" / "pepit"
IMPROVED, FOR_ALL = "-improved", "-for-all-T"
DECIDED = ("proved", "refuted", "ill-posed")
# Loading a library is no part of either time.
LIBRARIES = ("matchproof.property_tests.runner", "sympy", "scipy.optimize", "scipy.special", "clarabel", "z3")
PLAIN, SPLIT = "unconstrained_convex_minimization.", "composite_convex_minimization."
FIXED, MONOTONE = "fixed_point_problems.", "monotone_inclusions_variational_inequalities."
CURVED = {"L": 1, "mu": 0.1}
# For each claim, PEPit's module and its arguments. Every constant that the claim leaves free is 1 there.
EXAMPLES = {
    "gradient-descent": (PLAIN + "gradient_descent", {"L": 1, "gamma": 1, "n": 5}),
    "gradient-contraction": ("tutorials.gradient_descent_contraction", CURVED | {"gamma": 1, "n": 5}),
    "fast-gradient": (PLAIN + "accelerated_gradient_convex_simplified", {"L": 1, "mu": 0, "n": 5}),
    "optimized-gradient": (PLAIN + "optimized_gradient", {"L": 1, "n": 2}),
    "conjugate-gradient": (PLAIN + "conjugate_gradient", {"L": 1, "n": 2}),
    "exact-line-search": (PLAIN + "gradient_exact_line_search", CURVED | {"n": 3}),
    "inexact-gradient": (PLAIN + "inexact_gradient_descent", CURVED | {"epsilon": 0.1, "n": 3}),
    "inexact-line-search": (PLAIN + "inexact_gradient_exact_line_search", CURVED | {"epsilon": 0.1, "n": 2}),
    "triple-momentum": (PLAIN + "triple_momentum", {"L": 1, "mu": 0.25, "n": 4}),
    "robust-momentum": (PLAIN + "robust_momentum", {"L": 1, "mu": 0.25, "lam": 0.5}),
    "polyak-distance": ("adaptive_methods.polyak_steps_in_distance_to_optimum", CURVED | {"gamma": 2 / 1.1}),
    "polyak-value": ("adaptive_methods.polyak_steps_in_function_value", CURVED | {"gamma": 2 / 1.1}),
    "nonconvex-gradient": ("nonconvex_optimization.gradient_descent", {"L": 1, "gamma": 1, "n": 5}),
    "proximal-point": (PLAIN + "proximal_point", {"gamma": 1, "n": 5}),
    "subgradient-method": (PLAIN + "subgradient_method", {"M": 1, "gamma": 0.5, "n": 3}),
    "quadratic-growth": (PLAIN + "gradient_descent_qg_convex", {"L": 1, "gamma": 0.2, "n": 4}),
    "heavy-ball": (PLAIN + "heavy_ball_momentum_qg_convex", {"L": 1, "n": 5}),
    "proximal-gradient": (SPLIT + "proximal_gradient", CURVED | {"gamma": 1, "n": 5}),
    "fast-proximal-gradient": (SPLIT + "accelerated_proximal_gradient_simplified", {"L": 1, "mu": 0, "n": 5}),
    "douglas-rachford": (SPLIT + "douglas_rachford_splitting_contraction", CURVED | {"alpha": 3, "theta": 1, "n": 2}),
    "bregman-proximal-point": (SPLIT + "bregman_proximal_point", {"gamma": 1, "n": 5}),
    "relative-smoothness": (SPLIT + "no_lips_in_function_value", {"L": 1, "gamma": 0.5, "n": 3}),
    "online-gradient": ("online_learning.online_gradient_descent", {"M": 1, "D": 1, "n": 4}),
    "halpern": (FIXED + "halpern_iteration", {"n": 4}),
    "krasnoselskii-mann": (FIXED + "krasnoselskii_mann_constant_step_sizes", {"gamma": 0.75, "n": 5}),
    "contractive-halpern": (FIXED + "optimal_contractive_halpern_iteration", {"gamma": 2, "n": 3}),
    "monotone-proximal-point": (MONOTONE + "proximal_point", {"alpha": 1, "n": 5}),
    "accelerated-proximal-point": (MONOTONE + "accelerated_proximal_point", {"alpha": 1, "n": 5}),
    "restricted-secant": (PLAIN + "subgradient_method_rsi_eb", CURVED | {"gamma": 0.1, "n": 3}),
}


def claims() -> dict[str, Claim]:
    loaded = [load(path, parse_claim) for path in sorted(CLAIMS.glob("*.toml"))]
    if problems := [str(problem) for _, found in loaded for problem in found]:
        sys.exit("\n".join(problems))
    return {claim.id: claim for found, _ in loaded for claim in found}


def stated_rate(claim: Claim) -> float:
    """The claim's `rate` where each constant is 1."""

    def of(poly: Poly) -> float:
        return sum(float(c) * prod(map(of_atom, atoms)) for (atoms, _), c in poly.terms.items())

    def of_atom(atom: Atom) -> float:
        return 1 if atom.op == "var" else of(atom.args[0]) ** (-1 if atom.op == "inv" else 1 / atom.detail)

    bare = parse_claim(claim.id, {"let": claim.table["let"], "define": claim.table["define"], "show": "rate >= 0"})
    return of(Meaning.of(bare.variables)(bare.show).args[0])


def by_pepit(name: str) -> tuple[float, float]:
    """PEPit's worst case, and the processor time that it took with Clarabel, which matchproof uses too."""
    path, arguments = EXAMPLES[name]
    (solve,) = (each for key, each in vars(import_module(f"PEPit.examples.{path}")).items() if key.startswith("wc_"))
    start = time.process_time()
    value, _ = solve(**arguments, solver="CLARABEL", verbose=-1)
    return value, time.process_time() - start


@dataclass(frozen=True)
class Outcome:
    """A verdict, the processor time until it stood, and that of the whole check, which goes on to test a proof."""

    verdict: str
    seconds: float
    whole: float


def examined(name: str, table: Table, timeout: float) -> Iterator[Outcome]:
    """The checker's examination of a claim, with the outcome so far each time that the evidence grows."""
    start, found, verdict, since = time.process_time(), dict[str, Any](), "", 0.0
    examination = Examination(parse_claim(name, table), seed=0, thorough=False)
    for update in examination.run(int(min(WORK_PER_SECOND * timeout, MAX_WORK)), SIMULATION_ALARM):
        found |= update
        now, latest = time.process_time() - start, decide(Evidence(**found), assumes_cited=False)[0]
        verdict, since = latest, since if latest == verdict and verdict in DECIDED else now
        yield Outcome(verdict, since, now)


def by_matchproof(asked: Sequence[Claim], timeout: float) -> tuple[dict[str, Outcome], list[str]]:
    """The outcome for each claim, and the faults. A claim that the time limit leaves undecided counts as all of it."""
    # A worker finds a job by the name of its module, which must not be __main__.
    job, outcomes, faults = import_module(Path(__file__).stem).examined, {}, []
    for done in workers.run([workers.Job(job, (c.id, c.table, timeout), timeout, LIBRARIES) for c in asked], keep=True):
        claim, last = asked[done.position], done.values[-1] if done.values else Outcome("unknown", 0, 0)
        if done.stopped:
            last = Outcome(last.verdict, last.seconds if last.verdict in DECIDED else timeout, timeout)
        outcomes[claim.id] = last
        print(f"{claim.id}: {last.verdict}", file=sys.stderr)
        faults += [f"[{claim.id}] {done.fault}"] * bool(done.fault)
        if last.verdict in DECIDED and last.verdict != claim.table["expect"]:
            faults.append(f"[{claim.id}] is wrongly {last.verdict}")
    return outcomes, faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(EXAMPLES), help="examples (default: all)")
    parser.add_argument("--timeout", type=float, default=10, help="seconds for each claim (default: 10)")
    parser.add_argument("--tight-only", action="store_true", help="leave out the improved rates and those for all T")
    options, every = parser.parse_args(), claims()
    if unknown := set(options.names).difference(EXAMPLES):
        parser.error(f"there is no example {', '.join(sorted(unknown))}")
    # The first call loads PEPit's solvers.
    by_pepit("gradient-descent")
    theirs = {name: by_pepit(name) for name in options.names}
    endings = [""] if options.tight_only else ["", IMPROVED, FOR_ALL]
    asked = [every[name + ending] for name in theirs for ending in endings if name + ending in every]
    ours, faults = by_matchproof(asked, options.timeout)
    rows = [["example", "stated rate", "PEPit's", "PEPit, s", "tight rate", "s", "1% better", "s", "for all T", "s"]]
    for name, (value, seconds) in theirs.items():
        rate, results = stated_rate(every[name]), (ours.get(name + ending) for ending in ("", IMPROVED, FOR_ALL))
        cells = (cell for r in results for cell in ((r.verdict, f"{r.seconds:.2f}") if r else ("", "")))
        rows.append([name, f"{rate:.6g}", f"{value:.6g}", f"{seconds:.2f}", *cells])
        faults += [f"[{name}] states {rate}, but PEPit finds {value}"] * (not isclose(rate, value, rel_tol=1e-3))
    print(tallies.markdown(rows), end="\n\n")
    unit = median(seconds for _, seconds in theirs.values())
    rows = [[f"against PEPit's median of {unit:.3f} s", "settled", "median s to the verdict", "for the whole check"]]
    for ending, what in zip(endings, ("tight rates", "rates improved by 1%", "rates for all T"), strict=False):
        if group := [ours[name + ending] for name in theirs if name + ending in ours]:
            expected = "refuted" if ending == IMPROVED else "proved"
            times = median(each.seconds for each in group), median(each.whole for each in group)
            settled = f"{sum(each.verdict == expected for each in group)} of {len(group)} {expected}"
            rows.append([what, settled, *(f"{seconds:.2f} ({seconds / unit:.1f}×)" for seconds in times)])
    print(tallies.markdown(rows))
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
