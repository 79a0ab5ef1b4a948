"""The words that tell what an amount is the price of. Most labels are roles; see `mentions.Role`."""

import re

from sitefacts.extraction.product.basis_words import GROSS, NET, TAX
from sitefacts.values.lexicon import Lexicon

_LIST = """was, rrp, msrp, srp, compare at, compare at price, compared at, original price, originally,
    old price, previous price, previously, before, don't pay, uvp, statt, vorher, bisher, war, früher,
    alter preis, ursprünglich, ursprünglicher preis, listenpreis, ehem, unverb preisempf,
    unverbindliche preisempfehlung, au lieu de, avant, ancien prix, prix conseillé, prix barré,
    prix initial, prix d'origine, prix public, prix de référence, pvc, antes, pvpr, pvp recomendado,
    precio anterior, precio recomendado, precio original, precio de lista, prima, anziché, invece di,
    listino, prezzo di listino, prezzo consigliato, prezzo precedente, prezzo originale, preço anterior,
    preço original, preço antigo, adviesprijs, oude prijs, cena katalogowa, stara cena, poprzednia cena,
    było, zamiast, původní cena, původně, dříve, doporučená cena, pôvodná cena, tidigare, tidigare pris,
    rek pris, før, førpris, før pris, veil pris, vejl pris, ennen, ovh, eski fiyat, liste fiyatı,
    piyasa fiyatı, старая цена, было, стара ціна, без скидки, цена без скидки, preț vechi, eredeti ár,
    αρχική τιμή, 定価, 参考価格, 希望小売価格, 原价, 原價, 市场价, 市價, 定價, 划线价, 建議售價, 吊牌价,
    정가, 소비자가, بدلا من, بدلاً من, السعر السابق, السعر الأصلي, كان, قبل الخصم, पहले, giá gốc,
    harga asli, suggested price, recommended retail price, suggested retail price, previous, former price,
    ehemaliger preis, prix précédent, precio antes, pvp anterior, preço recomendado, van prijs,
    cena przed obniżką, cena sugerowana, predtým, odporúčaná cena, vejledende pris, veiledende pris,
    aiemmin, önceki fiyat, стара цена, предишна цена, цена до скидки, prp, preț inițial, preț anterior,
    korábbi ár, régi ár, ajánlott ár, stara cijena, prej, παλιά τιμή, προηγούμενη τιμή, πριν, מחיר קודם,
    מחיר מקורי, מחיר מחירון, במקום, ราคาเดิม, จากราคา, giá niêm yết, giá cũ, giá thị trường, harga awal,
    harga coret, قیمت قبلی, down from, reduced from, lowered from, reduziert von, rebajado de"""
_REGULAR = """mrp, m r p, list price, list, retail price, retail, एमआरपी, regular, regular price, reg,
    norm, normal price, normally, standard price, usually, normalpreis, normaler preis, regulärer preis,
    regulär, prix habituel, prix normal, prix régulier, precio habitual, precio normal, precio regular,
    prezzo normale, prezzo regolare, preço normal, normale prijs, cena regularna, běžná cena, ord pris,
    ordinarie pris, normalpris, ordinær pris, normaalihinta, normal fiyat, обычная цена, 通常価格,
    정상가, السعر العادي, non member, non members, non member price, bežná cena, redovna cijena,
    redovna cena, redna cena, редовна цена, звичайна ціна, preț normal, normál ár, κανονική τιμή,
    מחיר רגיל, ราคาปกติ, harga normal, vanlig pris"""
