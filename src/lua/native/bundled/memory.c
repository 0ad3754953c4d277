/* What the bundled Lua does when an allocation meets the memory limit. src/lua/memory/ decides who fails. */

static void collect_in_emergency(lua_State *L) {
    luaC_fullgc(L, 1);
}

/* A block could not grow from `old_size`, which is 0 for a new one. Returns whether to try again. */
static bool plait_make_room(lua_State *L, size_t old_size, size_t size) {
    NativeState *state = plait_state(L);
    if (G(L)->gcstopem || state->fault) return false;

    const size_t wanted = size > old_size ? size - old_size : 0;
    const bool has_room = state->make_room(state, L, collect_in_emergency, wanted);
    /* Lua does without some blocks, such as a larger table of strings, and would ask again for each
     * string. */
    if (!has_room) plait_set_fault(L, FAULT_MEMORY);
    return has_room;
}

/* An allocation has failed where Lua cannot collect, as when it moves a stack. The heap may be full of
 * garbage, so the block gets a little room past the limit, and the next allocation collects. */
static void *plait_allocate_past_limit(lua_State *L, void *block, size_t old_size, size_t size) {
    enum { PART_OF_LIMIT = 32 };
    NativeState *state = plait_state(L);
    const size_t limit = state->memory_limit;
    const bool is_unlimited = limit > SIZE_MAX / 2;
    if (is_unlimited) return NULL;

    state->memory_limit += limit / PART_OF_LIMIT;
    block = allocate(state, block, old_size, size);
    state->memory_limit = limit;
    return block;
}
