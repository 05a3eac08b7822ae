#!/usr/bin/env python3
"""Writes ucl.f90 and ucl_record.inc into the folder that it is given. ../install runs it.

They come from ucl.h and the .in files here, which are Fortran with these additions:

    #include FILE       That file.
    #insert NAME        What header.py makes of ucl.h.
    #for TABLE ... #end Those lines for each row of a table below, with its {fields} filled in.
    STAT                The declarations of `stat` and `errmsg`.
    ARGUMENTS           The names of a launch's arguments, and on its own line their declarations.
    GATHER              Makes `list` of those that are present.

A procedure named ucl_x is public, and ucl_x__y is a specific one of the generic ucl_x. A function of
ucl.h that no file here defines gets a procedure of its name.
"""

import re
import sys
import textwrap
from pathlib import Path

from header import Header

Row = dict[str, object]
HERE = Path(__file__).parent
# What sections and typed arrays do instead.
SUBSUMED = {"buffer_slice", "buffer_block", "buffer_view", "buffer_copy_part", "matrix_new"}
SUBSUMED |= {"write_rows", "read_rows", "buffer_copy_converting"}
# Those whose types are written out in types.f90.in.
RICH_HANDLES = {"queue", "graph", "buffer", "algorithm"}
NUMBERS = [
    ("i8", "integer(c_int8_t)", "UCL_I8"),
    ("i16", "integer(c_int16_t)", "UCL_I16"),
    ("i32", "integer(c_int32_t)", "UCL_I32"),
    ("i64", "integer(c_int64_t)", "UCL_I64"),
    ("f32", "real(c_float)", "UCL_F32"),
    ("f64", "real(c_double)", "UCL_F64"),
    ("c32", "complex(c_float_complex)", "complex_32"),
    ("c64", "complex(c_double_complex)", "complex_64"),
    ("bool", "logical(c_bool)", "UCL_U8"),
]
SLOTS = [f"a{number}" for number in range(1, 33)]
SHORTHANDS = {
    "STAT": "integer, intent(out), optional :: stat\ncharacter(*), intent(inout), optional :: errmsg",
    "ARGUMENTS": "class(*), intent(in), optional, target :: ARGUMENTS\n"
    "type(ucl_arg), intent(in), optional, target :: args(:)",
    "GATHER": "call begin(list)\ngiven: block\n"
    + "".join(f"  if (.not. present({it})) exit given\n  call add(list, {it})\n" for it in SLOTS)
    + "end block given\nif (present(args)) call add_all(list, args)",
}


def kinds(*rows: tuple[str, str, str]) -> list[Row]:
    return [{"kind": kind, "type": spelled, "element": element} for kind, spelled, element in rows]


def ranks(*numbers: int) -> list[Row]:
    def each(rank: int, text: str) -> str:
        return ", ".join(text.replace("D", str(d)) for d in range(1, rank + 1))

    return [
        {
            "rank": rank,
            "colons": ",".join(":" * rank),
            "lower": each(rank, "l(D)"),
            "upper": each(rank, "u(D)"),
            "other_colons": ",:" * (rank - 1),
        }
        for rank in numbers
    ]


def tables(header: Header) -> dict[str, list[Row]]:
    return {
        # gfortran refuses a call of a generic in the file that binds the C function of its name.
        "numbers": [row | {"specific": "__array"} for row in kinds(*NUMBERS)],
        "kinds": kinds(*NUMBERS, ("char", "character(kind=c_char)", "UCL_I8")),
        "integers": kinds(*NUMBERS[2:4]),
        "lanes": kinds(*NUMBERS[2:6]),
        "reals": kinds(*NUMBERS[4:6]),
        "distributions": [
            {"name": "uniform", "first": "low", "second": "high"},
            {"name": "normal", "first": "mean", "second": "deviation"},
        ],
        "texels": kinds(NUMBERS[2], NUMBERS[4]),
        "derived": [
            row | {"specific": ""} for row in kinds(("record", "type(record)", "described"))
        ],
        "ranks": ranks(*range(1, 16)),
        "packed_ranks": ranks(1, *range(3, 16)),
        "field_ranks": ranks(1, 2, 3),
        "image_ranks": ranks(1, 2, 3, 4),
        "countings": [{"counting": name} for name in ("covering", "exact", "grid")],
        "handles": [{"handle": name} for name in header.handles],
        "plain_handles": [{"handle": name} for name in header.handles if name not in RICH_HANDLES],
        "releases": [{"slot": slot} for slot in SLOTS[1:12]],
    }


