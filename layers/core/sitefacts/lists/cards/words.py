"""The words of pagers, counts and the sections round a list."""

from sitefacts.html.load_more import more_phrases
from sitefacts.values.lexicon import Lexicon

# All that a pager's link says, or the start of it.
PAGER = Lexicon(
    next="""next, next page, go to next page, older, weiter, nächste, nächste seite, zur nächsten seite, vor,
        vorwärts, suivant, suivante, page suivante, siguiente, siguientes, página siguiente, próxima, próximo,
        próxima página, seguinte, página seguinte, successivo, successiva, pagina successiva, avanti,
        prossima, volgende, następna, następny, dalej, další, následující, ďalšia, ďalej, nasledujúca, nästa,
        næste, neste, seuraava, sonraki, ileri, далее, дальше, следующая, вперед, вперёд, наступна, далі,
        следваща, напред, următoarea, următorul, pagina următoare, înainte, következő, επόμενη, επόμενο,
        sljedeća, sledeća, naslednja, kitas, järgmine, 次へ, 次のページ, 次の, 下一页, 下一頁, 下页, 다음,
        التالي, التالية, الصفحة التالية, بعدی, הבא, अगला, tiếp, trang sau, trang tiếp, berikutnya,
        selanjutnya, ถัดไป""",
    more=more_phrases(),
    other="""previous, prev, back, first, last, load previous, zurück, vorherige, erste, letzte, précédent,
        précédente, dernière, anterior, última, precedente, ultima, vorige, laatste, poprzednia, ostatnia,
        předchozí, poslední, föregående, forrige, edellinen, önceki, назад, предыдущая, последняя, 前へ,
        最後, 上一页, 上一頁, 末页, 이전, السابق""",
)

# The words round the number of a list's items, as in "1-24 of 514 products".
COUNTS = Lexicon(
    things="""products, product, results, result, items, item, styles, articles, matches, produkte, produkten,
        artikel, artikeln, ergebnisse, ergebnissen, treffer, produits, résultats, productos, resultados,
        artículos, prodotti, risultati, articoli, produtos, itens, producten, resultaten, artikelen,
        produktów,
        produkty, wyników, produktů, položek, produktov, produkter, varer, tuotetta, ürün, товаров, товара,
        товарів, продукта, produse, termék, προϊόντα, proizvoda, 件, 个商品, 個商品, 개, منتج, منتجات, מוצרים,
        sản phẩm, produk, รายการ""",
    of="of, out of, von, sur, de, di, su, van, z, ze, av, af, из, з, din, από, od, من, מתוך, dari, /",
    about="over, about, more than, über, mehr als, plus de, más de, oltre, +",
    page="page, pages, seite, seiten, página, páginas, pagina, strona, strana, sida, side, страница",
)

EMPTY = Lexicon(
    empty="""no products, no results, no items, nothing found, can't find products, is empty, keine produkte,
        keine artikel, keine ergebnisse, aucun produit, aucun résultat, no hay productos, sin resultados,
        no se encontraron, nessun prodotto, nessun risultato, nenhum produto, geen producten, brak produktów,
        žádné produkty, inga produkter, ingen produkter, ei tuotteita, ürün bulunamadı, нет товаров,
        ничего не найдено"""
)

# Captions of rival lists that a product's page does not have.
SHOWCASES = Lexicon(
    showcase="""trending, compare products, featured products,
        featured items, top picks, top sellers, top rated, most popular,
        popular products, popular items, popular right now, staff picks, our picks, our favourites,
        our favorites, customer favorites, new arrivals, sponsored, picked for you, just for you, last viewed,
        last seen, you viewed, browsing history, don't miss, topseller, bestseller, empfehlungen,
        beliebte produkte, beliebte artikel, meilleures ventes, récemment consultés, vus récemment,
        más vendidos, vistos recientemente, più venduti, visti di recente, mais vendidos, recent bekeken,
        laatst bekeken, bestsellery, ostatnio oglądane, nejprodávanější, naposledy, bästsäljare,
        senast besökta, хиты продаж, вы смотрели, 最近見た, 最近チェック, ランキング, 最近浏览, 최근 본"""
)

# Beside a product these are other products, but a category may well have such a section of its own.
OWN_SECTIONS = Lexicon(
    own="accessories, zubehör, accessoires, accesorios, accessori, akcesoria, příslušenství"
)

# Words in the class or id of an element round a list.
SURROUNDINGS = Lexicon(
    showcase="""viewed, trending, featured, bestseller, best sellers, topseller, popular, suggestions,
        suggested, recs, promo, promos, banner, sidebar, widget area, column left, column right, left column,
        right column, menu, submenu, dropdown, drawer, flyout, offcanvas, footer, predictive, autocomplete""",
    slider="carousel, slider, swiper, slick, splide, glide, flickity, owl, slideshow, scroller, snap x, rail",
)

# Words in the folders of links to things that have amounts, but are no goods.
NO_GOODS = Lexicon(
    other="""job, jobs, careers, vacancy, vacancies, stellen, stellenangebote, emploi, empleo, vacatures,
        courses, plans, story, stories, users, members, profile"""
)

ADVERTISING = Lexicon(
    advertising="""sponsored, advertisement, ad, gesponsert, anzeige, werbung, sponsorisé, publicité,
        patrocinado, publicidad, sponsorizzato, gesponsord, advertentie, sponsorowane, reklama, реклама,
        スポンサー, 广告, 廣告, 광고"""
)
