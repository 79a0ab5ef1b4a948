"""Pages that are of no use for any schema, whatever their status code."""

import re
from functools import cached_property
from typing import NamedTuple

from turbohtml import Element

from sitefacts.domain.verdicts import Extraction
from sitefacts.extraction.screening_words import FILLERS, NOTICES
from sitefacts.html.page import Page
from sitefacts.html.text import VisibleText
from sitefacts.values.lexicon import words_of, words_outside
from sitefacts.values.money import find_amounts

# In characters, without menus. A page that is not short is judged by its title and heading alone.
SHORT_PAGE = 500
BARE_PAGE = 300
FULL_PAGE = 1500
LARGE_BODY = 100_000  # bytes
# In words of a title or a heading.
SHORT_CAPTION = 4
MAX_FILLERS = 12
MAX_OTHER_WORDS = 4  # that are neither a notice nor fillers

_DETAILS = {
    "challenge_page": "The site answered with a bot check instead of the page.",
    "soft_404": "The page says that what was asked for does not exist.",
    "outage_page": "The site answered with a notice of a fault or of maintenance instead of the page.",
    "retrieval_empty": "The page has no content.",
    "needs_javascript": "The page has no content until its scripts run.",
    "login_required": "The page asks for a sign-in instead of showing its content.",
}
_CHALLENGE_MARKS = re.compile(
    rb"_cf_chl_opt|cf-browser-verification|captcha-delivery\.com|px-captcha|_Incapsula_Resource"
    rb"|/validateCaptcha|sec-if-cpt|AwsWafIntegration|KPSDK|sgcaptcha|sucuri_cloudproxy|anubis_challenge"
)
_CAPTCHAS = ".g-recaptcha, .h-captcha, .cf-turnstile, #challenge-form"
_FORM_FIELDS = "textarea:not([name*=captcha]), input[type=email], input[type=password]"
_APPLICATION_ROOTS = "#root, #app, #__next, #__nuxt, app-root"
_TITLE_PARTS = re.compile(r"\s[-–—·]\s|[|｜]|::")
_CONTENT_KEYS = (
    "offers",
    "hasVariant",
    "sku",
    "articleBody",
    "datePosted",
    "startDate",
    "product:price:amount",
)


class _Notice(NamedTuple):
    reason: str
    caption: str
    is_sure: bool  # "Page not found" is; "Command not found" could be an article's name


def screen(page: Page, requested_url: str) -> Extraction | None:
    """The rejection of an unusable page, or None for a page worth reading."""
    reason = _Screening(page).reason()
    if requested_url != page.url and reason not in ("challenge_page", "login_required", "outage_page"):
        from sitefacts.extraction.redirects import find_diversion

        if moved := find_diversion(page, requested_url):
            return page.verdict(
                "rejected", moved.reason, detail=f"The request was redirected to {moved.place}."
            )
    return page.verdict("rejected", reason, detail=_DETAILS[reason]) if reason else None


def is_challenge(page: Page) -> bool:
    """Whether the page is a bot check in place of the content. A plain refusal or rate limit is not."""
    return _Screening(page).is_challenge()


