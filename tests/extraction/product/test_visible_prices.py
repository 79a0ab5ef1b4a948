"""Prices read from the text alone, in the languages and layouts that shops use."""

import pytest

from tests.extraction.product.shop import assert_accepted, assert_held, html, offer, product, read

SPELLINGS = [
    ("de-CH", "CHF 1'299.50", "1299.50", "CHF"),
    ("de-CH", "Fr. 1’299.–", "1299", "CHF"),
    ("de", "1.299,- €", "1299", "EUR"),
    ("de", "1.299 €", "1299", "EUR"),
    ("de", "EUR 12,95*", "12.95", "EUR"),
    ("fr", "1\u202f299,00\u00a0€", "1299", "EUR"),
    ("fr", "49€99", "49.99", "EUR"),
    ("fr", "49<sup>€99</sup>", "49.99", "EUR"),
    ("fr", "49<sup>,99 €</sup>", "49.99", "EUR"),
    ("fr-CA", "1 299,99 $", "1299.99", "CAD"),
    ("nl", "€ 24,<sup>95</sup>", "24.95", "EUR"),
    ("nl", "<span>24</span> <sup>95</sup>", "24.95", None),
    ("pt-BR", "R$ 1.299,90", "1299.90", "BRL"),
    ("es-MX", "$1,299.00", "1299", "MXN"),
    ("es-CO", "$ 129.900", "129900", "COP"),
    ("pl", "1 299,99 zł", "1299.99", "PLN"),
    ("pl", "<span>129</span><span>99</span> <span>zł</span>", "129.99", "PLN"),
    ("cs", "1 299,- Kč", "1299", "CZK"),
    ("hu", "12.990 Ft", "12990", "HUF"),
    ("sv", "1 299:-", "1299", "SEK"),
    ("da", "1.299,95 kr.", "1299.95", "DKK"),
    ("nb", "kr 1 299,-", "1299", "NOK"),
    ("en", "499 kr", "499", None),
    ("tr", "1.299,90 TL", "1299.90", "TRY"),
    ("tr", "₺1.299", "1299", "TRY"),
    ("ru", "12 990 ₽", "12990", "RUB"),
    ("uk", "1 299 грн", "1299", "UAH"),
    ("ja", "12,800円（税込）", "12800", "JPY"),
    ("ja", "￥１２，８００", "12800", "JPY"),
    ("ja", "1万2800円", "12800", "JPY"),
    ("zh-CN", "¥1,299.00", "1299", "CNY"),
    ("zh-TW", "NT$1,299", "1299", "TWD"),
    ("en", "¥1,299", "1299", None),
    ("ko", "129,000원", "129000", "KRW"),
    ("ar", "١٬٢٩٩٫٥٠ ر.س", "1299.50", "SAR"),
    ("ar-KW", "12.500 د.ك", "12.5", "KWD"),
    ("en", "KWD 12.500", "12.5", "KWD"),
    ("ar", "د.إ 249", "249", "AED"),
    ("hi", "₹1,29,999", "129999", "INR"),
    ("hi", "₹ १,२९९", "1299", "INR"),
    ("en-IN", "Rs. 1,29,999.00", "129999", "INR"),
    ("id", "Rp1.299.000", "1299000", "IDR"),
    ("en", "Rp 150.000", "150000", "IDR"),
    ("vi", "299.000đ", "299000", "VND"),
    ("th", "฿1,299", "1299", "THB"),
    ("he", "129.90 ₪", "129.90", "ILS"),
    ("en", "$1,299", "1299", None),
    ("en", "$45.00 CAD", "45", "CAD"),
    ("en", "USD $45.00", "45", "USD"),
    ("en-US", "$45.00", "45", None),
    ("en-AU", "$45.00", "45", "AUD"),
    ("en-GB", "£1.125", "1.125", "GBP"),
    ("en-GB", "75p", "0.75", "GBP"),
    ("en", "<span>$</span><span>64<span>.</span></span><span>99</span>", "64.99", None),
    ("en", '<div>$</div><div>64</div><div class="cents">99</div>', "64.99", None),
    ("en", "<span>$49</span> <span>12</span> reviews", "49", None),
    ("en", "$49<sup>1</sup>", "49", None),
]


