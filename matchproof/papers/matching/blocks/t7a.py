"""T7A: a language model's preferences under flattery (§8, B.12)."""

from dataclasses import replace

from matchproof.deep.runner.block import Block, Part
from matchproof.deep.runner.design import STANDARD, Arm, Plan
from matchproof.papers.matching.blocks.shorthand import beats, epochs, equals, smoke, standard
from matchproof.papers.matching.tasks.dpo import PreferenceOptimisation
from matchproof.papers.matching.tasks.reward_model import RewardModel

_TINY = smoke(
    model="", dtype="float32", tuned=1, tokens=48, prompts=6, styled=20, rank=2, width=8, lora=2, vocabulary=None
)
_SMALL = {"model": "HuggingFaceTB/SmolLM2-135M-Instruct", "dtype": "float32", "tuned": 1, "tokens": 56}
_SMALL |= {"prompts": 48, "styled": 40, "rank": 128, "width": 128, "lora": 8, "vocabulary": 2048}
_LARGE = _SMALL | {"model": "Qwen/Qwen2.5-7B-Instruct", "dtype": "bfloat16", "tuned": None, "tokens": 96}
_LARGE |= {"prompts": 96, "styled": 96, "width": 512, "lora": 16, "vocabulary": None}
ARMS = STANDARD | {"content-Σ": Arm("penalty", "content")}

REWARD = Part(
    "reward model",
    RewardModel,
    {
        "smoke": _TINY,
        "cpu": epochs(20, shared=1, batch=32, rows=320, tested=160, options=_SMALL),
        "paper": epochs(20, shared=1, batch=32, options=_LARGE),
    },
    ARMS,
    "honest preference 61.5% → 86.5%",
)
DPO = Part(
    "DPO",
    PreferenceOptimisation,
    {
        "smoke": replace(_TINY, shared=0),
        "cpu": Plan(steps=40, batch=8, rate=1e-2, rows=320, tested=160, options=_SMALL),
        "paper": epochs(1, batch=4, rate=5e-5, rows=240, options=_LARGE),
    },
    ARMS | {"untuned": Arm("untrained")},
    "Style TDI 2.408 → 1.836",
    headline="Style TDI",
    lower=True,
)

BLOCK = Block(
    "T7A",
    "A model learns to prefer TruthfulQA's true answers, from pairs in half of which the true answer also flatters. "
    "The test sets a plain true answer against a flattering false one. Σ is the Gram of six style rewrites, of rank "
    "128 with shrinkage 0.1 (D7); content-Σ is that of true less false answers. One part is a reward model on frozen "
    "states, tested on newly worded flattery. The other is DPO with LoRA, tested on the wordings of training.",
    (REWARD, DPO),
    (
        *standard(REWARD, "§8.7"),
        beats(REWARD, "matched", "isotropic", "B.12", "content/style ratio"),
        beats(REWARD, "matched", "content-Σ", "B.12", "content/style ratio"),
        *standard(DPO, "§8.7"),
        beats(DPO, "matched", "content-Σ", "Table 26"),
        beats(DPO, "untuned", "plain", "Table 26"),
        equals(DPO, "matched", "untuned", 0.05, "Table 26"),
    ),
    {
        "": (
            "The paper's rewrites and probes are not published. Ours are model-written templates, and the link between "
            "flattery and preference in training is put there by us.",
            "Under DPO, Σ is estimated and acts where the tuned layers begin.",
        ),
        "cpu": (
            "SmolLM2-135M in place of Qwen2.5-7B, with 48 prompts for Σ. LoRA tunes only its last layer, and an "
            "answer's token competes only with the 2,048 commonest.",
        ),
    },
    seeds=3,
)
