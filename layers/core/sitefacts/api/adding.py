"""Adding an address or a file: making a plan, and carrying it out."""

from collections.abc import Iterable
from importlib.util import find_spec
from os import PathLike, fspath

from sitefacts.api import arguments, runs
from sitefacts.api.arguments import AnyPath
from sitefacts.api.connection import Connection
from sitefacts.domain.datasets import Shop
from sitefacts.domain.errors import BadInput
from sitefacts.pipeline.adding import planning
from sitefacts.pipeline.adding.known import Known
from sitefacts.pipeline.adding.planning import is_address
from sitefacts.pipeline.adding.plans import BAD_INPUT, Addition, Plan, Sample
from sitefacts.pipeline.core.datasets import check_secrets, make_for_documents, save_settings
from sitefacts.pipeline.core.deployment import Progress
from sitefacts.pipeline.discovery.shops import remember_shops
from sitefacts.pipeline.runs.summary import RunSummary
from sitefacts.settings.dataset import Settings

__all__ = ["BAD_INPUT", "Addition", "Given", "Plan", "Sample", "can_search", "is_address"]

Given = AnyPath | Iterable[AnyPath]

_PAGE_BY_PAGE = ("sitemap", "crawl", "manifest")


def can_search() -> bool:
    return all(find_spec(name) for name in ("onnxruntime", "tantivy", "pypdfium2", "trafilatura"))


def plan(
    connection: Connection, settings: Settings, given: Given, id: str | None, quick: bool, progress: Progress
) -> Plan:
    arguments.function("progress", progress)
    several = given if isinstance(given, Iterable) and not isinstance(given, str | bytes) else [given]
    return planning.plan(
        connection.deployment,
        connection.name,
        settings,
        [arguments.text("address", fspath(each) if isinstance(each, PathLike) else each) for each in several],
        wanted_id=arguments.optional_text("id", id),
        most_pages=planning.PAGES_TO_CONFIRM if quick else planning.PAGES_TO_COUNT,
        progress=progress,
    )


def run(connection: Connection, settings: Settings, plan: Plan, progress: Progress) -> RunSummary:
    settings = _prepare(connection, settings, plan, progress)
    summary = runs.run(connection, settings, plan.sources, _is_refresh(plan), progress)
    if not (summary.finished and _crawls_on(plan)):
        return summary
    rest = runs.run(connection, settings, None, False, progress)
    # The second run asks for every source, and skips those that are done.
    outcomes = {
        name: count + rest.outcomes[name] * (name != "skipped") for name, count in summary.outcomes.items()
    }
    counts = {"outcomes": outcomes, "total": sum(outcomes.values()), "new": summary.new + rest.new}
    return rest.model_copy(update=counts)


def start(connection: Connection, settings: Settings, plan: Plan, progress: Progress) -> runs.Run:
    settings = _prepare(connection, settings, plan, progress)
    first = runs.start(connection, settings, plan.sources, _is_refresh(plan), progress)

    def crawl_on() -> None:
        if first.wait().finished:
            runs.run(connection, settings, None, False, progress)

    if _crawls_on(plan):
        connection.background.start("run", crawl_on)
    return first


def _prepare(connection: Connection, settings: Settings, plan: Plan, progress: Progress) -> Settings:
    """Note the plan's shops before their sources, so that a stopped command loses neither."""
    arguments.function("progress", progress)
    if not plan.sources:
        raise BadInput(plan.failures)
    if plan.for_documents and Known(connection.deployment, connection.name).is_new:
        store = connection.deployment.open(create=True)
        settings = make_for_documents(store, connection.name, settings, search=can_search())
    shops = {
        each.shop: Shop(
            each.id, each.way, each.scope.model_dump(exclude_defaults=True) if each.scope else None
        )
        for each in plan.additions
        if each.shop and each.id
    }
    if shops:
        check_secrets(settings, connection.deployment.secret)
        store = connection.deployment.open(create=True)
        save_settings(store, connection.name, settings)
        remember_shops(store, connection.name, shops)
    return settings


def _is_refresh(plan: Plan) -> bool:
    """What is added again is read again, unless that would take a request for each record."""
    return not any(each.way in _PAGE_BY_PAGE for each in plan.additions)


def _crawls_on(plan: Plan) -> bool:
    return any(each.way == "crawl" and each.certainty == "at least" for each in plan.additions)
