// Box2D behind the `Body` component.
#pragma once

#include <box2d/box2d.h>

#include <map>

#include "components.hpp"

/// The contacts that began in one step, as `run_batch` takes them. Each is listed for both of its entities.
struct Contacts {
    std::vector<plait::Entity> entities;
    std::vector<Contact> contacts;
};

class Physics : private b2ContactListener {
public:
    Physics();

    /// Throws unless Box2D can simulate the body.
    static void check(const Body &body);

    /// Replaces any body that the entity has.
    void add(plait::Entity entity, const Body &body);
    void remove(plait::Entity entity);
    Body *find(plait::Entity entity);
    std::vector<plait::Entity> entities() const;
    /// Returns the bodies that there were. New ones that touch begin their contact in the next step.
    std::map<plait_entity, Body> replace_all(const std::map<plait_entity, Body> &bodies);

    /// Takes in what scripts have written to the bodies, moves them, and writes the results back.
    Contacts step(float dt);

    /// The first body in `layers` on the way, other than that of `ignored`.
    std::optional<Hit> raycast(plait_vec2 from, plait_vec2 way, Layers layers, plait::Entity ignored) const;

private:
    struct Entry {
        Body body;
        b2Body *simulated;
    };

    void BeginContact(b2Contact *contact) override;

    b2World world_;
    std::map<plait_entity, Entry> entries_;
    Contacts begun_;
};
