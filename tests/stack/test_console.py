"""The console on the deployed stack."""

import io

import pytest

from sitefacts.web.app import create_app
from sitefacts.web.console import Console
from tests.pipeline.lists.supplier import as_csv, priced
from tests.pipeline.review.doubtful import mismatch
from tests.web.pages import form_of, post, read, texts

pytestmark = pytest.mark.stack


def element(page, selector):
    found = page.select_one(selector)
    assert found is not None, f"The page has no {selector}: {texts(page, 'body')}"
    return found


def test_a_doubt_is_reviewed_and_a_price_list_uploaded(stack, site, config, manifest):
    dataset = stack.dataset("console", config())
    dataset.run(manifest({"a": "89.00", "b": "17.00"}))
    site.serve("/a", mismatch(sku="a", extra='<p class="trade">Trade: EUR 71.10</p>'))
    assert dataset.run(refresh=True).outcomes["review"] == 1
    console = Console(dataset)
    client = create_app(console).test_client()

    path = element(read(client.get("/review")), "td.lead a").attr("href")
    page = read(client.get(path))
    assert texts(page, ".stored mark.r1") == ["EUR 79.00"]
    preview = read(post(client, path, form_of(page), action="accept", **{"pick.price": "=71.10"}))
    assert "“trade”" in texts(preview, ".lesson")[0]
    decided = read(post(client, path, form_of(preview), confirmed="yes"))
    dataset.background.wait()
    assert texts(read(client.get("/records?sort=data.price")), ".records td > b") == ["17.00", "71.10"]
    assert "89.00 → 71.10" in texts(read(client.get("/changes")), ".change")[0]

    decision = element(decided, ".notice [name=decision]").attr("value")
    read(post(client, "/review/undo", {"token": console.token, "decision": decision}))
    dataset.background.wait()
    assert dataset.record("a")["data"]["price"] == "89.00"
    assert texts(read(client.get("/")), ".attention h2 a") == ["Review 1"]

    file = io.BytesIO(as_csv(priced(3)).encode()), "acme.csv"
    plan = client.post("/add", data={"token": console.token, "file": file}).location
    [draft] = client.application.extensions["drafts"].values()
    draft.planning.wait()
    read(post(client, plan, {"token": console.token}))
    dataset.background.wait()
    read(post(client, "/refresh", {"token": console.token}))  # the stack has its own copy of the file
    dataset.background.wait()
    assert dataset.find_run().summary().outcomes["unchanged"] == 4
