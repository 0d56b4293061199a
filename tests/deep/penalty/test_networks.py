"""The penalty on the layers and in the settings that real training uses, against the exact Jacobian."""

import copy

import numpy as np
import pytest

from matchproof import InputError, Nuisance

torch = pytest.importorskip("torch", reason="needs the deep extra")

from jacobians import exact_drift, gradient, is_near, repeatable, with_statistics_of
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.checkpoint import checkpoint
from two_ranks import saved_by

from matchproof.deep import Matched, Penalty
from matchproof.deep.penalty import divergence

W = np.random.default_rng(0).standard_normal((12, 2))
NUISANCE = Nuisance.from_factor(W)
FINE = {"method": "exact", "step": 1e-6}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    torch.set_num_threads(1)


class Wrapped(nn.Module):
    def __init__(self, function, **layers):
        super().__init__()
        self.function, self.net = function, nn.ModuleDict(layers)

    def forward(self, *args, **kwargs):
        return self.function(self.net, *args, **kwargs)


def mlp(*middle):
    return nn.Sequential(nn.Linear(12, 9), *middle, nn.Tanh(), nn.Linear(9, 4))


def attention(dropout):
    return nn.TransformerEncoderLayer(4, 2, 8, dropout=dropout, activation="gelu", batch_first=True)


NETWORKS = {
    "dropout": (lambda: mlp(nn.Dropout(0.3)), (12,)),
    "attention": (lambda: attention(0.2), (3, 4)),
    "lstm": (lambda: nn.LSTM(4, 5, 2, dropout=0.2, batch_first=True), (3, 4)),
    "group-norm": (lambda: nn.Sequential(nn.Conv2d(3, 4, 1), nn.GroupNorm(2, 4), nn.Dropout2d(0.2)), (3, 2, 2)),
    "checkpointed": (
        lambda: Wrapped(lambda net, x: checkpoint(net.a, x, use_reentrant=False), a=mlp(nn.Dropout(0.3))),
        (12,),
    ),
}


def main_part(output):
    return output[0] if isinstance(output, tuple) else output


@pytest.mark.parametrize("name", NETWORKS)
def test_the_drift_and_its_gradient_are_the_jacobians(name):
    build, shape = NETWORKS[name]
    encoder, x = build().double(), torch.randn(6, *shape).double()
    plain = repeatable(lambda x: main_part(encoder(x)), 1)
    with sdpa_kernel(SDPBackend.MATH):
        output, drift = repeatable(Penalty(encoder, NUISANCE, **FINE), 1)(x)
        expected = exact_drift(plain, x, W)
        assert torch.equal(main_part(output), plain(x))
        assert repeatable(Penalty(encoder, Nuisance.from_factor(0 * W)), 1)(x)[1].item() == 0
        assert is_near(drift, expected, 1e-4)
        assert is_near(gradient(drift, encoder), gradient(expected, encoder), 1e-3)


def normalised():
    layers = [nn.Conv2d(3, 5, 1), nn.BatchNorm2d(5), nn.Tanh(), nn.Flatten(), nn.Linear(20, 4), nn.BatchNorm1d(4)]
    encoder = nn.Sequential(*layers).double()
    for parameter in encoder.parameters():
        parameter.data += 0.3 * torch.randn_like(parameter)
    return encoder


@pytest.mark.parametrize("is_checkpointed", [False, True])
def test_batch_norm_is_held_at_the_clean_batch_and_sees_a_plain_step(is_checkpointed):
    def run(net, x):
        return net.a[4:](checkpoint(net.a[:4], x, use_reentrant=False)) if is_checkpointed else net.a(x)

    encoder, x = Wrapped(run, a=normalised()), torch.randn(8, 3, 2, 2).double().requires_grad_()
    twin = copy.deepcopy(encoder)
    z, drift = Penalty(encoder, NUISANCE, **FINE)(x)
    (z.sum() * 0 + drift).backward()
    plain = twin(x.detach())
    plain.sum().backward()
    assert torch.equal(z, plain)
    assert all(torch.equal(a, b) for a, b in zip(encoder.buffers(), twin.buffers(), strict=True))
    expected = exact_drift(with_statistics_of(x, twin.net.a), x, W)
    assert is_near(drift, expected, 1e-4)
    assert is_near(x.grad, torch.autograd.grad(expected, x, retain_graph=True)[0], 1e-3)
    assert is_near(torch.cat([p.grad.flatten() for p in encoder.parameters()]), gradient(expected, twin), 1e-3)
    assert not any("forward" in vars(m) or m._forward_hooks or m._forward_pre_hooks for m in encoder.modules())


