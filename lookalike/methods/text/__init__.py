"""The method `text` finds pictures, and small things in them, from a typed description."""

from lookalike.methods.text.method import Text

__all__ = ["Text"]
