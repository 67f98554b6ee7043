"""This package has the pages. They only read: their scripts make changes through the API."""

from webapp.pages import (
    admin,
    albums,
    audit,
    browsing,
    duplicates,
    evaluations,
    frame,
    media,
    originals,
    overview,
    searches,
    sign_in,
    tags,
    words,
)

_MODULES = (
    frame,
    sign_in,
    browsing,
    duplicates,
    audit,
    overview,
    albums,
    tags,
    media,
    searches,
    words,
    originals,
    admin,
    evaluations,
)
BLUEPRINTS = [module.blueprint for module in _MODULES]
