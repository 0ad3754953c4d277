/* The memory of one Lua state, kept so that heap_copies.c can copy all of it and put it back.
 *
 * It comes from the engine or from malloc in *regions*. A region is one large block, or a *chunk* of pages. A
 * page has small blocks of one size. Whatever says which blocks are free lies in the regions or in
 * `PageLists`, and so is copied with the blocks. Only the header of a region is not. */

enum {
    /* What malloc gives, which is what Lua counts on. */
    BLOCK_ALIGNMENT = 16,
    /* Sizes go up in steps of 16 bytes to this, and of 32 from there on. */
    LARGEST_FINE_BLOCK = 256,
    LARGEST_SMALL_BLOCK = 1024,
    SIZE_CLASS_COUNT = (LARGEST_FINE_BLOCK + LARGEST_SMALL_BLOCK) / (2 * BLOCK_ALIGNMENT),
    PAGE_BYTES = 8 << 10,
    PAGES_PER_CHUNK = 31,
};

typedef struct Region {
    /* In the arena's list, while Lua is using it. */
    struct Region *previous;
    struct Region *next;
    /* What follows this header. */
    size_t size;
    /* One for the arena while Lua is using it, and one for each copy that has it. */
    uint32_t holders;
    bool is_chunk;
} Region;

typedef struct {
    size_t pages_in_use;
} Chunk;

typedef struct FreeBlock {
    struct FreeBlock *next;
} FreeBlock;

/* It lies at a multiple of PAGE_BYTES, so a block's address leads to it. */
typedef struct Page {
    FreeBlock *free_blocks;
    /* In the list of its size if it has room, or in that of the empty pages. */
    struct Page *previous;
    struct Page *next;
    Region *region;
    /* The offset from which no block has been handed out yet. */
    uint32_t untouched;
    uint32_t block_size;
    uint32_t blocks_in_use;
    uint32_t capacity;
} Page;

_Static_assert(sizeof(Region) % BLOCK_ALIGNMENT == 0 && sizeof(Page) % BLOCK_ALIGNMENT == 0,
               "blocks follow these");

typedef struct {
    Page *with_room[SIZE_CLASS_COUNT];
    Page *empty;
    size_t empty_count;
} PageLists;

typedef struct Arena {
    PageLists pages;
    /* 0 if each block is to be a region of its own. */
    size_t largest_small_block;
    Region *regions;
    /* Its functions are NULL if the memory is the C library's. */
    EngineAllocator engine;
    /* How many copies of it there are. */
    size_t copy_count;
} Arena;

/* --- Regions --- */

static void *obtain_memory(const Arena *arena, size_t size) {
    const EngineAllocator *engine = &arena->engine;
    return engine->allocate ? engine->allocate(size, BLOCK_ALIGNMENT, engine->user) : malloc(size);
}

static void return_memory(const Arena *arena, void *memory, size_t size) {
    const EngineAllocator *engine = &arena->engine;
    if (engine->deallocate) {
        engine->deallocate(memory, size, BLOCK_ALIGNMENT, engine->user);
    } else {
        free(memory);
    }
}

static void link_region(Arena *arena, Region *region) {
    region->previous = NULL;
    region->next = arena->regions;
    if (arena->regions) arena->regions->previous = region;
    arena->regions = region;
}

static void unlink_region(Arena *arena, const Region *region) {
    *(region->previous ? &region->previous->next : &arena->regions) = region->next;
    if (region->next) region->next->previous = region->previous;
}

static Region *new_region(Arena *arena, size_t size, bool is_chunk) {
    Region *region =
        size <= PTRDIFF_MAX - sizeof *region ? obtain_memory(arena, sizeof *region + size) : NULL;
    if (!region) return NULL;
    *region = (Region){.size = size, .holders = 1, .is_chunk = is_chunk};
    link_region(arena, region);
    return region;
}

static void release_region(const Arena *arena, Region *region) {
    region->holders--;
    if (region->holders == 0) return_memory(arena, region, sizeof *region + region->size);
}

static void discard_region(Arena *arena, Region *region) {
    unlink_region(arena, region);
    release_region(arena, region);
}

/* --- Pages --- */

static inline Chunk *chunk_of(Region *region) {
    return (Chunk *)(region + 1);
}

static inline Page *page_of(const void *block) {
    return (Page *)((uintptr_t)block & ~(uintptr_t)(PAGE_BYTES - 1));
}

static inline Page *page_in_chunk(Region *region, size_t index) {
    return page_of((char *)(chunk_of(region) + 1) + (index + 1) * PAGE_BYTES - 1);
}

static inline void link_page(Page **list, Page *page) {
    page->previous = NULL;
    page->next = *list;
    if (*list) (*list)->previous = page;
    *list = page;
}

static inline void unlink_page(Page **list, const Page *page) {
    *(page->previous ? &page->previous->next : list) = page->next;
    if (page->next) page->next->previous = page->previous;
}

static void add_empty_page(Arena *arena, Page *page, Region *region) {
    *page = (Page){.region = region, .untouched = sizeof *page};
    link_page(&arena->pages.empty, page);
    arena->pages.empty_count++;
}

static bool add_chunk(Arena *arena) {
    /* One page's worth is lost to alignment. */
    Region *region = new_region(arena, sizeof(Chunk) + (PAGES_PER_CHUNK + 1) * PAGE_BYTES, true);
    if (!region) return false;
    chunk_of(region)->pages_in_use = 0;
    for (size_t i = PAGES_PER_CHUNK; i-- > 0;) {
        add_empty_page(arena, page_in_chunk(region, i), region);
    }
    return true;
}

