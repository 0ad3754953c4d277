/* Classes, calls, fields and coroutines. */
#include "engine.h"

/* What the visitors below have been shown. LIST adds to it, as printf does. */
static char listed[2048];

#define LIST(...) snprintf(listed + strlen(listed), sizeof listed - strlen(listed), __VA_ARGS__)

static void list_script(const plait_script_info *script, void *user) {
    LIST("%s ", script->name);
}

static void check_callbacks(void) {
    OK(plait_list_scripts(rt, list_script, NULL));
    CHECK(strstr(listed, "Farm.Hen "));
    CHECK(strstr(listed, "Farm.Pond.Duck "));
    CHECK(!strstr(listed, "Creature"));

    OK(plait_attach(rt, UUID, "Farm.Hen"));
    OK(plait_attach(rt, 0, "Dog"));
    OK(plait_attach(rt, 0, "Duck"));
    OK(plait_set_field(rt, UUID, "Hen", "legs", plait_int(2)));
    FAILS(plait_attach(rt, 1, "Takes"), PLAIT_ERR_ARGUMENT, "it is a static class");
    FAILS(plait_attach(rt, 1, "Fussy"), PLAIT_ERR_SCRIPT, "needs a constructor with no parameters");

    frames(1);
    PRINTED("Hen 17293822569102704641 created with 2\nDog 0 created with 4\nhen 0.25\ncreature 0.25\n");
    CHECK(!strcmp(warnings, "quack\n"));

    plait_results results;
    const plait_value dog = plait_entity_value(0);
    OK(plait_call_method(rt, UUID, "Meet", &dog, 1, &results));
    CHECK(is_text(results.values[0], "4 True True"));

    OK(plait_detach(rt, UUID, NULL));
    OK(plait_detach(rt, 0, NULL));
    PRINTED("Hen destroyed\nDog destroyed\n");
}

static void check_a_fault_in_the_middle_of_a_script(void) {
    for (plait_entity id = 10; id < 13; id++)
        OK(plait_attach(rt, id, "Thrower"));
    frames(2);
    PRINTED("fine 10\nfine 12\nfine 10\nfine 12\n");
    REPORTED(PLAIT_ERR_SCRIPT, "InvalidOperationException: boom");
    CHECK(errors.entity == 11);
    CHECK(!strcmp(errors.script, "Thrower"));
    CHECK(!strcmp(errors.file, path_of("Classes.cs")));
    CHECK(errors.line == line_of("scripts/Classes.cs", "boom"));
    CHECK(strstr(errors.traceback, "Helper.Fail ("));
    OK(plait_unload(rt, "Thrower"));
}

/* The one result of a function, given these values. */
#define CALL(function, ...)                                                                                  \
    result_of(function, (plait_value[]){__VA_ARGS__}, COUNT(((plait_value[]){__VA_ARGS__})))

