/* The few POSIX calls of the acceptance engine, with UTF-8 paths. The compiler includes this before the
 * engine's source. */
#ifndef POSIX_H
#define POSIX_H

#include <direct.h>
#include <process.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Declared here, since the names in windows.h are not the engine's to avoid. */
__declspec(dllimport) int __stdcall MultiByteToWideChar(unsigned page, unsigned long flags, const char *text,
                                                        int length, wchar_t *out, int room);

/* Converts to UTF-16. The last two results stay valid. */
static inline const wchar_t *wide(const char *utf8) {
    enum { UTF8 = 65001, ROOM = 1024 };

    static wchar_t texts[2][ROOM];
    static unsigned next;
    wchar_t *text = texts[next % 2];
    next++;

    const int length = MultiByteToWideChar(UTF8, 0, utf8, -1, text, ROOM);
    return length > 0 ? text : L"";
}

/* Makes the folder in the current one, whatever place the pattern names. */
static inline char *make_own_folder(char *pattern) {
    const char *name = strrchr(pattern, '/') + 1;
    memmove(pattern, name, strlen(name) + 1);

    /* As for mkdtemp, the pattern ends in six letters that are to be replaced. */
    const unsigned process = (unsigned)_getpid();
    for (unsigned tries = 0; tries < 100; tries++) {
        snprintf(pattern + strlen(pattern) - 6, 7, "%06u", (process + tries) % 1000000);
        const int failed = _wmkdir(wide(pattern));
        if (!failed) return pattern;
    }
    return NULL;
}

#define mkdtemp make_own_folder
#define fopen(path, mode) _wfopen(wide(path), wide(mode))
#define unlink(path) _wunlink(wide(path))
#define rmdir(path) _wrmdir(wide(path))

#endif
