"""Experiments. Each of the thirteen is a module with a BLOCK. `digits` is built in, and needs no run folder."""

from importlib import import_module

from matchproof.deep.runner.design import Block

THIRTEEN = {
    "T1": "classical models under a subspace nuisance",
    "T2A": "a vision transformer under noise and unseen corruptions",
    "T2B": "chest X-rays under acquisition noise",
    "T3A": "human pose under occlusion",
    "T3B": "depth under changes of light",
    "T4A": "from photographs to sketches",
    "T4B": "segmentation of rare classes in another domain",
    "T5A": "molecules under noise in the atoms' positions",
    "T5B": "code clones under renamed identifiers",
    "T6A": "speech recognition across accents",
    "T6B": "activity recognition under sensor drift",
    "T7A": "a language model's preferences under flattery",
    "T7B": "a vision transformer under adversarial attack",
}
BLOCKS = {"digits": "scikit-learn's digits under a low-rank drift that is estimated from pairs"} | THIRTEEN
SCALES = ("smoke", "cpu", "paper")
SEEDS = 8


def load(name: str) -> Block:
    return import_module(f"{__name__}.{name.lower()}").BLOCK
