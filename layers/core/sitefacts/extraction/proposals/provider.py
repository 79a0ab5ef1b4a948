"""Values that come with no quote, from Context.dev, and must be found on the page."""

from typing import Any

from sitefacts.domain.verdicts import Doubt
from sitefacts.extraction.fields.findings import brief
from sitefacts.extraction.fields.reader import Reader
from sitefacts.extraction.fields.shapes import Shape
from sitefacts.extraction.proposals.occurrences import weigh
from sitefacts.extraction.proposals.visible_lines import VisibleLines
from sitefacts.extraction.results import Finding


def check_proposal(
    reader: Reader, visible: VisibleLines, shape: Shape, proposed: dict[str, Any] | None
) -> Finding:
    if proposed is None:
        return Finding(doubts=[Doubt("proposal_missing", "Context.dev proposed no values for this page.")])
    finding = Finding(shape.coerce(proposed.get(shape.name)))
    for leaf, scalar in shape.leaves(finding.value):
        part = weigh(reader, visible, leaf, scalar, is_quoted=False)
        if not part.evidence:
            detail = f"The proposed {leaf.path}, {brief(scalar)}, is not on the page."
            return Finding(doubts=[Doubt("evidence_mismatch", detail)])
        finding.evidence += [item for item in part.evidence if item not in finding.evidence]
        finding.doubts += part.doubts
        finding.rivals = part.rivals if leaf is shape else []
    return finding
