"""Which differences from the last good record are believable."""

import pytest

from sitefacts.domain.comparison import suspicion
from sitefacts.domain.urls import derived_id


def product(name, price="10.00", **fields):
    return {"name": name, "price": price, "currency": "EUR", "availability": "in_stock"} | fields


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (product("Blue mug", sku="M-1"), product("Garden hose 20 m", "30.00", sku="M-1")),
        (product("Ball valve V-22"), product("Ball valve V-40")),
        (product("Acme phone 15 128GB black", "700"), product("Acme phone 15 leather case black", "150")),
        (product("Blue mug"), product("Blue mug", currency=None)),
        (product("Blue mug"), product("Blue mug", "0")),
    ],
)
def test_a_change_that_may_be_another_thing_is_suspicious(old, new):
    assert suspicion(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (product("Blue mug", sku="M-1"), product("Azure cup", sku="m 1")),
        (product("Blue mug", sku="M-1"), product("Blue cup", "12.00", sku="M-1")),
        (product("Blue mug"), product("Blue mug, on sale", "8.00")),
        (product("Blue mug", gtin="012345678905"), product("Blue mug", "49.99", gtin="0012345678905")),
        (product("Blue mug", currency=None), product("Blue mug")),
        (product("Blue mug"), product("Blue mug", None, currency=None, availability="out_of_stock")),
    ],
)
def test_an_ordinary_change_is_not(old, new):
    assert suspicion(old, new) is None


def test_every_spelling_of_an_accent_in_a_url_gives_one_id():
    assert (
        len({derived_id(f"https://shop.example/p/{name}?q={name}") for name in ("ü", "%c3%bc", "%C3%BC")})
        == 1
    )
