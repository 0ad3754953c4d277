/* The files that scripts have open, listed outside the heap so that a restore cannot change the list.
 *
 * A userdata whose file is not in the list counts as closed. So none is closed twice or used afterwards,
 * whichever snapshot it has come back from. */

typedef struct ListedFile {
    struct ListedFile *next;
    uint64_t serial;
    FILE *file;
    bool is_pipe;
} ListedFile;

/* The userdata. Standard input and output have the serial 0, and are never closed. */
typedef struct {
    luaL_Stream stream;
    uint64_t serial;
} NumberedStream;

static void *plait_new_stream(lua_State *L) {
    NumberedStream *numbered = lua_newuserdatauv(L, sizeof *numbered, 0);
    numbered->serial = 0;
    return numbered;
}

/* Where the list leads to a stream's file, or NULL if that is not listed. */
static ListedFile **find_open_file(lua_State *L, const luaL_Stream *stream) {
    const uint64_t serial = ((const NumberedStream *)stream)->serial;
    ListedFile **link = &plait_state(L)->open_files;
    while (*link && (*link)->serial != serial) {
        link = &(*link)->next;
    }
    return *link ? link : NULL;
}

/* A C module may make streams of its own, which have no serial. */
static bool is_listed_kind(const luaL_Stream *stream) {
    return stream->f && (stream->closef == io_fclose || stream->closef == io_pclose);
}

static void close_file(FILE *file, bool is_pipe) {
    if (is_pipe) {
        l_pclose(NULL, file);
    } else {
        fclose(file);
    }
}

/* Takes what fopen or the like has given, and gives what the stream is to have. */
static FILE *plait_note_file(lua_State *L, luaL_Stream *stream, FILE *file, bool is_pipe) {
    if (!file) return NULL;
    ListedFile *entry = malloc(sizeof *entry);
    if (!entry) {
        close_file(file, is_pipe);
        errno = ENOMEM;
        return NULL;
    }

    NativeState *state = plait_state(L);
    state->last_file_serial++;
    *entry = (ListedFile){state->open_files, state->last_file_serial, file, is_pipe};
    state->open_files = entry;
    ((NumberedStream *)stream)->serial = entry->serial;
    return file;
}

static bool plait_is_closed(lua_State *L, const luaL_Stream *stream) {
    return !stream->closef || (is_listed_kind(stream) && !find_open_file(L, stream));
}

/* Lua is about to close it. */
static void plait_forget_file(lua_State *L, const luaL_Stream *stream) {
    ListedFile **link = is_listed_kind(stream) ? find_open_file(L, stream) : NULL;
    if (!link) return;
    ListedFile *entry = *link;
    *link = entry->next;
    free(entry);
}

/* Rust calls these two. */

/* The list has the newest first. */
void plait_lua_close_files_after(NativeState *state, uint64_t serial) {
    while (state->open_files && state->open_files->serial > serial) {
        ListedFile *entry = state->open_files;
        state->open_files = entry->next;
        close_file(entry->file, entry->is_pipe);
        free(entry);
    }
}

size_t plait_lua_count_open_files(const NativeState *state) {
    size_t count = 0;
    for (const ListedFile *entry = state->open_files; entry; entry = entry->next) {
        count++;
    }
    return count;
}
