// plait.hpp, as an engine uses it. CMake builds this with exceptions and without.
#include "harness.h"
#include "harness/ports.h"
// The harness's macro would replace the name of Runtime::load.
#undef load

#include <plait.hpp>
#include <unordered_map>

using Ints = std::vector<int>;

// What an engine has: its own vector, its own ids, and a type that is only text to a script.
struct Float3 {
    float x, y, z;
};
enum class Actor : uint32_t {};

struct Asset {
    std::string path;
};

template <>
struct plait::Type<Float3> : plait::SameLayout<Float3, plait_vec3> {};

template <>
struct plait::Type<Actor> {
    using As = plait::Entity;

    static As to_script(Actor actor) {
        return {static_cast<plait_entity>(actor)};
    }

    static Actor from_script(As entity) {
        return static_cast<Actor>(entity.id);
    }
};

template <>
struct plait::Type<Asset> {
    using As = std::string;

    static As to_script(const Asset &asset) {
        return "a name too long for the small buffer: " + asset.path;
    }

    static Asset from_script(As text) {
        return {text};
    }
};

static bool has(const std::string &text, const char *part) {
    return text.find(part) != text.npos;
}

/// Runs Lua statements as the body of a function.
template <class R = void>
static plait::Result<R> lua(plait::Runtime &runtime, const std::string &body) {
    CHECK(runtime.load_source("T.lua", "return { Run = function() " + body + " end }"));
    return runtime.call<R>("T.Run");
}

static std::string declarations_of(plait::Runtime &runtime) {
    CHECK(runtime.save_declarations(path_of("game.api")));
    return read_file(path_of("game.api"), nullptr);
}

static double half(double x) noexcept {
    return x / 2;
}

struct Bank {
    int balance = 0;

    int deposit(int amount) {
        balance += amount;
        return balance;
    }

    bool is_rich() const noexcept {
        return balance > 10;
    }
};

enum class Key : uint8_t { Space = 32, Enter = 13 };

CASE(declarations_are_deduced) {
    Bank bank;
    plait::Runtime runtime;
    CHECK(runtime.enumeration<Key>("Key", {{"Space", Key::Space}, {"Enter", Key::Enter}}));
    CHECK(runtime.constant("Arena.Up", Float3{0, 1, 0}));
    CHECK(runtime.bind("Half", half));
    CHECK(runtime.bind("Bank.Deposit(amount = 5)", &Bank::deposit, &bank));
    CHECK(runtime.bind("Bank.IsRich()", &Bank::is_rich, &bank));
    CHECK(runtime.bind("Other(key)", [](Key key) { return key == Key::Space ? Key::Enter : Key::Space; }));
    CHECK(runtime.bind("Say(text = \"a, \\\"(\", at = vec3(1, 2, 3))",
                       [](const std::string &text, Float3 at) { return std::pair(text, at.z); }));
    CHECK(runtime.bind("Sum(values)",
                       [](const plait::Variadic<double> &values) { return values[0] + values.back(); }));

    const auto takes_three = [count = 0](Actor, plait::Handle, std::optional<int>) mutable { count++; };
    CHECK(runtime.bind("Find(who)", takes_three).status() == PLAIT_ERR_ARGUMENT);
    CHECK(has(runtime.bind("Typed(int a) -> int", [](int a) { return a; }).error().message, "only names"));
    CHECK(runtime.doc("Half", "Halves."));

    const char *declarations =
        "plait declarations 1\n"
        "enum Key(Space = 32, Enter = 13)\n"
        "constant Arena.Up = vec3(0.0, 1.0, 0.0)\n"
        "function Half(float arg1) -> float\n"
        "function Bank.Deposit(int amount = 5) -> int\n"
        "function Bank.IsRich() -> bool\n"
        "function Other(Key key) -> Key\n"
        "function Say(string text = \"a, \\\"(\", vec3 at = vec3(1.0, 2.0, 3.0)) -> (string, float)\n"
        "function Sum(float... values) -> float\n"
        "doc Half \"Halves.\"\n";

    CHECK(declarations_of(runtime) == declarations);
    const char *uses_all = "Bank.Deposit()\n"
                           "Bank.Deposit(6)\n"
                           "local text, z = Say()\n"
                           "local parts =\n"
                           "  { Half(3), tostring(Bank.IsRich()), Other(Key.Space), text, z, Sum(1, 9, 2) }\n"
                           "return table.concat(parts, '|')";
    CHECK(*lua<std::string>(runtime, uses_all) == "1.5|true|13|a, \"(|3.0|3.0");
}

