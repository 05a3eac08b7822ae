#!/usr/bin/env bash
# Runs a folder from scripts/bundle.py on a GPU node:  ./on_node.sh [PART...] [DEVICE...]
#
#   tests       the test binaries, side by side, and the example of cuBLAS from CUDA_HOME
#   stencil     `ucl run` against NumPy
#   stored      programs and tuning files that each released `ucl` saves here, run by today's
#   languages   the tests and solvers of C, C++, Fortran and Geryon, then a launch from each beside Rust's
#   mpi         ucl-mpi's tests and example by each route that MPIRUN's MPI takes, then the times of halos
#   soak        a million operations from 16 threads, and a million intervals of a timer
#   sanitizer   the conformance suite under compute-sanitizer; quicker after `tests`
#   benchmarks  ucl-bench, with the words of BENCH_OPTIONS
#   peers       peers.py, with the words of PEERS_OPTIONS; its rows go to peers.json
#
# By default all parts run, on `cuda opencl`. Each writes PART.log as it goes, in the folder RESULTS
# (results/).
set -uo pipefail
here=$(cd "$(dirname "$0")" && pwd)
results=${RESULTS:-$here/results}
mkdir -p "$results" && results=$(cd "$results" && pwd) && cd "$here" || exit

all_parts=(tests stencil stored languages mpi soak sanitizer benchmarks peers)
parts=() devices=()
for word; do
  if [[ " ${all_parts[*]} " == *" $word "* ]]; then parts+=("$word"); else devices+=("$word"); fi
