"""Each format, in the forms that real programs write."""

import io
import struct
import zlib

import cv2
import imagecodecs
import numpy as np
import pytest
import rawpy
import tifffile
from PIL import Image, ImageOps
from psd_tools import PSDImage

from lookalike.errors import TooLargeError, UnreadablePictureError
from lookalike.media import decode
from lookalike.media.decoders import jpeg_xl, raw
from lookalike.media.decoders.raw_length import stated_length
from lookalike.pictures import Box, Selection
from tests.support import needs
from tests.support.drawing import encoded, scene
from tests.support.formats import (
    difference,
    dng,
    linear,
    mrw,
    orf,
    photoshop_shape,
    png_with,
    raf,
    rw2,
    tiff,
)

SCENE = scene(1, (240, 160))
RGB = np.asarray(SCENE)
GREY = RGB[..., 1]
OPAQUE = np.full_like(GREY, 255)
GRAINY = Image.fromarray((RGB * 0.8 + np.random.default_rng(0).random(RGB.shape) * 50).astype("u1"))


def deep(levels, white=2**16 - 1):
    return (levels / 255 * white).round().astype(np.uint16)


def upright(image, orientation):
    (exif := Image.Exif())[0x0112] = orientation
    (tagged := image.copy()).info["exif"] = exif.tobytes()
    return ImageOps.exif_transpose(tagged)


