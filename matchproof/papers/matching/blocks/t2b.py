"""T2B: chest X-rays under acquisition noise (§8.2, B.3)."""

from matchproof.deep.runner.block import Block, Part
from matchproof.deep.runner.design import BASELINE, WITHOUT_SUBSPACE, Arm, Plan
from matchproof.papers.matching.blocks.shorthand import beats, epochs, smoke, standard
from matchproof.papers.matching.models.resnet import RESNET_18
from matchproof.papers.matching.tasks.corruptions import Radiographs

PLANS = {
    "smoke": smoke(size=16, sigma=0.1, model=(4, 8), stages=(0, 1)),
    "cpu": Plan(
        steps=200,
        shared=400,
        batch=32,
        rate=2e-3,
        options={"size": 28, "sigma": 0.2, "model": (8, 16, 32), "stages": (0, 1, 2)},
    ),
    "paper": epochs(
        30, batch=32, rate=1e-4, options={"size": 224, "sigma": 0.1, "model": RESNET_18, "stages": (1, 2, 3)}
    ),
}
ARMS = WITHOUT_SUBSPACE | {
    **BASELINE,
    "VAT": Arm("vat"),
    "two views": Arm("views", "acquisition"),
    "two views and PMH": Arm("views and consistency", "acquisition"),
}
PART = Part("", Radiographs, PLANS, ARMS, "accuracy at σ = 0.1: 62.5% → 69.7%")

BLOCK = Block(
    "T2B",
    "A ResNet tells pneumonia from healthy lungs, under Gaussian noise (D2). The penalty is averaged over three "
    "stages. The two-view arms also learn from a copy with noise and a changed intensity; with PMH, that is the "
    "paper's E1.",
    (PART,),
    (
        *standard(PART, "§8.2"),
        beats(PART, "two views and PMH", "two views", "B.3"),
        beats(PART, "two views and PMH", "two views", "B.3", "TDI", lower=True),
        beats(PART, "matched", "plain", "B.3", "TDI", lower=True),
        beats(PART, "VAT", "two views and PMH", "Table 13"),
        beats(PART, "plain, untuned", "two views and PMH", "Table 11", "clean"),
    ),
    {
        "": ("TDI stands in for the raw drift at each stage, and saliency is not measured.",),
        "cpu": (
            "A ResNet of three small stages, trained from scratch at 28 pixels, in place of ResNet-18.",
            "The noise is 0.2. At the paper's 0.1 the block is uninformative, since plain training is not hurt.",
        ),
    },
)
