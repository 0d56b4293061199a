"""An encoder of pairs of functions, in which identifiers and keywords have coordinates of their own."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from matchproof.deep.runner.network import Site
from matchproof.papers.matching.models import pretrained

ROLES = 3


@cache
def _words(name: str, width: int) -> Tensor:
    """The leading principal components of a pretrained model's word embeddings."""
    table = pretrained.model("AutoModel", name).get_input_embeddings().weight.detach().double()
    table = table - table.mean(0)
    reduced = table @ torch.linalg.eigh(table.T @ table)[1][:, -width:]
    return (reduced / reduced.std()).float()


class CodeNetwork(nn.Module):
    """The named model or, with a `shape`, a small BERT over its word embeddings.

    At the site a token's embedding lies in the slot of its role, so identifiers are a block of coordinates (D5).
    """

    def __init__(self, name: str, shape: Mapping[str, int] | None, vocabulary: int) -> None:
        import transformers

        super().__init__()
        self.input = Site()
        self.body: Any
        if shape is None:
            self.body = pretrained.model("AutoModel", name, add_pooling_layer=False)
        else:
            small = transformers.BertConfig(
                vocab_size=vocabulary,
                hidden_size=shape["width"],
                intermediate_size=2 * shape["width"],
                num_hidden_layers=shape["depth"],
                num_attention_heads=2,
                hidden_dropout_prob=0.0,
                attention_probs_dropout_prob=0.0,
                initializer_range=0.1,
            )
            self.body = transformers.BertModel(small, add_pooling_layer=False)
            table = self.body.get_input_embeddings().requires_grad_(False).weight
            table.copy_(_words(name, shape["width"]) if name else torch.randn_like(table))
        self.width: int = self.body.config.hidden_size

    def forward(self, x: Tensor, roles: Tensor) -> Tensor:
        """The mean state of each function. Both inputs are (pairs, 2, tokens), and a role of −1 is padding."""
        slots = (roles.flatten(1)[..., None] == torch.arange(ROLES, device=x.device))[..., None]
        spread = self.body.get_input_embeddings()(x.flatten(1))[:, :, None] * slots
        embedded = (self.input(spread.flatten(2)).view(spread.shape) * slots).sum(2).view(2 * len(x), -1, self.width)
        real = roles.flatten(0, 1) >= 0
        h = self.body(inputs_embeds=embedded, attention_mask=real).last_hidden_state
        return ((h * real[..., None]).sum(1) / real.sum(1, keepdim=True).clamp(min=1)).view(len(x), 2, -1)


class PairHead(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, 2))

    def forward(self, z: Tensor) -> Tensor:
        first, second = z.unbind(1)
        return self.layers(torch.cat([(first - second).abs(), first * second], 1))
