#include "editor.hpp"

#include <imgui_stdlib.h>

#include <fstream>
#include <sstream>

#include "inspector.hpp"
#include "viewport.hpp"

/// Begins a window at a fixed place, which `ImGui::End` ends.
static void begin_panel(const char *title, ImVec2 corner, ImVec2 size, ImGuiWindowFlags flags = 0) {
    ImGui::SetNextWindowPos(corner);
    ImGui::SetNextWindowSize(size);
    flags |= ImGuiWindowFlags_NoMove | ImGuiWindowFlags_NoResize | ImGuiWindowFlags_NoCollapse;
    ImGui::Begin(title, nullptr, flags);
}

Editor::Editor(Scene &scene, Screen &screen, Console &console, std::filesystem::path save_file)
    : scene_(scene), screen_(screen), console_(console), save_file_(std::move(save_file)) {
    scene.scripts.subscribe("Game.Finished", [&console] { console.print("The hero has reached the flag."); });
}

bool Editor::press(const std::string &button) {
    using Action = plait::Result<> (Editor::*)();
    static const std::map<std::string, Action> actions = {
        {"Play", &Editor::play}, {"Stop", &Editor::stop}, {"Save", &Editor::save}, {"Load", &Editor::load}};
    const auto action = actions.find(button);
    if (action == actions.end()) return false;
    report((this->*action->second)());
    return true;
}

// It keeps a saved world and not a snapshot, since scripts may be edited in play.
plait::Result<> Editor::play() {
    if (before_play_) return {};
    const plait::Result<std::string> game = scene_.save_game();
    if (!game) return game.error();
    before_play_ = *game;
    return {};
}

plait::Result<> Editor::stop() {
    const std::optional<std::string> game = std::exchange(before_play_, std::nullopt);
    return game ? scene_.load_game(*game) : plait::Result<>();
}

plait::Result<> Editor::save() {
    const plait::Result<std::string> game = scene_.save_game();
    if (!game) return game.error();
    std::ofstream file(save_file_, std::ios::binary);
    file << *game << std::flush;
    if (!file) return plait::fail("cannot write " + save_file_.string());
    console_.print("Saved " + save_file_.string());
    return {};
}

plait::Result<> Editor::load() {
    std::ifstream file(save_file_, std::ios::binary);
    if (!file) return plait::fail("cannot read " + save_file_.string());
    std::ostringstream game;
    game << file.rdbuf();
    return scene_.load_game(game.str());
}

void Editor::report(const plait::Result<> &result) {
    if (!result) console_.print(result.error().text());
}

void Editor::advance(float dt) {
    if (!before_play_) {
        scene_.scripts.apply_edits();
        return;
    }
    const ImGuiIO &io = ImGui::GetIO();
    const auto is_down = [&](SDL_Scancode key) { return io.KeysDown[key] && !io.WantTextInput; };
    scene_.keys_down = {{Key::Left, is_down(SDL_SCANCODE_LEFT)},
                        {Key::Right, is_down(SDL_SCANCODE_RIGHT)},
                        {Key::Jump, is_down(SDL_SCANCODE_UP)}};
    scene_.play(dt);
}

void Editor::draw() {
    constexpr float TOP = 36, LEFT = 170, RIGHT = Screen::WIDTH - 330, BOTTOM = Screen::HEIGHT - 190;
    const auto is_gone = [this](plait::Entity entity) { return !scene_.find(entity); };
    selection_.erase(std::remove_if(selection_.begin(), selection_.end(), is_gone), selection_.end());
    // OnDraw would also run the OnCreate of what the user has just added, so it is only for a game in play.
    if (before_play_)
        scene_.draw(selection_);
    else
        scene_.overlay = {};

    begin_panel("Toolbar", {0, 0}, {Screen::WIDTH, TOP}, ImGuiWindowFlags_NoDecoration);
    draw_toolbar();
    ImGui::End();

    begin_panel("Entities", {0, TOP}, {LEFT, Screen::HEIGHT - TOP});
    draw_prefab_buttons();
    draw_entities();
    ImGui::End();

    begin_panel("Game", {LEFT, TOP}, {RIGHT - LEFT, BOTTOM - TOP}, ImGuiWindowFlags_NoDecoration);
    if (const auto clicked = draw_viewport(scene_, screen_, selection_)) click(*clicked);
    ImGui::End();

    begin_panel("Inspector", {RIGHT, TOP}, {Screen::WIDTH - RIGHT, Screen::HEIGHT - TOP});
    inspected_count_ = selection_.empty() ? 0 : draw_inspector(scene_, selected());
    ImGui::End();

    begin_panel("Console", {LEFT, BOTTOM}, {RIGHT - LEFT, Screen::HEIGHT - BOTTOM});
    console_.draw(scene_.scripts, selected(), script_of(selected()));
    ImGui::End();
}

