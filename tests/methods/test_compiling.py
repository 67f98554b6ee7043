"""Searching when Numba's cache is damaged, or has nowhere to go."""

import os
import subprocess
import sys

SCRIPT = """
import numpy
from lookalike.indexes.flat import squared_distances, tiles
vectors = numpy.array([[0, 0], [3, 4]], "f4")
print(squared_distances(tiles.to_tiles(vectors), vectors[:1])[0, :2].tolist())
"""


def scan(cache, **variables):
    environment = {
        **os.environ,
        "NUMBA_CACHE_DIR": str(cache),
        "NUMBA_DEBUG_CACHE": "1",
        **variables,
    }
    command = [sys.executable, "-c", SCRIPT]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert done.stdout.splitlines()[-1] == "[0.0, 25.0]"
    return "cached" if "data loaded" in done.stdout else "compiled", done.stderr


def test_damaged_machine_code_is_compiled_and_cached_again(tmp_path):
    scan(tmp_path)
    for path in tmp_path.rglob("*.nbc"):
        data = path.read_bytes()
        path.write_bytes(data[:500] + bytes(2000) + data[2500:])  # It still unpickles.
    assert [scan(tmp_path)[0] for _ in range(2)] == ["compiled", "cached"]


def test_a_kernel_runs_with_nowhere_to_cache(tmp_path):
    (tmp_path / "file").touch()
    # Root can write anywhere, so Numba is given one place to try, under a file.
    _, log = scan(tmp_path / "file/cache", NUMBA_CACHE_LOCATOR_CLASSES="UserProvidedCacheLocator")
    assert "Set NUMBA_CACHE_DIR" in log
