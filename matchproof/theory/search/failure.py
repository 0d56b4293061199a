"""How a search for a proof ends when it finds none."""

from collections.abc import Sequence

from matchproof.theory.kernel.terms import Atom


class NoProof(Exception):
    """The search failed, and the message says where. Unless it ran `out_of_fuel`, more fuel would change nothing."""

    def __init__(self, message: str, *, out_of_fuel: bool = False, is_about_domain: bool = False) -> None:
        super().__init__(message)
        self.out_of_fuel, self.is_about_domain = out_of_fuel, is_about_domain
        # The conjunct that stayed open, unless the kernel could not read the claim, and those proved before it.
        self.goal: Atom | None = None
        self.shown: tuple[Atom, ...] = ()

    def at(self, goal: Atom | None, shown: Sequence[Atom]) -> "NoProof":
        self.goal, self.shown = goal, tuple(shown)
        return self
