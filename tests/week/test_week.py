"""A buyer's week with seven suppliers, on a laptop and on a stack.

Each day the suppliers change, and `buyer.checks` compares every record, change and alert with what they show.
"""

import pytest

from sitefacts.domain.clock import DAY, MINUTE
from testkit.suppliers.price_lists import PDF_PATH
from testkit.suppliers.supplier import Article
from tests.releases.test_stored_data import known_part

NET_PRICES_AND_AN_ALERT = """
[datasets.default]
tax = "excluded"
[[datasets.default.alerts]]
to = "${HOOK}"
"""
VALVE, GATE_VALVE = "northgate:NG-1041", "northgate:NG-1042"
BELT = "orbis/prd_a42"


@pytest.mark.extras
def test_every_record_change_and_alert_is_right(buyer, suppliers, back_end, desk, released):
    week = Week(buyer, suppliers, back_end, desk, released)
    days = (week.monday, week.tuesday, week.wednesday, week.thursday, week.friday, week.saturday, week.sunday)
    for number, day in enumerate(days, 1):
        back_end.set_clock(released["time"] + number * (DAY + 20 * MINUTE))
        day()


class Week:
    def __init__(self, buyer, suppliers, back_end, desk, released):
        self.buyer, self.suppliers, self.desk, self.released = buyer, suppliers, desk, released
        self.back_end = back_end

    def monday(self):
        """An upgrade from the first release, and then all the suppliers are added."""
        buyer, at = self.buyer, self.suppliers
        assert known_part(buyer.json("export"), self.released["export"]) == self.released["export"]
        self.desk.settings(NET_PRICES_AND_AN_ALERT + at.tamar.settings() + at.orbis.settings())
        buyer.type("replay")
        assert known_part(buyer.json("changes"), self.released["changes"]) == self.released["changes"]
        for shop in (at.northgate, at.voltaro, at.kestrel, at.brandt, at.tamar):
            buyer.type(f"add {shop.url()} --id {shop.id}")
        buyer.type(f"add {at.orbis.url('/v1/products')} --id orbis")
        buyer.type(f"add {at.ashby.url(PDF_PATH)} --id ashby-spares")
        assert "Which column is the price?" in self.add_workbook("Ashby January.xlsx", status=3)

        # The wrong column, at first.
        buyer.type("review accept ashby --set price=RRP")
        buyer.type("review undo", status=(0, 3))
        buyer.type("review accept ashby --set price=Dealer")
        self.back_end.refresh()

        buyer.takes_stock(problems=[("(files)", "review", "ambiguous_column")] * 2)
        buyer.checks()
        assert buyer.json(f"history {VALVE}")[0]["data"]["price"] == "6.20"  # as the first release read it

    def add_workbook(self, name, status=0):
        (self.desk.folder / name).write_bytes(self.suppliers.ashby.workbook())
        return self.buyer.type(f"add '{name}' --id ashby", status)

    def tuesday(self):
        """Something moves at every supplier."""
        at = self.suppliers
        at.northgate.articles["NG-1041"].price = "6.95"
        at.northgate.articles["NG-1042"].stock = 0
        at.northgate.articles["NG-5120"] = Article("Pressure Gauge 10 bar", "8.30", 61)
        self.pump = at.northgate.record_id("NG-3307")
        del at.northgate.articles["NG-3307"]
        at.voltaro.articles["V5"] = Article("Motion Sensor Switch", "9.99", was="12.75")
        at.kestrel.articles["44120003"].stock = 40
        at.kestrel.articles["44150001"] = Article("Ear Defenders / Default Title", "16.50")
        at.brandt.articles["71005"].price = "1149.00"
        at.ashby.articles["SP-31"].price = "0.95"
        at.tamar.articles["T4"].price = "1.62"
        at.tamar.sessions.clear()
        at.orbis.articles["OR-6204"].price = "4.00"
        self.belt = at.orbis.articles.pop("OR-A42")
        self.back_end.refresh()

        at.ashby.articles["00720"].price = "7.60"
        self.add_workbook("Ashby January (rev 2).xlsx")
        self.buyer.checks(missing=[self.pump, BELT], problems=[(at.northgate.host, "failing", "not_found")])

    def wednesday(self):
        """Two redesigns, with a new price under each. What was missing yesterday still is."""
        at = self.suppliers
        at.northgate.is_redesigned = at.brandt.is_redesigned = True
        at.northgate.articles["NG-2210"].price = "15.40"
        at.brandt.articles["82002"] = Article("Gewebeband silber", "4.95", was="5.45")
        self.back_end.refresh()
        self.buyer.checks(removed=[self.pump, BELT])

    def thursday(self):
        """Outages, behind which prices move. And a page's markup lags, which the buyer then believes."""
        buyer, at = self.buyer, self.suppliers
        at.kestrel.is_down = at.voltaro.api_is_down = True
        at.kestrel.articles["44140001"].price = "24.00"
        at.voltaro.articles["V1"].price = "26.95"
        at.tamar.sessions.clear()
        at.tamar.is_down = True
        at.northgate.markup_prices["NG-1041"] = "6.48"
        at.orbis.articles["OR-S25"].stock = 500
        self.back_end.refresh()
        outages = {"kestrel": "robots_unavailable", "tamar": "robots_unavailable", "voltaro": "data_missing"}
        buyer.checks(
            stale=outages | {VALVE: "evidence_mismatch"},
            removed=[self.pump, BELT],
            problems=[
                (at.kestrel.host, "failing", "robots_unavailable"),
                (at.tamar.host, "failing", "robots_unavailable"),
                (at.voltaro.host, "failing", "data_missing"),
                (at.northgate.host, "review", "evidence_mismatch"),
            ],
        )
        buyer.type(f"review accept {VALVE} --from json-ld --remember")

    def friday(self):
        """The suppliers are back. The wrong decision has spread to a second page before it is undone."""
        buyer, at = self.buyer, self.suppliers
        at.kestrel.is_down = at.voltaro.api_is_down = at.tamar.is_down = False
        at.northgate.markup_prices["NG-1042"] = "11.20"
        at.northgate.articles["NG-1042"].price = "12.10"
        self.back_end.refresh()
        markups = {"price_net": None, "tax": None, "tiers": None}  # which says nothing of these
        mistaken = {VALVE: markups | {"price": "6.48"}, GATE_VALVE: markups | {"price": "11.20"}}
        buyer.checks(mistaken=mistaken, no_news=[(VALVE, "tiers")], removed=[self.pump, BELT])

        buyer.type("review undo")
        both = dict.fromkeys(mistaken, "evidence_mismatch")
        buyer.checks(stale=both, no_news=both, removed=[self.pump, BELT])
        buyer.type(f"review accept {VALVE} {GATE_VALVE} --from text")
        buyer.checks(removed=[self.pump, BELT], is_digest_due=False)

    def saturday(self):
        """The alerts' receiver is down, so a digest still waits when the backup is taken."""
        at = self.suppliers
        self.buyer.inbox_is_down = True
        at.northgate.markup_prices.clear()
        at.tamar.articles["T1"].price = "8.25"
        at.kestrel.articles["44130001"] = Article("Safety Glasses / Default Title", "18.00")
        self.back_end.refresh()
        self.buyer.checks(removed=[self.pump, BELT])
        self.buyer.type("backup saturday")

    def sunday(self):
        """The store is lost. The restored one goes on where it left off, and tells nothing twice."""
        buyer, at = self.buyer, self.suppliers
        self.back_end.start_afresh()
        buyer.type("restore saturday")
        buyer.inbox_is_down = False
        at.orbis.articles["OR-A42"] = self.belt
        at.tamar.articles["T5"].price = "27.10"
        at.northgate.articles["NG-5120"].price = "8.75"
        at.voltaro.articles["V3"].stock = 0
        self.back_end.refresh()
        buyer.checks(removed=[self.pump])
        assert buyer.json("review list") == []
        assert at.tamar.refusals == 0
