"""The parts of `keypoints`."""

import numpy as np
import pytest
from PIL import ImageOps

from lookalike.indexes import ContentSet, EncodedQuery, IdFilter, MemoryLog, runs
from lookalike.methods.features import index_of
from lookalike.methods.keypoints import Keypoints, Probe
from lookalike.methods.keypoints.points import STEPS, Points
from tests.support.drawing import photo, picture_of

METHOD = Keypoints()
FEATURES = [METHOD.describe(picture_of(photo(seed))) for seed in range(9)]
QUERY = EncodedQuery([Probe.of(picture_of(photo(4).crop((40, 30, 250, 200)))).points.rows])


def test_a_picture_takes_at_most_12_000_bytes():
    assert METHOD.describe(picture_of(photo(0, (448, 448)))).nbytes == 12_000


def test_mirroring_points_gives_those_of_the_mirrored_picture():
    derived = Points(FEATURES[0]).mirrored()
    seen = Points(METHOD.describe(picture_of(ImageOps.mirror(photo(0)))))
    gaps = np.linalg.norm((derived.places * [-1, 1] + [319.5, 0])[:, None] - seen.places, axis=2)
    turns = (derived.poses[:, None].astype(int) - seen.poses + 1) % STEPS
    ours, theirs = np.nonzero((gaps < 0.5) & (turns <= 2))
    assert len(ours) > 150
    assert np.median(np.bitwise_count(derived.codes[ours] ^ seen.codes[theirs]).sum(axis=1)) < 8
    assert (derived.words[ours] == seen.words[theirs]).mean() > 0.5


def test_votes_do_not_depend_on_how_rows_arrived(monkeypatch):
    at_once = index_of(METHOD, FEATURES).search(QUERY, 9)
    monkeypatch.setattr(runs, "RUNS", (4, 2))
    reader = METHOD.index()
    for length in range(1, 10):
        grown = reader.snapshot(MemoryLog(FEATURES[:length]), length)
    hits = grown.search(QUERY, 9)
    assert (hits.ids[0], hits.distances.tolist()) == (5, at_once.distances.tolist())
    assert 5 not in reader.snapshot(MemoryLog(FEATURES), 4).search(QUERY, 9).ids
    assert set(grown.search(QUERY, 9, IdFilter(ContentSet(np.array([2, 7])))).ids) <= {2, 7}


@pytest.mark.parametrize("damage", [b"", b"\xff" * 64])
def test_a_full_run_is_kept_in_a_file_that_is_verified(tmp_path, monkeypatch, damage):
    class FiledLog(MemoryLog):
        def file_for(self, start, stop):
            return tmp_path / f"{start}-{stop}"

    monkeypatch.setattr(runs, "RUNS", (8,))
    METHOD.index().persist(FiledLog(FEATURES))
    (file,) = tmp_path.iterdir()
    with file.open("r+b") as opened:
        opened.write(damage)
    assert METHOD.index().damaged_files(FiledLog(FEATURES)) == ([file] if damage else [])
    # A sound file is all that is read, so the log's own features may as well be wrong.
    log = FiledLog(FEATURES if damage else FEATURES[:1] * 9)
    assert METHOD.index().snapshot(log, 9).search(QUERY, 1).ids.tolist() == [5]
