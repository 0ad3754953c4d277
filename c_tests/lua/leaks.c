/* A leak is its maker's fault wherever it is kept, its memory comes back, and the other scripts miss no
 * frame. */
#include "lua_harness.h"

enum { LIMIT = 8 << 20, FIRST_GOOD = 100000, GOOD = 100, MOST_FRAMES = 5000 };

static int frames_run;

/* The good script makes far more garbage than the leaker leaks, so it is usually the one to meet the limit.
 */
static void begin(void) {
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 60000));
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, LIMIT));
    load("Good.lua", "return { n = 0, OnUpdate = function(self)\n"
                     "  self.path = {} for i = 1, 10 do self.path[i] = { i } end self.n = self.n + 1 end }");
    for (int i = 0; i < GOOD; i++)
        OK(plait_attach(rt, FIRST_GOOD + i, "Good"));
}

static void run_until_a_fault(void) {
    while (!errors.count && frames_run < MOST_FRAMES) {
        whole_frames(1);
        frames_run++;
    }
}

static void check_the_game_goes_on(void) {
    whole_frames(200);
    frames_run += 200;
    CHECK(errors.count == 0);
    for (int i = 0; i < GOOD; i++)
        CHECK(int_field(FIRST_GOOD + i, "Good", "n") == frames_run);
}

static void check_the_memory_is_back(void) {
    LUA("collectgarbage()");
    CHECK(memory_of(PLAIT_LANGUAGE_LUA) < LIMIT / 2);
}

/* `top` is the file's first line, and `leak` its third, which runs `times` times in each frame. */
static void leaks(const char *top, const char *leak, int times, int instances, const char *variable) {
    printf("%s\n", leak);
    plait_free(rt);
    rt = new_runtime();
    frames_run = 0;
    warnings[0] = 0;
    begin();
    load("Log.lua", "local lines = {} return { add = function(line) lines[#lines + 1] = line end }");
    OK(try_format("Leak.lua",
                  "local L = { history = {}, level = 7 } %s\n"
                  "function L:OnUpdate() for i = 1, %d do\n%s\nend end return L",
                  top, times, leak));
    for (int i = 0; i < instances; i++)
        OK(plait_attach(rt, i, "Leak"));
    run_until_a_fault();
    CHECK(!strcmp(errors.script, "Leak") && !strcmp(errors.file, "Leak.lua") && errors.line == 3);
    REPORTED(PLAIT_ERR_MEMORY, "out of memory");
    CHECK(variable ? !!strstr(warnings, variable) : !strstr(warnings, "has been emptied"));
    CHECK(int_field(instances - 1, "Leak", "level") == 7);
    check_the_game_goes_on();
    check_the_memory_is_back();
}

static void leaks_at_every_pace(const char *top, const char *leak, const char *variable) {
    leaks(top, leak, 300, 1, variable);
    leaks(top, leak, 1 << 30, 1, variable);
    leaks(top, leak, 1, 1000, variable);
}

CASE(in_a_field) {
    leaks_at_every_pace("", "self.history[#self.history + 1] = { i, i }", NULL);
    leaks_at_every_pace("", "self.last = { previous = self.last }", NULL);
}

CASE(in_a_local) {
    leaks_at_every_pace("local seen = {}", "seen[#seen + 1] = { i, i }", "'seen'");
    leaks_at_every_pace("local head", "head = { next = head, i = i }", "'head'");
    leaks_at_every_pace("local names, n = {}, 0", "n = n + 1 names['name ' .. n] = true", "'names'");
    leaks_at_every_pace("local log = require 'Log'", "local line = ('x'):rep(100) log.add(line)", "'lines'");
}

CASE(in_a_global) {
    leaks_at_every_pace("History = {}", "History[#History + 1] = { i, i }", "'History'");
    leaks_at_every_pace("", "Calls = Calls or {} Calls[#Calls + 1] = function() return i end", "'Calls'");
    leaks("", "Text = (Text or '') .. ('x'):rep(20000)", 1, 1, "'Text'");
}

CASE(in_the_class) {
    leaks_at_every_pace("", "L.history[#L.history + 1] = { i, i }", "history'");
}