static void check_arguments(void) {
    const plait_value one = plait_int(1);
    const plait_value large = plait_int(256);
    const plait_value text = plait_string("Angry");
    const plait_value half = plait_float(0.5);
    CHECK(is_text(
        CALL("Takes.Numbers", plait_float(3), one, plait_int(INT64_MIN), half, plait_entity_value(UUID)),
        "3 1 -9223372036854775808 0.5 17293822569102704641"));
    FAILS(plait_call(rt, "Takes.Numbers", (plait_value[]){large, one, one, one, one}, 5, NULL),
          PLAIT_ERR_ARGUMENT, "argument 1: the int 256 is out of range for byte");
    FAILS(plait_call(rt, "Takes.Numbers", (plait_value[]){one, one, half, one, one}, 5, NULL),
          PLAIT_ERR_ARGUMENT, "argument 3: expected long, got the float 0.5");
    FAILS(plait_call(rt, "Takes.Next", NULL, 0, NULL), PLAIT_ERR_ARGUMENT,
          "Takes.Next(Mood) cannot take 0 arguments");
    CHECK(is_text(CALL("Takes.Overloaded", one), "int"));
    CHECK(is_text(CALL("Takes.Overloaded", text), "string"));
    CHECK(is_text(CALL("Takes.Optional", one), "1 2 0"));
    CHECK(is_text(CALL("Takes.Optional", one, one, text, text), "1 1 2"));
    CHECK(plait_as_int(CALL("Takes.Next", plait_int(0))) == 5);
    CHECK(plait_as_int(CALL("Takes.Next", text)) == 0);
    CHECK(plait_as_bool(CALL("Takes.IsNobody", plait_entity_value(PLAIT_NO_ENTITY))));

    plait_results results;
    OK(plait_call(rt, "Takes.Pair", NULL, 0, &results));
    CHECK(results.count == 2 && is_text(results.values[1], "one"));

    plait_value doubled = CALL("Takes.Doubled", plait_list((plait_value[]){one, large}, 2));
    CHECK(plait_length(doubled) == 2 && plait_as_int(plait_as_list(doubled)[1]) == 512);
    const plait_entry loot[] = {{plait_string("name"), text}, {plait_string("count"), one}};
    const plait_entry *more = plait_as_map(CALL("Takes.More", plait_map(loot, 2)));
    CHECK(is_text(more[0].value, "Angry"));
    CHECK(is_text(more[1].key, "count"));
    CHECK(plait_as_int(more[1].value) == 2);
}

static void list_field(const plait_field_info *field, void *user) {
    LIST("%s:%s ", field->name, field->type);
    if (!strcmp(field->name, "speed")) {
        CHECK(plait_as_float(field->default_value) == 2.5);
        CHECK(!strcmp(field->tooltip, "米 per second"));
        CHECK(field->has_range && field->minimum == 0 && field->maximum == 10);
    } else if (!strcmp(field->name, "mood")) {
        CHECK(plait_as_int(field->default_value) == 5);
        CHECK(field->member_count == 2);
        CHECK(field->members[1].value == 5);
    }
}

static void check_an_inspector(void) {
    listed[0] = 0;
    OK(plait_list_fields(rt, "Inspected", list_field, NULL));
    CHECK(!strcmp(
        listed, "legs:int speed:float mood:Mood target:entity owner:entity name:string bag:list Home:vec3 "));
    PRINTED("");

    const plait_entry loot[] = {{plait_string("name"), plait_string("剑")},
                                {plait_string("count"), plait_int(3)}};
    const plait_value item = plait_map(loot, 2);
    OK(plait_attach(rt, 20, "Inspected"));
    OK(plait_set_field(rt, 20, "Inspected", "speed", plait_float(0.1)));
    OK(plait_set_field(rt, 20, "Inspected", "mood", plait_string("Calm")));
    OK(plait_set_field(rt, 20, "Inspected", "target", plait_entity_value(UUID)));
    OK(plait_set_field(rt, 20, "Inspected", "bag", plait_list(&item, 1)));
    OK(plait_set_field(rt, 20, "Inspected", "Home", plait_vector((plait_vec3){1, 2, 3})));
    FAILS(plait_set_field(rt, 20, "Inspected", "secret", plait_int(-1)), PLAIT_ERR_ARGUMENT,
          "Inspected.secret: the int -1");
    FAILS(plait_set_field(rt, 20, "Inspected", "version", plait_int(2)), PLAIT_ERR_ARGUMENT, "read-only");
    FAILS(plait_set_field(rt, 20, "Inspected", "sped", plait_int(2)), PLAIT_ERR_NOT_FOUND, "no field 'sped'");

    plait_value json;
    OK(plait_save_entity(rt, 20, &json));
    snprintf(listed, sizeof listed, "%s", plait_as_string(json));
    CHECK(strstr(listed, "\"Calm\""));
    CHECK(strstr(listed, "剑"));
    CHECK(!strstr(listed, "secret"));

    OK(plait_restore_entity(rt, 21, listed, strlen(listed)));
    CHECK(plait_as_entity(field_of(21, "Inspected", "target")) == UUID);
    CHECK(plait_as_entity(field_of(21, "Inspected", "owner")) == PLAIT_NO_ENTITY);
    CHECK((float)plait_as_float(field_of(21, "Inspected", "speed")) == 0.1f);

    OK(plait_save_entity(rt, 21, &json));
    CHECK(is_text(json, listed));
}

