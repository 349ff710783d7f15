#!/usr/bin/env bash
# Runs the threaded tests of the gate and the queues under ThreadSanitizer. It needs micromamba.
#
# The sanitizer reports false races unless `std` is built with it too, so this fetches a toolchain
# with its sources, once.
set -euo pipefail
cd "$(dirname "$0")/../.."

work=$PWD/target/thread-sanitizer
if [[ ! -d $work/toolchain/conda-meta ]]; then
    version=$(rustc -V | cut -d' ' -f2)
    micromamba create -y -q -p "$work/toolchain" -c conda-forge "rust=$version" "rust-src=$version"
fi

PATH=$work/toolchain/bin:$PATH RUSTC_BOOTSTRAP=1 RUSTFLAGS=-Zsanitizer=thread TSAN_OPTIONS=halt_on_error=1 \
    cargo test --locked -Zbuild-std --target "$(rustc --print host-tuple)" --target-dir "$work" \
    --config profile.dev.opt-level=0 --config profile.dev.package.tickgate-core.opt-level=0 \
    -p tickgate-core --no-default-features --lib --test gate -- threads_see competing_consumers
