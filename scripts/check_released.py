#!/usr/bin/env python3
"""Checks that what users wrote for each release, or stored with it, works with today's library.

It takes the releases from git, and changes them only by the upgrade steps in CHANGELOG.md.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial, reduce
from pathlib import Path

from check_generated import agree
from check_stored import Broken, still_runs
from released_programs import DEVICES, Program, Today, programs
from releases import RELEASES, ROOT, released_command
from upgrading import Files, Step, steps_from

FOR_USERS = r"README\.md|docs/(?!architecture).*\.md|(examples|kernels|ucl-mpi/examples)/.*"
FIXTURES = r".*/(program-\d+\.ucl|tuning-\d+[\w-]*\.json)"


def released(version: str, names: str) -> dict[str, bytes]:
    """The files of a release whose paths match a pattern."""

    def git(*arguments: str) -> bytes:
        return subprocess.check_output(["git", *arguments], cwd=ROOT)

    commit = RELEASES[version]
    paths = git("ls-tree", "-r", "--name-only", commit).decode().splitlines()
    return {path: git("show", f"{commit}:{path}") for path in paths if re.fullmatch(names, path)}


def report(name: str, complaint: str | None) -> bool:
    print(f"{name}: FAILED: {complaint}" if complaint else f"{name}: ok", flush=True)
    return not complaint


def fixtures_are_unchanged(version: str) -> list[bool]:
    def complaint(path: Path, contents: bytes) -> str | None:
        return None if path.exists() and path.read_bytes() == contents else "it has changed"

    fixtures = released(version, FIXTURES).items()
    return [report(name, complaint(ROOT / name, contents)) for name, contents in fixtures]


def failure(program: Program, files: Files) -> str | None:
    """Runs a program in a folder of its own, and gives what went wrong."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(text)
        try:
            program.check(Path(folder))
        except Broken as broken:
            return str(broken)
    return None


def upgraded(files: Files, steps: list[Step]) -> Files:
    return reduce(lambda files, step: step.apply(files), steps, files)


def programs_work(today: Today, version: str, only: str) -> list[bool]:
    """Runs the programs with all steps, and then without each of this release's own."""
    changelog, versions = (ROOT / "CHANGELOG.md").read_text(), list(RELEASES)
    own, *later = (steps_from(it, changelog) for it in versions[versions.index(version) :])
    steps = own + [step for some in later for step in some]
    original = {name: text.decode() for name, text in released(version, FOR_USERS).items()}
    files = upgraded(original, steps)
    found = list(programs(today, files))

    def works(program: Program) -> bool:
        start, complaint = time.monotonic(), failure(program, files)
        return report(f"{program.name} ({time.monotonic() - start:.0f} s)", complaint)

    def is_needed(step: Step) -> bool:
        name = f'the step "{step.title}"'
        if unmatched := step.unmatched(original):
            return report(name, f"no file of {version} has these lines:\n{''.join(unmatched)}")
        without = upgraded(original, [other for other in steps if other is not step])
        changed = [path for path in files if files[path] != without[path]]
        users = [it for it in found if any(path.startswith(tuple(it.reads)) for path in changed)]
        needed = any(failure(program, without) for program in users)
        return report(name, None if needed else "the programs work without it")

    checks = [partial(works, it) for it in found if only in it.name]
    checks += [partial(is_needed, it) for it in own if only in f"the step {it.title}"]
    if not checks:
        return [report(only, "no program or step has this in its name")]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(lambda check: check(), checks))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="part of a program's or step's name")
    only: str = parser.parse_args().only

    today, verdicts = Today.build(), []
    for version in RELEASES:
        print(f"-- release {version}", flush=True)
        verdicts += programs_work(today, version, only)
        if not only:
            verdicts += fixtures_are_unchanged(version)
            command = str(released_command(version))
            verdicts.append(still_runs(command, today.ucl, DEVICES))
            verdicts.append(agree(command, today.ucl, DEVICES, range(4)))
    return int(not all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
