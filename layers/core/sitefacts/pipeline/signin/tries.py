"""Counting an account's failed sign-ins, so that the site never gets enough of them to lock it."""

import os
from collections.abc import Callable
from dataclasses import dataclass

from msgspec.structs import replace

from sitefacts.domain.clock import DAY, HOUR, timestamp
from sitefacts.domain.retrieval import SourceFault
from sitefacts.pipeline.core.sessions import LOGIN_FAILED, FailedSignIns, Tries, failed_sign_ins, mark_of
from sitefacts.storage.store import Store

MOST_REFUSED = 2  # many sites lock an account at the third

_MOST_IN_A_RUN = 2  # with no clear answer
_MOST_WITHOUT_REST = 3
_MOST_DOUBLINGS = 5  # of the rest, which starts at an hour and ends at a day
_MOST_MARKS = 20


@dataclass(frozen=True)
class TryCount:
    """Of one password. All datasets share it, however their settings differ."""

    store: Store
    site_name: str
    account: str  # the name of its row
    passwords: list[str]
    setup: str  # a digest of the other settings on which a sign-in depends

    def read(self) -> Tries:
        return self._own(failed_sign_ins(self.store).value(self.account) or FailedSignIns())

    def check(self, tries: Tries, *, setup_has_worked: bool, run_began: float) -> None:
        """Raise SourceFault unless one more may be sent."""
        is_known_wrong = setup_has_worked and tries.is_password_wrong
        if self.setup not in tries.setups and not is_known_wrong:
            return  # the other settings may have been at fault
        if tries.refused >= MOST_REFUSED:
            advice = (
                "Check the password, login.fields and signed_in. So that the account is not locked, the site"
                " is paused until one of them changes."
            )
            raise self._paused("refused the sign-in.", tries.note, advice)
        if tries.sent < _MOST_IN_A_RUN or tries.sent_at > self.store.clock.now() + DAY:  # by a wrong clock
            return
        if tries.sent < _MOST_WITHOUT_REST:
            is_due, when = tries.sent_at < run_began, "The next run"
        else:
            doublings = min(tries.sent - _MOST_WITHOUT_REST, _MOST_DOUBLINGS)
            due = tries.sent_at + min(HOUR * 2**doublings, DAY)
            is_due, when = self.store.clock.now() >= due, f"The first run after {timestamp(due)}"
        if not is_due:
            advice = f"{when} tries again, and none before it, so that the account is not locked."
            raise self._paused("gave no clear answer to the sign-in.", tries.note, advice)

    def count(self, *, setup_has_worked: bool, run_began: float) -> None:
        """Before a try is sent. Raises SourceFault if another dataset has taken the last one."""

        def counted(tries: Tries) -> Tries:
            self.check(tries, setup_has_worked=setup_has_worked, run_began=run_began)
            setups = tuple(dict.fromkeys([*tries.setups, self.setup]))[-_MOST_MARKS:]
            return replace(tries, sent=tries.sent + 1, sent_at=self.store.clock.now(), setups=setups)

        self._change(counted)

    def take_back(self, before: Tries) -> None:
        """For a try that the site has surely not read."""
        self._change(
            lambda old: replace(old, sent=old.sent - 1, sent_at=before.sent_at, setups=before.setups)
        )

    def note_refusal(self, note: str, *, setup_has_worked: bool) -> None:
        def refused(tries: Tries) -> Tries:
            is_wrong = tries.is_password_wrong or setup_has_worked
            return replace(tries, refused=tries.refused + 1, note=note, is_password_wrong=is_wrong)

        self._change(refused)

    def clear(self) -> None:
        """After a sign-in that has worked, which starts the site's own count again too."""
        rows = failed_sign_ins(self.store)
        rows.table.commit([rows.delete(self.account)])

    def _own(self, row: FailedSignIns) -> Tries:
        return row.tries.get(mark_of(row.salt, *self.passwords), Tries()) if row.tries else Tries()

    def _change(self, change: Callable[[Tries], Tries]) -> None:
        def changed(row: FailedSignIns | None) -> FailedSignIns:
            row = row or FailedSignIns(os.urandom(16).hex())
            marked = row.tries | {mark_of(row.salt, *self.passwords): change(self._own(row))}
            return replace(
                row, tries=dict([each for each in marked.items() if each[1].sent > 0][-_MOST_MARKS:])
            )

        failed_sign_ins(self.store).update(self.account, changed)

    def _paused(self, what: str, note: str, advice: str) -> SourceFault:
        return SourceFault(LOGIN_FAILED, " ".join(filter(None, [self.site_name, what, note, advice])))
