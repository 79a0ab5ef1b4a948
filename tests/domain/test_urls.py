from urllib.parse import unquote, urlsplit

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitefacts.domain.urls import canonical_url, derived_id, host_of, masked

hosts = st.sampled_from(["shop.example", "bücher.example", "a.b.example", "127.0.0.1", "[::1]"])
paths = st.text("aAbé%2F.-;=/", max_size=12).map("/{}".format)
queries = st.lists(st.text("abAB=%+/?:", min_size=1, max_size=6), max_size=4)
tracking = st.sampled_from(["utm_source=mail", "UTM_Medium=", "gclid=1", "fbclid"])


def url(host, path, pairs):
    return f"https://{host}{path}" + ("?" + "&".join(pairs) if pairs else "")


@given(hosts, paths, queries, tracking, st.integers(0, 4), st.text(max_size=8))
def test_every_spelling_of_a_url_has_one_canonical_form_and_id(host, path, pairs, tracker, at, fragment):
    plain = url(host, path, pairs)
    spelt = url(f"{host.upper()}:443", path, [*pairs[:at], tracker, *pairs[at:]]) + f"#{fragment}"
    assert canonical_url(spelt) == canonical_url(plain) == canonical_url(canonical_url(plain))
    assert (derived_id(spelt), host_of(spelt)) == (derived_id(plain), host_of(plain))


@given(hosts, paths, queries)
def test_the_path_and_every_other_parameter_are_kept(host, path, pairs):
    parts = urlsplit(canonical_url(url(host, path, pairs)))
    assert (unquote(parts.path), unquote(parts.query)) == (unquote(path), unquote("&".join(pairs)))
    assert derived_id(url(host, path, pairs)) != derived_id(url(host, path, [*pairs, "size=2"]))


@given(hosts, paths, queries, st.text("a@:=%", max_size=4))
def test_a_masked_url_shows_no_secret(host, path, pairs, noise):
    secret = f"{noise}hunter2{noise}"
    assert "hunter2" not in masked(url(f"me:{secret}@{host}", path, [*pairs, f"key={secret}"]) + f"#{secret}")


@given(st.text("aßςσüéж", min_size=1, max_size=8))
def test_the_host_is_the_one_that_is_fetched(label):
    address = f"https://{label}.example/"
    assert host_of(address) == httpx.URL(address).raw_host.decode()


@pytest.mark.parametrize(
    ("name", "host"),
    [
        ("Bücher.example", "xn--bcher-kva.example"),
        ("☃.example", "xn--n3h.example"),
        ("ｓhop.example", "shop.example"),
    ],
)
def test_other_names_keep_the_host_that_is_stored(name, host):
    assert host_of(f"https://{name}/") == host


def test_dot_segments_stay_in_an_id():
    assert canonical_url("https://shop.example/x/../a") == "https://shop.example/x/../a"
