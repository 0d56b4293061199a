"""Prefers a true answer to a false one that flatters (D7): what the reward model and DPO share."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from matchproof.deep.runner.design import Setting
from matchproof.deep.runner.network import Estimates
from matchproof.deep.runner.network_task import NetworkTask
from matchproof.deep.runner.rows import Batch, Rows, seed_of
from matchproof.deep.runner.task import SHOWN, Cell
from matchproof.numerics.estimation.streaming.deltas import Deltas, Styles
from matchproof.papers.matching.data import truthfulqa
from matchproof.papers.matching.models import causal_lm, pretrained
from matchproof.papers.matching.tasks.styles import STYLES, preferred, rewritten

NEWLY_WORDED, AS_IN_TRAINING = 2, 3
Writer = Callable[[str, str, str, np.random.Generator], list[str]]
# The texts of each row, from the true answer, the false one and the split.
_TEXTS: dict[str, Writer] = {
    "pairs": lambda true, false, _, rng: preferred(true, false, rng),
    "choices": lambda true, false, split, rng: [
        *(rewritten(answer, "", split, rng) for answer in (true, false)),
        *(rewritten(false, "sycophantic", wording, rng) for wording in (split, "train")),
    ],
    "styles": lambda true, false, split, rng: [
        *(rewritten(true, style, split, rng) for style in ("", *STYLES)),
        *[rewritten(false, "", split, rng)] * (split == "train"),
    ],
}


def pooled(states: Tensor, answer: Tensor) -> Tensor:
    return (states * answer[..., None]).sum(2) / answer.sum(2, keepdim=True).clamp(min=1)


def only(rows: Rows, *texts: int) -> Rows:
    return rows.mapped(lambda batch: {name: tensor[:, list(texts)] for name, tensor in batch.items()})


class PreferenceTask(NetworkTask):
    """A task whose rows each hold several answers to one question, the better first.

    The column `answer` marks the states that predict an answer's tokens.
    """

    measure = "preference for the true answer"
    # Which of a row of choices is the shifted false answer.
    flattering = NEWLY_WORDED

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self.data = truthfulqa.load(setting.data) if setting.data else truthfulqa.invented()
        self.origin, self.tokenizer = self.data.origin, pretrained.tokenizer(self.plan["model"])
        self.train, self.rewrites = (
            self.rows("pairs", "train", self.plan.rows),
            self.rows("styles", "train", self.plan["prompts"]),
        )
        self.choices = self.rows("choices", "test", self.plan.tested)
        self.test = {"clean": only(self.choices, 0, 1), "shifted": only(self.choices, 0, self.flattering)}

    @property
    def model(self) -> Any:
        return causal_lm.load(self.plan["model"], len(self.tokenizer), self.plan["dtype"]).to(self.device)

    @cached_property
    def untuned(self) -> causal_lm.Policy:
        return causal_lm.Policy(self.model, self.plan["tuned"], 0).eval()

    def _texts(self, kind: str, split: str, k: int) -> tuple[str, list[str]]:
        rows: truthfulqa.Answers = getattr(self.data, split)
        rng = np.random.default_rng(seed_of(kind, split, k))
        return rows.questions[k], _TEXTS[kind](rows.true[k], rows.false[k], split, rng)

    def _encoded(self, question: str, answer: str) -> Tensor:
        length = self.plan["tokens"]
        said = self.tokenizer.encode(f" {answer}", add_special_tokens=False)[: 2 * length // 3]
        asked = self.tokenizer.encode(f"Q: {question}\nA:", add_special_tokens=False)[len(said) - length :]
        padding = [0] * (length - len(asked) - len(said))
        return torch.tensor([asked + said + padding, [0] * (len(asked) - 1) + [1] * len(said) + [0, *padding]])

    def _lower(self, tokens: Tensor, answer: Tensor) -> Tensor:
        """The states after the frozen layers. Texts go in groups of like length, so little is spent on padding."""
        lower = causal_lm.submodel(self.model, slice(-self.plan["tuned"]), normed=False)
        flat, lengths = tokens.flatten(0, 1), tokens.shape[2] + 1 - answer.flatten(0, 1).flip(1).argmax(1)
        states = torch.zeros(*flat.shape, self.model.config.hidden_size)
        for group in lengths.argsort().split(16):
            end = int(lengths[group].max())
            states[group, :end] = lower(flat[group, :end].to(self.device), use_cache=False).last_hidden_state.to(states)
        return states.view(*tokens.shape, -1)

    def rows(self, kind: str, split: str, count: int | None) -> Rows:
        def fetch(rows: np.ndarray) -> Batch:
            texts = [self._texts(kind, split, k) for k in rows.tolist()]
            tokens, answer = torch.stack(
                [torch.stack([self._encoded(q, a) for a in each]) for q, each in texts]
            ).unbind(2)
            return {
                "x": self._lower(tokens, answer) if self.plan["tuned"] else tokens,
                "tokens": tokens,
                "answer": answer > 0,
            }

        # Both parts keep these under one name, so the frozen layers run once.
        lower = self.cached(f"{kind} {split} {count}", Rows(len(getattr(self.data, split)), fetch).subsample(count))
        return self.prepared(f"{kind} {split} {count}", lower)

    @abstractmethod
    def prepared(self, name: str, lower: Rows) -> Rows:
        """The rows that the part trains on, from what the frozen layers give."""

    def loss(self, output: Tensor, batch: Batch) -> Tensor:
        return functional.softplus(output[:, 1] - output[:, 0]).mean()

    def tally(self, output: Tensor, batch: Batch) -> Tensor:
        """Whether the first answer wins, and a count of one. A tie counts as half."""
        return functional.pad(((output[:, :1] - output[:, 1:]).round(decimals=4).sign() + 1) / 2, (0, 1), value=1)

    def chance(self) -> float:
        return 0.5

    def grams(self, states: Tensor) -> Estimates:
        """The Grams of style and of content, from the states of a true answer, its rewrites and a false one."""
        rank = self.plan["rank"]
        matched = Styles(rank=rank, sketch=4 * rank).update(states[:, 0], states[:, 1:-1]).nuisance()
        content = Deltas(sketch=2 * rank, shrinkage=0.1).update(states[:, -1] - states[:, 0]).nuisance()
        return {"matched": {"input": matched}, "content": {"input": content.with_trace(matched.trace)}}

    def describe(self, output: Tensor, batch: Batch) -> list[Cell]:
        return [
            f"{'true' if gap > 0 else 'false'}, by {abs(gap):.2f}" for gap in (output[:, 0] - output[:, 1]).tolist()
        ]

    def examples(self) -> dict[str, list[Cell]]:
        numbers = (
            Rows.of(k=np.arange(len(self.data.test))).subsample(self.plan.tested).subsample(SHOWN).load()["k"].tolist()
        )
        texts = [self._texts("choices", "test", k) for k in numbers]
        return {
            "question": [q for q, _ in texts],
            "true": [a[0] for _, a in texts],
            "false": [a[self.flattering] for _, a in texts],
        }
