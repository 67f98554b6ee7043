"""Each feature, as it is used through each interface."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import httpx
from numpy.random import default_rng
from PIL import Image

from benchmarks.folders import large_photos
from benchmarks.harness import Workshop
from benchmarks.installations import Installation
from lookalike.evaluation.edits import edited

_API = "/api/v1"
_names = (f"c{number}" for number in count())


@dataclass
class Site:
    installation: Installation
    client: httpx.Client
    found: dict[str, Any] = field(default_factory=dict)
    """A search, for the features that need one."""

    def get(self, address: str) -> Any:
        return self.client.get(address.format(**self.found))

    def post(self, address: str, **body: Any) -> Any:
        return self.client.post(_API + address.format(**self.found), **body).json()

    def finish(self, job: dict[str, Any]) -> None:
        while self.get(f"{_API}/jobs/{job['id']}").json()["state"] == "running":
            time.sleep(0.02)


@dataclass(frozen=True)
class Feature:
    title: str
    api: Callable[[Site], Any] | None = None
    python: str | None = None
    command: Callable[[], list[object]] | None = None
    page: Callable[[Site], Any] | None = None
    is_new: bool = False
    is_slow: bool = False


def every(workshop: Workshop) -> Iterator[Feature]:
    data = workshop.data
    small = min((data / "ukbench").rglob("*.jpg"))
    for method in ("roi", "legendre", "neural", "contour", "auto"):
        yield _search("a small JPEG", small, method)
    yield _search("a small JPEG", small, "objects", is_new=True)
    yield _search("a clip", min((data / "video").iterdir()), "auto", is_new=True)
    yield _search("a PDF", data / "pdf/pdflatex-image.pdf", "auto", is_new=True)
    large = {
        "a 12 MP JPEG": min((data / "formats/phone").glob("*.jpg")),
        "a 12 MP HEIC": data / "formats/heif/arrow.heic",
        "a 12 MP RAW": min(large_photos(workshop, "RAW, no preview").iterdir()),
    }
    for title, path in large.items():
        yield _search(title, path, "neural")
    yield _search(title := "a 12 MP JPEG", large[title], "auto")

    def refine(site: Site) -> Any:
        ids = [each["id"] for each in site.found["results"]]
        return site.post(
            "/searches/{id}/feedback", json={"relevant": ids[:5], "irrelevant": ids[-5:]}
        )

    marks = "[each.picture.id for each in page.results]"
    yield Feature(
        "Refine",
        refine,
        f"engine.refine(page, {marks}[:5], {marks}[-5:])",
        page=lambda site: site.get(refine(site)["url"]),
    )
    yield from _readings()
    yield from _jobs(workshop)


def prepare(site: Site, workshop: Workshop) -> None:
    query = workshop.wang_files()[7]
    files = {"image": query.read_bytes()}
    site.found = site.post("/collections/c/searches", data={"method": "roi"}, files=files)
    site.found["picture"] = site.found["results"][1]["id"]
    site.installation.python(f"page = engine.search('c', {str(query)!r}, method='roi')")
    lines = ["file,title", *(f"{path.name},Number {path.stem}" for path in workshop.wang_files())]
    (site.installation.folder / "records.csv").write_text("\n".join(lines))
    site.installation.python(
        "engine.albums.create('Picks', range(1, 101)); "
        "[engine.evaluate('c', name) for name in ('roi', 'global')]; "
        "runs = [job.id for job in engine.jobs.recent() if job.kind == 'evaluation']; "
        "Path('runs').write_text(' '.join(map(str, runs)))"
    )
    site.found["one"], site.found["other"] = (site.installation.folder / "runs").read_text().split()
    (queries := site.installation.folder / "queries").mkdir()
    for path in workshop.wang_files()[5::50]:
        (queries / path.name).write_bytes(edited("A quarter", Image.open(path), default_rng(0)))


def prepare_new_features(site: Site, workshop: Workshop) -> None:
    marks = {"relevant": [each["id"] for each in site.found["results"][:5]]}
    site.post("/searches/{id}/feedback", json=marks)
    site.finish(site.post("/collections/c/themes"))
    site.installation.python(f"engine.tags.create('Tag', {site.found['id']!r})")


def _search(title: str, path: Path, method: str, *, is_new: bool = False) -> Feature:
    def post(site: Site) -> Any:
        files = {"image": path.read_bytes()}
        return site.post("/collections/c/searches", data={"method": method}, files=files)

    return Feature(
        f"Search by {title}, `{method}`",
        post,
        f"engine.search('c', {str(path)!r}, method={method!r})",
        lambda: ["search", path, "--collection=c", f"--method={method}"],
        lambda site: site.get(post(site)["url"]),
        is_new,
    )


def _readings() -> Iterator[Feature]:
    def reading(title: str, page: str, api: str, python: str, *, is_new: bool = False) -> Feature:
        return Feature(
            title,
            (lambda site: site.get(_API + api)) if api else None,
            python,
            page=(lambda site: site.get(page)) if page else None,
            is_new=is_new,
        )

    listing, search = "/collections/c/pictures", "/searches/{id}"
    yield reading("Browse", "/collections/c", listing, "")
    yield reading(
        "Why this match?",
        f"{search}/why/{{picture}}",
        f"{search}/explanations/{{picture}}",
        "",
    )
    yield reading(
        "Find by a word",
        "/collections/c?q=bus",
        f"{listing}?q=bus",
        "engine.pictures.browse('c', q='bus')",
    )
    yield reading(
        "A picture and its neighbours", "/pictures/7", "", "engine.searches.neighbours(7)"
    )
    yield reading(
        "Compare all methods",
        f"{search}/compare",
        f"{search}/comparison",
        "engine.searches.compare(page.search.id)",
    )
    yield reading(
        "List duplicates",
        "/collections/c/duplicates",
        "/collections/c/duplicates",
        "engine.duplicates.groups('c')",
    )
    yield reading(
        "An album of 100, and its zip",
        "/albums/1",
        "/albums/1/pictures.zip",
        "list(engine.albums.to_zip(1))",
    )
    yield reading(
        "Set two runs side by side",
        "/evaluations/compare?id={one}&id={other}",
        "/comparison?id={one}&id={other}",
        "engine.evaluations.compare(*runs)",
    )
    new = partial(reading, is_new=True)
    tap = "engine.pictures.region_at(7, 0.5, 0.5)"
    yield new("Tap an object", "", "/pictures/7/region?x=0.5&y=0.5", tap)
    yield new("A tag's pictures", "/tags/Tag", "/pictures?tag=Tag", "engine.tags.pictures('Tag')")
    yield new("Themes", themes := "/collections/c/themes", themes, "engine.overview.themes('c')")
    yield new("An album as a page", "", "/albums/1/pictures.html", "[*engine.handover.album(1)]")


def _jobs(workshop: Workshop) -> Iterator[Feature]:
    wang = str(workshop.data / "wang")
    yield Feature(
        "Find the originals of 20 crops",
        python="engine.jobs.wait(engine.originals.find(['queries'], 'c').id)",
        command=lambda: ["search", "--each", "queries", "--collection=c"],
        is_slow=True,
    )
    yield Feature(
        "Rescan Wang",
        lambda site: site.finish(site.post("/imports", data={"collection": "c", "path": wang})),
        f"engine.import_path({wang!r}, 'c')",
        lambda: ["import", wang, "--collection=c"],
        is_slow=True,
    )
    yield Feature(
        "Evaluate `roi`",
        lambda site: site.finish(site.post("/collections/c/evaluations", json={"method": "roi"})),
        "engine.evaluate('c', 'roi')",
        lambda: ["evaluate", "--collection=c", "--method=roi"],
        is_slow=True,
    )
    yield Feature(
        "Attach 1,000 records",
        lambda site: site.post(
            "/collections/c/records",
            files={"file": (site.installation.folder / "records.csv").read_bytes()},
        ),
        "engine.records.attach('c', 'records.csv')",
        lambda: ["metadata", "records.csv", "--collection=c"],
        is_slow=True,
    )
    yield Feature(
        "Export vectors",
        lambda site: site.get(f"{_API}/collections/c/vectors/neural.npz"),
        "engine.own_methods.export_vectors('c', 'neural', 'out.npz')",
        lambda: ["vectors", "export", "out.npz", "--collection=c", "--method=neural"],
    )
    yield Feature(
        "Back up",
        python="back_up(engine.settings, tempfile.mkdtemp(dir='.'))",
        command=lambda: ["backup", next(_names)],
        is_slow=True,
    )
