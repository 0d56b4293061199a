"""This paper's folder, and the claims whose formulas SymPy finds afresh on each run."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from matchproof.papers.folder import read_claims
from matchproof.papers.manifest import read_paper
from matchproof.theory.derivation import Derived
from matchproof.theory.language.claim import Claim
from matchproof.theory.language.files import load

PAPER = read_paper(Path(__file__).parent)

_MODEL = {
    "source_assumes": "Gaussian inputs, a linear label with noise, and the penalty of Eq. 4.",
    "we_assume": "Half the squared error, a fixed identity decoder, and a label that belongs to the clean input.",
}
_ABOUT = {
    "model-minimiser": {
        "title": "The penalised loss has a minimiser in closed form",
        "reading": "SymPy derives it from the loss, without sight of the printed formula.",
    },
    "model-minimiser-compared": {
        "role": "printed",
        "title": "The minimiser is (I + 2λA)⁻¹v",
        "reading": "The derived minimiser, against the printed one. The paper does not state the loss that gives it.",
    },
    "model-drift": {
        "reading": "The drift is the mean squared change of the output under a centred nuisance with covariance S.",
    },
    "model-minimiser-limit": {
        "title": "As λ grows, the minimiser tends to the part of v in the kernel of A",
        "reading": "Theorems A(i), G and B(i) all turn on this limit.",
    },
    "model-limit": {
        "title": "As λ grows, the drift tends to the drift of that part",
        "reading": "This is the floor that no λ removes. It is zero for every v when A covers S.",
    },
}


def stated() -> list[Claim]:
    """The claims that are written out, as printed and as corrected."""
    return read_claims(PAPER)


def derived() -> Iterator[Derived]:
    """The claims about the linear model, from its loss, and then those about the allocation."""
    from matchproof.papers.matching import allocation
    from matchproof.theory.derivation.loss import derive, parse_loss

    (model,), _ = load(PAPER.folder / "losses" / "model.toml", parse_loss)
    for found in derive(model):
        table = {"role": "new", **_MODEL, **found.table, **_ABOUT.get(found.id, {}), "expect": "proved"}
        yield replace(found, table=table)
    written = dict(load(PAPER.folder / "claims" / "worked_by_sympy.toml", lambda *named: named)[0])
    for found in allocation.derive():
        yield replace(found, table={**written[found.id], **found.table})