static void remove_chunk(Arena *arena, Region *region) {
    for (size_t i = 0; i < PAGES_PER_CHUNK; i++) {
        unlink_page(&arena->pages.empty, page_in_chunk(region, i));
    }
    arena->pages.empty_count -= PAGES_PER_CHUNK;
    discard_region(arena, region);
}

static inline size_t size_class_of(size_t size) {
    if (size <= LARGEST_FINE_BLOCK) return (size - 1) / BLOCK_ALIGNMENT;
    return (LARGEST_FINE_BLOCK + size - 1) / (2 * BLOCK_ALIGNMENT);
}

static NEVER_INLINE Page *start_page(Arena *arena, size_t size) {
    if (!arena->pages.empty && !add_chunk(arena)) return NULL;
    Page *page = arena->pages.empty;
    unlink_page(&arena->pages.empty, page);
    arena->pages.empty_count--;
    chunk_of(page->region)->pages_in_use++;

    const size_t step = size <= LARGEST_FINE_BLOCK ? BLOCK_ALIGNMENT : 2 * BLOCK_ALIGNMENT;
    page->block_size = (uint32_t)((size + step - 1) / step * step);
    page->capacity = (PAGE_BYTES - sizeof *page) / page->block_size;
    link_page(&arena->pages.with_room[size_class_of(size)], page);
    return page;
}

/* Its last block has been freed. */
static NEVER_INLINE void end_page(Arena *arena, Page *page) {
    Region *region = page->region;
    unlink_page(&arena->pages.with_room[size_class_of(page->block_size)], page);
    add_empty_page(arena, page, region);

    /* Some empty pages stay, or a heap of just the wrong size would take a chunk and give it back all the
     * time. */
    chunk_of(region)->pages_in_use--;
    const bool has_enough_without = arena->pages.empty_count >= PAGES_PER_CHUNK + PAGES_PER_CHUNK / 2;
    if (chunk_of(region)->pages_in_use == 0 && has_enough_without) remove_chunk(arena, region);
}

/* --- Blocks. No size is 0. --- */

static ALWAYS_INLINE void *new_block(Arena *arena, size_t size) {
    if (size > arena->largest_small_block) {
        Region *region = new_region(arena, size, false);
        return region ? region + 1 : NULL;
    }

    Page **list = &arena->pages.with_room[size_class_of(size)];
    Page *page = *list ? *list : start_page(arena, size);
    if (!page) return NULL;

    FreeBlock *block = page->free_blocks;
    if (block) {
        page->free_blocks = block->next;
    } else {
        block = (FreeBlock *)((char *)page + page->untouched);
        page->untouched += page->block_size;
    }
    page->blocks_in_use++;
    if (page->blocks_in_use == page->capacity) unlink_page(list, page);
    return block;
}

static ALWAYS_INLINE void free_block(Arena *arena, void *block, size_t size) {
    if (size > arena->largest_small_block) {
        discard_region(arena, (Region *)block - 1);
        return;
    }

    Page *page = page_of(block);
    if (page->blocks_in_use == page->capacity) link_page(&arena->pages.with_room[size_class_of(size)], page);
    ((FreeBlock *)block)->next = page->free_blocks;
    page->free_blocks = block;
    page->blocks_in_use--;
    if (page->blocks_in_use == 0) end_page(arena, page);
}

/* The C library can often grow a large block where it is. */
static void *reallocate_region(Arena *arena, Region *region, size_t size) {
    if (size > PTRDIFF_MAX - sizeof *region) return NULL;
    unlink_region(arena, region);
    Region *resized = realloc(region, sizeof *region + size);
    link_region(arena, resized ? resized : region);
    if (!resized) return NULL;
    resized->size = size;
    return resized + 1;
}

/* As realloc, for a block that there is. */
static NEVER_INLINE void *resize_block(Arena *arena, void *block, size_t old_size, size_t size) {
    const bool was_small = old_size <= arena->largest_small_block;
    const bool is_small = size <= arena->largest_small_block;
    if (was_small && is_small && size_class_of(old_size) == size_class_of(size)) return block;
    if (!was_small && !is_small && !arena->engine.allocate) {
        Region *region = (Region *)block - 1;
        if (region->holders == 1) return reallocate_region(arena, region, size);
    }

    void *resized = new_block(arena, size);
    if (!resized) return NULL;
    memcpy(resized, block, old_size < size ? old_size : size);
    free_block(arena, block, old_size);
    return resized;
}

/* --- Rust calls these --- */

/* `engine` may be NULL. Without pages, an allocator or a tool such as valgrind sees each block. */
Arena *plait_lua_new_arena(const EngineAllocator *engine, bool has_pages) {
    Arena *arena = calloc(1, sizeof *arena);
    if (!arena) return NULL;
    if (engine) arena->engine = *engine;
    arena->largest_small_block = has_pages ? LARGEST_SMALL_BLOCK : 0;
    return arena;
}

/* Lets go of all regions, whatever is in them. */
static void clear_arena(Arena *arena) {
    while (arena->regions) {
        discard_region(arena, arena->regions);
    }
    arena->pages = (PageLists){0};
}

/* It has no state and no copies. */
void plait_lua_free_arena(Arena *arena) {
    clear_arena(arena);
    free(arena);
}
