"""Every lemma record: the kernel replays its derivation against its statement, which holds on exact instances."""

import json
from dataclasses import replace

import pytest
from building import searched
from notation import given, m, refuses, shows
from random_steps import Terms

from matchproof.numerics.exact.point import Status
from matchproof.theory.kernel import certificate, rules
from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.lambdas import function
from matchproof.theory.kernel.terms import variable
from matchproof.theory.library.inference import by_logic, gram
from matchproof.theory.library.lemmas import LEMMAS, lemma, premises_of
from matchproof.theory.library.record import instance, proves
from matchproof.theory.search import certificates
from matchproof.theory.search.analysis.proof import AnalysisProof, is_analysis
from matchproof.theory.search.proof import FUEL, ClaimProof

each_lemma = pytest.mark.parametrize("name", LEMMAS)


class NamedTerms(Terms):
    def variable(self, shape):
        """As in a claim, one name has one shape."""
        return variable(f"{self.pick('x', 'y')}{shape}", shape)


def derived(name, values, sizes=None, proved=rules.assume):
    return lemma(name, values, [proved(premise) for premise in premises_of(name, values, sizes)], sizes)


@each_lemma
def test_the_kernel_replays_a_lemma_against_its_statement(name):
    """The search shows only that the statement is defined. That it holds comes from the derivation alone."""
    claim = LEMMAS[name].claim
    proof = (AnalysisProof if is_analysis(claim) else ClaimProof)(claim, FUEL)
    proved = proof.context.prove if is_analysis(claim) else rules.assume
    holds = derived(name, list(proof.meaning.values.values()), proved=proved)
    defined = proof.attempt(replace(proof.meaning, grants_means=True).defined(claim.show), "that it is defined")
    whole = proof.closed(by_logic(f.both(defined.conclusion, holds.conclusion), [defined, holds]))
    written = certificates.write(whole, steps=[], given=[], absurd=False)
    assert not certificate.replay(claim, json.loads(json.dumps(written))).absurd


@each_lemma
def test_a_lemma_is_true_and_defined(name):
    found = searched(LEMMAS[name].claim, 10_000)
    # Few points meet some assumptions, and those lemmas get a longer search.
    found = found if found.counts[Status.HOLDS] >= 3 else searched(LEMMAS[name].claim, 60_000)
    assert (found.false_at, found.undefined_at) == (None, None)
    assert found.counts[Status.HOLDS] >= 3


@each_lemma
def test_a_lemma_is_derived_of_any_terms_and_at_size_one(name):
    claim, steps = LEMMAS[name].claim, NamedTerms(0)
    # A lemma that is derived once of variables meets its terms only in the last steps.
    for _ in range(4 if "random" in claim.table else 8 if hasattr(LEMMAS[name].derive, "__wrapped__") else 25):
        sizes = {n: steps.pick("d", "r", 1, 2) for n in claim.sizes}
        values = [steps.term(tuple(sizes.get(n, n) for n in v.shape), 1) for v in claim.variables]
        values = [x + x.T if v.kind == "symmetric" else x for v, x in zip(claim.variables, values, strict=True)]
        for k, v in enumerate(claim.variables):
            if v.kind == "function":
                x = variable("argument", (sizes.get(v.sizes[0], 1), 1))
                values[k] = function(x, values[k] * f.squared_norm(x.poly - steps.term(x.dims, 0)))
            elif v.kind == "law":
                values[k] = variable(v.name, values[k].shape, "law any").poly
        assert derived(name, values, sizes).conclusion is instance(claim, values, sizes)(claim.show)


def test_lemmas_have_titles_and_hide_no_fact():
    assert all(each.claim.table["title"] for each in LEMMAS.values())
    assert not LEMMAS.keys() & rules.facts().keys()


def test_a_fact_is_applied_like_a_lemma():
    assert shows(derived("pd-is-psd", [m("A")]), "is_psd(A)", "is_pd(A)")
    assert shows(derived("positive-square", [m("x + y")]), "(x + y)**2 > 0", "x + y != 0")


def test_an_application_is_checked_against_the_statement():
    record, values, premises = LEMMAS["positive-square"], [m("x")], [given("x != 0")]
    assert refuses(record, values, [])
    assert refuses(record, values, [given("y != 0")])
    assert refuses(replace(record, derive=lambda x, nonzero: nonzero), values, premises)
    assert refuses(replace(record, derive=lambda x, nonzero: rules.assume(f.pd(x * x))), values, premises)


def test_a_weak_inequality_that_comes_out_strict_is_weakened():
    square = proves(let={"x": "real"}, show="x**2 >= 0")(gram)
    assert shows(square([m("1")], []), "1 >= 0")
