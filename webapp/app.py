"""The app factory."""

import hashlib
from datetime import timedelta
from pathlib import Path

from flask import Flask
from flask_wtf.csrf import generate_csrf

from lookalike.engine import Engine
from lookalike.evaluation.exports import show
from webapp import access, api, errors, formatting, guards, pages
from webapp.attempts import Attempts
from webapp.context import Site
from webapp.credentials import Credentials

_PACKAGE = Path(__file__).parent
# A wheel has the templates and static files inside this package; a checkout has them beside it.
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent


def create_app(engine: Engine, listening_on: str = "127.0.0.1") -> Flask:
    settings = engine.catalog.settings
    credentials = Credentials(settings)
    app = Flask(__name__, template_folder=_ASSETS / "templates", static_folder=_ASSETS / "static")
    # Ports share cookies, so two sites on one machine need two names.
    suffix = hashlib.sha256(credentials.signing_key.encode()).hexdigest()[:8]
    app.config.update(
        SECRET_KEY=credentials.signing_key,
        SESSION_COOKIE_NAME=f"lookalike_{suffix}",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=timedelta(days=30),
        WTF_CSRF_TIME_LIMIT=None,
        MAX_CONTENT_LENGTH=2**20,
    )
    app.session_interface = guards.Sessions()
    app.extensions["lookalike"] = Site(engine, credentials, Attempts())
    app.before_request(guards.request_check(settings.trusted_hosts, listening_on))
    app.before_request(access.admit)
    app.after_request(guards.add_headers)
    app.register_error_handler(Exception, errors.respond)

    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.globals.update(
        csrf_token=generate_csrf,
        is_owner=access.is_owner,
        settings=settings,
        methods=engine.catalog.methods,
    )
    for function in (
        formatting.count,
        formatting.duration,
        formatting.moment,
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
