"""Features of pretrained encoders, clean and under a real shift, row for row. They are computed once and kept."""

import io
import re
import zipfile
from pathlib import Path

import numpy as np
import soundfile
import torch
from scipy.ndimage import gaussian_filter
from scipy.signal import lfilter, spectrogram

from matchproof.papers.matching.models import pretrained

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
TOPICS = ("art", "computers", "education", "food", "law", "love", "politics", "science", "sports", "work")


def kept(path: Path, compute):
    """The arrays `clean`, `shifted` and `labels`, from the file if it is there."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(path, **dict(zip(("clean", "shifted", "labels"), compute(), strict=True)))
    with np.load(path) as found:
        return found["clean"], found["shifted"], found["labels"]


def bad_camera(image, rng):
    """Blurred, dim, tinted and noisy, by a new amount for each image. Channels come first, with values up to 1."""
    image = gaussian_filter(image, (0, *[rng.uniform(0.3, 0.8)] * 2))
    image = image * rng.uniform(0.6, 1) * rng.uniform(0.85, 1.15, (3, 1, 1))
    return np.clip(image + rng.normal(0, rng.uniform(0.005, 0.02), image.shape), 0, 1)


def photographs(archive: Path, count=3000):
    """ResNet-50's 2,048 features of CIFAR-10's images, enlarged to 96 pixels."""
    with zipfile.ZipFile(archive) as opened:
        records = np.frombuffer(opened.read("cifar-10-batches-bin/data_batch_1.bin"), np.uint8).reshape(-1, 3073)
    images, rng = records[:count, 1:].reshape(-1, 3, 32, 32) / 255, np.random.default_rng(0)
    model = pretrained.model("ResNetModel", "microsoft/resnet-50").eval()
    mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]

    @torch.no_grad()
    def encoded(rows):
        parts = (torch.nn.functional.interpolate(x, 96, mode="bicubic") for x in torch.tensor(rows).float().split(50))
        return torch.cat([model((x - mean) / deviation).pooler_output.flatten(1) for x in parts]).numpy()

    return encoded(images), encoded(np.stack([bad_camera(image, rng) for image in images])), records[:count, 0]


def with_typos(text, rng, rate=0.4):
    """In this share of the longer words, a letter is dropped, doubled, replaced or swapped with the next."""

    def mistyped(match):
        word = match[0]
        if rng.random() > rate:
            return word
        k = rng.integers(len(word) - 1)
        a, b = word[k : k + 2]
        return word[:k] + rng.choice([b, a + a + b, chr(rng.integers(97, 123)) + b, b + a]) + word[k + 2 :]

    return re.sub("[A-Za-z]{4,}", mistyped, text)


def sayings(folder: Path, each=300):
    """Short texts from the files of the program `fortune`, the same with typos, and the file that each is from."""
    rng, texts, labels = np.random.default_rng(0), [], []
    for label, topic in enumerate(TOPICS):
        entries = (" ".join(entry.split()) for entry in (folder / topic).read_text().split("\n%\n"))
        found = [entry[:160] for entry in entries if len(entry) > 30][:each]
        texts += found
        labels += [label] * len(found)
    return texts, [with_typos(text, rng) for text in texts], np.array(labels)


def tokens(texts):
    found = pretrained.tokenizer(MINILM)(texts, padding="max_length", truncation=True, max_length=32)
    return torch.tensor(found["input_ids"])


def pooled(states, mask):
    return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)


def sentences(folder: Path):
    """MiniLM's 384 features of the sayings."""
    model, (clean, shifted, labels) = pretrained.model("AutoModel", MINILM).eval(), sayings(folder)

    @torch.no_grad()
    def encoded(texts):
        return torch.cat([pooled(model(ids, ids > 0)[0], ids > 0) for ids in tokens(texts).split(64)]).numpy()

    return encoded(clean), encoded(shifted), labels


def words(folder: Path):
    """The tokens' states below MiniLM's last layer, with zeros at padding."""
    model, (clean, shifted, labels) = pretrained.model("AutoModel", MINILM).eval(), sayings(folder)
    del model.encoder.layer[-1]

    @torch.no_grad()
    def encoded(texts):
        return torch.cat([model(ids, ids > 0)[0] * (ids > 0)[..., None] for ids in tokens(texts).split(64)]).numpy()

    return encoded(clean), encoded(shifted), labels


def bad_microphone(wave, rng):
    """With a new gain, tone and level of hiss for each recording."""
    wave = lfilter([1, rng.uniform(-0.9, 0.9)], [1], wave) * 10 ** rng.uniform(-0.5, 0.5)
    return wave + rng.normal(0, wave.std() * 10 ** rng.uniform(-1.5, -0.7), len(wave))


def recordings(archive: Path):
    """Log spectrograms of spoken digits, averaged to 16 bands by 12 times."""
    rng, clean, shifted, labels = np.random.default_rng(0), [], [], []

    def encoded(wave):
        power = torch.tensor(spectrogram(wave, nperseg=128, noverlap=64)[2])
        return torch.nn.functional.adaptive_avg_pool2d(power[None], (16, 12)).add(1e-12).log().flatten().numpy()

    with zipfile.ZipFile(archive) as opened:
        for name in sorted(name for name in opened.namelist() if name.endswith(".wav")):
            wave = soundfile.read(io.BytesIO(opened.read(name)))[0]
            clean.append(encoded(wave))
            shifted.append(encoded(bad_microphone(wave, rng)))
            labels.append(int(Path(name).name[0]))
    return np.array(clean), np.array(shifted), np.array(labels)
