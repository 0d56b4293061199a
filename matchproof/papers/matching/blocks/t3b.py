"""T3B: depth under changes of light (§8.3, B.5)."""

from matchproof.deep.runner.block import Block, Part
from matchproof.deep.runner.design import BASELINE, STANDARD, Plan
from matchproof.papers.matching.blocks.shorthand import TINY_BACKBONE, beats, epochs, equals, smoke, standard
from matchproof.papers.matching.models.resnet import RESNET_18
from matchproof.papers.matching.tasks.depth import DepthEstimation

_FROZEN = {"size": (96, 128), "model": RESNET_18, "frozen": {1: 48, 2: 48, 3: 32}, "width": 32}
PLANS = {
    "smoke": smoke(size=(32, 32), **TINY_BACKBONE),
    "cpu": Plan(steps=200, shared=500, batch=16, rate=3e-3, options=_FROZEN | {"rank": 32, "estimated": 256}),
    "paper": epochs(
        50,
        batch=16,
        rate=2e-4,
        options={"size": (240, 320), "model": RESNET_18, "frozen": {}, "rank": 32, "estimated": 512},
    ),
}
PART = Part("", DepthEstimation, PLANS, STANDARD | BASELINE, "AbsRel 0.242 → 0.215", lower=True)

BLOCK = Block(
    "T3B",
    "Depth from one picture, with the SiLog loss. Brightness, colour, contrast and gamma change together. Σ has the 32 "
    "leading directions of such changes (D3). A rotation of 5° lies outside that family.",
    (PART,),
    (
        *standard(PART, "§8.3"),
        beats(PART, "plain, untuned", "wrong-W", "Table 16", "clean"),
        equals(PART, "matched", "plain", 0.05, "B.5, a predicted failure", "rotation 5°"),
    ),
    {
        "": ("The strength of the changes of light is ours, and the true depth turns with a rotated picture.",),
        "cpu": ("ResNet-18 is frozen under three layers that train. Σ is over its channels, not over pixels.",),
    },
)
