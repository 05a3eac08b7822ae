"""Map, reduce, scan and compaction, for any length on any device.

They take the arrays that kernels do, of any shape, as one run of elements. With `out=`, a reduction
does not wait, and `queue=` may be a graph. An integer result that does not fit its type is an
error: it comes from the next wait, and from each read of the result.

>>> import numpy as np, ucl
>>> x, y = ucl.asarray([1, 2, 3], np.float32), ucl.zeros(3, np.float32)
>>> ucl.algo.Map("a, x, y", "y += a * x")(2.0, x, y)
>>> float(ucl.algo.sum(y))
12.0
"""

from __future__ import annotations

import builtins
import math
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, Unpack

import numpy as np

from . import _ucl
from ._arguments import Call, is_array
from ._array import Array, empty
from ._device import Queue, default_device
from ._errors import ArgumentError, InvalidError
from ._exchange import on_gpu
from ._graph import Graph
from ._program import Options, with_options
from ._types import DType, Parameter, native, type_of

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

__all__ = [
    "Compact", "Map", "Operator", "Reduce", "Scan", "argmax", "argmin", "bincount", "compact",
    "dot", "exclusive_sum", "gather", "histogram", "inclusive_sum", "max", "min", "norm",
    "reduce_by_key", "reduce_segments", "reproducible_sum", "round_sum_words", "scan_segments",
    "scatter", "searchsorted", "sum", "sum_words", "unique",
]  # fmt: skip
__all__ += ["argsort", "sort", "sort_pairs"]

_On: TypeAlias = Queue | Graph | None
_BuiltIn: TypeAlias = Literal[
    "sum", "wrapping_sum", "min", "max", "argmin", "argmax", "norm", "reproducible_sum"
]
_INDEX = np.dtype(np.uint64)


def _begin(subject: str, queue: _On, values: Iterable[Any]) -> Call:
    """A call on `queue`, or else on the device of the first array that has one."""
    if queue is None:
        arrays = (array for array in (on_gpu(it, None) for it in values) if array is not None)
        first = next(arrays, None)
        queue = (default_device() if first is None else first.device)._queue
    return Call(queue, subject)


def _output(call: Call, out: Any, shape: tuple[int, ...], dtype: DType) -> Array:
    """`out`, or else a new array."""
    if out is not None:
        return call.array(out, True)
    if not isinstance(call.on, Queue):
        raise InvalidError(f"{call.subject}: in a graph, it needs arrays for its results")
    return empty(shape, dtype, queue=call.on)


def _terms(call: Call, x: Any, is_written: bool = False) -> Array:
    """The elements to add up. As in NumPy, truth values are counted in `int64`."""
    values = call.array(x, is_written)
    if values.dtype != np.bool_:
        return values
    if is_written:
        raise ArgumentError(f"{call.subject}: an array of `bool` cannot hold its sums")
    counts = empty(values.shape, np.int64, device=call.on.device)
    Map("x, count", "count = x")(values, counts, queue=call.on)
    return counts


def _reduce(call: Call, name: str, dtype: DType, out: Any, submit: Callable[[Array], None]) -> Any:
    is_index = name in ("argmin", "argmax")
    result = _output(call, out, dtype.shape, _INDEX if is_index else dtype.base)
    call.run(lambda: submit(result))
    if out is not None:
        return out
    value = result.numpy(queue=call.on if isinstance(call.on, Queue) else None)[()]
    if is_index and value == np.iinfo(_INDEX).max:
        raise InvalidError(f"{name}: there are no elements")
    return int(value) if is_index else value


def _built_in(name: _BuiltIn, x: Any, out: Any, queue: _On) -> Any:
    call = _begin(name, queue, (x, out))
    values = _terms(call, x) if name in ("sum", "wrapping_sum") else call.array(x, False)
    return _reduce(call, name, values.dtype, out, lambda to: _ucl.reduce(call.on, name, values, to))


def sum(x: Any, *, wrap: bool = False, out: Any = None, queue: _On = None) -> Any:
    """The sum of the elements, in their own type, or the number of true ones. Integers may `wrap` around."""
    return _built_in("wrapping_sum" if wrap else "sum", x, out, queue)


