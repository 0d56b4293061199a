"""T5A: molecules under noise in the atoms' positions (§8.5, B.8)."""

from matchproof.deep.runner.block import Block, Part
from matchproof.deep.runner.design import BASELINE, STANDARD, Arm, Plan
from matchproof.papers.matching.blocks.shorthand import beats, epochs, smoke, standard
from matchproof.papers.matching.tasks.molecules import MoleculeRegression

PLANS = {
    "smoke": smoke(molecules=200, width=8, depth=1),
    "cpu": Plan(
        steps=250, shared=1200, batch=32, rate=4e-3, tested=1000, options={"molecules": 14_000, "width": 32, "depth": 2}
    ),
    "paper": epochs(100, batch=128, options={"molecules": None, "width": 128, "depth": 4}),
}
ARMS = STANDARD | BASELINE | {"matched, small σ": Arm("penalty", "small"), "VAT": Arm("vat")}
PART = Part("", MoleculeRegression, PLANS, ARMS, "MAE at 0.2 Å: 52.1 → 41.5", lower=True)

BLOCK = Block(
    "T5A",
    "A graph network predicts properties of QM9's molecules. An atom's features are its element and its position, and "
    "Σ is noise of 0.15 Å on the position (D5), or of 0.01 Å for the small preset. The test has 0.2 Å. Signal-W is on "
    "the elements, and projection leaves only the bonds.",
    (PART,),
    (
        *standard(PART, "§8.5"),
        beats(PART, "plain, untuned", "matched", "§8.8, a predicted failure", "clean"),
        beats(PART, "matched", "matched, small σ", "Table 21"),
        beats(PART, "matched, small σ", "matched", "Table 21", "clean"),
        beats(PART, "matched", "VAT", "B.8"),
    ),
    {
        "": (
            "The paper does not describe its network. Ours reads distances, so it ignores rotations.",
            "The error is the mean over 12 targets in standard deviations. The paper averages 19 in their own units.",
        ),
        "cpu": ("Two layers of width 32, on 10,000 training molecules.",),
    },
)
