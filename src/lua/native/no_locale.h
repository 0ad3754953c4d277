/* Makes the bundled Lua behave as in the "C" locale whatever the engine has set, without changing the
 * engine's. */
#include <ctype.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#undef isalnum
#undef isalpha
#undef iscntrl
#undef isgraph
#undef islower
#undef ispunct
#undef isspace
#undef isupper
#undef tolower
#undef toupper
static inline int plait_within(int c, int low, int high) {
    return (unsigned)(c - low) <= (unsigned)(high - low);
}
static inline int plait_isalpha(int c) {
    return plait_within(c | 32, 'a', 'z');
}
static inline int plait_isalnum(int c) {
    return plait_isalpha(c) || plait_within(c, '0', '9');
}
static inline int plait_iscntrl(int c) {
    return plait_within(c, 0, 31) || c == 127;
}
static inline int plait_ispunct(int c) {
    return plait_within(c, '!', '~') && !plait_isalnum(c);
}
static inline int plait_isspace(int c) {
    return plait_within(c, '\t', '\r') || c == ' ';
}
static inline int plait_tolower(int c) {
    return plait_within(c, 'A', 'Z') ? c + 32 : c;
}
static inline int plait_toupper(int c) {
    return plait_within(c, 'a', 'z') ? c - 32 : c;
}
#define isalnum plait_isalnum
#define isalpha plait_isalpha
#define iscntrl plait_iscntrl
#define isgraph(c) plait_within(c, '!', '~')
#define islower(c) plait_within(c, 'a', 'z')
#define ispunct plait_ispunct
#define isspace plait_isspace
#define isupper(c) plait_within(c, 'A', 'Z')
#define tolower plait_tolower
#define toupper plait_toupper
#undef strcoll
#define strcoll strcmp

/* snprintf of one item. In a float, whatever is no letter, digit, sign or space is the locale's decimal mark.
 */
static int plait_format(char *text, size_t size, const char *format, ...) {
    va_list item;
    va_start(item, format);
    int length = vsnprintf(text, size, format, item);
    va_end(item);
    if (length < 0 || (size_t)length >= size || !strchr("aAeEfFgG", format[strlen(format) - 1]))
        return length;
    int kept = 0;
    for (int i = 0; i < length; i++) {
        if (plait_isalnum(text[i]) || strchr("+- ()", text[i]))
            text[kept++] = text[i];
        else if (kept == 0 || text[kept - 1] != '.')
            text[kept++] = '.';
    }
    text[kept] = 0;
    return kept;
}

/* strtod for decimal numerals. 1.25e3 is handed on as 125e1, which reads the same in every locale. */
static double plait_parse_decimal(const char *text, char **end) {
    /* Digits past the 768th matter to the rounding of a double only in whether any is not zero. */
    enum { DIGITS = 768, HUGE_EXPONENT = 100000000 };
    char plain[DIGITS + 32];
    const char *next = text;
    int length = 1, seen_digit = 0, seen_point = 0, dropped = 0;
    long long exponent = 0;
    while (plait_isspace(*next))
        next++;
    plain[0] = *next == '-' || *next == '+' ? *next++ : '+';
    for (; plait_within(*next, '0', '9') || (*next == '.' && !seen_point); next++) {
        if (*next == '.') {
            seen_point = 1;
            continue;
        }
        seen_digit = 1;
        exponent -= seen_point;
        if (length > DIGITS)
            exponent++, dropped |= *next != '0';
        else if (length > 1 || *next != '0')
            plain[length++] = *next;
    }
    *end = (char *)text;
    if (!seen_digit) return 0;
    if ((*next | 32) == 'e') {
        const char *digit = next + 1 + (next[1] == '-' || next[1] == '+');
        const int sign = next[1] == '-' ? -1 : 1;
        long long written = 0;
        for (; plait_within(*digit, '0', '9'); next = ++digit)
            if (written < HUGE_EXPONENT) written = written * 10 + (*digit - '0');
        exponent += sign * written;
    }
    *end = (char *)next;
    if (exponent > HUGE_EXPONENT) exponent = HUGE_EXPONENT;
    if (exponent < -HUGE_EXPONENT) exponent = -HUGE_EXPONENT;
    snprintf(plain + length, sizeof plain - (size_t)length, "%de%d", dropped, (int)exponent - 1);
    return strtod(plain, NULL);
}

#undef l_sprintf
#define l_sprintf plait_format
#undef lua_str2number
#define lua_str2number plait_parse_decimal
#undef lua_strx2number /* Lua then reads hexadecimal floats by itself */
#undef lua_getlocaledecpoint
#define lua_getlocaledecpoint() '.'
