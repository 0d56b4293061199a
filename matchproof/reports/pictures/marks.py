"""The places at which a claim looks at a function: iterates, named points, atoms of a law, and the ends of a chord."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from matchproof.checking.replay.points import read_value
from matchproof.numerics.exact.conditions import POINT_NAMES, failing
from matchproof.numerics.exact.family import Floats
from matchproof.reports.pictures.scene import Scene, flat, label
from matchproof.theory.tree import Expr, Function

MOST_MARKS = 6


@dataclass(frozen=True)
class Mark:
    """`places` has a row for each point. `slope` is the gradient or subgradient that the claim takes at the one."""

    kind: Literal["iterates", "point", "minimiser", "atoms", "chord"]
    name: str
    places: Floats
    slope: Floats | None = None


def _argument(node: Expr, name: str) -> Expr | None:
    """Where the node takes the function of this name, or a derivative of it."""
    node = node.written
    if node.op == "apply" and node.args[0].value.name == name:
        return node.args[1]
    is_taken = node.op in ("call", "grad", "jacobian", "hessian", "subgradient")
    return node.args[-1] if is_taken and node.value.name == name else None


def _minimisers(scene: Scene, name: str) -> Iterator[str]:
    """The z of each assumption that f(z) <= f(y) for all y."""
    for node in scene.claim.assumptions:
        if node.op == "forall" and (order := node.args[0]).op in ("<=", ">="):
            z, y = (_argument(side, name) for side in order.args[:: 1 if order.op == "<=" else -1])
            if z and y and y.op == "var" and y.value == node.value and scene.is_closed(z):
                yield scene.name(z)


def _chord(scene: Scene, name: str) -> Iterator[Mark]:
    """The stored points that show a condition on this function to be false."""
    stored = [scene.values[key] for key in (*POINT_NAMES[1], *POINT_NAMES[3]) if key in scene.values]
    node = scene.ask(lambda at: failing(at, scene.claim.show)) if stored else None
    if node and isinstance(node.written.value, Function) and node.written.value.name == name:
        places = np.array([flat(read_value(each, scene.point, node.value.shape, node.value.axes)) for each in stored])
        yield Mark("chord", "the chord", places) if stored[1:] else Mark("point", "where it fails", places)


def _at(scene: Scene, node: Expr, x: Expr) -> Iterator[Mark]:
    """The marks for one argument of the function, which stands in this node."""
    if x.op == "term":
        sequence = x.args[0].value.name
        yield Mark("iterates", label(sequence), np.array([*map(flat, scene.point.values[sequence].terms)]))
    elif (place := scene.value(x)) is not None:
        slope = {"grad": node, "subgradient": node.written.args[0]}.get(node.written.op)
        yield Mark("point", scene.name(x), place[None], scene.value(slope) if slope else None)
    else:
        for law in (law for law in scene.claim.laws if law.op == "law" and law.value.name in x.free):
            atoms = scene.point.values[law.args[0].value.name].atoms
            places = [place for atom in atoms if (place := scene.value(x, **{law.value.name: atom})) is not None]
            yield from [Mark("atoms", scene.name(x), np.array(places))] * (len(places) == len(atoms))


def marks(scene: Scene, name: str) -> list[Mark]:
    """The marks on the function of this name, iterates first, and then those of the statement."""
    found = {mark.name: mark for mark in _chord(scene, name)}
    for node in Expr("and", (scene.claim.show, *scene.claim.assumptions)).walk(as_written=True):
        for mark in _at(scene, node, x) if (x := _argument(node, name)) else ():
            if mark.name not in found or mark.slope is not None:
                found[mark.name] = mark
    for z in _minimisers(scene, name):
        found |= {z: replace(found[z], kind="minimiser")} if z in found and found[z].kind == "point" else {}
    return sorted(found.values(), key=lambda mark: mark.kind != "iterates")[:MOST_MARKS]
