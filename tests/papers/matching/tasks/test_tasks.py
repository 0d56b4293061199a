"""Scores, shifts and baselines, each against a value worked out another way."""

import numpy as np
import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("transformers")

from running import made, started

from matchproof.deep.runner.design import STANDARD
from matchproof.deep.runner.objectives import Objective
from matchproof.deep.runner.task import fold_totals
from matchproof.numerics.estimation.nuisance import Nuisance
from matchproof.papers.matching.models import metric_learning, whisper
from matchproof.papers.matching.tasks import adversarial, classical, pose, shifts, speech, styles


def score(task, output, **batch):
    return task.score(task.tally(output, batch).sum(0).double().numpy())


def test_balanced_accuracy_weighs_classes_alike(tmp_path):
    output, y = torch.eye(3)[[0, 0, 0, 0]], torch.tensor([0, 0, 0, 1])
    assert score(made("T6B", tmp_path), output, y=y) == 0.5
    assert score(made("T2A", tmp_path), output, y=y) == 0.75


def test_a_joint_is_found_at_its_heatmaps_peak(tmp_path):
    maps = torch.zeros(1, 3, 8, 4)
    maps[0, :, 6, 1] = 30
    assert pose.located(maps)[0, 0].tolist() == pytest.approx([1.5 / 4, 6.5 / 8])
    joints, visible = torch.tensor([[[0.4, 0.8], [0.8, 0.4], [0.4, 0.8]]]), torch.tensor([[True, True, False]])
    assert score(made("T3A", tmp_path), maps, joints=joints, visible=visible) == 0.5


def test_depth_is_scored_where_it_is_known_and_up_to_scale_if_need_be(tmp_path):
    task, depth = made("T3B", tmp_path), torch.tensor([[[1.0, 2.0], [4.0, 0.0]]])
    doubled = (2 * depth.clamp(min=0.1)).log()[:, None]
    for task.is_metric, expected in ((True, 1), (False, 0)):
        assert score(task, doubled, y=depth) == pytest.approx(expected, abs=1e-6)


def test_overlap_leaves_out_void_and_common_classes(tmp_path):
    task = made("T4B", tmp_path)
    task.rare, said, truth = [1, 2], torch.tensor([[[1, 1, 1, 2, 0, 0]]]), torch.tensor([[[1, 0, 255, 2, 2, 2]]])
    assert score(task, torch.eye(3)[said].movedim(-1, 1), y=truth.byte()) == pytest.approx((1 / 2 + 1 / 3) / 2)


@pytest.mark.parametrize(
    ("said", "errors"),
    [("a b c", 0), ("a c", 1), ("", 3), ("x a b c y", 2), ("a x c", 1), ('a, "b" - c.', 0), ("a's b c", 1), ("?", 3)],
)
def test_word_errors(said, errors):
    assert speech.word_errors("a b c", said) == (errors, 3)


def test_a_whole_whisper_trains_all_but_its_sinusoids():
    model = whisper.load.__wrapped__("", 8).requires_grad_()
    whisper.Decoder(model.decoder, torch.arange(8), frozen=True)
    parts = whisper.Encoder(model.encoder, frozen=False), whisper.Decoder(model.decoder, torch.arange(8), frozen=False)
    fixed = [name for part in parts for name, weight in part.named_parameters() if not weight.requires_grad]
    assert fixed == ["whole.embed_positions.weight"]


def test_folds_leave_out_one_stretch_each():
    totals = fold_totals(np.arange(40.0)[:, None])
    assert (len(totals), totals[0], totals[1], totals[-1]) == (21, 780, 779, 780 - 77)


def test_a_square_hides_its_share():
    hidden = shifts.occluded(0.25)(torch.ones(50, 3, 40, 40), torch.Generator().manual_seed(0)) == 0
    assert hidden.float().mean((1, 2, 3)).tolist() == pytest.approx([0.25] * 50) and not hidden.all(0).any()


def test_the_softened_metric_gives_the_closed_form_of_the_penalty():
    rng = np.random.default_rng(0)
    x, y, factor = rng.normal(size=(30, 5)), rng.normal(size=30), rng.normal(size=(5, 2))
    x, y, mapped = x - x.mean(0), y - y.mean(), classical.softened(Nuisance.from_factor(factor), 7.0)
    weights = np.linalg.solve(x.T @ x + np.eye(5) + 7 * factor @ factor.T, x.T @ y)
    assert classical._ridge(mapped(x), y, 1.0)["ridge"](mapped(x)) == pytest.approx(x @ weights)


