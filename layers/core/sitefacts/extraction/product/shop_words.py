"""The words of a shop's page: buying, stock, identifiers and other products."""

from sitefacts.values.lexicon import Lexicon

BUY = Lexicon(
    buy="""add to cart, add to basket, add to bag, add to trolley, add to order, add to shopping bag,
        add to shopping cart, add to my bag, add to my cart, addtocart, buy now, buy it now, buy,
        order now, in den warenkorb, in den einkaufswagen, zum warenkorb hinzufügen, kaufen,
        jetzt bestellen, ajouter au panier, acheter, añadir al carrito, añadir a la cesta,
        agregar al carro, agregar al carrito, comprar, aggiungi al carrello, acquista, compra,
        adicionar ao carrinho, adicionar ao cesto, in winkelwagen, in winkelmand, in winkelmandje,
        aan winkelwagen, bestellen, do koszyka, kup teraz, do košíku, do košíka, koupit, i varukorg,
        i varukorgen, i kundvagn, i kundvagnen, köp, i kurv, i kurven, køb, i handlekurv, i handlekurven,
        kjøp, ostoskoriin, osta, sepete ekle, satın al, в корзину, купить, в кошик, до кошика, купити,
        купи, adaugă în coș, kosárba, u košaricu, kupi, στο καλάθι, カートに入れる, カートに追加,
        かごに追加, 購入, 购物车, 購物車, 购买, 購買, 장바구니, 구매, إلى السلة, للسلة, عربة التسوق,
        اشتر, कार्ट में, खरीदें, הוסף לסל, הוספה לסל, thêm vào giỏ, mua ngay, beli, ใส่ตะกร้า,
        add to your basket, add to your bag, add to your cart, add to my basket, add to shopping basket,
        add to tote, addtobasket, in den einkaufskorb, ajouter au sac, je commande, añadir a la bolsa,
        añadir al carro, agregar a la bolsa, aggiungi alla borsa, adicionar à sacola, adicionar à cesta,
        in de winkelwagen, in mijn winkelwagen, toevoegen aan winkelmand, kúpiť, kup, i indkøbskurv,
        tilføj til kurv, lisää koriin, hemen al, в количката, в количка, в кошницата, adauga in cos,
        cumpără, megveszem, u korpu, v košarico, į krepšelį, grozā, lisa korvi, αγορά, הוסף לעגלה,
        קנה עכשיו, לרכישה, أضف للحقيبة, حقيبة التسوق, اضف الى السلة, افزودن به سبد, ke keranjang,
        ซื้อเลย, ลงตะกร้า, ลงรถเข็น, 바로구매, カートへ"""
)

