/* Prebuilt assemblies. The argument is the folder in which CMake built them. */
#include "engine.h"

static const char *built(const char *name) {
    return text_of("%s/%s", argument, name);
}

static void declare_in_namespace(void) {
    OK(plait_set_text_option(rt, PLAIT_TEXT_CSHARP_NAMESPACE, "Hazel"));
    declare();
}

/* Installs a version of Game.dll, with its symbols and the core assembly that it refers to. */
static void install(const char *version, const char *folder) {
    EACH(file, "Game.pdb", "Game.dll")
        copy_in(text_of("%s/%s/%s", argument, version, *file), text_of("%s/%s", folder, *file));
    copy_in(built("Core.dll"), text_of("%s/Core.dll", folder));
}

static int64_t version(void) {
    return plait_as_int(result_of("Player.Version", NULL, 0));
}

static bool holds_open(const char *name) {
    for (int descriptor = 0; descriptor < 1024; descriptor++) {
        char target[512] = "";
        const ssize_t length = readlink(text_of("/proc/self/fd/%d", descriptor), target, sizeof target - 1);
        if (length > 0 && strstr(target, name)) return true;
    }
    return strstr(read_file("/proc/self/maps", NULL), name);
}

CASE(an_engines_core_assembly) {
    declare_in_namespace();
    install("1", "game");
    char start[1024];
    CHECK(getcwd(start, sizeof start));
    CHECK(!chdir(path_of("")));

    OK(plait_load(rt, "game/Game.dll"));
    /* The swap that a declaration brings finds the symbols and the references again. */
    CHECK(!chdir(start));

    OK(plait_bind(rt, "Game.Later()", say_nothing, NULL));
    CHECK(!holds_open("Game.dll"));
    CHECK(!holds_open("Game.pdb"));
    CHECK(!holds_open("game/Core.dll"));

    OK(plait_attach(rt, 1, "Player"));
    OK(plait_set_field(rt, 1, "Player", "leader", plait_entity_value(2)));
    frames(3);
    CHECK(plait_as_float(method_result(1, "Weight")) == 110);
    CHECK(plait_as_float(method_result(1, "Gap")) == 3);
    FAILS(plait_call_method(rt, 1, "Trip", NULL, 0, NULL), PLAIT_ERR_SCRIPT, "tripped");
    CHECK(strstr(plait_last_error(rt)->file, "/Player.cs"));
    CHECK(plait_last_error(rt)->line == line_of("library/Player.cs", "tripped"));

    /* Sources may use what is loaded, and what lies beside it. */
    load("Mod.cs", "class Mod : Hazel.Actor {\n"
                   "    static int Steps() => new Plait.Entity(1).As<Player>().steps;\n"
                   "}");
    CHECK(plait_as_int(result_of("Mod.Steps", NULL, 0)) == 3);
}

CASE(two_runtimes_and_one_name) {
    plait_runtime *runtimes[] = {rt, new_runtime()};
    const char *folders[] = {"1", "2"};
    copy_in(built("Expect.dll"), "Expect.dll");

    for (int i = 0; i < 2; i++) {
        rt = runtimes[i];
        declare_in_namespace();
        install(folders[i], folders[i]);
        OK(plait_load(rt, path_of(folders[i])));
        OK(plait_load(rt, path_of("Expect.dll")));
        OK(plait_attach(rt, 1, "Player"));
    }

    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < 2; i++) {
            rt = runtimes[i];
            install(folders[(i + round) % 2], folders[i]);
            reload_and_collect();
            frames(1);
            CHECK(version() == 1 + (i + round) % 2);
        }
    }

    CHECK(int_field(1, "Player", "steps") == 201);
    plait_free(rt);
    rt = runtimes[0];
    PASSES("Expect.Collect");
    frames(1);
    CHECK(int_field(1, "Player", "steps") == 103 && !warnings[0]);
}

CASE(bad_files) {
    declare_in_namespace();
    FAILS(plait_load(rt, write_file("bad/Game.dll", "MZ, and no more of an assembly")), PLAIT_ERR_COMPILE,
          "not a .NET assembly");
    CHECK(!strcmp(plait_last_error(rt)->file, path_of("bad/Game.dll")));

    copy_in(built("1/Game.dll"), "bad/Game.dll");
    FAILS(plait_reload(rt), PLAIT_ERR_COMPILE, "refers to the assembly 'Core'");
    install("1", "bad");
    OK(plait_reload(rt));
    OK(plait_attach(rt, 1, "Player"));

    size_t length;
    static char whole[1 << 16];
    const char *bytes = read_file(built("2/Game.dll"), &length);
    memcpy(whole, bytes, length);

    for (size_t cut = 0; cut < length; cut += 333) {
        write_bytes("bad/Game.dll", whole, cut);
        FAILS(plait_reload(rt), PLAIT_ERR_COMPILE, "not completely written");
    }

    /* Whole as a file, but with no tables in it. */
    char *metadata = memmem(whole, length, "BSJB", 4);
    memset(metadata + 100, 0xff, 200);
    write_bytes("bad/Game.dll", whole, length);
    CHECK(plait_reload(rt) == PLAIT_ERR_COMPILE);
    CHECK(!strcmp(plait_last_error(rt)->file, path_of("bad/Game.dll")));

    frames(1);
    CHECK(version() == 1 && int_field(1, "Player", "steps") == 1);

    /* Symbols of another build cost only the line numbers. */
    copy_in(built("2/Game.dll"), "bad/Game.dll");
    OK(plait_reload(rt));
    CHECK(version() == 2);
    FAILS(plait_call_method(rt, 1, "Trip", NULL, 0, NULL), PLAIT_ERR_SCRIPT, "tripped");
}

CASE(still_being_written) {
    size_t length;
    declare_in_namespace();
    install("1", "game");
    OK(plait_set_option(rt, PLAIT_OPTION_WATCH, 1));
    OK(plait_load(rt, path_of("game")));
    OK(plait_attach(rt, 1, "Player"));

    const char *bytes = read_file(built("2/Game.dll"), &length);
    FILE *file = fopen(path_of("game/Game.dll"), "wb");
    CHECK(file);
    CHECK(fwrite(bytes, 1, length / 2, file));
    CHECK(!fflush(file));

    /* A writer that stalls for long enough is reported, and the old code goes on. */
    while (!errors.count) {
        frames(1);
        sleep_ms(10);
    }

    REPORTED(PLAIT_ERR_COMPILE, "not completely written");
    CHECK(version() == 1);
    CHECK(fwrite(bytes + length / 2, 1, length - length / 2, file));
    CHECK(!fclose(file));

    while (version() == 1) {
        frames(1);
        sleep_ms(10);
    }
    CHECK(int_field(1, "Player", "steps") > 1);
}

CASE(a_declaration_that_comes_late) {
    plait_field position = {"Position", PLAIT_FIELD_VEC3, offsetof(Body, position)};
    OK(plait_set_text_option(rt, PLAIT_TEXT_CSHARP_NAMESPACE, "Hazel"));
    lift_time_limit();
    OK(plait_bind_component(rt, "Body", &position, 1, get_body, NULL));
    install("1", "game");
    OK(plait_load(rt, path_of("game")));
    OK(plait_attach(rt, 1, "Player"));
    frames(2);
    REPORTED(PLAIT_ERR_SCRIPT, "Game");
    OK(plait_bind(rt, "Game.Wind() -> vec3", wind, NULL));
    frames(2);
    CHECK(bodies[1].position.x == 2);
}
