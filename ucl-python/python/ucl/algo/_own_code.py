"""The algorithms that take the user's expressions."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

import numpy as np

from .. import _ucl
from .._arguments import Call, is_array
from .._array import Array
from .._errors import ArgumentError
from .._program import Options, with_options
from .._types import DType, Parameter, native, type_of
from ._calls import (
    OperatorName,
    _begin,
    _compact,
    _On,
    _output,
    _reduce,
    _reduce_axis,
    _require_one_shape,
)

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


class Operator(NamedTuple):
    """Your own associative operator, such as `Operator("a, b", "a * b", "1")`.

    The first parameter stands for earlier elements than the second. For a struct, they name its type.
    """

    parameters: str
    expression: str
    identity: str


class _Code:
    """Expressions over named parameters, with the source that comes before them."""

    def __init__(
        self,
        parameters: str,
        code: str,
        written: str | Iterable[str] | None,
        helpers: str,
        options: Options,
    ) -> None:
        self._texts, self._helpers, self._options = (parameters, code), helpers, options
        declared = [text.replace("[", " ").split() or [""] for text in parameters.split(",")]
        declared = [[it for it in words if it not in ("const", "]")] or [""] for words in declared]
        names = [words[-1] for words in declared]
        listed = written.replace(",", " ").split() if isinstance(written, str) else written
        outputs = set(names[-1:] if listed is None else listed)
        if unknown := outputs - set(names):
            raise ArgumentError(f"`{unknown.pop()}` is to be written, but is no parameter")
        self._parameters = [
            Parameter._of(
                name,
                "global" if "[" in whole else "stream",
                text,
                _ucl.Type.named(text.replace("unsigned ", "u")),
                name not in outputs,
            )
            for name, text, whole in zip(
                names,
                (" ".join(words[:-1]) for words in declared),
                parameters.split(","),
                strict=True,
            )
        ]
        self._natives: dict[object, _ucl.Algorithm] = {}

    def _native(
        self, key: object, make: Callable[..., _ucl.Algorithm], *more: Any
    ) -> _ucl.Algorithm:
        if key not in self._natives:
            source = with_options(_ucl.Source.from_text(self._helpers.encode()), self._options)
            helpers = source if self._helpers or self._options else None
            self._natives[key] = make(*self._texts, helpers, *more)
        return self._natives[key]

    def _begin(self, args: Sequence[Any], queue: _On) -> tuple[Call, list[_ucl.Argument]]:
        subject = f"{type(self).__name__.lower()} `{' '.join(self._texts[1].split())[:60]}`"
        if len(args) != len(self._parameters):
            raise ArgumentError(f"{subject}: it takes ({self._texts[0]}), but got {len(args)}")
        call = _begin(subject, queue, args)
        pairs = list(enumerate(zip(args, self._parameters, strict=True)))
        for _, (it, told) in pairs:
            kind = getattr(getattr(it, "dtype", None), "kind", None)
            if (kind == "c" or isinstance(it, complex)) and not told.type_name:
                raise ArgumentError(
                    f"{subject}: `{told.name}` is complex, but the code gets a pair whose `*` and "
                    f"`/` go lane by lane; to say so, declare it as `float2` or `double2`"
                )
        arrays = {i: call.argument(i, it, told) for i, (it, told) in pairs if _is_memory(it, told)}
        if sum(it.ndim > 1 for it in call.memory) > 1:
            _require_one_shape(call, self._shapes(call, args))
        return call, [
            arrays.get(index) or call.argument(index, value, _for_value(call, value, parameter))
            for index, (value, parameter) in pairs
        ]

    def _arrays(self, call: Call, args: Sequence[Any]) -> Iterable[tuple[Array, Parameter]]:
        pairs = zip(args, self._parameters, strict=True)
        return zip(call.memory, (told for it, told in pairs if _is_memory(it, told)), strict=True)

    def _shapes(self, call: Call, args: Sequence[Any]) -> list[tuple[int, ...]]:
        """Those of the arrays that it takes element by element, without any vectors' lanes."""
        return [
            it.shape[:-1] if told.lanes > 1 and it.dtype.kind not in "cV" else it.shape
            for it, told in self._arrays(call, args)
            if told.kind == "stream"
        ]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_natives": {}}

    def __repr__(self) -> str:
        return f"ucl.algo.{type(self).__name__}{self._texts}"


