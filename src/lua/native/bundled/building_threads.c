/* Makes the threads of a saved world, one call at a time. reading_threads.c is the other direction.
 *
 * What is given here may be anything, and the interpreter checks little. So where a call stands on the stack,
 * how many results it gives and the like are never taken from the file, but worked out from its caller's
 * code. Between two calls, the thread's top is where the next one's function goes. */

typedef enum { BUILD_DONE, BUILD_DAMAGED, BUILD_OUT_OF_MEMORY } BuildOutcome;

typedef struct {
    const RawValue *values;
    size_t count;
} RawValues;

typedef struct {
    RawValue value;
    /* For a variable that closures share: one whose first upvalue it is. Otherwise NULL. */
    const LClosure *holder;
    bool is_to_close;
} SavedRegister;

/* See CallFacts. */
typedef struct {
    RawValue function;
    CallKind kind;
    int pc;
    bool is_calling;
    bool is_tail_call;
    bool is_negated;
    const SavedRegister *registers;
    size_t register_count;
    RawValues varargs;
    RawValues values;
    lua_KFunction end_wait;
} SavedCall;

/* src/lua/ffi/worlds.rs asserts the same. */
_Static_assert(sizeof(RawValue) == 16 && sizeof(CollectorState) == 24 && sizeof(TableFacts) == 40 &&
                   sizeof(QueryFacts) == 32 && sizeof(CodeFacts) == 24 && sizeof(UpvalueFacts) == 16 &&
                   sizeof(RawCell) == 32 && sizeof(NativeFacts) == 56 && sizeof(Registers) == 2304 &&
                   sizeof(ThreadFacts) == 24 && sizeof(CallFacts) == 80 && sizeof(SavedRegister) == 32 &&
                   sizeof(SavedCall) == 88,
               "Rust has the same types");

static BuildOutcome make_room_in_thread(lua_State *thread, size_t count) {
    if (count >= LUAI_MAXSTACK || position_of(thread, thread->top.p) >= LUAI_MAXSTACK - count) {
        return BUILD_DAMAGED;
    }
    if ((size_t)(thread->stack_last.p - thread->top.p) > count) return BUILD_DONE;
    return luaD_growstack(thread, (int)count, 0) ? BUILD_DONE : BUILD_OUT_OF_MEMORY;
}

/* Returns the slot after the last. */
static StkId store_raw_values(StkId first, RawValues list) {
    for (size_t i = 0; i < list.count; i++) {
        store_raw_value(s2v(first + i), list.values[i]);
    }
    return first + list.count;
}

/* As luaF_newtbcupval, which would want a metatable that the value does not have yet. */
static void mark_to_close(lua_State *thread, StkId slot) {
    while (slot - thread->tbclist.p > LONGEST_CLOSING_STEP) {
        thread->tbclist.p += LONGEST_CLOSING_STEP;
        thread->tbclist.p->tbclist.delta = 0;
    }
    slot->tbclist.delta = (unsigned short)(slot - thread->tbclist.p);
    thread->tbclist.p = slot;
}

/* Moves a closed upvalue into a slot that lies above those of all the thread's others. */
static void open_upvalue(lua_State *thread, UpVal *upvalue, StkId slot) {
    upvalue->v.p = s2v(slot);
    upvalue->u.open.next = thread->openupval;
    upvalue->u.open.previous = &thread->openupval;
    if (thread->openupval) thread->openupval->u.open.previous = &upvalue->u.open.next;
    thread->openupval = upvalue;
    if (!isintwups(thread)) {
        thread->twups = G(thread)->twups;
        G(thread)->twups = thread;
    }
}

/* --- What a caller expects --- */

enum { CANNOT_CALL = LUA_MULTRET - 1 };

static int results_for_instruction(Instruction instruction) {
    switch (GET_OPCODE(instruction)) {
    case OP_CALL:
        return GETARG_C(instruction) - 1;
    case OP_TAILCALL:
        return LUA_MULTRET;
    case OP_TFORCALL:
        return GETARG_C(instruction);
    case OP_SETTABUP:
    case OP_SETTABLE:
    case OP_SETI:
    case OP_SETFIELD:
    case OP_CLOSE:
        return 0;
    case OP_RETURN:
        return GETARG_k(instruction) ? 0 : CANNOT_CALL;
    case OP_GETTABUP:
    case OP_GETTABLE:
    case OP_GETI:
    case OP_GETFIELD:
    case OP_SELF:
    case OP_MMBIN:
    case OP_MMBINI:
    case OP_MMBINK:
    case OP_UNM:
    case OP_BNOT:
    case OP_LEN:
    case OP_CONCAT:
    case OP_EQ:
    case OP_LT:
    case OP_LE:
    case OP_LTI:
    case OP_LEI:
    case OP_GTI:
    case OP_GEI:
        return 1;
    default:
        return CANNOT_CALL;
    }
}

