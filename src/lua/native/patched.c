/* The parts of patched.h that reach into Lua's insides. */

/* The interpreter is about to run the instruction at `pc`, and its fuel is gone. This does what Lua does
 * around a count hook; lua_resume steps `savedpc` back again. */
static void plait_interrupt(lua_State *L, const Instruction *pc) {
    CallInfo *ci = L->ci;
    ci->u.l.savedpc = pc + 1;
    if (!isIT(*pc)) L->top.p = ci->top.p;
    if (!poll_runtime(L, 1)) return;
    if (L->hookmask) ci->callstatus |= CIST_HOOKYIELD;
    L->status = LUA_YIELD;
    ci->u2.nyield = 0;
    luaD_throw(L, LUA_YIELD);
}

static void plait_refuel(lua_State *L) {
    poll_runtime(L, 0);
}

/* Raises an ordinary error, but past any message handler: there is no stack left to run one on. */
static l_noret plait_overflow(lua_State *L) {
    CallInfo *ci = L->ci;
    while (ci && !isLua(ci))
        ci = ci->previous;
    if (ci)
        luaG_addinfo(L, "stack overflow", ci_func(ci)->p->source, getcurrentline(ci));
    else
        luaO_pushfstring(L, "stack overflow");
    luaD_throw(L, LUA_ERRRUN);
}

typedef struct {
    Pfunc call;
    int status;
    /* The finalizer's code, if it is written in Lua. */
    Proto *code;
    const TValue *object;
} Finalizer;

/* Keeps a finalizer that has run away from doing so for each object that has it. An edit makes new code. */
static void retire_finalizer(lua_State *L, const Finalizer *finalizer) {
    if (finalizer->code) {
        finalizer->code->is_runaway = 1;
        return;
    }
    TValue *metamethod = (TValue *)luaT_gettmbyobj(L, finalizer->object, TM_GC);
    if (!ttisnil(metamethod)) setempty(metamethod);
}

/* Whether the call that has just ended with `status` used up a whole limit. Its error is on top of the stack.
 */
static bool has_run_away(lua_State *L, int status, size_t memory_before) {
    const PlaitState *state = plait_state(L);
    const TValue *error = s2v(L->top.p - 1);
    if (state->fault == PLAIT_FAULT_MEMORY) return memory_before < state->sample_above;
    if (state->fault == PLAIT_FAULT_TIMEOUT) return true;
    return status != LUA_OK && ttisstring(error) && strstr(getstr(tsvalue(error)), "stack overflow");
}

/* Slides the message handler in below the call, which the stack's reserve has room for, and takes it out
 * again. */
static int call_finalizer(lua_State *L, void *data) {
    Finalizer *finalizer = data;
    const size_t memory_before = plait_state(L)->memory_used;
    const StkId handler = L->top.p++ - 2;
    const ptrdiff_t place = savestack(L, handler);
    setobjs2s(L, handler + 2, handler + 1);
    setobjs2s(L, handler + 1, handler);
    setfvalue(s2v(handler), plait_state(L)->message_handler);
    finalizer->status = luaD_pcall(L, finalizer->call, NULL, savestack(L, handler + 1), place);
    /* Nothing has been allocated since the call ended, so neither the code nor the object can have been
     * freed. */
    if (has_run_away(L, finalizer->status, memory_before)) retire_finalizer(L, finalizer);
    setobjs2s(L, restorestack(L, place), L->top.p - 1);
    L->top.p--;
    return finalizer->status;
}

/* A plain C function frees something, and needs only room for its own call: it gets that even past the limit.
 */
static int call_c_finalizer(lua_State *L, Pfunc call) {
    enum { ROOM = 64 << 10 };
    PlaitState *state = plait_state(L);
    const size_t limit = state->memory_limit;
    if (limit < state->memory_used + ROOM) state->memory_limit = state->memory_used + ROOM;
    const int status = luaD_pcall(L, call, NULL, savestack(L, L->top.p - 2), 0);
    state->memory_limit = limit;
    return status;
}

/* The finalizer and its object are on top of the stack. Takes them off, and reports a script's error itself.
 */
static int plait_finalize(lua_State *L, Pfunc call, const TValue *object) {
    const TValue *function = s2v(L->top.p - 2);
    if (ttislcf(function)) return call_c_finalizer(L, call);
    Finalizer finalizer = {call, LUA_OK, ttisLclosure(function) ? clLvalue(function)->p : NULL, object};
    if (finalizer.code && finalizer.code->is_runaway) {
        L->top.p -= 2;
        return LUA_OK;
    }
    PlaitState *state = plait_state(L);
    state->run_finalizer(state, L, call_finalizer, &finalizer);
    if (finalizer.status != LUA_OK) L->top.p--;
    return LUA_OK;
}

static void collect_in_emergency(lua_State *L) {
    luaC_fullgc(L, 1);
}

/* An allocation has failed. Returns whether to try it again. */
static int plait_make_room(lua_State *L, size_t wanted) {
    PlaitState *state = plait_state(L);
    if (G(L)->gcstopem || state->fault) return 0;
    if (state->make_room(state, L, collect_in_emergency, wanted)) return 1;
    /* Lua does without some blocks, such as a larger table of strings, and would ask again for every string.
     */
    plait_set_fault(L, PLAIT_FAULT_MEMORY);
    return 0;
}

/* An allocation has failed where Lua cannot collect, as when it moves a stack. The heap may be full of
 * garbage, so it gets a little room past the limit, and the next allocation collects. */
