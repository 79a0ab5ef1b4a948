"""Stop commands at seeded random moments, type them again, and compare with undisturbed ones.

python -m benchmarks.kills [KILLS] [INTERRUPTS] [SEED]
"""

import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

from testkit.embeddings import Embeddings
from testkit.kills import JOBS, KILLS, Job, Shop


def main(kills: int = 100, interrupts: int = 20, seed: int = 1) -> int:
    chance, counts, faulty, slowest = random.Random(seed), Counter(), 0, 0.0
    with tempfile.TemporaryDirectory() as folder, Shop() as shop, Embeddings() as embeddings:
        jobs = [Job(name, Path(folder), shop, embeddings, pages=60) for name in JOBS]
        for number in range(kills + interrupts):
            job = jobs[number % len(jobs)]
            has_workers = job.name in ("run", "refresh")
            way = chance.choice(KILLS if has_workers else KILLS[:2]) if number < kills else "interrupt"
            while not (trial := job.disturb(way, fraction := chance.random())).landed:
                pass
            counts[way] += 1
            faulty, slowest = faulty + bool(trial.faults), max(slowest, trial.seconds)
            print(f"{number + 1} {job.name}, {way} at {fraction:.0%}:", trial.faults or "equal", flush=True)
    print(f"{dict(counts)}: {faulty} with a fault. The slowest repeat took {slowest:.1f} s.")
    return int(faulty > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
