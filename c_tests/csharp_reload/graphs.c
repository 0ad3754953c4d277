/* Random object graphs, each from a seed, are the same after a reload, and after a save and a restore. */
#include "edits.h"
#include "saving.h"

enum { SEEDS = 40 };

static void load_graph_scripts(void) {
    const char *files[] = {"GraphTypes.cs", "GraphGenerator.cs", "GraphComparer.cs", "GraphHolder.cs"};
    declare_game();
    for (size_t i = 0; i < COUNT(files); i++)
        copy_in(text_of("graphs/%s", files[i]), files[i]);
    OK(plait_load(rt, path_of("")));
}

/* The entity is the seed. */
static void build_graph(int seed, bool is_savable) {
    OK(plait_attach(rt, seed, "GraphHolder"));
    const plait_value arguments[] = {plait_int(seed), plait_bool(is_savable)};
    OK(plait_call_method(rt, seed, "Build", arguments, COUNT(arguments), NULL));
}

CASE(survive_a_reload) {
    load_graph_scripts();
    for (int seed = 0; seed < SEEDS; seed++)
        build_graph(seed, seed % 4 == 0);
    PASSES("GraphHolder.TellsGraphsApart");

    const char *symbols[] = {"EDITED", "AGAIN"};
    for (size_t i = 0; i < COUNT(symbols); i++) {
        reload_with("GraphTypes.cs", symbols[i]);
        CHECK(!warnings[0]);
        for (int seed = 0; seed < SEEDS; seed++)
            RUNS(seed, "Verify");
    }
}

CASE(survive_a_save_and_a_restore) {
    load_graph_scripts();
    const char *saves[SEEDS];
    for (int seed = 0; seed < SEEDS; seed++) {
        build_graph(seed, true);
        saves[seed] = lasting_save(seed);
    }

    /* The second time, the classes have changed since the save. */
    for (int round = 0; round < 2; round++) {
        if (round) reload_with("GraphTypes.cs", "EDITED");
        for (int seed = 0; seed < SEEDS; seed++) {
            OK(plait_detach(rt, seed, NULL));
            OK(restore(seed, saves[seed]));
            RUNS(seed, "VerifyGraph");
        }
        CHECK(!warnings[0]);
    }
}
