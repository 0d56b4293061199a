"""A printed number stands for every value that rounds to it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from matchproof.tables.audit.interval import Interval
from matchproof.tables.audit.result import Spot
from matchproof.theory.language.spelling import ExpressionError

MINUS = "-−–—‐‑‒﹣－"
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺" + MINUS, "0123456789-+" + "-" * len(MINUS))
_SIGN = f"[{MINUS}+]"
_DIGITS = r"(?:[0-9]{1,3}(?:[ '’][0-9]{3})+(?![0-9])|[0-9]{1,40})(?:[.,][0-9]{1,40}){0,6}\.?|[.,][0-9]{1,40}"
POWER = rf"[eE]{_SIGN}?[0-9]{{1,3}}| ?[×x·] ?10(?:\^{_SIGN}?[0-9]{{1,3}}|[⁻⁺]?[⁰¹²³⁴⁵⁶⁷⁸⁹]{{1,3}})"
_NUMBER = re.compile(rf"(?P<sign>{_SIGN})? ?[$€£]?(?P<digits>{_DIGITS})(?P<power>{POWER})?")
_UNIT = re.compile(r" ?(?:[%×°]|(?:x|pp|pts?)\b|(?P<unit>[A-Za-zµμÅ]{1,6}(?:/[a-z]+)?)(?!\w))")
_FOOTNOTES = re.compile(r"(?: ?(?:\^\w|\^?[*∗†‡§¶↑↓▲▼⁰¹²³⁴⁵⁶⁷⁸⁹ᵃᵇᶜᵈ]))+")
_SECOND = re.compile(r" ?(?:_? ?(?:±|\+/?-)|_|\( ?(?:±|[↑↓])?) ?")
_GROUPED = r"[1-9][0-9]{0,2}(?:%s[0-9]{3})+"


@dataclass(frozen=True, eq=False)
class Figure:
    """A printed number, whose `slack` is half a unit in its last place.

    One from a cell also has the cell's position, labels and weight, and as `spread` what follows it after ±. Figures
    are equal by identity, so a cell used twice is one unknown.
    """

    text: str
    value: Fraction
    slack: Fraction
    unit: str = ""
    spot: Spot | None = None
    place: str = ""
    row: str = ""
    column: str = ""
    bold: bool = False
    spread: "Figure | None" = None

    @property
    def interval(self) -> Interval:
        return Interval.around(self.value, self.slack)


def value_and_slack(sign: str, digits: str, power: str = "") -> tuple[Fraction, Fraction]:
    """The value and the slack of plain digits, which may have a decimal point."""
    exponent = re.sub(r"^[eE]|^ ?[×x·] ?10\^?", "", power).translate(_SUPERSCRIPTS)
    last_place = Fraction(10) ** (int(exponent or 0) - len(digits.partition(".")[2]))
    return int(digits.replace(".", "")) * last_place * (-1 if sign not in ("", "+") else 1), last_place / 2


def decimal_mark(cells: list[str], doubtful: str) -> str:
    """The mark that a table's numbers use. 1,234 can be read both ways, so it needs a neighbour that cannot."""
    numbers = [found["digits"] for cell in cells if (found := _NUMBER.match(cell))]
    marked = [digits for digits in numbers if re.search("[.,][0-9]", digits)]
    either = {digits for digits in marked if re.fullmatch("[1-9][0-9]{0,2}[.,][0-9]{3}", digits)}
    votes = set()
    for digits in (digits for digits in marked if digits not in either):
        last = re.findall("[.,](?=[0-9])", digits)[-1]
        votes.add(last if digits.count(last) == 1 else {".": ",", ",": "."}[last])
    if not votes and (unclear := next((digits for digits in marked if digits[-4] in doubtful), None)):
        raise ExpressionError(f"""{unclear} can be read in two ways; add decimal = "." or decimal = "," to say which""")
    return "," if votes == {","} else "."


def _plain_digits(digits: str, mark: str) -> str | None:
    """The digits with a decimal point and no grouping, or None if they do not fit the decimal `mark`."""
    group = "," if mark == "." else "."
    whole, _, part = re.sub("[ '’]", "", digits.rstrip(".")).partition(mark)
    if re.fullmatch(_GROUPED % re.escape(group), whole):
        whole = whole.replace(group, "")
    return f"{whole}.{part}" if (whole + part).isdigit() else None


def _leading_figure(text: str, mark: str) -> tuple[Figure | None, str]:
    """The figure that starts the text, and what follows its unit and footnote marks."""
    found = _NUMBER.match(text)
    if not found or not (digits := _plain_digits(found["digits"], mark)):
        return None, text
    unit = _UNIT.match(text, found.end())
    end = unit.end() if unit else found.end()
    # The 5 of 10⁵ is a power, and that of 85.3⁵ is a footnote.
    notes = (
        None if digits.endswith(".") and re.match(r"\^?[0-9⁰¹²³⁴⁵⁶⁷⁸⁹]", text[end:]) else _FOOTNOTES.match(text, end)
    )
    value, slack = value_and_slack(found["sign"] or "", digits, found["power"] or "")
    return Figure(text[:end], value, slack, (unit and unit["unit"]) or ""), text[notes.end() if notes else end :]


def figures_in(text: str, mark: str = ".") -> tuple[Figure | None, Figure | None]:
    """A cell's figure, and the one that follows it after ± or in brackets. Neither, if anything else is there."""
    first, rest = _leading_figure(text, mark)
    if first is None or not rest:
        return first, None
    if opening := _SECOND.match(rest):
        second, tail = _leading_figure(rest[opening.end() :], mark)
        if second and re.fullmatch(r" ?\)?[ *†‡^]*(?:\(.*\))?", tail):
            return first, second
    # In 77.0 ↓1.2 the arrow was taken as a footnote mark, and the rest is a remark too.
    remark = re.fullmatch(r" ?(?:\(.*\)|\[.*\])", rest) or text.removesuffix(rest)[-1] in "↑↓▲▼"
    return (first, None) if remark else (None, None)


def written(value: Fraction, step: Fraction) -> str:
    """The value as text, to the nearest multiple of `step`, which is a power of ten."""
    exponent = len(str(step.numerator)) - len(str(step.denominator))
    rounded = Decimal(f"{round(value / step)}e{exponent}")
    return format(rounded, "f" if abs(exponent) < 12 else "e").replace("-", "−")


def require_same_units(found: Iterable[Figure]) -> None:
    """Refuses figures in different units, such as 900M and 7B, since units are never converted."""
    if len(units := {figure.unit: figure.text for figure in found if figure.unit}) > 1:
        raise ExpressionError(f"{' and '.join(list(units.values())[:2])} are in different units; write them in one")
