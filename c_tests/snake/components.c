/* Components, and a script's own fields. */
#include "snake_harness.h"

static void declare(void) {
    bind_body();
    preamble = "var body = get_component(1, \"Body\");";
}

CASE(fields_properties_and_methods) {
    declare();
    SNAKE("var values = {\n"
          "    Awake: true,\n"
          "    Team: 200,\n"
          "    Layer: -7,\n"
          "    Mass: 0.5,\n"
          "    end: 0.1,\n"
          "    Size: vec2(1, 2),\n"
          "    Position: vec3(3, 4, 0),\n"
          "    Rotation: quat(0, 0, 0, 0),\n"
          "    Owner: entity(9),\n"
          "    Label: \"门\",\n"
          "};\n"
          "for (var name in values) body[name] = values[name];\n"
          "for (var name in values) assert(body[name] == values[name], name);\n"
          "body.Owner = null;\n"
          "body.Position.z += 5;\n"
          "body.Rotation.y = 1;\n"
          "body.Layer++;\n"
          "body.Layer--;\n"
          "body.Label $= \"\";\n"
          "print(body.Owner, get_component(2, \"Body\"),\n"
          "      get_component(null, \"Body\"), body == get_component(1, \"Body\"));\n"
          "print(body.Push(vec2(1, 1)), body.Push(vec2(0, 0), false)[2], type(body), body);");
    PRINTED("null null null true\n[1, vec2(1.0, 1.0), true] false component Body(1)\n");
    check_body_was_written();
}

CASE(no_write_is_lost_silently) {
    declare();
    RAISES("body.Postion = vec3(0, 0, 0);", "did you mean 'Position'");
    RAISES("body.Position = vec2(0, 0);", "expected vec3, got vec2");
    RAISES("body.Position.w = 1;", "no member 'w'");
    RAISES("body.Team = 256;", "out of range");
    RAISES("for (var i = 0; i < 300; i++) body.Team = i;", "out of range");
    RAISES("body.Layer = 0.5;", "expected int");
    RAISES("body.Label = 1;", "expected string");
    RAISES("return body.Push;", "is a method");
    RAISES("body.Mass();", "not a method");
    RAISES("get_component(1, \"Bdy\");", "did you mean 'Body'");
    RAISES("get_component(2, \"Body\").Mass = 1;", "null");
    RAISES("send(1, \"OnBody\", body);", "pass its entity");

    OK(plait_set_read_only(rt, "Body.Size"));
    OK(plait_bind_property(rt, "Body.Name: string", get_label, NULL, NULL));
    RAISES("body.Size.x = 2;", "read-only");
    RAISES("body.Name = \"\";", "read-only");
}

CASE(used_after_it_is_gone) {
    declare();
    SNAKE("body.Layer = 1;");
    body = NULL;
    RAISES("return body.Position;", "no longer has a Body");
    RAISES("body.Layer = 1;", "no longer has a Body");
    RAISES("return body.Label;", "no longer has a Body");
    RAISES("body.Label = \"\";", "no longer has a Body");
    RAISES("body.Push(vec2(1, 1));", "no longer has a Body");

    body = &first_body;
    SNAKE("body.Layer = 1;");
}

HOST(move_storage) {
    static Body second_body;
    Body *old = body;
    body = old == &first_body ? &second_body : &first_body;
    *body = *old;
    memset(old, 0, sizeof *old);
    plait_return(context, plait_vector((plait_vec3){1, 0, 0}));
}

CASE(storage_that_moves) {
    declare();
    OK(plait_bind(rt, "Wind() -> vec3", move_storage, NULL));
    SNAKE("for (var i = 0; i < 5000; i++) {\n"
          "    body.Position += Wind();\n"
          "    body.Position.y += Wind().x;\n"
          "}");
    CHECK(body->position.x == 5000 && body->position.y == 5000);
}

static const char *const turret = "@range(0, 10) @tooltip(\"每秒\") var rate = 2.5;\n"
                                  "@entity var target;\n"
                                  "const LIMIT = 3;\n"
                                  "var level = LIMIT;\n"
                                  "var name = \"gun\";\n"
                                  "var on = false;\n"
                                  "var aim = vec3(0, 0, 1);\n"
                                  "var stock = {shells: [3]};\n"
                                  "var id = noisy();\n"
                                  "var body;\n"
                                  "var _heat;\n"
                                  "\n"
                                  "func noisy() {\n"
                                  "    print(\"made\");\n"
                                  "    return self;\n"
                                  "}\n"
                                  "\n"
                                  "func OnCreate() { body = get_component(self, \"Body\"); }\n"
                                  "\n"
                                  "func Fire() {\n"
                                  "    rate = 0.1;\n"
                                  "    name = \"炮\";\n"
                                  "    stock.shells[0] = 7;\n"
                                  "    stock[4] = 1.0;\n"
                                  "    aim.x = 0.1;\n"
                                  "    level = \"high\";\n"
                                  "    _heat = 1;\n"
                                  "}\n"
                                  "\n"
                                  "func Show() { print(rate, target, level, name, aim, stock, _heat); }";

CASE(fields_for_an_inspector) {
    int ranged = 0;
    load("Turret.snk", turret);
    OK(plait_list_fields(rt, "Turret", describe_field, &ranged));
    PRINTED("rate:float target:entity level:int name:string on:bool aim:vec3 stock:map id:any body:int ");
    CHECK(ranged == 1);

    OK(plait_attach(rt, 1, "Turret"));
    PRINTED("made\n");
    CHECK(plait_as_entity(field_of(1, "Turret", "id")) == 1);
    CHECK(plait_as_entity(field_of(1, "Turret", "target")) == PLAIT_NO_ENTITY);

    OK(plait_set_field(rt, 1, "Turret", "rate", plait_int(4)));
    OK(plait_set_field(rt, 1, "Turret", "target", plait_int(4)));
    CHECK(plait_type_of(field_of(1, "Turret", "rate")) == PLAIT_FLOAT);
    CHECK(plait_type_of(field_of(1, "Turret", "target")) == PLAIT_ENTITY);
    FAILS(plait_set_field(rt, 1, "Turret", "target", plait_string("you")), PLAIT_ERR_ARGUMENT,
          "expected entity");
    FAILS(plait_set_field(rt, 1, "Turret", "rat", plait_int(1)), PLAIT_ERR_NOT_FOUND, "did you mean 'rate'");
    FAILS(plait_set_field(rt, 1, "Turret", "LIMIT", plait_int(1)), PLAIT_ERR_NOT_FOUND, "LIMIT");
    FAILS(plait_set_field(rt, 1, "Turret", "Fire", plait_int(1)), PLAIT_ERR_NOT_FOUND, "Fire");
}

CASE(saved_and_restored) {
    plait_value saved;
    bind_body();
    load("Turret.snk", turret);
    OK(plait_attach(rt, 1, "Turret"));
    OK(plait_set_field(rt, 1, "Turret", "target", plait_entity_value(UINT64_C(0xF000000000000001))));
    call_on(1, "Fire");
    OK(plait_save_entity(rt, 1, &saved));
    OK(plait_restore_entity(rt, 2, plait_as_string(saved), plait_length(saved)));
    call_on(2, "Show");
    PRINTED("made\nmade\n0.1 17293822569102704641 high 炮 vec3(0.1, 0.0, 1.0) {shells: [7], 4: 1.0} 0\n");
}