def _is_memory(value: Any, parameter: Parameter) -> bool:
    return is_array(value) or (isinstance(value, list) and parameter.lanes == 1)


def _for_value(call: Call, value: Any, parameter: Parameter) -> Parameter:
    """As in NumPy, a Python `float` takes the precision of the arrays beside it."""
    dtype = parameter.dtype
    if dtype is None and not isinstance(value, np.generic):
        sizes = [it.dtype.alignment for it in call.memory if it.dtype.kind in "fc"]
        size = builtins.max(4, builtins.max(sizes, default=8 if call.on.device.info.fp64 else 4))
        codes = {bool: "u1", int: "i8", float: f"f{size}", complex: f"c{2 * size}"}
        dtype = np.dtype(codes[type(value)]) if type(value) in codes else None
    return parameter._replace(kind="value", dtype=dtype)


class Map(_Code):
    """Statements that run for each element: `Map("a, x, y", "y += a * x")(2.0, x, y)`.

    A parameter is one element of an array, or a value. `table[]` is a pointer to a whole array, and
    `i` is the element's index. A type before a name is checked, and a struct needs one. `writes`
    names the parameters that the code assigns, by default the last. `helpers` is source that comes
    before the code, and has a `Program`'s options.
    """

    def __init__(
        self,
        parameters: str,
        code: str,
        *,
        writes: str | Iterable[str] | None = None,
        helpers: str = "",
        **options: Unpack[Options],
    ) -> None:
        super().__init__(parameters, code, writes, helpers, options)

    def __call__(self, *args: Any, queue: _On = None) -> None:
        """Submits it, with an argument for each parameter."""
        call, converted = self._begin(args, queue)
        call.run(lambda: self._native(None, _ucl.Algorithm.map).run(call.on, converted, []))


def _each(array: Array, told: Parameter) -> DType:
    """What the code takes for one element of an array. An axis is a vector's lanes."""
    if told.dtype is None or array.dtype != told.dtype.base:
        return array.dtype
    is_packed = array.ndim > 1 and told.lanes == array.shape[-1] == 3
    return np.dtype((array.dtype, 3)) if is_packed else told.dtype


def _element(dtype: DType, lanes: int = 0) -> _ucl.Type:
    """An axis is a vector's lanes, or the room of so many."""
    if dtype.shape == (3,):
        return type_of(dtype.base).packed()
    name = (type_of(dtype.base).lanes or ("", 1))[0]
    return (dtype.shape and _ucl.Type.named(f"{name}{lanes or dtype.shape[0]}")) or type_of(dtype)


class Reduce(_Code):
    """Combines the values of an expression: `Reduce("m, v", "m * v * v / 2")(4.0, speeds)`.

    The values are converted to `dtype`, which by default is that of the widest array of floats. One
    such as `(np.float64, 3)` is a vector. The rest is as for a `Map`, but it `writes` nothing unless told.
    """

    def __init__(
        self,
        parameters: str,
        expression: str,
        operator: OperatorName | Operator = "sum",
        dtype: DTypeLike | None = None,
        *,
        writes: str | Iterable[str] = (),
        helpers: str = "",
        **options: Unpack[Options],
    ) -> None:
        super().__init__(parameters, expression, writes, helpers, options)
        self._operator, self._dtype = operator, None if dtype is None else native(np.dtype(dtype))

    def __call__(
        self, *args: Any, axis: int | None = None, out: Any = None, queue: _On = None
    ) -> Any:
        """Waits for the result, or submits the writing of it to the one element of `out`. Along an
        `axis`, it gives an array and does not wait."""
        call, converted = self._begin(args, queue)
        dtype, floats = self._dtype, [it.dtype for it in call.memory if it.dtype.kind == "f"]
        if dtype is None and not floats:
            raise ArgumentError(f"{call.subject}: nothing tells its result's type; give a `dtype`")
        dtype = np.result_type(*floats) if dtype is None else dtype
        element = _element(dtype)
        algorithm = self._native(dtype, _ucl.Algorithm.reduce, self._operator, element)

        def typed(result: Array) -> _ucl.Buffer:
            return result._cast(element) if dtype.shape else result

        name, on = str(self._operator), call.on
        if axis is None:
            return _reduce(
                call, name, dtype, out, lambda to: algorithm.run(on, converted, [typed(to)])
            )
        return _reduce_axis(
            call,
            name,
            dtype,
            out,
            (builtins.max(self._shapes(call, args), key=len, default=()), axis),
            lambda along, to: algorithm.run_axis(on, converted, along, typed(to)),
        )


