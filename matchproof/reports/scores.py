"""A block's figures in words, for the report and the terminal alike."""

import math

from matchproof.deep.runner.results import Comparison, PartResult


def change(part: PartResult) -> str:
    """From plain training to the matched arm, on the headline."""
    found = [part.arms[arm].metrics.get(part.headline) for arm in ("plain", "matched")]
    means = [f"{each.mean:#.3g}" if each and math.isfinite(each.mean) else "failed" for each in found]
    return f"{part.measure if part.headline == 'shifted' else part.headline} {' → '.join(means)}"


def measured(finding: Comparison, part: PartResult) -> str:
    return part.label(finding.prediction.metric) + ", relative" * (finding.prediction.margin is not None)
