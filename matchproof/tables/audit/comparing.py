"""Decides one comparison. It is inconsistent only if no values that round to the figures satisfy it."""

from dataclasses import dataclass, replace
from fractions import Fraction

from matchproof.tables.audit.budget import spend
from matchproof.tables.audit.expression import Comparison, exactly
from matchproof.tables.audit.extremes import Sign, positivity, value_range
from matchproof.tables.audit.figures import Figure, written
from matchproof.tables.audit.result import Outcome, Spot
from matchproof.tables.audit.terms import Operation, Term, as_printed, figures, mapped, shown

_NOT_POSITIVE = ("never", "at most zero")


@dataclass(frozen=True)
class Finding:
    kind: str
    outcome: Outcome
    text: str
    spots: tuple[Spot, ...]


def spots_in(*terms: Term) -> tuple[Spot, ...]:
    return tuple(figure.spot for term in terms for figure in figures(term) if figure.spot)


def _is_typed(term: Term) -> bool:
    return isinstance(term, Figure) and not term.spot


def _is_whole(figure: Figure) -> bool:
    return not figure.spot and figure.text.lstrip("−").isdigit()


def with_constants(term: Term) -> Term:
    """The term with the whole numbers in its arithmetic made exact, as the 100 in 100 × x."""
    return term if isinstance(term, Figure) else mapped(term, lambda x: exactly(x) if _is_whole(x) else x)


def described(term: Term, other: Term | None = None) -> str:
    """The term with its place and its range, for a message. What it shares with `other` is left out."""
    if isinstance(term, Figure):
        near = isinstance(other, Figure) and other.place == term.place
        return f"{term.text} ({'' if near else term.place + ': '}{term.row}, {term.column})" if term.spot else term.text
    cells = [figure for figure in figures(term) if figure.spot]
    shared = [names.pop() for names in ({x.row for x in cells}, {x.column for x in cells}) if len(names) == 1]
    where = f"{', '.join(shared)}: " if shared and not (isinstance(other, Figure) and other.spot) else ""
    centre, span = as_printed(term), value_range(term)
    # Enough places to show the range.
    scale, step = span.width / 2 or (Fraction(1) if centre.denominator == 1 else abs(centre) / 1000), Fraction(1)
    while step > scale:
        spend()
        step /= 10
    ends = f" ({written(span.low, step)} to {written(span.high, step)})" if span.width else ""
    return f"{where}{shown(term)} = {written(centre, step)}{ends}"


def _is_one_rounding(term: Term) -> bool:
    """Whether the term is a figure, the max or min of figures with the same places, or one of these scaled by 100."""
    if isinstance(term, Figure):
        return term.slack > 0
    if term.name in ("min", "max"):
        return all(map(_is_one_rounding, term.parts)) and len({value_range(part).width for part in term.parts}) == 1
    if term.name not in ("×", "/"):
        return False
    orders = (term.parts, term.parts[::-1]) if term.name == "×" else (term.parts,)
    return any(_is_one_rounding(x) and isinstance(k, Figure) and k.value == 100 and not k.slack for x, k in orders)


def _signs(left: Term, right: Term) -> tuple[Sign, Sign]:
    """Whether left can be above right, and whether it can be below."""
    if _is_one_rounding(left) and _is_one_rounding(right) and value_range(left).width == value_range(right).width:
        # Rounding keeps order, whichever way it breaks ties, so figures with the same places compare by their digits.
        gap = as_printed(left) - as_printed(right)
        return "somewhere" if gap >= 0 else "never", "somewhere" if gap <= 0 else "never"
    return positivity(Operation("−", (left, right))), positivity(Operation("−", (right, left)))


def _is_loose(computed: Term, stated: Term) -> bool:
    """Whether the computed range is wider than the stated figure itself, and so would fit quite another as well."""
    return isinstance(computed, Operation) and value_range(computed).width > abs(as_printed(stated)) > 0


def _equal(left: Term, right: Term) -> tuple[Outcome, str]:
    above, below = _signs(left, right)
    if "never" in (above, below):
        return "inconsistent", "does not agree with"
    # The difference is continuous, so if it takes both signs it takes the value 0.
    if above == below != "unsettled":
        loose = _is_loose(left, right) or _is_loose(right, left)
        return ("undecided", "is too loose to test") if loose else ("consistent", "agrees with")
    return "undecided", "is at the very edge of rounding to"


def _ordered(left: Term, relation: str, right: Term) -> tuple[Outcome, str]:
    above, below = _signs(left, right)
    word, wanted, unwanted = ("above", above, below) if relation in ">≥" else ("below", below, above)
    strict = relation in "<>"
    if wanted == "never" or (strict and wanted == "at most zero"):
        return "inconsistent", f"is not {word}" if strict else f"is {'below' if word == 'above' else 'above'}"
    if unwanted == "never":
        return "consistent", f"is {word}"
    if not strict and unwanted in _NOT_POSITIVE:
        return "consistent", f"is at or {word}"
    return "undecided", "cannot be told apart from"


def _as_ordering(stated: Comparison) -> Comparison:
    """The comparison without a term on both sides: x = max(x, y) becomes x ≥ y, and x > max(x, y) becomes x > y."""
    flipped = stated.relation.translate(str.maketrans("<>≤≥", "><≥≤"))
    for one, relation, many in ((stated.left, stated.relation, stated.right), (stated.right, flipped, stated.left)):
        if isinstance(many, Operation) and many.name in ("max", "min") and one in many.parts:
            weak, strict = ("≥", ">") if many.name == "max" else ("≤", "<")
            if (others := tuple(part for part in many.parts if part != one)) and relation in ("=", weak, strict):
                return Comparison(one, strict if relation == strict else weak, Operation(many.name, others))
    return stated


def _decided(left: Term, relation: str, right: Term) -> Finding:
    is_equation = relation in "=≈"
    quoted = isinstance(left, Figure) and isinstance(right, Figure)
    kind = "ordering" if not is_equation else "quotation" if quoted else "arithmetic"
    try:
        outcome, verb = _equal(left, right) if is_equation else _ordered(left, relation, right)
        text = f"{described(left, right)} {verb} {described(right, left)}"
    except ZeroDivisionError:
        outcome, text = "undecided", f"{shown(left)} {relation} {shown(right)} divides by a figure that may be 0"
    if relation == "≈" and outcome == "inconsistent":
        outcome, text = "undecided", f"{text} to the printed digits, and ≈ does not say how close is close"
    return Finding(kind, outcome, text, spots_in(left, right))


def compare(stated: Comparison) -> Finding:
    spend(20)
    stated = _as_ordering(stated)
    left, relation, right = stated.left, stated.relation, stated.right
    if isinstance(left, Figure) and isinstance(right, Operation) and relation in "=≈":
        left, right = right, left
    if relation not in "=≈" and _is_typed(left) != _is_typed(right):
        # The 5 of "at most 5" is a bound, not a measurement.
        left, right = (mapped(side, exactly) if _is_typed(side) else side for side in (left, right))
    found = _decided(with_constants(left), relation, with_constants(right))
    bare = [isinstance(side, Operation) and all(map(_is_whole, figures(side))) for side in (left, right)]
    if found.outcome == "inconsistent" and any(bare):
        # In 76 − 71 the numbers may be counts or rounded scores.
        left, right = (side if free else with_constants(side) for side, free in zip((left, right), bare, strict=True))
        if _decided(left, relation, right).outcome != "inconsistent":
            return replace(found, outcome="undecided", text=f"{found.text}, unless the whole numbers are rounded")
    return found
