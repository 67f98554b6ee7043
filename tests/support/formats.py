"""Writers of the files that Pillow can't make."""

import io
import struct
import zlib

import numpy as np
import tifffile
from PIL import Image
from psd_tools import PSDImage
from psd_tools.constants import Resource, Tag
from psd_tools.psd import descriptor, vector
from psd_tools.psd.image_resources import ImageResource, VersionInfo
from psd_tools.terminology import Unit

from tests.support.drawing import encoded

_XYZ_TO_SRGB = [32406, -15372, -4986, -9689, 18758, 415, 557, -2040, 10570]


def difference(one, other):
    return np.abs(np.asarray(one, float) - np.asarray(other, float)).mean()


def linear(rgb):
    signal = np.asarray(rgb) / 255
    return np.where(signal < 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def tiff(levels, **options):
    tifffile.imwrite(buffer := io.BytesIO(), levels, **options)
    return buffer.getvalue()


def mosaic_of(image):
    """Return the 12-bit levels that a sensor with an RGGB filter records."""
    light = (linear(image) * 4095).round().astype(np.uint16)
    mosaic = light[..., 1].copy()
    mosaic[::2, ::2], mosaic[1::2, 1::2] = light[::2, ::2, 0], light[1::2, 1::2, 2]
    return mosaic


def dng(image, preview=None, orientation=1):
    """As a camera lays it out: a preview first, and the sensor's mosaic beneath that."""
    camera = [
        (271, "s", 0, "Maker"),
        (274, "H", 1, orientation),
        (50706, "B", 4, (1, 4, 0, 0)),
        (50708, "s", 0, "Camera"),
        (50721, "2i", 9, [part for each in _XYZ_TO_SRGB for part in (each, 10_000)]),
        (50728, "2I", 3, (1,) * 6),
        (50778, "H", 1, 21),
    ]
    sensor = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2)), (50717, "H", 1, 4095)]
    with tifffile.TiffWriter(buffer := io.BytesIO()) as file:
        if preview:
            file.write(
                np.asarray(preview), subfiletype=1, subifds=1, extratags=camera, metadata=None
            )
        tags = sensor if preview else camera + sensor
        file.write(mosaic_of(image), photometric="cfa", extratags=tags, metadata=None)
    return buffer.getvalue()


def png_with(image, kind, body, *, is_damaged=False):
    data, checksum = encoded(image), zlib.crc32(kind + body) ^ is_damaged
    chunk = struct.pack(">I", len(body)) + kind + body + struct.pack(">I", checksum)
    return data[:33] + chunk + data[33:]


def rw2(image, preview=None):
    """Write Panasonic's packed 12-bit format. Like a camera, it overstates the byte count."""
    even, odd = mosaic_of(image).reshape(-1, 2).T
    packed = np.stack([even, even >> 8 | odd << 4, odd >> 4], 1).astype("u1").reshape(-1, 15)
    stream = np.pad(packed, ((0, -len(packed) % 1024), (0, 1))).reshape(-1, 0x4000)
    sensor = np.roll(stream, -0x2008, axis=1).tobytes()
    jpeg = encoded(preview, "JPEG") if preview else b""
    width, height = image.size
    shorts = {2: width, 3: height, 4: 0, 5: 0, 6: height, 7: width, 9: 1, 10: 12, 0x2D: 5}
    shorts |= {0x24: 256, 0x25: 256, 0x26: 256}
    entries = [(tag, 3, 1, value) for tag, value in shorts.items()]
    entries += [
        (1, 7, 4, int.from_bytes(b"0300", "little")),
        (0x10F, 2, 10, 480),
        (0x110, 2, 6, 490),
    ]
    entries += [(0x117, 4, 1, 2 * width * height), (0x118, 4, 1, 512 + len(jpeg))]
    entries += [(0x2E, 7, len(jpeg), 512)] if preview else []
    directory = b"".join(struct.pack("<HHII", *each) for each in sorted(entries))
    header = struct.pack("<4sI16xH", b"IIU\0", 24, len(entries)) + directory
    return header.ljust(480, b"\0") + b"Panasonic\0DC-X0".ljust(32, b"\0") + jpeg + sensor


