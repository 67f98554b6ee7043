import numpy as np
import pytest

from lookalike import cores
from lookalike.indexes import runs
from lookalike.methods.neural import ModelStore, Neural
from lookalike.methods.regions import Global
from tests.support.drawing import photo, picture_of
from tests.support.looking import scanned


@pytest.fixture
def on_one_core_and_three():
    def both(work):
        found = []
        for count in (1, 3):
            cores.use(count)
            found.append(work().tolist())
        return found

    yield both
    cores.use(1)


def test_a_scan_gives_the_same_on_any_number_of_cores(on_one_core_and_three, monkeypatch):
    monkeypatch.setattr(runs, "RUNS", (128,))
    features = np.random.default_rng(0).random((1000, *Global().shape), np.float32)
    one, three = on_one_core_and_three(lambda: scanned(features, Global(), features[:1]))
    assert one == three == pytest.approx(Global().distances(features[0], features), abs=1e-5)


def test_a_query_gets_the_vector_that_a_worker_stored(on_one_core_and_three):
    one, three = on_one_core_and_three(lambda: Neural(ModelStore()).describe(picture_of(photo(0))))
    assert one == three


def test_a_fault_in_any_part_reaches_the_caller(on_one_core_and_three):
    cores.use(3)
    for faulty in range(6):
        with pytest.raises(ZeroDivisionError):
            cores.share(lambda part: 1 / part, range(-faulty, 6 - faulty))
