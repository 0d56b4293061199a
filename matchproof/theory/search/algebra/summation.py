"""One form for the many ways to write a sum over an index, with the proof that it is equal.

Σᵢ xᵢyᵢ becomes xᵀy, an entry of Σᵢ c(i)·eᵢ becomes c(j), and fixed factors move out of a sum of matrices. A scalar that
is linear in such a sum, as uᵀΣᵢ c(i)·eᵢ is, becomes a sum of scalars. Any other keeps the sum as one of its letters,
where the methods for words can read it. Simplified `fully`, only a form aᵀMb between two sums does.
"""

from collections.abc import Iterator
from functools import lru_cache, partial

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact
from matchproof.theory.kernel.terms import Atom, Poly, Word, chain, flipped, product, scalar, total
from matchproof.theory.library import coordinates, inference
from matchproof.theory.library.coordinates import new_hole, new_index
from matchproof.theory.search.algebra.monomials import excess, row_before
from matchproof.theory.sizes import SCALAR, Size

# An equation old − new = 0, or None where nothing changes.
Step = Theorem | None


def simplified(poly: Poly, *, fully: bool = False) -> Step:
    """poly − simpler = 0. Simplified `fully`, no scalar has a diagonal matrix among its letters."""
    return _poly(poly, fully) if fully or any(map(has_sum, poly.atoms)) else None


def simpler(poly: Poly, *, fully: bool = False) -> Poly:
    step = simplified(poly, fully=fully)
    return poly - step.poly if step else poly


@lru_cache(maxsize=20_000)
def has_sum(atom: Atom) -> bool:
    inner = (a for arg in atom.args for a in ([arg] if isinstance(arg, Atom) else arg.atoms))
    return atom.op == "sum" or any(map(has_sum, inner))


def plain(letter: Atom) -> Atom:
    return letter.args[0] if letter.op == "T" else letter


def is_unit(letter: Atom) -> bool:
    return letter.op == "basis" or (letter.op == "var" and letter.detail[1] == "index")


def _units(poly: Poly) -> Iterator[Poly]:
    """The parts that are rewritten one at a time: each scalar, each letter, and then each word."""
    for atom in poly.atoms:
        yield from (plain(letter).poly for letter in (atom.args if atom.op == "trace" else [atom]))
    yield from (atom.poly for atom in poly.atoms if atom.op == "trace")
    yield from (chain(word, 1) for _, word in poly.terms if len(word) > 1)


@lru_cache(maxsize=5_000)
def _poly(poly: Poly, fully: bool) -> Step:
    steps = []
    while step := next(filter(None, (_replaced(poly, part, fully) for part in dict.fromkeys(_units(poly)))), None):
        steps.append(step)
        poly -= step.poly
    return inference.chained(steps) if steps else None


def _replaced(poly: Poly, part: Poly, fully: bool) -> Step:
    step = _part(part, fully)
    return step and replaced(poly, part, step)


def replaced(poly: Poly, part: Poly, step: Theorem) -> Theorem:
    """The step that rewrites an atom or a word wherever it is a factor of a term, or a letter of a trace."""
    if part == poly:
        return step
    if (atom := part.lone_atom) is None:
        ((_, word),) = part.terms
        factor = Poly(SCALAR, {(s, ()): c for (s, w), c in poly.terms.items() if w == word})
        return inference.scaled_equation(step, factor)
    hole = new_hole(atom.dims, poly, step.poly)

    def opened(a: Atom) -> Poly:
        if a is atom or a is atom.T:
            return hole.poly if a is atom else hole.poly.T
        return f.build("trace", [*map(opened, a.args)]) if a.op == "trace" else a.poly

    return rules.equals_for_equals(step, part, hole, f.rebuilt(poly, opened))


@lru_cache(maxsize=20_000)
def _part(part: Poly, fully: bool) -> Step:
    atom = part.lone_atom
    if atom is None:
        return _word(next(iter(part.terms))[1], False, fully)
    if atom.op == "trace":
        return _word(atom.args, True, fully)
    if atom.op == "sum":
        return _sum(atom, fully)
    if atom.op == "diag" and atom.args[0] == _ones(atom.dims[0]):
        return _diagonal_of_ones(atom.dims[0])
    for k, arg in enumerate(atom.args if atom.op not in (*f.BINDERS, "indicator") else ()):
        if step := simplified(arg, fully=fully):
            return inference.equal_values(partial(with_argument, atom, k), step, arg)
    return None


def _ones(n: Size) -> Poly:
    return f.summed(i := new_index(n), i.poly)


def _diagonal_of_ones(n: Size) -> Theorem:
    """diag(1) = I."""
    i = new_index(n)
    j = new_index(n, i)
    each = rules.sum_terms(inference.scaled_equation(coordinates.pick(i, scalar(1), j.poly), j.poly @ j.poly.T), j)
    return inference.chained([coordinates.diagonal_as_sum([_ones(n)], []), each, coordinates.resolution(n)])


