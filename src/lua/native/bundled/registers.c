/* What a function's code tells of its registers where it is suspended.
 *
 * A call is suspended either *before* an instruction, if it was preempted there, or *in* one that has called
 * something else. */

enum { REGISTER_LIMIT = 256 };

/* The bits of a register's role. One that has none holds garbage. */
enum {
    ROLE_LOCAL = 1,
    /* Part of an expression that is being worked out. */
    ROLE_TEMPORARY = 2,
    /* A local that some closure may capture. So the code closes it where its scope ends. */
    ROLE_CAPTURED = 4,
    /* The code calls the `__close` of what it holds, if that is on the thread's list. */
    ROLE_CLOSED = 8,
    /* The first of the hidden registers of a `for` loop that is under way. */
    ROLE_NUMERIC_LOOP = 16,
    ROLE_GENERIC_LOOP = 32,
    /* The table that a constructor is filling. */
    ROLE_CONSTRUCTED = 64,
};

typedef struct {
    uint8_t roles[REGISTER_LIMIT];
    /* Those of the locals. */
    const TString *names[REGISTER_LIMIT];
} Registers;

/* --- Locals --- */

static bool captures(const Proto *closure, int index) {
    for (int i = 0; i < closure->sizeupvalues; i++) {
        if (closure->upvalues[i].instack && closure->upvalues[i].idx == index) return true;
    }
    return false;
}

static bool is_captured(const Proto *code, const LocVar *local, int index) {
    /* The scope of a `local function` is said to begin after its closure is made. */
    for (int pc = local->startpc > 0 ? local->startpc - 1 : 0; pc < local->endpc; pc++) {
        const Instruction instruction = code->code[pc];
        if (GET_OPCODE(instruction) != OP_CLOSURE) continue;
        const bool is_in_scope = pc >= local->startpc || GETARG_A(instruction) == index;
        if (is_in_scope && captures(code->p[GETARG_Bx(instruction)], index)) return true;
    }
    return false;
}

static bool is_marked_to_close(const Proto *code, const LocVar *local, int index, int pc) {
    const Instruction first = code->code[local->startpc];
    if (local->startpc == pc) return false;
    if (GET_OPCODE(first) == OP_TBC) return GETARG_A(first) == index;
    return GET_OPCODE(first) == OP_TFORPREP && GETARG_A(first) + LOOP_CURSOR == index;
}

/* A `goto` leaves scopes that are said to go on. This gives the first register of those, or else the limit.
 */
static int first_register_left(const Proto *code, int pc) {
    const bool is_jump = GET_OPCODE(code->code[pc]) == OP_JMP;
    const Instruction instruction = code->code[is_jump && pc > 0 ? pc - 1 : pc];
    return GET_OPCODE(instruction) == OP_CLOSE ? GETARG_A(instruction) : REGISTER_LIMIT;
}

static void find_locals(const Proto *code, int pc, int limit, Registers *registers) {
    /* An upvalue would not move with its parameter. */
    const bool is_about_to_move = GET_OPCODE(code->code[pc]) == OP_VARARGPREP;
    int index = 0;
    for (int i = 0; i < code->sizelocvars && code->locvars[i].startpc <= pc && index < limit; i++) {
        const LocVar *local = &code->locvars[i];
        if (pc >= local->endpc) continue;
        registers->names[index] = local->varname;
        registers->roles[index] |= ROLE_LOCAL;
        if (!is_about_to_move && is_captured(code, local, index)) registers->roles[index] |= ROLE_CAPTURED;
        if (is_marked_to_close(code, local, index, pc)) registers->roles[index] |= ROLE_CLOSED;
        index++;
    }
}

/* --- Temporaries --- */

/* From `first` up to but not including `end`. */
typedef struct {
    int first;
    int end;
} RegisterRange;

typedef struct {
    RegisterRange read[3];
    RegisterRange written;
} RegisterUse;

static RegisterRange register_range(int first, int count) {
    return (RegisterRange){first, first + count};
}

static RegisterRange registers_from(int first) {
    return (RegisterRange){first, REGISTER_LIMIT};
}

/* For an instruction that takes all up to the top: where the one before it leaves any number of values. */
static int first_open_register(const Proto *code, int pc) {
    return GETARG_A(code->code[pc - 1]);
}

