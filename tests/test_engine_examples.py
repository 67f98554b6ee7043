"""Every public call has an example in its docstring, and the example runs."""

import doctest
import inspect
import shutil
from pathlib import Path

import numpy
import pytest

import lookalike.engine as door
from lookalike.engine.albums import Albums
from lookalike.engine.audit import Audit
from lookalike.engine.collections import Collections
from lookalike.engine.duplicates import Duplicates
from lookalike.engine.evaluations import Evaluations
from lookalike.engine.handover import Handover
from lookalike.engine.imports import Imports
from lookalike.engine.jobs import Jobs
from lookalike.engine.maintenance import Maintenance
from lookalike.engine.originals import Originals
from lookalike.engine.overview import Overview
from lookalike.engine.own_methods import OwnMethods
from lookalike.engine.pictures import Pictures
from lookalike.engine.records import Records
from lookalike.engine.searches import Searches
from lookalike.engine.tags import Tags
from lookalike.methods import Method
from lookalike.settings import Settings
from tests.support.drawing import jpeg, write_files
from tests.support.onnx_models import tiny_model

AREAS = (
    door.Engine,
    Albums,
    Audit,
    Collections,
    Duplicates,
    Evaluations,
    Handover,
    Imports,
    Jobs,
    Maintenance,
    Originals,
    Overview,
    OwnMethods,
    Pictures,
    Records,
    Searches,
    Tags,
)
CALLS = [
    *(
        call
        for area in AREAS
        for name, call in vars(area).items()
        if name[0] != "_" and inspect.isfunction(call)
    ),
    *(door.Engine, door.Query, door.Example.of_file, door.back_up, door.restore, Method),
]


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call.__qualname__)
def test_its_example_runs(call, make_engine, tmp_path, monkeypatch):
    files = {f"photos/{'beach' if n < 3 else 'city'}/{n}.jpg": jpeg(n) for n in range(6)}
    monkeypatch.chdir(write_files(tmp_path, files | {"query.jpg": jpeg(70)}))
    (engine := make_engine()).import_path("photos", "holiday", ["roi", "legendre"])
    engine.albums.create("Picks", [1, 4])
    names = vars(door) | {"Method": Method, "Path": Path, "Settings": Settings, "shutil": shutil}

    def group_of_two():
        shutil.copy("photos/beach/0.jpg", "photos/copy.jpg")
        engine.import_path("photos", "holiday", ["keypoints"])
        return engine.duplicates.groups("holiday")[0]

    names |= {
        "group_of_two": group_of_two,
        "engine": engine,
        "numpy": numpy,
        "tiny_model": tiny_model,
        "page": engine.search("holiday", "query.jpg"),
    }
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(call), names, call.__name__, "", 0)
    failed, tried = doctest.DocTestRunner().run(example)
    assert (failed, tried > 0) == (0, True)