static int results_for_caller(const lua_State *thread, const CallInfo *caller) {
    enum { RESULTS_OF_PAIRS = 3 };
    if (caller == &thread->base_ci) return LUA_MULTRET;
    if (isLua(caller)) return results_for_instruction(caller->u.l.savedpc[-1]);
    if (caller->u.c.k == pairscont) return RESULTS_OF_PAIRS;
    return getcistrecst(caller) == LUA_OK ? LUA_MULTRET : 0;
}

/* Whether the interpreter goes straight on with the caller when its callee returns. */
static bool calls_directly(const CallInfo *caller) {
    return isLua(caller) && GET_OPCODE(caller->u.l.savedpc[-1]) == OP_CALL;
}

/* Adds a call whose function is in `function`. There is a spare CallInfo. */
static CallInfo *begin_call(lua_State *thread, StkId function, int status) {
    CallInfo *call = thread->ci->next;
    call->func.p = function;
    call->nresults = (short)results_for_caller(thread, thread->ci);
    call->callstatus = (unsigned short)status;
    call->u2.nyield = 0;
    thread->ci = call;
    return call;
}

/* --- Calls of Lua functions --- */

static bool can_be_suspended(const Proto *code, const SavedCall *saved) {
    if (saved->pc < 0 || saved->pc >= code->sizecode) return false;
    if (saved->register_count > code->maxstacksize) return false;
    if (saved->varargs.count > 0 && !code->is_vararg) return false;

    const Instruction instruction = code->code[saved->pc];
    const OpCode operation = GET_OPCODE(instruction);
    if (saved->is_calling && operation == OP_CONCAT) {
        return saved->values.count >= 2 && saved->values.count <= (size_t)GETARG_B(instruction);
    }
    if (saved->is_calling) return results_for_instruction(instruction) != CANNOT_CALL;
    return operation != OP_EXTRAARG && !testMMMode(operation);
}

static bool is_numeric_loop(StkId first) {
    const lu_byte tag = rawtt(s2v(first));
    return novariant(tag) == LUA_TNUMBER && checktag(s2v(first + 1), tag) && checktag(s2v(first + 2), tag);
}

static bool fill_register(lua_State *thread, StkId slot, SavedRegister saved, const uint8_t *roles,
                          int index) {
    if (saved.holder) {
        UpVal *upvalue = saved.holder->upvals[0];
        if (upisopen(upvalue)) return false;
        setobj2s(thread, slot, upvalue->v.p);
        /* An edit to the functions in this one may have changed what they capture. */
        if (roles[index] & ROLE_CAPTURED) open_upvalue(thread, upvalue, slot);
    } else if (saved.value.tag == PLAIT_VCURSOR) {
        const bool is_in_loop = index >= LOOP_CURSOR && (roles[index - LOOP_CURSOR] & ROLE_GENERIC_LOOP);
        if (!is_in_loop || saved.is_to_close) return false;
        const LoopPlace place = {(int64_t)saved.value.bits, saved.value.z};
        if (plait_is_deterministic(thread)) plait_set_cursor(slot, place);
    } else {
        store_raw_value(s2v(slot), saved.value);
    }

    if (!saved.is_to_close) return true;
    if (!(roles[index] & ROLE_CLOSED)) return false;
    mark_to_close(thread, slot);
    return true;
}

static bool fill_registers(lua_State *thread, const Proto *code, const SavedCall *saved) {
    Registers registers;
    plait_lua_find_registers(code, saved->pc, saved->is_calling, &registers);
    const StkId base = thread->ci->func.p + 1;
    for (int i = 0; i < (int)saved->register_count; i++) {
        if (registers.roles[i] == 0) continue;
        if (!fill_register(thread, base + i, saved->registers[i], registers.roles, i)) return false;
    }

    for (int i = 0; i < code->maxstacksize; i++) {
        if ((registers.roles[i] & ROLE_NUMERIC_LOOP) && !is_numeric_loop(base + i)) return false;
        if ((registers.roles[i] & ROLE_CONSTRUCTED) && !ttistable(s2v(base + i))) return false;
    }
    return true;
}

