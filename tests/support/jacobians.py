"""The penalty by automatic differentiation, with no finite difference and no probe."""

from unittest.mock import patch

import torch
from torch import nn


def _layer_norm(x, shape, weight, bias, eps):
    variance, mean = torch.var_mean(x, -1, correction=0, keepdim=True)
    return (x - mean) / (variance + eps).sqrt() * weight + bias


# The gradient below is a third derivative, which torch's fused layer norm gets wrong.
@patch("torch.nn.functional.layer_norm", _layer_norm)
def exact_drift(function, x, factor):
    """The mean over rows of ‖J·W‖², with its gradient. `function` must treat rows apart and be repeatable."""
    total = 0
    for column in torch.as_tensor(factor, dtype=x.dtype, device=x.device).T:
        tangent = column.view(1, *x.shape[1:]).expand_as(x)
        total = total + torch.autograd.functional.jvp(function, x, tangent, create_graph=True)[1].square().sum()
    return total / len(x)


def with_statistics_of(x, encoder):
    """The network with each BatchNorm held at the statistics of x, which depend on the weights."""

    def function(y):
        clean = x
        for layer in encoder:
            if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
                var, mean = torch.var_mean(clean, [0, *range(2, clean.ndim)], correction=0, keepdim=True)
                scale, shift = layer.weight.view_as(mean) / (var + layer.eps).sqrt(), layer.bias.view_as(mean)
                clean, y = (clean - mean) * scale + shift, (y - mean) * scale + shift
            else:
                clean, y = layer(clean), layer(y)
        return y

    return function


def repeatable(function, seed):
    """With the same dropout masks at each call."""

    def run(*args, **kwargs):
        torch.manual_seed(seed)
        return function(*args, **kwargs)

    return run


def gradient(value, model):
    parameters = [p for p in model.parameters() if p.requires_grad]
    found = torch.autograd.grad(value, parameters, allow_unused=True, materialize_grads=True)
    return torch.cat([slope.flatten() for slope in found])


def is_near(found, expected, share):
    return bool((found - expected).norm() <= share * expected.norm()) and bool(expected.norm() > 0)
