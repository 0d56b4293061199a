"""A vision transformer, read at its class token."""

from collections.abc import Mapping
from typing import Any

from torch import Tensor, nn

from matchproof.deep.runner.network import Site
from matchproof.papers.matching.models import pretrained


class ViT(nn.Module):
    """The ViT of this name on the hub, or a new one of this patch size, width, depth and number of heads."""

    def __init__(self, model: str | Mapping[str, int], size: int) -> None:
        import transformers

        super().__init__()
        self.input = Site()
        self.body: Any
        if isinstance(model, str):
            self.body = pretrained.model("ViTModel", model, add_pooling_layer=False)
        else:
            shape = transformers.ViTConfig(
                image_size=size,
                patch_size=model["patch"],
                hidden_size=model["width"],
                intermediate_size=model["inner"],
                num_hidden_layers=model["depth"],
                num_attention_heads=model["heads"],
                initializer_range=0.05,
            )
            self.body = transformers.ViTModel(shape, add_pooling_layer=False)
        self.width: int = self.body.config.hidden_size

    def forward(self, x: Tensor) -> Tensor:
        return self.body(2 * self.input(x) - 1).last_hidden_state[:, 0]
