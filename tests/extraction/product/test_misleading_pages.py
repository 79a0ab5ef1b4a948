import tomllib
from pathlib import Path

import jsonschema_rs
import pytest

from sitefacts.domain.product_schema import SCHEMA
from tests.extraction.product.shop import assert_accepted, read

FILES = sorted(Path(__file__).with_name("cases").glob("*.toml"))  # basics.toml explains their form
CASES = [case for file in FILES for case in tomllib.loads(file.read_text(encoding="utf-8"))["case"]]


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_a_misleading_page_is_read_rightly_or_not_accepted(case):
    result = read(case["html"].encode(case.get("encoding", "utf-8")), case["url"])
    if case["verdict"] == "never-accept":
        assert result.outcome != "accepted"
    elif case["verdict"] == "accept" or result.outcome == "accepted":
        assert_accepted(result, **case.get("data", {}), **dict.fromkeys(case.get("null", [])))
    else:
        assert result.outcome == "review" or result.reason == "needs_javascript"
    if result.data:
        jsonschema_rs.validate(SCHEMA, result.data)
