/* The engine's own mistakes: each gives a status and a message, and the runtime goes on. */
#include "languages.h"

HOST(nothing) {}

static void *no_component(plait_entity entity, void *user) {
    return NULL;
}

CASE(a_null_runtime_is_refused) {
    CHECK(plait_update(NULL, DT, 0) == PLAIT_ERR_ARGUMENT);
    CHECK(plait_load(NULL, "a.lua") == PLAIT_ERR_ARGUMENT);
    CHECK(plait_attach(NULL, 1, "A") == PLAIT_ERR_ARGUMENT);
    CHECK(plait_task_stop(NULL, 1) == PLAIT_ERR_ARGUMENT);
    CHECK(plait_last_error(NULL)->message);
    CHECK(plait_last_error(rt)->status == PLAIT_OK);
    CHECK(plait_version() == PLAIT_VERSION);

    plait_free(NULL);
    plait_raise(NULL, "lost");
    plait_return(NULL, plait_int(1));
    plait_buffer_append(NULL, "", 0);
}

#define REFUSED(call) FAILS(call, PLAIT_ERR_ARGUMENT, "is NULL")

CASE(a_null_pointer_is_named) {
    plait_value value;
    plait_callable function;
    REFUSED(plait_bind(rt, NULL, nothing, NULL));
    REFUSED(plait_bind(rt, "F()", NULL, NULL));
    REFUSED(plait_bind_component(rt, NULL, NULL, 0, no_component, NULL));
    REFUSED(plait_bind_component(rt, "C", NULL, 1, no_component, NULL));
    REFUSED(plait_bind_component(rt, "C", NULL, 0, NULL, NULL));
    REFUSED(plait_bind_component(rt, "C", &(plait_field){NULL, PLAIT_FIELD_I32, 0}, 1, no_component, NULL));
    REFUSED(plait_bind_property(rt, "C.P: int", NULL, NULL, NULL));
    REFUSED(plait_bind_enum(rt, "E", NULL, 2));
    REFUSED(plait_bind_constant(rt, NULL, plait_int(1)));
    REFUSED(plait_set_read_only(rt, NULL));
    REFUSED(plait_set_doc(rt, "F", NULL));
    REFUSED(plait_save_declarations(rt, NULL));
    REFUSED(plait_load(rt, NULL));
    REFUSED(plait_load_source(rt, NULL, "", 0));
    REFUSED(plait_load_source(rt, "a.lua", NULL, 3));
    REFUSED(plait_unload(rt, NULL));
    REFUSED(plait_attach(rt, 1, NULL));
    REFUSED(plait_call(rt, NULL, NULL, 0, NULL));
    REFUSED(plait_call_method(rt, 1, NULL, NULL, 0, NULL));
    REFUSED(plait_send(rt, 1, "M", NULL, 2));
    REFUSED(plait_broadcast(rt, NULL, NULL, 0));
    REFUSED(plait_get_field(rt, 1, NULL, "f", &value));
    REFUSED(plait_get_field(rt, 1, "A", "f", NULL));
    REFUSED(plait_resolve(rt, NULL, &function));
    REFUSED(plait_start(rt, NULL, NULL, 0, 0, NULL));
    REFUSED(plait_list_scripts(rt, NULL, NULL));
    REFUSED(plait_list_tasks(rt, NULL, NULL));
    REFUSED(plait_save_entity(rt, 1, NULL));
    REFUSED(plait_restore_entity(rt, 1, NULL, 9));
    REFUSED(plait_get_memory(rt, PLAIT_LANGUAGE_LUA, NULL));
    REFUSED(plait_set_text_option(rt, PLAIT_TEXT_CSHARP_NAMESPACE, NULL));
    frames(1);
}

CASE(a_number_outside_an_enum_is_refused) {
    uint64_t bytes;
    FAILS(plait_set_limit(rt, 77, 1), PLAIT_ERR_ARGUMENT, "77");
    FAILS(plait_set_option(rt, 77, 1), PLAIT_ERR_ARGUMENT, "77");
    FAILS(plait_set_option(rt, PLAIT_OPTION_CSHARP_RUNTIME, 77), PLAIT_ERR_ARGUMENT, "77");
    FAILS(plait_get_memory(rt, 77, &bytes), PLAIT_ERR_ARGUMENT, "77");
    FAILS(plait_bind_component(rt, "C", &(plait_field){"F", 77, 0}, 1, no_component, NULL),
          PLAIT_ERR_ARGUMENT, "77");
    FAILS(plait_send(rt, 1, "M", &(plait_value){77, 0, {0, 0}}, 1), PLAIT_ERR_ARGUMENT, "77");
    CHECK(!strcmp(plait_status_name(PLAIT_ERR_IO), "PLAIT_ERR_IO"));
    CHECK(plait_status_name(77));
}

