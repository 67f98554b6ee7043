"""What comes in bulk from Python is whole, and fits a data frame."""

import json

import pandas as pd

from tests.support.drawing import encoded, jpeg, photo, photos, write_files


def test_browsing_stops_only_at_a_given_limit(make_engine, tmp_path):
    files = {f"{folder}/{n:03}.jpg": jpeg(n % 2) for folder in "ab" for n in range(60)}
    (engine := make_engine()).import_path(write_files(tmp_path / "photos", files), "c", ["roi"])
    engine.records.attach("c", b"file,label,Shelf\na/001.jpg,mine,B-1\n")
    every = engine.pictures.browse("c")
    assert [each.path for each in every] == list(files)
    assert engine.pictures.browse("c", 5, after=every[9].id) == every[10:15]
    assert engine.pictures.browse("c", before=every[-1].id) == every[:-1]
    assert engine.pictures.browse("c", q="nothing").to_rows() == []
    rows = json.loads(json.dumps(every.to_rows()))
    assert [(row["label"], row["label (record)"], row["Shelf"]) for row in rows[:2]] == [
        ("a", None, None),
        ("a", "mine", "B-1"),
    ]


def test_groups_and_originals_have_a_row_for_each_file(make_engine, tmp_path):
    small = {"small.jpg": encoded(photo(0).resize((240, 180)), "JPEG")}
    folder = write_files(photos(tmp_path / "photos", 2), small)
    (engine := make_engine()).import_path(folder, "c", ["keypoints"])
    frame = pd.DataFrame(engine.duplicates.groups("c").to_rows())
    assert frame[["path", "action"]].values.tolist() == [
        ["a/0.jpg", "keep"],
        ["small.jpg", "spare"],
    ]
    assert (frame["group"].nunique(), frame["keeper"][1]) == (1, frame["id"][0])

    queries = {"known.png": encoded(photo(1)), "other.png": encoded(photo(9))}
    job = engine.jobs.wait(engine.originals.find([write_files(tmp_path / "q", queries)]).id)
    rows = engine.originals.rows(job.id).to_rows()
    assert [(row["query"], row["match"], row["path"]) for row in rows] == [
        ("known.png", "same picture", "b/1.jpg"),
        ("other.png", "none", None),
    ]
