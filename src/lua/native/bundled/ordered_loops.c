/* `next` for the tables of ordered_tables.c.
 *
 * A loop may remove the key that it is at, and then add others or be saved. Whether that key's node is still
 * there afterwards must not matter. So a `for` loop over `next` keeps its place in a cursor, in the register
 * that is meant for a value to close. */

/* A variant of light userdata that no vector has. */
#define PLAIT_VCURSOR makevariant(LUA_TLIGHTUSERDATA, 1)

enum { CURSOR_IN_ARRAY = 0, CURSOR_WITHOUT_NODE = 1, CURSOR_FIRST_NODE = 2 };

typedef struct {
    /* How many slots of the array part it has passed, or after those the serial of the last entry. */
    uint32_t position;
    /* The last serial that there was when the loop began. Keys that are added later are left out. */
    uint32_t end;
    /* One of the numbers above, plus the index of the node where the last entry was. */
    uint32_t part;
} Cursor;

static inline Cursor read_cursor(const TValue *slot) {
    const uint64_t bits = (uint64_t)slot->value_.i;
    return (Cursor){(uint32_t)bits, (uint32_t)(bits >> 32), slot->z_};
}

static inline void write_cursor(TValue *slot, Cursor cursor) {
    slot->value_.i = (lua_Integer)((uint64_t)cursor.end << 32 | cursor.position);
    slot->z_ = cursor.part;
    settt_(slot, PLAIT_VCURSOR);
}

/* The collector may have marked the key as dead in several nodes, once for each time that it was removed. */
static const Node *latest_node_of(const Table *table, const TValue *key) {
    const Node *latest = NULL;
    for (const Node *node = mainpositionTV(table, key);; node += gnext(node)) {
        if (equalkey(key, node, 1)) {
            if (!keyisdead(node)) return node;
            const OrderLink *links = links_of(table);
            if (!latest || links[node - table->node].serial > links[latest - table->node].serial)
                latest = node;
        }
        if (gnext(node) == 0) return latest;
    }
}

static inline Cursor cursor_at_key(lua_State *L, const Table *table, const TValue *key) {
    const uint32_t end = last_serial(table);
    if (ttisnil(key)) return (Cursor){0, end, CURSOR_IN_ARRAY};
    if (ttisinteger(key) && (lua_Unsigned)ivalue(key) - 1 < table->alimit) {
        return (Cursor){(uint32_t)ivalue(key), end, CURSOR_IN_ARRAY};
    }

    const Node *node = latest_node_of(table, key);
    if (!node) luaG_runerror(L, "invalid key to 'next'");
    const uint32_t index = (uint32_t)(node - table->node);
    return (Cursor){links_of(table)[index].serial, end, CURSOR_FIRST_NODE + index};
}

/* The first link that a cursor has not passed. The table has a hash part. */
static inline uint32_t link_after(const Table *table, Cursor cursor) {
    const OrderLink *links = links_of(table);
    const uint32_t anchor = anchor_of(table);
    if (cursor.part == CURSOR_IN_ARRAY) return links[anchor].next;

    const uint32_t last = cursor.part - CURSOR_FIRST_NODE;
    const bool is_in_place =
        last < anchor && !keyisnil(gnode(table, last)) && links[last].serial == cursor.position;
    if (l_likely(is_in_place)) return links[last].next;

    uint32_t index = links[anchor].next;
    while (index != anchor && links[index].serial <= cursor.position) {
        index = links[index].next;
    }
    return index;
}

/* Moves to the next entry, if there is one, and puts its key and its value in `entry` and the slot above. */
static inline bool advance_cursor(lua_State *L, const Table *table, Cursor *cursor, StkId entry) {
    if (cursor->part == CURSOR_IN_ARRAY) {
        for (uint32_t i = cursor->position; i < table->alimit; i++) {
            if (isempty(&table->array[i])) continue;
            setivalue(s2v(entry), (lua_Integer)i + 1);
            setobj2s(L, entry + 1, &table->array[i]);
            cursor->position = i + 1;
            return true;
        }
    }
    if (isdummy(table)) return false;

    const OrderLink *links = links_of(table);
    for (uint32_t index = link_after(table, *cursor); index != anchor_of(table); index = links[index].next) {
        if (links[index].serial > cursor->end) break;
        const Node *node = gnode(table, index);
        if (isempty(gval(node))) continue;
        getnodekey(L, s2v(entry), node);
        setobj2s(L, entry + 1, gval(node));
        cursor->position = links[index].serial;
        cursor->part = CURSOR_FIRST_NODE + index;
        return true;
    }
    return false;
}