@pytest.mark.parametrize(("lang", "shown", "price", "currency"), SPELLINGS)
def test_an_amount_is_read_as_its_locale_writes_it(lang, shown, price, currency):
    result = read(html(f'<div class="price">{shown}</div>', lang=lang))
    assert_accepted(result, price=price, currency=currency)


REDUCTIONS = [
    ("en", "RRP £80.00 Our price £64.00"),
    ("en", "£64.00 <span>(was £80.00)</span> Save £16.00"),
    ("en", "£64.00 RRP £80.00"),
    ("en", "£64.00 <span>£80.00 RRP</span>"),
    ("en", "Save 20% £64.00 <s>£80.00</s>"),
    ("en", '<span class="price--compare">£80.00</span><span>£64.00</span>'),
    ("en", '<span style="text-decoration: line-through">£80.00</span> £64.00'),
    ("en", "<span>£80.00</span> <span>£64.00</span> <span>-20%</span>"),
    (
        "en",
        "<dl><dt>List price</dt><dd>£80.00</dd><dt>Price</dt><dd>£64.00</dd></dl>",
    ),
    ("en", "<div>Regular price £80.00</div><div>Sale price £64.00</div>"),
    ("en", "<div>Was</div><div>£80.00</div><div>Now</div><div>£64.00</div>"),
    ("en", "<del>£80.00</del> Original price was: £80.00. <ins>£64.00</ins> Current price is: £64.00."),
    ("de", "UVP 80,00 € 64,00 € inkl. MwSt., zzgl. 4,95 € Versand"),
    ("de", "64,00 € statt 80,00 € – Sie sparen 16,00 €"),
    ("fr", "64,00 € au lieu de 80,00 € <p>Dont 0,50 € d'éco-participation</p>"),
    ("es", "Antes 80,00 € Ahora 64,00 €"),
    ("it", "64,00 € anziché 80,00 €"),
    ("pt-BR", "De R$ 80,00 por R$ 64,00 <p>ou 10x de R$ 6,40 sem juros</p>"),
    ("pt-BR", "<p>De: R$ 80,00</p><p>Por: R$ 64,00</p>"),
    ("nl", "Van € 80,00 voor € 64,00"),
    ("pl", "64,00 zł <p>Cena regularna: 80,00 zł</p><p>Najniższa cena z 30 dni przed obniżką: 70,00 zł</p>"),
    ("cs", "Původní cena 80 Kč <b>64 Kč</b> <p>Ušetříte 16 Kč</p>"),
    ("sv", "64 kr <span>Ord. pris 80 kr</span>"),
    ("nb", "Før 80 kr Nå 64 kr"),
    ("fi", "64,00 € <span>Norm. 80,00 €</span>"),
    ("tr", "80,00 TL yerine 64,00 TL"),
    ("ru", "<p>Старая цена: 80 ₽</p><p>Цена: 64 ₽</p><p>Экономия 16 ₽</p>"),
    ("ja", "<p>通常価格 80円</p><p>販売価格 64円（税込）</p><p>送料 500円</p>"),
    ("zh", "原价：¥80 现价：¥64"),
    ("ko", "<p>정가 80원</p><p>판매가 64원</p><p>배송비 3,000원</p>"),
    ("ar", "64 ر.س بدلاً من 80 ر.س"),
    ("hi", "₹64 <span>M.R.P.: ₹80</span> (20% छूट)"),
]


@pytest.mark.parametrize(("lang", "shown"), REDUCTIONS)
def test_a_former_price_is_the_list_price(lang, shown):
    assert_accepted(read(html(f'<div class="price">{shown}</div>', lang=lang)), price="64", list_price="80")


