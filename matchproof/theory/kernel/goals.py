"""What a certificate must prove of a claim."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from matchproof.theory.kernel.functions import FALSE, TRUE, both, implication
from matchproof.theory.kernel.meaning import Meaning
from matchproof.theory.kernel.terms import Atom, require
from matchproof.theory.language.claim import Claim
from matchproof.theory.sizes import SCALAR, Size


def stages(claim: Claim, meaning: Meaning, *, absurd: bool = False) -> list[tuple[Atom, Atom, Atom]]:
    """For each condition in turn: the means that are taken to exist, what must be defined, and what then holds.

    Those of `assume` and `show` are taken to exist. What a citation yields comes after both, and is granted none.
    """
    written, cited = replace(meaning, grants_means=True), [given.yields for given in claim.given if given.yields]
    own = [(written.finite(c), written.defined(c), meaning(c)) for c in claim.conditions[: -len(cited) or None]]
    own += [] if absurd else [(written.finite(claim.show), TRUE, TRUE)]
    return own + [(TRUE, meaning.defined(c), meaning(c)) for c in cited]


def goal(
    claim: Claim,
    *,
    steps: Sequence[int] = (),
    given: Sequence[int] = (),
    absurd: bool = False,
    powers: str = "exp",
    sizes: Mapping[Size, Size] | None = None,
) -> Atom:
    """Each condition is defined where it is reached, and then the chosen steps and the statement are defined and
    true. If `absurd`, the conditions never hold together."""
    meaning, conclusion = Meaning.of(claim.variables, sizes, powers=powers), FALSE
    if not absurd:
        parts = [p for k in steps for p in (meaning.defined(claim.steps[k]), meaning(claim.steps[k]))]
        conclusion = both(*parts, replace(meaning, grants_means=True).defined(claim.show), meaning(claim.show))
    for k in given:
        cited = claim.given[k].statement
        require(cited is not None and not absurd, "this citation states nothing that may be assumed")
        assert cited is not None
        require(not restates(meaning(cited), meaning(claim.show)), "the statement itself is never assumed")
        conclusion = implication(implication(meaning.defined(cited), meaning(cited)), conclusion)
    for finite, defined, holds in reversed(stages(claim, meaning, absurd=absurd)):
        conclusion = implication(finite, both(defined, implication(holds, conclusion)))
    return conclusion


def restates(cited: Atom, statement: Atom) -> bool:
    """Whether every clause of the statement is one of the citation, up to sides, positive factors and negations."""
    offered, wanted = (_canonical(p, True) for p in (cited, statement))
    return _clauses(wanted, "and") <= _clauses(offered, "and")


def _clauses(form: tuple[str, Any], op: str) -> frozenset[Any]:
    return form[1] if form[0] == op else frozenset([form])


def _canonical(p: Atom, truth: bool) -> tuple[str, Any]:
    """That p has this truth value, as a key that rearranging it does not change."""
    if p.op == "not":
        return _canonical(p.args[0], not truth)
    if p.op in ("and", "or"):
        op = "and" if (p.op == "and") == truth else "or"
        parts = frozenset[Any]().union(*(_clauses(_canonical(q, truth), op) for q in p.args))
        return next(iter(parts)) if len(parts) == 1 else (op, parts)
    if p.op == "forall":
        return p.op, (truth, p.detail, _canonical(p.args[0], True))
    if p.op not in ("zero", "psd", "pd"):
        return p.op, (truth, p)
    a = p.args[0] * (1 / p.args[0].content)
    if p.op == "zero":
        return p.op, (truth, frozenset([a, -a]))
    if a.shape == SCALAR and not truth:
        return "pd" if p.op == "psd" else "psd", (True, -a)
    return p.op, (truth, a)
