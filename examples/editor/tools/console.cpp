#include "console.hpp"

#include <imgui.h>
#include <imgui_stdlib.h>

#include "describe.hpp"

void Console::listen_to(plait::Runtime &scripts) {
    scripts.on_log(
        [this](plait_log_level level, const char *text) { add({text, level >= PLAIT_LOG_WARNING}); });
    scripts.on_error([this](const plait::Error &error) {
        error_count_++;
        const std::string repeats = error.count > 1 ? " (" + std::to_string(error.count) + " times)" : "";
        add({error.text() + repeats, true});
    });
}

void Console::add(Line line) {
    constexpr size_t MOST_LINES = 500;
    std::printf("%s\n", line.text.c_str());
    lines_.push_back(std::move(line));
    if (lines_.size() > MOST_LINES) lines_.pop_front();
    has_news_ = true;
}

void Console::print(std::string text) {
    add({std::move(text), false});
}

void Console::run(plait::Runtime &scripts, plait::Entity entity, const std::string &script,
                  const std::string &code) {
    print(script + "> " + code);
    const auto result = scripts.evaluate<plait_value>(entity, script, code);
    if (!result)
        add({result.error().text(), true});
    else if (result->type != PLAIT_NIL)
        print(describe(*result));
}

void Console::draw(plait::Runtime &scripts, plait::Entity entity, const std::string &script) {
    const ImVec4 RED = {1, 0.45f, 0.4f, 1};
    ImGui::BeginChild("lines", {0, -ImGui::GetFrameHeightWithSpacing()});
    for (const auto &[text, is_error] : lines_) {
        ImGui::PushStyleColor(ImGuiCol_Text, is_error ? RED : ImGui::GetStyleColorVec4(ImGuiCol_Text));
        ImGui::TextWrapped("%s", text.c_str());
        ImGui::PopStyleColor();
    }
    if (std::exchange(has_news_, false)) ImGui::SetScrollHereY(1);
    ImGui::EndChild();

    if (script.empty()) return ImGui::TextDisabled("Select an entity to run code on it.");
    const std::string hint = "code to run on " + script;
    ImGui::SetNextItemWidth(-1);
    if (ImGui::InputTextWithHint("##prompt", hint.c_str(), &typed_, ImGuiInputTextFlags_EnterReturnsTrue)) {
        run(scripts, entity, script, std::exchange(typed_, ""));
        ImGui::SetKeyboardFocusHere(-1);
    }
}
