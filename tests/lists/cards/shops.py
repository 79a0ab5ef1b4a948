"""Category pages in the markup of common shop software."""

import json

from sitefacts import extract_list

URL = "https://shop.example/c/valves"
PRODUCTS = [
    ("Ball Valve", "ball-valve", "12.50", None),
    ("Gate Valve", "gate-valve", "19.00", "24.00"),
    ("Check Valve", "check-valve", "8.75", None),
    ("Needle Valve", "needle-valve", "31.20", None),
    ("Drain Cock", "drain-cock", "5.40", "9.00"),
]
NAMES = [name for name, *_ in PRODUCTS]
PRICES = [price for _, _, price, _ in PRODUCTS]


def page(main, head="", heading="Valves"):
    return f"""<html lang="en-GB"><head><title>{heading} | Pipeworks</title>{head}</head><body>
    <header><a href="/">Pipeworks</a><p>Free delivery over £50</p><a href="/cart">Basket £0.00</a>
    <nav><ul><li><a href="/c/under-10">Under £10</a></li>
    <li><a href="/c/under-20">Under £20</a></li></ul></nav>
    </header><main><h1>{heading}</h1>{main}</main>
    <footer>Orders under £20 cost £3.95</footer></body></html>"""


def read(main, url=URL, head="", heading="Valves", **options):
    return extract_list(page(main, head, heading).encode(), url, **options)


def values(listed, field):
    return [item.data[field] for item in listed.items]


def json_ld(data):
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


def card(name, slug, price, was=None, *, shown=None):
    shown = shown or f'{f"<del>£{was}</del> " if was else ""}<span class="price">£{price}</span>'
    return f"""<div class="card"><a href="/p/{slug}"><img src="/i/{slug}.jpg" alt=""></a>
    <h3><a href="/p/{slug}">{name}</a></h3><div class="cost">{shown}</div></div>"""


def cards(products=PRODUCTS, template=card):
    return "".join(template(*each) for each in products)


def grid(products=PRODUCTS, template=card):
    return f'<div class="grid">{cards(products, template)}</div>'


def others(count=8):
    return cards([(f"Pump {at}", f"pump-{at}", f"{70 + at}.00", None) for at in range(count)])


def shopify(name, slug, price, was):
    return f"""<li class="grid__item"><div class="card-wrapper product-card-wrapper"><div class="card__media">
    <img src="//shop.example/i/{slug}.jpg" alt="{name}"></div><h3 class="card__heading">
    <a href="/collections/valves/products/{slug}?_pos=1&_sid=9f&_ss=r">{name}</a></h3>
    <span class="visually-hidden">Vendor:</span><div class="caption-with-letter-spacing">Pipeworks</div>
    <div class="price {"price--on-sale" if was else ""}"><div class="price__regular">
    <span class="visually-hidden">Regular price</span>
    <span class="price-item price-item--regular">£{price}</span>
    </div><div class="price__sale"><span class="visually-hidden">Regular price</span>
    <s class="price-item price-item--regular">{f"£{was}" if was else ""}</s>
    <span class="visually-hidden">Sale price</span> <span class="price-item price-item--sale">£{price}</span>
    </div></div></div></li>"""


def woocommerce(name, slug, price, was):
    def amount(value):
        sign = '<span class="woocommerce-Price-currencySymbol">£</span>'
        return f'<span class="woocommerce-Price-amount amount"><bdi>{sign}{value}</bdi></span>'

    reduced = f"""<del>{amount(was)}</del> <span class="screen-reader-text">Original price was: £{was}.</span>
    <ins>{amount(price)}</ins><span class="screen-reader-text">Current price is: £{price}.</span>"""
    return f"""<li class="product type-product post-{len(slug)} instock product_cat-{slug}">
    <a href="https://shop.example/product/{slug}/" class="woocommerce-LoopProduct-link">
    {'<span class="onsale">Sale!</span>' if was else ""}<img src="/i/{slug}.jpg" alt="">
    <h2 class="woocommerce-loop-product__title">{name}</h2>
    <span class="price">{reduced if was else amount(price)}</span></a>
    <a href="?add-to-cart=7" class="button add_to_cart_button"
    data-product_sku="V-{slug[:2]}1">Add to basket</a></li>"""


def magento(name, slug, price, was):
    old = f"""<span class="old-price"><span class="price-label">Regular Price</span>
    <span data-price-type="oldPrice" class="price-wrapper"><span class="price">£{was}</span></span></span>"""
    return f"""<li class="item product product-item"><div class="product-item-info">
    <a href="/plumbing/valves/{slug}.html" class="product photo"><img class="product-image-photo"
    src="/i/{slug}.jpg" alt="{name}"></a><div class="product details"><strong class="product name">
    <a class="product-item-link" href="/plumbing/valves/{slug}.html">{name}</a></strong>
    <div class="price-box price-final_price"><span data-price-type="finalPrice" class="price-wrapper">
    <span class="price">£{price}</span></span>{old if was else ""}</div>
    <button class="action tocart"><span>Add to Cart</span></button>
    <a href="#" class="action towishlist">Add to Wish List</a></div></div></li>"""