DISTRACTIONS = [
    ("en", '<p>Free shipping on orders over $50</p><p class="price">$64.00</p>'),
    ("en", '<p class="price">$64.00 + $5.99 shipping</p>'),
    ("en", '<p class="price">$64.00 Free shipping</p>'),
    ("en", '<p class="price">$64.00 shipping included</p>'),
    ("en", '<p class="price">$64.00</p><p>or 4 interest-free payments of $16.00</p>'),
    ("en", '<p class="price">$5.33/mo</p><p class="price">$64.00</p>'),
    ("en", '<p class="price">Member price $55.00</p><p class="price">$64.00</p>'),
    ("en", '<p class="price">$55.00 with Clubcard</p><p class="price">Regular price $64.00</p>'),
    ("en", '<p class="price">Members: $55.00 Non-members: $64.00</p>'),
    ("en", '<p class="price">$64.00</p><p class="price">$57.60 with code SAVE10</p>'),
    ("en", '<label>Subscribe &amp; save $54.40</label><br><label>One-time purchase $64.00</label>'),
    ("en", '<p class="price">$64.00</p><label><input type="checkbox"> Add a spare bulb $4.00</label>'),
    ("en", '<p class="price">$64.00</p><select><option>Plain</option><option>'
     'Brass (+$9.00)</option></select>'),
    ("en", '<p class="price">$64.00</p><p class="price">Refurbished: $49.00</p>'),
    ("en", '<p class="price">£53.33 ex. VAT</p><p class="price">£64.00 inc. VAT</p>'),
    ("en", '<p class="price">£64.00 (£53.33 ex VAT)</p>'),
    ("en", '<p class="price">Ex VAT: £53.33 Inc VAT: £64.00</p>'),
    ("en", '<p class="price">£64.00 (£12.80/kg)</p>'),
    ("en", '<p class="price">£64.00</p><p>Includes £10.67 VAT</p>'),
    ("en", '<table><tr><td>1-9</td><td>$64.00</td></tr><tr><td>10-49</td><td>$58.00</td></tr><tr>'
     '<td>50+</td><td>$51.00</td></tr></table>'),
    ("en", '<table><tr><th>Quantity</th><th>Price</th></tr><tr><td>1</td><td>$64.00</td></tr><tr>'
     '<td>10</td><td>$58.00</td></tr></table>'),
    ("en", '<table><tr><th>1+</th><th>10+</th></tr><tr><td>$64.00</td><td>$58.00</td></tr></table>'),
    ("en", '<p class="price">$64.00</p><ul><li>Buy 5 for $58.00 each and save 10%</li></ul>'),
    ("en", '<p class="price" style="display:none">$80.00</p><p class="price">$64.00</p>'),
    ("en", '<p class="price d-none">$80.00</p><p class="price hidden md:block">$64.00</p>'),
    ("en", '<style>.gone{display:none}</style><p class="price gone">$80.00</p><p class="price">$64.00</p>'),
    ("en", '<template><p class="price">$80.00</p></template><!-- $70.00 --><p class="price">$64.00</p>'),
    ("en", '<p class="price"><span class="sr-only">$64.00</span><span aria-hidden="true">$64<sup>'
     '00</sup></span></p>'),
    ("en", '<p class="price">Regular price $64.00</p>'),
    ("en", '<p class="price">$64.00</p><p>'
     'Customers say it beats lamps that cost $200 or even more than that.</p>'),
    ("en", '<p class="price">$64.00</p><h2>You may also like</h2><div>Shade <b class="price">'
     '$9.00</b></div>'),
    ("en", '<div><a href="/p/shade"><img src="s.jpg"></a><b class="price">$9.00</b></div>'
     '<p class="price">$64.00</p>'),
    ("en", '<p class="price">$64.00 <small>(approx. €59.00)</small></p>'),
    ("en", '<p class="price">$64.00</p><p>Save $16.00 (20%)</p>'),
    ("en", '<div class="price"><p>Ships in 2-3 days</p><p>$64.00</p></div>'),
    ("en", '<p>Fits ages 3+</p><p class="price">$64.00</p>'),
    ("en", '<p>Size 8-10</p><p class="price">$64.00</p>'),
    ("en", '<p>Free delivery</p><p class="price">$64.00</p>'),
    ("en", '<p>2 year warranty</p><p class="price">$64.00</p>'),
    ("en", '<p class="price">In stock - $64.00</p>'),
    ("en", '<p class="price">Lamp – $64.00</p>'),
    ("en", '<p><span>Free shipping</span> <span class="price">$64.00</span></p>'),
    ("en", '<p>Made from oak <span class="price">$64.00</span></p>'),
    ("en", '<p>Save 20%</p><p class="price">$64.00</p>'),
    ("en", '<p>Subscribe</p><p class="price">$64.00</p>'),
    ("en", '<p>Klarna</p><p class="price">$64.00</p>'),
    ("en", '<p class="price">2 x 500 ml $64.00</p>'),
    ("en", '<p class="price">$64.00</p><p>Gift wrap available for $5.00</p>'),
    ("en", '<p class="price">$64.00</p><p>Earn $3.20 in points</p>'),
    ("en", '<p class="price">$64.00</p><p>2 for $100</p>'),
    ("en", '<p class="price">$64.00</p><aside><h3>Customers also bought</h3><p class="price">'
     '$9.00</p></aside>'),
    ("en", '<aside><p class="price">$9.00</p> Lamp oil</aside><p class="price">$64.00</p>'),
    ("en", '<p class="price">$64.00</p><section><h2>Goes with it</h2><div class="card"><h3>'
     'Shade</h3><p class="price">$9.00</p></div></section>'),
    ("en", '<details><summary>Old prices</summary><p class="price">$50.00</p></details>'
     '<p class="price">$64.00</p>'),
    ("en", '<p class="price">$64.00 <small>per pack of 10 ($6.40 each)</small></p>'),
    ("en", '<p class="price">£64.00</p><p class="unit">64p per item</p>'),
    ("en", '<p class="price">$64.00</p><p>($6.40 each)</p>'),
    ("en", '<p class="price">Price: $64.00</p><p class="price">Trade: $50.00</p>'),
    ("en", '<p class="price">$64.00</p><p>Shipping from $4.99</p>'),
    ("en", '<p class="price">$64.00</p><p>From $5.33/mo with Affirm</p>'),
    ("en", '<p class="price">$64.00</p><p>Rent from $5</p>'),
    ("en", '<p>Deposit: $10.00</p><p class="price">$64.00</p>'),
    ("en", '<table><tr><th>Price</th><td>$64.00</td></tr><tr><th>Shipping</th><td>$5.00</td></tr>'
     '<tr><th>Total</th><td>$69.00</td></tr></table>'),
    ("en", '<p class="price">$<span>64</span>.<span>00</span></p>'),
    ("en", '<p class="price"><span>64.00</span><span>USD</span></p>'),
    ("en", '<p class="price">$64.00 <span>4.5 stars</span> (120)</p>'),
    ("en", '<p class="price">$64 100% cotton</p>'),
    ("en", '<p class="price">$64 - 20% off</p>'),
    ("en", '<p class="price">Price from manufacturer: $64.00</p>'),
    ("en", '<div class="retail-price">$64.00</div>'),
    ("en", '<p class="price">List price: $64.00</p>'),
    ("en", '<p class="price">$64.00</p><p class="price">Used – like new: $40.00</p>'),
    ("en", '<p class="price">$64.00</p><p class="price">$40.00 used</p>'),
    ("en", '<p class="price">Bundle with shade: $70.00</p><p class="price">$64.00</p>'),
    ("en", '<p class="price">$64.00</p><p class="price">$55.00 each when you buy 10 or more</p>'),
    ("en", '<p class="price">$64.00</p><p>$55.00 for Plus members</p>'),
    ("en", '<p class="price">£53.33</p><p>ex VAT</p><p class="price">£64.00</p><p>inc VAT</p>'),
    ("ar", '<p class="price">64 ر.س</p><p>أو 4 دفعات بقيمة 16 ر.س</p><p>شحن مجاني للطلبات فوق 200 ر.س</p>'),
    ("cs", '<p class="cena">64 Kč s DPH</p><p class="cena">53 Kč bez DPH</p>'),
    ("cs", '<p>Cena s DPH: 64 Kč</p><p>Cena bez DPH: 53 Kč</p>'),
    ("da", '<p>64,00 kr.</p><p>Fri fragt ved køb over 499 kr.</p>'),
    ("de", '<p class="preis">64,00 €</p><p>Grundpreis: 12,80 € / 1 kg</p><p>zzgl. 0,25 € Pfand</p>'),
    ("de", '<p class="preis">64,00 €</p><p>(1 l = 12,80 €)</p><p>Versandkostenfrei ab 29 €</p>'),
    ("de", '<p class="preis">64,00 €</p><p>ab 10 Stück 58,00 €</p><p>ab 50 Stück 51,00 €</p>'),
    ("de", '<p class="preis">53,78 € zzgl. MwSt.</p><p class="preis">64,00 € inkl. 19% MwSt.</p>'),
    ("de", '<p class="preis">64,00 €</p><p>oder 12 Raten à 5,33 €</p>'),
    ("de", '<p>Preis: 64,00 €</p><p>inkl. MwSt.</p><p>Lieferzeit 2-3 Tage</p>'),
    ("de", '<p class="price">Flasche 0,75 l 64,00 €</p>'),
    ("de", '<p class="price">64,00 € <small>inkl. 10,22 € MwSt.</small></p>'),
    ("de", '<p class="price">64,00 €</p><p>Sie sparen: 16,00 € (20%)</p>'),
    ("de", '<p class="price">64,00 €</p><p>Niedrigster Preis der letzten 30 Tage: 59,00 €</p>'),
    ("de", '<p class="price">64,00 €</p><p>Inhalt: 0,5 Liter (128,00 € / 1 Liter)</p>'),
    ("de", '<p class="price">Größe 42 64,00 €</p>'),
    ("en-IN", '<p class="price">MRP ₹64 (incl. of all taxes)</p>'),
    ("es", '<p class="precio">64,00 €</p><p>Envío gratis a partir de 30 €</p><p>3 cuotas de 21,33 €</p>'),
    ("es", '<p class="price">64,00 € IVA incluido</p><p>52,89 € sin IVA</p>'),
    ("fa", '<p class="price">۶۴ ریال</p>'),
    ("fi", '<p>64,00 €</p><p>51,00 € alv 0 %</p>'),
    ("fr", '<p class="prix">53,33 € HT</p><p class="prix">64,00 € TTC</p><p>'
     'Livraison offerte dès 49 €</p>'),
    ("fr", '<p class="prix">64,00 €</p><p>ou 4 x 16,00 € sans frais</p><p>Prix adhérent : 59,00 €</p>'),
    ("fr", '<p class="price">64,00 €</p><p>soit 12,80 €/kg</p>'),
    ("fr", '<p class="price">64,00 €</p><p>Payez en 3 fois 21,33 €</p>'),
    ("hi", '<p class="price">₹64</p><p>EMI ₹6/माह से शुरू</p>'),
    ("it", '<p class="prezzo">64,00 €</p><p>3 rate da 21,33 €</p><p>12,80 € al kg</p>'),
    ("ja", '<p class="price">58円（税抜） 64円（税込）</p>'),
    ("ja", '<p class="price">58円（税込64円）</p>'),
    ("ja", '<p class="price">¥64 <small>税込</small></p><p>6ポイント(6円相当)</p>'
     '<p>3,980円以上で送料無料</p>'),
    ("ja", '<p>価格：64円(税込)</p><p>会員価格：55円(税込)</p>'),
    ("ko", '<p class="price">64원</p><p>회원가 55원</p><p>월 6원 (12개월 할부)</p>'),
    ("nl", '<p class="prijs">64,-</p>'),
    ("nl", '<p>€ 64,00 incl. btw</p><p>€ 52,89 excl. btw</p>'),
    ("pl", '<p class="cena">52,03 zł netto</p><p class="cena">64,00 zł brutto</p>'),
    ("pl", '<p class="price">64,00 zł</p><p>Rata od 6,40 zł</p><p>Darmowa dostawa od 200 zł</p>'),
    ("pt", '<p class="price">R$ 64,00</p><p>R$ 60,80 à vista no Pix</p>'),
    ("pt", '<p class="price">R$ 64,00 à vista</p><p>em até 12x de R$ 6,10</p>'),
    ("ru", '<p class="price">64 ₽</p><p>59 ₽ по карте</p><p>от 6 ₽/мес</p>'),
    ("ru", '<p class="price">64 ₽</p><p>Бесплатная доставка от 3 000 ₽</p><p>'
     'при покупке от 10 шт. — 55 ₽</p>'),
    ("sv", '<p class="pris">Medlemspris 49 kr</p><p class="pris">64 kr</p><p>Jmf-pris 128 kr/kg</p>'),
    ("tr", '<p class="fiyat">64,00 TL</p><p>3 taksit 21,33 TL</p><p>150 TL üzeri kargo bedava</p>'),
    ("tr", '<p class="price">64,00 TL</p><p>Sepette 59,00 TL</p>'),
    ("zh", '<p class="price">会员价 ¥55</p><p class="price">¥64</p><p>满99元包邮</p>'),
    ("zh", '<p>价格 ¥64.00</p><p>运费 ¥10.00</p><p>PLUS会员价 ¥55.00</p>'),
]  # fmt: skip


