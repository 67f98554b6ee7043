"""The pages. They only read: their scripts make changes through the API."""

from webapp.pages import (
    admin,
    albums,
    browsing,
    evaluations,
    frame,
    media,
    originals,
    searches,
    sign_in,
)

_MODULES = (frame, sign_in, browsing, albums, media, searches, originals, admin, evaluations)
BLUEPRINTS = [module.blueprint for module in _MODULES]
