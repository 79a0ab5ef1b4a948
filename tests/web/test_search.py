from sitefacts.domain.specs import Spec
from testkit.embeddings import Embeddings
from testkit.model import Model
from tests.pipeline.search.library import SALARIES, TORQUE, Library
from tests.web.pages import read, texts


def test_search_says_how_to_get_an_index(client):
    assert "search = true" in client.get("/search").text


def test_search_cites_the_passages_that_the_given_groups_may_see(client, rig, site):
    with Embeddings() as model:
        library = Library(rig, site, model)
        library.add({"manual": TORQUE})
        library.add({"pay": SALARIES}, groups=("board",))
        page = read(client.get("/search?q=maximum+torque"))
        restricted = [
            read(client.get(f"/search?q=salary&groups={groups}")) for groups in ("", "staff, board")
        ]
    assert texts(page, ".hit mark") == ["maximum", "torque"]
    assert page.select_one(".hit h2 a").attr("href") == site.url("/default/manual")
    assert ["pay" in texts(each, ".hit p a") for each in restricted] == [False, True]


def test_search_says_what_ask_says_and_asks_no_model(client, rig, site):
    with Embeddings() as embeddings, Model({}) as model:
        library = Library(rig, site, embeddings)
        library.configure(model={"base_url": model.base_url, "name": "small"})
        library.add({"manual": TORQUE.replace("the valve", "the valve V-22")})
        known, unknown = (
            read(client.get(f"/search?q=maximum+torque+of+the+valve+{code}")) for code in ("V-22", "V-99")
        )
    assert not known.select(".unanswered")
    assert texts(unknown, ".unanswered p") == [
        "The passages are about other codes than the one that you named."
    ]
    assert unknown.select(".hit") == unknown.select(".closest .hit")
    assert not model.requests


def test_a_label_narrows_a_search_and_a_file_leads_to_its_text(client, rig, site, tmp_path):
    (file := tmp_path / "fitting.md").write_text(TORQUE)
    with Embeddings() as model:
        library = Library(rig, site, model)
        rig.run([Spec("local", file=str(file), labels={"maker": "acme"})])
        library.add({"manual": TORQUE}, labels={"maker": "hydro"})
        page = read(client.get("/search?q=maximum+torque&label=maker%3Dacme"))
    assert texts(page, "[name=label] option") == ["Any label", "maker=acme", "maker=hydro"]
    [link] = page.select(".hit h2 a")
    assert "40 Nm" in texts(read(client.get(link.attr("href"))), "#passage")[0]
