"""Bit depths, colour profiles and transparency."""

import io
from functools import lru_cache

import cv2
import numpy as np
from PIL import Image, ImageCms
from PIL.ImageFile import ImageFile

from lookalike.arrays import Array, Mask, Pixels

_SENSOR_DEPTHS = (8, 10, 12, 14, 16)
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_TOO_LIGHT_FOR_WHITE = 200


def to_eight_bits(image: Image.Image) -> Image.Image:
    """The same picture in a mode that can be scaled: L, LA, RGB, RGBA, CMYK or LAB."""
    if image.mode.startswith(("I", "F")):
        return _deep_grey_to_eight_bits(image)
    if image.mode in {"CMYK", "LAB"}:
        return image
    mode = "L" if image.mode in {"1", "L", "LA"} else "RGB"
    if image.has_transparency_data:
        mode += "A"
    return image if image.mode == mode else image.convert(mode)


def _deep_grey_to_eight_bits(image: Image.Image) -> Image.Image:
    samples = np.asarray(image)
    levels = np.nan_to_num(samples.astype(np.float32), copy=False, posinf=0, neginf=0)
    if (darkest := levels.min()) < 0:
        levels -= darkest
    levels *= 255 / _white_level(samples, float(levels.max()))
    grey = Image.fromarray(levels.round(out=levels).astype(np.uint8))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(samples != image.info["transparency"]))
    return grey


def is_deep_colour(image: ImageFile) -> bool:
    """Ask before loading. Of such a file, Pillow keeps only each sample's high byte."""
    return image.mode == "RGB" and ";16" in str(image.tile[:1]) and image.format in {"PNG", "TIFF"}


def with_low_bytes(high: Image.Image, data: bytes) -> Image.Image:
    """Stretch a 16-bit colour file that fills only its low bits, and so has loaded nearly black."""
    if np.max(high.getextrema()) >= 2 ** (_SENSOR_DEPTHS[-2] - 8):
        return high
    flags = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH
    samples = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    if samples is None or samples.dtype != np.uint16 or samples.shape[1::-1] != high.size:
        return high
    scale = 255 / _white_level(samples, float(samples.max()))
    return Image.fromarray(
        cv2.cvtColor(cv2.convertScaleAbs(samples, alpha=scale), cv2.COLOR_BGR2RGB)
    )


def _white_level(samples: Array, brightest: float) -> float:
    """Scanners and microscopes often fill only the low bits of a 16-bit file."""
    if samples.dtype.kind == "f":
        if brightest <= 1:
            return 1
    elif brightest < 2**16 and not (samples % 257).any():  # Widened from eight bits.
        return 2**16 - 1
    return next((2.0**depth - 1 for depth in _SENSOR_DEPTHS if brightest < 2**depth), brightest)


def to_srgb(image: Image.Image, profile: bytes | None) -> tuple[Pixels, Pixels | None]:
    """The sRGB pixels and, if the mode has one, the alpha channel."""
    alpha = None
    if image.mode in {"LA", "RGBA"}:
        alpha = np.asarray(image.getchannel("A"))
        image = image.convert(image.mode[:-1])
    if profile and (transform := _transform_to_srgb(profile, image.mode)):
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
    is_light = np.vdot(rgb @ _LUMA, opacity) > _TOO_LIGHT_FOR_WHITE * opacity.sum()
    ground = 0 if is_light else 255
    blended = rgb * opacity[..., None] + ground * (1 - opacity[..., None])
    return blended.round().astype(np.uint8), alpha
