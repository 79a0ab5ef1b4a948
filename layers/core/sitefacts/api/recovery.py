"""The types of what `verify` gives."""

from sitefacts.pipeline.recovery.findings import Problem
from sitefacts.pipeline.recovery.verify import Verification

__all__ = ["Problem", "Verification"]
