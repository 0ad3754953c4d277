/* Suspended threads as src/lua/worlds/ reads them. raw_values.c says when that is safe.
 *
 * A *position* is an index in a thread's stack. */

typedef enum {
    CALL_LUA,
    /* The rest are calls of C functions, by what they do when the thread goes on. This one just returns. */
    CALL_YIELD,
    /* It returns its values. */
    CALL_RESULTS,
    /* plait.wait_for. Its value is what it waits for. */
    CALL_WAIT_FOR,
    /* pcall or xpcall. Its value is true or the message handler. */
    CALL_PROTECTED,
    /* The same after an error, while a `__close` runs. Then come what is still to be closed and the error. */
    CALL_CLOSING,
    /* coroutine.resume, whose value is the coroutine, or a function from coroutine.wrap. */
    CALL_RESUME,
    /* pairs, while a `__pairs` runs. */
    CALL_PAIRS,
    CALL_UNKNOWN,
} CallKind;

typedef enum { THREAD_AT_REST, THREAD_SUSPENDED, THREAD_FAILED, THREAD_RUNNING } ThreadState;

typedef struct {
    size_t first;
    size_t count;
} Positions;

typedef struct {
    ThreadState state;
    /* For one at rest, its function and arguments, if it has yet to start. For one that failed, the error. */
    Positions values;
} ThreadFacts;

typedef struct {
    RawValue function;
    CallKind kind;
    int pc;
    bool is_calling;
    bool is_tail_call;
    /* Whether `__lt` is standing in for `__le`. */
    bool is_negated;
    /* The position of its first register, and the one where its callee's part of the stack begins. */
    size_t base;
    size_t end;
    Positions varargs;
    /* Those of a C function, or those of an instruction that takes any number. */
    Positions values;
} CallFacts;

static size_t position_of(const lua_State *thread, StkId slot) {
    return (size_t)(slot - thread->stack.p);
}

static Positions positions_between(size_t first, size_t end) {
    return (Positions){first, end > first ? end - first : 0};
}

ThreadFacts plait_lua_thread_facts(lua_State *thread) {
    const size_t top = position_of(thread, thread->top.p);
    if (thread->status == LUA_YIELD) return (ThreadFacts){THREAD_SUSPENDED, {0, 0}};
    if (is_error_status(thread->status)) return (ThreadFacts){THREAD_FAILED, {top - 1, 1}};
    if (thread->ci != &thread->base_ci) return (ThreadFacts){THREAD_RUNNING, {0, 0}};
    return (ThreadFacts){THREAD_AT_REST, positions_between(1, top)};
}

/* A cursor has its LoopPlace in `bits` and `z`. */
RawValue plait_lua_read_position(lua_State *thread, size_t position) {
    const StkId slot = thread->stack.p + position;
    if (!checktag(s2v(slot), PLAIT_VCURSOR)) return raw_value_of(s2v(slot));
    const LoopPlace place = plait_describe_cursor(thread, slot);
    return (RawValue){(uint64_t)place.position, (uint32_t)place.end, PLAIT_VCURSOR};
}

RawCell plait_lua_cell_at(const lua_State *thread, size_t position) {
    const TValue *place = s2v(thread->stack.p + position);
    const UpVal *upvalue = thread->openupval;
    while (upvalue && upvalue->v.p > place) {
        upvalue = upvalue->u.open.next;
    }
    return (RawCell){place, upvalue && upvalue->v.p == place ? upvalue : NULL, raw_value_of(place)};
}

/* The most by which the list of values to close can go down in one step. */
enum { LONGEST_CLOSING_STEP = USHRT_MAX };

/* The position of the value to close that comes below this one, or of the last if this is 0. It is 0 if there
 * is none. */
