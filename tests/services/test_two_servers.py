"""Two web servers, with one database and one data directory."""

from concurrent.futures import ThreadPoolExecutor

import httpx

from tests.support.deployment import Deployment, kill_all
from tests.support.drawing import album, jpeg, write_files
from tests.support.looking import entries, until


def test_each_carries_on_what_the_other_began(pgvector, tmp_path):
    settings = {"data_dir": tmp_path / "data", "database_url": pgvector.new_database()}
    settings |= {"vector_index": "pgvector", "watch": True}
    for name in ("one", "other"):
        (tmp_path / name).mkdir()
    with (
        Deployment(tmp_path / "one", **settings) as one,
        Deployment(tmp_path / "other", **settings) as other,
        ThreadPoolExecutor(6) as pool,
        httpx.Client(trust_env=False) as browser,
    ):
        list(pool.map(Deployment.serve, (one, other)))
        browser.get(one.link)
        assert browser.get(f"{other.url}/admin").status_code == 200

        folder = album(tmp_path / "photos", 40)
        fields = {"collection": "c", "path": str(folder), "methods": ["roi", "neural"]}
        one.api.post("/imports", data=fields).raise_for_status()
        one.settle()
        found = one.api.post("/collections/c/searches", files={"image": jpeg(7)}).json()
        assert (found["method"], found["results"][0]["path"]) == ("neural", "b/7.jpg")

        def mark(place):
            body = {"relevant": [found["results"][place]["id"]]}
            return (one, other)[place % 2].api.post(f"/searches/{found['id']}/feedback", json=body)

        assert all(each.is_success for each in pool.map(mark, range(6)))
        assert other.api.get(f"/searches/{found['id']}").json()["total"] == 34

        write_files(folder, {"new.jpg": jpeg(70)})  # Both watch the folder.
        until(lambda: "new.jpg" in entries(one.engine))
        one.settle()
        assert sum(job.tally.get("imported", 0) for job in one.engine.jobs.recent()) == 41
        kill_all(one.server)
        found = other.api.post("/collections/c/searches", files={"image": jpeg(70)}).json()
        assert (found["results"][0]["path"], found["total"]) == ("new.jpg", 41)
        assert "Traceback" not in one.server.output() + other.server.output()