_MEMBER = """member, members, member price, members price, member's price, club price, clubcard,
    clubcard price, with card, loyalty, loyalty price, vip, trade, trade price, student, students,
    with code, with coupon, use code, with voucher, after coupon, after rebate, after cashback,
    with trade in, app price, in app, prime price, mitglieder, mitgliederpreis, mitgliedspreis,
    clubpreis, mit kundenkarte, mit code, mit gutschein, adhérent, adhérents, prix adhérent, prix membre,
    membres, prix club, avec la carte, avec le code, socio, socios, precio socio, precio socios,
    precio club, con tarjeta, con cupón, soci, prezzo soci, con carta, sócios, com cupom, no pix,
    via pix, no boleto, leden, ledenprijs, klubowa, cena klubowa, dla klubowiczów, z kodem, z kartą,
    klubová cena, pro členy, s kódem, s kartou, medlem, medlemmar, medlemmer, medlemspris, klubbpris,
    klubpris, jäsenhinta, üye, üyelere, üye fiyatı, üyelere özel, sepette, по карте, с картой,
    клубная цена, по промокоду, 会員, 会员, 會員, 券后, 회원, 쿠폰, للأعضاء, سعر الأعضاء, सदस्य,
    with app, mit app, mit der app, carte de fidélité, carta fedeltà, à vista no pix, klubtag, klubár,
    membri, μέλη, μέλους, מועדון, חברי מועדון, สมาชิก, thành viên, anggota, з карткою, kanta asiakas,
    with the code, with promo code, con el código, con código, con il codice, com o código, met code,
    med kod, з промокодом, wholesale, händlerpreis, precio mayorista, cena hurtowa, оптовая цена,
    оптова ціна, plus pris, plus preis, plus price, pluspris, account price, pro price, contractor price,
    prix pro, tarif pro, precio profesional"""
_SUBSCRIPTION = """subscribe, subscription, subscribe save, subscribe and save, subscribers, auto ship,
    autoship, auto delivery, auto replenish, abo, im abo, spar abo, abonnement, suscripción, abbonamento,
    assinatura, subskrypcja, předplatné, prenumeration, abonelik, подписка, по подписке, 定期, 订阅,
    정기, abonament, előfizetés, συνδρομή, מנוי, berlangganan"""
_DELIVERY = """delivery, shipping, postage, p p, freight, versand, versandkosten, lieferung, livraison,
    frais de port, envío, envio, gastos de envío, spedizione, consegna, portes, frete, entrega,
    verzending, verzendkosten, bezorging, dostawa, wysyłka, doprava, poštovné, frakt, fragt, levering,
    toimitus, kargo, доставка, livrare, szállítás, 送料, 配送料, 运费, 運費, 배송비, شحن, الشحن, التوصيل,
    डिलीवरी, शिपिंग, mindestbestellwert, transport, dostava, poštarina, doručenie, doručení, μεταφορικά,
    αποστολή, משלוח, ค่าจัดส่ง, ค่าส่ง, ส่งฟรี, vận chuyển, giao hàng, ongkir, pengiriman, pristatymas,
    piegāde, tarne, kohaletoimetamine"""
_EXTRA = """deposit, bundle, core charge, fee, surcharge, warranty, protection plan, insurance,
    installation, assembly, gift wrap, gift wrapping, engraving, pfand, garantie, montage, aufpreis,
    éco part, éco participation, écotaxe, consigne, dont, garantía, garanzia, statiegeld, kaucja, pant,
    subtotal, cart, basket, your bag, recycling fee, recyklační, recyklačný, éco contribution, ecotasa,
    raee"""
_SAVING = """saving, savings, discount, cashback, rebate, coupon, voucher, ersparnis, rabatt, sparen,
    gespart, remise, réduction, économie, descuento, ahorro, sconto, risparmio, desconto, korting, rabat,
    taniej, zniżka, sleva, alennus, indirim, скидка, экономия, выгода, 割引, 値引, 할인, 적립, خصم, छूट,
    बचत, points, rewards, gift card, bonus, gutschein, bon d'achat, cagnotte, zľava, reducere,
    economisești, kedvezmény, megtakarítás, popust, ušteda, отстъпка, знижка, кешбэк, бонусов, έκπτωση,
    κερδίζετε, הנחה, חיסכון, ส่วนลด, ประหยัด, tiết kiệm, giảm, diskon, hemat"""

