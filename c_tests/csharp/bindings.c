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
    CHECK(body->i8 == 1 && body->u8 == 200 && body->u16 == 2 && body->i32 == -32 && body->target == UUID &&
          !body->on);
    CHECK(body->position.x == 2 && body->colour.w == 4 && body->rotation.w == 1 && !strcmp(label, "门"));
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
    CHECK(try_load("Lost.cs", "class Lost { void Write(Body body) {\n"
                              "body.Serial = 1;\n"
                              "body.Mass = 1;\n"
                              "body.Position.X = 1; } }") == PLAIT_ERR_COMPILE);
    const plait_error *error = plait_last_error(rt);
    for (uint32_t line = 2; line <= 4; line++, error = error->next)
        CHECK(error && error->line == line);
}

/* The argument is Calls.cs as an assembly, which `commands` has compiled. */
STEP(prebuilt) {
    OK(plait_bind(rt, "Added.Later(int number) -> int", echo, NULL));
    OK(plait_bind(rt, "Echo.AlsoLater(string text) -> string", echo, NULL));
    declare();
    OK(plait_load(rt, argument));
    check_calls();
}

STEP(save_declarations) {
    declare();
    OK(plait_save_declarations(rt, argument));
}
