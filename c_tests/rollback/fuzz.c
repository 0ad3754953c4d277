/* Loads saved worlds that have been changed at random and sealed again, so that the hash does not refuse
 * them.
 *
 * A world that is refused must leave the running one as it was. One that loads may make scripts fail in any
 * way, but Plait must not. The argument is FIRST_SEED:SEEDS:WORLDS, and fuzz/worlds runs it for long. With
 * FUZZ_FILE set, each world is first written to that file. */
#include "game.h"
#include "world_file.h"

#include <math.h>

static Graph graph;
static uint64_t chance;

static size_t by_chance(size_t sides) {
    return (size_t)(mix(++chance) % sides);
}

static size_t size_of(const Node *node) {
    return node->item_count + 2 * node->entry_count;
}

/* Most nodes are of a few kinds, so this first picks a kind. */
static Node *any_node(void) {
    static bool is_seen[MOST_TEXTS];
    memset(is_seen, 0, graph.text_count);
    Node *chosen = NULL;
    const size_t start = by_chance(graph.node_count);
    for (size_t i = 0, kinds = 0; i < graph.node_count; i++) {
        Node *node = &graph.nodes[(start + i) % graph.node_count];
        if (is_seen[node->kind.number]) continue;
        is_seen[node->kind.number] = true;
        if (by_chance(++kinds) == 0) chosen = node;
    }
    return by_chance(3) ? chosen : &graph.nodes[start];
}

static Node *any_node_like(const Node *model) {
    const size_t start = by_chance(graph.node_count);
    for (size_t i = 0;; i++) {
        Node *node = &graph.nodes[(start + i) % graph.node_count];
        if (node->kind.number == model->kind.number) return node;
    }
}

static Item item_for(const Node *node) {
    return (Item){TAG_NODE, {node - graph.nodes}};
}

static Item any_item(void) {
    static const int64_t ints[] = {0, 1, -1, 255, 1 << 16, INT32_MAX, 1ll << 32, INT64_MAX, INT64_MIN};
    static const double reals[] = {0, -0.0, -1, 0.5, 1e300, INFINITY, NAN};
    switch (by_chance(6)) {
    case 0:
        return (Item){TAG_INT, {ints[by_chance(COUNT(ints))]}};
    case 1:
        return (Item){TAG_FLOAT, {.real = reals[by_chance(COUNT(reals))]}};
    case 2:
        return (Item){(Tag)by_chance(TAG_INT), {0}};
    case 3:
        return item_for(any_node());
    default:
        return graph.items[by_chance(graph.item_count)];
    }
}

/* Something that a check of types alone would let through. */
static Item item_like(Item item) {
    if (item.tag == TAG_NODE) return item_for(any_node_like(&graph.nodes[item.number]));
    if (item.tag == TAG_TEXT) return (Item){TAG_TEXT, {(int64_t)by_chance(graph.text_count)}};
    if (item.tag == TAG_NIL || item.tag == TAG_FALSE) return (Item){TAG_TRUE, {0}};
    item.number = (int64_t)((uint64_t)item.number + by_chance(17) - 8);
    return item;
}

/* Takes out an item or an entry, or has one twice. The node's contents move to the end of the graph. */
static void resize(Node *node, size_t position) {
    const bool is_entry = position >= node->item_count;
    const size_t width = is_entry ? 2 : 1, size = size_of(node);
    if (is_entry) position -= (position - node->item_count) % 2;
    CHECK(graph.item_count + size + width <= MOST_ITEMS);

    const bool grows = by_chance(2);
    const size_t kept = grows ? position + width : position, rest = grows ? position : position + width;
    Item *moved = &graph.items[graph.item_count];
    memcpy(moved, &graph.items[node->first], kept * sizeof(Item));
    memcpy(moved + kept, &graph.items[node->first + rest], (size - rest) * sizeof(Item));
    node->first = graph.item_count;
    *(is_entry ? &node->entry_count : &node->item_count) += grows ? 1 : -1;
    graph.item_count += size_of(node);
}

