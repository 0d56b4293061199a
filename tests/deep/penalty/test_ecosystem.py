"""Real runs under Hugging Face's Trainer and Lightning."""

import copy
import runpy
from unittest.mock import patch

import numpy as np
import pytest
from places import ROOT

from matchproof import InputError, Nuisance

torch = pytest.importorskip("torch", reason="needs the deep extra")

from jacobians import exact_drift, gradient, is_near, repeatable

from matchproof.deep import Matched, Penalty

EXAMPLES = ROOT / "examples"
W = np.random.default_rng(0).standard_normal((8, 2))


@pytest.fixture(autouse=True)
def uncollected(monkeypatch):
    """The trainers collect garbage at each start, which takes seconds in a process that holds the whole suite."""
    monkeypatch.setattr("gc.collect", lambda *_: 0)


def with_and_without(name):
    torch.set_num_threads(1)
    found = runpy.run_path(str(EXAMPLES / name))
    with patch.object(Matched, "_warm_up_factor", lambda self: 0.0):
        return found, runpy.run_path(str(EXAMPLES / name))


@pytest.mark.slow
def test_lightning_trains_a_model_that_ignores_the_shift():
    pytest.importorskip("lightning", reason="needs lightning")
    found, plain = with_and_without("with_lightning.py")
    assert found["accuracy"] > 0.85 > 0.7 > plain["accuracy"]
    assert [key for key in found["model"].state_dict() if key.startswith("matched")] == ["matched._extra_state"]
    logged = found["trainer"].callback_metrics
    assert logged["penalty"] == pytest.approx(logged["drift"] * logged["weight_in_force"]) and logged["penalty"] > 0


@pytest.fixture
def peft():
    return pytest.importorskip("peft", reason="needs transformers and peft")


@pytest.mark.slow
def test_trainer_lowers_the_drift_and_still_learns(peft):
    found, plain = with_and_without("with_huggingface.py")
    assert min(found["accuracy"], plain["accuracy"]) > 0.95
    assert found["drift"] < plain["drift"] / 5


def language_model(peft, **more):
    from transformers import GPT2Config, GPT2LMHeadModel

    torch.manual_seed(0)
    config = GPT2Config(vocab_size=9, n_embd=8, n_layer=1, n_head=2, n_positions=8, bos_token_id=0, eos_token_id=0)
    config.update({"initializer_range": 0.3, "use_cache": False, **more})
    adapters = peft.LoraConfig(r=2, lora_dropout=config.resid_pdrop, fan_in_fan_out=True, init_lora_weights=False)
    return peft.get_peft_model(GPT2LMHeadModel(config), adapters)


def test_lora_under_checkpointing_against_the_exact_jacobian(peft):
    model = language_model(peft).double().train()
    model.set_attn_implementation("eager")
    ids, mask = torch.randint(9, (3, 4)), (torch.arange(4) < torch.tensor([[4], [2], [3]])).long()
    plain = repeatable(lambda x: model(inputs_embeds=x, attention_mask=mask).logits * mask[..., None], 1)
    expected = exact_drift(plain, model.get_input_embeddings()(ids), np.tile(W, (4, 1)))
    model.gradient_checkpointing_enable({"use_reentrant": False})
    with pytest.raises(InputError, match=r"at='base_model\.model\.transformer\.wte'"):
        Penalty(model, Nuisance.from_factor(W))(input_ids=ids)
    where = {"at": model.get_input_embeddings(), "positions": "shared"}
    penalty = Penalty(model, Nuisance.from_factor(W), method="exact", step=1e-6, **where)
    drift = repeatable(penalty, 1)(input_ids=ids, attention_mask=mask, labels=ids)[1]
    assert is_near(drift, expected, 1e-4)
    assert is_near(gradient(drift, model), gradient(expected, model), 1e-3)


