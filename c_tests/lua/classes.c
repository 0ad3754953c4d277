/* The defaults that an instance starts with, and classes that libraries make. */
#include "lua_harness.h"

#include "class_libraries.h"

CASE(defaults_are_as_the_file_left_them) {
    load("Enemy.lua", "local Enemy = { all = {}, made = 0, stats = { hp = 5 } }\n"
                      "function Enemy:OnCreate()\n"
                      "  table.insert(Enemy.all, self)\n"
                      "  Enemy.made, Enemy.stats.hp, Enemy.last = Enemy.made + 1, 0, self\n"
                      "end\n"
                      "return Enemy");
    for (int entity = 1; entity <= 3; entity++) {
        OK(plait_attach(rt, entity, "Enemy"));
        frames(1);
    }
    LUA("local Enemy, third = require 'Enemy', plait.instance(3, 'Enemy')\n"
        "assert(#Enemy.all == 3 and #third.all == 0 and third.made == 0 and third.stats.hp == 5)\n"
        "assert(rawget(third, 'last') == nil and third.last == third)");
}

CASE(what_other_files_set_is_a_default) {
    load("Unit.lua", "return { speed = 1, made = 0, loot = { 'coin' }, stats = { hp = 1 } }");
    LUA("require('Unit').made = 1");
    load("Balance.lua", "local Unit = require 'Unit'\n"
                        "for name, value in pairs({ speed = 5, shield = { 2 } }) do Unit[name] = value end\n"
                        "table.insert(Unit.loot, 'gem')");
    OK(plait_attach(rt, 1, "Unit"));
    edit("Unit.lua", "return { speed = 1, made = 0, loot = { 'coin' }, stats = { hp = 2 } }");
    OK(plait_attach(rt, 2, "Unit"));
    LUA("for entity = 1, 2 do\n"
        "  local unit = plait.instance(entity, 'Unit')\n"
        "  assert(unit.speed == 5 and unit.made == 0 and unit.loot[2] == 'gem' and unit.stats.hp == 2)\n"
        "  assert(unit.shield[1] == 2 and unit.shield ~= require('Unit').shield)\n"
        "end");
}

CASE(another_instance_is_never_copied) {
    load("King.lua", "return { gold = 1 }");
    OK(plait_attach(rt, 1, "King"));
    load("Guard.lua", "return { orders = { protect = plait.instance(1, 'King') } }");
    OK(plait_attach(rt, 2, "Guard"));
    LUA("assert(plait.instance(2, 'Guard').orders.protect == plait.instance(1, 'King'))");
}

CASE(a_shared_default) {
    const char *source = "local Enemy = { all = %s({}), stats = { rules = plait.shared({ cap = %d }) } }\n"
                         "function Enemy:OnCreate() table.insert(self.all, self) end\n"
                         "return Enemy";
    int ranged = 0;
    edit("Enemy.lua", source, "plait.shared", 1);
    OK(plait_attach(rt, 1, "Enemy"));
    frames(1);
    edit("Enemy.lua", source, "plait.shared", 2);
    OK(plait_attach(rt, 2, "Enemy"));
    frames(1);
    LUA("local a, b = plait.instance(1, 'Enemy'), plait.instance(2, 'Enemy')\n"
        "assert(a.all == b.all and a.all[1] == a and a.all[2] == b)\n"
        "assert(a.stats ~= b.stats and a.stats.rules == b.stats.rules and a.stats.rules.cap == 2)");
    OK(plait_list_fields(rt, "Enemy", describe_field, &ranged));
    PRINTED("stats:map ");

    edit("Enemy.lua", source, "", 2);
    LUA("assert(plait.instance(1, 'Enemy').all ~= plait.instance(2, 'Enemy').all)");
    RAISES("plait.shared(5)", "plait.shared takes a table, got number");
}

