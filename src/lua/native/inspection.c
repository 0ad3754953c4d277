/* What src/lua/tools/ needs in order to look at values without being noticed. */

/* Pushes a thread for a tool's own work, which no hook of a script's sees. */
lua_State *plait_lua_new_tool_thread(lua_State *L) {
    lua_State *thread = lua_newthread(L);
#ifdef PLAIT_BUNDLED
    lua_sethook(thread, NULL, 0, 0);
#else
    lua_sethook(thread, stock_hook, LUA_MASKCOUNT, INSTRUCTIONS_PER_HOOK);
#endif
    return thread;
}

/* Keeps the collector from running, and with it the scripts' finalizers. Returns whether it was running, and
 * so must be released. */
bool plait_lua_hold_collector(lua_State *L) {
#ifdef PLAIT_BUNDLED
    const bool was_running = gcrunning(G(L));
    if (was_running) G(L)->gcstp = GCSTPUSR;
#else
    const bool was_running = lua_gc(L, LUA_GCISRUNNING) == 1;
    if (was_running) lua_gc(L, LUA_GCSTOP);
#endif
    return was_running;
}

void plait_lua_release_collector(lua_State *L) {
#ifdef PLAIT_BUNDLED
    /* LUA_GCRESTART would also begin a cycle at once. */
    G(L)->gcstp = 0;
#else
    lua_gc(L, LUA_GCRESTART);
#endif
}

/* The bytes that a value takes by itself. A stock Lua does not say, so those are estimates. It needs room for
 * two values. */
size_t plait_lua_size_of(lua_State *L, int index) {
#ifdef PLAIT_BUNDLED
    const TValue *value = index2value(L, index);
    switch (ttypetag(value)) {
    case LUA_VSHRSTR:
    case LUA_VLNGSTR:
        return sizelstring(tsslen(tsvalue(value)));
    case LUA_VTABLE: {
        const Table *table = hvalue(value);
        const size_t hash_part = isdummy(table) ? 0 : plait_hash_part_bytes(L, sizenode(table));
        return sizeof *table + luaH_realasize(table) * sizeof(TValue) + hash_part;
    }
    case LUA_VLCL:
        return sizeLclosure(clLvalue(value)->nupvalues);
    case LUA_VCCL:
        return sizeCclosure(clCvalue(value)->nupvalues);
    case LUA_VUSERDATA:
        return sizeudata(uvalue(value)->nuvalue, uvalue(value)->len);
    case LUA_VTHREAD: {
        const lua_State *thread = thvalue(value);
        return sizeof(LX) + stacksize(thread) * sizeof(StackValue) + thread->nci * sizeof(CallInfo);
    }
    default:
        return 0;
    }
#else
    enum { HEADER_BYTES = 32, TABLE_BYTES = 56, ITEM_BYTES = 16, ENTRY_BYTES = 24, THREAD_BYTES = 1024 };
    index = lua_absindex(L, index);
    switch (lua_type(L, index)) {
    case LUA_TSTRING:
    case LUA_TUSERDATA:
    case LUA_TFUNCTION:
        return HEADER_BYTES + lua_rawlen(L, index);
    case LUA_TTABLE: {
        size_t bytes = TABLE_BYTES;
        for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
            bytes += lua_isinteger(L, -2) ? ITEM_BYTES : ENTRY_BYTES;
        }
        return bytes;
    }
    case LUA_TTHREAD:
        return THREAD_BYTES;
    default:
        return 0;
    }
#endif
}