/* Stores the values of an instruction that takes any number, and returns the top that it is to have. */
static StkId finish_instruction(CallInfo *call, const Proto *code, const SavedCall *saved) {
    const Instruction instruction = code->code[saved->pc];
    const OpCode operation = GET_OPCODE(instruction);
    const StkId base = call->func.p + 1;
    if (operation == OP_VARARGPREP) return store_raw_values(base + code->numparams, saved->varargs);

    StkId top = call->top.p;
    if (isIT(instruction) && (!saved->is_calling || operation == OP_RETURN)) {
        top = store_raw_values(base + first_open_register(code, saved->pc), saved->values);
    }
    if (!saved->is_calling) return top;

    const StkId target = base + GETARG_A(instruction);
    switch (operation) {
    case OP_CALL:
    case OP_TAILCALL:
        return target;
    case OP_TFORCALL:
        return target + LOOP_CALL;
    case OP_CONCAT:
        return store_raw_values(target, saved->values);
    case OP_RETURN:
        call->u2.nres = isIT(instruction) ? (int)(top - target) : GETARG_B(instruction) - 1;
        return top > call->top.p ? top : call->top.p;
    default:
        return top;
    }
}

static BuildOutcome add_lua_call(lua_State *thread, const SavedCall *saved) {
    const Proto *code = ((const LClosure *)object_of(saved->function))->p;
    if (!can_be_suspended(code, saved)) return BUILD_DAMAGED;

    StkId function = thread->top.p;
    if (code->is_vararg && saved->pc > 0) {
        store_raw_value(s2v(function), saved->function);
        function = store_raw_values(function + 1 + code->numparams, saved->varargs);
    }
    store_raw_value(s2v(function), saved->function);

    int status = calls_directly(thread->ci) ? 0 : CIST_FRESH;
    if (saved->is_tail_call) status |= CIST_TAIL;
    if (saved->is_negated) status |= CIST_LEQ;
    CallInfo *call = begin_call(thread, function, status);
    call->top.p = function + 1 + code->maxstacksize;
    call->u.l.savedpc = code->code + saved->pc + 1;
    call->u.l.nextraargs = (int)saved->varargs.count;
    call->u.l.trap = 0;

    thread->top.p = call->top.p;
    if (!fill_registers(thread, code, saved)) return BUILD_DAMAGED;
    thread->top.p = finish_instruction(call, code, saved);
    return BUILD_DONE;
}

/* --- Calls of C functions --- */

static bool is_c_function(RawValue value, lua_CFunction function) {
    if (value.tag == LUA_VLCF) return value.bits == (uintptr_t)function;
    return value.tag == ctb(LUA_VCCL) && ((const CClosure *)object_of(value))->f == function;
}

static bool is_possible_c_call(const SavedCall *saved) {
    const bool calls_back =
        saved->kind == CALL_PROTECTED || saved->kind == CALL_CLOSING || saved->kind == CALL_PAIRS;
    const bool is_in_c = saved->function.tag == LUA_VLCF || saved->function.tag == ctb(LUA_VCCL);
    if (!is_in_c || saved->is_calling != calls_back) return false;

    const size_t count = saved->values.count;
    switch (saved->kind) {
    case CALL_YIELD:
    case CALL_PAIRS:
        return count == 0;
    case CALL_RESULTS:
        return true;
    case CALL_WAIT_FOR:
        return count == 1;
    case CALL_PROTECTED:
    case CALL_CLOSING:
        if (saved->kind == CALL_PROTECTED ? count != 1 : count < 2) return false;
        if (is_c_function(saved->function, guarded_pcall)) return true;
        return is_c_function(saved->function, guarded_xpcall) &&
               novariant(saved->values.values[0].tag) == LUA_TFUNCTION;
    case CALL_RESUME:
        if (is_c_function(saved->function, call_wrapped)) return count == 0;
        return is_c_function(saved->function, coroutine_resume) && count == 1 &&
               saved->values.values[0].tag == ctb(LUA_VTHREAD);
    default:
        return false;
    }
}

/* As lua_pcallk leaves it. */
static void protect_call(lua_State *thread, CallInfo *call, const SavedCall *saved) {
    const StkId handler = call->func.p + 1;
    call->u.c.k = finish_protected_call;
    call->u.c.old_errfunc = thread->errfunc;
    call->u2.funcidx = (int)savestack(thread, handler + 1);
    call->callstatus |= CIST_YPCALL | CIST_OAH;
    thread->errfunc = is_c_function(saved->function, guarded_xpcall) ? savestack(thread, handler) : 0;
    if (saved->kind != CALL_CLOSING) return;

    setcistrecst(call, LUA_ERRRUN);
    for (StkId slot = handler + 1; slot < thread->top.p - 1; slot++) {
        mark_to_close(thread, slot);
    }
}

