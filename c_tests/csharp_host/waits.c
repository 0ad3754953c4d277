/* A wait on the game's thread ends at the time limit, and one that ends by itself is as in plain C#. */
#include "faults.h"

enum { LIMIT_MS = 100, PATIENCE_MS = 30000 };

static void set_limit(int milliseconds) {
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, (uint64_t)milliseconds));
}

static void open_waits(void) {
    set_limit(PATIENCE_MS);
    OK(plait_load(rt, "scripts/Waits.cs"));
    /* This also compiles the class library's code, which on a busy machine would take up a short limit. */
    OK(plait_call(rt, "Finite.Waits", NULL, 0, NULL));
    OK(plait_call(rt, "Finite.Matches", NULL, 0, NULL));
}

/* Its constructor sets the scene, and has all the time that it needs. */
static plait_entity times_out(const char *script, const char *text) {
    set_limit(PATIENCE_MS);
    const plait_entity entity = attach_many(script, 1);
    set_limit(LIMIT_MS);
    expect_fault(script, PLAIT_ERR_TIMEOUT, text);
    CHECK(count_disabled(entity, 1) == 1);
    set_limit(PATIENCE_MS);
    return entity;
}

CASE(endless_waits) {
    open_waits();
    const plait_entity napper = attach_many("Naps", 1);
    EACH(script, "OnLock", "OnTryEnter", "OnPulse", "OnJoin", "OnSemaphore", "OnEvent", "OnHandles",
         "OnMutex", "OnNamedMutex", "OnReaderLock", "OnBarrier", "OnCollection", "OnSpinLock", "OnSpinUntil",
         "OnSpinWait", "OnLazy", "OnAnyTask", "ThroughReflection", "InAsyncMethod") {
        times_out(*script, "time limit");
    }

    const plait_entity resists = times_out("Resists", "time limit");
    CHECK(int_field(resists, "Resists", "caught") == 0);
    CHECK(int_field(resists, "Resists", "cleaned") == 3);
    CHECK(count_disabled(napper, 1) == 0);

    set_limit(LIMIT_MS);
    FAILS(plait_call(rt, "Direct.Wait", NULL, 0, NULL), PLAIT_ERR_TIMEOUT, "time limit");
    check_place(plait_last_error(rt)->file, plait_last_error(rt)->line);

    set_limit(PATIENCE_MS);
    OK(plait_call(rt, "Finite.Waits", NULL, 0, NULL));
}

CASE(tasks_that_need_the_games_thread) {
    open_waits();
    EACH(script, "OnResult", "OnGetResult", "OnYielded", "OnLongAwait", "OnAllOfChain")
        times_out(*script, "deadlock");
    times_out("OnDelay", "time limit");
    CHECK(!strstr(errors.message, "deadlock"));

    /* Work on the thread pool is halted with the call that has started it, and no other. */
    const plait_entity worker = attach_many("Works", 1);
    frames(1);
    const plait_entity waiter = times_out("OnEndlessTask", "time limit");
    while (!plait_as_bool(field_of(waiter, "OnEndlessTask", "HasEnded")))
        sleep_ms(1);
    CHECK(!plait_as_bool(field_of(worker, "Works", "HasEnded")));
}

CASE(regular_expressions_that_backtrack) {
    open_waits();
    EACH(script, "MatchesStatic", "MatchesInstance", "MatchesCompiled", "MatchesForEver", "MatchesLazily",
         "Replaces", "MatchesByDelegate") {
        times_out(*script, "regular expression");
    }
    OK(plait_call(rt, "Finite.Matches", NULL, 0, NULL));
}

/* Mono has none of these, so CMakeLists.txt adds this one itself. */
UNLISTED_CASE(what_only_dotnet_has) {
    open_waits();
    OK(plait_load(rt, "scripts/ModernWaits.cs"));
    times_out("OnLockObject", "time limit");
    times_out("OnValueTask", "deadlock");
    EACH(script, "CountsMatches", "EnumeratesMatches")
        times_out(*script, "regular expression");
}
