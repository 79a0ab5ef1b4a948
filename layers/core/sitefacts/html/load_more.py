"""Controls that make a list load more of itself. The browser presses them by these same patterns."""

import re
from collections import Counter

from sitefacts.html.page import Page
from sitefacts.html.text import text_prefix

CONTROLS = "button, a, [role=button], input[type=button], [class*=more i], [id*=more i]"
BESIDE_THE_LIST = "nav:not([class*=pag i]), aside, body > header, body > footer, [class*=filter i]"
LABEL_CHARS = 60
MOST_ALIKE = 2  # a label that stands more often belongs to the cards

# Matched in a control's label, id and class.
SURELY_MORE = re.compile(
    r"load[-_]?more|load( \S+){0,2} more|load next|more (products|items|results|articles)"
    r"|(mehr|weitere)( \S+){0,2} laden|(mehr|weitere) (produkte|artikel|ergebnisse)|charger plus"
    r"|plus de (produits|résultats)|cargar más|más productos|carregar mais|carica altr|altri prodotti"
    r"|meer (laden|producten)|laad meer|ladda (fler|mer)|(indlæs|last inn) fler|lataa lisää"
    r"|(załaduj|wczytaj) więcej|načíst další|загрузить ещ|加载更多",
    re.IGNORECASE,
)
# These also unfold a description.
PERHAPS_MORE = re.compile(
    r"show[-_]?more|(show|view|see|display)( \S+){0,2} more|^more\b|(mehr|weitere)( \S+){0,2} (an)?zeigen"
    r"|(voir|afficher) (plus|davantage)|(ver|mostrar) (más|mais)|(mostra|vedi) (altr|di più)|meer tonen"
    r"|(toon|bekijk) meer|visa (fler|mer)|vis (flere|mer)|näytä lisää|(pokaż|zobacz) więcej"
    r"|zobrazit (další|více)|показать (ещ|больше)|daha fazla|もっと見る|さらに表示|查看更多|더 ?보기",
    re.IGNORECASE,
)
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
