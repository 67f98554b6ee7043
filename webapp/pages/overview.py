"""These pages show a collection's themes and its map, to the owner."""

from contextlib import suppress

from flask import Blueprint, render_template, request

from lookalike.engine import Collection, Filters, Theme
from lookalike.errors import NotFoundError
from webapp.access import is_owner
from webapp.context import engine

blueprint = Blueprint("overview", __name__, url_prefix="/collections/<name>")
_LEAST_FOR_SIDEBAR = 60
"""A collection of fewer pictures is seen at a glance."""


@blueprint.get("/themes")
def themes(name: str) -> str:
    """Render the stored themes. If they are behind, the page's script asks for an update."""
    overview, within = engine().overview, request.args.get("within", type=int)
    return render_template(
        "overview/themes.html",
        collection=engine().collections.get(name),
        themes=overview.themes(name, within, update=False),
        opened=overview.theme(within) if within else None,
        method=overview.method(name),
        is_current=overview.is_current(name),
        job=overview.pending(name),
    )


@blueprint.get("/map")
def map_page(name: str) -> str:
    filters = Filters.of(**{each: request.args.get(each) for each in vars(Filters())})
    engine().pictures.count(name, **filters.given)  # This refuses a theme that has gone.
    search_id, round = request.args.get("search"), request.args.get("round", type=int)
    return render_template(
        "overview/map.html",
        collection=engine().collections.get(name),
        filters=filters,
        search=engine().searches.get(search_id) if search_id else None,
        lit={**filters.given, "search": search_id, "round": round if search_id else None},
        method=engine().overview.method(name),
    )


@blueprint.app_template_global()
def theme_with_id(theme_id: str) -> Theme | None:
    """Return the theme that a filter names, unless it has gone or this user may not see it."""
    with suppress(NotFoundError, ValueError):
        return engine().overview.theme(int(theme_id)) if is_owner() else None
    return None


@blueprint.app_template_global()
def sidebar_themes(collection: Collection, filters: Filters) -> dict[str, object] | None:
    """Return what the sidebar shows of a collection's stored themes, if it shows any."""
    overview = engine().overview if is_owner() else None
    name = collection.name
    if not overview or collection.picture_count < _LEAST_FOR_SIDEBAR or not overview.method(name):
        return None
    chosen = theme_with_id(filters.theme)
    opened = theme_with_id(str(chosen.parent)) if chosen and chosen.parent else chosen
    opened = opened if opened and opened.collection == name else None
    within = opened.id if opened else None
    return {
        "opened": opened,
        "themes": overview.themes(name, within, update=False, **filters.given),
        "is_current": overview.is_current(name),
    }
