"""Finding the column of URLs where none is named url."""

import re
from collections.abc import Collection, Iterable, Sequence

from sitefacts.manifests.columns import COLUMNS, column_of
from sitefacts.manifests.formats import Flaw, shown
from sitefacts.values.lexicon import squash

_OF = (
    "product|produkt|produit|producto|prodotto|produto|produktu|item|article|artikel|art[ií]culo"
    "|articolo|page|seite|p[aá]gina|shop|store|supplier|vendor|source|web|website|internet|vare"
    "|tuote|ürün|товар|товара|商品|상품"
)
_ADDRESS = (
    "urls?|uri|href|(?:hyper)?links?|lien|enlace|v[ií]nculo|collegamento|liga[cç][aã]o|koppeling"
    "|odkaz|odno[sś]nik|l[aä]nk|lenke|linkki|linki|bağlantı|website|webseite|webpage|homepage"
    "|siteweb|sitioweb|sitoweb|stronawww|www|ссылка|сайт|посилання|链接|网址|連結|網址|リンク|링크"
)
_JOINT = "(?:s|de|del|du|do|al|zum|to|na|vers)?"
_URL_HEADING = re.compile(
    f"(?:(?:{_OF}){_JOINT}){{0,2}}(?:{_ADDRESS})(?:{_JOINT}(?:{_OF}))?"
    "|(?:web|internet|url)(?:address|adresse?)|(?:product|produkt)(?:page|seite|pagina)|adresse?(?:web|url)"
)


def with_url_column(headings: Sequence[str], with_urls: Collection[int], named: str | None) -> list[str]:
    """The headings, with `url` for the one that is meant. Raises Flaw where that is unclear."""
    columns = [column_of(heading) for heading in headings]
    if named:
        if column_of(named) not in columns:
            raise Flaw(f"there is no column {shown(named)}. There are {_listed(filter(None, headings))}.")
        meant = [columns.index(column_of(named))]
    else:
        by_name = [at for at, heading in enumerate(headings) if names_urls(heading)]
        by_cells = [at for at in sorted(with_urls) if at < len(columns) and columns[at] not in (*COLUMNS, "")]
        meant = [at for at in by_name if at in with_urls] or by_cells or by_name
    if len(meant) > 1:
        raise Flaw(
            f"the columns {_listed(headings[at] for at in meant)} could each hold the addresses. "
            "Choose one with --url-column, or rename it to url."
        )
    others = [
        "other url" if column == "url" and meant else name
        for name, column in zip(headings, columns, strict=True)
    ]
    return ["url" if at in meant else name for at, name in enumerate(others)]


def names_urls(heading: str) -> bool:
    return _URL_HEADING.fullmatch(squash(heading[:100])) is not None


def _listed(headings: Iterable[str]) -> str:
    *others, last = map(shown, headings)
    return f"{', '.join(others)} and {last}" if others else last
