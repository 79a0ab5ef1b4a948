"""The words that tell a price's basis: with or without tax, for how many pieces, and from how many on."""

import re

from sitefacts.values.lexicon import Lexicon, words_of

TAX = "vat"  # stands for each of its names in the phrases of this module

_TAX_NAMES = frozenset(
    """vat gst hst tax taxes mwst ust mehrwertsteuer umsatzsteuer steuer steuern tva taxe iva igv impuesto
    impuestos imposto impostos imposte tasse btw moms mva alv dph kdv ндс пдв ддс pdv ddv φπα áfa afa pvm
    pvn käibemaks vsk ppn pajak thuế""".split()  # noqa: SIM905
)
# Between "including" and the tax's name these say nothing: "inkl. der gesetzlichen MwSt."
_FILLERS = frozenset(
    """of all any the applicable sales local uk der aller gesetzl gesetzlicher gesetzlichen gesetzliche ges
    gültigen deutscher la de les el los di l учетом учета""".split()  # noqa: SIM905
)

_WITHOUT = """ex, exc, excl, excluding, excludes, exclude, exclusive, before, without, +, plus, zzgl,
    zuzüglich, exkl, exklusive, ohne, hors, sans, sin, más, senza, escl, sem, s /, exclusief, zonder, bez,
    ekskl, eksklusive, eksl, eks, uden, uten, utan, u /, ilman, без, fără, fara, brez, χωρίς, be, chưa,
    chưa bao gồm, belum termasuk, not including, not include, not included, subject to, w / o,
    no incluye, no incluyen, non include, non includono, не включая"""
_WITH = """inc, incl, including, includes, include, inclusive, with, inkl, inklusive, einschl, mit, avec, con,
    incluye, com, c /, inclusief, met, z, s, sa, su, vč, včetně, vrátane, med, m /, sis, sisältää, с, з,
    включая, cu, με, đã bao gồm, đã có, termasuk, w tym, zawiera, incluyen, includono, enthalten, ar"""
_LEFT_OUT = """excluded, excl, not included, extra, exclusive, no incluido, no incluidos, esclusa, escl,
    non inclusa, non incluse, non comprise, não incluído, en sus, hariç, haric, nélkül, tillkommer,
    is excluded, is not included, is extra, to be added, exkl, nicht enthalten, non compresa, non comprises,
    non incluses, no incluida, не включен"""
_TAKEN_IN = """included, incl, inc, inclusive, incluido, incluidos, incluído, incluídos, inclusa, incluse,
    incluses, inclus, compresa, comprise, comprises, dahil, dahildir, inbegrepen, ingår, включен,
    is included, inkl, inklusive, enthalten"""


def _with_tax(before: str, after: str) -> str:
    phrases = [f"{words} {TAX}" for words in before.split(",")]
    return ", ".join(phrases + [f"{TAX} {words}" for words in after.split(",")])


NET = f"""{_with_tax(_WITHOUT, _LEFT_OUT)}, net, net price, netto, nettopreis, nettopreise, nettoprijs, ht,
    h t, htva, h t v a, nettó, neto, veroton, km ta, ilma km, 未税,
    税抜, 税別, 本体価格, 不含税, 未稅, 부가세 별도,
    غير شامل, بدون ضريبة, לפני מע מ, לא כולל מע מ, ไม่รวม {TAX}, ไม่รวมภาษี"""
GROSS = f"""{_with_tax(_WITH, _TAKEN_IN)}, gross, brutto, bruttopreis, bruttopreise, ttc, tvac, bruttó,
    t t c, áfával, verollinen, km ga, koos km,
    税込, 含税, 含稅, 부가세 포함, شامل, כולל מע מ, รวม {TAX}, รวมภาษี"""
TAX_NOTES = Lexicon(excluded=NET, included=GROSS)
# A note that opens so holds for a whole shop.
ALL_PRICES = re.compile(
    r"(?:[Aa]ll (?:our )?[Pp]rices|Prices (?:shown|are|in|ex)|[Aa]lle (?:Preis|prijzen|priser)|Preise [iez]"
    r"|[Tt]ous (?:les|nos) prix|[Tt]odos (?:los|os) pre|[Tt]utti i prezzi|[Ww]szystkie ceny|[Aa]lla priser"
    r"|[Vv]šechny ceny|[Kk]aikki hinnat|[Вв]се цены)[^\n]{0,90}"
)
# A control that switches tax on or off names the state that the page is not in.
SWITCHES = Lexicon(
    switch="""show, view, display, switch, see, anzeigen, zeigen, umschalten, afficher, voir, mostrar, ver,
        mostra, toon, tonen, pokaż, zobrazit, visa, vis, näytä, показать"""
)

