"""Between NumPy's types and values and a kernel's."""

import functools
import math
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from . import _ucl
from ._errors import ArgumentError

DType: TypeAlias = np.dtype[Any]
NDArray: TypeAlias = np.ndarray[Any, DType]

_SCALARS = {
    "i1": "char", "u1": "uchar", "i2": "short", "u2": "ushort", "i4": "int", "u4": "uint",
    "i8": "long", "u8": "ulong", "f2": "half", "f4": "float", "f8": "double",
}  # fmt: skip
_NAMES = _SCALARS | {"b1": "uchar", "c8": "float2", "c16": "double2"}
_CODES = {name: code for code, name in _SCALARS.items()}


@functools.cache
def type_of(dtype: DType) -> _ucl.Type:
    """What kernels take the elements of an array for."""
    if dtype.names is not None and dtype.fields is not None:
        places = sorted(((name, *dtype.fields[name][:2]) for name in dtype.names), key=_offset)
        fields = [(name, at, _type_of_field(it)) for name, it, at in places if it.itemsize]
        return _ucl.Type.record(f"{{{', '.join(dtype.names)}}}", dtype.itemsize, fields)
    if dtype.kind == "V" and dtype.itemsize:
        return _ucl.Type.unchecked(dtype.itemsize)
    element = _ucl.Type.named(_NAMES.get(dtype.str[1:], ""))
    if element is None:
        raise ArgumentError(f"kernels have no type like `{dtype}`; convert it with `astype`")
    return element


def _offset(field: tuple[Any, ...]) -> Any:
    return field[2]


def _type_of_field(dtype: DType) -> _ucl.Type:
    if dtype.subdtype is not None:
        base, shape = dtype.subdtype
        return functools.reduce(_ucl.Type.array, reversed(shape), _type_of_field(base))
    if dtype.names is None and dtype.kind in "SV":
        return type_of(np.dtype(np.uint8)).array(dtype.itemsize)
    return type_of(dtype)


def dtype_of(element: _ucl.Type) -> DType:
    """The dtype of a kernel's type. A vector's lanes, with the gap after three, are an axis."""
    if lanes := element.lanes:
        scalar = np.dtype(_CODES[lanes[0]])
        return scalar if lanes[1] == 1 else np.dtype((scalar, (element.size // scalar.itemsize,)))
    if elements := element.elements:
        each = dtype_of(elements[0])
        return np.dtype((each.base, (elements[1], *each.shape)))
    if fields := element.fields:
        return np.dtype(
            {
                "names": [name or f"at{offset}" for name, offset, _ in fields],
                "formats": [dtype_of(it) for _, _, it in fields],
                "offsets": [offset for _, offset, _ in fields],
                "itemsize": element.size,
            }
        )
    return np.dtype(f"{'u' if element.is_word else 'V'}{element.size}")


def native(dtype: DType) -> DType:
    """The same type in this machine's byte order."""
    return dtype if dtype.isnative and dtype.names is None else dtype.newbyteorder("=")


def bytes_of(value: Any, dtype: DType) -> bytes:
    """`value` as one `dtype`, which has to hold it but for the rounding of fractions."""
    if isinstance(value, np.generic | np.ndarray) and value.dtype == dtype and not value.ndim:
        return value.tobytes()
    if dtype.names is not None and dtype.fields is not None:
        names = getattr(getattr(value, "dtype", None), "names", None)
        given = {name: value[name] for name in names} if names else value
        if isinstance(given, tuple | list) and len(given) == len(dtype.names):
            given = dict(zip(dtype.names, given, strict=True))
        if not isinstance(given, Mapping) or set(given) != set(dtype.names):
            raise ArgumentError(f"{value!r} has not the fields {', '.join(dtype.names)}")
        struct = bytearray(dtype.itemsize)
        for name, item in given.items():
            field, offset = dtype.fields[name][:2]
            struct[offset : offset + field.itemsize] = bytes_of(item, field)
        return bytes(struct)
    if dtype.subdtype is not None or dtype.kind == "c":
        base, shape = dtype.subdtype or (np.dtype(f"f{dtype.itemsize // 2}"), (2,))
        is_complex = dtype.kind == "c" or isinstance(value, complex | np.complexfloating)
        items = [np.real(value), np.imag(value)] if is_complex else value
        if not hasattr(items, "__len__") or len(items) != shape[0]:
            raise ArgumentError(f"{value!r} is not {shape[0]} values")
        each = np.dtype((base, shape[1:])) if shape[1:] else base
        return b"".join(bytes_of(item, each) for item in items)
    if isinstance(value, np.ndarray | np.bool_) and not value.ndim:
        value = value.item()
    if dtype.kind == "b" and value in (0, 1):
        return bytes([int(value)])
    if dtype == np.float16 and isinstance(value, int | float | np.integer | np.floating):
        if not 65520 <= math.fabs(value) < math.inf:
            return np.float16(value).tobytes()
    elif dtype.kind != "b" and (number := _ucl.number(value, type_of(dtype))):
        return number
    raise ArgumentError(f"`{dtype}` cannot hold {value!r}")


def macro_text(value: Any) -> str:
    """A macro's value as code. A number keeps its type, and a Python `int` is the shortest of
    `int`, `long` and `ulong` that holds it."""
    if isinstance(value, str):
        return value
    if isinstance(value, int | np.bool_):
        value = int(value)
        value = np.int32(value) if -(2**31) <= value < 2**31 else np.array(value)[()]
    if not isinstance(value, float | np.integer | np.floating):
        raise TypeError(f"a macro's value is a number or text, not {value!r}")
    return _ucl.spell(value, type_of(np.asarray(value).dtype))


class Parameter(NamedTuple):
    """One parameter of a kernel."""

    name: str | None
    kind: str
    """'value', 'global', 'constant', 'local', 'texture', 'image1d', 'image', 'image3d' or 'sampler'."""
    type_name: str
    """As the kernel declares it, such as `__global const float *`."""
    dtype: DType | None
    """That of its value or of what it points to, if the program tells. A struct's has its fields."""
    is_const: bool | None
    """Whether it points to what the kernel only reads, if the program tells."""
    lanes: int = 1
    """Those of a vector."""

    @classmethod
    def _of(
        cls, name: str | None, kind: str, text: str, element: _ucl.Type | None, const: bool | None
    ) -> "Parameter":
        lanes = element.lanes[1] if element and element.lanes else 1
        return cls(name, kind, text, dtype_of(element) if element else None, const, lanes)
