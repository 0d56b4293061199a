"""T7B: a vision transformer under adversarial attack (§8.7, B.13)."""

from matchproof.deep.runner.block import Block, Part
from matchproof.deep.runner.design import BASELINE, STANDARD, Arm, Plan
from matchproof.papers.matching.blocks.shorthand import beats, epochs, equals, smoke, standard
from matchproof.papers.matching.blocks.t2a import SMALL, TINY
from matchproof.papers.matching.tasks.adversarial import AdversarialRobustness, masking

VIT_SMALL = {"patch": 4, "width": 384, "inner": 1536, "depth": 12, "heads": 6}
PLANS = {
    "smoke": smoke(
        size=8, model=TINY, rank=2, estimated=16, validated=20, checked=20, attack_steps=2, training_steps=1
    ),
    "cpu": Plan(
        steps=200,
        shared=1500,
        rate=2e-3,
        tested=600,
        options={"size": 32, "model": SMALL, "rank": 16, "estimated": 512, "validated": 400, "checked": 100}
        | {"attack_steps": 10, "training_steps": 3},
    ),
    "paper": epochs(
        64,
        shared=11,
        batch=1024,
        options={"size": 32, "model": VIT_SMALL, "rank": 16, "estimated": 8192, "validated": 2000, "checked": 2000}
        | {"attack_steps": 20, "training_steps": 7},
    ),
}
ARMS = STANDARD | {
    **BASELINE,
    "gradient-SVD": Arm("penalty", "gradients"),
    "wrong-W at isotropic's weight": Arm("penalty", "wrong", follows="isotropic"),
    "online FGSM": Arm("consistency", "FGSM"),
    "PGD-AT": Arm("replacement", "PGD"),
}
PART = Part("", AdversarialRobustness, PLANS, ARMS, "PGD@4 26.3% → 21.1%", cautions=masking)

BLOCK = Block(
    "T7B",
    "A ViT on CIFAR-10, scored under PGD at a radius of 4/255. Σ has the 16 leading directions of PGD's perturbations "
    "(D7). With a random frame and the leading gradients, that makes the paper's staircase. Each arm is checked for "
    "gradient masking: against one step, another network's attack, random noise, and a smaller and a huge radius.",
    (PART,),
    (
        *standard(PART, "§8.7"),
        beats(PART, "gradient-SVD", "wrong-W", "Table 27"),
        beats(PART, "matched", "gradient-SVD", "Table 27"),
        equals(PART, "wrong-W at isotropic's weight", "isotropic", 0.05, "§4.8, check 1", "D_N/D_S"),
        beats(PART, "PGD-AT", "matched", "§4.8, check 3"),
        beats(PART, "plain, untuned", "PGD-AT", "§4.8, check 3", "clean"),
        beats(PART, "matched", "PGD-AT", "§4.8, check 3", "TDI", lower=True),
        beats(PART, "online FGSM", "plain", "Table 28"),
    ),
    {
        "": (
            "Σ is scaled to the whole energy of an attack. The sweep over its isotropic share is left out.",
            "TDI is read at the class token, and is not averaged over layers.",
        ),
        "cpu": (
            "A ViT of 3 layers and width 64 in place of ViT-Small. PGD takes 10 steps in the test and 3 in training.",
        ),
    },
)