def reproducible_sum(x: Any, *, out: Any = None, queue: _On = None) -> Any:
    """The exact sum of floats, rounded once. No order or device changes its bits."""
    return _built_in("reproducible_sum", x, out, queue)


def _waiting(call: Call) -> Queue:
    if not isinstance(call.on, Queue):
        raise InvalidError(f"{call.subject}: it waits, so it needs a queue")
    return call.on


def sum_words(x: Any, *, queue: Queue | None = None) -> Any:
    """The exact sum of floats, as a NumPy array of `int64`. Add such sums with `+` or `MPI.SUM`."""
    call = _begin("sum_words", queue, (x,))
    on, values = _waiting(call), call.array(x, False)
    return np.array(call.run(lambda: _ucl.sum_words(on, values)), np.int64)


def round_sum_words(words: Any, dtype: DTypeLike = float, *, queue: Queue | None = None) -> Any:
    """The float that is nearest to a sum from `sum_words`."""
    on, words = _waiting(_begin("round_sum_words", queue, ())), np.asarray(words)
    if words.shape != (_ucl.SUM_WORD_COUNT,) or words.dtype != np.int64:
        raise ArgumentError(f"round_sum_words: it takes {_ucl.SUM_WORD_COUNT} integers of `int64`")
    real = native(np.dtype(dtype))
    return np.frombuffer(_ucl.round_sum_words(on, words.tolist(), type_of(real)), real)[0]


def min(x: Any, *, out: Any = None, queue: _On = None) -> Any:
    """The least element, or NaN if there is one. For none it is the type's greatest value."""
    return _built_in("min", x, out, queue)


def max(x: Any, *, out: Any = None, queue: _On = None) -> Any:
    """The greatest element, or NaN if there is one. For none it is the type's least value."""
    return _built_in("max", x, out, queue)


def argmin(x: Any, *, out: Any = None, queue: _On = None) -> Any:
    """The index of the first NaN, or else of the first least element. `out` is a `uint64`."""
    return _built_in("argmin", x, out, queue)


def argmax(x: Any, *, out: Any = None, queue: _On = None) -> Any:
    """The index of the first NaN, or else of the first greatest element. `out` is a `uint64`."""
    return _built_in("argmax", x, out, queue)


def norm(x: Any, *, out: Any = None, queue: _On = None) -> Any:
    """The Euclidean norm. No square overflows or underflows on the way."""
    return _built_in("norm", x, out, queue)


def dot(x: Any, y: Any, *, wrap: bool = False, out: Any = None, queue: _On = None) -> Any:
    """The sum of the products of two arrays' elements. Integers may `wrap` around."""
    call = _begin("dot", queue, (x, y, out))
    left, right = _terms(call, x), _terms(call, y)
    return _reduce(
        call, "dot", left.dtype, out, lambda to: _ucl.dot(call.on, wrap, left, right, to)
    )


def _running_sum(x: Any, wrap: bool, is_exclusive: bool, out: Any, queue: _On) -> Any:
    call = _begin("running sum", queue, (x, out))
    values = _terms(call, x, out is x)
    sums = values if out is x else _output(call, out, values.shape, values.dtype)
    call.run(lambda: _ucl.running_sum(call.on, wrap, is_exclusive, values, sums))
    return sums if out is None else out


def inclusive_sum(x: Any, *, wrap: bool = False, out: Any = None, queue: _On = None) -> Any:
    """An array whose element i is x[0] + ... + x[i]. `out` may be `x`."""
    return _running_sum(x, wrap, False, out, queue)


def exclusive_sum(x: Any, *, wrap: bool = False, out: Any = None, queue: _On = None) -> Any:
    """An array whose element i is the sum of those before x[i]. `out` may be `x`."""
    return _running_sum(x, wrap, True, out, queue)