def test_a_subclass_of_batch_norm_keeps_what_it_adds():
    class Activated(nn.BatchNorm1d):
        def forward(self, x):
            return super().forward(x).tanh()

    x = torch.randn(8, 12).double()
    expected = exact_drift(with_statistics_of(x, [nn.BatchNorm1d(12).double(), nn.Tanh()]), x, W)
    assert is_near(Penalty(Activated(12).double(), NUISANCE, **FINE)(x)[1], expected, 1e-4)


def test_reentrant_checkpointing_works_unless_it_hides_a_layer_that_is_needed():
    def run(net, x):
        return checkpoint(net.a, x, use_reentrant=True)

    encoder, x = Wrapped(run, a=mlp(nn.Dropout(0.3)).double()), torch.randn(6, 12).double().requires_grad_()
    repeatable(Penalty(encoder, NUISANCE, **FINE), 1)(x)[1].backward()
    expected = gradient(exact_drift(repeatable(encoder.net.a, 1), x, W), encoder)
    assert is_near(torch.cat([p.grad.flatten() for p in encoder.parameters()]), expected, 1e-3)
    with pytest.raises(InputError, match="use_reentrant=False"):
        Penalty(Wrapped(run, a=mlp(nn.BatchNorm1d(9)).double()), NUISANCE)(x)


def test_other_buffers_advance_once_and_add_no_drift():
    encoder = nn.Sequential(
        nn.utils.parametrizations.spectral_norm(nn.Linear(4, 4)), nn.InstanceNorm1d(3, track_running_stats=True)
    )
    encoder[0].parametrizations.weight.original.data = torch.randn(4, 4) * torch.tensor([0.0, 1, 1, 1])
    twin, x = copy.deepcopy(encoder), torch.randn(8, 3, 4)
    z, drift = Penalty(encoder, Nuisance.from_factor(np.eye(12)[0]))(x)
    (z.sum() + drift).backward()
    assert (drift.item(), torch.equal(z, twin(x))) == (0, True)
    assert all(torch.equal(a, b) for a, b in zip(encoder.buffers(), twin.buffers(), strict=True))


@pytest.mark.parametrize("is_checkpointed", [False, True])
def test_tokens_are_displaced_at_their_embeddings(is_checkpointed):
    def run(net, ids):
        return checkpoint(net.a, ids, use_reentrant=False) if is_checkpointed else net.a(ids)

    inner = nn.Sequential(nn.Embedding(7, 4), attention(0.2)).double()
    encoder, ids = Wrapped(run, a=inner), torch.randint(7, (5, 3))
    with pytest.raises(InputError, match=r"tokens.*at='net\.a\.0'"):
        Penalty(encoder, NUISANCE)(ids)
    penalty = Penalty(encoder, Nuisance.from_factor(W[:4]), at="net.a.0", positions="shared", **FINE)
    with sdpa_kernel(SDPBackend.MATH):
        drift = repeatable(penalty, 1)(ids)[1]
        expected = exact_drift(repeatable(inner[1], 1), inner[0](ids), np.tile(W[:4], (3, 1)))
        assert is_near(drift, expected, 1e-4)
        assert is_near(gradient(drift, encoder), gradient(expected, encoder), 1e-3)


def packed(net, x, lengths):
    rows = nn.utils.rnn.pack_padded_sequence(x, lengths, batch_first=True, enforce_sorted=False)
    return nn.utils.rnn.pad_packed_sequence(net.a(rows)[0], batch_first=True, total_length=x.shape[1])[0]


@pytest.mark.parametrize("kind", ["attention", "lstm"])
def test_padding_adds_nothing(kind):
    lengths, x = [3, 1, 2, 3], torch.randn(4, 3, 4).double()
    real = torch.arange(3) < torch.tensor(lengths)[:, None]
    padded, options = torch.where(real[..., None], x, 1e6), {"positions": "shared", **FINE}
    layer = (attention(0) if kind == "attention" else nn.LSTM(4, 5, batch_first=True)).double()
    if kind == "attention":
        drift = Penalty(layer, Nuisance.from_factor(W[:4]), **options)(padded, src_key_padding_mask=~real)[1]
    else:
        penalty = Penalty(Wrapped(packed, a=layer), Nuisance.from_factor(W[:4]), mask=lambda *_: real, **options)
        drift = penalty(padded, lengths)[1]
    with sdpa_kernel(SDPBackend.MATH):
        alone = [
            exact_drift(lambda y: main_part(layer(y)), row[None, :n], np.tile(W[:4], (n, 1)))
            for row, n in zip(x, lengths, strict=True)
        ]
    assert is_near(drift, sum(alone) / 4, 1e-4)