# Phrases that come before an amount. Those labelled `current` cancel an earlier phrase.
BEFORE = Lexicon(
    current="""now, now only, sale, sale price, our price, your price, special price, offer price,
        deal price, today, current price, add to cart, add to bag, add to basket, one time,
        one time purchase, buy new, jetzt, aktionspreis, angebotspreis, sonderpreis, unser preis,
        aktueller preis, einmalkauf, maintenant, prix soldé, prix promo, prix actuel, ahora, oferta,
        precio de oferta, precio actual, ora, adesso, prezzo scontato, agora, nu, nú, teraz,
        cena promocyjna, nyní, akční cena, naše cena, nå, nyt, şimdi, indirimli fiyat, сейчас,
        новая цена, со скидкой, 販売価格, セール価格, 特価, 现价, 現價, 售价, 售價, 特價, 促销价, 優惠價,
        網路價, 판매가, 할인가, الآن, अब, akciová cena, akciós ár, preț nou, preț redus, akcijska cijena,
        промо цена, акційна ціна, τώρα, τελική τιμή, מחיר מבצע, עכשיו, ราคาพิเศษ, giá khuyến mãi,
        harga promo, new price, neuer preis, nouveau prix, nuevo precio, nuovo prezzo, novo preço, nowa cena,
        nieuwe prijs, nová cena, nytt pris, ny pris, yeni fiyat, нова ціна, нова цена""",
    price="""price, preis, prix, precio, prezzo, preço, prijs, cena, pris, hinta, fiyat, fiyatı, цена,
        ціна, preț, ár, cijena, τιμή, 価格, 价格, 價格, 가격, السعر, سعر, कीमत, मूल्य, מחיר, giá, harga,
        ราคา""",
    only="only, nur, seulement, solo, sólo, apenas, slechts, tylko, jen, endast, kun, sadece, всего, רק",
    total="""total, total price, bundle price, set price, price for all, price for both, gesamt, gesamtpreis,
        setpreis, summe, zwischensumme, gesamtbetrag, prix total, prix du lot, coût total, precio total,
        totale, prezzo totale, preço total, totaal, totaalprijs, razem, łącznie, cena zestawu, celkem, spolu,
        totalt, totalpris, i alt, yhteensä, toplam, итого, цена комплекта, разом, összesen, σύνολο, סה כ,
        כולל משלוח, 合計, 小計, 合计, 总价, 합계, المجموع, الإجمالي""",
    list=_LIST,
    regular=_REGULAR,
    member=_MEMBER,
    net=NET,
    gross=GROSS,
    subscription=_SUBSCRIPTION,
    extra=_EXTRA,
    delivery=_DELIVERY
    + """, orders over, orders above, orders of, spend, minimum order, versandkostenfrei, bestellwert,
        包邮, 免運, 무료배송, 满, 滿""",
    saving=_SAVING
    + """, save, you save, sie sparen, du sparst, spare, économisez, ahorra, ahorras, risparmi, risparmia,
        economize, poupe, poupa, bespaar, je bespaart, oszczędzasz, ušetříte, spara, spar, du sparar,
        säästä, kazancınız, 节省, 立减, 省, 現省, وفر""",
    times="0 x, 0 ×, 0 x de, 0 x sem juros de",
    free="""free shipping, free delivery, livraison gratuite, envío gratis, kostenloser versand, 送料無料""",
    instalment="""payments of, payment of, instalments, installments, instalments of, pay in 0, monthly,
        per month, finance, financing, as low as 0, klarna, afterpay, affirm, clearpay, raten, monatlich,
        monatsrate, finanzierung, mtl, 0 fois, mensualités, cuotas, plazos, meses, rate da, rate di,
        parcelas, prestações, termijnen, rata, raty, rat, splátky, měsíčně, delbetala, delbetaling,
        taksit, рассрочка, в рассрочку, в кредит, платежа, 分割, 月々, 分期, 每期, 할부, دفعات, أقساط, emi,
        δόσεις, δόσεις των, תשלומים, ผ่อน, trả góp, cicilan, részlet, havi, rate lunare, na splátky,
        оплата частинами, вноски, obroka""",
    unit="""unit price, price per, grundpreis, preis pro, preis je, prix au, soit, precio por, prezzo al,
        preço por, prijs per, cena za, jmf, jmf pris, jämförpris, kilopris, enhetspris, birim fiyat,
        цена за, 0 kg, 0 l""",
    used="""used, pre owned, refurbished, renewed, open box, second hand, other sellers, gebraucht,
        b ware, generalüberholt, occasion, d'occasion, reconditionné, usado, usados, reacondicionado,
        usato, ricondizionato, tweedehands, używany, używane, použité, rozbaleno, begagnad, brugt, brukt,
        ikinci el, б / у, уценка, 中古, 二手, 중고, مستعمل""",
    history="""lowest price, 0 days, niedrigster preis, 0 tage, 0 tagen, prix le plus bas,
        0 derniers jours, precio más bajo, 0 días, prezzo più basso, 0 giorni, preço mais baixo, 0 dias,
        laagste prijs, najniższa cena, 0 dni, nejnižší cena, lägsta pris, laveste pris, en düşük fiyat""",
    limit="""under, over, below, above, up to, less than, unter, über, bis zu, moins de, menos de, hasta,
        jusqu'à""",
    tier="""0 +, 0 or more, buy 0, 0 for, bulk, ab 0, à partir de 0, dès 0, a partir de 0, desde 0, da 0,
        vanaf 0, od 0, från 0, fra 0, от 0, from 0, 以上, 이상, 0 adet ve üzeri""",
    start="""from, starting at, starting from, starts at, as low as, ab, à partir de, a partir de, dès,
        desde, a partire da, da, vanaf, od, från, fra, alkaen, alk, от, від, de la, başlayan, ابتداء من,
        يبدأ من, 低至, starting, începând de la, už od, już od, desde solo, από, החל מ, เริ่มต้น, từ,
        mulai, mulai dari""",
)

