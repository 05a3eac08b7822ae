"""Programs and their kernels."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import (
    TYPE_CHECKING,
    Any,
    Literal,
    NamedTuple,
    Self,
    SupportsIndex,
    TypeAlias,
    TypedDict,
    Unpack,
)

import numpy as np

from . import _ucl
from ._arguments import Call
from ._array import Array, Lengths, Storage
from ._device import Device, Queue, device_of
from ._errors import ArgumentError, InvalidError, NotFoundError
from ._graph import Graph, Node
from ._tune import Trial, Tuning, Variant
from ._types import Parameter, macro_text, native, type_of

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

Path: TypeAlias = str | os.PathLike[str]
Formulas: TypeAlias = Lengths | str | Sequence[SupportsIndex | str]
Varying: TypeAlias = Formulas | Callable[[Variant], Lengths] | None


class Options(TypedDict, total=False):
    """What `Program` describes."""

    defines: Mapping[str, Any]
    include_dirs: Iterable[Path]
    headers: Mapping[str, str | bytes]
    options: str | Iterable[str]
    language: Literal["portable", "cuda", "ptx"]
    instantiate: Iterable[str]
    strict_math: bool
    debug: bool
    checked: bool


def _each(given: Any) -> Any:
    return [given] if isinstance(given, str | os.PathLike) else given


def _encoded(text: str | bytes) -> bytes:
    return text.encode() if isinstance(text, str) else text


def with_options(source: _ucl.Source, options: Options) -> _ucl.Source:
    if unknown := options.keys() - Options.__optional_keys__:
        known = ", ".join(sorted(Options.__optional_keys__))
        raise TypeError(f"`{unknown.pop()}` is no option of a program; they are {known}")
    for name, value in options.get("defines", {}).items():
        source = source.define(name, macro_text(value))
    for name, text in options.get("headers", {}).items():
        source = source.embed(name, _encoded(text))
    for folder in _each(options.get("include_dirs", ())):
        source = source.include_dir(folder)
    for words in _each(options.get("options", ())):
        source = source.options(words)
    for name in _each(options.get("instantiate", ())):
        source = source.instantiate(name)
    if "language" in options:
        source = source.language(options["language"])
    for switch in ("strict_math", "debug", "checked"):
        source = getattr(source, switch)() if options.get(switch) else source
    return source


class Program:
    """Kernels that are compiled together for one device, or taken from the cache.

    Each is an attribute, and an item too: `program.saxpy`, `program["scale<double>"]`.

    The text is OpenCL C, which runs on every device, unless `language` is 'cuda' or 'ptx'.

    defines: macros. A number keeps its type, so `np.float32(0.5)` is `0.5f`. Text is code.
    include_dirs, headers: where `#include` looks, and the text of files by their names.
    options: OpenCL's standard ones, such as '-cl-fast-relaxed-math'.
    instantiate: instances of CUDA C++ templates to compile with the rest.
    strict_math: no contraction, and correctly rounded division and square roots.
    debug: no optimisation, and debug information.
    checked: an access outside an array does not happen, and the next wait raises `CheckError`.
    """

    device: Device
    _native: _ucl.Program
    _source: _ucl.Source | None
    _kernels: dict[str, Kernel]

    def __init__(
        self, text: str | bytes, *, device: Device | str | None = None, **options: Unpack[Options]
    ) -> None:
        if not isinstance(text, str | bytes) or _encoded(text).endswith((b".cl", b".cu", b".ptx")):
            raise TypeError("this takes source text; for a file, use `Program.from_file`")
        self._build(with_options(_ucl.Source.from_text(_encoded(text)), options), device)

    @classmethod
    def from_file(
        cls, path: Path, *more: Path, device: Device | str | None = None, **options: Unpack[Options]
    ) -> Self:
        """Builds files, which are read as one. The first sets the language: `.cu` is CUDA C++, and
        `.ptx` is PTX."""
        source = functools.reduce(_ucl.Source.file, more, _ucl.Source.from_file(path))
        return cls.__new__(cls)._build(with_options(source, options), device)

    @classmethod
    def load(cls, path: Path, *, device: Device | str | None = None) -> Self:
        """Loads a saved program, or a driver's binary. That can run code, so trust the file."""
        device = device_of(device)
        return cls.__new__(cls)._adopt(_ucl.Program.load(device._native, path), device, None)

    def _build(self, source: _ucl.Source, device: Device | str | None) -> Self:
        device = device_of(device)
        return self._adopt(source.build(device._native), device, source)

    def _adopt(self, built: _ucl.Program, device: Device, source: _ucl.Source | None) -> Self:
        self._native, self.device, self._source, self._kernels = built, device, source, {}
        return self

    def save(self, path: Path) -> None:
        """Stores its binary with its sources, from which `load` rebuilds it for another device."""
        self._native.save(path)

    @property
    def log(self) -> str:
        """The compiler's whole log, with its warnings."""
        return self._native.log()

    @property
    def unchecked(self) -> str | None:
        """What was asked to be checked, and could not be."""
        return self._native.unchecked()

    @property
    def kernel_names(self) -> list[str]:
        """The names of its kernels."""
        return self._native.names()

    def evaluate(self, formula: str) -> int:
        """A size that depends on its macros, such as '4194304/PER'. A quotient is rounded up."""
        return self._native.evaluate(formula)

    def variable(self, name: str, dtype: DTypeLike) -> Array:
        """Its `__global`, `__device__` or `__constant__` variable of that name, as an array."""
        given = native(np.dtype(dtype))
        buffer = self._native.variable(name, type_of(given.base))
        shape = (buffer._bytes // given.base.itemsize,)
        array = Array(buffer, shape, given.base, Storage(self.device, "device"))
        return array.reshape(-1, *given.shape)

    def __getitem__(self, name: str) -> Kernel:
        if name not in self._kernels:
            self._kernels[name] = Kernel(self, name, None)
        return self._kernels[name]

    def __getattr__(self, name: str) -> Kernel:
        if "_kernels" not in vars(self) or (name[:1] == "_" and name not in self.kernel_names):
            raise AttributeError(name)
        try:
            kernel = vars(self)[name] = self[name]
        except NotFoundError as error:
            raise AttributeError(str(error), name=name, obj=self) from None
        return kernel

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *filter(str.isidentifier, self.kernel_names)})

    def __repr__(self) -> str:
        return f"<ucl.Program with {', '.join(self.kernel_names)} on {self.device.id}>"

    def __getstate__(self) -> bytes:
        return self._native.to_bytes()

    def __setstate__(self, saved: bytes) -> None:
        """It arrives on the default device of the process that loads it."""
        device = device_of(None)
        self._adopt(_ucl.Program.from_bytes(device._native, saved), device, None)

    def __deepcopy__(self, _: object) -> Self:
        return self


