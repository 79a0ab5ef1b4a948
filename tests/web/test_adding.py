import io
import shutil

import pytest

from sitefacts import open_dataset
from sitefacts.web.app import create_app
from sitefacts.web.console import Console
from testkit.pages import product_page
from tests.pipeline.lists.supplier import as_csv, priced
from tests.web.pages import post, read, texts


@pytest.fixture
def console(tmp_path):
    """Of a store that does not exist yet."""
    config = tmp_path / "sitefacts.toml"
    config.write_text('[fetch]\nallow_networks = ["127.0.0.0/8"]\nrequests_per_second = 1000\n')
    console = Console(open_dataset(store=tmp_path / "store", config=config))
    yield console
    for dataset in console.datasets:
        dataset.background.wait()
    if console.dataset.deployment.exists():
        console.dataset.deployment.open().table.close()


@pytest.fixture
def client(console):
    app = create_app(console)
    yield app.test_client()
    for draft in app.extensions["drafts"].values():
        draft.proposal.discard()


@pytest.fixture
def plan(client, console, monkeypatch):
    """Sends the form, and gives the page that follows with its address."""
    monkeypatch.setattr("sitefacts.web.adding._BRIEF_SECONDS", 60)

    def send(**form):
        response = post(client, "/add", {"token": console.token}, **form)
        return read(response), response.request.path

    return send


def upload(content, name="prices.csv"):
    return io.BytesIO(content if isinstance(content, bytes) else content.encode()), name


def test_a_missing_store_leads_to_a_first_supplier_in_a_dataset_of_its_own(client, console, plan, site):
    assert texts(read(client.get("/records", follow_redirects=True)), "h1") == ["Add your first supplier"]
    site.serve("/valve", product_page())
    page, path = plan(address=f" {site.url('/valve')}\u00a0", dataset="valves")
    assert texts(page, ".sample td > b") == ["89.00"]
    assert not console.dataset.deployment.exists()

    pages = [client.post(path, data={"token": console.token}).location for _ in range(2)]
    console.open("valves").dataset.background.wait()

    assert pages[0] == pages[1]
    page = read(client.get(pages[0]))
    assert texts(page, ".arrivals td > b") == ["89.00"]
    assert texts(page, ".menu a") == ["default", "valves"]
    assert page.select_one(".arrivals td a").attr("href").startswith("/datasets/valves/record?")
    read(client.get("/datasets/other/records"), 404)


def test_an_upload_is_kept_in_the_store_and_the_next_of_its_name_takes_its_place(
    client, console, plan, tmp_path
):
    dataset = console.dataset
    for prices in (priced(3), priced(3) | {"A0": "11.00"}):
        _, path = plan(file=upload(as_csv(prices), "../../<b>prices.csv"))
        read(post(client, path, {"token": console.token}))
        dataset.background.wait()
    assert [(line["old"], line["new"]) for line in dataset.changes()] == [("10.50", "11.00")]
    assert [each.name for each in (tmp_path / "store" / "uploads").rglob("*.csv")] == ["_b_prices.csv"]
    assert dataset.run(refresh=True).outcomes["unchanged"] == 3
    assert dataset.verify().problems == []
    dataset.remove(next(iter(dataset.records()))["listed_by"], purge=True)
    assert list((tmp_path / "store" / "uploads").rglob("*.csv")) == []


@pytest.mark.parametrize("typed", ["{file}", "file://{file}", "own.csv", "./own.csv", "~/own.csv", ""])
def test_a_typed_path_reads_no_file(plan, tmp_path, monkeypatch, typed):
    (tmp_path / "own.csv").write_text(as_csv(priced(3)))
    monkeypatch.chdir(tmp_path)
    page, _ = plan(address=typed.format(file=tmp_path / "own.csv"))
    assert page.select(".notice.bad, .blank")
    assert not page.select(".sample")


def test_an_uploaded_manifest_cannot_name_a_file(client, console, plan, tmp_path):
    (tmp_path / "own.csv").write_text(as_csv(priced(3)))
    page, path = plan(file=upload(f"id,file,many\nown,{tmp_path / 'own.csv'},yes\n"))
    assert "cannot name files" in texts(page, ".blank")[0]
    read(client.post(path, data={"token": console.token}), 400)
    assert not console.dataset.exists()


def test_the_address_guard_stays_closed(plan, site, tmp_path):
    (tmp_path / "sitefacts.toml").write_text("")
    site.serve("/valve", product_page())
    page, _ = plan(address=site.url("/valve"), allow_networks="127.0.0.0/8")
    assert texts(page, ".blank h2") == ["This cannot be added"]
    assert not site.requests


def test_an_upload_has_a_limit(client, console, plan, monkeypatch):
    monkeypatch.setattr("sitefacts.api.uploads.MAX_UPLOAD_BYTES", 10)
    page, _ = plan(file=upload(b"x" * 11))
    assert "too large" in texts(page, ".notice.bad")[0]
    monkeypatch.setattr("sitefacts.web.adding.MAX_REQUEST_BYTES", 1000)
    read(client.post("/add", data={"token": console.token, "file": upload(b"x" * 2000)}), 413)


@pytest.mark.parametrize("path", ["/add", "/add/a-plan", "/refresh", "/datasets/default/add"])
def test_requests_need_the_token_the_origin_and_the_host(client, console, site, path):
    form = {"token": console.token, "address": site.url("/valve")}
    read(client.post(path, data=form | {"token": ""}), 403)
    read(client.post(path, data=form, headers={"Origin": "http://localhost:1"}), 403)
    read(client.post(path, data=form, headers={"Host": "shop.example"}), 400)
    assert not site.requests


def test_an_upload_comes_back_with_a_restore_and_can_still_be_purged(client, console, plan, tmp_path):
    _, path = plan(file=upload(as_csv(priced(3))))
    read(post(client, path, {"token": console.token}))
    console.dataset.background.wait()
    console.dataset.backup(tmp_path / "backup")
    shutil.rmtree(tmp_path / "store" / "uploads")

    restored = open_dataset(store=tmp_path / "restored")
    assert restored.restore(tmp_path / "backup").notes == []
    assert restored.run(refresh=True).outcomes["unchanged"] == 3
    assert restored.verify().problems == []
    restored.remove("prices", purge=True)
    assert list((tmp_path / "restored" / "uploads").rglob("*.csv")) == []
