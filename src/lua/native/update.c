/* The loop over a script's instances in a frame. */

typedef struct {
    /* The instances' slots. A script may set ROSTER_SKIP on any of them while the loop runs. */
    const volatile uint32_t *roster;
    size_t count;
    size_t next;
    double dt;
} UpdateBatch;

#define ROSTER_SKIP 0x80000000u

/* The arguments of plait_lua_update, by their index. */
enum { BATCH_ARGUMENT = 1, INSTANCES_ARGUMENT, METHOD_NAME_ARGUMENT };

static inline lua_Integer instance_key(uint32_t slot) {
    return (lua_Integer)slot + 1;
}

/* Calls the method if the instance or its own class has it, and returns whether it did. */
static inline bool update_on_fast_path(lua_State *L, uint32_t slot, double dt) {
#ifdef PLAIT_BUNDLED
    /* The last two arguments are on top of the stack. */
    const StkId call = L->top.p;
    Table *instances = hvalue(s2v(call - 2));
    TString *name = tsvalue(s2v(call - 1));
    const TValue *self = luaH_getint(instances, instance_key(slot));
    if (!ttistable(self)) return false;

    const TValue *method = luaH_getshortstr(hvalue(self), name);
    if (isempty(method)) {
        const TValue *class = fasttm(L, hvalue(self)->metatable, TM_INDEX);
        if (class && ttistable(class)) method = luaH_getshortstr(hvalue(class), name);
    }
    if (!ttisLclosure(method)) return false;

    setobj2s(L, call, method);
    setobj2s(L, call + 1, self);
    setfltvalue(s2v(call + 2), dt);
    L->top.p = call + 3;
    luaD_callnoyield(L, call, 0);
    return true;
#else
    (void)L;
    (void)slot;
    (void)dt;
    return false;
#endif
}

/* Finds the method as indexing in Lua would. An instance may have switched it off with `false`. */
static void update_on_slow_path(lua_State *L, uint32_t slot, double dt) {
    lua_rawgeti(L, INSTANCES_ARGUMENT, instance_key(slot));
    if (lua_istable(L, -1)) {
        lua_pushvalue(L, METHOD_NAME_ARGUMENT);
        lua_gettable(L, -2);
        if (lua_toboolean(L, -1)) {
            lua_insert(L, -2);
            lua_pushnumber(L, dt);
            lua_call(L, 2, 0);
        }
    }
    lua_settop(L, METHOD_NAME_ARGUMENT);
}

/* update(batch, instances, "OnUpdate"). After an error, `next` is past the instance that raised it. */
int plait_lua_update(lua_State *L) {
    UpdateBatch *batch = lua_touserdata(L, BATCH_ARGUMENT);
    NativeState *state = plait_state(L);
    while (batch->next < batch->count) {
        const uint32_t slot = batch->roster[batch->next];
        batch->next++;
        if (slot & ROSTER_SKIP) continue;

        *state->instance = slot;
        const bool is_done = update_on_fast_path(L, slot, batch->dt);
        if (!is_done) update_on_slow_path(L, slot, batch->dt);
        if (state->fault) raise_fault(L);
    }
    return 0;
}
