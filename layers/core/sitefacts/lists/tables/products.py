"""One row as a product, with evidence for each field."""

import html
import re
from decimal import Decimal
from itertools import pairwise
from typing import Any

from sitefacts.domain.verdicts import Candidate, Doubt, Evidence
from sitefacts.extraction.product.values import read_gtin
from sitefacts.extraction.results import Finding
from sitefacts.html.links import absolute
from sitefacts.html.text import tidy
from sitefacts.lists.tables import cells
from sitefacts.lists.tables.cells import Price
from sitefacts.lists.tables.headings import currencies_of
from sitefacts.lists.tables.layout import Layout
from sitefacts.lists.tables.rows import MAX_QUOTE_CHARS, Note, Row, text_of
from sitefacts.manifests.formats import shown
from sitefacts.values.currencies import currency_code
from sitefacts.values.money import format_amount

_NO_VARIANT = ("default title", "default")
_GTIN_DIGITS = (12, 13)
_DATES = re.compile(r"\d{4}-\d\d-\d\d")
_LOST_DIGITS = re.compile(r"\d[.,]\d+[eE]\+\d\d|#[A-Z/0]+[!?]|#N/A")


def read_product(layout: Layout, rows: list[Row]) -> dict[str, Finding]:
    """Several `rows` are the quantity breaks of one product, ascending."""
    reader = _RowReader(layout, rows[0])
    reader.read_names()
    reader.read_supply()
    reader.read_prices(rows[1:])
    return reader.found


def clean_text(cell: Any) -> str | None:
    text = text_of(cell)[:MAX_QUOTE_CHARS]
    text = tidy(html.unescape(text) if "&" in text and ";" in text else text)
    return None if len(text) < 5 and cells.is_blank(text) else text


