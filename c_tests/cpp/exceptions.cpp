// C++ frames between two runs of script code.
#include "harness.h"
// The harness's macro would replace the name of Runtime::load.
#undef load

#include <plait.hpp>
#include <stdexcept>

static void load_script(plait::Runtime &runtime) {
    const std::string language = argument;
    if (language == "csharp") {
        const char *source = "public static class S {\n"
                             "    public static void Outer() { Game.Act(); }\n"
                             "    public static void Fail() { throw new System.Exception(\"inner\"); }\n"
                             "    public static void Spin() { while (true) {} }\n"
                             "}";
        CHECK(runtime.load_source("S.cs", source));
    } else if (language == "lua") {
        const char *source = "return {\n"
                             "  Outer = function() Game.Act() end,\n"
                             "  Fail = function() error('inner') end,\n"
                             "  Spin = function() while true do end end,\n"
                             "}";
        CHECK(runtime.load_source("S.lua", source));
    } else {
        const char *source = "// Outer is on line 2 in every language.\n"
                             "func Outer() { Game.Act(); }\n"
                             "func Fail() { error(\"inner\"); }\n"
                             "func Spin() { while (true) {} }";
        CHECK(runtime.load_source("S.snk", source));
    }
}

CASE(an_exception_becomes_a_script_error) {
    int thrown = 0;
    plait::Runtime runtime;
    CHECK(runtime.bind("Game.Act", [&] {
        thrown++;
        if (thrown == 1) throw std::runtime_error("no such level");
        throw 42;
    }));

    load_script(runtime);
    const plait::Error error = runtime.call("S.Outer").error();
    CHECK(error.status == PLAIT_ERR_SCRIPT);
    CHECK(error.line == 2);
    CHECK(strstr(error.message.c_str(), "Game.Act: no such level"));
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
    CHECK(strstr(runtime.call("S.Outer").error().message.c_str(), "inner"));
    CHECK(resource.use_count() == 1);

    inner = "S.Spin";
    CHECK(runtime.set_limit(PLAIT_LIMIT_CALL_MS, 200));
    CHECK(!runtime.call("S.Outer"));
    CHECK(resource.use_count() == 1);
}
