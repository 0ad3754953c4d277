/* Queued messages. */
#include "languages.h"

static const char *relay_source(void) {
    return pick(
        /* C# */
        "public class Relay : Plait.Entity {\n"
        "    public int heard;\n"
        "    void Storm() {\n"
        "        heard++;\n"
        "        for (int i = 0; i < 2; i++) Send(ID, \"Storm\");\n"
        "    }\n"
        "    void Say(string text) {\n"
        "        Game.Note(ID, text);\n"
        "        if (text == \"one\") Broadcast(\"Say\", \"two\");\n"
        "    }\n"
        "}",
        /* Lua */
        "local R = { heard = 0 }\n"
        "function R:Storm()\n"
        "  self.heard = self.heard + 1\n"
        "  for i = 1, 2 do\n"
        "    plait.send(self.ID, 'Storm')\n"
        "  end\n"
        "end\n"
        "function R:Say(text)\n"
        "  Game.Note(self.ID, text)\n"
        "  if text == 'one' then plait.broadcast('Say', 'two') end\n"
        "end\n"
        "return R",
        /* Snake */
        "var heard = 0;\n"
        "func Storm() {\n"
        "    heard++;\n"
        "    for (var i = 0; i < 2; i++) send(self, \"Storm\");\n"
        "}\n"
        "func Say(text) {\n"
        "    Game.Note(self, text);\n"
        "    if (text == \"one\") broadcast(\"Say\", \"two\");\n"
        "}");
}

static void load_relay(void) {
    bind_note();
    load(file_of("Relay"), relay_source());
    OK(plait_attach(rt, 1, "Relay"));
    OK(plait_attach(rt, 2, "Relay"));
}

CASE(are_copied_and_wait_for_the_next_frame) {
    char text[] = "one";
    load_relay();
    OK(plait_send(rt, 2, "Say", (plait_value[]){plait_string(text)}, 1));
    strcpy(text, "all");
    OK(plait_broadcast(rt, "Say", (plait_value[]){plait_string(text)}, 1));
    OK(plait_send(rt, 1, "Unheard", NULL, 0));
    OK(plait_send(rt, 77, "Say", NULL, 0));
    PRINTED("");

    frames(1);
    PRINTED("2 one\n1 all\n2 all\n");
    OK(plait_detach(rt, 1, NULL));
    frames(2);
    PRINTED("2 two\n");
}

CASE(a_storm_that_doubles_stops_only_its_maker) {
    load_relay();
    OK(plait_send(rt, 1, "Storm", NULL, 0));
    frames(24);
    REPORTED(PLAIT_ERR_SCRIPT, "too many messages");
    CHECK(errors.entity == 1);
    CHECK(errors.line == line_in(relay_source(), pick("Send(", "plait.send(", "send(")));
    CHECK(int_field(1, "Relay", "heard") > 1000000);

    OK(plait_send(rt, 2, "Say", (plait_value[]){plait_string("calm")}, 1));
    frames(1);
    PRINTED("2 calm\n");
}

CASE(the_engine_is_told_when_the_queue_is_full) {
    OK(plait_set_limit(rt, PLAIT_LIMIT_MESSAGES, 2));
    OK(plait_send(rt, 1, "Hello", NULL, 0));
    OK(plait_send(rt, 1, "Hello", NULL, 0));
    CHECK(plait_send(rt, 1, "Hello", NULL, 0) != PLAIT_OK);
    CHECK(strstr(plait_last_error(rt)->message, "the limit is 2"));
    frames(1);
    OK(plait_send(rt, 1, "Hello", NULL, 0));
}
