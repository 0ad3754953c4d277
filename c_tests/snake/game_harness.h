/* For the harnesses whose script is Game.snk, and which look into its instances through the console. */
#include "snake_harness.h"

static inline plait_status try_on(plait_entity entity, const char *code) {
    return plait_evaluate(rt, entity, "Game", code, strlen(code), &results);
}

/* Runs statements in the entity's instance. */
#define RUN(entity, code) OK(try_on(entity, code))

/* There, `print(expressions)` writes this line. */
#define HAS(entity, expressions, line)                                                                       \
    do {                                                                                                     \
        RUN(entity, "print(" expressions ");");                                                              \
        PRINTED(line "\n");                                                                                  \
    } while (0)

/* The warnings since the last WARNED have this text. */
#define WARNED(text)                                                                                         \
    do {                                                                                                     \
        CHECK(strstr(warnings, text));                                                                       \
        warnings[0] = 0;                                                                                     \
    } while (0)

/* Loads a version of Game.snk, whose text is formatted as printf does. */
#define edit_game(...) edit("Game.snk", __VA_ARGS__)

/* The same for the first version, which entity 1 gets. */
#define start_game(...)                                                                                      \
    do {                                                                                                     \
        edit_game(__VA_ARGS__);                                                                              \
        OK(plait_attach(rt, 1, "Game"));                                                                     \
        whole_frames(1);                                                                                     \
    } while (0)
