"""The second view sees what the first saw, and leaves everything as a plain step does. Or else it is refused."""

import copy
import itertools
import pickle
import random
from collections import deque
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

from matchproof import InputError, Nuisance

torch = pytest.importorskip("torch", reason="needs the deep extra")

from jacobians import exact_drift, gradient, is_near
from torch import nn
from torch.utils.checkpoint import checkpoint

from matchproof.deep import Penalty, deployment_drift, jacobian_norm, trajectory_tdi
from matchproof.deep.forward.calls import Call
from matchproof.deep.views import generators, recurrent, repeatability
from matchproof.deep.views.passes import Views

W = np.random.default_rng(0).standard_normal((6, 2))
NUISANCE = Nuisance.from_factor(W)
FINE = {"method": "exact", "step": 1e-6}


def seed(number=0):
    torch.manual_seed(number)
    np.random.seed(number)
    random.seed(number)


@pytest.fixture(autouse=True)
def seeded():
    seed()


class Gated(nn.Module):
    """Scales its hidden units by `gate(self)`, which may draw numbers or change the attributes."""

    def __init__(self, gate, **attributes):
        super().__init__()
        self.a, self.b, self.gate, self.used = nn.Linear(6, 5).double(), nn.Linear(5, 3).double(), gate, None
        for name, value in attributes.items():
            setattr(self, name, value)

    def given(self, gate, x):
        return self.b((self.a(x) * gate).tanh())

    def forward(self, x):
        return self.given(torch.as_tensor(self.gate(self), dtype=x.dtype), x)


def counted(m):
    m.count += 1
    return m.count * 1.0


def queued(m):
    m.queue.append(len(m.queue) + 1)
    return sum(m.queue)


def annealed(m):
    m.heat *= 1 - 1e-6
    return m.heat


def paired(m):
    m.state[0].add_(1)
    return m.state[0] * m.state[1]


def grown(m):
    m.length += 1
    m.register_buffer("table", torch.arange(m.length + 0.0))
    return m.table[m.length - 1]


def with_table():
    m = Gated(grown, length=1)
    m.register_buffer("table", torch.zeros(1))
    return m


def observed(m):
    return m.level.data.add_(0.5).clone()


def in_evaluation():
    m = Gated(observed)
    m.register_buffer("level", torch.ones(5))
    return m.eval()


def closed_over():
    rng = np.random.default_rng(1)
    return Gated(lambda m: rng.random(5))


ENCODERS = {
    "numpy": lambda: Gated(lambda m: np.random.rand(5)),
    "one normal": lambda: Gated(lambda m: np.random.normal()),
    "python": lambda: Gated(lambda m: random.gauss(0, 1)),
    "own torch": lambda: Gated(lambda m: torch.rand(5, generator=m.rng), rng=torch.Generator().manual_seed(1)),
    "own numpy": lambda: Gated(lambda m: m.rng.random(5), rng=np.random.default_rng(1)),
    "own legacy": lambda: Gated(lambda m: m.rng.randn(5), rng=np.random.RandomState(1)),
    "own python": lambda: Gated(lambda m: m.rngs["a"][0].random(), rngs={"a": [random.Random(1)]}),
    "in a helper": lambda: Gated(lambda m: m.aid.rng.random(5), aid=SimpleNamespace(rng=np.random.default_rng(1))),
    "in a closure": closed_over,
    "counter": lambda: Gated(counted, count=0),
    "tensor counter": lambda: Gated(counted, count=torch.zeros(())),
    "array counter": lambda: Gated(counted, count=np.zeros(5)),
    "list": lambda: Gated(queued, queue=[]),
    "slow annealing": lambda: Gated(annealed, heat=1.0),
    "in a tuple": lambda: Gated(paired, state=(torch.zeros(5), 0.3)),
    "growing table": with_table,
    "buffer in evaluation": in_evaluation,
}


