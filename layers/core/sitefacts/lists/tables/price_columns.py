"""Which columns hold the price, the list price, the net amount and the quantity breaks."""

from dataclasses import dataclass, field
from itertools import combinations, pairwise
from typing import Any

from sitefacts.lists.tables.cells import is_amount, is_money, read_price
from sitefacts.lists.tables.columns import MOST, meanings_of, share
from sitefacts.lists.tables.headings import Pricing, currencies_of, meaning_of, names_price
from sitefacts.lists.tables.rows import Table
from sitefacts.settings.rules import Recipe

EITHER = " or "  # joins columns of which each row fills one

_HIGHEST_TAX = 1.275
_MOST_TAX_RATES = 4
_ROUNDING = 0.011
_LEAST_BREAK_GAP = 2  # "Price 1", "Price 2" and "Price 3" are price levels, not quantities
_ASIDE = ("measure", "pack", "cost", "amount")  # each is the price only where nothing better is there


@dataclass
class PriceColumns:
    price: list[str] = field(default_factory=list)  # the first that a row fills is its price
    net: str | None = None
    has_gross: bool = False  # the price names no tax, but another column adds tax to it
    former: str | None = None
    low: str | None = None
    high: str | None = None
    formatted: str | None = None  # the price as the shop shows it
    breaks: list[tuple[int | str, str]] = field(default_factory=list)  # a quantity or its column; the price
    rivals: list[str] = field(default_factory=list)  # where a person has to choose

    def all(self) -> list[str]:
        others = [self.net, self.former, self.low, self.high, self.formatted]
        return [*self.price, *filter(None, others), *(column for _, column in self.breaks), *self.rivals]


def choose_prices(table: Table, recipe: Recipe, named: list[str], taken: set[str]) -> PriceColumns:
    """`named` are the columns that a rule gives the price, and `taken` those that rules give other fields."""
    return _Chooser(table, recipe, taken).choose(named)


def _is_priced(cell: Any) -> bool:
    return read_price(cell, ".").kind in ("amount", "range")


