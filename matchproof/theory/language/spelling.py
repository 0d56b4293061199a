"""Turns mathematics as people type it into a Python syntax tree.

Names and numbers are swapped for placeholders before `ast` sees them. So `lambda` and `Σ′` are names like any
other, and no number passes through a float.
"""

import ast
import difflib
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

MAX_LENGTH = 20_000
MAX_DIGITS = 400
MAX_NAME = 200
TOO_DEEP = "the expression is nested too deeply; each operator in a row adds a level, so bracket a long sum in parts"

_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_NAME = rf"[^\W\d{_SUPERSCRIPTS}ᵀ](?:[^\W{_SUPERSCRIPTS}ᵀ]|[\u0300-\u036f])*['′’]*"
_SIGNS = {
    "^": "**", "≤": "<=", "≥": ">=", "⩽": "<=", "⩾": ">=", "≠": "!=", "−": "-", "–": "-", "÷": "/", "∗": "*",
    "‐": "-", "‑": "-", "×": "*", "∧": " and ", "∨": " or ", "¬": " not ",
    # The dot's meaning depends on shapes. `%` has the precedence of a product and no other use.
    "·": "%", "⋅": "%", "∙": "%", "\u2062": "%",
}  # fmt: skip
_TOKEN = re.compile(
    r"(?P<space>[\s\u200b\u2060\u2061\ufeff]+)"
    r"|(?P<transpose>\.\s*T(?!\w)|\^?[ᵀ⊤])"
    r"|(?P<number>(?:[0-9]+(?:_[0-9]+)*(?:\.(?!T)[0-9]*)?|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?)"
    rf"|(?P<power>⁻?[{_SUPERSCRIPTS}]+)"
    rf"|(?P<name>{_NAME}|∞)"
    r"|(?P<operator>\*\*|[=!<>]=|[-+*/@<>()\[\],])"
)
# What people type for something that the language spells otherwise. None of it is ever valid.
_HINTS = {
    sign: hint
    for signs, hint in {
        "=": "write == to compare",
        "& && \\land \\wedge": "write 'and'",
        "| \\lor \\vee": "write 'or', abs(x) or norm(x)",
        "! ~ \\ne \\neq <> /= =/= ̸": "write != or 'not'",
        "' ′ ’ \\top \\intercal": "write .T to transpose",
        ".": "the only attribute is .T; write a product with * or @, and end with no full stop",
        "⪰ ≽ \\succeq": "write is_psd(A - B)",
        "⪯ ≼ \\preceq": "write is_psd(B - A)",
        "≻ \\succ": "write is_pd(A - B)",
        "≺ \\prec": "write is_pd(B - A)",
        "‖ ∥ || \\| \\lVert \\Vert \\norm": "write norm(x)",
        "√": "write sqrt(x)",
        "⟨ 〈 \\langle": "write dot(u, v)",
        "⊗ \\otimes": "write kron(A, B)",
        "⊙ ∘ \\odot \\circ": "write hadamard(A, B)",
        "∏ \\prod": "write prod(e, i, n)",
        ":": "write A[i] for a row and A.T[j] for a column",
        "⁺ ^+ † \\dagger": "write pinv(A), or max(x, 0) for a positive part",
        "^- ^−": "write max(-x, 0) for a negative part, or put the exponent in brackets",
        "⇒ ⟹ → ==> -> \\Rightarrow \\implies \\to": "write implies(p, q), or limit(e, x, oo)",
        "=>": "write >= or implies(p, q)",
        "=< \\le \\leq": "write <=",
        "\\ge \\geq": "write >=",
        "⇔ ⟺ ↔ <=> <-> \\iff \\Leftrightarrow": "write iff(p, q)",
        "∀ \\forall": "variables in let already stand for all values; inside a formula write forall(x, p)",
        "∃ \\exists": "write exists(x, p)",
        "∑ \\sum": "write sum(e, i, n)",
        "∈ \\in \\mathbb": "give the variable a type in let, such as vector(d), and write a mean as E(...)",
        "∂ ∇ \\partial \\nabla": "write grad(f, x) for a function f, or diff(e, x) for a scalar x",
        "\\frac \\tfrac \\dfrac": "write (a)/(b)",
        "\\cdot \\times": "write * or @",
        "\\infty": "write oo",
        "{ } \\left \\right": "write plain round brackets, as in A^(-1)",
        "— ―": "write - to subtract",
        "#": "put a remark outside the quotes",
        "$ `": "leave it out",
        "; \\\\": "write 'and' between conditions",
        "?": "if a Greek letter or a sign stood here, save the file as UTF-8",
    }.items()
    for sign in signs.split()
}
_FOREIGN = re.compile(r"\\(?:[A-Za-z]+|.?)|<[=-]>|==>|->|=>|=<|<>|&&|\|\||\^\+(?![\w(.])|\^[-−](?=\s*[-+−])|/=|=/=")
_PROSE = ("if", "for", "when", "whenever", "where", "in", "then", "is")
_GROUPED = re.compile(r"(?<=[0-9]),0[0-9]")
_DECIMAL_COMMA = re.compile(r"(?<![\w.])[0-9]+,[0-9]+(?![0-9.])")
_NO_COMMA = "write a number with no comma in it, as in 1000 or 0.05"
# The attribute that stands for ᵀ, which on a scalar could be the power T.
RAISED_T = "raised"


