"""This module creates the Flask app."""

import hashlib
import mimetypes
from pathlib import Path

from flask import Flask
from flask_wtf.csrf import generate_csrf
from werkzeug.local import LocalProxy

from lookalike.engine import ENCODINGS, IMPORTED_SUFFIXES, Engine, show
from webapp import access, api, context, errors, formatting, guards, pages, sign_ins
from webapp.attempts import PasswordLimiter
from webapp.context import Site
from webapp.credentials import Credentials

_PACKAGE = Path(__file__).parent
# A wheel has the templates and static files inside this package; a checkout has them beside it.
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent
# Python takes these from the system, and Windows's registry often calls a script plain text.
_STATIC_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def create_app(engine: Engine, listening_on: str = "127.0.0.1") -> Flask:
    settings = engine.settings
    credentials = Credentials(settings)
    engine.collections.refresh_public_hint()
    for suffix, media_type in _STATIC_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app = guards.App(
        __name__, template_folder=_ASSETS / "templates", static_folder=_ASSETS / "static"
    )
    # Ports share cookies, so two sites on one machine need two names.
    suffix = hashlib.sha256(credentials.signing_key.encode()).hexdigest()[:8]
    app.config.update(
        SECRET_KEY=credentials.signing_key,
        SESSION_COOKIE_NAME=f"lookalike_{suffix}",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=sign_ins.LIFETIME,
        WTF_CSRF_TIME_LIMIT=None,
        MAX_CONTENT_LENGTH=access.FORM_BYTES,
    )
    app.session_interface = guards.Sessions()
    app.extensions["lookalike"] = Site(
        engine,
        engine.for_visitors(),
        credentials,
        PasswordLimiter(),
        sign_ins.SignIns(settings.data_dir / "sessions", credentials),
        guards.request_check(settings.trusted_hosts, listening_on),
    )
    app.before_request(access.admit)
    app.after_request(guards.add_headers)
    app.register_error_handler(Exception, errors.respond)

    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.globals.update(
        csrf_token=generate_csrf,
        is_owner=access.is_owner,
        is_previewing=access.is_previewing,
        settings=settings,
        methods=LocalProxy(lambda: context.engine().methods),
        encodings=ENCODINGS,
        handover_limits=api.handover.LIMITS,
        picture_types=",".join(["image/*", "video/*", *IMPORTED_SUFFIXES]),
    )
    for function in (
        formatting.clock,
        formatting.count,
        formatting.day,
        formatting.duration,
        formatting.extent,
        formatting.moment,
        formatting.shares,
        formatting.size,
        formatting.tally,
        show,
    ):
        app.add_template_filter(function)
    for blueprint in pages.BLUEPRINTS:
        app.register_blueprint(blueprint)
    for blueprint in api.BLUEPRINTS:
        app.register_blueprint(blueprint, url_prefix="/api/v1")
    return app
