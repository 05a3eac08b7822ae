#!/usr/bin/env python3
"""Builds a folder of tests, benchmarks and examples that runs on a GPU node with no Rust."""

import argparse
import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from releases import RELEASES, ROOT, released_command

# The other tests use no GPU, or need cargo.
TESTS = ["conformance", "command", "backend", "bridge", "compile"]
LIBRARIES_WITH_TESTS = ["ucl_cuda"]
EXAMPLES_WITH_TESTS = ["bitonic", "cholesky", "heat", "md", "photons", "pic", "poisson", "spectral"]
EXAMPLES_TO_RUN = ["cublas", "faulty"]
EXAMPLES_TO_TIME = ["md", "poisson"]
PROGRAMS = ["ucl", "heat_mpi", "halo", *EXAMPLES_TO_RUN]
SCRIPTS = [
    "on_node.sh",
    "sanitize.sh",
    "compare_checkers.py",
    "check_stencil.py",
    "check_stored.py",
]
PEER_SCRIPTS = ["peers.py", "timing.py", "cupy_cases.py", "cupy_poisson.py", "scipy_fft.py"]
# The benchmarks and libucl name the same packages, so that they share one build of the library.
OPTIMISED = ["ucl-bench", "ucl-c", "ucl-cli", "ucl-examples"]
FORTRAN_RUNTIME = ["libgfortran.so.5", "libquadmath.so.0"]


def each(option: str, names: list[str]) -> list[str]:
    return [f"{option}={name}" for name in names]


def build(*arguments: str) -> Iterator[tuple[str, str, bool, str]]:
    """Runs cargo, and gives each executable's package, name, whether it is a test, and path."""
    command = ["cargo", *arguments, "--message-format=json-render-diagnostics"]
    built = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True)
    for message in map(json.loads, built.stdout.splitlines()):
        if path := message.get("executable"):
            package = Path(message["manifest_path"]).parent.name
            yield package, message["target"]["name"], message["profile"]["test"], path


def place(executable: str, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["strip", "-o", path, executable], check=True)


def add_tests(folder: Path, *, mpi: bool) -> None:
    """Adds the tests, in debug/ the programs that they start, and in released/ each old `ucl`."""
    targets = ["--lib", *each("--test", TESTS), *each("--example", EXAMPLES_WITH_TESTS)]
    wanted = [*TESTS, *LIBRARIES_WITH_TESTS, *EXAMPLES_WITH_TESTS, "ranks"]
    if mpi:
        targets += ["--workspace", "--test=ranks"]
    built = list(build("test", "--no-run", *targets))
    for_mpi = ["--workspace", "--example=heat_mpi", "--example=halo"] if mpi else []
    built += build("build", *each("--example", EXAMPLES_TO_RUN), *for_mpi)
    shutil.rmtree(folder / "tests", ignore_errors=True)
    for package, name, is_test, path in built:
        if package != "ucl-bench" and (name in wanted if is_test else name in PROGRAMS):
            place(path, folder / (f"tests/{package}.{name}" if is_test else f"debug/{name}"))
    for version in RELEASES:
        place(str(released_command(version)), folder / "released" / f"ucl-{version}")


def optimised_targets() -> list[str]:
    return [*each("--package", OPTIMISED), "--bins", *each("--example", EXAMPLES_TO_TIME)]


def add_benchmarks(folder: Path, *, peers: bool, profile: str) -> None:
    """Adds ucl-bench, the command, and the examples that are worth timing."""
    builds = [optimised_targets()]
    if peers:
        builds.append(["--manifest-path=ucl-bench/peers/Cargo.toml"])
    for options in builds:
        for _, name, _, path in build("build", f"--profile={profile}", *options):
            place(path, folder / name)


def add_languages(folder: Path, *, profile: str) -> None:
    """Adds the tests of C, C++, Fortran and Geryon in languages/bin, and what they load in lib."""
    prefix, built = ROOT / "target/c-bundle/prefix", ROOT / "target/c-bundle/build"
    debug = ["--debug"] if profile == "dev" else []
    settings = [f"ucl_DIR={prefix}/lib/cmake/ucl", "CMAKE_SKIP_RPATH=ON"]
    # The module's launch is timed. The tests call functions in conditions, which have to stay.
    settings.append("CMAKE_Fortran_FLAGS=-O2 -fno-frontend-optimize")
    commands: list[list[str | Path]] = [
        [ROOT / "ucl-c/install", *debug, prefix, *optimised_targets()],
        ["cmake", "-S", ROOT / "ucl-c/tests", "-B", built, *(f"-D{it}" for it in settings)],
        ["cmake", "--build", built, f"--parallel={os.cpu_count()}"],
    ]
    shutil.rmtree(built / "bin", ignore_errors=True)
    for command in commands:
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    shutil.rmtree(folder / "languages", ignore_errors=True)
    for test in (built / "bin").iterdir():
        place(str(test), folder / "languages/bin" / test.name)
    libraries = [*built.glob("bench/*.so"), *prefix.glob("lib/libucl.so.?")]
    for name in FORTRAN_RUNTIME:
        found = subprocess.check_output(["gfortran", f"-print-file-name={name}"], text=True)
        libraries.append(Path(found.strip()))
    # Not every processor has a libquadmath.
    for library in filter(Path.exists, libraries):
        place(str(library), folder / "languages/lib" / library.name)
    # The tests read their kernels from here.
    shutil.copytree(ROOT / "ucl-c", folder / "ucl-c", dirs_exist_ok=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to put it")
    parts = ["tests", "benchmarks", "languages"]
    parser.add_argument("--only", choices=parts, action="append", help="renew just such parts")
    parser.add_argument("--peers", action="store_true", help="build ucl-bench with its peers")
    parser.add_argument("--no-mpi", action="store_true", help="for a machine without MPI")
    parser.add_argument("--profile", default="release", help="cargo's, for the benchmarks")
    options = parser.parse_args()
    folder: Path = options.folder.resolve()

    try:
        chosen = options.only or parts
        if "tests" in chosen:
            add_tests(folder, mpi=not options.no_mpi)
        if "benchmarks" in chosen:
            add_benchmarks(folder, peers=options.peers, profile=options.profile)
        if "languages" in chosen:
            add_languages(folder, profile=options.profile)
    except subprocess.CalledProcessError as error:
        advice = "; without MPI, give --no-mpi" if "--workspace" in error.cmd else ""
        parser.exit(1, f"{' '.join(map(str, error.cmd))} failed{advice}\n")
    if (folder / "ucl").exists():
        (folder / "debug" / "ucl").unlink(missing_ok=True)
    shutil.copytree(ROOT / "kernels", folder / "kernels", dirs_exist_ok=True)
    for script in SCRIPTS + PEER_SCRIPTS:
        shutil.copy(ROOT / "scripts" / script, folder)
    print(f"Copy {folder} to the node, and run ./on_node.sh in it. Its first lines list its parts.")


if __name__ == "__main__":
    main()
