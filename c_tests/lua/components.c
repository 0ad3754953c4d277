/* Components and script fields. */
#include "lua_harness.h"

static void declare(void) {
    bind_body();
    LUA("body = plait.get_component(1, 'Body')");
}

CASE(fields_properties_and_methods) {
    declare();
    LUA("local values = {\n"
        "  Awake = true,\n"
        "  Team = 200,\n"
        "  Layer = -7,\n"
        "  Mass = 0.5,\n"
        "  end_ = 0.1,\n"
        "  Size = vec2(1, 2),\n"
        "  Position = vec3(3, 4, 5),\n"
        "  Rotation = quat(0, 1, 0, 0),\n"
        "  Owner = 9,\n"
        "  Label = '门',\n"
        "}\n"
        "for name, value in pairs(values) do\n"
        "  body[name] = value\n"
        "end\n"
        "for name, value in pairs(values) do\n"
        "  assert(body[name] == value, name)\n"
        "end\n"
        "body.Owner = nil\n"
        "assert(body.Owner == nil)\n"
        "assert(body.ID == 1)\n"
        "assert(body == plait.get_component(1, 'Body'))\n"
        "assert(plait.get_component(2, 'Body') == nil)\n"
        "assert(plait.has_component(1, 'Body'))\n"
        "assert(not plait.has_component(nil, 'Body'))\n"
        "local id, impulse, wake = body:Push(vec2.one)\n"
        "assert(id == 1 and impulse == vec2.one and wake)\n"
        "assert(select(3, body:Push(vec2.one, false)) == false)\n"
        "assert(plait.type(body) == 'Body')");
    check_body_was_written();
}

CASE(no_write_is_lost_silently) {
    declare();
    RAISES("body.Position.x = 5", "never changes");
    RAISES("body.Rotation.w = 5", "never changes");
    RAISES("body.Postion = vec3()", "did you mean 'Position'");
    RAISES("return body.mass", "did you mean 'Mass'");
    RAISES("body.Position = vec2()", "expected vec3, got vec2");
    RAISES("body.Team = 256", "out of range");
    RAISES("body.Layer = 1 << 31", "out of range");
    RAISES("body.Layer = 0.5", "expected int");
    RAISES("body.Label = 1", "expected string");
    RAISES("body.Push = print", "is a method");
    RAISES("body.Push(vec2.one)", "with a colon");
    RAISES("plait.get_component(1, 'Bdy')", "did you mean 'Body'");

    OK(plait_set_read_only(rt, "Body.Mass"));
    OK(plait_bind_property(rt, "Body.Name: string", get_label, NULL, NULL));
    RAISES("body.Mass = 2", "read-only");
    RAISES("body.Name = ''", "read-only");
    LUA("assert(body.Mass == 0 and body.Name == '' and body:Push(vec2.one) == 1)");
}

CASE(used_after_it_is_gone) {
    declare();
    body = NULL;
    RAISES("return body.Position", "no longer has a Body");
    RAISES("body.Layer = 1", "no longer has a Body");
    RAISES("return body.Label", "no longer has a Body");
    RAISES("body.Label = ''", "no longer has a Body");
    RAISES("body:Push(vec2.one, true)", "no longer has a Body");

    body = &first_body;
    LUA("body.Layer = 1");
}

