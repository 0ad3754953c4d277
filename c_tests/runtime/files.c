/* Files as people save them, and as games pack them. */
#include "languages.h"

#include <iconv.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* `NAME.Text()` gives "é蛇" and `NAME.Fail()` fails on line 3. The first line is free. In the formats, %1$s
 * is the name, %2$s the first line and %3$s the end of a line. */
static const char *source_of(const char *name, const char *first_line, const char *newline) {
    const char *format = pick(
        /* C# */
        "%2$s%3$s"
        "public static class %1$s { public static string Text() { return \"é蛇\"; }%3$s"
        "public static void Fail() { throw new System.Exception(\"here\"); } }",
        /* Lua */
        "%2$s%3$s"
        "local %1$s = { Text = function() return 'é蛇' end }%3$s"
        "function %1$s.Fail() error('here') end return %1$s",
        /* Snake */
        "%2$s%3$s"
        "/* %1$s */ func Text() { return \"é蛇\"; }%3$s"
        "func Fail() { error(\"here\"); }");

    return text_of(format, name, first_line, newline);
}

/* `encoding` is a name that iconv knows. */
static void write_encoded(const char *name, const char *text, const char *encoding) {
    char bytes[2048];
    char *from = (char *)text;
    char *to = bytes;
    size_t unread = strlen(text);
    size_t room = sizeof bytes;

    const iconv_t converter = iconv_open(encoding, "UTF-8");
    CHECK(converter != (iconv_t)-1);
    CHECK(iconv(converter, &from, &unread, &to, &room) == 0);

    iconv_close(converter);
    write_bytes(name, bytes, sizeof bytes - room);
}

static void check_script(const char *name, const char *file) {
    printf("%s\n", name);
    fflush(stdout);
    CHECK(is_text(result_of(text_of("%s.Text", name), NULL, 0), "é蛇"));
    FAILS(plait_call(rt, text_of("%s.Fail", name), NULL, 0, NULL), PLAIT_ERR_SCRIPT, "here");
    CHECK(plait_last_error(rt)->line == 3 && !strcmp(plait_last_error(rt)->file, file));
}

CASE(every_way_of_saving_gives_the_same_result_and_lines) {
    static const struct {
        const char *name, *first_line, *newline;
    } plain[] = {{"Clean", "", "\n"},
                 {"Bom", BYTE_ORDER_MARK, "\n"},
                 {"Crlf", "", "\r\n"},
                 {"Cr", "", "\r"},
                 {"Shebang", "#!/usr/bin/env plait", "\n"},
                 {"All", BYTE_ORDER_MARK "#!plait", "\r\n"}};

    static const char *const folders[] = {"with space", "it's \"quoted\"",      "@at", "-dash",
                                          "关卡",       "a,b;c=d $(e) `f` %g *"};
    for (size_t i = 0; i < COUNT(plain); i++)
        write_file(file_of(plain[i].name), source_of(plain[i].name, plain[i].first_line, plain[i].newline));
    for (size_t i = 0; i < COUNT(folders); i++) {
        write_file(file_of(text_of("%s/In%zu", folders[i], i)), source_of(text_of("In%zu", i), "", "\n"));
    }
    write_encoded(file_of("Little"), source_of("Little", BYTE_ORDER_MARK, "\r\n"), "UTF-16LE");
    write_encoded(file_of("Big"), source_of("Big", BYTE_ORDER_MARK, "\n"), "UTF-16BE");
    const char *upper = pick("Upper.CS", "Upper.LUA", "Upper.SNK");
    write_file(upper, source_of("Upper", "", "\n"));

    /* What editors and other tools leave beside a script must not be loaded. */
    static const char *const litter[] = {".%s.swp", "%s~",  ".#%s",    "#%s#",       "%s.bak",
                                         "%s.orig", "._%s", ".git/%s", "__MACOSX/%s"};
    for (size_t i = 0; i < COUNT(litter); i++)
        write_file(text_of(litter[i], file_of("Clean")), "\xff not a script");

    OK(plait_load(rt, path_of("")));
    for (size_t i = 0; i < COUNT(plain); i++)
        check_script(plain[i].name, path_of(file_of(plain[i].name)));
    for (size_t i = 0; i < COUNT(folders); i++)
        check_script(text_of("In%zu", i), path_of(file_of(text_of("%s/In%zu", folders[i], i))));
    check_script("Little", path_of(file_of("Little")));
    check_script("Big", path_of(file_of("Big")));
    check_script("Upper", path_of(upper));
}

CASE(a_relative_name_that_looks_like_an_option) {
    write_file(file_of("-out"), source_of("Dash", "", "\n"));
    write_file(file_of("@list"), source_of("At", "", "\n"));
    CHECK(!chdir(path_of("")));

    OK(plait_load(rt, file_of("-out")));
    OK(plait_load(rt, file_of("@list")));
    CHECK(!chdir("/"));

    OK(plait_reload(rt));
    check_script(IN(csharp) ? "Dash" : "-out", file_of("-out"));
    check_script(IN(csharp) ? "At" : "@list", file_of("@list"));
}

CASE(gbk_and_latin_1_are_named_with_their_line) {
    static const char *const texts[] = {"\r\n\r\n\"\xc4\xe3\xba\xc3\"", "\n\n\"caf\xe9\""};
    for (size_t i = 0; i < COUNT(texts); i++) {
        FAILS(plait_load(rt, write_file(file_of("Old"), texts[i])), PLAIT_ERR_COMPILE, "GBK or Latin-1");
        CHECK(plait_last_error(rt)->line == 3 && strstr(plait_last_error(rt)->file, "Old"));
    }
    OK(plait_load(rt, write_file(file_of("Old"), source_of("Old", "", "\n"))));
    check_script("Old", path_of(file_of("Old")));
}

static const char *packed_first_line = "";

static bool read_pack(const char *path, plait_buffer *out, void *user) {
    if (strcmp(path, file_of("pack/ai/Packed"))) return false;
    const char *source = source_of("Packed", packed_first_line, "\n");
    plait_buffer_append(out, source, 5);
    plait_buffer_append(out, source + 5, strlen(source) - 5);
    return true;
}

static bool list_pack(const char *folder, plait_buffer *out, void *user) {
    const char *name = file_of("ai/Packed");
    plait_buffer_append(out, name, strlen(name));
    plait_buffer_append(out, "art.png", 7);
    return !strcmp(folder, "pack");
}

CASE(the_engines_own_reader_replaces_the_disk) {
    OK(plait_set_file_reader(rt, read_pack, list_pack, NULL));
    FAILS(plait_load(rt, "elsewhere"), PLAIT_ERR_IO, "elsewhere");
    OK(plait_load(rt, "pack"));
    check_script("Packed", file_of("pack/ai/Packed"));
    packed_first_line = "\n";
    OK(plait_reload(rt));
    CHECK(plait_call(rt, "Packed.Fail", NULL, 0, NULL) == PLAIT_ERR_SCRIPT);
    CHECK(plait_last_error(rt)->line == 4);
}
