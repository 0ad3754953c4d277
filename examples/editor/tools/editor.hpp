// The editor's windows around a scene: a toolbar, the entities, the game, the inspector and the console.
#pragma once

#include "../engine/scene.hpp"
#include "console.hpp"
#include "screen.hpp"

class Editor {
public:
    /// Save and Load use `save_file`.
    Editor(Scene &scene, Screen &screen, Console &console, std::filesystem::path save_file);

    /// Does what the toolbar's button of this name does. False if there is none.
    bool press(const std::string &button);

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
    plait::Result<> play();
    plait::Result<> stop();
    plait::Result<> save();
    plait::Result<> load();
    void report(const plait::Result<> &result);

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
    const std::filesystem::path save_file_;
    /// The game as it was when Play was pressed. There is none while it is stopped.
    std::optional<std::string> before_play_;
    bool goes_on_after_faults_ = false;
    int inspected_count_ = 0;
};
