import click
from msgspec.structs import asdict

from sitefacts.api import Dataset
from sitefacts.api.display import COUNTS_BEHIND, counted
from sitefacts.api.status import BREAKDOWNS, Figures, Report, RunProgress, Status
from sitefacts.cli.options import on_dataset, suggestion
from sitefacts.cli.output import emit, say, table
from sitefacts.cli.summary import describe_list, describe_outcomes, show_discovery

_MOST_LINES = 10
_STAGES = ("submitted", "retrieved", "meaningful", "schema_valid", "accepted")


@click.command("status")
@click.argument("run_id", metavar="[RUN]", required=False)
@click.option("--by", type=click.Choice(BREAKDOWNS), help="Break the funnel down, with every line.")
@click.option("--all", "whole", is_flag=True, help="List every host and list, however many there are.")
@on_dataset
def command(dataset: Dataset, run_id: str | None, by: str | None, whole: bool, as_json: bool) -> None:
    """Show a run's progress and outcomes, the dataset's coverage, the funnel, and any drift.

    \b
    sitefacts status
    sitefacts status --by template
    """
    found = dataset.overview(run_id, whole=whole or by is not None)
    if as_json:
        return emit([found])
    _show_runs(found)
    _show_coverage(found)
    if found.report and found.report.funnel.submitted:
        _show_report(found.report, by)
    _show_lists(found)
    _show_hosts(found, whole)
    if found.drift:
        say("\nDrift:")
        table([(each.sentence,) for each in found.drift], indent=2)
    for stuck in found.stuck_alerts:
        say(f"\n{stuck.sentence}")
    if found.host_totals.in_review:
        say(f"\nTo decide what is in review: {suggestion('review', 'list')}")
    return None


def _show_runs(found: Status) -> None:
    if found.run is None:
        return say("No run has started.")
    for run in (found, *found.other_open_runs):
        say(f"Run {run.run}, {_state(run)}: {describe_outcomes(run.outcomes, run.new)}.")
    if found.finished:
        say(f"All accepted: {'yes' if found.all_accepted else 'no'}.")
    for notice in dict.fromkeys(run.blocked for run in (found, *found.other_open_runs) if run.blocked):
        say(f"Paused: {notice}")
    return None


def _state(run: RunProgress) -> str:
    return f"finished {run.finished_at[:19]}Z" if run.finished_at else f"open, {run.done:,} done"


def _show_coverage(found: Status) -> None:
    coverage = found.coverage
    names = ("accepted", "queued", "empty", "failed", "gone", "in_review", "removed")
    say(f"\nCoverage: {'complete' if coverage.complete else 'not complete'}")
    counts = _counts({name: getattr(coverage, name) for name in names}, len(names))
    say(f"  {counted(coverage.sources, 'source')}{', lists included' if found.lists else ''}: {counts}")
    if found.counts_behind:
        say(f"  {COUNTS_BEHIND}")
    if coverage.discovery:
        show_discovery(coverage.discovery, lambda line: say(f"  {line}"))


def _show_lists(found: Status) -> None:
    if found.lists:
        say("\nLists:")
        table(
            [(each.id, each.status, each.reason or "", describe_list(asdict(each))) for each in found.lists],
            indent=2,
        )
    if found.has_more_lists:
        say(f"  and more: {suggestion('status', '--all')}")


def _show_report(report: Report, by: str | None) -> None:
    funnel = report.funnel
    say(f"\nFunnel of run {report.run}{'' if report.finished_at else ', as far as it is counted'}:")
    say("  " + " > ".join(f"{getattr(funnel, stage):,} {stage.replace('_', '-')}" for stage in _STAGES))
    facts = {
        "Reasons": _counts(funnel.reasons, len(funnel.reasons)),
        "Duplicates": _duplicates(funnel),
        "Cost": _cost(funnel),
        "Throughput": funnel.pages_per_second and f"{funnel.pages_per_second:,.2f} pages a second",
        "p95": ", ".join(f"{step} {_duration(seconds)}" for step, seconds in funnel.p95_seconds.items()),
    }
    table([fact for fact in facts.items() if fact[1]], indent=2)
    for name in (
        [by] if by else [name for name in BREAKDOWNS if len(report.breakdowns[name].keys() - {""}) > 1]
    ):
        _show_breakdown(
            name, report.breakdowns[name], report.more_parts.get(name, 0), everything=by is not None
        )


def _show_breakdown(name: str, parts: dict[str, Figures], left_out: int, *, everything: bool) -> None:
    worst = sorted(parts.items(), key=lambda part: part[1].accepted - part[1].submitted)
    rows = [
        (
            value or None,
            *(f"{getattr(figures, stage):,}" for stage in _STAGES),
            _duplicates(figures),
            figures.credits_per_accepted or None,
            _duration(figures.p95_seconds["end_to_end"]),
            _counts(figures.reasons),
        )
        for value, figures in (worst if everything else worst[:_MOST_LINES])
    ]
    say()
    table([(name, *_STAGES, "duplicates", "cost", "p95", "reasons"), *rows], indent=2)
    if len(rows) < len(parts):
        say(f"  and {len(parts) + left_out - len(rows):,} more: {suggestion('status', '--by', name)}")


def _show_hosts(found: Status, whole: bool) -> None:
    ailing = [host for host in found.hosts if host.reasons or host.drifting]
    if not ailing:
        return
    names = ("sources", "fresh", "stale", "missing", "queued", "in_review")
    rows = [
        (host.host, *(_number(getattr(host, name)) for name in names), _counts(host.reasons))
        for host in ailing[: None if whole else _MOST_LINES]
    ]
    needy = found.host_totals.with_problems + sum(not host.reasons for host in ailing)
    say(f"\nHosts that need attention: {needy:,} of {found.host_totals.hosts:,}")
    table([("host", *names, "reasons"), *rows], indent=2)
    if needy > len(rows):
        say(f"  and {needy - len(rows):,} more: {suggestion('status', '--all')}")


def _number(count: int | None) -> str | None:
    return None if count is None else f"{count:,}"


def _counts(counts: dict[str, int], most: int = 3) -> str:
    return ", ".join([f"{count:,} {name}" for name, count in counts.items() if count][:most])


def _duplicates(figures: Figures) -> str | None:
    return (
        None if figures.duplicate_rate is None else f"{figures.duplicates:,} ({figures.duplicate_rate:.1%})"
    )


def _cost(figures: Figures) -> str:
    each = figures.credits_per_accepted
    return f"{figures.credits:,.10g} credits" + (
        "" if each is None else f", {each:g} for each accepted record"
    )


def _duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:,.1f} s"
