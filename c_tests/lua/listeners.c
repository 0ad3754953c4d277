/* Whom a phase, a broadcast or an event reaches, where that depends on Lua's tables, closures and files. */
#include "lua_harness.h"

static void ping(const char *method) {
    OK(plait_broadcast(rt, method, NULL, 0));
    frames(1);
    OK(plait_run_phase(rt, method, NULL, 0));
}

CASE(a_method_may_come_from_anywhere_at_any_time) {
    const char *const ways[] = {
        "self[name] = say",
        "rawset(self, name, false) self[name] = say",
        "getmetatable(self)[name] = say",
        "setmetatable(getmetatable(self), { __index = { [name] = say } })",
        "setmetatable(getmetatable(self), { __index = function(_, key) return key == name and say end })",
        "setmetatable(self, { __index = { [name] = say } })",
    };
    const char *const names[] = {"OnPing", "OnPingWithANameThatIsTooLongForLuaToKeepOnlyOneCopyOf"};
    for (size_t i = 0; i < COUNT(ways) * COUNT(names); i++) {
        const char *name = names[i % COUNT(names)];
        renew_runtime();
        load("Quiet.lua", "return {}");
        OK(plait_attach(rt, 1, "Quiet"));
        ping(name);
        LUA(text_of("local self, name = plait.instance(1, 'Quiet'), '%s'\n"
                    "local function say() print('heard') end\n"
                    "%s",
                    name, ways[i / COUNT(names)]));
        ping(name);
        PRINTED("heard\nheard\n");
    }
}

static void ring(void) {
    OK(plait_emit(rt, "Rang", NULL, 0));
}

CASE(top_level_code_subscribes_for_its_file) {
    const char *bell = "local count = 0\n"
                       "local function once() print('once') plait.unsubscribe('Rang', once) end\n"
                       "plait.subscribe(plait.event('Rang'), function() count = count + %d end)\n"
                       "plait.subscribe('Rang', once)\n"
                       "%s\n"
                       "return { Count = function() return count end }";
    edit("Bell.lua", bell, 1, "");
    edit("Bell.lua", bell, 10, "");
    CHECK(try_format("Bell.lua", bell, 100, "error('broken')") == PLAIT_ERR_SCRIPT);
    ring();
    ring();
    PRINTED("once\n");
    edit("Bell.lua", bell, 1000, "");
    ring();
    PRINTED("once\n");
    CHECK(plait_as_int(result_of("Bell.Count", NULL, 0)) == 1020);

    OK(plait_unload(rt, "Bell"));
    ring();
    PRINTED("");
}

CASE(a_module_that_an_instance_requires_subscribes_for_itself) {
    write_file("game/User.lua", "return { OnCreate = function() require 'Good' pcall(require, 'Bad') end }");
    write_file("game/Good.lua", "plait.subscribe(plait.event('Rang'), function() print('good') end)");
    write_file("game/Bad.lua", "plait.subscribe('Rang', function() print('bad') end) error('broken')");
    OK(plait_load(rt, path_of("game/User.lua")));
    OK(plait_attach(rt, 1, "User"));
    frames(1);
    OK(plait_detach(rt, 1, NULL));
    ring();
    PRINTED("good\n");
}

CASE(a_closure_takes_the_place_only_of_its_own_earlier_version) {
    const char *source = "%s\n"
                         "local Ear = {}\n"
                         "function Ear:OnCreate()\n"
                         "  plait.subscribe(plait.event('Rang'), function() print('created') end)\n"
                         "  self:OnReload()\n"
                         "end\n"
                         "function Ear:OnReload()\n"
                         "  %s\n"
                         "  plait.subscribe('Rang', function() print('%s') end)\n"
                         "end\n"
                         "return Ear";
    edit("Ear.lua", source, "", "", "first");
    OK(plait_attach(rt, 1, "Ear"));
    frames(1);
    edit("Ear.lua", source, "\n\n", "table.sort({}, function() end)", "second");
    ring();
    PRINTED("created\nsecond\n");
}

CASE(misuse_is_an_error_at_its_line) {
    load("Ear.lua", "return { Listen = function() plait.subscribe(plait.event('Rang'), 'OnRing') end }");
    OK(plait_attach(rt, 1, "Ear"));
    FAILS(plait_call_method(rt, 1, "Listen", NULL, 0, NULL), PLAIT_ERR_SCRIPT, "no method 'OnRing'");
    RAISES("plait.subscribe('Rang', 'OnRing')", "only an instance");
    RAISES("plait.subscribe('Rang', 1)", "expected a function or a method's name");
    RAISES("plait.subscribe(nil, print)", "expected an event");
    RAISES("plait.set_enabled(1)", "expected true or false");
    RAISES("plait.wait_unscaled(1)", "plait.wait_unscaled works only in a task");

    LUA("Ear = plait.instance(1, 'Ear') assert(plait.is_alive(Ear) and not plait.is_alive(nil))");
    OK(plait_detach(rt, 1, NULL));
    OK(plait_attach(rt, 1, "Ear"));
    LUA("plait.set_enabled(Ear, false) assert(not plait.is_alive(Ear) and plait.is_enabled(1))");
}