@pytest.mark.parametrize("name", ENCODERS)
def test_draws_and_state_are_those_of_the_clean_pass_and_advance_once(name):
    x, encoder = torch.randn(4, 6).double(), ENCODERS[name]()
    twin, penalty = ENCODERS[name](), Penalty(encoder, NUISANCE, **FINE)
    seed(1)
    found = [penalty(x) for _ in range(5)]
    after = np.random.normal(), random.random(), torch.rand(())
    seed(1)
    for z, drift in found:
        gate = torch.as_tensor(twin.gate(twin), dtype=x.dtype).clone()
        expected = exact_drift(lambda y, gate=gate: encoder.given(gate, y), x, W)
        assert torch.equal(z, encoder.given(gate, x))
        assert is_near(drift, expected, 1e-4)
        assert is_near(gradient(drift, encoder), gradient(expected, encoder), 1e-3)
    assert after == (np.random.normal(), random.random(), torch.rand(()))


@pytest.mark.parametrize("name", ENCODERS)
def test_a_diagnostic_starts_each_pass_alike_and_leaves_no_trace(name):
    x, encoder, twin = torch.randn(4, 6).double(), ENCODERS[name](), ENCODERS[name]()
    seed(1)
    found = deployment_drift(encoder, [x, x, x], Nuisance.from_factor(1e-6 * W), probes=60)
    left = torch.as_tensor(encoder.gate(encoder)).clone()
    seed(1)
    gate = torch.as_tensor(twin.gate(twin))
    assert torch.equal(left, gate)
    assert found.linearised == pytest.approx(
        1e-12 * exact_drift(lambda y: encoder.given(gate, y), x, W).item(), 1e-4, 0
    )
    assert found.ratio == pytest.approx(1, 0.2)


@pytest.mark.parametrize(("place", "draw"), [(1, np.random.normal), (2, random.gauss), (2, random.random)])
def test_a_global_generator_is_saved_at_every_draw_even_of_a_spare_normal(place, draw):
    source = generators.GLOBAL[place]
    for state, drawn in [(source.read(), draw()) for _ in range(700)][::7]:
        with source.rewound(state):
            assert draw() == drawn


class Overwriting(nn.Module):
    def __init__(self, write):
        super().__init__()
        self.write, self.a = write, nn.Linear(6, 3).double()

    def forward(self, x, other):
        return self.a(self.write(x, other)).tanh()


WRITES = {
    "the displaced input": lambda x, other: x.mul_(3).add_(1),
    "through data": lambda x, other: (x.data.add_(1), x)[1],
    "another input": lambda x, other: x * other["scale"].add_(1),
    "integers": lambda x, other: x * other["count"].add_(1),
    "a dict": lambda x, other: x * other.pop("scale"),
    "a list": lambda x, other: x * other["numbers"].pop(),
    "an object": lambda x, other: x * other["cache"].keys.mul_(2),
    "a generator": lambda x, other: x * other["rng"].random(),
}


@pytest.mark.parametrize("options", [{}, {"share": 0.5}], ids=["whole", "half"])
@pytest.mark.parametrize("name", WRITES)
def test_arguments_that_are_written_into(name, options):
    def arguments():
        other = {"scale": torch.full((4, 1), 2.0), "count": torch.ones(4, 1).long(), "numbers": [3, 5, 2]}
        return other | {"cache": SimpleNamespace(keys=torch.ones(4, 1)), "rng": np.random.default_rng(1)}

    # The rows are alike, so that half of them have the drift of all.
    encoder, x = Overwriting(WRITES[name]), torch.randn(1, 6).double().repeat(4, 1)
    given, plain = (x.clone(), arguments()), (x.clone(), arguments())
    z, drift = Penalty(encoder, NUISANCE, **FINE, **options)(*given)
    expected = exact_drift(lambda y: encoder(y.clone(), arguments()), x, W)
    assert torch.equal(z, encoder(*plain))
    assert torch.equal(given[0], plain[0])
    assert repr(given[1] | {"rng": given[1]["rng"].random()}) == repr(plain[1] | {"rng": plain[1]["rng"].random()})
    assert is_near(drift, expected, 1e-4)
    assert is_near(gradient(drift, encoder), gradient(expected, encoder), 1e-3)


def test_a_diagnostic_leaves_a_cache_as_it_was():
    encoder, cache = Overwriting(WRITES["an object"]), SimpleNamespace(keys=torch.ones(4, 1))
    x = torch.randn(4, 6).double()
    found = jacobian_norm(encoder, {"x": x, "other": {"cache": cache}}).mean
    assert found**2 == pytest.approx(exact_drift(lambda y: encoder.a(2 * y).tanh(), x, np.eye(6)).item())
    assert cache.keys.eq(1).all()


