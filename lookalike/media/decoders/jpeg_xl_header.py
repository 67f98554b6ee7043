"""This module reads a JPEG XL header (ISO/IEC 18181-1), which neither codec library reveals."""

from dataclasses import dataclass

from lookalike.media.decoders.boxes import boxes, first

_CODESTREAM = b"\xff\x0a"
_HEADER_BYTES = 8192
_ASPECT_RATIOS = {1: (1, 1), 2: (12, 10), 3: (4, 3), 4: (3, 2), 5: (16, 9), 6: (5, 4), 7: (2, 1)}
_GREY = 1
_ENUMERATION = (0, 1, (2, 4), (18, 6))
_ALPHA, _SPOT_COLOUR, _COLOUR_FILTER = 0, 2, 5


@dataclass(frozen=True)
class Header:
    size: tuple[int, int]
    """Before it is turned upright."""
    is_animated: bool = False
    depth: int = 8
    is_float: bool = False
    has_alpha: bool = False
    is_premultiplied: bool = False
    extra_channels: int = 0
    """Alpha is one of them."""
    is_grey: bool = False


class _Bits:
    def __init__(self, data: bytes) -> None:
        self._rest = int.from_bytes(data, "little")

    def take(self, count: int) -> int:
        value, self._rest = self._rest & (1 << count) - 1, self._rest >> count
        return value

    def number(self, *ranges: int | tuple[int, int]) -> int:
        """Read two bits that choose a constant, or a pair of a least value and a count of bits."""
        chosen = ranges[self.take(2)]
        return chosen if isinstance(chosen, int) else chosen[0] + self.take(chosen[1])


def read_header(data: bytes) -> Header:
    bits = _Bits(_start_of_codestream(data)[len(_CODESTREAM) :])
    size = _size(bits)
    if bits.take(1):  # Everything else has its default.
        return Header(size)
    is_animated = bool(bits.take(1)) and _is_animated(bits)
    depth, is_float = _depth(bits)
    bits.take(1)  # Whether 16-bit buffers suffice.
    extras = [_extra_channel(bits) for _ in range(bits.number(0, 1, (2, 4), (1, 12)))]
    alphas = [is_premultiplied for kind, is_premultiplied in extras if kind == _ALPHA]
    bits.take(1)  # Whether the colours are stored as XYB.
    return Header(
        size,
        is_animated,
        depth,
        is_float,
        bool(alphas),
        any(alphas[:1]),
        len(extras),
        _is_grey(bits),
    )


def _start_of_codestream(data: bytes) -> bytes:
    if data.startswith(_CODESTREAM):
        return data[:_HEADER_BYTES]
    parts = (body[4:_HEADER_BYTES] for kind, body in boxes(data) if kind == b"jxlp")
    return bytes(first(data, b"jxlc")[:_HEADER_BYTES]) or b"".join(parts)[:_HEADER_BYTES]


def _size(bits: _Bits) -> tuple[int, int]:
    def length() -> int:
        return (
            8 * (bits.take(5) + 1) if is_small else bits.number((1, 9), (1, 13), (1, 18), (1, 30))
        )

    is_small = bits.take(1)
    height, ratio = length(), _ASPECT_RATIOS.get(bits.take(3))
    return height * ratio[0] // ratio[1] if ratio else length(), height


def _is_animated(bits: _Bits) -> bool:
    """Read the optional fields, of which the animation's are the last."""
    bits.take(3)  # The orientation.
    if bits.take(1):  # The size to show it at.
        _size(bits)
    if bits.take(1):  # A preview's size.
        in_eighths, in_pixels = (16, 32, (1, 5), (33, 9)), ((1, 6), (65, 8), (321, 10), (1345, 12))
        lengths = in_eighths if bits.take(1) else in_pixels
        bits.number(*lengths)
        if not bits.take(3):
            bits.number(*lengths)
    if not bits.take(1):
        return False
    bits.number(100, 1000, (1, 10), (1, 30))  # Ticks a second, as a fraction.
    bits.number(1, 1001, (1, 8), (1, 10))
    bits.number(0, (0, 3), (0, 16), (0, 32))  # Loops.
    bits.take(1)  # Whether frames have time codes.
    return True


def _depth(bits: _Bits) -> tuple[int, bool]:
    """Return the bits of a sample, and whether it is a float."""
    if not bits.take(1):
        return bits.number(8, 10, 12, (1, 6)), False
    depth = bits.number(32, 16, 24, (1, 6))
    bits.take(4)  # The exponent's share of them.
    return depth, True


def _extra_channel(bits: _Bits) -> tuple[int, bool]:
    """Return the channel's type, and whether the colours are premultiplied by it."""
    if bits.take(1):
        return _ALPHA, False
    kind = bits.number(*_ENUMERATION)
    _depth(bits)
    bits.number(0, 3, 4, (1, 3))  # Its subsampling.
    bits.take(8 * bits.number(0, (0, 4), (16, 5), (48, 10)))  # Its name.
    if kind == _SPOT_COLOUR:
        bits.take(64)
    elif kind == _COLOUR_FILTER:
        bits.number(1, (0, 2), (3, 4), (19, 8))
    return kind, kind == _ALPHA and bool(bits.take(1))


def _is_grey(bits: _Bits) -> bool:
    if bits.take(1):  # The default, sRGB.
        return False
    bits.take(1)  # Whether an ICC profile follows.
    return bits.number(*_ENUMERATION) == _GREY