/* In place of luaH_next. */
static NEVER_INLINE int plait_next_in_order(lua_State *L, const Table *table, StkId key) {
    Cursor cursor = cursor_at_key(L, table, s2v(key));
    return advance_cursor(L, table, &cursor, key);
}

/* The hidden registers of a generic `for`, and the copies above them with which it calls its function. */
enum { LOOP_FUNCTION, LOOP_TABLE, LOOP_KEY, LOOP_CURSOR, LOOP_CALL };

/* For `next`: the register for the cursor if a `for` loop has called it, and else NULL. */
static inline TValue *plait_cursor_of_caller(lua_State *L) {
    const CallInfo *caller = L->ci->previous;
    if (!isLua(caller)) return NULL;
    const Instruction call = caller->u.l.savedpc[-1];
    if (GET_OPCODE(call) != OP_TFORCALL) return NULL;

    const StkId loop = caller->func.p + 1 + GETARG_A(call);
    if (loop + LOOP_CALL != L->ci->func.p || !ttislcf(s2v(loop + LOOP_FUNCTION))) return NULL;
    TValue *slot = s2v(loop + LOOP_CURSOR);
    return checktag(slot, PLAIT_VCURSOR) || ttisnil(slot) ? slot : NULL;
}

/* The rest of `next` in that case. Its first argument is a table. */
static inline int plait_step_loop(lua_State *L, TValue *slot) {
    const StkId key = L->ci->func.p + LOOP_KEY;
    const Table *table = hvalue(s2v(L->ci->func.p + LOOP_TABLE));
    Cursor cursor = ttisnil(slot) ? cursor_at_key(L, table, s2v(key)) : read_cursor(slot);
    if (!advance_cursor(L, table, &cursor, key)) return 0;
    write_cursor(slot, cursor);
    L->top.p = key + 2;
    return 2;
}

/* --- For saved worlds --- */

/* A cursor with no trace of the table's history. */
typedef struct {
    /* How many slots of the array part it has passed. After those, -1 less the other entries that it has. */
    int64_t position;
    /* How many of the entries outside the array part the loop covers. */
    int64_t end;
} LoopPlace;

static int64_t count_entries_up_to(const Table *table, uint32_t serial) {
    int64_t count = 0;
    for (int i = 0; i < allocsizenode(table); i++) {
        count += !isempty(gval(gnode(table, i))) && links_of(table)[i].serial <= serial;
    }
    return count;
}

/* The slot has the tag PLAIT_VCURSOR. */
static inline LoopPlace plait_describe_cursor(lua_State *L, StkId slot) {
    const TValue *looped = s2v(slot - LOOP_CURSOR + LOOP_TABLE);
    if (!plait_is_deterministic(L) || !ttistable(looped)) return (LoopPlace){0, 0};
    const Table *table = hvalue(looped);
    const Cursor cursor = read_cursor(s2v(slot));

    const int64_t end = count_entries_up_to(table, cursor.end);
    if (cursor.part == CURSOR_IN_ARRAY) return (LoopPlace){cursor.position, end};
    return (LoopPlace){-1 - count_entries_up_to(table, cursor.position), end};
}

/* The entries of a table that is filled from empty have the serials 1, 2 and so on. Any numbers are safe. */
static inline void plait_set_cursor(StkId slot, LoopPlace place) {
    const bool is_in_array = place.position >= 0;
    const uint32_t position = (uint32_t)(is_in_array ? place.position : -(place.position + 1));
    const uint32_t part = is_in_array ? CURSOR_IN_ARRAY : CURSOR_WITHOUT_NODE;
    write_cursor(s2v(slot), (Cursor){position, (uint32_t)place.end, part});
}
