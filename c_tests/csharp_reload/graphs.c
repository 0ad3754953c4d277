/* Random object graphs, each from a seed, are the same after a reload. */
#include "edits.h"

CASE(survive_a_reload) {
    const char *files[] = {"GraphTypes.cs", "GraphGenerator.cs", "GraphComparer.cs", "GraphHolder.cs"};
    enum { SEEDS = 40 };
    declare_game();
    for (size_t i = 0; i < COUNT(files); i++)
        copy_in(text_of("graphs/%s", files[i]), files[i]);
    OK(plait_load(rt, path_of("")));

    for (int seed = 0; seed < SEEDS; seed++) {
        OK(plait_attach(rt, seed, "GraphHolder"));
        const plait_value arguments[] = {plait_int(seed), plait_bool(seed % 4 == 0)};
        OK(plait_call_method(rt, seed, "Build", arguments, COUNT(arguments), NULL));
    }
    PASSES("GraphHolder.TellsGraphsApart");

    const char *symbols[] = {"EDITED", "AGAIN"};
    for (size_t i = 0; i < COUNT(symbols); i++) {
        reload_with("GraphTypes.cs", symbols[i]);
        CHECK(!warnings[0]);
        for (int seed = 0; seed < SEEDS; seed++)
            RUNS(seed, "Verify");
    }
}