# Phrases that come straight after an amount.
AFTER = Lexicon(
    list="rrp, msrp, mrp, uvp, pvpr, value",
    replaced="yerine",
    each="each, ea",
    used="used, refurbished, open box, gebraucht, d'occasion, usado, usato",
    tier="when you buy, for 0 or more, for 0 +, ab 0, dès 0",
    member=_MEMBER + ", membership, les membres, mitgliedschaft",
    net=NET,
    gross=GROSS,
    subscription=_SUBSCRIPTION + ", with subscription, with a subscription, per delivery, / delivery",
    extra=f"{_EXTRA}, {TAX}",
    delivery=_DELIVERY + ", de livraison, de envío, di spedizione",
    threshold="""or more, or over, d'achat, d'achats, de compra, di spesa, bestellwert, einkaufswert,
        warenwert, felett, feletti, fölött, 以上, 이상, ve üzeri, üzeri""",
    saving=_SAVING + ", off, de remise, de réduction, de descuento, di sconto, de desconto, 引き, オフ",
    instalment="""/ mo, / mon, / mth, / month, per month, a month, monthly, / week, / wk, per week,
        / year, / yr, per year, x 0, × 0, / monat, pro monat, im monat, mtl, monatlich, / mois, par mois,
        / mes, al mes, por mes, / mese, al mese, / mês, por mês, sem juros, / maand, per maand, p / m,
        / mnd, / mies, miesięcznie, / měs, měsíčně, / mån, / md, / kk, / ay, / мес, в месяц, / 月, / 期,
        / 월, شهريا, / माह, प्रति माह""",
    start="and up, 起, から, 부터, den başlayan, dan başlayan, से शुरू",
    per="/, per, pro, je, par, le, la, por, al, el, za, pr, за, لكل, प्रति",
)

# What a price can be for. One of a `piece` is the price itself; a `measure` is a price to compare by.
UNITS = Lexicon(
    piece="""each, ea, piece, pc, pcs, item, unit, pair, pack, box, set, roll, case, bag, stück, stk, st,
        paar, packung, pièce, unité, unidad, ud, pezzo, pz, unidade, un, stuk, szt, ks, kpl, adet, шт, 個,
        个, 件, 개""",
    measure="""kg, kilo, g, gr, gram, l, lt, ltr, litre, liter, litro, ml, cl, m, m², m 0, qm, sqm, sq ft,
        sq m, metre, meter, mètre, metro, lfm, ft, foot, yard, oz, fl oz, ounce, lb, count, serving, meal,
        wash, sheet, portion, capsule, кг, г, л, м, мл, 斤, 克""",
)

# Words in the class or id of an amount's element.
CLASS_WORDS = Lexicon(
    list="""old, was, strike, struck, strikethrough, striked, line through, crossed, compare, rrp, msrp,
        uvp, cross, oldprice, wasprice, original, previous, before, barre, streichpreis, non sale,
        alt preis, preis alt, antes, tachado, stara""",
    regular="regular, normal, standard, retail, mrp, list price, price list, listprice",
    current="""sale, special, final, current, now, new price, price new, actual, our price, selling,
        reduced, discounted""",
    saving="saving, savings, save, yousave, discount amount",
    delivery="shipping, delivery, versand, freight",
    instalment="""installment, installments, instalment, finance, financing, klarna, afterpay, affirm,
        monthly, parcelas""",
    unit="unit price, price unit, per unit, ppu, grundpreis, unitprice",
    member="member, club, loyalty, vip",
    subscription="subscription, subscribe, recurring",
    net="""ex vat, excl vat, exvat, excluding tax, ex tax, without tax, netto, price net,
        net price, exc vat, excl tax, tax excl, tax excluded, novat, no vat""",
    gross="""inc vat, incl vat, incvat, including tax, inc tax, incl tax, with tax, tax incl, with vat,
        brutto, gross""",
    used="used, refurbished, other offers",
    option="swatch",
    tier="tier, tiers, bulk, volume, staffel, quantity breaks",
    extra="addon, add on, warranty, protection, insurance, deposit, coupon, surcharge, ecotax",
    price="""price and shipping, price, prices, pricing, preis, prix, precio, prezzo, preco, prijs, cena,
        pris, hinta, fiyat, money, amount""",
)