def _order(descending: bool, bits: range | None) -> tuple[bool, tuple[int, int] | None]:
    if bits is None:
        return bool(descending), None
    if not (isinstance(bits, range) and bits.step == 1 and 0 <= bits.start <= bits.stop <= 64):
        raise ArgumentError(f"sort: `bits` is a range such as `range(0, 12)`, not `{bits}`")
    return bool(descending), (bits.start, bits.stop)


def _ends(call: Call, x: Any, out: Any) -> tuple[Array, Array]:
    """An input of a sort, and its output."""
    values = call.array(x, out is x)
    return values, values if out is x else _output(call, out, (values.size,), values.dtype)


def sort(
    x: Any,
    *,
    descending: bool = False,
    bits: range | None = None,
    out: Any = None,
    queue: _On = None,
) -> Any:
    """The elements in order, as one run. `out` may be `x`.

    The sort is stable, and compares only `bits`. NaN is greatest, and -0 equals 0.
    """
    call, order = _begin("sort", queue, (x, out)), _order(descending, bits)
    keys, result = _ends(call, x, out)
    call.run(lambda: _ucl.sort(call.on, order, keys, result))
    return result if out is None else out


def sort_pairs(
    keys: Any,
    values: Any,
    *,
    descending: bool = False,
    bits: range | None = None,
    out: tuple[Any, Any] = (None, None),
    queue: _On = None,
) -> tuple[Any, Any]:
    """The keys as from `sort`, and the values in their keys' order. `out` may be `(keys, values)`."""
    call, order = _begin("sort", queue, (keys, values, *out)), _order(descending, bits)
    (x, result), (y, moved) = _ends(call, keys, out[0]), _ends(call, values, out[1])
    call.run(lambda: _ucl.sort_pairs(call.on, order, x, y, result, moved))
    return result if out[0] is None else out[0], moved if out[1] is None else out[1]


def argsort(
    x: Any,
    *,
    descending: bool = False,
    bits: range | None = None,
    out: Any = None,
    queue: _On = None,
) -> Any:
    """The indices that `sort` the elements, as `int64`. `out` may have any integers that hold them."""
    call, order = _begin("argsort", queue, (x, out)), _order(descending, bits)
    keys = call.array(x, False)
    indices = _output(call, out, (keys.size,), np.dtype(np.int64))
    call.run(lambda: _ucl.argsort(call.on, order, keys, indices))
    return indices if out is None else out


def _compact(
    call: Call,
    output: Array,
    count: Any,
    submit: Callable[[Array], None],
    lanes: tuple[int, ...] = (),
) -> Array | None:
    counter = _output(call, count, (), _INDEX)
    call.run(lambda: submit(counter))
    if count is not None or not isinstance(call.on, Queue):
        return None
    kept = int(counter.numpy(queue=call.on))
    part: Array = output.reshape(-1, *lanes)[:kept]
    return part


