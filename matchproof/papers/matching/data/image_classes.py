"""The loaders of images with one class each, and invented data of that kind."""

import numpy as np

from matchproof.deep.runner.splits import INVENTED, Domains, Splits
from matchproof.papers.matching.data.chest_xrays import chest
from matchproof.papers.matching.data.cifar10 import cifar
from matchproof.papers.matching.data.image_decoding import Size
from matchproof.papers.matching.data.image_domains import office, sketches
from matchproof.papers.matching.data.imagenet import imagenet, imagenet_c
from matchproof.papers.matching.data.labelled_images import Labelled
from matchproof.papers.matching.data.lazy_rows import Stack
from matchproof.papers.matching.data.mnist import grey

__all__ = [
    "Labelled",
    "chest",
    "cifar",
    "grey",
    "imagenet",
    "imagenet_c",
    "invented",
    "invented_domains",
    "office",
    "sketches",
]


def invented(size: Size) -> Splits[Labelled]:
    """The class is the brightest channel, and also the brightest third, so that it shows in grey too."""
    return _invented(size, seed=0, gain=1, offset=0)


def invented_domains(size: Size) -> Domains[Labelled]:
    """The target is paler."""
    return Domains(invented(size), _invented(size, seed=1, gain=0.6, offset=90), INVENTED)


def _invented(size: Size, seed: int, gain: float, offset: float) -> Splits[Labelled]:
    random = np.random.RandomState(seed)
    thirds = np.arange(size[0]) * 3 // size[0]

    def part(count: int) -> Labelled:
        labels = random.permutation(np.arange(count, dtype=np.int64) % 3)
        images = random.uniform(0, 100, (count, 3, *size))
        images += 90 * (labels[:, None] == np.arange(3))[:, :, None, None]
        images += 60 * (labels[:, None] == thirds)[:, None, :, None]
        return Labelled(Stack((gain * images + offset).astype(np.uint8)), labels, ("red", "green", "blue"))

    return Splits(part(48), part(24), part(24), INVENTED)
