"""The JSON API. The pages make all their changes through it."""

from webapp.api import collections, evaluations, imports, jobs, openapi, searches

BLUEPRINTS = [
    module.blueprint for module in (searches, collections, imports, jobs, evaluations, openapi)
]
