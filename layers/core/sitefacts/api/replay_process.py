"""The program that `replaying.py` starts: a replay and its sources come in, and their results go out."""

import gc
import os
import pickle
import sys
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from sitefacts.api.dataset import open_dataset
from sitefacts.domain.errors import SitefactsError, suppress_closed_pipe
from sitefacts.laptop.watchdog import Watchdog
from sitefacts.pipeline.worker.replay import Replay
from sitefacts.storage.rows import Stored


def main() -> None:
    # Answers get a descriptor of their own, so that nothing a library prints is taken for one.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def send(answer: object) -> None:
        pickle.dump(answer, answers)
        answers.flush()

    parsing = partial(Watchdog(Path(os.devnull)).parsing, "")
    gc.freeze()  # what was imported never becomes garbage, so no collection need look at it
    opened = cache(open_dataset)
    replay: Replay | None = None
    while True:
        message = pickle.load(sys.stdin.buffer)
        try:
            if replay and isinstance(message, Stored):
                send(replay.one(message))
                continue
            address, kind, arguments = message
            dataset = opened(arguments["dataset"], **address)
            replay = kind(dataset.store, **arguments, secret=dataset.deployment.secret, parsing=parsing)
            send("ready")
        except SitefactsError as error:
            send(SitefactsError(str(error)))


if __name__ == "__main__":
    with suppress(EOFError, pickle.UnpicklingError), suppress_closed_pipe():  # the command has ended
        main()
    os._exit(0)
