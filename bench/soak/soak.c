/* usage: soak frames|runtimes ASSEMBLY, or soak source, which prints the C# to compile into that assembly. */
#include "../common.h"

enum { FRAMES = 1000000, RUNTIMES = 1000, ENTITIES = 150, READINGS = 10, MOST_MIB = 2048 };

static const char *const SCRIPTS[][3] = {
    {"InCSharp", "InCSharp.cs",
     "using System.Collections; using System.Collections.Generic; using Plait;\n"
     "public class InCSharp : Entity { public int version = %d; Queue<string> heard = new Queue<string>(); int age;\n"
     "void OnCreate() { StartCoroutine(Think()); } void OnUpdate(float dt) { age++; }\n"
     "IEnumerator Think() { while (true) { Send((ID + 1) %% 150, \"Hear\", \"age \" + age); yield return new WaitForSeconds(0.2); } }\n"
     "void Hear(string text) { heard.Enqueue(text); if (heard.Count > 8) heard.Dequeue(); } void Break() { throw new System.Exception(\"at \" + age); } }"},
    {"InLua", "InLua.lua",
     "local S = { version = %d, heard = {}, age = 0 } function S:OnUpdate() self.age = self.age + 1 end\n"
     "function S:OnCreate() plait.start(function() while true do plait.send((self.ID + 1) %% 150, 'Hear', 'age ' .. self.age) plait.wait(0.2) end end) end\n"
     "function S:Hear(text) self.heard[self.age %% 8] = { text, self } end function S:Break() error('at ' .. self.age) end return S"},
    {"InSnake", "InSnake.snk",
     "var version = %d, heard = array(8, 0), age = 0; func OnUpdate(dt) { age++; }\n"
     "func _Main() { while (true) { send(entity((int(self) + 1) %% 150), \"Hear\", \"age \" $ age); wait(0.2); } }\n"
     "func Hear(text) { heard[age %% 8] = [text, heard]; } func Break() { error(\"at \" $ age); }"},
};

/* Loaded in place of the C# source, so that a thousand runtimes do not each wait for the compiler. */
static const char *assembly;
static int faults, reloads;

static void count_fault(const plait_error *error, void *user) {
    if (!strstr(error->message, "at ")) die(error, NULL);
    faults++;
}

static void load_version(int language, int version) {
    char text[1024];
    snprintf(text, sizeof text, SCRIPTS[language][2], version);
    load_text(SCRIPTS[language][1], text);
}

static void set_up(void) {
    new_runtime();
    check(plait_set_error_handler(rt, count_fault, NULL));
    if (assembly) check(plait_load(rt, assembly));
    for (int language = assembly != NULL; language < 3; language++)
        load_version(language, 0);
    for (plait_entity entity = 0; entity < ENTITIES; entity++)
        check(plait_attach(rt, entity, SCRIPTS[entity % 3][0]));
}

static void random_frame(int frame) {
    const plait_entity entity = (plait_entity)(rand() % ENTITIES);
    const int roll = rand() % 100;
    if (roll < 30) check(plait_detach(rt, entity, NULL));
    if (roll < 25) check(plait_attach(rt, entity, SCRIPTS[rand() % 3][0]));
    if (roll == 99) check(plait_send(rt, entity, "Break", NULL, 0));
    /* C# seldom, as its compiler takes a good part of a second. */
    if (rand() % 500 == 0) load_version(rand() % 20 ? 1 + rand() % 2 : 0, frame), reloads++;
    check(plait_update(rt, 0.02f, 1000));
}

static void short_life(int unused) {
    set_up();
    for (int frame = 0; frame < 3; frame++)
        check(plait_update(rt, 0.2f, 1000));
}

int main(int argc, char **argv) {
    if (!strcmp(argv[1], "source")) return printf(SCRIPTS[0][2], 0) < 0;
    const bool frames = !strcmp(argv[1], "frames");
    const int steps = frames ? FRAMES : RUNTIMES;
    assembly = frames ? NULL : argv[2];
    set_up();
    printf("  MiB after each %d %s:", steps / READINGS, argv[1]);
    for (int step = 1; step <= steps; step++) {
        (frames ? random_frame : short_life)(step);
        if (step % (steps / 1000) == 0 && resident_mib() > MOST_MIB) return puts(" over the cap"), 1;
        if (step % (steps / READINGS) == 0) printf(" %.1f", resident_mib()), fflush(stdout);
    }
    frames ? printf(" (%d faults, %d reloads)\n", faults, reloads) : puts("");
    return 0;
}
