/* A small engine for a debugger to attach to, which a test drives through its standard input.
 *
 * usage: engine PORT
 *
 * A command is a line of words with tabs between them; `run_command` has the list. Its answer is a line that
 * starts with "ok" or "error". Scripts' output is lines that start with "log", and their faults with "fault".
 * Between commands the engine runs frames if it has been told to play, and else only applies edits.
 */
#define _GNU_SOURCE
#include <inttypes.h>
#include <plait.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "more_types.h"

enum { ENTITIES = 4096, MOST_WORDS = 4, LONGEST_COMMAND = 1 << 14, MOST_SECONDS = 170 };

typedef struct {
    plait_vec3 position;
} Transform;

typedef struct {
    int32_t points;
} Health;

static plait_runtime *rt;
static Transform transforms[ENTITIES];
static Health healths[ENTITIES];
static bool is_playing;
static plait_snapshot *snapshot;
static void *world;
static size_t world_length;

static long stop_handler_calls;
static volatile sig_atomic_t window_was_closed;

/* What follows "ok" in the answer. */
static char answer[1 << 12];

static void *get_transform(plait_entity entity, void *user) {
    return entity < ENTITIES ? &transforms[entity] : NULL;
}

/* Only the entities with odd numbers have one. */
static void *get_health(plait_entity entity, void *user) {
    return entity < ENTITIES && entity % 2 == 1 ? &healths[entity] : NULL;
}

static void add(plait_context *context, const plait_value *args, size_t count, void *user) {
    plait_return(context, plait_int(plait_as_int(args[0]) + plait_as_int(args[1])));
}

/* Game.Call: a way from one script to another that leads through the engine. */
static void call_method(plait_context *context, const plait_value *args, size_t count, void *user) {
    if (plait_call_method(rt, plait_as_entity(args[0]), plait_as_string(args[1]), NULL, 0, NULL) != PLAIT_OK)
        plait_raise(context, plait_last_error(rt)->message);
}

/* Prints the text as one line. */
static void print_line(const char *start, const char *text) {
    printf("%s\t", start);
    for (; *text; text++)
        putchar(*text == '\n' ? ' ' : *text);
    putchar('\n');
    fflush(stdout);
}

static void on_log(plait_log_level level, const char *message, void *user) {
    print_line("log", message);
}

static void on_error(const plait_error *error, void *user) {
    print_line("fault", error->message);
}

static void close_window(int signal_number) {
    window_was_closed = 1;
}

static bool on_stop(void *user) {
    stop_handler_calls++;
    if (plait_update(rt, 0, 0) != PLAIT_ERR_BUSY) abort();
    const bool may_stay_stopped = !window_was_closed;
    window_was_closed = 0;
    return may_stay_stopped;
}

static void declare(void) {
    const plait_field position = {"Position", PLAIT_FIELD_VEC3, offsetof(Transform, position)};
    const plait_field points = {"Points", PLAIT_FIELD_I32, offsetof(Health, points)};
    if (plait_bind_component(rt, "Transform", &position, 1, get_transform, NULL) ||
        plait_bind_component(rt, "Health", &points, 1, get_health, NULL) ||
        plait_bind(rt, "Game.Add(int a, int b) -> int", add, NULL) ||
        plait_bind(rt, "Game.Call(entity who, string method)", call_method, NULL))
        abort();
}

static void answer_with(plait_results results) {
    if (results.count == 0) return;
    const plait_value value = results.values[0];
    if (plait_type_of(value) == PLAIT_STRING)
        snprintf(answer, sizeof answer, "%s", plait_as_string(value));
    else if (plait_type_of(value) == PLAIT_BOOL)
        snprintf(answer, sizeof answer, "%s", plait_as_bool(value) ? "true" : "false");
    else if (plait_type_of(value) != PLAIT_NIL)
        snprintf(answer, sizeof answer, "%.15g", plait_as_float(value));
}

/* A frame is a quarter of a second. */
static plait_status run_frames(long count, uint32_t budget_us) {
    plait_status status = PLAIT_OK;
    for (long frame = 0; frame < count && status == PLAIT_OK; frame++)
        status = plait_update(rt, 0.25f, budget_us);
    return status;
}

static plait_status load_from_memory(const char *name, const char *path) {
    static char source[1 << 16];
    FILE *file = fopen(path, "rb");
    if (!file) abort();
    const size_t length = fread(source, 1, sizeof source, file);
    fclose(file);
    return plait_load_source(rt, name, source, length);
}

