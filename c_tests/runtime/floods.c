/* Messages, broadcasts, names, spawns and tasks without end: the sender pays, and nobody else. */
#include "languages.h"

enum { FLOODER = 1, FIRST_TALKER = 100000, TALKERS = 300, FIRST_SPAWNED = 1000000 };

static plait_entity next_entity = FIRST_SPAWNED;
static int pings, junk;

/* The line of the script Flood that has the case's statements. */
static uint32_t flood_line;

HOST(spawn) {
    const plait_entity entity = next_entity;
    next_entity++;
    const plait_status status = plait_attach(rt, entity, plait_as_string(args[0]));
    if (status != PLAIT_OK) plait_raise(context, plait_last_error(rt)->message);
}

HOST(emit) {
    const plait_status status = plait_send(rt, FIRST_TALKER, "Junk", NULL, 0);
    if (status != PLAIT_OK) plait_raise(context, "the engine could not send");
}

HOST(add_one) {
    *(int *)user += 1;
}

/* The flooders run one line of statements in each frame, given in each language. Each talker sends itself one
 * message in each frame, after the flooder has had its turn. */
static void set_up(const char *cs, const char *lua, const char *snk, int flooders) {
    OK(plait_bind(rt, "Game.Spawn(string script)", spawn, NULL));
    OK(plait_bind(rt, "Game.Emit()", emit, NULL));
    OK(plait_bind(rt, "Game.Pinged()", add_one, &pings));
    OK(plait_bind(rt, "Game.GotJunk()", add_one, &junk));
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 60000));
    OK(plait_set_limit(rt, PLAIT_LIMIT_MESSAGES, 50000));

    const char *format = pick(
        /* C# */
        "using System.Collections;\n"
        "public class Flood : Plait.Entity {\n"
        "    int n;\n"
        "    IEnumerator Job() { yield return 9f; }\n"
        "    void OnUpdate(float dt) {\n"
        "        ulong talker = 100000;\n"
        "        n++;\n"
        "        %s\n"
        "    }\n"
        "}\n"
        "public class Junk : Plait.Entity {}\n"
        "public class Talk : Plait.Entity {\n"
        "    void OnUpdate(float dt) { Send(ID, \"Ping\"); }\n"
        "    void Ping() { Game.Pinged(); }\n"
        "    void Junk() { Game.GotJunk(); }\n"
        "}",
        /* Lua */
        "local n = 0\n"
        "local function job() plait.wait(9) end\n"
        "return {\n"
        "  OnUpdate = function(self)\n"
        "    local talker = 100000\n"
        "    %s\n"
        "  end,\n"
        "}",
        /* Snake */
        "var n = 0;\n"
        "func job() { wait(9); }\n"
        "func OnUpdate(dt) {\n"
        "    var talker = entity(100000);\n"
        "    %s\n"
        "}");

    flood_line = line_in(format, "%s");
    load(file_of("Flood"), text_of(format, pick(cs, lua, snk)));

    /* In C#, these two are classes of the file above. */
    if (!IN(csharp)) {
        SCRIPT("Junk", "", "return {}", "var nothing = 0;");
        SCRIPT("Talk", "",
               /* Lua */
               "return {\n"
               "  OnUpdate = function(self) plait.send(self.ID, 'Ping') end,\n"
               "  Ping = function() Game.Pinged() end,\n"
               "  Junk = function() Game.GotJunk() end,\n"
               "}",
               /* Snake */
               "func OnUpdate(dt) { send(self, \"Ping\"); }\n"
               "func Ping() { Game.Pinged(); }\n"
               "func Junk() { Game.GotJunk(); }");
    }

    for (int i = 0; i < flooders; i++)
        OK(plait_attach(rt, FLOODER + i, "Flood"));
    for (int i = 0; i < TALKERS; i++)
        OK(plait_attach(rt, FIRST_TALKER + i, "Talk"));
}

static void check_only_the_flooder_paid(const char *text) {
    frames(3);
    CHECK(!strcmp(errors.script, "Flood") && !strcmp(errors.file, file_of("Flood")));
    REPORTED(PLAIT_ERR_SCRIPT, text);
    CHECK(pings == 3 * TALKERS && junk == 0);
    CHECK(count_disabled(FLOODER, 1) == 1);
    CHECK(count_disabled(FIRST_TALKER, TALKERS) == 0);
}

