"""The command's entry point. It imports nothing heavy before it can take Ctrl-C."""

import os
import signal
import sys

from sitefacts.domain.errors import is_closed_pipe

_STOPPED = b"\nStopped. Nothing is lost: run the command again to go on.\n"


def main() -> None:
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)
    sys.unraisablehook = _unraisable
    try:
        try:
            from sitefacts import cli

            cli.main(prog_name="sitefacts")
        finally:
            interrupted = signal.signal(signal.SIGINT, signal.SIG_IGN) is signal.SIG_DFL
    except BaseException as error:
        # A library that is interrupted while it loads may raise an error of its own instead.
        if isinstance(error, KeyboardInterrupt) or (interrupted and isinstance(error, Exception)):
            _stop()
        if sys.platform == "win32" and is_closed_pipe(error):  # elsewhere click sees to it
            os._exit(1)
        raise


def _interrupt(*_: object) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a second Ctrl-C does not wait for the tidying up
    raise KeyboardInterrupt


def _unraisable(report: "sys.UnraisableHookArgs") -> None:
    """Python would print an interrupt that lands in a finalizer, and carry on."""
    if report.exc_type is KeyboardInterrupt:
        _stop()
    sys.__unraisablehook__(report)


def _stop() -> None:
    os.write(2, _STOPPED)
    os._exit(130)


if __name__ == "__main__":
    main()