size_t plait_lua_next_to_close(const lua_State *thread, size_t position) {
    if (position == 0) return position_of(thread, thread->tbclist.p);
    position -= thread->stack.p[position].tbclist.delta;
    while (position > 0 && thread->stack.p[position].tbclist.delta == 0) {
        position -= LONGEST_CLOSING_STEP;
    }
    return position;
}

/* The call after this one, or the outermost if this is NULL. It is NULL after the innermost. */
const CallInfo *plait_lua_next_call(const lua_State *thread, const CallInfo *call) {
    if (!call) call = &thread->base_ci;
    return call == thread->ci ? NULL : call->next;
}

static int suspended_pc(const CallInfo *call) {
    return pcRel(call->u.l.savedpc, ci_func(call)->p);
}

/* A function with `...` moves above those arguments in its first instruction. */
static bool has_moved_up(const CallInfo *call) {
    return isLua(call) && ci_func(call)->p->is_vararg && suspended_pc(call) > 0;
}

/* Where the caller put the function. */
static StkId start_of_call(const CallInfo *call) {
    if (!has_moved_up(call)) return call->func.p;
    return call->func.p - call->u.l.nextraargs - ci_func(call)->p->numparams - 1;
}

static void describe_lua_call(const CallInfo *call, CallFacts *facts) {
    const Proto *code = ci_func(call)->p;
    facts->pc = suspended_pc(call);
    facts->is_tail_call = call->callstatus & CIST_TAIL;
    facts->is_negated = call->callstatus & CIST_LEQ;
    if (has_moved_up(call)) {
        facts->varargs = positions_between(facts->base - 1 - (size_t)call->u.l.nextraargs, facts->base - 1);
    }

    const Instruction instruction = code->code[facts->pc];
    const OpCode operation = GET_OPCODE(instruction);
    const size_t target = facts->base + (size_t)GETARG_A(instruction);
    if (operation == OP_VARARGPREP) {
        facts->varargs = positions_between(facts->base + code->numparams, facts->end);
    } else if (operation == OP_CONCAT && facts->is_calling) {
        facts->values = positions_between(target, facts->end);
    } else if (isIT(instruction) && (!facts->is_calling || operation == OP_RETURN)) {
        const size_t end = facts->is_calling ? target + (size_t)call->u2.nres : facts->end;
        facts->values = positions_between(facts->base + (size_t)first_open_register(code, facts->pc), end);
    }
}

static void describe_c_call(const CallInfo *call, lua_KFunction end_wait, CallFacts *facts) {
    const lua_KFunction continuation = call->u.c.k;
    facts->values = (Positions){facts->base, 1};
    if (continuation == finish_protected_call) {
        facts->kind = getcistrecst(call) == LUA_OK ? CALL_PROTECTED : CALL_CLOSING;
    } else if (continuation == end_wait) {
        facts->kind = CALL_WAIT_FOR;
    } else if (continuation == resume_again) {
        facts->kind = CALL_RESUME;
        facts->values.count = call->u.c.ctx == AS_RESUME;
    } else if (continuation == return_results) {
        facts->kind = CALL_RESULTS;
        facts->values = positions_between(facts->end - (size_t)call->u.c.ctx, facts->end);
    } else {
        facts->kind = !continuation ? CALL_YIELD : continuation == pairscont ? CALL_PAIRS : CALL_UNKNOWN;
        facts->values.count = 0;
    }
}

/* `end_wait` is the continuation of plait.wait_for. */
CallFacts plait_lua_call_facts(const lua_State *thread, const CallInfo *call, lua_KFunction end_wait) {
    CallFacts facts = {
        .function = raw_value_of(s2v(call->func.p)),
        .kind = CALL_LUA,
        .is_calling = call != thread->ci,
        .base = position_of(thread, call->func.p + 1),
    };
    facts.end = position_of(thread, facts.is_calling ? start_of_call(call->next) : thread->top.p);
    if (isLua(call)) {
        describe_lua_call(call, &facts);
    } else {
        describe_c_call(call, end_wait, &facts);
    }
    return facts;
}
