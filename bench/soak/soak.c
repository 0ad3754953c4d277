/* Resident memory over a long game, or over many short ones.
 * usage: soak frames|runtimes ASSEMBLY, or soak source, which prints the C# to compile into that assembly. */
#include "../common.h"

enum { FRAMES = 1000000, RUNTIMES = 1000, ENTITIES = 150, READINGS = 10, MOST_MIB = 2048 };

enum { CSHARP, LUA, SNAKE, LANGUAGES };

/* Each source is a format that takes the number of its version. */
static const struct {
    const char *name, *file, *source;
} SCRIPTS[LANGUAGES] = {
    {"InCSharp", "InCSharp.cs",
     "using System.Collections;\n"
     "using System.Collections.Generic;\n"
     "using Plait;\n"
     "public class InCSharp : Entity {\n"
     "    public int version = %d;\n"
     "    Queue<string> heard = new Queue<string>();\n"
     "    int age;\n"
     "    void OnCreate() { StartCoroutine(Think()); }\n"
     "    void OnUpdate(float dt) { age++; }\n"
     "    IEnumerator Think() {\n"
     "        while (true) {\n"
     "            Send((ID + 1) %% 150, \"Hear\", \"age \" + age);\n"
     "            yield return new WaitForSeconds(0.2);\n"
     "        }\n"
     "    }\n"
     "    void Hear(string text) {\n"
     "        heard.Enqueue(text);\n"
     "        if (heard.Count > 8) heard.Dequeue();\n"
     "    }\n"
     "    void Break() { throw new System.Exception(\"at \" + age); }\n"
     "}"},
    {"InLua", "InLua.lua",
     "local S = { version = %d, heard = {}, age = 0 }\n"
     "function S:OnUpdate() self.age = self.age + 1 end\n"
     "function S:OnCreate()\n"
     "  plait.start(function()\n"
     "    while true do\n"
     "      plait.send((self.ID + 1) %% 150, 'Hear', 'age ' .. self.age)\n"
     "      plait.wait(0.2)\n"
     "    end\n"
     "  end)\n"
     "end\n"
     "function S:Hear(text) self.heard[self.age %% 8] = { text, self } end\n"
     "function S:Break() error('at ' .. self.age) end\n"
     "return S"},
    {"InSnake", "InSnake.snk",
     "var version = %d, heard = array(8, 0), age = 0;\n"
     "func OnUpdate(dt) { age++; }\n"
     "func _Main() {\n"
     "    while (true) {\n"
     "        send(entity((int(self) + 1) %% 150), \"Hear\", \"age \" $ age);\n"
     "        wait(0.2);\n"
     "    }\n"
     "}\n"
     "func Hear(text) { heard[age %% 8] = [text, heard]; }\n"
     "func Break() { error(\"at \" $ age); }"},
};

/* Loaded in place of the C# source, so that a thousand runtimes do not each wait for the compiler. */
static const char *assembly;
static int faults, reloads;

static void count_fault(const plait_error *error, void *user) {
    if (!strstr(error->message, "at ")) die(error, NULL);
    faults++;
}

static void load_version(int language, int version) {
    char text[2048];
    snprintf(text, sizeof text, SCRIPTS[language].source, version);
    load_text(SCRIPTS[language].file, text);
}

static void set_up(void) {
    new_runtime();
    check(plait_set_error_handler(rt, count_fault, NULL));
    if (assembly) check(plait_load(rt, assembly));
    for (int language = assembly ? LUA : CSHARP; language < LANGUAGES; language++)
        load_version(language, 0);
    for (plait_entity entity = 0; entity < ENTITIES; entity++)
        check(plait_attach(rt, entity, SCRIPTS[entity % LANGUAGES].name));
}

static void random_frame(int frame) {
    const plait_entity entity = (plait_entity)(rand() % ENTITIES);
    const int roll = rand() % 100;
    if (roll < 30) check(plait_detach(rt, entity, NULL));
    if (roll < 25) check(plait_attach(rt, entity, SCRIPTS[rand() % LANGUAGES].name));
    if (roll == 99) check(plait_send(rt, entity, "Break", NULL, 0));

    /* C# seldom, as its compiler takes a good part of a second. */
    if (rand() % 500 == 0) {
        const bool is_csharp = rand() % 20 == 0;
        const int language = is_csharp ? CSHARP : LUA + rand() % 2;
        load_version(language, frame);
        reloads++;
    }
    check(plait_update(rt, 0.02f, 1000));
}

static void short_life(void) {
    set_up();
    for (int frame = 0; frame < 3; frame++)
        check(plait_update(rt, 0.2f, 1000));
}

int main(int argc, char **argv) {
    if (!strcmp(argv[1], "source")) {
        const int written = printf(SCRIPTS[CSHARP].source, 0);
        return written < 0;
    }
    const bool frames = !strcmp(argv[1], "frames");
    const int rounds = frames ? FRAMES : RUNTIMES;
    assembly = frames ? NULL : argv[2];
    set_up();
    printf("  MiB after each %d %s:", rounds / READINGS, argv[1]);

    for (int round = 1; round <= rounds; round++) {
        if (frames)
            random_frame(round);
        else
            short_life();

        if (round % (rounds / 1000) == 0 && resident_mib() > MOST_MIB) {
            puts(" over the cap");
            return 1;
        }
        if (round % (rounds / READINGS) == 0) {
            printf(" %.1f", resident_mib());
            fflush(stdout);
        }
    }

    if (frames) printf(" (%d faults, %d reloads)", faults, reloads);
    puts("");
    return 0;
}
