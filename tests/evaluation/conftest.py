import io

import numpy as np
import pytest

from tests.support.drawing import album


@pytest.fixture
def lined_up(make_engine, tmp_path):
    """Twelve pictures, which the method `line` ranks by number for the query 0."""
    (engine := make_engine()).import_path(album(tmp_path / "photos", 12), "c", ["global"])
    angles = np.arange(12) ** 1.1 / 10
    vectors = np.column_stack([np.cos(angles), np.sin(angles)])
    np.savez(file := io.BytesIO(), paths=[f"{n}.jpg" for n in range(12)], vectors=vectors)
    file.seek(0)
    engine.jobs.wait(engine.own_methods.import_vectors("c", "line", file)[1][0].id)
    return engine
