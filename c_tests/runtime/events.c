/* Events of the engine and of scripts, and their listeners. */
#include "scripted.h"

HOST(caller) {
    plait_entity entity;
    const char *script;
    OK(plait_get_caller(rt, &entity, &script, NULL));
    CHECK(!strcmp(script, "Listener"));
    plait_return(context, plait_entity_value(entity));
}

static void start(plait_entity last) {
    bind_test_functions();
    OK(plait_bind(rt, "Engine.Caller() -> entity", caller, NULL));
    OK(plait_bind_event(rt, "Game.Scored(entity who, int points = 1)"));
    load_script("Listener");
    attach_up_to(last, "Listener");
    frames(1);
}

static void score(plait_entity who, int points) {
    OK(plait_emit(rt, "Game.Scored", ARGS(plait_entity_value(who), plait_int(points))));
}

static void score_from(plait_entity emitter, plait_entity who, int points) {
    OK(plait_call_method(rt, emitter, "Score", ARGS(plait_entity_value(who), plait_int(points)), NULL));
}

static void say_in_engine(const plait_value *args, size_t count, void *user) {
    CHECK(count == 1);
    record_output(PLAIT_LOG_INFO, text_of("engine %s", plait_as_string(args[0])), NULL);
}

CASE(a_listener_belongs_to_its_instance) {
    start(3);
    OK(plait_emit(rt, "Game.Scored", ARGS(plait_int(7))));
    PRINTED("1 scored 1\n2 scored 1\n3 scored 1\n");

    OK(plait_detach(rt, 1, NULL));
    OK(plait_set_enabled(rt, 2, NULL, false));
    score_from(3, 7, 5);
    PRINTED("3 scored 5\n");
    OK(plait_set_enabled(rt, 2, NULL, true));
    CHECK(plait_as_bool(method_result(3, "Leave")) && !plait_as_bool(method_result(3, "Leave")));
    score(7, 6);
    PRINTED("2 scored 6\n");

    plait_subscription subscription;
    OK(plait_subscribe(rt, "Said", say_in_engine, NULL, &subscription));
    OK(plait_call_method(rt, 3, "Say", ARGS(plait_string("hi")), NULL));
    OK(plait_unsubscribe(rt, subscription));
    OK(plait_emit(rt, "Said", ARGS(plait_string("bye"))));
    PRINTED("engine hi\n2 hi!\n3 hi!\n2 bye!\n3 bye!\n");

    CHECK(plait_unsubscribe(rt, subscription) == PLAIT_ERR_NOT_FOUND);
    FAILS(plait_emit(rt, "Game.Score", NULL, 0), PLAIT_ERR_NOT_FOUND, "did you mean 'Game.Scored'");
    FAILS(plait_emit(rt, "Game.Scored", ARGS(plait_string("x"))), PLAIT_ERR_ARGUMENT, "argument 1 (who)");
    // C#'s compiler refuses these.
    if (!IN(csharp)) {
        REFUSED(2, "Misspell", "did you mean 'Game.Scored'");
        REFUSED(2, "Mistype", "argument 2 (points)");
    }
}

CASE(a_listener_survives_a_reload_once) {
    start(2);
    OK(plait_call(rt, "Listener.ListenForAll", NULL, 0, NULL));
    OK(edit_script("Listener", "\"!\"", "\"?\""));
    OK(plait_emit(rt, "Said", ARGS(plait_string("new"))));
    PRINTED("1 new?\n2 new?\n");

    // Now nothing subscribes again.
    OK(edit_script("Listener", "OnReload", "OnNothing"));
    CHECK(edit_script("Listener", "OnCreate", "On Create") == PLAIT_ERR_COMPILE);
    score(7, 2);
    CHECK(strstr(output, "1 scored 2\n2 scored 2\n") && strstr(output, "7 all 2\n"));
    CHECK(strlen(output) == strlen("1 scored 2\n2 scored 2\n7 all 2\n"));
    output[0] = 0;
    OK(plait_emit(rt, "Said", ARGS(plait_string("x"))));
    CHECK(strlen(output) == strlen("1 x!\n2 x!\n"));
    CHECK(!warnings[0]);
}

CASE(a_listeners_fault_is_its_own) {
    start(4);
    score_from(1, 2, -1);
    REPORTED(PLAIT_ERR_SCRIPT, "on purpose");
    CHECK(errors.entity == 2 && count_disabled(1, 4) == 1);
    PRINTED("1 scored -1\n3 scored -1\n4 scored -1\n");

    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 200));
    score_from(1, 3, 0);
    REPORTED(PLAIT_ERR_TIMEOUT, "time limit");
    CHECK(errors.entity == 3 && count_disabled(1, 4) == 2);
    PRINTED("1 scored 0\n4 scored 0\n");

    OK(plait_revive(rt, 2, NULL));
    OK(plait_revive(rt, 3, NULL));
    score(7, 1);
    PRINTED("1 scored 1\n2 scored 1\n3 scored 1\n4 scored 1\n");

    FAILS(plait_call_method(rt, 1, "Chatter", NULL, 0, NULL), PLAIT_ERR_TIMEOUT, "time limit");
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 5000));
    RUN(4, "Echo");
    REPORTED(PLAIT_ERR_SCRIPT, "stack overflow");
    CHECK(errors.entity == 4 && int_field(4, "Listener", "echoes") > 10);
}
