"""Writes a theorem out as a certificate. Only the kernel's replay of that is trusted."""

from typing import Any

from matchproof.theory.kernel.certificate import FORMAT_VERSION, Certificate
from matchproof.theory.kernel.rules import Established, Theorem
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.sizes import CompoundSize

_LISTS, _NODES = (list, tuple), (Theorem, Poly, Atom, CompoundSize, Established)


def write(theorem: Theorem, *, steps: list[int], given: list[int], absurd: bool, powers: str = "exp") -> Certificate:
    nodes: list[Any] = []
    places: dict[Any, int] = {}
    lemmas: dict[str, Certificate] = {}

    def encode(item: Any) -> Any:
        if isinstance(item, _LISTS):
            return [encode(part) for part in item]
        if not isinstance(item, _NODES):
            return item
        if item not in places:
            nodes.append(describe(item))
            places[item] = len(nodes) - 1
        return {"at": places[item]}

    def describe(item: Theorem | Poly | Atom | CompoundSize | Established) -> list[Any]:
        if isinstance(item, Established):
            own = {key: value for key, value in item.certificate.items() if key != "lemmas"}
            lemmas.update({**item.certificate.get("lemmas", {}), item.claim.id: own})
            return ["lemma", item.claim.id]
        if isinstance(item, CompoundSize):
            return ["compound-size", encode(item.terms)]
        if isinstance(item, Theorem):
            return ["rule", item.rule, encode(item.arguments)]
        if isinstance(item, Poly):
            return [
                "poly",
                encode(item.shape),
                [[str(c), *encode(monomial)] for monomial, c in item.terms.items()],
            ]
        if item.op in ("var", "size", "basis"):
            return [item.op, encode(item.dims), encode(item.detail)]
        return ["apply", item.op, encode(item.args), encode(item.detail)]

    # Premises first, without recursion: a proof can be thousands of lines deep.
    stack = [theorem]
    while stack:
        waiting = [premise for premise in _premises(stack[-1].arguments) if premise not in places]
        if waiting:
            stack.extend(waiting)
        else:
            encode(stack.pop())
    return {
        "format_version": FORMAT_VERSION,
        "absurd": absurd,
        "steps": steps,
        "given": given,
        "nodes": nodes,
        **({"lemmas": lemmas} if lemmas else {}),
        **({"powers": powers} if powers != "exp" else {}),
    }


def _premises(item: Any) -> list[Theorem]:
    if isinstance(item, list | tuple):
        return [premise for part in item for premise in _premises(part)]
    return [item] if isinstance(item, Theorem) else []
