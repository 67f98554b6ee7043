"""These answers may come from any call."""

from typing import Any

from pydantic import BaseModel


def attributes(source: object, model: type[BaseModel]) -> dict[str, Any]:
    return {name: getattr(source, name) for name in model.model_fields if hasattr(source, name)}


class Failure(BaseModel):
    status: int
    message: str


class ErrorAnswer(BaseModel):
    error: Failure


class Done(BaseModel):
    done: bool = True


class CountsAnswer(BaseModel):
    counts: dict[str, int]