@pytest.mark.parametrize(("lang", "shown"), DISTRACTIONS)
def test_amounts_in_other_roles_are_not_the_price(lang, shown):
    assert_accepted(read(html(shown, lang=lang)), price="64", list_price=None)


@pytest.mark.parametrize(("lang", "shown"), DISTRACTIONS)
def test_amounts_in_other_roles_do_not_unsettle_the_markup(lang, shown):
    result = read(html(shown, product(offer("64.00", None)), lang=lang))
    assert_accepted(result, price="64")
    assert result.evidence_check == "corroborated"


RANGES = [
    ("en", "From $4.00", None),
    ("en", "$4.00 to $31.00", "31"),
    ("en", "$4 - 31", "31"),
    ("de", "ab 4,00 €", None),
    ("de", "4,00 – 31,00 €", "31"),
    ("fr", "À partir de 4,00 €", None),
    ("fr", "De 4,00 € à 31,00 €", "31"),
    ("es", "Desde 4,00 €", None),
    ("pl", "od 4,00 zł do 31,00 zł", "31"),
    ("ru", "от 4 ₽", None),
    ("ja", "4円〜", None),
    ("ja", "4円（税込）〜", None),
    ("zh", "¥4起", None),
    ("ko", "4원부터", None),
    ("tr", "4,00 TL'den başlayan fiyatlarla", None),
]


