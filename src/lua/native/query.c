/* The loop of plait.each, which makes no garbage.
 *
 * A script may keep a component that it is given, so one userdata cannot stand for each entity in turn.
 * Instead, that of each entity is kept for the next query. A loop that ends gives its list back to a pool. */

enum { MOST_QUERIED = 8, MOST_SPARE_QUERIES = 8 };

/* Its user values are the tables of kept handles, one for each component. */
typedef struct {
    const char *mark;
    ComponentLayout *components[MOST_QUERIED];
    int component_count;
    bool is_spare;
    size_t capacity;
    size_t count;
    size_t next;
    plait_entity entities[];
} Query;

/* Also the registry's key of the queries' metatable, whose items are the pool. */
static char query_mark;

/* Pushes a component's kept handles, by entity. */
static void push_kept_handles(lua_State *L, const ComponentLayout *layout) {
    const void *key = &layout->kept_count;
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, key) != LUA_TNIL) return;
    lua_pop(L, 1);
    lua_newtable(L);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, key);
}

/* Takes those whose entities have lost the component out of the table on top. Doing so only once their number
 * has doubled keeps the cost linear. */
static void drop_stale_handles(lua_State *L, ComponentLayout *layout) {
    if (layout->kept_count <= 2 * layout->checked_count) return;
    layout->kept_count = 0;
    lua_pushnil(L);
    while (lua_next(L, -2)) {
        const bool is_stale = !locate_component(lua_touserdata(L, -1));
        lua_pop(L, 1);
        if (is_stale) {
            lua_pushnil(L);
            lua_rawseti(L, -3, lua_tointeger(L, -2));
        } else {
            layout->kept_count++;
        }
    }
    layout->checked_count = layout->kept_count;
}

/* The query is argument 1. */
static void push_kept_handle(lua_State *L, const Query *query, int position, plait_entity entity) {
    lua_getiuservalue(L, 1, position + 1);
    if (lua_rawgeti(L, -1, (lua_Integer)entity) == LUA_TNIL) {
        ComponentLayout *layout = query->components[position];
        lua_pop(L, 1);
        plait_lua_new_component(L, layout, entity);
        lua_pushvalue(L, -1);
        lua_rawseti(L, -3, (lua_Integer)entity);
        layout->kept_count++;
    }
    lua_replace(L, -2);
}

static bool has_components(const Query *query, plait_entity entity) {
    for (int i = 0; i < query->component_count; i++) {
        if (!query->components[i]->locate(entity, query->components[i]->user)) return false;
    }
    return true;
}

static Query *check_query(lua_State *L) {
    Query *query = to_handle(L, 1, &query_mark);
    luaL_argexpected(L, query, 1, "query");
    return query;
}

static int next_row(lua_State *L) {
    Query *query = check_query(L);
    while (query->next < query->count) {
        const plait_entity entity = query->entities[query->next++];
        if (!has_components(query, entity)) continue;

        const int component_count = query->component_count;
        lua_pushinteger(L, (lua_Integer)entity);
        for (int i = 0; i < component_count; i++) {
            push_kept_handle(L, query, i, entity);
        }
        return 1 + component_count;
    }
    return 0;
}

static int close_query(lua_State *L) {
    Query *query = check_query(L);
    query->count = 0;
    lua_getmetatable(L, 1);
    const lua_Integer spare_count = (lua_Integer)lua_rawlen(L, -1);
    if (query->is_spare || spare_count >= MOST_SPARE_QUERIES) return 0;

    lua_pushvalue(L, 1);
    lua_rawseti(L, -2, spare_count + 1);
    query->is_spare = true;
    return 0;
}

void plait_lua_open_queries(lua_State *L) {
    lua_createtable(L, MOST_SPARE_QUERIES, 3);
    lua_pushcfunction(L, close_query);
    lua_setfield(L, -2, "__close");
    lua_pushliteral(L, "query");
    lua_setfield(L, -2, "__name");
    lua_pushboolean(L, false);
    lua_setfield(L, -2, "__metatable");
    lua_rawsetp(L, LUA_REGISTRYINDEX, &query_mark);
}

/* Takes the last spare query out of the pool, and pushes it; or pushes nil. */
static Query *push_spare_query(lua_State *L) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &query_mark);
    const lua_Integer last = (lua_Integer)lua_rawlen(L, -1);
    if (lua_rawgeti(L, -1, last) != LUA_TNIL) {
        lua_pushnil(L);
        lua_rawseti(L, -3, last);
    }
    lua_remove(L, -2);
    return lua_touserdata(L, -1);
}

static Query *push_query_with_room(lua_State *L, size_t count) {
    Query *query = push_spare_query(L);
    if (query && query->capacity >= count) return query;

    lua_pop(L, 1);
    const size_t capacity = count + count / 2;
    query = lua_newuserdatauv(L, sizeof *query + capacity * sizeof(plait_entity), MOST_QUERIED);
    *query = (Query){.mark = &query_mark, .capacity = capacity};
    set_metatable_of_layout(L, &query_mark);
    return query;
}

/* Pushes the four values of a generic `for`. */
void plait_lua_push_query(lua_State *L, ComponentLayout *const *components, int component_count,
                          const plait_entity *entities, size_t count) {
    lua_pushcfunction(L, next_row);
    Query *query = push_query_with_room(L, count);
    for (int i = 0; i < component_count; i++) {
        query->components[i] = components[i];
        push_kept_handles(L, components[i]);
        drop_stale_handles(L, components[i]);
        lua_setiuservalue(L, -2, i + 1);
    }

    if (count > 0) memcpy(query->entities, entities, count * sizeof *entities);
    query->component_count = component_count;
    query->is_spare = false;
    query->count = count;
    query->next = 0;
    lua_pushnil(L);
    lua_pushvalue(L, -2);
}
