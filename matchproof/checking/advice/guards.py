"""After an undefined point: the assumptions under which every part of the claim has a value."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from matchproof.checking.advice import formulas
from matchproof.checking.advice.formulas import Edit, bare, with_list
from matchproof.checking.advice.trials import Trials
from matchproof.checking.forms import form
from matchproof.checking.goals.side_conditions import Domain, distinct, unbound
from matchproof.checking.goals.splitting import Piece, leaves
from matchproof.numerics.exact.point import Status, outcome
from matchproof.numerics.exact.scope import Meter
from matchproof.theory.language.claim import Claim, texts
from matchproof.theory.language.printer import Printer, Unprintable
from matchproof.theory.language.shapes import make
from matchproof.theory.sizes import SCALAR
from matchproof.theory.tree import Expr, even_power_of_norm, number

MOST_GUARDS = 6
# A side condition, and the position of the assumption that needs it. The statement comes last.
Guard = tuple[int, Expr]


def _as_typed(claim: Claim) -> Printer:
    """A printer that writes each part of the claim as its author did."""
    plain, typed = Printer.of(claim), {}
    for formula in (*formulas.assumptions(claim), *formulas.statement(claim)):
        for node in formula.values:
            with suppress(Unprintable):
                if (tree := formula.tree(node)) and tree.args and not tree.label:
                    typed[plain.text(tree)] = " ".join(formula.text(node).split()), formulas.binding(node)
    return replace(plain, respelt={**typed, **plain.respelt})


def _vector(entry: Expr, binder: Expr) -> Expr | None:
    """v, if the node is v[i] and the binder runs over that i."""
    v, *indices = entry.args if entry.op == "entry" else (entry,)
    return v if [i.value for i in indices] == [binder.value] and binder.value.name not in v.free else None


def _plainly(guard: Expr) -> Expr:
    """The guard as a person would put it, which may ask a little more."""
    match guard.op:
        case "or" if len({form(part.args[0]) for part in guard.args}) == 1:
            return Expr(">=", guard.args[-1].args)
        case "implies" | "or":
            return _plainly(guard.args[-1])
        case "forall":
            inner = _plainly(guard.args[0])
            if inner.op in (">", ">=") and (v := _vector(inner.args[0], guard)):
                return make(inner.op, make("min_entry", v), number(0))
            return replace(guard, args=(inner,))
        case "every":
            return unbound(replace(guard, args=(_plainly(guard.args[0]), *guard.args[1:])))
        case "==" if (total := guard.args[0]).op == "sum" and (v := _vector(total.args[0], total)):
            return make("==", make("entry_sum", v), guard.args[1])
        case ">" if squared := even_power_of_norm(guard.args[0]):
            return make("!=", squared[0], number(0))
    return guard


def _stronger(guard: Expr) -> Expr:
    if guard.op not in ("!=", ">=", "is_psd") or (guard.op == "!=" and guard.args[0].shape != SCALAR):
        return guard
    if guard.op == "!=" and guard.args[0].op == "det":
        return Expr("is_pd", guard.args[0].args)
    return Expr("is_pd" if guard.op == "is_psd" else ">", guard.args)


def _needed(tree: Expr) -> list[Expr]:
    with suppress(Unprintable):
        return distinct([leaf.node for each in Domain().conditions(tree) for leaf in leaves(Piece(each))])
    return []


def _fewest(guards: list[Guard]) -> list[Guard]:
    """The guards put plainly, less those that another repeats or makes strict."""
    plain = {form(guard): (k, guard) for k, guard in reversed([(k, _plainly(guard)) for k, guard in guards])}
    return [(k, g) for k, g in reversed(plain.values()) if g.op == ">" or form(Expr(">", g.args)) not in plain]


def edits(trials: Trials) -> Iterator[Edit]:
    """Edits that assume the side conditions which fail, one more for each undefined point; then their strict forms."""
    claim, printer = trials.claim, _as_typed(trials.claim)
    # Assumptions are read in order, so a guard comes just before the one that needs it.
    waiting = [(k, guard) for k, tree in enumerate((*claim.assumptions, claim.show)) for guard in _needed(tree)]

    def assuming(guards: list[Guard]) -> Edit:
        added = [(k, printer.text(guard)) for k, guard in _fewest(guards)]
        ordered = sorted([*added, *enumerate(texts(claim.table, "assume"))], key=lambda pair: pair[0])
        table = with_list(bare(claim), "assume", [text for _, text in ordered])
        return Edit(f"assume {' and '.join(text for _, text in added)}", table)

    chosen: list[Guard] = []
    with suppress(Unprintable):
        point = trials.failure(claim)
        while point and len(chosen) < MOST_GUARDS:
            failing = (pair for pair in waiting if outcome((), pair[1], point, Meter()).status is Status.FAILS)
            if (missing := next(failing, None)) is None:
                break
            chosen = [pair for pair in waiting if pair is missing or pair in chosen]
            guarded = trials.parsed(assuming(chosen).table)
            point = trials.failure(guarded) if guarded else None
        if chosen:
            yield assuming(chosen)
            yield assuming([(k, _stronger(_plainly(guard))) for k, guard in chosen])
