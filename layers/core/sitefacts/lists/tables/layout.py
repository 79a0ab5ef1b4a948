"""All that is decided once for a table of products: its columns, their decimal marks, and its notes."""

import re
from functools import cached_property
from typing import Any

from sitefacts.extraction.product.price_words import UNITS
from sitefacts.lists.tables.basis import Said, read_basis
from sitefacts.lists.tables.cells import Price, decimal_mark_of, is_blank, powers_for, read_count, read_price
from sitefacts.lists.tables.columns import find_fields, meanings_of
from sitefacts.lists.tables.headings import CENTS, currencies_of
from sitefacts.lists.tables.price_columns import choose_prices
from sitefacts.lists.tables.rows import Note, Row, Table, text_of
from sitefacts.manifests.formats import shown
from sitefacts.settings.rules import Recipe
from sitefacts.values.currencies import minor_digits
from sitefacts.values.numbers import decimal_mark

_UNIT = re.compile(r"(?i)unit\w*|unidad\w*")
_MOST_NOTES = 60  # from each end of the table
_AMOUNTS = {"list_price": "former", "price_net": "net", "price_low": "low", "price_high": "high"}


class Layout:
    def __init__(self, table: Table, recipe: Recipe, named: dict[str, list[str]], url: str) -> None:
        """`named` holds the columns that rules, or a known format, give to fields."""
        self.table, self.recipe, self.url = table, recipe, url
        self.said = {column: meaning.pricing for column, meaning in meanings_of(table).items()}
        taken = {column for field, columns in named.items() if field != "price" for column in columns}
        self.prices = prices = choose_prices(table, recipe, named.get("price", []), taken)
        for field, role in _AMOUNTS.items():
            if field in named:
                setattr(prices, role, named[field][0])
        guessed = {} if table.preset else find_fields(table, taken | set(prices.price or prices.rivals[-1:]))
        self.fields = guessed | named
        if "price_net" in named and recipe.tax == "excluded":
            prices.price, prices.net = named["price_net"], None
            self.said[prices.price[0]] = self.said[prices.price[0]]._replace(tax="excluded", is_tax_sure=True)
        self.doubt = f"{' and '.join(map(shown, prices.rivals[:4]))} could each be the price."
        self._sections: dict[Note | None, dict[str, Said]] = {}
        self._nearest: dict[tuple[str, str], list[str]] = {}

    @cached_property
    def columns(self) -> list[str]:
        """Those that values come from."""
        counts = [quantity for quantity, _ in self.prices.breaks if isinstance(quantity, str)]
        unused = ("position", "description", "item", "code")
        others = [c for field, columns in self.fields.items() if field not in unused for c in columns]
        return sorted({*self.prices.all(), *counts, *others}.intersection(self.table.columns))

    @cached_property
    def signature(self) -> list[Any]:
        """What decides a row's values, besides its own cells and `basis_of`."""
        stated = {field: value for field, (value, _) in self.table.stated.items()}
        names = [self.fields.get(field) for field in ("name", "sku")]
        marks = sorted(set(map(str, self._marks.values())))
        return [
            self.prices.price,
            self.prices.net,
            self.prices.former,
            self.prices.rivals,
            names,
            marks,
            stated,
        ]

    def columns_of(self, field: str, near: str | None = None) -> list[str]:
        """In a feed each price may have a currency of its own, which stands `near` it."""
        columns = self.fields.get(field, [])
        if not near or len(columns) < 2:
            return columns
        if (field, near) not in self._nearest:
            steps = near.split(".")
            shared = {c: sum(a == b for a, b in zip(c.split("."), steps, strict=False)) for c in columns}
            self._nearest[field, near] = sorted(columns, key=lambda column: -shared[column])
        return self._nearest[field, near]

    def price(self, row: Row, column: str) -> Price:
        price = read_price(row.cells.get(column), self._marks.get(column), self._currency)
        powers = self.said[column].powers
        if powers == (0,) and not price.sign and (noted := self.basis_of(row).get("powers")):
            powers = noted.value
        if not price.values or powers == (0,):
            return price
        if powers == (CENTS,):
            powers = (-minor_digits(self._currency_in(row) or "EUR"),)
        else:
            powers = powers_for(row.cells[column], powers)
        values = tuple(value.scaleb(power) for power in powers for value in price.values)
        return price._replace(values=values, kind=price.kind if len(powers) == 1 else "unclear")

    def is_per_piece(self, column: str) -> bool:
        """Whether the heading says so, as "Price each" does. A "unit" may be a box."""
        return bool(UNITS.labels(_UNIT.sub("", column))) and self.said[column].role != "pack"

    def variant_of(self, row: Row) -> dict[str, str]:
        parts = {c: text_of(row.cells[c]) for c in self.fields.get("variant", ()) if c in row.cells}
        return {column: text for column, text in parts.items() if not is_blank(text)}

    def breaks_in(self, rows: list[Row]) -> list[tuple[int | None, Row, str]]:
        """Each quantity break, with the row and the column of its price."""
        found = [
            (
                quantity if isinstance(quantity, int) else read_count(rows[0].cells.get(quantity)),
                rows[0],
                column,
            )
            for quantity, column in self.prices.breaks
        ]
        if not found and (len(rows) > 1 or "break" in self.fields):
            found = [
                (quantity, row, self.prices.price[-1]) for row in rows if (quantity := self.start_of(row))
            ]
        return sorted(found, key=lambda each: each[0] or 0)

    def start_of(self, row: Row) -> int | None:
        """The quantity from which a row's price holds, where each break has a row of its own."""
        columns = self.fields.get("break") or self.fields.get("min_order")
        return read_count(text_of(row.cells.get(columns[0])).rstrip("+")) if columns else None

    def basis_of(self, row: Row) -> dict[str, Said]:
        """What the notes say of a row's price. A footnote with a star speaks of the rows that have one."""
        if row.section not in self._sections:
            self._sections[row.section] = self._basis | (read_basis([row.section]) if row.section else {})
        basis = self._sections[row.section]
        if self._starred and any("*" in text_of(cell) for cell in row.cells.values()):
            return basis | self._starred
        return basis

    @cached_property
    def _notes(self) -> list[Note]:
        notes = self.table.notes
        return notes[:_MOST_NOTES] + notes[_MOST_NOTES:][-_MOST_NOTES:]

    @cached_property
    def _starred(self) -> dict[str, Said]:
        return read_basis(note for note in self._notes if note.text.startswith("*"))

    @cached_property
    def _basis(self) -> dict[str, Said]:
        """A quantity in a section's heading, or in a starred footnote, does not hold for the whole list."""
        basis = read_basis(self._notes)
        sections = {row.section for row in self.table.rows} if "per" in basis else set()
        general = [note for note in self._notes if note not in sections and not note.text.startswith("*")]
        per = read_basis(general).get("per")
        return {name: said for name, said in basis.items() if name != "per"} | ({"per": per} if per else {})

    @cached_property
    def _marks(self) -> dict[str, str | None]:
        """Each price column's decimal mark: by its own cells, or else those of the other prices."""
        shown_by = {column: decimal_mark_of(self.table.cells(column)) for column in set(self.prices.all())}
        fixed = decimal_mark(self.recipe.locale) or self.table.decimal_mark
        anywhere = set().union(*shown_by.values())
        marks = {column: own or anywhere for column, own in shown_by.items()}
        return {column: min(own) if len(own) == 1 else fixed for column, own in marks.items()}

    @cached_property
    def _currency(self) -> str | None:
        """The currency of the whole list, whose digits help to read 1.299."""
        noted = self._basis.get("sign")
        signs = [*(self.said[c].sign for c in self.prices.price if c in self.said), noted and noted.value]
        codes = next((currencies_of(sign) for sign in signs if sign), ())
        return codes[0] if len(codes) == 1 else self.recipe.currency

    def _currency_in(self, row: Row) -> str | None:
        codes = (text_of(row.cells[c]).upper() for c in self.fields.get("currency", ()) if c in row.cells)
        return next(codes, self._currency)