class ExpressionError(Exception):
    """A fault in one expression. `offset` counts characters from its start; `key` says which expression."""

    def __init__(self, cause: str, offset: int | None = None, key: str = "", text: str = "") -> None:
        super().__init__(cause)
        self.cause, self.offset, self.key, self.text = cause, offset, key, text


@dataclass(frozen=True)
class Source:
    """One expression: where it stands, its text, its syntax tree, and what the placeholders mean."""

    key: str
    text: str
    root: ast.expr
    atoms: dict[str, str | Fraction]
    offsets: list[int]

    def name(self, node: ast.AST) -> str | None:
        atom = self.atoms[node.id] if isinstance(node, ast.Name) else None
        return atom if isinstance(atom, str) else None

    def number(self, node: ast.AST) -> Fraction | None:
        atom = self.atoms[node.id] if isinstance(node, ast.Name) else None
        return atom if isinstance(atom, Fraction) else None

    def is_raised(self, node: ast.expr) -> bool:
        """Whether the node follows the sign ^, and not **."""
        return self.text[: self.offsets[node.col_offset]].rstrip().rstrip("( ").endswith("^")

    def error(self, cause: str, node: ast.expr) -> ExpressionError:
        return ExpressionError(cause, self.offsets[node.col_offset], self.key, self.text)


@lru_cache(maxsize=4096)
def canonical(name: str) -> str:
    """One key for the ways to type the same name."""
    name = unicodedata.normalize("NFKC", name.strip()).replace("′", "'").replace("’", "'")
    return {"lambda": "λ", "∞": "oo"}.get(name, name)


def is_name(text: str) -> bool:
    name = text.strip()
    return len(name) <= MAX_NAME and re.fullmatch(_NAME, name) is not None and name not in ("and", "or", "not")


