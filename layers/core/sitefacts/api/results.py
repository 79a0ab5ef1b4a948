"""The types of what `Dataset` gives. They load much of the package, so import them for annotations only."""

from sitefacts.pipeline.discovery.survey import Survey
from sitefacts.pipeline.reporting.prices import PriceHistory
from sitefacts.pipeline.review.decisions import Decided
from sitefacts.pipeline.review.inspection import Inspection
from sitefacts.pipeline.runs.summary import RunSummary
from sitefacts.pipeline.worker.replay import Replayed
from sitefacts.search.answers import Answer
from sitefacts.search.citations import Cited, Hit

__all__ = [
    "Answer",
    "Cited",
    "Decided",
    "Hit",
    "Inspection",
    "PriceHistory",
    "Replayed",
    "RunSummary",
    "Survey",
]
