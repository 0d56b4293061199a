"""ResNets: whole, with a decoder for each kind of dense task, or frozen, under a small network that trains."""

import re
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from matchproof.deep.runner.network import Site
from matchproof.papers.matching.models import pretrained

RESNET_18, RESNET_50 = "timm/resnet18.a1_in1k", "microsoft/resnet-50"
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
# From timm's names to transformers'. timm itself needs torchvision.
_NAMES: tuple[tuple[str, Any], ...] = (
    (r"^conv1", "embedder.embedder.convolution"),
    (r"^bn1", "embedder.embedder.normalization"),
    (r"^layer(\d)", lambda found: f"encoder.stages.{int(found[1]) - 1}.layers"),
    (r"conv(\d)", lambda found: f"layer.{int(found[1]) - 1}.convolution"),
    (r"bn(\d)", lambda found: f"layer.{int(found[1]) - 1}.normalization"),
    (r"downsample\.0", "shortcut.convolution"),
    (r"downsample\.1", "shortcut.normalization"),
)


def backbone(model: str | Sequence[int]) -> Any:
    """The ResNet of this name on the hub, or a new one of these widths with one block to a stage."""
    from transformers import ResNetConfig, ResNetModel

    def new(widths: Sequence[int], depth: int) -> Any:
        depths = [depth] * len(widths)
        shape = ResNetConfig(embedding_size=widths[0], hidden_sizes=list(widths), depths=depths, layer_type="basic")
        return ResNetModel(shape)

    if not isinstance(model, str):
        return new(model, 1)
    if model != RESNET_18:
        return pretrained.model("ResNetModel", model)
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    with pretrained.fetching(model):
        weights = load_file(hf_hub_download(model, "model.safetensors"))
    for old, name in _NAMES:
        weights = {re.sub(old, name, key): tensor for key, tensor in weights.items() if not key.startswith("fc.")}
    body = new((64, 128, 256, 512), 2)
    body.load_state_dict(weights)
    return body


def resized(x: Tensor, size: Sequence[int]) -> Tensor:
    return x if x.shape[-2:] == tuple(size) else functional.interpolate(x, tuple(size), mode="bilinear")


def _layer(before: int, after: int, kernel: int = 3, dilation: int = 1) -> nn.Module:
    convolution = nn.Conv2d(before, after, kernel, padding="same", dilation=dilation, bias=False)
    return nn.Sequential(convolution, nn.GroupNorm(4, after), nn.ReLU())


class Stages(nn.Module):
    """A backbone that gives each stage's output. A `fine` stem keeps the resolution of small images."""

    def __init__(self, model: str | Sequence[int], *, fine: bool = False, dilated: bool = False) -> None:
        super().__init__()
        body = backbone(model)
        self.widths: list[int] = list(body.config.hidden_sizes)
        self.input, self.stem, self.stages = Site(), body.embedder, body.encoder.stages
        self.after = nn.ModuleList(Site() for _ in self.stages)
        if fine:
            self.stem.pooler = nn.Identity()
        for stage, rate in zip(self.stages[2:], (2, 4), strict=True) if dilated else ():
            for layer in (layer for layer in stage.modules() if isinstance(layer, nn.Conv2d)):
                layer.stride = (1, 1)
                if layer.kernel_size == (3, 3):
                    layer.dilation = layer.padding = (rate, rate)

    def forward(self, x: Tensor) -> list[Tensor]:
        mean, deviation = (x.new_tensor(values).view(3, 1, 1) for values in (_MEAN, _DEVIATION))
        x, found = self.stem((self.input(x) - mean) / deviation), []
        for stage, site in zip(self.stages, self.after, strict=True):
            found.append(x := site(stage(x)))
        return found


class ResNet(nn.Module):
    """A backbone under a `decoder`: "pool", "upsampling", "u-net" (the same with skips), or DeepLabV3's "pyramid"."""

    def __init__(self, model: str | Sequence[int], decoder: str, *, fine: bool = False) -> None:
        super().__init__()
        self.body, self.decoder = Stages(model, fine=fine, dilated=decoder == "pyramid"), decoder
        *skips, last = self.body.widths
        self.width = last if decoder == "pool" else min(last, 256)
        self.layers = nn.ModuleList()
        if decoder == "pyramid":
            self.layers.extend(_layer(last, self.width, *shape) for shape in ((1, 1), (3, 12), (3, 24), (3, 36)))
            self.overall, self.merge = nn.Conv2d(last, self.width, 1), _layer(5 * self.width, self.width, 1)
        elif decoder != "pool":
            for skip in reversed(skips):
                self.layers.append(_layer(last + skip * (decoder == "u-net"), last := self.width))

    def forward(self, x: Tensor) -> Tensor:
        *skips, z = self.body(x)
        if self.decoder == "pool":
            return z.mean((2, 3))
        if self.decoder == "pyramid":
            parts = [layer(z) for layer in self.layers]
            overall = self.overall(z.mean((2, 3), keepdim=True)).relu().expand_as(parts[0])
            return self.merge(torch.cat([*parts, overall], 1))
        for layer, skip in zip(self.layers, reversed(skips), strict=True):
            z = resized(z, skip.shape[-2:])
            z = layer(torch.cat([z, skip], 1) if self.decoder == "u-net" else z)
        return z


class TopLayers(nn.Module):
    """What trains above frozen features."""

    def __init__(self, channels: int, width: int, *, pooled: bool) -> None:
        super().__init__()
        self.width, self.pooled = width, pooled
        self.input, self.lower = Site(), nn.Sequential(_layer(channels, width, 1), _layer(width, width))
        self.middle, self.upper = Site(), _layer(width, width, dilation=1 if pooled else 2)

    def forward(self, x: Tensor) -> Tensor:
        z = self.upper(self.middle(self.lower(self.input(x))))
        return z.mean((2, 3)) if self.pooled else z
