"""A causal language model, cut into frozen lower layers and upper ones that LoRA tunes."""

import copy
from functools import cache
from typing import Any

from torch import Tensor, nn

from matchproof.deep.runner.network import Site
from matchproof.papers.matching.models import pretrained


@cache
def load(name: str, vocabulary: int, dtype: str) -> Any:
    """The frozen model of this name or, with no name, a tiny one with random weights."""
    import transformers

    if name:
        return pretrained.model("AutoModelForCausalLM", name, dtype=dtype).eval().requires_grad_(False)
    shape = transformers.LlamaConfig(
        vocab_size=vocabulary, hidden_size=16, intermediate_size=32, num_hidden_layers=2, num_attention_heads=2
    )
    return pretrained.stand_in(transformers.LlamaForCausalLM, shape).requires_grad_(False)


def submodel(model: Any, layers: slice, *, normed: bool) -> Any:
    """A model of only these layers, which shares their weights."""
    cut = copy.copy(model.model)
    cut._modules = dict(cut._modules) | {"layers": cut.layers[layers], "norm": cut.norm if normed else nn.Identity()}
    return cut


class Policy(nn.Module):
    """The upper layers. They give the answers' states from (pairs, texts, tokens) of ids or of frozen states."""

    def __init__(self, model: Any, tuned: int | None, rank: int) -> None:
        import peft

        super().__init__()
        upper = submodel(model, slice(-(tuned or 0), None), normed=True)
        # Frozen weights are shared with the cached model, so a 7B model is held once.
        self.body = copy.deepcopy(upper, {id(weight): weight for weight in upper.parameters()})
        if rank:
            targets = ["q_proj", "k_proj", "v_proj", "o_proj", "up_proj", "down_proj"]
            peft.inject_adapter_in_model(
                peft.LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=targets), self.body
            )
        for weight in (weight for weight in self.body.parameters() if weight.requires_grad):
            weight.data = weight.data.float()
        self.input = Site()

    def forward(self, x: Tensor, answer: Tensor) -> Tensor:
        h = x if x.is_floating_point() else self.body.embed_tokens(x)
        dtype = self.body.norm.weight.dtype
        h = self.input(h.flatten(1, 2).float()).view(-1, *h.shape[2:]).to(dtype)
        # Padding comes last, so a causal model needs no mask.
        z = self.body(inputs_embeds=h, use_cache=False).last_hidden_state.view(*answer.shape, -1)
        return z.float() * answer[..., None]
