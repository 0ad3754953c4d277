// The last few seconds of the game, to rewind through.
#pragma once

#include <vector>

#include "world.hpp"

class History {
public:
    /// So a rewind goes at twice the game's speed.
    static constexpr int FRAMES_PER_MOMENT = 2;

    /// Remembers the game as it is now, in the place of the oldest moment.
    void record(World &world, int frame) {
        Moment &moment = moments[next];
        if (!world.scripts.take_snapshot(moment.scripts)) return;
        moment.frame = frame;
        moment.status = world.status;
        moment.things.clear();
        for (auto [entity, body, sprite] : world.registry.view<Body, Sprite>().each())
            moment.things.push_back({entity, body, sprite});

        next = (next + 1) % MOMENTS;
        count = std::min(count + 1, MOMENTS);
    }

    /// Goes back to the latest moment and forgets it. With none left, the game stays as it is.
    void rewind(World &world, int &frame) {
        if (count == 0) return;
        next = (next + MOMENTS - 1) % MOMENTS;
        count--;

        const Moment &moment = moments[next];
        if (!world.scripts.restore_snapshot(moment.scripts)) {
            // A script has been edited since, and the older moments are no better.
            count = 0;
            return;
        }
        frame = moment.frame;
        world.status = moment.status;

        // Plait has restored what scripts own. The components are the engine's to restore.
        const auto present = world.registry.view<Body>();
        world.registry.destroy(present.begin(), present.end());
        for (const Thing &thing : moment.things) {
            const entt::entity entity = world.registry.create(thing.entity);
            world.registry.emplace<Body>(entity, thing.body);
            world.registry.emplace<Sprite>(entity, thing.sprite);
        }
    }

private:
    static constexpr size_t MOMENTS = 150;

    struct Thing {
        entt::entity entity;
        Body body;
        Sprite sprite;
    };

    struct Moment {
        int frame = 0;
        plait::Snapshot scripts;
        std::vector<Thing> things;
        std::string status;
    };

    std::vector<Moment> moments = std::vector<Moment>(MOMENTS);
    /// Where the next moment goes, and how many of those before it can be restored.
    size_t next = 0, count = 0;
};