def nearest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A clause that offers the closest known word, or nothing if none is close."""
    return _nearest(word[:MAX_NAME], tuple(known), cutoff)


@lru_cache(maxsize=64)
def _nearest(word: str, known: tuple[str, ...], cutoff: float) -> str:
    """The clause of `nearest`, cached: a program that writes a bad claim writes it a thousand times."""
    folded = {candidate.lower(): candidate for candidate in known}
    close = difflib.get_close_matches(word.lower(), folded, n=1, cutoff=cutoff)
    return f"; did you mean '{folded[close[0]]}'?" if close else ""


def renamed(text: str, new: dict[str, str]) -> str:
    """The expression with whole names replaced. The keys of `new` are canonical."""
    return _TOKEN.sub(lambda token: new.get(canonical(token[0]), token[0]) if token["name"] else token[0], text)


def read(key: str, text: str) -> Source:
    try:
        code, atoms, offsets = _respell(text)
        try:
            root = ast.parse(code, mode="eval").body
        except SyntaxError as error:
            at = offsets[min(max((error.offset or len(code) + 1) - 1, 0), len(code))]
            cause = error.msg if "(" in error.msg or ")" in error.msg or "[" in error.msg else ""
            if "too many nested" in error.msg:
                cause = "the brackets are nested too deeply"
            raise ExpressionError(cause or "the expression is incomplete or malformed here", at) from None
        except (RecursionError, MemoryError):
            raise ExpressionError(TOO_DEEP) from None
    except ExpressionError as error:
        error.key, error.text = key, text
        raise
    return Source(key, text, root, atoms, offsets)


def _respell(text: str) -> tuple[str, dict[str, str | Fraction], list[int]]:
    if not text.strip():
        raise ExpressionError("the expression is empty")
    if len(text) > MAX_LENGTH:
        raise ExpressionError(f"the expression is longer than {MAX_LENGTH:,} characters")
    atoms: dict[str, str | Fraction] = {}
    pieces: list[str] = []
    offsets: list[int] = []

    def placeholder(atom: str | Fraction) -> str:
        key = f"_{len(atoms)}"
        atoms[key] = atom
        return key

    # For each open bracket, the token before it, and each comma in it with the length of the token before that.
    opened: list[tuple[str, list[tuple[int, int]]]] = []
    at, after_value, last, previous = 0, False, "", ""
    while at < len(text):
        match = _FOREIGN.match(text, at) or _TOKEN.match(text, at)
        kind, token = (match.lastgroup or "sign", match.group()) if match else ("sign", text[at])
        is_value = kind in ("number", "name") and token not in ("and", "or", "not")
        if is_value and after_value:
            hint = "; put conditions in assume, and types in let" if token in _PROSE else ""
            raise ExpressionError(f"an operator such as * or @ is missing before '{token}'{hint}", at)
        if kind == "sign" and token not in _SIGNS:
            raise ExpressionError(_foreign(token), at)
        # Python would take f(a, *b) and f(a, **b) as unpacking.
        if not after_value and (kind in ("power", "transpose") or _SIGNS.get(token, token) in ("*", "**")):
            raise ExpressionError(f"a value is missing before '{token}'", at)
        if last == "power" and (kind == "power" or _SIGNS.get(token, token) == "**"):
            raise ExpressionError("put a power of a power in brackets, as in (x²)^3", at)
        if token == "," and _GROUPED.match(text, at):
            raise ExpressionError(_NO_COMMA, at)
        if token in "([":
            opened.append((canonical(previous).lower(), []))
        elif token == "," and opened:
            opened[-1][1].append((at, len(previous)))
        elif token in ")]" and opened:
            _check_commas(text, *opened.pop())
        if kind != "space":
            if is_value:
                piece = placeholder(_exact(token, at) if kind == "number" else token)
            elif kind == "power":
                piece = "**" + placeholder(_exact(unicodedata.normalize("NFKC", token), at))
            elif kind == "transpose":
                piece = f".{RAISED_T}" if token.endswith("ᵀ") else ".T"
            else:
                piece = _SIGNS.get(token, token).strip()
            pieces.append(piece + " ")
            offsets.extend([at] * (len(piece) + 1))
            after_value = is_value or kind in ("power", "transpose") or token in ")]"
            last, previous = kind, token
        at += len(token)
    return "".join(pieces), atoms, [*offsets, len(text)]


def _check_commas(text: str, function: str, commas: list[tuple[int, int]]) -> None:
    """Refuses a decimal comma, as in max(x, 0,5). Other functions count their arguments."""
    if function in ("min", "max") and any(text[at + 1].isspace() or text[at - 1].isspace() for at, _ in commas):
        for at, before in commas:
            if _DECIMAL_COMMA.match(text, at - before):
                raise ExpressionError(f"{_NO_COMMA}; if these are two arguments, put a space after the comma", at)


def _foreign(token: str) -> str:
    hint = _HINTS.get(token)
    if token.startswith("\\"):
        hint = hint or "write names and functions with no backslash, as in lambda and sqrt(x)"
        return f"'{token}' is LaTeX, which is not part of the language; {hint}"
    hint = hint or ("" if token.isascii() else f"it is U+{ord(token):04X} {unicodedata.name(token, '')}".strip())
    return f"{token!r} is not part of the language" + f"; {hint}" * bool(hint)


def _exact(token: str, at: int) -> Fraction:
    token = token.replace("−", "-").replace("_", "").lower()
    if len(token) > MAX_DIGITS or abs(int(token.partition("e")[2] or 0)) > MAX_DIGITS:
        raise ExpressionError(f"a number may have at most {MAX_DIGITS} digits", at)
    return Fraction(token)