def as_diagonal(m: Poly) -> tuple[Poly, Theorem] | None:
    """v and m − diag(v) = 0, if each term is a multiple of the identity or of a diagonal matrix, and one is."""
    n, words = m.shape[0], [word for _, word in m.terms if word]
    if not words or any(len(word) > 1 or word[0].op != "diag" for word in words):
        return None
    level = Poly(SCALAR, {monomial: c for monomial, c in m.terms.items() if not monomial[1]})
    v = total((n, 1), (product(s) * (w[0].args[0] if w else _ones(n)) * c for (s, w), c in m.terms.items()))
    return v, inference.scaled_equation(_diagonal_of_ones(n), -level) if level.terms else rules.number(m * 0)


def with_argument(atom: Atom, k: int, value: Poly) -> Poly:
    return f.build(atom.op, [*atom.args[:k], value, *atom.args[k + 1 :]], atom.detail)


def _ends(letter: Atom) -> tuple[bool, bool]:
    """Whether the letter is a unit vector, a diagonal matrix or a sum of those, seen from its left and its right."""
    atom = plain(letter)
    if atom.op == "sum" and atom.shape != SCALAR:
        ((_, word),) = atom.args[0].terms
        ends = word[0] is atom.detail, word[-1] is atom.detail.T
    else:
        ends = (True, True) if atom.op == "diag" else (is_unit(atom), False)
    return ends if atom is letter else (ends[1], ends[0])


def _word(word: Word, is_traced: bool, fully: bool) -> Step:
    """The step that takes a sum, or a diagonal matrix as a sum, around a word or its trace."""
    sums = [k for k, letter in enumerate(word) if plain(letter).op == "sum"]
    spread = [k for k, letter in enumerate(word) if k in sums or letter.op == "diag"]
    # Where two coordinates meet, the sum has only one term.
    meeting = [k for k in range(0 if is_traced else 1, len(word)) if _ends(word[k - 1])[1] and _ends(word[k])[0]]
    places = [k for k in spread if k in meeting or (k + 1) % len(word) in meeting]
    if is_traced:
        of_sums = [k for k in spread if k in sums or any(map(has_sum, word[k].args[0].atoms))]
        is_form = spread == sums == [0, len(word) - 1] and word[0].dims[0] == 1
        places += spread if fully and not is_form else of_sums * (len(of_sums) == 1)
    if not places:
        return None
    k, letter = places[0], plain(word[places[0]])
    hole = new_hole(letter.dims, *word)
    middle = hole.poly if letter is word[k] else hole.poly.T
    template = chain(word[:k], middle.shape[0]) @ middle @ chain(word[k + 1 :], middle.shape[1])
    template, i = template.trace() if is_traced else template, new_index(_range(letter), *word)
    if letter.op == "sum":
        return rules.sum_inside(i, _term(letter, i), hole, template)
    as_sum = rules.equals_for_equals(coordinates.diagonal_as_sum(letter.args, []), letter.poly, hole, template)
    term = (i.poly.T @ letter.args[0]) * (i.poly @ i.poly.T)
    return inference.chained([as_sum, rules.sum_inside(i, term, hole, template)])


def _range(atom: Atom) -> Size:
    return atom.detail.dims[0] if atom.op == "sum" else atom.dims[0]


def _term(total: Atom, i: Atom) -> Poly:
    return f.substitute(total.args[0], {total.detail: i.poly})


def _sum(atom: Atom, fully: bool) -> Step:
    if _range(atom) == 1:
        return rules.every_term(atom.detail, atom.args[0])
    i = new_index(_range(atom), atom)
    term = _term(atom, i)
    if step := _poly(term, fully):
        return rules.sum_terms(step, i)
    ((scalars, word),) = term.terms
    for method in (_delta, _contracted, _fixed_factors):
        if step := method(i, scalars, word):
            return step
    return _exchanged(atom, i, scalars, word, fully) or (None if word else _as_form(i, scalars))


def _as_form(i: Atom, scalars: Word) -> Step:
    """The step from Σᵢ aᵢ Σⱼ bⱼMᵢⱼ to aᵀMb, where a and b are sums of coordinate vectors."""
    for inner in (a for a in dict.fromkeys(scalars) if a.op == "sum"):
        j = new_index(_range(inner), i, *scalars)
        ((factors, _),) = _term(inner, j).terms
        links = [a for a in factors if i in a.free]
        row = row_before(links[0], j) if len(links) == 1 else None
        if not row or len(row) < 2 or row[0] is not i.T or not all(x.free.isdisjoint((i, j)) for x in row[1:]):
            continue
        m, left, right = chain(row[1:], 1), _rest(scalars, (), inner), _rest(factors, (), links[0])
        b, first, second = (
            f.summed(j, right * j.poly),
            new_hole(i.dims, inner, *scalars),
            new_hole(j.dims, inner, *scalars),
        )
        each = _outside(j, right * j.poly, second, left * (i.poly.T @ m @ second.poly))
        return inference.chained([rules.sum_terms(each, i), _outside(i, left * i.poly, first, first.poly.T @ m @ b)])
    return None