static void check_as_a_script(const ClassLibrary *library) {
    const char *animal = "local Animal = require 'class' ()\n"
                         "Animal.legs, Animal.bag = %d, {}\n"
                         "function Animal:%s() self.tag, self.seen = 'no. ' .. self.ID, {} end\n"
                         "function Animal:OnUpdate() self.bag[#self.bag + 1] = self.legs end\n"
                         "return Animal";
    int ranged = 0;
    plait_value saved;
    edit("Animal.lua", animal, 2, library->constructor);
    edit("Wolf.lua", "local Wolf = require 'class' (require 'Animal')\n"
                     "Wolf.hp, Wolf.Pup = 10, require 'class' ()\n"
                     "function Wolf.Pup:Cry() return 'yip' end\n"
                     "function Wolf:Breed() self.pup = self.Pup() end\n"
                     "return Wolf");
    OK(plait_attach(rt, 1, "Wolf"));
    OK(plait_list_fields(rt, "Wolf", describe_field, &ranged));
    PRINTED("bag:list hp:int legs:int seen:list tag:string ");

    OK(plait_set_field(rt, 1, "Wolf", "hp", plait_int(3)));
    FAILS(plait_set_field(rt, 1, "Wolf", "hp", plait_string("")), PLAIT_ERR_ARGUMENT, "expected int");
    OK(plait_call_method(rt, 1, "Breed", NULL, 0, NULL));
    frames(1);
    edit("Animal.lua", animal, 4, library->constructor);
    frames(1);

    OK(plait_save_entity(rt, 1, &saved));
    OK(plait_restore_entity(rt, 2, plait_as_string(saved), plait_length(saved)));
    LUA("local wolf = plait.instance(2, 'Wolf')\n"
        "assert(wolf.hp == 3 and wolf.tag == 'no. 1' and table.concat(wolf.bag) == '24')\n"
        "assert(getmetatable(wolf) == getmetatable(require 'Wolf' ()) and #require('Animal').bag == 0)\n"
        "assert(wolf.pup:Cry() == 'yip' and getmetatable(wolf.pup) == getmetatable(wolf.Pup()))");
    CHECK(!*warnings);
}

CASE(as_scripts) {
    with_each_class_library(check_as_a_script);
}

static void check_an_object_in_a_field(const ClassLibrary *library) {
    int ranged = 0;
    edit("C.lua", "local Gun = require 'class' ()\n"
                  "function Gun:Ammo() return self.ammo end\n"
                  "local gun = Gun()\n"
                  "gun.ammo = 3\n"
                  "return { gun = gun }");
    OK(plait_list_fields(rt, "C", describe_field, &ranged));
    PRINTED("gun:map ");
    OK(plait_attach(rt, 1, "C"));
    OK(plait_attach(rt, 2, "C"));
    LUA("plait.instance(1, 'C').gun.ammo = 9");
    OK(plait_set_field(rt, 2, "C", "gun", field_of(1, "C", "gun")));
    LUA("local gun = plait.instance(2, 'C').gun\n"
        "assert(gun:Ammo() == 9 and gun.class == require('C').gun.class)");
}

CASE(an_object_in_an_inspector) {
    with_each_class_library(check_an_object_in_a_field);
}

static void check_constructors(const ClassLibrary *library) {
    const char *source = "local C = require 'class' () function C:%s(%s) error('ran') end return C";
    edit("C.lua", source, library->constructor, "x");
    OK(plait_attach(rt, 1, "C"));
    edit("C.lua", source, library->constructor, "");
    FAILS(plait_attach(rt, 2, "C"), PLAIT_ERR_SCRIPT, "ran");
}

CASE(only_a_constructor_with_no_parameters_runs) {
    with_each_class_library(check_constructors);
    load("Plain.lua", "return { init = function(self) error('ran') end }");
    OK(plait_attach(rt, 3, "Plain"));
}

CASE(a_constructed_instance_that_runs_out_of_memory) {
    load("class.lua", including_library);
    load("C.lua", "local C = require 'class' ()\n"
                  "function C:init() self.level, self.log = 1, {} end\n"
                  "function C:OnUpdate()\n"
                  "  self.level = 7\n"
                  "  while true do self.log[#self.log + 1] = ('x'):rep(100000) end\n"
                  "end\n"
                  "return C");
    limit_for(PLAIT_ERR_MEMORY);
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, 8 << 20));
    OK(plait_attach(rt, 1, "C"));
    frames(1);
    REPORTED(PLAIT_ERR_MEMORY, "out of memory");
    CHECK(int_field(1, "C", "level") == 7 && plait_length(field_of(1, "C", "log")) == 0);
}

