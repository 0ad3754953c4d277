/* Habits of third-party libraries that a reload has to allow for. */
#include "lua_harness.h"

/* Like an entity-component library, it keeps each system's method in a list, and refuses a name twice. */
static void write_library(void) {
    write_file(".plaitlibraries", "lib/");
    write_file(
        "lib/ecs.lua",
        "local ecs = { components = {} }\n"
        "local Component = {}\n"
        "ecs.component = setmetatable(Component, { __call = function(_, ...) Component.new(...) end })\n"
        "function Component.new(name, defaults)\n"
        "  if ecs.components[name] then error((\"'%s' is taken\"):format(name), 3) end\n"
        "  ecs.components[name] = defaults\n"
        "end\n"
        "local function new_system(class, world)\n"
        "  world[#world + 1] = { system = setmetatable({}, class), callback = class.update }\n"
        "end\n"
        "function ecs.system()\n"
        "  local class = setmetatable({}, { __call = new_system })\n"
        "  class.__index = class\n"
        "  return class\n"
        "end\n"
        "function ecs.emit(world) return world[1].callback(world[1].system) end\n"
        "return ecs");
}

CASE(methods_that_a_library_has_copied_are_replaced) {
    const char *format = "local ecs = require 'lib.ecs'\n"
                         "local Move = ecs.system()\n"
                         "function Move:update() return %d end\n"
                         "local Game = {}\n"
                         "function Game:OnCreate() self._state = { world = {} } Move(self._state.world) end\n"
                         "function Game:Step() return ecs.emit(self._state.world) end\n"
                         "return Game";
    write_library();
    write_file("Game.lua", text_of(format, 1));
    OK(plait_load(rt, path_of("")));
    OK(plait_attach(rt, 1, "Game"));
    for (int version = 1; version <= 3; version++) {
        write_file("Game.lua", text_of(format, version));
        OK(plait_reload(rt));
        CHECK(plait_as_int(method_result(1, "Step")) == version);
    }
}

CASE(a_file_may_register_its_names_again) {
    const char *format = "local ecs = require 'lib.ecs'\n"
                         "ecs.component('position', { x = %d })\n"
                         "ecs.component('velocity', {})\n"
                         "%s";
    write_library();
    write_file("Components.lua", text_of(format, 1, ""));
    OK(plait_load(rt, path_of("")));
    LUA("components = require('lib.ecs').components position = components.position");

    write_file("Components.lua", text_of(format, 2, ""));
    OK(plait_reload(rt));
    LUA("assert(components.position == position and position.x == 2)");

    /* A name that really comes twice is still refused, and the edit changes nothing. */
    write_file("Components.lua", text_of(format, 3, "print 'run' ecs.component('position', {})"));
    FAILS(plait_reload(rt), PLAIT_ERR_SCRIPT, "'position' is taken");
    PRINTED("run\n");
    LUA("assert(components.position == position and position.x == 2 and components.velocity)");

    write_file("Components.lua", text_of(format, 4, "ecs.component('health', {})"));
    OK(plait_reload(rt));
    LUA("assert(components.position == position and position.x == 4 and components.health)");
}