done
[ ${#parts[@]} -gt 0 ] || parts=("${all_parts[@]}")
[ ${#devices[@]} -gt 0 ] || devices=(cuda opencl)

UCL_TEST_DEVICES=$(IFS=,; echo "${devices[*]}")
UCL_BIN=$here/ucl
[ -x "$UCL_BIN" ] || UCL_BIN=$here/debug/ucl
export UCL_TEST_DEVICES UCL_BIN UCL_TEST_CACHE=${UCL_TEST_CACHE:-$here/cache} UCL_TEST_TIMES=1
export UCL_TEST_SECONDS=${UCL_TEST_SECONDS:-90} PYTHONUNBUFFERED=1 PYTHONDONTWRITEBYTECODE=1
suite=$here/tests/ucl-test.conformance
# Each worker has a context on the device, and too many of them only wait for their turn.
workers=$(($(nproc) < 12 ? $(nproc) : 12))

# Takes a name to put before each line of output, and a command, which runs in the background.
started=()
start() {
  (
    SECONDS=0
    "${@:2}" </dev/null 2>&1
    status=$?
    if [ $status = 0 ]; then echo "-- passed in $SECONDS s"; else echo "-- FAILED in $SECONDS s"; fi
    exit $status
  ) | sed -u "s|^|$1: |" &
  started+=($!)
}

# Waits for all that were started, and fails if one did.
finish() {
  local status=0 job
  for job in "${started[@]}"; do wait "$job" || status=1; done
  started=()
  return $status
}

SKIPPED=77
has() {
  command -v "$1" >/dev/null || { echo "-- skipped, as there is no $1"; false; }
}

has_cuda() {
  cuda=$(printf '%s\n' "${devices[@]}" | grep -m 1 '^cuda') ||
    { echo "-- skipped, as no CUDA device is named"; false; }
}

tests() {
  has "$suite" || return $SKIPPED
  start conformance "$suite" --test-threads "$workers"
  # cudarc looks for cuBLAS and cuFFT only where the loader does.
  local toolkit=LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}${CUDA_HOME:-/usr/local/cuda}/lib64
  for test in tests/*; do
    case $test in
      *.conformance | tests/ucl-mpi.*) ;;
      tests/ucl-cudarc.*) start "${test#tests/}" env "$toolkit" "$test" ;;
      *) start "${test#tests/}" "$test" ;;
    esac
  done
  if has_cuda; then
    start cublas env "$toolkit" debug/cublas
  fi
  finish
}

stencil() {
  start stencil python3 check_stencil.py "${devices[@]}"
  finish
}

stored() {
  local commands=("$here"/released/*) released
  has "${commands[0]}" || return $SKIPPED
  for released in "${commands[@]}"; do
    start "${released##*/}" python3 check_stored.py "$released" "${devices[@]}"
  done
  finish
}

languages() {
  has "$here/languages/bin/c_poisson" || return $SKIPPED
  local status=0 test
  local -x LD_LIBRARY_PATH=$here/languages/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
  for device in "${devices[@]}"; do
    for test in languages/bin/*; do
      start "${test##*/} $device" env UCL_DEVICE="$device" timeout "$UCL_TEST_SECONDS" "$test"
      [ ${#started[@]} -lt "$workers" ] || finish || status=1
    done
    finish || status=1
    has "$here/ucl-bench" || continue
    start "$device" env UCL_BENCH_MODULES=languages/lib ./ucl-bench --device "$device" languages
    finish || status=1
  done
  return $status
}

mpi() {
  has "$here/tests/ucl-mpi.ranks" && has "${MPIRUN:-mpirun}" || return $SKIPPED
  local two_ranks=("${MPIRUN:-mpirun}" --allow-run-as-root --oversubscribe --bind-to none -n 2)
  local status=0 halo=$here/halo
  [ -x "$halo" ] || halo=$here/debug/halo
  for device in "${devices[@]}"; do
    start "ranks $device" env UCL_TEST_DEVICES="$device" tests/ucl-mpi.ranks --test-threads 2
    start "heat_mpi $device" "${two_ranks[@]}" debug/heat_mpi --device "$device" --steps 300 \
      --output "$here/heat-$device.png"
  done
  finish || status=1
  for device in "${devices[@]}"; do
    start "halo $device" "${two_ranks[@]}" "$halo" "$device"
    finish || status=1
  done
  return $status
}

soak() {
  has "$suite" || return $SKIPPED
  # One at a time, as other processes would show in the device's free memory.
  start soak env UCL_TEST_SOAK=1 "$suite" --nocapture --test-threads 1 ::soak::million
  finish
}

sanitizer() {
  has "$suite" && has_cuda && has compute-sanitizer || return $SKIPPED
  local reports=$results/sanitizer status=0
  rm -rf "$reports" && mkdir "$reports"
  start sanitizer env UCL_TEST_DEVICES="$cuda" UCL_TEST_TOOL="$here/sanitize.sh" \
    SANITIZER_LOGS="$reports" "$suite" --test-threads "$workers" --skip faults_on_purpose
  finish || status=1
  cat "$reports"/*
  grep -h 'ERROR SUMMARY' "$reports"/* | sort | uniq -c | sed 's/^ */-- processes: /' || status=1
  ! grep -q 'ERROR SUMMARY: [1-9]' "$reports"/* || status=1
  rm -r "$reports"
  return $status
}

benchmarks() {
  has "$here/ucl-bench" || return $SKIPPED
  local status=0 options
  read -ra options <<<"${BENCH_OPTIONS:-}"
  for device in "${devices[@]}"; do
    start "$device" ./ucl-bench --device "$device" "${options[@]}"
    finish || status=1
  done
  return $status
}

peers() {
  has "$here/ucl-bench" && has_cuda || return $SKIPPED
  local options
  read -ra options <<<"${PEERS_OPTIONS:-}"
  python3 peers.py --bench ./ucl-bench "${options[@]}" >"$results/peers.json"
}

failed=0
for part in "${parts[@]}"; do
  SECONDS=0
  "$part" 2>&1 | tee "$results/$part.log" | grep --line-buffered -aE '(^|: )-- |test result|: languages |FAILED|checks passed|soak:.* MiB'
  case ${PIPESTATUS[0]} in
    0) verdict=ok ;;
    "$SKIPPED") verdict=skipped ;;
    *) verdict=FAILED failed=1 ;;
  esac
  echo "== $part: $verdict, $SECONDS s" | tee -a "$results/$part.log"
done
exit $failed
