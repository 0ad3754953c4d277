/* Tables in a deterministic runtime, where all that a script can see of one depends only on what it did.
 *
 * Such a table has its array part, and then its other keys in the order in which they were added. Lookups are
 * Lua's own. The order is a ring of links that lies after the nodes.
 *
 * When a hash part is rebuilt depends on collisions and on the collector. So that changes neither the order
 * nor the array part, whose size depends only on which integer keys there are when another is added. */

typedef struct {
    uint32_t previous;
    uint32_t next;
    /* It rises along the ring. The anchor has the last one that was given out. */
    uint32_t serial;
} OrderLink;

/* Each node that has ever had a key is in the ring, and stays there until it is used again. */
static inline OrderLink *links_of(const Table *table) {
    return (OrderLink *)(table->node + sizenode(table));
}

/* The index of the link that belongs to no node, where the ring begins and ends. */
static inline uint32_t anchor_of(const Table *table) {
    return (uint32_t)sizenode(table);
}

static inline uint32_t last_serial(const Table *table) {
    return isdummy(table) ? 0 : links_of(table)[anchor_of(table)].serial;
}

static inline size_t plait_hash_part_bytes(lua_State *L, size_t node_count) {
    const size_t link_count = plait_is_deterministic(L) ? node_count + 1 : 0;
    return node_count * sizeof(Node) + link_count * sizeof(OrderLink);
}

/* --- The ring --- */

static inline void link_as_last(Table *table, const Node *node, uint32_t serial) {
    OrderLink *links = links_of(table);
    const uint32_t index = (uint32_t)(node - table->node);
    const uint32_t anchor = anchor_of(table);
    links[index] = (OrderLink){links[anchor].previous, anchor, serial};
    links[links[anchor].previous].next = index;
    links[anchor].previous = index;
}

static inline void unlink_node(Table *table, const Node *node) {
    OrderLink *links = links_of(table);
    const OrderLink link = links[node - table->node];
    links[link.previous].next = link.next;
    links[link.next].previous = link.previous;
}

static inline void move_link(Table *table, const Node *from, const Node *to) {
    OrderLink *links = links_of(table);
    const OrderLink link = links[from - table->node];
    const uint32_t index = (uint32_t)(to - table->node);
    links[index] = link;
    links[link.previous].next = index;
    links[link.next].previous = index;
}

static NEVER_INLINE void renumber(Table *table) {
    OrderLink *links = links_of(table);
    const uint32_t anchor = anchor_of(table);
    uint32_t serial = 0;
    for (uint32_t index = links[anchor].next; index != anchor; index = links[index].next) {
        links[index].serial = ++serial;
    }
    links[anchor].serial = serial;
}

static inline uint32_t new_serial(Table *table) {
    OrderLink *anchor = &links_of(table)[anchor_of(table)];
    if (l_unlikely(anchor->serial == UINT32_MAX)) renumber(table);
    return ++anchor->serial;
}

/* --- The hash part --- */

/* Finds a node for a key that is absent, by Lua's method, and gives it out of the ring. NULL if there is
 * none. */
static inline Node *claim_node(Table *table, const TValue *key) {
    if (isdummy(table)) return NULL;
    Node *home = mainpositionTV(table, key);
    if (isempty(gval(home))) {
        if (!keyisnil(home)) unlink_node(table, home);
        return home;
    }

    Node *spare = getfreepos(table);
    if (!spare) return NULL;
    Node *before = mainpositionfromnode(table, home);
    if (before == home) {
        if (gnext(home) != 0) gnext(spare) = (int)(home + gnext(home) - spare);
        gnext(home) = (int)(spare - home);
        return spare;
    }

    /* What is there belongs to another chain, and makes way. */
    while (before + gnext(before) != home) {
        before += gnext(before);
    }
    gnext(before) = (int)(spare - before);
    *spare = *home;
    if (gnext(home) != 0) gnext(spare) += (int)(home - spare);
    gnext(home) = 0;
    move_link(table, home, spare);
    return home;
}

static inline void fill_node(lua_State *L, Table *table, Node *node, const TValue *key, const TValue *value,
                             uint32_t serial) {
    setnodekey(L, node, key);
    setobj2t(L, gval(node), value);
    link_as_last(table, node, serial);
}

