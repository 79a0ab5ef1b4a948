"""Who fetches a site's pages, and what every fetcher provides."""

from typing import Protocol

from sitefacts.documents.kinds import kind_by_name
from sitefacts.domain.retrieval import Request
from sitefacts.domain.specs import Spec
from sitefacts.pipeline.core.deliveries import Delivery
from sitefacts.pipeline.core.polite_fetch import Visit
from sitefacts.settings.dataset import SiteSettings
from sitefacts.settings.providers import CONTEXT_DEV

DIRECT = "direct"


class Fetcher(Protocol):
    def fetch(self, request: Request, visit: Visit) -> Delivery:
        """The site's answer, whatever its status. Each request to a site takes its turn through `visit`.

        Raises SourceFault where there is no answer, and Deferred where the request has to wait.
        """


class Direct:
    def fetch(self, request: Request, visit: Visit) -> Delivery:
        return Delivery(visit.fetch(request), visit.clock.now())


def fetcher_name(site: SiteSettings) -> str:
    """Context.dev's values come together with the page that they are checked against."""
    return CONTEXT_DEV if site.providers and maps_with_context_dev(site) else site.via


def maps_with_context_dev(site: SiteSettings) -> bool:
    recipe = site.recipe
    return CONTEXT_DEV in (recipe.mapper, *(rule.mapper for rule in recipe.fields.values()))


def names_a_pdf(spec: Spec) -> bool:
    return spec.pages is not None or kind_by_name(spec.address) == "pdf"
