/* Hashes of values, by which a reload finds a table's like in another version of its file. */

static uint64_t mix_hash(uint64_t hash, uint64_t word) {
    /* The finalizer of SplitMix64. */
    uint64_t mixed = (hash * 31 + word) + UINT64_C(0x9E3779B97F4A7C15);
    mixed = (mixed ^ (mixed >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
    mixed = (mixed ^ (mixed >> 27)) * UINT64_C(0x94D049BB133111EB);
    return mixed ^ (mixed >> 31);
}

static uint64_t hash_bytes(uint64_t hash, const void *start, size_t size) {
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)start + done, size - done < sizeof word ? size - done : sizeof word);
        hash = mix_hash(hash, word);
    }
    return mix_hash(hash, size);
}

/* By content for structs and for what cannot change, and otherwise by address. */
static uint64_t hash_at(lua_State *L, int index) {
    const int type = lua_type(L, index);
    if (lua_isinteger(L, index)) return mix_hash(0, (uint64_t)lua_tointeger(L, index));
    if (type == LUA_TBOOLEAN) return mix_hash(type, lua_toboolean(L, index));
    if (type == LUA_TNUMBER) {
        const lua_Number number = lua_tonumber(L, index);
        return hash_bytes(type, &number, sizeof number);
    }
    if (type == LUA_TSTRING) {
        size_t length;
        const char *text = lua_tolstring(L, index, &length);
        return hash_bytes(type, text, length);
    }

    const StructHandle *handle = plait_lua_to_struct(L, index);
    if (handle) return hash_bytes(handle->layout->type_id, handle->bytes, handle->layout->size);

    float parts[4] = {0};
    const VectorKind kind = plait_lua_to_vector(L, index, parts);
    if (kind) return hash_bytes(kind, parts, sizeof parts);
    return mix_hash(type, (uintptr_t)lua_topointer(L, index));
}

/* hash_value(value, seed) */
static int hash_value(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)mix_hash((uint64_t)lua_tointeger(L, 2), hash_at(L, 1)));
    return 1;
}

static bool is_object(lua_State *L, int index) {
    const int type = lua_type(L, index);
    return type == LUA_TTABLE || type == LUA_TFUNCTION;
}

/* hash_entries(table): a hash of the entries that hold no table or function, and whether there are others. */
static int hash_entries(lua_State *L) {
    enum { TABLE = 1, KEY, VALUE };
    uint64_t sum = 0;
    bool holds_objects = false;
    luaL_checktype(L, TABLE, LUA_TTABLE);
    lua_settop(L, TABLE);
    lua_pushnil(L);
    while (lua_next(L, TABLE)) {
        if (is_object(L, KEY) || is_object(L, VALUE))
            holds_objects = true;
        else
            sum += mix_hash(hash_at(L, KEY), hash_at(L, VALUE));
        lua_settop(L, KEY);
    }
    lua_pushinteger(L, (lua_Integer)sum);
    lua_pushboolean(L, holds_objects);
    return 2;
}