# Words that stand by a price and change nothing about it.
HARMLESS = Lexicon(
    harmless="""you pay, pay, our, your, the, is, at, from just, just, new, online, web, internet,
        in store, store, shop, special, offer, deal, promo, promotion, clearance, best, low, great,
        current, final, selling, buy, item, product, details, info, and, free, returns,
        calculated at checkout, costs, cost, ihr, unser, dein, aktuell, angebot, aktion, nuovo, neu,
        kostenlos, kostenloser, versandkostenfrei, zzgl, inkl, plus, notre, votre, nuestro, tu, nostro,
        onze, uw, twoja, nasza, vaše, vårt, ditt, vores, din, ваша, наша, pvp, de venta, de vente,
        di vendita, verkaufspreis, onlinepreis, stückpreis, einzelpreis, endpreis, kaina, hind, verð,
        قیمت, 가, 価格, 値段, 单价, 単価, 단가, neuf, nuevo, novo, nieuw, voor, auf, fiyatlarla, den, dan,
        offre, offerta, aanbieding, erbjudande, tilbud, tarjous, nabídka, nouveau, nowość, novinka,
        nyhet, nyhed, uutuus, yeni, новинка, bestseller, best seller, 通常購入, 本店价,
        розничная, роздрібна, detaliczna, 价, 價"""
)

# Parts of words, in any inflection, that give an amount a role where no phrase does.
STEMS = {
    "history": re.compile(
        r"\b30 (?:day|tag|jour|derniers|d[ií]a|giorn|dag|d[nň]|päiv|gün|дн|zile|de zile|nap|dan|ημ|dien|päev)"
        r"|\b(?:lowest|niedrigst|günstigst|laagste|najni[żž]|nejniž|lägsta|laveste|alin|mažiausia|zemākā)"
        r"|le plus bas|más bajo|più basso|mais baixo"
    ),
    "member": re.compile(
        r"\b(?:card\b|kart[aeąoiuy]|kort|carte\b|tarjeta|cartão|tessera|карт|[ck]lub|клуб|app\b|aplika"
        r"|aplicaci|приложен|memb(?:er|r)|mitglied|medlem|jäsen|rewards|loyal|fid[eé]l|lojaln|věrnost)"
        r"|(?:card|karte|kaart|kort|kortilla)\b|kaardi|kártyá|κάρτα|\bkart\b|titolari|stammkund|törzsvásárl"
    ),
    "delivery": re.compile(
        r"\b(?:ship|deliver|orders\b|collect|pick ?up|courier|liefer|versand|abhol|livr|retrait|env[ií]"
        r"|spedi|bezorg|verzend|dostaw|wysył|odbi[oó]r|doprav|doruč|frakt|leveran|toimitu|достав|самовывоз)"
    ),
    "extra": re.compile(
        r"\b(?:fees?|charges?|frais|coste|suplemento|supplement|opłat|poplat|avgift|gebyr|сбор)\b"
        r"|(?:kosten|gebühr|zuschlag|aufschlag|pauschale|toeslag|avgift|gebyr|tillägg|tillegg|tillæg)"
        r"|(?:maksu|tasu|díj|díja|ücreti|příplatek|príplatok|dopłata|mokestis|naknada|doplačilo)\b"
        r"|\b(?:spese|gastos|recargo|imballo|taxa de|taxă|такса|χρέωση)\b"
    ),
}

# With one of these, a line that names a fee says that there is none.
WAIVERS = Lexicon(
    waiver="""no, free, without, included, including, keine, ohne, inkl, sans, aucun, sin, senza, sem, geen,
        incl, bez, ingen, inga, gratis"""
)

