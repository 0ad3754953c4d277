// C++ frames between two runs of script code.
#include "harness.h"
#undef load

#include <plait.hpp>
#include <stdexcept>

static void load_script(plait::Runtime &runtime) {
    const std::string language = argument;
    CHECK(
        language == "csharp"
            ? runtime.load_source(
                  "S.cs",
                  "public static class S { public static void Outer() { Game.Act(); }\n"
                  "public static void Fail() { throw new System.Exception(\"inner\"); } public static void Spin() { while (true) {} } }")
        : language == "lua"
            ? runtime.load_source(
                  "S.lua", "return { Outer = function() Game.Act() end,\n"
                           "Fail = function() error('inner') end, Spin = function() while true do end end }")
            : runtime.load_source(
                  "S.snk",
                  "func Outer() { Game.Act(); }\nfunc Fail() { error(\"inner\"); } func Spin() { while (true) {} }"));
}

CASE(an_exception_becomes_a_script_error) {
    int thrown = 0;
    plait::Runtime runtime;
    CHECK(runtime.bind("Game.Act", [&] { thrown++ ? throw 42 : throw std::runtime_error("no such level"); }));
    load_script(runtime);
    const plait::Error error = runtime.call("S.Outer").error();
    CHECK(error.status == PLAIT_ERR_SCRIPT && error.line == 1 &&
          strstr(error.message.c_str(), "Game.Act: no such level"));
    CHECK(strstr(runtime.call("S.Outer").error().message.c_str(), "unknown type"));
}

CASE(destructors_run_when_an_inner_script_fails) {
    const auto resource = std::make_shared<int>();
    const char *inner = "S.Fail";
    plait::Runtime runtime;
    CHECK(runtime.bind("Game.Act", [&] {
        const auto held = resource;
        return runtime.call(inner);
    }));
    load_script(runtime);
    CHECK(strstr(runtime.call("S.Outer").error().message.c_str(), "inner") && resource.use_count() == 1);
    inner = "S.Spin";
    CHECK(runtime.set_limit(PLAIT_LIMIT_CALL_MS, 200));
    CHECK(!runtime.call("S.Outer") && resource.use_count() == 1);
}
