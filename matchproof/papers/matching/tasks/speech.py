"""Speech to text, for speakers with an accent (D6)."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from matchproof.deep.runner.design import Setting
from matchproof.deep.runner.network import Estimates, Network, as_rows
from matchproof.deep.runner.network_task import NetworkTask
from matchproof.deep.runner.rows import Batch, Rows
from matchproof.deep.runner.task import Cell
from matchproof.numerics.estimation.streaming.grouped import Residuals
from matchproof.papers.matching.data import librispeech
from matchproof.papers.matching.models import pretrained, whisper
from matchproof.papers.matching.tasks.loading import data_set

RATE, IGNORED = 16000, -100


def word_errors(truth: str, said: str) -> tuple[int, int]:
    """Substitutions, deletions and insertions, and the number of true words. Whisper's punctuation is no error."""
    import jiwer

    truth, said = (re.sub(r"[^\w\s']", " ", text) for text in (truth, said))
    found = jiwer.process_words(truth, said)
    return found.substitutions + found.deletions + found.insertions, len(truth.split())


class SpeechRecognition(NetworkTask):
    """Whisper on utterances. A row's `text` is its number in `texts`, and y holds its tokens and then the end."""

    measure, positions = "WER", "shared"

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        data = data_set(setting, librispeech.load, librispeech.invented)
        self.origin, self.tokenizer, tested = data.origin, pretrained.tokenizer(self.plan["model"]), self.plan.tested
        self.texts: dict[str, int] = {}
        self._trained_on = data.source.train.texts
        self.end, self.is_frozen = self.tokenizer.eos_token_id, self.plan["frozen"]
        prompt = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"][: self.plan["prompt"]]
        self.prompt = torch.tensor(self.tokenizer.convert_tokens_to_ids(prompt) if self.plan["model"] else [self.end])
        self.train = self._rows("train", data.source.train, self.plan.rows)
        self.pool = self._rows("pool", data.target.train, self.plan["estimated"])
        self.validation = {"shifted": self._rows("validation", data.target.validation, tested)}
        self.test = {
            "clean": self._rows("clean", data.source.test, tested),
            "shifted": self._rows("shifted", data.target.test, tested),
        }

    @property
    def _whisper(self) -> Any:
        return whisper.load(self.plan["model"], len(self.tokenizer)).to(self.device)

    def _tokens(self, text: str) -> list[int]:
        return [*self.tokenizer.encode(f" {text}", add_special_tokens=False)[: self.plan["tokens"] - 1], self.end]

    @cached_property
    def allowed(self) -> Tensor:
        if not self.is_frozen:
            return torch.arange(len(self.tokenizer))
        return torch.tensor(sorted({token for text in set(self._trained_on) for token in self._tokens(text)}))

    def _rows(self, name: str, split: librispeech.Speech, count: int | None) -> Rows:
        numbers = np.array([self.texts.setdefault(text, len(self.texts)) for text in split.texts])

        def fetch(rows: np.ndarray) -> Batch:
            from transformers import WhisperFeatureExtractor

            waves, length = [split.waves[k] for k in rows.tolist()], round(self.plan["seconds"] * RATE)
            x = WhisperFeatureExtractor()(
                waves, sampling_rate=RATE, max_length=length, return_tensors="pt"
            ).input_features
            if self.is_frozen:
                x = whisper.lower_layers(self._whisper.encoder, x.to(self.device), self.plan["pooling"])
            tokens = [self._tokens(split.texts[k]) for k in rows]
            y = torch.tensor([each + [IGNORED] * (self.plan["tokens"] - len(each)) for each in tokens])
            return {"x": x, "y": y, "text": torch.tensor(numbers[rows])}

        rows = Rows(len(split), fetch).subsample(count)
        return self.cached(name, rows) if self.is_frozen else rows

    def network(self) -> Network:
        listener = whisper.Encoder(self._whisper.encoder, frozen=self.is_frozen)
        return Network(listener, whisper.Decoder(self._whisper.decoder, self.allowed, frozen=self.is_frozen))

    def output(self, network: Network, z: Tensor, batch: Batch) -> Tensor:
        before = batch["y"][:, : int((batch["y"] != IGNORED).sum(1).max()) - 1]
        tokens = torch.cat([self.prompt.to(z.device).expand(len(z), -1), before.masked_fill(before < 0, self.end)], 1)
        return network.head(z, tokens)[:, len(self.prompt) - 1 :]

    def loss(self, output: Tensor, batch: Batch) -> Tensor:
        y, allowed = batch["y"][:, : output.shape[1]].contiguous(), self.allowed.to(output.device)
        places = torch.searchsorted(allowed, y).clamp(max=len(allowed) - 1)
        return functional.cross_entropy(output.mT, places.masked_fill(allowed[places] != y, IGNORED))

    def predict(self, network: Network, batch: Batch) -> Tensor:
        writer: Any = network.head
        return writer.greedy(network.encoder(batch["x"]), self.prompt.to(self.device), self.end, self.plan["tokens"])

    def describe(self, output: Tensor, batch: Batch) -> list[Cell]:
        return [text.strip().lower() for text in self.tokenizer.batch_decode(output, skip_special_tokens=True)]

    def _truth(self, batch: Batch) -> list[str]:
        texts = list(self.texts)
        return [texts[k] for k in batch["text"].tolist()]

    def _errors(self, truth: Sequence[str], said: Sequence[Cell]) -> Tensor:
        return torch.tensor([word_errors(ours, str(theirs)) for ours, theirs in zip(truth, said, strict=True)])

    def tally(self, output: Tensor, batch: Batch) -> Tensor:
        return self._errors(self._truth(batch), self.describe(output, batch))

    def chance(self) -> float:
        truth = [text for batch in self.test["clean"].batches(64) for text in self._truth(batch)]
        usual = Counter(self._trained_on).most_common(1)[0][0]
        return min(self.score(self._errors(truth, [usual] * len(truth)).sum(0).numpy()), 1.0)

    def estimate(self, network: Network, rng: np.random.Generator) -> Estimates:
        """The spread of the utterances' mean states among those of the same words. Unique sentences form one group."""
        estimator, repeats = Residuals(rank=self.plan["rank"], sketch=256), Counter(self._trained_on)
        is_repeated = np.array([repeats[text] > 1 for text in self.texts])
        for rows in (self.train.subsample(len(self.pool)), self.pool):
            for batch in rows.batches(self.plan.batch):
                contents = np.where(is_repeated[batch["text"].numpy()], batch["text"].numpy(), -1)
                estimator.update(as_rows(self.at_sites(network, batch)["input"], self.positions), contents)
        return {"matched": {"input": estimator.nuisance()}}

    def second_view(
        self, kind: str, network: Network, rows: np.ndarray, batch: Batch, source: torch.Generator
    ) -> Batch:
        return self.pool.drawn(max(len(rows) // 2, 1), source, self.device)

    def examples(self) -> dict[str, list[Cell]]:
        return {"truth": list(self._truth(self.shown().load()))}
