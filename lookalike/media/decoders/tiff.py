"""This module decodes TIFF and BigTIFF."""

import io
import itertools

import numpy as np
from PIL import Image
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TIFF, TiffFile, TiffPage

from lookalike.arrays import Array
from lookalike.media import samples
from lookalike.media.decoders import pillow
from lookalike.media.decoders.base import Frame, Request, opened, unsupported

_MODES = {
    PHOTOMETRIC.MINISWHITE: "L",
    PHOTOMETRIC.MINISBLACK: "L",
    PHOTOMETRIC.RGB: "RGB",
    PHOTOMETRIC.SEPARATED: "CMYK",
    PHOTOMETRIC.CIELAB: "LAB",
}
_LEFT_TO_PILLOW = {PHOTOMETRIC.PALETTE, PHOTOMETRIC.YCBCR}
_MOST_CHANNELS = 16


def load(data: bytes, request: Request) -> Frame:
    with TiffFile(io.BytesIO(data)) as file:
        page = next(filter(is_whole_picture, first_pages(file)), file.pages.first)
        request.admit(size := (page.imagewidth, page.imagelength))
        if page.compression not in TIFF.DECOMPRESSORS:
            raise unsupported(f"TIFF with compression {int(page.compression)}")
        if _is_coded(page):
            coded = opened(data, "TIFF")
            coded.seek(page.treeindex[0])
            return pillow.frame_of(coded, request)
        if (
            page.photometric not in _MODES
            or page.samplesperpixel * page.imagedepth > _MOST_CHANNELS
        ):
            raise unsupported("TIFF with this layout of colours")
        if is_cut_short(page, len(data)):
            raise EOFError("its pixels end early")
        orientation = page.tags.valueof("Orientation")
        orientation = int(orientation) if orientation in range(1, 9) else 1
        return Frame(_image_of(page), size, "image/tiff", orientation, page.iccprofile)


def first_pages(file: TiffFile) -> list[TiffPage]:
    """Return the first pages, each followed by its subpages. A preview may come first."""
    tops = [page.aspage() for page in itertools.islice(file.pages, 4)]
    return [each.aspage() for page in tops for each in (page, *(page.pages or ()))]


def is_whole_picture(page: TiffPage) -> bool:
    return (
        not page.is_reduced
        and (page.photometric in _MODES or page.photometric in _LEFT_TO_PILLOW)
        and page.imagewidth > 0
    )


def is_cut_short(page: TiffPage, length: int) -> bool:
    return any(
        map(length.__lt__, map(sum, zip(page.dataoffsets, page.databytecounts, strict=False)))
    )


def _is_coded(page: TiffPage) -> bool:
    """Tell whether the samples aren't plain levels, as in faxes, palettes and JPEG."""
    is_jpeg = page.compression in {COMPRESSION.JPEG, COMPRESSION.OJPEG} and page.bitspersample == 8
    return is_jpeg or page.photometric in _LEFT_TO_PILLOW or page.bitspersample in {1, 2, 4}


def _image_of(page: TiffPage) -> Image.Image:
    planes = page.shaped[0]
    levels = page.asarray(squeeze=False, maxworkers=1)[:, 0]
    levels = np.moveaxis(levels[..., 0], 0, -1) if planes > 1 else levels[0]
    mode = _MODES[PHOTOMETRIC(page.photometric)]
    if mode == "LAB":
        return _lab(levels[..., :3])
    colours = Image.getmodebands(mode)
    # Any other extra channel is a saved selection or a spot colour.
    extra = page.extrasamples[0] if page.extrasamples else EXTRASAMPLE.UNASSALPHA
    has_alpha = levels.shape[2] > colours and extra != EXTRASAMPLE.UNSPECIFIED
    packed = levels.dtype.kind == "u" and page.bitspersample % 8
    return samples.to_image(
        levels[..., : colours + has_alpha],
        mode,
        white=2**page.bitspersample - 1 if packed else None,
        is_negative=page.photometric == PHOTOMETRIC.MINISWHITE,
        is_premultiplied=extra == EXTRASAMPLE.ASSOCALPHA,
    )


def _lab(levels: Array) -> Image.Image:
    high_bytes = (levels >> 8 * (levels.itemsize - 1)).astype(np.uint8)
    return Image.frombytes("LAB", levels.shape[1::-1], high_bytes.tobytes())
