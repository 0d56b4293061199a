"""Whisper, with a site before the last layer of its encoder."""

import copy
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from matchproof.deep.runner.network import Site
from matchproof.papers.matching.models import pretrained


@cache
def load(name: str, vocabulary: int) -> Any:
    """The model of this name or, with no name, a tiny one with random weights."""
    import transformers

    if name:
        return pretrained.model("WhisperModel", name).eval()
    sizes = {"layers": 2, "attention_heads": 2, "ffn_dim": 32}
    sides = {f"{side}_{key}": size for side in ("encoder", "decoder") for key, size in sizes.items()}
    tokens = {f"{key}_token_id": vocabulary - 1 for key in ("pad", "bos", "eos", "decoder_start")}
    shape = transformers.WhisperConfig(vocab_size=vocabulary, d_model=16, **sides, **tokens)
    return pretrained.stand_in(transformers.WhisperModel, shape)


def _through(layer: Any, h: Tensor) -> Tensor:
    """The layer's output. In transformers 5.0 a layer also returns its attention."""
    return out[0] if isinstance(out := layer(h, None), tuple) else out


def lower_layers(encoder: Any, mel: Tensor, pooling: int) -> Tensor:
    """The input of the last layer. Unlike Whisper's own forward pass, this takes clips shorter than 30 seconds."""
    h = nn.functional.gelu(encoder.conv2(nn.functional.gelu(encoder.conv1(mel)))).mT
    h = h + encoder.embed_positions.weight[: h.shape[1]]
    for layer in encoder.layers[:-1]:
        h = _through(layer, h)
    return nn.functional.avg_pool1d(h.mT, pooling).mT


class Encoder(nn.Module):
    """The part of the encoder that trains. It takes the spectrogram or, if `frozen`, what `lower_layers` gives."""

    def __init__(self, encoder: Any, *, frozen: bool) -> None:
        super().__init__()
        self.whole, self.input = None if frozen else copy.deepcopy(encoder), Site()
        self.last = copy.deepcopy(encoder.layers[-1]) if self.whole is None else self.whole.layers[-1]
        self.norm = copy.deepcopy(encoder.layer_norm) if self.whole is None else self.whole.layer_norm
        if self.whole is not None:
            # Whisper's positions are fixed sinusoids, but loading a checkpoint marks them as trainable.
            self.whole.embed_positions.requires_grad_(False)

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(_through(self.last, self.input(x if self.whole is None else lower_layers(self.whole, x, 1))))


class Decoder(nn.Module):
    """The decoder. If `frozen`, it can say only the `allowed` tokens, each with a bias that trains."""

    allowed: Tensor

    def __init__(self, decoder: Any, allowed: Tensor, *, frozen: bool) -> None:
        super().__init__()
        self.decoder = decoder.requires_grad_(False) if frozen else copy.deepcopy(decoder).requires_grad_()
        self.register_buffer("allowed", allowed, persistent=False)
        self.bias = nn.Parameter(torch.zeros(len(allowed)))

    def logits(self, h: Tensor) -> Tensor:
        return h @ self.decoder.embed_tokens.weight[self.allowed].T + self.bias

    def forward(self, z: Tensor, tokens: Tensor) -> Tensor:
        return self.logits(self.decoder(tokens, encoder_hidden_states=z, use_cache=False).last_hidden_state)

    def greedy(self, z: Tensor, prompt: Tensor, end: int, longest: int) -> Tensor:
        tokens, ended = prompt.expand(len(z), -1), torch.zeros(len(z), 1, dtype=torch.bool, device=z.device)
        while tokens.shape[1] < len(prompt) + longest and not ended.all():
            h = self.decoder(tokens, encoder_hidden_states=z, use_cache=False).last_hidden_state[:, -1:]
            following = self.allowed[self.logits(h).argmax(-1)].masked_fill(ended, end)
            tokens, ended = torch.cat([tokens, following], 1), ended | (following == end)
        return tokens[:, len(prompt) :]
