/* What engines do to a library: threads, small stacks, locales, floating-point modes, and freeing at bad
 * moments. */
#include "languages.h"

#include <fenv.h>
#include <locale.h>
#include <sys/mman.h>
#include <ucontext.h>

/* Entities 1 and 2 call `function` in each frame, and note that they have gone on. */
static void load_caller(plait_function function) {
    bind_note();
    OK(plait_bind(rt, "Game.Act()", function, NULL));
    SCRIPT("Caller",
           /* C# */
           "public class Caller : Plait.Entity {\n"
           "    void OnUpdate(float dt) {\n"
           "        Game.Act();\n"
           "        Game.Note(ID, \"on\");\n"
           "    }\n"
           "    void OnDestroy() { Game.Note(ID, \"gone\"); }\n"
           "}",
           /* Lua */
           "return {\n"
           "  OnUpdate = function(self)\n"
           "    Game.Act()\n"
           "    Game.Note(self.ID, 'on')\n"
           "  end,\n"
           "  OnDestroy = function(self) Game.Note(self.ID, 'gone') end,\n"
           "}",
           /* Snake */
           "func OnUpdate(dt) {\n"
           "    Game.Act();\n"
           "    Game.Note(self, \"on\");\n"
           "}\n"
           "func OnDestroy() { Game.Note(self, \"gone\"); }");

    OK(plait_attach(rt, 1, "Caller"));
    OK(plait_attach(rt, 2, "Caller"));
}

static void *intrude(void *unused) {
    CHECK(plait_update(rt, DT, 0) == PLAIT_ERR_BUSY);
    CHECK(plait_detach(rt, 1, NULL) == PLAIT_ERR_BUSY);
    plait_free(rt);
    return NULL;
}

HOST(let_another_thread_in) {
    run_on_thread(1 << 20, intrude, NULL);
}

static void *one_frame(void *unused) {
    frames(1);
    return NULL;
}

