"""A buyer who types commands, and who checks all that the dataset says against the suppliers themselves."""

from collections import Counter
from decimal import Decimal

from testkit.web import Reply

AMOUNTS = ("price", "price_net", "list_price")
ALERTED = ("price", "tiers", "availability", None)  # by default; None is an arrival or a departure


class Buyer:
    def __init__(self, desk, back_end, suppliers, inbox):
        self._desk, self._back_end, self._suppliers = desk, back_end, suppliers
        self.inbox_is_down = False
        self._digests = {}  # by id, which a repeat shares
        inbox.handle("/hook", self._receive)
        self._known = {}  # the values that each record should have
        self._last_good = {}  # the same, but for the buyer's mistakes
        self._removed = set()
        self._changes = []  # all that the feed has shown
        self._untold = []  # the changes that a digest still has to bring

    def type(self, line, status=0):
        result = self._desk.type(f"{line} {self._back_end.option}", status)
        return result.stdout

    def json(self, line, status=0):
        return self._desk.json(f"{line} {self._back_end.option}", status)

    def _receive(self, request):
        if self.inbox_is_down:
            return Reply("", 503)
        self._digests[request.json()["id"]] = request.json()
        return Reply("", 204)

    def takes_stock(self, *, problems):
        """Take the dataset as it is for the starting point: its first records are no changes."""
        self._known = {row["id"]: _values(row["data"]) for row in self.json("export")}
        self._changes = self.json("changes")
        self._check_digests(problems, is_due=True)

    def checks(
        self,
        *,
        stale=None,
        missing=(),
        removed=(),
        mistaken=None,
        no_news=(),
        problems=(),
        is_digest_due=True,
    ):
        """Every record, change and alert since the last check is as the suppliers' own state demands.

        `stale` has the reason for each id, or start of ids, whose last good record should stand.
        `missing` and `removed` are the ids that their supplier has dropped, today and before.
        `mistaken` has the values that stand by the buyer's own wrong decision.
        `no_news` are the ids, or (id, field), whose changes no alert should tell.
        `problems` are those that one should: (host, kind, reason).
        Without `is_digest_due`, the changes wait for the next run's digest.
        """
        before, was_removed = self._known, self._removed
        self._removed = set(removed)
        wanted = self._wanted(stale or {}, missing, mistaken or {})
        self._known = {name: values for name, (_, _, values) in wanted.items()}
        records = self.json("export")
        _assert_same(
            "records",
            [(row["id"], row["status"], row["reason"], _values(row["data"])) for row in records],
            [(name, *state) for name, state in wanted.items()],
        )

        moves = list(_moves(before, self._known))
        moves += [(name, "removed", None, None, None) for name in self._removed - was_removed]
        moves += [(name, "restored", None, None, None) for name in was_removed - self._removed]
        changes = self.json("changes")
        earlier, self._changes = self._changes, changes
        assert [each["change_id"] for each in changes[: len(earlier)]] == [e["change_id"] for e in earlier]
        _assert_same("changes", map(_move, changes[len(earlier) :]), moves)

        self._untold += _alerted(moves, no_news)
        self._check_digests(problems, is_due=is_digest_due and not self.inbox_is_down)
        [verdict] = self.json("verify")
        assert verdict["problems"] == []

    def _wanted(self, stale, missing, mistaken):
        """Each record's status, reason and values."""
        shown = {name: facts for each in self._suppliers for name, facts in each.facts().items()}
        fresh = {name: facts for name, facts in shown.items() if not name.startswith(tuple(stale))}
        self._last_good |= {name: _values(facts) for name, facts in fresh.items() if name not in mistaken}
        wanted = {name: ("fresh", None, _values(fresh[name] | mistaken.get(name, {}))) for name in fresh}
        for name, values in self._last_good.items():
            reasons = [reason for start, reason in stale.items() if name.startswith(start)]
            if name in self._removed:
                wanted[name] = "removed", "not_found", values
            elif reasons or name in missing:
                wanted[name] = "stale", reasons[0] if reasons else "not_found", values
        return wanted

    def _check_digests(self, problems, *, is_due):
        digests, self._digests = self._digests.values(), {}
        told = [(each["host"], each["kind"], each["reason"]) for one in digests for each in one["problems"]]
        _assert_same("problems", told, problems)
        lines = [_move(line) for one in digests for line in one["changes"]]
        _assert_same("alerts", lines, self._untold if is_due else [])
        self._untold = [] if is_due else self._untold


def _values(data):
    return {name: _value(name, value) for name, value in sorted((data or {}).items()) if value is not None}


def _value(field, value):
    return f"{Decimal(value):.2f}" if field in AMOUNTS and value else value


def _moves(before, after):
    for name, values in after.items():
        if name not in before:
            yield name, "added", None, None, None
            continue
        for field in before[name].keys() | values.keys():
            if (old := before[name].get(field)) != (new := values.get(field)):
                yield name, "changed", field, old, new


def _alerted(moves, no_news):
    """Where a price has stayed, a change in what it is for is told in its place."""
    repriced = {name for name, _, field, _, _ in moves if field == "price"}
    return [
        (name, kind, field, old, new)
        for name, kind, field, old, new in moves
        if field in ALERTED or (field == "tax" and name not in repriced)
        if name not in no_news and (name, field) not in no_news
    ]


def _move(line):
    field = line["field"]
    return line["id"], line["kind"], field, _value(field, line["old"]), _value(field, line["new"])


def _assert_same(what, got, wanted):
    """In any order, but a repeat counts."""
    got, wanted = Counter(map(repr, got)), Counter(map(repr, wanted))
    lines = [f"{each} is not wanted" for each in got - wanted]
    lines += [f"{each} is lacking" for each in wanted - got]
    assert not lines, "\n".join([f"The {what} are wrong.", *sorted(lines)])