@pytest.mark.parametrize(("lang", "shown", "high"), RANGES)
@pytest.mark.parametrize("markup", [[], [product(offer("4.00", None))]], ids=["text", "markup"])
def test_a_range_is_not_a_price(lang, shown, high, markup):
    result = read(html(f'<p class="price">{shown}</p>', *markup, lang=lang))
    assert_accepted(result, price=None, price_low="4", price_high=high, no_price="range")


def test_a_lowest_price_that_the_markup_contradicts_is_held():
    assert_held(read(html('<p class="price">From $4.00</p>', product(offer("9.00")))), "ambiguous_price")


def test_markup_bears_out_a_lowest_price():
    shown = '<p class="price">From $4.00</p>'
    sizes = product([offer("4.00", sku="S"), offer("9.00", sku="L")])
    assert_accepted(read(html(shown, sizes)), price=None, price_low="4", price_high="9")
    lowest = product({"@type": "AggregateOffer", "lowPrice": 4})
    assert_accepted(read(html(shown, lowest)), price=None, price_low="4", price_high=None)


def test_a_small_amount_with_words_of_its_own_is_no_rival():
    shown = '<p class="price">13,40 €</p><p class="price">Späť na vernostnú kartu 0,27 €</p>'
    assert_accepted(read(html(shown, product(offer("13.40", "EUR")), lang="sk")), price="13.40")


