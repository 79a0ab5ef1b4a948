"""Keeping a site's session: one worker signs in while the others wait."""

import os
from collections.abc import Callable
from functools import cached_property

from msgspec.structs import replace

from sitefacts.domain.clock import DAY, HOUR, MINUTE
from sitefacts.domain.digests import digest
from sitefacts.domain.errors import BadInput
from sitefacts.domain.gates import is_ahead
from sitefacts.domain.retrieval import Cookie, SourceFault
from sitefacts.domain.urls import host_of
from sitefacts.fetch.cookies import CookieJar
from sitefacts.pipeline.core.sessions import LOGIN_FAILED, Session, mark_of, sessions
from sitefacts.pipeline.core.throttle import PATIENCE, Deferred
from sitefacts.pipeline.signin.echoes import Echoes, session_values
from sitefacts.pipeline.signin.forms import Answer, FormSender, Obstacle
from sitefacts.pipeline.signin.site import Site
from sitefacts.pipeline.signin.tries import TryCount
from sitefacts.storage.protocols import ABSENT
from sitefacts.storage.rows import retrying

_MOST_WITNESSES = 2
_MOST_UNUSED = 3  # then one an hour
_OBSTACLE_SECONDS = 5 * MINUTE
_KEPT_FOR = 30 * DAY
_POLL_SECONDS = 0.1
_HELD_TIMEOUTS = 3  # for the form, its answer, and a page that tells whether it has worked


