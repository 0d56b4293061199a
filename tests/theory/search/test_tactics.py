"""Every tactic record: it is scheduled, and the kernel replays a proof of its example that rests on it."""

import json
import pkgutil
import re
from dataclasses import replace
from functools import partial
from importlib import import_module
from unittest.mock import patch

import pytest
from building import claim

from matchproof.theory import search
from matchproof.theory.kernel import certificate
from matchproof.theory.kernel.meaning import Meaning
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.search import certificates
from matchproof.theory.search.proof import prove
from matchproof.theory.search.schedule import TACTICS
from matchproof.theory.search.tactic import Tactic, form_of

TYPES = {"real": "abcxyz", "vector(n)": "uvw", "matrix(n, n)": "ABC", "pd(n)": "PQ", "psd(n)": "ST"}


def example_of(tactic):
    used = re.findall(r"(?<![\w.])\w\b", tactic.example)
    whole = claim(tactic.example, {name: kind for kind, names in TYPES.items() for name in names if name in used})
    *assumptions, show = whole.show.args if whole.show.op == "implies" else [whole.show]
    return replace(whole, assumptions=tuple(assumptions), show=show)


def steps_of(theorem):
    found, stack = set(), [theorem]
    while stack:
        item = stack.pop()
        if isinstance(item, list | tuple):
            stack += item
        elif isinstance(item, Theorem) and item not in found:
            found.add(item)
            stack.append(item.arguments)
    return found


def test_every_tactic_is_scheduled_once():
    modules = (import_module(found.name) for found in pkgutil.walk_packages(search.__path__, f"{search.__name__}."))
    written = {each for module in modules for each in vars(module).values() if isinstance(each, Tactic)}
    assert sorted(each.name for each in written) == sorted({each.name for each in TACTICS})
    assert len(TACTICS) == len(written)


@pytest.mark.parametrize("tactic", TACTICS, ids=lambda tactic: tactic.name)
def test_a_tactic_proves_its_example(tactic, monkeypatch):
    """No rival may prove the conclusion before it, so that a stronger tactic does not spoil a weaker one's example."""
    example, only_learns = example_of(tactic), tactic.prove.__annotations__["return"] is None
    conclusion = Meaning.of(example.variables)(example.show)
    made, running = set(), []

    def watched(run, context, goal):
        before = set(context.known.values())
        running.append(goal)
        try:
            found = run(context, goal)
        finally:
            running.pop()
        made.update(set(context.known.values()) - before if only_learns else [found])
        return found

    def rival(run, context, goal):
        found = run(context, goal)
        is_reserved = goal.proposition is conclusion and form_of(conclusion) in tactic.fits
        return None if is_reserved and not running and not only_learns else found

    for each in TACTICS:
        monkeypatch.setitem(vars(each), "prove", partial(watched if each is tactic else rival, each.prove))
    with patch.object(certificates, "write", wraps=certificates.write) as write:
        proof = prove(example)
    assert not certificate.replay(example, json.loads(json.dumps(proof))).absurd
    assert not made.isdisjoint(steps_of(write.call_args.args[0])), "the proof does not rest on this tactic"
