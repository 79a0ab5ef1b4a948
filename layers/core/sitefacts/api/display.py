"""Pure functions and words for showing what the API gives."""

from sitefacts.documents.markdown import plain_text
from sitefacts.domain.comparison import AMOUNTS, BASIS, differences, spelled_basis
from sitefacts.domain.lists import LIST_QUESTIONS
from sitefacts.domain.records import INFERRED
from sitefacts.domain.sources import ACCEPTED, REMOVAL_WAVE
from sitefacts.pipeline.changes import relative_change
from sitefacts.pipeline.core.decision_log import spelled
from sitefacts.pipeline.core.json_lines import json_line

__all__ = [
    "ACCEPTED",
    "AMOUNTS",
    "BASIS",
    "INFERRED",
    "LIST_QUESTIONS",
    "REMOVAL_WAVE",
    "differences",
    "json_line",
    "plain_text",
    "relative_change",
    "spelled",
    "spelled_basis",
]
