/* The engine's calls of instances: one method, a script's roster, or a list.
 *
 * Each of the three is one protected call, which leaves the message handler on the stack and returns Lua's
 * status. Rust has made room for sixteen values. */

typedef struct {
    const plait_value *values;
    size_t count;
} Arguments;

/* These two are in src/runtime/language/calls.rs and src/runtime/execution/progress.rs. */

typedef struct {
    uint32_t slot;
    uint32_t method;
    uint64_t function;
    Arguments args;
} ListedCall;

typedef struct {
    uint32_t next;
    uint32_t end;
    uint32_t slot;
} Progress;

#define NO_METHOD UINT32_MAX

typedef struct {
    /* The instances' slots. A script may set ROSTER_SKIP on any of them while the loop runs. */
    const volatile uint32_t *roster;
    size_t count;
    /* After an error, this is past the instance that raised it. */
    size_t next;
    uint32_t method;
    Arguments args;
    bool calls_any_value;
} RosterBatch;

#define ROSTER_SKIP 0x80000000u

/* Pushes an argument that has `position` others between it and its function. */
static ALWAYS_INLINE void push_argument(lua_State *L, const NativeState *state, const plait_value *value,
                                        size_t position) {
    if (value->type == PLAIT_FLOAT) {
        push_float(L, value);
        return;
    }
#ifdef PLAIT_BUNDLED
    StructLayout *layout = value->type == PLAIT_STRUCT ? layout_of_struct(state, value) : NULL;
    if (layout && plait_can_lend_parameter(s2v(L->top.p - position - 1), position)) {
        lend_struct(L, layout, pointer_in(value), L->top.p);
        return;
    }
#else
    (void)position;
#endif
    push_any_value(L, state, value);
}

/* Calls the function that is below the top `pushed` values, with those and the arguments. */
static ALWAYS_INLINE void call_with(lua_State *L, const NativeState *state, size_t pushed, Arguments args,
                                    int result_count) {
    enum { ARGUMENTS_WITH_ROOM = 6, ROOM_FOR_PUSHING = 4 };
    if (args.count > ARGUMENTS_WITH_ROOM) {
        const int count = args.count < INT_MAX / 2 ? (int)args.count : INT_MAX / 2;
        luaL_checkstack(L, count + ROOM_FOR_PUSHING, "too many arguments");
    }

    for (size_t i = 0; i < args.count; i++) {
        push_argument(L, state, &args.values[i], pushed + i);
    }
#ifdef PLAIT_BUNDLED
    luaD_callnoyield(L, L->top.p - (1 + pushed + args.count), result_count);
    adjustresults(L, result_count);
#else
    lua_call(L, (int)(pushed + args.count), result_count);
#endif
}

static void run_roster(lua_State *L, void *data) {
    RosterBatch *batch = data;
    NativeState *state = plait_state(L);
    const Arguments args = batch->args;
    /* This puts the name in the table of names, if it is not there yet. */
    push_method_name(L, batch->method);
    lua_pop(L, 1);
    Method method = method_of(state, batch->method);
    method.is_any_value = batch->calls_any_value;

    while (batch->next < batch->count) {
        const uint32_t slot = batch->roster[batch->next];
        batch->next++;
        if (slot & ROSTER_SKIP) continue;

        *state->instance = slot;
        if (push_method(L, state, slot, method)) call_with(L, state, 1, args, 0);
        if (state->fault) raise_fault(L);
    }
}

int plait_lua_run_roster(lua_State *L, RosterBatch *batch) {
    return protect_with_handler(L, run_roster, batch);
}

typedef struct {
    const ListedCall *calls;
    volatile Progress *progress;
} CallList;

static inline void push_function(lua_State *L, const NativeState *state, uint64_t token) {
#ifdef PLAIT_BUNDLED
    setobj2s(L, L->top.p, find_entry(state, TABLE_FUNCTIONS, token));
    api_incr_top(L);
#else
    (void)state;
    push_entry(L, TABLE_FUNCTIONS, token);
#endif
}

static void run_list(lua_State *L, void *data) {
    const CallList list = *(const CallList *)data;
    const NativeState *state = plait_state(L);
    for (uint32_t next = list.progress->next; next < list.progress->end; next++) {
        const ListedCall *call = &list.calls[next];
        list.progress->next = next + 1;
        list.progress->slot = call->slot;

        const bool is_method = call->method != NO_METHOD;
        if (!is_method) push_function(L, state, call->function);
        if (!is_method || push_method(L, state, call->slot, method_of(state, call->method))) {
            call_with(L, state, is_method, call->args, 0);
        }
        if (state->fault) raise_fault(L);
    }
}

int plait_lua_run_list(lua_State *L, const ListedCall *calls, Progress *progress) {
    CallList list = {calls, progress};
    return protect_with_handler(L, run_list, &list);
}

static void find_method(lua_State *L, void *data) {
    const ListedCall *call = data;
    const NativeState *state = plait_state(L);
    push_method(L, state, call->slot, method_of(state, call->method));
}

/* Pushes the method and the instance, if it has one. */
int plait_lua_find_method(lua_State *L, const ListedCall *call) {
    return protect_with_handler(L, find_method, (void *)call);
}

static void call_method(lua_State *L, void *data) {
    const ListedCall *call = data;
    const NativeState *state = plait_state(L);
    if (!push_method(L, state, call->slot, method_of(state, call->method))) return;

    lua_pushvalue(L, -1);
    lua_copy(L, -3, -2);
    call_with(L, state, 1, call->args, LUA_MULTRET);
}

/* If the instance has the method, pushes that and then its results. */
int plait_lua_call_method(lua_State *L, const ListedCall *call) {
    return protect_with_handler(L, call_method, (void *)call);
}
