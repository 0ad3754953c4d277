/* How the bundled Lua finds the lines at which the debugger may stop. */

/* Lua puts the instruction that makes a function on the line of its `end`, where nobody expects a stop. */
static bool makes_function(const Proto *code, int pc) {
    const Instruction instruction = code->code[pc];
    if (GET_OPCODE(instruction) != OP_CLOSURE) return false;
    const Proto *made = code->p[GETARG_Bx(instruction)];
    return made->lastlinedefined != made->linedefined;
}

static bool may_stop_in(const NativeState *state, const Proto *code) {
    const bool is_of_file = code->source && getstr(code->source)[0] == '@';
    const bool is_top_level = code->linedefined == 0;
    const int last_line = is_top_level ? INT_MAX : code->lastlinedefined;
    return is_of_file && may_stop_between(state, code->linedefined, last_line);
}

static void report_line(lua_State *L, const Proto *code, int pc) {
    NativeState *state = plait_state(L);
    const int line = luaG_getfuncline(code, pc);
    if (!may_stop_between(state, line, line) || makes_function(code, pc)) return;

    const ptrdiff_t room = plait_stop_interpreter(L, code->code + pc);
    state->reach_line(state, getstr(code->source) + 1, line);
    plait_restore_room(L, room);
}

/* The interpreter is about to run the instruction at `next`. Returns whether it must also come here before
 * the one after that. It tells a new line just as it does for a hook. */
static bool plait_trace(lua_State *L, const Instruction *next) {
    const Proto *code = ci_func(L->ci)->p;
    if (!is_traced(L) || !may_stop_in(plait_state(L), code)) return false;

    const int pc = (int)(next - code->code);
    const int last_pc = L->oldpc >= 0 && L->oldpc < code->sizecode ? L->oldpc : 0;
    if (pc <= last_pc || changedline(code, last_pc, pc)) report_line(L, code, pc);

    /* A script's own line hook has yet to make the same test. */
    L->oldpc = L->hookmask & LUA_MASKLINE ? last_pc : pc;
    L->ci->u.l.trap = 1;
    return true;
}

typedef void (*LineVisitor)(void *data, int line);

/* It recurses only as deep as the compiler has. */
static void visit_lines(const Proto *code, LineVisitor visit, void *data) {
    /* The first instruction of a function with `...` is not traced. */
    for (int pc = code->is_vararg ? 1 : 0; pc < code->sizecode; pc++) {
        if (!makes_function(code, pc)) visit(data, luaG_getfuncline(code, pc));
    }
    for (int i = 0; i < code->sizep; i++) {
        visit_lines(code->p[i], visit, data);
    }
}

/* For the chunk on top, and all the functions in it. A line may come more than once. */
void plait_lua_visit_lines(lua_State *L, LineVisitor visit, void *data) {
    visit_lines(getproto(s2v(L->top.p - 1)), visit, data);
}
