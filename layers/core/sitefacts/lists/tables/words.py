"""The words of column headings and of cells. Headings are compared without accents and punctuation."""

from sitefacts.values.lexicon import Lexicon

# Whole headings, by what the column holds. Within a list, the earlier wins.
HEADINGS = {
    "name": """product name, product title, name, title, item name, article name, artikelname, produktname,
        artikelbezeichnung, bezeichnung, produktbezeichnung, bezeichnung 1, benennung, titel, kurztext,
        kurzbezeichnung, artikeltext, désignation, libellé, nom, nom du produit, intitulé, titre, nombre,
        nombre del producto, denominación, título, nome, nome prodotto, nome do produto, denominazione,
        designação, naam, productnaam, artikelnaam, nazwa, nazwa produktu, nazwa towaru, název, názov,
        název zboží, název produktu, namn, benämning, produktnamn, navn, varenavn, produktnavn, betegnelse,
        varetekst, nimi, tuotenimi, tuotteen nimi, nimike, nimetus, ürün adı, adı, наименование, название,
        наименование товара, название товара, номенклатура, назва, найменування, denumire, denumire produs,
        megnevezés, terméknév, név, naziv, pavadinimas, nosaukums, όνομα, 商品名, 品名, 製品名, 名称, 商品名称, 产品名称, 名稱,
        商品名稱, 상품명, 품명, 제품명, الاسم, اسم المنتج, שם, שם מוצר, tên sản phẩm, tên hàng, nama, nama produk,
        nama barang, ชื่อสินค้า, display name, full name, description short""",
    "description": """description, item description, product description, short description, desc, descr,
        beschreibung, artikelbeschreibung, kurzbeschreibung, descripción, descrizione, descrição,
        omschrijving, artikelomschrijving, beschrijving, opis, popis, beskrivning, beskrivelse, kuvaus,
        açıklama, описание, descriere, leírás, περιγραφή, الوصف, תיאור, label""",
    # These head codes in one list and names in the next.
    "item": """product, item, article, artikel, produkt, produit, producto, artículo, prodotto, articolo,
        produto, artigo, tuote, vare, vara, towar, zboží, ürün, товар, produs, termék, 商品, 产品, المنتج, الصنف,
        service, procedure, leistung, prestation, servicio, услуга, part, model, modell, modèle, modelo,
        modello, модель""",
    "sku": """sku, variant sku, supplier aid, supplier pid, supplier article id, supplier sku, item sku,
        product sku, vendor code, stock code, item code, product code, item number, item no, item nr,
        article number, article no, art no, art nr, artikel nr, artikelnummer, bestell nr, best nr, order no,
        order number, part number, part no, part nr, p n, cat no, catalog no, catalogue no, code, ref,
        reference, ref no, kod, koodi, kode, код, sachnummer, materialnummer, material number, art code,
        article code, articul, artikelkod, varenr, tuotenro, clave, 品番, 型番, 编号, 编码, 品号, 型号, 품번, الكود, الرمز,
        رقم الصنف, symbol, index, mã hàng, kode barang""",
    "number": "no, nr, number, num, numero, nummer, nro, n",
    "position": "pos, position, line, row, lfd nr, s no, sr no, sl no, lp, п п, sıra, stt, 序号",
    "id": "variant id, id, offer id, product id, item id, article id, uuid, guid, objectid, pid",
    "handle": "handle, slug, url handle",
    "gtin": """gtin, ean, ean 13, ean code, ean nr, ean nummer, gtin 13, gtin 14, gtin 12, gtin 8, ean gtin,
        gtin ean, ean upc, upc ean, upc, upc code, barcode, bar code, variant barcode, international pid,
        isbn, code ean, kod ean, código ean, codice ean, code barre, code barres, código de barras, gencod,
        strichcode, штрихкод, barkod, jan, janコード, 条码, 条形码""",
    "mpn": """mpn, manufacturer part number, manufacturer part no, mfr part number, mfr part no, mfr part,
        mfg part number, mfg part no, mfg part, mfr no, manufacturer sku, manufacturer code, manufacturer aid,
        manufacturer pid, manufacturer article id, herstellernummer, herstellerartikelnummer, hersteller nr,
        hersteller art nr, art nr hersteller, herst nr, han, référence fabricant, réf fabricant,
        codice produttore, kod producenta, referencia fabricante, google shopping mpn""",
    "brand": """brand, brand name, marke, marque, marca, merk, marka, značka, märke, varumärke, mærke, merke,
        бренд, manufacturer, manufacturer name, make, maker, mfr, mfg, producer, hersteller, fabrikat,
        fabricant, fabricante, produttore, fabrikant, producent, výrobce, tillverkare, valmistaja,
        производитель, виробник, gyártó, vendor, 品牌, メーカー, ブランド, 브랜드""",
    "variant": """variant, variant name, variant title, variation, variante, ausführung, wariant, option,
        option 1 value, option 2 value, option 3 value, option 1, option 2, option 3, size, größe, groesse,
        abmessung, abmessungen, maße, taille, talla, tamaño, medida, taglia, misura, tamanho, maat, afmeting,
        rozmiar, velikost, rozměr, storlek, størrelse, koko, pullokoko, beden, размер, colour, color, farbe,
        couleur, colore, cor, kleur, kolor, barva, färg, farve, väri, renk, цвет, 规格, 規格, サイズ""",
    "currency": """currency, price currency, currency code, currency id, currency iso, curr, cur, ccy,
        währung, waehrung, whg, devise, monnaie, moneda, divisa, valuta, moeda, waluta, měna, valuutta,
        para birimi, döviz, валюта, pénznem, 通貨, 货币, 币种, العملة""",
    "unit": """unit, uom, u m, unit of measure, sales unit, selling unit, order unit, sold by, einheit, me,
        mengeneinheit, best einheit, bestelleinheit, verkaufseinheit, unité, unité de vente, unidad, ud,
        unità, unità di misura, unidade, un, eenheid, jm, jednostka, mj, jednotka, enhet, enhed, yksikkö,
        birim, ед изм, ед, единица измерения, од вим, egység, 単位, 单位, 단위, الوحدة, satuan, đvt""",
    "price_quantity": """price quantity, price qty, price unit, price per, per, price basis, pricing unit,
        price uom, priced per, preiseinheit, pe, preis menge, preis per, preis je, preis pro, prijseenheid,
        prijs per, prisenhet, prix par, prix pour, unité de prix, precio por, prezzo per, cena za, цена за""",
    "min_order": """moq, min order, minimum order, min order qty, min order quantity, minimum order qty,
        minimum order quantity, min qty, min quantity, minimum quantity, minimum qty, quantity min,
        mindestmenge, mindestbestellmenge, mindestabnahme, mindest best, mbm, min bestellmenge,
        quantité minimum, quantité minimale, qté min, qté mini, minimum de commande, pedido mínimo,
        cantidad mínima, ordine minimo, quantità minima, minimale afname, min zamówienie, мин заказ,
        минимальный заказ, минимальная партия, 起订量, 最小起订量""",
    "break": """from qty, from quantity, qty from, quantity from, qty break, quantity break, break qty, break,
        break quantity, tier qty, tier quantity, lower bound, ab menge, menge ab, ab stück, ab, staffel,
        staffelmenge, à partir de, vanaf, vanaf aantal, desde""",
    "stock": """stock, stock level, stock qty, stock quantity, stock count, qty in stock, quantity in stock,
        qty available, quantity available, available qty, available quantity, on hand, qty on hand,
        quantity on hand, inventory, inventory quantity, inventory qty, variant inventory qty, free stock,
        total inventory, bestand, lagerbestand, lager, lagermenge, existencias, giacenza, estoque, voorraad,
        stan, stan magazynowy, saldo, lagersaldo, varasto, stok, остаток, остатки, залишок, stoc, készlet, 在庫,
        在庫数, 库存, 재고, المخزون, quantity total""",
    "availability": """availability, availability status, stock status, stock level status, in stock,
        is in stock, available, is available, available for sale, verfügbarkeit, verfügbar, lieferbar,
        lieferstatus, auf lager, disponibilité, en stock, disponible, disponibilidad, disponibilità,
        disponibilidade, beschikbaarheid, op voorraad, dostępność, dostupnost, skladem, lagerstatus,
        saatavuus, наличие, наявність, status""",
    "lead_time_days": """lead time, lead time days, lead days, delivery time, delivery days, delivery,
        max handling time, ships in, lieferzeit, lieferfrist, lieferzeit tage, délai, délai de livraison,
        plazo, plazo de entrega, tempi di consegna, consegna, prazo de entrega, prazo, levertijd,
        czas dostawy, czas realizacji, dodací lhůta, leveranstid, leveringstid, toimitusaika, teslim süresi,
        срок поставки, 納期, 交期, 货期""",
    "image": """variant image, image, image link, image url, image src, main image, featured image, images,
        picture, picture url, pictures, photo, photo url, img, img url, thumbnail, bild, bild url, bildlink,
        imagen, immagine, imagem, afbeelding, foto, zdjęcie, изображение, фото, mime source""",
    "url": """product url, product link, url, link, permalink, product page, deeplink, deep link, web link,
        href, canonical url, produktlink, lien, enlace, ссылка""",
    "tax": "tax included, taxes included, vat included, includes tax, includes vat, price includes tax",
    "sale_dates": "sale price effective date",
}

