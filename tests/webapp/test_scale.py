"""SQLite's steps are counted, not timed, so a query that walks a whole table shows at any speed."""

import io

from sqlalchemy import event
from sqlalchemy.pool import Pool

from tests.support.drawing import jpeg, write_files


def test_everyday_work_does_not_grow_with_the_collection(site):
    steps = 0

    def count():
        nonlocal steps
        steps += 1

    def watch(connection, *_):
        connection.set_progress_handler(count, 10)

    def and_drain(response):
        site.engine.runner.drain()
        return response

    def cost(seed):
        search = site.search(image=jpeg(seed), folder="x").json
        feedback = f"/api/v1/searches/{search['id']}/feedback"
        upload = {"collection": "c", "files": (io.BytesIO(jpeg(seed)), f"{seed}.jpg")}
        actions = {
            "search": lambda: site.search(image=jpeg(seed)),
            "refine": lambda: site.owner.post(feedback, json={"relevant": [1]}),
            "add": lambda: and_drain(site.owner.post("/api/v1/imports", data=upload)),
            "folder": lambda: site.search(image=jpeg(seed), folder="x"),
            "everywhere": lambda: site.owner.post("/api/v1/searches", data={"picture_id": 1}),
            "remove": lambda: site.owner.delete(f"/api/v1/pictures/{seed}"),
        }
        browsing = [
            f"/collections/c{query}"
            for query in (
                "",
                "?after=30",
                "?before=150",
                "?label=x&after=30",
                "?order=newest",
                "?folder=x",
            )
        ]
        for url in [
            "/",
            *browsing,
            search["url"],
            "/admin",
            "/admin/collections/c",
            "/admin/jobs/2",
        ]:
            actions[url.replace(search["id"], "")] = lambda url=url: site.owner.get(url)
        costs = {}
        for name, action in actions.items():
            before = steps
            assert action().status_code == 200, name
            costs[name] = steps - before
        return costs

    def grow(count):
        files = {f"x/{n}.jpg": jpeg(1000 + n) for n in range(count)}
        site.engine.import_path(write_files(site.folder, files), "c")

    def watched_cost(seed):
        event.listen(Pool, "checkout", watch)
        try:
            return cost(seed)
        finally:
            event.remove(Pool, "checkout", watch)
            site.engine.backend.database.close()  # Counting would slow the import down.

    grow(150)
    small = watched_cost(50)
    grow(1500)
    large = watched_cost(51)
    assert min(small.values()) > 0
    assert {
        name: (small[name], large[name]) for name in small if large[name] > 1.3 * small[name] + 50
    } == {}
