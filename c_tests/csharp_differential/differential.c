/* Runs the corpus as Plait loads it, and again as the runtime alone does. `run` builds the corpus and starts
 * this. */
#include "harness.h"

#include <stddef.h>

typedef struct {
    plait_vec3 position;
    int32_t count;
} Body;

/* What one run of the corpus printed, and what it did to the engine. */
typedef struct {
    char *lines;
    float position;
    int64_t calls, sum;
} Outcome;

static Body places[2];
static Body *body;
static int64_t calls, sum;

static void *get_body(plait_entity entity, void *user) {
    return body;
}

HOST(echo) {
    calls++;
    if (plait_type_of(args[0]) == PLAIT_INT) sum += plait_as_int(args[0]);
    plait_return(context, args[0]);
}

/* Moves the component, and spoils its old place so that a stale address shows. */
HOST(wind) {
    Body *old = body;
    body = old == &places[0] ? &places[1] : &places[0];
    *body = *old;
    memset(old, 0x7f, sizeof *old);
    calls++;
    plait_return(context, plait_vector((plait_vec3){1, 0, 0}));
}

static void declare(void) {
    const plait_field fields[] = {
        {"Position", PLAIT_FIELD_VEC3, offsetof(Body, position)},
        {"Count", PLAIT_FIELD_I32, offsetof(Body, count)},
    };
    OK(plait_bind_component(rt, "Body", fields, 2, get_body, NULL));
    OK(plait_bind(rt, "Game.Echo(int number) -> int", echo, NULL));
    OK(plait_bind(rt, "Game.Text(string text) -> string", echo, NULL));
    OK(plait_bind(rt, "Game.Wind() -> vec3", wind, NULL));

    /* One call compiles and runs the whole corpus. */
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 0));
}

static plait_value ask(const char *rig, const char *method) {
    return result_of(text_of("%s.%s", rig, method), NULL, 0);
}

/* `rig` is the class that has the methods of Rig. */
static Outcome run_corpus(const char *rig, bool is_woven) {
    places[0] = (Body){0};
    body = &places[0];
    calls = 0;
    sum = 0;
    CHECK(plait_as_bool(ask(rig, "IsWoven")) == is_woven);

    while (true) {
        const bool is_done = plait_as_bool(ask(rig, "Advance"));
        if (is_done) break;
        frames(1);
        CHECK(errors.count == 0);
    }

    frames(1);
    char *lines = strdup(plait_as_string(ask(rig, "Lines")));
    CHECK(lines && errors.count == 0);
    return (Outcome){lines, body->position.x, calls, sum};
}

/* A line is PROGRAM__PLACEMENT, a tab, and what it printed. A program's lines are together. */
static bool is_same_program(const char *line, const char *other) {
    return !strncmp(line, other, (size_t)(strstr(line, "__") - line) + 2);
}

static const char *printed(const char *line) {
    return strchr(line, '\t') + 1;
}

static int count_differences(char *woven_lines, char *unwoven_lines) {
    int lines = 0, differences = 0;
    const char *first = NULL;
    while (woven_lines && unwoven_lines) {
        const char *woven = strsep(&woven_lines, "\n");
        const char *unwoven = strsep(&unwoven_lines, "\n");
        if (!first || !is_same_program(first, unwoven)) first = unwoven;

        /* A fault in the bindings would be the same on both sides, so each line must also be good alone. */
        bool is_good =
            *printed(unwoven) && !strstr(unwoven, "UNCAUGHT") && !strcmp(printed(unwoven), printed(first));
        if (!is_good || strcmp(woven, unwoven)) {
            fprintf(stderr, "woven:   %s\nunwoven: %s\nfirst:   %s\n\n", woven, unwoven, first);
            differences++;
        }
        lines++;
    }

    printf("%d placements compared\n", lines);
    CHECK(!woven_lines && !unwoven_lines && lines > 500);
    return differences;
}

/* The argument is the file to write. */
CASE(save_declarations) {
    declare();
    OK(plait_save_declarations(rt, argument));
}

/* The argument is the corpus's assembly. */
CASE(compare) {
    declare();
    OK(plait_load(rt, argument));
    Outcome woven = run_corpus("Rig", true);

    renew_runtime();
    declare();
    OK(plait_load(rt, "Unwoven.cs"));
    plait_value path = plait_string(argument);
    OK(plait_call(rt, "Unwoven.Load", &path, 1, NULL));
    Outcome unwoven = run_corpus("Unwoven", false);

    CHECK(count_differences(woven.lines, unwoven.lines) == 0);
    CHECK(woven.calls > 0 && woven.calls == unwoven.calls && woven.sum == unwoven.sum);
    CHECK(woven.position > 0 && woven.position == unwoven.position);

    free(woven.lines);
    free(unwoven.lines);
}
