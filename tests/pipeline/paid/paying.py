"""The pipeline with an account at the fake Context.dev."""

from sitefacts.domain.retrieval import Response
from sitefacts.domain.urls import host_of
from sitefacts.fetch.direct import HttpClient
from sitefacts.pipeline.core.throttle import try_providers_again
from sitefacts.pipeline.runs.advance import plan_open_runs
from testkit.pages import product_page

SHELL = '<!doctype html><html><body><div id="root"></div><script src="/app.js"></script></body></html>'
ADDRESSES = {"shop.example": ["93.184.216.34"], "wiki.corp.example": ["10.1.2.3"]}


def resolve(host, _port):
    return ADDRESSES.get(host, [])


class WithoutRobots(HttpClient):
    """The made-up hosts, whose pages only a fake provider has, answer 404 for robots.txt."""

    def fetch(self, request, *, permit):
        if not host_of(request.url).endswith(".example"):
            return super().fetch(request, permit=permit)
        with permit(request.url):
            return Response(request.url, 404, b"")


class Paying:
    def __init__(self, rig, service):
        self.rig, self.service, self.store, self.clock = rig, service, rig.store, rig.clock
        rig.secrets.update(service.environment)
        self.configure()

    def configure(self, dataset=None, *, budget=None, fetch=None, retry=None, **context_dev):
        self.rig.configure(
            fetch=fetch,
            retry=retry or {},
            dataset={"via": "context-dev"} if dataset is None else dataset,
            providers={"context-dev": context_dev, "credits_per_run": budget},
        )

    def shop(self, count, price="89.00"):
        """So many sources, whose pages the service has."""
        sources = {f"p{number}": f"https://shop.example/p/{number}" for number in range(count)}
        for name, url in sources.items():
            self.service.page(url, product_page(price, name=f"Valve {name}", sku=f"V-{name}"))
        return sources

    def attempt_run(self, sources=None, **options):
        """A run as a command makes it, which does not wait out a long pause."""
        try_providers_again(self.store, {"context-dev", "nstproxy"})
        run_id = self.rig.start(sources, **options)
        self.rig.drain(patience=100)
        return self.rig.summary(run_id)

    def tick(self, seconds=31):
        self.clock.sleep(seconds)
        return plan_open_runs(self.store, self.rig.name, secret=self.rig.secrets.get)

    def calls(self, path="/web/scrape"):
        return [each for each in self.service.requests if each.path.startswith(f"/v1{path}")]

    def counted(self, sources):
        """The credits on the final attempts, which a run's report adds up."""
        attempts = (attempt for name in sources for attempt in self.rig.attempts(name))
        return sum(attempt.credits for attempt in attempts if attempt.outcome != "retry")

    def price(self, source_id):
        return self.rig.record(source_id)["data"]["price"]
