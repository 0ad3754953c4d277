/* Structs, arrays and the tables of properties are copies. These cases are about which writes go where. */
#include "ray.h"

#include "saving.h"

CASE(a_copy_keeps_its_values_and_passes_writes_on) {
    bind_rays();
    LUA("local sensor = plait.get_component(1, 'Sensor')\n"
        "local before = sensor.Fan\n"
        "sensor.Fan.Rays[2].Length = 5\n"
        "assert(before.Rays[2].Length == 0 and sensor.Fan.Rays[2].Length == 5)\n"
        "before.Hits = 3\n"
        "assert(before.Hits == 3 and sensor.Fan.Hits == 3 and sensor.Fan.Rays[2].Length == 5)\n"
        "local own = Fan(sensor.Fan)\n"
        "own.Hits = 4\n"
        "own.Rays[1], own.Rays[2] = own.Rays[2], own.Rays[1]\n"
        "assert(own.Rays[1].Length == 5 and own.Rays[2].Length == 0)\n"
        "sensor.Aim.Rays[1].Target, World.Aim.Hits = 9, 6\n"
        "local rays = World.Rays()\n"
        "for index in pairs(rays) do rays[index].Length = 10 - index end\n"
        "table.sort(rays, function(a, b) return a.Length < b.Length end)");
    CHECK(sensor.hits == 3 && sensor.rays[1].length == 5);
    CHECK(aim.rays[0].target == 9 && aim.hits == 6 && times_aimed == 2);
    CHECK(rays[0].length == 7 && rays[1].length == 8 && rays[2].length == 9);

    RAISES("World.Fixed.Rays[1].Length = 1", "World.Fixed is read-only");
    RAISES("World.Aim.Hits = 1.5", "Fan.Hits: expected int");
    RAISES("return World.Rays()[4]", "out of range");
    RAISES("return Fan().Rays[3]", "out of range");
    RAISES("return Fan().Rays.x", "an index must be an integer");
    RAISES("Ray(1, 2, 3)", "Ray has 2 fields, got 3 values");
    RAISES("Ray({ Lenght = 1 })", "did you mean 'Length'");
    LUA("Stale = World.Rays()[1]");
    OK(plait_withdraw(rt, rays));
    RAISES("Stale.Length = 1", "withdrawn");
    LUA("assert(Stale.Length == 7)");
    CHECK(times_aimed == 2 && rays[0].length == 7);
}

CASE(a_write_to_a_result_that_nothing_keeps_is_warned_of) {
    bind_rays();
    OK(plait_bind(rt, "World.GetAim() -> Fan", get_aim, NULL));
    OK(plait_bind(rt, "World.Pick() -> Fan", get_aim, NULL));
    OK(plait_bind(rt, "overload World.Pick(int number) -> Fan", get_aim, NULL));
    load("Keeper.lua", "local fan = World.GetAim()\n"
                       "fan.Hits = 1\n"
                       "local all = { World.GetAim(), World.GetAim().Rays[1] }\n"
                       "all[World.GetAim().Hits] = World.GetAim()\n"
                       "do local rays = World.GetAim().Rays; rays[1].Length = 2 end\n"
                       "do local _ = World.GetAim() end\n"
                       "World.Rays()[1].Length = 3\n"
                       "local function kept() return fan end\n"
                       "kept().Hits = 4\n"
                       "assert(fan.Hits == 4)");
    CHECK(!warnings[0]);

    load("Loser.lua", "World.GetAim().Hits = 1\n"
                      "World.GetAim().Rays[2].Length = math.max(1, 2)\n"
                      "World.Pick(1).Hits = 1");
    CHECK(aim.hits == 0 && aim.rays[1].length == 0);
    CHECK(!is_bundled() || strstr(warnings, "Loser.lua:1: World.GetAim gives a copy of its Fan"));
    CHECK(!is_bundled() || (strstr(warnings, "Loser.lua:2: ") && strstr(warnings, "Loser.lua:3: ")));
}