def test_an_overwritten_input_keeps_its_gradient():
    encoder, x = nn.Sequential(nn.ELU(inplace=True), nn.Linear(6, 3)).double(), torch.randn(4, 6).double()
    drift = Penalty(encoder, NUISANCE, **FINE)(x.requires_grad_().clone())[1]
    expected = exact_drift(lambda y: encoder(y.clone()), x, W)
    assert is_near(*(torch.autograd.grad(value, x)[0] for value in (drift, expected)), 1e-3)


def test_a_record_of_arguments_is_not_initialised_twice():
    @dataclass
    class Batch:
        x: torch.Tensor

        def __post_init__(self):
            self.x = 2 * self.x

    class Encoder(nn.Linear):
        def forward(self, batch):
            return super().forward(batch.x)

    encoder = Encoder(6, 3).double()
    drift = Penalty(encoder, NUISANCE, **FINE)(Batch(torch.randn(4, 6).double()))[1]
    assert is_near(drift, (encoder.weight @ torch.tensor(W)).square().sum(), 1e-4)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("kind", ["DynamicCache", "StaticCache"])
def test_a_cache_of_keys_grows_once(kind):
    transformers = pytest.importorskip("transformers")
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2}
    model = transformers.LlamaModel(transformers.LlamaConfig(vocab_size=9, **sizes)).double()
    ids, factor = torch.randint(9, (2, 7)), np.random.default_rng(0).standard_normal((8, 1))

    def cache():
        made = getattr(transformers, kind)(config=model.config, **{"max_cache_len": 12} if "Static" in kind else {})
        with torch.no_grad():
            model(ids[:, :4], past_key_values=made, use_cache=True)
        return made

    def output(shift):
        embedded = model.embed_tokens(ids[:, 4:]) + shift * torch.tensor(factor[:, 0])
        return model(inputs_embeds=embedded, past_key_values=cache(), use_cache=True).last_hidden_state

    penalty = Penalty(
        model, Nuisance.from_factor(factor), at="embed_tokens", positions="shared", method="exact", step=1e-3
    )
    given = cache()
    drift = penalty(input_ids=ids[:, 4:], past_key_values=given, use_cache=True)[1]
    assert given.get_seq_length() == 7
    assert is_near(drift, ((output(1e-5) - output(-1e-5)) / 2e-5).square().sum() / 2, 0.01)


def test_what_a_loss_reads_afterwards_is_the_clean_passs():
    class Routed(nn.Linear):
        def forward(self, x):
            self.balance = super().forward(x).square().mean()
            return super().forward(x)

    encoder, x, taps = nn.Sequential(Routed(6, 3), nn.Tanh()), torch.randn(4, 6), {}
    encoder[1].register_forward_hook(lambda _, args, output: taps.update(z=output))
    penalty = Penalty(encoder, NUISANCE, method="paired")
    for _ in range(2):
        z = penalty(x)[0]
        assert taps["z"] is z
        assert torch.equal(encoder[0].balance, nn.Linear.forward(encoder[0], x).square().mean())


class Standardised(nn.Module):
    """Sets its weights from the first batch, as ActNorm does."""

    def __init__(self):
        super().__init__()
        self.scale, self.is_set = nn.Parameter(torch.ones(6)), False

    def forward(self, x):
        if not self.is_set:
            self.scale.data.copy_(1 / x.std(0))
            self.is_set = True
        return x * self.scale


@pytest.mark.parametrize("first", [Standardised, lambda: nn.LazyLinear(6)])
def test_a_first_pass_may_set_the_weights(first):
    encoder, x = nn.Sequential(first(), nn.Tanh()).double(), torch.randn(8, 6).double()
    z, drift = Penalty(encoder, NUISANCE, **FINE)(x)
    expected = exact_drift(encoder, x, W)
    assert torch.equal(z, encoder(x))
    assert is_near(drift, expected, 1e-4)
    assert is_near(gradient(drift, encoder), gradient(expected, encoder), 1e-3)


