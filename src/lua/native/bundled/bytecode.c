/* What a function's instructions tell of the fate of a value. */

/* A bit for each of the first registers. `Proto.lendable_locals` has one more, which says that it is known.
 */
enum { LENDABLE_COUNT = 30, LENDABLE_IS_KNOWN = 1 << LENDABLE_COUNT };

static bool is_local_variable(const Proto *code, int index, int pc) {
    return luaF_getlocalname(code, index + 1, pc) != NULL;
}

static unsigned register_bit(int index) {
    return index < LENDABLE_COUNT ? 1u << index : 0;
}

static unsigned captured_registers(const Proto *closure) {
    unsigned registers = 0;
    for (int i = 0; i < closure->sizeupvalues; i++) {
        if (closure->upvalues[i].instack) registers |= register_bit(closure->upvalues[i].idx);
    }
    return registers;
}

/* The registers of local variables whose values an instruction may copy, or hand to a metamethod that is not
 * their own. The operands of a call, a concatenation or a constructor are copies already. */
static unsigned escaping_registers(const Proto *code, Instruction instruction) {
    const unsigned a = register_bit(GETARG_A(instruction));
    const unsigned b = register_bit(getarg(instruction, POS_B, SIZE_B));
    const unsigned c = register_bit(getarg(instruction, POS_C, SIZE_C));
    const unsigned stored = getarg(instruction, POS_k, 1) ? 0 : c;

    switch (GET_OPCODE(instruction)) {
    case OP_SETUPVAL:
    case OP_MMBINI:
    case OP_MMBINK:
    case OP_RETURN1:
        return a;
    case OP_RETURN:
        return GETARG_B(instruction) == 1 ? 0 : a;
    case OP_MOVE:
    case OP_TESTSET:
        return b;
    case OP_GETTABLE:
        return c;
    case OP_MMBIN:
    case OP_EQ:
    case OP_LT:
    case OP_LE:
        return a | b;
    case OP_SETTABUP:
    case OP_SETI:
    case OP_SETFIELD:
        return stored;
    case OP_SELF:
    case OP_SETTABLE:
        return b | stored;
    case OP_CLOSURE:
        return captured_registers(code->p[GETARG_Bx(instruction)]);
    default:
        return 0;
    }
}

static unsigned find_lendable_locals(const Proto *code) {
    unsigned lendable = LENDABLE_IS_KNOWN | (LENDABLE_IS_KNOWN - 1);
    for (int pc = 0; pc < code->sizecode; pc++) {
        const unsigned escaping = escaping_registers(code, code->code[pc]) & lendable;
        for (int index = 0; escaping >> index; index++) {
            if ((escaping >> index & 1) && is_local_variable(code, index, pc))
                lendable &= ~register_bit(index);
        }
    }
    return lendable;
}

/* Whether the function does nothing but index and test each local variable that has this register. */
static inline bool is_lendable(Proto *code, int index) {
    if (l_unlikely(!code->lendable_locals)) code->lendable_locals = find_lendable_locals(code);
    return code->lendable_locals & register_bit(index);
}

static inline bool plait_can_lend_parameter(const TValue *function, size_t position) {
    if (!ttisLclosure(function) || clLvalue(function)->p->is_vararg) return false;
    Proto *code = clLvalue(function)->p;
    /* An argument that has no parameter is never read. */
    return position >= code->numparams || is_lendable(code, (int)position);
}

/* For a C function with one result: whether its caller only reads a field of that, or makes it a lendable
 * local variable. */
static inline bool plait_can_lend_result(lua_State *L) {
    CallInfo *caller = L->ci->previous;
    if (!isLua(caller) || L->ci->nresults != 1) return false;
    Proto *code = ci_func(caller)->p;
    const int pc = currentpc(caller);
    const int index = GETARG_A(code->code[pc]);
    if (GET_OPCODE(code->code[pc]) != OP_CALL || caller->func.p + 1 + index != L->ci->func.p) return false;

    const Instruction next = code->code[pc + 1];
    if (GET_OPCODE(next) == OP_GETFIELD && GETARG_A(next) == index && GETARG_B(next) == index) return true;
    return is_lendable(code, index) && is_local_variable(code, index, pc + 1);
}

static bool is_indexing(OpCode operation) {
    return operation == OP_GETFIELD || operation == OP_GETI || operation == OP_GETTABLE;
}

static bool is_assignment(OpCode operation) {
    return operation == OP_SETFIELD || operation == OP_SETI || operation == OP_SETTABLE;
}

static bool changes_its_table(const TValue *function) {
    if (!ttislcf(function)) return false;
    return fvalue(function) == tinsert || fvalue(function) == tremove || fvalue(function) == sort;
}

/* Follows the value in a register from `start` on, through any parts that are read from it. */
static ResultUse use_of_temporary(const CallInfo *caller, int index, int start) {
    const Proto *code = ci_func(caller)->p;
    for (int pc = start; pc < code->sizecode; pc++) {
        const Instruction instruction = code->code[pc];
        const OpCode operation = GET_OPCODE(instruction);
        const int target = GETARG_A(instruction);

        if (is_assignment(operation)) {
            if (target == index) return is_local_variable(code, index, pc) ? USE_OTHER : USE_ASSIGNED_TO;
        } else if ((operation == OP_CALL || operation == OP_TAILCALL) && target < index) {
            const bool is_changed =
                target == index - 1 && changes_its_table(s2v(caller->func.p + 1 + target));
            return is_changed ? USE_CHANGED_OTHERWISE : USE_OTHER;
        } else if (testAMode(operation) && target == index) {
            if (!is_indexing(operation) || GETARG_B(instruction) != index) return USE_OTHER;
        }
    }
    return USE_OTHER;
}

/* For a C function: whether its caller only assigns to a part of its result, as in `Cast().Distance = 2`.
 * Each call for a struct asks this, so it gives up at the first write to a lower register. */
bool plait_lua_is_result_assigned_to(lua_State *L) {
    CallInfo *caller = L->ci->previous;
    if (!isLua(caller) || L->ci->nresults != 1) return false;
    const Proto *code = ci_func(caller)->p;
    const int call = currentpc(caller);
    if (GET_OPCODE(code->code[call]) != OP_CALL) return false;
    const int index = GETARG_A(code->code[call]);
    if (caller->func.p + 1 + index != L->ci->func.p) return false;

    for (int pc = call + 1; pc < code->sizecode; pc++) {
        const OpCode operation = GET_OPCODE(code->code[pc]);
        const int target = GETARG_A(code->code[pc]);
        if (is_assignment(operation) && target == index) {
            if (is_local_variable(code, index, call + 1)) return false;
            return use_of_temporary(caller, index, call + 1) == USE_ASSIGNED_TO;
        }
        if (target < index && (is_assignment(operation) || testAMode(operation))) break;
    }
    return false;
}

/* For an `__index` that is written in C: what its caller is about to do with the result. That tells
 * `light.Cascades[1] = 9` from `local copy = light.Cascades`. It never raises. */
ResultUse plait_lua_use_of_result(lua_State *L) {
    CallInfo *caller = L->ci->previous;
    if (!caller || !isLua(caller)) return USE_OTHER;
    const Proto *code = ci_func(caller)->p;
    const int pc = currentpc(caller);
    const OpCode operation = GET_OPCODE(code->code[pc]);
    if (!is_indexing(operation) && operation != OP_GETTABUP) return USE_OTHER;

    const int index = GETARG_A(code->code[pc]);
    return is_local_variable(code, index, pc + 1) ? USE_OTHER : use_of_temporary(caller, index, pc + 1);
}
