#!/usr/bin/env bash
# Runs the kernels of kernels/, of the examples, of `ucl::algo` and of `ucl::fft` under Oclgrind, and fails on any
# report: a race, an access out of bounds, or a wrong API call. All but the library's, which
# the suite covers, also run in the checking mode on the host. The arguments go to cargo.
set -euo pipefail
cd "$(dirname "$0")/.."

cargo build "$@" --quiet --bins --examples
cargo test "$@" --quiet --no-run --test conformance
built=${CARGO_TARGET_DIR:-target}/debug

# The `oclgrind` wrapper preloads a library, which a driver loaded at run time never sees. So its
# driver is named to the OpenCL loader instead, as the only one.
wrapper=$(command -v oclgrind) || { echo "install Oclgrind (Debian: oclgrind)" >&2; exit 1; }
prefix=$(dirname "$(dirname "$(realpath "$wrapper")")")
driver=$(find "$prefix"/lib* -maxdepth 3 -name 'liboclgrind-rt-icd.so' -print -quit)
[[ -n $driver ]] || { echo "there is no liboclgrind-rt-icd.so under $prefix" >&2; exit 1; }

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/vendors"
echo "$driver" >"$scratch/vendors/oclgrind.icd"
export OCL_ICD_VENDORS=$scratch/vendors UCL_CACHE=0 UCL_DEVICE=opencl:0 UCL_TEST_DEVICES=opencl:0
export OCLGRIND_DATA_RACES=1 OCLGRIND_UNIFORM_WRITES=1 OCLGRIND_CHECK_API=1
# Oclgrind sees no access that ucl refuses, and none that lands in a margin or in the pool.
export UCL_CHECK=0 UCL_POOL=0

# Oclgrind reports on standard error, and leaves the exit status alone. Its compiler also counts
# warnings there.
is_clean() {
    "$@" >"$scratch/output" 2>"$scratch/reports" && ! grep -qvE '^[0-9]+ warnings? generated' "$scratch/reports"
}

# A clean run means something only if a faulty kernel is caught.
echo 'kernel void race(global int *x) { x[0] = get_global_id(0); }' >"$scratch/race.cl"
is_clean "$built/ucl" run --unchecked "$scratch/race.cl" race --size 2 zeros:1 || true
grep -q 'data race' "$scratch/reports" || { echo "Oclgrind missed a deliberate race" >&2; exit 1; }

status=0
checked=" "
# Takes the file that a command's kernels are in, a word for this run, and the command.
simulate() {
    checked+="$1 "
    if is_clean "${@:3}" && { [[ $2 = conformance ]] || UCL_DEVICE=host UCL_CHECK=1 is_clean "${@:3}"; }; then
        echo "clean: $1 $2"
    else
        tail -n 40 "$scratch/output" "$scratch/reports" >&2
        echo "FAILED: $1 $2" >&2
        status=1
    fi
}

check() {
    simulate "$1" "$2" "$built/ucl" run --unchecked "$@"
}

# No size is a whole number of blocks, so every guard is tried.
check kernels/saxpy.cl saxpy --cover 100 --block 32 2 zeros:100 zeros:100 100
check kernels/stencil.cl stencil --cover 21,13 --block 8,4 zeros:13x21 zeros:13x21 21 13
check kernels/heat.cl heat --cover 21,13 --block 8,4 21 13 0.2 zeros:21 zeros:13x21 zeros:21 zeros:13x21 zeros:13x21
check kernels/reduce.cl reduce --size 150 --block 50 zeros:1000 zeros:3 local:50 1000
check kernels/matmul.cl matmul --cover 21,18 zeros:18x35 zeros:35x21 zeros:18x21 18 21 35
check kernels/bitonic.cl across --size 16 zeros:16 zeros:16 1
check kernels/bitonic.cl within --size 8 zeros:16 8 4 1
check kernels/cholesky.cl solve --size 2 '[2,0,1,3]' zeros:4 2
check kernels/cholesky.cl update --size 5,5 zeros:25 zeros:25 zeros:25 5

# The solver takes blocks of one item here, so the form for GPUs is run kernel by kernel.
simulate kernels/cg.cl solver "$built/examples/poisson" --size 3
blocks=(-D BLOCK=256 --size 128 300 0) state='[1,0,1,1]'
check kernels/cg.cl multiply -D BLOCK=256 --size 512 300 "[$(seq -s , 0 64 640)]" zeros:640 zeros:640 zeros:300 zeros:300 zeros:2 "$state"
check kernels/cg.cl descend "${blocks[@]}" '[1,1]' zeros:300 zeros:300 zeros:2 "$state"
check kernels/cg.cl steer "${blocks[@]}" '[1,1]' zeros:300 zeros:300 zeros:300 "$state"

# It is hot enough for the neighbour lists to be rebuilt within these steps.
simulate kernels/md.cl melt "$built/examples/md" --cells 6 --steps 4 --temperature 20
simulate kernels/photons.cl photons "$built/examples/photons" 32
simulate kernels/pic.cl plasma "$built/examples/pic" --cells 64 --per-cell 1 --steps 2 --output "$scratch/pic.png"
simulate examples/saxpy.rs saxpy "$built/examples/saxpy"
# In one process, as a worker's standard error would not reach this script.
UCL_TEST_IN_PROCESS=1 simulate src/algo/kernels conformance cargo test "$@" --quiet --test conformance -- ::algo::
UCL_TEST_IN_PROCESS=1 simulate src/fft conformance cargo test "$@" --quiet --test conformance -- ::fft::kernels_for_gpus

for file in kernels/*.cl; do
    if [[ $checked != *" $file "* ]]; then
        echo "FAILED: $file is not run by $0" >&2
        status=1
    fi
done
exit $status
