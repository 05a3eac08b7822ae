"""Reads ucl.h, and writes the Fortran that follows from it alone."""

from __future__ import annotations

import re
from typing import NamedTuple

NUMBERS = {
    "size_t": "integer(c_size_t)",
    "uint64_t": "integer(c_int64_t)",
    "int64_t": "integer(c_int64_t)",
    "uint32_t": "integer(c_int32_t)",
    "int32_t": "integer(c_int32_t)",
    "ucl_status": "integer(c_int32_t)",
    "ucl_type": "integer(c_int32_t)",
    "double": "real(c_double)",
}
# The strings that may be NULL, by function and parameter.
NULLABLE = {"devices like", "open name", "open_with name", "compaction_new keeping"}
NULLABLE |= {"program_from_file options", "program_from_text options"}
# Parameters that a Fortran caller may leave out.
OPTIONAL = {"flags", "options", "helpers", "is_pinned", "to_write", "to_host"}
OPTIONAL |= {"weights"}
OPTIONAL |= {"first_bit", "bits"}
REQUIRED = {"source_add_options": {"options"}, "source_set_flags": {"flags"}}
# Structs that ucl fills in, which get a Fortran type with strings and logicals.
INFOS = ["device_info", "pool_usage", "profile_entry", "program_info", "kernel_info", "parameter"]
LOGICAL = re.compile(r"(is|was|to|depends)_")
COMMENT = r"^((?://.*\n)+)"


class Variable(NamedTuple):
    """A parameter or a field. `type` has no `const` and no stars."""

    type: str
    stars: int
    is_const: bool
    name: str
    bounds: str


class Function(NamedTuple):
    """One of ucl.h. `name` lacks `ucl_`."""

    comment: str
    result: str
    name: str
    parameters: list[Variable]


def variable(text: str) -> Variable:
    match = re.fullmatch(r"\s*(const )?(\w+) (\**)(\w+)(?:\[(\d+)\])?", text)
    if not match:
        raise ValueError(f"cannot read `{text}` in ucl.h")
    const, kind, stars, name, length = match.groups()
    name = "element" if name == "type" else name
    return Variable(kind, len(stars), bool(const), name, f"({length})" if length else "")


def fortran_comment(comment: str) -> str:
    return re.sub(r"(?m)^ *//", "!", comment)


