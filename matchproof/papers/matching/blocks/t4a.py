"""T4A: from photographs to sketches (§8.4, B.6)."""

from matchproof.deep.runner.block import Block, Part
from matchproof.deep.runner.design import STANDARD, Arm, Plan
from matchproof.papers.matching.blocks.shorthand import TINY_BACKBONE, beats, epochs, equals, smoke, standard
from matchproof.papers.matching.models.resnet import RESNET_18, RESNET_50
from matchproof.papers.matching.tasks.sketches import SketchRecognition

_FROZEN = {"size": 96, "model": RESNET_18, "frozen": {2: 96, 3: 96}, "width": 48}
PLANS = {
    "smoke": smoke(size=32, **TINY_BACKBONE),
    "cpu": Plan(steps=200, shared=100, batch=32, rate=3e-3, options=_FROZEN | {"rank": 16, "estimated": None}),
    "paper": epochs(
        19, shared=1, rate=1e-4, options={"size": 224, "model": RESNET_50, "frozen": {}, "rank": 64, "estimated": 8192}
    ),
}
ARMS = STANDARD | {"pixel-isotropic": Arm("consistency", "pixels"), "Deep CORAL": Arm("coral", "target")}
PART = Part("", SketchRecognition, PLANS, ARMS, "accuracy 38.8% → 42.2%")

BLOCK = Block(
    "T4A",
    "Trains on photographs and tests on sketches. At each of several layers, Σ is the Gram of the differences between "
    "a pool of sketches and photographs of the same class, averaged over positions (D4).",
    (PART,),
    (
        *standard(PART, "§8.4"),
        beats(PART, "matched", "pixel-isotropic", "§8.4"),
        equals(PART, "pixel-isotropic", "plain", 0.05, "B.6"),
        beats(PART, "matched", "Deep CORAL", "ours"),
    ),
    {
        "": (
            "The Grams are estimated once. They need the pool's labels, which Deep CORAL does not use.",
            "Pixel-isotropic has noise of 0.1, whose trace cannot be set against that of a layer's Gram.",
        ),
        "cpu": (
            "A frozen ResNet-18 at 96 pixels under three layers that train, with two Grams of rank 16, in place of "
            "ResNet-50 with four of rank 64. Each picture has one noisy copy.",
        ),
    },
)
