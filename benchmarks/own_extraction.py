"""Product extraction by whichever sitefacts is on the path, called as `peer_extraction` is."""

import pickle
import sys
import time

import sitefacts

if __name__ == "__main__":
    pages = pickle.load(sys.stdin.buffer)
    results = [sitefacts.extract(*page) for page in pages]
    started = time.process_time()
    for page in pages:
        sitefacts.extract(*page)
    answers = [(result.outcome == "accepted", result.data or {}) for result in results]
    pickle.dump((answers, time.process_time() - started), sys.stdout.buffer)
