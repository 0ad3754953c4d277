# shellcheck shell=bash
# Sourced by a benchmark's `run`, whose first argument is the prefix of an installed Plait. Takes that
# argument off, goes to the benchmark's folder, and gives it `$prefix`, a temporary folder `$out`, and
# `build`.
set -euo pipefail
if [ ! -x "${1:-}/bin/plait" ]; then
    echo "usage: $0 PREFIX, where PREFIX has bin/plait, include/ and lib/" >&2
    exit 2
fi
prefix=$(realpath "$1")
shift
cd "$(dirname "$0")"

out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT

# build NAME SOURCE [FLAG...]: $out/NAME, linked with Plait.
build() {
    local name=$1 source=$2 compiler=(cc)
    shift 2
    if [[ $source == *.cpp ]]; then
        compiler=(c++ -std=c++17)
    fi
    "${compiler[@]}" -O2 -Wall -Werror "$source" "$@" -I"$prefix/include" \
        -L"$prefix/lib" -Wl,-rpath,"$prefix/lib" -lplait -lm -o "$out/$name"
}
