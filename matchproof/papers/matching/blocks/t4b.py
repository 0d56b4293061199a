"""T4B: segmentation of rare classes in another domain (§8.4, B.7)."""

from matchproof.deep.runner.block import Block, Part
from matchproof.deep.runner.design import STANDARD, Arm, Plan
from matchproof.papers.matching.blocks.shorthand import TINY_BACKBONE, beats, epochs, equals, smoke, standard
from matchproof.papers.matching.models.resnet import RESNET_18, RESNET_50
from matchproof.papers.matching.tasks.segmentation import Segmentation

_FROZEN = {"size": (180, 240), "model": RESNET_18, "frozen": {1: 48, 2: 48}, "width": 32, "stride": 4}
PLANS = {
    "smoke": smoke(size=(32, 32), **TINY_BACKBONE, stride=2),
    "cpu": Plan(steps=150, shared=600, batch=8, rate=5e-3, options=_FROZEN | {"rank": 8, "estimated": None}),
    "paper": epochs(
        29,
        shared=1,
        batch=4,
        rate=1e-4,
        options={"size": (512, 1024), "model": RESNET_50, "frozen": {}, "rank": 64, "estimated": 1024, "stride": 1},
    ),
}
PART = Part(
    "",
    Segmentation,
    PLANS,
    STANDARD | {"pixel-isotropic": Arm("consistency", "pixels")},
    "rare-class mIoU 19.7% → 30.8%",
)

BLOCK = Block(
    "T4B",
    "A class for each pixel of a street, scored by the mean IoU of five rare classes in the target domain. At each of "
    "several layers, Σ is the Gram of the differences between unlabelled target frames and source ones (D4).",
    (PART,),
    (
        *standard(PART, "§8.4"),
        beats(PART, "matched", "pixel-isotropic", "§8.4"),
        equals(PART, "pixel-isotropic", "plain", 0.05, "B.7"),
        beats(PART, "plain", "pixel-isotropic", "§8.8, a predicted failure", "IoU of two-wheelers"),
    ),
    {
        "": (
            "The Grams are estimated once. Rare classes count four times in the loss.",
            "Pixel-isotropic has noise of 0.1, whose trace cannot be set against that of a layer's Gram.",
            "The two-wheelers are the motorcycles, or the bicyclists where the data has no motorcycles.",
        ),
        "cpu": (
            "A frozen ResNet-18 under three layers that train, with two Grams of rank 8, in place of DeepLabV3. Each "
            "frame has one noisy copy.",
        ),
    },
)
