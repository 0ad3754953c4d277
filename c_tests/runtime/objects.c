/* The engine's objects and buffers in the hands of scripts. */
#include "physics.h"

#include "saving.h"

typedef struct {
    const char *name;
    int width;
    /* How many of them Plait has. */
    int references;
} Texture;

static Texture textures[] = {{"grass", 16, 0}, {"stone", 8, 0}};
static float heights[4] = {1, 2, 3, 4};
static Hit hits[2] = {{.distance = 4}, {.distance = 5}};
static plait_type_id texture_type;
static plait_pending *owed;
static pthread_t game_thread;

static void release_texture(void *owner) {
    Texture *texture = owner;
    CHECK(texture->references > 0 && pthread_equal(pthread_self(), game_thread));
    texture->references--;
}

static plait_value wrap(Texture *texture) {
    plait_value value;
    texture->references++;
    OK(plait_wrap_object(rt, texture_type, texture, release_texture, texture, &value));
    return value;
}

HOST(load_texture) {
    const size_t index = (size_t)plait_as_int(args[0]);
    plait_return(context, index < COUNT(textures) ? wrap(&textures[index]) : plait_nil());
}

HOST(load_later) {
    owed = plait_return_pending(rt, context);
}

HOST(name_of) {
    plait_return(context, plait_string(((Texture *)plait_as_object(args[0]))->name));
}

HOST(get_width) {
    plait_return(context, plait_int(((Texture *)plait_as_object(args[0]))->width));
}

HOST(set_width) {
    ((Texture *)plait_as_object(args[0]))->width = (int)plait_as_int(args[1]);
}

HOST(grow) {
    ((Texture *)plait_as_object(args[0]))->width *= (int)plait_as_int(args[1]);
}

HOST(same) {
    plait_type_id type;
    void *owner;
    OK(plait_describe_object(rt, args[0], &type, NULL, &owner));
    CHECK(type == texture_type && owner == plait_as_object(args[0]));
    plait_return(context, args[0]);
}

HOST(get_heights) {
    plait_value buffer;
    OK(plait_wrap_buffer(rt, "f32", heights, COUNT(heights), false, NULL, NULL, &buffer));
    plait_return(context, buffer);
}

HOST(get_hits) {
    plait_value buffer;
    OK(plait_wrap_buffer(rt, "Hit", hits, COUNT(hits), true, NULL, NULL, &buffer));
    plait_return(context, buffer);
}

HOST(count_of) {
    size_t length;
    OK(plait_describe_object(rt, args[0], NULL, &length, NULL));
    CHECK(plait_as_object(args[0]) == heights);
    plait_return(context, plait_int((int64_t)length));
}

static void start(void) {
    game_thread = pthread_self();
    bind_test_functions();
    bind_structs();
    OK(plait_bind_class(rt, "Asset", NULL, NULL));
    OK(plait_bind_class(rt, "Texture", "Asset", &texture_type));
    OK(plait_bind(rt, "Asset:Name() -> string", name_of, NULL));
    OK(plait_bind(rt, "Texture:Grow(i32 factor)", grow, NULL));
    OK(plait_bind_property(rt, "Texture.Width: i32", get_width, set_width, NULL));
    OK(plait_bind(rt, "Texture.Load(int index) -> Texture?", load_texture, NULL));
    OK(plait_bind(rt, "Assets.LoadLater() -> pending<Texture>", load_later, NULL));
    OK(plait_bind(rt, "Assets.Same(Asset asset) -> Asset", same, NULL));
    OK(plait_bind(rt, "Terrain.Heights() -> buffer<f32>", get_heights, NULL));
    OK(plait_bind(rt, "Terrain.Hits() -> buffer<Hit>", get_hits, NULL));
    OK(plait_bind(rt, "Terrain.CountOf(buffer<f32> values) -> int", count_of, NULL));
    load_script("Painter");
    attach_up_to(2, "Painter");
}

static void collect(void) {
    whole_frames(1);
    OK(plait_collect(rt, PLAIT_COLLECT_ALL));
}

static void *complete_on_thread(void *unused) {
    textures[1].references++;
    OK(plait_complete_object(owed, texture_type, &textures[1], release_texture, &textures[1]));
    return NULL;
}

CASE(are_released_once_no_script_holds_them) {
    start();
    RUN(1, "Load");
    collect();
    CHECK(textures[0].references == 1 && textures[1].references == 0 && textures[0].width == 64);
    CHECK(plait_as_object(field_of(1, "Painter", "texture")) == &textures[0]);

    // For a while only a message holds it.
    RUN(1, "Share");
    RUN(1, "Drop");
    OK(plait_collect(rt, PLAIT_COLLECT_ALL));
    collect();
    OK(edit_script("Painter", "\"width\"", "\"wide\""));
    collect();
    RUN(2, "Measure");
    PRINTED("2 wide 64\n");
    CHECK(textures[0].references == 1 && !warnings[0]);
    CHECK(!strstr(saved(2), "grass") && strstr(warnings, "texture"));

    OK(plait_detach(rt, 2, NULL));
    collect();
    CHECK(textures[0].references == 0);

    const plait_value unheld = wrap(&textures[0]);
    collect();
    FAILS(plait_call_method(rt, 1, "Take", &unheld, 1, NULL), PLAIT_ERR_NOT_FOUND, "the Texture is stale");

    pthread_t thread;
    RUN(1, "LoadLater");
    CHECK(!pthread_create(&thread, NULL, complete_on_thread, NULL) && !pthread_join(thread, NULL));
    whole_frames(2);
    collect();
    RUN(1, "Measure");
    PRINTED("1 wide 8\n");
    CHECK(textures[1].references == 1);
    free_runtime();
    CHECK(textures[0].references == 0 && textures[1].references == 0);
}

CASE(what_the_engine_has_withdrawn_is_an_error) {
    start();
    RUN(1, "Load");
    RUN(1, "Dig");
    CHECK(heights[1] == 5);
    REFUSED(1, "DigPastEnd", "out of range");
    REFUSED(1, "DigBeforeStart", "out of range");
    REFUSED(1, "WriteReadOnly", "read-only");
    CHECK(hits[0].distance == 4);
    // C#'s compiler refuses these.
    if (!IN(csharp)) {
        REFUSED(1, "Misspell", "did you mean 'Width'");
        REFUSED(1, "PassWrongObject", "expected buffer<f32>, got Texture");
    }

    OK(edit_script("Painter", "\"width\"", "\"wide\""));
    CHECK(plait_as_float(method_result(1, "ReadHeight")) == 1);
    OK(plait_withdraw(rt, heights));
    OK(plait_withdraw(rt, &textures[0]));
    OK(plait_withdraw(rt, &textures[0]));
    CHECK(!plait_as_bool(method_result(1, "HasValidTexture")));
    REFUSED(1, "Measure", "destroyed this Texture");
    REFUSED(1, "PassOn", "destroyed this Texture");
    REFUSED(1, "ReadHeight", "withdrawn this buffer<f32>");
    whole_frames(1);
    CHECK(textures[0].references == 0);

    // Another object at the same address is not the one that was destroyed.
    OK(plait_set_field(rt, 2, "Painter", "texture", wrap(&textures[0])));
    RUN(2, "Measure");
    PRINTED("2 wide 64\n");
    REFUSED(1, "Measure", "destroyed this Texture");
}