# The roots that compounds such as Listenpreis, verkoopprijs and litrahinta end in.
PRICE_ROOTS = ("preise", "preis", "prijs", "pris", "hinta", "price", "hind")

# The parts of a heading over amounts.
PRICE_HEADING = {
    "price": """price, prices, pricing, preis, preise, prix, precio, precios, prezzo, preço, prijs, cena,
        ceny, pris, hinta, hind, fiyat, fiyatı, цена, ціна, preț, ár, egységár, cijena, kaina, τιμή, 価格, 单价,
        単価, 單價, 价格, 價格, 가격, 단가, السعر, سعر, מחיר, giá, harga, ราคา, قیمت, tarif, tarifa, tariffa, tarief, fee,
        charge, charges, gebühr, стоимость, pu, p u, puht, vk, pvp, valor""",
    # These head a price only where nothing else does.
    "amount": "amount, rate, betrag, montant, importe, importo, bedrag",
    "list": """list, listen, rrp, msrp, srp, mrp, uvp, uvpe, evp, pvc, pvpr, ovh, compare at, compare, was,
        old, original, previous, regular, normal, recommended, suggested, catalogue, catalog, katalog,
        streich, alter, alt, empf, empfohlener, conseillé, public, barré, ancien, recomendado, anterior,
        lista, listino, consigliato, tabela, advies, catalogus, katalogowa, sugerowana, doporučená, rek,
        cirka, vejl, veil, liste, ррц, старая, 定価, 希望小売価格, 原价, before discount, strike, crossed""",
    "retail": """retail, nrp, consumer, endkunden, laden, detaliczna, розничная, розница, 零售价, consumenten""",
    "trade": """dealer, trade, wholesale, reseller, distributor, partner, contractor, member, händler,
        haendler, fachhandel, ek, hek, einkaufs, einkauf, revendeur, achat, pro ht, distribuidor, mayorista,
        pvd, rivenditore, ingrosso, atacado, revenda, inkoop, hurtowa, zakupu, nákupní, inköps, tukku, bayi,
        оптовая, опт, дилерская, дилер, 卸価格, 仕切価格, 批发价, b 2 b""",
    "own": """your, our, customer, current, new, now, final, ihr, unser, kunden, neuer, neu, aktueller, votre,
        nouveau, su, nuevo, uw, nieuwe, twoja, vaše, din, ditt, ваша, новая, after discount, actual""",
    "sale": """sale, special, promo, promotional, discounted, discount price, reduced, offer price, aktions,
        sonder, angebots, soldé, remisé, oferta, scontato, promocional, actie, promocyjna, akční, kampanj,
        tarjous, indirimli, со скидкой""",
    "cost": "cost, costs, purchase, kosten, coût, costo, coste, custo",
    "pack": "pack, case, box, carton, pallet, karton, paletten, vpe, ve, colis, caja, confezione, doos",
    "measure": """kg, kilo, g, l, litre, liter, litra, litro, ml, m, metre, meter, qm, sqm, ft, foot, lb, oz,
        grund, jämför, vertailu, кг, л, м""",
    "cents": "cents, cent, pence, minor, minor units",
    "formatted": "formatted, display, text, string, label",
    "low": "min, minimum, low, lowest, from",
    "high": "max, maximum, high, highest",
    "other": """total, subtotal, sum, summe, gesamt, totale, totaal, wartość, сумма, extended, shipping,
        delivery, freight, versand, fracht, porto, deposit, pfand, pant, surcharge, zuschlag, discount,
        rabatt, remise, descuento, sconto, korting, saving, savings, margin, marge, markup, change, increase,
        difference, diff, änderung, %, percent, pct, date, datum, valid, gültig, effective, updated, group,
        gruppe, code, type, id, number, no, nr, description, name, class, category, band, level code, html,
        symbol, separator, prefix, suffix, measure, installment, instalment, monthly, subscription, history,
        vat rate, tax rate, vat amount, tax amount, exchange, note, notes, factor, flag, varies, daily,
        currency, währung, quantity, qty, menge, bound, territory, loyalty, eco, tax, vat, mwst, tva, iva,
        btw""",
    "plain": """unit, each, ea, per, pro, je, par, por, za, pr, за, in, en, of, de, di, del, the, a, piece,
        pieces, pc, pcs, units, item, product, article, artikel, variant, stück, stk, st, einzel, unitaire,
        unité, unitario, unidad, ud, uds, pz, pezzo, stuk, stuks, szt, ks, kpl, шт, ед, adet, birim, đơn,
        styck, jednostkowa, selling, sales, sell, verkaufs, verkoop, vente, venta, vendita, venda, sprzedaży,
        myynti, satış, value, standard, average, base, raw, ab, tier, break, staffel, volume, bulk, up, more,
        or, and, dès, à partir de, vanaf, desde, da, od, от, до, bis, to, over, x, /, +, @""",
}
# With a number, these make a heading a quantity break.
FROM_QUANTITY = r"\+|>|≥|\b(?:ab|from|des|partir|vanaf|desde|da|od|от|fran|fra|over|qty|quantity|menge)\b"

