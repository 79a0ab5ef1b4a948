"""Lists in the console."""

from tests.pipeline.lists.supplier import Supplier, priced
from tests.pipeline.lists.test_review import TWO_PRICES
from tests.pipeline.review.doubtful import largest
from tests.web.pages import form_of, post, read, texts


def test_a_question_is_answered_by_choosing_a_column(client, console, rig, site):
    acme = Supplier(rig, site)
    acme.run(TWO_PRICES)
    path = f"/review/{largest(rig)}"
    page = read(client.get(path))
    assert texts(page, ".candidate mark") == ["Price A", "Price B"]
    answered = read(post(client, path, form_of(page), action="accept", **{"pick.price": "2"}))
    assert answered.select(".notice [name=decision]")
    console.dataset.background.wait()
    assert acme.prices() == {"A0": "8.00", "A1": "16.00"}


def test_a_shrinking_can_be_accepted_and_the_list_and_its_items_have_pages(client, rig, site):
    acme = Supplier(rig, site)
    acme.run(priced(6))
    acme.run(priced(2))
    page = read(client.get(f"/review/{largest(rig)}"))
    assert page.select("[value=accept]")
    assert client.get(page.select_one(".decision .muted a").attr("href")).status_code == 200
    item = read(client.get("/record?id=acme")).select_one(".records td a").attr("href")
    assert "10.50" in client.get(item).text
    assert texts(read(client.get(item)), ".where a")[-1] == "acme"
    assert len(read(client.get("/records?list=acme")).select(".records td.lead")) == 6