static unsigned count_hash_entries(const Table *table) {
    unsigned count = 0;
    for (int i = 0; i < allocsizenode(table); i++) {
        count += !isempty(gval(gnode(table, i)));
    }
    return count;
}

/* Moves the entries to a new hash part, which has room for `capacity` and never for less than one. */
static void rebuild_hash_part(lua_State *L, Table *table, unsigned capacity) {
    const int size_log = capacity > 1 ? luaO_ceillog2(capacity) : 0;
    if (size_log > MAXHBITS) luaG_runerror(L, "table overflow");
    const uint32_t size = 1u << size_log;
    Node *nodes = luaM_malloc_(L, plait_hash_part_bytes(L, size), 0);
    for (uint32_t i = 0; i < size; i++) {
        gnext(&nodes[i]) = 0;
        setnilkey(&nodes[i]);
        setempty(gval(&nodes[i]));
    }

    Table old = *table;
    table->node = nodes;
    table->lsizenode = (lu_byte)size_log;
    table->lastfree = nodes + size;
    links_of(table)[size] = (OrderLink){size, size, last_serial(&old)};
    if (isdummy(&old)) return;

    const OrderLink *links = links_of(&old);
    for (uint32_t index = links[anchor_of(&old)].next; index != anchor_of(&old); index = links[index].next) {
        const Node *node = gnode(&old, index);
        if (isempty(gval(node))) continue;
        TValue key;
        getnodekey(L, &key, node);
        fill_node(L, table, claim_node(table, &key), &key, gval(node), links[index].serial);
    }
    freehash(L, &old);
}

static NEVER_INLINE void make_room_for_key(lua_State *L, Table *table) {
    const unsigned count = count_hash_entries(table);
    /* A table whose keys come and go would otherwise be rebuilt for each, while it is nearly full. */
    const bool has_lost_keys = count < (unsigned)allocsizenode(table);
    rebuild_hash_part(L, table, count + 1 + (has_lost_keys ? count / 4 : 0));
}

/* No node has this key. */
static inline void add_to_hash_part(lua_State *L, Table *table, const TValue *key, const TValue *value) {
    Node *node = claim_node(table, key);
    if (l_unlikely(!node)) {
        make_room_for_key(L, table);
        node = claim_node(table, key);
    }
    fill_node(L, table, node, key, value, new_serial(table));
    luaC_barrierback(L, obj2gco(table), key);
}

/* The node still has this key, from before it was set to nil. Whether it has is up to the collector, so the
 * key comes last as a new one does. */
static inline void reuse_node(lua_State *L, Table *table, Node *node, const TValue *key,
                              const TValue *value) {
    unlink_node(table, node);
    fill_node(L, table, node, key, value, new_serial(table));
    luaC_barrierback(L, obj2gco(table), key);
}

/* --- The array part --- */

static inline bool is_in_array_part(const Table *table, const TValue *slot) {
    return (uintptr_t)slot - (uintptr_t)table->array < table->alimit * sizeof(TValue);
}

static inline bool has_item(Table *table, lua_Integer key) {
    return !isempty(luaH_getint(table, key));
}

static unsigned count_items(Table *table, unsigned first, unsigned last) {
    if (isdummy(table) && last > table->alimit) last = table->alimit;
    unsigned count = 0;
    for (unsigned key = first; key <= last; key++) {
        count += has_item(table, key);
    }
    return count;
}

static unsigned round_up_to_power_of_two(unsigned size) {
    return size > 1 ? 1u << luaO_ceillog2(size) : size;
}

static void grow_array_part(lua_State *L, Table *table, unsigned size) {
    TValue *array = luaM_reallocvector(L, table->array, table->alimit, size, TValue);
    if (!array) luaM_error(L);
    table->array = array;

    const bool has_hash_part = !isdummy(table);
    for (unsigned i = table->alimit; i < size; i++) {
        setempty(&array[i]);
        TValue *in_hash_part = has_hash_part ? (TValue *)luaH_getint(table, (lua_Integer)i + 1) : NULL;
        if (in_hash_part && !isempty(in_hash_part)) {
            setobj2t(L, &array[i], in_hash_part);
            setempty(in_hash_part);
        }
    }
    table->alimit = size;
}