@pytest.mark.parametrize("smoothing", [0, 0.1])
def test_trainers_own_loss_is_kept_and_accumulation_changes_nothing(peft, tmp_path, smoothing):
    from transformers import Trainer, TrainingArguments

    from matchproof.deep.huggingface import MatchedTrainer

    start, ids = (
        language_model(peft, resid_pdrop=0.0, embd_pdrop=0.0, attn_pdrop=0.0).double(),
        torch.randint(9, (8, 4)),
    )

    def change(batches, weight=None):
        model = copy.deepcopy(start)
        arguments = TrainingArguments(
            tmp_path,
            max_steps=1,
            per_device_train_batch_size=8 // batches,
            gradient_accumulation_steps=batches,
            label_smoothing_factor=smoothing,
            optim="sgd",
            max_grad_norm=0,
            save_strategy="no",
            use_cpu=True,
        )
        data = torch.utils.data.StackDataset(input_ids=ids, labels=ids)
        options = {"at": model.get_input_embeddings(), "positions": "shared", "method": "exact", "step": 1e-6}
        options |= {"weight": weight, "cap": 1e9, "warm_up": 0, "every": 1}
        more = {} if weight is None else {"nuisance": Nuisance.from_factor(W), "options": options}
        (MatchedTrainer if more else Trainer)(model, arguments, train_dataset=data, **more).train()
        assert "forward" not in vars(model)
        return torch.cat([(a - b).flatten() for a, b in zip(model.parameters(), start.parameters(), strict=True)])

    plain, penalised = change(2), change(2, 0.01)
    assert is_near(change(2, 0), plain, 1e-9)
    assert not is_near(penalised, plain, 0.1)
    # The penalty's share alone, since in transformers 5.0 Trainer's own smoothed loss grows with the batches.
    assert is_near(penalised - plain, change(1, 0.01) - change(1), 1e-3)


def history(peft, folder, options=None, **arguments):
    from transformers import Trainer, TrainingArguments

    from matchproof.deep.huggingface import MatchedTrainer

    model = language_model(peft, resid_pdrop=0.0, embd_pdrop=0.0, attn_pdrop=0.0)
    ids, settings = torch.randint(9, (64, 4)), {"learning_rate": 0.0, "logging_steps": 1, "save_strategy": "no"}
    settings |= {"max_steps": 4, "per_device_train_batch_size": 2, "gradient_accumulation_steps": 4, "use_cpu": True}
    where = {"at": model.get_input_embeddings(), "positions": "shared", "method": "exact"}
    more = {} if options is None else {"nuisance": Nuisance.from_factor(0.1 * W), "options": where | options}
    data, made = torch.utils.data.StackDataset(input_ids=ids, labels=ids), TrainingArguments(folder, **settings)
    vars(made).update(arguments)
    trainer = (MatchedTrainer if more else Trainer)(model, made, train_dataset=data, **more)
    trainer.train()
    return [entry for entry in trainer.state.log_history if "loss" in entry]


def test_trainer_logs_the_task_loss_and_warms_up_by_the_optimisers_steps(peft, tmp_path):
    plain, logged = history(peft, tmp_path), history(peft, tmp_path, {"weight": 0.01, "warm_up": 4})
    assert [entry["loss"] for entry in logged] == pytest.approx([entry["loss"] for entry in plain], rel=1e-3)
    assert [entry["weight_in_force"] for entry in logged] == pytest.approx([0.0025, 0.0025, 0.0075, 0.0075])
    assert all(entry["drift"] > 0 and entry["cap_binds"] == 0 for entry in logged)


def test_trainers_default_weight_survives_the_cast_after_mixed_precision(peft, tmp_path):
    from accelerate.state import AcceleratorState

    options = {"warm_up": 0, "step": 0.1}
    single = history(peft, tmp_path, options)
    try:
        AcceleratorState._reset_state(True)
        mixed = history(peft, tmp_path, options, bf16=True, mixed_precision="bf16")
    finally:
        AcceleratorState._reset_state(True)
    assert 0 < abs(mixed[-1]["weight_in_force"] / single[-1]["weight_in_force"] - 1) < 0.2


def test_trainer_refuses_several_gpus_in_one_process(peft, tmp_path):
    from transformers import TrainingArguments

    with patch.object(TrainingArguments, "n_gpu", 2), pytest.raises(InputError, match=r"2 GPUs.*torchrun"):
        history(peft, tmp_path, {})
