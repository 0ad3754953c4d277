/* Shallow copies of tables, and how a table has come to differ from its copy. Every run of a file does both
 * to the globals. */

static bool is_nan(lua_State *L, int index) {
    return lua_type(L, index) == LUA_TNUMBER && isnan(lua_tonumber(L, index));
}

/* Here 1 is not 1.0, and NaN is NaN. */
static bool are_identical(lua_State *L, int a, int b) {
    if (lua_rawequal(L, a, b)) return lua_isinteger(L, a) == lua_isinteger(L, b);
    return is_nan(L, a) && is_nan(L, b);
}

/* The stack of changed_keys. */
enum { FIRST_TABLE = 1, SECOND_TABLE, CHANGED_KEYS, COMPARED_KEY };

/* Adds the key on top to the set if the two tables differ there, and leaves it on top. */
static void compare_at_key(lua_State *L) {
    for (int table = FIRST_TABLE; table <= SECOND_TABLE; table++) {
        lua_pushvalue(L, COMPARED_KEY);
        lua_rawget(L, table);
    }
    if (!are_identical(L, -1, -2)) {
        if (lua_isnil(L, CHANGED_KEYS)) {
            lua_newtable(L);
            lua_replace(L, CHANGED_KEYS);
        }
        lua_pushvalue(L, COMPARED_KEY);
        lua_pushboolean(L, true);
        lua_rawset(L, CHANGED_KEYS);
    }
    lua_settop(L, COMPARED_KEY);
}

#ifdef PLAIT_BUNDLED

static bool are_same_slots(const TValue *a, const TValue *b) {
    if (isempty(a) || isempty(b)) return isempty(a) && isempty(b);
    return rawtt(a) == rawtt(b) && luaV_rawequalobj(a, b);
}

static void compare_at_node(lua_State *L, const Node *node) {
    if (isempty(gval(node))) return;
    getnodekey(L, s2v(L->top.p), node);
    api_incr_top(L);
    compare_at_key(L);
    lua_settop(L, CHANGED_KEYS);
}

static bool are_same_nodes(lua_State *L, const Node *a, const Node *b) {
    if (!are_same_slots(gval(a), gval(b))) return false;
    if (isempty(gval(a))) return true;
    TValue first_key, second_key;
    getnodekey(L, &first_key, a);
    getnodekey(L, &second_key, b);
    return are_same_slots(&first_key, &second_key);
}

/* A table and its copy have their entries in the same places, until one grows. Returns whether that is still
 * so. A finalizer may run whenever a key is added to the set, so it is asked again at each step. */
static bool compare_in_place(lua_State *L) {
    const Table *a = hvalue(index2value(L, FIRST_TABLE)), *b = hvalue(index2value(L, SECOND_TABLE));
    for (unsigned i = 0;; i++) {
        if (luaH_realasize(a) != luaH_realasize(b)) return false;
        if (i >= luaH_realasize(a)) break;
        if (are_same_slots(&a->array[i], &b->array[i])) continue;
        lua_pushinteger(L, (lua_Integer)i + 1);
        compare_at_key(L);
        lua_settop(L, CHANGED_KEYS);
    }
    for (int i = 0;; i++) {
        if (sizenode(a) != sizenode(b)) return false;
        if (i >= sizenode(a)) return true;
        if (are_same_nodes(L, gnode(a, i), gnode(b, i))) continue;
        compare_at_node(L, gnode(a, i));
        if (i < sizenode(b)) compare_at_node(L, gnode(b, i));
    }
}

#endif

/* changed_keys(table, other): the set of the keys under which the two differ, or nil if there are none. */
static int changed_keys(lua_State *L) {
    luaL_checktype(L, FIRST_TABLE, LUA_TTABLE);
    luaL_checktype(L, SECOND_TABLE, LUA_TTABLE);
    lua_settop(L, SECOND_TABLE);
    lua_pushnil(L);
#ifdef PLAIT_BUNDLED
    /* That finds the keys in the order of their nodes, which depends on addresses. */
    if (!plait_is_deterministic(L) && compare_in_place(L)) return 1;
#endif
    for (int table = FIRST_TABLE; table <= SECOND_TABLE; table++) {
        lua_pushnil(L);
        while (lua_next(L, table)) {
            lua_settop(L, COMPARED_KEY);
            compare_at_key(L);
        }
    }
    return 1;
}

