"""Controls that make a list load more of itself. The browser presses them by these same patterns."""

import re
from collections import Counter

from sitefacts.html.page import Page
from sitefacts.html.text import text_prefix

CONTROLS = "button, a, [role=button], input[type=button], [class*=more i], [id*=more i]"
BESIDE_THE_LIST = "nav:not([class*=pag i]), aside, body > header, body > footer, [class*=filter i]"
LABEL_CHARS = 60
MOST_ALIKE = 2  # a label that stands more often belongs to the cards

# As a Lexicon takes them. A 0 stands for a number, and in the patterns for any one or two words.
_SURE_PHRASES = """load more, load 0 more, load next, more products, more items, more results,
    more articles, mehr laden, mehr 0 laden, weitere laden, weitere 0 laden, mehr produkte,
    mehr artikel, mehr ergebnisse, weitere produkte, weitere artikel, weitere ergebnisse, charger plus,
    plus de produits, plus de résultats, cargar más, más productos, carregar mais, carica altri,
    carica altro, carica altre, altri prodotti, meer laden, meer producten, laad meer, ladda fler,
    ladda mer, indlæs flere, last inn flere, lataa lisää, załaduj więcej, wczytaj więcej, načíst další,
    načítať ďalšie, загрузить еще, загрузить ещё, încarcă mai multe, további termékek, učitaj više,
    加载更多, 載入更多, تحميل المزيد, טען עוד, muat lebih, โหลดเพิ่ม"""
# These also unfold a description.
_DOUBTFUL_PHRASES = """show more, show 0 more, view more, view 0 more, see more, see 0 more,
    display more, display 0 more, show next, mehr anzeigen, mehr 0 anzeigen, mehr zeigen, mehr 0 zeigen,
    weitere anzeigen, weitere 0 anzeigen, weitere zeigen, weitere 0 zeigen, voir plus, voir davantage,
    afficher plus, afficher davantage, ver más, ver mais, mostrar más, mostrar mais, mostra altri,
    mostra altro, mostra altre, mostra di più, vedi altri, vedi altro, vedi altre, vedi di più,
    meer tonen, toon meer, bekijk meer, visa fler, visa mer, vis flere, vis mere, vis mer, näytä lisää,
    pokaż więcej, zobacz więcej, zobrazit další, zobrazit více, zobraziť viac, показать еще,
    показать ещё, показать больше, показати ще, покажи още, daha fazla, vezi mai multe, περισσότερα,
    prikaži više, もっと見る, さらに表示, 查看更多, 더보기, 더 보기, عرض المزيد, הצג עוד, और देखें,
    xem thêm, lihat lebih, ดูเพิ่ม"""


def more_phrases() -> str:
    """All that such a control may say, which a pager's link may say too."""
    return f"{_SURE_PHRASES}, {_DOUBTFUL_PHRASES}"


def _pattern(phrases: str, *others: str) -> re.Pattern[str]:
    worded = (phrase.strip().replace(" 0 ", r"( \S+){1,2} ") for phrase in phrases.split(","))
    return re.compile("|".join((*others, *worded)), re.IGNORECASE)


# Matched in a control's label, id and class.
SURELY_MORE = _pattern(_SURE_PHRASES, "load[-_]?more")
PERHAPS_MORE = _pattern(_DOUBTFUL_PHRASES, "show[-_]?more", r"^more\b")
NOT_THE_LIST = re.compile(
    r"review|comment|filter|detail|descri|\binfo|brand|categor|colou?r|bewertung|\bavis", re.IGNORECASE
)

_MOST_CONTROLS = 5000


def offers_more(page: Page, *, surely: bool) -> bool:
    """Whether the page shows such a control."""
    patterns = (SURELY_MORE,) if surely else (SURELY_MORE, PERHAPS_MORE)
    names: Counter[str] = Counter()
    for control in page.content.select(CONTROLS)[:_MOST_CONTROLS]:
        label = text_prefix(control, LABEL_CHARS + 1) or control.attr("value") or ""
        name = f"{label} {control.attr('id') or ''} {control.attr('class') or ''}"
        if (
            len(label) > LABEL_CHARS
            or NOT_THE_LIST.search(label)
            or not any(p.search(name) for p in patterns)
        ):
            continue
        is_off = control.matches("[disabled]") or not label or not page.visibility.shows(control)
        if not (is_off or control.closest(BESIDE_THE_LIST) or control.select_one(CONTROLS)):
            names[name] += 1
    return any(count <= MOST_ALIKE for count in names.values())
