/* What the Snake harnesses share. */
#include "scripting.h"

/* Declarations that the statements of `try_snake` can use. */
static const char *preamble = "";

/* Runs statements as the function Test.Run, which starts on line 1. The preamble starts on the line after
 * them. */
static inline plait_status try_snake(const char *statements) {
    const plait_status status = try_format("Test.snk", "func Run() { %s }\n%s", statements, preamble);
    if (status != PLAIT_OK) return status;
    return plait_call(rt, "Test.Run", NULL, 0, &results);
}

/* Runs statements whose own asserts must hold. */
#define SNAKE(statements) OK(try_snake(statements))

/* `print(expressions)` writes this line. */
#define SHOWS(expressions, line)                                                                             \
    do {                                                                                                     \
        SNAKE("print(" expressions ");");                                                                    \
        PRINTED(line "\n");                                                                                  \
    } while (0)

/* The statements raise an ordinary error with this text, at their first line. */
#define RAISES(statements, text)                                                                             \
    do {                                                                                                     \
        FAILS(try_snake(statements), PLAIT_ERR_SCRIPT, text);                                                \
        CHECK(plait_last_error(rt)->line == 1);                                                              \
    } while (0)

/* Loads a version of a file, whose text is formatted as printf does. */
#define edit(...) OK(try_format(__VA_ARGS__))

/* Calls a method that takes no arguments, and leaves what it gives in `results`. */
static inline void call_on(plait_entity entity, const char *method) {
    OK(plait_call_method(rt, entity, method, NULL, 0, &results));
}
