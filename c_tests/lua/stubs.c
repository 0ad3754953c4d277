/* Definitions for the Lua language server. The argument is the path of the plait command. */
#include "ray.h"

CASE(declarations_reach_the_editor) {
    const plait_enum_member keys[] = {{"Space", 32}, {"end", 7}};
    bind_body();
    bind_echo("Game.Spawn(string kind, int count = 1) -> (entity, bool)");
    bind_echo("overload Game.Spawn(list<i32?> kinds) -> pending<f32>");
    bind_rays();
    OK(plait_bind_class(rt, "Asset", NULL, NULL));
    OK(plait_bind_class(rt, "Texture", "Asset", NULL));
    bind_echo("Texture:Copy() -> Texture?");
    OK(plait_bind_event(rt, "Game.Scored(entity who)"));
    OK(plait_bind_enum(rt, "Key", keys, 2));
    OK(plait_bind_constant(rt, "Physics.Gravity", plait_float(-9.5)));
    OK(plait_bind_constant(rt, "Game.Title", plait_string("two\nlines ]]")));
    OK(plait_set_read_only(rt, "Body.Mass"));
    OK(plait_set_doc(rt, "Game.Spawn", "Makes some.\n@return is only text"));
    OK(plait_set_doc(rt, "Physics.Gravity", "米每二次方秒"));
    OK(plait_set_doc(rt, "Key.Space", "The long one"));
    OK(plait_set_doc(rt, "Body", "What falls"));
    OK(plait_set_doc(rt, "Body.Mass", "In kilograms"));
    OK(plait_set_doc(rt, "Body:Push", "Shoves it"));
    OK(plait_save_declarations(rt, path_of("engine.api")));
    const char *command =
        text_of("cd '%s' && '%s' bindings engine.api --lang lua -o .", path_of(""), argument);
    CHECK(system(command) == 0);

    OK(plait_set_option(rt, PLAIT_OPTION_LUA_IO, 1));
    OK(plait_lua_set_global(rt, "folder", plait_string(path_of(""))));
    LUA("local function read(name)\n"
        "  local file <close> = assert(io.open(folder .. '/' .. name))\n"
        "  return file:read('a')\n"
        "end\n"
        "local engine, library = read 'engine.lua', read 'plait.lua'\n"
        "for _, part in ipairs {\n"
        "  '--- Makes some.\\n--- \\\\@return is only text\\n'\n"
        "    .. '---@param kind string\\n---@param count? integer',\n"
        "  '---@return plait.Entity\\n---@return boolean\\n',\n"
        "  '---@overload fun(kinds: (integer?)[]): plait.Pending<number>\\n'\n"
        "    .. 'function Game.Spawn(kind, count)',\n"
        "  '---@class Fan\\n---@field Rays Ray[]\\n---@field Hits integer\\n---@overload fun(Rays?: Ray[]',\n"
        "  '---@type Fan # read-only\\nWorld.Fixed = nil',\n"
        "  '---@return Ray[]\\nfunction World.Rays()',\n"
        "  '`fun(who: plait.Entity)`.\\n---@type plait.Event\\nGame.Scored = ',\n"
        "  '---@class Texture: Asset',\n"
        "  '---@return Texture?\\nfunction object:Copy()',\n"
        "  '--- 米每二次方秒\\n--- `-9.5`\\n---@type number\\nPhysics.Gravity',\n"
        "  '--- The long one\\n  Space = 32,\\n  end_ = 7,',\n"
        "  '--- What falls\\n---@class Body',\n"
        "  '--- In kilograms\\n---@field Mass number # read-only\\n',\n"
        "  '---@field Label string\\n',\n"
        "  '--- Shoves it\\n---@param impulse vec2',\n"
        "} do\n"
        "  assert(engine:find(part, 1, true), part)\n"
        "end\n"
        "local stubs = {}\n"
        "assert(load(library, 'library', 't', stubs))()\n"
        "assert(load(engine, 'engine', 't', stubs))()\n"
        "for name in pairs(plait) do\n"
        "  assert(stubs.plait[name], name)\n"
        "end\n"
        "for name in pairs(vec3) do\n"
        "  assert(library:find('%f[%w_]' .. name .. '%f[^%w_]'), name)\n"
        "end");
}