CASE(instances_have_their_own_data) {
    load("Base.lua", "local Base = { health = 10, bag = { coins = 0 } }\n"
                     "function Base:OnUpdate() self.bag.coins = self.bag.coins + self.ID end\n"
                     "return Base");

    load("Boss.lua", "local Base = require 'Base'\n"
                     "local Boss = setmetatable(\n"
                     "  { health = 99, base = Base, ring = {} },\n"
                     "  { __index = Base }\n"
                     ")\n"
                     "Boss.ring.next = Boss.ring\n"
                     "Boss.alias = Boss.ring\n"
                     "return Boss");

    OK(plait_attach(rt, 1, "Boss"));
    OK(plait_attach(rt, 2, "Boss"));
    OK(plait_attach(rt, 3, "Base"));
    frames(2);

    LUA("local a, b, c =\n"
        "  plait.instance(1, 'Boss'), plait.instance(2, 'Boss'), plait.instance(3, 'Base')\n"
        "assert(a.bag.coins == 2)\n"
        "assert(b.bag.coins == 4)\n"
        "assert(c.bag.coins == 6)\n"
        "assert(a.health == 99)\n"
        "assert(c.health == 10)\n"
        "assert(a.ring.next == a.ring)\n"
        "assert(a.alias == a.ring)\n"
        "assert(a.ring ~= b.ring)\n"
        "assert(a.base == require 'Base')\n"
        "a.OnUpdate = false\n"
        "function b:OnUpdate(dt) print(dt) end");

    frames(1);
    PRINTED("0.25\n");
    LUA("assert(plait.instance(1, 'Boss').bag.coins == 2)");
    load("Plain.lua", "x = 1");
    FAILS(plait_attach(rt, 1, "Plain"), PLAIT_ERR_ARGUMENT, "does not return a table");
}

static const char *const turret = "local Stock = {}\n"
                                  "Stock.__index = Stock\n"
                                  "function Stock:total() return self.shells end\n"
                                  "local Turret = {\n"
                                  "  ---@range 0 10\n"
                                  "  ---@tooltip 每秒\n"
                                  "  rate = 2.5,\n"
                                  "  target = nil, ---@entity\n"
                                  "  level = 1,\n"
                                  "  name = 'gun',\n"
                                  "  on = false,\n"
                                  "  aim = vec3(0, 0, 1),\n"
                                  "  stock = setmetatable({ shells = 3 }, Stock),\n"
                                  "  _heat = 0,\n"
                                  "}\n"
                                  "function Turret:Shells() return self.stock:total() end\n"
                                  "return Turret";

CASE(fields_for_an_inspector) {
    int ranged = 0;
    load("Turret.lua", turret);
    OK(plait_list_fields(rt, "Turret", describe_field, &ranged));
    PRINTED("rate:float target:entity level:int name:string on:bool aim:vec3 stock:map ");
    CHECK(ranged == 1);

    OK(plait_attach(rt, 1, "Turret"));
    CHECK(plait_type_of(field_of(1, "Turret", "target")) == PLAIT_ENTITY);
    OK(plait_set_field(rt, 1, "Turret", "rate", plait_int(4)));
    CHECK(plait_type_of(field_of(1, "Turret", "rate")) == PLAIT_FLOAT);

    OK(plait_set_field(rt, 1, "Turret", "level", plait_float(1.5)));
    FAILS(plait_set_field(rt, 1, "Turret", "rate", plait_string("fast")), PLAIT_ERR_ARGUMENT,
          "expected float");
    FAILS(plait_set_field(rt, 1, "Turret", "rat", plait_int(1)), PLAIT_ERR_NOT_FOUND, "rat");
    FAILS(plait_set_field(rt, 1, "Turret", "Shells", plait_int(1)), PLAIT_ERR_NOT_FOUND, "Shells");
    FAILS(plait_set_field(rt, 1, "Turret", "ID", plait_int(2)), PLAIT_ERR_ARGUMENT, "read-only");
}

CASE(saved_and_restored) {
    plait_value saved;
    load("Turret.lua", turret);
    OK(plait_attach(rt, 1, "Turret"));
    OK(plait_set_field(rt, 1, "Turret", "target", plait_entity_value(UINT64_C(0xF000000000000001))));
    LUA("local t = plait.instance(1, 'Turret')\n"
        "t.rate, t.name, t.stock.shells, t.aim = 0.1, '炮', 7, vec3(0.1, 0, 0)");
    OK(plait_save_entity(rt, 1, &saved));
    OK(plait_restore_entity(rt, 2, plait_as_string(saved), plait_length(saved)));

    LUA("local t = plait.instance(2, 'Turret')\n"
        "assert(t.rate == 0.1)\n"
        "assert(t.name == '炮')\n"
        "assert(t:Shells() == 7)\n"
        "assert(t.aim == vec3(0.1, 0, 0))\n"
        "assert(t.target == 0xF000000000000001)");
}