# Words that may stand between an amount and the phrase after it: "$5 with membership".
CONNECTIVES = {
    "with",
    "for",
    "mit",
    "für",
    "avec",
    "pour",
    "con",
    "para",
    "com",
    "met",
    "voor",
    "för",
    "dla",
    "для",
    "z",
    "s",
    "med",
    "с",
    "по",
}

# Short words for "was" that mean other things too, each with its word for "now".
WAS_NOW_PAIRS = {"de": "por", "van": "voor", "von": "auf", "da": "a"}

# Why a page shows no price.
ON_REQUEST = Lexicon(
    on_request="""price on request, price upon request, price on application, poa, call for price,
        call for pricing, contact us for price, contact us for pricing, contact for price, ask for price,
        request price, request a price, request pricing, contact us for a price, call us for price,
        call us for pricing, price available on request, pricing on request, enquire for price,
        inquire for price, preis auf anfrage, preise auf anfrage, preis anfragen, prix sur demande,
        sur devis, nous consulter, precio a consultar, consultar precio, precio bajo pedido,
        solicitar precio, prezzo su richiesta, sob consulta, prijs op aanvraag, cena na zapytanie,
        zapytaj o cenę, cena na dotaz, cena na vyžádání, cena na vyžiadanie, pris på förfrågan,
        pris på forespørsel, pris på forespørgsel, ring for pris, kysy hintaa, fiyat sorunuz,
        fiyat için arayın, цена по запросу, цену уточняйте, уточняйте цену, ціна за запитом,
        цена при запитване, 価格はお問い合わせ, 要見積, 价格面议, 가격 문의, السعر عند الطلب,
        preț la cerere, ár kérésre, cijena na upit, cena na upit, τιμή κατόπιν, צרו קשר לקבלת מחיר,
        giá liên hệ, สอบถามราคา, see price in cart, kaina pagal užklausą, kaina sutartinė,
        teirautis kainos, cena pēc pieprasījuma, küsi hinda, hind päringu alusel, hind kokkuleppel,
        cena na zahtevo, cena po povpraševanju, hubungi kami untuk harga, hinta pyynnöstä,
        kontakta oss för pris, ring för pris, kontakt os for pris, kontakt oss for pris, be om pris,
        contactez nous pour le prix, demander le prix, consulte el precio, precio bajo consulta,
        richiedi il prezzo, prezzo a richiesta, vraag de prijs, prijs aanvragen, cena do uzgodnienia,
        cena na poptávku, kérjen árajánlatot, ár egyeztetés alapján, cere preț, fiyat isteyin""",
    # Shops offer these beside a price too.
    quote="""request a quote, request quote, call for a quote, contact us for a quote, rfq,
        angebot anfordern, demander un devis, solicitar presupuesto, richiedi un preventivo,
        richiedi preventivo, offerte aanvragen, begär offert, pyydä tarjous, 询价""",
)
# A line with both says that prices are only for those who have signed in.
SIGN_IN = re.compile(
    r"\b(?:log(?:ged)? ?[io]n|sign(?:ed)? ?in|regist|an(?:ge)?meld|melden|einlog|eingelog|loggen|connect"
    r"|identifi|inici[ae]r? ses|acced|accesso|inlog|ingelog|zalog|přihl|prihl|logga in|inloggad|log ind"
    r"|logg inn|kirjaud|giriş|войд|войти|авториз|увійд|autentific|bejelentk|jelentkezz|prijav|συνδεθ"
    r"|prisijun|ielogo|pieslēdz|logi sisse|account holders)"
    r"|ログイン|登录|登入|로그인|تسجيل الدخول|התחבר|đăng nhập|เข้าสู่ระบบ",
    re.IGNORECASE,
)
PRICES = re.compile(
    r"\b(?:pric|prix|preci|prezz|preç|prijs|prijz|cen[aęyu]|pris|hin[nt]|fiyat|цен|цін|preț|ár|cijen|τιμ)"
    r"|\bkain|preis|価格|价格|價格|가격|سعر|أسعار|מחיר|giá|ราคา",
    re.IGNORECASE,
)
ALERTS = re.compile(r"al[ae]r[mt]|drop|notif|watch|match", re.IGNORECASE)  # "Sign in for a price alert"
