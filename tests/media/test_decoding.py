import io
import struct
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageDraw, ImageOps

from lookalike.errors import (
    InvalidInputError,
    LookalikeError,
    TooLargeError,
    UnreadablePictureError,
)
from lookalike.media import decode, preview, thumbnail
from lookalike.pictures import Box, Selection
from tests.support import needs
from tests.support.drawing import encoded, jpeg, scene
from tests.support.formats import difference


@pytest.mark.parametrize(
    ("format", "mode", "options"),
    [
        ("JPEG", "RGB", {"progressive": True, "quality": 95}),
        ("JPEG", "CMYK", {"quality": 95}),
        ("MPO", "RGB", {"save_all": True, "append_images": [scene(9)], "quality": 95}),
        ("PNG", "RGBA", {"save_all": True, "append_images": [scene(9).convert("RGBA")]}),
        ("WEBP", "RGB", {"save_all": True, "append_images": [scene(9)], "quality": 95}),
        ("GIF", "RGB", {"save_all": True, "append_images": [scene(9)]}),
        ("TIFF", "RGB", {"save_all": True, "append_images": [scene(9)], "compression": "tiff_lzw"}),
        ("BMP", "RGB", {}),
        ("PPM", "RGB", {}),
        ("HEIF", "RGB", {"quality": 90}),
        ("AVIF", "RGB", {"quality": 90}),
    ],
)
def test_every_format_gives_its_first_frame(format, mode, options):
    assert difference(decode(encoded(scene(1).convert(mode), format, **options)).rgb, scene(1)) < 9


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_applied(format, orientation):
    (exif := Image.Exif())[0x0112] = orientation
    tagged = scene(1)
    tagged.info["exif"] = exif.tobytes()
    upright = ImageOps.exif_transpose(tagged)
    picture = decode(encoded(scene(1), format, exif=exif))
    assert difference(picture.rgb, upright) < 6
    assert picture.full_size == upright.size


def test_real_orientation_samples_all_load_upright():
    files = sorted(needs.data_set("formats/exif-orientation").glob("Landscape_*.jpg"))
    first, *others = (decode(file.read_bytes()).rgb for file in files)
    assert len(others) >= 7
    assert max(difference(first, other) for other in others) < 4


def test_colour_profiles_are_applied():
    files = [
        *needs.data_set("formats/wide-gamut").glob("*.[jp][pn]g"),
        *needs.data_set("formats/phone").glob("*.jpg"),
    ]
    changes = []
    for file in files:
        with Image.open(file) as image:
            if "icc_profile" not in image.info or image.mode != "RGB":
                continue
            profile = ImageCms.ImageCmsProfile(io.BytesIO(image.info["icc_profile"]))
            ours = decode(file.read_bytes()).rgb
            raw = ImageOps.exif_transpose(image).resize(ours.shape[1::-1], Image.Resampling.HAMMING)
            expected = ImageCms.profileToProfile(raw, profile, ImageCms.createProfile("sRGB"))
        assert difference(ours, expected) < 3, file
        changes.append(difference(raw, expected))
    assert max(changes) > 3


@pytest.mark.parametrize("ink", [0, 255])
def test_drawings_on_transparency_stay_visible_and_different(ink):
    def drawing(shape):
        image = Image.new("RGBA", (64, 64), (ink, ink, ink, 0))
        getattr(ImageDraw.Draw(image), shape)((10, 10, 54, 54), fill=(ink, ink, ink, 255))
        return decode(encoded(image))

    disc, square = drawing("ellipse"), drawing("rectangle")
    assert (disc.rgb[32, 32, 0], disc.rgb[0, 0, 0]) == (ink, 255 - ink)
    assert difference(disc.rgb, square.rgb) > 10


def test_a_pale_drawing_is_laid_on_white_as_its_jpeg_would_be():
    image = Image.new("RGBA", (64, 64))
    image.paste((200, 225, 255, 255), (10, 10, 54, 54))
    assert (decode(encoded(image)).rgb[0, 0] == 255).all()


def test_colour_under_transparency_does_not_show():
    def hiding(seed):
        image = scene(seed).convert("RGBA")
        image.putalpha(0)
        image.paste((200, 0, 0, 255), (10, 10, 40, 40))
        return decode(encoded(image)).rgb

    assert np.array_equal(hiding(1), hiding(2))


@pytest.mark.parametrize("format", ["PNG", "TIFF", "PPM"])
@pytest.mark.parametrize("white", [2**10 - 1, 2**12 - 1, 2**16 - 1])
def test_a_deep_scan_turns_neither_white_nor_black(format, white):
    grey = np.asarray(scene(1).convert("L"))
    deep = Image.fromarray((grey / 255 * white).round().astype(np.uint16))
    assert difference(decode(encoded(deep, format)).rgb[..., 0], grey) < 1


@pytest.mark.parametrize("extension", [".png", ".tif"])
@pytest.mark.parametrize("white", [2**10 - 1, 2**12 - 1, 2**16 - 1])
def test_a_deep_colour_scan_does_not_turn_black(extension, white):
    deep = (np.asarray(scene(1))[..., ::-1] / 255 * white).round().astype(np.uint16)
    assert difference(decode(cv2.imencode(extension, deep)[1].tobytes()).rgb, scene(1)) < 1


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"", "empty"), (b"<html>" * 20, "Not a picture"), (jpeg(1)[:900], "truncated")],
    ids=["empty", "text", "truncated"],
)
def test_an_unreadable_file_says_why(data, cause):
    with pytest.raises(UnreadablePictureError, match=cause):
        decode(data)


@pytest.mark.parametrize("side", [16_000, 60_000])
@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_too_many_pixels_are_refused_from_the_header(side):
    png = encoded(scene(1))
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    with pytest.raises(TooLargeError, match="250 megapixels"):
        decode(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])


@pytest.mark.filterwarnings("ignore")
@given(
    st.sampled_from(["JPEG", "PNG", "GIF", "TIFF", "WEBP", "BMP"]),
    st.integers(0, 300),
    st.binary(min_size=1, max_size=2),
)
def test_damage_gives_pixels_or_a_message(format, at, junk):
    data = encoded(scene(1), format)
    try:
        outcome = decode(data[:at] + junk + data[at + len(junk) :]).rgb.shape[2] == 3
    except LookalikeError as error:
        outcome = str(error)
    assert outcome


def test_a_crop_is_cut_from_the_full_resolution():
    large = scene(1, (4000, 3000))
    large.paste(scene(2, (200, 150)), (2000, 1500))
    crop = decode(encoded(large, "JPEG", quality=95), Selection(Box(0.5, 0.5, 0.55, 0.55)))
    assert difference(crop.rgb, scene(2, (200, 150))) < 3


@pytest.mark.parametrize("text", ["1,2", "a,b,c,d", "0.5,0,0.5,1", "0,0,2,1", "nan,0,1,1"])
def test_a_senseless_box_is_refused(text):
    with pytest.raises(InvalidInputError):
        Box.parse(text)


def test_ignoring_everything_is_refused():
    with pytest.raises(InvalidInputError, match="whole query"):
        decode(jpeg(1), Selection(Box(0.2, 0.2, 0.4, 0.4), (Box(0, 0, 0.5, 0.5),)))


def test_previews_carry_no_metadata():
    (exif := Image.Exif())[0x013B] = "Somebody"
    data = jpeg(1, exif=exif, comment=b"Somebody")
    assert b"Somebody" in data
    assert b"Somebody" not in preview(data) + thumbnail(decode(data))
