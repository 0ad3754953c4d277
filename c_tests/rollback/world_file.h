/* A reader and a writer of saved worlds, made from docs/world-format.md alone. They trust their input. */
#ifndef WORLD_FILE_H
#define WORLD_FILE_H

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "harness.h"
#include "rollback.h"

enum { HEADER_BYTES = 32, LENGTH_OFFSET = 16, HASH_OFFSET = 24, ROOTS = 2 };
enum { MOST_NODES = 1 << 14, MOST_TEXTS = 1 << 13, MOST_ITEMS = 1 << 18, MOST_BYTES = 1 << 22 };

typedef enum {
    TAG_NIL,
    TAG_FALSE,
    TAG_TRUE,
    TAG_INT,
    TAG_FLOAT,
    TAG_NEW_TEXT,
    TAG_TEXT,
    TAG_VEC2,
    TAG_VEC3,
    TAG_VEC4,
    TAG_QUAT,
    TAG_ENTITY,
    TAG_HANDLE,
    TAG_NEW_NODE,
    TAG_NODE,
    TAGS
} Tag;

/* How many bytes follow each tag as they are. */
static const size_t RAW_BYTES[TAGS] = {
    [TAG_FLOAT] = 8, [TAG_VEC2] = 8, [TAG_VEC3] = 12, [TAG_VEC4] = 16, [TAG_QUAT] = 16,
};

/* In a graph, no item has the tag of a new text or a new node. */
typedef struct {
    Tag tag;
    union {
        int64_t number;
        double real;
        unsigned char raw[16];
    };
} Item;

/* Its items lie in `Graph.items` from `first` on, and are followed by each entry's key and value. */
typedef struct {
    Item kind;
    size_t first, item_count, entry_count;
} Node;

typedef struct {
    const unsigned char *bytes;
    size_t length;
} Text;

/* It borrows the bytes that it was read from. */
typedef struct {
    const unsigned char *header;
    Item roots[ROOTS];
    Node nodes[MOST_NODES];
    Text texts[MOST_TEXTS];
    Item items[MOST_ITEMS];
    size_t node_count, text_count, item_count;
} Graph;

/* ---- reading ---- */

static const unsigned char *reading;

static int64_t read_leb128(bool is_signed) {
    uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
        const unsigned char byte = *reading++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte & 0x80) continue;
        if (is_signed && (byte & 0x40) && shift + 7 < 64) number |= ~(uint64_t)0 << (shift + 7);
        return (int64_t)number;
    }
}

static Item read_item(Graph *graph) {
    Item item = {.tag = (Tag)*reading++};
    if (item.tag == TAG_NEW_NODE) {
        CHECK(graph->node_count < MOST_NODES);
        return (Item){TAG_NODE, {(int64_t)graph->node_count++}};
    }
    if (item.tag == TAG_NEW_TEXT) {
        const size_t length = (size_t)read_leb128(false);
        CHECK(graph->text_count < MOST_TEXTS);
        graph->texts[graph->text_count] = (Text){reading, length};
        reading += length;
        return (Item){TAG_TEXT, {(int64_t)graph->text_count++}};
    }

    memcpy(item.raw, reading, RAW_BYTES[item.tag]);
    reading += RAW_BYTES[item.tag];
    if (item.tag > TAG_TRUE && !RAW_BYTES[item.tag]) item.number = read_leb128(item.tag == TAG_INT);
    return item;
}

/* Returns the count that comes first. */
static size_t read_items(Graph *graph, size_t items_each) {
    const size_t count = (size_t)read_leb128(false);
    CHECK(graph->item_count + count * items_each <= MOST_ITEMS);
    for (size_t i = 0; i < count * items_each; i++) {
        const Item item = read_item(graph);
        graph->items[graph->item_count++] = item;
    }
    return count;
}

static void read_graph(Graph *graph, World world) {
    graph->node_count = graph->text_count = graph->item_count = 0;
    graph->header = world.bytes;
    reading = world.bytes + HEADER_BYTES;
    size_t nodes_read = 0;
    for (int root = 0; root < ROOTS; root++) {
        graph->roots[root] = read_item(graph);
        while (nodes_read < graph->node_count) {
            Node *node = &graph->nodes[nodes_read++];
            node->kind = read_item(graph);
            node->first = graph->item_count;
            node->item_count = read_items(graph, 1);
            node->entry_count = read_items(graph, 2);
        }
    }
    CHECK(reading == world.bytes + world.length);
}

