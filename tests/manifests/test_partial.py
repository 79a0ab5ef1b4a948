"""A manifest changes only the columns that it has."""

import pytest
from msgspec.structs import replace

from sitefacts.domain.specs import Spec
from sitefacts.pipeline.runs.advance import plan_open_runs
from sitefacts.pipeline.runs.inputs import manifest_input
from sitefacts.pipeline.runs.plan import start_run

LABELS = {"owner": "hr", "year": "2026"}
WHOLE = Spec("a", None, "a.pdf", "V-22", "Blue", "Pay", (2, 3), "https://wiki.test/a", ("board",), LABELS)


@pytest.mark.parametrize(
    ("name", "text", "changes"),
    [
        ("m.csv", "id,file\na,a.pdf", {}),
        ("m.json", '[{"id": "a", "file": "a.pdf"}, {"id": "b", "file": "b.pdf", "groups": []}]', {}),
        ("m.csv", "id,file,groups\na,a.pdf,", {"groups": ()}),
        ("m.csv", "id,file,groups\na,a.pdf", {"groups": ()}),
        ("m.json", '[{"id": "a", "file": "a.pdf", "groups": []}]', {"groups": ()}),
        ("m.csv", "id,file,groups,pages\na,a.pdf,hr, ", {"groups": ("hr",), "pages": None}),
        ("m.csv", "id,file,year,team\na,a.pdf,,pay", {"labels": {"owner": "hr", "team": "pay"}}),
        ("m.csv", "id,file\na,b.pdf", {"file": "b.pdf", "title": None, "open_url": None}),
    ],
)
def test_an_absent_column_keeps_its_value_and_an_empty_cell_clears_it(local_rig, name, text, changes):
    store = local_rig.store
    local_rig.start([WHOLE])
    start_run(store, local_rig.name, "next", trigger="test", entries=manifest_input(text.encode(), name, str))
    plan_open_runs(store, local_rig.name)
    assert local_rig.source("a").spec == replace(WHOLE, **changes)
