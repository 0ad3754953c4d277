#include "physics.hpp"

#include <cmath>

namespace {

constexpr float GRAVITY = -30;
constexpr int VELOCITY_ITERATIONS = 8, POSITION_ITERATIONS = 3;

b2Vec2 to_box2d(plait_vec2 vector) {
    return {vector.x, vector.y};
}

plait_vec2 from_box2d(b2Vec2 vector) {
    return {vector.x, vector.y};
}

/// Scripts can write any float, and Box2D would assert on NaN or an enormous one.
bool is_sane(plait_vec2 vector) {
    constexpr float FARTHEST = 1e5f;
    return std::abs(vector.x) < FARTHEST && std::abs(vector.y) < FARTHEST;
}

b2BodyType type_of(Motion motion) {
    if (motion == Motion::Free) return b2_dynamicBody;
    return motion == Motion::Scripted ? b2_kinematicBody : b2_staticBody;
}

Hit hit_on(b2Fixture *fixture, b2Vec2 point, b2Vec2 normal) {
    const auto entity = static_cast<uint32_t>(fixture->GetBody()->GetUserData().pointer);
    const auto layer = static_cast<Layers>(fixture->GetFilterData().categoryBits);
    return {{entity}, layer, from_box2d(point), from_box2d(normal)};
}

struct NearestHit : b2RayCastCallback {
    Layers layers;
    plait::Entity ignored;
    std::optional<Hit> found;

    NearestHit(Layers wanted, plait::Entity unwanted) : layers(wanted), ignored(unwanted) {}

    float ReportFixture(b2Fixture *fixture, const b2Vec2 &point, const b2Vec2 &normal, float part) override {
        constexpr float PASS_THROUGH = -1;
        const Hit hit = hit_on(fixture, point, normal);
        if (!(hit.layer & layers) || hit.other.id == ignored.id) return PASS_THROUGH;
        found = hit;
        return part;
    }
};

} // namespace

Physics::Physics() : world_({0, GRAVITY}) {
    world_.SetContactListener(this);
    world_.SetAllowSleeping(false);
}

void Physics::check(const Body &body) {
    const float thinnest = 4 * b2_linearSlop;
    if (!is_sane(body.position)) throw std::invalid_argument("the position is out of this world");
    if (!is_sane(body.size) || body.size.x < thinnest || body.size.y < thinnest)
        throw std::invalid_argument("a body cannot have this size");
}

void Physics::add(plait::Entity entity, const Body &body) {
    check(body);
    remove(entity);

    b2BodyDef definition;
    definition.type = type_of(body.motion);
    definition.position = to_box2d(body.position);
    definition.fixedRotation = true;
    definition.userData.pointer = entity.id;
    b2Body *simulated = world_.CreateBody(&definition);

    b2PolygonShape box;
    box.SetAsBox(body.size.x / 2, body.size.y / 2);
    b2FixtureDef fixture;
    fixture.shape = &box;
    fixture.density = 1;
    fixture.friction = 0;
    fixture.isSensor = body.layer == Pickup;
    fixture.filter.categoryBits = body.layer;
    simulated->CreateFixture(&fixture);
    entries_[entity.id] = {body, simulated};
}

void Physics::remove(plait::Entity entity) {
    const auto found = entries_.find(entity.id);
    if (found == entries_.end()) return;
    world_.DestroyBody(found->second.simulated);
    entries_.erase(found);
}

Body *Physics::find(plait::Entity entity) {
    const auto found = entries_.find(entity.id);
    return found == entries_.end() ? nullptr : &found->second.body;
}

std::vector<plait::Entity> Physics::entities() const {
    std::vector<plait::Entity> all;
    for (const auto &[id, entry] : entries_)
        all.push_back({id});
    return all;
}

std::map<plait_entity, Body> Physics::replace_all(const std::map<plait_entity, Body> &bodies) {
    std::map<plait_entity, Body> old;
    for (const plait::Entity entity : entities()) {
        old[entity.id] = *find(entity);
        remove(entity);
    }
    for (const auto &[id, body] : bodies)
        add({id}, body);
    return old;
}

Contacts Physics::step(float dt) {
    for (const auto &[id, entry] : entries_) {
        const auto &[body, simulated] = entry;
        const bool has_moved = to_box2d(body.position) != simulated->GetPosition();
        if (has_moved && is_sane(body.position)) simulated->SetTransform(to_box2d(body.position), 0);
        if (is_sane(body.velocity)) simulated->SetLinearVelocity(to_box2d(body.velocity));
    }

    world_.Step(dt, VELOCITY_ITERATIONS, POSITION_ITERATIONS);

    for (auto &[id, entry] : entries_) {
        entry.body.position = from_box2d(entry.simulated->GetPosition());
        entry.body.velocity = from_box2d(entry.simulated->GetLinearVelocity());
    }
    return std::exchange(begun_, {});
}

// Box2D's world is locked in here, and scripts may destroy bodies, so they hear of it after the step.
void Physics::BeginContact(b2Contact *contact) {
    b2Fixture *a = contact->GetFixtureA(), *b = contact->GetFixtureB();
    // A sensor's contact has no points, and Box2D then leaves these as they are.
    b2WorldManifold manifold;
    manifold.normal = b2Vec2_zero;
    manifold.points[0] = a->GetBody()->GetPosition();
    contact->GetWorldManifold(&manifold);

    const b2Vec2 closing = a->GetBody()->GetLinearVelocity() - b->GetBody()->GetLinearVelocity();
    const float speed = b2Dot(closing, manifold.normal);
    const Hit on_a = hit_on(a, manifold.points[0], manifold.normal);
    const Hit on_b = hit_on(b, manifold.points[0], -manifold.normal);
    begun_.entities.insert(begun_.entities.end(), {{on_a.other.id}, {on_b.other.id}});
    begun_.contacts.insert(begun_.contacts.end(), {{on_b, speed}, {on_a, speed}});
}

std::optional<Hit> Physics::raycast(plait_vec2 from, plait_vec2 way, Layers layers,
                                    plait::Entity ignored) const {
    if (!is_sane(from) || !is_sane(way)) throw std::invalid_argument("the ray is out of this world");
    const b2Vec2 start = to_box2d(from), end = start + to_box2d(way);
    if ((end - start).Length() < b2_linearSlop) return std::nullopt;

    NearestHit nearest(layers, ignored);
    world_.RayCast(&nearest, start, end);
    return nearest.found;
}
