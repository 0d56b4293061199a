"""A user's loss, as a TOML table, and the claims that SymPy derives from it."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sympy as sp

from matchproof.theory.derivation import Derived, Line, quadratic
from matchproof.theory.derivation.bridge import Bridge, NoClosedForm, line, text
from matchproof.theory.kernel.meaning import Meaning
from matchproof.theory.kernel.terms import Poly, Refusal
from matchproof.theory.language.claim import Table, check_keys, declarations, parse_claim
from matchproof.theory.language.names import Names
from matchproof.theory.language.parser import Parser
from matchproof.theory.language.spelling import ExpressionError, canonical, read, renamed
from matchproof.theory.operators.shapes import describe
from matchproof.theory.search.failure import NoProof
from matchproof.theory.search.proof import prove
from matchproof.theory.sizes import SCALAR
from matchproof.theory.tree import Expr, Variable

_CONTEXT = ("let", "random", "define", "assume")
_OPTIONAL = ("drift", "limit", "title", "source")
KEYS = ("loss", "minimise", "compare", *_OPTIONAL, *_CONTEXT)
_RESULTS = ("minimiser", "drift", "limit")


@dataclass(frozen=True)
class Loss:
    id: str
    table: Table


def parse_loss(loss_id: str, table: Table) -> Loss:
    """The loss that a table states. Raises ExpressionError on the first fault."""
    table = {"minimise" if key == "minimize" else key: value for key, value in table.items()}
    check_keys(table, KEYS, required=("loss", "minimise", *(key for key in _OPTIONAL if key in table)))
    _Deriver(Loss(loss_id, table))
    return Loss(loss_id, table)


def derive(loss: Loss) -> Iterator[Derived]:
    """Yields each claim as it is found. Raises ExpressionError where there is no closed form."""
    return _Deriver(loss).claims()


class _Deriver:
    def __init__(self, loss: Loss) -> None:
        self.id, self.table = loss.id, loss.table
        self.context = {key: self.table[key] for key in _CONTEXT if key in self.table}
        self.names: Names = declarations(self.table)
        self.unknown = self._declared("minimise", ("real", "vector", "matrix"))
        self.weight = self._declared("limit", ("real", "positive")) if "limit" in self.table else None
        if self.weight == self.unknown:
            raise ExpressionError("the weight that grows cannot be the unknown", key="limit")
        setting = parse_claim(self.id, {**self.context, "show": "0 == 0"})
        if v := next((v for v in setting.declared if v.of), None):
            cause = f"{v.name} is a {v.kind}, so the loss has no closed form; state a claim for matchproof check"
            raise ExpressionError(cause, key="random" if v.kind == "law" else "let")
        assumptions = setting.assumptions
        if any(self.unknown.name in assumption.free for assumption in assumptions):
            raise ExpressionError(
                f"the minimum is unconstrained, so no assumption may mention {self.unknown.name}",
                key="assume",
            )
        self.meaning = Meaning.of(list(self.names.variables.values()))
        self.w = self.meaning.values[self.unknown.name].atoms[0]
        self.trees = {key: self._scalar(key) for key in ("loss", "drift") if key in self.table}
        self._check_functions()
        self.bridge = Bridge(frozenset(v.name for v in self.names.variables.values() if v.kind == "positive"))
        self.compare = self.table.get("compare", {})
        if not isinstance(self.compare, Mapping):
            raise ExpressionError('expected a table, such as compare = { minimiser = "..." }', key="compare")
        check_keys(
            self.compare,
            tuple(k for k in _RESULTS if k == "minimiser" or k in self.table),
            tuple(self.compare),
        )
        for key, formula in self.compare.items():
            self._check_comparison(key, formula)

    def _check_comparison(self, key: str, formula: str) -> None:
        source = read(f"compare.{key}", formula)
        shape = SCALAR if key != "minimiser" and "drift" in self.table else self.unknown.shape
        tree = Parser(self.names, source).expression()
        if tree.shape != shape and tree.constant != 0:
            raise source.error(f"this is {describe(tree.shape)}, but the {key} is {describe(shape)}", source.root)

    def _check_functions(self) -> None:
        """Refuses a function that reads the unknown from outside, since no call could put the minimiser there."""
        for function in self.names.read_functions.values():
            parameters, w = [parameter.name for parameter in function.parameters], self.unknown.name
            if w in function.body.free and w not in parameters:
                heading = f"{function.name}({', '.join([*parameters, w])})"
                cause = f"{function.name} uses the unknown {w}, which is not one of its parameters; define {heading}"
                raise ExpressionError(cause, key="define")

    def _declared(self, key: str, kinds: tuple[str, ...]) -> Variable:
        variable = self.names.variables.get(canonical(self.table[key]))
        if variable is None or variable.kind not in kinds:
            raise ExpressionError(f"declare '{self.table[key]}' in let as one of: {', '.join(kinds)}", key=key)
        return variable

    def _scalar(self, key: str) -> Expr:
        source = read(key, self.table[key])
        self.names.find_sizes(source)
        tree = Parser(self.names, source).expression()
        if tree.shape != SCALAR:
            raise source.error(f"the {key} must be a scalar", source.root)
        return tree

    @cached_property
    def polys(self) -> dict[str, Poly]:
        """The kernel's terms. They are made late, since multiplying out needs a time limit."""
        polys = {}
        for key, tree in self.trees.items():
            try:
                polys[key] = self.meaning(tree)
            except Refusal as error:
                raise ExpressionError(f"no closed form: {error}", key=key) from None
        return polys

    def claims(self) -> Iterator[Derived]:
        key = "loss"
        try:
            form = quadratic.differentiate(self.bridge, self.polys["loss"], self.w)
            invertible = self._provable(f"det({text(form.hessian)}) != 0")
            best = quadratic.minimiser(self.bridge, form, invertible=invertible)
            yield from self._minimiser(form, best)
            if "drift" in self.polys:
                key = "drift"
                drift = self._drift_at(best)
                lines = (
                    line("The drift, with means taken", self._drift_at(None)),
                    line("At the minimiser", drift),
                )
                yield from self._result("drift", "The drift of the minimiser", self._starred(key), drift, best, lines)
            if self.weight:
                key = "limit"
                yield from self._limits(self.weight.name, form, best, invertible)
        except NoClosedForm as error:
            raise ExpressionError(f"no closed form: {error}", key=key) from None

    def _provable(self, condition: str) -> bool:
        try:
            return bool(prove(parse_claim(self.id, {**self.context, "show": condition})))
        except NoProof:
            return False

    def _star_names(self) -> dict[str, str]:
        """New names for the unknown at its minimiser, and for each definition that mentions it."""
        stars: dict[str, str] = {}
        for key in (canonical(self.unknown.name), *self.names.definitions):
            source = self.names.definitions[key][1].text if stars else None
            if source is None or renamed(source, stars) != source:
                stars[key] = key.rstrip("'") + "_star"
                while stars[key] in (*self.names.reserved, *self.names.sizes, *list(stars.values())[:-1]):
                    stars[key] += "_"
        return stars

    def _starred(self, key: str) -> str:
        return renamed(self.table[key], self._star_names())

    def _claim(self, suffix: str, title: str, show: str, best: Any, lines: tuple[Line, ...], **more: Any) -> Derived:
        stars = self._star_names()
        star, *_ = stars.values()
        define = {star: text(best), **self.table.get("define", {})}
        define |= {new: renamed(self.names.definitions[old][1].text, stars) for old, new in list(stars.items())[1:]}
        table = {"title": title, **{k: self.table[k] for k in ("source",) if k in self.table}, **self.context}
        table |= {"define": define, **more, "show": show}
        # The unknown stays declared only where something still mentions it.
        with suppress(ExpressionError):
            let = {name: kind for name, kind in self.table["let"].items() if name != self.unknown.name}
            table = dict(parse_claim(self.id, table | {"let": let}).table)
        return Derived(f"{self.id}-{suffix}", table, lines, self.table["let"])

    def _minimiser(self, form: quadratic.Quadratic, best: Any) -> Iterator[Derived]:
        star, *_ = self._star_names().values()
        gap, h = f"({self.unknown.name} - {star})", f"({text(form.hessian)})"
        if self.w.dims[1] == 1:
            excess = f"{h}*{gap}**2" if self.w.shape == SCALAR else f"dot({gap[1:-1]}, {h} @ {gap})"
        else:
            gap = f"{gap}.T" if form.from_right else gap
            excess = f"trace({gap}.T @ {h} @ {gap})"
        loss, least = self.table["loss"], self._starred("loss")
        lines = (
            line("The loss, with means taken", form.loss),
            line("Its gradient", form.gradient),
            line("Its Hessian", form.hessian),
            line("The gradient vanishes at", best),
        )
        steps = [f"{excess} >= 0", f"{loss} - ({least}) == {excess}/2"]
        yield self._claim("minimiser", f"{star} minimises the loss", f"{loss} >= {least}", best, lines, steps=steps)
        yield from self._compared("minimiser", star, best)

    def _compared(self, result: str, derived: str, best: Any) -> Iterator[Derived]:
        if result in self.compare:
            title = f"The derived {result} is the one that was expected"
            yield self._claim(f"{result}-compared", title, f"{derived} == {self.compare[result]}", best, ())

    def _result(
        self, name: str, title: str, left: str, value: Any, best: Any, lines: tuple[Line, ...]
    ) -> Iterator[Derived]:
        yield self._claim(name, title, f"{left} == {text(value)}", best, lines)
        yield from self._compared(name, text(value), best)

    def _drift_at(self, value: Any) -> Any:
        unknown = self.bridge.atom(self.w)
        pairs = quadratic.summands(self.bridge, self.polys["drift"], self.w)

        def at(part: Any) -> Any:
            if not unknown.is_Matrix:
                return part.subs(unknown, value)
            products = {t: self.bridge.tidy(t.arg.xreplace({unknown: value})) for t in part.atoms(sp.Trace)}
            return part.xreplace({t: 0 if m.is_ZeroMatrix else sp.Trace(m) for t, m in products.items()})

        return sp.Add(*(factor * (part if value is None else at(part)) for factor, part in pairs))

    def _limits(self, name: str, form: quadratic.Quadratic, best: Any, invertible: bool) -> Iterator[Derived]:
        atom = self.meaning.values[name].atoms[0]
        weight = self.bridge.atom(atom)
        inside = any(atom in free for free in self.bridge.hidden.values())
        if inside or ("drift" in self.polys and atom in self.polys["drift"].free):
            raise NoClosedForm(f"{name} may appear only as a scalar factor in the loss")
        if not invertible:
            raise NoClosedForm("the Hessian is not known to be invertible; use pd for psd, or assume is_pd(...)")
        far = quadratic.limit(self.bridge, form, weight)
        star, *_ = self._star_names().values()
        lines: tuple[Line, ...] = (line("The minimiser in the limit", far),)
        title = f"The limit of the minimiser as {name} grows"
        ending = "minimiser-limit" if "drift" in self.polys else "limit"
        yield from self._result(ending, title, f"limit({star}, {name}, oo)", far, best, lines)
        if "drift" in self.polys:
            drift, left = self._drift_at(far), f"limit({self._starred('drift')}, {name}, oo)"
            lines += (line("The drift there", drift),)
            yield from self._result("limit", f"The limit of the drift as {name} grows", left, drift, best, lines)