void Editor::draw_toolbar() {
    for (const char *button : {before_play_ ? "Stop" : "Play", "Save", "Load"}) {
        if (ImGui::Button(button)) press(button);
        ImGui::SameLine();
    }
    if (ImGui::Checkbox("Go on after faults", &goes_on_after_faults_)) {
        const auto policy = goes_on_after_faults_ ? PLAIT_FAULT_CONTINUE : PLAIT_FAULT_DISABLE;
        scene_.scripts.set_option(PLAIT_OPTION_FAULT_POLICY, policy);
    }
    ImGui::SameLine();
    ImGui::TextDisabled("  %zu entities, %zu textures, %zu KB in Lua and Snake", scene_.entities.size(),
                        scene_.assets.count_in_memory(), scene_.script_bytes / 1024);
}

void Editor::draw_prefab_buttons() {
    ImGui::InputText("prefab", &prefab_name_);
    if (ImGui::Button("Save")) report(scene_.save_prefab(prefab_name_, selection_));
    ImGui::SameLine();
    if (ImGui::Button("Add")) {
        const Body *beside = scene_.physics.find(selected());
        report(scene_.spawn_prefab(prefab_name_, beside ? beside->position : plait_vec2{0, 0}));
    }
    ImGui::SameLine();
    if (ImGui::Button("Delete")) {
        for (const plait::Entity entity : std::exchange(selection_, {}))
            scene_.destroy(entity);
    }
    ImGui::Separator();
}

void Editor::draw_entities() {
    ImGui::BeginChild("list");
    for (const auto &[id, parts] : scene_.entities) {
        const plait::Entity entity{id};
        const std::string script = script_of(entity);
        if (script.empty()) continue;

        const bool is_running = *scene_.scripts.instance_state(entity) == PLAIT_INSTANCE_ENABLED;
        const bool is_selected = std::count(selection_.begin(), selection_.end(), entity) > 0;
        const std::string label = script + " " + std::to_string(id);
        ImGui::PushStyleColor(ImGuiCol_Text,
                              ImGui::GetColorU32(is_running ? ImGuiCol_Text : ImGuiCol_TextDisabled));
        if (ImGui::Selectable(label.c_str(), is_selected)) click(entity);
        ImGui::PopStyleColor();
    }
    ImGui::EndChild();
}

/// With the control key, it adds to the selection.
void Editor::click(plait::Entity entity) {
    if (!ImGui::GetIO().KeyCtrl) selection_.clear();
    selection_.erase(std::remove(selection_.begin(), selection_.end(), entity), selection_.end());
    selection_.push_back(entity);
}

plait::Entity Editor::selected() const {
    return selection_.empty() ? plait::Entity() : selection_.back();
}

std::string Editor::script_of(plait::Entity entity) {
    std::string first;
    if (entity == plait::Entity()) return first;
    scene_.scripts.list_attached(entity, [&](const plait_script_info &script) {
        if (first.empty()) first = script.name;
    });
    return first;
}

bool Editor::select(const std::string &script) {
    for (const auto &[id, parts] : scene_.entities) {
        if (script_of({id}) != script) continue;
        selection_ = {{id}};
        return true;
    }
    return false;
}

void Editor::run(const std::string &code) {
    console_.run(scene_.scripts, selected(), script_of(selected()), code);
}
