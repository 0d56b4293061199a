"""T1: classical models under a subspace nuisance (§8.1, B.1)."""

from matchproof.deep.runner.block import Block, Part
from matchproof.deep.runner.design import Arm, Plan
from matchproof.papers.matching.blocks.shorthand import beats, smoke, standard
from matchproof.papers.matching.models.resnet import RESNET_18
from matchproof.papers.matching.tasks.subspaces import DriftingPictures, Office, Ridge

_WEIGHT, _RIDGE = ("λ", (3.0, 100.0, 1e4)), ("regularisation", (0.1, 1.0, 10.0))
ARMS = {
    "plain": Arm("plain", knob=_RIDGE),
    "matched": Arm("penalty", "matched", knob=_WEIGHT),
    "isotropic": Arm("penalty", "isotropic", knob=_WEIGHT),
    "wrong-W": Arm("penalty", "wrong", knob=_WEIGHT),
    "signal-W": Arm("penalty", "signal", knob=_WEIGHT),
    "augmentation": Arm("augmentation", "matched"),
    "projection": Arm("projection", "matched", knob=_RIDGE),
}
BASELINES = ARMS | {
    "CORAL": Arm("coral", knob=("floor of the covariances", (0.1, 1.0, 10.0))),
    "LMNN": Arm("lmnn", knob=("share of the push", (0.1, 0.5, 0.9))),
    "IRM": Arm("irm", knob=("weight", (1.0, 10.0, 100.0))),
}


def _drift(**options: object) -> dict[str, Plan]:
    return {
        "smoke": smoke(size=8, **options),
        "cpu": Plan(rows=1000, tested=1000, options={"size": 28, **options}),
        "paper": Plan(rows=10_000, options={"size": 28, **options}),
    }


RIDGE = Part("ridge", Ridge, {"smoke": smoke(), "cpu": Plan(), "paper": Plan()}, ARMS, "MSE 0.553 → 0.101", lower=True)
ORACLE = Part(
    "oracle", DriftingPictures, _drift(rank=32, known=True, sigmas=(0.5, 2.5)), BASELINES, "SVM 76.3% → 84.8%"
)
DCT = Part("DCT", DriftingPictures, _drift(rank=6, known=False, sigmas=(0.0, 5.0)), BASELINES, "SVM 54.8% → 70.2%")
OFFICE = Part(
    "Office",
    Office,
    {
        "smoke": smoke(size=32, model=(8, 8, 16, 16), rank=4),
        "cpu": Plan(options={"size": 128, "model": RESNET_18, "rank": 32}),
        "paper": Plan(options={"size": 224, "model": RESNET_18, "rank": 32}),
    },
    BASELINES,
    "CORAL 25.2% beats matched 23.3%",
)

BLOCK = Block(
    "T1",
    "Ridge regression in the paper's linear model. Then an RBF SVM, weighted k-NN and logistic regression, whose "
    "mean accuracy is scored: on grey pictures with a known random subspace that is five times as strong in the test, "
    "on the same under a drift of six DCT patterns that is estimated from 200 pairs (D1), and on ResNet-18 features "
    "from Amazon's pictures to a camera's. The penalty is the metric (I + λΣ)⁻¹.",
    (RIDGE, ORACLE, DCT, OFFICE),
    (
        *(prediction for part in (RIDGE, ORACLE, DCT, OFFICE) for prediction in standard(part, "§8.1")),
        beats(ORACLE, "matched", "CORAL", "Table 10"),
        beats(ORACLE, "matched", "LMNN", "Table 10"),
        beats(DCT, "matched", "CORAL", "B.1"),
        beats(DCT, "IRM", "matched", "B.1", "logistic, shifted"),
        beats(OFFICE, "CORAL", "matched", "§8.8, a predicted failure", "SVM, shifted"),
    ),
    {
        "": (
            "The ranks and strengths of the injected nuisances are ours. SVHN and California Housing are left out.",
            "These models take no steps, so wrong-W cannot be redrawn, and augmentation costs what matched does: it "
            "adds one draw of noise to each row.",
            "LMNN and IRM are written here. IRM, and the estimate on Office, use the labels of the target's pool.",
        ),
        "cpu": ("A thousand training pictures of each grey set, and Office at 128 pixels.",),
    },
)
