/* A leak is its maker's fault wherever it is kept, its memory comes back, and the other scripts miss no
 * frame. */
#include "lua_harness.h"

enum { LIMIT = 8 << 20, FIRST_GOOD = 100000, GOOD = 100, MOST_FRAMES = 5000 };

static int frames_run;

/* The good script makes far more garbage than the leaker leaks, so it is usually the one that
 * meets the limit. */
static void begin(void) {
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 60000));
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, LIMIT));
    load("Good.lua", "return {\n"
                     "  n = 0,\n"
                     "  OnUpdate = function(self)\n"
                     "    self.path = {}\n"
                     "    for i = 1, 10 do\n"
                     "      self.path[i] = { i }\n"
                     "    end\n"
                     "    self.n = self.n + 1\n"
                     "  end,\n"
                     "}");

    for (int i = 0; i < GOOD; i++)
        OK(plait_attach(rt, FIRST_GOOD + i, "Good"));
}

static void play(int count) {
    whole_frames(count);
    frames_run += count;
}

static void run_until_a_fault(void) {
    while (!errors.count && frames_run < MOST_FRAMES)
        play(1);
}

static void check_the_game_goes_on(void) {
    play(200);
    CHECK(errors.count == 0);
    for (int i = 0; i < GOOD; i++)
        CHECK(int_field(FIRST_GOOD + i, "Good", "n") == frames_run);
}

static void check_the_memory_is_back(void) {
    LUA("collectgarbage()");
    CHECK(memory_of(PLAIT_LANGUAGE_LUA) < LIMIT / 2);
}

/* `top` is a line at the top of the file, and `leak` a line that runs `times` times in each frame. `variable`
 * is what Plait must say that it has emptied, or NULL if the leak goes with its instance. */
static void leaks(const char *top, const char *leak, int times, int instances, const char *variable) {
    printf("%s\n", leak);
    renew_runtime();
    frames_run = 0;
    warnings[0] = 0;
    begin();
    load("Log.lua", "local lines = {}\n"
                    "return { add = function(line) lines[#lines + 1] = line end }");

    const char *format = "local L = { history = {}, level = 7 }\n"
                         "%s\n"
                         "function L:OnUpdate()\n"
                         "  for i = 1, %d do\n"
                         "    %s -- blamed\n"
                         "  end\n"
                         "end\n"
                         "return L";

    OK(try_format("Leak.lua", format, top, times, leak));
    for (int i = 0; i < instances; i++)
        OK(plait_attach(rt, i, "Leak"));
    run_until_a_fault();
    CHECK(!strcmp(errors.script, "Leak"));
    CHECK(!strcmp(errors.file, "Leak.lua"));
    CHECK(errors.line == line_in(format, "blamed"));
    REPORTED(PLAIT_ERR_MEMORY, "out of memory");

    if (variable)
        CHECK(strstr(warnings, variable));
    else
        CHECK(!strstr(warnings, "has been emptied"));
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
    LUA("assert(World.score == 5)\n"
        "assert(World.queue.first == 1)\n"
        "assert(World.queue.last == 0)\n"
        "assert(#World.queue == 0)");
}

CASE(one_that_cannot_be_cleared_away_leaves_the_others_room) {
    begin();
    load("Leak.lua", "local n = 0\n"
                     "return {\n"
                     "  OnUpdate = function()\n"
                     "    for i = 1, 30 do\n"
                     "      n = n + 1\n"
                     "      _G['name' .. n] = ('x'):rep(1000)\n"
                     "    end\n"
                     "  end,\n"
                     "}");

    OK(plait_attach(rt, 1, "Leak"));
    run_until_a_fault();
    CHECK(errors.entity == 1);
    REPORTED(PLAIT_ERR_MEMORY, "out of memory");
    check_the_game_goes_on();
    CHECK(memory_of(PLAIT_LANGUAGE_LUA) <= LIMIT + LIMIT / 2);
}

CASE(a_larger_holder_is_not_the_leaker) {
    const int leaks_in_a_frame[] = {100, 1000000};
    for (size_t pace = 0; pace < COUNT(leaks_in_a_frame); pace++) {
        renew_runtime();
        frames_run = 0;
        begin();

        load("Map.lua", "return {\n"
                        "  OnCreate = function(self)\n"
                        "    Tiles = {}\n"
                        "    for i = 1, 5500 do\n"
                        "      Tiles[i] = ('x'):rep(1000)\n"
                        "    end\n"
                        "  end,\n"
                        "}");

        OK(plait_attach(rt, 2, "Map"));
        play(1);
        OK(try_format("Leak.lua",
                      "Seen = {}\n"
                      "return {\n"
                      "  OnUpdate = function()\n"
                      "    for i = 1, %d do\n"
                      "      Seen[#Seen + 1] = {}\n"
                      "    end\n"
                      "  end,\n"
                      "}",
                      leaks_in_a_frame[pace]));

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
    const char *source = "return {\n"
                         "  list = {},\n"
                         "  n = 0,\n"
                         "  OnUpdate = function(self)\n"
                         "    self.n = self.n + 1\n"
                         "    self.scratch = { {}, {} }\n"
                         "    if self.ID == 40 then\n"
                         "      for i = 1, 300 do\n"
                         "        self.list[#self.list + 1] = {}\n"
                         "      end\n"
                         "    end\n"
                         "  end,\n"
                         "}";
    load("Leak.lua", source);

    for (int i = 0; i < 100; i++)
        OK(plait_attach(rt, i, "Leak"));
    run_until_a_fault();
    CHECK(errors.entity == 40 && errors.line == line_in(source, "self.list["));
    REPORTED(PLAIT_ERR_MEMORY, "out of memory");
    check_the_game_goes_on();
    CHECK(int_field(41, "Leak", "n") == frames_run);
}

CASE(in_a_task_of_no_instance) {
    plait_task task;
    begin();
    const char *source = "return {\n"
                         "  Run = function()\n"
                         "    local kept = {}\n"
                         "    while true do\n"
                         "      for i = 1, 300 do\n"
                         "        kept[#kept + 1] = { i }\n"
                         "      end\n"
                         "      plait.wait()\n"
                         "    end\n"
                         "  end,\n"
                         "}";
    load("Leak.lua", source);

    OK(plait_start(rt, "Leak.Run", NULL, 0, 0, &task));
    run_until_a_fault();
    CHECK(errors.line == line_in(source, "kept["));
    CHECK(!strcmp(errors.script, "Leak"));
    CHECK(state_of(task) == PLAIT_TASK_FAILED);
    REPORTED(PLAIT_ERR_MEMORY, "out of memory");
    check_the_game_goes_on();
    check_the_memory_is_back();
}

CASE(in_a_function_that_the_engine_calls) {
    begin();
    load("Leak.lua", "local kept = {}\n"
                     "return {\n"
                     "  Note = function()\n"
                     "    for i = 1, 300 do\n"
                     "      kept[#kept + 1] = { i }\n"
                     "    end\n"
                     "  end,\n"
                     "}");

    plait_status status = PLAIT_OK;
    while (status == PLAIT_OK)
        status = plait_call(rt, "Leak.Note", NULL, 0, NULL);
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