static void *plait_overdraw(lua_State *L, void *block, size_t old_size, size_t size) {
    PlaitState *state = plait_state(L);
    const size_t limit = state->memory_limit;
    if (limit > SIZE_MAX / 2) return NULL;
    state->memory_limit += limit / 32;
    block = allocate(state, block, old_size, size);
    state->memory_limit = limit;
    return block;
}

static inline int plait_vector_arithmetic(const TValue *left, const TValue *right, TValue *result,
                                          TMS event) {
    float a[3], b[3];
    lua_Number scalar;
    const lu_byte tag = plait_is_vector(left) ? rawtt(left) : rawtt(right);
    if (plait_is_vector(left)) {
        plait_unpack_vector(left->value_, left->z_, a);
        if (checktag(right, tag))
            plait_unpack_vector(right->value_, right->z_, b);
        else if ((event == TM_MUL || event == TM_DIV) && tonumberns(right, scalar))
            b[0] = b[1] = b[2] = (float)scalar;
        else
            return 0;
    } else if (plait_is_vector(right) && event == TM_MUL && tonumberns(left, scalar)) {
        a[0] = a[1] = a[2] = (float)scalar;
        plait_unpack_vector(right->value_, right->z_, b);
    } else {
        return 0;
    }
    switch (event) {
    case TM_ADD:
        a[0] += b[0], a[1] += b[1], a[2] += b[2];
        break;
    case TM_SUB:
        a[0] -= b[0], a[1] -= b[1], a[2] -= b[2];
        break;
    case TM_MUL:
        a[0] *= b[0], a[1] *= b[1], a[2] *= b[2];
        break;
    case TM_DIV:
        a[0] /= b[0], a[1] /= b[1], a[2] /= b[2];
        break;
    case TM_UNM:
        a[0] = -a[0], a[1] = -a[1], a[2] = -a[2];
        break;
    default:
        return 0;
    }
    plait_pack_vector(result, tag, a);
    return 1;
}

/* The address of the plain field that `key` names, if `object` is a component that its entity still has. */
static inline void *find_field(const TValue *object, const TValue *key, const Member **member) {
    if (!ttisfulluserdata(object) || !ttisshrstring(key)) return NULL;
    Udata *data = uvalue(object);
    const Component *component = (const Component *)getudatamem(data);
    if (data->len != sizeof *component || component->mark != &component_mark) return NULL;
    const TValue *found = luaH_getshortstr((Table *)component->type->members, tsvalue(key));
    if (!ttislightuserdata(found)) return NULL;
    *member = pvalue(found);
    char *address = component->type->get(component->entity, component->type->user);
    return address ? address + (*member)->offset : NULL;
}

/* These two take the commonest cases, and leave the others and all errors to the metamethods. */
static inline int plait_read_in_place(lua_State *L, const TValue *object, const TValue *key, StkId result) {
    const Member *member;
    (void)L;
    if (plait_is_vector(object)) {
        if (!ttisshrstring(key) || tsvalue(key)->shrlen != 1) return 0;
        const unsigned axis = (unsigned)(getshrstr(tsvalue(key))[0] - 'x');
        if (axis >= (unsigned)(rawtt(object) >> 4)) return 0;
        float parts[3];
        plait_unpack_vector(object->value_, object->z_, parts);
        setfltvalue(s2v(result), parts[axis]);
        return 1;
    }
    const void *field = find_field(object, key, &member);
    if (!field) return 0;
    Field copy;
    switch (member->type) {
    case FIELD_VEC2:
        memcpy(&copy, field, 8), plait_pack_vector(s2v(result), PLAIT_VVEC2, copy.parts);
        return 1;
    case FIELD_VEC3:
        memcpy(&copy, field, 12), plait_pack_vector(s2v(result), PLAIT_VVEC3, copy.parts);
        return 1;
    case FIELD_F32:
        memcpy(&copy, field, 4);
        setfltvalue(s2v(result), copy.parts[0]);
        return 1;
    case FIELD_I32:
        memcpy(&copy, field, 4);
        setivalue(s2v(result), copy.i32);
        return 1;
    case FIELD_BOOL:
        settt_(s2v(result), *(const char *)field ? LUA_VTRUE : LUA_VFALSE);
        return 1;
    default:
        return 0;
    }
}

static inline int plait_write_in_place(lua_State *L, const TValue *object, const TValue *key,
                                       const TValue *value) {
    const Member *member;
    void *field = find_field(object, key, &member);
    (void)L;
    if (!field || member->read_only) return 0;
    Field copy;
    lua_Number number;
    if (member->type == FIELD_VEC3 && checktag(value, PLAIT_VVEC3)) {
        plait_unpack_vector(value->value_, value->z_, copy.parts);
        memcpy(field, &copy, 12);
    } else if (member->type == FIELD_VEC2 && checktag(value, PLAIT_VVEC2)) {
        memcpy(field, &value->value_, 8);
    } else if (member->type == FIELD_F32 && tonumberns(value, number)) {
        copy.parts[0] = (float)number;
        memcpy(field, &copy, 4);
    } else if (member->type == FIELD_I32 && ttisinteger(value) && ivalue(value) >= INT32_MIN &&
               ivalue(value) <= INT32_MAX) {
        copy.i32 = (int32_t)ivalue(value);
        memcpy(field, &copy, 4);
    } else {
        return 0;
    }
    return 1;
}