/* Both allocations come first, so that the table loses nothing if one fails. */
static void shrink_array_part(lua_State *L, Table *table, unsigned size) {
    const unsigned old_size = table->alimit;
    const unsigned moved_count = count_items(table, size + 1, old_size);
    if (moved_count > 0) rebuild_hash_part(L, table, count_hash_entries(table) + moved_count);
    TValue *array = luaM_newvector(L, size, TValue);

    TValue *old_array = table->array;
    if (size > 0) memcpy(array, old_array, size * sizeof(TValue));
    table->array = array;
    table->alimit = size;
    for (unsigned i = size; i < old_size; i++) {
        TValue key;
        setivalue(&key, (lua_Integer)i + 1);
        if (!isempty(&old_array[i])) add_to_hash_part(L, table, &key, &old_array[i]);
    }
    luaM_freearray(L, old_array, old_size);
}

/* Keeps only the items up to the first gap in the array part. */
static void trim_array_part(lua_State *L, Table *table) {
    unsigned length = 0;
    while (length < table->alimit && !isempty(&table->array[length])) {
        length++;
    }
    const unsigned size = round_up_to_power_of_two(length);
    if (size < table->alimit) shrink_array_part(L, table, size);
}

/* Whether adding this key, which is not in the array part, may change that part's size. Those that are near
 * it may. A list that does not begin at 1 gets its chance at each power of two. */
static inline bool may_resize_array_part(Table *table, lua_Integer key) {
    enum { FIRST_CHANCE = 8, LARGEST_KEY = 1 << 30 };
    if (key < 1 || key > LARGEST_KEY) return false;
    if (key == 1 || key <= 2 * (lua_Integer)table->alimit) return true;

    const bool could_be_half_full = key / 2 <= (lua_Integer)table->alimit + allocsizenode(table);
    return key >= FIRST_CHANCE && ispow2(key) && could_be_half_full && has_item(table, key - 1) &&
           count_items(table, 1, (unsigned)key) >= key / 2;
}

/* The array part grows to take in the key if more than a quarter of it would be in use, and else it shrinks.
 */
static NEVER_INLINE void resize_array_part_for(lua_State *L, Table *table, unsigned key) {
    enum { LARGEST_DOUBLED = 1 << 29 };
    unsigned size = round_up_to_power_of_two(key);
    unsigned count = count_items(table, 1, size) + 1;
    if (count <= size / 4) {
        trim_array_part(L, table);
        return;
    }

    /* A list that was filled from its end goes on in the hash part. */
    while (size <= LARGEST_DOUBLED && has_item(table, (lua_Integer)size + 1)) {
        count += count_items(table, size + 1, 2 * size);
        if (count <= size / 2) break;
        size *= 2;
    }
    grow_array_part(L, table, size);
}

/* Sets an entry, and leaves the array part's size as it is. The key is no float that has an integer's value.
 */
static void set_in_order(lua_State *L, Table *table, const TValue *key, const TValue *value) {
    TValue *slot = (TValue *)luaH_get(table, key);
    if (isabstkey(slot)) {
        add_to_hash_part(L, table, key, value);
    } else if (isempty(slot) && !is_in_array_part(table, slot)) {
        reuse_node(L, table, nodefromval(slot), key, value);
    } else {
        setobj2t(L, slot, value);
    }
}

/* --- What the patch calls --- */

/* In place of the rest of luaH_newkey. */
static NEVER_INLINE void plait_add_in_order(lua_State *L, Table *table, const TValue *key,
                                            const TValue *value) {
    if (ttisinteger(key) && may_resize_array_part(table, ivalue(key))) {
        resize_array_part_for(L, table, (unsigned)ivalue(key));
        set_in_order(L, table, key, value);
    } else {
        add_to_hash_part(L, table, key, value);
    }
}

static inline bool plait_is_removed_key(lua_State *L, const Table *table, const TValue *slot) {
    return plait_is_deterministic(L) && isempty(slot) && !is_in_array_part(table, slot);
}

