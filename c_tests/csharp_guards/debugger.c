/* Mono's soft debugger on guarded code. This process is the game, and it starts a real client. */
#include "harness.h"

#include <arpa/inet.h>
#include <spawn.h>
#include <sys/wait.h>

enum { LIMIT_MS = 300, STOP_MS = 2 * LIMIT_MS };

static uint16_t free_port(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(!bind(listener, (struct sockaddr *)&address, size) &&
          !getsockname(listener, (struct sockaddr *)&address, &size));
    close(listener);
    return ntohs(address.sin_port);
}

/* The client breaks at the first statement of the loop's body, where the guard is. */
static const char *write_door(int version) {
    char source[512];
    snprintf(source, sizeof source,
             "public class Door : Plait.Entity {\n%s"
             "    public int visits, turns;\n"
             "    void OnUpdate() {\n"
             "        int version = %d;\n"
             "        for (int i = 0; i < 3; i++) {\n"
             "            turns += i.ToString().Length;\n"
             "            turns += version;\n"
             "        }\n"
             "    }\n"
             "    static void Spin() { while (true) { } }\n"
             "}\n",
             version == 1 ? "" : "\n", version);
    return write_file("Door.cs", source);
}

static void run_until_visit(int visits, pid_t client) {
    for (int status; plait_as_int(field_of(0, "Door", "visits")) != visits; sleep_ms(1)) {
        CHECK(!errors.count && !waitpid(client, &status, WNOHANG));
        frames(1);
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

    CHECK(!posix_spawnp(&client, "mono", NULL, NULL,
                        (char *[]){"mono", "--debug", (char *)argument, port, stop, NULL}, environ));
    run_until_visit(1, client);
    write_door(2);
    OK(plait_reload(rt));
    run_until_visit(2, client);
    CHECK(waitpid(client, &status, 0) == client && status == 0);
    frames(3);
    FAILS(plait_call(rt, "Door.Spin", NULL, 0, NULL), PLAIT_ERR_TIMEOUT, "time limit");
}