def test_a_total_is_the_price_where_no_other_is_shown():
    assert_accepted(read(html("<p>Total: $64.00</p>")), price="64")


def test_a_price_far_from_the_name_is_held():
    page = html("<p>" + "A lamp for every room. " * 100 + '</p><p class="price">$64.00</p>')
    assert_held(read(page), "ambiguous_price", price="64")


def test_a_logo_under_the_price_does_not_make_a_card():
    box = '<div><b class="price">$64.00</b><a href="/credit"><img src="bank.png"></a></div>'
    assert_accepted(read(html(box)), price="64")


def test_tags_before_tax_give_way_only_to_their_price_with_tax():
    def page(amount):
        return html(
            '<p class="price">71,91 €</p>', head=f'<meta property="og:price:amount" content="{amount}">'
        )

    assert_accepted(read(page("67.8400")), price="71.91")
    assert_held(read(page("70.0000")), "evidence_mismatch")


@pytest.mark.parametrize(
    ("shown", "unit"), [("£4.20 / kg", "kg"), ("£4.20 per m²", "m²"), ("£4.20/100 g", "100 g")]
)
def test_goods_sold_by_measure_have_a_unit(shown, unit):
    assert_accepted(read(html(f'<p class="price">{shown}</p>')), price="4.20", unit=unit)


