"""As `notation`, with functions, sequences and laws. Each mean stays an atom, and `E(e) < oo` says that it exists."""

from dataclasses import replace

from matchproof.theory.kernel import laws
from matchproof.theory.kernel.meaning import Meaning
from matchproof.theory.language.claim import declarations, parse_claim
from matchproof.theory.language.parser import Parser
from matchproof.theory.language.spelling import read
from matchproof.theory.tree import Variable

TYPES = {
    "real": "a b c s x y z oo", "positive": "p", "vector(d)": "u v w", "index(d)": "i j", "matrix(d, d)": "A",
    "matrix(T, d)": "U", "function(1)": "f g", "function(d)": "F", "function(d, T)": "G", "sequence(real)": "r",
    "sequence(matrix(d, d))": "M", "sequence(index(d))": "J", "sequence(symmetric(d))": "S",
}  # fmt: skip
LET = {name: kind for kind, names in TYPES.items() for name in names.split()}
LAWS = {
    "X": "law(real)", "Y": "law(real)", "V": "law(vector(d))", "Z": "iid(X, d)", "X1": "iid(X, 1)", "X2": "iid(X, 1)",
    "N": "normal(a, b)", "n": "normal(0, 1)", "B": "bernoulli(a)", "R": "uniform(a, b)", "C": "categorical(u)",
    "H": "haar(d, T)", "W": "normal(u, A)", "signs": "rademacher(d)",
}  # fmt: skip
DEFINE = {"q(x)": "x^2*c", "Q(v)": "dot(v, A @ v)", "K(v)": "U @ v", "root(p)": "E(X*p)", "one(p)": "1"}
DEFINE |= {"h(x)": "one(f(x))", "partial(x)": "1/x", "risk(x)": "E(X*x)"}


class _Atoms(Meaning):
    def _mean(self, node):
        space, inner = self.random(node)
        return laws.mean(space, inner(node.args[0]))

    def _proposition(self, node):
        if node.op == "<" and node.args[1].free == {"oo"}:
            space, inner = self.random(mean := next(part for part in node.walk() if part.op == "E"))
            return laws.integrable(space, inner(mean.args[0]))
        return super()._proposition(node)


_NAMES = declarations({"let": LET, "random": LAWS, "define": DEFINE})
_NAMES.variables.update({name: Variable(name, "natural") for name in "kl"})
_LAWS = [Parser(_NAMES, read("show", name)).law(name).args[0].value for name in "XYV"]
MEANING = Meaning.of([*_NAMES.variables.values(), *_LAWS], powers="product")
GRANTING, _ATOMS = replace(MEANING, grants_means=True), _Atoms(MEANING.values, powers="product")


def tree(text):
    _NAMES.work = 0
    return Parser(_NAMES, read("show", text)).expression()


def m(text):
    return _ATOMS(tree(text))


def law(name):
    return _ATOMS(Parser(_NAMES, read("show", name)).law(name))


def variables(names):
    return [MEANING.values[name].lone_atom for name in names.split()]


def claim(show, **rest):
    return parse_claim("test", {"let": LET, "random": {name: LAWS[name] for name in "XY"}, "show": show, **rest})
