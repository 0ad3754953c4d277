/* Editing C# under a running engine. */
#include "engine.h"

CASE(state_survives) {
    plait_callable add;
    plait_results results;
    open_scripts("State.cs");
    OK(plait_attach(rt, 1, "Keeper"));
    OK(plait_attach(rt, 2, "Keeper"));
    OK(plait_set_field(rt, 1, "Keeper", "friend", plait_entity_value(2)));
    OK(plait_set_field(rt, 2, "Keeper", "speed", plait_float(9)));
    OK(plait_set_field(rt, 2, "Keeper", "changing", plait_int(9)));
    frames(1);
    const plait_value claimed_path = plait_string(write_file("claimed.txt", ""));
    OK(plait_call_method(rt, 1, "Fill", &claimed_path, 1, NULL));
    OK(plait_resolve(rt, "Score.Add", &add));
    OK(plait_send(rt, 2, "Hear", (plait_value[]){plait_int(8)}, 1));
    PRINTED("created\ncreated\n");

    /* The members of Stance go from Idle, Walk, Run to Run, Crawl, Idle, Walk. */
    edit("State.cs", "    Run,\n", "");
    edit("State.cs", "Idle,", "Run, Crawl, Idle,");
    edit("State.cs", "speed = 2", "speed = 3");
    edit("State.cs", "limit = 10", "limit = 20");
    edit("State.cs", "int changing = 1", "string changing = \"text\"");
    edit("State.cs", "\"old \" + name", "\"new \" + name");
    edit("State.cs", "=> \"old\"", "=> \"new\"");
    edit("State.cs", "// Node's new fields", "public int weight = 4;");
    edit("State.cs", "// Keeper's new fields", "public int added = 5; Action Unused() => () => added++;");
    edit("State.cs", "// Keeper's new checks", "Expect.Equal(4, ring.weight);");
    reload_and_collect();
    CHECK(!strcmp(warnings, "a C# reload could not carry these over, and reset them: "
                            "Keeper.changing (its Int32 does not convert to String), "
                            "Keeper.stream (MemoryStream cannot be carried)\n"));

    relocate();
    bodies[1].i32 = 55;
    OK(plait_call_method(rt, 1, "Verify", NULL, 0, NULL));

    CHECK(plait_as_float(field_of(1, "Keeper", "speed")) == 3);
    CHECK(plait_as_float(field_of(2, "Keeper", "speed")) == 9);
    CHECK(is_text(field_of(2, "Keeper", "changing"), "text"));
    CHECK(int_field(2, "Keeper", "added") == 5);

    OK(plait_invoke(rt, kept, NULL, 0, &results));
    CHECK(is_text(results.values[0], "new"));
    OK(plait_invoke(rt, add, (plait_value[]){plait_int(1)}, 1, NULL));
    frames(1);
    CHECK(int_field(1, "Keeper", "heard") == 6 && int_field(2, "Keeper", "heard") == 8);

    OK(plait_reload(rt));
    CHECK(int_field(1, "Keeper", "reloads") == 1);
    PRINTED("");
}

/* A class, on one line, that adds `amount` to its count in each frame. */
#define COUNTER(head, amount) head " { public int count; void OnUpdate(float dt) { count += " amount "; } }\n"
#define SCRIPT(name, amount) COUNTER("public class " name " : Plait.Entity", amount)

static void open_folder(const char *name, const char *text) {
    lift_time_limit();
    copy_in("scripts/Expect.cs", "Expect.cs");
    write_file(name, text);
    OK(plait_load(rt, path_of("")));
}

CASE(a_class_goes_and_comes_back) {
    const char *names[] = {"Renamed", "Abstract", "Plain", "Deleted"};
    const char *all = SCRIPT("Renamed", "1") SCRIPT("Abstract", "1") SCRIPT("Plain", "1");
    write_file("deep/Deleted.cs", SCRIPT("Deleted", "1"));
    open_folder("Three.cs", all);
    for (int i = 0; i < 8; i++)
        OK(plait_attach(rt, i / 4, names[i % 4]));
    frames(2);

    write_file("Three.cs", SCRIPT("Other", "1") COUNTER("public abstract class Abstract : Plait.Entity", "1")
                               COUNTER("public class Plain", "1"));
    CHECK(!remove(path_of("deep/Deleted.cs")));

    reload_and_collect();
    frames(2);
    CHECK(errors.count == 4 && strstr(errors.message, "keep their fields"));
    errors.count = 0;

    for (int i = 0; i < 4; i++)
        CHECK(int_field(0, names[i], "count") == 2);
    plait_value json;
    OK(plait_save_entity(rt, 0, &json));
    CHECK(strstr(plait_as_string(json), "\"Deleted\""));
    CHECK(strstr(plait_as_string(json), "\"count\": 2"));
    OK(plait_detach(rt, 1, NULL));

    /* They outlast a reload that does not bring them back. */
    write_file("Three.cs", all);
    reload_and_collect();
    frames(1);
    write_file("obj/Moved.cs", SCRIPT("Deleted", "10"));
    reload_and_collect();

    frames(1);
    for (int i = 0; i < 3; i++)
        CHECK(int_field(0, names[i], "count") == 4);
    CHECK(int_field(0, "Deleted", "count") == 12);
}

