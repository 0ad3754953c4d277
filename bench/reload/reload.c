/* How long a saved file holds the game's thread, and how much memory many reloads leave behind.
 * usage: reload EMPTY_FOLDER cs|lua|snk */
#include "../common.h"

enum { SCRIPTS = 100, INSTANCES = 1000, WATCHED_EDITS = 21, RELOADS = 300 };

static const char *folder, *extension;

static void save(int script, int version) {
    const char *format =
        pick(extension,
             /* C# */
             "using System.Collections.Generic;\n"
             "using Plait;\n"
             "public class S%d : Entity {\n"
             "    public int version = %d;\n"
             "    public float age;\n"
             "    string name = \"guard\";\n"
             "    Vector3 home;\n"
             "    List<int> seen = new List<int>();\n"
             "    Dictionary<string, float> mood = new Dictionary<string, float>();\n"
             "    void OnCreate() {\n"
             "        for (int i = 0; i < 8; i++) seen.Add(i);\n"
             "        mood[name] = 1;\n"
             "        home = new Vector3(1, 2, 3);\n"
             "    }\n"
             "    void OnUpdate(float dt) { age += dt * seen.Count * home.X * mood[name]; }\n"
             "}",
             /* Lua */
             "-- Script %d\n"
             "local S = {\n"
             "  version = %d,\n"
             "  age = 0.0,\n"
             "  _name = 'guard',\n"
             "  _home = vec3(),\n"
             "  _seen = {},\n"
             "  _mood = {},\n"
             "}\n"
             "function S:OnCreate()\n"
             "  for i = 1, 8 do\n"
             "    self._seen[i] = i\n"
             "  end\n"
             "  self._mood[self._name] = 1\n"
             "  self._home = vec3(1, 2, 3)\n"
             "end\n"
             "function S:OnUpdate(dt)\n"
             "  self.age = self.age + dt * #self._seen * self._home.x * self._mood[self._name]\n"
             "end\n"
             "return S",
             /* Snake */
             "// Script %d\n"
             "var version = %d, age = 0.0, _name = \"guard\", _home, _seen = [], _mood = {};\n"
             "func OnCreate() {\n"
             "    for (var i = 0; i < 8; i++) push(_seen, i);\n"
             "    _mood[_name] = 1;\n"
             "    _home = vec3(1, 2, 3);\n"
             "}\n"
             "func OnUpdate(dt) { age += dt * len(_seen) * _home.x * _mood[_name]; }");

    char path[4096];
    snprintf(path, sizeof path, "%s/S%d.%s", folder, script, extension);
    FILE *file = fopen(path, "w");
    fprintf(file, format, script, version);
    fclose(file);
}

static bool has_arrived(int version) {
    plait_value field;
    check(plait_get_field(rt, 0, "S0", "version", &field));
    return plait_as_int(field) == version;
}

/* The longest frame from the save until a few frames after the edit has arrived. */
static double longest_frame_ms(int version) {
    double longest = 0;
    save(0, version);

    int frames_since_arrival = 0;
    while (frames_since_arrival < 5) {
        const double frame = timed_frame_us(0.01f, 1000);
        if (frame > longest) longest = frame;
        if (has_arrived(version)) frames_since_arrival++;
        usleep(2000);
    }
    return longest / 1000;
}

int main(int argc, char **argv) {
    int version = 0;
    char name[16];
    double holds[WATCHED_EDITS];
    folder = argv[1];
    extension = argv[2];
    for (int i = 0; i < SCRIPTS; i++)
        save(i, version);
    new_runtime();
    check(plait_set_option(rt, PLAIT_OPTION_WATCH, 1));
    check(plait_load(rt, folder));

    for (int i = 0; i < INSTANCES; i++) {
        sprintf(name, "S%d", i % SCRIPTS);
        check(plait_attach(rt, (plait_entity)i, name));
    }
    check(plait_update(rt, 0.01f, 1000));

    for (int i = 0; i < WATCHED_EDITS; i++) {
        version++;
        holds[i] = longest_frame_ms(version);
    }

    const double median = percentile(holds, WATCHED_EDITS, 50);
    printf("the game's thread is held for %.2f ms (at worst %.2f); ", median, holds[WATCHED_EDITS - 1]);
    fflush(stdout);

    check(plait_set_option(rt, PLAIT_OPTION_WATCH, 0));
    const double before = resident_mib();
    for (int i = 0; i < RELOADS; i++) {
        version++;
        save(0, version);
        check(plait_reload(rt));
        check(plait_update(rt, 0.01f, 1000));
        if (!has_arrived(version)) return 1;
    }

    printf("%d reloads add %.1f MiB\n", RELOADS, resident_mib() - before);
    return 0;
}
