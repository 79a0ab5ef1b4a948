"""A discovery that changes no dataset, and ends in a manifest for a person to look over."""

from collections import Counter
from collections.abc import Iterator

from sitefacts.domain.clock import LONGEST_WAIT
from sitefacts.domain.discoveries import REVIEW, Discovery
from sitefacts.domain.urls import derived_id, host_of, url_pattern
from sitefacts.pipeline.core.deployment import Deployment, Progress, silent
from sitefacts.pipeline.core.throttle import paused_providers, try_providers_again
from sitefacts.pipeline.discovery.explorer import Explorer, new_frontier
from sitefacts.pipeline.discovery.frontier import Frontier
from sitefacts.pipeline.worker.preview import scratch_store
from sitefacts.settings.dataset import Settings
from sitefacts.settings.scope import Scope
from sitefacts.settings.secrets import Secrets
from sitefacts.storage.store import Store


class Survey:
    """What a discovery found."""

    def __init__(self, frontier: Frontier) -> None:
        self._frontier = frontier
        self.report: Discovery = frontier.report()
        self.requests = frontier.tasks_made  # about: redirects and retries are not counted
        self._doubtful = {key for key in frontier.duplicate_canonicals() if key in frontier.listed}
        # The URLs that share a canonical URL with different content.
        self.duplicates = sorted(map(frontier.url_of, self._doubtful))

    def rows(self) -> Iterator[dict[str, str]]:
        """The manifest, in the order of its URLs."""
        for key in sorted(self._frontier.listed):
            row = {"id": derived_id(key), "url": self._frontier.url_of(key)}
            yield row | {REVIEW: "duplicate_canonical"} if key in self._doubtful else row

    def patterns(self) -> dict[str, int]:
        """The commonest first."""
        return dict(Counter(map(url_pattern, self._frontier.listed)).most_common())


def discover(deployment: Deployment, settings: Settings, scope: Scope, progress: Progress = silent) -> Survey:
    """Shares each host's pace with the deployment's runs. Where there is no store, it leaves none,
    unless it buys pages that a run can use, or has sign-ins to count.
    """
    buys_pages = scope.crawl and scope.via != "direct" and settings.dataset.record_schema == "none"
    needs_store = buys_pages or settings.site(host_of(scope.url)).login is not None
    if needs_store or deployment.exists():
        return explore(deployment.open(create=needs_store), settings, scope, deployment.secret, progress)
    with scratch_store() as store:
        return explore(store, settings, scope, deployment.secret, progress)


def explore(store: Store, settings: Settings, scope: Scope, secret: Secrets, progress: Progress) -> Survey:
    clock, frontier = store.clock, new_frontier([scope], store.clock.now())
    with Explorer(store, settings, [scope], frontier, secret) as explorer:
        try_providers_again(store, {scope.via})
        while frontier.tasks:
            if (until := explorer.step()) is not None:
                if (wait := until - clock.now()) <= LONGEST_WAIT:
                    clock.sleep(wait)
                elif paused := paused_providers(store, {scope.via}).get(scope.via):
                    frontier.abandon(paused.reason or "provider_failed", paused.message or "")
                else:
                    frontier.abandon("host_paused", f"The host needs a pause of {wait:,.0f} s.")
            explorer.show(progress)
        return Survey(frontier)