class _RowReader:
    def __init__(self, layout: Layout, row: Row) -> None:
        self._layout, self._table, self._row = layout, layout.table, row
        self.found: dict[str, Finding] = {}

    def read_names(self) -> None:
        for field in ("name", "brand", "sku", "mpn", "unit"):
            if column := self._column(field):
                self._fill(field, clean_text(self._row.cells[column]), column)
        if (sku := self.found.get("sku")) and _LOST_DIGITS.fullmatch(sku.value):
            detail = f"A spreadsheet has turned the article number into {shown(sku.value)}."
            sku.doubts.append(Doubt("unclear_cell", detail))
        self._read_gtin()
        self._read_variant()
        for field in ("image", "url"):
            if column := self._column(field):
                self._fill(field, self._link(text_of(self._row.cells[column])), column)
        if "name" not in self.found:
            self._name_by_code()

    def read_supply(self) -> None:
        row = self._row.cells
        if column := self._column("stock"):
            count = cells.read_count(row[column])
            self._fill("stock", count, column)
            if count is None:
                self._read_availability(column)
            else:
                self._fill("availability", "in_stock" if count else "out_of_stock", column)
        for column in reversed(self._layout.fields.get("availability", ())):
            if column in row:
                self._read_availability(column)
        if column := self._column("min_order"):
            self._fill("min_order", cells.read_count(row[column]) or None, column)
        if column := self._column("lead_time_days"):
            self._fill("lead_time_days", cells.read_days(row[column], column), column)

    def read_prices(self, later: list[Row]) -> None:
        prices = self._layout.prices
        columns = [*prices.price, *(column for _, column in prices.breaks)]
        if prices.rivals or self._row.flaw:
            detail = self._row.flaw or self._layout.doubt
            self._hold(Doubt("ambiguous_price", detail), prices.rivals or columns)
            return
        if not self._is_sale_on():
            columns = columns[1:]
        read = ((column, self._price(column)) for column in columns)
        column, price = next((each for each in read if each[1].kind != "blank"), (columns[0], cells.BLANK))
        if price.kind == "amount":
            self._read_amount(column, self._as_shown(column, price), later)
        elif price.kind == "unclear":
            detail = f"The price {shown(text_of(self._row.cells[column]))} is not one plain amount."
            if len(price.values) > 1 and cells.is_amount(self._row.cells[column]):
                detail = f"The price can be read as {' or '.join(map(format_amount, price.values))}."
            self._hold(Doubt("ambiguous_price", detail), [column])
        elif price.kind == "range":
            self._fill_range(price.values, column, column)
            self._read_basis(column, price)
        elif price.kind != "blank":
            self._fill("no_price", price.kind, column)
        elif prices.net and (net := self._price(prices.net)).kind in ("on_request", "sold_out"):
            self._fill("no_price", net.kind, prices.net)
        else:
            self._explain_no_price()

    def _read_amount(self, column: str, price: Price, later: list[Row]) -> None:
        prices, amount = self._layout.prices, price.values[0]
        if prices.low and prices.high:
            ends = (*self._price(prices.low).values, *self._price(prices.high).values)
            if len(ends) == 2 and ends[0] < ends[1] and amount in ends:
                self._fill_range(ends, prices.low, prices.high)
                self._read_basis(column, price)
                return
        self._fill("price", format_amount(amount), column)
        self._read_basis(column, price)
        usual = prices.price[-1]
        is_sale = column != usual and self._layout.said[column].role == "sale"
        if is_sale and self._column("sale_dates") and not self._table.issued:
            detail = "The sale price holds only between two dates, and the feed bears no date."
            self._hold(Doubt("ambiguous_price", detail), [column, usual])
        for former in filter(None, (usual if is_sale else None, prices.former)):
            higher = self._price(former)
            if higher.kind == "amount" and higher.values[0] > amount and higher.sign in (None, price.sign):
                self._fill("list_price", format_amount(higher.values[0]), former)
                break
        self._read_net(column, amount)
        self._read_breaks(column, amount, later)

    def _read_net(self, column: str, amount: Decimal) -> None:
        net = self._layout.prices.net
        if net and column == self._layout.prices.price[-1] and (price := self._price(net)).kind == "amount":
            self._fill("price_net", format_amount(price.values[0]), net)
            self.found.setdefault("tax", Finding("included", self.found["price_net"].evidence))
            if price.values[0] > amount:
                self._hold(
                    Doubt("ambiguous_price", "The net amount is above the price with tax."), [column, net]
                )
        elif self._value("tax") == "excluded":
            self._fill("price_net", format_amount(amount), column)

    def _read_basis(self, column: str, price: Price) -> None:
        """The currency, tax and quantity: by the cell, or else its row, heading, section or list."""
        said, notes = self._layout.said[column], self._layout.basis_of(self._row)
        own = self._table.evidence(self._row, column)
        heading = (
            own.model_copy(update={"quote": column})
            if said.sign or said.tax or said.per or said.unit
            else own
        )
        self._read_currency(price, own, heading, column)
        flag, worded = self._column("tax"), self._column("tax_words")
        if price.tax:
            self.found["tax"] = Finding(price.tax, [own])
        elif flag and (is_included := cells.read_flag(self._row.cells[flag])) is not None:
            self._fill("tax", "included" if is_included else "excluded", flag)
        elif worded and (tax := cells.read_tax(self._row.cells[worded])):
            self._fill("tax", tax, worded)
        elif said.tax and (said.is_tax_sure or "tax" not in notes or self._layout.prices.net):
            self.found["tax"] = Finding(said.tax, [heading])
        elif self._layout.prices.has_gross:
            self.found["tax"] = Finding("excluded", [own])
        elif "tax" in notes:
            self._cite("tax", *notes["tax"])
        for field, value, evidence in (
            ("unit", price.unit, own),
            ("unit", None if price.unit else said.unit, heading),
        ):
            if value:
                self.found[field] = Finding(value, [evidence])
        if price.per or said.per:
            self.found["price_quantity"] = Finding(price.per or said.per, [own if price.per else heading])
        elif unit := self._column("price_quantity", near=column):
            self._read_price_unit(unit, column)
        elif (unit := self._column("unit")) and (
            pieces := cells.pieces_of_unit(text_of(self._row.cells[unit]))
        ):
            if not self._layout.is_per_piece(column):
                self._fill("price_quantity", pieces, unit)
        elif said.role == "pack" and (pack := self._column("pack")):
            self._fill("price_quantity", cells.read_count(self._row.cells[pack]) or None, pack)
        elif "per" in notes:
            self._cite("price_quantity", *notes["per"])
        if self._value("price_quantity") == 1:
            del self.found["price_quantity"]

    def _read_price_unit(self, unit: str, column: str) -> None:
        cell = self._row.cells[unit]
        if read := cells.read_price_unit(cell):
            self._fill("price_quantity", read[0], unit)
            self._fill("unit", read[1], unit)
        elif not cells.is_blank(text_of(cell)):
            detail = f"The price is given per {shown(text_of(cell))}, which is no known quantity."
            self._hold(Doubt("ambiguous_price", detail), [column])

    def _read_currency(self, price: Price, own: Evidence, heading: Evidence, column: str) -> None:
        stated: list[tuple[tuple[str, ...], Evidence]] = []
        if price.sign:
            stated.append((currencies_of(price.sign), own))
        if named := self._column("currency", near=column):
            text = text_of(self._row.cells[named])
            code = currency_code(text)
            stated.append(((code,) if code else currencies_of(text), self._table.evidence(self._row, named)))
            if price.sign and stated[1][0] and set(stated[0][0]).isdisjoint(stated[1][0]):
                detail = f"The price is {shown(own.quote)}, but its currency is given as {shown(text)}."
                rivals = [Candidate(value=codes[0], evidence=[proof]) for codes, proof in stated if codes]
                self.found["currency"] = Finding(None, [], [Doubt("evidence_mismatch", detail)], rivals)
                return
        if sign := self._layout.said[column].sign:
            stated.append((currencies_of(sign), heading))
        if noted := self._layout.basis_of(self._row).get("sign"):
            stated.append((currencies_of(noted.value), self._table.cite(noted.note)))
        if whole := self._table.stated.get("currency"):
            stated.append(((whole[0],), whole[1]))
        if self._layout.recipe.currency:
            stated.append(((self._layout.recipe.currency,), own))
        # The nearest statement counts. A later one only says which dollar or crown it means.
        for codes, evidence in stated:
            if len(codes) == 1 and codes[0] in stated[0][0]:
                self.found["currency"] = Finding(codes[0], [evidence])
                return

    def _read_breaks(self, column: str, amount: Decimal, later: list[Row]) -> None:
        breaks = self._layout.breaks_in([self._row, *later])
        read = [(quantity, row, name, self._layout.price(row, name)) for quantity, row, name in breaks]
        read = [each for each in read if each[3].kind in ("amount", "unclear")]
        if not read:
            return
        evidence = [self._table.evidence(row, name) for _, row, name, _ in read]
        if any(price.kind == "unclear" or not quantity for quantity, _, _, price in read):
            detail = "A quantity break is not one plain quantity with one plain amount."
            self.found["tiers"] = Finding(None, evidence, [Doubt("ambiguous_price", detail)])
            return
        first, _, first_column, _ = read[0]
        if first_column == column and first and first > (self._value("min_order") or 1):
            self.found["min_order"] = Finding(first, evidence[:1])
        tiers = [
            {
                "quantity": quantity,
                "price": format_amount(price.values[0]),
                "tax": self._tax_of_break(name),
            }
            for quantity, _, name, price in read
        ]
        if len(tiers) == 1 and (first_column == column or first == 1):
            return
        self.found["tiers"] = finding = Finding(tiers, evidence)
        steps = [(quantity or 0, price.values[0]) for quantity, _, _, price in read]
        if any(a[0] == b[0] or a[1] < b[1] for a, b in pairwise(steps)):
            detail = "The quantity breaks repeat a quantity, or rise in price as totals would."
            finding.doubts.append(Doubt("ambiguous_price", detail))

    def _tax_of_break(self, column: str) -> str | None:
        """Beside a net and a gross price, a break that names no tax could be either."""
        return self._layout.said[column].tax or (None if self._layout.prices.net else self._value("tax"))

    def _is_sale_on(self) -> bool:
        """Whether the price's first column counts. A sale does only on its days, by the feed's date."""
        dates, issued = self._column("sale_dates"), self._table.issued
        if not dates or not issued or len(self._layout.prices.price) < 2:
            return True
        days = _DATES.findall(text_of(self._row.cells[dates]))
        return len(days) != 2 or days[0] <= issued <= days[1]

    def _as_shown(self, column: str, price: Price) -> Price:
        """The shop's own wording gives the sign, the rounding, and whether the number is in cents."""
        formatted = self._layout.prices.formatted
        if not formatted or column != self._layout.prices.price[-1]:
            return price
        worded = self._price(formatted)
        if worded.kind != "amount":
            return price
        exact, seen = price.values[0], worded.values[0]
        if exact == seen * 100 or abs(exact - seen) <= Decimal("0.005"):
            return price._replace(values=worded.values, sign=price.sign or worded.sign)
        self._hold(
            Doubt("evidence_mismatch", "The feed gives two amounts for the price."), [column, formatted]
        )
        return price

    def _explain_no_price(self) -> None:
        if self._value("availability") in ("out_of_stock", "discontinued"):
            self.found["no_price"] = Finding("sold_out", self.found["availability"].evidence)
        else:
            self._hold(Doubt("price_missing", "The item's price is empty or zero."), [])

    def _fill_range(self, ends: tuple[Decimal, ...], low: str, high: str) -> None:
        self._fill("price_low", format_amount(ends[0]), low)
        self._fill("price_high", format_amount(ends[1]), high)
        self._fill("no_price", "range", low)

    def _read_gtin(self) -> None:
        for column in self._layout.fields.get("gtin", ()):
            cell = self._row.cells.get(column)
            digits = re.sub(r"[.,]0$|[.,\s]", "", text_of(cell))  # a spreadsheet may write it as a number
            if isinstance(cell, float) and len(digits) + 1 == _GTIN_DIGITS[0]:
                digits = f"0{digits}"  # which a number cannot keep
            if digits and (gtin := read_gtin(digits)):
                self._fill("gtin", gtin, column)
                return

    def _read_variant(self) -> None:
        parts = self._layout.variant_of(self._row)
        named = {column: text for column, text in parts.items() if text.lower() not in _NO_VARIANT}
        if named:
            evidence = [self._table.evidence(self._row, column) for column in named]
            self.found["variant"] = Finding(" / ".join(dict.fromkeys(map(tidy, named.values()))), evidence)

    def _read_availability(self, column: str) -> None:
        cell = self._row.cells[column]
        flag = None if column.lower() == "status" else cells.read_flag(cell)
        state = cells.read_stock_state(text_of(cell)) if flag is None else ("out_of_stock", "in_stock")[flag]
        self._fill("availability", state, column)

    def _name_by_code(self) -> None:
        """A list of nothing but codes and prices names its items by their codes."""
        code = next(
            (self.found[name] for name in ("sku", "mpn", "gtin", "variant") if name in self.found), None
        )
        if code and "name" not in self._layout.fields:
            self.found["name"] = Finding(code.value, code.evidence)
        elif (column := self._column("id")) and "name" not in self._layout.fields:
            self._fill("name", clean_text(self._row.cells[column]), column)
        if "name" not in self.found:
            self.found["name"] = Finding(doubts=[Doubt("schema_required_field", "The item has no name.")])

    def _link(self, text: str) -> str | None:
        """A file's bare name, as catalogues give for their images, is no address."""
        is_link = text.startswith(("http://", "https://", "/")) and len(text) <= MAX_QUOTE_CHARS * 4
        url = absolute(text.replace(" ", "%20"), self._layout.url) if is_link else None
        return url if url and url.startswith(("http://", "https://")) else None

    def _price(self, column: str) -> Price:
        return self._layout.price(self._row, column)

    def _column(self, field: str, near: str | None = None) -> str | None:
        """The best column that the row fills for a field."""
        for column in self._layout.columns_of(field, near):
            if column in self._row.cells:
                return column
        return None

    def _value(self, field: str) -> Any:
        return self.found[field].value if field in self.found else None

    def _fill(self, field: str, value: Any, column: str) -> None:
        if value is not None and not (field in self.found and self.found[field].doubts):
            self.found[field] = Finding(value, [self._table.evidence(self._row, column)])

    def _cite(self, field: str, value: Any, note: Note) -> None:
        self.found[field] = Finding(value, [self._table.cite(note)])

    def _hold(self, doubt: Doubt, columns: list[str]) -> None:
        rivals = [
            Candidate(value=format_amount(value), evidence=[self._table.evidence(self._row, column)])
            for column in columns
            if column in self._row.cells
            for value in self._price(column).values
        ]
        best = rivals[0] if rivals else Candidate(value=None, evidence=[])
        self.found["price"] = Finding(best.value, best.evidence, [doubt], rivals)