@pytest.mark.parametrize(
    ("levels", "options"),
    [
        (np.moveaxis(deep(RGB), 2, 0), {"planarconfig": "separate"}),
        (np.moveaxis(deep(RGB), 2, 0), {"planarconfig": "separate", "byteorder": ">"}),
        (RGB, {"bigtiff": True, "byteorder": ">", "tile": (32, 32)}),
        (deep(RGB), {"compression": "zstd", "predictor": True}),
        (deep(RGB), {"compression": "lzw"}),
        (np.dstack([deep(RGB, 4095), deep(OPAQUE)]), {"extrasamples": ["unassalpha"]}),
        (deep(np.dstack([RGB, OPAQUE]), 4095), {"extrasamples": ["unassalpha"]}),
        (np.dstack([RGB, GREY // 9]), {"extrasamples": ["unspecified"]}),
        (RGB.astype(np.uint32) * 0x01010101, {}),
        ((RGB / 255).astype(np.float16), {}),
        ((RGB / 255).astype(np.float32), {}),
        (RGB.astype(np.float32), {}),
        (
            np.dstack([255 - RGB, 0 * GREY, OPAQUE]),
            {"photometric": "separated", "extrasamples": [2]},
        ),
        (deep(np.dstack([255 - RGB, 0 * GREY])), {"photometric": "separated"}),
    ],
)
def test_colour_tiffs(levels, options):
    picture = decode(tiff(levels, **{"photometric": "rgb"} | options))
    assert difference(picture.rgb, RGB) < 1
    assert picture.full_size == SCENE.size


@pytest.mark.parametrize(
    ("levels", "options"),
    [
        (deep(255 - GREY), {"photometric": "miniswhite"}),
        (deep(255 - GREY, 4095), {"photometric": "miniswhite", "compression": "zlib"}),
        (255 - GREY, {"photometric": "miniswhite"}),
        (deep(np.dstack([GREY, OPAQUE])), {"photometric": "minisblack", "extrasamples": [2]}),
        (deep(GREY), {"extratags": [(271, "s", 0, "A scanner")]}),
    ],
)
def test_grey_tiffs(levels, options):
    assert difference(decode(tiff(levels, **options)).rgb[..., 0], GREY) < 1


CONTAINERS = [
    {},
    {"byteorder": ">", "bigtiff": True},
    {"byteorder": ">", "bigtiff": True, "tile": (64, 64)},
]
YCBCR = np.asarray(SCENE.convert("YCbCr"))


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize(
    ("depth", "scale"), [(1, 257), (4, 257), (6, 256), (8, 1), (12, 257), (16, 257)]
)
def test_a_palette_tiff_of_any_depth(depth, scale, container):
    random = np.random.default_rng(0)
    palette = random.integers(256, size=(2**8 if depth <= 8 else 2**16, 3), dtype=np.uint16)
    indices = random.integers(2**depth, size=(70, 90), dtype="u1" if depth <= 8 else "u2")
    # tifffile swaps bytes before it packs bits, though packed bits have no byte order.
    stored = indices.byteswap() if depth == 12 and container else indices
    options = {"photometric": "palette", "colormap": palette.T * scale, "bitspersample": depth}
    assert difference(decode(tiff(stored, **options, **container)).rgb, palette[indices]) == 0


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("depth", [1, 2, 4, 6])
def test_a_grey_tiff_of_few_bits(depth, container):
    levels = GREY > 127 if depth == 1 else GREY >> 8 - depth
    picture = decode(tiff(levels, photometric="miniswhite", bitspersample=depth, **container))
    assert difference(picture.rgb[..., 0], 255 - levels / (2**depth - 1) * 255) < 0.5


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize(
    ("levels", "photometric", "options"),
    [
        (RGB, "rgb", {"compression": "jpeg", "subsampling": (2, 2)}),
        (RGB, "rgb", {"compression": "jpeg", "compressionargs": {"outcolorspace": "rgb"}}),
        (np.moveaxis(RGB, 2, 0), "rgb", {"compression": "jpeg", "planarconfig": 2}),
        (np.dstack([255 - RGB, 0 * GREY]), "separated", {"compression": "jpeg"}),
        (np.moveaxis(YCBCR, 2, 0), "ycbcr", {"compression": "jpeg", "planarconfig": 2}),
        (np.moveaxis(YCBCR, 2, 0), "ycbcr", {"planarconfig": 2}),
        (YCBCR, "ycbcr", {"compression": "lzw"}),
        (deep(YCBCR), "ycbcr", {}),
    ],
)
def test_jpeg_and_ycbcr_tiffs(levels, photometric, options, container):
    data = tiff(levels, photometric=photometric, **options, **container)
    assert difference(decode(data).rgb, RGB) < 2
    with pytest.raises(UnreadablePictureError, match="truncated"):
        decode(data[: len(data) * 2 // 3])


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_ycbcr_tiff_is_turned_once(orientation):
    data = tiff(YCBCR, photometric="ycbcr", extratags=[(274, "H", 1, orientation)])
    assert difference(decode(data).rgb, upright(SCENE, orientation)) < 2


@pytest.mark.parametrize("subifds", [None, 1])
@pytest.mark.parametrize("compression", [None, "jpeg"])
def test_a_tiffs_thumbnail_is_not_taken_for_its_picture(compression, subifds):
    with tifffile.TiffWriter(buffer := io.BytesIO()) as file:
        file.write(
            RGB[::5, ::5], subfiletype=1, subifds=subifds, extratags=[(271, "s", 0, "A scanner")]
        )
        file.write(RGB, compression=compression)
    assert decode(buffer.getvalue()).full_size == SCENE.size


def test_a_few_highlights_do_not_darken_a_float_picture():
    (light := (RGB / 255).astype(np.float32))[:4, :4] = 30
    assert difference(decode(tiff(light, photometric="rgb")).rgb, RGB) < 1


def test_premultiplied_alpha_is_divided_out():
    levels = np.dstack([RGB // 2, OPAQUE // 2])
    picture = decode(tiff(levels, photometric="rgb", extrasamples=["assocalpha"]))
    assert difference(picture.rgb, RGB / 2 + 128) < 2


@pytest.mark.parametrize("orientation", [3, 6, 7])
@pytest.mark.parametrize("mode", ["P", "RGB"])
@pytest.mark.parametrize("compression", ["raw", "tiff_lzw"])
def test_a_tiff_is_turned_once(orientation, mode, compression):
    image = SCENE.convert(mode)
    picture = decode(encoded(image, "TIFF", compression=compression, tiffinfo={274: orientation}))
    expected = upright(image.convert("RGB"), orientation)
    assert (difference(picture.rgb, expected), picture.full_size) == (0, expected.size)


@pytest.mark.parametrize(("stated", "used"), [(65535, 4095), (4095, 4095), (1000, 1000), (99, 99)])
def test_a_ppm_of_any_depth(stated, used):
    levels = deep(RGB, used).astype(">u2" if stated > 255 else "u1")
    header = b"P6\n# A comment, 1 2 3\n240 160\n%d\n" % stated
    assert difference(decode(header + levels.tobytes()).rgb, RGB) < 1


def photoshop(image):
    PSDImage.frompil(image).save(buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.mark.parametrize("mode", ["RGB", "CMYK"])
@pytest.mark.parametrize("stroke", [None, (0, 0, 255)])
def test_photoshops_shapes_are_drawn_if_there_is_no_merged_picture(stroke, mode):
    corners = [(20, 10), (60, 10), (60, 50), (20, 50)]
    expected = np.full((60, 80, 3), 255)
    if stroke:
        expected[7:53, 17:63], expected[13:47, 23:57] = stroke, (255, 0, 0)
    else:
        expected[10:50, 20:60] = 255, 0, 0
    data = photoshop_shape((80, 60), corners, (255, 0, 0), stroke, 6, mode)
    assert difference(decode(data).rgb, expected) < 1


NEWER_FORMATS = {
    "jxl": lambda: imagecodecs.jpegxl_encode(RGB, lossless=True, effort=1),
    "jxl 16": lambda: imagecodecs.jpegxl_encode(deep(255 * linear(RGB)), lossless=True, effort=1),
    "jxl of a jpeg": lambda: imagecodecs.jpegxl_encode_jpeg(
        encoded(SCENE, "JPEG", quality=100, subsampling=0)
    ),
    "jp2": lambda: encoded(SCENE, "JPEG2000"),
    "j2k": lambda: encoded(SCENE, "JPEG2000", no_jp2=True),
    "jp2 16": lambda: imagecodecs.jpeg2k_encode(deep(RGB), reversible=True),
    "jp2 12": lambda: imagecodecs.jpeg2k_encode(deep(RGB, 4095), bitspersample=12, reversible=True),
    "psd": lambda: photoshop(SCENE),
    "png 12 with alpha": lambda: imagecodecs.png_encode(deep(np.dstack([RGB, OPAQUE]), 4095)),
}


@pytest.mark.parametrize("name", NEWER_FORMATS)
def test_newer_formats_are_read_whole_and_refused_in_half(name):
    data = bytes(NEWER_FORMATS[name]())
    assert difference(decode(data).rgb, RGB) < 2
    cropped = decode(data, Selection(Box(0, 0, 0.5, 1), (Box(0, 0, 0.1, 0.1),)))
    assert difference(cropped.rgb[16:], RGB[16:, :120]) < 2
    with pytest.raises(UnreadablePictureError, match="truncated"):
        decode(data[: len(data) // 2])


@pytest.mark.parametrize("is_animated", [False, True])
@pytest.mark.parametrize("has_alpha", [False, True])
@pytest.mark.parametrize("colours", [1, 3])
@pytest.mark.parametrize(
    ("type", "depth"), [("u1", 6), ("u1", 8), ("u2", 12), ("u2", 16), ("f2", None), ("f4", None)]
)
def test_jpeg_xl_of_any_depth_and_layout_gives_its_first_frame(
    type, depth, colours, has_alpha, is_animated
):
    shown = RGB[::4, ::4, :colours] * 0.8
    opacity = np.broadcast_to(np.linspace(0.2, 1, 60)[:, None], (40, 60, 1))
    # The encoder labels all but bytes as linear light, so this checks the profile too.
    levels = np.dstack([shown / 255 if type == "u1" else linear(shown), *[opacity] * has_alpha])
    levels = ((levels * (2**depth - 1)).round() if depth else levels).astype(type)
    frames = np.stack([levels, levels[::-1, ::-1]]) if is_animated else levels
    data = imagecodecs.jpegxl_encode(frames, lossless=True, effort=1, bitspersample=depth)
    expected = shown * opacity + 255 * (1 - opacity) if has_alpha else shown
    assert difference(decode(data).rgb, expected) < 2


@pytest.mark.parametrize("levels", [GREY, RGB], ids=["grey", "colour"])
def test_a_jpeg_xl_that_uses_only_its_low_bits_is_stretched(levels):
    data = imagecodecs.jpegxl_encode(deep(255 * linear(levels), 4095), lossless=True, effort=1)
    assert difference(decode(data).rgb, np.atleast_3d(levels)) < 1.5


def test_a_jpeg_xls_other_channels_are_ignored():
    planes = np.stack([GREY, 255 - GREY, 0 * GREY])
    data = imagecodecs.jpegxl_encode(
        np.stack([planes, planes[::-1]]), lossless=True, effort=1, planar=True, photometric="gray"
    )
    assert difference(decode(data).rgb[..., 0], GREY) == 0


def test_a_jpeg_xls_premultiplied_alpha_is_divided_out():
    data = (needs.data_set("more-formats") / "jxl/alpha_premultiplied.jxl").read_bytes()
    stored = imagecodecs.jpegxl_decode(data) / 4095
    on_white = 255 * (stored[..., :3] + 1 - stored[..., 3:])
    assert difference(decode(data, side=1024).rgb, on_white) < 1.5


def test_white_stays_white_in_deep_jpeg_2000():
    data = imagecodecs.jpeg2k_encode(np.full((8, 8, 3), 2**16 - 1, np.uint16), reversible=True)
    assert (decode(data).rgb == 255).all()


@pytest.mark.parametrize("size", [(400, 300), (401, 303), (406, 299), (407, 301)])
@pytest.mark.parametrize("resolutions", [1, 2, 6])
def test_jpeg_2000_is_reduced_only_as_far_as_it_can_be(size, resolutions):
    picture = decode(encoded(scene(1, size), "JPEG2000", num_resolutions=resolutions), side=48)
    assert picture.full_size == size
    assert difference(picture.rgb, scene(1, size).resize(picture.rgb.shape[1::-1])) < 12


@pytest.mark.parametrize("size", [(8, 8), (64, 48), (300, 200), (257, 9), (9000, 3), (3, 600)])
@pytest.mark.parametrize("in_boxes", [False, True])
def test_a_jpeg_xl_is_measured_before_it_is_decoded(size, in_boxes, monkeypatch):
    data = imagecodecs.jpegxl_encode(np.zeros(size[::-1], "u1"), effort=1, usecontainer=in_boxes)
    monkeypatch.setattr("lookalike.media.decoders.base.MAX_PIXELS", size[0] * size[1])
    assert decode(data).full_size == size
    monkeypatch.setattr("lookalike.media.decoders.base.MAX_PIXELS", size[0] * size[1] - 1)
    monkeypatch.delattr(jpeg_xl, "pillow_jxl")
    with pytest.raises(TooLargeError):
        decode(data)


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
def test_a_jpeg_may_lack_its_very_end_and_no_more(mode, options):
    data = encoded(GRAINY.convert(mode), "JPEG", quality=90, **options)
    whole, trailer = decode(data).rgb, b"\xff\xe4" + np.random.default_rng(0).bytes(5000) + b"SEFT"
    for sound in (data[:-2], data[:-2] + trailer, data + trailer, data[:-2] + bytes(999)):
        assert difference(decode(sound).rgb, whole) < 0.1
    assert difference(decode(data[:-100]).rgb, whole) < 2
    third = data[: len(data) // 3]
    for cut in (data[: len(data) // 5], third, third + trailer, third + bytes(len(data))):
        with pytest.raises(UnreadablePictureError, match="truncated"):
            decode(cut)


@pytest.mark.parametrize(
    ("kind", "body", "is_damaged"),
    [
        (b"tEXt", b"Comment\0words", True),
        (b"iCCP", b"name\0\0" + zlib.compress(b"rubbish"), True),
        (b"iCCP", b"name\0\0" + zlib.compress(bytes(3 * 2**20)), False),
        (b"zTXt", b"History\0\0" + zlib.compress(bytes(2**20)) * 2, False),
        (b"pHYs", b"short", False),
    ],
    ids=["comment", "profile", "large profile", "history", "malformed"],
)
def test_metadata_cannot_spoil_a_png(kind, body, is_damaged):
    assert difference(decode(png_with(SCENE, kind, body, is_damaged=is_damaged)).rgb, RGB) == 0


def as_stated(primaries, transfer):
    """The scene in other primaries and on another curve, by the standards' forward formulas."""
    from_srgb = {
        9: [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]],
        12: [[0.8225, 0.1774, 0], [0.0332, 0.9669, 0], [0.0171, 0.0724, 0.9108]],
    }
    light = linear(RGB) @ np.transpose(from_srgb[primaries])
    if transfer == 16:
        power = (light * 203 / 10_000) ** (2610 / 16384)
        signal = ((3424 + 2413 * 32 * power) / (4096 + 2392 * 32 * power)) ** (2523 / 32)
    elif transfer == 18:
        shown = light * 0.203
        seen = shown * ((shown @ [0.2627, 0.678, 0.0593])[..., None] + 1e-9) ** (-1 / 6)
        upper = 0.17883277 * np.log(np.maximum(12 * seen - 0.28466892, 1e-9)) + 0.55991073
        signal = np.where(seen <= 1 / 12, np.sqrt(3 * seen), upper)
    else:
        signal = np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return Image.fromarray((255 * signal.clip(0, 1)).round().astype(np.uint8))


@pytest.mark.parametrize("format", ["HEIF", "AVIF", "PNG"])
@pytest.mark.parametrize(("primaries", "transfer"), [(9, 16), (9, 18), (12, 16), (9, 13), (12, 13)])
def test_colours_stated_by_cicp(format, primaries, transfer):
    stored = as_stated(primaries, transfer)
    if format == "PNG":
        data = png_with(stored, b"cICP", bytes([primaries, transfer, 0, 1]))
    elif format == "HEIF":
        codes = {"color_primaries": primaries, "transfer_characteristics": transfer}
        data = encoded(stored, format, quality=95, chroma=444, **codes)
    else:
        data = imagecodecs.avif_encode(
            np.asarray(stored), 95, speed=10, primaries=primaries, transfer=transfer
        )
    assert difference(decode(data).rgb, RGB) < min(4.5, difference(stored, RGB) / 2)


@pytest.mark.parametrize("orientation", [1, 3, 6, 8])
@pytest.mark.parametrize("thumbnail", [None, SCENE.resize((48, 32))])
def test_a_raw_file_is_developed_upright_at_its_true_size(orientation, thumbnail):
    picture, expected = decode(dng(SCENE, thumbnail, orientation)), upright(SCENE, orientation)
    assert picture.full_size == expected.size
    assert difference(picture.rgb, expected) < 12


def test_a_raw_files_preview_serves_while_it_is_large_enough():
    data = dng(SCENE, preview := scene(2, (120, 80)), orientation=6)
    small = decode(data, side=120)
    assert (difference(small.rgb, upright(preview, 6)), small.full_size) == (0, (160, 240))
    assert difference(decode(data, side=240).rgb, upright(SCENE, 6)) < 12
    with pytest.raises(UnreadablePictureError, match="truncated"):
        decode(data[: len(data) // 2], side=120)


def test_a_raw_file_is_developed_if_rawpy_cannot_give_its_preview(monkeypatch):
    class WithHevcPreview(rawpy.RawPy):
        def extract_thumb(self):
            raise NotImplementedError("thumb type: 4")  # As for Canon's HDR CR3 files.

    monkeypatch.setattr(rawpy, "RawPy", WithHevcPreview)
    assert difference(decode(dng(SCENE, scene(2, (240, 160)))).rgb, RGB) < 12


RAW_FORMATS = {
    "rw2": lambda: rw2(SCENE),
    "rw2 with a preview": lambda: rw2(SCENE, SCENE),
    "raf with a preview": lambda: raf(SCENE, SCENE),
    "orf": lambda: orf(SCENE),
    "mrw": lambda: mrw(SCENE),
    "dng with a preview": lambda: dng(SCENE, SCENE),
}


@pytest.mark.parametrize("name", RAW_FORMATS)
def test_a_raw_file_is_read_whole_and_refused_if_cut_short(name):
    data = RAW_FORMATS[name]()
    for sound in (data, data + b"A trailer"):  # Each maker's colours differ a little from sRGB.
        assert np.corrcoef(decode(sound).rgb.ravel(), RGB.ravel())[0, 1] > 0.85
    for share in (0.3, 0.6, 0.92):
        with pytest.raises(UnreadablePictureError, match=r"RAW file .* truncated"):
            decode(data[: int(share * len(data))])


@pytest.mark.parametrize("name", [name for name in RAW_FORMATS if "preview" in name])
def test_a_whole_raw_file_with_a_preview_is_not_unpacked(name, monkeypatch):
    monkeypatch.delattr(raw, "_sensor_data")
    assert difference(decode(RAW_FORMATS[name]()).rgb, RGB) < 4


def test_a_raw_file_that_overstates_its_length_is_read():
    with tifffile.TiffFile(buffer := io.BytesIO(dng(SCENE))) as file:
        counts = file.pages.first.tags["StripByteCounts"]
        counts.overwrite([count + 999 for count in counts.value])
    assert stated_length(data := buffer.getvalue()) > len(data)
    assert difference(decode(data).rgb, RGB) < 12


@pytest.mark.parametrize(
    "mdat", [struct.pack(">I4s8x", 116, b"mdat"), struct.pack(">I4sQ", 1, b"mdat", 116)]
)
def test_a_cr3_states_its_length(mdat):
    data = b"\0\0\0\x0cftypcrx " + b"\0\0\0\x08moov" + mdat + bytes(100)
    assert [stated_length(data[:end]) for end in (136, 50, 22)] == [136, 136, None]


@pytest.mark.parametrize(
    "data",
    [
        b"BMW parts list, second edition, with prices",
        b"P1 is the first of our priorities",
        b"\0\0\0\x18ftypM4A " + bytes(40),
        b"%!PS-Adobe-3.0" + bytes(40),
        imagecodecs.jpeg8_encode(deep(RGB, 4095), bitspersample=12),
        tiff(GREY).replace(
            struct.pack("<HHIH", 259, 3, 1, 1), struct.pack("<HHIH", 259, 3, 1, 34661)
        ),
    ],
    ids=["BM", "P1", "sound", "PostScript", "12-bit JPEG", "JBIG"],
)
def test_a_sound_file_that_is_not_read_is_never_called_damaged(data):
    with pytest.raises(UnreadablePictureError, match=r"Not a picture|doesn't read"):
        decode(data)


REPORTED = {
    "raw-thumbnail": {"bus.dng": 310, "horses.dng": 712},
    "raw-called-damaged": {"bus.dng": 311, "flower.dng": 610},
    "jpeg-panorama-trailer": {"with-video.jpg": 160},
    "jpeg-cut-short": {"last-100-bytes.jpg": 331, "progressive-90-percent.jpg": 721},
    "png-large-metadata": {"edit-history.png": 341, "large-profile.png": 621},
    "tiff-layouts": {"float-rgb.tif": 350, "cmyk-with-alpha.tif": 630},
    "hdr": {"bus-pq.heic": 360, "flower-pq.avif": 640},
    "other-formats": {"bus.jxl": 380, "from-jpeg.jxl": 650, "flower.j2k": 651, "bus.psd": 382},
}


def test_reported_files_show_their_pictures():
    def small(path):
        return cv2.resize(decode(path.read_bytes()).rgb, (48, 32), interpolation=cv2.INTER_AREA)

    for folder, files in REPORTED.items():
        for name, number in files.items():
            source = needs.data_set("wang/image.orig") / f"{number}.jpg"
            read = small(needs.data_set(f"reported/{folder}") / name)
            assert difference(read, small(source)) < 8, name


def test_real_files_of_the_newer_formats():
    folder = needs.data_set("more-formats")
    files = [
        file for kind in ("raw", "jxl", "jp2", "psd", "hdr") for file in folder.glob(f"{kind}/*")
    ]
    read = {file.name: decode(file.read_bytes()) for file in files}
    assert read["colorchart.dng"].full_size == (1734, 1156)
    for one, other, tolerance in [
        ("orientation6.psd", "orientation6.jxl", 3),
        ("16bit-rle.psd", "8bit-photoshop.psb", 3),
        ("seine_hdr_rec2020.avif", "seine_sdr_gainmap_srgb.avif", 20),
    ]:
        assert difference(read[one].rgb, read[other].rgb) < tolerance, one
    for file in folder.glob("raw-cut-short/*"):
        with pytest.raises(UnreadablePictureError, match="RAW"):
            decode(file.read_bytes(), side=100)


def test_the_reported_rw2_is_cut_short():
    with pytest.raises(UnreadablePictureError, match=r"RAW file .* truncated"):
        decode((needs.data_set("reported-2/raw") / "Panasonic.rw2").read_bytes())
