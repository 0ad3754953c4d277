// All that scripts see of the engine, declared once for C#, Lua and Snake. A declaration that fails is
// reported on standard error.
#include "scene.hpp"

using plait::Entity, plait::field, plait::read_only;

void Scene::declare_types() {
    scripts.enumeration<Key>("Key", {{"Left", Key::Left}, {"Right", Key::Right}, {"Jump", Key::Jump}});
    scripts.enumeration<Motion>(
        "Motion", {{"Fixed", Motion::Fixed}, {"Scripted", Motion::Scripted}, {"Free", Motion::Free}});
    scripts.flags<Layers>("Layers",
                          {{"Ground", Ground}, {"Hero", Hero}, {"Enemy", Enemy}, {"Pickup", Pickup}});

    scripts.structure<Hit>("Hit", field("Other", &Hit::other), field("Layer", &Hit::layer),
                           field("Point", &Hit::point), field("Normal", &Hit::normal));
    scripts.structure<Contact>("Contact", field("Hit", &Contact::hit), field("Speed", &Contact::speed));

    scripts.object_class<Asset>("Asset");
    scripts.object_class<Texture, Asset>("Texture");
    scripts.property("Asset.Name", [](const Asset &asset) { return asset.name; });
    scripts.property("Texture.Width", [](const Texture &texture) { return texture.width; });
    scripts.property("Texture.Height", [](const Texture &texture) { return texture.height; });
    scripts.bind("Texture:Pixel(x, y)", &Texture::pixel);

    // The inspector shows a string that has this attribute as a list of the project's textures.
    scripts.attribute("TextureName()");
}

void Scene::declare_scene() {
    scripts.bind("Scene.Spawn(script, origin)", &Scene::spawn, this);
    scripts.bind("Scene.SpawnPrefab(name, origin)", &Scene::spawn_prefab, this);
    scripts.bind("Scene.Destroy(target)", &Scene::destroy, this);
    scripts.bind("Scene.Create", [this] { return create({0, 0}); });
    scripts.bind("Scene.Origin(target)", [this](Entity entity) { return parts_of(entity).origin; });
    scripts.doc("Scene.Origin", "Where the entity was spawned.");
}

void Scene::declare_physics() {
    scripts.component(
        "Body", [this](Entity entity) { return physics.find(entity); }, field("Position", &Body::position),
        field("Velocity", &Body::velocity), read_only("Size", &Body::size),
        read_only("Motion", &Body::motion), read_only("Layer", &Body::layer));
    scripts.component_lister("Body", [this] { return physics.entities(); });

    scripts.bind("Physics.AddBody(target, position, size, motion, layer)",
                 [this](Entity entity, plait_vec2 position, plait_vec2 size, Motion motion, Layers layer) {
                     parts_of(entity);
                     physics.add(entity, {position, {0, 0}, size, motion, layer});
                 });

    const auto raycast = [this](plait_vec2 from, plait_vec2 way, Layers layers) {
        return physics.raycast(from, way, layers, scripts.caller().entity);
    };
    scripts.bind("Physics.Raycast(from, way, layers)", raycast);
    scripts.bind("overload Physics.Raycast(from, way)",
                 [raycast](plait_vec2 from, plait_vec2 way) { return raycast(from, way, Ground); });
    scripts.doc("Physics.Raycast", "The first body on the way, other than the calling script's own.");
}

void Scene::declare_looks() {
    scripts.component(
        "Sprite",
        [this](Entity entity) {
            Parts *parts = find(entity);
            return parts ? &parts->sprite : nullptr;
        },
        field("Tint", &Sprite::tint), field("Window", &Sprite::window));
    scripts.property(
        "Sprite.Texture", [this](Entity entity) { return parts_of(entity).texture; },
        [this](Entity entity, std::shared_ptr<Texture> texture) { parts_of(entity).texture = texture; });

    scripts.bind("Sprite:AddSurface(points)", [this](Entity entity, uint8_t points) {
        std::vector<float> &surface = parts_of(entity).surface;
        scripts.withdraw(surface.data());
        surface.assign(points, 0);
        return plait::Buffer<float>{surface.data(), surface.size()};
    });
    scripts.doc("Sprite:AddSurface", "Draws the body as a pool, and gives the heights of its surface.");

    scripts.bind("Assets.LoadTexture(name)",
                 [this](std::string name, plait::Promise<std::shared_ptr<Texture>> promise) {
                     assets.load(std::move(name), std::move(promise));
                 });

    scripts.property(
        "static View.Matrix", [this] { return view; }, [this](plait_mat3 matrix) { view = matrix; });
    scripts.bind("Draw.Text(text, pixel, color)", [this](std::string text, plait_vec2 at, plait_color color) {
        overlay.texts.push_back({std::move(text), at, color});
    });
    scripts.bind("Draw.Line(points, color)", [this](std::vector<plait_vec2> points, plait_color color) {
        overlay.lines.push_back({std::move(points), color});
    });
}

void Scene::declare_game(bool is_unattended) {
    scripts.constant("Game.Unattended", is_unattended);
    scripts.event<Entity, int>("Game.Scored(who, points)");
    scripts.event<>("Game.Finished");
    scripts.bind("Input.IsDown(key)", [this](Key key) { return keys_down[key]; });

    scripts.property("static Time.DeltaTime", [this] { return delta_time_; });
    scripts.property(
        "static Time.Scale", [this] { return time_scale; },
        [this](float scale) {
            plait::Result<> set = scripts.set_time_scale(scale);
            if (set) time_scale = scale;
            return set;
        });
}
