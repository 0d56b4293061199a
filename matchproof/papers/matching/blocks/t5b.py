"""T5B: code clones under renamed identifiers (§8.5, B.9)."""

from matchproof.deep.runner.block import Block, Part
from matchproof.deep.runner.design import STANDARD, Arm, Plan
from matchproof.papers.matching.blocks.shorthand import beats, epochs, smoke, standard
from matchproof.papers.matching.tasks.code_clones import CloneDetection

_SMALL = {"model": "sentence-transformers/all-MiniLM-L6-v2", "shape": {"width": 32, "depth": 1}}
PLANS = {
    "smoke": smoke(pairs=64, tokens=24, model="", shape={"width": 8, "depth": 1}),
    "cpu": Plan(steps=250, shared=300, batch=32, rate=3e-3, options=_SMALL | {"pairs": 4000, "tokens": 64}),
    "paper": epochs(
        10,
        batch=16,
        rate=2e-5,
        options={"model": "microsoft/codebert-base", "shape": None, "pairs": 20_000, "tokens": 256},
    ),
}
PART = Part("", CloneDetection, PLANS, STANDARD | {"VAT": Arm("vat")}, "balanced accuracy, renamed: 77.3% → 87.3%")

BLOCK = Block(
    "T5B",
    "A transformer reads two functions and says whether they are clones. In the test, one has all its identifiers "
    "renamed. Σ is the covariance of the identifiers' embeddings (D5). Signal-W is the paper's keyword-PMH, and "
    "projection blanks the identifiers. The rename ratio is the score after renaming over the clean one.",
    (PART,),
    (
        *standard(PART, "§8.5"),
        beats(PART, "plain", "signal-W", "§4.8, check 2", "rename ratio"),
        beats(PART, "matched", "plain", "B.9", "rename ratio"),
        beats(PART, "matched", "VAT", "B.9", "rename ratio"),
        beats(PART, "plain", "VAT", "B.9", "rename ratio"),
    ),
    {
        "": ("The paper's matched arm also trains on renamed code. Ours has the penalty alone.",),
        "cpu": ("One BERT layer of width 32 over MiniLM's frozen word embeddings, in place of CodeBERT.",),
    },
)
