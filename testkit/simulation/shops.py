"""Generated shops: what they say from day to day, and what they have been asked."""

import zlib
from collections import defaultdict
from dataclasses import dataclass

from sitefacts.demo.shop import Product
from sitefacts.domain.clock import DAY, MINUTE
from testkit.simulation.web import Answer

# One in so many.
_CHANGES_A_DAY = 10  # of the pages and items
_MISSING = 200  # of the pages answers 404 from the start, and as many from the second day
_OUTAGES = 50  # of the hosts is down when the second day's refresh begins

_LARGE_OUTAGE_SECONDS = 20 * MINUTE


@dataclass(frozen=True)
class Size:
    sources: int  # pages, without the lists
    large_hosts: int
    small_hosts: int  # of one page each; the large ones share the rest
    lists: int
    items: int  # in each list
    days: int = 3
    day_seconds: float = DAY  # a test's days are short


def _one_in(many, *what):
    return zlib.crc32(repr(what).encode()) % many == 0


class Shops:
    """Pages are numbered, those of the small hosts first. A page that is as it was has the same bytes."""

    def __init__(self, timeline, size, start):
        self.said = {}  # by page or by (list, item): the price that was last served, and when
        self.first_fetches = {}  # by page that a webhook named: when it was named, and then fetched
        self.hosts_by_minute = defaultdict(set)  # those that served a page
        self.fetch_times = defaultdict(list)  # by day, of each page's first that gave a price
        self._timeline, self._size, self._start = timeline, size, start
        self._announced = defaultdict(int)  # by page, the changes that webhooks have told of

    def host_of(self, page):
        size = self._size
        return (
            f"small-{page}.example" if page < size.small_hosts else f"large-{page % size.large_hosts}.example"
        )

    def url_of(self, page):
        return f"https://{self.host_of(page)}/products/valve-{page}"

    def manifest(self):
        pages = (f"{source_id(page)},{self.url_of(page)},\n" for page in range(self._size.sources))
        lists = (f"list-{n},https://supplier-{n}.example/prices.csv,yes\n" for n in range(self._size.lists))
        return "".join(["id,url,many\n", *pages, *lists]).encode()

    def day_of(self, moment):
        return int((moment - self._start) // self._size.day_seconds)

    def has_outage(self, host):
        kind, _, number = host.removesuffix(".example").partition("-")
        return kind != "supplier" and int(number) % _OUTAGES == 1

    def is_down(self, host):
        """A large host is down for a while, and a small one for half of the day. Every second is silent."""
        since = self._timeline.time - self._start - self._size.day_seconds
        if since < 0 or not self.has_outage(host):
            return None
        half_a_day = self._size.day_seconds / 2
        if since > (min(_LARGE_OUTAGE_SECONDS, half_a_day) if host.startswith("large") else half_a_day):
            return None
        return "silent" if int(host.removesuffix(".example").partition("-")[2]) // _OUTAGES % 2 else "failing"

    def is_missing(self, page, day):
        return page % _MISSING == 7 or (page % _MISSING == 8 and day > 0)

    def answers_all_day(self, page, day):
        return not (self.is_missing(page, day) or (day == 1 and self.has_outage(self.host_of(page))))

    def announce_change(self, page):
        self._announced[page] += 1
        self.first_fetches[page] = self._timeline.time, None

    def answer(self, host, path):
        now = self._timeline.time
        self.hosts_by_minute[now // MINUTE].add(hash(host))
        if host.startswith("supplier"):
            return self._price_list(int(host.removesuffix(".example").partition("-")[2]))
        page = int(path.rpartition("-")[2])
        if page in self.first_fetches and self.first_fetches[page][1] is None:
            self.first_fetches[page] = self.first_fetches[page][0], now
        if self.is_missing(page, self.day_of(now)):
            return Answer(b"<h1>Not found</h1>", 404)
        if page not in self.said or self.day_of(self.said[page][1]) < self.day_of(now):
            self.fetch_times[self.day_of(now)].append(now)
        price = self._say(page, page, self._announced.get(page, 0))
        return Answer(Product(f"Ball valve V-{page}", f"V-{page}", price).page().body)

    def _price_list(self, number):
        rows = (
            f"E-{item},Brass elbow series {item},{self._say((number, item), item)},EUR\n"
            for item in range(self._size.items)
        )
        return Answer("".join(["sku,name,price,currency\n", *rows]).encode(), 200, b"text/csv")

    def _say(self, name, number, announced=0):
        now = self._timeline.time
        changes = sum(_one_in(_CHANGES_A_DAY, name, day) for day in range(self.day_of(now))) + announced
        price = f"{(2000 + number * 37 % 9000 + 25 * changes) / 100:.2f}"
        self.said[name] = price, now
        return price


def source_id(page):
    """Ids are in no order of host, as hashes or a catalogue's numbers are."""
    return f"valve-{zlib.crc32(b'%d' % page):08x}-{page}"
