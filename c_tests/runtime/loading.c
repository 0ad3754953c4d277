/* Which files a folder has, and what the code that runs during a load can already use. */
#include "languages.h"

#include <unistd.h>

static void print_name(const plait_script_info *script, void *user) {
    (void)user;
    record_output(PLAIT_LOG_INFO, script->name, NULL);
}

/* An empty script with this stem, in a folder. */
static void write_empty_script(const char *folder, const char *stem) {
    const char *source = pick(text_of("public class %s : Plait.Entity { }", stem), "return {}", "var x;");
    write_file(text_of("%s/%s", folder, file_of(stem)), source);
}

CASE(links_are_followed_and_nothing_is_loaded_twice) {
    write_empty_script("scripts", "Plain");
    write_empty_script("elsewhere", "Linked");
    CHECK(!symlink(path_of("elsewhere"), path_of("scripts/first")));
    CHECK(!symlink(path_of("elsewhere"), path_of("scripts/second")));
    CHECK(!symlink(path_of("scripts"), path_of("scripts/up")));
    CHECK(!symlink(path_of("nowhere"), path_of(text_of("scripts/%s", file_of("Dangling")))));
    CHECK(!symlink("itself", path_of("scripts/itself")));

    OK(plait_load(rt, path_of("scripts")));
    OK(plait_attach(rt, 1, "Plain"));
    OK(plait_attach(rt, 1, "Linked"));
    FAILS(plait_attach(rt, 1, "Dangling"), PLAIT_ERR_NOT_FOUND, "no script is named");
}

CASE(hidden_folders_and_build_output_are_passed_over) {
    write_empty_script(".game/bin", "InBin");
    write_empty_script(".game/.history", "Hidden");
    write_empty_script(".game/project/obj", "Built");
    write_file(".game/project/Game.csproj", "");

    OK(plait_load(rt, path_of(".game")));
    OK(plait_list_scripts(rt, print_name, NULL));
    PRINTED(pick("InBin\n", "bin/InBin\n", "bin/InBin\n"));
}

CASE(a_script_is_listed_from_when_it_first_loads) {
    const char *const failing = pick("public class Late : Plait.Entity { oops }", "error('oops')", "oops");
    CHECK(try_load(file_of("Late"), failing) != PLAIT_OK);
    SCRIPT("Early", "public class Early : Plait.Entity { }", "return {}", "var x;");
    SCRIPT("Late", "public class Late : Plait.Entity { }", "return {}", "var x;");

    OK(plait_list_scripts(rt, print_name, NULL));
    PRINTED("Early\nLate\n");
}

/* `Game.Spawn(script)` attaches the script to entity 2, and gives the status. */
HOST(spawn) {
    plait_return(context, plait_int(plait_attach(rt, 2, plait_as_string(args[0]))));
}

CASE(code_that_runs_in_a_reload_can_attach_a_script_that_came_with_it) {
    OK(plait_bind(rt, "Game.Spawn(string script) -> int", spawn, NULL));
    write_empty_script("scripts", "Spawner");
    OK(plait_load(rt, path_of("scripts")));
    OK(plait_attach(rt, 1, "Spawner"));
    frames(1);

    write_empty_script("scripts", "New");
    write_file(text_of("scripts/%s", file_of("Spawner")),
               pick("public class Spawner : Plait.Entity { public long status = Game.Spawn(\"New\"); }",
                    "return { status = Game.Spawn('New') }", "var status = Game.Spawn(\"New\");"));
    /* Loading a folder applies its files in the order of their names. */
    OK(plait_load(rt, path_of("scripts")));
    CHECK(int_field(1, "Spawner", "status") == PLAIT_OK);
    OK(plait_detach(rt, 2, "New"));
}
