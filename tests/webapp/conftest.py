import io

import pytest

from tests.support.deployment import PASSWORD
from tests.support.drawing import album, jpeg
from tests.support.looking import QUICK
from webapp.app import create_app


class Site:
    def __init__(self, engine, folder):
        self.engine, self.folder, self.app = engine, folder, create_app(engine)
        self.stranger, self.owner = self.app.test_client(), self.app.test_client()
        self.owner.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {PASSWORD}"

    def search(self, client=None, image=None, collection="c", **fields):
        if not fields.keys() & {"picture_id", "text"}:
            fields["image"] = (io.BytesIO(jpeg(0) if image is None else image), "query.jpg")
        return (client or self.owner).post(
            f"/api/v1/collections/{collection}/searches", data=fields
        )

    def evaluate(self):
        job_id = self.engine.evaluations.start("c", "roi").id
        self.engine.runner.drain()
        return job_id


@pytest.fixture
def make_site(make_engine, tmp_path):
    def make(public=False, **settings):
        engine = make_engine(admin_password=PASSWORD, **settings)
        engine.import_path(folder := album(tmp_path / "family-album"), "c", QUICK)
        engine.collections.publish("c", public)
        return Site(engine, folder)

    return make


@pytest.fixture
def site(make_site):
    return make_site()