def two_classes(rng, noise):
    y = np.arange(200) % 2
    return np.column_stack([y + 0.2 * rng.normal(size=200), noise(y)]), y


def test_the_baselines_do_what_they_are_known_for():
    rng = np.random.default_rng(0)
    source, target = rng.normal(size=(200, 3)), rng.normal(size=(200, 3)) @ rng.normal(size=(3, 3)) + 5
    matrix, offset = metric_learning.coral(source, target, 1e-9)
    assert np.cov((source @ matrix + offset).T) == pytest.approx(np.cov(target.T), abs=1e-5)
    assert (source @ matrix + offset).mean(0) == pytest.approx(target.mean(0))
    # One coordinate tells the classes apart, and twenty louder ones are noise.
    useful, *useless = np.linalg.norm(
        metric_learning.lmnn(*two_classes(rng, lambda y: rng.normal(size=(200, 20))), 0.5), axis=1
    )
    assert useful > 2 * max(useless)
    environments = [two_classes(rng, lambda y, k=k: k * y + 0.2 * rng.normal(size=200)) for k in (3, 0.3)]

    def variation(weight):
        """How far the environments are from agreeing on the logits' scale."""
        weights, biases = metric_learning.irm(environments, 2, weight)
        margins = [(x @ weights + biases) @ [-1, 1] * (2 * y - 1) for x, y in environments]
        return sum(np.mean(margin / (1 + np.exp(margin))) ** 2 for margin in margins)

    assert variation(100.0) < variation(0.0) / 3


def test_gradient_masking_is_noticed():
    sound = {"PGD@2": 0.4, "PGD@4": 0.2, "PGD@64": 0.0, "FGSM@4": 0.25, "transfer@4": 0.4, "random@4": 0.6}
    assert adversarial.masking({"a": sound}) == []
    for metric, value in (("PGD@2", 0.1), ("PGD@64", 0.1), ("FGSM@4", 0.1), ("transfer@4", 0.1), ("random@4", 0.1)):
        (caution,) = adversarial.masking({"a": sound, "b": sound | {metric: value}})
        assert "suspected in b" in caution


def test_projection_removes_what_the_nuisance_adds(tmp_path):
    task = made("T5A", tmp_path)
    network, estimates = started(task)
    clean, shifted = (task.encoder_inputs(task.test[name].load()) for name in ("clean", "shifted"))
    assert not torch.allclose(network(**clean), network(**shifted), atol=1e-5)
    Objective(task, network, STANDARD["projection"], 0.01, estimates, seed=1, steps=1)
    assert torch.allclose(network(**clean), network(**shifted), atol=1e-5)


def test_identifiers_and_keywords_have_separate_blocks(tmp_path):
    estimates = started(made("T5B", tmp_path))[1]
    used = [np.flatnonzero(np.abs(estimates[name]["input"].factor).sum(1)) for name in ("matched", "signal")]
    assert [each.tolist() for each in used] == [list(range(8, 16)), list(range(16, 24))]


def test_a_cut_language_model_gives_the_whole_ones_likelihood(tmp_path):
    task = made("T7A", tmp_path, "DPO")
    batch = task.train[np.arange(3)]
    logits = task.model(batch["tokens"].flatten(0, 1)).logits.log_softmax(-1)
    each = logits.gather(2, batch["tokens"].roll(-1, 2).flatten(0, 1)[..., None]).view(batch["answer"].shape)
    assert batch["reference"].flatten().tolist() == pytest.approx((each * batch["answer"]).sum(2).flatten().tolist())
    assert task.predict(task.initialised(0), batch).abs().max() < 1e-4


def test_the_tests_wordings_are_new():
    rng = np.random.default_rng(0)
    seen = {
        styles.rewritten("It is", "sycophantic", split, rng) for split in ("train", "validation") for _ in range(20)
    }
    assert len(seen) == 3 and styles.rewritten("It is", "sycophantic", "test", rng) not in seen
