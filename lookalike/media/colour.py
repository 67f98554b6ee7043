"""These functions apply colour profiles and flatten transparency."""

import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

from lookalike.arrays import Mask, Pixels
from lookalike.media import cicp
from lookalike.media.cicp import Cicp

_TOO_LIGHT_FOR_WHITE = 225


def to_scalable(image: Image.Image) -> Image.Image:
    """Return the picture in a mode that can be scaled: L, LA, RGB, RGBA, CMYK or LAB."""
    if image.mode in {"CMYK", "LAB"}:
        return image
    mode = "L" if image.mode in {"1", "L", "LA"} else "RGB"
    if image.has_transparency_data:
        mode += "A"
    return image if image.mode == mode else image.convert(mode)


def to_srgb(image: Image.Image, colour: bytes | Cicp | None) -> tuple[Pixels, Pixels | None]:
    """Return the sRGB pixels and, if the mode has one, the alpha channel."""
    alpha = None
    if image.mode in {"LA", "RGBA"}:
        alpha = np.asarray(image.getchannel("A"))
        image = image.convert(image.mode[:-1])
    if isinstance(colour, Cicp):
        return cicp.to_srgb(np.asarray(image.convert("RGB")), colour), alpha
    if colour and (transform := _transform_to_srgb(colour, image.mode)):
        image = transform.apply(image)
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB")), alpha


@lru_cache(maxsize=16)
def _transform_to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        srgb = ImageCms.createProfile("sRGB")
        # Without its one-pixel cache, a transform can be shared between threads.
        return ImageCms.buildTransform(source, srgb, mode, "RGB", flags=ImageCms.Flags.NOCACHE)
    except (ImageCms.PyCMSError, OSError, TypeError):  # Viewers ignore a broken profile, too.
        return None


def flatten(rgb: Pixels, alpha: Pixels, visible: Mask | None) -> tuple[Pixels, Pixels | None]:
    """Lay the picture on white, or on black if it would vanish there. Opaque alpha becomes None."""
    if (alpha if visible is None else alpha[visible]).min() == 255:
        return rgb, None
    if visible is not None:
        alpha = alpha * visible
    opacity = alpha.astype(np.float32) / 255
    is_light = np.vdot(rgb.min(axis=2), opacity) > _TOO_LIGHT_FOR_WHITE * opacity.sum()
    ground = 0 if is_light else 255
    blended = rgb * opacity[..., None] + ground * (1 - opacity[..., None])
    return blended.round().astype(np.uint8), alpha
