/* The collector frees all that is dead, and nothing else, while scripts change things under it. */
#include "snake_harness.h"

CASE(cycles) {
    limit_for(PLAIT_OK);
    SNAKE("for (var i = 0; i < 30000; i++) {\n"
          "    var a = array(30, quat(0, 0, 0, i)), m = {a: a};\n"
          "    a[0] = m;\n"
          "    m[i] = \"long \" $ i;\n"
          "}");
    CHECK(memory_of(PLAIT_LANGUAGE_SNAKE) < 8 << 20);
}

CASE(garbage_of_frames_and_calls) {
    static char text[5000];
    memset(text, 'x', sizeof text - 1);
    const plait_value value = plait_string(text);
    load("S.snk", "var last;\n"
                  "func OnUpdate(dt) { last = [dt, dt, dt, dt, dt, dt, dt, dt]; }\n"
                  "func Take(text) {}");

    for (plait_entity id = 0; id < 1000; id++)
        OK(plait_attach(rt, id, "S"));
    frames(100);
    CHECK(memory_of(PLAIT_LANGUAGE_SNAKE) < 4 << 20);

    for (int i = 0; i < 4000; i++)
        OK(plait_call(rt, "S.Take", &value, 1, NULL));
    CHECK(memory_of(PLAIT_LANGUAGE_SNAKE) < 4 << 20);

    OK(plait_unload(rt, "S"));
    load("S.snk", "var last;");
    OK(plait_attach(rt, 1, "S"));
    for (int i = 0; i < 4000; i++)
        OK(plait_set_field(rt, 1, "S", "last", value));
    CHECK(memory_of(PLAIT_LANGUAGE_SNAKE) < 4 << 20);
}

CASE(garbage_of_attaching_and_reloading) {
    for (int version = 0; version < 100; version++) {
        edit("S.snk", "var grid[%d];", 20 + version);
        for (plait_entity id = 0; id < 200; id++) {
            if (version == 0 || id >= 100) OK(plait_attach(rt, id, "S"));
            if (id >= 100) OK(plait_detach(rt, id, NULL));
        }
    }
    CHECK(memory_of(PLAIT_LANGUAGE_SNAKE) < 4 << 20);
}

/* A heap this size is collected bit by bit, so its memory comes back a little in each of many frames. */
CASE(works_in_small_increments) {
    load("S.snk", "var live = [];\n"
                  "func OnCreate() {\n"
                  "    for (var i = 0; i < 200000; i++) push(live, [i]);\n"
                  "}\n"
                  "func OnUpdate(dt) {\n"
                  "    for (var i = 0; i < 100; i++) var junk = [i, i, i, i, i, i, i, i];\n"
                  "}");

    limit_for(PLAIT_OK);
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, 26 << 20)); /* less than twice what is live */
    OK(plait_attach(rt, 1, "S"));

    int drops = 0;
    uint64_t before = 0;
    for (int frame = 0; frame < 4000; frame++) {
        frames(1);
        const uint64_t now = memory_of(PLAIT_LANGUAGE_SNAKE);
        CHECK(now + (2 << 20) > before);
        if (now < before) drops++;
        before = now;
    }
    CHECK(drops > 10);
}

/* Each token has one owner at a time, and moves by every kind of store while a cycle is under way. */
CASE(nothing_live_is_lost) {
    load("S.snk", "const COUNT = 6000;\n"
                  "var line = [], table = {}, record = {held: null}, single, moves;\n"
                  "func token(n) { return {n: n, name: [\"token \" $ n], turn: quat(n, 0, 0, 0)}; }\n"
                  "\n"
                  "func check(t) {\n"
                  "    assert(t.name[0] == \"token \" $ t.n && t.turn.x == t.n);\n"
                  "    return t.n;\n"
                  "}\n"
                  "\n"
                  "func OnCreate() {\n"
                  "    for (var i = 0; i < COUNT; i++) {\n"
                  "        push(line, token(i));\n"
                  "        table[\"k\" $ i] = token(COUNT + i);\n"
                  "    }\n"
                  "    record.held = token(0);\n"
                  "    single = token(0);\n"
                  "    for (var i = 0; i < 5; i++) start(juggle);\n"
                  "}\n"
                  "\n"
                  "func juggle() {\n"
                  "    for (var hand = token(0);; moves++) {\n"
                  "        var i = random(0, COUNT - 1), key = \"k\" $ i, next;\n"
                  "        switch (random(0, 6)) {\n"
                  "            case 0:\n"
                  "                next = line[i];\n"
                  "                line[i] = hand;\n"
                  "                break;\n"
                  "            case 1:\n"
                  "                next = remove(line, i);\n"
                  "                insert(line, random(0, COUNT - 1), hand);\n"
                  "                break;\n"
                  "            case 2:\n"
                  "                next = table[key];\n"
                  "                table[key] = hand;\n"
                  "                break;\n"
                  "            case 3:\n"
                  "                next = remove(table, key);\n"
                  "                table[key] = hand;\n"
                  "                break;\n"
                  "            case 4:\n"
                  "                next = record.held;\n"
                  "                record = {};\n"
                  "                record.held = hand;\n"
                  "                break;\n"
                  "            case 5:\n"
                  "                next = single;\n"
                  "                single = hand;\n"
                  "                break;\n"
                  "            default:\n"
                  "                next = token(check(hand));\n"
                  "                hand = null;\n"
                  "        }\n"
                  "        hand = next;\n"
                  "        next = null;\n"
                  "        token(check(hand));\n"
                  "        array(40, 0);\n"
                  "        if (moves % 16 == 0) wait();\n"
                  "    }\n"
                  "}\n"
                  "\n"
                  "func Check() {\n"
                  "    for (var t in line) check(t);\n"
                  "    for (var key in table) check(table[key]);\n"
                  "}");

    limit_for(PLAIT_OK);
    OK(plait_set_option(rt, PLAIT_OPTION_RANDOM_SEED, 1));
    OK(plait_attach(rt, 1, "S"));
    while (int_field(1, "S", "moves") < 100000 && !errors.count)
        whole_frames(1);
    call_on(1, "Check");
}

CASE(lets_go_of_functions) {
    OK(plait_bind(rt, "Keep(function callback)", keep, NULL));
    load("S.snk", "var held;\n"
                  "func Hand() { Keep(Hand); }\n"
                  "func Hold(f) { held = f; }\n"
                  "func Churn() {\n"
                  "    for (var i = 0; i < 10000; i++) array(100, 0);\n"
                  "}");

    OK(plait_attach(rt, 1, "S"));
    OK(plait_attach(rt, 2, "S"));
    call_on(1, "Hand");
    const plait_value function = plait_callable_value(kept);
    OK(plait_call_method(rt, 2, "Hold", &function, 1, NULL));
    OK(plait_release(rt, kept));
    call_on(2, "Churn");
    frames(1);
    OK(plait_retain(rt, kept));
    OK(plait_release(rt, kept));
    call_on(2, "Hold");
    call_on(2, "Churn");
    frames(1);
    CHECK(plait_retain(rt, kept) == PLAIT_ERR_NOT_FOUND);
}
