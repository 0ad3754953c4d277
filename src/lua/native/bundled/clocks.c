/* The time as a deterministic script sees it: the game's, counted from the start of 1970, in UTC. */

static double plait_game_clock(lua_State *L) {
    NativeState *state = plait_state(L);
    return state->unscaled_time(state);
}

/* In place of time(NULL). */
static time_t plait_time(lua_State *L) {
    const double latest = 0x1p53;
    return plait_is_deterministic(L) ? (time_t)fmin(plait_game_clock(L), latest) : time(NULL);
}

static int64_t divide_downward(int64_t dividend, int64_t divisor) {
    return dividend / divisor - (dividend % divisor < 0);
}

/* As mktime in UTC, which not every system has. */
static time_t plait_utc_time(struct tm *date) {
    enum { MARCH = 2, DAYS_FROM_YEAR_0_TO_1970 = 719468 };
    /* In years that begin with March, the leap day comes last, and every five months have 153 days. */
    const int64_t months = ((int64_t)date->tm_year + 1900) * 12 + date->tm_mon - MARCH;
    const int64_t year = divide_downward(months, 12);
    const int64_t leap_days =
        divide_downward(year, 4) - divide_downward(year, 100) + divide_downward(year, 400);
    const int64_t day_of_year = (153 * (months - 12 * year) + 2) / 5 + date->tm_mday - 1;
    const int64_t days = 365 * year + leap_days + day_of_year - DAYS_FROM_YEAR_0_TO_1970;
    const time_t seconds = ((days * 24 + date->tm_hour) * 60 + date->tm_min) * 60 + date->tm_sec;

    struct tm room;
    const struct tm *normalized = l_gmtime(&seconds, &room);
    if (!normalized) return -1;
    *date = *normalized;
    return seconds;
}