CASE(structs_compare_print_and_iterate) {
    bind_rays();
    LUA("assert(Ray(0.0) == Ray(-0.0) and Ray(0 / 0) ~= Ray(0 / 0) and Ray() ~= Fan())\n"
        "local fan = Fan({ Ray(0.1, nil), { Target = 4 } }, 2)\n"
        "print(fan, plait.type(fan.Rays), World.Rays())\n"
        "for name, value in pairs(Ray(2, 3)) do print(name, value) end");
    PRINTED("Fan{Rays = {Ray{Length = 0.1, Target = nil}, Ray{Length = 0.0, Target = 4}}, Hits = 2}\t"
            "Ray[2]\tbuffer<Ray> of 3 elements\nLength\t2.0\nTarget\t3\n");
}

/* A callback that only reads a struct is lent one. Each of these keeps it in another way. */
CASE(a_callback_that_keeps_its_argument_has_its_own) {
    const char *const ways[] = {
        "Kept[#Kept + 1] = fan",
        "local box = { fan } table.insert(Kept, box[1])",
        "table.insert(Kept, fan or 1)",
        "last = fan table.insert(Kept, last)",
        "Last = fan table.insert(Kept, Last)",
        "self.last = fan table.insert(Kept, self.last)",
        "table.insert(Kept, next({ [fan] = 1 }) or 0)",
        "table.insert(Kept, (function() return fan end)())",
        "local _ = trap[fan]",
        "local _ = fan + trap",
        "local _ = fan < trap",
        "table.insert(Kept, setmetatable({}, { __index = function() return fan.Hits end }))",
        "local part = fan.Rays if Part then Part[1].Length = 9 end Part = part\n"
        "assert(fan.Rays[1].Length == 0) table.insert(Kept, { Hits = fan.Hits })",
    };
    const Fan fans[] = {{.hits = 1}, {.hits = 2}};
    bind_rays();
    const plait_value args[] = {plait_struct(fan_type, &fans[0]), plait_struct(fan_type, &fans[1])};
    for (size_t way = 0; way < COUNT(ways); way++) {
        LUA("Kept = {}");
        edit("Keeper.lua",
             "local last\n"
             "local function first(a) table.insert(Kept, a) end\n"
             "local trap = setmetatable({}, { __index = function(_, b) first(b) end, __add = first,\n"
             "  __lt = first })\n"
             "return { OnFan = function(self, fan) %s end }",
             ways[way]);
        if (way == 0) OK(plait_attach(rt, 1, "Keeper"));
        OK(plait_run_batch(rt, "OnFan", (plait_entity[]){1, 1}, 2, args, 1));
        LUA("assert(#Kept == 2 and Kept[1].Hits == 1 and Kept[2].Hits == 2)");
    }
}

HOST(pass_another_fan) {
    const Fan fan = {.hits = 100};
    const plait_value value = plait_struct(fan_type, &fan);
    OK(plait_call_method(rt, 1, "Count", &value, 1, NULL));
}

CASE(a_callback_that_only_reads_its_argument_makes_no_garbage) {
    bind_rays();
    OK(plait_bind(rt, "World.PassAnother()", pass_another_fan, NULL));
    load("Counter.lua", "local Counter = { sum = 0 }\n"
                        "function Counter:Count(fan) self.sum = self.sum + fan.Hits end\n"
                        "function Counter:Nest(a, b)\n"
                        "  World.PassAnother()\n"
                        "  assert(a.Hits == 1 and b.Hits == 2)\n"
                        "end\n"
                        "return Counter");
    OK(plait_attach(rt, 1, "Counter"));
    const Fan fans[] = {{.hits = 1}, {.hits = 2}};
    const plait_value args[] = {plait_struct(fan_type, &fans[0]), plait_struct(fan_type, &fans[1])};
    OK(plait_run_phase(rt, "Nest", args, 2));

    LUA("collectgarbage('stop')");
    const uint64_t before = memory_of(PLAIT_LANGUAGE_LUA);
    for (int round = 0; round < 1000; round++)
        OK(plait_run_phase(rt, "Count", args, 1));
    CHECK(int_field(1, "Counter", "sum") == 1100);
    CHECK(!is_bundled() || memory_of(PLAIT_LANGUAGE_LUA) < before + 2000);
}