class Resources(NamedTuple):
    """What a compiled kernel needs. Sizes are in bytes."""

    registers: int | None
    local_memory: int
    private_memory: int
    largest_block: int


def _formulas(lengths: Any) -> list[str] | None:
    """Lengths as text, if any of them is."""
    each = lengths if isinstance(lengths, tuple | list) else [lengths]
    return [str(it) for it in each] if any(isinstance(it, str) for it in each) else None


def _parameters_of(kernel: _ucl.Kernel) -> tuple[Parameter, ...]:
    return tuple(Parameter._of(*each) for each in kernel._parameters())


def _convert(call: Call, args: Sequence[Any], all: Sequence[Parameter]) -> list[_ucl.Argument]:
    # The library says what is wrong with their number.
    if len(args) != len(all) and all and not isinstance((None, *args)[-1], _ucl.Argument):
        return [_ucl.Argument(None)] * len(args)
    parameters = [*all, *[None] * (len(args) - len(all))]
    return [call.argument(index, value, parameters[index]) for index, value in enumerate(args)]


class Kernel(_ucl.Kernel):
    """A function of a program. To call it checks the arguments, and submits a launch.

        kernel(*args, size= or cover= or grid=, block=None, offset=None, queue=None)

    `size` is the exact number of items, `cover` is rounded up to whole blocks, and `grid` counts
    blocks. Each has one to three lengths, with x first. With no `block`, ucl chooses one.
    `offset` is the global id of the first item.

    Numbers are converted to the parameters' types, if they fit. NumPy's arrays are copied to the
    device, and back if the kernel may write them; the call then waits. With a `Graph` as its
    `queue`, the call records the launch and gives its `Node`.
    """

    program: Program
    name: str
    _block: tuple[int, ...] | None

    def __new__(cls, program: Program, name: str, block: tuple[int, ...] | None) -> Self:
        queue = None if program.device._is_checking else program.device._queue
        self = super().__new__(cls, program._native.kernel(name), queue, block)
        self.program, self.name, self._block = program, name, block
        return self

    @property
    def device(self) -> Device:
        """The device that it runs on."""
        return self.program.device

    @functools.cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        """Its parameters, whose `dtype`s make arrays of its structs."""
        return _parameters_of(self)

    @property
    def resources(self) -> Resources:
        """Its registers, its local and private memory, and its largest block."""
        return Resources(*self._resources())

    @property
    def _subject(self) -> str:
        return f"kernel `{self.name}`"

    def _parameter(self, index: int) -> Parameter | None:
        return self.parameters[index] if 0 <= index < len(self.parameters) else None

    def _meet(self, shared: Sequence[Array], on: Queue) -> set[Queue] | None:
        """Comes before a launch that needs no conversion, unless an array has to be checked."""
        for array in shared:
            if array._storage.is_read_only:
                return None
        return on._meet(shared)

    def _convert_and_launch(
        self, args: tuple[Any, ...], shape: _ucl.Shape, queue: Queue | Graph | None
    ) -> Node | None:
        on = self.device._queue if queue is None else queue
        if not isinstance(on, Queue | Graph):
            raise TypeError(f"`queue` is a ucl.Queue or a ucl.Graph, not {queue!r}")
        call = Call(on, self._subject)
        converted = _convert(call, args, self.parameters)
        if isinstance(on, Graph):
            return Node(on, self, call.run(lambda: self._record(on, shape, converted)))
        return call.run(lambda: self._launch(on, shape, converted))

    def tune(
        self,
        *args: Any,
        size: Varying = None,
        cover: Varying = None,
        grid: Varying = None,
        offset: Varying = None,
        block: Varying = None,
        blocks: Iterable[Formulas] = (),
        defines: Mapping[str, Iterable[Any]] | None = None,
        tolerance: float | None = None,
        absolute_tolerance: float = 0.0,
        ignore: Iterable[int] = (),
    ) -> Tuning:
        """Times each combination of `blocks` and of the values of `defines`.

        The first that runs sets the right result, and others have to give the same within the
        tolerances, except in the arguments whose positions are in `ignore`. All work on copies.
        An argument or a length may be a function of the `Variant`. A length may also be a formula
        for `Program.evaluate`, such as '4194304/PER'; `size` and `offset` allow no remainder.
        """

        def bind(
            variant: _ucl.Variant, kernel: _ucl.Kernel
        ) -> tuple[_ucl.Shape, list[_ucl.Argument]] | str:
            def settled(given: Iterable[Any]) -> list[Any]:
                return [it(Variant(variant)) if callable(it) else it for it in given]

            def evaluated(lengths: Any, exactly: bool) -> Any:
                each = _formulas(lengths)
                return [variant.evaluate(source, it, exactly) for it in each] if each else lengths

            call = Call(self.device._queue, self._subject)
            try:
                converted = _convert(call, settled(args), _parameters_of(kernel))
            except ArgumentError as error:
                return str(error)
            for array in call.memory:
                array.wait()
            given = settled((size, cover, grid, block, offset))
            try:
                lengths = list(map(evaluated, given, (True, False, False, False, True)))
            except InvalidError as error:
                return str(error)
            return _ucl.Shape(*lengths), converted

        source, values = self._own_source(), (defines or {}).items()
        given_blocks: Iterable[Any] = blocks
        search: _ucl.Search = {
            "source": source,
            "kernel": self.name,
            "blocks": [_formulas(it) or it for it in given_blocks],
            "defines": [(name, [macro_text(it) for it in each]) for name, each in values],
            "tolerance": tolerance,
            "absolute_tolerance": absolute_tolerance,
            "ignore": list(ignore),
        }
        best, trials = _ucl.tune(self.device._native, search, bind)
        tried = [Trial(Variant(variant), seconds, error) for variant, seconds, error in trials]
        return Tuning(self._with(best), Variant(best), tried)

    def tuned(self, path: Path, label: str | None = None) -> Kernel:
        """The same kernel with the macros and the block that were stored for this kind of device.

        It raises `NotFoundError` if there are none, and `StaleError` if the source has changed.
        """
        winner = _ucl.Variant.find(path, self.device._native, label or self.name)
        if winner is None:
            raise NotFoundError(f"{path} has no winner `{label or self.name}` for {self.device!r}")
        return self._with(winner)

    def _own_source(self) -> _ucl.Source:
        if self.program._source is None:
            raise InvalidError(
                "a program that was loaded cannot be tuned; build it from its source"
            )
        return self.program._source

    def _with(self, variant: _ucl.Variant) -> Kernel:
        program = Program.__new__(Program)._build(variant.apply(self._own_source()), self.device)
        # To tune it again starts from the source as the user gave it.
        program._source = self.program._source
        return Kernel(program, self.name, Variant(variant).block)

    def __repr__(self) -> str:
        return f"<ucl.Kernel {self._signature()} on {self.device.id}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Kernel, (self.program, self.name, self._block)