def shopware(name, slug, price, was):
    old = f'<span class="list-price"><span class="list-price-price">{was} €*</span> (20% gespart)</span>'
    return f"""<div class="cms-listing-col col-sm-6"><div class="card product-box"><div class="card-body">
    <a href="/{slug}" class="product-image-link" title="{name}"><img src="/i/{slug}.jpg"></a>
    <a href="/{slug}" class="product-name">{name}</a><div class="product-description">Aus Messing.</div>
    <div class="product-price-info"><p class="product-price-unit">Inhalt: 0,5 kg (99,00 €* / 1 kg)</p>
    <span class="product-price">{price} €* {old if was else ""}</span></div>
    <button class="btn btn-buy">In den Warenkorb</button></div></div></div>""".replace(
        f"{price} €", f"{price.replace('.', ',')} €"
    )


def prestashop(name, slug, price, was):
    old = f'<span class="regular-price">{was} €</span><span class="discount-percentage">-20%</span>'
    return f"""<div class="js-product product"><article class="product-miniature" data-id-product="3">
    <a href="/valves/{slug}.html#/1-size-s" class="thumbnail"><img data-src="/i/{slug}.jpg" alt="{name}"
    src="data:image/gif;base64,R0lG"></a><a class="quick-view" href="#">Aperçu rapide</a>
    <h2 class="h3 product-title"><a href="/valves/{slug}.html#/1-size-s">{name[:7]}...</a></h2>
    <div class="product-price-and-shipping">{old if was else ""}<span class="price">{price} €</span></div>
    </article></div>"""


def bigcommerce(name, slug, price, was):
    return f"""<li class="product"><article class="card"><figure class="card-figure"><a href="/{slug}/">
    <img class="card-image" src="/loading.svg" data-src="/i/{slug}.jpg" alt="{name}"></a>
    <a href="/cart.php?action=add&product_id=1" class="button">Add to Cart</a></figure>
    <p class="card-text" data-test-info-type="brandName">Pipeworks</p>
    <h3 class="card-title"><a href="/{slug}/">{name}</a></h3>
    <div class="price-section non-sale-price--withTax" style="{"" if was else "display: none;"}">Was:
    <span class="price price--non-sale">{f"£{was}" if was else ""}</span></div><div class="price-section">
    <span class="price-now-label" style="{"" if was else "display: none;"}">Now:</span>
    <span class="price price--withTax">£{price}</span></div></article></li>"""


def salesforce(name, slug, price, was):
    old = f"""<del><span class="strike-through list"><span class="value" content="{was}">
    <span class="sr-only">Price reduced from</span> £{was}
    <span class="sr-only">to</span></span></span></del>"""
    return f"""<div class="col-6 col-sm-4"><div class="product" data-pid="1"><div class="product-tile">
    <a href="/valves/{slug}.html?cgid=valves"><img class="tile-image" src="/i/{slug}.jpg" alt="{name}"></a>
    <a class="quickview" href="/on/demandware.store/Product-ShowQuickView?pid=1">Quick View</a>
    <div class="pdp-link"><a class="link" href="/valves/{slug}.html?cgid=valves">{name}</a></div>
    <div class="price">{old if was else ""}
    <span class="sales"><span class="value">£{price}</span></span></div>
    </div></div></div>"""


def opencart(name, slug, price, was):
    link = f"index.php?route=product/product&amp;path=20&amp;product_id={slug}"
    shown = (
        f'<span class="price-new">£{price}</span> <span class="price-old">£{was}</span>'
        if was
        else f"£{price}"
    )
    return f"""<div class="product-layout"><div class="product-thumb"><div class="image"><a href="{link}">
    <img src="/i/{slug}.jpg" alt="{name}"></a></div><div class="caption"><h4><a href="{link}">{name}</a></h4>
    <p>Made of brass, and tested to ten bar..</p><p class="price">{shown}
    <span class="price-tax">Ex Tax: £{float(price) / 1.2:.2f}</span></p></div>
    <button type="button"><span>Add to Cart</span></button></div></div>"""


def tailwind(name, slug, price, was):
    old = f'<p class="text-gray-400 line-through">£{was}</p>' if was else ""
    return f"""<a href="/shop/item/{slug}" class="group block"><img src="/i/{slug}.jpg" class="w-full">
    <p class="text-xs uppercase">New in</p><p class="mt-4 text-sm">{name}</p>
    <div class="flex gap-2"><p class="font-medium">£{price}</p>{old}</div></a>"""


def bare(name, slug, price, was):
    old = f"<s>£{was}</s> " if was else ""
    return f'<li><a href="/{slug}"><img src="/i/{slug}.jpg"><br>{name}</a><br>{old}<b>£{price}</b></li>'


PLATFORMS = [
    shopify,
    woocommerce,
    magento,
    shopware,
    prestashop,
    bigcommerce,
    salesforce,
    opencart,
    tailwind,
    bare,
]
