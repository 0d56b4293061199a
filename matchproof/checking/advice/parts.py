"""After a failed proof: the goals around the open one, cut finer and each tried as a claim of its own."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from matchproof.checking.advice.formulas import bare, with_list
from matchproof.checking.advice.trials import Trials
from matchproof.checking.goals.splitting import Piece, leaves
from matchproof.checking.verdict import Goal
from matchproof.theory.language.printer import Printer, Unprintable, read_in


def _tried(goal: Goal, trials: Trials) -> Goal:
    candidate = trials.parsed(with_list({**bare(trials.claim), "show": goal.text}, "steps", []))
    return goal if candidate is None else replace(goal, status="shown" if trials.is_provable(candidate) else "open")


def _narrowed(goal: Goal, trials: Trials, *, halving: bool) -> list[Goal]:
    """The parts of an open goal, if some of them can be proved and some cannot. Otherwise the goal itself."""
    pieces = leaves(Piece(read_in(trials.claim, goal.text), (goal.place,) * bool(goal.place)), halving=halving)
    try:
        parts = list(dict.fromkeys(piece.as_goal(Printer.of(trials.claim), "untried") for piece in pieces))
    except Unprintable:
        return [goal]
    parts = [_tried(part, trials) for part in parts] if len(parts) > 1 else []
    return parts if {part.status for part in parts} == {"shown", "open"} else [goal]


def refined(goals: tuple[Goal, ...], trials: Trials) -> Iterator[tuple[Goal, ...]]:
    """Yields the goals each time that more is known of them. With none, the kernel could not read some part."""
    if not goals:
        with suppress(Unprintable):
            whole = Piece(trials.claim.show).as_goal(Printer.of(trials.claim), "open")
            yield from filter(lambda parts: len(parts) > 1, [tuple(_narrowed(whole, trials, halving=False))])
        return
    found = list(goals)
    for k, goal in enumerate(goals):
        if goal.status == "untried":
            found[k] = _tried(goal, trials)
            yield tuple(found)
    for halving in (False, True):
        for goal in [goal for goal in found if goal.status == "open" and not goal.only_defined]:
            k = found.index(goal)
            found[k : k + 1] = _narrowed(goal, trials, halving=halving)
            yield tuple(found)
