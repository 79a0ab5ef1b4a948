import pytest

from sitefacts.pipeline.alerts.queueing import report_runs
from sitefacts.pipeline.alerts.sending import send_digests
from testkit.pages import product_page
from testkit.web import Site


class Hooked:
    """A dataset whose alerts go to a loopback server, which takes all until it is told otherwise."""

    def __init__(self, rig, site, hook):
        self.rig, self.site, self.hook = rig, site, hook
        self._read = 0
        hook.serve("*", "")
        rig.secrets["HOOK"] = hook.url("/s3cret")
        self.configure()

    def configure(self, *alerts, **dataset):
        self.rig.configure(dataset={"alerts": list(alerts) or [{"to": "${HOOK}"}], **dataset})

    def offer(self, **prices):
        """A run over these products. Gives the messages that it sent."""
        for name, price in prices.items():
            page = price if "<" in price else product_page(price, sku=name)
            self.site.serve(f"/{name}", page)
        return self.run({name: self.site.url(f"/{name}") for name in prices})

    def run(self, sources=None):
        self.rig.run(sources, refresh=True)
        return self.send(at_once=True)

    def send(self, **options):
        report_runs(self.rig.store, self.rig.name)
        send_digests(self.rig.store, self.rig.name, self.rig.secrets.get, **options)
        requests, self._read = self.hook.requests[self._read :], len(self.hook.requests)
        return [request.json() | {"path": request.path} for request in requests]


@pytest.fixture
def hook():
    with Site() as hook:
        yield hook


@pytest.fixture
def hooked(local_rig, site, hook):
    return Hooked(local_rig, site, hook)


@pytest.fixture
def hooked_on_both(rig, site, hook):
    return Hooked(rig, site, hook)
