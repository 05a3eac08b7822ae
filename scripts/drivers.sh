#!/usr/bin/env bash
# Runs the conformance suite on another driver, compiler or system, which it installs first:
#
#   scripts/drivers.sh TARGET [CARGO_ARGUMENT...] [-- SUITE_ARGUMENT...]
#
# It needs Debian, and for some targets micromamba. What is not a Debian package goes under the user's
# cache folder, so that no other program sees another OpenCL driver.
set -euo pipefail
cd "$(dirname "$0")/.."

targets="intel pocl5 pocl7 rusticl clang gcc9 aarch64 windows windows-host"
if [[ " $targets " != *" ${1:-} "* ]]; then
    echo "usage: $0 TARGET [CARGO_ARGUMENT...] [-- SUITE_ARGUMENT...]; the targets are $targets" >&2
    exit 2
fi
target=$1
shift
home=${XDG_CACHE_HOME:-$HOME/.cache}/ucl-drivers
mkdir -p "$home"
cargo=()

debian() {
    if ! dpkg -s "$@" >/dev/null 2>&1; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
    fi
}

# Runs a command that fills the folder NAME, unless an earlier one came to its end.
once() {
    if [[ ! -e $home/$1.done ]]; then
        rm -rf "${home:?}/$1"
        "${@:2}"
        touch "$home/$1.done"
    fi
}

conda() {
    once "$target" micromamba create -q -y -p "$home/$target" -c conda-forge "$1"
}

# Takes the folder or the file that names the only OpenCL driver.
on_opencl() {
    debian ocl-icd-libopencl1
    export OCL_ICD_VENDORS=$1 UCL_TEST_DEVICES=opencl
}

on_host() {
    export CXX=$1 UCL_TEST_DEVICES=host
}

# Has cargo start the suite through this command.
through() {
    cargo+=(--config "target.'cfg(all())'.runner = [$(printf "'%s'," "$@")]")
}

# Takes Rust's name of a system, and its linker.
cross() {
    rustup target list --installed | grep -qx "$1" || rustup target add "$1"
    cargo+=(-p ucl-test --target "$1" --config "target.$1.linker = '$2'")
}

make_debian_13() {
    apt-get update -qq
    local mirror
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    mmdebstrap --quiet --variant=extract --aptopt='APT::Default-Release "trixie-backports"' --include="$1" \
        trixie "$home/$target" "deb $mirror trixie main" "deb $mirror trixie-backports main"
}

# Wine 8 lacks the library from which Rust takes random numbers.
make_wine_prefix() {
    WINEDLLOVERRIDES=mscoree,mshtml= wineboot --init
    x86_64-w64-mingw32-gcc-posix -shared -x c - -ladvapi32 -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" <<'C'
unsigned char SystemFunction036(void *, unsigned long);
__declspec(dllexport) int ProcessPrng(void *to, unsigned long long bytes) { return SystemFunction036(to, bytes); }
C
}

under_wine() {
    debian wine wine64 g++-mingw-w64-x86-64-posix
    export WINEPREFIX=$home/wine WINEDEBUG=-all
    once wine make_wine_prefix
    once nvrtc-windows python3 -m pip install -q --no-deps --only-binary :all: --platform win_amd64 \
        --target "$home/nvrtc-windows" 'nvidia-cuda-nvrtc==13.0.*'
    x86_64-w64-mingw32-gcc-posix -Wall -Werror scripts/wine_compiler.c -o "$WINEPREFIX/drive_c/c++.exe"
    export CXX='C:\c++.exe' UCL_NVRTC=Z:$home/nvrtc-windows/nvidia/cu13/bin/x86_64
    cross x86_64-pc-windows-gnu x86_64-w64-mingw32-gcc-posix
    through wine
}

unset UCL_TEST_REQUIRE
case $target in
intel)
    conda 'intel-opencl-rt=2026.2'
    on_opencl "$home/$target/etc/OpenCL/vendors"
    ;;
pocl5 | pocl7)
    conda "pocl-cpu=${target#pocl}"
    on_opencl "$home/$target/etc/OpenCL/vendors"
    ;;
rusticl)
    # Only the backports for Debian 13 have a Mesa that is new enough, so the suite sees that /usr.
    debian mmdebstrap bubblewrap debian-archive-keyring
    once rusticl make_debian_13 mesa-opencl-icd,ocl-icd-libopencl1,dash,coreutils,util-linux,g++
    on_opencl "$home/rusticl/etc/OpenCL/vendors/rusticl.icd"
    export RUSTICL_ENABLE=llvmpipe RUSTICL_FEATURES=fp64 CXX=g++
    through bwrap --dev-bind / / --ro-bind "$home/rusticl/usr" /usr
    ;;
clang)
    debian clang
    on_host clang++
    ;;
gcc9)
    conda 'gxx_impl_linux-64=9'
    on_host "$home/$target/bin/x86_64-conda-linux-gnu-g++"
    ;;
aarch64)
    debian qemu-user g++-aarch64-linux-gnu
    export QEMU_CPU=neoverse-n1 QEMU_LD_PREFIX=/usr/aarch64-linux-gnu UCL_TEST_EMULATOR=qemu-aarch64
    # A cross compiler has no native processor.
    printf '#!/usr/bin/env bash\nexec aarch64-linux-gnu-g++ "${@/#-mcpu=native/-mcpu=$QEMU_CPU}"\n' >"$home/aarch64-g++"
    chmod +x "$home/aarch64-g++"
    on_host "$home/aarch64-g++"
    cross aarch64-unknown-linux-gnu aarch64-linux-gnu-gcc
    through qemu-aarch64
    ;;
windows)
    # Wine hands OpenCL's calls to PoCL. NVRTC for Windows also compiles each kernel for a GPU.
    debian pocl-opencl-icd
    on_opencl /etc/OpenCL/vendors/pocl.icd
    under_wine
    export UCL_TEST_REQUIRE=nvrtc
    ;;
windows-host)
    under_wine
    on_host "$CXX"
    ;;
esac
exec cargo test --test conformance "${cargo[@]}" "$@"
