/* A debugger's client, on a thread of its own. It stops the game at random lines and at every error, looks at
 * all that it is shown, and steps on. It changes nothing, so the rules hold as they do without it. */
#ifndef EDITOR_H
#define EDITOR_H

#include <netinet/tcp.h>

#include "game.h"
#include "harness/ports.h"

enum { STOPS_PER_VISIT = 25, LOOKS_PER_STOP = 12, MOST_NUMBERS = 64, LAST_LINE = 150 };

static struct {
    pthread_t thread;
    bool is_there;
    int socket;
    FILE *input;
    /* Its own, since the game's dice must not depend on when this thread runs. */
    unsigned dice;
    char folder[128];
    /* The last message. */
    char *message;
    /* Stops that it has been told of while it waited for an answer, and the thread of the last. */
    int unseen_stops, stopped_thread;
} editor;

static long editor_stops;

static int editor_roll(int sides) {
    return rand_r(&editor.dice) % sides;
}

/* Every number in the last message that follows `key` and is not 0. */
static int find_numbers(const char *key, int *numbers, int count) {
    for (const char *found = editor.message; count < MOST_NUMBERS && (found = strstr(found + 1, key));) {
        numbers[count] = atoi(found + strlen(key));
        count += numbers[count] != 0;
    }
    return count;
}

/* Returns false once the game has gone. */
static bool read_message(void) {
    size_t length;
    if (fscanf(editor.input, "Content-Length: %zu ", &length) != 1) return false;
    editor.message = realloc(editor.message, length + 1);
    if (fread(editor.message, 1, length, editor.input) != length) return false;
    editor.message[length] = 0;
    CHECK(!strstr(editor.message, "internal error"));

    if (strstr(editor.message, "\"event\":\"stopped\"")) {
        editor.unseen_stops++;
        editor.stopped_thread = atoi(strstr(editor.message, "\"threadId\":") + strlen("\"threadId\":"));
    }
    return true;
}

/* Sends a request, and reads on to its answer. */
__attribute__((format(printf, 2, 3))) static void ask(const char *command, const char *format, ...) {
    char arguments[512], body[640], request[700];
    va_list list;
    va_start(list, format);
    vsnprintf(arguments, sizeof arguments, format, list);
    va_end(list);
    snprintf(body, sizeof body, "{\"seq\":1,\"command\":\"%s\",\"arguments\":{%s}}", command, arguments);
    snprintf(request, sizeof request, "Content-Length: %zu\r\n\r\n%s", strlen(body), body);

    send(editor.socket, request, strlen(request), MSG_NOSIGNAL);
    while (read_message() && !strstr(editor.message, "\"type\":\"response\"")) {
    }
}

static void set_breakpoints(void) {
    for (size_t i = 0; i < language_count; i++) {
        const char *extension = languages[i]->extension;
        ask("setBreakpoints",
            "\"source\":{\"path\":\"%s/Ape%d_%s.%s\"},\"breakpoints\":[{\"line\":%d},{\"line\":%d},"
            "{\"line\":%d,\"condition\":\"1 > 2\"},{\"line\":%d,\"logMessage\":\"{self}\"}]",
            editor.folder, editor_roll(SCRIPTS_PER_LANGUAGE), extension, extension, editor_roll(LAST_LINE),
            editor_roll(LAST_LINE), editor_roll(LAST_LINE), editor_roll(LAST_LINE));
    }
}

static void look_at_a_thread(int thread) {
    int frames[MOST_NUMBERS], values[MOST_NUMBERS];
    ask("stackTrace", "\"threadId\":%d,\"levels\":20", thread);
    const int frame_count = find_numbers("\"id\":", frames, 0);
    if (frame_count == 0) return;

    const int frame = frames[editor_roll(frame_count)];
    ask("evaluate", "\"frameId\":%d,\"expression\":\"self\"", frame);
    ask("scopes", "\"frameId\":%d", frame);
    int value_count = find_numbers("\"variablesReference\":", values, 0);
    for (int look = 0; look < LOOKS_PER_STOP && value_count > 0; look++) {
        ask("variables", "\"variablesReference\":%d,\"count\":30", values[editor_roll(value_count)]);
        value_count = find_numbers("\"variablesReference\":", values, value_count);
    }
}

static void *run_editor(void *unused) {
    static const char *const ways_on[] = {"continue", "continue", "next", "stepIn", "stepOut"};
    ask("initialize", "\"adapterID\":\"plait\"");
    ask("attach", "\"stopOnEntry\":%s", editor_roll(2) ? "true" : "false");
    ask("setExceptionBreakpoints", "\"filters\":[\"caught\",\"uncaught\"]");
    set_breakpoints();
    ask("configurationDone", "%s", "");

    for (int stop = 0; stop < STOPS_PER_VISIT; stop++) {
        while (editor.unseen_stops == 0) {
            if (!read_message()) return NULL;
        }
        editor.unseen_stops--;
        editor_stops++;

        int threads[MOST_NUMBERS];
        look_at_a_thread(editor.stopped_thread);
        ask("threads", "%s", "");
        const int thread_count = find_numbers("\"id\":", threads, 0);
        if (thread_count > 0) look_at_a_thread(threads[editor_roll(thread_count)]);
        if (editor_roll(5) == 0) set_breakpoints();
        ask(ways_on[editor_roll(COUNT(ways_on))], "\"threadId\":%d", editor.stopped_thread);
    }
    shutdown(editor.socket, SHUT_RDWR);
    return NULL;
}

static void start_editor(uint16_t port) {
    const struct sockaddr_in address = loopback_address(port);
    const int is_on = 1;
    editor.socket = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    CHECK(!connect(editor.socket, (const struct sockaddr *)&address, sizeof address));
    CHECK(!setsockopt(editor.socket, IPPROTO_TCP, TCP_NODELAY, &is_on, sizeof is_on));
    editor.input = fdopen(editor.socket, "r");
    editor.dice = roll(1 << 30);
    editor.unseen_stops = 0;
    editor.is_there = true;
    snprintf(editor.folder, sizeof editor.folder, "%s", path_of(""));
    CHECK(!pthread_create(&editor.thread, NULL, run_editor, NULL));
}

static void end_editor(void) {
    if (!editor.is_there) return;
    editor.is_there = false;
    shutdown(editor.socket, SHUT_RDWR);
    CHECK(!pthread_join(editor.thread, NULL));
    fclose(editor.input);
    free(editor.message);
    editor.message = NULL;
}

#endif
