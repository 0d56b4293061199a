"""T2A: a vision transformer under noise and unseen corruptions (§8.2, B.2)."""

from matchproof.deep.runner.block import Block, Part
from matchproof.deep.runner.design import BASELINE, WITHOUT_SUBSPACE, Plan
from matchproof.papers.matching.blocks.shorthand import beats, epochs, equals, smoke, standard
from matchproof.papers.matching.tasks.corruptions import Photographs

SMALL = {"patch": 8, "width": 64, "inner": 128, "depth": 3, "heads": 2}
TINY = {"patch": 4, "width": 8, "inner": 8, "depth": 1, "heads": 1}
PLANS = {
    "smoke": smoke(size=8, sigma=0.1, model=TINY),
    "cpu": Plan(steps=300, shared=1500, rate=2e-3, options={"size": 32, "sigma": 0.2, "model": SMALL}),
    "paper": epochs(
        5, shared=1, batch=128, rate=5e-5, options={"size": 224, "sigma": 0.1, "model": "google/vit-base-patch16-224"}
    ),
}
PART = Part("", Photographs, PLANS, WITHOUT_SUBSPACE | BASELINE, "ImageNet-C 82.9% → 87.2%")

BLOCK = Block(
    "T2A",
    "A ViT classifies photographs. The nuisance is Gaussian pixel noise (D2), so the matched arm is the isotropic one. "
    "Arms are tuned under that noise, and scored on the mean of corruptions that none has seen.",
    (PART,),
    (
        *standard(PART, "§8.2"),
        beats(PART, "matched", "plain", "B.2", "σ = 0.2"),
        beats(PART, "matched", "plain", "B.2", "TDI", lower=True),
        beats(PART, "matched", "wrong-W", "§8.2", "TDI", lower=True),
        equals(PART, "matched", "plain, untuned", 0.02, "B.2", "clean"),
    ),
    {
        "": (
            "Without ImageNet-C's files, six corruptions that are written here stand in for it.",
            "TDI is read at the class token, and is not averaged over layers.",
        ),
        "cpu": ("A ViT of 3 layers and width 64, trained from scratch at 32 pixels, in place of ViT-B/16.",),
    },
)
