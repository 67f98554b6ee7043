"""This package is the JSON API. The pages make all their changes through it."""

from webapp.api import (
    albums,
    collections,
    duplicates,
    evaluations,
    imports,
    jobs,
    openapi,
    originals,
    own_methods,
    pictures,
    removals,
    searches,
    sources,
    tags,
)

_MODULES = (
    searches,
    originals,
    collections,
    pictures,
    albums,
    tags,
    duplicates,
    removals,
    imports,
    sources,
    jobs,
    evaluations,
    own_methods,
    openapi,
)
BLUEPRINTS = [module.blueprint for module in _MODULES]
