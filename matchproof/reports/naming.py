"""Names as LaTeX. Two names of one claim never look alike."""

import re
from collections import Counter
from collections.abc import Iterable

from matchproof.theory.language.spelling import canonical

_WORDS = "alpha beta gamma delta epsilon eta theta kappa lambda mu nu xi rho sigma tau phi psi omega Sigma Lambda"
_GREEK = dict(zip(_WORDS.split(), "αβγδεηθκλμνξρστφψωΣΛ", strict=True))
_LETTERS = {name: rf"\{name}" for name in _GREEK} | {"lam": r"\lambda", "eps": r"\epsilon"}
# Greek and Cyrillic letters that are drawn as Latin ones, and Cyrillic ones that are drawn as Greek.
_TWINS = str.maketrans("ΑΒΕΖΗΙΚΜΝΟΡΤΥΧοАВЕКМНОРСТХаеорсухіјѕГПФ", "ABEZHIKMNOPTYXoABEKMHOPCTXaeopcyxijsΓΠΦ")


def _plain(text: str) -> str:
    """The name as the parser reads it, with no bold or raised letter. ℓ is too well known to lose."""
    return "ℓ".join(map(canonical, text.split("ℓ"))) if text != "lambda" else text


def _parts(text: str) -> tuple[str, str]:
    """The stem and the subscript."""
    found = re.fullmatch(r"([^_]+)_([^_]+)", text) or re.fullmatch(r"([^\W\d_]+)([0-9]+)", text)
    return (found[1], found[2]) if found else (text, "")


def _as_typed(text: str) -> str:
    # Only letters, digits, accents and primes reach LaTeX, whatever the name holds.
    plain = re.sub(r"[^\w′\u0300-\u036f]|_", "‿", text.replace("'", "′"))
    return plain if len(plain) == 1 else rf"\text{{{plain}}}"


def name(text: str) -> str:
    """The name with Greek letters and subscripts, whatever other names there are."""
    if text.startswith("law(") and text.endswith(")"):
        return rf"\operatorname{{law}}({name(text[4:-1])})"
    stem, tail = _parts(_plain(text))
    head = _LETTERS.get(stem) or _as_typed(stem)
    return head if not tail else f"{{{head}}}_{{{'*' if tail == 'star' else name(tail)}}}"


def _look(latex: str) -> str:
    return re.sub(r"\\([A-Za-z]+)", lambda command: _GREEK.get(command[1], command[0]), latex).translate(_TWINS)


class Naming:
    """Names that would look alike, such as eps and epsilon or x1 and x_1, are set as they were typed."""

    def __init__(self, names: Iterable[str]) -> None:
        spellings = {canonical(text): _plain(text) for text in names}
        looks = Counter(_look(name(text)) for text in spellings.values())
        typed = {key: text for key, text in spellings.items() if looks[_look(name(text))] > 1}
        looks = Counter(_look(_as_typed(text)) for text in typed.values())
        self._latex = {key: name(text) for key, text in spellings.items()}
        for key, text in typed.items():
            codes = "".join(f"[U+{ord(c):04X}]" for c in text if ord(c) in _TWINS and looks[_look(_as_typed(text))] > 1)
            self._latex[key] = _as_typed(text) + rf"\text{{{codes}}}" * bool(codes)
        self._stems = {_look(name(stem)) for stem, tail in map(_parts, spellings.values()) if tail not in ("", "star")}

    def __call__(self, text: str) -> str:
        return self._latex.get(canonical(text)) or name(text)

    def takes_subscript(self, text: str) -> bool:
        """Whether an entry of this can be set as a subscript, and not be taken for another name."""
        return "_" not in self(text) and _look(self(text)) not in self._stems
