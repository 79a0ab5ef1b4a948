"""The close of a run, a discovery or a replay: what happened, and what needs attention."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING

from sitefacts.api import Dataset, Json
from sitefacts.api.display import counted, spelled_outcomes
from sitefacts.cli.options import suggestion
from sitefacts.cli.output import emit, say, shortened, table, warn

if TYPE_CHECKING:
    from sitefacts.api.results import Replayed, RunSummary


def show_summary(dataset: Dataset, summary: RunSummary, as_json: bool) -> None:
    if summary.blocked:
        warn(f"Paused: {summary.blocked}")
    for sentence in summary.stuck_alerts or ():
        warn(sentence)
    if summary.returned:
        warn(f"Removed sources that the manifest has brought back: {summary.returned:,}.")
    if summary.purged:
        lift = suggestion("remove", "--lift-purge", "ID")
        warn(f"Purged sources that the manifest lists: {summary.purged:,}. They stay out until: {lift}")
    if as_json:
        emit([summary.model_dump(exclude_none=True)])
        return
    say(f"Run {summary.run}: {describe_outcomes(summary.outcomes, summary.new)}.")
    if summary.discovery:
        show_discovery(summary.discovery, say)
    for folder in summary.folders or ():
        show_folder(folder, say)
    if not summary.finished:
        say(f"The rest has to wait. To go on with it later: {suggestion('run')}")
    counts = dataset.counts()
    if reasons := counts.problems:
        listed = ", ".join(f"{count:,} {reason}" for reason, count in reasons.most_common())
        say(f"Needs attention in the whole dataset: {listed}.")
        say(f"  {suggestion('review', 'list') if counts.in_review else suggestion('status')}")
    if "not_a_product" in reasons or "unsupported_content" in reasons:
        say(f"If it is a category, a feed or a shop's home page: {suggestion('add', 'ADDRESS')}")
    if "address_forbidden" in reasons:
        say("To fetch from a private network, list it under [fetch] allow_networks in sitefacts.toml.")


def describe_outcomes(outcomes: dict[str, int], new: int | None) -> str:
    total, spelled = sum(outcomes.values()), spelled_outcomes(outcomes, new)
    counts = ", ".join(f"{count:,} {outcome}" for outcome, count in spelled.items() if count)
    return counted(total, "source") + (f" ({counts})" if counts else "")


def describe_list(listed: Json) -> str:
    items, pages, fetched = listed["items"], listed["pages"], listed["pages_fetched"]
    parts = [
        listed["format"],
        "not read yet" if items is None else counted(items, "item"),
        f"{pages:,} pages" if pages > 1 else None,
        listed["retrieved_at"] and f"last read whole {listed['retrieved_at'][:19]}Z",
        None if fetched is None else f"now at page {fetched:,}",
    ]
    return ", ".join(filter(None, parts))


def show_folder(folder: Json, tell: Callable[[str], None]) -> None:
    found = f"{counted(folder['files'], 'file')}."
    tell(f"Folder {folder['id']}: {folder['problem'] or found}")
    for reason, left_out in sorted(folder["left_out"].items()):
        more = ", …" if left_out["count"] > len(left_out["examples"]) else ""
        tell(f"  Left out, {left_out['count']:,} {reason}: {', '.join(left_out['examples'])}{more}")


def show_discovery(account: Json, tell: Callable[[str], None]) -> None:
    count = account["discovered"]
    state = "complete" if account["complete"] else f"incomplete ({', '.join(account['reasons'])})"
    more = {"new": account["added"], "known but not seen": account["not_seen"], "credits": account["credits"]}
    counts = "".join(f", {number:,.0f} {name}" for name, number in more.items() if number)
    tell(f"Discovery {state}: {counted(count, 'page')}{counts}.")
    for gap in account["gaps"]:
        tell(f"  {gap['reason']}: {gap['url']}: {gap['detail']}")
    if left_out := account["left_out"]:
        tell(f"Left out: {', '.join(f'{number:,} {reason}' for reason, number in left_out.items())}.")


def show_replayed(replayed: list[Replayed], as_json: bool) -> None:
    different = [each for each in replayed if each.differs]
    if as_json:
        return emit(different)
    table((each.id, each.spelled_outcome, _difference(each)) for each in different)
    new = sum(each.is_first_record for each in replayed)
    return say(f"Read again: {describe_outcomes(Counter(each.outcome for each in replayed), new)}.")


def _difference(replayed: Replayed) -> str:
    fields = replayed.differences.items()
    changes = "; ".join(
        f"{field}: {shortened(each['old'])} -> {shortened(each['new'])}" for field, each in fields
    )
    return changes or " ".join(filter(None, [replayed.reason, replayed.detail]))
