"""The project's benchmarks. Run `python -m benchmarks --help` in the checkout."""

import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]

# The scenes with known answers are those of the tests.
sys.path.append(str(ROOT / "tests"))
