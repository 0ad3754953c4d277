/* Lua's values as src/lua/worlds/ reads and makes them: by address, with no stack.
 *
 * That is safe only while the collector is paused, which it is for the whole of a save or a load. */

/* src/lua/ffi/worlds.rs mirrors the types and the numbers of this file and of those that follow it. */
typedef struct {
    uint64_t bits;
    uint32_t z;
    uint32_t tag;
} RawValue;

_Static_assert(LUA_VNIL == 0 && LUA_VFALSE == 1 && LUA_VTRUE == 17 && LUA_VNUMINT == 3 && LUA_VNUMFLT == 19 &&
                   LUA_VLIGHTUSERDATA == 2 && PLAIT_VCURSOR == 18 && PLAIT_VVEC2 == 34 && PLAIT_VVEC3 == 50 &&
                   ctb(LUA_VSHRSTR) == 68 && ctb(LUA_VLNGSTR) == 84 && ctb(LUA_VTABLE) == 69 &&
                   ctb(LUA_VLCL) == 70 && LUA_VLCF == 22 && ctb(LUA_VCCL) == 102 &&
                   ctb(LUA_VUSERDATA) == 71 && ctb(LUA_VTHREAD) == 72,
               "Rust has the same tags");

/* What a value does not use is zero, so two values are the same if their bytes are. */
static inline RawValue raw_value_of(const TValue *value) {
    if (ttisnil(value)) return (RawValue){0, 0, LUA_VNIL};
    if (ttisboolean(value)) return (RawValue){0, 0, rawtt(value)};
    return (RawValue){(uint64_t)value->value_.i, plait_is_vector(value) ? value->z_ : 0, rawtt(value)};
}

static inline RawValue raw_object(const void *object) {
    if (!object) return (RawValue){0, 0, LUA_VNIL};
    return (RawValue){(uintptr_t)object, 0, ctb(((const GCObject *)object)->tt)};
}

static inline void *object_of(RawValue value) {
    return (void *)(uintptr_t)value.bits;
}

static inline void store_raw_value(TValue *place, RawValue value) {
    place->value_.i = (lua_Integer)value.bits;
    place->z_ = value.z;
    settt_(place, (lu_byte)value.tag);
}

RawValue plait_lua_raw_value(lua_State *L, int index) {
    return raw_value_of(index2value(L, index));
}

void plait_lua_push_raw_value(lua_State *L, RawValue value) {
    store_raw_value(s2v(L->top.p), value);
    api_incr_top(L);
}

const char *plait_lua_raw_bytes(const TString *string, size_t *length) {
    *length = tsslen(string);
    return getstr(string);
}

/* --- The collector --- */

typedef struct {
    int64_t debt;
    size_t bytes;
    uint8_t reasons;
    uint8_t has_no_emergencies;
} CollectorState;

CollectorState plait_lua_pause_collector(lua_State *L) {
    global_State *global = G(L);
    const CollectorState before = {global->GCdebt, gettotalbytes(global), global->gcstp, global->gcstopem};
    global->gcstp |= GCSTPGC;
    global->gcstopem = 1;
    return before;
}

/* A paused collector forgives its debt, so what was allocated meanwhile is added again. */
void plait_lua_resume_collector(lua_State *L, const CollectorState *before) {
    global_State *global = G(L);
    global->gcstp = before->reasons;
    global->gcstopem = before->has_no_emergencies;
    luaE_setdebt(global, (l_mem)before->debt + (l_mem)(gettotalbytes(global) - before->bytes));
}

/* No table that there is now will be finalized, unless it is given a metatable again. */
void plait_lua_cancel_finalizers(lua_State *L) {
    GCObject *const lists[] = {G(L)->finobj, G(L)->tobefnz};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        for (GCObject *object = lists[i]; object; object = object->next) {
            if (object->tt == LUA_VTABLE) gco2t(object)->metatable = NULL;
        }
    }
}

/* --- Tables --- */

typedef struct {
    RawValue metatable;
    size_t most_entries;
    /* In a deterministic runtime the size of its array part, and in any other its length. */
    uint64_t shape;
    bool has_weak_keys;
    bool has_weak_values;
    bool will_be_finalized;
} TableFacts;

