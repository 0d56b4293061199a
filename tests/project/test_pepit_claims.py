"""The claims of the benchmark against PEPit are well formed, and some of its tight rates are proved."""

from importlib import import_module

import pytest
from places import ROOT

from matchproof.theory.kernel.certificate import replay
from matchproof.theory.search.proof import prove


@pytest.fixture(scope="module")
def benchmark():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(ROOT / "benchmarks")
        module = import_module("pepit")
    return module, module.claims()


def test_each_example_has_its_rate_and_that_rate_improved_by_one_percent(benchmark):
    pepit, claims = benchmark
    assert {name.removesuffix(pepit.IMPROVED).removesuffix(pepit.FOR_ALL) for name in claims} == set(pepit.EXAMPLES)
    for name in pepit.EXAMPLES:
        tight, improved = claims[name], claims[name + pepit.IMPROVED]
        assert pepit.stated_rate(improved) == pytest.approx(0.99 * pepit.stated_rate(tight))
        assert all(tight.table[key] == improved.table[key] for key in ("let", "assume", "show"))


@pytest.mark.parametrize("name", ["inexact-gradient", "nonconvex-gradient", "heavy-ball", "krasnoselskii-mann"])
def test_a_tight_rate_is_proved(benchmark, name):
    stated = benchmark[1][name]
    assert not replay(stated, prove(stated)).absurd


@pytest.mark.parametrize(
    "name",
    [
        "proximal-point",
        "bregman-proximal-point",
        "online-gradient",
        "halpern",
        "krasnoselskii-mann",
        "restricted-secant",
    ],
)
def test_a_rate_for_all_steps_is_proved(benchmark, name):
    pepit, claims = benchmark
    stated = claims[name + pepit.FOR_ALL]
    assert not replay(stated, prove(stated)).absurd
