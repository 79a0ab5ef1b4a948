"""On the path of every process that a test starts: pytest-socket guards only pytest's own.

It also sets the process's clock to the test's, where that has been shifted.
"""

import ipaddress
import os
import sys
import time


def refuse_all_but_loopback(event, arguments):
    if event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event == "socket.getaddrinfo":
        host = arguments[0]
    else:
        return
    try:
        allowed = host in (None, "localhost") or ipaddress.ip_address(host).is_loopback
    except ValueError:
        allowed = False
    if not allowed:
        raise OSError(f"Tests may reach only loopback, not {host!r}.")


sys.addaudithook(refuse_all_but_loopback)

if shift := float(os.environ.get("TEST_CLOCK_SHIFT", 0)):
    from sitefacts.domain.clock import Clock

    Clock.now = lambda _: time.time() + shift