HOST(make_ray) {
    const Ray ray = {(float)plait_as_float(args[0]), 0};
    plait_return(context, plait_struct(ray_type, &ray));
}

CASE(a_result_that_is_only_read_makes_no_garbage) {
    bind_rays();
    OK(plait_bind(rt, "Cast(float length) -> Ray", make_ray, NULL));
    LUA("local function nest(depth)\n"
        "  local outer = Cast(depth)\n"
        "  local inner = Cast(-depth)\n"
        "  if depth < 5 then nest(depth + 1) end\n"
        "  if coroutine.isyieldable() then coroutine.yield() end\n"
        "  assert(Cast(9).Length == 9 and outer.Length == depth and inner.Length == -depth)\n"
        "end\n"
        "local first, second = coroutine.wrap(nest), coroutine.wrap(nest)\n"
        "for _ = 1, 4 do first(1) nest(1) second(2) collectgarbage() end\n"
        "local function get(length) local ray = Cast(length) return ray end\n"
        "local kept, last = {}\n"
        "for i = 1, 3 do last = Cast(i) kept[i] = { get(i), last, Cast(i) } end\n"
        "for i = 1, 3 do for _, ray in ipairs(kept[i]) do assert(ray.Length == i) end end");
    LUA("collectgarbage('stop')\n"
        "local before, sum = collectgarbage('count'), 0\n"
        "for i = 1, 1000 do\n"
        "  local ray = Cast(i)\n"
        "  if ray then sum = sum + ray.Length end\n"
        "end\n"
        "return sum, collectgarbage('count') - before");
    CHECK(plait_as_float(results.values[0]) == 500500);
    CHECK(!is_bundled() || plait_as_float(results.values[1]) < 2);
}

CASE(a_struct_among_the_defaults_follows_the_rules_of_a_reload) {
    const char *source = "local changed, unchanged = Ray(%d), Ray(%d)\n"
                         "local Gun = { ray = Ray(%d), parts = { Ray(%d) } }\n"
                         "function Gun.Locals() return changed, unchanged end\n"
                         "Class = Gun\n"
                         "return Gun";
    bind_rays();
    edit("Gun.lua", source, 1, 1, 1, 1);
    LUA("Class.ray.Length = 50");
    for (plait_entity entity = 1; entity <= 3; entity++)
        OK(plait_attach(rt, entity, "Gun"));
    LUA("A, B, C = plait.instance(1, 'Gun'), plait.instance(2, 'Gun'), plait.instance(3, 'Gun')\n"
        "A.ray.Length, A.parts[1].Length, Class.Locals().Length = 7, 7, 7\n"
        "assert(B.ray.Length == 1 and B.parts[1].Length == 1)");

    for (int version = 2; version <= 3; version++) {
        edit("Gun.lua", source, version, version, version, version);
        OK(plait_lua_set_global(rt, "version", plait_int(version)));
        LUA("local changed, unchanged = Class.Locals()\n"
            "assert(changed.Length == 7 and unchanged.Length == version)\n"
            "assert(A.ray.Length == 7 and A.parts[1].Length == 7)\n"
            "assert(B.ray.Length == version and B.parts[1].Length == version)\n"
            "assert(not rawequal(B.ray, C.ray) and not rawequal(B.parts[1], C.parts[1]))");
    }
}

CASE(a_saved_struct_outlives_a_change_of_layout) {
    bind_rays();
    load("Gun.lua", "return { ray = Ray(), fan = Fan() }");
    OK(restore(1, document("2", "Gun",
                           "\"ray\": {\"$class\": \"Ray\", \"Width\": 1, \"Length\": 2},"
                           "\"fan\": {\"$class\": \"Ray\"}")));
    CHECK(strstr(warnings, "Ray has no field 'Width'") && strstr(warnings, "expected Fan, got Ray"));
    LUA("local gun = plait.instance(1, 'Gun')\n"
        "assert(gun.ray == Ray(2) and gun.fan == Fan())\n"
        "gun.ray = Ray(3) gun.alias = gun.ray gun.fan = { Hits = 1 }");
    OK(restore(2, saved(1)));
    LUA("local gun = plait.instance(2, 'Gun')\n"
        "assert(rawequal(gun.alias, gun.ray) and gun.ray == Ray(3) and gun.fan.Hits == 1)");
}

