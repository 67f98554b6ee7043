import pytest
from hypothesis import given
from hypothesis import strategies as st

from lookalike.media.metadata import read_metadata
from tests.support import needs
from tests.support.drawing import encoded, jpeg, scene
from tests.support.tagging import exif_of, shot, with_iptc, with_segment, xmp


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "HEIF", "AVIF"])
def test_exif_is_read_from_every_container(format):
    south_west = {1: "S", 2: (33, 52, 4.8), 3: "W", 4: (70, 30, 0)}
    exif = exif_of("2008:10:22 16:28:39", "NIKON CORPORATION", "NIKON D70", south_west, lens="50mm")
    assert read_metadata(encoded(scene(1), format, exif=exif.tobytes())) == {
        "taken": "2008-10-22T16:28:39",
        "camera": "NIKON D70",
        "lens": "50mm",
        "position": [-33.868, -70.5],
    }


def test_xmp_and_iptc_are_read_in_either_encoding():
    packet = xmp(
        "Çay", ["a, b", "c"], xmp_Rating="4", exif_GPSLatitude="43,30N", exif_GPSLongitude="11,15W"
    )
    assert read_metadata(jpeg(1, xmp=packet)) == {
        "title": "Çay",
        "keywords": ["a, b", "c"],
        "rating": 4,
        "position": [43.5, -11.25],
    }
    for encoding in ("utf-8", "cp1252"):
        texts = [(5, "Café"), (25, "x"), (25, "Öl"), (90, "Köln"), (101, "DE"), (55, "19610813")]
        data = with_iptc(jpeg(1), *((tag, text.encode(encoding)) for tag, text in texts))
        assert read_metadata(data) == {
            "taken": "1961-08-13",
            "title": "Café",
            "keywords": ["x", "Öl"],
            "place": "Köln, DE",
        }


@pytest.mark.parametrize(
    ("written", "taken"),
    [
        ("0000:00:00 00:00:00", None),
        ("    :  :     :  :  ", None),
        ("1970:01:01 00:00:00", None),
        ("2008:13:45 10:00:00", None),
        ("1936:00:00 00:00:00", "1936"),
        ("2008-10-22 16:28", "2008-10-22T16:28:00"),
        ("2008:10:22 24:05:00", "2008-10-22T00:05:00"),
    ],
)
def test_odd_dates(written, taken):
    assert read_metadata(shot(1, written)).get("taken") == taken


def test_a_sidecars_time_stays_local_and_its_own_date_is_no_capture_time():
    def taken(**attributes):
        return read_metadata(xmp(**attributes), is_sidecar=True).get("taken")

    assert taken(exif_DateTimeOriginal="2008-10-22T23:30:00+09:00") == "2008-10-22T23:30:00"
    assert taken(photoshop_DateCreated="2008-10") == "2008-10"
    assert taken(xmp_CreateDate="2020-01-01") is None


def test_broken_xmp_does_not_cost_the_exif():
    data = with_segment(
        shot(1, "2008:10:22 16:28:39"), 0xFFE1, b"http://ns.adobe.com/xap/1.0/\0<x:x"
    )
    assert read_metadata(data)["taken"] == "2008-10-22T16:28:39"


@given(st.lists(st.tuples(st.integers(0, 900), st.integers(0, 255)), max_size=12))
def test_damage_gives_only_text_that_can_be_stored(changes):
    exif = exif_of("2008:10:22 16:28:39", "A", "B", {1: "N", 2: (1, 2, 3), 3: "E", 4: (4, 5, 6)})
    data = bytearray(jpeg(1, exif=exif, xmp=xmp("T", ["k"], xmp_Rating="3")))
    for place, value in changes:
        data[place] = value
    texts = [each for each in read_metadata(bytes(data)).values() if isinstance(each, str)]
    assert b"\0" not in "".join(texts).encode()


def test_real_cameras():
    raw = needs.data_set("more-formats") / "raw-cut-short"
    assert read_metadata((raw / "sample.arw").read_bytes()) == {
        "taken": "2009-11-13T13:33:25",
        "camera": "SONY DSLR-A330",
        "lens": "Sony AF DT 55-200mm F4-5.6 SAM (SAL55200-2)",
    }
    assert "lens" not in read_metadata((raw / "sample.cr2").read_bytes())
