"""The pages. They only read: their scripts make changes through the API."""

from webapp.pages import admin, browsing, evaluations, media, originals, searches, sign_in

BLUEPRINTS = [
    module.blueprint
    for module in (sign_in, browsing, media, searches, originals, admin, evaluations)
]
