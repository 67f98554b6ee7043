"""This package is the JSON API. The pages make all their changes through it."""

from webapp.api import (
    albums,
    audit,
    collections,
    duplicates,
    evaluations,
    handover,
    imports,
    jobs,
    openapi,
    originals,
    overview,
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
    audit,
    handover,
    overview,
    removals,
    imports,
    sources,
    jobs,
    evaluations,
    own_methods,
    openapi,
)
BLUEPRINTS = [module.blueprint for module in _MODULES]
