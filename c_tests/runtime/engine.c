/* What engines do to a library: threads, small stacks, locales, floating-point modes, and freeing at bad
 * moments. */
#include "languages.h"

#include <fenv.h>
#include <locale.h>
#include <sys/mman.h>
#include <ucontext.h>

static void on_thread(void *(*run)(void *), size_t stack_size) {
    pthread_attr_t attributes;
    pthread_t thread;
    CHECK(!pthread_attr_init(&attributes) && !pthread_attr_setstacksize(&attributes, stack_size));
    CHECK(!pthread_create(&thread, &attributes, run, NULL) && !pthread_join(thread, NULL));
    pthread_attr_destroy(&attributes);
}

static void load_caller(plait_function function) {
    bind_note();
    OK(plait_bind(rt, "Game.Act()", function, NULL));
    SCRIPT(
        "Caller",
        "public class Caller : Plait.Entity { void OnUpdate(float dt) { Game.Act(); Game.Note(ID, \"on\"); } void OnDestroy() { Game.Note(ID, \"gone\"); } }",
        "return { OnUpdate = function(self) Game.Act() Game.Note(self.ID, 'on') end, OnDestroy = function(self) Game.Note(self.ID, 'gone') end }",
        "func OnUpdate(dt) { Game.Act(); Game.Note(self, \"on\"); } func OnDestroy() { Game.Note(self, \"gone\"); }");
    OK(plait_attach(rt, 1, "Caller")), OK(plait_attach(rt, 2, "Caller"));
}

static void *intrude(void *unused) {
    CHECK(plait_update(rt, DT, 0) == PLAIT_ERR_BUSY && plait_detach(rt, 1, NULL) == PLAIT_ERR_BUSY);
    plait_free(rt);
    return NULL;
}

HOST(let_another_thread_in) {
    on_thread(intrude, 1 << 20);
}
static void *one_frame(void *unused) {
    return frames(1), NULL;
}

CASE(a_second_thread_is_turned_away_but_may_take_over) {
    load_caller(let_another_thread_in);
    CHECK(plait_attach(rt, 1, "Ghost") == PLAIT_ERR_NOT_FOUND);
    frames(1);
    on_thread(one_frame, 1 << 20), on_thread(one_frame, 2 << 20);
    PRINTED("1 on\n2 on\n1 on\n2 on\n1 on\n2 on\n");
    CHECK(plait_last_error(rt)->status == PLAIT_ERR_NOT_FOUND);
}

HOST(free_the_runtime) {
    plait_free(rt);
    FAILS(plait_attach(rt, 3, "Caller"), PLAIT_ERR_ARGUMENT, "freed");
}

CASE(freed_from_a_callback) {
    load_caller(free_the_runtime);
    frames(1);
    rt = NULL;
    PRINTED("1 gone\n2 gone\n1 on\n");
}

static void free_on_error(const plait_error *error, void *user) {
    plait_free(rt);
}
HOST(refuse) {
    plait_raise(context, "no");
}

CASE(freed_from_the_error_handler) {
    load_caller(refuse);
    OK(plait_set_error_handler(rt, free_on_error, NULL));
    frames(1);
    rt = NULL;
    PRINTED("1 gone\n2 gone\n");
}

HOST(bounce) {
    volatile char locals[4096];
    locals[0] = 0, locals[sizeof locals - 1] = locals[0];
    if (plait_call(rt, "Diver.Bounce", NULL, 0, NULL)) plait_raise(context, plait_last_error(rt)->message);
}

static void *dive(void *unused) {
    OK(plait_bind(rt, "Game.Bounce()", bounce, NULL));
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 60000));
    SCRIPT(
        "Diver",
        "public static class Diver { public static int Dive(int n) { return n == 0 ? 0 : Dive(n - 1) + 1; } public static void Bounce() { Game.Bounce(); } }",
        "local D = {} function D.Dive(n) return n == 0 and 0 or D.Dive(n - 1) + 1 end function D.Bounce() Game.Bounce() end return D",
        "func Dive(n) { return n == 0 ? 0 : Dive(n - 1) + 1; } func Bounce() { Game.Bounce(); }");
    FAILS(plait_call(rt, "Diver.Dive", (plait_value[]){plait_int(-1)}, 1, NULL), PLAIT_ERR_SCRIPT, "verflow");
    FAILS(plait_call(rt, "Diver.Bounce", NULL, 0, NULL), PLAIT_ERR_SCRIPT, "verflow");
    CHECK(plait_as_int(result_of("Diver.Dive", (plait_value[]){plait_int(150)}, 1)) == 150);
    return NULL;
}