/* ---- writing ---- */

static struct {
    unsigned char bytes[MOST_BYTES];
    size_t length;
    /* For each node and text of the graph, one more than its number in the file, or 0. */
    size_t node_numbers[MOST_NODES], text_numbers[MOST_TEXTS];
    size_t nodes_seen[MOST_NODES];
    size_t node_count, text_count;
    /* Where the first root's part ends. */
    size_t end_of_state;
} writing;

static void write_raw(const void *bytes, size_t length) {
    CHECK(writing.length + length <= MOST_BYTES);
    memcpy(writing.bytes + writing.length, bytes, length);
    writing.length += length;
}

static void write_byte(unsigned byte) {
    write_raw(&(unsigned char){(unsigned char)byte}, 1);
}

static void write_unsigned(uint64_t number) {
    for (; number >= 0x80; number >>= 7)
        write_byte(0x80 | (number & 0x7f));
    write_byte((unsigned)number);
}

static void write_signed(int64_t number) {
    for (; number < -0x40 || number >= 0x40; number >>= 7)
        write_byte(0x80 | (number & 0x7f));
    write_byte(number & 0x7f);
}

static void write_item(const Graph *graph, Item item) {
    if (item.tag == TAG_NODE && !writing.node_numbers[item.number]) {
        writing.nodes_seen[writing.node_count++] = (size_t)item.number;
        writing.node_numbers[item.number] = writing.node_count;
        write_byte(TAG_NEW_NODE);
        return;
    }
    if (item.tag == TAG_TEXT && !writing.text_numbers[item.number]) {
        const Text text = graph->texts[item.number];
        writing.text_numbers[item.number] = ++writing.text_count;
        write_byte(TAG_NEW_TEXT);
        write_unsigned(text.length);
        write_raw(text.bytes, text.length);
        return;
    }

    write_byte(item.tag);
    write_raw(item.raw, RAW_BYTES[item.tag]);
    if (item.tag == TAG_INT) write_signed(item.number);
    if (item.tag == TAG_ENTITY || item.tag == TAG_HANDLE) write_unsigned((uint64_t)item.number);
    if (item.tag == TAG_NODE) write_unsigned(writing.node_numbers[item.number] - 1);
    if (item.tag == TAG_TEXT) write_unsigned(writing.text_numbers[item.number] - 1);
}

static void write_node(const Graph *graph, const Node *node) {
    const Item *next = &graph->items[node->first];
    write_item(graph, node->kind);
    write_unsigned(node->item_count);
    for (size_t i = 0; i < node->item_count; i++)
        write_item(graph, *next++);
    write_unsigned(node->entry_count);
    for (size_t i = 0; i < 2 * node->entry_count; i++)
        write_item(graph, *next++);
}

/* Makes the header fit the rest. */
static void seal(World world) {
    const uint64_t length = world.length - HEADER_BYTES;
    const uint64_t hash = XXH3_64bits(world.bytes + HEADER_BYTES, length);
    memcpy(world.bytes + LENGTH_OFFSET, &length, sizeof length);
    memcpy(world.bytes + HASH_OFFSET, &hash, sizeof hash);
}

/* The bytes last until the next call. */
static World write_graph(const Graph *graph) {
    memset(writing.node_numbers, 0, graph->node_count * sizeof(size_t));
    memset(writing.text_numbers, 0, graph->text_count * sizeof(size_t));
    writing.length = writing.node_count = writing.text_count = 0;
    write_raw(graph->header, HEADER_BYTES);

    size_t nodes_written = 0;
    for (int root = 0; root < ROOTS; root++) {
        writing.end_of_state = writing.length;
        write_item(graph, graph->roots[root]);
        while (nodes_written < writing.node_count)
            write_node(graph, &graph->nodes[writing.nodes_seen[nodes_written++]]);
    }
    const World world = {writing.bytes, writing.length};
    seal(world);
    return world;
}

#endif
