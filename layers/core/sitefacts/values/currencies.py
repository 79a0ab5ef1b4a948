"""The signs that prices are written with, and the ISO 4217 currencies that each can mean."""

CODES = frozenset(
    """AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BTN BWP BYN BZD
    CAD CDF CHF CLP CNY COP CRC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GEL GHS GIP GMD GNF
    GTQ GYD HKD HNL HRK HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS KHR KMF KPW KRW KWD KYD KZT LAK
    LBP LKR LRD LSL LYD MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MYR MZN NAD NGN NIO NOK NPR NZD OMR
    PAB PEN PGK PHP PKR PLN PYG QAR RON RSD RUB RWF SAR SBD SCR SDG SEK SGD SHP SLE SOS SRD SSP STN SVC SYP
    SZL THB TJS TMT TND TOP TRY TTD TWD TZS UAH UGX USD UYU UZS VED VES VND VUV WST XAF XCD XCG XOF XPF YER
    ZAR ZMW ZWG""".split()  # noqa: SIM905
)

# Beside a number these are far more often words than currencies: "TOP 10", "2 CUP", "PHP 8".
_ALSO_WORDS = {"ALL", "AMD", "BOB", "CUP", "GEL", "MOP", "PEN", "SOS", "TOP"}

# The currencies that a sign can mean, then the signs.
_SIGNS = {
    "USD CAD AUD NZD MXN SGD HKD TWD ARS CLP COP UYU DOP BRL JMD TTD BBD BSD BZD BND FJD XCD NAD": "$ ＄",
    "USD": "US$ $US U$S U$ USD$",
    "CAD": "CA$ C$ $CA CDN$ CAD$ Can$",
    "AUD": "AU$ A$ $AU AUD$",
    "NZD": "NZ$ NZD$",
    "HKD": "HK$",
    "SGD": "S$ SG$",
    "TWD": "NT$ NTD",
    "MXN": "MX$ Mex$",
    "DOP": "RD$",
    "BRL": "R$",
    "EUR": "€ Euro euro euros Euros EURO Eur eur евро",
    "GBP": "£ ￡",
    "EGP": "E£ ج.م جنيه",
    "JPY CNY": "¥ ￥",
    "JPY": "円 JP¥",
    "CNY": "CN¥ RMB",
    "CNY TWD HKD": "元",
    "KRW": "₩ ￦ 원",
    "INR": "₹ रु रुपये",
    "INR PKR LKR NPR MUR": "Rs ₨",
    "RUB": "₽",
    "RUB BYN": "руб Руб РУБ рублей рубля р",
    "BYN": "б.р",
    "UAH": "₴ грн Грн",
    "KZT": "₸ тг тенге",
    "BGN": "лв",
    "RSD": "дин din рсд",
    "PLN": "zł Zł zl",
    "CZK": "Kč kč",
    "HUF": "Ft",
    "RON MDL": "lei Lei LEI",
    "HRK": "kn Kn",
    "SEK NOK DKK ISK": "kr Kr KR",
    "SEK": ":-",
    "CHF": "Fr SFr",
    "TRY": "₺ TL",
    "ILS": '₪ ש"ח ש״ח NIS',
    "THB": "฿ บาท",
    "VND": "₫ đ VNĐ vnđ đồng",
    "IDR": "Rp",
    "MYR": "RM",
    "PHP": "₱",
    "BDT": "৳ Tk",
    "NGN": "₦",
    "GHS": "₵ GH₵",
    "KES": "KSh Ksh KShs",
    "UZS": "сум",
    "MKD": "ден",
    "ZAR": "R",
    "PEN": "S/",
    "CRC": "₡",
    "PYG": "₲ Gs",
    "GEL": "₾",
    "AZN": "₼",
    "AMD": "֏",
    "SAR": "ر.س SR \u20c1",
    "SAR QAR OMR YER IRR": "ريال ریال ﷼",
    "AED": "د.إ",
    "AED MAD": "درهم Dhs DH Dh",
    "QAR": "ر.ق",
    "OMR": "ر.ع",
    "KWD": "د.ك KD",
    "BHD": "د.ب",
    "JOD": "د.أ",
    "IQD": "د.ع",
    "LYD": "د.ل",
    "DZD": "د.ج",
    "TND": "د.ت DT",
    "KWD BHD JOD TND IQD DZD LYD": "دينار",
    "XOF XAF": "FCFA CFA",
    "": "تومان",  # ten rials, and no ISO currency
}

SIGNS: dict[str, tuple[str, ...]] = {code: (code,) for code in CODES - _ALSO_WORDS} | {
    sign: tuple(codes.split()) for codes, signs in _SIGNS.items() for sign in signs.split()
}


# These have no minor unit, or coins that have fallen out of use.
_WHOLE = frozenset(
    """AFN ALL BIF CLP COP DJF GNF HUF IDR IQD IRR ISK JPY KMF KPW KRW LAK LBP MGA MMK PYG RWF SOS SYP TWD
    UGX UZS VND VUV XAF XOF XPF YER""".split()  # noqa: SIM905
)
_IN_THOUSANDTHS = frozenset({"BHD", "JOD", "KWD", "LYD", "OMR", "TND"})


def minor_digits(currency: str) -> int:
    """How many decimals a currency's prices are written with."""
    return 0 if currency in _WHOLE else 3 if currency in _IN_THOUSANDTHS else 2


def currency_code(text: object) -> str | None:
    """The one currency that a code or a sign names, if it names only one."""
    if not isinstance(text, str):
        return None
    text = text.strip()
    if text.upper() in CODES:
        return text.upper()
    meanings = SIGNS.get(text.rstrip("."), ())
    return "RUB" if text == "RUR" else meanings[0] if len(meanings) == 1 else None


def country_of(currency: str) -> str:
    """ISO 4217 starts a national currency's code with its country's."""
    return currency[:2]
