"""The program that `replaying.py` starts: sources come in, and what became of each goes out."""

import os
import pickle
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

from sitefacts.api.dataset import open_dataset
from sitefacts.domain.errors import SitefactsError
from sitefacts.laptop.watchdog import Watchdog
from sitefacts.pipeline.worker.replay import Replay


def main() -> None:
    # Answers get a descriptor of their own, so that nothing a library prints is taken for one.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def send(answer: object) -> None:
        pickle.dump(answer, answers)
        answers.flush()

    try:
        address, arguments = pickle.load(sys.stdin.buffer)
        dataset = open_dataset(arguments["dataset"], **address)
        parsing = partial(Watchdog(Path(os.devnull)).parsing, "")
        replay = Replay(dataset.store, **arguments, secret=dataset.deployment.secret, parsing=parsing)
        send("ready")
        while True:
            send(replay.one(pickle.load(sys.stdin.buffer)))
    except SitefactsError as error:
        send(SitefactsError(str(error)))


if __name__ == "__main__":
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):  # the command has ended
        main()
    os._exit(0)
