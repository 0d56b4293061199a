"""The paper's thirteen experiments. Each is a module with a BLOCK."""

from pathlib import Path

from matchproof.deep.runner.block import Block, Location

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


def locate(name: str) -> Location:
    code = tuple(Path(__file__).parents[1] / folder for folder in ("data", "models", "tasks"))
    return Location(name, f"{__name__}.{name.lower()}", code)


def load(name: str) -> Block:
    return locate(name).load()
