"""Pages for a test's server to hand out."""

import json


def product_page(
    price="89.00", *, name="Ball valve V-22", sku="V-22", currency="EUR", stock="InStock", extra=""
):
    offer = {"@type": "Offer", "availability": f"https://schema.org/{stock}"}
    offer |= {"price": price, "priceCurrency": currency} if price else {}
    markup = {"@context": "https://schema.org", "@type": "Product", "name": name, "sku": sku, "offers": offer}
    shown = f'<p class="price">{currency} {price}</p>' if price else ""
    action = "<p>In stock</p><button>Add to cart</button>" if stock == "InStock" else "<p>Sold out</p>"
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{name}</title>'
        f'<script type="application/ld+json">{json.dumps(markup)}</script></head>'
        f"<body><main><h1>{name}</h1>{shown}{action}<p>SKU: {sku}</p>{extra}</main></body></html>"
    )


CHALLENGE_PAGE = (
    "<!doctype html><html><head><title>Just a moment...</title></head><body>"
    "<h1>Checking your browser before accessing the site</h1><p>Verify you are human.</p></body></html>"
)
