"""T6B: activity recognition under sensor drift (§8.6, B.11)."""

from matchproof.deep.runner.block import Block, Part
from matchproof.deep.runner.design import STANDARD, Plan
from matchproof.papers.matching.blocks.shorthand import beats, epochs, smoke, standard
from matchproof.papers.matching.tasks.activity import ActivityRecognition

PLANS = {
    "smoke": smoke(width=8, depth=1, stride=8, rank=4),
    "cpu": Plan(steps=300, shared=300, batch=32, rate=3e-3, options={"width": 32, "depth": 3, "stride": 4, "rank": 48}),
    "paper": epochs(35, options={"width": 64, "depth": 6, "stride": 1, "rank": 48}),
}
PART = Part("", ActivityRecognition, PLANS, STANDARD, "balanced accuracy at L = 3: 27.9% → 41.0%")

BLOCK = Block(
    "T6B",
    "A TCN names the activity of people whom it has not seen. Each sensor drifts, at six levels of stress from 0 to 3. "
    "Σ has the 48 leading directions of the drift at level 2 (D6).",
    (PART,),
    (
        *standard(PART, "§8.6"),
        beats(PART, "wrong-W", "plain", "Table 24"),
        *(beats(PART, "matched", "wrong-W", "Table 24", f"L = {level}") for level in (0.5, 1, 1.5, 2)),
        beats(PART, "matched", "plain", "B.11", "TDI", lower=True),
    ),
    {
        "": ("The paper does not define its drift. Ours is an offset, a random walk, a gain and white noise.",),
        "cpu": ("Three blocks of width 32, after a stride of four.",),
    },
)
