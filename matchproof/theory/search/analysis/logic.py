"""Takes a goal apart by its connectives and quantifiers, and draws the conclusions of known implications."""

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, tautology
from matchproof.theory.kernel.terms import Atom
from matchproof.theory.library import inference
from matchproof.theory.search.analysis.abstraction import is_plain
from matchproof.theory.search.analysis.setting import Effort, Setting, method


def draw_conclusions(setting: Setting) -> None:
    """Learns what follows from each known implication about a function or a mean, if its premises are evident."""
    for theorem in setting.facts("or"):
        is_open = not is_plain(theorem.conclusion) and ("drawn", theorem) not in setting.tried
        if (
            is_open
            and not any(p in setting.known for p in theorem.conclusion.args)
            and setting.first_time("tried", theorem, len(setting.known))
            and (found := setting.detached(theorem))
        ):
            setting.tried.add(("drawn", theorem))
            setting.learn(found)
            draw_conclusions(setting)


@method(Effort.EVIDENT, lambda _, goal: goal.op == "and", share=1)
def each_conjunct(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    setting, proofs = setting.branch(), []
    for part in goal.args:
        if (found := setting.prove(part, effort)) is None:
            return None
        proofs.append(found)
        setting.learn(found)
        if effort:
            draw_conclusions(setting)
    return tautology(goal, proofs)


@method(Effort.EVIDENT, lambda _, goal: goal.op == "forall", share=0.7)
def arbitrary_value(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    x, body, inner = setting.opening(goal)
    found = inner.prove(body, effort)
    return found and rules.generalise(found, x)


@method(Effort.EVIDENT, lambda _, goal: goal.op == "or" and goal.args, share=0.8)
def last_alternative(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    """Proves an implication from its premises."""
    premises = [f.negation(p) for p in goal.args[:-1]]
    inner = setting.assuming(*premises)
    if effort:
        draw_conclusions(inner)
    found = inner.prove(goal.args[-1], effort)
    for premise in premises if found else ():
        found = found and rules.discharge(found, premise)
    return found


@method(Effort.EVIDENT, lambda _, goal: goal.op == "not" and goal.args[0].op in ("and", "or"), share=1)
def de_morgan(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    return setting.prove(inference.de_morgan(goal.args[0]), effort)


@method(Effort.EVIDENT, lambda _, goal: goal.op == "not" and inference.opposite_order(goal.args[0]), share=1)
def opposite_inequality(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    found = setting.prove(inference.opposite_order(goal.args[0]) or goal, effort)
    return found and inference.by_trichotomy(goal, goal.args[0].args[0], found)


@method(Effort.EVIDENT, lambda _, goal: is_plain(goal), share=0.3)
def without_search(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    return setting.plainly(goal, Effort.EVIDENT)


@method(Effort.ROUTINE, lambda _, goal: is_plain(goal))
def as_matrices(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    return setting.plainly(goal, effort)
