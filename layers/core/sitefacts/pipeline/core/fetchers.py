"""Who fetches a site's pages."""

from sitefacts.documents.kinds import kind_by_name
from sitefacts.domain.specs import Spec
from sitefacts.settings.dataset import SiteSettings
from sitefacts.settings.providers import CONTEXT_DEV


def maps_with_context_dev(site: SiteSettings) -> bool:
    recipe = site.recipe
    return CONTEXT_DEV in (recipe.mapper, *(rule.mapper for rule in recipe.fields.values()))


def names_a_pdf(spec: Spec) -> bool:
    return spec.pages is not None or kind_by_name(spec.address) == "pdf"


def fetcher_for(site: SiteSettings) -> str:
    """Context.dev's values come together with the page that they are checked against."""
    return CONTEXT_DEV if site.providers and maps_with_context_dev(site) else site.via