CASE(messages_without_end) {
    set_up("while (true) Send(talker, \"Junk\");", "while true do plait.send(talker, 'Junk') end",
           "while (true) send(talker, \"Junk\");", 1);
    check_only_the_flooder_paid("too many messages");
    CHECK(errors.line == flood_line);
    CHECK(strstr(warnings, "a flood of 50000 messages from 'Flood' on entity 1 is dropped"));
}

CASE(messages_without_end_from_a_crowd) {
    set_up("while (true) Send(talker, \"Junk\");", "while true do plait.send(talker, 'Junk') end",
           "while (true) send(talker, \"Junk\");", 10000);
    check_only_the_flooder_paid("too many messages");
    CHECK(count_disabled(FLOODER, 10000) == 10000);
}

CASE(a_few_messages_from_each_of_a_crowd) {
    set_up("for (int i = 0; i < 10; i++) Send(talker, \"Junk\");",
           "for i = 1, 10 do plait.send(talker, 'Junk') end",
           "for (var i = 0; i < 10; i++) send(talker, \"Junk\");", 10000);
    check_only_the_flooder_paid("too many messages");
}

CASE(a_flood_that_just_fits_is_dropped_when_others_need_the_room) {
    set_up("for (int i = 0; i < 49990; i++) Send(talker, \"Junk\");",
           "for i = 1, 49990 do plait.send(talker, 'Junk') end",
           "for (var i = 0; i < 49990; i++) send(talker, \"Junk\");", 1);
    check_only_the_flooder_paid("too many messages");
}

CASE(a_crowds_flood_that_just_fits) {
    set_up("for (int i = 0; i < 5; i++) Send(talker, \"Junk\");",
           "for i = 1, 5 do plait.send(talker, 'Junk') end",
           "for (var i = 0; i < 5; i++) send(talker, \"Junk\");", 9990);
    check_only_the_flooder_paid("too many messages");
}

CASE(messages_that_a_host_function_sends_are_its_callers) {
    set_up("while (true) Game.Emit();", "while true do Game.Emit() end", "while (true) Game.Emit();", 50);
    check_only_the_flooder_paid("the engine could not send");
}

CASE(large_messages) {
    set_up("var text = new string('x', 100000); while (true) Send(talker, \"Junk\", text);",
           "local text = ('x'):rep(100000) while true do plait.send(talker, 'Junk', text) end",
           "var list = array(5000, 0); while (true) send(talker, \"Junk\", list);", 1);
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, 128 << 20));
    check_only_the_flooder_paid("too many messages");
}

CASE(a_broadcast_counts_by_the_size_of_the_world) {
    set_up("for (int i = 0; i < 5000; i++) Broadcast(\"Junk\");",
           "for i = 1, 5000 do plait.broadcast('Junk') end",
           "for (var i = 0; i < 5000; i++) broadcast(\"Junk\");", 1);
    check_only_the_flooder_paid("too many messages");
}

CASE(what_was_sent_before_an_ordinary_error_is_delivered) {
    set_up("for (int i = 0; i < 2000; i++) Send(talker, \"Junk\"); throw new System.Exception(\"oops\");",
           "for i = 1, 2000 do plait.send(talker, 'Junk') end error('oops')",
           "for (var i = 0; i < 2000; i++) send(talker, \"Junk\"); error(\"oops\");", 1);
    frames(1);
    REPORTED(PLAIT_ERR_SCRIPT, "oops");
    CHECK(junk == 2000);
}

CASE(the_engines_own_messages_crowd_no_script_out) {
    set_up("Send(talker, \"Junk\");", "plait.send(talker, 'Junk')", "send(talker, \"Junk\");", 1);
    plait_status status = PLAIT_OK;
    while (status == PLAIT_OK)
        status = plait_send(rt, 0, "Unheard", NULL, 0);
    frames(1);
    CHECK(pings == TALKERS && junk == 1);
}

CASE(new_names_take_no_memory_and_still_work) {
    set_up("for (int i = 0; i < 500; i++) Send(ID, new string('x', 1000) + n + i);",
           "for i = 1, 500 do n = n + 1 plait.send(self.ID, ('x'):rep(1000) .. n) end",
           "var pad = join(array(1000, \"x\"), \"\"); for (var i = 0; i < 500; i++) send(self, pad $ n++);",
           1);
    frames(50);
    const long before = resident_kib();

    frames(400);
    CHECK(resident_kib() - before < 100 << 10);

    for (int i = 0; i < 2000; i++)
        OK(plait_send(rt, 0, text_of("Short%d", i), NULL, 0));
    OK(plait_broadcast(rt, "Junk", NULL, 0));
    OK(plait_call_method(rt, FIRST_TALKER, "Junk", NULL, 0, NULL));
    FAILS(plait_call_method(rt, FIRST_TALKER, "NoSuchThing", NULL, 0, NULL), PLAIT_ERR_NOT_FOUND,
          "'NoSuchThing'");

    frames(1);
    CHECK(junk == TALKERS + 1);
}

