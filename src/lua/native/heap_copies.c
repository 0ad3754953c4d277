/* Copies of a whole arena, which go back to the addresses that they came from.
 *
 * A copy holds each region that it has, so none of those is freed or moved. It is one buffer: the addresses
 * of the regions, and after them the bytes of each in turn. Of a page it has only what has ever been handed
 * out. */

typedef struct HeapCopy {
    PageLists pages;
    size_t region_count;
    char *buffer;
    size_t capacity;
} HeapCopy;

static inline Region **regions_of(const HeapCopy *copy) {
    return (Region **)copy->buffer;
}

static size_t bytes_to_copy(Region *region) {
    if (!region->is_chunk) return region->size;
    size_t size = sizeof(Chunk);
    for (size_t i = 0; i < PAGES_PER_CHUNK; i++) {
        size += page_in_chunk(region, i)->untouched;
    }
    return size;
}

/* These two return where the next region's bytes are. */

static char *copy_region_out(Region *region, char *to) {
    const size_t size = region->is_chunk ? sizeof(Chunk) : region->size;
    memcpy(to, region + 1, size);
    to += size;
    for (size_t i = 0; region->is_chunk && i < PAGES_PER_CHUNK; i++) {
        const Page *page = page_in_chunk(region, i);
        memcpy(to, page, page->untouched);
        to += page->untouched;
    }
    return to;
}

static const char *copy_region_in(Region *region, const char *from) {
    const size_t size = region->is_chunk ? sizeof(Chunk) : region->size;
    memcpy(region + 1, from, size);
    from += size;
    for (size_t i = 0; region->is_chunk && i < PAGES_PER_CHUNK; i++) {
        uint32_t untouched;
        memcpy(&untouched, from + offsetof(Page, untouched), sizeof untouched);
        memcpy(page_in_chunk(region, i), from, untouched);
        from += untouched;
    }
    return from;
}

static void empty_copy(const Arena *arena, HeapCopy *copy) {
    for (size_t i = 0; i < copy->region_count; i++) {
        release_region(arena, regions_of(copy)[i]);
    }
    copy->region_count = 0;
}

/* The buffer has room to spare, so that it stays while the heap grows and shrinks with the collector's
 * cycles. */
static bool fit_buffer(const Arena *arena, HeapCopy *copy, size_t size) {
    enum { MOST_TIMES_TOO_LARGE = 8 };
    if (size <= copy->capacity && size >= copy->capacity / MOST_TIMES_TOO_LARGE) return true;
    if (copy->buffer) return_memory(arena, copy->buffer, copy->capacity);
    copy->buffer = obtain_memory(arena, 2 * size);
    copy->capacity = copy->buffer ? 2 * size : 0;
    return copy->buffer != NULL;
}

/* --- Rust calls these --- */

HeapCopy *plait_lua_new_heap_copy(Arena *arena) {
    HeapCopy *copy = calloc(1, sizeof *copy);
    if (copy) arena->copy_count++;
    return copy;
}

void plait_lua_free_heap_copy(Arena *arena, HeapCopy *copy) {
    empty_copy(arena, copy);
    if (copy->buffer) return_memory(arena, copy->buffer, copy->capacity);
    free(copy);
    arena->copy_count--;
}

/* Returns false, and leaves the copy empty, if there is no memory for it. */
bool plait_lua_copy_heap(Arena *arena, HeapCopy *copy) {
    empty_copy(arena, copy);
    size_t region_count = 0;
    size_t size = 0;
    for (Region *region = arena->regions; region; region = region->next) {
        region_count++;
        size += sizeof region + bytes_to_copy(region);
    }
    if (!fit_buffer(arena, copy, size)) return false;

    copy->pages = arena->pages;
    char *to = (char *)(regions_of(copy) + region_count);
    for (Region *region = arena->regions; region; region = region->next) {
        region->holders++;
        regions_of(copy)[copy->region_count++] = region;
        to = copy_region_out(region, to);
    }
    return true;
}

/* The copy is not empty. */
void plait_lua_restore_heap(Arena *arena, const HeapCopy *copy) {
    clear_arena(arena);
    arena->pages = copy->pages;
    const char *from = (const char *)(regions_of(copy) + copy->region_count);
    for (size_t i = 0; i < copy->region_count; i++) {
        Region *region = regions_of(copy)[i];
        region->holders++;
        link_region(arena, region);
        from = copy_region_in(region, from);
    }
}
