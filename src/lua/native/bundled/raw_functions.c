/* Functions as src/lua/worlds/ reads and makes them. raw_values.c says when that is safe. */

/* --- Code --- */

typedef struct {
    const TString *source;
    int first_line;
    int last_line;
    int nested_count;
    int upvalue_count;
} CodeFacts;

CodeFacts plait_lua_code_facts(const Proto *code) {
    return (CodeFacts){code->source, code->linedefined, code->lastlinedefined, code->sizep,
                       code->sizeupvalues};
}

const Proto *plait_lua_nested_code(const Proto *code, int index) {
    return code->p[index];
}

typedef struct {
    const TString *name;
    /* Whether it is a local of the function around it. If not, it is that one's upvalue with this index. */
    bool is_outer_local;
    uint8_t index;
} UpvalueFacts;

UpvalueFacts plait_lua_upvalue_facts(const Proto *code, int index) {
    const Upvaldesc *upvalue = &code->upvalues[index];
    return (UpvalueFacts){upvalue->name, upvalue->instack, upvalue->idx};
}

static uint64_t hash_string(uint64_t hash, const TString *string) {
    return string ? hash_bytes(hash, getstr(string), tsslen(string)) : hash;
}

/* A hash of a function's own code, without its lines, its file, and the bodies of the functions in it.
 *
 * Saved worlds store it. If it comes out differently in a later release, their tasks are lost. */
uint64_t plait_lua_fingerprint(const Proto *code) {
    uint64_t hash = mix_hash(code->numparams, code->is_vararg);
    hash = hash_bytes(hash, code->code, (size_t)code->sizecode * sizeof(Instruction));
    for (int i = 0; i < code->sizek; i++) {
        const TValue *constant = &code->k[i];
        hash = mix_hash(hash, rawtt(constant));
        hash = ttisstring(constant) ? hash_string(hash, tsvalue(constant))
                                    : mix_hash(hash, raw_value_of(constant).bits);
    }
    for (int i = 0; i < code->sizeupvalues; i++) {
        hash = hash_string(hash, code->upvalues[i].name);
    }
    return hash;
}

/* --- Lua's closures --- */

/* A captured variable. */
typedef struct {
    /* Where its value is. That tells one from another, whether it is still in a register or not. */
    const TValue *place;
    /* What debug.upvalueid gives. It is NULL for a register that no closure has at the moment. */
    const UpVal *id;
    RawValue value;
} RawCell;

const Proto *plait_lua_code_of(const LClosure *closure) {
    return closure->p;
}

RawCell plait_lua_cell_of(const LClosure *closure, int index) {
    const UpVal *upvalue = closure->upvals[index];
    return (RawCell){upvalue->v.p, upvalue, raw_value_of(upvalue->v.p)};
}

/* Each of its upvalues is new, and nil. */
RawValue plait_lua_new_closure(lua_State *L, Proto *code) {
    LClosure *closure = luaF_newLclosure(L, code->sizeupvalues);
    closure->p = code;
    luaF_initupvals(L, closure);
    return raw_object(closure);
}

void plait_lua_share_upvalue(lua_State *L, LClosure *closure, int index, const LClosure *holder) {
    closure->upvals[index] = holder->upvals[0];
    luaC_objbarrier(L, closure, holder->upvals[0]);
}

void plait_lua_put_upvalue(lua_State *L, LClosure *closure, int index, RawValue value) {
    UpVal *upvalue = closure->upvals[index];
    store_raw_value(upvalue->v.p, value);
    luaC_barrier(L, upvalue, upvalue->v.p);
}

/* --- C closures --- */

enum { REMAINING_KEYS = 1, REMAINING_PASSED };

/* Stands for `next` in a loop that was saved, where the loaded table may have another order. It goes through
 * a list of the keys that the loop had yet to reach. */
static int next_remaining(lua_State *L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    lua_Integer passed = lua_tointeger(L, lua_upvalueindex(REMAINING_PASSED));
    while (lua_rawgeti(L, lua_upvalueindex(REMAINING_KEYS), passed + 1) != LUA_TNIL) {
        passed++;
        lua_pushinteger(L, passed);
        lua_replace(L, lua_upvalueindex(REMAINING_PASSED));
        lua_pushvalue(L, -1);
        if (lua_rawget(L, 1) != LUA_TNIL) return 2;
        lua_pop(L, 2);
    }
    return 1;
}

typedef enum {
    NATIVE_OTHER,
    NATIVE_NEXT,
    /* The first value is a light userdata that points to its HostSignature. */
    NATIVE_HOST,
    /* From coroutine.wrap. The first value is its coroutine. */
    NATIVE_WRAP,
    /* From string.gmatch. The values are its text and its pattern. */
    NATIVE_MATCHES,
    /* next_remaining. The first value is its list. */
    NATIVE_REMAINING,
} NativeKind;

typedef struct {
    NativeKind kind;
    RawValue values[2];
    /* How many bytes or keys it has passed, and whether a match ended there. */
    size_t position;
    bool has_matched;
} NativeFacts;

NativeFacts plait_lua_native_facts(RawValue function) {
    NativeFacts facts = {NATIVE_OTHER, {{0}}, 0, false};
    if (function.tag == LUA_VLCF) {
        if (function.bits == (uintptr_t)luaB_next) facts.kind = NATIVE_NEXT;
        return facts;
    }

    const CClosure *closure = object_of(function);
    for (int i = 0; i < closure->nupvalues && i < 2; i++) {
        facts.values[i] = raw_value_of(&closure->upvalue[i]);
    }
    if (closure->f == plait_lua_call_host) {
        facts.kind = NATIVE_HOST;
    } else if (closure->f == call_wrapped) {
        facts.kind = NATIVE_WRAP;
    } else if (closure->f == next_remaining) {
        facts.kind = NATIVE_REMAINING;
        facts.position = (size_t)facts.values[1].bits;
    } else if (closure->f == gmatch_aux) {
        const GMatchState *state = (const GMatchState *)getudatamem(uvalue(&closure->upvalue[2]));
        facts.kind = NATIVE_MATCHES;
        facts.position = (size_t)(state->src - state->ms.src_init);
        facts.has_matched = state->lastmatch != NULL;
    }
    return facts;
}

static void push_matches(lua_State *L, const NativeFacts *facts) {
    lua_pushcfunction(L, gmatch);
    plait_lua_push_raw_value(L, facts->values[0]);
    plait_lua_push_raw_value(L, facts->values[1]);
    lua_call(L, 2, 1);

    const CClosure *closure = clCvalue(s2v(L->top.p - 1));
    GMatchState *state = (GMatchState *)getudatamem(uvalue(&closure->upvalue[2]));
    const size_t past_end = (size_t)(state->ms.src_end - state->ms.src_init) + 1;
    state->src = state->ms.src_init + (facts->position < past_end ? facts->position : past_end);
    state->lastmatch = facts->has_matched ? state->src : NULL;
}

/* Pushes one of the last three kinds. The values have the types that the kind needs. */
void plait_lua_push_native(lua_State *L, const NativeFacts *facts) {
    if (facts->kind == NATIVE_MATCHES) {
        push_matches(L, facts);
        return;
    }

    plait_lua_push_raw_value(L, facts->values[0]);
    if (facts->kind == NATIVE_WRAP) {
        lua_pushcclosure(L, call_wrapped, 1);
    } else {
        lua_pushinteger(L, 0);
        lua_pushcclosure(L, next_remaining, REMAINING_PASSED);
    }
}
