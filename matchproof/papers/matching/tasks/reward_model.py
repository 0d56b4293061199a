"""A reward model on the frozen states of a language model."""

import numpy as np
import torch
from torch import Tensor, nn

from matchproof.deep.runner.design import Setting
from matchproof.deep.runner.network import Network, Placed, Site
from matchproof.deep.runner.rows import Batch, Rows, on
from matchproof.deep.runner.task import Scores, folds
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

    def finished(self, name: str, lower: Rows) -> Rows:
        def pool(batch: Batch) -> Batch:
            batch = on(self.device, batch)
            return {"x": pooled(self.untuned(batch["x"], batch["answer"]), batch["answer"])}

        return self.kept(f"pooled {name}", lower.mapped(pool))

    def network(self) -> Network:
        x, width = self.train.whole()["x"].flatten(0, 1), self.plan["width"]
        head = nn.Sequential(nn.Linear(width, 1), nn.Flatten())
        return Network(_Reward(x.mean(0), x.var(0).mean().sqrt(), width), head)

    def estimate(self, network: Network, rng: np.random.Generator) -> dict[str, Placed]:
        return self.grams(self.at_sites(network, self.rewrites.whole())["input"])

    @torch.no_grad()
    def evaluate(self, network: Network, seed: int) -> Scores:
        rewards = network(only(self.choices, 0, 1, NEWLY_WORDED).whole()["x"].to(self.device)).cpu()
        content, style = np.array(folds(rewards.diff().abs().numpy())).T
        return super().evaluate(network, seed) | {"content/style ratio": content / style}