def _rest(scalars: Word, word: Word, *without: Atom) -> Poly:
    return product(excess(scalars, without)) * (chain(word, 1) if word else scalar(1))


def _delta(i: Atom, scalars: Word, word: Word) -> Step:
    """The step for a factor eⱼᵀeᵢ, which is 1 if j is i and otherwise leaves one term."""
    for atom in scalars:
        ends = [plain(letter) for letter in atom.args] if atom.op == "trace" else []
        if len(ends) == 2 and i in ends and all(map(is_unit, ends)):
            other, rest = ends[ends[0] is i], _rest(scalars, word, atom)
            if other is i:
                return rules.sum_terms(inference.scaled_equation(fact("unit-vector", [i.poly], []), rest), i)
            return rules.one_term(i, rest, other.poly)
    return None


def _contracted(i: Atom, scalars: Word, word: Word) -> Step:
    """The step for a term that is linear in eᵢeᵢᵀ, whose sum is the identity."""
    words = [word] * bool(word) + [atom.args if atom.op == "trace" else (atom,) for atom in scalars]
    moving = [letter for each in words for letter in each if i in letter.free]
    if len(moving) != 2 or any(plain(letter) is not i for letter in moving):
        return None
    n, term = i.dims[0], _rest(scalars, word)
    hole = new_hole((n, n), term)
    # Each scalar as a row r with r·eᵢ as its value.
    rows = [w[:-1] for atom in scalars for w in (atom.args, flipped(atom.args)) if w[-1] is i]
    if not word:
        first = chain(rows[0][1:], n) if len(scalars) == 1 else chain(rows[1], n).T @ chain(rows[0], n)
        template = (first @ hole.poly).trace()
    else:
        k = next(k for k, letter in enumerate(word) if i in letter.free)
        if not scalars:
            middle, after = hole.poly, word[k + 2 :]
        else:
            column, after = hole.poly @ chain(rows[0], n).T, word[k + 1 :]
            middle = column if word[k] is i else column.T
        template = chain(word[:k], middle.shape[0]) @ middle @ chain(after, middle.shape[1])
    return _outside(i, i.poly @ i.poly.T, hole, template, coordinates.resolution(n))


def _outside(i: Atom, core: Poly, hole: Atom, template: Poly, value: Step = None) -> Theorem:
    """Σᵢ template(core) = template(Σᵢ core), with the value of that sum put in if an equation gives one."""
    steps = [inference.scaled_equation(rules.sum_inside(i, core, hole, template), -1)]
    steps += [rules.equals_for_equals(value, f.summed(i, core), hole, template)] if value else []
    return inference.chained(steps)


def _fixed_factors(i: Atom, scalars: Word, word: Word) -> Step:
    """The step that moves the fixed ends of a word out, turns a sum of rows into a column, and finds a diagonal."""
    if not word:
        return None
    places = [k for k, letter in enumerate(word) if i in letter.free]
    before, core, after = word[: places[0]], word[places[0] : places[-1] + 1], word[places[-1] + 1 :]
    if core == word == (i, i.T):
        entries = f.summed(i, product(scalars) * i.poly)
        j = new_index(i.dims[0], entries, i)
        each = rules.sum_terms(
            inference.scaled_equation(coordinates.pick(i, product(scalars), j.poly), j.poly @ j.poly.T), j
        )
        return inference.scaled_equation(inference.chained([coordinates.diagonal_as_sum([entries], []), each]), -1)
    is_row = core[0].dims[0] == 1
    if not (before or after or is_row):
        return None
    inner = product(scalars) * chain(flipped(core) if is_row else core, 1)
    hole = new_hole(inner.shape, inner, *word)
    middle = hole.poly.T if is_row else hole.poly
    return _outside(i, inner, hole, chain(before, middle.shape[0]) @ middle @ chain(after, middle.shape[1]))


def _exchanged(atom: Atom, i: Atom, scalars: Word, word: Word, fully: bool) -> Step:
    """The step that takes an inner sum outside, if the sum over i then simplifies or the whole sorts first."""
    for inner in dict.fromkeys(a for a in scalars if a.op == "sum"):
        j = new_index(_range(inner), atom, i)
        term = _rest(scalars, word, inner) * _term(inner, j)
        step = _poly(f.summed(i, term), fully)
        result = f.summed(j, f.summed(i, term) - step.poly if step else f.summed(i, term))
        if _measure(result) < _measure(atom.poly):
            return inference.chained([rules.exchange_sums(i, j, term), *([rules.sum_terms(step, j)] if step else [])])
    return None


def _measure(poly: Poly) -> tuple[int, int, int, str]:
    """Fewer sums come first, and then fewer factors inside the inner ones."""
    inner = (b for a in poly.atoms if a.op == "sum" for b in a.args[0].atoms if b.op == "sum")
    return (text := repr(poly)).count("sum("), sum(len(s) for b in inner for s, _ in b.args[0].terms), len(text), text
