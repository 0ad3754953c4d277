#include "scene.hpp"

#include <fstream>
#include <sstream>

/// An allocator that counts into `bytes`, as an engine's would for its memory budgets.
static plait_config counted_in(size_t &bytes) {
    plait_config config{};
    config.size = sizeof config;
    config.user = &bytes;
    config.allocate = [](size_t size, size_t alignment, void *total) {
        void *block = operator new(size, std::align_val_t(alignment), std::nothrow);
        if (block) *static_cast<size_t *>(total) += size;
        return block;
    };
    config.deallocate = [](void *block, size_t size, size_t alignment, void *total) {
        *static_cast<size_t *>(total) -= size;
        operator delete(block, std::align_val_t(alignment));
    };
    return config;
}

Scene::Scene(std::filesystem::path folder, bool is_unattended)
    : project(std::move(folder)), assets(project / "textures"), scripts(counted_in(script_bytes)) {
    scripts.use_exact_types();
    declare_types();
    declare_scene();
    declare_physics();
    declare_looks();
    declare_game(is_unattended);
    declare_object_keys();
}

void Scene::play(float dt) {
    constexpr float LONGEST_CATCH_UP = 0.25f;
    delta_time_ = dt * time_scale;
    unsimulated_time_ = std::min(unsimulated_time_ + delta_time_, LONGEST_CATCH_UP);
    for (; unsimulated_time_ >= STEP; unsimulated_time_ -= STEP) {
        scripts.run_phase("OnFixedUpdate", STEP);
        const Contacts begun = physics.step(STEP);
        scripts.run_batch("OnContact", begun.entities, begun.contacts);
    }
    scripts.update(dt);
    scripts.run_phase("OnLateUpdate");
}

void Scene::draw(const std::vector<plait::Entity> &selection) {
    overlay = {};
    scripts.run_phase("OnDraw");
    for (const plait::Entity entity : selection)
        scripts.run_phase_on(entity, "OnDrawSelected");
}

plait::Entity Scene::create(plait_vec2 origin) {
    entities[next_id_].origin = origin;
    return {next_id_++};
}

Parts *Scene::find(plait::Entity entity) {
    const auto found = entities.find(entity.id);
    return found == entities.end() ? nullptr : &found->second;
}

/// The exception becomes an error in the script that has called.
Parts &Scene::parts_of(plait::Entity entity) {
    if (Parts *parts = find(entity)) return *parts;
    throw std::invalid_argument("the scene has no such entity");
}

plait::Result<plait::Entity> Scene::spawn(const std::string &script, plait_vec2 origin) {
    const plait::Entity entity = create(origin);
    plait::Result<> attached = scripts.attach(entity, script);
    if (attached) return entity;
    destroy(entity);
    return attached;
}

void Scene::destroy(plait::Entity entity) {
    scripts.detach(entity); // First, so that OnDestroy still finds the components.
    if (const Parts *parts = find(entity)) scripts.withdraw(parts->surface.data());
    physics.remove(entity);
    entities.erase(entity.id);
}

plait::Result<std::vector<plait::Entity>> Scene::instantiate(const std::string &json, plait_vec2 origin) {
    auto saved = scripts.list_saved_entities(json);
    if (!saved) return saved;
    std::vector<plait::Entity> members;
    while (members.size() < saved->size())
        members.push_back(create(origin));

    plait::Result<> restored = scripts.restore_entities(members, json);
    if (restored) return members;
    for (const plait::Entity member : members)
        destroy(member);
    return restored;
}

std::filesystem::path Scene::prefab_file(const std::string &name) const {
    return project / "prefabs" / (name + ".json");
}

plait::Result<std::vector<plait::Entity>> Scene::spawn_prefab(const std::string &name, plait_vec2 origin) {
    std::ifstream file(prefab_file(name), std::ios::binary);
    if (!file) return plait::fail("cannot read " + prefab_file(name).string());
    std::ostringstream json;
    json << file.rdbuf();
    return instantiate(json.str(), origin);
}

plait::Result<> Scene::save_prefab(const std::string &name, const std::vector<plait::Entity> &members) {
    const auto json = scripts.save_entities(members);
    if (!json) return json.error();
    std::ofstream file(prefab_file(name), std::ios::binary);
    file << *json << std::flush;
    if (!file) return plait::fail("cannot write " + prefab_file(name).string());
    return {};
}
