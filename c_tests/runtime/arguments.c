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
    REFUSED(plait_run_phase(rt, NULL, NULL, 0));
    REFUSED(plait_run_phase_on(rt, 1, "M", NULL, 1));
    REFUSED(plait_run_batch(rt, "M", NULL, 2, NULL, 0));
    REFUSED(plait_set_order(rt, NULL, 1));
    REFUSED(plait_get_instance_state(rt, 1, NULL, NULL));
    REFUSED(plait_resolve_method(rt, "M", NULL));
    REFUSED(plait_bind_struct(rt, "S", &(plait_member){"F", NULL, 0}, 1, 4, NULL));
    REFUSED(plait_bind_fields(rt, "C", NULL, 1));
    REFUSED(plait_set_component_lister(rt, "C", NULL, NULL));
    REFUSED(plait_bind_class(rt, NULL, NULL, NULL));
    REFUSED(plait_bind_attribute(rt, NULL));
    REFUSED(plait_bind_event(rt, NULL));
    REFUSED(plait_emit(rt, NULL, NULL, 0));
    REFUSED(plait_subscribe(rt, "E", NULL, NULL, NULL));
    REFUSED(plait_wrap_buffer(rt, NULL, &value, 1, false, NULL, NULL, &value));
    REFUSED(plait_remove_item(rt, 1, NULL, "a[0]"));
    REFUSED(plait_evaluate(rt, 1, NULL, "1", 1, NULL));
    REFUSED(plait_save_entities(rt, NULL, 1, &value));
    REFUSED(plait_restore_entities(rt, NULL, 0, NULL, 2));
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
        {"Game.Add(list<int a)", "expected '>'"},
        {"Game.Add(buffer<float> a)", "say which, as f32 or f64"},
        {"Game.Add(pending<int> a)", "only a function's single result can be pending"},
        {"Game.Add(i32 a = 3000000000)", "3000000000"},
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

CASE(a_malformed_type_is_explained) {
    static const struct {
        const char *type;
        size_t offset;
        const char *message;
    } bad[] = {
        {"string", 0, "'string' is not the type of a field"},
        {"Hit", 0, "'Hit' is not the type of a field"},
        {"f32[0]", 0, "a whole number from 1 up"},
        {"f32[100000]", 0, "use a buffer"},
        {"Layer:f32", 0, "an enum lies in an integer"},
        {"Layer:u8", 0, "Layer.High, which is 256, does not fit u8"},
        {"f64", 4, "Hit.F"},
    };

    OK(plait_bind_flags(rt, "Layer", &(plait_enum_member){"High", 256}, 1));
    for (size_t i = 0; i < COUNT(bad); i++) {
        const plait_member member = {"F", bad[i].type, bad[i].offset};
        FAILS(plait_bind_struct(rt, "Hit", &member, 1, 8, NULL), PLAIT_ERR_ARGUMENT, bad[i].message);
    }
    FAILS(plait_bind_struct(rt, "Hit", NULL, 0, 8, NULL), PLAIT_ERR_ARGUMENT, "it has no fields");
    FAILS(plait_bind_class(rt, "Texture", "Asset", NULL), PLAIT_ERR_NOT_FOUND,
          "'Asset' must be declared before");
    FAILS(plait_bind_class(rt, "vec2", NULL, NULL), PLAIT_ERR_ARGUMENT, "built-in type");
    FAILS(plait_bind_event(rt, "Died() -> int"), PLAIT_ERR_ARGUMENT, "an event");
    FAILS(plait_bind_attribute(rt, "Asset(list kinds)"), PLAIT_ERR_ARGUMENT, "kinds");

    OK(plait_bind(rt, "Cast(vec2 way)", nothing, NULL));
    FAILS(plait_bind(rt, "overload Cast(vec2 other) -> int", nothing, NULL), PLAIT_ERR_ARGUMENT, "Cast");

    /* A refusal has left nothing behind. */
    plait_type_id hit;
    plait_value value;
    OK(plait_bind_struct(rt, "Hit", &(plait_member){"F", "f64", 0}, 1, 8, &hit));
    FAILS(plait_wrap_object(rt, hit, &value, NULL, NULL, &value), PLAIT_ERR_ARGUMENT, "class");
    FAILS(plait_send(rt, 1, "M", (plait_value[]){plait_struct(hit, NULL)}, 1), PLAIT_ERR_ARGUMENT, "null");
    FAILS(plait_send(rt, 1, "M", (plait_value[]){plait_struct(9999, &value)}, 1), PLAIT_ERR_ARGUMENT, "9999");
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
