/* The engine's declarations, as C# sees them. */
#include "engine.h"

static void check_calls(void) {
    bodies[1] = (Body){.on = true,
                       .i8 = -8,
                       .u8 = 200,
                       .i16 = -16,
                       .u16 = 60000,
                       .i32 = -32,
                       .u32 = 4000000000u,
                       .i64 = INT64_MIN,
                       .u64 = UINT64_MAX,
                       .f32 = 1.5f,
                       .f64 = 0.1,
                       .target = PLAIT_NO_ENTITY,
                       .mesh = UUID,
                       .serial = 77};

    PASSES("Calls.Values");
    PASSES("Calls.Shapes");
    PASSES("Calls.Refusals");
    PASSES("Calls.Components");
    PASSES("Calls.Mathematics");
    const Body *body = &bodies[1];
    CHECK(body->i8 == 1);
    CHECK(body->u8 == 200);
    CHECK(body->u16 == 2);
    CHECK(body->i32 == -32);
    CHECK(body->target == UUID);
    CHECK(!body->on);
    CHECK(body->position.x == 2);
    CHECK(body->colour.w == 4);
    CHECK(body->rotation.w == 1);
    CHECK(!strcmp(label, "门"));
}

CASE(every_kind_of_declaration) {
    open_scripts("Calls.cs");
    check_calls();

    PASSES("Calls.Subscribe");
    PASSES("Expect.Collect");
    OK(plait_invoke(rt, kept, NULL, 0, NULL));
    CHECK(plait_as_int(result_of("Calls.Ticks", NULL, 0)) == 1);

    OK(plait_release(rt, kept));
    CHECK(plait_invoke(rt, kept, NULL, 0, NULL) == PLAIT_ERR_NOT_FOUND);

    /* No write is lost silently. */
    const char *lost = "class Lost {\n"
                       "    void Write(Body body) {\n"
                       "        body.Serial = 1;\n"
                       "        body.Mass = 1;\n"
                       "        body.Position.X = 1;\n"
                       "    }\n"
                       "}";

    CHECK(try_load("Lost.cs", lost) == PLAIT_ERR_COMPILE);
    const plait_error *error = plait_last_error(rt);
    EACH(write, "Serial", "Mass", "Position") {
        CHECK(error && error->line == line_in(lost, *write));
        error = error->next;
    }
}

/* The argument is Calls.cs as an assembly, which `commands` has compiled. */
UNLISTED_CASE(prebuilt) {
    OK(plait_bind(rt, "Added.Later(int number) -> int", echo, NULL));
    OK(plait_bind(rt, "Echo.AlsoLater(string text) -> string", echo, NULL));
    declare();
    OK(plait_load(rt, argument));
    check_calls();
}

UNLISTED_CASE(save_declarations) {
    declare();
    OK(plait_save_declarations(rt, argument));
}