CASE(only_the_leaking_part_of_a_shared_table_is_emptied) {
    leaks("World = { score = 0, queue = { first = 1, last = 0 } }",
          "World.score = 5 local q = World.queue q.last = q.last + 1 q[q.last] = { i, i }", 300, 1,
          "'World.queue'");
    LUA("assert(World.score == 5 and World.queue.first == 1 and World.queue.last == 0 and #World.queue == 0)");
}

CASE(one_that_cannot_be_cleared_away_leaves_the_others_room) {
    begin();
    load("Leak.lua", "local n = 0 return { OnUpdate = function()\n"
                     "for i = 1, 30 do n = n + 1 _G['name' .. n] = ('x'):rep(1000) end end }");
    OK(plait_attach(rt, 1, "Leak"));
    run_until_a_fault();
    CHECK(errors.entity == 1);
    REPORTED(PLAIT_ERR_MEMORY, "out of memory");
    check_the_game_goes_on();
    CHECK(memory_of(PLAIT_LANGUAGE_LUA) <= LIMIT + LIMIT / 2);
}

CASE(a_larger_holder_is_not_the_leaker) {
    for (int times = 100; times <= 1000000; times *= 10000) {
        plait_free(rt);
        rt = new_runtime();
        frames_run = 0;
        begin();
        load(
            "Map.lua",
            "return { OnCreate = function(self) Tiles = {} for i = 1, 5500 do Tiles[i] = ('x'):rep(1000) end end }");
        OK(plait_attach(rt, 2, "Map"));
        whole_frames(1);
        frames_run++;
        OK(try_format(
            "Leak.lua",
            "Seen = {} return { OnUpdate = function() for i = 1, %d do Seen[#Seen + 1] = {} end end }",
            times));
        OK(plait_attach(rt, 1, "Leak"));
        run_until_a_fault();
        CHECK(errors.entity == 1);
        REPORTED(PLAIT_ERR_MEMORY, "out of memory");
        check_the_game_goes_on();
        LUA("assert(#Tiles == 5500 and #Seen == 0)");
    }
}

CASE(one_instance_among_many_of_its_script) {
    begin();
    load(
        "Leak.lua",
        "return { list = {}, n = 0, OnUpdate = function(self) self.n = self.n + 1 self.scratch = { {}, {} }\n"
        "if self.ID == 40 then for i = 1, 300 do self.list[#self.list + 1] = {} end end end }");
    for (int i = 0; i < 100; i++)
        OK(plait_attach(rt, i, "Leak"));
    run_until_a_fault();
    CHECK(errors.entity == 40 && errors.line == 2);
    REPORTED(PLAIT_ERR_MEMORY, "out of memory");
    check_the_game_goes_on();
    CHECK(int_field(41, "Leak", "n") == frames_run);
}

CASE(in_a_task_of_no_instance) {
    plait_task task;
    begin();
    load("Leak.lua", "return { Run = function() local kept = {}\n"
                     "while true do for i = 1, 300 do kept[#kept + 1] = { i } end plait.wait() end end }");
    OK(plait_start(rt, "Leak.Run", NULL, 0, 0, &task));
    run_until_a_fault();
    CHECK(errors.line == 2 && !strcmp(errors.script, "Leak") && state_of(task) == PLAIT_TASK_FAILED);
    REPORTED(PLAIT_ERR_MEMORY, "out of memory");
    check_the_game_goes_on();
    check_the_memory_is_back();
}

CASE(in_a_function_that_the_engine_calls) {
    begin();
    load("Leak.lua",
         "local kept = {} return { Note = function() for i = 1, 300 do kept[#kept + 1] = { i } end end }");
    plait_status status;
    while ((status = plait_call(rt, "Leak.Note", NULL, 0, NULL)) == PLAIT_OK) {
    }
    CHECK(status == PLAIT_ERR_MEMORY && strstr(warnings, "'kept'"));
    OK(plait_call(rt, "Leak.Note", NULL, 0, NULL));
    check_the_game_goes_on();
    check_the_memory_is_back();
}

CASE(the_fix_revives_a_crowd) {
    leaks("", "self.history[#self.history + 1] = { i, i }", 1, 1000, NULL);
    load("Leak.lua", "return { level = 7, OnUpdate = function(self) self.level = self.level + 1 end }");
    whole_frames(1);
    CHECK(int_field(0, "Leak", "level") == 8 && int_field(999, "Leak", "level") == 8);
}
