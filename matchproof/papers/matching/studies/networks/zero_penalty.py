"""Lemma 4.10: first-layer weights that are blind to a nuisance, and what sharing those weights costs.

A shared filter meets a window of the input at each place. It is blind to a direction only if it is orthogonal to
every window of that direction. Nuisances and filters are whole numbers here, so "zero" needs no tolerance.
"""

import math
from dataclasses import dataclass

import flint
import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from matchproof.numerics.statistics import Interval
from matchproof.numerics.studies import Study
from matchproof.papers.matching.studies.builder import Plot, StudyBuilder
from matchproof.papers.matching.studies.networks.architectures import ARCHITECTURES, Network

RANK, INPUTS, RANKS = 2, 4, tuple(range(8))


@dataclass(frozen=True)
class Construction:
    """A first layer made from blind filters. `free` is their dimension, and `seen` the layer's rank.

    `tiles` is the number of places if their windows part the input between them, and otherwise 0.
    """

    free: int
    tiles: int
    seen: int
    along_nuisance: float
    elsewhere: float


def windows(network: Network, x: Tensor) -> Tensor:
    """The window of each input at each place. Unit filters read them off the layer itself, padding included."""
    size = network.stem.weight[0].numel()
    units = torch.eye(size, dtype=x.dtype).view(size, *network.stem.weight.shape[1:])
    read = torch.func.functional_call(network.stem, {"weight": units, "bias": x.new_zeros(size)}, x)
    return (read if isinstance(network.stem, nn.Linear) else read.movedim(1, -1)).reshape(-1, size)


def blind_filters(network: Network, nuisance: Tensor) -> Tensor:
    """An exact basis of the filters that give 0 on every window of the nuisance, short enough for doubles."""
    constraints = windows(network, nuisance).long().T.tolist()
    size = len(constraints)
    # Lattice reduction of [I | huge·constraints] brings the short solutions of f·constraints = 0 to the top.
    rows = [[int(i == j) for j in range(size)] + [entry << 128 for entry in row] for i, row in enumerate(constraints)]
    basis = [[float(int(n)) for n in row[:size]] for row in flint.fmpz_mat(rows).lll().tolist() if not any(row[size:])]
    return torch.tensor(basis, dtype=torch.float64).view(len(basis), size)


def nuisance_of(network: Network, rank: int, *, uniform: bool, bound: int = 9) -> Tensor:
    """Random directions in whole numbers. A `uniform` one is the same at every place, as a colour cast is."""
    shape = [size if axis == network.channels or not uniform else 1 for axis, size in enumerate(network.shape)]
    return torch.randint(-bound, bound + 1, (rank, *shape)).expand(rank, *network.shape).double()


def sensitivity(network: Network, directions: Tensor) -> float:
    """The largest entry of J·n, by autograd, over the directions n and some random inputs."""
    tangents = directions.repeat_interleave(INPUTS, 0)
    # Fused attention has no second derivative, which this product needs.
    with sdpa_kernel(SDPBackend.MATH):
        _, moved = torch.autograd.functional.jvp(network, torch.randn_like(tangents), tangents)
    return float(moved.abs().max())


def construct(network: Network, nuisance: Tensor) -> Construction:
    """What the network shows, once this has set its first layer to random mixtures of the blind filters."""
    basis, weight = blind_filters(network, nuisance), network.stem.weight
    mixed = torch.randint(-9, 10, (len(weight), len(basis))).double() @ basis
    # Scaling by a power of two keeps every product exact.
    weight.copy_(torch.ldexp(mixed, -torch.frexp(mixed.norm(dim=1).max())[1]).view_as(weight))
    d = math.prod(network.shape)
    layer = windows(network, torch.eye(d, dtype=torch.float64).view(d, *network.shape)) @ weight.flatten(1).T
    seen = int(torch.linalg.matrix_rank(layer.view(d, -1)))
    places = len(layer) // d
    along, elsewhere = sensitivity(network, nuisance), sensitivity(network, torch.randn_like(nuisance))
    return Construction(len(basis), places * (places * weight[0].numel() == d), seen, along, elsewhere)


def frozen_network(name: str) -> Network:
    network = ARCHITECTURES[name]()
    nn.ModuleList([network.stem, network.rest]).double().requires_grad_(False)
    return network


def _blind_by_rank(plot: Plot, name: str) -> list[bool]:
    """At each rank, whether a generic nuisance costs one filter a direction and place. It draws the share left."""
    network = frozen_network(name)
    places, size = windows(network, nuisance_of(network, 1, uniform=False)).shape
    # Large entries make an accidental dependence all but impossible.
    draws = [nuisance_of(network, rank, uniform=False, bound=2**30) for rank in RANKS[1:]]
    free = [size, *(size - flint.fmpz_mat(windows(network, n).long().tolist()).rank() for n in draws)]
    plot.add(name, RANKS, (Interval(k / size, k / size, k / size) for k in free), ())
    return [k == max(0, size - rank * places) for rank, k in zip(RANKS, free, strict=True)]


def study(seed: int, alarm: float, full: bool) -> Study:
    out, controls, made = StudyBuilder(alarm), [], list[Construction]()
    out.row("Network", "Filter size", "Blind, uniform", "Blind, generic", "Rank, uniform", "Rank, generic", "d − r")
    axes = ("rank r of a generic nuisance", "share of filters that are blind")
    plot = out.plot("Shared filters run out quickly.", *axes, log="")
    with torch.random.fork_rng(devices=()):
        torch.manual_seed(seed)
        for name in ARCHITECTURES:
            start = len(made)
            for uniform in (True, False) * (5 if full else 1):
                network = frozen_network(name)
                nuisance = nuisance_of(network, RANK, uniform=uniform)
                controls.append(sensitivity(network, nuisance) > 0)
                made.append(construct(network, nuisance))
            even, generic = made[start : start + 2]
            sizes = (network.stem.weight[0].numel(), even.free, generic.free, even.seen, generic.seen)
            out.row(name, *map(str, (*sizes, math.prod(network.shape) - RANK)))
        counted = [agrees for name in ARCHITECTURES for agrees in _blind_by_rank(plot, name)]

    def check(text: str, passed: list[bool], claim: str) -> None:
        out.check(f"{text}: {sum(passed)} of {len(passed)}", all(passed), claim)

    check("Constructions with J·n exactly 0", [found.along_nuisance == 0 for found in made], "dml-zero-penalty")
    check("Controls, with ordinary weights, where J·n is not 0", controls, "dml-zero-penalty")
    text = "Constructions that respond to other directions just when some blind filter exists"
    check(text, [(found.elsewhere > 0) == (found.free > 0) for found in made], "dml-zero-penalty")
    check("Generic nuisances that leave max(0, filter size − r × places) blind filters", counted, "dml-shared-weights")
    text = "Where windows do not overlap, first layers whose rank is places × blind filters"
    check(text, [found.seen == found.tiles * found.free for found in made if found.tiles], "dml-step-3")
    method = (
        f"The first layer is built from blind filters, which give 0 on every window of a rank-{RANK} nuisance. "
        "A uniform nuisance is the same at every place, and a generic one is random. Autograd takes J·n through the "
        "whole network. With no blind filter the first layer is 0: the penalty vanishes, as the lemma says, but the "
        "encoder is constant. The table counts the blind filters, and gives the rank of the layer made from them. "
        "The proof's best head needs the rank d − r."
    )
    return out.study("zero-penalty", "Weights with no penalty", method)
