"""Numbers as people write them, with a decimal point or a decimal comma."""

import math
import re

# A workbook's numbers arrive as numbers. All else is text.
Cell = str | float

MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", "?", "-", "--", "–", "—", "."}
# Stands for a workbook's formula that was never worked out.
NO_RESULT = "#FORMULA!"
CURRENCY = re.compile("[$€£¥₹₩₽₺]")
_FAILED = re.compile(r"#(?:[A-Z¡¿/0]{3,10}[!?]|NV|###+)|Err:\d+")
_INFINITE = {"inf", "+inf", "-inf", "infinity", "-infinity"}
_TRUTH = {"true": 1.0, "false": 0.0}
_PLAIN = str.maketrans("−–－．，\u00a0\u202f\u2009’", "---.,   '")


def _pattern(mark: str, groups: str) -> re.Pattern[str]:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{groups}]\d{{3}})+|[1-9]\d?(?:[{groups}]\d\d)+[{groups}]\d{{3}}"
    return re.compile(rf"[+-]?(?:(?:{whole})(?:[{mark}]\d+|\.?)|[{mark}]\d+)(?:[eEdD][+-]?\d+)?")


_FORMS = {".": _pattern(".", ", '"), ",": _pattern(",", ". '")}
_DIGITS = {".": str.maketrans("dD", "ee", ", '"), ",": str.maketrans("dD,", "ee.", ". '")}
_PRICE = re.compile(rf"(?<![\d.,]){CURRENCY.pattern} *| ?{CURRENCY.pattern}(?=\)?$)")
_DATE = re.compile(r"\d+\. ?\d\d?\. ?\d+\.?")
_WITH_UNIT = re.compile(r"[-+(<>~≈]?\s*(?:[$€£¥₹]|[A-Z]{3} )?\s*-?\d[\d.,' ]*(?:[eE][+-]?\d+)?\s*[^\d]{0,8}")


def value(cell: Cell, mark: str) -> float | None:
    """The cell's number if `mark` is the decimal mark, or None if it then has none."""
    if not isinstance(cell, str):
        return cell
    text = cell.translate(_PLAIN).removeprefix("'")
    if text.startswith('="'):
        text = text[2:].removesuffix('"')
    elif CURRENCY.search(text):
        text = _PRICE.sub("", text, count=1)
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    elif text.endswith("-"):
        text = "-" + text[:-1]
    if _FORMS[mark].fullmatch(text):
        number = float(text.translate(_DIGITS[mark]))
        return number if math.isfinite(number) else None
    return _TRUTH.get(text.lower())


def is_number(cell: Cell) -> bool:
    return value(cell, ".") is not None or value(cell, ",") is not None


def is_missing(cell: Cell) -> bool:
    return isinstance(cell, str) and (cell.lower() in MISSING or cell.lower() in _INFINITE or is_failed(cell))


def is_failed(cell: Cell) -> bool:
    """Whether the cell is a spreadsheet's error, such as #DIV/0!."""
    return isinstance(cell, str) and bool(_FAILED.fullmatch(cell))


def has_unit(cell: Cell) -> bool:
    """Whether the cell is a number with a unit or a sign, such as 12%, 4 kg or ~3."""
    if not isinstance(cell, str) or len(cell) > 60 or _DATE.fullmatch(cell):
        return False
    return bool(_WITH_UNIT.fullmatch(cell.translate(_PLAIN))) and not is_number(cell)


def text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else repr(cell).removesuffix(".0")