static void add_instances(const plait_script_info *script, void *count) {
    *(uint64_t *)count += script->instances;
}

static uint64_t count_instances(void) {
    uint64_t count = 0;
    OK(plait_list_scripts(rt, add_instances, &count));
    return count;
}

CASE(spawns_without_end) {
    set_up("while (true) Game.Spawn(\"Junk\");", "while true do Game.Spawn('Junk') end",
           "while (true) Game.Spawn(\"Junk\");", 1);
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, (IN(csharp) ? 64 : 16) << 20));
    check_only_the_flooder_paid("too many instances");
    CHECK(count_instances() == 1 + TALKERS);
    CHECK(strstr(warnings, "spawned as it ran away are detached"));
}

CASE(spawns_that_double) {
    const uint64_t limit = (IN(csharp) ? 64 : 16) << 20;
    set_up("Game.Spawn(\"Flood\");", "Game.Spawn('Flood')", "Game.Spawn(\"Flood\");", 1);
    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, limit));
    frames(25);
    REPORTED(PLAIT_ERR_SCRIPT, "too many instances");
    CHECK(count_instances() <= 1 + TALKERS + limit / 256);
    CHECK(pings == 25 * TALKERS);

    /* Another script has an allowance of its own. */
    SCRIPT("Gun",
           /* C# */
           "public static class Gun {\n"
           "    public static void Fire() { Game.Spawn(\"Junk\"); }\n"
           "}",
           /* Lua */
           "return { Fire = function() Game.Spawn('Junk') end }",
           /* Snake */
           "func Fire() { Game.Spawn(\"Junk\"); }");

    OK(plait_call(rt, "Gun.Fire", NULL, 0, NULL));
}

/* Each instance is large, so the heap would be full long before their number was too great. */
CASE(spawns_that_double_leave_the_others_room) {
    set_up("", "", "", 0);
    SCRIPT("Heavy",
           /* C# */
           "public class Heavy : Plait.Entity {\n"
           "    long[] cargo = new long[500];\n"
           "    void OnUpdate(float dt) { Game.Spawn(\"Heavy\"); }\n"
           "}",
           /* Lua */
           "local H = { cargo = {} }\n"
           "for i = 1, 200 do\n"
           "  H.cargo[i] = i\n"
           "end\n"
           "function H:OnUpdate() Game.Spawn('Heavy') end\n"
           "return H",
           /* Snake */
           "var cargo = array(200, 0);\n"
           "func OnUpdate(dt) { Game.Spawn(\"Heavy\"); }");

    OK(plait_set_limit(rt, PLAIT_LIMIT_MEMORY_BYTES, (IN(csharp) ? 128 : 32) << 20));
    OK(plait_attach(rt, FLOODER, "Heavy"));
    frames(20);
    CHECK(!strcmp(errors.script, "Heavy") && pings == 20 * TALKERS);

    /* C#'s heap is measured so roughly that it may be found full first. That stops the instances which held
     * it then. Any that they had spawned since go on, until the allowance stops the whole script. */
    if (IN(csharp) && errors.count == 2) {
        CHECK(strstr(warnings, "the script 'Heavy' has run away on more than one entity"));
        errors.count = 1;
    }
    if (IN(csharp) && errors.status == PLAIT_ERR_MEMORY)
        REPORTED(PLAIT_ERR_MEMORY, "Heavy.cargo");
    else
        REPORTED(PLAIT_ERR_SCRIPT, "too many instances");
}

static void count_task(const plait_task_info *task, void *count) {
    *(int *)count += 1;
}

CASE(tasks_without_end) {
    set_up("while (true) StartCoroutine(Job());", "while true do plait.start(job) end",
           "while (true) start(job);", 1);
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 300));
    frames(3);
    CHECK(errors.count == 1 && errors.entity == FLOODER && pings == 3 * TALKERS);
    errors.count = 0;

    int tasks = 0;
    OK(plait_list_tasks(rt, count_task, &tasks));
    CHECK(tasks == 0);
}