class _Chooser:
    def __init__(self, table: Table, recipe: Recipe, taken: set[str]) -> None:
        self._table, self._recipe = table, recipe
        self._meanings = meanings = meanings_of(table)
        self._said = {column: meaning.pricing for column, meaning in meanings.items()}
        self._free = [column for column in table.columns if column not in taken]
        self._headed = [c for c in self._free if meanings[c].field == "price" and self._holds_prices(c)]
        self._counts = self._find_counts()
        self._headed = [column for column in self._headed if column not in self._counts.values()]
        self._breaks = self._find_breaks()

    def choose(self, named: list[str]) -> PriceColumns:
        found = PriceColumns(named) if named else self._by_headings()
        if not found.price:
            return found
        first = found.price[-1]
        said = self._said[first]
        others = [c for c in self._headed if c not in found.price and c not in self._breaks]
        others = [c for c in others if self._said[c].sign in (None, said.sign) or not said.sign]
        partners = [c for c in others if not self._said[c].is_formatted and self._is_tax_pair(c, first)]
        nets = [c for c in partners if said.tax != "excluded" and self._said[c].tax != "included"]
        found.net = min(nets, key=lambda column: self._said[column].tax is None, default=None)
        if found.net and self._said[found.net].tax is None and self._is_same(found.net, first):
            found.net = None
        found.has_gross = said.tax is None and not nets and bool(partners)
        alike = [c for c in others if self._said[c].tax in (None, said.tax) or not said.tax]
        found.former = self._sole(alike, ("list",)) or self._sole(alike, ("retail",))
        if found.former and (found.former in partners or self._said[found.former].per != said.per):
            found.former = None
        found.formatted = self._formatted(first)
        found.low, found.high = self._sole(others, ("low",)), self._sole(others, ("high",))
        found.breaks = self._breaks_of(first)
        return found

    def _holds_prices(self, column: str) -> bool:
        cells = self._table.sample(column)
        is_sure = not self._said[column].unknown and self._said[column].role == "plain"
        if not any(map(_is_priced, cells)) and not any(map(_is_priced, self._table.cells(column))):
            return is_sure and any(read_price(cell).kind != "blank" for cell in cells)
        return is_sure or share(self._table, column, is_amount) > 1 / 2

    def _by_headings(self) -> PriceColumns:
        columns = [c for c in self._headed if not self._said[c].is_formatted] or self._headed
        if wanted := [c for c in columns if self._recipe.currency in currencies_of(self._said[c].sign or "")]:
            columns = [c for c in columns if c in wanted or not self._said[c].sign]
        single = [c for c in columns if c not in self._breaks and self._said[c].role not in ("low", "high")]
        main = [c for c in single if self._said[c].role not in _ASIDE]
        if self._table.is_feed:  # whose many other amounts cannot outweigh a plain "price"
            main = [c for c in main if not self._said[c].unknown] or main
        payable = [c for c in main if self._said[c].role not in ("list", "retail")]
        if not payable and self._breaks:
            main = payable = self._first_breaks()
        if main and not payable and (costs := [c for c in single if self._said[c].role == "cost"]):
            return PriceColumns(rivals=main + costs)
        if main:
            return self._among(main, payable or main)
        for role in _ASIDE:
            if aside := [c for c in single if self._said[c].role == role]:
                may_count = role == "amount" and not any(share(self._table, c, is_money) for c in aside)
                return PriceColumns(rivals=aside) if may_count else self._among(aside, aside)
        return self._among(columns, columns) if columns else self._by_content()

    def _among(self, main: list[str], payable: list[str]) -> PriceColumns:
        roles = {column: self._said[column].role for column in main}
        sales = self._distinct([c for c in payable if roles[c] == "sale"])
        usual = self._distinct(
            [c for c in payable if roles[c] != "sale"] or [c for c in main if c not in payable]
        )
        if len(own := [c for c in usual if roles[c] == "own"]) == 1:
            usual = own
        # Only the buyer knows whether a dealer's price is theirs, and "net" beside "gross" may be either.
        is_open = any(roles[c] == "trade" for c in usual) or self._has_unlike_retail(usual, main)
        if len(usual) > 1 or len(sales) > 1 or (is_open and len(self._distinct(main)) > 1):
            return PriceColumns(rivals=self._with_either(main))
        return PriceColumns(sales + usual)

    def _has_unlike_retail(self, usual: list[str], main: list[str]) -> bool:
        """Whether a plain price stands beside a retail price that is no recommendation, and is lower."""
        retail = [c for c in main if self._said[c].role == "retail" and c not in usual]
        return any(a > b for column in retail for own in usual for a, b in self._pairs(own, column))

    def _distinct(self, columns: list[str]) -> list[str]:
        """Without those that repeat another, as they are or with tax taken off or put on."""
        kept: list[str] = []
        for column in sorted(columns, key=self._preference):
            if not any(self._is_same(column, other) or self._is_tax_pair(column, other) for other in kept):
                kept.append(column)
        return kept

    def _preference(self, column: str) -> tuple[bool, bool]:
        tax, wanted = self._said[column].tax, self._recipe.tax or "included"
        return tax != wanted, tax is not None

    def _pairs(self, first: str, second: str) -> list[tuple[float, float]]:
        prices = (
            [read_price(row.cells.get(c), ".") for c in (first, second)] for row in self._table.spread()
        )
        amounts = ((a, b) for a, b in prices if a.kind == b.kind == "amount")
        return [(float(a.values[0]), float(b.values[0])) for a, b in amounts]

    def _is_same(self, first: str, second: str) -> bool:
        return all(row.cells.get(first) == row.cells.get(second) for row in self._table.rows)

    def _is_tax_pair(self, first: str, second: str) -> bool:
        """Whether two columns are one price without and with tax."""
        order = {"excluded": 0, None: 1, "included": 2}
        net, gross = sorted((first, second), key=lambda column: order[self._said[column].tax])
        low, high = self._said[net], self._said[gross]
        if low.tax == high.tax or _kind(low) != _kind(high):
            return False
        if low.is_tax_sure and high.is_tax_sure:
            return True
        pairs = self._pairs(net, gross)
        if not pairs or any(meaning_of(c).pricing.role == "other" and _is_discount(c) for c in self._free):
            return bool(pairs) and (low.is_tax_sure or high.is_tax_sure)
        fitting = [(a, b) for a, b in pairs if a <= b <= a * _HIGHEST_TAX + _ROUNDING]
        rates = {round(b / a, 2) for a, b in fitting if a > 2}
        return len(fitting) >= len(pairs) * MOST and len(rates) <= _MOST_TAX_RATES

    def _with_either(self, columns: list[str]) -> list[str]:
        """The columns, and each two of which no row fills both."""
        filled = {
            c: {at for at, r in enumerate(self._table.rows) if _is_filled(r.cells.get(c))} for c in columns
        }
        apart = [(a, b) for a, b in combinations(columns, 2) if filled[a].isdisjoint(filled[b])]
        return [*columns, *map(EITHER.join, apart[:1])]

    def _by_content(self) -> PriceColumns:
        """No heading names a price. Currency signs do, as does the one such column of a headless list."""
        table = self._table
        if table.is_feed and "price" in self._free:  # on this page of it, every item is priced at zero
            return PriceColumns(["price"])
        open_columns = [c for c in self._free if self._meanings[c].field is None]
        numeric = [
            c for c in open_columns if share(table, c, is_amount) > 1 / 2 and share(table, c, _is_priced)
        ]
        numeric = [c for c in numeric if self._said[c].role != "other"]
        signed = [c for c in numeric if share(table, c, lambda cell: read_price(cell, ".").sign) > MOST]
        if len(signed) == 1:
            return PriceColumns(signed)
        fractional = [c for c in numeric if share(table, c, is_money)]
        is_said = (
            not table.notes or any(names_price(note.text) for note in table.notes) or bool(table.letters)
        )
        if len(fractional) == 1 and not table.has_header and is_said:
            return PriceColumns(fractional)
        return PriceColumns(rivals=signed or numeric)

    def _find_counts(self) -> dict[int, str]:
        """Columns such as "Qty 2" beside "Price 2", by their numbers."""
        levels = {self._said[c].number for c in self._headed}
        numbers = {c: self._said[c].number or self._said[c].quantity for c in self._free}
        counts = [c for c in self._free if _names_quantity(c) and not self._said[c].is_named]
        return {number: c for c in counts if (number := numbers[c]) and number in levels}

    def _find_breaks(self) -> dict[str, int | str]:
        """The columns of quantity breaks, each with its quantity or the column that holds it."""
        said = self._said
        breaks: dict[str, int | str] = {
            c: q for c in self._headed if (q := said[c].quantity) and not said[c].is_formatted
        }
        numbered = {
            c: number
            for c in self._free
            if (number := said[c].number) and (c in self._headed or c.isdecimal()) and self._holds_prices(c)
        }
        if paired := {c: self._counts[number] for c, number in numbered.items() if number in self._counts}:
            return breaks | paired
        numbers = sorted(set(numbered.values()))
        if len(numbers) > 1 and all(b - a >= _LEAST_BREAK_GAP for a, b in pairwise(numbers)):
            return breaks | numbered
        return breaks

    def _first_breaks(self) -> list[str]:
        firsts: dict[tuple[Any, ...], str] = {}
        for column in self._ascending():
            firsts.setdefault(self._series(column), column)
        return list(firsts.values())

    def _ascending(self) -> list[str]:
        return sorted(self._breaks, key=lambda c: self._said[c].quantity or self._said[c].number or 0)

    def _series(self, column: str) -> tuple[Any, ...]:
        said = self._said[column]
        taxes = {self._said[c].tax for c in self._breaks}
        return said.role, said.tax if len(taxes - {None}) > 1 else None, said.unknown

    def _breaks_of(self, price: str) -> list[tuple[int | str, str]]:
        """The breaks of the same kind of price, or all of them where they are of one kind."""
        columns = self._ascending()
        if len(set(map(self._series, columns))) > 1 or self._said[price].role in ("list", "retail", "trade"):
            columns = [c for c in columns if self._series(c) == self._series(price)]
        return [(self._breaks[column], column) for column in columns]

    def _sole(self, columns: list[str], roles: tuple[str, ...]) -> str | None:
        found = [c for c in columns if self._said[c].role in roles and not self._said[c].is_formatted]
        return found[0] if len(found) == 1 else None

    def _formatted(self, price: str) -> str | None:
        said = self._said[price]
        twins = (c for c in self._headed if self._said[c] == said._replace(is_formatted=True) and c != price)
        return next(twins, None)


def _kind(said: Pricing) -> tuple[Any, ...]:
    return said.role, said.per, said.quantity, said.unknown


def _is_filled(cell: Any) -> bool:
    return cell is not None and read_price(cell).kind != "blank"


def _is_discount(heading: str) -> bool:
    return any(
        word in heading.lower() for word in ("disc", "rabat", "remise", "descuent", "scont", "korting")
    )


def _names_quantity(heading: str) -> bool:
    return any(word in heading.lower() for word in ("qty", "quantit", "menge", "break", "bound", "aantal"))