static void check_edits_of_a_base_class(const ClassLibrary *library) {
    const char *animal = "local Animal = require 'class' ()\n"
                         "Animal.legs, Animal.eyes, Animal.sizes = %1$d, %1$d, { %1$d }\n"
                         "function Animal:Call() return %1$d end\n"
                         "%2$s\n"
                         "return Animal";
    const char *wolf = "local Wolf = require 'class' (require 'Animal')\n"
                       "Wolf.eyes = 2\n"
                       "function Wolf:Eat() return 'meat' end\n"
                       "%s\n"
                       "return Wolf";
    edit("Animal.lua", animal, 2, "function Animal:Fly() end");
    edit("Wolf.lua", wolf, "");
    edit("Pup.lua", "return require 'class' (require 'Wolf')");
    edit("Stone.lua", "local Stone = require 'class' () function Stone:Call() end return Stone");
    OK(plait_attach(rt, 1, "Pup"));
    LUA("pup = require 'Pup' ()");

    edit("Animal.lua", animal, 4,
         "function Animal:Sleep() return 'asleep' end\n"
         "function Animal:Eat() return 'grass' end\n"
         "function Animal:__len() return 7 end\n"
         "function Animal:OnUpdate() print('tick') end");
    frames(1);
    PRINTED("tick\n");
    LUA("for _, it in ipairs({ pup, require 'Pup' (), plait.instance(1, 'Pup') }) do\n"
        "  assert(it:Sleep() == 'asleep' and it:Eat() == 'meat' and it:Call() == 4 and #it == 7)\n"
        "  assert(it.Fly == nil)\n"
        "  assert(it.legs == 4 and it.eyes == 2 and it.sizes[1] == 4)\n"
        "end\n"
        "assert(require 'Stone' ().Sleep == nil)");

    edit("Wolf.lua", wolf, "function Wolf:Call() return 'howl' end");
    LUA("assert(pup:Call() == 'howl' and pup:Sleep() == 'asleep' and require 'Animal' ():Call() == 4)");
    edit("Wolf.lua", wolf, "");
    LUA("assert(pup:Call() == 4)");
}

CASE(edits_of_a_base_class_reach_its_subclasses) {
    with_each_class_library(check_edits_of_a_base_class);
}

CASE(a_subclass_that_the_game_has_made) {
    const char *source = "local Base = require 'class' () function Base:Old() return %d end %s return Base";
    load("class.lua", proxy_library);
    edit("Base.lua", source, 1, "");
    LUA("object = require 'class' (require 'Base') ()");
    edit("Base.lua", source, 2, "function Base:New() return 3 end");
    LUA("assert(object:Old() == 2 and object:New() == 3)");
}

CASE(edits_of_a_mixin_reach_its_users) {
    const char *source = "return { Fly = function() end, Land = function() end, %s }";
    edit("Wings.lua", source, "");
    edit("Bat.lua",
         "local Bat = {} for name, method in pairs(require 'Wings') do Bat[name] = method end return Bat");
    edit("Kite.lua", "return { Fly = require('Wings').Fly }");
    edit("Wings.lua", source, "Glide = function() return 'whee' end");
    LUA("assert(require('Bat').Glide() == 'whee' and require('Kite').Glide == nil)");
}

CASE(a_registry_gets_the_class_that_lives_on) {
    const char *source = "local Rat = { hp = %d } require('Registry').add('rat', Rat) return Rat";
    edit("Registry.lua", "local classes = {}\n"
                         "return {\n"
                         "  add = function(name, class) classes[name] = class end,\n"
                         "  get = function(name) return classes[name] end,\n"
                         "}");
    edit("Rat.lua", source, 1);
    edit("Rat.lua", source, 2);
    LUA("assert(require('Registry').get('rat') == require 'Rat' and require('Rat').hp == 2)");
}
