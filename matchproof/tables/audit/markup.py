"""Takes Markdown, HTML and LaTeX markup off one cell, and notes bold and italics."""

import html
import re
import unicodedata

from matchproof.tables.audit.budget import spend
from matchproof.tables.audit.result import Cell

_BOLD = re.compile(
    r"(?<![\w*)%])(\*\*|__)(?=\S).*?[^\s*]\*?\1|<(?:b|strong)\b[^<>]*>"
    r"|\\(?:textbf|mathbf|bf|bfseries|boldsymbol|boldmath|bm|pmb)(?![A-Za-z])"
)
_ITALIC = re.compile(r"^([*_])[^*_]+\1|^\*\*\*|<(?:i|em)>|\\(?:textit|mathit|emph|it|itshape)(?![A-Za-z])")
_EMPHASIS = re.compile(r"(?<![\w*)%])(\*{1,3}|_{1,2}|`)(?=\S)(.*?[^\s*])\1(?!\w)")
_TAG = re.compile(r"</?(?:b|strong|i|em|u|ins|code|span|small|font|mark|sub|sup|br)\b[^<>]*>")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_OPTION = r"(?:\[[^\]]*\])?"
# Commands whose first arguments are not text.
_SETTINGS = re.compile(
    rf"\\multirow{_OPTION}\{{[^}}]*\}}(?:\*|\{{[^}}]*\}})"
    r"|\\(?:(?:text|cell|row)?color|colorbox|rotatebox|scalebox|raisebox|[hv]?phantom|[hv]space|cite[a-z]*|label"
    rf"|footnote|tnote)\*?{_OPTION}\{{[^}}]*\}}|\\footnotemark{_OPTION}"
)
_SYMBOLS = {
    "pm": "±", "textpm": "±", "times": "×", "cdot": "·", "uparrow": "↑", "downarrow": "↓", "dagger": "†", "dag": "†",
    "ddagger": "‡", "ast": "*", "star": "*", "textminus": "−", "textendash": "–", "textemdash": "—", "to": "→",
    "rightarrow": "→", "checkmark": "✓", "sim": "∼", "approx": "≈", "leq": "≤", "le": "≤", "geq": "≥", "ge": "≥",
    "infty": "∞", "ell": "ℓ", "lambda": "λ", "varepsilon": "ε", "circ": "°", "percent": "%",
}  # fmt: skip


def _command(found: re.Match[str]) -> str:
    """The sign for a LaTeX command. An unknown one gives a space, so that 85\\std{2} never becomes 852."""
    name = found[1]
    try:
        case = "CAPITAL" if name[0].isupper() else "SMALL"
        return _SYMBOLS.get(name) or unicodedata.lookup(f"GREEK {case} LETTER {name.upper()}")
    except KeyError:
        return " "


def plain_cell(raw: str) -> Cell:
    raw = raw.strip().translate(_FULL_WIDTH)
    # A mark that is never closed starts a search to the end of the cell.
    spend(5 + len(raw) * sum(map(raw.count, "*_`[{")) // 50)
    text = re.sub(r"\[([^\]]*)\]\([^)]*\)", r"\1", raw)
    text = re.sub(r"<sub>|\\textsubscript", "_", re.sub(r"<sup>|\\textsuperscript", "^", text.replace("<br>", " ")))
    text = _EMPHASIS.sub(r"\2", _EMPHASIS.sub(r"\2", _TAG.sub("", text)))
    text = re.sub(r"&#?\w{1,8};", lambda entity: html.unescape(entity[0]), text)
    text = re.sub(r"\\[,;:! ]|(?<=\S)~", " ", _SETTINGS.sub(" ", text))
    text = re.sub(r"\\([A-Za-z]+)", _command, text).replace("}{", " ")
    text = re.sub(r"\\[()]|(?<!\\)[${}]|[\u200b\ufeff]", "", text)
    text = re.sub(r"\\([%&_#$|*{}])", r"\1", text).replace("---", "—").replace("--", "–")
    text = re.sub(r"(?<=[_^(]) ", "", " ".join(text.split()))
    return Cell(text, bool(_BOLD.search(raw)), bool(_ITALIC.search(raw)))
