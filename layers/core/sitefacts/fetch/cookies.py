"""Cookies, kept by the standard library's jar, and given out in the form that a browser takes."""

import http.cookiejar
from collections.abc import Callable, Iterable

import httpx

from sitefacts.domain.retrieval import Cookie, Jar

_LOCAL = ".local"  # the jar adds it to a host name that has no dot


class CookieJar(Jar):
    def __init__(
        self,
        cookies: Iterable[Cookie] = (),
        reaches: Callable[[httpx.URL], bool] = lambda _: True,
        name: str = "",
    ) -> None:
        """It neither sends nor takes a cookie at a URL that it may not reach."""
        self.name, self._reaches = name, reaches
        # As in browsers, a cookie that names no domain is not for its host's subdomains.
        strict = http.cookiejar.DefaultCookiePolicy.DomainStrictNonDomain
        self._jar = http.cookiejar.CookieJar(http.cookiejar.DefaultCookiePolicy(strict_ns_domain=strict))
        self.replace(cookies)

    def reaches(self, url: str) -> bool:
        return self._reaches(httpx.URL(url))

    def header(self, url: str) -> bytes:
        if not self.reaches(url):
            return b""
        request = _as_request(url)
        request.headers.encoding = "latin-1"
        httpx.Cookies(self._jar).set_cookie_header(request)
        return dict(request.headers.raw).get(b"Cookie", b"")

    def take(self, url: str, headers: list[tuple[bytes, bytes]]) -> None:
        if self.reaches(url):
            response = httpx.Response(200, headers=headers, request=_as_request(url))
            response.headers.encoding = "latin-1"  # so that a cookie's bytes go back as they came
            httpx.Cookies(self._jar).extract_cookies(response)

    def cookies(self) -> tuple[Cookie, ...]:
        return tuple(_for_browser(cookie) for cookie in self._jar if not cookie.is_expired())

    def replace(self, cookies: Iterable[Cookie]) -> None:
        self._jar.clear()
        for cookie in cookies:
            self._jar.set_cookie(_from_browser(cookie))


def _as_request(url: str) -> httpx.Request:
    # Without a Host header httpx decodes the name, and fails on those that IDNA 2008 lacks.
    target = httpx.URL(url)
    return httpx.Request("GET", target, headers={b"Host": target.netloc})


def _for_browser(cookie: http.cookiejar.Cookie) -> Cookie:
    short = cookie.domain.removesuffix(_LOCAL)
    return {
        "name": cookie.name,
        "value": cookie.value or "",
        "domain": cookie.domain if "." in short else short,
        "path": cookie.path,
        "expires": cookie.expires or -1,
        "httpOnly": any(map(cookie.has_nonstandard_attr, ("HttpOnly", "httponly", "Httponly", "HTTPOnly"))),
        "secure": cookie.secure,
    }


def _from_browser(cookie: Cookie) -> http.cookiejar.Cookie:
    domain: str = cookie["domain"]
    return http.cookiejar.Cookie(
        version=0,
        name=cookie["name"],
        value=cookie["value"],
        port=None,
        port_specified=False,
        domain=domain if "." in domain else domain + _LOCAL,
        domain_specified=domain.startswith("."),
        domain_initial_dot=domain.startswith("."),
        path=cookie["path"],
        path_specified=True,
        secure=cookie["secure"],
        expires=int(cookie["expires"]) if cookie["expires"] > 0 else None,
        discard=False,
        comment=None,
        comment_url=None,
        rest={"HttpOnly": ""} if cookie["httpOnly"] else {},
    )