def compact(
    x: Any, flags: Any, *, out: Any = None, count: Any = None, queue: _On = None
) -> Array | None:
    """The elements whose flags are not zero, in order, as a view of the start of `out`.

    With a `uint64` array for their `count`, it gives nothing and does not wait.
    """
    call = _begin("compact", queue, (x, flags, out))
    values, chosen = call.array(x, False), call.array(flags, False)
    output = _output(call, out, (values.size,), values.dtype)
    return _compact(call, output, count, lambda n: _ucl.compact(call.on, values, chosen, output, n))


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
                "global",
                text,
                _ucl.Type.named(text.replace("unsigned ", "u")),
                name not in outputs,
            )
            for name, text in zip(names, (" ".join(words[:-1]) for words in declared), strict=True)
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
        arrays = {i: call.argument(i, it, told) for i, (it, told) in pairs if _is_memory(it, told)}
        return call, [
            arrays.get(index) or call.argument(index, value, _for_value(call, value, parameter))
            for index, (value, parameter) in pairs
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


def _element(dtype: DType) -> _ucl.Type:
    """An axis is a vector's lanes."""
    name = (type_of(dtype.base).lanes or ("", 1))[0]
    return (dtype.shape and _ucl.Type.named(f"{name}{dtype.shape[0]}")) or type_of(dtype)


class Reduce(_Code):
    """Combines the values of an expression: `Reduce("m, v", "m * v * v / 2")(4.0, speeds)`.

    The values are converted to `dtype`, which by default is that of the widest array of floats. The
    rest is as for a `Map`, but it `writes` nothing unless told.
    """

    def __init__(
        self,
        parameters: str,
        expression: str,
        operator: _BuiltIn | Operator = "sum",
        dtype: DTypeLike | None = None,
        *,
        writes: str | Iterable[str] = (),
        helpers: str = "",
        **options: Unpack[Options],
    ) -> None:
        super().__init__(parameters, expression, writes, helpers, options)
        self._operator, self._dtype = operator, None if dtype is None else native(np.dtype(dtype))

    def __call__(self, *args: Any, out: Any = None, queue: _On = None) -> Any:
        """Waits for the result, or submits the writing of it to the one element of `out`."""
        call, converted = self._begin(args, queue)
        dtype, floats = self._dtype, [it.dtype for it in call.memory if it.dtype.kind == "f"]
        if dtype is None and not floats:
            raise ArgumentError(f"{call.subject}: nothing tells its result's type; give a `dtype`")
        dtype = np.result_type(*floats) if dtype is None else dtype
        element = _element(dtype)
        algorithm = self._native(dtype, _ucl.Algorithm.reduce, self._operator, element)

        def submit(result: Array) -> None:
            algorithm.run(call.on, converted, [result._cast(element) if dtype.shape else result])

        return _reduce(call, str(self._operator), dtype, out, submit)


class Scan(_Code):
    """Running totals of an expression: `Scan("x, peak", "fabs(x)", "max").inclusive(x, peak)`.

    The one parameter that it `writes`, by default the last, gets them, and sets their type. The
    expression may read it. The rest is as for a `Map`.
    """

    def __init__(
        self,
        parameters: str,
        expression: str,
        operator: _BuiltIn | Operator = "sum",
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
        pairs = zip(args, self._parameters, strict=True)
        arrays = zip(call.memory, (told for it, told in pairs if _is_memory(it, told)), strict=True)
        output, told = next((pair for pair in arrays if not pair[1].is_const), (None, None))
        if output is None or told is None:
            raise ArgumentError(f"{call.subject}: what it writes has to be an array")
        dtype = output.dtype if told.dtype is None else told.dtype
        more = (self._operator, _element(dtype), is_exclusive)
        algorithm = self._native((dtype, is_exclusive), _ucl.Algorithm.scan, *more)
        call.run(lambda: algorithm.run(call.on, converted, []))


class Compact(_Code):
    """Keeps the first array's elements that meet a condition: `Compact("x, low", "x > low")`.

    `keep` is an expression to store instead, such as `i`, as a `dtype`. If it may `truncate`, an
    output that is too short gets the first ones. The rest is as for a `Map`.
    """

    def __init__(
        self,
        parameters: str,
        condition: str,
        *,
        keep: str | None = None,
        dtype: DTypeLike | None = None,
        truncate: bool = False,
        helpers: str = "",
        **options: Unpack[Options],
    ) -> None:
        super().__init__(parameters, condition, (), helpers, options)
        self._kept, self._truncates = keep, truncate
        if dtype is None and keep not in (None, "i"):
            raise ArgumentError(f"nothing tells the type of `{keep}`; give a `dtype`")
        self._dtype = np.int64 if dtype is None and keep else dtype

    def __call__(
        self, *args: Any, out: Any = None, count: Any = None, queue: _On = None
    ) -> Array | None:
        """As `compact`."""
        call, converted = self._begin(args, queue)
        if not call.memory:
            raise ArgumentError(f"{call.subject}: it needs an array")
        first, declared = call.memory[0], self._parameters[0].dtype
        own = first.dtype if declared is None or first.dtype != declared.base else declared
        dtype = own if self._dtype is None else np.dtype(self._dtype)
        output = _output(call, out, (first.nbytes // own.itemsize,), dtype)
        kept = (
            output._cast(_element(dtype)) if dtype.shape and output.dtype == dtype.base else output
        )
        algorithm = self._native(None, _ucl.Algorithm.compact, self._kept, self._truncates)
        return _compact(
            call, output, count, lambda n: algorithm.run(call.on, converted, [kept, n]), dtype.shape
        )


def _measuring(call: Call, what: str) -> Queue:
    """The queue on which to find a default, which a graph cannot wait for."""
    if not isinstance(call.on, Queue):
        raise InvalidError(f"{call.subject}: in a graph, it needs {what}")
    return call.on


def _histogram(
    call: Call,
    x: Array,
    bins: int,
    rule: tuple[tuple[float, float] | None, Array | None],
    weights: Any,
    out: Any,
) -> Any:
    terms = None if weights is None else call.array(weights, False)
    dtype = np.dtype(np.int64)
    if terms is not None and (terms.dtype.kind == "f" or terms.dtype == np.uint64):
        dtype = terms.dtype
    sums = _output(call, out, (bins,), dtype)
    if sums.size != bins:
        raise ArgumentError(
            f"{call.subject}: `out` has {sums.size} elements, but there are {bins} bins"
        )
    call.run(lambda: _ucl.histogram(call.on, x, *rule, terms, sums))
    return sums if out is None else out


def histogram(
    x: Any,
    bins: Any = 10,
    range: tuple[float, float] | None = None,
    *,
    weights: Any = None,
    out: Any = None,
    queue: _On = None,
) -> Any:
    """The first result of `numpy.histogram`: each bin's count, or the sum of its `weights`.

    `bins` is a number of even bins, or their edges. Without a `range`, it waits for the extremes.
    """
    call = _begin("histogram", queue, (x, bins, weights, out))
    values = call.array(x, False)
    if not isinstance(bins, int | np.integer):
        wanted = np.dtype(np.float64) if call.on.device.info.fp64 else values.dtype
        edges = call.array(bins, False, wanted)
        return _histogram(
            call, values, builtins.max(edges.size - 1, 0), (None, edges), weights, out
        )
    if range is None:
        on = _measuring(call, "a `range`")
        range = (min(values, queue=on), max(values, queue=on)) if values.size else (0, 1)
    low, high = (float(end) for end in range)
    ends = (low - 0.5, high + 0.5) if low == high else (low, high)
    return _histogram(call, values, int(bins), (ends, None), weights, out)


def bincount(
    keys: Any, length: int | None = None, *, weights: Any = None, out: Any = None, queue: _On = None
) -> Any:
    """How often each integer below `length` occurs, or the sum of its `weights`. Another is an error.

    With neither `length` nor `out`, it waits for the greatest key.
    """
    call = _begin("bincount", queue, (keys, weights, out))
    values = call.array(keys, False)
    if length is None and out is not None:
        length = call.array(out, True).size
    elif length is None:
        on = _measuring(call, "`out`")
        length = builtins.max(int(max(values, queue=on)) + 1, 0) if values.size else 0
    return _histogram(call, values, length, (None, None), weights, out)


def _operands(call: Call, op: str, x: Any, is_written: bool = False) -> tuple[Array, DType]:
    """What an operator combines, and the type of its results."""
    values = _terms(call, x, is_written) if "sum" in op else call.array(x, is_written)
    return values, _INDEX if op in ("argmin", "argmax") else values.dtype


def reduce_segments(
    x: Any, offsets: Any, op: _BuiltIn = "sum", *, out: Any = None, queue: _On = None
) -> Any:
    """The reduction of each `x[offsets[s]:offsets[s + 1]]`. The offsets rise from 0 to `x.size`."""
    call = _begin("reduce by segment", queue, (x, offsets, out))
    (values, dtype), starts = _operands(call, op, x), call.array(offsets, False)
    results = _output(call, out, (builtins.max(starts.size - 1, 0),), dtype)
    call.run(lambda: _ucl.reduce_segments(call.on, op, values, starts, results))
    return results if out is None else out


def scan_segments(
    x: Any,
    offsets: Any,
    op: _BuiltIn = "sum",
    *,
    exclusive: bool = False,
    out: Any = None,
    queue: _On = None,
) -> Any:
    """A scan that starts anew at each offset. `out` may be `x`."""
    call = _begin("scan by segment", queue, (x, offsets, out))
    (values, dtype), starts = _operands(call, op, x, out is x), call.array(offsets, False)
    results = values if out is x else _output(call, out, values.shape, dtype)
    call.run(lambda: _ucl.scan_segments(call.on, op, exclusive, values, starts, results))
    return results if out is None else out


def unique(keys: Any, *, out: Any = None, count: Any = None, queue: _On = None) -> Array | None:
    """The first of each run of equal keys; sort them to get each once. The rest is as for `compact`."""
    call = _begin("unique", queue, (keys, out))
    values = call.array(keys, False)
    output = _output(call, out, (values.size,), values.dtype)
    return _compact(call, output, count, lambda n: _ucl.unique(call.on, values, output, n))


def reduce_by_key(
    keys: Any,
    x: Any,
    op: _BuiltIn = "sum",
    *,
    out: tuple[Any, Any] = (None, None),
    count: Any = None,
    queue: _On = None,
) -> tuple[Array, Array] | None:
    """What `unique` gives, and the reduction of each run's elements of `x`."""
    call = _begin("reduce by key", queue, (keys, x, *out))
    runs, (values, dtype) = call.array(keys, False), _operands(call, op, x)
    firsts = _output(call, out[0], (runs.size,), runs.dtype)
    results = _output(call, out[1], (firsts.size,), dtype)
    kept = _compact(
        call,
        firsts,
        count,
        lambda n: _ucl.reduce_by_key(call.on, op, runs, values, firsts, results, n),
    )
    return None if kept is None else (kept, results.reshape(-1)[: kept.size])


def searchsorted(
    sorted: Any,
    x: Any,
    side: Literal["left", "right"] = "left",
    *,
    out: Any = None,
    queue: _On = None,
) -> Any:
    """How many of `sorted` are less than each of `x`, or for the `side` "right", less or equal."""
    if side not in ("left", "right"):
        raise InvalidError(f"searchsorted: the side is 'left' or 'right', not {side!r}")
    call = _begin("searchsorted", queue, (sorted, x, out))
    table = call.array(sorted, False)
    values = call.array(x, False, table.dtype)
    places = _output(call, out, values.shape, np.dtype(np.int64))
    search = _ucl.lower_bound if side == "left" else _ucl.upper_bound
    call.run(lambda: search(call.on, table, values, places))
    return places if out is None else out


def _as_rows(call: Call, table: Array, picked: Array, indices: Array) -> tuple[Array, Array]:
    """`table` and what `indices` pick along its first axis, with each row as one element."""
    if picked.dtype != table.dtype or picked.shape != indices.shape + table.shape[1:]:
        raise ArgumentError(
            f"{call.subject}: indices of shape {indices.shape} pick rows of {table!r}, "
            f"which do not make {picked!r}"
        )
    row = np.dtype((np.void, math.prod(table.shape[1:]) * table.dtype.itemsize))
    return table.reshape(-1).view(row), picked.reshape(-1).view(row)


def gather(x: Any, indices: Any, *, out: Any = None, queue: _On = None) -> Any:
    """`x[indices]`, along the first axis. An index that is negative or too great is an error."""
    call = _begin("gather", queue, (x, indices, out))
    table, places = call.array(x, False), call.array(indices, False, np.dtype(np.int64))
    picked = _output(call, out, places.shape + table.shape[1:], table.dtype)
    source, target = _as_rows(call, table, picked, places)
    call.run(lambda: _ucl.gather(call.on, source, places, target))
    return picked if out is None else out


def scatter(x: Any, indices: Any, out: Any, *, queue: _On = None) -> None:
    """`out[indices] = x`, as in `gather`. An index that occurs twice is an error too."""
    call = _begin("scatter", queue, (x, indices, out))
    table, places = call.array(out, True), call.array(indices, False, np.dtype(np.int64))
    target, source = _as_rows(call, table, call.array(x, False, table.dtype), places)
    call.run(lambda: _ucl.scatter(call.on, source, places, target))
