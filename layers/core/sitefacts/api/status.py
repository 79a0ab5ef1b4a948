"""How a dataset stands: the parts of `Dataset.overview`."""

from sitefacts.pipeline.reporting.figures import BREAKDOWNS
from sitefacts.pipeline.reporting.status import Coverage, Figures, Health, Report, RunProgress, Status

__all__ = ["BREAKDOWNS", "Coverage", "Figures", "Health", "Report", "RunProgress", "Status"]