class _Screening:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._declares_content = any(not thing.keys().isdisjoint(_CONTENT_KEYS) for thing in page.things)
        self._headings = list(page.headings.values())[:2]
        if not self._headings and not self._declares_content:
            self._headings = self._text.split("\n")[:1]
        captions = [*self._headings, *_TITLE_PARTS.split(page.title or "")[:4]]
        notices = sorted(filter(None, map(_notice, captions)), key=lambda notice: not notice.is_sure)
        self._notices = {notice.reason: notice for notice in reversed(notices)}

    def reason(self) -> str | None:
        is_large = len(self._page.body) > LARGE_BODY and self._has_own_heading()
        if not self._notices and (self._declares_content or is_large or not self._is_short):
            return None
        if self.is_challenge():
            return "challenge_page"
        if self._is_missing():
            return "soft_404"
        if self._is_outage():
            return "outage_page"
        if self._is_login_wall():
            return "login_required"
        return self._emptiness() if self._is_short and not self._has_content else None

    def is_challenge(self) -> bool:
        if self._has_content:
            return False
        if notice := self._notices.get("challenge_page"):
            is_plain = not self._is_full() if notice.is_sure else self._is_short and self._bears_out(notice)
            return is_plain or (notice.is_sure and self._is_short) or self._has_challenge_marks()
        if not self._is_short:
            return False
        says_so = "challenge_page" in NOTICES.labels(self._text)
        has_fields = self._has(_FORM_FIELDS)
        may_be_check = says_so or (len(self._text) < BARE_PAGE and not self._has_own_heading())
        if may_be_check and (self._has_challenge_marks() or (self._has(_CAPTCHAS) and not has_fields)):
            return True
        return says_so and not has_fields and not self._has_own_heading()

    def _is_missing(self) -> bool:
        notice = self._notices.get("soft_404")
        if notice and notice.is_sure:
            # Such pages often show best sellers, so prices and markup outweigh only a title.
            return not self._is_name(notice) and (notice.caption in self._headings or not self._has_content)
        opening = " ".join(self._text.split("\n")[:3])[:200]
        says_so = notice or ("soft_404" in NOTICES.labels(opening) and not self._has_own_heading())
        return bool(says_so) and self._is_short and not self._has_content

    def _is_outage(self) -> bool:
        if not self._is_short or self._has_own_heading():
            return False
        if notice := self._notices.get("outage_page"):
            # The head of such a page often keeps the tags of the one that was asked for.
            is_shown = notice.is_sure and notice.caption in self._headings
            is_shown = is_shown and not self._is_name(notice) and not self._shows_price
            return is_shown or (not self._has_content and (notice.is_sure or self._bears_out(notice)))
        is_bare = len(self._text) < BARE_PAGE and not self._has_content
        return is_bare and "outage_page" in NOTICES.labels(self._text)

    def _is_name(self, notice: _Notice) -> bool:
        """Whether the words are the name of something on offer."""
        return any(thing.get("name") == notice.caption and "offers" in thing for thing in self._page.things)

    def _bears_out(self, notice: _Notice) -> bool:
        """Whether the text says little more, or says it in other words too. A help article only names it."""
        rest = self._text.replace(notice.caption, "", 1)
        said = words_of(notice.caption)
        words = words_of(rest)
        others = (p for p in NOTICES.find(words) if p.label == notice.reason and words[p.start] not in said)
        return len(words) <= 12 or any(others) or self._has(_CAPTCHAS)

    def _is_login_wall(self) -> bool:
        if self._has_content:
            return False
        asks = any(map(self._page.visibility.shows, self._page.content.select("input[type=password]")[:5]))
        is_bare = len(self._text) < BARE_PAGE
        if "login_required" in self._notices:
            return asks or (is_bare and self._has("form, button, a[href*=login i], a[href*=sign i]"))
        return asks and is_bare and not self._has_own_heading()

    def _emptiness(self) -> str | None:
        page = self._page
        if any('"price' in script.text for script in page.scripts.get("application/json", [])):
            return None
        words = words_of(self._text)
        has_code = any("json" not in (script.attr("type") or "") for script in page.document.select("script"))
        if not words:
            if has_code or any(
                "javascript" in note.text.lower() for note in page.document.select("noscript")
            ):
                return None if self._is_full() and not self._has(_APPLICATION_ROOTS) else "needs_javascript"
            return None if page.headings or self._is_full() else "retrieval_empty"
        is_placeholder = "needs_javascript" in NOTICES.labels(self._text) and len(words) < 30
        has_empty_root = any(not root.text.strip() for root in page.content.select(_APPLICATION_ROOTS)[:5])
        waits = (is_placeholder or has_empty_root) if has_code else (is_placeholder and "javascript" in words)
        return "needs_javascript" if waits and not self._has_own_heading() else None

    @cached_property
    def _text(self) -> str:
        return VisibleText(
            self._page.content, skip=self._is_boilerplate, max_chars=SHORT_PAGE, max_nodes=50_000
        ).text

    @property
    def _is_short(self) -> bool:
        return len(self._text) < SHORT_PAGE

    @cached_property
    def _has_content(self) -> bool:
        """Whether the page declares a thing, or shows a heading with a price under it."""
        return self._declares_content or self._shows_price

    @property
    def _shows_price(self) -> bool:
        return bool(self._page.headings) and any(each.sign for each in find_amounts(self._text[:BARE_PAGE]))

    def _is_full(self) -> bool:
        return len(self._page.text_of(self._page.content, FULL_PAGE)) >= FULL_PAGE

    def _has(self, selector: str) -> bool:
        return self._page.content.select_one(selector) is not None

    def _has_own_heading(self) -> bool:
        """Whether a heading names something other than the site, an apology or a notice."""
        host = self._page.url.partition("//")[2].partition("/")[0].lower()
        return any(
            heading.lower().replace(" ", "") not in host
            and not _notice(heading)
            and _other_words(words_of(heading))
            for element, heading in self._page.headings.items()
            if not element.closest("body > header")
        )

    def _has_challenge_marks(self) -> bool:
        return _CHALLENGE_MARKS.search(self._page.body, 0, 200_000) is not None

    def _is_boilerplate(self, element: Element) -> bool:
        is_banner = element.tag == "header" and not element.select_one("h1")
        return is_banner or element.tag in ("nav", "footer") or self._page.visibility.hides(element)


def _notice(caption: str) -> _Notice | None:
    """What a title or a heading announces, if it says little else."""
    words = words_of(caption[:200])
    phrases = NOTICES.find(words)
    rest = words_outside(words, phrases)
    others = _other_words(rest)
    if not phrases:
        return _Notice("soft_404", caption, is_sure=True) if "404" in words and not others else None
    reason = phrases[0].label
    fillers = sum(not word[0].isdecimal() for word in rest) - others
    if not others or (reason == "soft_404" and _is_apology(fillers, others)):
        return _Notice(reason, caption, is_sure=True)
    allowed = 1 if len(words) <= SHORT_CAPTION else MAX_OTHER_WORDS
    is_loose = reason != "needs_javascript" and others <= allowed
    return _Notice(reason, caption, is_sure=False) if is_loose else None


def _is_apology(fillers: int, others: int) -> bool:
    """Whether the words round a notice are mostly such as "sorry, the page that you wanted"."""
    return fillers <= MAX_FILLERS and others <= min(2 * fillers, MAX_OTHER_WORDS)


def _other_words(words: list[str]) -> int:
    return len(words_outside(words, FILLERS.find(words)))