CASE(a_thread_with_a_256_kib_stack) {
    on_thread(dive, 256 << 10);
}

static void dive_on_fiber(void) {
    dive(NULL);
}

/* Indented, so that CMake does not add it for every language: Mono and .NET must know the stack that they run
 * on. */
CASE(a_fiber_with_a_256_kib_stack) {
    ucontext_t fiber, caller;
    char *stack = mmap(NULL, 512 << 10, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(!mprotect(stack + (256 << 10), 256 << 10, PROT_READ | PROT_WRITE) && !getcontext(&fiber));
    fiber.uc_stack = (stack_t){.ss_sp = stack + (256 << 10), .ss_size = 256 << 10}, fiber.uc_link = &caller;
    makecontext(&fiber, dive_on_fiber, 0);
    CHECK(!swapcontext(&caller, &fiber));
}

CASE(a_locale_with_decimal_commas) {
    CHECK(!setenv("LOCPATH", LOCALES, 1) && !setenv("LC_ALL", "de_DE.ISO-8859-1", 1) &&
          setlocale(LC_ALL, ""));
    CHECK(!strcmp(text_of("%.1f", 2.5), "2,5"));
    OK(plait_bind(rt, "Game.Act(float amount = 0.5)", refuse, NULL));
    SCRIPT(
        "Numbers",
        "public class Numbers : Plait.Entity { public double x = 1.25; string Text() { return \"\" + (x + double.Parse(\"0.25\")); } }",
        "return { x = 1.25, Text = function(self) return tostring(self.x + tonumber('0.25')) end }",
        "var x = 1.25; func Text() { return str(x + float(\"0.25\")); }");
    plait_value json;
    OK(plait_attach(rt, 1, "Numbers"));
    CHECK(is_text(method_result(1, "Text"), "1.5"));
    OK(plait_save_entity(rt, 1, &json));
    CHECK(strstr(plait_as_string(json), "1.25") && !strcmp(text_of("%.1f", 2.5), "2,5"));
}

CASE(flush_to_zero_and_floating_point_traps) {
    const int traps = FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW;
    feenableexcept(traps);
#ifdef __x86_64__
    const unsigned mode = __builtin_ia32_stmxcsr() | 0x8040;
    __builtin_ia32_ldmxcsr(mode);
#endif
    SCRIPT("Maths",
           "public static class Maths { public static double Divide(double a, double b) { return a / b; } }",
           "return { Divide = function(a, b) return a / b end }", "func Divide(a, b) { return a / b; }");
    /* Compared as bits, since the engine's own arithmetic would trap or flush. */
    CHECK(result_of("Maths.Divide", (plait_value[]){plait_float(1), plait_float(0)}, 2).payload[0] ==
          0x7ff0000000000000);
    CHECK(result_of("Maths.Divide", (plait_value[]){plait_float(0), plait_float(0)}, 2).payload[0] << 1 >
          0xffe0000000000000);
    CHECK(result_of("Maths.Divide", (plait_value[]){plait_float(0x1p-1022), plait_float(2)}, 2).payload[0] ==
          1ULL << 51);
    frames(2);
    CHECK(fegetexcept() == traps);
#ifdef __x86_64__
    CHECK((__builtin_ia32_stmxcsr() | 0x3f) == (mode | 0x3f));
#endif
}

/* Valgrind finds the leaks; bench/soak measures a thousand of them, C# included. */
CASE(many_runtimes_leak_nothing) {
    for (int i = 0; i < (IN(csharp) ? 3 : 20); i++) {
        plait_free(rt), rt = new_runtime();
        load(file_of("Ticker"), ticker_source());
        OK(plait_attach(rt, 1, "Ticker"));
        OK(plait_send(rt, 1, "Unheard", (plait_value[]){plait_string("text")}, 1));
        frames(i % 3);
        CHECK(int_field(1, "Ticker", "ticks") == i % 3);
    }
}
