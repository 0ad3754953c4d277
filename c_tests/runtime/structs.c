/* The engine's structs: as arguments, results, fields of components, and fields of scripts. */
#include "physics.h"

#include "saving.h"

static Hit hit_at(double distance) {
    return (Hit){{1, 2, 3}, (float)distance, SECRET, 3, true};
}

HOST(cast) {
    const Hit hit = hit_at(plait_as_float(args[0]));
    plait_return(context, hit.distance < 0 ? plait_nil() : plait_struct(hit_type, &hit));
}

HOST(secret_of) {
    const Hit *hit = plait_as_struct(args[0], hit_type);
    CHECK(hit && (uintptr_t)hit % 16 == 0 && !plait_as_struct(args[0], contact_type));
    plait_return(context, plait_int(hit->secret));
}

HOST(sum) {
    double total = 0;
    for (size_t i = 0; i < plait_length(args[0]); i++)
        total += ((const Hit *)plait_as_struct(plait_as_list(args[0])[i], hit_type))->distance;
    plait_return(context, plait_float(total));
}

HOST(wrong) {
    plait_return(context, plait_struct(contact_type, &lights[0].contact));
}

static void start(void) {
    bind_test_functions();
    bind_structs();
    bind_light();
    OK(plait_bind(rt, "Physics.Cast(f32 distance) -> Hit", cast, NULL));
    OK(plait_bind(rt, "Physics.TryCast(f32 distance) -> Hit?", cast, NULL));
    OK(plait_bind(rt, "Physics.SecretOf(Hit hit) -> int", secret_of, NULL));
    OK(plait_bind(rt, "Physics.Sum(list<Hit> hits) -> float", sum, NULL));
    OK(plait_bind(rt, "Physics.Wrong() -> Hit", wrong, NULL));
    load_script("Caster");
    attach_up_to(2, "Caster");
}

static void check_built(const Contact *contact) {
    CHECK(contact && contact->first.distance == 6 && contact->first.point.y == 9);
    CHECK(contact->weights[2] == 0.5f && contact->shape == 5 && contact->layers == 257);
}

static double total_of(plait_entity entity) {
    return plait_as_float(field_of(entity, "Caster", "total"));
}

static Contact kept_by(plait_entity entity) {
    const Contact *kept = plait_as_struct(field_of(entity, "Caster", "kept"), contact_type);
    CHECK(kept);
    return *kept;
}

CASE(pass_between_the_engine_and_scripts) {
    start();
    RUN(1, "Cast");
    check_built(plait_as_struct(method_result(1, "Build"), contact_type));
    REFUSED(1, "GetWrongStruct", "expected Hit, got Contact");

    // Only the second is kept, so it must not change as the later ones come and go.
    enum { CONTACTS = 2000 };
    static Contact contacts[CONTACTS];
    static plait_entity entities[CONTACTS];
    static plait_value args[2 * CONTACTS];
    for (int i = 0; i < CONTACTS; i++) {
        contacts[i] = (Contact){hit_at(i), {0, 0.5f, 0}, i == 1, 2};
        entities[i] = 1;
        args[2 * i] = plait_struct(contact_type, &contacts[i]);
        args[2 * i + 1] = plait_int(2);
    }
    OK(plait_run_batch(rt, "OnContact", entities, CONTACTS, args, 2));
    CHECK(total_of(1) == CONTACTS * CONTACTS && kept_by(1).first.distance == 1);

    RUN(1, "Forward");
    RUN(1, "Hold");
    whole_frames(3);
    CHECK(total_of(2) == 15 && kept_by(2).first.other == 3);
    PRINTED("1 held 8\n");

    OK(edit_script("Caster", "\"held\"", "\"still held\""));
    CHECK(kept_by(1).weights[1] == 0.5f && kept_by(1).first.secret == SECRET);
    const char *json = saved(1);
    CHECK(strstr(json, "\"Distance\": 1.0") && strstr(json, "\"$entity\": \"3\""));
    OK(restore(3, json));
    const Contact restored = kept_by(3);
    CHECK(restored.first.distance == 1 && restored.first.other == 3 && restored.first.is_solid);
    CHECK(restored.weights[1] == 0.5f && restored.shape == 1 && restored.layers == 2 && !warnings[0]);

    OK(plait_set_field(rt, 3, "Caster", "kept", plait_struct(contact_type, &contacts[7])));
    OK(plait_set_field(rt, 3, "Caster", "kept.First.Distance", plait_float(70)));
    CHECK(kept_by(3).first.distance == 70 && kept_by(3).shape == 0 && kept_by(1).first.distance == 1);
    CHECK(plait_as_float(field_of(3, "Caster", "kept.Weights[1]")) == 0.5);

    // Zero is no member of Shape, but it is what a field holds until it is set.
    OK(restore(2, saved(3)));
    CHECK(kept_by(2).first.distance == 70 && kept_by(2).shape == 0 && !warnings[0]);

    // Some JSON tools write every number with a point.
    OK(plait_set_field(rt, 2, "Caster", "kept.Kind", plait_float(1)));
    CHECK(kept_by(2).shape == 1);
}

CASE(a_write_to_a_part_reaches_the_component) {
    start();
    Light *light = &lights[1];
    light->target = UINT32_MAX;
    light->contact.first.secret = 1;
    light->history[1].secret = 2;
    RUN(1, "WriteParts");
    CHECK(light->cascades[0] == 9 && light->cascades[3] == 2);
    CHECK(light->history[1].distance == 4 && light->history[1].other == 1);
    check_built(&light->contact);
    CHECK(light->contact.first.secret == 1 && light->history[1].secret == 2);
    CHECK(light->tint[1] == 0.5f && light->view[13] == 6 && light->shape == 1 && light->target == 1);

    const Light before = *light;
    REFUSED(1, "WritePastEnd", "out of range");
    REFUSED(1, "WriteBadEnum", "3 is not a member of Shape");
    REFUSED(1, "WriteWideEntity", "out of range");
    // C#'s compiler refuses these.
    if (!IN(csharp)) {
        REFUSED(1, "WriteReadOnlyPart", "read-only");
        REFUSED(1, "Misspell", "did you mean 'Distance'");
        REFUSED(1, "PassWrongStruct", "expected Hit, got Contact");
        REFUSED(1, "WriteShortArray", "got 2 items");
    }
    CHECK(!memcmp(&before, light, sizeof before));
}
