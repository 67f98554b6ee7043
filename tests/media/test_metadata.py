import json
import subprocess
from unittest.mock import ANY

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL.PngImagePlugin import PngInfo

from lookalike.media.authored_tags import authored_tags
from lookalike.media.metadata import combined, read_metadata, read_takeout, read_xmp
from tests.support import needs
from tests.support.drawing import encoded, jpeg, scene
from tests.support.tagging import ROME, exif_of, shot, with_iptc, with_segment, xmp


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "HEIF", "AVIF"])
def test_exif_is_read_from_every_container(format):
    south_west = {1: "S", 2: (33, 52, 4.8), 3: "W", 4: (70, 30, 0)}
    exif = exif_of("2008:10:22 16:28:39", "NIKON CORPORATION", "NIKON D70", south_west, lens="50mm")
    assert read_metadata(encoded(scene(1), format, exif=exif.tobytes())) == {
        "taken": "2008-10-22T16:28:39",
        "camera": "NIKON D70",
        "lens": "50mm",
        "position": [-33.868, -70.5],
        "nearest_area": ["Chile", "Santiago Metropolitan", ANY],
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
        "nearest_area": ["Spain", "Galicia"],
    }
    for encoding in ("utf-8", "cp1252"):
        texts = [(5, "Café"), (25, "x"), (25, "Öl"), (90, "Köln"), (101, "DE"), (55, "19610813")]
        data = with_iptc(jpeg(1), *((tag, text.encode(encoding)) for tag, text in texts))
        assert read_metadata(data) == {
            "taken": "1961-08-13",
            "title": "Café",
            "keywords": ["x", "Öl"],
            "area": ["DE", "Köln"],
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
        return read_xmp(xmp(**attributes)).get("taken")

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


def facts(data=None, *sidecars, name="a.jpg"):
    return combined(read_metadata(data or jpeg(1)), sidecars, name)


def dated(*given, **more):
    found = facts(*given, **more)
    return found.get("taken"), found.get("date_source"), found.get("is_utc", False)


def takeout(seconds, **more):
    return read_takeout(json.dumps({"photoTakenTime": {"timestamp": str(seconds)}} | more).encode())


def tagged(tmp_path, data, *arguments, suffix=".jpg"):
    """Write tags with exiftool, which shares no code with Exiv2."""
    (path := tmp_path / f"tagged{suffix}").write_bytes(data)
    subprocess.run(
        [needs.program("exiftool", hint="Install exiftool."), "-q", "-m", *arguments, path],
        check=True,
    )
    return path.read_bytes()


@pytest.mark.parametrize(
    ("name", "taken"),
    [
        ("IMG_20190314_150926.jpg", "2019-03-14T15:09:26"),
        ("IMG20190314150926.jpg", "2019-03-14T15:09:26"),
        ("PXL_20190314_150926123.MP.jpg", "2019-03-14T15:09:26"),
        ("IMG-20190314-WA0007.jpg", "2019-03-14"),
        ("WhatsApp Image 2019-03-14 at 15.09.26 (1).jpeg", "2019-03-14T15:09:26"),
        ("Screenshot 2019-03-14 at 3.09.26\u202fPM.png", "2019-03-14T15:09:26"),
        ("Screen Shot 2019-03-14 at 12.09.26 AM.png", "2019-03-14T00:09:26"),
        ("Bildschirmfoto 2019-03-14 um 15.09.26.png", "2019-03-14T15:09:26"),
        ("Screenshot_2019-03-14-15-09-26-123_com.android.chrome.jpg", "2019-03-14T15:09:26"),
        ("2019-03-14 12.09.26 am Strand.jpg", "2019-03-14T12:09:26"),
        ("signal-2019-03-14-150926.jpg", "2019-03-14T15:09:26"),
        ("photo_2019-03-14_15-09-26.jpg", "2019-03-14T15:09:26"),
        ("2019-03-14 party 001.jpg", "2019-03-14"),
        ("20190314_party.jpg", "2019-03-14"),
        *(
            (name, None)
            for name in (
                "20190314.jpg",
                "DSC_20010203.jpg",
                "shutterstock_20100512.jpg",
                "20100512_ab12cd34ef_o.jpg",
                "000020190314.jpg",
                "1999.03.14.tif",
                "IMG_20190230_150926.jpg",
                "2019-00-00.jpg",
                "2098-03-14.jpg",
                "2019-03.jpg",
            )
        ),
    ],
)
def test_a_full_date_in_a_name_counts_and_a_counter_does_not(name, taken):
    assert facts(name=name).get("taken") == taken


def test_each_lesser_date_stands_in_for_a_missing_one():
    name, exif = "2001-02-03.jpg", exif_of()
    assert dated(name=name) == ("2001-02-03", "name", False)
    exif[0x0132] = "2003:08:09 14:00:00"
    assert dated(jpeg(1, exif=exif), name=name) == ("2003-08-09T14:00:00", "modified", False)
    exif.get_ifd(0x8825).update({7: (12, 0, 0), 29: "2003:08:09"})
    assert dated(jpeg(1, exif=exif)) == ("2003-08-09T14:00:00", "modified", False)
    exif.get_ifd(0x8825)[29] = "2002:01:01"
    assert dated(jpeg(1, exif=exif)) == ("2002-01-01T12:00:00", "gps", True)
    assert "taken" not in read_metadata(jpeg(1, exif=exif)), "it would tell copies apart"
    for written in ("2018:04:07 09:30:00", "Sat, 07 Apr 2018 09:30:00 +0200", "2018-04-07T09:30"):
        for add in (PngInfo.add_text, PngInfo.add_itxt):
            for packed in (False, True):
                add(info := PngInfo(), "Creation Time", written, zip=packed)
                png = encoded(scene(1), "PNG", pnginfo=info)
                assert dated(png) == ("2018-04-07T09:30:00", "png", False)


def test_a_time_in_utc_gives_way_to_its_local_time_but_not_to_a_wrong_one():
    camera, local = shot(1, "2018:12:31 23:30:00"), ("2018-12-31T23:30:00", "metadata", False)
    assert dated(camera, read_xmp(xmp(exif_DateTimeOriginal="2019-01-01T08:30:00Z"))) == local
    assert dated(camera, takeout(1546331400)) == local
    assert dated(None, takeout(1546331400), name="IMG_20181231_233000.jpg")[0] == local[0]
    assert dated(camera, takeout(-315619200)) == ("1960-01-01T00:00:00", "takeout", True)
    corrected = read_xmp(xmp(exif_DateTimeOriginal="2019-01-01T08:30:00+01:00"))
    assert dated(camera, corrected) == ("2019-01-01T08:30:00", "sidecar", False)


def test_takeouts_blanks_erase_nothing_and_other_json_says_nothing():
    blank = takeout(0, description="", geoData={"latitude": 0, "longitude": 0})
    assert facts(shot(1, "2008:10:22 16:28:39", gps=ROME), blank)["place"] == "Rome, Lazio, Italy"
    for data in (b"", b"[1]", b"{", b'{"title": "An album"}', b'{"photoTakenTime": 3}', b"\xff"):
        assert read_takeout(data) == {}


@pytest.mark.parametrize(
    ("latitude", "longitude", "place"),
    [
        (48.85, 2.29, "Paris, Île-de-France, France"),
        (48.80, 2.12, "Versailles, Île-de-France, France"),
        (47.96, -91.56, "Ely, Minnesota, United States"),
        (-33.857, 151.215, "Sydney, New South Wales, Australia"),
        (-22.95, -43.21, "Rio de Janeiro, Brazil"),
        (37.57, 126.98, "Seoul, South Korea"),
        (-45.0, -130.0, None),
    ],
)
def test_positions_are_right_and_named_in_every_hemisphere(latitude, longitude, place):
    sides = "SN"[latitude > 0], "WE"[longitude > 0]
    signed = {"exif_GPSLatitude": latitude, "exif_GPSLongitude": longitude}
    as_apple = {name: abs(value) for name, value in signed.items()}
    as_apple |= {f"{name}Ref": side for name, side in zip(signed, sides, strict=True)}
    for attributes in (signed, as_apple, as_apple | signed):
        found = facts(None, read_xmp(xmp(**attributes)))
        assert (found["position"], found.get("place")) == ([latitude, longitude], place)


def test_a_stated_place_wins_and_is_completed_where_it_agrees():
    def place(**attributes):
        return facts(shot(1, gps=ROME), read_xmp(xmp(**attributes)))["place"]

    assert place(photoshop_City="Roma", photoshop_Country="Italia") == "Roma, Italia"
    assert place(photoshop_Country="Italy") == "Rome, Lazio, Italy"


@pytest.mark.parametrize("start", [b"\n", b"\xef\xbb\xbf<?xml version='1.0'?>\n<!-- a -->\n"])
def test_a_sidecar_may_start_with_anything_that_xml_allows(start):
    assert read_xmp(start + xmp("Dusk")) == {"title": "Dusk"}


def test_every_kind_of_caption_keyword_and_name_is_read(tmp_path):
    arguments = [
        "ImageDescription=Mill",
        "UserComment=Glück",
        "XPComment=灯台",
        "XPSubject=Regatta",
        "XPKeywords=Самара;熊猫",
        "Subject=Heron",
        "HierarchicalSubject=Animals|Birds|Heron",
        "TagsList=Norway/Bergen",
        "IPTC:Keywords=Old",
        "PersonInImage=Ada",
        "RegionName=Bo",
        "RegionPersonDisplayName=Cy",
    ]
    found = facts(tagged(tmp_path, jpeg(1), *(f"-{each}" for each in arguments)))
    assert found["caption"].split() == ["Mill", "Regatta", "灯台", "Glück"]
    assert found["keywords"] == [
        "Heron",
        "Old",
        "Самара",
        "熊猫",
        "Animals",
        "Birds",
        "Norway",
        "Bergen",
    ]
    assert sorted(found["people"]) == ["Ada", "Bo", "Cy"]
    many = [f"word{n}" for n in range(3000)]
    assert read_xmp(xmp(keywords=many))["keywords"] == many


@pytest.mark.parametrize(
    "text", ["OLYMPUS DIGITAL CAMERA  ", "SONY DSC", "DCIM\\100GOPRO\\G1.JPG", "cof", "Acme", " "]
)
def test_a_cameras_boilerplate_is_no_caption(text):
    (exif := exif_of(make="Acme"))[0x010E] = text
    assert "caption" not in facts(jpeg(1, exif=exif))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((each, "cp1252") for each in ("Genève", "Tromsø", "©2004", "Noël", "naïve")),
        ("Kraków i Łódź", "cp1250"),
        ("Байкал", "cp1251"),
        ("北京长城", "gbk"),
        ("東京タワー", "cp932"),
    ],
)
def test_old_iptc_is_read_in_its_code_page(text, encoding):
    assert facts(with_iptc(jpeg(1), (120, text.encode(encoding))))["caption"] == text


@pytest.mark.parametrize("format", ["HEIF", "AVIF"])
def test_tags_that_exiftool_added_to_a_heif_file_are_read(tmp_path, format):
    arguments = "-DateTimeOriginal=2018:12:31 23:30:00", "-XMP:Title=Dusk"
    suffix = {"HEIF": ".heic", "AVIF": ".avif"}[format]
    data = tagged(tmp_path, encoded(scene(1), format), *arguments, suffix=suffix)
    assert read_metadata(data) == {"taken": "2018-12-31T23:30:00", "title": "Dusk"}
    assert {"a date", "a title"} <= {kind for kind, _ in authored_tags(data, None)}


@pytest.mark.parametrize(
    "text", ["Tri-X, filter: orange; the lake", "My first digital camera", "42", "❤️"]
)
def test_a_persons_odd_caption_is_kept(text):
    (exif := exif_of())[0x010E] = text.encode()
    assert (
        facts(jpeg(1, exif=exif))["caption"]
        == facts(None, takeout(1, description=text))["caption"]
        == text
    )
