"""The application, and the guards that every request passes."""

import secrets

from flask import Flask, Response, abort, redirect, render_template, request, url_for
from werkzeug import Response as AnyResponse
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge, SecurityError

from sitefacts.api import BadInput, SitefactsError
from sitefacts.api.display import COUNTS_BEHIND
from sitefacts.web import adding, changes, formats, overview, records, review, search
from sitefacts.web.console import DATASET_PREFIX, Console, chosen_desk, console, desk, with_dataset_prefix

MAX_FORM_BYTES = 256 * 1024

_HEADERS = {
    # Nothing of a stored page could run or load, even if it were to slip past the escaping.
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self';"
        " form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def create_app(served: Console) -> Flask:
    app = Flask(__name__)
    app.config.update(
        # Any other name that leads here belongs to a site that has pointed its DNS at loopback.
        TRUSTED_HOSTS=["127.0.0.1", "localhost"],
        MAX_CONTENT_LENGTH=MAX_FORM_BYTES,
        SECRET_KEY=secrets.token_bytes(),
        SESSION_COOKIE_NAME="sitefacts",
        SESSION_COOKIE_SAMESITE="Strict",
    )
    app.extensions["console"] = app.jinja_env.globals["console"] = served
    app.jinja_env.globals["COUNTS_BEHIND"] = COUNTS_BEHIND
    app.jinja_env.filters.update(formats.FILTERS)
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.wsgi_app = with_dataset_prefix(app.wsgi_app)  # type: ignore[method-assign]
    for part in (overview, changes, records, review, search, adding):
        app.register_blueprint(part.routes)
    app.context_processor(lambda: {"desk": chosen_desk(), "DATASET_PREFIX": DATASET_PREFIX})
    app.before_request(_refuse_other_sites)
    app.before_request(_lead_to_a_first_supplier)
    app.after_request(_with_headers)
    app.register_error_handler(SitefactsError, _explain)
    app.register_error_handler(HTTPException, _explain)
    return app


def _refuse_other_sites() -> None:
    if request.method in ("GET", "HEAD"):
        return
    if request.endpoint == "adding.plan":
        request.max_content_length = adding.MAX_REQUEST_BYTES
    is_ours = secrets.compare_digest(request.form.get("token", "").encode(), console().token.encode())
    if not is_ours or request.origin not in (None, request.host_url.rstrip("/")):
        abort(
            403,
            "This form did not come from the running console. Load the page again, and send it from there.",
        )


def _lead_to_a_first_supplier() -> AnyResponse | None:
    if request.blueprint in (None, "adding") or desk().dataset.exists():
        return None
    return redirect(url_for("adding.form"))


def _with_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


def _explain(error: Exception) -> HTTPException | tuple[str, int]:
    if isinstance(error, SecurityError):
        return error  # a stranger's name gets nothing of the dataset, not even the page's frame
    if isinstance(error, RequestEntityTooLarge):
        error.description = f"That is too large. A file may have up to {adding.MAX_UPLOAD_MB} MB."
    if isinstance(error, HTTPException):
        return render_template("error.html", message=error.description), error.code or 500
    return render_template("error.html", message=str(error)), 400 if isinstance(error, BadInput) else 500
