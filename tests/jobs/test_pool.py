"""The local pool replaces its processes, unless they can't even start."""

import multiprocessing
import sys
from functools import partial

from tests.support.drawing import jpeg, write_files
from worker.pool import LocalPool


def test_a_process_that_fails_to_start_is_not_replaced_at_once(make_engine, tmp_path):
    engine = make_engine(workers=1)
    engine.imports.from_path(write_files(tmp_path / "in", {"a.jpg": jpeg(0)}), "c")
    engine.reopen = partial(sys.exit, 1)
    others, pool = set(multiprocessing.active_children()), LocalPool(engine)
    pool.tick()
    (child,) = set(multiprocessing.active_children()) - others
    child.join()
    pool.tick()
    assert engine.runner.has_work()
    assert set(multiprocessing.active_children()) <= others