static RegisterUse use_of_registers(const Proto *code, int pc) {
    const Instruction instruction = code->code[pc];
    const OpCode operation = GET_OPCODE(instruction);
    const int a = GETARG_A(instruction);
    const int b = getarg(instruction, POS_B, SIZE_B);
    const int c = getarg(instruction, POS_C, SIZE_C);
    const RegisterRange none = {0, 0};
    const RegisterRange in_a = register_range(a, 1);
    const RegisterRange in_b = register_range(b, 1);
    const RegisterRange in_c = register_range(c, 1);
    const RegisterRange stored = getarg(instruction, POS_k, 1) ? none : in_c;

    if (operation == OP_VARARGPREP) return (RegisterUse){{none}, none};
    if (isIT(instruction)) return (RegisterUse){{{a, first_open_register(code, pc)}}, registers_from(a)};
    if (operation >= OP_ADDI && operation <= OP_SHLI) return (RegisterUse){{in_b}, in_a};
    if (operation >= OP_ADD && operation <= OP_SHR) return (RegisterUse){{in_b, in_c}, in_a};
    if (operation >= OP_EQK && operation <= OP_TEST) return (RegisterUse){{in_a}, none};

    switch (operation) {
    case OP_MOVE:
    case OP_GETI:
    case OP_GETFIELD:
    case OP_UNM:
    case OP_BNOT:
    case OP_NOT:
    case OP_LEN:
    case OP_TESTSET:
        return (RegisterUse){{in_b}, in_a};
    case OP_GETTABLE:
        return (RegisterUse){{in_b, in_c}, in_a};
    case OP_SELF:
        return (RegisterUse){{in_b, stored}, register_range(a, 2)};
    case OP_SETUPVAL:
    case OP_RETURN1:
        return (RegisterUse){{in_a}, none};
    case OP_EQ:
    case OP_LT:
    case OP_LE:
        return (RegisterUse){{in_a, in_b}, none};
    case OP_SETTABUP:
        return (RegisterUse){{stored}, none};
    case OP_SETI:
    case OP_SETFIELD:
        return (RegisterUse){{in_a, stored}, none};
    case OP_SETTABLE:
        return (RegisterUse){{in_a, in_b, stored}, none};
    case OP_MMBIN:
    case OP_MMBINI:
    case OP_MMBINK:
        return (RegisterUse){{none}, register_range(GETARG_A(code->code[pc - 1]), 1)};
    case OP_LOADNIL:
        return (RegisterUse){{none}, register_range(a, b + 1)};
    case OP_CONCAT:
    case OP_CALL:
    case OP_TAILCALL:
        return (RegisterUse){{register_range(a, b)}, registers_from(a)};
    case OP_RETURN:
        return (RegisterUse){{register_range(a, b - 1)}, none};
    case OP_SETLIST:
        return (RegisterUse){{register_range(a, b + 1)}, none};
    case OP_VARARG:
        return (RegisterUse){{none}, c == 0 ? registers_from(a) : register_range(a, c - 1)};
    case OP_FORPREP:
        return (RegisterUse){{register_range(a, 3)}, registers_from(a)};
    case OP_TFORPREP:
    case OP_TFORCALL:
        return (RegisterUse){{register_range(a, LOOP_CALL)}, registers_from(a + LOOP_CALL)};
    case OP_TFORLOOP:
        return (RegisterUse){{register_range(a + LOOP_CALL, GETARG_C(code->code[pc - 1]))}, none};
    default:
        return (RegisterUse){{none}, testAMode(operation) ? in_a : none};
    }
}

/* A temporary lasts for one statement, whose code only jumps forward. So it is live if the first instruction
 * that has to do with it reads it. */
static void find_temporaries(const Proto *code, int pc, bool is_calling, Registers *registers) {
    bool is_settled[REGISTER_LIMIT] = {false};
    for (int next = pc; next < code->sizecode; next++) {
        RegisterUse use = use_of_registers(code, next);
        const OpCode operation = GET_OPCODE(code->code[next]);
        /* A return starts again after each `__close`. Any other instruction has done its reading. */
        const bool has_read = next == pc && is_calling && operation != OP_RETURN;
        if (has_read && operation == OP_SELF) use.written.end--;

        for (int i = 0; i < 3 && !has_read; i++) {
            for (int index = use.read[i].first; index < use.read[i].end; index++) {
                const bool is_local = registers->roles[index] & ROLE_LOCAL;
                if (!is_settled[index] && !is_local) registers->roles[index] |= ROLE_TEMPORARY;
                is_settled[index] = true;
            }
        }
        for (int index = use.written.first; index < use.written.end && index < code->maxstacksize; index++) {
            is_settled[index] = true;
        }
    }
}

/* --- What the interpreter takes on trust --- */

static void find_loops_and_constructors(const Proto *code, int pc, int limit, Registers *registers) {
    bool is_made_later[REGISTER_LIMIT] = {false};
    for (int next = pc; next < code->sizecode; next++) {
        const Instruction instruction = code->code[next];
        const OpCode operation = GET_OPCODE(instruction);
        const int index = GETARG_A(instruction);
        if (index >= limit) continue;

        if (operation == OP_NEWTABLE) is_made_later[index] = true;
        if (operation == OP_SETLIST && !is_made_later[index]) registers->roles[index] |= ROLE_CONSTRUCTED;
        const bool is_loop = operation == OP_FORLOOP || operation == OP_TFORLOOP;
        if (is_loop && next + 1 - GETARG_Bx(instruction) <= pc) {
            registers->roles[index] |= operation == OP_FORLOOP ? ROLE_NUMERIC_LOOP : ROLE_GENERIC_LOOP;
        }
    }
}

/* `pc` is that of an instruction. */
void plait_lua_find_registers(const Proto *code, int pc, bool is_calling, Registers *registers) {
    memset(registers, 0, sizeof *registers);
    const int limit = first_register_left(code, pc);
    find_locals(code, pc, limit, registers);
    find_loops_and_constructors(code, pc, limit, registers);
    if (limit == REGISTER_LIMIT) find_temporaries(code, pc, is_calling, registers);

    /* Which scopes this ends depends on where the code has come from. */
    if (GET_OPCODE(code->code[pc]) != OP_CLOSE) return;
    for (int index = limit; index < code->maxstacksize; index++) {
        registers->roles[index] |= ROLE_CLOSED;
    }
}
