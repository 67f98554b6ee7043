"""The JSON API. The pages make all their changes through it."""

from webapp.api import collections, evaluations, imports, jobs, openapi, removals, searches, sources

BLUEPRINTS = [
    module.blueprint
    for module in (searches, collections, removals, imports, sources, jobs, evaluations, openapi)
]
