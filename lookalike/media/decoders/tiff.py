"""This module decodes TIFF and BigTIFF."""

import io
import itertools
from contextlib import suppress

import imagecodecs
import numpy as np
from PIL import Image, UnidentifiedImageError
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
    PHOTOMETRIC.PALETTE: "P",
    PHOTOMETRIC.YCBCR: "RGB",
}
_JPEG = {COMPRESSION.JPEG, COMPRESSION.OJPEG}
_FLIPPED_AXES = ((), (1,), (0, 1), (0,))
"""For orientations 1 to 4, and again for 5 to 8, libtiff flips these axes and never transposes."""
_MOST_CHANNELS = 16


def load(data: bytes, request: Request, index: int | None = None) -> Frame:
    """Load the page with this index in the file, or by default the first that is no preview."""
    with TiffFile(io.BytesIO(data)) as file:
        page = next(filter(is_whole_picture, first_pages(file)), file.pages.first)
        page = page if index is None else file.pages[index].aspage()
        request.admit(size := (page.imagewidth, page.imagelength))
        if page.compression not in TIFF.DECOMPRESSORS:
            raise unsupported(f"TIFF with compression {int(page.compression)}")
        if _suits_pillow(page):
            with suppress(UnidentifiedImageError, SyntaxError):  # It knows only common layouts.
                coded = opened(data, "TIFF")
                coded.seek(page.treeindex[0])
                return pillow.frame_of(coded, request)
        if (
            page.photometric not in _MODES
            or page.samplesperpixel * page.imagedepth > _MOST_CHANNELS
        ):
            raise unsupported("TIFF with this layout of colours")
        if end_of(page) > len(data):
            raise EOFError("its pixels end early")
        orientation = page.tags.valueof("Orientation")
        orientation = int(orientation) if orientation in range(1, 9) else 1
        image = _by_libtiff(data, page, orientation) if _needs_libtiff(page) else _image_of(page)
        return Frame(image, size, "image/tiff", orientation, page.iccprofile)


def first_pages(file: TiffFile) -> list[TiffPage]:
    """Return the first pages, each followed by its subpages. A preview may come first."""
    tops = [page.aspage() for page in itertools.islice(file.pages, 4)]
    return [each.aspage() for page in tops for each in (page, *(page.pages or ()))]


def is_whole_picture(page: TiffPage) -> bool:
    return not page.is_reduced and page.photometric in _MODES and page.imagewidth > 0


def end_of(page: TiffPage) -> int:
    """Return the offset at which the page says that its pixels end."""
    return max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=False)), default=0)


def _suits_pillow(page: TiffPage) -> bool:
    """Tell whether to try Pillow first. It forgives the quirks of faxes and of old JPEG."""
    if page.is_subifd or (page.parent.is_bigtiff and page.parent.byteorder == ">"):
        return False
    if page.photometric == PHOTOMETRIC.PALETTE:
        return not _has_8_bit_colours(page)
    is_jpeg = page.compression in _JPEG and page.bitspersample == 8
    return page.bitspersample in {1, 2, 4} or (is_jpeg and not _needs_libtiff(page))


def _needs_libtiff(page: TiffPage) -> bool:
    """Tell whether it is 8-bit YCbCr outside JPEG, or JPEG with a plane for each of 3 colours."""
    if page.is_subifd or (page.bitspersample, page.samplesperpixel) != (8, 3):
        return False
    if page.compression in _JPEG:
        return page.shaped[0] > 1
    return page.photometric == PHOTOMETRIC.YCBCR


def _has_8_bit_colours(page: TiffPage) -> bool:
    """Tell whether the palette ends at 255, as some programs write it, and not at 65,535."""
    return bool(np.asarray(page.colormap).max() < 2**8)


def _image_of(page: TiffPage) -> Image.Image:
    planes = page.shaped[0]
    is_converted = page.compression in _JPEG and planes == 1 and not page.extrasamples
    is_ycbcr = page.photometric == PHOTOMETRIC.YCBCR and not is_converted
    if is_ycbcr and (page.is_subsampled or page.samplesperpixel < 3):
        raise unsupported("TIFF with this layout of colours")
    levels = page.asarray(squeeze=False, maxworkers=1)[:, 0]
    levels = np.moveaxis(levels[..., 0], 0, -1) if planes > 1 else levels[0]
    levels = levels.view(np.uint8) if levels.dtype == bool else levels
    mode = _MODES[PHOTOMETRIC(page.photometric)]
    if mode == "LAB":
        return _lab(levels[..., :3])
    colours = Image.getmodebands(mode)
    # Any other extra channel is a saved selection or a spot colour.
    extra = page.extrasamples[0] if page.extrasamples else EXTRASAMPLE.UNASSALPHA
    has_alpha = levels.shape[2] > colours and extra != EXTRASAMPLE.UNSPECIFIED
    packed = levels.dtype.kind == "u" and page.bitspersample % 8
    white = 2**page.bitspersample - 1 if packed else None
    if mode == "P":
        image = _of_palette(page, levels[..., 0])
        if has_alpha:
            image.putalpha(samples.to_image(levels[..., 1], white=white))
        return image
    if is_ycbcr:
        channels = samples.to_image(levels[..., :3], white=white).split()
        return Image.merge("YCbCr", channels).convert("RGB")
    return samples.to_image(
        levels[..., : colours + has_alpha],
        mode,
        white=white,
        is_negative=page.photometric == PHOTOMETRIC.MINISWHITE,
        is_premultiplied=extra == EXTRASAMPLE.ASSOCALPHA,
    )


def _of_palette(page: TiffPage, indices: Array) -> Image.Image:
    palette = np.asarray(page.colormap).T >> (0 if _has_8_bit_colours(page) else 8)
    return Image.fromarray(palette.astype(np.uint8)[indices])


def _by_libtiff(data: bytes, page: TiffPage, orientation: int) -> Image.Image:
    rgba = imagecodecs.tiff_decode(data, index=page.treeindex[0], asrgb=True)
    return Image.fromarray(np.flip(rgba[..., :3], _FLIPPED_AXES[(orientation - 1) % 4]))


def _lab(levels: Array) -> Image.Image:
    high_bytes = (levels >> 8 * (levels.itemsize - 1)).astype(np.uint8)
    return Image.frombytes("LAB", levels.shape[1::-1], high_bytes.tobytes())
