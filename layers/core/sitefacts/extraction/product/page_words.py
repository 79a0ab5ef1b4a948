"""What marks a page as a product's, a listing, an editorial page or a service's."""

from sitefacts.values.lexicon import Lexicon

# Words that open a short line.
CAPTIONS = Lexicon(
    product="""product details, product description, product information, specifications, size guide,
        size chart, choose a size, select size, select a size, quantity, qty, add to wishlist,
        add to wish list, save to wish list, write a review, about this item, item details, condition,
        shipping returns, produktbeschreibung, produktdetails, technische daten, größentabelle, menge,
        anzahl, auf den merkzettel, description du produit, détails du produit, caractéristiques,
        fiche technique, guide des tailles, quantité, descripción del producto, detalles del producto,
        características, guía de tallas, cantidad, dettagli prodotto, scheda tecnica, quantità,
        detalhes do produto, descrição do produto, quantidade, productomschrijving, productinformatie,
        specificaties, aantal, opis produktu, dane techniczne, ilość, popis produktu, parametry, množství,
        produktinformation, produktbeskrivning, antal, antall, tuotetiedot, ürün açıklaması,
        ürün özellikleri, характеристики, описание товара, количество, кількість, specificații, cantitate,
        termékleírás, mennyiség, ποσότητα, 商品説明, 商品詳細, 数量, 數量, 商品详情, 商品介紹, 商品介绍,
        商品規格, 规格, 상품정보, 수량, وصف المنتج, تفاصيل المنتج, المواصفات, الكمية, כמות, số lượng,
        thông số, spesifikasi, รายละเอียดสินค้า""",
    listing="""sort by, sort, sorted by, default sorting, filter, filters, filter by, filter and sort,
        refine by, shop by, showing 0, showing all, 0 products, 0 results, 0 items found, 0 styles,
        items 0, price low to high, search results, sortieren, sortierung, filtern, 0 produkte,
        0 ergebnisse, trier par, filtrer, filtres, 0 produits, 0 résultats, ordenar por, filtrar, filtros,
        0 productos, 0 resultados, ordina per, filtra, 0 prodotti, 0 produtos, sorteer op, sorteren,
        0 producten, sortuj, filtruj, řadit, seřadit, sortera, sorter, järjestä, sırala, filtrele,
        сортировка, сортировать, фильтр, фильтры, сортування, 並び替え, 並べ替え, 絞り込, 排序, 筛选, 篩選,
        정렬, ترتيب حسب""",
    editorial="""0 min read, 0 minute read, 0 minutes read, reading time, posted by, posted on, written by,
        reviewed by, published, last updated, updated on, table of contents, in this article,
        we may earn, our verdict, lesezeit, veröffentlicht am, inhaltsverzeichnis, publié le,
        temps de lecture, publicado el, escrito por, pubblicato il""",
    service="""free trial, start free trial, start your free trial, start for free, try for free,
        book a demo, request a demo, get a demo, schedule a demo, contact sales, talk to sales,
        book a call, schedule a call, book a consultation, schedule a consultation, free consultation,
        get a free quote, get a free estimate, free estimate, book an appointment, schedule service,
        our services, case studies, billed annually, billed monthly, choose plan, termin vereinbaren,
        kostenlos testen, unsere leistungen, prendre rendez vous, essai gratuit, nos services""",
)

# The headings of pages that show a visitor's own choices, and the words that may stand with them.
ACCOUNT_PAGES = Lexicon(
    account="""cart, shopping cart, your basket, my basket, shopping basket, your bag, my bag, checkout,
        wishlist, wish list, your order, order confirmation, order summary, warenkorb, kasse, merkzettel,
        wunschliste, ihre bestellung, mon panier, votre panier, votre commande, carrito, tu cesta, mi cesta,
        finalizar compra, lista de deseos, carrello, lista dei desideri, carrinho, winkelwagen, winkelmand,
        afrekenen, twój koszyk, nákupní košík, nákupný košík, varukorg, kundvagn, indkøbskurv, handlekurv,
        ostoskori, sepetim, ваша корзина, оформление заказа, coșul meu, ショッピングカート, 買い物かご,
        购物车, 購物車, 장바구니, سلة التسوق, סל קניות, giỏ hàng, keranjang belanja""",
    filler="""0, your, my, thank you for, thanks for, items, ihr, dein, mein, vielen dank für, merci pour, tu,
        mi, de compras, il tuo, la mia, meu, seu, je, uw, mijn, din""",
)

# The folders of an address.
SECTIONS = Lexicon(
    product="""product, products, produkt, produkte, produit, produits, producto, productos, prodotto,
        prodotti, produto, produtos, produs, item, itm, goods, tovar, urun, p, dp, pd, pdp, ip""",
    listing="""collection, collections, category, categories, kategorie, categorie, categoria, kategori,
        kategoria, tag, tags, search, browse, brands, c""",
    editorial="""blog, blogs, news, forum, forums, thread, threads, topic, questions, docs, wiki, guide,
        guides, review, reviews, ratgeber, magazine, recipes, noticias, notizie, nachrichten, actualites,
        nieuws, wiadomosci, nyheter, haberler, novosti, magazin, test, tests""",
    service="service, services, solutions, pricing, leistungen, courses",
)

# Classes that shop and blog software gives the body, without their punctuation.
TEMPLATES = {
    name: kind
    for kind, names in {
        "product": "singleproduct templateproduct catalogproductview pageproduct productpage",
        "listing": """templatecollection templatesearch catalogcategoryview catalogsearchresultindex
            pagecategory taxproductcat taxproducttag posttypearchiveproduct""",
        "editorial": "singlepost templatearticle templateblog",
    }.items()
    for name in names.split()
}

# The types of schema.org, in lower case.
MARKUP_TYPES = {
    "listing": {"collectionpage", "searchresultspage"},
    "editorial": {
        *("article", "newsarticle", "blogposting", "techarticle", "review", "recipe"),
        *("discussionforumposting", "qapage", "jobposting", "event"),
    },
    "service": {"service", "course"},
}
