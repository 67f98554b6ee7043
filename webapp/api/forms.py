"""These classes are the bases of request bodies and query strings."""

from typing import Annotated, Any, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, InstanceOf, WithJsonSchema, model_validator
from werkzeug.datastructures import FileStorage

from lookalike.errors import InvalidInputError

Upload = Annotated[InstanceOf[FileStorage], WithJsonSchema({"type": "string", "format": "binary"})]


class Body(BaseModel):
    """A Body refuses unknown fields, so that a misspelt one can't silently change a request."""

    model_config = ConfigDict(extra="forbid")


class Form(Body):
    @model_validator(mode="before")
    @classmethod
    def _normalise(cls, sent: dict[str, Any]) -> dict[str, Any]:
        """Drop blank fields, and give each of the others a list or a single value, as it takes."""
        tidy = {}
        for name, value in sent.items():
            values = [each for each in (value if isinstance(value, list) else [value]) if each]
            field = cls.model_fields.get(name)
            if values and name != "csrf_token":
                is_list = field is not None and get_origin(field.annotation) is list
                if field is not None:
                    _check_kind(name, values, _takes_files(field.annotation), is_list)
                tidy[name] = values if is_list else values[0]
        return tidy


class PositionForm(Form):
    time: float | None = Field(None, description="This frame of a video, in seconds.")
    page: int | None = Field(None, description="This page of a document, from 1.")


class FiltersForm(Form):
    folder: str | None = Field(None, description="Only this folder, with its subfolders.")
    label: str | None = None
    taken_from: str | None = Field(None, description="2008, 2008-10 or 2008-10-22.")
    taken_to: str | None = Field(None, description="Likewise. Both ends are included.")
    camera: str | None = Field(None, description="Its name, or else a part of it.")
    place: str | None = Field(None, description="A town, region or country; for the owner only.")
    rating: str | None = Field(None, description="At least 1 to 5 stars, or -1 for rejected.")
    kind: str | None = Field(None, description="picture, video or document.")
    tag: str | None = Field(None, description="The name of a tag.")
    theme: str | None = Field(None, description="The id of a theme.")
    q: str | None = Field(None, description="Words in the path, title, keywords or fields.")

    @property
    def filters(self) -> dict[str, Any]:
        return self.model_dump(include=set(FiltersForm.model_fields), exclude_none=True)


def _takes_files(annotation: Any) -> bool:
    return annotation is FileStorage or any(map(_takes_files, get_args(annotation)))


def _check_kind(name: str, values: list[Any], takes_files: bool, is_list: bool) -> None:
    if any(isinstance(each, FileStorage) != takes_files for each in values):
        kinds = "a file, not text" if takes_files else "text, not a file"
        raise InvalidInputError(f"{name}: Send {kinds}.")
    if len(values) > 1 and not is_list:
        raise InvalidInputError(f"{name}: Send one, not {len(values)}.")
