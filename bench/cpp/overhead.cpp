// usage: overhead SCRIPTS. The two sides take turns in one process, and each keeps its best.
#include <algorithm>
#include <plait.hpp>

#include "../common.h"

constexpr int COUNT = 10000, ROUNDS = 300, WORLDS = 5;

struct Transform {
    plait_vec3 position;
};

static Transform transforms[COUNT];

static void *get_transform(plait_entity id, void *) {
    return id < COUNT ? &transforms[id] : nullptr;
}

static void add(plait_context *context, const plait_value *args, size_t, void *) {
    plait_return(context, plait_int(plait_as_int(args[0]) + plait_as_int(args[1])));
}

/// Both sides' declarations, in runtimes of their own.
static plait::Runtime declare() {
    const plait_field position = {"Position", PLAIT_FIELD_VEC3, offsetof(Transform, position)};
    new_runtime();
    check(plait_bind(rt, "Game.Add(int a, int b) -> int", add, nullptr));
    check(plait_bind_component(rt, "Transform", &position, 1, get_transform, nullptr));

    plait::Runtime runtime;
    runtime.on_error([](const plait::Error &error) {
        puts(error.text().c_str());
        exit(1);
    });
    runtime.bind("Game.Add(a, b)", [](int64_t a, int64_t b) { return a + b; });
    runtime.component(
        "Transform",
        [](plait::Entity entity) { return entity.id < COUNT ? &transforms[entity.id] : nullptr; },
        plait::field("Position", &Transform::position));
    return runtime;
}

/// The shortest time that each side has taken, in microseconds.
struct Best {
    double c = 1e9, cpp = 1e9;

    template <class C, class Cpp>
    void race(C in_c, Cpp in_cpp) {
        for (int round = 0; round < ROUNDS; round++) {
            const double start = now_us();
            in_c();
            const double middle = now_us();
            in_cpp();
            const double end = now_us();
            c = std::min(c, middle - start);
            cpp = std::min(cpp, end - middle);
        }
    }

    void print(const std::string &name) const {
        printf("%-16s C %7.2f ns   C++ %7.2f ns   C++/C %.3f\n", name.c_str(), c * 1000 / COUNT,
               cpp * 1000 / COUNT, cpp / c);
    }
};

static void scene(const std::string &folder, const std::string &file, const char *script) {
    Best best;
    // Several pairs of worlds, since where a heap happens to lie moves the time by a few percent.
    for (int world = 0; world < WORLDS; world++) {
        plait::Runtime runtime = declare();
        check(plait_load(rt, (folder + "/" + file).c_str()));
        runtime.load(folder + "/" + file);
        for (plait_entity id = 0; id < COUNT; id++)
            check(plait_attach(rt, id, script));
        for (plait_entity id = 0; id < COUNT; id++)
            runtime.attach(id, script);
        best.race([] { check(plait_update(rt, 0.01f, 1000)); }, [&] { runtime.update(0.01f, 1000); });
    }

    best.print(file + (file == "Scenes.cs" ? std::string(" ") + script : ""));
}

static void typed_call() {
    plait::Runtime runtime;
    runtime.load_source("Sum.snk", "func Add(a, b) { return a + b; }");
    const plait::Function function = *runtime.resolve("Sum.Add");
    int64_t total = 0;

    const auto in_c = [&] {
        for (int i = 0; i < COUNT; i++) {
            const plait_value args[] = {plait_int(total), plait_int(1)};
            plait_results results;
            const plait_status status = plait_invoke(runtime.raw(), function.raw(), args, 2, &results);
            if (status != PLAIT_OK) exit(1);
            total = plait_as_int(results.values[0]);
        }
    };

    Best best;
    best.race(in_c, [&] {
        for (int i = 0; i < COUNT; i++)
            total = *function.call<int64_t>(total, 1);
    });
    best.print("a typed call");
}

int main(int, char **argv) {
    for (const std::string name : {"Move", "Ask"}) {
        for (const std::string &file : {std::string("Scenes.cs"), name + ".lua", name + ".snk"})
            scene(argv[1], file, name.c_str());
    }
    typed_call();
}
