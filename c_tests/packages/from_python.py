#!/usr/bin/env python3
"""usage: from_python.py LIBRARY

Drives Plait through ctypes, loaded with RTLD_LOCAL, in all three languages.
"""

import ctypes
import sys
from ctypes import (
    POINTER,
    byref,
    c_char_p,
    c_int64,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
)


class Value(ctypes.Structure):
    _fields_ = (("type", c_uint32), ("reserved", c_uint32), ("payload", c_uint64 * 2))


class Results(ctypes.Structure):
    _fields_ = (("values", POINTER(Value)), ("count", c_size_t))


class Error(ctypes.Structure):
    _fields_ = (("status", c_uint32), ("message", c_char_p))


SCRIPTS = {
    # System.IO and Random need Mono's own native libraries, which RTLD_LOCAL hides unless Plait takes care.
    "InCSharp.cs": "public static class InCSharp { public static long Run(long n) {"
    ' return Game.Twice(n) + new System.Random().Next(1) + (System.IO.Directory.Exists(".") ? 0 : 1); } }',
    "InLua.lua": "return { Run = function(n) return Game.Twice(n) end }",
    "InSnake.snk": "func Run(n) { return Game.Twice(n); }",
}


def main() -> None:
    plait = ctypes.CDLL(sys.argv[1], mode=ctypes.RTLD_LOCAL)
    plait.plait_new.restype = c_void_p
    plait.plait_last_error.restype = POINTER(Error)
    plait.plait_int.restype = Value
    plait.plait_as_int.restype = c_int64
    runtime = c_void_p(plait.plait_new())

    def check(status: int) -> None:
        if status:
            sys.exit(plait.plait_last_error(runtime).contents.message.decode())

    def twice(context: int, args: "ctypes._Pointer[Value]", _count: int, _user: int) -> None:
        plait.plait_return(c_void_p(context), plait.plait_int(c_int64(2 * plait.plait_as_int(args[0]))))

    callback = ctypes.CFUNCTYPE(None, c_void_p, POINTER(Value), c_size_t, c_void_p)(twice)
    check(plait.plait_bind(runtime, b"Game.Twice(int n) -> int", callback, None))
    for file, source in SCRIPTS.items():
        check(plait.plait_load_source(runtime, file.encode(), source.encode(), c_size_t(len(source))))
        function, argument, results = file.split(".")[0] + ".Run", plait.plait_int(c_int64(21)), Results()
        check(plait.plait_call(runtime, function.encode(), byref(argument), c_size_t(1), byref(results)))
        if plait.plait_as_int(results.values[0]) != 42:
            sys.exit(f"{file} gave the wrong answer")
    plait.plait_free(runtime)


if __name__ == "__main__":
    main()
