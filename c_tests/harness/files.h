/* Reading files, and writing them in a scratch folder of the run's own. Include harness.h instead. */
#ifndef HARNESS_FILES_H
#define HARNESS_FILES_H

#include <ftw.h>
#include <sys/stat.h>

#include "checks.h"

enum { PATH_BUFFERS = 8, PATH_SIZE = 512 };

/* Empty until the first path is asked for. Its name has spaces and Chinese in it, as a user's may. */
static char scratch_folder[64];

/* The path of a file in the scratch folder, or of the folder itself for "". The last PATH_BUFFERS results
 * stay valid. */
static inline const char *path_of(const char *name) {
    static char buffers[PATH_BUFFERS][PATH_SIZE];
    static unsigned calls;
    char *path = buffers[calls % PATH_BUFFERS];
    calls++;

    if (!scratch_folder[0]) {
        strcpy(scratch_folder, "/tmp/plait 脚本 XXXXXX");
        CHECK(mkdtemp(scratch_folder));
    }
    snprintf(path, PATH_SIZE, "%s%s%s", scratch_folder, name[0] ? "/" : "", name);
    return path;
}

/* Makes the folders between the scratch folder and a file in it. */
static inline void make_folders_for(const char *path) {
    for (size_t i = strlen(scratch_folder) + 1; i < strlen(path); i++) {
        if (path[i] != '/') continue;
        char folder[PATH_SIZE];
        snprintf(folder, sizeof folder, "%.*s", (int)i, path);
        mkdir(folder, 0777);
    }
}

/* Writes a file in the scratch folder, and gives its path. */
static inline const char *write_bytes(const char *name, const void *bytes, size_t length) {
    const char *path = path_of(name);
    make_folders_for(path);

    FILE *file = fopen(path, "wb");
    CHECK(file);
    CHECK(fwrite(bytes, 1, length, file) == length);
    CHECK(!fclose(file));
    return path;
}

static inline const char *write_file(const char *name, const char *text) {
    return write_bytes(name, text, strlen(text));
}

/* The content of any file, with a NUL after it. It is valid until the next call. `length` may be NULL. */
static inline char *read_file(const char *path, size_t *length) {
    static char bytes[1 << 18];
    FILE *file = fopen(path, "rb");
    CHECK(file);
    const size_t count = fread(bytes, 1, sizeof bytes - 1, file);
    CHECK(feof(file));
    CHECK(!fclose(file));

    bytes[count] = 0;
    if (length) *length = count;
    return bytes;
}

/* An error is blamed on a line that may be blamed. In a script's file, each of those ends in "// here".
 * A method's brace is marked where a runtime's symbols know no better line. */
static inline void check_place(const char *path, uint32_t line) {
    char text[512] = "";
    FILE *file = fopen(path, "r");
    CHECK(file);
    for (uint32_t i = 0; i < line; i++)
        CHECK(fgets(text, sizeof text, file));
    fclose(file);

    CHECK(strstr(text, "// here"));
}

static inline int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place) {
    return remove(path);
}

static inline void remove_scratch_folder(void) {
    const int most_open_folders = 16;
    if (scratch_folder[0]) nftw(scratch_folder, remove_entry, most_open_folders, FTW_DEPTH | FTW_PHYS);
}

#endif
