"""The parts of `keypoints`."""

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from lookalike.indexes import ContentSet, EncodedQuery, IdFilter, MemoryLog, runs
from lookalike.methods.features import index_of
from lookalike.methods.keypoints import Keypoints, Probe
from lookalike.methods.keypoints.alignment import Alignment
from lookalike.methods.keypoints.points import STEPS, Points
from lookalike.methods.keypoints.verification import verify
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


@pytest.fixture
def filed_log(tmp_path):
    class FiledLog(MemoryLog):
        def file_for(self, start, stop):
            return tmp_path / f"{start}-{stop}-0"

    return FiledLog


def overwrite_lists(file):
    with file.open("r+b") as opened:
        opened.write(b"\xff" * 20_000)


def test_long_runs_are_merged_into_a_file_that_a_search_can_do_without(
    filed_log, tmp_path, monkeypatch
):
    expected = index_of(METHOD, FEATURES).search(QUERY, 9).distances.tolist()
    monkeypatch.setattr(runs, "RUNS", (2,))
    for length in (5, 9):
        METHOD.index().persist(filed_log(FEATURES[:length]))
    (merged,), index = tmp_path.glob("*.merged"), METHOD.index().snapshot(filed_log(FEATURES), 9)
    (unread := tmp_path / "4-6-0.postings").unlink()
    assert index.search(QUERY, 9).distances.tolist() == expected
    assert not unread.exists()

    overwrite_lists(merged)
    assert METHOD.index().damaged_files(filed_log(FEATURES)) == [merged]
    assert index.search(QUERY, 9).distances.tolist() == expected
    assert unread.exists()
    assert not merged.exists()


def test_a_search_that_cannot_read_every_list_still_finds_its_source(monkeypatch):
    whole = (index := index_of(METHOD, FEATURES)).search(QUERY, 9)
    monkeypatch.setattr("lookalike.methods.keypoints.index._MAX_POSTINGS", 60)
    limited = index.search(QUERY, 9)
    assert limited.ids[0] == 5
    assert limited.distances[0] > whole.distances[0]


@pytest.mark.parametrize("is_damaged", [False, True])
def test_a_full_run_is_kept_in_a_file_that_is_verified(
    filed_log, tmp_path, monkeypatch, is_damaged
):
    monkeypatch.setattr(runs, "RUNS", (8,))
    METHOD.index().persist(filed_log(FEATURES))
    (file,) = tmp_path.iterdir()
    if is_damaged:
        overwrite_lists(file)
    assert METHOD.index().damaged_files(filed_log(FEATURES)) == [file] * is_damaged
    # A sound file is all that is read, so the log's own features may as well be wrong.
    log = filed_log(FEATURES if is_damaged else FEATURES[:1] * 9)
    assert METHOD.index().snapshot(log, 9).search(QUERY, 1).ids.tolist() == [5]


def test_a_few_points_do_not_confirm_a_silhouette_that_shares_only_some_of_its_outline():
    def silhouette(wobble):
        angles = np.linspace(0, 2 * np.pi, 720)
        radii = 120 + 25 * np.sin(5 * angles) + wobble * np.sin(23 * angles) * (angles < 2.5)
        points = 160 + radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
        return cv2.fillPoly(np.zeros((320, 320), np.uint8), [points.astype(np.int32)], 255)

    def is_confirmed(query):
        probe = Probe.of(picture_of(Image.fromarray(np.pad(query, [(0, 0), (0, 90)]))))
        return bool(verify(probe, silhouette(0), Alignment(np.eye(3), np.zeros((3, 2, 2)))))

    assert (is_confirmed(silhouette(0)), is_confirmed(silhouette(4))) == (True, False)
