/* A small engine, and a game in scripts/game that keeps every kind of state that C# can. */
#ifndef GAME_H
#define GAME_H

#include "../csharp/engine.h"
#include "rollback.h"

/* What scripts have passed to Game.Note. Two runs that go alike leave the same. */
static char notes[1 << 17];
static size_t notes_length;

typedef struct {
    plait_vec3 point;
    int32_t tags[2];
} Hit;

static plait_type_id texture_type;
static int textures[4];

HOST(note) {
    const size_t room = sizeof notes - notes_length;
    const size_t length = (size_t)snprintf(notes + notes_length, room, "%s\n", plait_as_string(args[0]));
    CHECK(length < room);
    notes_length += length;
}

HOST(spawn) {
    OK(plait_attach(rt, plait_as_entity(args[0]), plait_as_string(args[1])));
}

HOST(destroy) {
    OK(plait_detach(rt, plait_as_entity(args[0]), NULL));
}

HOST(load_texture) {
    plait_value texture;
    OK(plait_wrap_object(rt, texture_type, &textures[plait_as_int(args[0])], NULL, NULL, &texture));
    plait_return(context, texture);
}

static inline uint64_t number_of_texture(plait_value texture) {
    return (uint64_t)((int *)plait_as_object(texture) - textures);
}

HOST(texture_number) {
    plait_return(context, plait_int((int64_t)number_of_texture(args[0])));
}

static inline bool save_texture(const char *type, plait_value texture, uint64_t *key, void *user) {
    *key = number_of_texture(texture);
    return true;
}

static inline bool find_texture(const char *type, uint64_t key, plait_value *texture, void *user) {
    return key < COUNT(textures) &&
           plait_wrap_object(rt, texture_type, &textures[key], NULL, NULL, texture) == PLAIT_OK;
}

static inline size_t list_bodies(plait_entity *out, size_t capacity, void *user) {
    for (size_t i = 0; i < COUNT(places[0]) && i < capacity; i++)
        out[i] = i;
    return COUNT(places[0]);
}

static inline void declare_game(void) {
    const plait_member hit[] = {{"Point", "vec3", offsetof(Hit, point)},
                                {"Tags", "i32[2]", offsetof(Hit, tags)}};
    plait_type_id hit_type;
    declare();
    OK(plait_bind_struct(rt, "Hit", hit, COUNT(hit), sizeof(Hit), &hit_type));
    OK(plait_bind_class(rt, "Texture", NULL, &texture_type));
    OK(plait_set_object_hooks(rt, save_texture, find_texture, NULL));
    OK(plait_set_component_lister(rt, "Body", list_bodies, NULL));
    OK(plait_bind(rt, "Game.Note(string text)", note, NULL));
    OK(plait_bind(rt, "Game.Spawn(entity id, string script)", spawn, NULL));
    OK(plait_bind(rt, "Game.Destroy(entity id)", destroy, NULL));
    OK(plait_bind(rt, "Game.Load(int number) -> Texture", load_texture, NULL));
    OK(plait_bind(rt, "Game.NumberOf(Texture texture) -> int", texture_number, NULL));
}

/* Loads the game's sources, or the assembly that the case's argument names. */
static inline void load_game(void) {
    declare_game();
    OK(plait_load(rt, strstr(argument, ".dll") ? argument : "scripts/game"));
    warnings[0] = 0;
}

static inline void start_game(void) {
    const char *scripts[] = {"Values", "Collections", "Closures",    "Coroutines",
                             "Herd",   "Armoury",     "EngineValues"};
    load_game();
    for (size_t i = 0; i < COUNT(scripts); i++)
        OK(plait_attach(rt, i + 1, scripts[i]));
    OK(plait_attach(rt, 1, "Closures"));
}

/* Unless the game is deterministic, the order of a frame's tasks depends on the time that they have taken. */
static bool sorts_notes;

static inline int compare_lines(const void *first, const void *second) {
    return strcmp(*(char *const *)first, *(char *const *)second);
}

static inline void sort_notes(void) {
    static char *lines[1 << 12];
    char *copy = strdup(notes);
    size_t count = 0;
    for (char *line = strtok(copy, "\n"); line; line = strtok(NULL, "\n")) {
        CHECK(count < COUNT(lines));
        lines[count++] = line;
    }
    qsort(lines, count, sizeof *lines, compare_lines);
    for (size_t i = 0, length = 0; i < count; i++)
        length += (size_t)sprintf(notes + length, "%s\n", lines[i]);
    free(copy);
}

/* Runs some frames, and gives a copy of their notes for the caller to free. */
static inline char *play(int frame_count) {
    notes_length = 0;
    notes[0] = 0;
    whole_frames(frame_count);
    CHECK(errors.count == 0);
    if (sorts_notes) sort_notes();
    return strdup(notes);
}

static inline void skip_frames(int frame_count) {
    free(play(frame_count));
}

/* Prints the first line in which the notes differ from the expected ones. */
static inline bool noted(const char *expected) {
    size_t line_start = 0;
    for (size_t i = 0; notes[i] == expected[i]; i++) {
        if (!notes[i]) return true;
        if (notes[i] == '\n') line_start = i + 1;
    }
    fprintf(stderr, "expected: %.300s\n     got: %.300s\n", expected + line_start, notes + line_start);
    return false;
}

static inline bool plays_as(int frame_count, const char *expected) {
    skip_frames(frame_count);
    return noted(expected);
}

/* A script's method that gives a string gives this one. */
#define SHOWS(entity, text) CHECK(shows(entity, text))

static inline bool shows(plait_entity entity, const char *text) {
    const plait_value shown = method_result(entity, "Show");
    if (!is_text(shown, text)) fprintf(stderr, "it shows: %s\n", plait_as_string(shown));
    return is_text(shown, text);
}

static inline void run(plait_entity entity, const char *method) {
    OK(plait_call_method(rt, entity, method, NULL, 0, NULL));
}

/* Loads one of scripts/, from a copy in the scratch folder. */
static inline void open_script(const char *name) {
    declare_game();
    OK(plait_load(rt, copy_in(text_of("scripts/%s", name), name)));
}

#endif
