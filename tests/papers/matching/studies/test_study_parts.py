"""What the studies are built from, each against a slower or better known way to the same answer."""

import numpy as np
import pytest
from scipy import stats

from matchproof.numerics import statistics
from matchproof.numerics.statistics import Interval
from matchproof.papers.matching.studies.builder import StudyBuilder
from matchproof.papers.matching.studies.gaussian_samples import gaussian_rows, spectra
from matchproof.papers.matching.studies.preflight import null_threshold
from matchproof.papers.matching.studies.subspace import d1_errors, two_levels


@pytest.mark.parametrize("count", [3, 20])
def test_the_short_cut_to_gaussian_moments_has_the_law_of_real_samples(count):
    rng, spectrum = np.random.default_rng(0), np.array([4.0, 2, 1, 1])
    direct = rng.standard_normal((4000, count, 4)) * np.sqrt(spectrum)
    quick = gaussian_rows(spectrum, count, 4000, rng)
    moments = [lambda x, k=k: np.mean(x[..., k] * x[..., 3], axis=1) for k in (0, 3)]
    for statistic in (lambda x: spectra(x)[:, 1] / spectra(x)[:, 2], *moments):
        assert stats.ks_2samp(statistic(direct), statistic(quick)).pvalue > 1e-4


def test_the_error_of_a_subspace_is_the_distance_between_projectors():
    rows = np.random.default_rng(0).standard_normal((30, 4)) * [3, 2, 1, 0.5] + 1
    top = np.linalg.svd(rows.T)[0][:, :2]
    assert d1_errors(rows[None], 2) == pytest.approx([np.linalg.norm(top @ top.T - np.diag([1, 1, 0, 0]))])


def test_too_few_null_draws_pass_nothing():
    assert null_threshold(3, 1, 50, 0.05, 10, np.random.default_rng(0)) == np.inf


def test_two_levels_vary_the_gap_alone():
    top, _, rest = two_levels(3, 2, 1.5)
    assert (top - rest, top * rest) == pytest.approx((1.5, 1))


@pytest.mark.parametrize("successes", [0, 7, 20])
def test_a_proportion_is_clopper_and_pearsons(successes):
    found = statistics.proportion(successes, 20, 0.01)
    assert (found.low, found.high) == pytest.approx(tuple(stats.binomtest(successes, 20).proportion_ci(0.99)))


def test_slopes_miss_as_often_as_they_say():
    rng, x = np.random.default_rng(0), [1, 4, 16, 64]
    misses = sum(-0.5 not in StudyBuilder(0.1).slope(x, rng.chisquare(3, (20, 4)) / np.sqrt(x)) for _ in range(1000))
    assert 0.1 in statistics.proportion(misses, 1000, 0.001)


def test_a_wide_interval_decides_nothing():
    wide, near, far = Interval(-0.4, -0.9, 0.1), Interval(-0.5, -0.6, -0.4), Interval(-1, -1.1, -0.9)
    equal, within = StudyBuilder(0.1), StudyBuilder(0.1)
    for found in (wide, near, far):
        equal.equal("", found, -0.5)
        within.within("", found, above=-0.7)
    assert [finding.outcome for finding in equal.findings] == ["inconclusive", "agrees", "disagrees"]
    assert [finding.outcome for finding in within.findings] == ["inconclusive", "confirmed", "contradicted"]


@pytest.fixture
def torch():
    return pytest.importorskip("torch", reason="needs the deep extra")


def test_the_ensembles_gradient_is_autograds(torch):
    from matchproof.papers.matching.studies.networks.ensemble import _forward

    torch.manual_seed(0)
    layers = [(torch.randn(2, m, n), torch.randn(2, 1, n)) for m, n in ((3, 5), (5, 5), (5, 1))]
    x = torch.randn(2, 7, 3, requires_grad=True)
    output, gradient = _forward(layers, x)
    torch.testing.assert_close(gradient, torch.autograd.grad(output.sum(), x)[0])


@pytest.mark.parametrize(
    ("name", "kinds"), [("MLP", 1), ("CNN", 1), ("CNN, zero-padded", 9), ("ViT", 1), ("GNN", 1), ("audio stem", 3)]
)
def test_a_uniform_nuisance_costs_one_filter_for_each_kind_of_window(torch, name, kinds):
    from matchproof.papers.matching.studies.networks import zero_penalty

    torch.manual_seed(0)
    network = zero_penalty.frozen_network(name)
    nuisance = zero_penalty.nuisance_of(network, 1, uniform=True)
    assert zero_penalty.construct(network, nuisance).free == network.stem.weight[0].numel() - kinds
    x = torch.randn_like(nuisance)
    torch.testing.assert_close(network(x + 5 * nuisance), network(x))
    assert not torch.allclose(network(x + torch.randn_like(x)), network(x))
