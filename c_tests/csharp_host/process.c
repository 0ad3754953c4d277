/* The engine's process is the engine's: its signals, its signal stacks, its children and its callbacks. */
#include "harness.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>

enum { KIB = 1 << 10, GUARD = 64 * KIB, LARGE_SIGNAL_STACK = 1024 * KIB };

static void open_faults(void) {
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 0));
    OK(plait_load(rt, "scripts/Faults.cs"));
}

static void fault_in_scripts(void) {
    FAILS(plait_call(rt, "Faults.Null", NULL, 0, NULL), PLAIT_ERR_SCRIPT, "NullReferenceException");
    FAILS(plait_call(rt, "Faults.Divide", NULL, 0, NULL), PLAIT_ERR_SCRIPT, "DivideByZeroException");
}

/* With a guard below it, so that an overflow cannot go unnoticed. */
static void *set_signal_stack(size_t size) {
    char *memory = mmap(NULL, GUARD + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    CHECK(!mprotect(memory, GUARD, PROT_NONE));
    CHECK(!sigaltstack(&(stack_t){.ss_sp = memory + GUARD, .ss_size = size}, NULL));
    return memory + GUARD;
}

static void on_a_thread(void *(*run)(void *), void *user) {
    run_on_thread(512 * KIB, run, user);
}

/* ---- a script's faults ---- */

/* Room for the kernel's frame, and too little for a runtime's handler. */
static size_t small_signal_stack(void) {
    return (size_t)sysconf(_SC_MINSIGSTKSZ) + 2 * KIB;
}

static void *fault_on_small_signal_stacks(void *unused) {
    set_signal_stack(small_signal_stack());
    fault_in_scripts();
    /* As a crash reporter does that starts after the scripts. */
    set_signal_stack(small_signal_stack());
    fault_in_scripts();
    return NULL;
}

static void *fault_with_no_signal_stack(void *unused) {
    fault_in_scripts();
    return NULL;
}

CASE(a_null_reference_on_any_signal_stack) {
    open_faults();
    fault_on_small_signal_stacks(NULL);
    for (int i = 0; i < 3; i++)
        on_a_thread(fault_on_small_signal_stacks, NULL);
    on_a_thread(fault_with_no_signal_stack, NULL);
    CHECK(plait_as_bool(result_of("Faults.CatchesNullOnOwnThread", NULL, 0)));
}

/* ---- the engine's faults ---- */

static sigjmp_buf recovery;
static volatile int caught_signal;
static char *volatile handler_frame;
static struct sigaction replaced;
static volatile int passed_on;

static void on_crash(int signal, siginfo_t *info, void *context) {
    caught_signal = signal;
    handler_frame = __builtin_frame_address(0);
    siglongjmp(recovery, 1);
}

static void pass_on(int signal, siginfo_t *info, void *context) {
    passed_on++;
    replaced.sa_sigaction(signal, info, context);
}

static void write_to_null(void) {
    static int *volatile nowhere;
    *nowhere = 1;
}

static void write_to_protected_page(void) {
    *(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
}

static void read_past_end_of_file(void) {
    caught_signal = *(volatile char *)mmap(NULL, 1, PROT_READ, MAP_SHARED, fileno(tmpfile()), 0);
}

static void divide_by_zero(void) {
    static volatile int dividend = 7, zero;
    dividend /= zero;
    /* Not every processor traps. */
    raise(SIGFPE);
}

static void run_illegal_instruction(void) {
#ifdef __x86_64__
    __builtin_trap();
#else
    raise(SIGILL);
#endif
}

static void overflow_stack(void) {
    static volatile bool deeper = true;
    volatile char frame[256] = {0};
    if (deeper) overflow_stack();
    frame[1] = frame[0];
}

static void send_segv(void) {
    raise(SIGSEGV);
}

static void check_crash(void (*crash)(void), int signal, const char *signal_stack) {
    caught_signal = 0;
    if (!sigsetjmp(recovery, 1)) crash();
    CHECK(caught_signal == signal);
    CHECK(handler_frame > signal_stack + LARGE_SIGNAL_STACK - 64 * KIB);
    CHECK(handler_frame < signal_stack + LARGE_SIGNAL_STACK);
}

/* Scripts fault between the crashes, unless `runs_scripts` is NULL. */
static void *crash_every_way(void *runs_scripts) {
    const char *signal_stack = set_signal_stack(LARGE_SIGNAL_STACK);
    for (int round = 0; round < 2; round++) {
        if (runs_scripts) fault_in_scripts();
        check_crash(write_to_protected_page, SIGSEGV, signal_stack);
        check_crash(write_to_null, SIGSEGV, signal_stack);
        check_crash(send_segv, SIGSEGV, signal_stack);
        check_crash(read_past_end_of_file, SIGBUS, signal_stack);
        check_crash(divide_by_zero, SIGFPE, signal_stack);
        check_crash(run_illegal_instruction, SIGILL, signal_stack);
        check_crash(overflow_stack, SIGSEGV, signal_stack);
    }

    return NULL;
}

static void set_crash_handlers(void) {
    const struct sigaction action = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    for (size_t i = 0; i < COUNT(signals); i++)
        CHECK(!sigaction(signals[i], &action, NULL));
}

CASE(crashes_reach_a_handler_that_came_first) {
    const char *signal_stack = set_signal_stack(LARGE_SIGNAL_STACK);
    set_crash_handlers();
    open_faults();
    on_a_thread(crash_every_way, rt);
    on_a_thread(crash_every_way, NULL);

    /* A later handler may pass a crash on to the one that it has replaced. */
    const struct sigaction later = {.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    CHECK(!sigaction(SIGSEGV, &later, &replaced));

    fault_in_scripts();
    check_crash(write_to_null, SIGSEGV, signal_stack);
    check_crash(write_to_protected_page, SIGSEGV, signal_stack);
    CHECK(passed_on == 2);
}

CASE(crashes_reach_a_handler_that_came_later) {
    open_faults();
    set_crash_handlers();
    on_a_thread(crash_every_way, rt);
    on_a_thread(crash_every_way, NULL);
}

/* ---- children ---- */

CASE(compiling_with_sigchld_ignored) {
    signal(SIGCHLD, SIG_IGN);
    FAILS(try_load("Broken.cs", "class Broken {"), PLAIT_ERR_COMPILE, "CS1");
    load("Broken.cs", "static class Mended { static int Answer() => 42; }");
    CHECK(plait_as_int(result_of("Mended.Answer", NULL, 0)) == 42);
}

/* ---- listing fields ---- */

static int asked_about_no_entity;

static void note(plait_entity entity) {
    if (entity == PLAIT_NO_ENTITY) asked_about_no_entity++;
}

HOST(speed) {
    plait_return(context, plait_int(9));
}

HOST(health) {
    note(plait_as_entity(args[0]));
    plait_return(context, plait_int(100));
}

HOST(name) {
    note(plait_as_entity(args[0]));
    plait_return(context, plait_string("orc"));
}

/* The script calls this only with its own entity, inside two lists. */
HOST(count_items) {
    asked_about_no_entity++;
    plait_return(context, plait_int(1));
}

static void *get_body(plait_entity entity, void *mass) {
    note(entity);
    return mass;
}

static int32_t armour(plait_entity entity) {
    note(entity);
    return 5;
}

static int32_t shield(uint32_t entity) {
    return armour(entity == UINT32_MAX ? PLAIT_NO_ENTITY : entity);
}

static void print_default(const plait_field_info *field, void *user) {
    const bool is_int = plait_type_of(field->default_value) == PLAIT_INT;
    if (is_int)
        sprintf(output + strlen(output), "%s=%d ", field->name, (int)plait_as_int(field->default_value));
    else
        sprintf(output + strlen(output), "%s ", field->name);
}

CASE(listing_fields_asks_about_no_entity) {
    static float mass = 2;
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 0));
    OK(plait_bind(rt, "Game.Speed() -> int", speed, NULL));
    OK(plait_bind(rt, "Game.Health(entity target) -> int", health, NULL));
    OK(plait_bind(rt, "Game.Name(entity target) -> string", name, NULL));
    OK(plait_bind(rt, "Game.Count(any items) -> int", count_items, NULL));
    OK(plait_bind_component(rt, "Body", &(plait_field){"Mass", PLAIT_FIELD_F32, 0}, 1, get_body, &mass));
    if (on_mono()) {
        OK(plait_mono_add_internal_call(rt, "Native::Armour", (plait_internal_call)armour));
        OK(plait_mono_add_internal_call(rt, "Native::Shield", (plait_internal_call)shield));
    }
    OK(plait_load(rt, "scripts/Listed.cs"));
    OK(plait_list_fields(rt, "Listed", print_default, NULL));
    PRINTED("speed=9 health=0 level=3 target Speed=9 Health TargetHealth Nested Mass Armour Shield ");

    frames(3);
    OK(plait_call(rt, "Listed.Strike", NULL, 0, NULL));
    CHECK(asked_about_no_entity == 0);

    /* A real instance reaches the engine, even when it asks about no entity. */
    OK(plait_attach(rt, 1, "Listed"));
    CHECK(int_field(1, "Listed", "health") == 100);
    CHECK(int_field(1, "Listed", "level") == 4);
    CHECK(int_field(1, "Listed", "TargetHealth") == 100 && asked_about_no_entity == 1);
    if (on_mono()) CHECK(int_field(1, "Listed", "Shield") == 5);
}
