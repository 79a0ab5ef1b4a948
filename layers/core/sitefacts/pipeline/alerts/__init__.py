"""Alerts: `queueing` notes each run, `news` and `problems` choose what to tell, and `sending` delivers it."""