static plait_status save_world(void) {
    const void *bytes;
    const plait_status status = plait_save_world(rt, &bytes, &world_length);
    if (status == PLAIT_OK) world = memcpy(realloc(world, world_length), bytes, world_length);
    return status;
}

static plait_status run_command(const char *const *words) {
    const uint32_t ample_budget_us = 100000000;
    const uint64_t first = strtoull(words[1], NULL, 10), second = strtoull(words[2], NULL, 10);
    plait_results results = {0};
    plait_status status = PLAIT_OK;
    uint64_t checksum = 0;

#define IS(name) (!strcmp(words[0], name))
    if (IS("load")) return plait_load(rt, words[1]);
    if (IS("load from memory")) return load_from_memory(words[1], words[2]);
    if (IS("declare more types")) return declare_more_types(rt);
    if (IS("reload")) return plait_reload(rt);
    if (IS("attach")) return plait_attach(rt, first, words[2]);
    if (IS("detach")) return plait_detach(rt, first, NULL);
    if (IS("send")) return plait_send(rt, first, words[2], NULL, 0);
    if (IS("frames")) return run_frames((long)first, second ? (uint32_t)second : ample_budget_us);
    if (IS("option")) return plait_set_option(rt, (plait_option)first, second);
    if (IS("limit")) return plait_set_limit(rt, (plait_limit)first, second);
    if (IS("wait for debugger")) return plait_wait_for_debugger(rt, (uint32_t)first);
    if (IS("collect")) return plait_collect(rt, PLAIT_COLLECT_ALL);
    if (IS("start profile")) return plait_profile_start(rt, 10000);
    if (IS("snapshot")) return plait_snapshot_take(rt, &snapshot);
    if (IS("restore")) return plait_snapshot_restore(rt, snapshot);
    if (IS("save world")) return save_world();
    if (IS("load world")) return plait_load_world(rt, world, world_length);

    if (IS("play")) {
        is_playing = first != 0;
    } else if (IS("call")) {
        status = plait_call_method(rt, first, words[2], NULL, 0, &results);
    } else if (IS("evaluate")) {
        status = plait_evaluate(rt, first, words[2], words[3], strlen(words[3]), &results);
    } else if (IS("checksum")) {
        status = plait_checksum(rt, &checksum);
        snprintf(answer, sizeof answer, "%" PRIx64, checksum);
    } else if (IS("components")) {
        const plait_vec3 at = transforms[first].position;
        snprintf(answer, sizeof answer, "%g %g %g %d", at.x, at.y, at.z, healths[first].points);
    } else if (IS("stop handler calls")) {
        snprintf(answer, sizeof answer, "%ld", stop_handler_calls);
    } else {
        abort();
    }
#undef IS
    answer_with(results);
    return status;
}

/* Returns false at the end of the input. It reads no further than the line, so that poll sees the rest. */
static bool serve_command(void) {
    static char line[LONGEST_COMMAND];
    size_t length = 0;
    do {
        if (length == sizeof line || read(STDIN_FILENO, &line[length], 1) != 1) return false;
    } while (line[length++] != '\n');
    line[length - 1] = 0;

    const char *words[MOST_WORDS];
    char *rest = line;
    for (int i = 0; i < MOST_WORDS; i++)
        words[i] = rest ? strsep(&rest, "\t") : "";

    answer[0] = 0;
    if (run_command(words) == PLAIT_OK)
        print_line("ok", answer);
    else
        print_line("error", plait_last_error(rt)->message);
    return true;
}

int main(int argc, char **argv) {
    alarm(MOST_SECONDS);
    signal(SIGUSR2, close_window);
    rt = plait_new();
    plait_set_log_handler(rt, on_log, NULL);
    plait_set_error_handler(rt, on_error, NULL);
    plait_set_stop_handler(rt, on_stop, NULL);
    /* A busy machine must not look like a runaway. */
    plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 100000);
    declare();

    const bool is_open =
        argc == 2 && !plait_set_option(rt, PLAIT_OPTION_DAP_PORT, strtoull(argv[1], NULL, 10));
    print_line(is_open ? "ok" : "error", "the port");

    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    while (is_open) {
        const int pause_ms = 2;
        if (poll(&input, 1, pause_ms) > 0 && !serve_command()) break;
        if (is_playing ? run_frames(1, 2000) : plait_apply_edits(rt)) abort();
    }

    plait_free(rt);
    plait_snapshot_free(snapshot);
    free(world);
    return 0;
}
