"""Run the benchmarks, and put each table between its two markers in docs/."""

import importlib
import os
import re
import tempfile
from pathlib import Path

import click

from benchmarks.harness import Workshop
from worker.threads import use_one_thread

PARTS = (
    "quality",
    "shapes",
    "originals",
    "verdicts",
    "objects",
    "small_parts",
    "videos",
    "words",
    "tags",
    "ocr",
    "audit",
    "themes",
    "overview",
    "describing",
    "formats",
    "importing",
    "ranking",
    "compressed",
    "ten_million",
    "serving",
    "waiting",
    "browsing",
    "growth",
    "decoding",
    "postgresql",
)
DOCS = Path(__file__).parents[1] / "docs"


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option(
    "--data",
    envvar="LOOKALIKE_TEST_DATA",
    required=True,
    type=click.Path(exists=True, path_type=Path),
)
@click.option("--work", type=click.Path(path_type=Path), help="Keep what is slow to build here.")
def main(parts: tuple[str, ...], data: Path, work: Path | None) -> None:
    """By default, every part, in a temporary folder that grows to about 60 GB."""
    for name in ("LOOKALIKE_DATABASE_URL", "LOOKALIKE_REDIS_URL"):  # Never a real installation's.
        os.environ.pop(name, None)
    use_one_thread()
    with tempfile.TemporaryDirectory() as scratch:
        workshop = Workshop(data.resolve(), (work or Path(scratch)).resolve())
        workshop.work.mkdir(parents=True, exist_ok=True)
        for part in parts or PARTS:
            for name, text in importlib.import_module(f"benchmarks.{part}").measure(workshop):
                click.echo(f"\n{name}\n{text}")
                _publish(name, text)


def _publish(name: str, text: str) -> None:
    place = re.compile(rf"(<!-- {name} -->\n).*?(<!-- end -->)", re.DOTALL)
    for page in DOCS.glob("*.md"):
        if found := place.search(old := page.read_text("utf-8")):
            page.write_text(f"{old[: found.end(1)]}\n{text}\n\n{old[found.start(2) :]}", "utf-8")


if __name__ == "__main__":
    main()
