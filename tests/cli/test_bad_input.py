"""Bad input gives exit status 2 and a message that names the cause, and changes nothing."""

import pytest

from sitefacts import BadInput, extract
from sitefacts.pipeline.core.datasets import chosen_settings
from sitefacts.storage.local import open_local


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ("[fetch]\nrequest_per_second = 2", "fetch.request_per_second. Did you mean requests_per_second?"),
        ('[fetch]\nrequests_per_second = "2"', "fetch.requests_per_second"),
        ("[fetch]\nrequests_per_second = 0", "fetch.requests_per_second"),
        ("[fetch]\ntimeout_seconds = inf", "fetch.timeout_seconds"),
        ('[fetch]\nallow_networks = ["intranet"]', "fetch.allow_networks"),
        ('[fetch]\nvia = "pigeon"', "fetch.via"),
        ("[retry]\nattempts = true", "retry.attempts"),
        ("attempts = 3", "attempts. It belongs in another table"),
        ("[fetch]\n\ntimeout_seconds = 1,5", "line 3"),
        ('[datasets.default]\nschema = "absent.json"', "absent.json"),
        ('[datasets.default.fields]\nprise = { css = ".p" }', "prise"),
        ('[datasets.default.sites."https://shop.example"]', "bare host name"),
        ('[datasets.default.sites."a.example"]\nheaders = { X = "1\\r\\nY: 2" }', "one line"),
        ('[datasets.default]\nschema = "Product"', 'must be "product"'),
        ('[datasets."a#b"]', "a#b"),
        pytest.param("a = " + "[" * 3000, "nested too deep", id="deep"),
        pytest.param("a = " + "9" * 5000, "too long", id="long number"),
    ],
)
def test_a_bad_setting_is_named(desk, settings, named):
    desk.settings(base=settings)
    desk.manifest({"a": "https://shop.example/a"})
    assert named in desk.type("run sources.json", status=2).stderr
    assert not desk.store.exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_settings_are_read_as_editors_save_them(desk, encoding, newline):
    path = desk.folder / "sitefacts.toml"
    path.write_text("# Für Händler\n[fetch]\nrequests_per_second = 0.5\n", encoding, newline=newline)
    assert chosen_settings(None, "default", path).fetch.requests_per_second == 0.5


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("run bad.csv", "line 3"),
        ("run absent.csv", "absent.csv"),
        ("run", "no store"),
        ("export", "no store"),
        ("run bad.csv --dataset ../up", "../up"),
        ("run bad.csv --config absent.toml", "absent.toml"),
        ("status --store a --stack b", "not both"),
        ("extract ftp://shop.example/a", "http"),
        ("extract absent.html --url https://shop.example/a", "absent.html"),
    ],
)
def test_a_bad_command_is_refused(desk, line, named):
    (desk.folder / "bad.csv").write_text("id,url\na,https://shop.example/a\nb,shop\n")
    assert named in desk.type(line, status=2).stderr
    assert [path.name for path in desk.folder.iterdir()] == ["bad.csv"]


def test_an_unknown_id_or_dataset_is_named(desk, site):
    desk.settings()
    desk.manifest({"a": site.url("/p")})
    desk.type("run sources.json", status=3)
    assert "'b'" in desk.type("history b", status=2).stderr
    assert "has no source" in desk.type("history b\udcff", status=2).stderr  # bytes that are not UTF-8
    assert "It has: default" in desk.type("export --dataset other", status=2).stderr


def test_a_store_from_a_later_release_is_refused(desk):
    store = open_local(desk.store, create=True)
    store.versions().update("format", lambda _: 99)
    assert "Upgrade sitefacts" in desk.type("export", status=1).stderr


@pytest.mark.parametrize("name", ["default", "parts"])
def test_a_file_that_does_not_name_the_dataset_leaves_its_schema(desk, site, name):
    desk.settings(f'[datasets.{name}]\nschema = "none"')
    desk.manifest({"a": site.url("/p")})
    desk.type(f"run sources.json --dataset {name}", status=3)
    desk.settings()
    assert chosen_settings(open_local(desk.store), name, None).dataset.record_schema == "none"


def test_a_malformed_url_is_bad_input_in_python_too():
    with pytest.raises(BadInput, match="malformed"):
        extract(b"<h1>Mug</h1>", "http://[::1/mug")