def test_dicts_go_in_and_come_out():
    def run(net, batch):
        z = net.a(batch["image"] + batch["other"])
        return {"z": z, "twice": 2 * z, "loss": z.sum(), "ids": batch["ids"], "name": "text"}

    encoder, x = Wrapped(run, a=mlp().double()), torch.randn(6, 12).double()
    batch = {"ids": torch.arange(6), "image": x, "other": torch.zeros_like(x), "names": list("abcdef")}
    expected = exact_drift(encoder.net.a, x, W)
    output, drift = Penalty(encoder, NUISANCE, at="image", **FINE)(batch)
    assert (output["name"], batch["image"] is x) == ("text", True)
    assert is_near(drift, 5 * expected, 1e-4)
    assert is_near(Penalty(encoder, NUISANCE, at="image", output="z", **FINE)(batch=batch)[1], expected, 1e-4)
    with pytest.raises(InputError, match=r"several inputs, \['image', 'other'\]"):
        Penalty(encoder, NUISANCE)(batch)
    with pytest.raises(InputError, match="'logits' is not in the encoder's output"):
        Penalty(encoder, NUISANCE, at="image", output="logits")(batch)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_autocast(dtype):
    encoder, x = mlp(nn.BatchNorm1d(9)), torch.randn(512, 12)
    expected = exact_drift(with_statistics_of(x, encoder), x, W)
    with torch.autocast("cpu", dtype):
        z, drift = Penalty(encoder, NUISANCE, method="exact")(x)
        assert torch.equal(z, encoder(x))
    assert (z.dtype, drift.dtype) == (dtype, torch.float32)
    assert is_near(drift, expected, 0.03)
    assert is_near(gradient(drift, encoder), gradient(expected, encoder), 0.1)


@pytest.mark.parametrize("whole", [False, True], ids=["encoder", "penalty"])
@pytest.mark.parametrize("middle", [nn.Dropout(0.3), nn.BatchNorm1d(9)], ids=["dropout", "batch-norm"])
def test_compiled(middle, whole):
    torch.compiler.reset()
    encoder, x = mlp(copy.deepcopy(middle)).double(), torch.randn(8, 12).double()
    expected = repeatable(Penalty(copy.deepcopy(encoder), NUISANCE, **FINE), 1)(x)[1]
    if whole:
        penalty = torch.compile(Penalty(encoder, NUISANCE, **FINE), backend="aot_eager")
    else:
        compiled = torch.compile(encoder, backend="aot_eager")
        # A graph that was compiled before the penalty existed knows nothing of its hooks.
        compiled(x)
        penalty = Penalty(compiled, NUISANCE, **FINE)
    drift = repeatable(penalty, 1)(x)[1]
    drift.backward()
    assert is_near(drift, expected, 1e-6)


def test_a_step_never_waits_for_the_device():
    """Tensors on the meta device have no values, so any attempt to read one raises."""
    encoder, x = mlp(nn.BatchNorm1d(9), nn.Dropout()).to("meta"), torch.empty(8, 12, device="meta")
    z, penalised = Matched(encoder, [NUISANCE, Nuisance.isotropic(12)], share=0.5, measure="relative")(x)
    penalised(z.square().mean()).backward()
    assert encoder[0].weight.grad.is_meta
    with pytest.raises(RuntimeError, match="meta"):
        z.sum().item()


def test_a_grid_of_arms_reads_the_penalty_on_the_host_and_never_asserts_on_the_device():
    """The meta device takes CUDA's path."""
    penalty, x = Penalty(mlp().to("meta"), NUISANCE), torch.empty(8, 12, device="meta")
    with pytest.raises(RuntimeError, match="meta"), divergence.collect_faults():
        penalty(x)
    assert penalty(x)[1].is_meta


@pytest.mark.slow
def test_two_processes_average_their_gradients(tmp_path):
    first, second = saved_by("two_processes.py", tmp_path)
    for found in (first, second):
        assert all(is_near(*pair, 1e-3) for pair in found["synchronised"])
        assert max(found["broadcast"]) < 1e-15
        assert is_near(*found["flattened"][0], 1e-6) and "fully_shard" in found["flattened"][1]
    for case, (alone, shared) in first["sharded"].items():
        assert is_near(shared, (alone + second["sharded"][case][0]) / 2, 1e-6), case
    for case in ("plain", "checkpointed"):
        assert not is_near(first[case]["alone"], second[case]["alone"], 0.1)
        assert torch.equal(first[case]["shared"], second[case]["shared"])
        assert is_near(first[case]["shared"], (first[case]["alone"] + second[case]["alone"]) / 2, 1e-6)
        assert first[case]["batches"] == 2