# The parts of such phrases as "per box of 50", "Preiseinheit: 100 Stück" and "minimum order 25".
COUNTING = Lexicon(
    per="""/, per, for, pro, je, für, par, pour, les, le, la, por, para, el, al, a, za, na, för, pr, за, لكل,
        प्रति, ανά, už""",
    pack="""pack, packs, packet, pk, pkt, pkg, package, box, bx, bag, carton, case, reel, tray, tub, kit,
        er pack, packung, pck, paket, karton, beutel, schachtel, lot, boîte, boite, paquet, sachet, colis,
        caja, paquete, bolsa, lote, confezione, conf, scatola, pacco, caixa, pacote, embalagem, doos, pak,
        zak, verpakking, opakowanie, opak, op, paczka, balení, bal, förpackning, förp, pakke, pakkaus, kutu,
        упаковка, упаковку, уп, коробка, cutie, pachet, csomag, doboz, 箱, パック, 盒, 包, 박스""",
    of="of, with, à, mit, zu, von, de, com, con, da, di, van, met, po, om, med, по, x, ×",
    piece="""piece, pieces, pc, pcs, unit, units, item, items, count, ct, stück, stk, st, stck, pièce,
        pièces, pce, unité, unités, unidad, unidades, ud, uds, pieza, piezas, pezzo, pezzi, pz, unidade, un,
        peças, stuk, stuks, szt, sztuk, sztuki, ks, kusů, kusy, kpl, adet, шт, штук, buc, db, kom, τεμ, бр,
        個, 個入, 个, 件, 本, 枚, 개, vnt, gab, tk, kos""",
    price="""price, prices, priced, preis, preise, prix, precio, prezzo, preço, prijs, cena, pris, hinta,
        fiyat, цена, ціна, preț, ár""",
    price_unit="""price unit, pricing unit, price quantity, price basis, preiseinheit, preismenge, preisbasis,
        pe, unité de prix, unidad de precio, unità di prezzo, prijseenheid, jednostka cenowa, prisenhet""",
    pack_size="""pack size, pack quantity, pack qty, box quantity, box qty, quantity per pack,
        quantity per box, qty per pack, qty per box, units per pack, pieces per pack, packungsinhalt,
        packungsgröße, inhalt""",
    # How goods are packed. The price may still be that of one piece.
    packing="""vpe, ve, verpackungseinheit, packaging unit, packing unit, conditionnement, unidad de venta,
        verpakkingseenheid""",
    minimum="""minimum order, minimum order quantity, minimum order qty, min order, min order qty,
        min order quantity, minimum quantity, minimum qty, min qty, min quantity, minimum purchase,
        minimum purchase quantity, minimum, moq, mindestbestellmenge, mindestabnahme, mindestabnahmemenge,
        mindestmenge, mindestbestellung, quantité minimum, quantité minimale, commande minimum,
        minimum de commande, quantité minimum de commande, quantité minimale de commande, pedido mínimo,
        cantidad mínima, compra mínima, cantidad mínima de pedido, quantità minima, ordine minimo,
        quantità minima ordinabile, quantidade mínima, minimale afname, minimumafname, minimum afname,
        minimale bestelhoeveelheid, minimum bestelaantal, minimalna ilość, minimalne zamówienie,
        minimalna ilość zamówienia, minimální množství, minimální odběr, minimálne množstvo,
        minsta antal, minsta beställning, minsta orderantal, minimumsantal, minimumsbestilling,
        minste antall, minimitilaus, vähimmäistilaus, minimum sipariş, minimum sipariş adedi,
        минимальный заказ, минимальная партия, мінімальне замовлення, comandă minimă, cantitate minimă,
        minimális rendelés, ελάχιστη ποσότητα, 最小注文数, 最低注文数, 起订量, 最小起订量, 최소 주문 수량,
        minimum purchase order quantity for the product, minimaal, minimum aantal,
        quantité minimale pour pouvoir commander ce produit est, minimitilausmäärä, vähimmäistilausmäärä,
        minsta orderkvantitet, minsta beställningsantal, minste bestilling, minstebestilling,
        mindste antal, minimális rendelési mennyiség, minimális mennyiség, minimalna količina,
        minimalna narudžba, najmanjša količina, najmanjša količina naročila, minimalus kiekis,
        minimalus užsakymas, minimalus užsakymo kiekis, minimālais pasūtījums, minimālais daudzums,
        minimaalne kogus, minimaalne tellimus, минимално количество, минимална поръчка,
        минимальное количество, мінімальна кількість, minimální objednávka, minimálny odber,
        cantitate minimă de comandă, encomenda mínima, ελάχιστη παραγγελία, ελάχιστη ποσότητα παραγγελίας,
        minimum sipariş miktarı, minimal pembelian""",
    quantity="""quantity, quantities, qty, price break, break, menge, anzahl, anz, stückzahl, staffel,
        quantité, qté, cantidad, quantità, quantidade, aantal, ilość, množství, počet, antal, antall, määrä,
        miktar, количество, кількість, cantitate, mennyiség, ποσότητα, 数量, 數量, 수량, الكمية, כמות, kiekis,
        daudzums, kogus, količina, množstvo""",
    start="""from, buy, order, ab, dès, à partir de, a partir de, a partire da, desde, vanaf, od, från, fra,
        alkaen, от, від, de la, από, over, more than, über, plus de, más de, oltre, powyżej, nuo, alates""",
    more="""+, or more, and more, and up, and over, and above, plus, und mehr, oder mehr, et plus, ou plus,
        o más, o più, ou mais, of meer, i więcej, a více, eller fler, ve üzeri, и более, 以上, 이상""",
    dozen="dozen, doz, dutzend, douzaine, docena, dozzina, dúzia, dozijn",
    hundred="hundred, hundert, centaine, ciento, cento, honderd",
    thousand="thousand, tausend, mille, millar, milheiro, duizend",
    to="to, up to, bis, jusqu'à, hasta, fino a, até, tot, t / m, do, till, til, до",
)

