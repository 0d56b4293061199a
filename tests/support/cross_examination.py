"""Sets the prover against the counterexample search, on random and mutated claims."""

import random
from functools import partial
from unittest.mock import patch

import random_claims
from building import claim, searched
from mutated_claims import mutant
from places import CLAIMS, ROOT
from random_analysis import random_fact
from random_identities import random_identity

from matchproof.theory.kernel.certificate import replay
from matchproof.theory.kernel.rules import facts
from matchproof.theory.language.claim import parse_claim
from matchproof.theory.language.files import load
from matchproof.theory.library.lemmas import LEMMAS
from matchproof.theory.search.failure import NoProof
from matchproof.theory.search.proof import prove
from matchproof.theory.search.prover import Prover

FILES = [
    path
    for folder in (ROOT / "benchmarks" / "claims", CLAIMS)
    for path in sorted(folder.rglob("*.toml"))
    if path.stem not in ("hard_to_refute", "refused")
]


def true_claims(paths=FILES):
    found = (each for path in paths for each in load(path, parse_claim)[0])
    return [each for each in found if each.table.get("expect") not in ("refuted", "ill-posed")]


def known_results():
    """The kernel's facts and the library's lemmas. A mutant of one tempts the prover to misapply it."""
    return [*facts().values(), *(lemma.claim for lemma in LEMMAS.values())]


def _random_claim(rng):
    assume = [random_claims.condition(rng, 1) for _ in range(rng.randrange(2))]
    return claim(random_claims.condition(rng, 1), random_claims.LET, random=random_claims.RANDOM, assume=assume)


def _doubtful_in_analysis(rng, sources, results):
    share = rng.random()
    if share < 0.5:
        found = random_fact(rng)
        return mutant(rng, found) if found and share < 0.2 else found
    return mutant(rng, rng.choice(results if share < 0.6 or not sources else sources))


def _doubtful(rng, sources, results):
    share = rng.random()
    if share < 0.05:
        return _random_claim(rng)
    if share < 0.5:
        found = random_identity(rng)
        return mutant(rng, found) if found and share < 0.15 else found
    return mutant(rng, rng.choice(results if share < 0.6 or not sources else sources))


def doubtful_claims(seed, sources, only=None):
    """An endless stream without repeats. Half are random, and half are mutants of known results and of the sources.

    Claims about `matrices` take turns with those of `analysis`: functions, sequences and laws. `only` keeps one.
    """
    rng, seen, streams = random.Random(seed), set(), []
    for kind, make in (("matrices", _doubtful), ("analysis", _doubtful_in_analysis)):
        own = ([c for c in each if c.is_about_matrices == (kind == "matrices")] for each in (sources, known_results()))
        streams += [partial(make, rng, *own)] * (only in (None, kind))
    while True:
        found = streams[len(seen) % len(streams)]()
        if found and repr(found.table) not in seen:
            seen.add(repr(found.table))
            yield found


def is_proved_blindly(of, fuel):
    """The search drops goals that floats refute, which would hide a fault in the kernel. Here it may not look."""
    with patch.object(Prover, "fails_on_samples", lambda self, goal: False):
        try:
            certificate = prove(of, fuel=fuel)
        except NoProof:
            return False
    return not replay(of, certificate).absurd


def outcome(of, fuel):
    """`proved`, `refuted` (false or undefined at an exact point), `both` or `neither`."""
    proved = is_proved_blindly(of, fuel)
    found = searched(of, (20_000 if proved else 2_000) * (1 if of.is_about_matrices else 3))
    if found.false_at or found.undefined_at:
        return "both" if proved else "refuted"
    return "proved" if proved else "neither"