CASE(a_second_thread_is_turned_away_but_may_take_over) {
    load_caller(let_another_thread_in);
    CHECK(plait_attach(rt, 1, "Ghost") == PLAIT_ERR_NOT_FOUND);
    frames(1);
    run_on_thread(1 << 20, one_frame, NULL);
    run_on_thread(2 << 20, one_frame, NULL);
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

/* Calls the script back, from a frame that uses as much stack as an engine's might. */
HOST(bounce) {
    volatile char locals[4096];
    locals[0] = 0;
    locals[sizeof locals - 1] = locals[0];

    const plait_status status = plait_call(rt, "Diver.Bounce", NULL, 0, NULL);
    if (status != PLAIT_OK) plait_raise(context, plait_last_error(rt)->message);
}

static void *dive(void *unused) {
    OK(plait_bind(rt, "Game.Bounce()", bounce, NULL));
    OK(plait_set_limit(rt, PLAIT_LIMIT_CALL_MS, 60000));
    SCRIPT("Diver",
           /* C# */
           "public static class Diver {\n"
           "    public static int Dive(int n) { return n == 0 ? 0 : Dive(n - 1) + 1; }\n"
           "    public static void Bounce() { Game.Bounce(); }\n"
           "}",
           /* Lua */
           "local D = {}\n"
           "function D.Dive(n) return n == 0 and 0 or D.Dive(n - 1) + 1 end\n"
           "function D.Bounce() Game.Bounce() end\n"
           "return D",
           /* Snake */
           "func Dive(n) { return n == 0 ? 0 : Dive(n - 1) + 1; }\n"
           "func Bounce() { Game.Bounce(); }");

    FAILS(plait_call(rt, "Diver.Dive", (plait_value[]){plait_int(-1)}, 1, NULL), PLAIT_ERR_SCRIPT, "verflow");
    FAILS(plait_call(rt, "Diver.Bounce", NULL, 0, NULL), PLAIT_ERR_SCRIPT, "verflow");
    CHECK(plait_as_int(result_of("Diver.Dive", (plait_value[]){plait_int(150)}, 1)) == 150);
    return NULL;
}

CASE(a_thread_with_a_256_kib_stack) {
    run_on_thread(256 << 10, dive, NULL);
}

static void dive_on_fiber(void) {
    dive(NULL);
}

/* Not for C#: Mono and .NET must know the stack that they run on. */
UNLISTED_CASE(a_fiber_with_a_256_kib_stack) {
    /* The lower half stays protected, so that an overflow cannot go unnoticed. */
    const size_t size = 256 << 10;
    char *guard = mmap(NULL, 2 * size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *stack = guard + size;
    CHECK(!mprotect(stack, size, PROT_READ | PROT_WRITE));

    ucontext_t fiber, caller;
    CHECK(!getcontext(&fiber));
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
    fiber.uc_link = &caller;
    makecontext(&fiber, dive_on_fiber, 0);
    CHECK(!swapcontext(&caller, &fiber));
}

CASE(a_locale_with_decimal_commas) {
    CHECK(!setenv("LOCPATH", LOCALES, 1));
    CHECK(!setenv("LC_ALL", "de_DE.ISO-8859-1", 1));
    CHECK(setlocale(LC_ALL, ""));
    CHECK(!strcmp(text_of("%.1f", 2.5), "2,5"));

    OK(plait_bind(rt, "Game.Act(float amount = 0.5)", refuse, NULL));
    SCRIPT("Numbers",
           /* C# */
           "public class Numbers : Plait.Entity {\n"
           "    public double x = 1.25;\n"
           "    string Text() { return \"\" + (x + double.Parse(\"0.25\")); }\n"
           "}",
           /* Lua */
           "return {\n"
           "  x = 1.25,\n"
           "  Text = function(self) return tostring(self.x + tonumber('0.25')) end,\n"
           "}",
           /* Snake */
           "var x = 1.25; func Text() { return str(x + float(\"0.25\")); }");

    plait_value json;
    OK(plait_attach(rt, 1, "Numbers"));
    CHECK(is_text(method_result(1, "Text"), "1.5"));

    OK(plait_save_entity(rt, 1, &json));
    CHECK(strstr(plait_as_string(json), "1.25"));
    CHECK(!strcmp(text_of("%.1f", 2.5), "2,5"));
}

/* The quotient as bits, since the engine's own arithmetic would trap or flush. */
static uint64_t bits_of_quotient(double a, double b) {
    const plait_value args[] = {plait_float(a), plait_float(b)};
    return result_of("Maths.Divide", args, 2).payload[0];
}

/* Bits of x86's MXCSR register. */
enum { FLUSH_TO_ZERO = 0x8000, DENORMALS_ARE_ZERO = 0x40, EXCEPTION_FLAGS = 0x3f };

CASE(flush_to_zero_and_floating_point_traps) {
    const int traps = FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW;
    feenableexcept(traps);
#ifdef __x86_64__
    const unsigned mode = __builtin_ia32_stmxcsr() | FLUSH_TO_ZERO | DENORMALS_ARE_ZERO;
    __builtin_ia32_ldmxcsr(mode);
#endif
    SCRIPT("Maths",
           /* C# */
           "public static class Maths {\n"
           "    public static double Divide(double a, double b) { return a / b; }\n"
           "}",
           /* Lua */
           "return { Divide = function(a, b) return a / b end }",
           /* Snake */
           "func Divide(a, b) { return a / b; }");

    const uint64_t sign = 1ULL << 63;
    const uint64_t infinity = 0x7ff0000000000000;
    const uint64_t half_the_least_normal = 1ULL << 51;
    CHECK(bits_of_quotient(1, 0) == infinity);
    CHECK((bits_of_quotient(0, 0) & ~sign) > infinity); /* Any NaN. */
    CHECK(bits_of_quotient(0x1p-1022, 2) == half_the_least_normal);

    frames(2);
    CHECK(fegetexcept() == traps);
#ifdef __x86_64__
    CHECK((__builtin_ia32_stmxcsr() | EXCEPTION_FLAGS) == (mode | EXCEPTION_FLAGS));
#endif
}

/* Valgrind finds the leaks; bench/soak measures a thousand of them, C# included. */
CASE(many_runtimes_leak_nothing) {
    for (int i = 0; i < (IN(csharp) ? 3 : 20); i++) {
        renew_runtime();
        load(file_of("Ticker"), ticker_source());
        OK(plait_attach(rt, 1, "Ticker"));
        OK(plait_send(rt, 1, "Unheard", (plait_value[]){plait_string("text")}, 1));
        frames(i % 3);
        CHECK(int_field(1, "Ticker", "ticks") == i % 3);
    }
}
