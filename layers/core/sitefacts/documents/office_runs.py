"""Runs of text that the converter would misread: it knows neither raised digits nor hidden words."""

import re

from sitefacts.values.superscripts import CONTEXT_CHARS, spell_lowered, spell_raised

_HIDDEN = re.compile(r'<w:vanish(?: w:val="(?:1|true|on)")? ?/>')
_RAISED = re.compile(r'w:val="superscript"|<a:rPr [^>]*baseline="[1-9]')
_LOWERED = re.compile(r'w:val="subscript"|<a:rPr [^>]*baseline="-[1-9]')
# The innermost ones, since a run can hold a text box.
_RUN = re.compile(r"<([wa]):r(?: [^>]*)?(?<!/)>(?:(?!<\1:r[ >]).)*?</\1:r>", re.DOTALL)
_TEXT = re.compile(r"(<[wa]:t(?: [^>]*)?>)([^<]+)")


def as_shown(xml: str) -> tuple[str, int]:
    """The part with 10⁶ spelt so and not as 106, and without its hidden runs; and how many those were."""
    if not any(mark.search(xml) for mark in (_HIDDEN, _RAISED, _LOWERED)):
        return xml, 0
    before, hidden = "", 0

    def shown(found: re.Match[str]) -> str:
        nonlocal before, hidden
        run = found[0]
        if (text := _TEXT.search(run)) is None:
            return run
        if _HIDDEN.search(run):
            hidden += 1
            return ""
        spell = spell_raised if _RAISED.search(run) else spell_lowered if _LOWERED.search(run) else None
        words = spell(before, text[2]) if spell else text[2]
        before = (before + words)[-CONTEXT_CHARS:]
        return run[: text.start(2)] + words + run[text.end(2) :]

    return _RUN.sub(shown, xml), hidden
