/* A state under the time and memory limits: its allocator, its polls, and the faults that they raise. */

static void count_toward_sample(NativeState *state, const void *block, size_t size) {
    if (size < state->until_sample) {
        state->until_sample -= size;
    } else {
        state->sample_block(state, block, size);
    }
}

/* Filling a large block takes time, which a task's slice should see.
 *
 * A string or a userdata is made exactly when the script asks for it, so it costs fuel. When a stack, a hash
 * part or the table of strings is resized depends on the collector and on addresses, so those cost none. They
 * raise the alarm now and then, which makes a timed slice look at the clock. */
static void charge_for_large_block(NativeState *state, bool costs_fuel, size_t size) {
    enum { BYTES_PER_FUEL = 16, BYTES_PER_ALARM = 32 << 10 };
    if (costs_fuel) {
        *state->fuel -= (int64_t)(size / BYTES_PER_FUEL);
        return;
    }
    state->unmetered_bytes += size;
    if (state->unmetered_bytes >= BYTES_PER_ALARM) {
        state->unmetered_bytes = 0;
        *state->alarm = 1;
    }
}

/* A lua_Alloc. For a new block, Lua passes the type of the object in place of the old size. */
static void *allocate(void *user, void *block, size_t old_size_or_type, size_t size) {
    enum { LARGE_BLOCK = 1024 };
    NativeState *state = user;
    const size_t old_size = block ? old_size_or_type : 0;
    if (size == 0) {
        if (!block) return NULL;
        state->memory_used -= old_size;
        if (state->has_samples) state->forget_block(state, block);
        free_block(state->arena, block, old_size);
        return NULL;
    }

    const size_t others = state->memory_used - old_size;
    if (size > old_size && (size > state->memory_limit || others > state->memory_limit - size)) return NULL;
    if (size >= LARGE_BLOCK) {
        const size_t type = block ? LUA_TNIL : old_size_or_type;
        /* Some userdata come from pools, which a saved world does not have. */
        const bool costs_fuel = type == LUA_TSTRING || (type == LUA_TUSERDATA && !state->is_deterministic);
        charge_for_large_block(state, costs_fuel, size);
    }

    if (state->has_samples && block) state->forget_block(state, block);
    block = block ? resize_block(state->arena, block, old_size, size) : new_block(state->arena, size);
    if (!block) return NULL;

    state->memory_used = others + size;
    if (state->memory_used > state->sample_above) count_toward_sample(state, block, size);
    return block;
}

/* The first fault stands. The alarm keeps any __close handler from getting far. */
static void plait_set_fault(lua_State *L, LimitFault fault) {
    NativeState *state = plait_state(L);
    if (!state->fault) {
        state->fault = fault;
        state->note_fault(state, L);
    }
    *state->alarm = 1;
}

/* Unwinds as a memory error does, since Lua calls no message handler for those. */
static int raise_fault(lua_State *L) {
    *plait_state(L)->alarm = 1;
#ifdef PLAIT_BUNDLED
    luaD_throw(L, LUA_ERRMEM);
#else
    plait_report_fault(L);
    lua_pushliteral(L, "not enough memory");
    return lua_error(L);
#endif
}

/* Call this wherever an error may have been caught, with the status of the call. */
static void rethrow_fault(lua_State *L, int status) {
    if (status == LUA_ERRMEM) plait_set_fault(L, FAULT_MEMORY);
    if (plait_state(L)->fault) raise_fault(L);
}

/* Polls the runtime. Raises a timeout, and returns whether the caller must yield.
 *
 * A task whose slice is over where it cannot yield is overdue. It keeps the alarm raised, so that it yields
 * at its first chance. Until then only a few of its polls go on to the runtime, which reads the clock. If the
 * time limit is counted in fuel they all do, so that it is met at the same place in every run. */
static bool poll_runtime(lua_State *L, bool can_yield) {
    enum { OVERDUE_POLLS_PER_CLOCK = 1024 };
    NativeState *state = plait_state(L);
    if (*state->after_host_call & SAMPLE_IS_DUE) state->take_sample(state, state->is_poll_of_call);
    state->is_poll_of_call = false;

    if (!state->fault && (state->is_deterministic || state->overdue_polls % OVERDUE_POLLS_PER_CLOCK == 0)) {
        const PollAnswer answer = state->poll(state);
        if (answer == POLL_ANSWER_CONTINUE) return false;
        if (answer == POLL_ANSWER_TIMEOUT) plait_set_fault(L, FAULT_TIMEOUT);
    }
    if (state->fault) raise_fault(L);

    if (can_yield && L == state->suspendable && lua_isyieldable(L)) {
        state->suspension = SUSPENSION_PREEMPTED;
        return true;
    }
    state->overdue_polls++;
    *state->alarm = 1;
    return false;
}

#ifndef PLAIT_BUNDLED
/* A stock Lua spends fuel in a count hook, which its coroutines inherit. */
enum { INSTRUCTIONS_PER_FUEL = 4 };

static void stock_hook(lua_State *L, lua_Debug *event) {
    NativeState *state = plait_state(L);
    if (event->event == LUA_HOOKLINE) {
        const int line = event->currentline;
        if (!may_stop_between(state, line, line)) return;
        lua_getinfo(L, "S", event);
        if (event->source[0] == '@') state->reach_line(state, event->source + 1, line);
        return;
    }

    *state->fuel -= INSTRUCTIONS_PER_HOOK / INSTRUCTIONS_PER_FUEL;
    if (*state->fuel >= 0 && !*state->alarm) return;

    const bool must_yield = poll_runtime(L, true);
    if (must_yield) lua_yield(L, 0);
}
#endif

lua_State *plait_lua_new_state(NativeState *state) {
    lua_State *L = lua_newstate(allocate, state);
    if (!L) return NULL;

    /* Each new thread gets a copy of this, and coroutine.c counts on its being zero. */
    memset(lua_getextraspace(L), 0, LUA_EXTRASPACE);
#ifndef PLAIT_BUNDLED
    lua_sethook(L, stock_hook, LUA_MASKCOUNT, INSTRUCTIONS_PER_HOOK);
#endif
    return L;
}

void plait_lua_close_state(lua_State *L) {
    Arena *arena = plait_state(L)->arena;
    lua_close(L);
    clear_arena(arena);
}

/* The bundled Lua tells the profiler of all its collections. A stock one's are seen only from here. */
static int run_collector(lua_State *L, int what, int kilobytes) {
#ifdef PLAIT_BUNDLED
    return lua_gc(L, what, kilobytes);
#else
    const bool is_zone = plait_begin_collection(L);
    const int result = lua_gc(L, what, kilobytes);
    plait_end_collection(L, is_zone);
    return result;
#endif
}

/* lua_gc takes variable arguments, whose types are safer written here than in Rust. */
void plait_lua_collect(lua_State *L) {
    run_collector(L, LUA_GCCOLLECT, 0);
}

/* Does one small step, and returns whether that has finished a cycle. */
bool plait_lua_step_collector(lua_State *L) {
    return run_collector(L, LUA_GCSTEP, 0) != 0;
}

/* The collector goes on as if so much had been allocated, unless a script has stopped it. */
void plait_lua_press_collector(lua_State *L, int kilobytes) {
    if (lua_gc(L, LUA_GCISRUNNING) == 1) run_collector(L, LUA_GCSTEP, kilobytes);
}

void plait_lua_pace_collector(lua_State *L, int pause, int multiplier) {
    lua_gc(L, LUA_GCINC, pause, multiplier, 0);
}
