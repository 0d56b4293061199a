"""The estimators that run a model, against closed forms."""

import copy
import math
import pickle
import re
import runpy

import numpy as np
import pytest
from places import ROOT

from matchproof import InputError
from matchproof.estimators import Pairs

torch = pytest.importorskip("torch", reason="needs the deep extra")
from torch import nn

from matchproof.deep import Attacks, Gradients, LayerGrams, Penalty

X, SHIFTED = torch.randn(2, 24, 2, 4, 4, generator=torch.Generator().manual_seed(0))
Y = torch.arange(24) % 3


@pytest.fixture
def model():
    torch.manual_seed(0)
    layers = nn.Conv2d(2, 3, 3), nn.BatchNorm2d(3), nn.ReLU(inplace=True), nn.Flatten(), nn.Dropout(), nn.Linear(12, 3)
    return nn.Sequential(*layers)


def assert_moment(nuisance, deltas):
    rows = deltas.detach().double().flatten(1).numpy()
    assert nuisance.factor @ nuisance.factor.T == pytest.approx(rows.T @ rows / len(rows), rel=1e-4, abs=1e-6)


def test_each_layer_gets_its_own_moment_and_the_penalty_takes_them(model):
    first, second = (
        LayerGrams(model, ["1", "5"], rank=12).update(X[k], SHIFTED[k]) for k in (slice(5), slice(5, None))
    )
    found = first.merge(pickle.loads(pickle.dumps(second.summary))).nuisance()
    pooled = LayerGrams(model, "1", pooled=True).update(X, SHIFTED).nuisance()
    model.eval()
    assert_moment(found["1"], model[:2](SHIFTED) - model[:2](X))
    assert_moment(found["5"], model(SHIFTED) - model(X))
    assert_moment(pooled["1"], (model[:2](SHIFTED) - model[:2](X)).mean((2, 3)))
    assert Penalty(model, found)(X)[1] > 0 and Penalty(model, pooled, positions="shared")(X)[1] > 0


def test_aligning_classes_keeps_the_label_out_of_the_nuisance():
    identity, centres, shift = nn.Sequential(nn.Identity()), 9 * torch.eye(4)[:3], torch.eye(4)[3]
    other = Y.flip(0)[:20]
    source, target = centres[Y], centres[other] + shift
    for options in ({}, {"class_means": True}):
        named = LayerGrams(identity, "0", **options).update(source, target, source_labels=Y, target_labels=other)
        carried = LayerGrams(identity, "0", **options).update([source, Y], (target, other))
        for estimator in (named, carried):
            assert_moment(estimator.nuisance()["0"], shift[None])
    assert LayerGrams(identity, "0").update(source[:20], target).nuisance()["0"].trace > 50


def test_padding_does_not_reach_a_pooled_layer():
    class Reader(nn.Module):
        def __init__(self):
            super().__init__()
            self.words = nn.Embedding(9, 3)

        def forward(self, input_ids, attention_mask):
            return {"states": self.words(input_ids)}

    reader, short, long = Reader(), torch.tensor([[1, 2], [3, 4]]), torch.tensor([[5, 8, 8], [6, 7, 8]])
    source, target = ({"input_ids": ids, "attention_mask": ids != 8} for ids in (short, long))
    found, e = LayerGrams(reader, "words", pooled=True).update(source, target).nuisance(), reader.words.weight
    assert_moment(found["words"], torch.stack([e[5] - e[1:3].mean(0), e[6:8].mean(0) - e[3:5].mean(0)]))
    with pytest.raises(InputError, match="pooled=True"):
        LayerGrams(reader, "words").update(source, target)


@pytest.mark.parametrize("loss", [None, nn.CrossEntropyLoss()], ids=["each", "mean"])
def test_gradients_are_those_of_each_samples_own_loss(loss):
    linear, x = nn.Linear(32, 3), X.flatten(1)
    found = Gradients(linear, loss=loss).update(x[:5].numpy(), Y[:5].tolist()).update(x[5:], Y[5:]).nuisance()
    assert_moment(found, (linear(x).softmax(1) - torch.eye(3)[Y]) @ linear.weight)


@pytest.mark.parametrize("norm", [2, math.inf])
def test_an_attack_on_a_linear_model_reaches_the_known_worst_case(norm):
    linear, x, y = nn.Linear(32, 2), X.flatten(1), Y % 2
    away = (linear.weight[1 - y] - linear.weight[y]).detach()
    worst = 0.1 * (away / away.norm(dim=1, keepdim=True) if norm == 2 else away.sign())
    attacks = Attacks(linear, epsilon=0.1, norm=norm, rank=1)
    assert torch.allclose(attacks.deltas(x, y), worst, atol=1e-6)
    assert_moment(attacks.update(x, y).nuisance(), worst)
    inside = x.clamp(0, 1)
    moved = inside + Attacks(linear, epsilon=0.1, norm=norm, bounds=(0, 1)).deltas(inside, y)
    assert moved.min() > -1e-6 and moved.max() < 1 + 1e-6 and not torch.equal(moved, inside)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_the_model_is_left_as_it_was(model, dtype):
    model.to(dtype)[1].eval()
    before, state = copy.deepcopy(model), torch.get_rng_state()
    with torch.inference_mode():
        Attacks(model, epsilon=0.1, steps=2).update(X.clone(), Y.clone()).nuisance()
    LayerGrams(model.train(), "2").update(X, SHIFTED).nuisance()
    assert all(map(torch.equal, model.state_dict().values(), before.state_dict().values()))
    assert all(p.grad is None and p.dtype == dtype for p in model.parameters())
    assert all(m.training and not m._forward_hooks for m in model.modules())
    assert torch.equal(state, torch.get_rng_state())


def test_tensors_of_any_precision_stream_like_arrays():
    half = X.bfloat16().requires_grad_()
    assert_moment(Pairs().update(half, np.zeros(X.shape)).nuisance(), half)


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda m: LayerGrams(m, "9"), "no layer '9'"),
        (lambda m: LayerGrams(m, "1").update(X, SHIFTED[1:]), "24 sources and 23 targets"),
        (lambda m: LayerGrams(m, "1").update(X, SHIFTED, source_labels=Y), "both source_labels and target_labels"),
        (lambda m: LayerGrams(m, "1").update(X, X).nuisance(), "layer '1': every delta is zero"),
        (lambda m: LayerGrams(m, "1").update(X, X * math.nan), "NaN"),
        (lambda m: LayerGrams(nn.Sequential(m[2], m[2]), "0").update(X, SHIFTED), "ran 2 times"),
        (lambda m: Gradients(nn.Embedding(3, 2)).update(Y[:, None], Y), "embeddings"),
        (lambda m: Gradients(m).update(X, Y[1:]), "24 samples"),
        (lambda m: Gradients(m).update(X, Y + 1), "number the classes from 0"),
        (lambda m: Gradients(m).update(X, Y / 2), "pass loss="),
        (lambda m: Attacks(m, epsilon=0.1, bounds=(0, 1)).update(X, Y), "outside the bounds"),
        (lambda m: Attacks(m, epsilon=-1), "epsilon"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_named(model, attempt, cause):
    with pytest.raises(InputError, match=cause):
        attempt(model)


def test_the_examples_in_the_manual_run(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs" / "estimating.md").read_text(encoding="utf-8")
    first, second = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert runpy.run_path(str(write(first, "arrays.py")))["estimator"].samples == 600
    assert runpy.run_path(str(write(second, "layers.py")))["grams"].samples == 64