class Keeper:
    """With no `login`, there are no cookies, and it keeps only the witnesses."""

    def __init__(self, site: Site) -> None:
        self._site, self._login, self._clock = site, site.table.login, site.visit.clock
        open_store = site.visit.session.sign_ins
        self._store = open_store() if open_store else site.visit.store
        self._rows, self._holder = sessions(self._store), self._store.new_token()

    @cached_property
    def values(self) -> dict[str, str]:
        try:
            return self._login.values(self._site.secret) if self._login else {}
        except BadInput as error:
            raise SourceFault("secret_missing", str(error)) from error

    @cached_property
    def passwords(self) -> list[str]:
        return [self.values[name] for name in self._login.secret_fields] if self._login else []

    @cached_property
    def _account(self) -> str:
        login = self._login
        assert login is not None
        host = host_of(login.url)
        plain = sorted(value for name, value in self.values.items() if name not in login.secret_fields)
        unclear = sorted(self.values[name] for name in login.unclear_fields)
        return digest(host, plain, mark_of(host, *unclear) if unclear else None)

    @cached_property
    def _name(self) -> str:
        """Datasets that sign in alike share a session. Another account has its own."""
        table, login = self._site.table, self._login
        if login is None:
            return digest(table.name, table.signed_in)
        return digest(table.name, table.signed_in, login.url, sorted(self.values), self._account)

    @cached_property
    def _tries(self) -> TryCount:
        return TryCount(self._store, self._site.table.name, self._account, self.passwords, self._name)

    @property
    def _run_began(self) -> float:
        """A long run counts as a new one every few minutes."""
        return max(self._site.visit.requested_at, self._clock.now() - _OBSTACLE_SECONDS)

    def read(self) -> Session:
        return self._rows.value(self._name) or Session()

    def current(self) -> Session:
        session = self.read()
        return session if session.id or self._login is None else self.renew(session)

    def may_renew(self, session: Session) -> bool:
        """Not again and again for pages that never match."""
        is_recent = 0 <= self._clock.now() - session.signed_in_at < HOUR
        return self._login is not None and not (session.unused >= _MOST_UNUSED and is_recent)

    def renew(self, expired: Session) -> Session:
        """A later session than this one. Raises Deferred while another worker takes long to sign in."""
        if (latest := self.read()).id == expired.id and latest.cookies != expired.cookies:
            return latest  # a page has replaced its cookie for another worker
        deadline = self._clock.now() + PATIENCE
        while True:
            session = self._change(lambda old: self._claimed(old, expired))
            if session.id:
                return session
            if session.holder == self._holder:
                try:
                    self._sign_in(session)
                finally:
                    self._change(self._released)
            elif self._clock.now() < deadline:
                self._clock.sleep(_POLL_SECONDS)
            else:
                raise Deferred(self._clock.now() + 1)

    def confirm(self, session: Session, jar: CookieJar | None, witness: str | None) -> None:
        """Note a page that was signed in, and the cookies that came with it."""
        before = {_key(cookie): cookie["value"] for cookie in session.cookies}
        cookies = self._site.own_cookies(jar) if jar else ()
        changed = {_key(each): each for each in cookies if before.get(_key(each)) != each["value"]}
        is_wanted = witness and witness not in session.witnesses and len(session.witnesses) < _MOST_WITNESSES

        def note(old: Session) -> Session:
            if old.id != session.id:
                return old
            merged = {_key(cookie): cookie for cookie in old.cookies} | changed
            witnesses = (*old.witnesses, witness) if witness and is_wanted else old.witnesses
            witnesses = tuple(dict.fromkeys(witnesses))[:_MOST_WITNESSES]
            return replace(old, cookies=tuple(merged.values()), witnesses=witnesses, unused=0)

        if changed or is_wanted or session.unused:
            self._change(note)

    def note_guest_check(self) -> None:
        self._change(lambda old: replace(old, guest_checked_at=self._clock.now()))

    def drop_witnesses(self, urls: list[str]) -> None:
        self._change(lambda old: replace(old, witnesses=tuple(u for u in old.witnesses if u not in urls)))

    def _change(self, change: Callable[[Session], Session]) -> Session:
        """Cookies that nobody uses expire."""

        def attempt() -> Session:
            stored = self._rows.get(self._name)
            old = stored.value if stored else Session()
            if (new := change(old)) != old:
                expiry = self._clock.now() + _KEPT_FOR
                expect = stored.etag if stored else ABSENT
                self._rows.table.commit([self._rows.put(self._name, new, expect=expect, expires_at=expiry)])
            return new

        return retrying(attempt)

    def _claimed(self, session: Session, expired: Session) -> Session:
        now = self._clock.now()
        seconds = _HELD_TIMEOUTS * self._site.settings.fetch.timeout_seconds + MINUTE
        is_held = session.held_until > now and not is_ahead(session.held_until, now, seconds)
        if is_held or session.id not in ("", expired.id):
            return session
        if not session.untested:
            self._refuse_if_paused(session)
        return replace(session, id="", cookies=(), holder=self._holder, held_until=now + seconds)

    def _released(self, session: Session) -> Session:
        return replace(session, holder="", held_until=0) if session.holder == self._holder else session

    def _refuse_if_paused(self, session: Session) -> None:
        if session.obstacle and self._run_began <= session.obstacle_at <= self._clock.now():
            raise SourceFault(LOGIN_FAILED, session.obstacle)
        self._tries.check(self._tries.read(), setup_has_worked=session.has_worked, run_began=self._run_began)

    def _sign_in(self, session: Session) -> None:
        """One try. If the worker has to stop before it knows how that went, the next one finds out."""
        site = self._site
        site.visit.obey_robots(site.url)  # no sign-in for a page that may not be fetched
        answer = Answer(None, site.jar(session.untested), is_clear=session.was_answered)
        if not session.untested:
            answer = self._send(session)
            if answer.page and site.shows(answer.page):
                self._keep(answer.jar, answer.landing)
                return
            self._leave_untested(answer.jar.cookies(), was_answered=answer.is_clear)
        if witness := self._page_that_shows_it(session, answer):
            self._keep(answer.jar, witness)
            return
        if answer.is_clear:
            self._tries.note_refusal(self._hidden(answer.note), setup_has_worked=session.has_worked)
        self._leave_untested((), was_answered=False)

    def _send(self, session: Session) -> Answer:
        """After a refusal the browser sends it, in case the form needs its scripts."""
        assert self._login is not None
        before = self._tries.read()

        def count(more: int) -> None:
            if more < 0:
                self._tries.take_back(before)
            elif self.read().holder == self._holder:
                self._tries.count(setup_has_worked=session.has_worked, run_began=self._run_began)
            else:  # it has taken too long, and another has begun
                raise Deferred(self._clock.now())

        sender = FormSender(self._site, self._login, self.values, count)
        try:
            return sender.send(prefer_browser=before.refused > 0)
        except (Obstacle, SourceFault, Deferred) as error:
            if isinstance(error, Deferred) or (isinstance(error, SourceFault) and error.transient):
                self._leave_untested(sender.new_cookies, was_answered=False)
                raise
            if sender.was_sent:  # that is no outage, and so must not be tried again without end
                return Answer(None, self._site.jar(sender.new_cookies), note=str(error))
            detail = self._hidden(f"Cannot sign in. {error}")
            self._change(lambda old: replace(old, obstacle=detail, obstacle_at=self._clock.now()))
            raise SourceFault(LOGIN_FAILED, detail) from None

    def _hidden(self, text: str) -> str:
        return Echoes(self.passwords).hide_in_text(text)

    def _leave_untested(self, cookies: tuple[Cookie, ...], *, was_answered: bool) -> None:
        own = self._site.own_cookies(self._site.jar(cookies))
        self._change(lambda old: replace(old, untested=own, was_answered=was_answered))

    def _page_that_shows_it(self, session: Session, answer: Answer) -> str | None:
        """The answer to a form may be bare data, or a page that needs scripts."""
        site, jar = self._site, answer.jar
        if not jar.cookies():
            return None
        landing = [answer.landing] if answer.landing and site.browser else []
        return site.first_signed_in([*session.witnesses[:1], site.url, site.home, *landing], jar)

    def _keep(self, jar: CookieJar, witness: str | None) -> None:
        """Nothing that was derived from the password is kept."""
        cookies, now = self._site.own_cookies(jar), self._clock.now()
        issued = tuple(cookie["name"] for cookie in cookies)
        echoes = Echoes([*self.passwords, *session_values(cookies, issued)])
        found = [witness] if witness and echoes.hide_in_text(witness) == witness else []

        def keep(old: Session) -> Session:
            witnesses = tuple(dict.fromkeys([*found, *old.witnesses]))[:_MOST_WITNESSES]
            name = os.urandom(8).hex()
            return Session(name, cookies, issued, now, witnesses, old.unused + 1, old.guest_checked_at)

        self._change(keep)
        self._tries.clear()


def _key(cookie: Cookie) -> tuple[str, str, str]:
    return cookie["domain"], cookie["path"], cookie["name"]