def orf(image):
    names = [(271, "s", 0, "OLYMPUS IMAGING CORP."), (272, "s", 0, "E-0")]
    data = tiff(mosaic_of(image), bitspersample=12, extratags=names, metadata=None)
    start = len(data) - image.width * image.height * 3 // 2
    return b"IIRO" + data[4:start] + np.frombuffer(data[start:], "u4").byteswap().tobytes()


def raf(image, preview):
    exif = Image.Exif()
    exif.update({271: "FUJIFILM", 272: "X0"})
    jpeg, sensor = encoded(preview, "JPEG", exif=exif), mosaic_of(image).astype("<u2").tobytes()
    jpeg = jpeg[:2] + jpeg[20:]  # Its EXIF must come first.
    tags = struct.pack(">I4H4H", 2, 0x100, 4, *image.size[::-1], 0x121, 4, *image.size[::-1])
    starts = np.cumsum([160, len(jpeg), len(tags)])
    parts = struct.pack(">6I", *np.column_stack([starts, [len(jpeg), len(tags), len(sensor)]]).flat)
    header = b"FUJIFILMCCD-RAW 0201FF000000X0".ljust(84, b"\0") + parts
    return header.ljust(160, b"\0") + jpeg + tags + sensor


def mrw(image):
    names = [(271, "s", 0, "Minolta Co., Ltd."), (272, "s", 0, "DiMAGE A2")]
    tags = tiff(np.zeros((1, 1), "u1"), byteorder=">", extratags=names, metadata=None)
    size = struct.pack(">8x4H4B4x", *image.size[::-1] * 2, 12, 12, 0x59, 0)
    blocks = b"\0PRD" + struct.pack(">I", len(size)) + size
    blocks += b"\0TTW" + struct.pack(">I", len(tags)) + tags
    even, odd = mosaic_of(image).reshape(-1, 2).T
    sensor = np.stack([even >> 4, even << 4 | odd >> 8, odd], 1).astype("u1").tobytes()
    return b"\0MRM" + struct.pack(">I", len(blocks)) + blocks + sensor


def photoshop_shape(size, corners, fill, stroke=None, stroke_width=0, mode="RGB"):
    """Write a Photoshop file without a merged picture, whose only layer is a polygon."""

    def solid(colour):
        levels = zip((b"Rd  ", b"Grn ", b"Bl  "), map(descriptor.Double, colour), strict=True)
        return {b"Clr ": descriptor.Descriptor(dict(levels), classID=b"RGBC")}

    file = PSDImage.new(mode, size)
    layer = file.create_pixel_layer(Image.new(mode, (0, 0)))
    layer.low_level.flags.pixel_data_irrelevant, blocks = True, layer.tagged_blocks
    knots = [vector.ClosedKnotLinked(*[(y / size[1], x / size[0])] * 3) for x, y in corners]
    path = vector.Path([vector.PathFillRule(), vector.InitialFillRule(), vector.ClosedPath(knots)])
    blocks.set_data(Tag.VECTOR_MASK_SETTING1, path=path)
    blocks.set_data(Tag.SOLID_COLOR_SHEET_SETTING, solid(fill))
    if stroke:
        style = {
            b"strokeEnabled": descriptor.Bool(True),
            b"fillEnabled": descriptor.Bool(True),
            b"strokeStyleLineWidth": descriptor.UnitFloat(stroke_width, Unit.Pixels),
            b"strokeStyleOpacity": descriptor.UnitFloat(100, Unit.Percent),
            b"strokeStyleLineAlignment": descriptor.Enumerated(
                b"strokeStyleLineAlignment", b"strokeStyleAlignCenter"
            ),
            b"strokeStyleContent": descriptor.Descriptor(solid(stroke), classID=b"solidColorLayer"),
        }
        blocks.set_data(Tag.VECTOR_STROKE_DATA, style, classID=b"strokeStyle")
    version = ImageResource(key=Resource.VERSION_INFO, data=VersionInfo(has_composite=False))
    file.image_resources[Resource.VERSION_INFO] = version
    file.low_level.write(buffer := io.BytesIO())  # `save` would add a merged picture.
    return buffer.getvalue()
