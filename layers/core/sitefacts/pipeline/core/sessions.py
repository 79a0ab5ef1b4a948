"""A site's session, which all workers share, and the count of its failed sign-ins."""

import hashlib
from functools import lru_cache

import msgspec
from msgspec.structs import replace

from sitefacts.domain.retrieval import Cookie
from sitefacts.storage.layout import Partition
from sitefacts.storage.rows import Rows
from sitefacts.storage.store import Store

LOGIN_FAILED = "login_failed"

# Enough to notice that a password has changed, and so few that countless passwords share each mark.
_MARK_BYTES = 2


class Tries(msgspec.Struct, frozen=True, omit_defaults=True):
    """Since the last sign-in that worked. Each is counted before it is sent."""

    sent: int = 0
    refused: int = 0  # those of them that got a clear no
    sent_at: float = 0
    note: str = ""  # what else is known of the last refusal
    setups: tuple[str, ...] = ()  # digests of the settings under which they were sent
    is_password_wrong: bool = False  # it was refused under settings that had worked before


class FailedSignIns(msgspec.Struct, frozen=True, omit_defaults=True):
    salt: str = ""
    tries: dict[str, Tries] = {}  # by the mark of the password


class Session(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str = ""  # of the sign-in that gave the cookies; empty if there is none
    cookies: tuple[Cookie, ...] = ()
    issued: tuple[str, ...] = ()  # the names of the cookies that came with the sign-in
    signed_in_at: float = 0
    witnesses: tuple[str, ...] = ()  # pages that match `signed_in` while a session lasts
    unused: int = 0  # sign-ins in a row after which no page matched
    guest_checked_at: float = 0  # when a page was last seen not to match for a guest

    # Who is signing in now.
    holder: str = ""
    held_until: float = 0
    untested: tuple[Cookie, ...] = ()  # from a try whose worker could not find out whether it has worked
    was_answered: bool = False  # that try, so that it was refused if they are of no use

    # Why the form could not be sent, so that not every page asks for it again.
    obstacle: str = ""
    obstacle_at: float = 0

    @property
    def has_worked(self) -> bool:
        return self.signed_in_at > 0


def sessions(store: Store) -> Rows[Session]:
    return store.rows(Partition.SESSIONS, Session)


def failed_sign_ins(store: Store) -> Rows[FailedSignIns]:
    return store.rows(Partition.FAILED_SIGN_INS, FailedSignIns)


@lru_cache(maxsize=64)
def mark_of(salt: str, *credentials: str) -> str:
    encoded = msgspec.json.encode(credentials)
    return hashlib.scrypt(encoded, salt=salt.encode(), n=2**14, r=8, p=1, dklen=_MARK_BYTES).hex()


def forget_witnesses(store: Store, urls: set[str]) -> None:
    def forget(session: Session | None) -> Session | None:
        return session and replace(
            session, witnesses=tuple(url for url in session.witnesses if url not in urls)
        )

    for row in sessions(store).scan():
        if urls.intersection(row.value.witnesses):
            sessions(store).update(row.name, forget)


def release_sessions(store: Store, prefixes: tuple[str, ...]) -> None:
    """Let others sign in where workers have stopped in the middle. Their tries stay counted."""

    def release(session: Session | None) -> Session | None:
        is_held = session and session.holder and session.holder.startswith(prefixes)
        return replace(session, holder="", held_until=0) if session and is_held else None

    for row in sessions(store).scan():
        if release(row.value):
            sessions(store).update(row.name, release)
