"""Changed copies of frozen dataclasses."""

from typing import TYPE_CHECKING

__all__ = ["replace"]

if TYPE_CHECKING:
    from dataclasses import replace
else:

    def replace(record, /, **changes):
        """As `dataclasses.replace`, but ten times as fast for a class with many fields.

        The class must have neither slots nor a `__post_init__`.
        """
        copy = object.__new__(type(record))
        vars(copy).update(vars(record), **changes)
        return copy
