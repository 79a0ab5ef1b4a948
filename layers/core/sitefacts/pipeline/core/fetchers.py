"""Who fetches a site's pages, and what every fetcher provides."""

from typing import TYPE_CHECKING, Protocol

from sitefacts.documents.kinds import kind_by_name
from sitefacts.domain.errors import BadInput
from sitefacts.domain.retrieval import Request, SourceFault
from sitefacts.domain.specs import Spec
from sitefacts.domain.urls import host_of
from sitefacts.pipeline.core.deliveries import Delivery
from sitefacts.settings.dataset import Settings, SiteSettings
from sitefacts.settings.fetch import resolve_headers
from sitefacts.settings.providers import CONTEXT_DEV
from sitefacts.settings.secrets import Secrets

if TYPE_CHECKING:  # a tick asks who fetches, and needs no HTTP client
    from sitefacts.pipeline.core.polite_fetch import Visit

DIRECT = "direct"


class Fetcher(Protocol):
    def fetch(self, request: Request, visit: "Visit") -> Delivery:
        """The site's answer, whatever its status. Each request to a site takes its turn through `visit`.

        Raises SourceFault where there is no answer, and Deferred where the request has to wait.
        """


class Direct:
    def fetch(self, request: Request, visit: "Visit") -> Delivery:
        response = visit.fetch(request)
        return Delivery(response, visit.clock.now() - response.age)


def site_request(settings: Settings, url: str, secret: Secrets) -> Request:
    """A request with its site's headers. Raises SourceFault if a secret in them cannot be had."""
    return Request(
        url, settings.fetch.timeout_seconds, sent_headers(settings.site(host_of(url)).headers, secret)
    )


def sent_headers(headers: dict[str, str], secret: Secrets) -> dict[str, str]:
    try:
        return resolve_headers(headers, secret)
    except BadInput as error:
        raise SourceFault("secret_missing", str(error)) from error


def fetcher_name(site: SiteSettings) -> str:
    """Context.dev's values come together with the page that they are checked against."""
    return CONTEXT_DEV if site.providers and maps_with_context_dev(site) else site.via


def maps_with_context_dev(site: SiteSettings) -> bool:
    recipe = site.recipe
    return CONTEXT_DEV in (recipe.mapper, *(rule.mapper for rule in recipe.fields.values()))


def names_a_pdf(spec: Spec) -> bool:
    return spec.pages is not None or kind_by_name(spec.address) == "pdf"