/* For such a slot. `key` is NULL if the caller has only an integer. */
static NEVER_INLINE void plait_add_again(lua_State *L, Table *table, const TValue *key, const TValue *slot,
                                         const TValue *value) {
    if (ttisnil(value)) return;
    Node *node = nodefromval(slot);
    if (!keyisinteger(node)) {
        reuse_node(L, table, node, key, value);
        return;
    }

    TValue integer;
    setivalue(&integer, keyival(node));
    if (may_resize_array_part(table, ivalue(&integer))) {
        resize_array_part_for(L, table, (unsigned)ivalue(&integer));
    }
    set_in_order(L, table, &integer, value);
}

/* In place of luaH_resize, which now only ever makes room in a table that is being built. */
static NEVER_INLINE void plait_reserve_in_order(lua_State *L, Table *table, unsigned array_size,
                                                unsigned hash_size) {
    if (hash_size > (unsigned)allocsizenode(table)) rebuild_hash_part(L, table, hash_size);
    if (array_size > table->alimit) grow_array_part(L, table, array_size);
}

/* Lua's own search starts from where the last one ended, so merely reading a table with gaps can change its
 * length. This one keeps nothing. */
static inline lua_Unsigned plait_table_length(lua_State *L, Table *table) {
    if (!plait_is_deterministic(L)) return luaH_getn(table);

    const unsigned size = table->alimit;
    if (size == 0 || !isempty(&table->array[size - 1])) {
        return isdummy(table) || !has_item(table, (lua_Integer)size + 1) ? size : hash_search(table, size);
    }
    /* Item `length` is there unless that is 0, and item `length + span` is not. The loop has no branch to
     * mispredict. */
    size_t length = 0;
    size_t span = size;
    while (span > 1) {
        const size_t half = span / 2;
        const size_t is_there = !isempty(&table->array[length + half - 1]);
        length += half & -is_there;
        span = half + (span & is_there);
    }
    return length;
}

/* Gives back the room of removed entries. */
static void plait_shrink_in_order(lua_State *L, Table *table) {
    if (count_items(table, 1, table->alimit) <= table->alimit / 4) trim_array_part(L, table);
    if (!isdummy(table)) rebuild_hash_part(L, table, count_hash_entries(table));
}

/* --- For saved worlds ---
 *
 * A table is its entries in the order of `next`, and its shape, which is the size of its array part. In a
 * runtime that is not deterministic, the shape is always 0. */

unsigned plait_lua_table_shape(lua_State *L, int index) {
    return plait_is_deterministic(L) ? hvalue(index2value(L, index))->alimit : 0;
}

/* Pushes an empty table. The count, of entries outside the array part, is a hint. */
void plait_lua_push_shaped_table(lua_State *L, unsigned shape, unsigned other_count) {
    lua_createtable(L, 0, 0);
    luaH_resize(L, hvalue(s2v(L->top.p - 1)), plait_is_deterministic(L) ? shape : 0, other_count);
}

/* Empties a table, and gives it this shape. */
void plait_lua_reshape_table(lua_State *L, int index, unsigned shape) {
    Table *table = hvalue(index2value(L, index));
    freehash(L, table);
    setnodevector(L, table, 0);
    luaM_freearray(L, table->array, setlimittosize(table));
    table->array = NULL;
    table->alimit = 0;
    if (plait_is_deterministic(L)) luaH_resize(L, table, shape, 0);
}

/* As lua_rawset, but it never changes the shape. */
void plait_lua_fill_table(lua_State *L, int index) {
    const TValue *key = s2v(L->top.p - 2);
    const TValue *value = s2v(L->top.p - 1);
    lua_Integer number;
    const bool is_item = ttisnumber(key) && luaV_tointegerns(key, &number, F2Ieq);
    if (!plait_is_deterministic(L) || !is_item || ttisnil(value)) {
        lua_rawset(L, index);
        return;
    }

    Table *table = hvalue(index2value(L, index));
    TValue integer;
    setivalue(&integer, number);
    set_in_order(L, table, &integer, value);
    luaC_barrierback(L, obj2gco(table), value);
    L->top.p -= 2;
}
