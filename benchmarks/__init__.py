"""Measurements, each a module that prints its figures. See docs/performance.md."""

import os

# The scripts of real pages must never run. Only the browser's benchmark, which has its own shop, lifts this.
os.environ["SITEFACTS_BROWSER"] = "none"
