"""The console on a loopback port."""

from importlib import import_module

from waitress.server import BaseWSGIServer, create_server

from sitefacts.api import SitefactsError
from sitefacts.web.adding import MAX_REQUEST_BYTES
from sitefacts.web.app import create_app
from sitefacts.web.console import Console

_MOST_BYTES = 4 * MAX_REQUEST_BYTES  # up to here, a file that is too large gets a page that says so
_PREPARING_SECONDS = 15


def listen(console: Console, port: int) -> BaseWSGIServer:
    import_module("sitefacts.api.results")  # loads what pages need, so that no first request waits for it
    app = create_app(console)
    for name in app.jinja_env.list_templates():
        app.jinja_env.get_template(name)
    try:
        server = create_server(app, host="127.0.0.1", port=port, max_request_body_size=_MOST_BYTES)
    except OSError as error:
        raise SitefactsError(
            f"Cannot listen on port {port}: {error.strerror}. Give another --port."
        ) from error
    assert isinstance(server, BaseWSGIServer)
    if (first := console.open(console.dataset.name)).dataset.exists():
        first.review.stay_ready()
        first.finder.prepare(_PREPARING_SECONDS)
    return server
