//! The edits that Plait makes to Lua's source. Each replaces one place, and the build fails if that place is
//! not found. `$0` stands for the text found. What the edits call is in `src/lua/native/patched.h`.

pub struct Patch {
    pub file: &'static str,
    pub find: &'static str,
    pub replace: &'static str,
}

const fn edit(file: &'static str, find: &'static str, replace: &'static str) -> Patch {
    Patch { file, find, replace }
}

pub const ALL: &[&[Patch]] = &[FUEL, LIBRARY_FUEL, FAULTS, MEMORY, VECTORS, COMPONENTS, COLLECTOR, C_MODULES];

/// Every call and backward jump spends fuel. When it is gone the interpreter takes the detour that it has for
/// debug hooks, where it may yield or raise an error; a count hook would take it for every instruction.
#[rustfmt::skip]
const FUEL: &[Patch] = &[
    edit("lvm.c", "  const Instruction *pc;\n  int trap;\n", "$0  int64_t *fuel = plait_state(L)->fuel;\n  volatile uint32_t *alarm = plait_state(L)->alarm;\n"),
    edit("lvm.c", "  trap = L->hookmask;\n", "$0  plait_spend();\n"),
    edit("lvm.c", "{ pc += GETARG_sJ(i) + e; updatetrap(ci); }",
        "{ pc += GETARG_sJ(i) + e; if (GETARG_sJ(i) < 0) { updatetrap(ci); plait_spend(); } }"),
    edit("lvm.c", "updatetrap(ci);  /* allows a signal to break the loop */", "$0 plait_spend();"),
    edit("lvm.c", "setobjs2s(L, ra + 2, ra + 4);  /* save control variable */", "$0 plait_spend();"),
    edit("ldebug.c", "  int counthook;\n", "$0  if (*plait_state(L)->fuel < 0 || *plait_state(L)->alarm) plait_interrupt(L, pc);\n"),
    edit("ldo.c", "lua_assert(ci->callstatus & CIST_HOOKYIELD);", ""),
];

/// So do the loops of the standard library that can run for long without calling Lua or allocating.
#[rustfmt::skip]
const LIBRARY_FUEL: &[Patch] = &[
    edit("lstrlib.c", "init: /* using goto to optimize tail recursion */", "$0 plait_work(ms->L, 1);"),
    edit("lstrlib.c", "/* keeps trying to match with the maximum repetitions */", "plait_work(ms->L, i / 4); $0"),
    edit("lstrlib.c", "while (++s < ms->src_end) {", "$0 plait_work(ms->L, 1);"),
    edit("lstrlib.c", "static const char *lmemfind (", "$0lua_State *L, "),
    edit("lstrlib.c", "s2 = lmemfind(", "$0L, "),
    edit("lstrlib.c", "init++;   /* 1st char is already checked */", "$0 plait_work(L, 1 + l2 / 256);"),
    edit("lstrlib.c", "  if (n <= 0)\n    lua_pushliteral", "  if (n <= 0 || (l == 0 && lsep == 0))\n    lua_pushliteral"),
    edit("lstrlib.c", "while (n-- > 1) {  /* first n-1 copies", "while (plait_work(L, 1), n-- > 1) {  /* first n-1 copies"),
    edit("ltablib.c", "for (i = e; i > pos; i--) {", "$0 plait_work(L, 1);"),
    edit("ltablib.c", "for ( ; pos < size; pos++) {", "$0 plait_work(L, 1);"),
    edit("ltablib.c", "for (i = 0; i < n; i++) {", "$0 plait_work(L, 1);"),
    edit("ltablib.c", "for (i = n - 1; i >= 0; i--) {", "$0 plait_work(L, 1);"),
    edit("ltablib.c", "for (; i < last; i++) {", "$0 plait_work(L, 1);"),
    edit("ltablib.c", "static int sort_comp (lua_State *L, int a, int b) {", "$0 plait_work(L, 1);"),
];

#[rustfmt::skip]
const FAULTS: &[Patch] = &[
    // Lua calls no message handler when memory runs out, so note the place before the stack unwinds.
    edit("ldo.c", "l_noret luaD_throw (lua_State *L, int errcode) {",
        "$0 if (errcode == LUA_ERRMEM) plait_set_fault(L, PLAIT_FAULT_MEMORY);"),
    // Lua's limit of 200 nested C calls needs more native stack than a small thread has.
    edit("ldo.c", "  L->nCcalls += inc;\n", "$0  plait_check_stack(L);\n"),
    edit("lstate.c", "LUAI_FUNC void luaE_incCstack (lua_State *L) {", "$0 plait_check_stack(L);"),
    // A finalizer runs on its own clock: its faults are not those of the script that it interrupts.
    edit("lgc.c", "luaD_pcall(L, dothecall, NULL, savestack(L, L->top.p - 2), 0);", "plait_finalize(L, dothecall, &v);"),
    // One that runs away is not called again.
    edit("lobject.h", "lu_byte maxstacksize;", "$0 lu_byte is_runaway;"),
    edit("lfunc.c", "f->maxstacksize = 0;", "$0 f->is_runaway = 0;"),
];

