// plait.hpp with the engine's own structs, objects, buffers, events and pending results.
#include "harness.h"
// The harness's macro would replace the name of Runtime::load.
#undef load

#include <plait.hpp>
#include <thread>

namespace {

enum class Shape : uint8_t { Box, Ball };
enum Layers : uint16_t { Ground = 1, Water = 2 };

struct Hit {
    plait_vec2 point;
    float distance;
    plait::Entity32 other;
};

struct Contact {
    std::array<Hit, 2> hits;
    float grid[2][3];
    Shape shape;
    Layers layers;
};

struct Tint {
    float channels[4];
};

struct Light {
    Contact last;
    Tint tint;
    Shape shape;
};

struct Tagged {
    virtual ~Tagged() = default;
    int tag = 7;
};

struct Asset {
    std::string name = "grass";
};

// Its declared base is not at its start.
struct Texture : Tagged, Asset {
    int width = 16;

    void grow(int factor) {
        width *= factor;
    }
};

struct Sound {};

} // namespace

template <>
struct plait::Type<Tint> : plait::SameLayout<Tint, plait_color> {};

static plait::Runtime new_cpp_runtime() {
    plait::Runtime runtime;
    runtime.on_error([](const plait::Error &error) { fail(__FILE__, __LINE__, error.text().c_str()); });
    runtime.on_log([](plait_log_level level, const char *line) { record_output(level, line, nullptr); });
    return runtime;
}

static bool has(const plait::Result<> &result, const char *text) {
    return !result && result.error().message.find(text) != std::string::npos;
}

static void declare_structs(plait::Runtime &runtime) {
    using plait::field;
    runtime.enumeration<Shape>("Shape", {{"Box", Shape::Box}, {"Ball", Shape::Ball}});
    runtime.flags<Layers>("Layers", {{"Ground", Ground}, {"Water", Water}});
    runtime.structure<Hit>("Hit", field("Point", &Hit::point), field("Distance", &Hit::distance),
                           field("Other", &Hit::other));
    runtime.structure<Contact>("Contact", field("Hits", &Contact::hits), field("Grid", &Contact::grid),
                               field("Kind", &Contact::shape), field("Mask", &Contact::layers));
}

CASE(declarations_follow_the_types) {
    plait::Runtime runtime = new_cpp_runtime();
    Light light{};
    declare_structs(runtime);
    runtime.object_class<Asset>("Asset");
    runtime.object_class<Texture, Asset>("Texture");
    runtime.bind("Old(a, b, c)", [](float, std::vector<int>, std::optional<int>) {});
    runtime.bind("Cast(hits)", [](const std::vector<Hit> &) { return std::optional<Hit>(); });

    runtime.use_exact_types();
    runtime.bind("New(a, b, c, d)",
                 [](float, std::vector<short>, std::optional<double>, uint32_t) { return 1; });
    runtime.bind("overload New(tint)", [](Tint tint) { return tint; });
    runtime.bind("Load(path)", [](std::string, plait::Promise<std::shared_ptr<Texture>>) {});
    runtime.bind("Upload(hits)", [](plait::Buffer<const Hit>, plait::Promise<>) {});
    runtime.bind("Texture:Copy(other)", [](Asset &, const Texture *) { return std::shared_ptr<Texture>(); });
    runtime.property("static Time.Scale", [] { return 1.0f; }, [](float) {});
    runtime.event<plait::Entity, Hit>("Touched(who, where)");
    runtime.attribute("Slider(f32 step)");
    runtime.component(
        "Light", [&](plait::Entity) { return &light; }, plait::field("Last", &Light::last),
        plait::field("Tint", &Light::tint), plait::field("Kind", &Light::shape));
    runtime.component_lister("Light", [] { return std::vector<plait_entity>{1}; });

    CHECK(has(runtime.bind("Play", [](Sound &) {}), "not_declared"));
    CHECK(has(runtime.bind("Asset:Grow", &Texture::grow), "its entity or its object"));
    CHECK(has(runtime.property("Asset.Width", &Texture::width), "must be its object"));

    runtime.save_declarations(path_of("engine.api"));
    const std::string saved = read_file(path_of("engine.api"), nullptr);
    CHECK(saved == "plait declarations 2\n"
                   "enum Shape(Box = 0, Ball = 1)\n"
                   "flags Layers(Ground = 1, Water = 2)\n"
                   "struct Hit(vec2 Point, f32 Distance, entity32 Other)\n"
                   "struct Contact(Hit[2] Hits, f32[2][3] Grid, Shape:u8 Kind, Layers:u16 Mask)\n"
                   "class Asset\n"
                   "class Texture: Asset\n"
                   "function Texture:Copy(Texture other) -> Texture?\n"
                   "component Light(Contact Last, color Tint, Shape:u8 Kind)\n"
                   "listable Light\n"
                   "function Old(float a, list b, any c)\n"
                   "function Cast(list<Hit> hits) -> Hit?\n"
                   "function New(f32 a, list<i32> b, float? c, int d) -> i32\n"
                   "function overload New(color tint) -> color\n"
                   "function Load(string path) -> pending<Texture?>\n"
                   "function Upload(buffer<Hit> hits) -> pending\n"
                   "property static Time.Scale: f32\n"
                   "event Touched(entity who, Hit where)\n"
                   "attribute Slider(f32 step)\n");
}

