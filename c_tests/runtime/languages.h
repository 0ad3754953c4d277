/* For cases that say the same in C#, Lua and Snake, and run in the one that the harness's argument names. */
#ifndef LANGUAGES_H
#define LANGUAGES_H

#include "harness.h"

/* Whether the case runs in this language: csharp, lua or snake. */
#define IN(language) (!strcmp(argument, #language))

/* The index of the case's language in a list of C#, Lua and Snake. */
static inline int language_index(void) {
    if (IN(csharp)) return 0;
    return IN(lua) ? 1 : 2;
}

/* Whichever of three texts belongs to the case's language. */
static inline const char *pick(const char *cs, const char *lua, const char *snk) {
    const char *const texts[] = {cs, lua, snk};
    return texts[language_index()];
}

/* Loads one of three sources, as the file that has this stem and the language's extension. */
#define SCRIPT(stem, cs, lua, snk) load(file_of(stem), pick(cs, lua, snk))

static inline const char *file_of(const char *stem) {
    return text_of("%s.%s", stem, pick("cs", "lua", "snk"));
}

/* A script with one field, `ticks`, which counts its frames. */
static inline const char *ticker_source(void) {
    return pick(
        /* C# */
        "public class Ticker : Plait.Entity {\n"
        "    public int ticks;\n"
        "    void OnUpdate(float dt) { ticks++; }\n"
        "}",
        /* Lua */
        "return { ticks = 0, OnUpdate = function(self) self.ticks = self.ticks + 1 end }",
        /* Snake */
        "var ticks = 0; func OnUpdate(dt) { ticks++; }");
}

/* `Game.Note(entity, text)` adds "ENTITY text\n" to what PRINTED checks. */
HOST(note) {
    const int entity = (int)plait_as_entity(args[0]);
    record_output(PLAIT_LOG_INFO, text_of("%d %s", entity, plait_as_string(args[1])), NULL);
}

static inline void bind_note(void) {
    OK(plait_bind(rt, "Game.Note(entity who, string what)", note, NULL));
}

#endif
