"""Uses an `exists` by giving a name to the value that it promises."""

from collections.abc import Callable

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.library.generic import without_witnesses
from matchproof.theory.search.context import Context


def with_witness(
    context: Context, exists: Theorem, method: Callable[[Context, Theorem], Theorem | None]
) -> Theorem | None:
    """What the method proves from a name for the value that exists, and the theorem that it has the property."""
    if exists.conclusion.op != "not" or exists.conclusion.args[0].op != "forall":
        return method(context.assuming(), exists)
    x, body, inner = context.opening(exists.conclusion.args[0])
    inner.denials = [denial for denial in inner.denials if denial.conclusion is not exists.conclusion]
    if (found := method(inner.assuming(f.negation(body)), rules.assume(f.negation(body)))) is None:
        return None
    return without_witnesses(found, exists, [x], [f.negation(body)])
