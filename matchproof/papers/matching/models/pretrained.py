"""Fetches models from the Hugging Face hub, or from its cache. Only safetensors are read."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from matchproof.errors import InputError, first_line


@contextmanager
def fetching(name: str) -> Iterator[None]:
    """Keeps a download quiet, and turns its failure into an InputError."""
    import huggingface_hub
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    huggingface_hub.utils.disable_progress_bars()
    try:
        yield
    except Exception as error:
        cause = first_line(error)[:160]
        raise InputError(
            f"the model {name} could not be loaded ({cause}). Fetch it with: hf download {name}. "
            "On a machine with no network, copy that cache and point HF_HOME at it"
        ) from None


def model(kind: str, name: str, **options: Any) -> Any:
    """The named model as the class `kind` of transformers, in single precision unless a `dtype` is given."""
    import transformers

    with fetching(name):
        return getattr(transformers, kind).from_pretrained(name, use_safetensors=True, **{"dtype": "float32"} | options)


def stand_in(kind: Any, config: Any) -> Any:
    """A model with random weights, the same at every call, in place of a pretrained one."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        return kind(config).eval()


def tokenizer(name: str, **options: Any) -> Any:
    """The named model's tokenizer or, with no name, one that makes a token of each byte and needs no download."""
    import transformers

    if name:
        with fetching(name):
            return transformers.AutoTokenizer.from_pretrained(name, **options)
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers

    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    bytewise = Tokenizer(models.BPE({letter: k for k, letter in enumerate(alphabet)}, []))
    bytewise.pre_tokenizer, bytewise.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    return transformers.PreTrainedTokenizerFast(tokenizer_object=bytewise, eos_token="<end>", pad_token="<end>")
