"""These functions name the town, region and country of a position, from GeoNames, offline."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from lookalike.media.metadata.facts import Stated

_CITY_SIZES = (1_000_000, 100_000)
_PEOPLE_PER_SQUARE_KM = 8000
_MAX_KM_TO_TOWN, _MAX_KM_TO_REGION = 50, 200
_KM_PER_DEGREE = 111.2
# The gazetteer has formal or former names for these.
_COUNTRIES = {
    "BN": "Brunei",
    "BQ": "Caribbean Netherlands",
    "CD": "DR Congo",
    "FM": "Micronesia",
    "IR": "Iran",
    "KP": "North Korea",
    "KR": "South Korea",
    "LA": "Laos",
    "LY": "Libya",
    "MD": "Moldova",
    "MK": "North Macedonia",
    "RU": "Russia",
    "SY": "Syria",
    "SZ": "Eswatini",
    "TZ": "Tanzania",
    "VA": "Vatican City",
    "VG": "British Virgin Islands",
    "VI": "US Virgin Islands",
}


def located(latitude: float, longitude: float) -> Stated:
    """Return a position with its area. Programs write 0, 0 for none."""
    if not (abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude or longitude)):
        return {}
    return {
        "position": [round(latitude, 6), round(longitude, 6)],
        "nearest_area": list(_area_at(round(latitude, 3), round(longitude, 3))),
    }


@lru_cache(10_000)
def _area_at(*position: float) -> tuple[str, ...]:
    """Return the country, region and town. Far from any town, there are fewer or none."""
    import reverse_geocode  # noqa: PLC0415  (slow to load)

    town = reverse_geocode.get(position)
    if (distance := _km_to(town, *position)) > _MAX_KM_TO_REGION:
        return ()
    # The gazetteer lists a city's districts as towns, and they lie nearer than its centre.
    for size in _CITY_SIZES:
        city = reverse_geocode.get(position, size)
        radius = math.sqrt(city["population"] / _PEOPLE_PER_SQUARE_KM / math.pi)
        if _km_to(city, *position) <= radius and city.get("state") == town.get("state"):
            town = city
            break
    country = _COUNTRIES.get(town["country_code"], town["country"])
    names = country, town.get("state"), town["city"] if distance <= _MAX_KM_TO_TOWN else ""
    return tuple(filter(None, names))


def _km_to(town: Mapping[str, Any], latitude: float, longitude: float) -> float:
    east = (town["longitude"] - longitude) * math.cos(math.radians(latitude))
    return _KM_PER_DEGREE * math.hypot(town["latitude"] - latitude, east)
