/* What the bundled Lua does when a safepoint finds that a poll is due, or a call finds the native stack
 * full. */

/* The interpreter is about to run the instruction at `pc`. This saves its state as Lua does around a hook,
 * and gives the room that the call has on the stack. */
static ptrdiff_t plait_stop_interpreter(lua_State *L, const Instruction *pc) {
    CallInfo *ci = L->ci;
    ci->u.l.savedpc = pc + 1;
    const bool uses_top = isIT(*pc);
    if (!uses_top) L->top.p = ci->top.p;
    return ci->top.p - ci->func.p;
}

/* The debugger may have made room for values of its own meanwhile. That must not add up. */
static void plait_restore_room(lua_State *L, ptrdiff_t room) {
    L->ci->top.p = L->ci->func.p + room;
}

/* This yields as a count hook would; lua_resume then moves `savedpc` back again. */
static void plait_poll_in_interpreter(lua_State *L, const Instruction *pc) {
    CallInfo *ci = L->ci;
    plait_state(L)->is_poll_due = false;
    const ptrdiff_t room = plait_stop_interpreter(L, pc);
    const bool must_yield = poll_runtime(L, true);
    plait_restore_room(L, room);
    if (!must_yield) return;

    /* A debug hook has been told of the call by now, but not yet of this instruction. Lua's own mark,
     * CIST_HOOKYIELD, would keep it from being told of either. */
    if (L->hookmask) ci->callstatus |= PLAIT_CIST_PREEMPTED;
    L->status = LUA_YIELD;
    ci->u2.nyield = 0;
    luaD_throw(L, LUA_YIELD);
}

static void plait_poll_in_library(lua_State *L) {
    poll_runtime(L, false);
}

/* Raises an ordinary error, but past any message handler: there is no stack left to run one on. */
static l_noret plait_raise_stack_overflow(lua_State *L) {
    CallInfo *ci = L->ci;
    while (ci && !isLua(ci)) {
        ci = ci->previous;
    }

    if (ci) {
        luaG_addinfo(L, "stack overflow", ci_func(ci)->p->source, getcurrentline(ci));
    } else {
        luaO_pushfstring(L, "stack overflow");
    }
    luaD_throw(L, LUA_ERRRUN);
}
