"""Whether two functions are clones, when one has its identifiers renamed (D5)."""

from functools import partial

import numpy as np
import torch
from torch import Tensor

from matchproof.deep.runner.design import Setting
from matchproof.deep.runner.network import Estimates, Network
from matchproof.deep.runner.rows import Batch, Rows, seed_of
from matchproof.deep.runner.task import Cell, Scores
from matchproof.numerics.estimation.streaming.deltas import Block
from matchproof.papers.matching.data import bigclonebench, code_tokens
from matchproof.papers.matching.models import pretrained
from matchproof.papers.matching.models.clone_encoder import ROLES, CodeNetwork, PairHead
from matchproof.papers.matching.tasks.classification import Classification
from matchproof.papers.matching.tasks.loading import data_set


class CloneDetection(Classification):
    measure, inputs, positions = "balanced accuracy", ("x", "roles"), "independent"
    classes = ("different", "clones")

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        data = data_set(setting, partial(bigclonebench.load, count=self.plan["pairs"]), bigclonebench.invented)
        self.origin, self.tokenizer = data.origin, pretrained.tokenizer(self.plan["model"], add_prefix_space=True)
        levels = {"clean": 0.0, "half renamed": 0.5, "shifted": 1.0}
        self.train = self._rows("train", data.train, 0.0, None)
        self.validation = {"shifted": self._rows("validation", data.validation, 1.0, self.plan.tested)}
        self.test = {name: self._rows(name, data.test, share, self.plan.tested) for name, share in levels.items()}
        self.sweep = ("share of identifiers renamed", levels)

    def _encoded(self, code: code_tokens.Code) -> Tensor:
        length = self.plan["tokens"]
        found = self.tokenizer(list(code.tokens), is_split_into_words=True, truncation=True, max_length=length)
        roles = [code_tokens.OTHER if word is None else code.roles[word] for word in found.word_ids()]
        padding = length - len(roles)
        return torch.tensor([found.input_ids + [self.tokenizer.pad_token_id] * padding, roles + [-1] * padding])

    def _rows(self, name: str, split: bigclonebench.Clones, share: float, count: int | None) -> Rows:
        def pair(k: int) -> Tensor:
            second = split.second[k]
            second = code_tokens.renamed(second, share, np.random.default_rng(seed_of(name, k))) if share else second
            return torch.stack([self._encoded(split.first[k]), self._encoded(second)], 1)

        def fetch(rows: np.ndarray) -> Batch:
            x, roles = torch.stack([pair(k) for k in rows.tolist()]).unbind(1)
            return {"x": x, "roles": roles, "y": torch.tensor(split.labels[rows])}

        return self.cached(name, Rows(len(split), fetch).subsample(count))

    def network(self) -> Network:
        encoder = CodeNetwork(self.plan["model"], self.plan["shape"], len(self.tokenizer))
        return Network(encoder, PairHead(encoder.width))

    def estimate(self, network: Network, rng: np.random.Generator) -> Estimates:
        batch = self.train.take(rng.permutation(len(self.train))[:64]).load()
        embedded, roles = self.at_sites(network, batch)["input"].flatten(0, 1), batch["roles"].flatten()
        width = embedded.shape[1] // ROLES
        identifiers, keywords = (
            Block(range(role * width, (role + 1) * width)).update(embedded[roles == role]).nuisance()
            for role in (code_tokens.IDENTIFIER, code_tokens.KEYWORD)
        )
        # One name less another has twice the covariance of a name.
        matched = 2 * identifiers
        return {"matched": {"input": matched}, "signal": {"input": keywords.with_trace(matched.trace)}}

    def evaluate(self, network: Network, seed: int) -> Scores:
        scores = super().evaluate(network, seed)
        return scores | {"rename ratio": scores["shifted"] / scores["clean"]}

    def examples(self) -> dict[str, list[Cell]]:
        batch = self.shown().load()
        sides: dict[str, list[Cell]] = {
            name: [self.tokenizer.decode(pair[k, :32], skip_special_tokens=True) + " …" for pair in batch["x"]]
            for k, name in enumerate(("first", "second, renamed"))
        }
        return sides | {"truth": self.names(batch["y"])}
