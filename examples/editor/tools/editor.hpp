// The editor's windows around a scene: a toolbar, the entities, the game, the inspector and the console.
#pragma once

#include "../engine/scene.hpp"
#include "console.hpp"
#include "screen.hpp"

class Editor {
public:
    Editor(Scene &scene, Screen &screen, Console &console);

    /// Plays a frame, or only takes in edits while the game is stopped.
    void advance(float dt);
    void draw();

    /// Selects the first entity that has the script. False if there is none.
    bool select(const std::string &script);
    /// Runs code on the selected entity, as the console's prompt does.
    void run(const std::string &code);

    /// How many values the inspector showed in the last frame.
    int inspected_count() const {
        return inspected_count_;
    }

private:
    void draw_toolbar();
    void draw_entities();
    void draw_prefab_buttons();
    void click(plait::Entity entity);
    plait::Entity selected() const;
    /// The entity's first script, or "".
    std::string script_of(plait::Entity entity);

    Scene &scene_;
    Screen &screen_;
    Console &console_;
    std::vector<plait::Entity> selection_;
    std::string prefab_name_ = "gate";
    bool is_playing_ = true, goes_on_after_faults_ = false;
    int inspected_count_ = 0;
};
