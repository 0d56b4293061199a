"""Kernel terms, propositions and premises, written in the claim language over one set of variables."""

from matchproof.theory.kernel.meaning import Meaning
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Refusal
from matchproof.theory.language.claim import declarations
from matchproof.theory.language.parser import Parser
from matchproof.theory.language.spelling import read

TYPES = {
    "real": "a b c x y z", "positive": "t", "vector(d)": "u v w", "vector(r)": "s", "vector(3)": "k",
    "index(d)": "i j", "index(1)": "o", "matrix(d, d)": "A B", "matrix(d, r)": "U V", "matrix(r, d)": "W",
    "symmetric(d)": "S C", "psd(d)": "P", "orthonormal(d, r)": "O",
}  # fmt: skip
LAWS = {
    "F": "haar(d, r)", "f": "haar(d, 1)", "e": "haar(1, 1)",
    "g": "normal(0, C)", "h": "normal(w, S)", "n": "normal(a, b)", "l": "normal(0, 1)",
}  # fmt: skip
_NAMES = declarations({"let": {name: kind for kind, names in TYPES.items() for name in names.split()}, "random": LAWS})
_MEANING = Meaning.of(list(_NAMES.variables.values()))


def _tree(text):
    return Parser(_NAMES, read("show", text)).expression()


def m(text):
    """The meaning of the text. A term or proposition stands for itself."""
    return _MEANING(_tree(text)) if isinstance(text, str) else text


def defined(text):
    return _MEANING.defined(_tree(text))


def is_unknown_mean(text):
    """Whether the mean stays an atom, which is defined only if it is shown to exist."""
    mean, needed = m(text).lone_atom, defined(text)
    return mean.op == "E" and Atom("integrable", mean.args) in (needed, *needed.args)


def variables(names):
    return [_MEANING.values[name].lone_atom for name in names.split()]


def known(conclusion, *hypotheses):
    """A premise that rests on these hypotheses."""
    return Theorem(m(conclusion), frozenset(map(m, hypotheses)), "known", ())


def given(proposition):
    """A premise that rests on itself."""
    return known(proposition, proposition)


def shows(theorem, conclusion, *hypotheses):
    return theorem.conclusion is m(conclusion) and theorem.hypotheses == set(map(m, hypotheses))


def refuses(step, *arguments):
    try:
        step(*arguments)
    except Refusal:
        return True
    return False
