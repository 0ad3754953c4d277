/* What the prelude asks about a function's code. A stock Lua does not show its code, so there the answers say
 * less. The compiler limits how deeply functions nest, and so how deeply these recurse. */

static bool is_written_in_lua(lua_State *L, int index) {
    return lua_isfunction(L, index) && !lua_iscfunction(L, index);
}

/* is_lua_function(value) */
static int is_lua_function(lua_State *L) {
    lua_pushboolean(L, is_written_in_lua(L, 1));
    return 1;
}

#ifdef PLAIT_BUNDLED

static const Proto *code_at(lua_State *L, int index) {
    return clLvalue(index2value(L, index))->p;
}

static uint64_t hash_of_code(lua_State *L, const Proto *code) {
    uint64_t hash = hash_bytes(0, code->code, (size_t)code->sizecode * sizeof(Instruction));
    for (int i = 0; i < code->sizek; i++) {
        setobj2s(L, L->top.p, &code->k[i]);
        api_incr_top(L);
        hash = mix_hash(hash, hash_at(L, lua_gettop(L)));
        lua_pop(L, 1);
    }
    for (int i = 0; i < code->sizep; i++)
        hash = mix_hash(hash, hash_of_code(L, code->p[i]));
    return hash;
}

/* Whether the code takes `_ENV` as a value, as it does for `_ENV[name]`. */
static bool takes_environment(const Proto *code) {
    for (int i = 0; i < code->sizecode; i++) {
        if (GET_OPCODE(code->code[i]) != OP_GETUPVAL) continue;
        const TString *name = code->upvalues[GETARG_B(code->code[i])].name;
        if (name && !strcmp(getstr(name), LUA_ENV)) return true;
    }
    return false;
}

/* The arguments of add_constants, and its result. */
enum { CONSTANTS_SEEN = 2, NEW_CONSTANTS };

/* Adds the value on top to the set, and returns whether it is new there. */
static bool mark_seen(lua_State *L) {
    lua_pushvalue(L, -1);
    const bool is_new = lua_rawget(L, CONSTANTS_SEEN) == LUA_TNIL;
    lua_pop(L, 1);
    if (is_new) {
        lua_pushvalue(L, -1);
        lua_pushboolean(L, true);
        lua_rawset(L, CONSTANTS_SEEN);
    }
    return is_new;
}

static bool add_constants_of_code(lua_State *L, const Proto *code) {
    lua_pushlightuserdata(L, (void *)code);
    const bool is_new = mark_seen(L);
    lua_pop(L, 1);
    if (!is_new) return false;

    for (int i = 0; i < code->sizek; i++) {
        if (!ttisstring(&code->k[i])) continue;
        setobj2s(L, L->top.p, &code->k[i]);
        api_incr_top(L);
        if (mark_seen(L)) lua_rawseti(L, NEW_CONSTANTS, (lua_Integer)lua_rawlen(L, NEW_CONSTANTS) + 1);
        lua_settop(L, NEW_CONSTANTS);
    }

    bool may_use_any_global = takes_environment(code);
    for (int i = 0; i < code->sizep; i++)
        may_use_any_global |= add_constants_of_code(L, code->p[i]);
    return may_use_any_global;
}

#endif

/* hash_code(function): a hash of its instructions and constants, wherever in its file it stands. Gives
 * nothing if it cannot tell. */
static int hash_code(lua_State *L) {
#ifdef PLAIT_BUNDLED
    lua_pushinteger(L, is_written_in_lua(L, 1) ? (lua_Integer)hash_of_code(L, code_at(L, 1)) : 0);
    return 1;
#else
    (void)L;
    return 0;
#endif
}

/* add_constants(function, seen): adds the strings in its code to a set, which also remembers the code. Gives
 * a list of those that are new, and whether it may use a global that it does not name. Gives nothing if it
 * cannot tell. */
static int add_constants(lua_State *L) {
#ifdef PLAIT_BUNDLED
    lua_settop(L, CONSTANTS_SEEN);
    lua_newtable(L);
    lua_pushboolean(L, is_written_in_lua(L, 1) && add_constants_of_code(L, code_at(L, 1)));
    return 2;
#else
    (void)L;
    return 0;
#endif
}
