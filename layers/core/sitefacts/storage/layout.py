"""All that a store holds: the table's partitions and the blobs' folders.

These names are the stored format. The feature that owns a partition gives it its type, by `Store.rows`.
"""

from enum import Enum, StrEnum, auto
from string import Formatter


class Partition(Enum):
    """Each value is the pattern of a partition's key. One that ends in #* is spread over shards."""

    # Of the whole store. The comment gives the sort key, then what a row holds.
    STORE = "STORE"  # "format": the format's version
    DATASETS = "DATASETS"  # dataset: its settings, and the rules that reviewers asked to remember
    GATES = "GATE#*"  # host or provider: its pace and circuit breaker
    ROBOTS = "ROBOTS#*"  # origin: the age of its robots.txt
    POISON = "POISON"  # digest: a message that could not be handled
    HOOKS = "HOOK"  # id: a webhook's secret
    SESSIONS = "SESSION"  # digest of a site and an account: its cookies
    FAILED_SIGN_INS = "SIGNINS"  # digest of an account: its tries since the last that worked
    CACHED_PAGES = "LEFTOVER#*"  # URL: a page that `discover` paid for
    CACHE_EXPIRY = "LEFTOVERS"  # "last": when the last of those expires
    DISCOVERIES = "DISCOVERY"  # dataset: its latest discovery
    FEED_LENGTHS = "FEEDS"  # dataset: how many pages its change feed has
    INDEXES = "SEARCH"  # dataset: which search index is in use
    HEADLINES = "HEADLINES"  # dataset: its latest finished run, in brief
    MIGRATIONS = "MIGRATIONS"  # dataset: how far it has been brought to today's format
    POLLS = "POLLED"  # dataset: when its monitors were last polled
    SWEEPS = "SWEEPS"  # dataset: how far retention has come
    CONFIRMED = "CONFIRMED"  # dataset: how far an unfinished confirmation of removals has come
    DUPLICATE_COUNTS = "DUPLICATES"  # dataset: how far an unfinished count of duplicates has come
    TIDIED_RUNS = "TIDIED"  # dataset: the last run whose leftovers are deleted

    # The same, but only on a stack.
    ANNOUNCED = "ANNOUNCED"  # dataset: the last change sent to the event bus
    INDEXER_LEASES = "INDEXER"  # dataset: until when an indexer holds it
    UPLOADS = "UPLOADS"  # run: whether the upload that it is named for was taken
    READERS = "READERS"  # caller: what it may search

    # Of a dataset's sources, by id.
    SOURCES = "SOURCE#{dataset}#*"  # state; in its host's lane while unsettled, tagged for filtering
    RECORDS = "RECORD#{dataset}#*"  # the accepted record
    HELD = "HELD#{dataset}#*"  # the doubtful reading
    RULINGS = "RULING#{dataset}#*"  # reviewers' answers to its doubts
    REMOVAL_HOLDS = "WAVE#{dataset}"  # since when it is missing, if a wave of removals holds it
    ALIASES = "URL#{dataset}#{url}"  # that it has this canonical URL, or is redirected to it
    LISTS = "LIST#{dataset}"  # that it is a list, or has been one

    # The counts of a dataset's sources. All can be made again from those.
    TOTALS = "TOTALS#{dataset}"  # part: its share of the sources by standing, and how far they are counted
    HOST_COUNTS = "COUNT#{dataset}#*"  # host: its sources by standing; in a lane by its problems
    GROUP_COUNTS = "GROUP#{dataset}#*"  # review group: its size; in a lane by that
    UNUSUAL = "UNUSUAL#{dataset}#*"  # standing, host and source: that it has a reason, or is removed

    # Of a dataset's stored pages.
    PAGES = "PAGE#{dataset}#*"  # address and hash: how the page is stored, and which sources have seen it
    SAMPLES = "SAMPLE#{dataset}#*"  # source and generation: a page that was not accepted, and may expire

    # Of one source, by generation.
    OBSERVATIONS = "SEEN#{dataset}#{source}"
    ATTEMPTS = "TRY#{dataset}#{source}"
    STATES = "STATE#{dataset}#{source}"  # how it stood after anything but an accepted fetch
    LIST_PAGES = "LISTPAGE#{dataset}#{source}"  # by number instead: the pages of a list's latest reading

    # Of a dataset's runs.
    RUNS = "RUN#{dataset}"  # run
    RUN_ORDER = "STARTED#{dataset}"  # starting time: the run
    OPEN_RUNS = "OPEN#{dataset}"  # starting time: the run, while it is unfinished
    MEMBERS = "MEMBER#{dataset}#{run}#*"  # place: some sources, and the generations that answer them
    GONE_MEMBERS = "GONE#{dataset}#{run}#*"  # source: that the run has counted it as gone
    RENEWALS = "RENEWED#{dataset}"  # run: how far its members' expiry has been put off
    PENDING = "PENDING#{dataset}"  # run: at most how many of its members are unanswered
    STALLS = "STALL#{dataset}"  # run: since when it has not moved
    CREDITS_SPENT = "SPENT#{dataset}"  # run
    SCHEDULE = "SCHEDULE#{dataset}"  # task: when a stack or `watch` last started it

    # The rest of a dataset.
    HOST_PLANS = "PLAN#{dataset}#*"  # host: the dispatcher's window
    VALIDATORS = "VALIDATOR#{dataset}#*"  # host: whether its answers of 304 can be believed
    SCRIPT_HOSTS = "SCRIPTS#{dataset}#*"  # host: that its latest pages all needed scripts
    TEMPLATES = "TEMPLATE#{dataset}#*"  # host: where its prices stand, and those that wait to be published
    DRIFT = "DRIFT#{dataset}#*"  # host: its earlier runs, and whether it drifts
    CANONICALS = "CANONICAL#{dataset}#*"  # canonical URL: the first source that claimed it
    ALERTS = "ALERT#{dataset}"  # alert: how far it has come, and the problems that it has told
    FEED = "FEED#{dataset}"  # page number: changes, in the order that every reader sees
    DECISIONS = "DECISION#{dataset}"  # time: a reviewer's decision
    OPEN_DECISIONS = "DECIDING#{dataset}"  # request: the decision that carries it out, until it has ended
    LISTINGS = "LISTED#{dataset}"  # review group: when it was last listed
    BATCH_ORDERS = "BATCH#{dataset}"  # order
    MONITORS = "MONITOR#{dataset}"  # monitor
    MONITOR_EVENTS = "HANDLED#{dataset}"  # event: that it has been handled
    MONITOR_CANDIDATES = "SIGHTED#{dataset}"  # URL: a new page that a monitor has named
    EVIDENCE_CENSUS = "CENSUS#{dataset}"  # blob folder: the sources whose blobs are in it, during a sweep

    # Outboxes: written in the commit that causes them, and emptied by whoever acts on them.
    DEAD_LETTER_OUTBOX = "NOTICE#{dataset}"
    CHANGE_OUTBOX = "CHANGE#{dataset}"
    INDEX_OUTBOX = "INDEX#{dataset}"
    FINISHED_OUTBOX = "FINISHED#{dataset}"
    PURGE_OUTBOX = "PURGE#{dataset}"
    DIGEST_OUTBOX = "DIGEST#{dataset}"
    LIST_OUTBOX = "FOLLOW#{dataset}"
    SHIFT_OUTBOX = "SHIFT#{dataset}#*"

    def __init__(self, pattern: str) -> None:
        self.scope = tuple(name for _, name, _, _ in Formatter().parse(pattern) if name)
        self._template = pattern.format_map(dict.fromkeys(self.scope, "{}"))

    def key(self, *names: str) -> str:
        """`names` are those of its `scope`, in order."""
        return self._template.format(*names)


class Folder(StrEnum):
    """The first part of a blob's key. The second is the dataset, except under `robots`."""

    EVIDENCE = auto()  # pages by address; by source, documents and what services made of pages
    SETTINGS = auto()
    EXTRACTORS = auto()  # the account of each extractor version that a record names
    RUNS = auto()  # inputs, crawled pages, funnels and reports
    ROBOTS = auto()
    BATCHES = auto()  # what each order asks for
    RECOGNISED = auto()  # a provider's OCR, by file
    EXPIRING = auto()  # evidence on its way out
    UPLOADS = auto()  # a laptop's, from the console. A restore makes them again from their stored copies
    INDEX = auto()
