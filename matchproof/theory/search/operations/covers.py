"""A goal at a position among m + n or m·n, from the goals at the positions among m and among n."""

from collections.abc import Callable, Iterator

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom
from matchproof.theory.library import positions
from matchproof.theory.search.context import Context
from matchproof.theory.search.knowledge import index_over
from matchproof.theory.search.operations.kronecker import KroneckerForm, has_products
from matchproof.theory.search.operations.partitions import BlockForm, has_blocks
from matchproof.theory.search.tactic import Cost, Form, Goal, tactic
from matchproof.theory.sizes import Size

Choice = tuple[Atom, tuple[Size, Size], Callable[[Atom, Atom, Atom], positions.Cover]]


def _choices(context: Context, goal: Goal) -> Iterator[Choice]:
    """Each index of the goal whose size is split in it, with the two sizes and the way in which they cover it."""
    for k in (x for x in sorted(goal.proposition.free) if x.detail[1] == "index"):
        for form, cover in ((BlockForm, positions.in_blocks), (KroneckerForm, positions.in_pairs)):
            if sizes := form(context, goal.poly).splits.get(k.dims[0]):
                yield k, sizes, cover


@tactic(
    Form.SCALAR_EQUATION | Form.SCALAR_INEQUALITY | Form.NONZERO,
    Cost.LINEAR,
    "forall(k, 2*n, block([[exp(u)], [ones(n)]])[k] > 0)",
    when=lambda _, goal: has_blocks(goal.proposition) or has_products(goal.proposition),
    half_fuel=True,
)
def position_by_its_parts(context: Context, goal: Goal) -> Theorem | None:
    for k, (m, n), covering in _choices(context, goal):
        i, inner = context.introducing(index_over(m))
        j, inner = inner.introducing(index_over(n))
        cover = covering(k, i, j)
        proofs = [inner.prove(f.substitute(goal.proposition, {k: u}), goal.effort) for u, _ in cover.parts]
        return cover.everywhere(goal.proposition, goal.poly, [*filter(None, proofs)]) if all(proofs) else None
    return None
