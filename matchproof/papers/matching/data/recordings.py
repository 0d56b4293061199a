"""Recordings that are decoded only when asked for."""

import io
import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from matchproof.errors import InputError
from matchproof.papers.matching.data.files import Source, damaged

RATE = 16_000
# libsndfile cannot read .m4a, which is here to be refused by name and not passed over.
SOUND = r"\.(?:wav|flac|ogg|opus|mp3|aiff?|m4a)"
# A WAV file that was written to a pipe announces about 2 or 4 GB.
_UNKNOWN_LENGTH = 0x7F000000
# Floats may overshoot full scale, which is 1, but not by this much.
_LOUDEST = 16

Wave = NDArray[np.float32]


@dataclass(frozen=True)
class Recordings:
    """The waves of these files, in mono at 16 kHz."""

    source: Source
    names: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, row: int) -> Wave:
        return _decoded(self.source.read(self.names[row]), self.source.place(self.names[row]))


def _decoded(content: bytes, place: str) -> Wave:
    import soundfile

    try:
        with soundfile.SoundFile(io.BytesIO(content)) as file:
            samples, rate, log = file.read(dtype="float32", always_2d=True), file.samplerate, file.extra_info
    except soundfile.LibsndfileError as error:
        raise damaged(place, error.error_string) from None
    # libsndfile reads what there is of a file that was cut short, and says so only in its log.
    cut = re.search(r"(?:data|SSND) : (\d+) \(should be (\d+)", log)
    if cut and int(cut[2]) < int(cut[1]) < _UNKNOWN_LENGTH:
        raise damaged(place, f"{int(cut[2]):,} bytes of sound where {int(cut[1]):,} are announced")
    if not len(samples) or not np.isfinite(samples).all():
        raise damaged(place, "it holds no sound")
    if (peak := np.abs(samples).max()) > _LOUDEST:
        raise InputError(f"{place}: its samples reach {peak:,.0f}. Scale them to lie from -1 to 1.")
    wave = samples.mean(axis=1)
    if rate != RATE:
        from scipy.signal import resample_poly

        wave = resample_poly(wave, RATE, rate)
    return wave.astype(np.float32, copy=False)
