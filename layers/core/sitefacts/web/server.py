"""The console on a loopback port."""

from importlib import import_module

from waitress.server import BaseWSGIServer, create_server

from sitefacts.api import SitefactsError
from sitefacts.web.app import MAX_FORM_BYTES, create_app
from sitefacts.web.console import Console


def listen(console: Console, port: int) -> BaseWSGIServer:
    import_module("sitefacts.api.results")  # loads what pages need, so that no first request waits for it
    app = create_app(console)
    try:
        server = create_server(app, host="127.0.0.1", port=port, max_request_body_size=MAX_FORM_BYTES)
    except OSError as error:
        raise SitefactsError(
            f"Cannot listen on port {port}: {error.strerror}. Give another --port."
        ) from error
    assert isinstance(server, BaseWSGIServer)
    console.review.stay_ready()
    return server
