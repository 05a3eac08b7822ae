"""What a search for a kernel's fastest settings tries and finds."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _ucl
from ._errors import Error

if TYPE_CHECKING:
    from ._program import Kernel


class Variant(Mapping[str, Any]):
    """One choice of block and macros. It maps each macro's name to an `int`, or else to its text."""

    def __init__(self, native: _ucl.Variant) -> None:
        self._native = native

    @property
    def block(self) -> tuple[int, ...] | None:
        """Its block, if blocks were searched."""
        block = self._native.block()
        return None if block is None else tuple(block)

    def __getitem__(self, name: str) -> Any:
        text = self._native.value(name)
        if text is None:
            raise KeyError(name)
        return int(text) if text.removeprefix("-").isdecimal() else text

    def __iter__(self) -> Iterator[str]:
        return iter(self._native.names())

    def __len__(self) -> int:
        return len(self._native.names())

    def __repr__(self) -> str:
        return f"<ucl.Variant {self._native}>"


class Trial(NamedTuple):
    """How one variant did."""

    variant: Variant
    seconds: float | None
    """The median time of a launch, unless it was skipped."""
    error: Error | None
    """Why it was skipped. A result that differs from the first variant's is a `CheckError`."""


class Tuning(NamedTuple):
    """What `Kernel.tune` found."""

    kernel: Kernel
    """The kernel with the best variant's macros, and with its block unless a launch names one."""
    best: Variant
    trials: list[Trial]

    def store(self, path: str | os.PathLike[str], label: str | None = None) -> None:
        """Keeps the winner for this kind of device, for `Kernel.tuned`, Rust and the command."""
        self.best._native.store(path, self.kernel.device._native, label or self.kernel.name)