CASE(structs_pass_through_phases_and_events) {
    plait::Runtime runtime = new_cpp_runtime();
    declare_structs(runtime);
    runtime.event<Hit, int>("Touched(where, times)");
    runtime.bind("Brighten(tint)", [](Tint tint) { return Tint{{tint.channels[0] * 2, 0, 0, 1}}; });
    runtime.bind("Who", [&] { return runtime.caller().entity; });
    runtime.load_source("Body.lua", R"(
        local Body = { total = 0 }
        function Body:OnHit(hit, times)
          self.total = self.total + hit.Distance * times
          hit.Other = Who()
          plait.emit(Touched, hit, times)
        end
        function Body:Farthest(contact)
          return contact.Hits[2], contact.Grid[2][1] + Brighten(Color(3)).R
        end
        return Body)");
    runtime.attach(1, "Body");
    runtime.attach(2, "Body");

    std::vector<uint32_t> touched;
    const auto subscription =
        *runtime.subscribe("Touched", [&](const Hit &hit) { touched.push_back(hit.other.id); });
    const Hit near{{}, 1, {}}, far{{}, 10, {}};
    runtime.run_batch("OnHit", std::vector<plait_entity>{2, 1}, std::vector{near, far}, std::vector{2, 3});
    runtime.unsubscribe(subscription);
    runtime.set_enabled(2, nullptr, false);
    runtime.run_phase("OnHit", near, 100);
    CHECK((touched == std::vector<uint32_t>{2, 1}));
    CHECK(*runtime.get_field<int>(1, "Body", "total") == 130 &&
          *runtime.evaluate<int>(2, "Body", "total") == 2);
    CHECK(*runtime.instance_state(2) == PLAIT_INSTANCE_SWITCHED_OFF);
    CHECK(has(runtime.run_batch("OnHit", std::vector<plait_entity>{1}, std::vector{1, 2}), "each entity"));

    const Contact contact{{near, far}, {{}, {4}}, Shape::Ball, Water};
    const plait::Method farthest = *runtime.resolve_method("Farthest");
    const auto [hit, number] = *runtime.call_method<std::tuple<Hit, int>>(1, farthest, contact);
    CHECK(hit.distance == 10 && number == 10);
    CHECK(has(runtime.call_method<Contact>(1, farthest, contact), "does not fit"));

    const std::string prefab = *runtime.save_entities(std::vector<plait_entity>{1, 2});
    CHECK(runtime.list_saved_entities(prefab)->size() == 2);
    runtime.restore_entities(std::vector<plait::Entity>{{5}, {6}}, prefab);
    CHECK(*runtime.get_field<int>(5, "Body", "total") == 130);
}

CASE(shared_pointers_live_while_scripts_hold_them) {
    plait::Runtime runtime = new_cpp_runtime();
    std::weak_ptr<Texture> loaded;
    std::shared_ptr<Asset> kept;
    std::thread loader;
    Texture lent;
    std::vector<float> heights = {1, 2};

    runtime.object_class<Asset>("Asset");
    runtime.object_class<Texture, Asset>("Texture");
    runtime.property("Asset.Name", &Asset::name);
    runtime.property("Texture.Width", &Texture::width);
    runtime.bind("Texture:Grow(factor)", &Texture::grow);
    runtime.bind("Keep(asset)", [&](std::shared_ptr<Asset> asset) { kept = asset; });
    runtime.bind("Lend", [&] { return &lent; });
    runtime.bind("Heights", [&] { return plait::Buffer<float>{heights.data(), heights.size()}; });
    runtime.bind("Count(heights)", [](plait::Buffer<float> buffer) { return buffer.size; });
    runtime.bind("Forget", [](plait::Promise<int>) {});
    runtime.bind("Load", [&](plait::Promise<std::shared_ptr<Texture>> promise) {
        const auto texture = std::make_shared<Texture>();
        loaded = texture;
        loader =
            std::thread([texture, promise = std::move(promise)]() mutable { promise.complete(texture); });
    });
    runtime.load_source("Painter.lua", R"(
        local Painter = {}
        function Painter:OnCreate()
          local pending = Load()
          plait.start(function()
            self.texture = plait.wait_for(pending)
            self.texture:Grow(2)
            self.texture.Name = self.texture.Name .. self.texture.Width
            print(pcall(plait.wait_for, Forget()))
          end)
          self.lent, self.heights = Lend(), Heights()
          self.heights[2] = Count(self.heights) + 5
        end
        return Painter)");
    runtime.attach(1, "Painter");
    runtime.run_phase("OnNothing");
    loader.join();
    runtime.update(DT, 1000000);
    CHECK(loaded.lock()->name == "grass32" && loaded.lock()->tag == 7 && heights[1] == 7);
    CHECK(strstr(output, "false") && strstr(output, "Forget: the engine has dropped it"));

    CHECK(*runtime.get_field<std::shared_ptr<Texture>>(1, "Painter", "texture") == loaded.lock());
    CHECK(*runtime.get_field<Asset *>(1, "Painter", "lent") == &lent);
    CHECK(has(runtime.get_field<Texture *>(1, "Painter", "heights"), "does not fit"));
    runtime.withdraw(&lent);
    runtime.withdraw(heights.data());
    CHECK(has(runtime.evaluate(1, "Painter", "lent.Width"), "destroyed this Texture"));
    CHECK(has(runtime.evaluate(1, "Painter", "heights[1]"), "withdrawn"));

    runtime.evaluate(1, "Painter", "Keep(texture)");
    runtime.detach(1);
    runtime.collect();
    runtime.collect();
    CHECK(kept->name == "grass32" && kept.use_count() == 1);
    kept = nullptr;
    CHECK(loaded.expired());
}
