"""Where the tests find the checkout, their own data, and the material that lies beside the checkout."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
CLAIMS = ROOT / "tests" / "claims"
STORED = ROOT / "tests" / "stored"
SHARED = ROOT.parent / "shared"
