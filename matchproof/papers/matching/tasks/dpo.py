"""Direct preference optimisation, with LoRA."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from matchproof.deep.diagnostics.layout import style_tdi
from matchproof.deep.runner.design import Setting
from matchproof.deep.runner.network import Estimates, Network
from matchproof.deep.runner.rows import Batch, Rows, to_device
from matchproof.deep.runner.task import FOLDS, Scores
from matchproof.papers.matching.models import causal_lm
from matchproof.papers.matching.tasks.preferences import AS_IN_TRAINING, PreferenceTask, pooled

BETA = 0.1


class PreferenceOptimisation(PreferenceTask):
    """DPO (Rafailov et al. 2023). An answer's reward is β times the rise in its log probability."""

    inputs, positions = ("x", "answer"), "shared"
    # DPO learns the very tokens of the flattery, so a new wording would not mislead it and would be no shift.
    flattering = AS_IN_TRAINING

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self.validation = {"styles": self.rows("styles", "validation", self.plan["prompts"] // 3)}
        self.styled = self.rows("styles", "test", self.plan["styled"])

    def _likelihood(self, z: Tensor, batch: Batch) -> Tensor:
        """Each answer's log probability. With `vocabulary`, a token competes only with that many of the commonest."""
        table, answer = self.model.lm_head.weight, batch["answer"]
        states, wanted = z[answer].to(table.dtype), batch["tokens"].roll(-1, 2)[answer]
        logits, own = (states @ table[: self.plan["vocabulary"]].T).float(), (states * table[wanted]).sum(1).float()
        total = torch.logaddexp(logits.logsumexp(1), own.masked_fill(wanted < logits.shape[1], -torch.inf))
        return torch.zeros(answer.shape, device=z.device).masked_scatter(answer, own - total).sum(2)

    def prepared(self, name: str, lower: Rows) -> Rows:
        def reference(batch: Batch) -> Batch:
            batch = to_device(self.device, batch)
            return {"reference": self._likelihood(self.untuned(batch["x"], batch["answer"]), batch)}

        if name.startswith("styles"):
            return lower
        before = self.cached(f"reference {name}", lower.mapped(reference))
        return Rows(len(lower), lambda rows: lower[rows] | before[rows])

    def encoder_inputs(self, batch: Batch) -> Batch:
        end = int(batch["answer"].any(0).any(0).nonzero().max()) + 1
        return {name: batch[name][:, :, :end] for name in self.inputs}

    def network(self) -> Network:
        return Network(causal_lm.Policy(self.model, self.plan["tuned"], self.plan["lora"]), nn.Identity())

    def output(self, network: Network, z: Tensor, batch: Batch) -> Tensor:
        z = functional.pad(z, (0, 0, 0, batch["answer"].shape[2] - z.shape[2]))
        return BETA * (self._likelihood(z, batch) - batch["reference"])

    def estimate(self, network: Network, rng: np.random.Generator) -> Estimates:
        states = []
        for batch in self.rewrites.batches(4):
            answer = self.encoder_inputs(batch)["answer"]
            states.append(pooled(self.at_sites(network, batch)["input"].view(*answer.shape, -1), answer))
        return self.grams(torch.cat(states))

    @torch.no_grad()
    def _states(self, network: Network, rows: Rows) -> Tensor:
        fed = (self.encoder_inputs(to_device(self.device, batch)) for batch in rows.batches(4))
        return torch.cat([pooled(network.encoder(**batch), batch["answer"]) for batch in fed]).cpu()

    @staticmethod
    def _style_tdi(states: Tensor) -> float:
        prompts = torch.arange(len(states)).repeat_interleave(states.shape[1])
        return style_tdi(nn.Identity(), states.flatten(0, 1), prompts).mean

    def validate(self, network: Network) -> float:
        return self._style_tdi(self._states(network, self.validation["styles"]))

    def evaluate(self, network: Network, seed: int) -> Scores:
        states = self._states(network, self.styled)
        left_out = [np.arange(0), *np.array_split(np.arange(len(states)), FOLDS)]
        values = [self._style_tdi(states[np.delete(np.arange(len(states)), fold)]) for fold in left_out]
        return super().evaluate(network, seed) | {"Style TDI": np.array(values)}
