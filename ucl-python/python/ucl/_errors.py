"""An exception for each kind of error."""

import builtins
import re


class Error(Exception):
    """What all of ucl's exceptions are. Most are also one of Python's own."""

    log: str | None = None
    """The compiler's whole log, if a build failed. The message ends with it."""


class UnavailableError(Error, RuntimeError):
    """A backend's driver or compiler is not installed, or it has no device."""


class NotFoundError(Error, LookupError):
    """No device, kernel, variable or tuning winner has that name."""


class FileError(Error, OSError):
    """A file could not be read or written."""


class BuildError(Error):
    """A program did not compile or load. `log` has the compiler's messages."""


class FormatError(Error, ValueError):
    """Stored data is damaged, or comes from a newer release."""


class ArgumentError(Error, TypeError, ValueError):
    """An argument does not suit its parameter."""


class ShapeError(Error, ValueError):
    """A launch's size, block or local memory does not suit the kernel or the device."""


class InvalidError(Error, ValueError):
    """A length, range or setting is wrong, or something belongs to another device."""


class OverflowError(Error, builtins.OverflowError):
    """A sum or a converted value does not fit its type."""


class UnsupportedError(Error, RuntimeError):
    """The device lacks the ability, or the process was forked after it had used one."""


class OutOfMemoryError(Error, MemoryError):
    """Memory ran out. The device stays usable."""


class BusyError(Error, RuntimeError):
    """The host is using memory that the work needs."""


class StaleError(Error, RuntimeError):
    """A source has changed since it was tuned."""


class CheckError(Error):
    """A check or the tuner found a bug in a kernel."""


class FaultError(Error, RuntimeError):
    """Submitted work failed."""


class DeviceLostError(FaultError):
    """Submitted work failed, and the device takes no more."""


class DriverError(Error, RuntimeError):
    """The driver failed in some other way."""


# The library's messages name types and calls as Rust does.
_WORDING = {
    r"\ban (?=`f(16|32|64)`)": "a ",
    r"`f(16|32|64)`": r"`float\1`",
    r"`i(8|16|32|64)`": r"`int\1`",
    r"`u(8|16|32|64)`": r"`uint\1`",
    r"`queue_builder\(\)\.timed\(\)`": "`device.queue(timed=True)`",
    r"`algo::wrapping` or `Operator::wrapping_sum`|`Op::WrappingSum`": "`wrapping=True` or the operator 'wrapping_sum'",
    r"`Operator::wrapping_sum`": "the operator 'wrapping_sum'",
    r"`Compact::truncating`": "`truncating=True`",
    r'`\.instantiate\(("[^`]*")\)`': r"`instantiate=[\1]`",
    r"use a type of `ucl::vector` such as `Float3`": "use an array of shape (n, 4)",
    r"`\.language\(Language::Cuda\)`": "`language='cuda'`",
    r"`&mut` buffer": "output",
    r"drop the guard": "leave the `with` block of `host()`",
}


def of_kind(kind: str, message: str, log: str | None) -> Error:
    """The exception for one of the library's errors."""
    head, newline, rest = message.partition("\n") if log else (message, "", "")
    for theirs, ours in _WORDING.items():
        head = re.sub(theirs, ours, head)
    message = head + newline + rest
    error: Error = globals().get(f"{'File' if kind == 'Io' else kind}Error", Error)(message)
    error.log = log
    return error