class Scan(_Code):
    """Running totals of an expression: `Scan("x, peak", "fabs(x)", "max").inclusive(x, peak)`.

    The one parameter that it `writes`, by default the last, gets them, and sets their type. The
    expression may read it. The rest is as for a `Map`.
    """

    def __init__(
        self,
        parameters: str,
        expression: str,
        operator: OperatorName | Operator = "sum",
        *,
        writes: str | None = None,
        helpers: str = "",
        **options: Unpack[Options],
    ) -> None:
        super().__init__(parameters, expression, writes, helpers, options)
        self._operator = operator

    def inclusive(self, *args: Any, queue: _On = None) -> None:
        """Submits it. Result i combines the values up to and with i."""
        self._submit(args, False, queue)

    def exclusive(self, *args: Any, queue: _On = None) -> None:
        """Submits it. Result i combines the values before i, so the first is the identity."""
        self._submit(args, True, queue)

    def _submit(self, args: Sequence[Any], is_exclusive: bool, queue: _On) -> None:
        call, converted = self._begin(args, queue)
        arrays = self._arrays(call, args)
        output, told = next((pair for pair in arrays if not pair[1].is_const), (None, None))
        if output is None or told is None:
            raise ArgumentError(f"{call.subject}: what it writes has to be an array")
        dtype = _each(output, told)
        more = (self._operator, _element(dtype, told.lanes), is_exclusive)
        algorithm = self._native((dtype, is_exclusive), _ucl.Algorithm.scan, *more)
        call.run(lambda: algorithm.run(call.on, converted, []))


class Compact(_Code):
    """Keeps the first array's elements that meet a condition: `Compact("x, low", "x > low")`.

    `keeping` is an expression to store instead, such as `i`, as a `dtype`. With `truncating`, an
    output that is too short gets the first ones. The rest is as for a `Map`.
    """

    def __init__(
        self,
        parameters: str,
        condition: str,
        *,
        keeping: str | None = None,
        dtype: DTypeLike | None = None,
        truncating: bool = False,
        helpers: str = "",
        **options: Unpack[Options],
    ) -> None:
        super().__init__(parameters, condition, (), helpers, options)
        self._kept, self._truncates = keeping, truncating
        if dtype is None and keeping not in (None, "i"):
            raise ArgumentError(f"nothing tells the type of `{keeping}`; give a `dtype`")
        self._dtype = np.int64 if dtype is None and keeping else dtype

    def __call__(
        self, *args: Any, out: Any = None, count: Any = None, queue: _On = None
    ) -> Array | None:
        """As `compact`."""
        call, converted = self._begin(args, queue)
        if not call.memory:
            raise ArgumentError(f"{call.subject}: it needs an array")
        first = call.memory[0]
        own = _each(first, self._parameters[0])
        dtype = own if self._dtype is None else np.dtype(self._dtype)
        output = _output(call, out, (first.nbytes // own.itemsize,), dtype)
        kept = (
            output._cast(_element(dtype)) if dtype.shape and output.dtype == dtype.base else output
        )
        algorithm = self._native(None, _ucl.Algorithm.compact, self._kept, self._truncates)
        return _compact(
            call, output, count, lambda n: algorithm.run(call.on, converted, [kept, n]), dtype.shape
        )