HOST(seven) {
    plait_return(context, plait_int(7));
}

CASE(broken_edits_and_faults) {
    open_folder("Counter.cs", SCRIPT("Counter", "count < 2 ? 1 : ((string)null).Length"));
    OK(plait_attach(rt, 1, "Counter"));
    frames(1);

    write_file("Counter.cs", "// 你好\n" SCRIPT("Counter", "Late.Seven()"));
    write_file("Second.cs", "class Second {\n\n  string 好 = \"🐍\" + missing; }");
    CHECK(plait_reload(rt) == PLAIT_ERR_COMPILE);

    const plait_error *first = plait_last_error(rt);
    const plait_error *second = first->next;
    CHECK(second && !second->next);

    /* The compilers report them in different orders. */
    if (strstr(first->file, "Second.cs")) {
        second = first;
        first = first->next;
    }
    CHECK(!strcmp(first->file, path_of("Counter.cs")));
    CHECK(first->line == 2);
    CHECK(strstr(first->message, "Late"));
    CHECK(!strcmp(second->file, path_of("Second.cs")));
    CHECK(second->line == 3);
    CHECK(second->column == 20);

    frames(3);
    REPORTED(PLAIT_ERR_SCRIPT, "NullReferenceException");
    CHECK(errors.line == 1 && int_field(1, "Counter", "count") == 2);

    /* A function declared after C# has started, and the instance is back. */
    OK(plait_bind(rt, "Late.Seven() -> int", seven, NULL));
    edit("Counter.cs", "Late.", "(int)Late.");
    CHECK(!remove(path_of("Second.cs")));

    reload_and_collect();
    frames(1);
    CHECK(int_field(1, "Counter", "count") == 9);

    load("Later.cs", "static class Later {\n"
                     "    static int Peek() => new Plait.Entity(1).As<Counter>().count;\n"
                     "}");
    CHECK(plait_as_int(result_of("Later.Peek", NULL, 0)) == 9);
}

/* Runs frames until one adds `amount` to the count. */
static void await_amount(int64_t amount) {
    int64_t added = 0;
    while (added != amount) {
        const int64_t before = int_field(1, "Counter", "count");
        frames(1);
        added = int_field(1, "Counter", "count") - before;
        CHECK(added > 0 && errors.count == 0);
        sleep_ms(10);
    }
}

CASE(watching) {
    OK(plait_set_option(rt, PLAIT_OPTION_WATCH, 1));
    open_folder("Counter.cs", SCRIPT("Counter", "1"));
    OK(plait_attach(rt, 1, "Counter"));
    await_amount(1);

    write_file("new/Steps.cs", "static class Steps { public static int Long = 100; }");
    write_file(".Counter.cs.swp", SCRIPT("Counter", "Steps.Long"));
    CHECK(!rename(path_of(".Counter.cs.swp"), path_of("Counter.cs")));

    await_amount(100);
    PASSES("Expect.Collect");

    edit("new/Steps.cs", "100", "200");
    await_amount(200);
    CHECK(!warnings[0]);
}

static void await_a_warning(void) {
    while (!warnings[0]) {
        frames(1);
        sleep_ms(10);
    }
}

CASE(old_code_that_stays_in_memory) {
    /* Handlers of the process's own events outlive a load context, but go with an app domain. */
    const char *leak =
        "static class Leak {\n"
        "    static void Start() => System.AppDomain.CurrentDomain.ProcessExit += (a, b) => { };\n"
        "}";
    open_folder("Counter.cs", text_of("%s%s", SCRIPT("Counter", "1"), leak));
    OK(plait_attach(rt, 1, "Counter"));
    PASSES("Leak.Start");

    frames(1);
    edit("Counter.cs", "+= 1", "+= 2");
    reload_and_collect();
    frames(1);
    CHECK(int_field(1, "Counter", "count") == 3);

    if (!on_mono()) await_a_warning();
    CHECK(on_mono() == !strstr(warnings, "stays in memory"));

    warnings[0] = 0;
    load("Local.cs", "static class Local {\n"
                     "    [System.ThreadStatic] public static int depth;\n"
                     "}");
    load("Local.cs", "");
    if (!on_mono()) await_a_warning();
    CHECK(on_mono() == !strstr(warnings, "[ThreadStatic]"));
}
