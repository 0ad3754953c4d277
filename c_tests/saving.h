/* Saving and restoring entities. */
#ifndef SAVING_H
#define SAVING_H

#include "harness.h"

/* The caller frees the text, or leaves that to the end of the process. */
static inline char *lasting_save(plait_entity entity) {
    plait_value json;
    OK(plait_save_entity(rt, entity, &json));
    return strdup(plait_as_string(json));
}

/* The text lives as one from text_of does. */
static inline const char *saved(plait_entity entity) {
    char *json = lasting_save(entity);
    const char *text = text_of("%s", json);
    free(json);
    return text;
}

static inline plait_status restore(plait_entity entity, const char *json) {
    return plait_restore_entity(rt, entity, json, strlen(json));
}

/* A saved entity with one script. */
static inline const char *document(const char *version, const char *script, const char *fields) {
    return text_of("{\"format\": \"plait-entity\", \"version\": %s, "
                   "\"scripts\": [{\"script\": \"%s\", \"fields\": {%s}}]}",
                   version, script, fields);
}

#endif
