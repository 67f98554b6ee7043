"""The bases of request bodies and query strings."""

from typing import Annotated, Any, get_origin

from pydantic import BaseModel, ConfigDict, InstanceOf, WithJsonSchema, model_validator
from werkzeug.datastructures import FileStorage

Upload = Annotated[InstanceOf[FileStorage], WithJsonSchema({"type": "string", "format": "binary"})]


class Body(BaseModel):
    """A misspelt field is an error, not a silently different request."""

    model_config = ConfigDict(extra="forbid")


class Form(Body):
    @model_validator(mode="before")
    @classmethod
    def _as_browsers_mean_it(cls, sent: dict[str, Any]) -> dict[str, Any]:
        """A blank field is one left out, and a list may come as a single value."""
        tidy = {}
        for name, value in sent.items():
            values = [each for each in (value if isinstance(value, list) else [value]) if each]
            field = cls.model_fields.get(name)
            if values and name != "csrf_token":
                is_list = field is not None and get_origin(field.annotation) is list
                tidy[name] = values if is_list or len(values) > 1 else values[0]
        return tidy
