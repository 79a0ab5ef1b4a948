"""Sending one message: as JSON to a webhook, or as text through Apprise.

The address is the operator's own setting, and no page or manifest has a say in it, so the address guard does
not apply. It is also a secret, so no error quotes it or a library's words about it.
"""

import logging
import re
from base64 import b64encode
from typing import TYPE_CHECKING

import httpx
import msgspec
from socksio import SOCKSError

from sitefacts.domain.errors import BadInput, SitefactsError
from sitefacts.fetch.deadlines import Deadline
from sitefacts.fetch.direct import USER_AGENT
from sitefacts.fetch.guard import endpoint_of
from sitefacts.fetch.proxies import proxy_for
from sitefacts.pipeline.alerts import wording
from sitefacts.pipeline.core.records import Json
from sitefacts.providers.api import httpx_proxy
from sitefacts.settings.alerts import ADDRESS_FORMS, scheme_of
from sitefacts.settings.secrets import Secrets, resolve

if TYPE_CHECKING:
    from apprise import NotifyBase

SECONDS = 15.0  # for one message

_LONGEST_TEXT = 8000
_FOR_TEXT = 0.8  # of a service's limit; the title and escapes take the rest
# The addresses that these services hand out. They take no JSON but their own.
_CHAT_HOOKS = re.compile(
    r"https://(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks|chat\.googleapis\.com)/"
)
_OF_THE_MESSAGE = (400, 403, 406, 413, 422)  # a firewall answers 403 or 406 to words that look like an attack
_LOOPBACK = re.compile(r"localhost|127(?:\.\d+){3}|::1")
_STATUS = re.compile(r"error=(\d{3})\b")  # in Apprise's warnings


class NotSent(SitefactsError):
    pass


class Unacceptable(NotSent):
    """The receiver may object to this message alone: to its size, or to some of its words."""


def address_of(to: str, secret: Secrets) -> str:
    try:
        address = resolve(to, secret)
    except SitefactsError as error:
        raise NotSent(str(error)) from None
    if scheme_of(address) is None:
        raise NotSent(f"Its secret must hold {ADDRESS_FORMS}.")
    return address


def deliver(address: str, message: Json) -> None:
    """Raises NotSent unless the receiver has taken it."""
    is_webhook = scheme_of(address) in ("http", "https") and not _CHAT_HOOKS.match(address)
    try:
        Deadline(SECONDS).wait_for(lambda: (_post if is_webhook else _notify)(address, message))
    except (TimeoutError, httpx.TimeoutException):
        raise NotSent(f"It did not answer within {SECONDS:g} seconds.") from None
    except (httpx.TransportError, SOCKSError):
        raise NotSent("It cannot be reached, or its certificate is not valid.") from None
    except BadInput as error:  # of a proxy's variable
        raise NotSent(str(error)) from None
    except NotSent:
        raise
    except Exception as error:
        raise NotSent(f"Its address cannot be used ({type(error).__name__}).") from None


def _post(address: str, message: Json) -> None:
    url = httpx.URL(address)
    headers = {"User-Agent": USER_AGENT, "Content-Type": "application/json", "Idempotency-Key": message["id"]}
    if url.userinfo:
        headers["Authorization"] = "Basic " + b64encode(f"{url.username}:{url.password}".encode()).decode()
    request = httpx.Request("POST", url, headers=headers, content=msgspec.json.encode(message))
    request.extensions["timeout"] = httpx.Timeout(SECONDS).as_dict()
    proxy = None if _LOOPBACK.fullmatch(url.host) else proxy_for(url.scheme, *endpoint_of(url))
    # Not a Client, which would log the address.
    with httpx.HTTPTransport(proxy=httpx_proxy(proxy) if proxy else None) as transport:
        response = transport.handle_request(request)
        response.close()
    if not response.is_success:
        raise _refusal(response.status_code)


def _refusal(status: int) -> NotSent:
    advice = " Redirects are not followed: give the final address." if 300 <= status < 400 else ""
    kind = Unacceptable if status in _OF_THE_MESSAGE else NotSent
    return kind(f"It answered with HTTP {status}.{advice}")


def _notify(address: str, message: Json) -> None:
    from apprise import Apprise

    service, warnings = _service(address), list[str]()
    limit = min(int(service.body_maxlen * _FOR_TEXT), _LONGEST_TEXT)
    is_sent = Apprise(service, asset=service.asset).notify(
        wording.body(message, limit),
        wording.title(message),
        body_format="text",  # by which it escapes the text for each service
        log_callback=lambda entry, _: warnings.append(entry.message),
        log_level=logging.WARNING,
    )
    if not is_sent:
        status = _STATUS.search(" ".join(warnings))
        raise _refusal(int(status[1])) if status else NotSent("The service cannot be reached, or refused it.")


def _service(address: str) -> "NotifyBase":
    from apprise import Apprise, AppriseAsset

    logging.getLogger("apprise").propagate = False  # its lines can hold the address
    # With no time limit of its own it starts no thread, which would hold up the program's exit.
    asset = AppriseAsset(
        app_id="sitefacts", app_desc="sitefacts", app_url="", image_url_mask="", image_url_logo="",
        async_mode=False, service_timeout=0,
    )  # fmt: skip
    service = Apprise.instantiate(address, asset=asset)
    if service is None:
        raise NotSent("Apprise does not understand its URL.")
    service.redirects = False  # it would turn the message into an empty GET, and call that success
    return service
