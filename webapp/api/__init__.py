"""The JSON API. The pages make all their changes through it."""

from webapp.api import (
    collections,
    duplicates,
    evaluations,
    imports,
    jobs,
    openapi,
    originals,
    removals,
    searches,
    sources,
)

_MODULES = (
    searches,
    originals,
    collections,
    duplicates,
    removals,
    imports,
    sources,
    jobs,
    evaluations,
    openapi,
)
BLUEPRINTS = [module.blueprint for module in _MODULES]
