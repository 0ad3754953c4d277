/* usage: dlopen LIBRARY LANGUAGE. An editor that loads Plait as a plug-in, uses it, unloads it, and does so
 * again. */
#include <dlfcn.h>
#include <plait.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(__LINE__, #condition))

/* A function of the C API, from `library`. */
#define FIND(library, name) ((__typeof__(&name))dlsym(library, #name))

typedef struct {
    const char *language, *file, *source;
} Sample;

static const Sample SCRIPTS[] = {
    {"csharp", "Sum.cs",
     "public static class Sum {\n"
     "    public static long Add(long a, long b) {\n"
     "        return a + b + new System.Random(1).Next(1);\n"
     "    }\n"
     "}"},
    {"lua", "Sum.lua", "return { Add = function(a, b) return a + b end }"},
    {"snake", "Sum.snk", "func Add(a, b) { return a + b; }"},
};

static void fail(int line, const char *condition) {
    fprintf(stderr, "line %d: %s\n", line, condition);
    exit(1);
}

static const Sample *script_in(const char *language) {
    for (size_t i = 0; i < sizeof SCRIPTS / sizeof *SCRIPTS; i++) {
        if (!strcmp(SCRIPTS[i].language, language)) return &SCRIPTS[i];
    }
    return NULL;
}

static void load_use_and_unload(const char *path, const Sample *script, int number) {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    CHECK(library);
    plait_runtime *rt = FIND(library, plait_new)();
    CHECK(!FIND(library, plait_load_source)(rt, script->file, script->source, strlen(script->source)));

    const plait_value args[] = {plait_int(number), plait_int(40)};
    plait_results results;
    CHECK(!FIND(library, plait_call)(rt, "Sum.Add", args, 2, &results));
    CHECK(plait_as_int(results.values[0]) == number + 40);

    FIND(library, plait_free)(rt);
    CHECK(!dlclose(library));
}

int main(int argc, char **argv) {
    CHECK(argc == 3);
    const Sample *script = script_in(argv[2]);
    CHECK(script);

    for (int round = 0; round < 3; round++)
        load_use_and_unload(argv[1], script, round);
    return 0;
}
