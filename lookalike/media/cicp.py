"""This module converts wide-gamut and HDR colours that are stated by ITU-T H.273 code points."""

from typing import NamedTuple

import numpy as np

from lookalike.arrays import Array, Pixels

_PQ, _HLG = 16, 18
_GAMMAS = {4: 2.2, 5: 2.8, 8: 1.0, 17: 2.6}
"""Any other curve is so like sRGB's that viewers take it for that."""
_BT709 = ((0.64, 0.33), (0.3, 0.6), (0.15, 0.06))
_P3 = ((0.68, 0.32), (0.265, 0.69), (0.15, 0.06))
_PRIMARIES = {9: ((0.708, 0.292), (0.17, 0.797), (0.131, 0.046)), 11: _P3, 12: _P3}
"""Any others are nearly sRGB's."""
_D65 = (0.3127, 0.329)
_WHITE_NITS = 203  # Of paper in an HDR picture, by ITU-R BT.2408.
_HLG_PEAK_NITS = 1000
_KNEE = 0.8
"""Light above this share of white is compressed, so that highlights keep some detail."""


class Cicp(NamedTuple):
    primaries: int
    transfer: int

    @property
    def is_srgb(self) -> bool:
        return self.primaries not in _PRIMARIES and self.transfer not in {_PQ, _HLG, *_GAMMAS}


LINEAR = Cicp(1, 8)


def of_hdr_profile(profile: bytes) -> Cicp | None:
    """Return the codes that an HDR profile repeats in a tag, since ICC only approximates HDR."""
    codes = profile.partition(b"cicp\0\0\0\0")[2][:2]
    return Cicp(*codes) if len(codes) == 2 and codes[1] in {_PQ, _HLG} else None


def to_srgb(rgb: Pixels, colour: Cicp) -> Pixels:
    if colour.is_srgb:
        return rgb
    to_xyz = _to_xyz(_PRIMARIES.get(colour.primaries, _BT709))
    light = _light(np.arange(256) / 255, colour.transfer).astype(np.float32)[rgb]
    if colour.transfer == _HLG:  # It records the scene's light; a screen adds contrast.
        light *= _HLG_PEAK_NITS / _WHITE_NITS * (light @ to_xyz[1])[..., None] ** 0.2
    light = (light @ np.linalg.solve(_to_xyz(_BT709), to_xyz).T).clip(min=0)
    if colour.transfer in {_PQ, _HLG}:
        # A picture that is bright all over is dimmed half-way, as an eye would adapt to it.
        light /= np.sqrt(max(np.quantile(light.max(axis=2), 0.9), 1))
        peak = light.max(axis=2, keepdims=True).clip(min=_KNEE)
        light *= (1 - (1 - _KNEE) ** 2 / (peak + 1 - 2 * _KNEE)) / peak
    light = light.clip(max=1)
    signal = np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return (255 * signal).round().astype(np.uint8)


def _light(signal: Array, transfer: int) -> Array:
    """Return linear light in shares of white, or for HLG, of the scene's peak."""
    if transfer == _PQ:  # SMPTE ST 2084
        root = signal ** (1 / 78.84375)
        share = ((root - 0.8359375).clip(min=0) / (18.8515625 - 18.6875 * root)) ** (16384 / 2610)
        return np.asarray(share * 10_000 / _WHITE_NITS)
    if transfer == _HLG:  # ITU-R BT.2100
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return np.where(signal <= 0.5, signal**2 / 3, bright)
    if transfer in _GAMMAS:
        return signal ** _GAMMAS[transfer]
    return np.where(signal < 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def _to_xyz(primaries: tuple[tuple[float, float], ...]) -> Array:
    x, y = np.array([*primaries, _D65], np.float32).T
    xyz = np.stack([x / y, np.ones_like(x), (1 - x - y) / y])
    return np.asarray(xyz[:, :3] * np.linalg.solve(xyz[:, :3], xyz[:, 3]))
