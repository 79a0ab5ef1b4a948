import signal
from functools import partial

import click
from click.core import ParameterSource
from msgspec.structs import asdict

from sitefacts.api import Dataset
from sitefacts.api.watching import Notice
from sitefacts.cli.options import on_dataset
from sitefacts.cli.output import emit, say, warn
from sitefacts.cli.summary import describe_outcomes


@click.command("watch")
@on_dataset
def command(dataset: Dataset, as_json: bool) -> None:
    """Refresh each dataset at its refresh_every_hours, until stopped. With --dataset, only that one.

    \b
    sitefacts watch
    """
    is_named = click.get_current_context().get_parameter_source("dataset") is not ParameterSource.DEFAULT
    former = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        dataset.watch(partial(_show, as_json=as_json), whole_store=not is_named)
    except KeyboardInterrupt:
        warn("Stopped. A run that was under way goes on with the next `sitefacts watch` or `sitefacts run`.")
    finally:
        signal.signal(signal.SIGTERM, former)


def _show(notice: Notice, as_json: bool) -> None:
    summary, start = notice.summary, f"{notice.at[:19]}Z  {notice.dataset}:"
    if as_json:
        return emit([asdict(notice) | {"summary": summary and summary.model_dump(exclude_none=True)}])
    if notice.message:
        return warn(f"{start} {notice.message}")
    parts = [start]
    if summary:
        parts.append(f"Run {summary.run}: {describe_outcomes(summary.outcomes, summary.new)}.")
        parts += [] if summary.finished else [f"The rest has to wait. {summary.blocked or ''}".strip()]
    if notice.next_refresh is None:
        return say(" ".join([*parts, "No schedule: refresh_every_hours is 0."]))
    is_overdue = notice.next_refresh <= notice.at
    return say(
        " ".join(
            [*parts, "Next refresh now." if is_overdue else f"Next refresh {notice.next_refresh[:19]}Z."]
        )
    )
