"""The JSON API. The pages make all their changes through it."""

from webapp.api import (
    albums,
    collections,
    duplicates,
    evaluations,
    imports,
    jobs,
    openapi,
    originals,
    pictures,
    removals,
    searches,
    sources,
)

_MODULES = (
    searches,
    originals,
    collections,
    pictures,
    albums,
    duplicates,
    removals,
    imports,
    sources,
    jobs,
    evaluations,
    openapi,
)
BLUEPRINTS = [module.blueprint for module in _MODULES]
