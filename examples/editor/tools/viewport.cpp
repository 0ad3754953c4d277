#include "viewport.hpp"

#include <cmath>

namespace {

constexpr ImU32 SKY = IM_COL32(38, 50, 84, 255), SELECTED = IM_COL32(255, 200, 60, 255);

ImU32 packed(plait_color color) {
    return ImGui::ColorConvertFloat4ToU32({color.r, color.g, color.b, color.a});
}

class Painter {
public:
    Painter(const plait_mat3 &view, Screen &screen) : view_(view), screen_(screen) {}

    /// The corners of a body on the screen: top left, and bottom right.
    std::pair<ImVec2, ImVec2> box_of(const Body &body) const {
        const auto [x, y] = body.position;
        const float half_width = body.size.x / 2, half_height = body.size.y / 2;
        return {to_screen({x - half_width, y + half_height}), to_screen({x + half_width, y - half_height})};
    }

    void sprite(const Body &body, const Parts &parts) const {
        const auto [top_left, bottom_right] = box_of(body);
        const auto &[left, top, right, bottom] = parts.sprite.window;
        const ImU32 tint = packed(parts.sprite.tint);
        if (!parts.surface.empty())
            pool(body, parts.surface, tint);
        else if (!parts.texture)
            list_.AddRectFilled(top_left, bottom_right, tint);
        else if (body.motion == Motion::Fixed && body.layer == Ground)
            tiles(body, screen_.upload(*parts.texture), tint);
        else
            list_.AddImage(screen_.upload(*parts.texture), top_left, bottom_right, {left, top},
                           {right, bottom}, tint);
    }

    void overlay(const Overlay &overlay) const {
        for (const Overlay::Line &line : overlay.lines) {
            for (const plait_vec2 point : line.points)
                list_.PathLineTo(to_screen(point));
            list_.PathStroke(packed(line.color), ImDrawFlags_None, 2);
        }
        for (const Overlay::Text &text : overlay.texts) {
            const ImVec2 at = {on_screen(corner_.x + text.pixel.x), on_screen(corner_.y + text.pixel.y)};
            list_.AddText(nullptr, 2 * ImGui::GetFontSize(), at, packed(text.color), text.text.c_str());
        }
    }

private:
    /// Scripts can write any float, and fmin and fmax take care of NaN too.
    static float on_screen(float pixel) {
        constexpr float FARTHEST = 1e4f;
        return std::round(std::fmax(-FARTHEST, std::fmin(pixel, FARTHEST)));
    }

    ImVec2 to_screen(plait_vec2 point) const {
        const auto &[x, y, shift] = view_.columns;
        return {on_screen(corner_.x + x.x * point.x + y.x * point.y + shift.x),
                on_screen(corner_.y + x.y * point.x + y.y * point.y + shift.y)};
    }

    /// Repeats the texture once for each metre of the body's width.
    void tiles(const Body &body, ImTextureID texture, ImU32 tint) const {
        Body tile = body;
        tile.size.x = 1;
        for (float offset = 0.5f; offset < body.size.x; offset++) {
            tile.position.x = body.position.x - body.size.x / 2 + offset;
            const auto [top_left, bottom_right] = box_of(tile);
            if (!ImGui::IsRectVisible(top_left, bottom_right)) continue;
            list_.AddImage(texture, top_left, bottom_right, {0, 0}, {1, 1}, tint);
        }
    }

    void pool(const Body &body, const std::vector<float> &surface, ImU32 tint) const {
        const float width = body.size.x / static_cast<float>(surface.size());
        const float top = body.position.y + body.size.y / 2, bottom = top - body.size.y;
        float left = body.position.x - body.size.x / 2;
        for (const float height : surface) {
            list_.AddRectFilled(to_screen({left, top + height}), to_screen({left + width, bottom}), tint);
            left += width;
        }
    }

    const plait_mat3 &view_;
    Screen &screen_;
    ImDrawList &list_ = *ImGui::GetWindowDrawList();
    const ImVec2 corner_ = ImGui::GetWindowPos();
};

} // namespace

std::optional<plait::Entity> draw_viewport(Scene &scene, Screen &screen,
                                           const std::vector<plait::Entity> &selection) {
    ImDrawList &list = *ImGui::GetWindowDrawList();
    list.AddRectFilled(list.GetClipRectMin(), list.GetClipRectMax(), SKY);

    const Painter painter(scene.view, screen);
    const bool has_clicked = ImGui::IsWindowHovered() && ImGui::IsMouseClicked(ImGuiMouseButton_Left);
    std::optional<plait::Entity> clicked;
    for (const auto &[id, parts] : scene.entities) {
        const Body *body = scene.physics.find({id});
        if (!body) continue;
        painter.sprite(*body, parts);

        const auto [top_left, bottom_right] = painter.box_of(*body);
        if (has_clicked && ImGui::IsMouseHoveringRect(top_left, bottom_right)) clicked = plait::Entity{id};
        const bool is_selected = std::count(selection.begin(), selection.end(), plait::Entity{id}) > 0;
        if (is_selected) list.AddRect(top_left, bottom_right, SELECTED);
    }
    painter.overlay(scene.overlay);
    return clicked;
}
