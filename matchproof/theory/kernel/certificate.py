"""A proof as JSON, and its replay against a claim.

`nodes` lists terms, propositions and rule applications. A node refers to earlier ones as {"at": position}.
Replay makes each again through the kernel's own constructors, so nothing in a certificate is taken on trust.
`lemmas` holds the certificate of each claim that the proof rests on, directly or not.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache, reduce
from operator import matmul, mul
from typing import Any

from matchproof.theory.kernel import analysis, probability  # noqa: F401 (their rules join RULES)
from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.goals import goal
from matchproof.theory.kernel.rules import RULES, Established, Theorem, facts
from matchproof.theory.kernel.terms import Atom, Poly, Refusal, Word, eye, is_size, require, size, total, variable
from matchproof.theory.language.claim import Claim, Given
from matchproof.theory.sizes import Size, from_terms

FORMAT_VERSION = 1
# Plain integers are sizes, positions and orders of roots. A coefficient is a string.
MAX_INTEGER = 1_000
MAX_COEFFICIENT = 100_000
_TOO_LARGE = f"a size, position or order may be at most {MAX_INTEGER:,}"

Certificate = dict[str, Any]
Ceiling = Callable[[], AbstractContextManager[None]]


@dataclass(frozen=True)
class Checked:
    """What a replay established. `rules` maps each rule and fact that it used to a description.

    `lemmas` maps each claim that it rests on to the positions of that claim's citations which it inherits.
    """

    absurd: bool
    steps: tuple[int, ...]
    given: tuple[int, ...]
    rules: dict[str, str]
    inferences: int
    lemmas: dict[str, tuple[int, ...]] = field(default_factory=dict)

    @property
    def assumes_citations(self) -> bool:
        return bool(self.given) or any(self.lemmas.values())

    def citations(self, claim: Claim) -> list[Given]:
        """The citations that the proof of this claim rests on: its own, and then those of its lemmas."""
        inherited = (claim.all_lemmas[name].given[k] for name, positions in self.lemmas.items() for k in positions)
        return [*(claim.given[k] for k in claim.cited(self.given)), *inherited]


def replay(claim: Claim, certificate: Certificate, ceiling: Ceiling = nullcontext) -> Checked:
    """What the certificate establishes, with its nodes made inside `ceiling`. Raises Refusal unless it proves this."""
    with _refusing(""):
        offered, checked = certificate.get("lemmas", {}), dict[str, tuple[Established, Checked]]()
        for name, lemma in claim.all_lemmas.items():
            if name in offered:
                with _refusing(f"lemma {name}: "):
                    checked[name] = Established(lemma, offered[name]), _replay(lemma, offered[name], ceiling, checked)
                    require(not checked[name][1].absurd, "its assumptions contradict each other")
        found = _replay(claim, certificate, ceiling, checked)
        require(found.lemmas.keys() == offered.keys(), "the certificate has a lemma that the proof does not use")
    return found


def _replay(
    claim: Claim, certificate: Certificate, ceiling: Ceiling, lemmas: dict[str, tuple[Established, Checked]]
) -> Checked:
    """The replay of one certificate, given the lemmas that have been replayed already."""
    with _refusing(""):
        version = certificate["format_version"]
        require(type(version) is int and version == FORMAT_VERSION, "this certificate has an unknown format version")
        steps, given, absurd = certificate["steps"], certificate["given"], certificate["absurd"]
        require(type(steps) is type(given) is list and type(absurd) is bool and not (absurd and steps), "bad header")
        require(all(type(k) is int and k >= 0 for k in [*steps, *given]), "bad header")
        require(len(set(steps)) == len(steps) and len(set(given)) == len(given), "bad header")
        made: list[Any] = []
        used: set[int] = set()
        with ceiling():
            for node in certificate["nodes"]:
                with _refusing(f"node {len(made)}: "):
                    parts = _resolved(node[1:], made, used)
                    made.append(lemmas[parts[0]][0] if node[0] == "lemma" else _make(node[0], *parts))
        last = made[-1]
        require(isinstance(last, Theorem) and not last.hypotheses, "the proof ends with open hypotheses")
        wanted = goal(claim, steps=steps, given=given, absurd=absurd, powers=certificate.get("powers", "exp"))
        require(last.conclusion is wanted, "the certificate proves something else")
        # Otherwise the report would list rules that the proof does not rest on.
        require(len(used) == len(made) - 1, "the certificate has a node that the proof does not use")
    theorems = [item for item in made if isinstance(item, Theorem)]
    described, inherited = dict(map(_described, theorems)), dict[str, tuple[int, ...]]()
    for lemma, its in (lemmas[item.claim.id] for item in made if isinstance(item, Established)):
        described |= its.rules
        inherited |= {**its.lemmas, lemma.claim.id: lemma.claim.cited(its.given)}
    return Checked(absurd, tuple(steps), tuple(given), dict(sorted(described.items())), len(theorems), inherited)


@contextmanager
def _refusing(place: str) -> Iterator[None]:
    try:
        yield
    except Refusal as error:
        raise Refusal(f"{place}{error}") from None
    except (AttributeError, LookupError, TypeError, ValueError, ArithmeticError, RecursionError) as error:
        raise Refusal(f"{place}the certificate is malformed ({type(error).__name__}: {error})") from None


def _described(theorem: Theorem) -> tuple[str, str]:
    if theorem.rule == "fact":
        return theorem.arguments[0], facts()[theorem.arguments[0]].table["title"]
    return theorem.rule.replace("_", "-"), RULES[theorem.rule].__doc__ or ""


def _resolved(item: Any, made: list[Any], used: set[int]) -> Any:
    if isinstance(item, list):
        return [_resolved(part, made, used) for part in item]
    if isinstance(item, dict):
        place = item["at"]
        require(type(place) is int and 0 <= place < len(made), "a node refers only to earlier ones")
        used.add(place)
        return made[place]
    require(item is None or type(item) in (str, int), "a certificate holds only exact values")
    require(type(item) is not int or item <= MAX_INTEGER, _TOO_LARGE)
    return item


def _shape(sizes: list[Any]) -> Any:
    require(len(sizes) == 2 and all(map(is_size, sizes)), "bad shape")
    return tuple(sizes)


def _make(kind: str, *parts: Any) -> Any:
    match kind, parts:
        case "rule", (name, arguments):
            return RULES[name](*arguments)
        case "poly", (shape, terms):
            return total(_shape(shape), (_term(shape, *term) for term in terms))
        case "var", (shape, (str(name), sort)):
            return variable(name, _shape(shape), sort)
        case "size", ([1, 1], str(name)):
            made: Any = size(name)
        case "compound-size", (terms,):
            for names, c in terms:
                require(type(names) is list and all(type(n) is str for n in names) and type(c) is int, "bad size")
            require(min(c for _, c in terms) >= 1, "a size has positive coefficients")
            return from_terms(terms)
        case "basis", ([n, 1], int(position)):
            made = f.basis(position, _shape([n, 1])[0])
        case "apply", (op, arguments, detail):
            made = f.build(op, [a.poly if isinstance(a, Atom) and a.shape else a for a in arguments], detail)
        case _:
            raise Refusal(f"a node of kind {kind!r} cannot have this form")
    if isinstance(made, Poly):
        require(made.lone_atom, "an atom is not in normal form")
        return made.lone_atom
    return made


def _term(shape: Any, coefficient: str, scalars: list[Atom], word: list[Atom]) -> Poly:
    require(len(coefficient) <= MAX_COEFFICIENT, f"a coefficient may have at most {MAX_COEFFICIENT:,} digits")
    top, _, bottom = coefficient.partition("/")
    require(all(isinstance(atom, Atom) for atom in scalars + word), "a term is a product of atoms")
    ((monomial, _),) = (term := _monomial(shape[0], tuple(scalars), tuple(word))).terms.items()
    return Poly(term.shape, {monomial: Fraction(int(top), int(bottom or 1))})


@lru_cache(maxsize=20_000)
def _monomial(n: Size, scalars: Word, word: Word) -> Poly:
    """The product of the atoms, which is one term with the coefficient 1."""
    return reduce(mul, (atom.poly for atom in scalars), reduce(matmul, (letter.poly for letter in word), eye(n)))
