"""Keeping a site's session: one worker signs in while the others wait, and few wrong tries are ever sent."""

import os
from collections.abc import Callable
from functools import cached_property

from msgspec.structs import replace

from sitefacts.domain.clock import DAY, HOUR, MINUTE
from sitefacts.domain.digests import digest
from sitefacts.domain.errors import BadInput
from sitefacts.domain.gates import is_ahead
from sitefacts.domain.retrieval import Cookie, SourceFault
from sitefacts.fetch.cookies import CookieJar
from sitefacts.pipeline.core.sessions import LOGIN_FAILED, Session, Tries, mark_of, sessions
from sitefacts.pipeline.core.throttle import PATIENCE, Deferred
from sitefacts.pipeline.signin.echoes import Echoes, session_values
from sitefacts.pipeline.signin.forms import Answer, FormSender, Obstacle
from sitefacts.pipeline.signin.site import Site
from sitefacts.storage.protocols import ABSENT
from sitefacts.storage.rows import retrying

MOST_SENT = 3
MOST_REFUSED = 2  # many sites lock an account at the third

_MOST_MARKS = 20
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
        store = site.visit.session.sign_ins or site.visit.store
        self._rows, self._holder = sessions(store), store.new_token()
        # A store that is thrown away would forget the tries.
        self._most_refused = 1 if store.is_scratch else MOST_REFUSED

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
    def _name(self) -> str:
        """Datasets that sign in alike share a session and its tries. Another account has its own."""
        table, login = self._site.table, self._login
        if login is None:
            return digest(table.name, table.signed_in)
        account = {name: value for name, value in self.values.items() if name not in login.secret_fields}
        return digest(table.name, table.signed_in, login.url, sorted(self.values), account)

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

    def drop_witnesses(self, urls: list[str]) -> None:
        self._change(lambda old: replace(old, witnesses=tuple(u for u in old.witnesses if u not in urls)))

    def _change(self, change: Callable[[Session], Session]) -> Session:
        """Cookies that nobody uses expire. A count of tries never does."""

        def attempt() -> Session:
            stored = self._rows.get(self._name)
            old = stored.value if stored else Session()
            if (new := change(old)) != old:
                expiry = None if new.tries else self._clock.now() + _KEPT_FOR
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
        session = replace(session, salt=session.salt or os.urandom(16).hex())
        if not session.untested:
            self._refuse_if_paused(session)
        return replace(session, id="", cookies=(), holder=self._holder, held_until=now + seconds)

    def _released(self, session: Session) -> Session:
        return replace(session, holder="", held_until=0) if session.holder == self._holder else session

    def _refuse_if_paused(self, session: Session) -> None:
        since = max(self._site.visit.requested_at, self._clock.now() - _OBSTACLE_SECONDS)
        if session.obstacle and since <= session.obstacle_at <= self._clock.now():
            raise SourceFault(LOGIN_FAILED, session.obstacle)
        tries = self._tries(session)
        if tries.sent < MOST_SENT and tries.refused < self._most_refused:
            return
        what = "refused the sign-in" if tries.refused else f"gave no clear answer to {tries.sent} sign-ins"
        sentences = [
            f"{self._site.table.name} {what}.",
            tries.note,
            "Check the password, login.fields and signed_in. So that the account is not locked, the site is"
            " paused until one of them changes.",
        ]
        raise SourceFault(LOGIN_FAILED, " ".join(filter(None, sentences)))

    def _tries(self, session: Session) -> Tries:
        return (
            session.tries.get(mark_of(session.salt, *self.passwords), Tries()) if session.tries else Tries()
        )

    def _with_tries(self, session: Session, tries: Tries) -> Session:
        marked = session.tries | {mark_of(session.salt, *self.passwords): tries}
        return replace(session, tries=dict([each for each in marked.items() if each[1].sent][-_MOST_MARKS:]))

    def _count(self, more: int) -> None:
        def count(session: Session) -> Session:
            if more > 0 and session.holder != self._holder:  # it has taken too long, and another has begun
                raise Deferred(self._clock.now())
            tries = self._tries(session)
            return self._with_tries(session, replace(tries, sent=tries.sent + more))

        self._change(count)

    def _sign_in(self, session: Session) -> None:
        """One try. If the worker has to stop before it knows how that went, the next one finds out."""
        site = self._site
        site.visit.obey_robots(site.url)  # no sign-in for a page that may not be fetched
        jar, landing, note = site.jar(session.untested), None, ""
        if not session.untested:
            answer = self._send(session)
            jar, landing, note = answer.jar, answer.page.url if answer.can_be_fetched else None, answer.note
            if site.shows(answer.page):
                self._keep(jar, landing)
                return
            self._leave_untested(jar.cookies())
        if witness := self._page_that_shows_it(session, jar, landing):
            self._keep(jar, witness)
        else:
            self._change(lambda old: self._refused(old, note))

    def _send(self, session: Session) -> Answer:
        """After a refusal the browser sends it, in case the form needs its scripts."""
        assert self._login is not None
        sender = FormSender(self._site, self._login, self.values, self._count)
        try:
            return sender.send(prefer_browser=self._tries(session).refused > 0)
        except (Obstacle, SourceFault, Deferred) as error:
            if isinstance(error, Deferred) or (isinstance(error, SourceFault) and error.transient):
                self._leave_untested(sender.new_cookies)
                raise
            detail = Echoes(self.passwords).hide_in_text(f"Cannot sign in. {error}")
            self._change(lambda old: replace(old, obstacle=detail, obstacle_at=self._clock.now()))
            raise SourceFault(LOGIN_FAILED, detail) from None

    def _leave_untested(self, cookies: tuple[Cookie, ...]) -> None:
        own = self._site.own_cookies(self._site.jar(cookies))
        self._change(lambda old: replace(old, untested=own))

    def _page_that_shows_it(self, session: Session, jar: CookieJar, landing: str | None) -> str | None:
        """The answer to a form may be bare data, or a page that needs scripts."""
        site = self._site
        if not jar.cookies():
            return None
        home = site.home if site.visit.robots(site.home).allows(site.home) else None
        urls = dict.fromkeys([*session.witnesses[:1], site.url, home, landing if site.browser else None])
        return next((url for url in urls if url and site.shows_sign_in_at(url, jar)), None)

    def _refused(self, session: Session, note: str) -> Session:
        tries = self._tries(session)
        tries = replace(tries, refused=tries.refused + 1, note=note)
        return self._with_tries(replace(session, untested=()), tries)

    def _keep(self, jar: CookieJar, witness: str | None) -> None:
        """Nothing that was derived from the password is kept."""
        cookies, now = self._site.own_cookies(jar), self._clock.now()
        issued = tuple(cookie["name"] for cookie in cookies)
        echoes = Echoes([*self.passwords, *session_values(cookies, issued)])
        found = [witness] if witness and echoes.hide_in_text(witness) == witness else []

        def keep(old: Session) -> Session:
            witnesses = tuple(dict.fromkeys([*found, *old.witnesses]))[:_MOST_WITNESSES]
            return Session(os.urandom(8).hex(), cookies, issued, now, witnesses, old.unused + 1)

        self._change(keep)


def _key(cookie: Cookie) -> tuple[str, str, str]:
    return cookie["domain"], cookie["path"], cookie["name"]