class Header:
    """The declarations of ucl.h before its helpers."""

    def __init__(self, text: str) -> None:
        self.text = text = text.split("// ---- Helpers")[0]
        self.handles = re.findall(r"typedef struct ucl_(\w+) ucl_\1;", text)
        self.structs = {
            name: [(fortran_comment(comment), variable(field)) for comment, field in fields]
            for body, name in re.findall(r"typedef struct \{\n([^{}]*)\} ucl_(\w+);", text)
            for fields in [re.findall(r"((?:  //.*\n)+)(.*);", body)]
        }
        self.functions = [
            Function(
                fortran_comment(comment),
                result.strip(),
                name,
                [variable(it) for it in parameters.split(",") if it != "void"],
            )
            for comment, result, name, parameters in re.findall(
                COMMENT + r"(const char \*|\w+ )ucl_(\w+)\(([^)]*)\);", text, re.MULTILINE
            )
        ]

    def constants(self) -> str:
        """Every constant and status, with its comment."""
        lines = []
        pattern = r"((?:^ *//.*\n)+)(?:#define| ) (UCL_\w+) (?:= )?(\d+)"
        for comment, name, value in re.findall(pattern, self.text, re.MULTILINE):
            is_type = re.fullmatch(r"UCL_[IUF]\d+", name)
            kind, value = (
                ("type(ucl_type)", f"ucl_type({value})") if is_type else ("integer", value)
            )
            lines.append(f"{fortran_comment(comment)}{kind}, parameter, public :: {name} = {value}")
        return "\n".join(lines)

    def c_structs(self) -> str:
        """`c_shape` for `ucl_shape`, and so on."""
        lines = []
        for name, fields in self.structs.items():
            lines.append(f"type, bind(c) :: c_{name}")
            for _, it in fields:
                kind = "type(c_ptr)" if it.stars else NUMBERS[it.type]
                lines.append(f"  {kind} :: {it.name}{it.bounds}")
            lines.append("end type")
        return "\n".join(lines)

    def c_parameter(self, function: str, it: Variable) -> str:
        if not it.stars:
            return f"{NUMBERS.get(it.type, 'type(c_funptr)')}, value :: {it.name}"
        if it.stars == 2:
            return f"type(c_ptr) :: {it.name}"
        if it.type == "char" and f"{function} {it.name}" not in NULLABLE:
            return f"character(kind=c_char), intent(in) :: {it.name}(*)"
        is_array = it.name.endswith("s") and it.type not in {*NUMBERS, "ucl_settings"}
        bounds = "(*)" if is_array or it.name in ("block", "lengths", "words") else ""
        if it.type[4:] in self.structs:
            return f"type(c_{it.type[4:]}) :: {it.name}{bounds}"
        if it.type in NUMBERS:
            return f"{NUMBERS[it.type]} :: {it.name}{bounds}"
        return f"type(c_ptr), value :: {it.name}"

    def c_interfaces(self, caller: str) -> str:
        """`c_launch` for `ucl_launch`, and so on for each function that a text calls."""
        lines = []
        for _, result, name, parameters in self.functions:
            if f"c_{name}(" not in caller:
                continue
            names = ", ".join(it.name for it in parameters)
            pure = "" if parameters else "pure "
            lines += [f'{pure}function c_{name}({names}) bind(c, name="ucl_{name}")', "  import"]
            lines += [f"  {self.c_parameter(name, it)}" for it in parameters]
            lines += [f"  {NUMBERS.get(result, 'type(c_ptr)')} :: c_{name}", "end function"]
        return "\n".join(lines)

    @staticmethod
    def received(it: Variable, value: str) -> tuple[str, str]:
        """Fortran's type for what C gives, and `value` converted to it."""
        if it.type == "char":
            return "character(:), allocatable", f"text_at({value})"
        if it.type == "void":
            return "type(c_ptr)", value
        if it.type == "ucl_type":
            return "type(ucl_type)", f"ucl_type({value})"
        if LOGICAL.match(it.name):
            return "logical", f"{value} /= 0"
        return "integer" if it.type == "uint32_t" else NUMBERS[it.type], value

    def info_types(self) -> str:
        lines = []
        for name in INFOS:
            lines.append(f"type, public :: ucl_{name}")
            for comment, it in self.structs[name][1:]:
                lines += [f"  {line}" for line in comment.splitlines()]
                lines.append(f"  {self.received(it, '')[0]} :: {it.name}{it.bounds}")
            lines.append("end type")
        return "\n".join(lines)

    def info_converters(self) -> str:
        lines = []
        for name in INFOS:
            lines += [
                f"impure elemental subroutine convert_{name}(raw, info)",
                f"  type(c_{name}), intent(in) :: raw",
                f"  type(ucl_{name}), intent(out) :: info",
            ]
            for _, it in self.structs[name][1:]:
                lines.append(f"  info%{it.name} = {self.received(it, f'raw%{it.name}')[1]}")
            lines.append("end subroutine\n")
        return "\n".join(lines)

    def passed(self, it: Variable) -> tuple[str, str] | None:
        """Fortran's type for an input, and what C gets for it. None if that takes more thought."""
        if it.stars == 1 and it.type[4:] in [*self.handles, "target"]:
            kind = "class" if it.type == "ucl_target" else "type"
            return f"{kind}({it.type})", f"handle_or_null({it.name})"
        if LOGICAL.match(it.name):
            return "logical", f"merge(1_int32, 0_int32, is_set({it.name}))"
        return {
            ("char", 1): ("character(*)", f"c_text({it.name})"),
            ("double", 0): ("real(c_double)", it.name),
            ("void", 1): ("type(c_ptr)", it.name),
            ("ucl_type", 0): ("type(ucl_type)", f"{it.name}%number"),
            ("uint32_t", 0): ("integer", f"or_zero({it.name})"),
            ("uint64_t", 0): ("integer(int64)", it.name),
        }.get((it.type, it.stars))

    def procedure(self, function: Function) -> str | None:
        """A function as Fortran calls it. What C stores through its last parameter is the result."""
        inputs, output, last = function.parameters, None, function.parameters[-1]
        if last.stars == 2 or (last.stars and (last.type in NUMBERS or last.type[4:] in INFOS)):
            *inputs, output = inputs
        optional = OPTIONAL - REQUIRED.get(function.name, set())
        dummies, local, before, arguments, after, leases = [], [], [], [], [], []
        for it in inputs:
            passed = self.passed(it)
            if not passed:
                return None
            kind, argument = passed
            if f"{function.name} {it.name}" in NULLABLE:
                local.append("character(:), allocatable, target :: copy")
                argument = f"text_or_null({it.name}, copy)"
            dummies.append(f"{kind}, intent(in){', optional' * (it.name in optional)} :: {it.name}")
            if it.type == "ucl_buffer":
                leases.append(f"lease_of({it.name})")
                argument = f"leases({len(leases)})%handle"
            arguments.append(argument)
        if leases:
            local.append(f"type(lease) :: leases({len(leases)})")
            before.append(f"leases = [{', '.join(leases)}]")
        if output:
            arguments.append("out")
            name, kind = output.type[4:], f"type({output.type})"
            if name in self.handles:
                raw, convert = "type(c_ptr)", f"call ucl_adopt({output.name}, out)"
            elif name in INFOS:
                raw, convert = (f"type(c_{name})", f"call convert_{name}(out, {output.name})")
                before.append("out%size = c_sizeof(out)")
            else:
                raw = "type(c_ptr)" if output.stars == 2 else NUMBERS[output.type]
                kind, value = self.received(output, "out")
                convert = f"{output.name} = {value}"
            # After a failure, the result is made of zeros.
            before.insert(0, "out = transfer(zeros, out)")
            local += [f"{kind} :: {output.name}", f"{raw} :: out"]
            after.append(convert)
        names = [it.name for it in sorted(inputs, key=lambda it: it.name in optional)]
        unit, result = ("function", f" result({output.name})") if output else ("subroutine", "")
        status = f"c_{function.name}({', '.join(arguments)})"
        body = [*dummies, "STAT", *local, *before]
        body += [f"call report({status}, stat, errmsg{', leases' * bool(leases)})", *after]
        first = f"{unit} ucl_{function.name}({', '.join([*names, 'stat', 'errmsg'])}){result}"
        return function.comment + "\n  ".join([first, *body]) + f"\nend {unit}\n"
