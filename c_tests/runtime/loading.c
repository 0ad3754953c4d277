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

static void check_listed(const char *csharp, const char *others) {
    OK(plait_list_scripts(rt, print_name, NULL));
    PRINTED(IN(csharp) ? csharp : others);
}

static void write_broken_script(const char *stem) {
    write_file(file_of(stem), ") (");
}

CASE(an_ignore_file_keeps_files_out) {
    write_file("game/.plaitignore", "\xef\xbb\xbf# Not for the game\r\n"
                                    "old/\r\n"
                                    "/Top.*\r\n"
                                    "*_spec.*\r\n"
                                    "!Kept_spec.*\r\n"
                                    "!old/Inside.*\r\n"
                                    "docs/**/Sample.*\r\n");
    write_file("game/ai/.plaitignore", "Draft.*\n!Local_spec.*");
    static const char *const ignored[] = {"game/old/Inside", "game/ai/old/Any", "game/Top",
                                          "game/ai/A_spec",  "game/ai/Draft",   "game/docs/a/b/Sample"};
    for (size_t i = 0; i < COUNT(ignored); i++)
        write_broken_script(ignored[i]);
    write_empty_script("game", "Draft");
    write_empty_script("game", "Kept_spec");
    write_empty_script("game/ai", "Local_spec");
    write_empty_script("game/ai", "Top");

    OK(plait_load(rt, path_of("game")));
    write_broken_script("game/New_spec");
    OK(plait_reload(rt));
    check_listed("Draft\nKept_spec\nLocal_spec\nTop\n", "Draft\nKept_spec\nai/Local_spec\nai/Top\n");
}

CASE(an_ignore_file_is_edited) {
    write_empty_script("game", "First");
    write_empty_script("game", "Named");
    write_empty_script("game", "Second");
    write_file("game/.plaitignore", "Named.*\nSecond.*");
    OK(plait_load(rt, path_of("game")));
    OK(plait_load(rt, path_of(file_of("game/Named"))));
    check_listed("First\nNamed\n", "First\nNamed\n");

    write_file("game/.plaitignore", "Named.*\nFirst.*");
    OK(plait_reload(rt));
    check_listed("Named\nSecond\n", "Named\nSecond\n");

    write_file("game/.plaitignore", "Second.*\n[z-a]");
    FAILS(plait_reload(rt), PLAIT_ERR_COMPILE, "[z-a]");
    CHECK(strstr(plait_last_error(rt)->file, "game/.plaitignore") && plait_last_error(rt)->line == 2);
    check_listed("First\nNamed\n", "First\nNamed\n");
}

CASE(only_lua_has_libraries) {
    write_file("game/.plaitlibraries", "lib/");
    write_empty_script("game/lib", "Part");
    OK(plait_load(rt, path_of("game")));
    check_listed("Part\n", IN(lua) ? "" : "lib/Part\n");
}

static bool read_pack(const char *path, plait_buffer *out, void *user) {
    const char *text;
    if (!strcmp(path, "pack/ai/.plaitignore"))
        text = "old/";
    else if (!strcmp(path, file_of("pack/ai/old/Bad")))
        text = ") (";
    else if (!strcmp(path, file_of("pack/ai/Good")))
        text = pick("public class Good : Plait.Entity { }", "return {}", "var x;");
    else
        return false;

    plait_buffer_append(out, text, strlen(text));
    return true;
}

/* As many packers do, it leaves hidden files out of its listing. */
static bool list_pack(const char *folder, plait_buffer *out, void *user) {
    const char *const names[] = {file_of("ai/Good"), file_of("ai/old/Bad")};
    for (size_t i = 0; i < COUNT(names); i++)
        plait_buffer_append(out, names[i], strlen(names[i]));
    return true;
}

CASE(an_ignore_file_in_the_engines_own_files) {
    OK(plait_set_file_reader(rt, read_pack, list_pack, NULL));
    OK(plait_load(rt, "pack"));
    OK(plait_reload(rt));
    check_listed("Good\n", "ai/Good\n");
}

static void write_script_that_starts_with(const char *statement) {
    const char *format = pick(
        /* C# */
        "public class Starter : Plait.Entity {\n"
        "    static int started = Start();\n"
        "    static int Start() { Plait.Log.Info(\"start\"); %s }\n"
        "    public int x = started;\n"
        "}",
        /* Lua */
        "local function Start() print 'start' %s end return { x = Start() }",
        /* Snake */
        "func Start() { print(\"start\"); %s } const STARTED = Start(); var x = STARTED;");
    write_file(file_of("Starter"), text_of(format, statement));
}

CASE(a_file_that_failed_as_it_ran_waits_for_its_next_edit) {
    write_script_that_starts_with("return 1;");
    OK(plait_load(rt, path_of("")));
    OK(plait_attach(rt, 1, "Starter"));
    PRINTED("start\n");

    write_script_that_starts_with(
        pick("throw new System.Exception(\"not today\");", "error 'not today'", "error(\"not today\");"));
    for (int i = 0; i < 3; i++)
        FAILS(plait_reload(rt), PLAIT_ERR_SCRIPT, "not today");
    PRINTED("start\n");

    write_script_that_starts_with("return 2;");
    OK(plait_reload(rt));
    CHECK(int_field(1, "Starter", "x") == 2);
}
