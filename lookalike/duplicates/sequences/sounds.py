"""These functions compare the sound of two videos."""

import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.duplicates.sequences.progress import MismatchError
from lookalike.media.sequences.base import VideoReader

_RATE = 16_000
_WINDOW_SECONDS, _BLOCK_SECONDS = 4, 0.25
_MAX_LAG = 0.25
"""Seconds by which encoders and containers may shift the sound."""
_WAVE_HERTZ = 3500
"""Above this, encoders may keep only the loudness of a noise, and not its wave."""
_SILENCE = 1e-6
"""The power of a sound at 60 dB below full scale."""
_USUAL_ERROR, _WORST_ERROR, _OUTLIER = 0.03, 0.2, 6
_LOUDER = 4


def compare(one: VideoReader, other: VideoReader, start: float, seconds: float) -> bool:
    """Compare a stretch, and return whether the sound goes on after it.

    It raises `MismatchError` if both have sound, and that differs.
    """
    if not (one.sound and other.sound):
        return False
    if not (rate := min(_RATE, one.sound.sample_rate, other.sound.sample_rate)):
        raise MismatchError
    mixed, margin = one.sound.channels != other.sound.channels, round(_MAX_LAG * rate)
    span = seconds + 2 * _MAX_LAG
    tracks = [each.samples(start - _MAX_LAG, span, rate, mixed=mixed) for each in (one, other)]
    length, step = max(each.shape[1] for each in tracks), _WINDOW_SECONDS * rate
    stop = min(length, margin + round(seconds * rate))
    padded = [np.pad(each, [(0, 0), (0, length + margin - each.shape[1])]) for each in tracks]
    for at in range(margin, stop, step):
        end = min(at + step, stop)
        for ours, theirs in (padded, padded[::-1]):
            around = theirs[:, at - margin : end + margin]
            if not _agrees(ours[:, at:end], _aligned(ours[:, at:end], around), rate):
                raise MismatchError
    return bool(length > stop)


def _aligned(wanted: Floats, around: Floats) -> Array:
    """Return the part of a longer sound that is most like a shorter one."""
    count, lags = wanted.shape[1], around.shape[1] - wanted.shape[1] + 1
    size = 1 << around.shape[1].bit_length()
    spectrum = np.fft.rfft(around, size)
    products = np.fft.irfft((spectrum * np.fft.rfft(wanted, size).conj()).sum(axis=0))[:lags]
    energy = np.r_[0, np.cumsum(np.square(around).sum(axis=0), dtype=float)]
    errors = energy[count:] - energy[:lags] - 2 * products
    lag = float(best := int(errors.argmin()))
    if 0 < best < lags - 1:  # The lag is rarely a whole number of samples.
        before, least, after = errors[best - 1 : best + 2]
        lag += (before - after) / (2 * (before - 2 * least + after) + 1e-12)
    return np.fft.irfft(spectrum * np.exp(2j * np.pi * np.fft.rfftfreq(size) * lag))[:, :count]


def _agrees(ones: Array, others: Array, rate: int) -> bool:
    """Return whether two aligned sounds differ only as two encodings do, in every block."""
    ours, theirs = _spectra(ones, rate), _spectra(others, rate)
    split = round(_WAVE_HERTZ * _BLOCK_SECONDS)
    loudness = np.maximum(_power(ours), _power(theirs))
    # An encoder spends its bits on the loud channels and moments, so the quiet ones are rougher.
    scale = loudness + 0.02 * loudness.mean() + 10 * _SILENCE
    errors = _power((ours - theirs)[..., :split]) / scale
    usual = float(np.median(errors))
    softer, louder = np.sort([_power(each[..., split:]) for each in (ours, theirs)], axis=0)
    return bool(
        usual <= _USUAL_ERROR
        and errors.max() <= min(_USUAL_ERROR + _OUTLIER * usual, _WORST_ERROR)
        and (louder <= _LOUDER * softer + _USUAL_ERROR * scale).all()
    )


def _spectra(sound: Array, rate: int) -> Array:
    """Return the spectrum of each block of each channel. The blocks overlap by half."""
    size = round(_BLOCK_SECONDS * rate)
    padded = np.pad(sound, [(0, 0), (size // 2, size)])
    blocks = np.lib.stride_tricks.sliding_window_view(padded, size, axis=1)[:, :: size // 2]
    return np.asarray(np.fft.rfft(blocks * np.hanning(size)) * (2.3 / size))


def _power(spectra: Array) -> Array:
    return np.asarray(np.square(np.abs(spectra)).sum(axis=-1))