def included(name: str) -> str:
    """A file with what it includes."""
    text = (HERE / name).read_text(encoding="utf-8")
    return re.sub(r"(?m)^#include (.*)\n", lambda match: included(match[1]), text)


def filled(text: str, row: Row) -> str:
    for field, value in row.items():
        text = text.replace(f"{{{field}}}", str(value))
    return text


def repeated(text: str, rows: dict[str, list[Row]]) -> str:
    """Unrolls the loops, the innermost first."""

    def unroll(match: re.Match[str]) -> str:
        return "".join(filled(match[2], row) for row in rows[match[1]])

    count = 1
    while count:
        text, count = re.subn(r"(?m)^#for (\w+)\n((?:(?!#for ).*\n)*?)#end\n", unroll, text)
    return text


def procedures(text: str) -> list[str]:
    return re.findall(r"(?m)^(?! )[\w ()]*(?:function|subroutine) (ucl_\w+)\(", text)


def remaining(header: Header, text: str) -> str:
    """A procedure for each function of ucl.h that `text` lacks."""
    defined = {name[4:].split("__")[0] for name in procedures(text)} | SUBSUMED
    written = []
    for function in header.functions:
        if function.name not in defined:
            procedure = header.procedure(function)
            if not procedure:
                sys.exit(f"ucl_{function.name} needs a procedure in one of {HERE}/*.f90.in")
            written.append(procedure)
    return "\n".join(written)


def publics(text: str) -> str:
    specifics: dict[str, list[str]] = {}
    for name in procedures(text):
        specifics.setdefault(name.split("__")[0], []).append(name)
    lines = []
    for generic, names in specifics.items():
        # A generic that is named after a type is public with that.
        if not re.search(rf"(?m)^type.* :: {generic}$", text):
            lines.append(f"public :: {generic}")
        if names != [generic]:
            lines.append(f"interface {generic}")
            lines += [f"  module procedure {name}" for name in names] + ["end interface"]
    return "\n".join(lines)


def finished(text: str) -> str:
    """Spells the shorthands out, and breaks lines that are too long for Fortran."""
    text = text.replace("#insert publics", publics(text))
    for word, lines in SHORTHANDS.items():
        text = re.sub(rf"(?m)^  {word}$", textwrap.indent(lines, "  "), text)
    text = text.replace("ARGUMENTS", ", ".join(SLOTS))
    # With `&` at both ends, a break may fall inside a string.
    wrapper = textwrap.TextWrapper(114, drop_whitespace=False, break_on_hyphens=False)
    return re.sub(r"(?m)^.{121,}", lambda line: "&\n    &".join(wrapper.wrap(line[0])), text)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    header = Header((HERE.parent / "include/ucl.h").read_text(encoding="utf-8"))
    module = repeated(included("ucl.f90.in"), tables(header))
    module = module.replace("#insert remaining", remaining(header, module))
    for part in (header.constants, header.c_structs, header.info_types, header.info_converters):
        module = module.replace(f"#insert {part.__name__}", part())
    module = module.replace("#insert c_interfaces", header.c_interfaces(module))
    record = repeated(included("ucl_record.inc.in"), tables(header))
    for name, text in (("ucl.f90", module), ("ucl_record.inc", record)):
        Path(sys.argv[1], name).write_text(finished(text), encoding="utf-8")


if __name__ == "__main__":
    main()