CASE(containers_and_taught_types_cross_both_ways) {
    using Bag = std::map<std::string, std::vector<Asset>>;
    plait::Runtime runtime;
    CHECK(runtime.load_source("S.snk", "func Echo(x) { return x; } func Two() { return [1, \"b\"]; }"));
    CHECK((*runtime.call<std::vector<Ints>>("S.Echo", std::vector<Ints>{{1, 2}, {}, {3}}) ==
           std::vector<Ints>{{1, 2}, {}, {3}}));
    CHECK(has(runtime.call<Bag>("S.Echo", Bag{{"art", {{"a.png"}, {"b.png"}}}})->at("art")[1].path,
              "buffer: b.png"));
    CHECK((runtime.call<std::unordered_map<int, bool>>("S.Echo", std::map<int, bool>{{4, true}})->at(4)));
    CHECK(*runtime.call<Actor>("S.Echo", Actor{7}) == Actor{7});
    CHECK(runtime.call<Float3>("S.Echo", Float3{1, 2, 3})->y == 2);
    CHECK(*runtime.call<std::string>("S.Echo", std::string("a\0b", 3)) == std::string("a\0b", 3));
    CHECK(*runtime.call<std::string_view>("S.Echo", "literal") == "literal");
    CHECK(!*runtime.call<std::optional<int>>("S.Echo", nullptr));
    CHECK(**runtime.call<std::optional<int>>("S.Echo", 3) == 3);

    using Two = std::tuple<int, std::string>;
    CHECK(runtime.load_source("C.cs",
                              "public static class C {\n"
                              "    public static object[] Two() { return new object[] { 1, \"b\" }; }\n"
                              "}"));
    CHECK(*runtime.call<Two>("S.Two") == Two(1, "b"));
    CHECK(*runtime.call<Two>("C.Two") == Two(1, "b"));
    CHECK(*lua<Two>(runtime, "return 1, 'b'") == Two(1, "b"));
}

CASE(what_does_not_fit_is_an_error) {
    plait::Runtime runtime;
    CHECK(runtime.bind("Byte", [](uint8_t byte) { return byte; }));
    CHECK(runtime.bind("Count", [](const Ints &items) { return items.size(); }));
    CHECK(runtime.bind("Root", [](int n) -> plait::Result<int> {
        if (n < 0) return plait::fail("negative");
        return n;
    }));
    CHECK(*lua<int>(runtime, "return Byte(255) + Count({}) + Count({ 1, 2 }) + Root(1)") == 258);
    CHECK(has(lua(runtime, "Byte(256)").error().message, "Byte: the argument int 256 does not fit"));
    CHECK(has(lua(runtime, "Count({ 1, 'two' })").error().message, "does not fit"));
    CHECK(lua(runtime, "\nRoot(-1)").error().text() == "T.lua:2: Root: negative");
    CHECK(has(lua<int>(runtime, "return 'text'").error().message, "string does not fit"));
    CHECK(!lua<int>(runtime, "return 0.5"));
    CHECK(!lua<int>(runtime, ""));
    CHECK(!lua<unsigned>(runtime, "return -1"));
}

struct Named {
    std::string name = "crate";
};

struct Body : Named {
    Float3 velocity{0, 0, 0};
    const float mass = 2;
    Key key = Key::Enter;
    int16_t layer = 3;

    void push(Float3 impulse) {
        velocity.x += impulse.x / mass;
    }

    float speed() const {
        return velocity.x;
    }

    void set_speed(float speed) {
        velocity.x = speed;
    }
};

CASE(a_component_comes_from_member_pointers) {
    Body body;
    plait::Runtime runtime;
    CHECK(runtime.component(
        "Body", [&](Actor actor) { return actor == Actor{1} ? &body : nullptr; },
        plait::field("Velocity", &Body::velocity), plait::field("Mass", &Body::mass),
        plait::field("Key", &Body::key), plait::read_only("Layer", &Body::layer)));
    CHECK(runtime.bind("Body:Push(impulse)", &Body::push));
    CHECK(runtime.bind("Body:Owner", [](Actor actor) { return actor; }));
    CHECK(runtime.property("Body.Speed", &Body::speed, &Body::set_speed));
    CHECK(runtime.property("Body.Name", static_cast<std::string Body::*>(&Body::name)));
    CHECK(runtime.property("Body.Heavy", [&](Actor) { return body.mass > 1; }));
    CHECK(runtime.bind("Body:Lost", [](int) {}).status() == PLAIT_ERR_ARGUMENT);

    const std::string get = "local b = plait.get_component(1, 'Body') ";
    const char *changes = "b.Speed = 1\n"
                          "b:Push(vec3(b.Mass * b.Layer, 0, 0))\n"
                          "b.Key = 32\n"
                          "b.Name = b.Name .. b:Owner() .. tostring(b.Heavy)";
    CHECK(lua(runtime, get + changes));
    CHECK(body.velocity.x == 4 && body.key == Key::Space && body.name == "crate1true");

    for (const char *write : {"b.Mass = 1", "b.Layer = 1", "b.Heavy = false"})
        CHECK(has(lua(runtime, get + write).error().message, "read-only"));
}

