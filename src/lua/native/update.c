/* The loop over a script's instances in a frame. */

typedef struct {
    const volatile uint32_t *roster; /* slots; a script may set SKIP on any of them meanwhile */
    size_t count, next;
    double dt;
} Batch;

#define SKIP 0x80000000u
enum { INSTANCES = -2, METHOD_NAME = -1 };

/* Calls the method if the instance or its own class has it, and returns whether it did. */
static inline int update_directly(lua_State *L, uint32_t slot, double dt) {
#ifdef PLAIT_BUNDLED
    const StkId call = L->top.p;
    TString *name = tsvalue(s2v(call + METHOD_NAME));
    const TValue *self = luaH_getint(hvalue(s2v(call + INSTANCES)), (lua_Integer)slot + 1);
    if (!ttistable(self)) return 0;
    const TValue *method = luaH_getshortstr(hvalue(self), name);
    if (isempty(method)) {
        const TValue *class = fasttm(L, hvalue(self)->metatable, TM_INDEX);
        if (class && ttistable(class)) method = luaH_getshortstr(hvalue(class), name);
    }
    if (!ttisLclosure(method)) return 0;
    setobj2s(L, call, method);
    setobj2s(L, call + 1, self);
    setfltvalue(s2v(call + 2), dt);
    L->top.p = call + 3;
    luaD_callnoyield(L, call, 0);
    return 1;
#else
    (void)L, (void)slot, (void)dt;
    return 0;
#endif
}

/* update(batch, instances, "OnUpdate"). After an error, the batch's `next` is past the instance that raised
 * it. */
int plait_lua_update(lua_State *L) {
    Batch *batch = lua_touserdata(L, 1);
    PlaitState *state = plait_state(L);
    const int top = lua_gettop(L);
    while (batch->next < batch->count) {
        const uint32_t slot = batch->roster[batch->next++];
        if (slot & SKIP) continue;
        *state->instance = slot;
        if (!update_directly(L, slot, batch->dt)) {
            if (lua_rawgeti(L, top - 1, (lua_Integer)slot + 1) == LUA_TTABLE) {
                lua_pushvalue(L, top);
                if (lua_gettable(L, -2) != LUA_TNIL && lua_toboolean(L, -1)) {
                    lua_insert(L, -2);
                    lua_pushnumber(L, batch->dt);
                    lua_call(L, 2, 0);
                }
            }
            lua_settop(L, top);
        }
        if (state->fault) raise_fault(L);
    }
    return 0;
}
