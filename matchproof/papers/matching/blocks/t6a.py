"""T6A: speech recognition across accents (§8.6, B.10)."""

from matchproof.deep.runner.block import Block, Part
from matchproof.deep.runner.design import STANDARD, Arm, Plan
from matchproof.papers.matching.blocks.shorthand import beats, epochs, equals, smoke, standard
from matchproof.papers.matching.tasks.speech import SpeechRecognition

_CLIPS = {"frozen": True, "seconds": 0.96, "pooling": 6, "prompt": 1}
_WHOLE = {"frozen": False, "seconds": 30, "prompt": 4, "tokens": 128}
PLANS = {
    "smoke": smoke(model="", tokens=6, rank=2, estimated=24, **_CLIPS),
    "cpu": Plan(
        steps=60,
        shared=40,
        batch=16,
        rate=5e-4,
        tested=400,
        options=_CLIPS | {"model": "openai/whisper-tiny", "tokens": 2, "rank": 32, "estimated": 400},
    ),
    "paper": epochs(
        5,
        batch=8,
        rate=1e-5,
        rows=4000,
        options=_WHOLE | {"model": "openai/whisper-small", "rank": 32, "estimated": 2000},
    ),
}
PART = Part(
    "",
    SpeechRecognition,
    PLANS,
    STANDARD | {"accent-supervised": Arm("views", "pool")},
    "WER 23.3% → 14.6%",
    lower=True,
)

BLOCK = Block(
    "T6A",
    "Whisper learns from familiar speakers, and is scored on others with an accent. Σ has the 32 leading directions in "
    "which utterances of the same words differ, before the encoder's last layer (D6). It is estimated with a pool of "
    "accented speech, on whose transcripts the accent-supervised arm also trains.",
    (PART,),
    (
        *standard(PART, "§8.6"),
        beats(PART, "matched", "plain", "Table 23", "TDI"),
        beats(PART, "matched", "wrong-W", "§8.6", "D_N/D_S"),
        beats(PART, "accent-supervised", "matched", "B.10, a predicted failure"),
        equals(PART, "accent-supervised", "plain", 0.1, "B.10", "TDI"),
    ),
    {
        "": ("The paper does not say how its residuals are formed. Ours are of an utterance's mean state.",),
        "cpu": (
            "Whisper-tiny in place of Whisper-small, and only its encoder's last layer trains. Clips are cut to a "
            "second and pooled to eight frames, and the decoder can say only words that it was trained on.",
        ),
    },
)
