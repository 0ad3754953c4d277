/* The engine's allocator, and spare time for the collectors. C# has a heap of its own. */
#include "scripted.h"

static size_t bytes_in_use, most_bytes = SIZE_MAX;

/* Each block has its size before it, to check what Plait says when it gives the block back. */
static void *allocate(size_t size, size_t alignment, void *user) {
    CHECK(user == &bytes_in_use && size > 0 && alignment > 0 && !(alignment & (alignment - 1)));
    if (bytes_in_use + size > most_bytes) return NULL;

    const size_t header = alignment > sizeof size ? alignment : sizeof size;
    void *start;
    CHECK(!posix_memalign(&start, header, header + size));
    memcpy(start, &size, sizeof size);
    bytes_in_use += size;
    return (char *)start + header;
}

static void deallocate(void *block, size_t size, size_t alignment, void *user) {
    void *start = (char *)block - (alignment > sizeof size ? alignment : sizeof size);
    CHECK(user == &bytes_in_use && !memcmp(start, &size, sizeof size));
    bytes_in_use -= size;
    free(start);
}

static void start(void) {
    const plait_config config = {sizeof config, allocate, deallocate, &bytes_in_use};
    free_runtime();
    rt = plait_new_with(&config);
    CHECK(rt);
    OK(plait_set_error_handler(rt, record_error, NULL));
    OK(plait_set_log_handler(rt, record_output, NULL));
    SCRIPT("Hoarder", "",
           /* Lua */
           "local H = {}\n"
           "function H:Fill(count)\n"
           "  self._items = {}\n"
           "  for i = 1, count do self._items[i] = { i, 'item ' .. i } end\n"
           "end\n"
           "return H",
           /* Snake */
           "var _items = null;\n"
           "func Fill(count) {\n"
           "    _items = [];\n"
           "    for (var i = 0; i < count; i++) push(_items, [i, \"item \" $ i]);\n"
           "}");
    attach_up_to(2, "Hoarder");
}

static plait_status fill(plait_entity entity, int count) {
    return plait_call_method(rt, entity, "Fill", ARGS(plait_int(count)), NULL);
}

static uint64_t memory_used(void) {
    uint64_t bytes;
    OK(plait_get_memory(rt, (plait_language)language_index(), &bytes));
    return bytes;
}

CASE(the_heap_comes_from_the_engines_allocator) {
    start();
    OK(fill(1, 50000));
    CHECK(bytes_in_use > 4 << 20 && bytes_in_use >= memory_used() * 9 / 10);

    most_bytes = bytes_in_use + (4 << 20);
    CHECK(fill(2, 10000000) == PLAIT_ERR_MEMORY);
    most_bytes = SIZE_MAX;
    OK(fill(1, 10));
    free_runtime();
    CHECK(bytes_in_use == 0);

    const plait_config half = {sizeof half, allocate, NULL, NULL};
    const plait_config unsized = {0, allocate, deallocate, NULL};
    CHECK(!plait_new_with(&half) && !plait_new_with(&unsized));
    rt = plait_new_with(NULL);
    CHECK(rt);
}

CASE(spare_time_goes_to_the_collector) {
    start();
    OK(fill(1, 50000));
    const uint64_t full = memory_used();
    OK(fill(1, 0));
    OK(fill(2, 5000));
    for (int call = 0; call < 100000 && memory_used() > full / 2; call++)
        OK(plait_collect(rt, 200));
    CHECK(memory_used() <= full / 2);

    const uint64_t partly_full = memory_used();
    OK(fill(2, 0));
    OK(plait_collect(rt, PLAIT_COLLECT_ALL));
    CHECK(memory_used() < partly_full - 200000);
}