NET = "net, netto, nett, neto, netta, líquido, ht, htva, puht, veroton, нетто"
GROSS = "gross, brutto, bruto, brut, lordo, ttc, tvac, verollinen, брутто"
TAX = Lexicon(
    tax="""vat, tax, taxes, gst, mwst, ust, mehrwertsteuer, umsatzsteuer, steuer, tva, iva, btw, moms, mva,
        alv, dph, kdv, ндс, пдв, ддс, pdv, ddv, áfa, φπα, pvm, impuestos, impostos""",
    excluded="""ex, exc, excl, exclusive, excluding, exclude, excludes, excluded, without, before, plus, +,
        not, no, subject to, zzgl, zuzüglich, exkl, exklusive, ohne, hors, sin, más, non, esclusa, escl,
        senza, sem, não, s /, exclusief, bez, ekskl, eks, uden, uten, hariç, без, не, fără, nélkül, χωρίς""",
    included="""inc, incl, inclusive, including, include, includes, included, with, inkl, inklusive, mit,
        enthalten, con, incluido, incluidos, incluyen, inclusa, inclus, incluse, comprise, com, incluído, c /,
        inclusief, z, s, vč, včetně, sis, med, dahil, с, з, включая, cu, με""",
    filler="sales, gesetzl, gesetzlicher, of, учетом, учета",
)

