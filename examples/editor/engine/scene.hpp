// The entities of a game, and its frame. What scripts see of it is in declarations.cpp.
#pragma once

#include "assets.hpp"
#include "physics.hpp"

/// What an entity has beside its body and its scripts.
struct Parts {
    /// Where it was spawned.
    plait_vec2 origin;
    Sprite sprite;
    std::shared_ptr<Texture> texture;
    /// The heights of a pool's surface, from left to right. A script writes them in place.
    std::vector<float> surface;
};

/// What scripts have asked to be drawn in this frame.
struct Overlay {
    struct Text {
        std::string text;
        plait_vec2 pixel;
        plait_color color;
    };

    struct Line {
        std::vector<plait_vec2> points;
        plait_color color;
    };

    std::vector<Text> texts;
    std::vector<Line> lines;
};

enum class Key { Left, Right, Jump };

class Scene {
public:
    static constexpr float STEP = 1.0f / 120;

    Scene(std::filesystem::path project, bool is_unattended);

    /// Runs the physics in steps of `STEP`, and the scripts' phases around it.
    void play(float dt);
    /// Fills `overlay`. The selected entities may draw more than the others.
    void draw(const std::vector<plait::Entity> &selection);

    plait::Result<plait::Entity> spawn(const std::string &script, plait_vec2 origin);
    void destroy(plait::Entity entity);
    /// Makes new entities from what `save_entities` gave. They refer to each other as the saved ones did.
    plait::Result<std::vector<plait::Entity>> instantiate(const std::string &json, plait_vec2 origin);
    plait::Result<std::vector<plait::Entity>> spawn_prefab(const std::string &name, plait_vec2 origin);
    plait::Result<> save_prefab(const std::string &name, const std::vector<plait::Entity> &members);

    /// The whole game as it stands, tasks and all. Scripts may be edited before it is loaded again.
    plait::Result<std::string> save_game();
    /// After a failure the game is as it was.
    plait::Result<> load_game(std::string_view bytes);

    Parts *find(plait::Entity entity);

    const std::filesystem::path project;
    std::map<plait_entity, Parts> entities;
    Physics physics;
    Assets assets;
    Overlay overlay;
    /// Takes a point of the world to a pixel of the viewport.
    plait_mat3 view = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    std::map<Key, bool> keys_down;
    float time_scale = 1;
    /// What Lua and Snake have taken from the engine's allocator.
    size_t script_bytes = 0;
    plait::Runtime scripts; // After all that OnDestroy may use.

private:
    void declare_types();
    void declare_scene();
    void declare_physics();
    void declare_looks();
    void declare_game(bool is_unattended);
    void declare_object_keys();

    /// All that the engine itself keeps of a game.
    struct State;
    State read_state(std::string_view &bytes);
    void swap_state(State &state);

    plait::Entity create(plait_vec2 origin);
    Parts &parts_of(plait::Entity entity);
    std::filesystem::path prefab_file(const std::string &name) const;

    plait_entity next_id_ = 1;
    float delta_time_ = 0, unsimulated_time_ = 0;
};
