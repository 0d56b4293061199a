"""T3A: human pose under occlusion (§8.3, B.4)."""

from matchproof.deep.runner.block import Block, Part
from matchproof.deep.runner.design import BASELINE, STANDARD, Arm, Plan
from matchproof.papers.matching.blocks.shorthand import TINY_BACKBONE, beats, epochs, smoke, standard
from matchproof.papers.matching.models.resnet import RESNET_18
from matchproof.papers.matching.tasks.pose import PoseEstimation

_FROZEN = {"size": 96, "model": RESNET_18, "frozen": {1: 48, 2: 64, 3: 32}, "width": 48}
PLANS = {
    "smoke": smoke(size=32, **TINY_BACKBONE, within=0.1),
    "cpu": Plan(
        steps=150, shared=400, batch=32, rate=4e-3, options=_FROZEN | {"rank": 16, "estimated": 256, "within": 0.1}
    ),
    "paper": epochs(
        30, options={"size": 256, "model": RESNET_18, "frozen": {}, "rank": 16, "estimated": 1024, "within": 0.05}
    ),
}
PART = Part("", PoseEstimation, PLANS, STANDARD | BASELINE | {"VAT": Arm("vat")}, "PCK@0.05, occluded: 23.6% → 35.5%")

BLOCK = Block(
    "T3A",
    "A heatmap for each joint, scored by the share of visible joints found within a fraction of the picture's side "
    "(PCK). A black square hides 40% of the picture. Σ has the 16 leading directions of what such squares do (D3).",
    (PART,),
    (
        *standard(PART, "§8.3"),
        beats(PART, "matched", "plain, untuned", "Table 14", "clean"),
        beats(PART, "matched", "VAT", "§8.3"),
        beats(PART, "plain", "VAT", "Table 14"),
        beats(PART, "matched", "plain", "Table 15", "D_N/D_S", lower=True),
    ),
    {
        "": ("Plain training sees no occlusion, and has as many steps as the other arms. The paper's has both more.",),
        "cpu": (
            "ResNet-18 is frozen, at 96 pixels, under three layers that train. Σ is over its channels, not pixels.",
            "PCK is taken at 0.1, since 0.05 is less than a cell of the heatmap.",
        ),
    },
)
