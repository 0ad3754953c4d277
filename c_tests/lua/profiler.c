/* What is particular to Lua in a profile: where its samples fall, its collector, and its memory. */
#include "lua_harness.h"

#include <math.h>

/* With so many samples, chance moves a share by about a point. */
enum { SAMPLES_PER_SECOND = 5000, LEAST_MS = 500 };

typedef struct {
    const char *name;
    plait_profile_entry entry;
} Sought;

static void find_entry(const plait_profile_entry *entry, void *user) {
    Sought *sought = user;
    if (!strcmp(entry->name, sought->name)) sought->entry = *entry;
}

/* Its strings are not to be read. It is all zeroes if there is none. */
static plait_profile_entry entry_of(const char *name) {
    Sought sought = {.name = name};
    OK(plait_list_profile(rt, find_entry, &sought));
    return sought.entry;
}

/* Runs frames until the function has been sampled. */
static plait_profile_entry profile_until(const char *name) {
    OK(plait_profile_start(rt, SAMPLES_PER_SECOND));
    while (entry_of(name).own_nanoseconds == 0) {
        whole_frames(1);
    }
    OK(plait_profile_stop(rt));
    return entry_of(name);
}

static void attach(const char *source) {
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 0));
    load("S.lua", source);
    OK(plait_attach(rt, 1, "S"));
}

/* Profiles until the functions seventy, twenty and ten have those shares of their time. Whatever else the
 * machine does only adds noise, which more samples wear down. A bias would stay, and the case would time out.
 */
static void check_split(void) {
    static const char *const names[] = {"seventy", "twenty", "ten"};
    static const double shares[] = {70, 20, 10};
    OK(plait_profile_start(rt, SAMPLES_PER_SECOND));
    for (bool is_right = false; !is_right;) {
        whole_frames(10);
        double times[COUNT(names)], sum = 0;
        for (size_t i = 0; i < COUNT(names); i++) {
            times[i] = (double)entry_of(names[i]).own_nanoseconds;
            sum += times[i];
        }
        is_right = sum > LEAST_MS * 1e6;
        for (size_t i = 0; i < COUNT(names); i++) {
            is_right &= fabs(100 * times[i] / sum - shares[i]) < 5;
        }
    }
}

/* The three have no safepoint but that of their call. Each has these parameters, and ends like this. */
static void check_split_of_leaves(const char *parameters, const char *ending) {
    static const struct {
        const char *name;
        int statement_count;
    } leaves[] = {{"seventy", 70}, {"twenty", 20}, {"ten", 10}};
    static char source[1 << 13] = "local function same(x) return x end\n";
    for (size_t i = 0; i < COUNT(leaves); i++) {
        strcat(source, text_of("local function %s(%s)\n", leaves[i].name, parameters));
        for (int statement = 0; statement < leaves[i].statement_count; statement++) {
            strcat(source, "x = (x * 3 + 1) % 1000003\n");
        }
        strcat(source, text_of("%s\nend\n", ending));
    }
    attach(strcat(source, "return { OnUpdate = function()\n"
                          "  for i = 1, 2000 do seventy(i) twenty(i) ten(i) end\n"
                          "end }"));
    check_split();
}

CASE(a_function_with_no_loop_gets_its_own_time) {
    check_split_of_leaves("x", "return x");
}

CASE(so_does_one_with_varargs) {
    check_split_of_leaves("x, ...", "");
}

CASE(so_does_one_that_ends_in_a_tail_call) {
    check_split_of_leaves("x", "return same(x)");
}

CASE(a_coroutine_in_a_task_is_below_what_resumed_it) {
    attach("local S = {}\n"
           "local function spin() while true do for i = 1, 1e5 do end coroutine.yield() end end\n"
           "function S:Work()\n"
           "  local resume = coroutine.wrap(spin)\n"
           "  while true do pcall(resume) plait.wait() end\n"
           "end\n"
           "function S:OnCreate() plait.start(self.Work, self) end\n"
           "return S");
    const plait_profile_entry spin = profile_until("spin");
    CHECK(spin.kind == PLAIT_PROFILE_SCRIPT && spin.line == 2);
    CHECK(entry_of("pcall").kind == PLAIT_PROFILE_BUILT_IN);
    CHECK(entry_of("pcall").total_nanoseconds >= spin.own_nanoseconds);
    CHECK(entry_of("S:Work").total_nanoseconds >= spin.own_nanoseconds);
}

