"""Saved settings: what a file changes, secrets, and who can read the store."""

import pytest

from testkit.pages import product_page


@pytest.fixture
def shop(desk, site):
    site.serve("/p", product_page(extra='<b id="maker">Larch</b>'))
    desk.manifest({"a": site.url("/p")})
    return site


def with_header(desk, site, value):
    desk.settings(f'[datasets.default.sites."{site.host}"]\nheaders = {{ X-Key = "{value}" }}')


def holders(desk, text):
    return [file.name for file in desk.store.rglob("*") if file.is_file() and text in file.read_bytes()]


def test_a_file_never_resets_a_dataset_that_it_does_not_name(desk, shop):
    desk.settings('[datasets.default]\nfields.brand = "#maker"')
    desk.type("run sources.json")
    desk.settings()
    desk.type("run --refresh")
    assert desk.json("export")[0]["data"]["brand"] == "Larch"


def test_a_reference_is_read_when_it_is_used_and_is_never_saved(desk, shop, monkeypatch):
    with_header(desk, shop, "Bearer ${SHOP_KEY}")
    for key in ("hunter2", "hunter3"):
        monkeypatch.setenv("SHOP_KEY", key)
        desk.type("run sources.json --refresh")
        assert shop.requests[-1].headers["X-Key"] == f"Bearer {key}"
    assert holders(desk, b"hunter") == []


@pytest.mark.parametrize(
    ("value", "secret", "message"),
    [
        ("${SHOP_KEY}", "", "${SHOP_KEY} is not set"),
        ("${SHOP_KEY}", "hunter2\r\nX-Other: 1", "must be one line"),
        ("${SHOP-KEY}", "hunter2", "is written ${NAME}"),
    ],
)
def test_a_reference_that_cannot_be_used_changes_nothing(desk, shop, monkeypatch, value, secret, message):
    monkeypatch.setenv("SHOP_KEY", secret)
    with_header(desk, shop, value)
    said = desk.type("run sources.json", status=2).stderr
    assert message in said
    assert "hunter2" not in said
    assert not desk.store.exists()


def test_a_worker_that_lacks_a_secret_sends_nothing(rig, site):
    rig.configure(dataset={"sites": {site.host: {"headers": {"X-Key": "${SHOP_KEY}"}}}})
    assert rig.run({"a": site.url("/p")}) == {"failed": 1}
    assert rig.record("a")["reason"] == "secret_missing"
    assert site.requests == []


def test_a_key_that_was_written_out_goes_with_its_settings(desk, shop):
    with_header(desk, shop, "hunter2")
    desk.type("run sources.json")
    assert holders(desk, b"hunter2")
    desk.settings("[datasets.default]")
    desk.type("run")
    assert holders(desk, b"hunter2") == []


def test_only_its_owner_can_read_a_store(desk, shop):
    desk.settings()
    desk.type("run sources.json")
    private = [
        desk.store,
        desk.store / "table.sqlite",
        *desk.store.glob("settings/*/*"),
        *desk.store.glob("*/"),
    ]
    assert [each.name for each in private if each.stat().st_mode & 0o077] == []


def test_a_folder_that_holds_other_things_keeps_its_mode(desk, shop):
    desk.settings()
    desk.folder.chmod(0o755)
    desk.type("run sources.json --store .")
    assert desk.folder.stat().st_mode & 0o777 == 0o755
    assert (desk.folder / "evidence").stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("left", [None, b""])
def test_lost_settings_are_named_and_a_whole_file_mends_them(desk, shop, left):
    desk.settings("[datasets.default]")
    desk.type("run sources.json")
    (saved,) = desk.store.glob("settings/default/*")
    saved.unlink() if left is None else saved.write_bytes(left)
    desk.settings()
    with desk.start("run --refresh") as command:  # a new process, which has not parsed them before
        assert "saved settings of the dataset default are lost" in command.communicate()[1]
    desk.settings("[datasets.default]")
    assert desk.json("run --refresh")[0]["outcomes"]["unchanged"] == 1


def test_a_stored_page_is_given_back_byte_for_byte(desk, shop):
    desk.settings()
    pages = [product_page(extra=f"<!-- {token} -->") for token in "xy"]
    for page in pages:
        shop.serve("/p", page)
        desk.type("run sources.json --refresh")
    first = desk.json("history a")[0]["provenance"]["content_hash"]
    assert desk.type(f"page a {first}").stdout == pages[0]
    assert desk.type("page a").stdout == pages[1]
    assert "no stored page" in desk.type("page a sha256:0", status=2).stderr


def test_a_run_tells_of_removed_and_purged_sources_in_its_manifest(desk, shop):
    desk.settings()
    desk.type("run sources.json")
    desk.type("remove a --purge")
    assert "--lift-purge" in desk.type("run sources.json").stderr
    desk.type("remove a --lift-purge")
    assert "has brought back: 1" in desk.type("run sources.json").stderr