/// At the memory limit, Plait decides who fails: see `src/lua/leaks.rs`.
#[rustfmt::skip]
const MEMORY: &[Patch] = &[
    edit("lmem.c", "luaC_fullgc(L, 1);  /* try to free some memory... */",
        "if (!plait_make_room(L, block == NULL ? nsize : nsize > osize ? nsize - osize : 0)) return NULL;"),
    edit("lmem.c", "else return NULL;  /* cannot run an emergency collection */",
        "else return plait_overdraw(L, block, osize, nsize);"),
    edit("lmem.c", "    g->GCdebt += size;\n", "$0    plait_allocated(L);\n"),
    // A new table is put down to its own line, not to that of the last instruction that could fail.
    edit("lvm.c", "t = luaH_new(L);  /* memory allocation */", "savepc(L); $0"),
    // String buffers skip the collection that other allocations try before they give up.
    edit("lauxlib.c", "void *temp = allocf(ud, box->box, box->bsize, newsize);",
        "$0 if (temp == NULL && newsize > box->bsize && plait_make_room(L, newsize - box->bsize)) \
            temp = allocf(ud, box->box, box->bsize, newsize);"),
];

/// `vec2` and `vec3` are values, like numbers, and so make no garbage. They are variants of light userdata:
/// x and y take the place of the pointer, and z sits in what was padding. A hash node grows by 8 bytes.
#[rustfmt::skip]
const VECTORS: &[Patch] = &[
    edit("lobject.h", "typedef struct TValue {\n  TValuefields;", "$0 unsigned int z_;"),
    edit("lobject.h", "#define ABSTKEYCONSTANT\t\t{NULL}, LUA_VABSTKEY", "$0, 0"),
    edit("lobject.h", "io1->value_ = io2->value_;", "$0 io1->z_ = io2->z_;"),
    edit("lobject.h", "lu_byte key_tt;  /* key type */", "$0 unsigned int z_, key_z;"),
    edit("lobject.h", "n_->u.key_val = io_->value_;", "$0 n_->u.key_z = io_->z_;"),
    edit("lobject.h", "io_->value_ = n_->u.key_val;", "$0 io_->z_ = n_->u.key_z;"),
    edit("ltable.c", "LUA_VNIL, 0, {NULL}}", "LUA_VNIL, 0, 0, 0, {NULL}}"),
    edit("ltable.c", "    case LUA_VLIGHTUSERDATA: {\n",
        "    case PLAIT_VVEC2: case PLAIT_VVEC3: return hashmod(t, plait_hash_vector(key));\n$0"),
    edit("ltable.c", "    case LUA_VLIGHTUSERDATA:\n",
        "    case PLAIT_VVEC2: case PLAIT_VVEC3: return plait_same_vector(k1, keyval(n2), n2->u.key_z);\n$0"),
    edit("lvm.c", "case LUA_VLIGHTUSERDATA: return pvalue(t1) == pvalue(t2);",
        "$0 case PLAIT_VVEC2: case PLAIT_VVEC3: return plait_same_vector(t1, t2->value_, t2->z_);"),
    edit("lapi.c", "case LUA_TLIGHTUSERDATA: return pvalue(o);",
        "case LUA_TLIGHTUSERDATA: return plait_is_vector(o) ? NULL : pvalue(o);"),
    edit("ltm.c", "const char *luaT_objtypename (lua_State *L, const TValue *o) {\n  Table *mt;",
        "$0 if (plait_is_vector(o)) return checktag(o, PLAIT_VVEC2) ? \"vec2\" : \"vec3\";"),
    edit("lauxlib.c", "typearg = \"light userdata\";", "typearg = plait_type_name(L, arg);"),
    // Arithmetic on them is done in place, with no call of a metamethod.
    edit("ltm.c", "  if (l_unlikely(!callbinTM(L, p1, p2, res, event))) {\n    switch (event) {",
        "  if (plait_vector_arithmetic(p1, p2, s2v(res), event)) return;\n$0"),
];

/// Nor does reading `x`, `y` or `z`, or a component's plain field, need a call.
#[rustfmt::skip]
const COMPONENTS: &[Patch] = &[
    edit("lvm.c", "      lua_assert(!ttistable(t));\n", "$0      if (plait_read_in_place(L, t, key, val)) return;\n"),
    edit("lvm.c", "else {  /* not a table; check metamethod */", "$0 if (plait_write_in_place(L, t, key, val)) return;"),
];

/// Lua counts sweeping an object as the least work there is, so it would free a whole heap in a frame or two.
#[rustfmt::skip]
const COLLECTOR: &[Patch] = &[
    edit("lgc.c", "/* update estimate */\n    return count;", "return plait_sweep_work(count, olddebt - g->GCdebt);"),
];

/// A C module is opened only once its calls are sure to reach this Lua.
#[rustfmt::skip]
const C_MODULES: &[Patch] = &[
    edit("loadlib.c", "if (reg == NULL) {  /* must load library? */",
        "$0 const char *refusal = plait_refuse_c_modules(); if (refusal) return lua_pushstring(L, refusal), ERRLIB;"),
];
