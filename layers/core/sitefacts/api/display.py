"""Pure functions and words for showing what the API gives."""

from sitefacts.documents.markdown import plain_text
from sitefacts.domain.comparison import differences
from sitefacts.domain.sources import ACCEPTED, REMOVAL_WAVE
from sitefacts.pipeline.core.decision_log import spelled
from sitefacts.pipeline.core.json_lines import json_line

__all__ = ["ACCEPTED", "REMOVAL_WAVE", "differences", "json_line", "plain_text", "spelled"]
