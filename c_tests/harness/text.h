/* Making and searching text, and going through lists. Include harness.h instead. */
#ifndef HARNESS_TEXT_H
#define HARNESS_TEXT_H

#include <stdarg.h>

#include "checks.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* A loop over the strings that follow. In its body, the current one is `*name`. */
#define EACH(name, ...)                                                                                      \
    for (const char *const *name = (const char *const[]){__VA_ARGS__, NULL}; *name; name++)

enum { TEXT_BUFFERS = 8, TEXT_SIZE = 8192 };

/* Formats as printf does. The last TEXT_BUFFERS results stay valid. Only one thread at a time may call it. */
static inline const char *text_of(const char *format, ...) {
    static char buffers[TEXT_BUFFERS][TEXT_SIZE];
    static unsigned calls;
    char *text = buffers[calls % TEXT_BUFFERS];
    calls++;

    va_list values;
    va_start(values, format);
    const int length = vsnprintf(text, TEXT_SIZE, format, values);
    va_end(values);
    CHECK(length >= 0 && length < TEXT_SIZE);
    return text;
}

/* The number of the first line of `source` that holds `text`, counting from 1. */
static inline uint32_t line_in(const char *source, const char *text) {
    const char *found = strstr(source, text);
    CHECK(found);

    uint32_t line = 1;
    for (const char *letter = source; letter < found; letter++) {
        if (*letter == '\n') line++;
    }
    return line;
}

#endif
