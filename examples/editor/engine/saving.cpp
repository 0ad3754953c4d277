// A whole game as bytes: the engine's own entities, and then Plait's saved world.
//
// Plait's part opens on any machine and in any later release. To keep this file short, the engine's part is
// its structs as they lie in memory.
#include <cstring>

#include "scene.hpp"

namespace {

constexpr uint64_t SAVE_VERSION = 1;

struct SaveWriter {
    std::string bytes;

    template <class T>
    void plain(const T &value) {
        bytes.append(reinterpret_cast<const char *>(&value), sizeof value);
    }

    template <class Items>
    void list(const Items &items) {
        plain<uint64_t>(items.size());
        for (const auto &item : items)
            plain(item);
    }
};

struct SaveReader {
    std::string_view rest;

    template <class T>
    T plain() {
        if (rest.size() < sizeof(T)) throw std::invalid_argument("the saved game is cut short");
        T value;
        std::memcpy(&value, rest.data(), sizeof value);
        rest.remove_prefix(sizeof value);
        return value;
    }

    template <class Items>
    Items list() {
        Items items;
        for (auto left = plain<uint64_t>(); left > 0; left--)
            items.push_back(plain<typename Items::value_type>());
        return items;
    }
};

/// FNV-1a, since `std::hash` may differ from one run to the next.
uint64_t key_of_name(const std::string &name) {
    uint64_t hash = 0xcbf29ce484222325;
    for (const unsigned char byte : name)
        hash = (hash ^ byte) * 0x100000001b3;
    return hash;
}

} // namespace

struct Scene::State {
    std::map<plait_entity, Parts> entities;
    std::map<plait_entity, Body> bodies;
    plait_entity next_id;
    plait_mat3 view;
    float time_scale, unsimulated_time;
};

void Scene::declare_object_keys() {
    scripts.object_keys<std::shared_ptr<Texture>>(
        [](const std::shared_ptr<Texture> &texture) { return key_of_name(texture->name); },
        [this](uint64_t key) {
            for (const std::string &name : assets.names()) {
                if (key_of_name(name) == key) return assets.find_or_decode(name);
            }
            return std::shared_ptr<Texture>();
        });

    // A pool's surface is known by its entity.
    scripts.object_keys<plait::Buffer<float>>(
        [this](const plait::Buffer<float> &surface) -> std::optional<uint64_t> {
            for (const auto &[id, parts] : entities) {
                if (parts.surface.data() == surface.data) return id;
            }
            return std::nullopt;
        },
        [this](uint64_t id) {
            std::vector<float> &surface = parts_of({id}).surface;
            return plait::Buffer<float>{surface.data(), surface.size()};
        });
}

plait::Result<std::string> Scene::save_game() {
    const plait::Result<std::string> world = scripts.save_world();
    if (!world) return world.error();

    SaveWriter out;
    out.plain(SAVE_VERSION);
    out.plain(next_id_);
    out.plain(view);
    out.plain(time_scale);
    out.plain(unsimulated_time_);
    out.plain<uint64_t>(entities.size());
    for (const auto &[id, parts] : entities) {
        const Body *body = physics.find({id});
        out.plain(id);
        out.plain(parts.origin);
        out.plain(parts.sprite);
        out.list(parts.texture ? parts.texture->name : "");
        out.list(parts.surface);
        out.list(body ? std::vector{*body} : std::vector<Body>());
    }
    return out.bytes + *world;
}

/// Leaves the saved world in `bytes`.
Scene::State Scene::read_state(std::string_view &bytes) {
    SaveReader in{bytes};
    if (in.plain<uint64_t>() != SAVE_VERSION) throw std::invalid_argument("this is not a saved game");

    State state;
    state.next_id = in.plain<plait_entity>();
    state.view = in.plain<plait_mat3>();
    state.time_scale = in.plain<float>();
    state.unsimulated_time = in.plain<float>();
    for (auto left = in.plain<uint64_t>(); left > 0; left--) {
        const auto id = in.plain<plait_entity>();
        Parts &parts = state.entities[id];
        parts.origin = in.plain<plait_vec2>();
        parts.sprite = in.plain<Sprite>();
        if (const auto texture = in.list<std::string>(); !texture.empty())
            parts.texture = assets.find_or_decode(texture);
        parts.surface = in.list<std::vector<float>>();
        for (const Body &body : in.list<std::vector<Body>>()) {
            Physics::check(body);
            state.bodies[id] = body;
        }
    }
    bytes = in.rest;
    return state;
}

void Scene::swap_state(State &state) {
    std::swap(entities, state.entities);
    std::swap(next_id_, state.next_id);
    std::swap(view, state.view);
    std::swap(time_scale, state.time_scale);
    std::swap(unsimulated_time_, state.unsimulated_time);
    state.bodies = physics.replace_all(state.bodies);
}

plait::Result<> Scene::load_game(std::string_view bytes) {
    State other;
    try {
        other = read_state(bytes);
    } catch (const std::invalid_argument &cause) {
        return plait::Error(PLAIT_ERR_ARGUMENT, cause.what());
    }

    // The engine's part goes in first, since the hooks and OnRestore use it.
    swap_state(other);
    plait::Result<> loaded = scripts.load_world(bytes);
    if (!loaded) swap_state(other);

    for (const auto &[id, parts] : other.entities)
        scripts.withdraw(parts.surface.data());
    return loaded;
}
