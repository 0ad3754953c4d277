/* Moves that declare, configure, and free the runtime. */
#ifndef MOVES_SETUP_H
#define MOVES_SETUP_H

#include "../callbacks.h"

static void declare(void) {
    static const plait_enum_member members[] = {{"One", 1}};
    char name[32], text[64];
    snprintf(name, sizeof name, "Late%d", game.declarations);
    game.declarations++;

    switch (roll(12)) {
    case 0:
        snprintf(text, sizeof text, "Game.%s() -> string", name);
        worked(plait_bind(rt, text, give_or_raise, NULL));
        break;
    case 1:
        snprintf(text, sizeof text, "Body.%s: string", name);
        worked(plait_bind_property(rt, text, give_or_raise, NULL, NULL));
        break;
    case 2:
        worked(plait_bind_enum(rt, name, members, COUNT(members)));
        break;
    case 3:
        worked(plait_bind_constant(rt, name, plait_int(7)));
        break;
    case 4:
        worked(plait_set_read_only(rt, "Body.Missing"));
        break;
    case 5:
        worked(plait_set_doc(rt, "Game.Poke", name));
        break;
    case 6:
        worked(plait_bind_flags(rt, name, members, COUNT(members)));
        break;
    case 7:
        worked(plait_bind_class(rt, name, "Prop", NULL));
        break;
    case 8:
        snprintf(text, sizeof text, "%s(string kind)", name);
        worked(plait_bind_attribute(rt, text));
        break;
    case 9:
        snprintf(text, sizeof text, "Game.%s(Spot spot)", name);
        worked(plait_bind_event(rt, text));
        break;
    case 10:
        worked(plait_bind_fields(rt, "Body", &(plait_member){name, "f32", offsetof(Body, mass)}, 1));
        break;
    default:
        worked(plait_save_declarations(rt, path_of("engine.api")));
    }
}

static void configure(void) {
    switch (roll(10)) {
    case 0:
        worked(plait_set_limit(rt, PLAIT_LIMIT_MESSAGES, one_in(3) ? 2 : 1000));
        break;
    case 1:
        worked(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, one_in(2) ? 0 : 100000));
        break;
    case 2:
        worked(plait_set_option(rt, PLAIT_OPTION_STATISTICS, roll(2)));
        break;
    case 3:
        worked(plait_set_option(rt, one_in(2) ? PLAIT_OPTION_RANDOM_SEED : PLAIT_OPTION_STEP_FUEL, roll(3)));
        break;
    case 4:
        worked(plait_set_text_option(rt, PLAIT_TEXT_CSHARP_NAMESPACE, one_in(2) ? "" : "not a name"));
        /* Each real change compiles the C# again. */
        worked(plait_csharp_define(rt, one_in(2) ? "APE" : "not a name", one_in(20)));
        break;
    case 5:
        worked(plait_set_file_reader(rt, one_in(3) ? read_from_disk : NULL, NULL, NULL));
        break;
    case 6:
        worked(plait_set_error_handler(rt, on_error, NULL));
        break;
    case 7:
        worked(plait_set_option(rt, PLAIT_OPTION_FAULT_POLICY, roll(2)));
        break;
    case 8:
        worked(plait_set_time_scale(rt, (float)roll(4) - 1));
        break;
    default:
        worked(plait_set_log_handler(rt, on_log, NULL));
    }
}

static void never_called(void) {
    CHECK(false);
}

/* These may be called at any time, and do nothing where they have no place. */
static void use_the_process(void) {
    char text[4] = "old";
    CHECK(plait_version() == PLAIT_VERSION);
    CHECK(plait_mono_string_to_utf8(NULL, text, sizeof text) == 0);
    CHECK(!text[0]);

    if (!has_csharp()) {
        CHECK(!plait_mono_string_from_utf8("text", 4));
        CHECK(plait_shutdown() == PLAIT_OK);
    } else if (!game.is_freed) {
        worked(plait_mono_add_internal_call(rt, "Ape.Native::Unused", never_called));
        CHECK(plait_shutdown() == PLAIT_ERR_BUSY);
    }
}

static void free_the_runtime(void) {
    game.is_freed = true;
    plait_free(rt);
}

#endif