# A quick first test.
MINIMUM_STEMS = re.compile(r"m[ií]n|moq|najman|vähimm|м[иі]н|ελάχ|最|起订|최소", re.IGNORECASE)
_NAMED_COUNTS = {"dozen": 12, "hundred": 100, "thousand": 1000}
# C is American trade's hundred; its M, for a thousand, may be a metre. "Cent" counts only in these phrases.
_PER_HUNDRED = re.compile(r"/ ?C\b|(?i:\b(?:les?|au) cent\b)")
_PER_THOUSAND = re.compile(r"(?i)\bau mille\b")
_GROUPING = re.compile(r"(?<=\d)[.,'’ \u00a0\u202f](?=\d{3}(?!\d))")

# In the parts of `counting_parts`.
PACK = r"(?:pack of count(?: piece)?|pack count piece|count pack|count piece (?:per )?pack)"
PER_COUNT = rf"per (?:per )?(?:(?:pack|packing)(?: of)? count(?: piece)?|{PACK}|count(?: piece)?)"
NOT_PIECES = frozenset(
    """day days week weeks month months year years hours tage tagen wochen monate jahre jours mois ans días
    meses años giorni mesi anni mm cm kwh people persons personen eur usd gbp chf euro""".split()  # noqa: SIM905
)
_COUNT_PRICED = re.compile(rf"\b(?:{PER_COUNT}|{PACK})(?: (?P<next>\S+))?")


def label_words(text: str) -> list[str]:
    """The words round an amount. A tax has one name among them, and no rate: "inkl. 19 % MwSt." has two."""
    words = words_of(text)
    if _TAX_NAMES.isdisjoint(words):
        return words
    if "alv" in words and "%" in words and not words[0].startswith("sis"):  # Finnish gives only the rate
        return ["veroton" if "0" in words else "verollinen"]
    kept: list[str] = []
    for word in words:
        if word == "%" and kept and kept[-1][0].isdecimal():
            kept.pop()
        elif word in _TAX_NAMES:
            while kept and kept[-1] in _FILLERS:
                kept.pop()
            kept.append(TAX)
        else:
            kept.append(word)
    return kept


def tax_said(text: str) -> str | None:
    """Whether a text says "included" or "excluded", and not both."""
    said = {phrase.label for phrase in TAX_NOTES.find(label_words(text))}
    return said.pop() if len(said) == 1 else None


def counting_parts(text: str) -> tuple[str, list[int]]:
    """The parts of a text by their labels, and its counts: "per pack of count" and [50]."""
    words = words_of(_PER_THOUSAND.sub("/1000", _PER_HUNDRED.sub("/100", _GROUPING.sub("", text))))
    phrases = {phrase.start: phrase for phrase in COUNTING.find(words)}
    parts, counts, at = [], [], 0
    while at < len(words):
        if phrase := phrases.get(at):
            parts.append("count" if phrase.label in _NAMED_COUNTS else phrase.label)
            counts += [_NAMED_COUNTS[phrase.label]] if phrase.label in _NAMED_COUNTS else []
        elif words[at].isdecimal() and len(words[at]) < 8:
            parts.append("count")
            counts.append(int(words[at]))
        else:
            parts.append(f"'{words[at]}'")
        at = phrase.end if phrase else at + 1
    return " ".join(parts), counts


def count_priced(text: str) -> int | None:
    """The 100 of "per 100", "per hundred" and "box of 100". It may count a measure, as in "per 100 g"."""
    parts, counts = counting_parts(text)
    for found in _COUNT_PRICED.finditer(parts):
        following = (found["next"] or "").strip("'")
        if following != "more" and following not in NOT_PIECES:
            return counts[parts[: found.start()].split().count("count")]
    return None
