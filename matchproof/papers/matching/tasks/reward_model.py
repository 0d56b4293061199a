"""A reward model on the frozen states of a language model."""

import numpy as np
import torch
from torch import Tensor, nn

from matchproof.deep.runner.design import Setting
from matchproof.deep.runner.network import Estimates, Network, Site
from matchproof.deep.runner.rows import Batch, Rows, to_device
from matchproof.deep.runner.task import Scores, fold_totals
from matchproof.papers.matching.tasks.preferences import NEWLY_WORDED, PreferenceTask, only, pooled


class _Reward(nn.Module):
    mean: Tensor

    def __init__(self, mean: Tensor, deviation: Tensor, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", mean)
        self.input, self.deviation = Site(), float(deviation)
        self.layers = nn.Sequential(nn.Linear(len(mean), width), nn.GELU())

    def forward(self, x: Tensor) -> Tensor:
        return self.layers(self.input((x - self.mean) / self.deviation))


class RewardModel(PreferenceTask):
    """A two-layer network on the mean of an answer's last hidden states."""

    positions = "independent"

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self.validation = {"shifted": only(self.rows("choices", "validation", self.plan.tested), 0, self.flattering)}

    def prepared(self, name: str, lower: Rows) -> Rows:
        def pool(batch: Batch) -> Batch:
            batch = to_device(self.device, batch)
            return {"x": pooled(self.untuned(batch["x"], batch["answer"]), batch["answer"])}

        return self.cached(f"pooled {name}", lower.mapped(pool))

    def network(self) -> Network:
        x, width = self.train.load()["x"].flatten(0, 1), self.plan["width"]
        head = nn.Sequential(nn.Linear(width, 1), nn.Flatten())
        return Network(_Reward(x.mean(0), x.var(0).mean().sqrt(), width), head)

    def estimate(self, network: Network, rng: np.random.Generator) -> Estimates:
        return self.grams(self.at_sites(network, self.rewrites.load())["input"])

    @torch.no_grad()
    def evaluate(self, network: Network, seed: int) -> Scores:
        rewards = network(only(self.choices, 0, 1, NEWLY_WORDED).load()["x"].to(self.device)).cpu()
        content, style = np.array(fold_totals(rewards.diff().abs().numpy())).T
        return super().evaluate(network, seed) | {"content/style ratio": content / style}
