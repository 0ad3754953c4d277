/* Mono's soft debugger on guarded code. This process is the game, and it starts a real client. */
#include "harness.h"

#include <spawn.h>
#include <sys/wait.h>

#include "harness/ports.h"

enum { LIMIT_MS = 300, STOP_MS = 2 * LIMIT_MS, COLLECTIONS = 20 };

/* The client breaks at the first statement of the loop's body, where the guard is. */
static const char *write_door(int version) {
    /* The second version is one line lower, and the client knows the numbers of the lines. */
    const char *format =
        "public class  Door : Plait.Entity {\n%s"
        "    public int visits, turns;\n"
        "    void OnUpdate() {\n"
        "        int version = %d;\n"
        "        for (int i = 0; i < 3; i++) {\n"
        "            turns += i.ToString().Length;\n"
        "            turns += version;\n"
        "        }\n"
        "    }\n"
        "    static void Spin() { while (true) { } }\n"
        "    object[] keys = System.Array.ConvertAll(new int[5000], n => (object)new int[n]);\n"
        "}\n";

    return write_file("Door.cs", text_of(format, version == 1 ? "" : "\n", version));
}

static void run_until_visit(int visits, pid_t client) {
    while (int_field(0, "Door", "visits") != visits) {
        CHECK(!errors.count);
        /* The client must still be running. */
        CHECK(!waitpid(client, NULL, WNOHANG));
        frames(1);
        sleep_ms(1);
    }
}

/* The argument is the client's assembly. */
CASE(breakpoints_before_and_after_a_reload) {
    char port[8], stop[8];
    pid_t client;
    int status;
    snprintf(port, sizeof port, "%u", free_port());
    snprintf(stop, sizeof stop, "%d", STOP_MS);
    OK(plait_set_option(rt, PLAIT_OPTION_DEBUGGER_PORT, (uint64_t)atoi(port)));
    OK(plait_load(rt, write_door(1)));
    OK(plait_attach(rt, 0, "Door"));
    frames(1);
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, LIMIT_MS));

    char *command[] = {"mono", "--debug", (char *)argument, port, stop, NULL};
    CHECK(!posix_spawnp(&client, "mono", NULL, NULL, command, environ));
    run_until_visit(1, client);
    write_door(2);
    OK(plait_reload(rt));
    run_until_visit(2, client);
    CHECK(waitpid(client, &status, 0) == client);
    CHECK(status == 0);

    /* The client has left while the game was stopped, so Mono still holds the objects that it was shown. If
     * this reload freed those, a collection would crash. */
    write_door(3);
    OK(plait_reload(rt));
    for (int i = 0; i < COLLECTIONS; i++) {
        frames(1);
        OK(plait_collect(rt, PLAIT_COLLECT_ALL));
        sleep_ms(10);
    }

    FAILS(plait_call(rt, "Door.Spin", NULL, 0, NULL), PLAIT_ERR_TIMEOUT, "time limit");
}