CASE(functions_are_kept_for_as_long_as_their_copies) {
    plait::Function outlives;
    {
        std::vector<plait::Function> listeners;
        plait::Runtime first;
        CHECK(first.bind("Listen", [&](plait::Function listener) { listeners.push_back(listener); }));
        CHECK(lua(first, "Listen(function(n) return n + 1 end)"));

        plait::Runtime runtime = std::move(first);
        CHECK(runtime.update(DT));
        CHECK(first.update(DT).status() == PLAIT_ERR_ARGUMENT);

        const plait_callable id = listeners[0].raw();
        plait::Function copy = listeners[0];
        listeners.clear();
        CHECK(*copy.call<int>(41) == 42);

        copy = {};
        CHECK(plait_invoke(runtime.raw(), id, nullptr, 0, nullptr) == PLAIT_ERR_NOT_FOUND);
        CHECK(!copy.call());
        outlives = *runtime.resolve("T.Run");
    }
    CHECK(has(outlives.call().error().message, "freed"));
}

CASE(frames_fields_and_errors) {
    std::string seen;
    {
        plait::Runtime runtime;
        CHECK(runtime.on_error([&](const plait::Error &error) { seen += error.text() + "\n"; }));
        CHECK(runtime.on_log([&](plait_log_level, const char *line) { seen += line + std::string("\n"); }));

        const char *door = "var width = 1.5;\n"
                           "func Open(by) {\n"
                           "    print(by, width);\n"
                           "    return 1;\n"
                           "}\n"
                           "func Jam() { error(\"stuck\"); }\n"
                           "func Idle() { wait(9); }\n"
                           "func OnDestroy() { print(\"gone\"); }";

        CHECK(runtime.load_source("Door.snk", door));
        CHECK(runtime.attach(Actor{4}, "Door"));
        CHECK(runtime.set_field(4, "Door", "width", 2.5f));
        CHECK(runtime.restore_entity(5, *runtime.save_entity(4)));
        CHECK(*runtime.get_field<float>(5, "Door", "width") == 2.5f);
        CHECK(runtime.detach(5));
        CHECK(runtime.send(4, "Open", "key"));
        CHECK(runtime.broadcast("Jam"));
        CHECK(*runtime.call_method<int>(4, "Open", 7) == 1);

        const plait_task task = *runtime.start("Door.Idle");
        int listed = 0;
        CHECK(runtime.list_tasks([&](const plait_task_info &info) {
            if (info.task == task) listed++;
        }));
        CHECK(runtime.list_fields("Door", [&](const plait_field_info &) { listed++; }));
        CHECK(runtime.list_attached(4, [&](const plait_script_info &) { listed++; }));
        CHECK(listed == 3);
        CHECK(runtime.update(DT));
        CHECK(seen == "7 2.5\nkey 2.5\nDoor.snk:6:14: stuck (script Door, entity 4)\n");

        seen = "";
        CHECK(runtime.load_source("Bad.snk", "var;\nvar;").error().more.size() == 1);
        CHECK(seen.empty());

        runtime.attach(1, "Ghost");
        CHECK(has(seen, "Ghost"));
        seen = "";
    }
    CHECK(seen == "gone\n");
}

CASE(the_profiler_and_the_debugger) {
    plait::Runtime runtime;
    std::string printed;
    CHECK(runtime.on_log([&](plait_log_level, const char *line) { printed += line; }));
    CHECK(runtime.load_source("Busy.lua", "return { OnUpdate = function() for i = 1, 1e5 do end end }"));
    CHECK(runtime.attach(1, "Busy"));

    CHECK(runtime.start_profile());
    bool has_sample = false;
    while (!has_sample) {
        CHECK(runtime.update(DT));
        CHECK(runtime.list_profile(
            [&](const plait_profile_entry &entry) { has_sample |= entry.kind == PLAIT_PROFILE_SCRIPT; }));
    }
    CHECK(runtime.stop_profile() && runtime.print_profile() && runtime.save_profile(path_of("profile.json")));
    CHECK(printed.find("Busy.lua") != std::string::npos);

    uint64_t instances = 0;
    CHECK(runtime.list_memory([&](const plait_script_memory &memory) { instances += memory.instances; }));
    CHECK(instances == 1);

    int turns = 0;
    CHECK(runtime.on_stop([&] { return ++turns < 3; }));
    CHECK(runtime.set_option(PLAIT_OPTION_DAP_PORT, free_port()));
    CHECK(runtime.wait_for_debugger().error().status == PLAIT_ERR_TIMEOUT && turns == 3);
}