TableFacts plait_lua_table_facts(lua_State *L, Table *table) {
    /* Taking a length leaves a hint behind, which can change the next one. */
    Table scratch = *table;
    TableFacts facts = {
        .metatable = raw_object(table->metatable),
        .most_entries = luaH_realasize(table) + (size_t)allocsizenode(table),
        .shape = plait_is_deterministic(L) ? table->alimit : luaH_getn(&scratch),
        .will_be_finalized = tofinalize(table),
    };

    const TValue *mode = gfasttm(G(L), table->metatable, TM_MODE);
    if (mode && ttisshrstring(mode)) {
        facts.has_weak_keys = strchr(getstr(tsvalue(mode)), 'k') != NULL;
        facts.has_weak_values = strchr(getstr(tsvalue(mode)), 'v') != NULL;
    }
    return facts;
}

/* Writes each key that follows `last` and then its value, and returns the number of such pairs. It raises an
 * error if `last` is no key. */
size_t plait_lua_read_entries(lua_State *L, Table *table, RawValue last, RawValue *out) {
    size_t count = 0;
    plait_lua_push_raw_value(L, raw_object(table));
    plait_lua_push_raw_value(L, last);
    while (lua_next(L, -2)) {
        out[2 * count] = raw_value_of(s2v(L->top.p - 2));
        out[2 * count + 1] = raw_value_of(s2v(L->top.p - 1));
        count++;
        L->top.p--;
    }
    L->top.p--;
    return count;
}

RawValue plait_lua_look_up(Table *table, RawValue key) {
    TValue wanted;
    store_raw_value(&wanted, key);
    return raw_value_of(luaH_get(table, &wanted));
}

/* `finalizing` is NULL, or else any metatable that has a `__gc`. Lua marks a table for that quickly only
 * while it is the newest object. */
RawValue plait_lua_new_table(lua_State *L, int shape, int other_count, Table *finalizing) {
    lua_createtable(L, shape, other_count);
    Table *table = hvalue(s2v(L->top.p - 1));
    if (finalizing) luaC_checkfinalizer(L, obj2gco(table), finalizing);
    L->top.p--;
    return raw_object(table);
}

void plait_lua_put(lua_State *L, Table *table, RawValue key, RawValue value) {
    plait_lua_push_raw_value(L, raw_object(table));
    plait_lua_push_raw_value(L, key);
    plait_lua_push_raw_value(L, value);
    plait_lua_fill_table(L, -3);
    L->top.p--;
}

/* Unlike lua_setmetatable, it marks nothing to be finalized. */
void plait_lua_put_metatable(lua_State *L, Table *table, Table *metatable) {
    table->metatable = metatable;
    luaC_objbarrier(L, table, metatable);
}

/* clear(table), for the prelude. */
int plait_lua_clear_table(lua_State *L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    plait_lua_reshape_table(L, 1, 0);
    return 0;
}

/* --- The state of math.random --- */

enum { RANDOM_WORDS = 4 };
_Static_assert(sizeof(RanState) == RANDOM_WORDS * sizeof(uint64_t), "the state is four words");

/* Takes math.randomseed. */
void *plait_lua_random_state(const CClosure *seed) {
    return getudatamem(uvalue(&seed->upvalue[0]));
}

/* --- Queries --- */

typedef struct {
    ComponentLayout *const *components;
    size_t component_count;
    const plait_entity *entities;
    size_t count;
} QueryFacts;

/* Returns whether the value is a query. The entities are those that it has yet to give. */
bool plait_lua_query_facts(lua_State *L, int index, QueryFacts *facts) {
    const Query *query = to_handle(L, index, &query_mark);
    if (!query) return false;
    const size_t next = query->next < query->count ? query->next : query->count;
    *facts = (QueryFacts){query->components, (size_t)query->component_count, query->entities + next,
                          query->count - next};
    return true;
}

int plait_lua_push_query_step(lua_State *L) {
    lua_pushcfunction(L, next_row);
    return 1;
}

/* Whether queries give this very userdata for its entity. The value is a component. */
bool plait_lua_is_kept_component(lua_State *L, int index) {
    const ComponentHandle *component = plait_lua_to_component(L, index);
    bool is_kept = false;
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &component->layout->kept_count) == LUA_TTABLE) {
        lua_rawgeti(L, -1, (lua_Integer)component->entity);
        is_kept = lua_touserdata(L, -1) == component;
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
    return is_kept;
}

/* Pops a component, and makes that so. */
void plait_lua_keep_component(lua_State *L) {
    const ComponentHandle *component = plait_lua_to_component(L, -1);
    push_kept_handles(L, component->layout);
    if (lua_rawgeti(L, -1, (lua_Integer)component->entity) == LUA_TNIL) {
        ((ComponentLayout *)component->layout)->kept_count++;
    }
    lua_pushvalue(L, -3);
    lua_rawseti(L, -3, (lua_Integer)component->entity);
    lua_pop(L, 3);
}
