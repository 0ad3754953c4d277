/* usage: dlopen LIBRARY LANGUAGE. An editor that loads Plait as a plug-in, uses it, unloads it, and does so
 * again. */
#include <dlfcn.h>
#include <plait.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition)                                                                                     \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))
#define CALL(name) ((__typeof__(&name))dlsym(library, #name))

static const char *const SCRIPTS[][3] = {
    {"csharp", "Sum.cs",
     "public static class Sum { public static long Add(long a, long b) { return a + b + new System.Random(1).Next(1); } }"},
    {"lua", "Sum.lua", "return { Add = function(a, b) return a + b end }"},
    {"snake", "Sum.snk", "func Add(a, b) { return a + b; }"},
};

int main(int argc, char **argv) {
    const char *const(*script)[3] = SCRIPTS;
    CHECK(argc == 3);
    while (strcmp((*script)[0], argv[2]))
        CHECK(++script < SCRIPTS + 3);
    for (int round = 0; round < 3; round++) {
        void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
        CHECK(library);
        plait_runtime *rt = CALL(plait_new)();
        plait_results results;
        CHECK(!CALL(plait_load_source)(rt, (*script)[1], (*script)[2], strlen((*script)[2])));
        CHECK(
            !CALL(plait_call)(rt, "Sum.Add", (plait_value[]){plait_int(round), plait_int(40)}, 2, &results));
        CHECK(plait_as_int(results.values[0]) == round + 40);
        CALL(plait_free)(rt);
        CHECK(!dlclose(library));
    }
    return 0;
}