static int times_set;

HOST(get_table) {
    plait_value value;
    OK(plait_lua_get_global(rt, "Stored", &value));
    plait_return(context, value);
}

HOST(set_table) {
    OK(plait_lua_set_global(rt, "Stored", args[0]));
    times_set++;
}

CASE(the_table_of_a_property_is_an_ordinary_copy) {
    bind_rays();
    OK(plait_bind_property(rt, "static World.Data: map", get_table, set_table, NULL));
    LUA("Stored = { list = { 1, 2 }, ray = Ray(1), size = 1 }\n"
        "local copy = World.Data\n"
        "copy.size, copy.list[1] = 5, 5\n"
        "assert(getmetatable(copy) == nil and next(copy) and Stored.size == 1)\n"
        "local list = World.Data.list\n"
        "table.insert(list, 3)\n"
        "local holder = { World.Data }\n"
        "holder[1].size = 6\n"
        "World.Data = copy\n"
        "assert(Stored.size == 5 and #Stored.list == 2)");
    CHECK(times_set == 1 && !warnings[0]);

    load("Writer.lua", "World.Data.list[1], World.Data.list[2] = World.Data.list[2], World.Data.list[1]\n"
                       "World.Data.list[#World.Data.list + 1] = math.max(8, 9)\n"
                       "World.Data.ray.Length = 4\n"
                       "for _ = 1, 2 do table.insert(World.Data.list, 1) end\n"
                       "World.Dta = {}");
    CHECK(strstr(warnings, "Writer.lua:4: World.Data gives a copy"));
    CHECK(strstr(warnings, "Writer.lua:5: ") && strstr(warnings, "did you mean 'Data'"));
    if (is_bundled()) {
        LUA("assert(table.concat(Stored.list, ' ') == '2 5 9' and Stored.ray.Length == 4)");
        RAISES("World.Data.missing.size = 1", "attempt to index a nil value");
    } else {
        CHECK(strstr(warnings, "Writer.lua:1: ") && strstr(warnings, "Writer.lua:3: "));
    }
}

static size_t list_sensors(plait_entity *out, size_t capacity, void *user) {
    for (size_t entity = 0; entity < capacity && entity < 3; entity++)
        out[entity] = entity;
    return 3;
}

static void *get_ray(plait_entity entity, void *user) {
    return entity < COUNT(rays) ? &rays[entity] : NULL;
}

CASE(the_components_of_a_query_can_be_kept) {
    const plait_field length = {"Length", PLAIT_FIELD_F32, 0};
    OK(plait_bind_component(rt, "Beam", &length, 1, get_ray, NULL));
    OK(plait_set_component_lister(rt, "Beam", list_sensors, NULL));
    LUA("local beams = {}\n"
        "for entity, beam in plait.each('Beam') do beams[entity] = beam end\n"
        "assert(not pcall(function() for _ in plait.each('Beam') do error('stop') end end))\n"
        "coroutine.wrap(function() for _ in plait.each('Beam') do coroutine.yield() end end)()\n"
        "for entity, beam in plait.each('Beam') do beams[entity].Length = beam.ID + 1 end");
    CHECK(rays[0].length == 1 && rays[2].length == 3);
    RAISES("plait.each('Bean')", "did you mean 'Beam'");
    RAISES("plait.each()", "at least one component");
    RAISES("plait.each('Beam')(vec4())", "query expected");
}

static void count_release(void *owner) {
    *(int *)owner += 1;
}

CASE(an_object_is_released_in_a_game_that_makes_no_garbage) {
    static int releases;
    plait_type_id type;
    plait_value sound;
    OK(plait_bind_class(rt, "Sound", NULL, &type));
    OK(plait_wrap_object(rt, type, &releases, count_release, &releases, &sound));
    OK(plait_lua_set_global(rt, "Held", sound));

    bind_echo("Sound:Same() -> Sound");
    RAISES("Held.Same()", "with a colon");
    LUA("assert(Held:Same() == Held) collectgarbage() Held = nil");
    frames(3000);
    CHECK(releases == 1);
}
