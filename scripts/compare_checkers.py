#!/usr/bin/env python3
"""Counts the faulty kernels of ucl-test that each checker reports, and the mended twins.

A kernel counts as reported if any of a checker's tools says anything of it, in an optimised build
or in one for a debugger. Each buffer is an allocation of its own, with no slack.
"""

import argparse
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path

FAMILIES = ("bounds", "races", "barriers", "unwritten")
FORMS = ["faulty", "mended"]
SECONDS = 30


@dataclass
class Tool:
    """One way to start a process, and how its reports name a kernel."""

    name: str
    naming: str
    environment: dict[str, str]
    command: list[str] = field(default_factory=list)
    builds: tuple[str, ...] = ("optimised", "debug")
    families: tuple[str, ...] = FAMILIES
    made_for: tuple[str, ...] = FAMILIES
    runner: str | None = None


def beside(script: str) -> str:
    return str(Path(__file__).resolve().with_name(script))


def ucl(device: str) -> list[Tool]:
    environment = {"UCL_DEVICE": device, "UCL_CHECK": "1"}
    return [Tool("check", r"checked (\w+):", environment, builds=("optimised",))]


def oclgrind(_: str) -> list[Tool]:
    wrapper = Path(shutil.which("oclgrind") or "/usr/bin/oclgrind").resolve()
    driver = next(wrapper.parents[1].glob("lib*/oclgrind/liboclgrind-rt-icd.so"), None)
    if driver is None:
        raise SystemExit("install Oclgrind (Debian: oclgrind)")
    common = {
        "UCL_DEVICE": "opencl:0",
        "OCL_ICD_VENDORS": str(driver),
        "OCLGRIND_MAX_ERRORS": "1000000",
    }
    *others, unwritten = (
        Tool(name, r"Kernel: +(\w+)", {**common, f"OCLGRIND_{name}": "1"})
        for name in ["CHECK_API", "DATA_RACES", "UNINITIALIZED"]
    )
    return [*others, replace(unwritten, families=("unwritten",), runner=beside("plain_opencl.py"))]


def sanitizer(device: str) -> list[Tool]:
    if not shutil.which("compute-sanitizer"):
        raise SystemExit("compute-sanitizer is not on PATH")
    has_spaces = "--initcheck-address-space" in subprocess.getoutput("compute-sanitizer --help")
    options = {
        "memcheck": ["--padding", "4096", "--destroy-on-device-error", "kernel"],
        "racecheck": ["--racecheck-report", "all"],
        "synccheck": [],
        "initcheck": ["--initcheck-address-space", "all"] if has_spaces else [],
    }
    return [
        Tool(
            name,
            r"ucl_kernel_(\w+)",
            {"UCL_DEVICE": device, "SANITIZER_TOOL": name},
            [beside("sanitize.sh"), "--print-limit", "0", *more],
            made_for=(family,),
        )
        for family, (name, more) in zip(FAMILIES, options.items(), strict=True)
    ]


CHECKERS: dict[str, Callable[[str], list[Tool]]] = {
    "ucl": ucl,
    "oclgrind": oclgrind,
    "sanitizer": sanitizer,
}


def output_of(tool: Tool, command: list[str]) -> str:
    """All that a process and its tool say, whether it ends well, crashes or hangs."""
    with tempfile.TemporaryDirectory() as logs, open(Path(logs, "output"), "w") as output:
        environment = {**os.environ, "UCL_CHECK": "0", "UCL_POOL": "0", "SANITIZER_LOGS": logs}
        limited = ["timeout", "--signal=KILL", str(SECONDS), *tool.command, *command]
        subprocess.call(limited, env=environment | tool.environment, stdout=output, stderr=output)
        return "".join(file.read_text(errors="replace") for file in sorted(Path(logs).iterdir()))


def reported(tool: Tool, command: list[str], kernels: list[str], log: Path) -> set[str]:
    """Runs the kernels, in a new process after each that ends one."""
    text, left = "", kernels
    while left:
        output = output_of(tool, [*command, *left])
        started = re.findall(r"^running (\w+)$", output, re.MULTILINE)
        if not started:
            raise SystemExit(f"{tool.name} ran nothing of {' '.join(command)}:\n{output}")
        text, left = text + output, left[left.index(started[-1]) + 1 :]
    log.write_text(text)
    return set(re.findall(tool.naming, text)) & set(kernels)


def survey(
    tools: list[Tool], runner: str, kernels: dict[str, list[str]], logs: Path
) -> dict[str, set[str]]:
    """The kernels that the tools report, in each form."""
    found: dict[str, set[str]] = {form: set() for form in FORMS}
    # A family's own tool goes first, which spares the others most kernels that crash or hang.
    for is_first in [True, False]:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            jobs = []
            for tool, form in product(tools, FORMS):
                for family, build in product(tool.families, tool.builds):
                    if (family in tool.made_for) == is_first:
                        rest = [name for name in kernels[family] if name not in found[form]]
                        log = logs / f"{tool.name}-{family}-{form}-{build}.log"
                        command = [tool.runner or runner, family, form, build]
                        jobs.append((form, pool.submit(reported, tool, command, rest, log)))
        for form, job in jobs:
            found[form] |= job.result()
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runner", type=Path, help="the example `faulty` of ucl-test")
    parser.add_argument("checker", choices=CHECKERS)
    parser.add_argument("--device", help="by default host for ucl, and cuda for the sanitizer")
    parser.add_argument("--logs", type=Path, help="a folder in which to keep the reports")
    options = parser.parse_args()
    runner = str(options.runner.resolve())
    tools = CHECKERS[options.checker](
        options.device or ("host" if options.checker == "ucl" else "cuda")
    )
    kernels = {it: subprocess.check_output([runner, it], text=True).split() for it in FAMILIES}

    with tempfile.TemporaryDirectory() as scratch:
        logs = options.logs or Path(scratch)
        logs.mkdir(parents=True, exist_ok=True)
        found = survey(tools, runner, kernels, logs)
    for family, names in kernels.items():
        missed = [name for name in names if name not in found["faulty"]]
        twins = [name for name in names if name in found["mended"]]
        print(f"{family}: {len(names) - len(missed)} of {len(names)}, and {len(twins)} twins")
        for title, listed in [("missed", missed), ("twins", twins)]:
            if listed:
                print(f"  {title}: {' '.join(listed)}")


if __name__ == "__main__":
    main()
