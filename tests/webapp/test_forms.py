"""A form of the wrong shape is the client's mistake, and the answer names the field."""

import io

from werkzeug.datastructures import MultiDict

from tests.support.drawing import jpeg
from webapp.api.imports import ImportForm
from webapp.api.search_forms import RevisionForm, SearchForm

SEARCHES, IMPORTS = "/api/v1/collections/c/searches", "/api/v1/imports"
FILE = object()


def post(site, url, *fields):
    data = MultiDict(
        (name, (io.BytesIO(jpeg(0)), "a.jpg") if value is FILE else value) for name, value in fields
    )
    return site.owner.post(url, data=data)


def refusal(site, url, *fields):
    response = post(site, url, *fields)
    assert response.status_code == 400, fields
    return response.json["error"]["message"]


def test_too_many_missing_and_unknown_fields_are_named(site):
    assert post(site, SEARCHES, *[("image", FILE)] * 16).status_code == 200
    assert "at most 16" in refusal(site, SEARCHES, *[("image", FILE)] * 17)
    assert refusal(site, SEARCHES, ("photo", FILE)).startswith("photo:")
    assert refusal(site, IMPORTS, ("files", FILE)).startswith("collection:")
    two = ("collection", "c"), ("archive", FILE), ("archive", FILE)
    assert refusal(site, IMPORTS, *two) == "archive: Send one, not 2."


def test_every_field_refuses_the_other_kind_of_value(site):
    revisions = f"/api/v1/searches/{site.search().json['id']}/revisions"
    for url, form in ((SEARCHES, SearchForm), (revisions, RevisionForm), (IMPORTS, ImportForm)):
        for name in form.model_fields:
            if name in {"image", "archive", "files"}:
                assert refusal(site, url, (name, "a.jpg")) == f"{name}: Send a file, not text."
            else:
                assert refusal(site, url, (name, FILE)) == f"{name}: Send text, not a file."
    assert "not both" in refusal(site, SEARCHES, ("image", FILE), ("image", "b.jpg"))
    assert post(site, "/sign-in", ("password", FILE)).status_code == 400


def test_a_form_is_refused_where_json_belongs(site):
    url = f"/api/v1/searches/{site.search().json['id']}/feedback"
    assert "JSON object" in refusal(site, url, ("relevant", FILE))
    empty = site.owner.post(url, content_type="application/x-www-form-urlencoded")
    assert empty.status_code == 400