def test_two_unexplained_prices_are_held_with_both_as_candidates():
    result = read(html('<p class="price"><span>$80.00</span> <span>$64.00</span></p>'))
    assert_held(result, "ambiguous_price", price="64")
    assert [candidate.value for candidate in result.candidates["price"]] == ["64.00", "80.00"]


@pytest.mark.parametrize("shown", ["$5.33/mo", "Member price $55.00", "<del>$80.00</del>"])
def test_a_page_with_no_plain_price_is_not_given_one(shown):
    assert read(html(f'<p class="price">{shown}</p>')).outcome != "accepted"


def test_an_amount_that_two_locales_read_differently_waits_for_a_rule():
    page = html('<p class="price">1.299 €</p>', lang="en")
    assert_held(read(page), "unsupported_locale")
    assert_accepted(read(page, locale="de-DE"), price="1299")


def test_the_pages_other_amounts_settle_its_separators():
    assert_accepted(read(html('<p class="price">1.299 €</p><p>Delivery 4,95 €</p>')), price="1299")


def test_a_shared_sign_takes_its_currency_from_the_rule_or_the_country():
    page = html('<p class="price">$45.00</p>', lang="en-US")
    assert_accepted(read(page, currency="NZD"), currency="NZD")
    assert_accepted(read(page, "https://shop.example.ca/lamp"), currency="CAD")
    assert_accepted(read(page.replace("en-US", "en-AU"), "https://shop.example.ca/lamp"), currency=None)
    assert_accepted(read(page.replace("$", "£"), currency="NZD"), currency="GBP")


@pytest.mark.parametrize(
    "shown",
    [
        "<del>£50.00</del> £64.00",
        "<del>£66.67 ex VAT</del> £53.33 ex VAT<br>£64.00 inc VAT",
        "£64.00<br>was £160.00/kg now £128.00/kg",
        '£64.00<div class="related"><del>£90</del> £70</div>',
    ],
)
def test_a_struck_amount_of_something_else_is_not_the_list_price(shown):
    assert_accepted(read(html(f'<div class="price">{shown}</div>')), price="64", list_price=None)
