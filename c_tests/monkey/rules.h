/* The rules that must hold whatever the monkey does, and the parts of its engine that check them. */
#ifndef RULES_H
#define RULES_H

#include "harness.h"

/* The monkey meddles with the entities below ENTITIES. Those from FIRST_WITNESS on have witnesses. */
enum { ENTITIES = 6, FIRST_WITNESS = 1000, MOST_WITNESSES = 400, MOST_LIVES = 1 << 16 };

static bool has_died[MOST_LIVES];
static int64_t lives;
/* A finalizer, or the handler of a leak's error, can run at any allocation: also between the start of a
 * callback and its first statement. A callback that has begun is finished, whatever they do to its instance.
 */
static bool has_meddled_in_an_allocation;

/* A script's OnCreate asks for a number, its life, and shows it in each later callback. */
HOST(born) {
    lives++;
    CHECK(lives < MOST_LIVES);
    has_died[lives] = false;
    plait_return(context, plait_int(lives));
}

/* No callback comes before OnCreate, or after OnDestroy has begun. */
HOST(alive) {
    const int64_t life = plait_as_int(args[0]);
    CHECK(life <= lives);
    CHECK((life > 0 && !has_died[life]) || has_meddled_in_an_allocation);
}

/* An instance that has run out of memory may have forgotten its life, and is destroyed all the same. */
HOST(died) {
    const int64_t life = plait_as_int(args[0]);
    CHECK(life <= lives && !has_died[life]);
    has_died[life] = life > 0;
}

typedef struct {
    float mass;
} Body;

static Body bodies[ENTITIES];

static void *get_body(plait_entity entity, void *user) {
    CHECK(entity != PLAIT_NO_ENTITY);
    return entity < ENTITIES && entity % 3 ? &bodies[entity] : NULL;
}

static size_t list_bodies(plait_entity *out, size_t capacity, void *user) {
    size_t count = 0;
    for (plait_entity entity = 0; entity < ENTITIES; entity++) {
        if (!get_body(entity, NULL)) continue;
        if (count < capacity) out[count] = entity;
        count++;
    }
    return count;
}

/* Every spot that is emitted has this second step, which shows that it has arrived whole. */
enum { SECOND_STEP = 7 };

typedef struct {
    plait_vec2 at;
    int32_t steps[2];
} Spot;

/* All that Plait takes from the engine's allocator, it gives back with the same size. */
static size_t bytes_allocated;

static void *allocate(size_t size, size_t alignment, void *user) {
    void *block = malloc(size);
    CHECK(size > 0 && (uintptr_t)block % alignment == 0);
    bytes_allocated += size;
    return block;
}

static void deallocate(void *block, size_t size, size_t alignment, void *user) {
    CHECK(size <= bytes_allocated);
    bytes_allocated -= size;
    free(block);
}

/* Reads all of a value, so that valgrind sees one that has been freed. */
static size_t read_through(plait_value value) {
    size_t sum = value.type;
    for (size_t i = 0; i < plait_length(value); i++) {
        if (value.type == PLAIT_STRING) sum += plait_as_string(value)[i] != 0;
        if (value.type == PLAIT_LIST) sum += read_through(plait_as_list(value)[i]);
        if (value.type == PLAIT_MAP) sum += read_through(plait_as_map(value)[i].value);
    }
    return sum;
}

/* Whatever goes wrong is the caller's or a script's doing, and says what it was. */
static void check_error(const plait_error *error) {
    for (; error; error = error->next) {
        const bool is_ours = error->status == PLAIT_ERR_INTERNAL || strstr(error->message, "internal error");
        if (is_ours) fprintf(stderr, "%s:%u: %s\n", error->file, error->line, error->message);
        CHECK(!is_ours && error->status != PLAIT_OK && error->message[0]);
        CHECK(error->file && error->script && error->traceback);
    }
}

#endif