/* The argument of copy_entries. */
enum { ORIGINAL_TABLE = 1 };

typedef struct {
    lua_Integer count;
    bool holds_objects;
} TableSurvey;

#ifdef PLAIT_BUNDLED

static bool is_object_type(int type) {
    return type == LUA_TTABLE || type == LUA_TFUNCTION;
}

/* Stops once it has counted more than `most`. */
static TableSurvey survey_table(lua_State *L, lua_Integer most) {
    const Table *table = hvalue(index2value(L, ORIGINAL_TABLE));
    const unsigned array_size = luaH_realasize(table);
    TableSurvey survey = {0, false};
    for (unsigned i = 0; i < array_size && survey.count <= most; i++) {
        survey.count += !isempty(&table->array[i]);
        survey.holds_objects |= is_object_type(ttype(&table->array[i]));
    }
    for (int i = 0; i < sizenode(table) && survey.count <= most; i++) {
        const Node *node = gnode(table, i);
        if (isempty(gval(node))) continue;
        survey.count++;
        survey.holds_objects |= is_object_type(ttype(gval(node))) || is_object_type(novariant(keytt(node)));
    }
    return survey;
}

/* Nodes are linked by offsets, so a table's memory can be copied as it is. */
static void push_copy_of_table(lua_State *L) {
    lua_newtable(L);
    const Table *table = hvalue(index2value(L, ORIGINAL_TABLE));
    Table *copy = hvalue(index2value(L, -1));
    const unsigned array_size = luaH_realasize(table);
    luaH_resize(L, copy, array_size, allocsizenode(table));

    if (array_size > 0) memcpy(copy->array, table->array, array_size * sizeof(TValue));
    if (!isdummy(table)) {
        memcpy(copy->node, table->node, plait_hash_part_bytes(L, (size_t)sizenode(table)));
        copy->lastfree = copy->node + (table->lastfree - table->node);
    }
    invalidateTMcache(copy);
    if (isblack(copy)) luaC_barrierback_(L, obj2gco(copy));
}

#else

static TableSurvey survey_table(lua_State *L, lua_Integer most) {
    TableSurvey survey = {0, false};
    lua_pushnil(L);
    while (survey.count <= most && lua_next(L, ORIGINAL_TABLE)) {
        survey.count++;
        survey.holds_objects |= is_object(L, -1) || is_object(L, -2);
        lua_pop(L, 1);
    }
    lua_settop(L, ORIGINAL_TABLE);
    return survey;
}

static void push_copy_of_table(lua_State *L) {
    enum { COPY = ORIGINAL_TABLE + 1, KEY };
    lua_newtable(L);
    lua_pushnil(L);
    while (lua_next(L, ORIGINAL_TABLE)) {
        lua_pushvalue(L, KEY);
        lua_insert(L, -2);
        lua_rawset(L, COPY);
    }
}

#endif

/* copy_entries(table, most): gives a shallow copy with no metatable, the number of its entries, and whether
 * any key or value is a table or a function. Gives nothing for a table with more than `most`, if that is
 * given. */
static int copy_entries(lua_State *L) {
    const lua_Integer most = luaL_optinteger(L, 2, LUA_MAXINTEGER);
    luaL_checktype(L, ORIGINAL_TABLE, LUA_TTABLE);
    lua_settop(L, ORIGINAL_TABLE);
    const TableSurvey survey = survey_table(L, most);
    if (survey.count > most) return 0;

    push_copy_of_table(L);
    lua_pushinteger(L, survey.count);
    lua_pushboolean(L, survey.holds_objects);
    return 3;
}
