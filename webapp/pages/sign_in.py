"""These views sign the owner in and out."""

import re

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import Forbidden

from lookalike.errors import InvalidInputError
from webapp import access, errors
from webapp.access import SHORT_FORM_BYTES, for_anyone, takes_up_to
from webapp.context import site

blueprint = Blueprint("sign_in", __name__)
_OWN_PATH = re.compile(r"/(?![/\\])[^\x00-\x1f\x7f]*")


def _onward() -> ResponseReturnValue:
    target = request.args.get("next", "")
    return redirect(target if _OWN_PATH.fullmatch(target) else url_for("browsing.home"))


@blueprint.get("/sign-in")
@for_anyone
def form() -> ResponseReturnValue:
    token = request.args.get("token")
    if token and site().credentials.redeem_token(token):
        access.sign_in()
    elif not access.is_owner():
        problem = token and "That link has been used or has expired."
        return render_template("sign_in.html", problem=problem)
    return _onward()


@blueprint.post("/sign-in")
@for_anyone
@takes_up_to(lambda _: SHORT_FORM_BYTES)
def submit() -> ResponseReturnValue:
    if request.files:
        raise InvalidInputError("Signing in takes text, not a file.")
    access.check_csrf()
    if not access.check_password(request.form.get("password", "")):
        return render_template("sign_in.html", problem="That is not the password."), 401
    access.sign_in()
    return _onward()


@blueprint.errorhandler(Forbidden)
def _answer_stale_form(error: Forbidden) -> ResponseReturnValue:
    """Answer a sign-in form whose token is stale, as it is once another tab has signed in."""
    if request.endpoint != "sign_in.submit":
        return errors.respond(error)
    if access.is_owner():
        return _onward()
    problem = "This form was out of date. Enter the password again."
    return render_template("sign_in.html", problem=problem), 403


@blueprint.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    access.sign_out()
    return redirect(url_for("browsing.home"))


@blueprint.post("/as-visitor")
def as_visitor() -> ResponseReturnValue:
    access.preview_as_visitor(True)
    return redirect(url_for("browsing.home"))


@blueprint.post("/as-owner")
@for_anyone
@takes_up_to(lambda _: SHORT_FORM_BYTES)
def as_owner() -> ResponseReturnValue:
    """End a preview as a visitor. Whoever isn't signed in stays a visitor."""
    access.check_csrf()
    access.preview_as_visitor(False)
    return redirect(url_for("browsing.home"))
