"""These commands make, teach, change and export tags."""

from pathlib import Path

import click

from lookalike.engine import Engine, Tag
from webapp import formatting, terminal
from webapp.answers.tags import QuestionsAnswer, TagAnswer, TagsAnswer
from webapp.commands import common
from webapp.terminal import say


@click.group()
def tags() -> None:
    pass


@tags.command("list")
@common.as_json
def list_tags(as_json: bool) -> None:
    """List the tags, with their counts and how sure they are."""
    every = common.engine().tags.all()
    if as_json:
        click.echo(TagsAnswer(tags=list(map(TagAnswer.of, every))).model_dump_json(indent=2))
    else:
        _show(*every)


@tags.command()
@click.argument("name")
@click.option("--search", required=True, metavar="ID", help="As `search --json` prints it.")
def create(name: str, search: str) -> None:
    """Save a search as a tag."""
    _show_applied(engine := common.engine(), engine.tags.create(name, search))


@tags.command()
@click.argument("name")
@click.option("--top", default=20, show_default=True)
@common.as_json
def questions(name: str, top: int, as_json: bool) -> None:
    """List the pictures to mark next."""
    found = common.engine().tags.questions(name, top)
    if as_json:
        click.echo(QuestionsAnswer.of(found).model_dump_json(indent=2))
    else:
        rows = [
            (each.picture.id, each.picture.full_path, str(each.position or "")) for each in found
        ]
        terminal.show_table(["Id", "Path", "At"], rows)


@tags.command()
@click.argument("name")
@click.option("--yes", type=int, multiple=True, metavar="ID")
@click.option("--no", type=int, multiple=True, metavar="ID")
@click.option("--clear", type=int, multiple=True, metavar="ID", help="Take a mark back.")
def mark(name: str, yes: tuple[int, ...], no: tuple[int, ...], clear: tuple[int, ...]) -> None:
    """Say yes or no to pictures, and let the tag learn from that."""
    _show_applied(engine := common.engine(), engine.tags.mark(name, yes, no, clear))


@tags.command()
@click.argument("name")
@click.option("--rename", metavar="NAME")
@click.option("--public/--private", default=None, help="Whether visitors may filter by it.")
@click.option("--seen", is_flag=True, help="Mark its current pictures as seen.")
@click.option("--remove-filter", multiple=True, metavar="NAME", help="Such as folder.")
def change(
    name: str, rename: str | None, public: bool | None, seen: bool, remove_filter: tuple[str, ...]
) -> None:
    """Rename or publish a tag, or take filters off it."""
    engine = common.engine()
    tag = engine.tags.change(
        name, new_name=rename, public=public, seen=seen, remove_filters=remove_filter
    )
    if remove_filter:
        _show_applied(engine, tag)
    else:
        _show(tag)


@tags.command()
@click.argument("name")
@click.option("--xmp", type=click.Path(dir_okay=False, path_type=Path), help="Write this zip.")
@click.option("--style", default="digikam", help="digikam for a.cr2.xmp, lightroom for a.xmp.")
def export(name: str, xmp: Path | None, style: str) -> None:
    """Print a tag's pictures as CSV, or write XMP sidecars into a zip."""
    if xmp:
        made = common.engine().tags.to_xmp_zip(name, style)
        xmp.write_bytes(made.data)
        why = ' "Left out.txt" in the zip says why.' if made.left_out else ""
        written = formatting.count(made.written, "sidecar")
        say(f"Wrote {written}, and left out {made.left_out:,}.{why}")
    else:
        for piece in common.engine().tags.to_csv(name):
            click.echo(piece.removeprefix("\ufeff"), nl=False)


@tags.command()
@click.argument("name")
def delete(name: str) -> None:
    """Delete a tag with its marks."""
    common.engine().tags.delete(name)


def _show_applied(engine: Engine, tag: Tag) -> None:
    _show(engine.tags.apply(tag.name) if tag.is_updating else tag)


def _scope_of(tag: Tag) -> str:
    filters = (f"{name}: {value}" for name, value in tag.filters.items())
    return "; ".join([", ".join(tag.collections or ["all collections"]), *filters])


def _show(*some: Tag) -> None:
    columns = ["Tag", "Pictures", "New", "Your yes", "Your no", "Seen by", "Right", "Found"]
    rows = [
        [
            *(each.name, each.size, each.new, each.relevant, each.irrelevant),
            "visitors" if each.public else "you",
            *(map(formatting.shares, each.estimate) if each.estimate else ("", "")),
            _scope_of(each),
        ]
        for each in some
    ]
    terminal.show_table([*columns, "Looks in"], rows)
    for each in (each for each in some if each.note):
        say(f"{each.name}: {each.note}")
    for each in (each for each in some if each.public and not each.has_public_collection):
        say(f"{each.name}: Visitors see nothing of it yet, since its collections are private.")
