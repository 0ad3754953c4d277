/* Makes the bundled Lua behave as in the "C" locale, whichever the engine has set. Setting the locale is not
 * an option, since the whole process shares it. */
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

/* The one bit in which an ASCII letter differs from its capital. */
enum { PLAIT_LOWER_CASE_BIT = 'a' - 'A' };

static inline int plait_within(int c, int low, int high) {
    return (unsigned)(c - low) <= (unsigned)(high - low);
}

static inline int plait_isalpha(int c) {
    return plait_within(c | PLAIT_LOWER_CASE_BIT, 'a', 'z');
}

static inline int plait_isalnum(int c) {
    return plait_isalpha(c) || plait_within(c, '0', '9');
}

static inline int plait_iscntrl(int c) {
    return plait_within(c, 0, ' ' - 1) || c == '\x7f';
}

static inline int plait_ispunct(int c) {
    return plait_within(c, '!', '~') && !plait_isalnum(c);
}

static inline int plait_isspace(int c) {
    return plait_within(c, '\t', '\r') || c == ' ';
}

static inline int plait_tolower(int c) {
    return plait_within(c, 'A', 'Z') ? c + PLAIT_LOWER_CASE_BIT : c;
}

static inline int plait_toupper(int c) {
    return plait_within(c, 'a', 'z') ? c - PLAIT_LOWER_CASE_BIT : c;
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

/* snprintf of one item, with a point as the decimal mark. */
static int plait_format(char *text, size_t size, const char *format, ...) {
    va_list item;
    va_start(item, format);
    const int length = vsnprintf(text, size, format, item);
    va_end(item);
    if (length < 0 || (size_t)length >= size) return length;
    const char conversion = format[strlen(format) - 1];
    const int is_float = strchr("aAeEfFgG", conversion) != NULL;
    if (!is_float) return length;

    /* Whatever is no letter, digit, sign or space is the locale's decimal mark, which may be several
     * bytes. */
    int kept = 0;
    for (int i = 0; i < length; i++) {
        if (plait_isalnum(text[i]) || strchr("+- ()", text[i])) {
            text[kept] = text[i];
            kept++;
        } else if (kept == 0 || text[kept - 1] != '.') {
            text[kept] = '.';
            kept++;
        }
    }
    text[kept] = 0;
    return kept;
}

/* fprintf of a float in Lua's format, with a point as the decimal mark. */
static int plait_write_float(FILE *file, double number) {
    char text[64];
    plait_format(text, sizeof text, LUA_NUMBER_FMT, number);
    return fprintf(file, "%s", text);
}

/* An exponent that is larger gives the same double as this one. */
enum { PLAIT_HUGE_EXPONENT = 100000000 };

static inline int plait_is_sign(int c) {
    return c == '-' || c == '+';
}

/* Reads an exponent such as "e-12", if `text` starts with one. Adds it to `exponent`, and gives its end. */
static const char *plait_parse_exponent(const char *text, long long *exponent) {
    if (plait_tolower(text[0]) != 'e') return text;
    const char *digit = plait_is_sign(text[1]) ? text + 2 : text + 1;
    if (!plait_within(*digit, '0', '9')) return text;

    long long written = 0;
    for (; plait_within(*digit, '0', '9'); digit++) {
        if (written < PLAIT_HUGE_EXPONENT) written = written * 10 + (*digit - '0');
    }
    *exponent += text[1] == '-' ? -written : written;
    return digit;
}

/* strtod for decimal numerals. 1.25e3 is handed on as 125e1, which reads the same in every locale. */
static double plait_parse_decimal(const char *text, char **end) {
    /* Digits past the 768th matter to the rounding of a double only in whether any is not zero. */
    enum { MOST_DIGITS = 768, ROOM_FOR_SIGN_AND_EXPONENT = 32 };
    char plain[MOST_DIGITS + ROOM_FOR_SIGN_AND_EXPONENT];
    const char *next = text;
    while (plait_isspace(*next)) {
        next++;
    }
    plain[0] = *next == '-' ? '-' : '+';
    if (plait_is_sign(*next)) next++;

    int length = 1;
    long long exponent = 0;
    int has_digit = 0;
    int has_point = 0;
    int has_dropped_nonzero = 0;
    for (; plait_within(*next, '0', '9') || (*next == '.' && !has_point); next++) {
        if (*next == '.') {
            has_point = 1;
            continue;
        }
        has_digit = 1;
        if (has_point) exponent--;

        const int is_leading_zero = length == 1 && *next == '0';
        if (length > MOST_DIGITS) {
            exponent++;
            if (*next != '0') has_dropped_nonzero = 1;
        } else if (!is_leading_zero) {
            plain[length] = *next;
            length++;
        }
    }
    if (!has_digit) {
        *end = (char *)text;
        return 0;
    }

    *end = (char *)plait_parse_exponent(next, &exponent);
    if (exponent > PLAIT_HUGE_EXPONENT) exponent = PLAIT_HUGE_EXPONENT;
    if (exponent < -PLAIT_HUGE_EXPONENT) exponent = -PLAIT_HUGE_EXPONENT;
    /* One more digit stands for all that were dropped. */
    snprintf(plain + length, sizeof plain - (size_t)length, "%de%d", has_dropped_nonzero, (int)exponent - 1);
    return strtod(plain, NULL);
}

#undef l_sprintf
#define l_sprintf plait_format
#undef lua_str2number
#define lua_str2number plait_parse_decimal
#undef lua_strx2number /* Lua then reads hexadecimal floats by itself */
#undef lua_getlocaledecpoint
#define lua_getlocaledecpoint() '.'
