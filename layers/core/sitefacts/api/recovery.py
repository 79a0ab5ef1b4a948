"""The types of what `verify`, `backup` and `restore` give."""

from sitefacts.pipeline.recovery.archive import Backup
from sitefacts.pipeline.recovery.findings import Problem
from sitefacts.pipeline.recovery.restore import Restored
from sitefacts.pipeline.recovery.verify import Verification

__all__ = ["Backup", "Problem", "Restored", "Verification"]