STOCK = Lexicon(
    out_of_stock="""sold out, soldout, out of stock, not in stock, no stock, currently unavailable,
        temporarily unavailable, ausverkauft, nicht lieferbar, nicht auf lager, nicht vorrätig,
        vergriffen, épuisé, épuisée, rupture de stock, plus en stock, en rupture, agotado, agotada,
        sin stock, sin existencias, fuera de stock, esaurito, esgotado, fora de estoque, sem estoque,
        sem stock, uitverkocht, niet op voorraad, niet leverbaar, wyprzedane, wyprzedany,
        brak w magazynie, brak na stanie, brak towaru, vyprodáno, není skladem, vypredané, slutsåld,
        slut i lager, ej i lager, tillfälligt slut, udsolgt, utsolgt, ikke på lager, loppuunmyyty, loppu,
        ei varastossa, tükendi, stokta yok, нет в наличии, распродано, немає в наявності, stoc epuizat,
        elfogyott, εξαντλήθηκε, 売り切れ, 在庫切れ, 在庫なし, 品切れ, 完売, 售罄, 缺货, 缺貨, 无货, 售完,
        품절, غير متوفر, نفدت الكمية, نفذت الكمية, نفد المخزون, स्टॉक में नहीं, स्टॉक खत्म, उपलब्ध नहीं,
        אזל, hết hàng, stok habis, out of stock online, nicht am lager, hors stock, stock épuisé,
        no hay existencias, terminato, niet meer op voorraad, produkt niedostępny, nie je skladom,
        nie je na sklade, není na skladě, slut på lager, tomt på lager, ikke på nettlager,
        stokta bulunmuyor, нет на складе, товар закончился, закінчився, изчерпан, изчерпано,
        няма наличност, indisponibil, epuizat, nincs készleten, nincs raktáron, nem rendelhető,
        készlethiány, rasprodano, nema na zalihi, nema na stanju, ni na zalogi, išparduota, εξαντλημένο,
        μη διαθέσιμο, 入荷待ち, 在庫がありません, 欠品, 已售完, 已下架, 补货中, 補貨中, 재고 없음,
        일시품절, ناموجود, אזל מהמלאי, אזל המלאי, חסר במלאי, habis, สินค้าหมด, หมดสต็อก, ไม่มีสินค้า""",
    in_stock="""in stock, ready to ship, auf lager, lagernd, vorrätig, sofort lieferbar,
        sofort verfügbar, en stock, en existencia, disponibilità immediata, in magazzino, em estoque,
        em stock, op voorraad, w magazynie, na stanie, skladem, skladom, i lager, på lager, varastossa,
        stokta, stokta var, в наличии, в наявності, în stoc, raktáron, 在庫あり, 有货, 现货, 現貨,
        재고 있음, متوفر, स्टॉक में, במלאי, còn hàng, hay existencias, en existencias, na sklade,
        på nettlager, készleten, na zalihi, na stanju, na zalogi, в наличност, наличен, sandėlyje, laos,
        άμεσα διαθέσιμο, σε απόθεμα, 有庫存, 有库存, موجود در انبار, stok tersedia, มีสินค้า, พร้อมส่ง""",
    # These speak of the product only when they stand alone, or with the words of `item`.
    unavailable="""unavailable, not available, nicht verfügbar, indisponible, non disponible,
        no disponible, non disponibile, indisponível, niet beschikbaar, niedostępny, nedostupné,
        nedostupný, nedostupno, недоступен, недоступно, nem elérhető, ei saatavilla, tidak tersedia,
        לא זמין""",
    item="""this, item, product, is, currently, online, sorry, availability, dieser, artikel, produkt,
        ist, derzeit, zurzeit, leider, ce, cet, article, produit, est, actuellement, temporairement,
        producto, actualmente, prodotto, attualmente, al momento, produto, momenteel, chwilowo,
        momentálně""",
    negation="""not, no longer, nicht, kein, pas, non, não, niet, nie, není, ikke, inte, ej, ei, нет, не,
        غير, nu, nincs, nem, nema, nije, δεν, μη, לא, אינו, אין, tidak, không, ไม่, немає, няма, değil""",
    available="""available, verfügbar, lieferbar, disponible, disponibile, disponível, dostępny,
        disponibles, disponibili, disponíveis, disponibil, beschikbaar, leverbaar, dostupné, διαθέσιμο,
        tersedia""",
    preorder="""pre order, preorder, vorbestellen, vorbestellung, vorbestellbar, précommande,
        précommander, preventa, preordine, preordina, pré venda, przedsprzedaż, předobjednávka,
        förbeställ, forudbestil, forhåndsbestill, ön sipariş, предзаказ, 予約受付, 予約商品, 预售, 預購,
        예약 판매, طلب مسبق, predobjednávka, precomandă, előrendelés, προπαραγγελία, передзамовлення,
        ennakkotilaus, đặt trước, พรีออเดอร์""",
    backorder="""backorder, back order, backordered, back ordered, nachbestellt, lieferrückstand,
        en réapprovisionnement, nabestelling, restnoterad, restordre, под заказ, 取り寄せ""",
    discontinued="""discontinued, no longer available, no longer sold, nicht mehr verfügbar,
        nicht mehr lieferbar, nicht mehr erhältlich, n'est plus disponible, descatalogado,
        ya no está disponible, fuori produzione, non più disponibile, descontinuado, niet meer leverbaar,
        wycofany, prodej ukončen, utgått, udgået, снят с производства, 販売終了, 生産終了, 停产, 단종""",
    # With no way to buy, an offer to write says that the product is sold out.
    awaited="""notify me when, email me when, e mail me when, tell me when, let me know when,
        benachrichtigen sie mich, benachrichtige mich, prévenez moi, m'avertir, avísame cuando,
        avisadme cuando, avvisami quando, avise me quando, powiadom o dostępności, сообщить о поступлении,
        gelince haber ver, 入荷お知らせ, 到货通知, 貨到通知, 재입고 알림""",
    # A line with one of these speaks of another time, place or service.
    aside="""almost, nearly, fast ausverkauft, bientôt, presque, casi, quasi, bijna, back in stock, when,
        if, notify, notified, in store, in stores, store, pickup, pick up, collection, collect, click,
        delivery, shipping, image, video, reviews, size, sizes, colour, color, variant, option, wenn,
        sobald, wieder, filiale, markt, größe, magasin, taille, tienda, talla, negozio, taglia, loja,
        winkel, maat, butik""",
)

