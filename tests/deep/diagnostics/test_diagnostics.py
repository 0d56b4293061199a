"""The diagnostics, against closed forms and exact Jacobians; their intervals; and the model afterwards."""

import copy
import runpy
from itertools import combinations

import numpy as np
import pytest
from manual import blocks
from places import ROOT

from matchproof import InputError, Nuisance

torch = pytest.importorskip("torch", reason="needs the deep extra")

from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from matchproof.deep import (
    class_layout_tdi,
    deployment_drift,
    directional_drift,
    jacobian_norm,
    style_tdi,
    trajectory_tdi,
)
from matchproof.deep.diagnostics import clusters
from matchproof.deep.diagnostics.moments import Moments


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    torch.set_num_threads(1)


class Function(nn.Module):
    def __init__(self, function, *modules):
        super().__init__()
        self.function, self.parts = function, nn.ModuleList(modules)

    def forward(self, x):
        return self.function(x, *self.parts)


class Tokens(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(20, 4)
        self.body = nn.TransformerEncoder(nn.TransformerEncoderLayer(4, 2, 8, batch_first=True), 1)

    def forward(self, input_ids, attention_mask=None):
        padding = None if attention_mask is None else attention_mask == 0
        return {"hidden": self.body(self.embed(input_ids), src_key_padding_mask=padding), "note": "text"}


def jacobians(function, x):
    return [torch.autograd.functional.jacobian(function, row[None]).reshape(-1, row.numel()) for row in x]


def linearised(matrices, sigma):
    return np.mean([(j.T @ j @ sigma).trace().item() for j in matrices])


def all_six(encoder, data, d, **options):
    nuisance, read = Nuisance.from_factor(np.eye(d)[:, :1]), {k: v for k, v in options.items() if k == "output"}
    positions = {"positions": "shared"} if "at" in options else {}
    return [
        trajectory_tdi(encoder, data, **options),
        directional_drift(encoder, data, nuisance, **options, **positions).ratio,
        deployment_drift(encoder, data, nuisance, **options, **positions).ratio,
        jacobian_norm(encoder, data, **options).mean,
        class_layout_tdi(encoder, data, **read).mean,
        style_tdi(encoder, data, **read).mean,
    ]


NETWORKS = {
    "cnn": (lambda: nn.Sequential(nn.Conv2d(3, 4, 2), nn.BatchNorm2d(4), nn.ReLU(True), nn.Dropout()), (3, 2, 2)),
    "attention": (lambda: nn.TransformerEncoderLayer(4, 2, 8, batch_first=True), (3, 4)),
    "lstm": (lambda: nn.LSTM(4, 3, batch_first=True), (3, 4)),
}


@pytest.mark.parametrize("network", NETWORKS)
def test_they_agree_with_the_exact_jacobian(network):
    build, shape = NETWORKS[network]
    encoder, x, w = build(), torch.randn(4, *shape), 1e-3 * torch.randn(12, 2)
    twin = copy.deepcopy(encoder).eval()
    function = (lambda x: twin(x)[0]) if network == "lstm" else twin
    exact, nuisance = jacobians(function, x), Nuisance.from_factor(w, diagonal=1e-6)
    square, expected = linearised(exact, torch.eye(12)), linearised(exact, w @ w.T + 1e-6 * torch.eye(12))
    assert jacobian_norm(encoder, x, probes=12).mean ** 2 == pytest.approx(square, rel=1e-4)
    assert deployment_drift(encoder, x, nuisance, probes=12).linearised == pytest.approx(expected, rel=1e-4)
    many = x.repeat_interleave(500, 0)
    assert jacobian_norm(encoder, many, probes=2).mean ** 2 == pytest.approx(square, rel=0.05)
    drift = deployment_drift(encoder, many, nuisance, probes=3)
    assert (drift.actual, drift.linearised) == pytest.approx((expected, expected), rel=0.06)
    tdi = trajectory_tdi(encoder, many, sigma=1e-3, layers=[""])
    assert tdi == pytest.approx(1e-6 * square / function(x).square().flatten(1).sum(1).mean().item(), rel=0.05)


def test_the_linearisation_is_seen_to_fail():
    # (x + n)² − x² = 2xn + n², so D_Q = 4s² + 3s⁴ at x = 1, against 4s².
    drift = deployment_drift(Function(torch.square), torch.ones(5000, 1), Nuisance.isotropic(1, variance=4))
    assert drift.linearised == pytest.approx(16)
    assert 2 < drift.intervals["ratio"].low < 4 < drift.intervals["ratio"].high


@pytest.mark.parametrize("positions", ["shared", "independent"])
def test_tokens_are_displaced_at_their_embeddings_and_padding_is_ignored(positions):
    model, ids, w = Tokens().eval(), torch.randint(20, (2, 3)), 1e-2 * torch.randn(4, 1)
    padded = {"input_ids": nn.functional.pad(ids, (0, 2)), "attention_mask": torch.tensor([[1, 1, 1, 0, 0]] * 2)}
    exact = jacobians(model.body, model.embed(ids).detach())
    sigma = torch.kron(torch.ones(3, 3) if positions == "shared" else torch.eye(3), w @ w.T)
    many = {key: value.repeat(250, 1) for key, value in padded.items()}
    drift = deployment_drift(model, many, Nuisance.from_factor(w), at="embed", positions=positions, probes=20)
    assert drift.linearised == pytest.approx(linearised(exact, sigma), rel=1e-3)
    assert drift.ratio == pytest.approx(1, rel=0.05)
    ids = torch.randint(20, (6, 3))
    padded = {"input_ids": nn.functional.pad(ids, (0, 2)), "attention_mask": torch.tensor([[1, 1, 1, 0, 0]] * 6)}
    pooled = class_layout_tdi(model, ids, list("aaabbb"), output=lambda out: out["hidden"].mean(1))
    assert class_layout_tdi(model, padded, list("aaabbb")).mean == pytest.approx(pooled.mean, rel=1e-4)


def test_a_hugging_face_model():
    transformers = pytest.importorskip("transformers", reason="needs transformers")
    sizes = {"vocab_size": 20, "hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    model = transformers.BertForSequenceClassification(transformers.BertConfig(**sizes, intermediate_size=8))
    ids, at = torch.randint(1, 20, (6, 3)), "bert.embeddings.word_embeddings"
    batch = transformers.BatchEncoding({"input_ids": ids, "attention_mask": ids * 0 + 1, "labels": torch.arange(6) % 2})
    assert np.isfinite(all_six(model, [batch], 8, at=at)).all()
    found = jacobian_norm(model, batch, at=at).mean
    exact = jacobians(lambda e: model.eval()(inputs_embeds=e).logits, model.get_submodule(at)(ids).detach())
    assert found**2 == pytest.approx(linearised(exact, torch.eye(24)), rel=1e-3)


def test_every_form_of_the_data_gives_the_same_value():
    encoder, x, y = nn.Sequential(nn.Linear(3, 2), nn.Tanh()), torch.randn(600, 3), torch.arange(600) % 4
    rows, expected = TensorDataset(x, y), jacobian_norm(encoder, x)
    forms = [
        x.double().numpy(),
        x.split(7),
        iter(x.split(99)),
        (x.numpy(), y.numpy()),
        rows,
        DataLoader(rows, 64, shuffle=True),
    ]
    for data in [*forms, [{"input": x, "label": y, "name": "unused"}]]:
        assert vars(jacobian_norm(encoder, data)) == pytest.approx(vars(expected), rel=1e-5)
    layout = vars(class_layout_tdi(encoder, x, y.numpy()))
    for data in [(x, y), [x, y], rows, DataLoader(rows, 64), [{"input": x, "label": y}]]:
        assert vars(class_layout_tdi(encoder, data)) == pytest.approx(layout, rel=1e-5)
    pair, other = nn.Bilinear(3, 3, 1, bias=False), torch.randn(600, 3)
    exact = (other @ pair.weight[0].T).square().sum(1).mean().sqrt().item()
    for data in [(x, other), DataLoader(TensorDataset(x, other, y), 64)]:
        assert jacobian_norm(pair, data).mean == pytest.approx(exact, rel=1e-5)


def test_the_released_results_keep_their_form():
    encoder, x = nn.Linear(3, 3), torch.randn(9, 3)
    assert type(trajectory_tdi(encoder, x[:1])) is float
    assert trajectory_tdi(encoder, x, interval=True).mean == trajectory_tdi(encoder, x)
    drift = directional_drift(encoder, x, Nuisance.from_factor([1, 0, 0]))
    assert drift.ratio == drift.nuisance / drift.signal == pytest.approx(drift.intervals["ratio"].mean)


def test_layout_is_equation_seven():
    x, labels = torch.randn(12, 3), [0] * 3 + [1] * 4 + [2] * 5
    groups = nn.functional.normalize(x).split([3, 4, 5])
    within = np.mean([np.mean([(a - b).norm() for a, b in combinations(group, 2)]) for group in groups])
    between = np.mean([(a.mean(0) - b.mean(0)).norm() for a, b in combinations(groups, 2)])
    for index in (class_layout_tdi, style_tdi):
        assert index(nn.Identity(), x * torch.rand(12, 1), labels).mean == pytest.approx(within / between, rel=1e-5)
        assert np.isnan(index(nn.Identity(), torch.ones(12, 3), labels).mean)


def test_a_long_sorted_stream_is_sampled_evenly_in_bounded_memory():
    sample = clusters.Sample(200, 5, 0)
    for k in range(20_000):
        sample.add(k % 10, np.array([k]))
    assert [len(rows) for rows in sample.rows.values()] == [200] * 5
    assert set(sample.seen.values()) == {2000}
    assert np.mean(list(sample.rows.values())) == pytest.approx(10_000, rel=0.06)


def coverage(intervals, truth):
    return np.mean([truth in interval for interval in intervals])


@pytest.mark.slow
def test_the_intervals_of_drifts_cover():
    # φ(x) = (x₁²/2, x₂) on normal inputs: E‖J‖² = 2, E‖φ‖² = 7/4, and the probes have length σ√2.
    encoder, nuisance = Function(lambda x: torch.stack([x[:, 0] ** 2 / 2, x[:, 1]], 1)), Nuisance.from_factor([1, 0])
    truths, found = [1e-4 * 8 / 7, (2 / np.pi) ** 0.5, 2**0.5, 1 + 3 / 4], []
    for seed in range(150):
        x, options = torch.randn(200, 2), {"seed": seed, "probes": 1}
        found.append(
            [
                trajectory_tdi(encoder, x, interval=True, **options),
                directional_drift(encoder, x, nuisance, **options).intervals["ratio"],
                jacobian_norm(encoder, x, **options),
                deployment_drift(encoder, x, nuisance, seed=seed, probes=2).intervals["ratio"],
            ]
        )
    for intervals, truth in zip(zip(*found, strict=True), truths, strict=True):
        assert 0.89 < coverage(intervals, truth) < 0.99


@pytest.mark.parametrize("spread", [0.1, 0.6])
def test_the_intervals_of_layouts_cover(spread):
    rng = np.random.default_rng(0)

    def groups(centres, members):
        rows = centres[:, None] + spread * rng.normal(size=(len(centres), members, 10))
        return list(rows / np.linalg.norm(rows, axis=2, keepdims=True))

    truth = clusters.over_members(groups(np.eye(10)[:3], 1500)).mean
    assert 0.92 < coverage((clusters.over_members(groups(np.eye(10)[:3], 30)) for _ in range(300)), truth) < 0.995
    truth = clusters.over_groups(groups(rng.normal(size=(2000, 10)), 6)).mean
    assert (
        0.9 < coverage((clusters.over_groups(groups(rng.normal(size=(24, 10)), 6)) for _ in range(200)), truth) < 0.99
    )


def test_the_interval_allows_for_centroids_that_are_mostly_noise():
    # Two classes at ±e₁ in 64 dimensions. Twenty rows put the index far below its true value.
    rng, centres = np.random.default_rng(0), np.eye(64)[0] * np.array([0.7, -0.7])[:, None, None]
    rows = centres + rng.normal(size=(2, 4000, 64))
    rows /= np.linalg.norm(rows, axis=2, keepdims=True)
    truth = np.linalg.norm(rows[:, ::2] - rows[:, 1::2], axis=2).mean() / np.ptp(rows[..., 0].mean(1))
    intervals = [clusters.over_members(list(part)) for part in np.split(rows, 200, axis=1)]
    assert np.mean([found.mean for found in intervals]) < 0.6 * truth
    assert coverage(intervals, truth) > 0.94


def test_streamed_moments_are_those_of_the_whole():
    rows, moments = np.random.default_rng(0).normal(1e6, 1, (50, 2)), Moments()
    for part in np.split(rows, [1, 20]):
        moments.add(part)
    assert moments.scatter / 49 == pytest.approx(np.cov(rows.T))


def test_model_data_and_random_state_are_left_as_they_were():
    observer = torch.ao.quantization.MinMaxObserver()
    sampler = Function(lambda z: z + torch.randn_like(z))
    model = nn.Sequential(nn.ReLU(True), nn.Linear(3, 4), nn.BatchNorm1d(4), nn.Dropout().eval(), observer, sampler)
    x, y = torch.randn(12, 3), torch.arange(12) % 2
    model(x.clone()).sum().backward()
    pending = model(x.clone()).sum()

    def state():
        return [*model.state_dict().values(), *(p.grad for p in model.parameters()), x, torch.get_rng_state()]

    before, modes = copy.deepcopy(state()), [module.training for module in model.modules()]
    with torch.inference_mode():
        values = all_six(model, DataLoader(TensorDataset(x, y), 5, shuffle=True), 3)
    all_six(model, (x, y), 3)
    with pytest.raises(RuntimeError):
        trajectory_tdi(model, torch.ones(2, 7), at="1")
    assert values[0] < 1e-3, "both views must see the same draws"
    assert all(torch.equal(a, b) for a, b in zip(before, state(), strict=True))
    assert modes == [module.training for module in model.modules()]
    assert not any(module._forward_hooks for module in model.modules())
    pending.backward()


def test_half_precision_is_measured_in_single():
    half, x = nn.Sequential(nn.Linear(8, 8), nn.LayerNorm(8)).bfloat16(), torch.randn(50, 8).bfloat16()
    expected = trajectory_tdi(copy.deepcopy(half).float(), x.float(), sigma=1e-3)
    with torch.autocast("cpu"):
        assert trajectory_tdi(half, x, sigma=1e-3) == pytest.approx(expected)
    assert {p.dtype for p in half.parameters()} == {torch.bfloat16}


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda m, x: trajectory_tdi(m, iter([])), "empty"),
        (lambda m, x: trajectory_tdi(m, x.index_fill(0, torch.tensor(2), torch.nan)), "input 2 .* NaN"),
        (lambda m, x: trajectory_tdi(m, x / 0), "infinite"),
        (lambda m, x: trajectory_tdi(m, x, sigma=0), "sigma"),
        (lambda m, x: trajectory_tdi(m, "data.csv"), "not str"),
        (lambda m, x: trajectory_tdi(Tokens(), x.long()), "at='embed'"),
        (lambda m, x: trajectory_tdi(Tokens(), x.long(), at="embd"), "no layer 'embd'.*embed"),
        (lambda m, x: jacobian_norm(Function(torch.Tensor.detach), x), "detach"),
        (lambda m, x: deployment_drift(m, x, Nuisance.isotropic(5)), "dimension 5"),
        (lambda m, x: directional_drift(m, x, np.eye(3)), "from_factor"),
        (lambda m, x: class_layout_tdi(m, x), "classes are missing"),
        (lambda m, x: class_layout_tdi(m, x, [0, 1, 0]), "4 inputs has 3 labels"),
        (lambda m, x: class_layout_tdi(m, x, [0, 1, 0, 1, 1]), "1 more labels"),
        (lambda m, x: class_layout_tdi(m, x, torch.eye(4)), "argmax"),
        (lambda m, x: style_tdi(m, x, [0, 1, 2, 3]), "at least 2 prompts"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(InputError, match=cause):
        call(nn.Linear(3, 3), torch.ones(4, 3))


def test_the_example_in_the_manual(write):
    (code,) = blocks(ROOT / "docs" / "diagnostics.md", "python")
    runpy.run_path(str(write(code, "example.py")))
