#!/usr/bin/env bash
# Uses ucl as a newcomer would, from outside the checkout: builds the README's program against
# `cargo package` output and against a git URL, and installs the command. Git gives the last commit.
set -euo pipefail
cd "$(dirname "$0")/.."
checkout=$PWD

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset UCL_DEVICE
export CARGO_TARGET_DIR=$scratch/target CARGO_PROFILE_DEV_DEBUG=false CARGO_INCREMENTAL=0

mapfile -t private < <(grep -l '^publish = false' */Cargo.toml | sed 's|\(ucl-\)\?\(.*\)/.*|--exclude=ucl-\2|')
cargo package --quiet --workspace "${private[@]}" --no-verify --allow-dirty
mkdir -p "$scratch/crates" "$scratch/user/src"
for crate in "$CARGO_TARGET_DIR"/package/*.crate; do
    tar -xzf "$crate" -C "$scratch/crates"
done
for manifest in "$scratch"/crates/*/Cargo.toml; do
    for line in '^license = "MIT OR Apache-2.0"' '^rust-version = ' '^description = '; do
        grep -q "$line" "$manifest" || { echo "$manifest lacks $line" >&2; exit 1; }
    done
done

cd "$scratch/user"
awk '/^```$/ && found { exit } found; /^```rust/ { found = 1 }' "$checkout/README.md" >src/main.rs

# Takes a name for the source, its keys in a dependency, and any more lines of the manifest.
use_from() {
    rm -f Cargo.lock
    cat >Cargo.toml <<END
[package]
name = "user"
edition = "2024"

[dependencies]
ucl-compute = { $2, default-features = false }
${3:-}
END
    for features in opencl host default; do
        cargo run --quiet --features "ucl-compute/$features"
    done
    # With no backend, or CUDA alone and no GPU, it has to say so.
    for features in "" ucl-compute/cuda; do
        if ! said=$(cargo run --quiet --features "$features" 2>&1); then
            [[ $said == *"there is no device"* ]] || { echo "$said" >&2; exit 1; }
        fi
    done
    echo "the README's program runs from $1"
}

patches="[patch.crates-io]"
for folder in "$scratch"/crates/ucl-{compute,core,derive,lang,cuda,opencl,host,rustfft}-*; do
    name=$(basename "$folder")
    patches+=$'\n'"${name%-*} = { path = '$folder' }"
done
use_from "the packages" 'version = "*"' "$patches"
url=file://${checkout// /%20}
use_from git "git = '$url'"

cargo install --quiet --debug --git "$url" --root "$scratch" ucl-cli
result=$("$scratch/bin/ucl" run "$checkout/kernels/saxpy.cl" saxpy --size 3 2 '[1,2,3]' '[10,20,30]' 3)
[[ $result == 'y = [12.0, 24.0, 36.0]' ]] || { echo "the installed ucl printed: $result" >&2; exit 1; }
echo "the installed command runs"