static BuildOutcome add_c_call(lua_State *thread, const SavedCall *saved) {
    if (!is_possible_c_call(saved)) return BUILD_DAMAGED;
    CallInfo *call = begin_call(thread, thread->top.p, CIST_C);
    store_raw_value(s2v(call->func.p), saved->function);
    thread->top.p = store_raw_values(call->func.p + 1, saved->values);
    call->top.p = thread->top.p + LUA_MINSTACK;
    call->u.c.k = NULL;
    call->u.c.ctx = 0;

    if (saved->kind == CALL_RESULTS) {
        call->u.c.k = return_results;
        call->u.c.ctx = (lua_KContext)saved->values.count;
    } else if (saved->kind == CALL_RESUME) {
        call->u.c.k = resume_again;
        call->u.c.ctx = saved->values.count == 1 ? AS_RESUME : AS_WRAP;
    } else if (saved->kind == CALL_WAIT_FOR) {
        call->u.c.k = saved->end_wait;
    } else if (saved->kind == CALL_PAIRS) {
        call->u.c.k = pairscont;
    } else if (saved->kind != CALL_YIELD) {
        protect_call(thread, call, saved);
    }
    return BUILD_DONE;
}

/* --- Threads --- */

RawValue plait_lua_new_thread(lua_State *L) {
    lua_State *thread = lua_newthread(L);
    L->top.p--;
    return raw_object(thread);
}

/* The thread is new, or each call that it has been given is calling. After a failure it is only garbage. */
BuildOutcome plait_lua_add_call(lua_State *thread, const SavedCall *saved) {
    const bool is_lua = saved->kind == CALL_LUA;
    if (is_lua && saved->function.tag != ctb(LUA_VLCL)) return BUILD_DAMAGED;

    size_t size = 1 + saved->varargs.count + saved->values.count + LUA_MINSTACK;
    if (is_lua) {
        const Proto *code = ((const LClosure *)object_of(saved->function))->p;
        size += (size_t)code->maxstacksize + code->numparams + 1;
    }
    const BuildOutcome room = make_room_in_thread(thread, size);
    if (room != BUILD_DONE) return room;
    if (!thread->ci->next && !luaE_extendCI(thread, 0)) return BUILD_OUT_OF_MEMORY;

    const BuildOutcome outcome = is_lua ? add_lua_call(thread, saved) : add_c_call(thread, saved);
    if (outcome == BUILD_DONE && !saved->is_calling) thread->status = LUA_YIELD;
    return outcome;
}

/* Gives a new thread its function and arguments, or else what it has yet to close and the error that it
 * has failed with. */
BuildOutcome plait_lua_fill_thread(lua_State *thread, RawValues values, bool has_failed) {
    if (has_failed && values.count == 0) return BUILD_DAMAGED;
    const BuildOutcome room = make_room_in_thread(thread, values.count + LUA_MINSTACK);
    if (room != BUILD_DONE) return room;

    const StkId first = thread->top.p;
    thread->top.p = store_raw_values(first, values);
    thread->base_ci.top.p = thread->top.p + LUA_MINSTACK;
    if (!has_failed) return BUILD_DONE;

    thread->status = LUA_ERRRUN;
    for (StkId slot = first; slot < thread->top.p - 1; slot++) {
        mark_to_close(thread, slot);
    }
    return BUILD_DONE;
}

/* The coroutine that a suspended thread is in the middle of resuming, if any. */
static lua_State *resumed_coroutine(const lua_State *thread) {
    const CallInfo *call = thread->ci;
    if (thread->status != LUA_YIELD || isLua(call) || call->u.c.k != resume_again) return NULL;
    if (call->u.c.ctx == AS_RESUME) return thvalue(s2v(call->func.p + 1));
    return thvalue(&clCvalue(s2v(call->func.p))->upvalue[0]);
}

/* Gives a thread to the scheduler, with the coroutines that it is inside. Returns NULL, or else the one of
 * those that cannot go on. */
lua_State *plait_lua_hold_for_task(lua_State *task) {
    const bool is_new = task->status == LUA_OK && lua_gettop(task) > 0;
    if (*link_of(task) || !(is_new || task->status == LUA_YIELD)) return task;

    *link_of(task) = HELD_BY_TASK;
    for (lua_State *thread = task; resumed_coroutine(thread); thread = inner_coroutine(thread)) {
        lua_State *inner = resumed_coroutine(thread);
        if (*link_of(inner) || inner->status != LUA_YIELD) {
            plait_lua_close_task(task, NULL, false);
            return inner;
        }
        *link_of(inner) = HELD_BY_TASK;
        *link_of(thread) |= (uintptr_t)inner;
    }
    return NULL;
}
