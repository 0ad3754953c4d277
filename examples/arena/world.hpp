// The engine's side of the arena: its components, what scripts may do with them, and its one system.
#pragma once

#include <SDL.h>

#include <cmath>
#include <entt/entity/registry.hpp>
#include <plait.hpp>

constexpr int WIDTH = 960, HEIGHT = 600;

enum class Team { Player, Shot, Enemy };

struct Body {
    plait_vec2 position, velocity;
    float radius;
    Team team;
};

struct Sprite {
    plait_vec3 color;
};

/// Teaches Plait that EnTT's ids are entities, so that bound functions can take and give them.
template <>
struct plait::Type<entt::entity> {
    using As = plait::Entity;

    static As to_script(entt::entity entity) {
        return entity == entt::null ? As{} : As{entt::to_integral(entity)};
    }

    static entt::entity from_script(As entity) {
        return static_cast<entt::entity>(entity.id);
    }
};

struct World {
    entt::registry registry;
    std::string status;
    plait::Runtime scripts; // Last, so that OnDestroy runs while the rest is whole.

    /// Declares all that scripts may use. A declaration that fails is reported on standard error.
    explicit World(bool unattended) {
        scripts.enumeration<Team>("Team",
                                  {{"Player", Team::Player}, {"Shot", Team::Shot}, {"Enemy", Team::Enemy}});
        scripts.enumeration<SDL_Scancode>("Key", {{"Left", SDL_SCANCODE_LEFT},
                                                  {"Right", SDL_SCANCODE_RIGHT},
                                                  {"Up", SDL_SCANCODE_UP},
                                                  {"Down", SDL_SCANCODE_DOWN}});
        scripts.constant("Game.Size", plait_vec2{WIDTH, HEIGHT});
        scripts.constant("Game.Unattended", unattended);

        scripts.component(
            "Body", [this](entt::entity entity) { return registry.try_get<Body>(entity); },
            plait::field("Position", &Body::position), plait::field("Velocity", &Body::velocity),
            plait::field("Radius", &Body::radius), plait::read_only("Team", &Body::team));
        scripts.component(
            "Sprite", [this](entt::entity entity) { return registry.try_get<Sprite>(entity); },
            plait::field("Color", &Sprite::color));

        scripts.bind("Game.Spawn(script, team, position)", &World::spawn, this);
        scripts.bind("Game.Destroy(target)", &World::destroy, this);
        scripts.bind("Game.Nearest(team, position)", &World::nearest, this);
        scripts.bind("Game.ShowStatus(text)", [this](std::string text) { status = text; });
        scripts.bind("Input.IsDown(key)",
                     [](SDL_Scancode key) { return SDL_GetKeyboardState(nullptr)[key] != 0; });
        scripts.doc("Game.Nearest", "The team's entity that is closest to the position, if it has any.");
    }

    plait::Result<entt::entity> spawn(const std::string &script, Team team, plait_vec2 position) {
        const entt::entity entity = registry.create();
        registry.emplace<Body>(entity, position, plait_vec2{0, 0}, 4.0f, team);
        registry.emplace<Sprite>(entity, plait_vec3{1, 1, 1});

        plait::Result<> attached = scripts.attach(entity, script);
        if (attached) return entity;

        // The failure becomes an error in the script that called Game.Spawn.
        registry.destroy(entity);
        return attached;
    }

    void destroy(entt::entity entity) {
        scripts.detach(entity); // First, so that OnDestroy still finds the components.
        if (registry.valid(entity)) registry.destroy(entity);
    }

    entt::entity nearest(Team team, plait_vec2 position) {
        entt::entity closest = entt::null;
        float least = INFINITY;
        for (auto [entity, body] : registry.view<Body>().each()) {
            if (body.team != team) continue;
            const float gap = distance(body.position, position);
            // A tie goes to the lower id, so that the answer does not depend on the order of storage.
            if (gap < least || (gap == least && entity < closest)) {
                closest = entity;
                least = gap;
            }
        }
        return closest;
    }

    void update(float dt, uint32_t task_budget_us) {
        for (auto [entity, body] : registry.view<Body>().each()) {
            body.position.x += body.velocity.x * dt;
            body.position.y += body.velocity.y * dt;
            if (body.team != Team::Enemy) report_touches(entity, body);
        }
        scripts.update(dt, task_budget_us);
    }

    /// Sends OnTouch to the entity for each enemy that it overlaps. Scripts get the messages in their update.
    void report_touches(entt::entity entity, const Body &body) {
        for (auto [other, enemy] : registry.view<Body>().each()) {
            if (enemy.team != Team::Enemy) continue;
            const bool touches = distance(body.position, enemy.position) < body.radius + enemy.radius;
            if (touches) scripts.send(entity, "OnTouch", other);
        }
    }

    static float distance(plait_vec2 a, plait_vec2 b) {
        return std::hypot(a.x - b.x, a.y - b.y);
    }
};