def test_a_lazy_layer_that_draws_its_weights_shifts_no_mask():
    encoder = nn.Sequential(nn.LazyLinear(6), nn.LazyBatchNorm1d(), nn.Dropout())
    assert Penalty(encoder, Nuisance.from_factor(1e-6 * W), method="paired")(torch.randn(8, 6))[1] < 1e-8


def test_a_weight_that_each_pass_updates_is_updated_once():
    encoder = Gated(lambda m: m.code.data.mul_(0.9).clone(), code=nn.Parameter(torch.ones(5), requires_grad=False))
    penalty, x = Penalty(encoder, Nuisance.from_factor(1e-9 * W), method="paired"), torch.randn(4, 6).double()
    assert all(penalty(x)[1] < 1e-15 for _ in range(3))
    assert torch.allclose(encoder.code, torch.tensor(0.9**3))


def ticking():
    ticks = itertools.count(1)
    return lambda m: next(ticks)


@pytest.mark.parametrize("gate", [lambda m: np.random.default_rng().random(5), ticking()], ids=["unseeded", "iterator"])
def test_what_cannot_be_rewound_is_refused_with_its_layer(gate):
    encoder = nn.Sequential(nn.Linear(6, 6), nn.Dropout(), Gated(gate), nn.BatchNorm1d(3)).double()
    with pytest.raises(InputError, match=r"zero displacement.*layer '2' \(Gated\).*torch's generator"):
        Penalty(encoder, NUISANCE)(torch.randn(4, 6).double())
    with pytest.raises(InputError, match=r"zero displacement.*layer '2'"):
        trajectory_tdi(encoder, torch.randn(4, 6))
    assert not any(m._forward_hooks or m._forward_pre_hooks for m in encoder.modules())


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_torchscript_is_refused_only_where_it_hides_a_batch_norm():
    encoder, x = torch.jit.script(nn.Sequential(nn.BatchNorm1d(6), nn.Dropout()).double()), torch.randn(4, 6).double()
    with pytest.raises(InputError, match="BatchNorm1d in TorchScript"):
        Penalty(encoder, NUISANCE)(x)
    assert is_near(Penalty(encoder.eval(), NUISANCE, **FINE)(x)[1], torch.tensor(W).square().sum(), 1e-4)


def test_an_argument_that_is_used_up_is_refused():
    with pytest.raises(InputError, match=r"second time.*not iterators"):
        Penalty(Overwriting(lambda x, other: x * next(other)), NUISANCE)(torch.randn(4, 6).double(), iter([2]))


def test_the_check_is_made_again_in_another_mode_and_now_and_then():
    gate, x = ticking(), torch.randn(4, 6).double()
    penalty = Penalty(Gated(lambda m: gate(m) if m.training and m.is_on else 1, is_on=True).eval(), NUISANCE)
    penalty(x)
    with pytest.raises(InputError, match="zero displacement"):
        penalty.train()(x)
    penalty.encoder.is_on = False
    penalty(x)
    penalty.encoder.is_on = True
    with pytest.raises(InputError, match="zero displacement"):
        penalty(x)


@pytest.mark.parametrize(("dtype", "jitter"), [(torch.float32, 1e-6), (torch.bfloat16, 4e-3), (torch.float16, 5e-4)])
def test_kernels_may_round_differently_each_time_but_no_more(dtype, jitter):
    class Jittered(nn.Linear):
        def forward(self, x):
            return (super().forward(x) * (1 + self.size * (-1) ** next(self.ticks))).to(dtype)

    def jittered(size):
        encoder = nn.Sequential(Jittered(6, 6), nn.Identity())
        encoder[0].size, encoder[0].ticks = size, itertools.count()
        # The output does not show the precision inside.
        encoder.register_forward_hook(lambda _, args, z: z.float())
        return Penalty(encoder, NUISANCE)(torch.randn(16, 6))[1]

    assert jittered(jitter) > 0
    with pytest.raises(InputError, match="layer '0'"):
        jittered(max(20 * jitter, 1e-3))


def test_a_penalty_that_has_run_can_be_saved_and_copied():
    encoder, x = Gated(counted, count=0), torch.randn(4, 6).double()
    penalty = Penalty(encoder, NUISANCE, **FINE)
    penalty(x)
    twins = copy.deepcopy(penalty), pickle.loads(pickle.dumps(penalty))
    expected = exact_drift(lambda y: encoder.given(2, y), x, W)
    assert all(is_near(twin(x)[1], expected, 1e-4) and twin.encoder.count == 2 for twin in twins)


