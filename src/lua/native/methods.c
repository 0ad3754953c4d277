/* Finding an instance's method by its symbol, and ruling one out for a whole script. */

/* Slots, tokens, symbols and files count from 0, and Lua's arrays from 1. */
static inline lua_Integer key_of(uint64_t id) {
    return (lua_Integer)id + 1;
}

/* Returns the type of the entry. It needs room for two values. */
static int push_entry(lua_State *L, RegistryTable table, uint64_t id) {
    lua_rawgeti(L, LUA_REGISTRYINDEX, -(lua_Integer)table);
    const int type = lua_rawgeti(L, -1, key_of(id));
    lua_replace(L, -2);
    return type;
}

static void push_method_name(lua_State *L, uint32_t symbol) {
    if (push_entry(L, TABLE_METHOD_NAMES, symbol) == LUA_TSTRING) return;
    lua_pop(L, 1);
    lua_pushcfunction(L, plait_state(L)->name_of_method);
    lua_pushinteger(L, symbol);
    lua_call(L, 1, 1);
}

typedef struct {
    uint32_t symbol;
    /* Whether any value but false counts as the method, and so fails if it cannot be called. */
    bool is_any_value;
#ifdef PLAIT_BUNDLED
    /* NULL for a name that is long, or that is not in the table of names. */
    TString *name;
#endif
} Method;

#ifdef PLAIT_BUNDLED

static inline const TValue *find_entry(const NativeState *state, RegistryTable table, uint64_t id) {
    Table *entries = (Table *)state->tables[table];
    return l_likely(id < entries->alimit) ? &entries->array[id] : luaH_getint(entries, key_of(id));
}

/* What a table with this metatable reads under a name that it lacks. It is NULL if finding out takes more
 * than plain tables. */
static ALWAYS_INLINE const TValue *find_inherited(lua_State *L, Table *metatable, TString *name) {
    enum { LONGEST_CHAIN = 8 };
    for (int link = 0; link < LONGEST_CHAIN; link++) {
        const TValue *class = fasttm(L, metatable, TM_INDEX);
        if (!class) return &absentkey;
        if (!ttistable(class)) return NULL;

        const TValue *field = luaH_getshortstr(hvalue(class), name);
        if (!isempty(field)) return field;
        metatable = hvalue(class)->metatable;
    }
    return NULL;
}

#endif

static inline Method method_of(const NativeState *state, uint32_t symbol) {
    Method method = {.symbol = symbol};
#ifdef PLAIT_BUNDLED
    const TValue *name = find_entry(state, TABLE_METHOD_NAMES, symbol);
    if (ttisshrstring(name)) method.name = tsvalue(name);
#else
    (void)state;
#endif
    return method;
}

/* Finds the method as indexing in Lua would. */
static NEVER_INLINE bool push_method_on_slow_path(lua_State *L, uint32_t slot, uint32_t symbol,
                                                  bool is_any_value) {
    const int top = lua_gettop(L);
    if (push_entry(L, TABLE_INSTANCES, slot) == LUA_TTABLE) {
        push_method_name(L, symbol);
        lua_gettable(L, -2);
        if (is_any_value ? lua_toboolean(L, -1) : lua_isfunction(L, -1)) {
            lua_insert(L, -2);
            return true;
        }
    }
    lua_settop(L, top);
    return false;
}

/* Pushes the method and then the instance, if it has one. */
static ALWAYS_INLINE bool push_method(lua_State *L, const NativeState *state, uint32_t slot, Method method) {
#ifdef PLAIT_BUNDLED
    const TValue *self = find_entry(state, TABLE_INSTANCES, slot);
    if (l_likely(method.name && ttistable(self))) {
        const TValue *found = luaH_getshortstr(hvalue(self), method.name);
        if (isempty(found)) found = find_inherited(L, hvalue(self)->metatable, method.name);
        if (l_likely(found && ttisfunction(found))) {
            const StkId top = L->top.p;
            setobj2s(L, top, found);
            setobj2s(L, top + 1, self);
            L->top.p = top + 2;
            return true;
        }
        if (found && isempty(found)) return false;
    }
#else
    (void)state;
#endif
    return push_method_on_slow_path(L, slot, method.symbol, method.is_any_value);
}

/* Pops a new instance of this file's script, and keeps track of its keys from now on. */
void plait_lua_watch_instance(lua_State *L, size_t file, bool has_others) {
#ifdef PLAIT_BUNDLED
    Table *instance = hvalue(s2v(L->top.p - 1));
    instance->flags |= PLAIT_IS_INSTANCE;
    for (int i = 0; i < sizenode(instance); i++) {
        TValue key;
        if (!keyisshrstr(gnode(instance, i))) continue;
        getnodekey(L, &key, gnode(instance, i));
        plait_note_new_key(L, instance, &key);
    }

    NativeState *state = plait_state(L);
    const TValue *known = find_entry(state, TABLE_METATABLES_OF_SCRIPTS, file);
    if (!ttistable(known) || hvalue(known) != instance->metatable) {
        state->has_mixed_metatables |= has_others;
        lua_rawgeti(L, LUA_REGISTRYINDEX, -TABLE_METATABLES_OF_SCRIPTS);
        if (lua_getmetatable(L, -2)) lua_rawseti(L, -2, key_of(file));
        lua_pop(L, 1);
    }
#else
    (void)file;
    (void)has_others;
#endif
    lua_pop(L, 1);
}

/* False only if no instance of this file's script can have the method. It never raises. */
bool plait_lua_may_have_method(lua_State *L, size_t file, uint32_t symbol) {
#ifdef PLAIT_BUNDLED
    const NativeState *state = plait_state(L);
    TString *name = method_of(state, symbol).name;
    const TValue *metatable = find_entry(state, TABLE_METATABLES_OF_SCRIPTS, file);
    if (!name || !ttistable(metatable) || state->has_mixed_metatables) return true;

    const unsigned bit = plait_bit_of_key(name);
    if (state->instance_keys[bit / CHAR_BIT] >> bit % CHAR_BIT & 1) return true;
    const TValue *inherited = find_inherited(L, hvalue(metatable), name);
    return !inherited || !isempty(inherited);
#else
    (void)L;
    (void)file;
    (void)symbol;
    return true;
#endif
}
