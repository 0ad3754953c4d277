/* The scripts that the monkey plays with: the same one in each language, in scripts/.
 *
 * A script calls Game.Poke wherever its code can run. The monkey may make moves there, and then answers with
 * what the script is to do next. */
#ifndef SCRIPTS_H
#define SCRIPTS_H

#include "harness.h"

/* The answers of Game.Poke. The scripts know them by their numbers. */
enum {
    ACTION_CARRY_ON = 0,
    ACTION_FAIL = 1,
    ACTION_RECURSE = 2,
    ACTION_SEND = 3,
    ACTION_CALL = 4,
    ACTION_START_A_TASK = 5,
    ACTION_HAND_OUT_A_FUNCTION = 6,
    ACTION_USE_A_COMPONENT = 7,
    ACTION_PRINT = 8,
    ACTION_LEAK = 9,
    ACTION_FLOOD = 10,
    ACTION_LISTEN = 11,
    ACTION_EMIT = 12,
    ACTION_SWITCH = 13,
    ACTION_HOLD_OBJECTS = 14,
    ACTION_USE_OBJECTS = 15,
    ACTION_WAIT_FOR_THE_ENGINE = 16,
    ACTION_QUERY = 17,
    ACTIONS
};

typedef struct {
    const char *name, *extension;
    /* The comment in whose place some versions declare `extra`. */
    const char *marker, *extra;
    /* Counts its frames, and is never meddled with. */
    const char *witness;
    /* What its scripts import, or NULL. */
    const char *module;
} Language;

static const Language LANGUAGES[] = {
    {"csharp", "cs", "// EXTRA", "public float extra = 2;",
     "public class Witness_cs : Plait.Entity {\n"
     "    public int ticks;\n"
     "    void OnUpdate(float dt) { ticks++; }\n"
     "}",
     NULL},
    {"lua", "lua", "-- EXTRA", "M.extra = { 1, 2 }",
     "return { ticks = 0, OnUpdate = function(self) self.ticks = self.ticks + 1 end }", NULL},
    {"snake", "snk", "// EXTRA", "var extra = [1, Game.Poke()];",
     "var ticks = 0; func OnUpdate(dt) { ticks++; }", "Troop"},
};

enum { LONGEST_SCRIPT = 1 << 13 };

static void replace_all(char text[LONGEST_SCRIPT], const char *word, const char *replacement) {
    const size_t old_length = strlen(word), new_length = strlen(replacement);
    for (char *at = strstr(text, word); at; at = strstr(at + new_length, word)) {
        CHECK(strlen(text) + new_length < LONGEST_SCRIPT);
        memmove(at + new_length, at + old_length, strlen(at + old_length) + 1);
        memcpy(at, replacement, new_length);
    }
}

/* One version of a script or a module, from a file of scripts/. It is valid until the next call. */
static const char *source_of(const Language *language, const char *file, const char *name, int version,
                             const char *extra) {
    static char source[LONGEST_SCRIPT];
    const char *pattern = read_file(text_of("scripts/%s.%s", file, language->extension), NULL);
    CHECK(strlen(pattern) < sizeof source);
    strcpy(source, pattern);
    replace_all(source, "NAME", name);
    replace_all(source, "VERSION", text_of("%d", version));
    replace_all(source, language->marker, extra);
    return source;
}

#endif