CASE(a_long_call_of_the_library_is_shown) {
    attach("local find = string.find\n"
           "return { OnUpdate = function() find(('a'):rep(500), 'a-b') end }");
    if (is_bundled()) CHECK(profile_until("string.find").kind == PLAIT_PROFILE_BUILT_IN);
}

HOST(take_long) {
    sleep_ms(2);
    if (user) plait_return(context, plait_int(1));
}

CASE(methods_and_properties_of_the_engine_have_their_names) {
    bind_body();
    OK(plait_bind(rt, "Body:Sleep()", take_long, NULL));
    OK(plait_bind_property(rt, "Body.Depth: int", take_long, NULL, &first_body));
    attach("return { OnUpdate = function(self)\n"
           "  local body = self:GetComponent('Body')\n"
           "  body:Sleep()\n"
           "  self.depth = body.Depth\n"
           "end }");
    CHECK(profile_until("Body:Sleep").kind == PLAIT_PROFILE_HOST);
    CHECK(profile_until("Body.Depth").kind == PLAIT_PROFILE_HOST);
}

static int open_collections, collections;

static void begin_zone(plait_zone *zone, void *user) {
    if (zone->kind == PLAIT_ZONE_COLLECTOR) open_collections++;
}

static void end_zone(plait_zone *zone, void *user) {
    if (zone->kind != PLAIT_ZONE_COLLECTOR) return;
    CHECK(open_collections-- > 0);
    collections++;
}

CASE(each_collection_is_a_zone_even_if_a_finalizer_fails) {
    attach("return { OnUpdate = function() for i = 1, 20000 do local garbage = { i } end end }");
    OK(plait_set_zone_handlers(rt, begin_zone, end_zone, NULL));
    frames(3);
    CHECK(collections > 0 || !is_bundled());

    collections = 0;
    LUA("setmetatable({}, { __gc = function() collectgarbage() error('broken') end })");
    OK(plait_collect(rt, PLAIT_COLLECT_ALL));
    CHECK(collections > 0 && open_collections == 0);
    frames(1);
    REPORTED(PLAIT_ERR_SCRIPT, "broken");
}

typedef struct {
    const char *name;
    uint64_t bytes;
} Weighed;

static void find_memory(const plait_script_memory *script, void *user) {
    Weighed *weighed = user;
    if (!strcmp(script->name, weighed->name)) weighed->bytes = script->bytes;
}

/* To the nearest. */
static uint64_t megabytes_of(const char *script) {
    Weighed weighed = {script, UINT32_MAX};
    OK(plait_list_memory(rt, find_memory, &weighed));
    return (weighed.bytes + (1 << 19)) >> 20;
}

CASE(memory_is_that_of_the_script_that_holds_it) {
    load("Big.lua", "local kept = ('k'):rep(1 << 20)\n"
                    "Cache = {}\n"
                    "return function(letter) return kept and letter:rep(1 << 20) end");
    load("Holder.lua", "local big = require 'Big'\n"
                       "return { OnCreate = function(self)\n"
                       "  self.own, Cache.entry = { [big 'a'] = true }, big 'b'\n"
                       "  self.ring = self\n"
                       "  plait.start(coroutine.wrap(function(...) plait.wait(1e6) end), big 'c')\n"
                       "  plait.pause(plait.start(print, big 'd'))\n"
                       "end }");
    load("Friend.lua",
         "return { OnCreate = function(self)\n"
         "  self.friend, self.globals, self.shared = plait.instance(1, 'Holder'), _G, plait.shared\n"
         "  self.weak = setmetatable({ self.friend.own }, { __mode = 'v' })\n"
         "  setmetatable({}, { __gc = function() print 'finalized' end })\n"
         "end }");
    load("Chain.lua", "local chain\n"
                      "for i = 1, 30000 do chain = { chain } end\n"
                      "return { Get = function() return chain end }");
    OK(plait_attach(rt, 1, "Holder"));
    OK(plait_attach(rt, 2, "Friend"));
    frames(1);

    output[0] = 0;
    CHECK(megabytes_of("Big") == 2);
    CHECK(megabytes_of("Holder") == 3);
    CHECK(megabytes_of("Friend") == 0);
    CHECK(megabytes_of("Chain") == 2);
    CHECK(output[0] == 0);
}
