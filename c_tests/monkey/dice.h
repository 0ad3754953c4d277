/* Random numbers that are the same for a seed on every system. */
#ifndef DICE_H
#define DICE_H

#include "harness.h"

static uint64_t dice;

static void seed_the_dice(int seed) {
    /* Multiplying by the golden ratio, in 64 bits, spreads small seeds out. */
    dice = (uint64_t)seed * 0x9e3779b97f4a7c15u;
}

/* From 0 to one less than `sides`. It takes the high bits of Knuth's linear congruential generator. */
static unsigned roll(size_t sides) {
    dice = dice * 6364136223846793005u + 1442695040888963407u;
    return (unsigned)((dice >> 33) % sides);
}

static bool one_in(unsigned n) {
    return roll(n) == 0;
}

/* An index below `count`, each as likely as its weight says. */
static unsigned weighted_roll(const unsigned *weights, size_t count) {
    unsigned total = 0;
    for (size_t i = 0; i < count; i++)
        total += weights[i];

    unsigned left = roll(total);
    unsigned index = 0;
    while (left >= weights[index]) {
        left -= weights[index];
        index++;
    }
    return index;
}

/* A random item of an array, which can also be assigned to. */
#define ONE_OF(array) (array)[roll(COUNT(array))]

#endif
