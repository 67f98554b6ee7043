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