# Within a heading, these say that a name or a code is not the item's own.
NOT_THE_ITEMS = """category, group, family, brand, supplier, vendor, manufacturer, customer, customs, tariff,
    hs, commodity, country, origin, discount, tax, vat, currency, unit, colour, color, file, image, facility,
    hospital, department, dept, parent, old, previous, replacement, seo, option, rev, revenue, gl, zip, post,
    kategorie, gruppe, warengruppe, zoll, famille, familia, long, page, seite, weight, gewicht, year"""
# What paths pass through, and end in, without a change of meaning.
WRAPPERS = """node, edges, attributes, fields, data, details, info, article details, product details, product,
    article order details, product order details, article price details, product price details, mime info,
    mime, offers, offer, variants, variant, inventory, identifiers, general, basic, media, price data"""
LEAVES = "value, text, name, url, src, href, code, rendered, en, default, quantity, level, status"

TOTALS = Lexicon(
    total="""total, totals, subtotal, sub total, grand total, sum, summe, gesamt, gesamtsumme, zwischensumme,
        übertrag, sous total, total général, totale, totaal, subtotaal, razem, suma, celkem, summa, totalt,
        i alt, yhteensä, toplam, итого, всего, összesen, 合計, 合计, 小計, 小计, 총계, المجموع, count of"""
)
# What a cell says in place of a price, beside the phrases that product pages use.
ASK = Lexicon(
    ask="""on request, upon request, on application, p o a, por, p o r, call, ask, quote, rfq, enquire,
        inquire, contact us, tba, tbd, auf anfrage, anfrage, a a, a anfr, tagespreis, sur demande,
        nous consulter, nc, consultar, consulte, su richiesta, a richiesta, op aanvraag, na zapytanie,
        na dotaz, på förfrågan, på forespørsel, pyynnöstä, kysy, sorunuz, по запросу, договорная, 面议, 応相談"""
)
