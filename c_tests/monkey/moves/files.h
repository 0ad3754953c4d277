/* Moves that change the scripts' files. */
#ifndef MOVES_FILES_H
#define MOVES_FILES_H

#include "../callbacks.h"

static Name module_of(const Language *language) {
    Name name;
    snprintf(name.text, sizeof name.text, "%s", language->module);
    return name;
}

/* Writes a new version of a script or a module, which may be broken, and gives its path. */
static const char *write_script(const Language *language, Name script, bool may_be_broken) {
    const char *extra = "";
    if (may_be_broken && one_in(8))
        extra = "@ broken";
    else if (one_in(2))
        extra = language->extra;

    game.version++;
    const bool is_module = language->module && !strcmp(script.text, language->module);
    const char *source =
        source_of(language, is_module ? script.text : "Ape", script.text, game.version, extra);
    return write_file(joined(script, language->extension).text, source);
}

static void change_files(void) {
    const Language *language = any_language();
    /* Each change costs C# a compile. */
    if (!strcmp(language->name, "csharp") && !one_in(6)) return;
    const Name script = language->module && one_in(3) ? module_of(language) : script_of(language);
    char path[512];

    switch (roll(10)) {
    case 0:
        remove(path_of(joined(script, language->extension).text));
        worked(plait_reload(rt));
        break;
    case 1:
        worked(plait_unload(rt, script.text));
        break;
    case 2:
        write_script(language, script, true);
        worked(plait_reload(rt));
        break;
    case 3:
        worked(plait_apply_edits(rt));
        break;
    case 4:
        write_file(one_in(2) ? ".plaitignore" : ".plaitlibraries",
                   one_in(3) ? joined(script, language->extension).text : "");
        worked(plait_reload(rt));
        break;
    default:
        /* The path is copied, since nested moves would overwrite it. */
        strcpy(path, write_script(language, script, true));
        worked(plait_load(rt, path));
    }
}

#endif
