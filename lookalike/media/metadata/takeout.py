"""This module reads the JSON files that Google Takeout puts beside each picture."""

import re
from datetime import datetime, timedelta

from pydantic import BaseModel, Field, ValidationError

from lookalike.media.metadata import captions, dates, places
from lookalike.media.metadata.facts import Stated
from lookalike.media.metadata.tags import tidy


class _Time(BaseModel):
    timestamp: int = Field(0, gt=-(2**32), lt=2**33)


class _Position(BaseModel):
    latitude: float = 0
    longitude: float = 0


class _Person(BaseModel):
    name: str = ""


class _Photo(BaseModel):
    title: str = ""
    description: str | None = None
    taken: _Time = Field(alias="photoTakenTime")
    position: _Position = Field(_Position(), alias="geoData")
    original_position: _Position = Field(_Position(), alias="geoDataExif")
    people: list[_Person] = []


def read_takeout(data: bytes) -> Stated:
    """Read a photo's JSON file. Any other JSON, such as an album's, says nothing."""
    try:
        photo = _Photo.model_validate_json(data.decode("utf-8-sig", "replace"))
    except ValidationError:
        return {}
    stated: Stated = {"for_name": tidy(photo.title)}
    if extension := re.search(r"\.([a-z]\w{2,3})$", photo.title, re.IGNORECASE):
        stated["for_extension"] = extension[1]
    moment = datetime.fromisoformat("1970-01-01T00:00Z") + timedelta(seconds=photo.taken.timestamp)
    if taken := dates.parse_zoned(moment.isoformat()):
        stated |= {"taken": taken, "date_source": "takeout"}
    if caption := captions.joined([tidy(photo.description or "")]):
        stated["caption"] = caption
    if people := list(filter(None, (tidy(each.name) for each in photo.people))):
        stated["people"] = people
    for each in (photo.original_position, photo.position):
        stated |= places.located(each.latitude, each.longitude)
    return stated
