"""These calls add, export and remove the owner's vectors and models."""

import tempfile

from flask import Blueprint, Response
from pydantic import Field

from webapp import downloads
from webapp.access import takes_up_to
from webapp.answers.collections import MethodAnswer
from webapp.answers.common import Done
from webapp.answers.jobs import JobsAnswer
from webapp.api.forms import Form, Upload
from webapp.api.openapi import endpoint
from webapp.context import engine

blueprint = Blueprint("api_own_methods", __name__)
_takes_large_files = takes_up_to(lambda settings: settings.max_upload_bytes)


class VectorsForm(Form):
    file: Upload = Field(description="A .npz file with the arrays paths and vectors.")
    method: str = Field(description="A new name, or that of vectors to add to.")


class ModelForm(Form):
    model: Upload = Field(description="An ONNX file.")
    settings: str = Field(description="A few lines of TOML.")


@blueprint.get("/collections/<name>/vectors/<method>.npz")
@endpoint
def export_vectors(name: str, method: str) -> Response:
    """Download a method's vectors, with their pictures' paths."""
    file = tempfile.TemporaryFile()  # noqa: SIM115  (the response closes it)
    engine().own_methods.export_vectors(name, method, file)
    file.seek(0)
    return downloads.named_file(file, f"{name}-{method}.npz", "application/octet-stream")


@blueprint.post("/collections/<name>/vectors")
@_takes_large_files
@endpoint
def import_vectors(name: str, form: VectorsForm) -> JobsAnswer:
    """Make a file of vectors a method, or add it to the one of that name."""
    return JobsAnswer.of(
        engine().own_methods.import_vectors(name, form.method, form.file.stream)[1]
    )


@blueprint.post("/methods")
@_takes_large_files
@endpoint
def add_model(form: ModelForm) -> MethodAnswer:
    """Make an ONNX model a new method."""
    return MethodAnswer.of(
        engine().own_methods.add_model(form.model.stream, form.settings.encode())
    )


@blueprint.delete("/methods/<method>")
@endpoint
def remove(method: str) -> Done:
    """Delete such a method, with its vectors in every collection."""
    engine().own_methods.remove(method)
    return Done()