static void change_the_graph(void) {
    Node *node = any_node();
    const size_t way = by_chance(16);
    if (size_of(node) == 0 || way == 0) {
        node->kind = any_node()->kind;
        return;
    }

    const size_t position = by_chance(size_of(node));
    Item *item = &graph.items[node->first + position];
    const Node *cousin = any_node_like(node);
    if (way < 3)
        resize(node, position);
    else if (way < 6 && position < size_of(cousin))
        *item = graph.items[cousin->first + position];
    else if (way < 11)
        *item = item_like(*item);
    else
        *item = any_item();
}

static World changed(World original) {
    read_graph(&graph, original);
    if (by_chance(10) == 0) {
        World world = write_graph(&graph);
        world.bytes[HEADER_BYTES + by_chance(world.length - HEADER_BYTES)] = (unsigned char)by_chance(256);
        if (by_chance(4) == 0) world.length -= by_chance(world.length - HEADER_BYTES);
        seal(world);
        return world;
    }
    do {
        change_the_graph();
    } while (by_chance(3) == 0);
    return write_graph(&graph);
}

static void keep_in_a_file(World world, const char *path) {
    FILE *file = fopen(path, "wb");
    CHECK(file && fwrite(world.bytes, world.length, 1, file) && !fclose(file));
}

static void use_what_has_loaded(void) {
    plait_snapshot *snapshot = NULL;
    DO(plait_snapshot_take(rt, &snapshot));
    for (int frame = 0; frame < 5; frame++)
        play_frame();
    if (snapshot && by_chance(4) == 0) DO(plait_snapshot_restore(rt, snapshot));
    plait_snapshot_free(snapshot);

    uint64_t sum;
    DO(plait_checksum(rt, &sum));
    if (by_chance(8) == 0) DO(plait_collect(rt, PLAIT_COLLECT_ALL));
}

/* Returns how many of them were accepted. */
static unsigned load_changed_worlds(unsigned seed, unsigned count) {
    chance = (uint64_t)seed << 32;
    open_game("scripts");
    begin_game(seed);
    for (size_t frames = 10 + by_chance(60); frames > 0; frames--)
        play_frame();
    const World original = save_world();
    const Game engine = game;
    const uint64_t sum = checksum();

    unsigned accepted = 0;
    is_spoilt = true;
    for (unsigned i = 0; i < count; i++) {
        const World world = changed(original);
        if (getenv("FUZZ_FILE")) keep_in_a_file(world, getenv("FUZZ_FILE"));
        const plait_status status = load_world(world);
        DO(status);
        if (status == PLAIT_OK) {
            accepted++;
            use_what_has_loaded();
            game = engine;
            OK(load_world(original));
        }
        check_world(original, sum);
    }
    is_spoilt = false;
    free(original.bytes);
    return accepted;
}

UNLISTED_CASE(changed_worlds) {
    unsigned first_seed, seeds, count, accepted = 0;
    CHECK(sscanf(argument, "%u:%u:%u", &first_seed, &seeds, &count) == 3);
    for (unsigned seed = first_seed; seed < first_seed + seeds; seed++) {
        fprintf(stderr, "seed %u\n", seed);
        accepted += load_changed_worlds(seed, count);
    }
    printf("%u of %u worlds were accepted\n", accepted, seeds * count);
    CHECK(accepted > 0 && accepted < seeds * count);
}

CASE(the_format_is_as_the_manual_says) {
    open_game("scripts");
    begin_game(1);
    while (game.frame < 40)
        play_frame();
    const World world = save_world();
    read_graph(&graph, world);
    CHECK(is_same_world(write_graph(&graph), world));
    CHECK(XXH3_64bits(world.bytes + HEADER_BYTES, writing.end_of_state - HEADER_BYTES) == checksum());
    free(world.bytes);
}
