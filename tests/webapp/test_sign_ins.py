"""Sign-ins end on the server, whatever becomes of their cookies."""

import os
import re
import time

import pytest

from tests.support.deployment import PASSWORD
from webapp.app import create_app


@pytest.fixture
def app(make_engine):
    return create_app(make_engine(admin_password=PASSWORD))


def token_on(client, url):
    return re.search(r'name="csrf_token" value="([^"]+)', client.get(url).text)[1]


def signed_in(app):
    client = app.test_client()
    client.post("/sign-in", data={"password": PASSWORD, "csrf_token": token_on(client, "/sign-in")})
    return client


def copy_of(client, app):
    name, copy = app.config["SESSION_COOKIE_NAME"], app.test_client()
    copy.set_cookie(name, client.get_cookie(name).value)
    return copy


def status(client):
    return client.get("/api/v1/jobs").status_code


def test_signing_out_ends_the_copies_of_that_cookie_and_no_other_sign_in(app):
    laptop, phone = signed_in(app), signed_in(app)
    copy = copy_of(laptop, app)
    assert status(copy) == 200
    laptop.post("/sign-out", data={"csrf_token": token_on(laptop, "/")})
    assert [status(laptop), status(copy), status(phone)] == [401, 401, 200]


def test_a_sign_in_outlasts_a_restart(app, make_engine):
    restarted = create_app(make_engine(admin_password=PASSWORD))
    assert status(copy_of(signed_in(app), restarted)) == 200


def test_an_expired_sign_in_is_refused_and_cleared(app, tmp_path):
    client = signed_in(app)
    (record,) = (tmp_path / "data/sessions").iterdir()
    for days, expected in ((29, 200), (31, 401)):
        os.utime(record, (then := time.time() - days * 86400, then))
        assert status(client) == expected
    signed_in(app)
    assert not record.exists()
