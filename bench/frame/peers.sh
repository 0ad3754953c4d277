# shellcheck shell=bash disable=SC2034,SC2154
# Sourced after common.sh by a benchmark that has its scenes in scripts/. Builds the hand-written peers in $out,
# and gives it `choose`.
peers=$(dirname "${BASH_SOURCE[0]}")

read -ra lua_flags <<<"$(pkg-config --cflags lua5.4)"
read -ra luajit_flags <<<"$(pkg-config --cflags --libs luajit)"
read -ra mono_flags <<<"$(pkg-config --cflags --libs monosgen-2)"
cc -O2 "$peers/lua_peer.c" "${lua_flags[@]}" -l:liblua5.4.a -lm -o "$out/lua"
cc -O2 "$peers/lua_peer.c" "${luajit_flags[@]}" -o "$out/luajit"
cc -O2 "$peers/mono_peer.c" "${mono_flags[@]}" -o "$out/mono"
mcs -optimize -target:library -out:"$out/MonoPeer.dll" "$peers/MonoPeer.cs" scripts/Scenes.cs

# choose LANGUAGE SCENE: sets `setting` and `script` for Plait, and `peer` to the command that it races.
choose() {
    local language=$1 scene=$2
    case $language in
        mono | coreclr)
            setting=PLAIT_CSHARP=$language
            script=scripts/Scenes.cs
            peer=(env MONO_THREADS_SUSPEND=preemptive "$out/mono" "$out/MonoPeer.dll" "$scene" thunk)
            ;;
        lua)
            setting=PLAIT_JIT=off
            script=scripts/$scene.lua
            peer=("$out/lua" "scripts/$scene.lua")
            ;;
        snake)
            setting=PLAIT_JIT=off
            script=scripts/$scene.snk
            peer=("$out/lua" "scripts/$scene.lua")
            ;;
        snake-jit)
            setting=PLAIT_JIT=on
            script=scripts/$scene.snk
            peer=("$out/luajit" "scripts/$scene.lua")
            ;;
        *)
            echo "no such language: $language" >&2
            exit 2
            ;;
    esac
}
