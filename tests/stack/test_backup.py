"""A laptop's store moves to a new stack, is refreshed there, and comes back."""

import pytest

import sitefacts
from testkit.pages import product_page
from tests.stack.emulator import deploy

pytestmark = pytest.mark.stack

SEARCHABLE = '[datasets.notes]\nschema = "none"\nsearch = true'


@pytest.fixture
def empty_stack(stack, build):
    """A second one on the same emulator, since the first holds the other tests' datasets. All is default."""
    name = "sitefacts-restored"
    deploy(build, name)
    return name


def readings(dataset):
    return list(dataset.records()), dataset.history("a"), list(dataset.changes()), dataset.page("a")


def test_a_store_moves_to_a_stack_and_back(empty_stack, config, manifest, site, tmp_path):
    def opened(name, **where):
        return sitefacts.open_dataset(name, **where)

    laptop = opened("shop", store=tmp_path / "first", config=config())
    for price in ("10.00", "11.00"):
        assert laptop.run(manifest({"a": price, "b": "5.00"}), refresh=True).whole
    (tmp_path / "notes.md").write_text("# Returns\n\nGoods may be sent back within thirty days.")
    notes = [{"id": "returns", "file": tmp_path / "notes.md"}]
    assert opened("notes", store=tmp_path / "first", config=config(SEARCHABLE)).run(notes).whole
    laptop.backup(tmp_path / "there")

    shop = opened("shop", stack=empty_stack)
    (note,) = shop.restore(tmp_path / "there").notes
    assert "run their manifest again" in note
    assert readings(shop) == readings(laptop)
    assert opened("notes", stack=empty_stack).search("sending goods back")[0].source_id == "returns"
    with pytest.raises(sitefacts.BadInput, match="not empty"):
        shop.restore(tmp_path / "there")

    cursor = list(laptop.changes())[-1]["cursor"]
    site.serve("/a", product_page("12.00", sku="a"))
    assert shop.run(refresh=True).whole
    assert opened("notes", stack=empty_stack).run(notes, refresh=True).whole
    assert [line["new"] for line in shop.changes(cursor)] == ["12.00"]
    assert shop.verify().problems == []
    shop.backup(tmp_path / "back")

    again = opened("shop", store=tmp_path / "second")
    again.restore(tmp_path / "back")
    assert readings(again) == readings(shop)
    assert opened("notes", store=tmp_path / "second").search("sending goods back")[0].source_id == "returns"
    assert again.verify().problems == []
