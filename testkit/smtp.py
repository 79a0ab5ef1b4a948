"""A small SMTP server on loopback."""

import contextlib
import socketserver
import threading
from email import message_from_bytes, policy


class Mailbox:
    """`with Mailbox() as mailbox:` then send to `mailbox.url`. `mode` is "accept", "refuse" or "hang"."""

    def __init__(self):
        self.mode = "accept"
        self.messages = []
        self.stopped = threading.Event()
        self._server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Handler)
        self._server.daemon_threads = True
        self._server.mailbox = self

    @property
    def url(self):
        port = self._server.server_address[1]
        return f"mailto://127.0.0.1:{port}?from=facts@example.com&to=buyer@example.com"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopped.set()
        self._server.shutdown()
        self._server.server_close()


class _Handler(socketserver.StreamRequestHandler):
    def handle(self):
        mailbox = self.server.mailbox
        if mailbox.mode == "hang":
            mailbox.stopped.wait()
            return
        with contextlib.suppress(OSError):
            self.wfile.write(b"220 ready\r\n")
            for line in self.rfile:
                self.wfile.write(self.answer(mailbox, line[:4].upper()) + b"\r\n")

    def answer(self, mailbox, verb):
        if verb == b"RCPT" and mailbox.mode == "refuse":
            return b"550 no such user"
        if verb == b"DATA":
            self.wfile.write(b"354 go on\r\n")
            data = b"".join(iter(lambda: self.rfile.readline() or b".\r\n", b".\r\n"))
            mailbox.messages.append(message_from_bytes(data, policy=policy.default))
        return b"221 bye" if verb == b"QUIT" else b"250 ok"