def test_a_hidden_state_carries_over_and_a_queue_outside_can_be_looped_over():
    class Carrying(nn.GRUCell):
        hidden = None

        def forward(self, x):
            assert queue
            z = super().forward(x, self.hidden)
            self.hidden = z.detach()
            return z

    encoder, queue = Carrying(6, 3).double(), deque(torch.randn(3, 1, 6).double().repeat(1, 4, 1))
    penalty = Penalty(encoder, NUISANCE, share=0.5, **FINE)
    for x in queue:
        plain = partial(nn.GRUCell.forward, encoder, hx=encoder.hidden)
        assert is_near(penalty(x)[1], exact_drift(plain, x, W), 1e-4)
        assert torch.equal(encoder.hidden, plain(x))


def test_only_a_check_costs_another_pass():
    ticks, encoder = itertools.count(), nn.Linear(6, 3)
    encoder.register_forward_hook(lambda *_: next(ticks) * 0 or None)
    penalty = Penalty(encoder, NUISANCE)
    for _ in range(20):
        penalty(torch.randn(4, 6))
    assert next(ticks) == 2 * 20 + len([1, 4, 16])


def test_the_results_are_the_latest_passs_own_tensors():
    encoder, outputs = nn.Sequential(nn.Linear(6, 3), nn.Tanh()), []
    encoder[0].register_forward_hook(lambda _, args, z: outputs.append(z))
    with repeatability.skipped():
        views = Views(encoder, Call((torch.randn(4, 6),), {}), measured=list(encoder))
    assert list(map(id, views.results())) == [id(views.clean), id(outputs[0]), id(views.clean)]
    views.nearby(views.call)
    assert views.results()[1] is outputs[-1] is not outputs[0]


def test_the_device_of_the_weights_counts_whatever_comes_first():
    class Encoder(nn.Linear):
        def forward(self, lengths, x):
            return super().forward(x.to("meta"))

    views = Views(Encoder(6, 3, device="meta"), Call((torch.tensor([2, 1]), torch.ones(2, 6)), {}))
    assert views.start.devices[0].type == "meta"


def test_recurrent_dropout_on_a_device_leaves_cudnn_out_of_every_pass():
    """The meta device takes a GPU's path."""

    class Spied(nn.LSTM):
        def forward(self, x):
            seen.append(torch.backends.cudnn.enabled)
            return super().forward(x)

    class Checkpointed(nn.Sequential):
        def forward(self, x):
            return checkpoint(self[0], x, use_reentrant=False)

    x = torch.empty(4, 3, 2, device="meta")
    for dropout in (0.5, 0):
        seen, layer = [], Spied(2, 3, 2, dropout=dropout, batch_first=True, device="meta")
        Penalty(layer, NUISANCE)(x)
        assert (seen, torch.backends.cudnn.enabled) == ([not dropout] * 2, True)
    layer.dropout = 0.5
    assert not recurrent.with_dropout([copy.deepcopy(layer).eval()])
    with pytest.raises(InputError, match="out of the checkpoint"):
        Penalty(Checkpointed(layer), NUISANCE)(x)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_sparse_input_is_refused_but_a_sparse_graph_beside_it_is_not():
    class Convolution(nn.Linear):
        def forward(self, x, graph):
            return graph @ super().forward(x)

    x, encoder = torch.randn(4, 6).double(), Convolution(6, 3).double()
    for bad in (x.to_sparse(), x.to_sparse_csr(), torch.nested.as_nested_tensor([x, x[:2]])):
        with pytest.raises(InputError, match="dense"):
            Penalty(nn.Linear(6, 3), NUISANCE)(bad)
    with pytest.raises(InputError, match="dense"):
        trajectory_tdi(nn.Linear(6, 3), x.to_sparse())
    for graph in (torch.eye(4).double().to_sparse(), torch.eye(4).double().to_sparse_csr()):
        drift = Penalty(encoder, NUISANCE, share=0.5, **FINE)(x, graph)[1]
        assert is_near(drift, (encoder.weight @ torch.tensor(W)).square().sum(), 1e-4)