CASE(classes_calls_and_fields) {
    open_scripts("Classes.cs");
    check_callbacks();
    check_a_fault_in_the_middle_of_a_script();
    check_arguments();
    check_an_inspector();

    const char *odd = "class Odd : Plait.Entity {\n"
                      "    void OnUpdate(int dt) { }\n"
                      "}";
    FAILS(try_load("Odd.cs", odd), PLAIT_ERR_COMPILE, "Odd.OnUpdate must");
    CHECK(!strcmp(plait_last_error(rt)->file, "Odd.cs"));
    CHECK(plait_last_error(rt)->line == 2);
}

static plait_value ask_door(const char *method) {
    plait_results results;
    OK(plait_call_method(rt, 1, method, NULL, 0, &results));
    return results.count ? results.values[0] : plait_nil();
}

static void count_task(const plait_task_info *task, void *count) {
    *(int *)count += 1;
    LIST("%s ", task->name);
}

static int running_tasks(void) {
    int count = 0;
    listed[0] = 0;
    OK(plait_list_tasks(rt, count_task, &count));
    return count;
}

CASE(coroutines) {
    open_scripts("Coroutines.cs");
    OK(plait_attach(rt, 1, "Door"));
    ask_door("Open");
    whole_frames(3);
    CHECK(running_tasks() == 1);
    CHECK(!strcmp(listed, "Door.Cycle "));

    OK(plait_set_field(rt, 1, "Door", "unlocked", plait_bool(true)));
    whole_frames(2);
    PRINTED("opening\n");

    whole_frames(2);
    PRINTED("closing\n");
    whole_frames(3);
    PRINTED("closed\n");
    CHECK(running_tasks() == 0);

    ask_door("Start");
    whole_frames(2);
    ask_door("Pause");
    whole_frames(2);
    CHECK(is_text(ask_door("State"), "Paused"));

    ask_door("Resume");
    whole_frames(1);
    PRINTED("tick 1\ntick 2\ntick 3\n");

    /* A coroutine goes on in the new code if its variables and yields are the same, and else ends. */
    plait_task story, rewritten;
    const plait_value name = plait_string("tale");
    OK(plait_start(rt, "Story.Tell", &name, 1, 0, &story));
    OK(plait_start(rt, "Story.Rewritten", NULL, 0, 0, &rewritten));
    whole_frames(1);
    edit("Coroutines.cs", "\" old \"", "\" new \"");
    edit("Coroutines.cs", "// Rewritten's new yield", "yield return null;");
    edit("Coroutines.cs", "public bool unlocked;",
         "public bool unlocked; IEnumerator Added() { yield break; }");
    reload_and_collect();
    CHECK(strstr(warnings, "the coroutine Story.Rewritten"));
    CHECK(!strstr(warnings, "Tell"));

    whole_frames(1);
    ask_door("Stop");
    whole_frames(5);
    PRINTED("tick 4\ntick 5\ntale new 1\n");
    CHECK(state_of(rewritten) == PLAIT_TASK_DONE);
    CHECK(is_text(ask_door("State"), "Done"));

    /* A message may be a coroutine. Its fault is its instance's, whose tasks end with it. */
    OK(plait_send(rt, 1, "OnKick", NULL, 0));
    whole_frames(3);
    REPORTED(PLAIT_ERR_SCRIPT, "unhinged");
    CHECK(errors.entity == 1);
    CHECK(errors.line == line_of("scripts/Coroutines.cs", "unhinged"));

    OK(plait_detach(rt, 1, NULL));
    OK(plait_attach(rt, 1, "Door"));
    ask_door("Start");
    OK(plait_detach(rt, 1, NULL));
    whole_frames(2);
    PRINTED("");
    CHECK(running_tasks() == 0);
}
