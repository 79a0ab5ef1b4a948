"""Whether some words name a field, and whether they affirm or deny it."""

import re

from sitefacts.values.currencies import currency_code
from sitefacts.values.lexicon import Lexicon, words_of, words_outside

YES = {
    "true",
    "yes",
    "ja",
    "oui",
    "sí",
    "sì",
    "si",
    "sim",
    "tak",
    "ano",
    "evet",
    "да",
    "はい",
    "是",
    "✓",
    "✔",
    "✅",
}
NO = {
    "false",
    "no",
    "nein",
    "non",
    "não",
    "nee",
    "nej",
    "nie",
    "hayır",
    "нет",
    "いいえ",
    "否",
    "✗",
    "✘",
    "❌",
}

WORDS = Lexicon(
    denial=",".join(NO)
    + """, not, none, never, without, cannot, can't, isn't, aren't, don't, doesn't, won't, unavailable,
        out of, excluded, prohibited, forbidden, nicht, kein, keine, keinen, ohne, verboten, pas, sans,
        aucun, aucune, interdit, interdits, sin, prohibido, senza, sem, niet, geen, zonder, inte, ej, ikke,
        bez, brak, не, без, 不可, なし, 無し, 不, 无, 没有""",
    # These leave a statement's meaning as it is. Any word that is in neither list may turn it round.
    plain=",".join(YES)
    + """, a, an, the, this, it, is, are, be, has, have, we, you, our, your, can, will, do, does, of, for,
        in, on, at, as, with, comes, role, job, position, post, property, item, product, work, working,
        done, fully, full, completely, entirely, 0 %, only, always, currently, available, possible, offer,
        offers, offered, provide, provided, include, includes, included, allowed, permitted, welcome,
        accepted, supported, ok, location, workplace, friendly, arbeitsort, standort, lieu, ubicación, base,
        basic, annual, gross, ist, sind, diese, die, der, das, ein, eine, stelle, wir, bieten, mit,
        vollständig, komplett, möglich, vorhanden, verfügbar, erlaubt, inklusive, est, n'est, ce, le, la,
        les, un, une, de, en, poste, avec, entièrement, disponible, autorisé, autorisés, inclus, es, el,
        con, puesto, trabajo, totalmente, permitido, incluido, è, il, disponibile, incluso, com, disponível,
        met, mogelijk, aanwezig, toegestaan, есть, возможна, 可, 可能, あり, 有り, 有""",
    hedge="""not only, but, if, unless, except, until, occasionally, sometimes, partly, partial, hybrid,
        negotiable, on request, tbc, tbd, n/a, nicht nur, aber, falls, außer, teilweise, mais, sauf,
        partiel, pero, salvo, parcial""",
)  # fmt: skip
# Words of a field's name that a page need not use.
_OPTIONAL = {"min", "max", "low", "high", "amount", "value", "date", "count", "number", "num", "total"}
_ENDINGS = ("", "s", "es", "d", "ed", "ly", "ing", "imum")
# What a statement can do without, as in "Free parking in York" and "Remote (UK)".
_DETAIL = re.compile(
    r"\A[Ff]ree (?!of|from)|(?: (?:in|within|from) (?:the )?[A-Z]\w+| \((?!NO)[A-Z]{2,4}\))\W*\Z"
)

Name = list[str]  # the words of a field's name, of its title or of one of its labels


def is_denial(text: str) -> bool:
    return "denial" in WORDS.labels(_spell_marks(text))


def is_hedged(text: str) -> bool:
    return "hedge" in WORDS.labels(text)


def is_answer(text: str) -> bool:
    """Whether the text is little but a yes or a no, such as "Not offered"."""
    words = words_of(_spell_marks(text))
    return bool(words) and not _telling(words)


def verdict(text: str, names: list[Name]) -> bool | None:
    """Yes or no, from words that say little but the field's name: "Fully remote", "Remote: no"."""
    if re.search(r"[:：?？|]\W*\Z|[-–—]\Z", text := _spell_marks(text)) or re.search(r"(?<!10)\d ?%", text):
        return None
    words = words_of(_DETAIL.sub("", text))
    rest = _beside_name(words, names)
    if rest is None:
        return None
    denials = [phrase.label for phrase in WORDS.find(rest)].count("denial")
    return None if _telling(rest) or denials > 1 else not denials


def looseness(text: str, names: list[Name]) -> int | None:
    """How many words besides the field's name label the text's first number. None if it lacks the name."""
    label = re.split(r"\d", text, maxsplit=1)[0]
    rest = _beside_name(words_of(label), names)
    if rest is None:
        # After its number a name must be exact: "3 bedrooms" gives bedrooms, but "120 ratings" no rating.
        words = [word for word in words_of(text) if not word[0].isdecimal()]
        rest = _beside_name(words, [name for name in names if not set(name).isdisjoint(words)])
        rest = None if rest is None or _telling(rest) else rest
    return None if rest is None else sum(not currency_code(word.upper()) for word in _telling(rest))


def _spell_marks(text: str) -> str:
    return re.sub("[✓✔✅]", " yes ", re.sub("[✗✘✕×❌]", " no ", text)).strip()


def _beside_name(words: list[str], names: list[Name]) -> list[str] | None:
    """The other words, if these hold one of the names."""
    for name in names:
        needed = [part for part in _telling(name) if part not in _OPTIONAL] or name
        if name and all(any(_is_form_of(word, part) for word in words) for part in needed):
            return [word for word in words if not any(_is_form_of(word, part) for part in name)]
    return None


def _is_form_of(word: str, other: str) -> bool:
    shorter, longer = (word, other) if len(word) < len(other) else (other, word)
    return word == other or (
        len(shorter) > 2 and longer.startswith(shorter) and longer[len(shorter) :] in _ENDINGS
    )


def _telling(words: list[str]) -> list[str]:
    """Those that neither deny nor are plain."""
    return words_outside(words, [phrase for phrase in WORDS.find(words) if phrase.label != "hedge"])