IDENTIFIERS = Lexicon(
    sku="""sku, sku code, sku number, asin, item number, item no, item code, item id, article number,
        article no, art no, art nr, product code, product number, product no, product id, stock code,
        stock number, stock no, order code, catalogue number, catalog number, cat no, web code,
        artikelnummer, artikel nr, artikelnr, bestellnummer, bestell nr, produktnummer, référence,
        référence produit, réf, code article, code produit, ugs, referencia, código, código de producto,
        código del producto, cód, codice, codice articolo, codice prodotto, cod, referência,
        referência produto, código do produto, id produto, productcode, kod produktu, nr katalogowy,
        numer katalogowy, indeks, kód produktu, kód zboží, kód, varenummer, varenr, tuotenumero,
        tuotekoodi, ürün kodu, stok kodu, артикул, арт, код товара, код товару, cod produs, cikkszám,
        κωδικός, 商品番号, 商品コード, 品番, 商品编号, 商品編號, 货号, 貨號, 상품코드, 상품번호,
        رمز المنتج, رقم المنتج, מק ט, item ref, product ref, product reference, style code, web id,
        artikelcode, artnr, n de artículo, número de artículo, numéro d'article, kód tovaru, obj číslo,
        katalogové číslo, nr artykułu, numer artykułu, артикул товара, код продукта, каталожен номер,
        šifra, šifra artikla, termékkód, prekės kodas, κωδικός προϊόντος, קוד מוצר, mã sản phẩm,
        kode produk, รหัสสินค้า, کد محصول""",
    # These name the shop's number only where nothing else does.
    code="""item, art, artikel, article, ref, reference, style, style no, style number, part number,
        part no""",
    gtin="gtin, ean, ean code, upc, isbn, barcode, jan, janコード, штрихкод, code barre",
)

PLACEHOLDERS = Lexicon(
    choose="""choose, select, pick, wählen, auswählen, choisir, choisissez, sélectionnez, elige,
        selecciona, scegli, seleziona, escolha, selecione, kies, wybierz, vyberte, välj, vælg, velg,
        valitse, seçiniz, выберите, 選択, 选择, 선택, اختر"""
)

OTHER_PRODUCTS = Lexicon(
    others="""you may also like, you might also like, you may like, you might like, related products,
        related items, similar products, similar items, also bought, also viewed, also purchased,
        bought together, recently viewed, recommended for you, recommended products, we recommend,
        best sellers, bestsellers, complete the look, goes well with, pairs well with, pair it with,
        more from, accessories, alternatives, ähnliche produkte, ähnliche artikel, auch gefallen,
        auch interessieren, other products, weitere produkte, kauften auch, zubehör, zuletzt angesehen,
        passt dazu, dazu passt, produits similaires, aimerez aussi, produits associés, accessoires,
        productos relacionados, productos similares, también te puede, también le puede, accesorios,
        prodotti correlati, prodotti simili, potrebbe piacerti, potrebbe interessarti, accessori,
        produtos relacionados, produtos semelhantes, também pode gostar, gerelateerde producten,
        vergelijkbare producten, anderen bekeken, podobne produkty, polecane produkty, akcesoria,
        související produkty, podobné produkty, příslušenství, liknande produkter, relaterade produkter,
        relaterede produkter, lignende produkter, andra köpte, benzer ürünler, ilgili ürünler,
        похожие товары, с этим товаром, рекомендуем, 関連商品, おすすめ, 相关商品, 相關商品, 猜你喜欢,
        推荐商品, 관련 상품, 추천 상품, منتجات ذات صلة, منتجات مشابهة, قد يعجبك, संबंधित उत्पाद,
        complete the set, complete your look, shop the look, others also, customers also,
        compare with similar, you may also, you might also, wird oft zusammen gekauft, achetés ensemble,
        comprados juntos, acquistati insieme, vaak samen gekocht, kup w zestawie, вместе с этим,
        вместе дешевле, súvisiace produkty, схожі товари, подобни продукти, produse similare,
        hasonló termékek, kapcsolódó termékek, slični proizvodi, σχετικά προϊόντα, παρόμοια προϊόντα,
        samankaltaisia tuotteita, מוצרים דומים, מוצרים קשורים, สินค้าที่เกี่ยวข้อง, สินค้าที่คล้าย,
        sản phẩm liên quan, sản phẩm tương tự, produk terkait, produk serupa"""
)

# Words in the class or id of a part of the page that is not about its main product.
ELSEWHERE = Lexicon(
    elsewhere="""related, upsell, upsells, up sell, cross sell, crosssell, xsell, recommend, recommended,
        recommendation, recommendations, recently, similar, also, bestsellers, complementary, accessories,
        sponsored, minicart, mini cart, cart drawer, header cart, site header, site footer,
        announcement, breadcrumb, breadcrumbs, megamenu, mega menu, navbar, cookie, newsletter,
        review list, reviews list, modal, popover"""
)
