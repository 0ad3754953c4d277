# Sourced by a benchmark's `run`, whose first argument is the prefix of an installed Plait. Goes to that benchmark's
# folder, and gives it `$prefix`, a temporary folder `$out`, and `build`.
set -euo pipefail
[ -x "${1:-}/bin/plait" ] || { echo "usage: $0 PREFIX, where PREFIX has bin/plait, include/ and lib/" >&2; exit 2; }
prefix=$(realpath "$1") && shift
cd "$(dirname "$0")"
out=$(mktemp -d) && trap 'rm -rf "$out"' EXIT

# build NAME SOURCE [FLAG...]: $out/NAME, linked with Plait.
build() {
    local compiler=cc
    [[ $2 != *.cpp ]] || compiler="c++ -std=c++17"
    $compiler -O2 -Wall -Werror "${@:2}" -I"$prefix/include" -L"$prefix/lib" -Wl,-rpath,"$prefix/lib" -lplait -lm -o "$out/$1"
}
