"""Seeded rewordings of a claim, each true just where the claim is, and defined just where it is."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

from matchproof.theory.language.claim import Claim, texts
from matchproof.theory.language.spelling import ExpressionError
from rewording.formulas import LISTS, SECTIONS, Wording, write
from rewording.kinds import KINDS

COMPOSED = "three at once"


def rewordings(claim: Claim, seed: int) -> Iterator[tuple[str, Wording]]:
    """One rewording of each kind that applies, and one of three kinds composed, in a random order.

    A claim that cites results or names lemmas has none, since those are worded too.
    """
    if claim.given or texts(claim.table, "use"):
        return
    original = Wording({key: claim.table[key] for key in (*SECTIONS, *LISTS, "show") if key in claim.table})
    rng = Random(f"{seed} {claim.id}")
    for kind in rng.sample([*KINDS, COMPOSED], len(KINDS) + 1):
        kinds, count = (rng.sample(list(KINDS), len(KINDS)), 3) if kind == COMPOSED else ([kind], 1)
        if found := _composed(original, kinds, count, rng):
            yield kind, found


def _composed(wording: Wording, kinds: Sequence[str], count: int, rng: Random) -> Wording | None:
    """The wording after the first `count` of these kinds that change it."""
    for kind in kinds:
        new = KINDS[kind](wording, rng)
        if new and _text(new) != _text(wording) and _is_readable(new):
            wording = replace(new, kinds=(*wording.kinds, kind))
        if len(wording.kinds) == count:
            return wording
    return None


def _text(wording: Wording) -> list[object]:
    """What a wording says, less its spacing and needless brackets."""
    return [*wording.table.get("let", {}).items(), *((at, write(root)) for at, root in wording.formulas.items())]


def _is_readable(wording: Wording) -> bool:
    """Whether the language takes it. It refuses a sum inside a mean that reaches into a law, for one."""
    try:
        return bool(wording.claim)
    except ExpressionError:
        return False