CASE(a_malformed_declaration_is_explained) {
    static const struct {
        const char *declaration, *message;
    } bad[] = {
        {"", "expected a name"},
        {"Game.Add(int a, int b", "expected ',' or ')'"},
        {"Game.Add(int)", "a parameter name"},
        {"Game.Add(flaot a)", "did you mean 'float'"},
        {"Game.Add(int a, int a)", "two parameters are named 'a'"},
        {"Game.Add(int... a, int b)", "only the last"},
        {"Game.Add(int a = 1, int b)", "needs a default"},
        {"Game.Add(int a = \"one\")", "expected int"},
        {"Game.Add() ->", "expected a type"},
        {"Game.Add() -> (int, int, int, int, int, int, int, int)", "at most 7"},
        {"Game.Add(); drop()", "expected the end"},
        {"Game.\xff()", "not UTF-8"},
    };

    for (size_t i = 0; i < COUNT(bad); i++)
        FAILS(plait_bind(rt, bad[i].declaration, nothing, NULL), PLAIT_ERR_ARGUMENT, bad[i].message);
    FAILS(plait_bind(rt, "Body:Push()", nothing, NULL), PLAIT_ERR_NOT_FOUND, "'Body' must be declared first");

    OK(plait_bind(rt, "Game.Add(int a, int b) -> int", nothing, NULL));
    FAILS(plait_bind(rt, "Game.Add()", nothing, NULL), PLAIT_ERR_ARGUMENT, "already declared");
    FAILS(plait_bind(rt, "Game.Add.More()", nothing, NULL), PLAIT_ERR_ARGUMENT, "already declared");
    FAILS(plait_set_doc(rt, "Game.Ad", "Adds."), PLAIT_ERR_NOT_FOUND, "did you mean 'Game.Add'");
    FAILS(plait_bind_constant(rt, "Empty", plait_list(NULL, 0)), PLAIT_ERR_ARGUMENT, "cannot be a list");
}

CASE(an_unknown_name_is_not_found) {
    plait_value value;
    FAILS(plait_attach(rt, 1, "Ghost"), PLAIT_ERR_NOT_FOUND, "Ghost");
    FAILS(plait_call(rt, "Ghost.Boo", NULL, 0, NULL), PLAIT_ERR_NOT_FOUND, "Ghost");
    FAILS(plait_call_method(rt, 1, "Boo", NULL, 0, NULL), PLAIT_ERR_NOT_FOUND, "Boo");
    FAILS(plait_get_field(rt, 1, "Ghost", "age", &value), PLAIT_ERR_NOT_FOUND, "Ghost");
    FAILS(plait_unload(rt, "Ghost"), PLAIT_ERR_NOT_FOUND, "Ghost");
    FAILS(plait_invoke(rt, 12345, NULL, 0, NULL), PLAIT_ERR_NOT_FOUND, "");
    FAILS(plait_task_pause(rt, 12345), PLAIT_ERR_NOT_FOUND, "12345");
    FAILS(plait_load(rt, path_of("Ghost.lua")), PLAIT_ERR_IO, "Ghost.lua");
    FAILS(plait_load(rt, write_file("notes.txt", "")), PLAIT_ERR_ARGUMENT, ".snk");

    OK(plait_detach(rt, 1, NULL));
    OK(plait_send(rt, 1, "Boo", NULL, 0));
    frames(1);
}

CASE(a_bad_value_is_refused) {
    plait_value cycle = plait_nil();
    cycle = plait_list(&cycle, 1);
    FAILS(plait_send(rt, 1, "M", &cycle, 1), PLAIT_ERR_ARGUMENT, "64");
    FAILS(plait_send(rt, 1, "M", (plait_value[]){plait_string("caf\xe9")}, 1), PLAIT_ERR_ARGUMENT, "UTF-8");
    FAILS(plait_send(rt, 1, "M", (plait_value[]){plait_list(NULL, 3)}, 1), PLAIT_ERR_ARGUMENT, "");
    FAILS(plait_update(rt, -1, 0), PLAIT_ERR_ARGUMENT, "dt");
    FAILS(plait_update(rt, __builtin_nanf(""), 0), PLAIT_ERR_ARGUMENT, "dt");
}

CASE(a_huge_file_is_refused_unread) {
    const char *path = write_file("huge.lua", "");
    CHECK(!truncate(path, 20L << 30));
    FAILS(plait_load(rt, path), PLAIT_ERR_IO, "over the limit of 64 MiB");
}
