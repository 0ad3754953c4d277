// The header alone, under the warnings that strict engines turn on. Linked beside a second file that includes
// it, which finds a missing `inline`.
#include <plait.hpp>

struct Health {
    int points;
};

struct Sound {};

int use_the_header_strictly(plait::Runtime &runtime, Health *health) {
    runtime.bind("Nothing", [] {});
    runtime.bind("Scale(a, b)",
                 [](float a, short b) { return std::make_tuple(a * b, std::vector<std::string>()); });
    runtime.component(
        "Health", [health](plait::Entity) { return health; }, plait::field("Points", &Health::points));
    runtime.property("Health.Copy", &Health::points);
    runtime.structure<Health>("Vitals", plait::field("Points", &Health::points));
    runtime.object_class<Sound>("Sound");
    runtime.bind("Play",
                 [](Sound &, plait::Buffer<float>, plait::Promise<Health> promise) { promise.complete({}); });
    runtime.subscribe("Ended", [] {});
    runtime.run_batch("OnHit", std::vector<plait::Entity>());
    runtime.emit("Played", std::make_shared<Sound>());
    return runtime.call<int>("Rules.Add", 1, "two", 3.0f).value_or(0);
}
