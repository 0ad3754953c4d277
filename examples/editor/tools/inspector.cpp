#include "inspector.hpp"

#include <imgui.h>
#include <imgui_stdlib.h>

#include "describe.hpp"

namespace {

constexpr float DRAG_SPEED = 0.05f;

/// The schema of a value of which a script has said nothing.
const plait_field_info &unknown_field() {
    static const plait_field_info unknown = [] {
        plait_field_info info{};
        info.name = info.tooltip = info.header = info.class_name = "";
        info.type = "any";
        return info;
    }();
    return unknown;
}

const plait_field_info &element_of(const plait_field_info &info) {
    return info.element ? *info.element : unknown_field();
}

bool has_attribute(const plait_field_info &info, std::string_view name) {
    return std::any_of(info.attributes, info.attributes + info.attribute_count,
                       [&](const plait_attribute &attribute) { return attribute.name == name; });
}

/// The fields of one instance.
class Form {
public:
    Form(Scene &scene, plait::Entity entity, std::string script)
        : scene_(scene), entity_(entity), script_(std::move(script)) {}

    int draw() {
        scene_.scripts.list_fields(script_,
                                   [this](const plait_field_info &info) { row(info, info.name, info.name); });
        return value_count_;
    }

private:
    template <class T>
    void set(const std::string &path, const T &value) {
        scene_.scripts.set_field(entity_, script_, path, value);
    }

    void row(const plait_field_info &info, const std::string &path, const std::string &name) {
        if (*info.header) {
            ImGui::Spacing();
            ImGui::TextDisabled("%s", info.header);
        }
        ImGui::PushID(path.c_str());
        ImGui::BeginGroup();
        const auto value = scene_.scripts.get_field<plait_value>(entity_, script_, path);
        if (value)
            widget(info, path, name.c_str(), *value);
        else
            ImGui::LabelText(name.c_str(), "%s", value.error().message.c_str());
        ImGui::EndGroup();
        if (*info.tooltip && ImGui::IsItemHovered()) ImGui::SetTooltip("%s", info.tooltip);
        ImGui::PopID();
    }

    // What a value points to lives until the next call of Plait, so each of these copies what it needs first.
    void widget(const plait_field_info &info, const std::string &path, const char *label, plait_value value) {
        value_count_++;
        switch (plait_type_of(value)) {
        case PLAIT_BOOL: {
            bool flag = plait_as_bool(value);
            if (ImGui::Checkbox(label, &flag)) set(path, flag);
            return;
        }
        case PLAIT_INT:
            if (info.is_flags) return flags(info, path, label, plait_as_int(value));
            if (info.member_count > 0) return choice(info, path, label, plait_as_int(value));
            if (info.type == std::string_view("entity")) break;
            return number(info, path, label, plait_as_int(value), ImGuiDataType_S64, "%lld");
        case PLAIT_FLOAT:
            return number(info, path, label, plait_as_float(value), ImGuiDataType_Double, "%.2f");
        case PLAIT_STRING:
            return text(info, path, label, {plait_as_string(value), plait_length(value)});
        case PLAIT_VEC2: {
            float parts[] = {plait_as_vector2(value).x, plait_as_vector2(value).y};
            if (ImGui::DragFloat2(label, parts, DRAG_SPEED, 0, 0, "%.2f"))
                set(path, plait_vec2{parts[0], parts[1]});
            return;
        }
        case PLAIT_LIST:
            return list(info, path, label, plait_length(value));
        case PLAIT_MAP:
            return info.field_count > 0 ? members(info, path, label) : map(info, path, label, value);
        case PLAIT_STRUCT:
            if (const void *content = plait_as_struct(value, PLAIT_TYPE_COLOR))
                return color(path, label, *static_cast<const plait_color *>(content));
            return members(info, path, label);
        default:
            break;
        }
        ImGui::LabelText(label, "%s", describe(value).c_str());
    }

    template <class T>
    void number(const plait_field_info &info, const std::string &path, const char *label, T value,
                ImGuiDataType type, const char *format) {
        const T low = static_cast<T>(info.minimum), high = static_cast<T>(info.maximum);
        const bool is_edited =
            info.has_range ? ImGui::SliderScalar(label, type, &value, &low, &high, format)
                           : ImGui::DragScalar(label, type, &value, DRAG_SPEED, nullptr, nullptr, format);
        if (is_edited) set(path, value);
    }

    void choice(const plait_field_info &info, const std::string &path, const char *label, int64_t value) {
        const plait_enum_member *end = info.members + info.member_count;
        const auto *chosen =
            std::find_if(info.members, end, [&](auto member) { return member.value == value; });
        if (!ImGui::BeginCombo(label, chosen == end ? "?" : chosen->name)) return;
        for (const plait_enum_member *member = info.members; member != end; member++) {
            if (ImGui::Selectable(member->name, member == chosen)) set(path, member->value);
        }
        ImGui::EndCombo();
    }

    void flags(const plait_field_info &info, const std::string &path, const char *label, int64_t bits) {
        if (!ImGui::TreeNode(label)) return;
        for (size_t i = 0; i < info.member_count; i++) {
            const auto [name, bit] = info.members[i];
            bool is_set = (bits & bit) == bit;
            if (bit != 0 && ImGui::Checkbox(name, &is_set)) set(path, is_set ? bits | bit : bits & ~bit);
        }
        ImGui::TreePop();
    }

    void text(const plait_field_info &info, const std::string &path, const char *label, std::string value) {
        if (!has_attribute(info, "TextureName")) {
            if (ImGui::InputText(label, &value)) set(path, value);
        } else if (ImGui::BeginCombo(label, value.c_str())) {
            for (const std::string &name : scene_.assets.names()) {
                if (ImGui::Selectable(name.c_str(), name == value)) set(path, name);
            }
            ImGui::EndCombo();
        }
    }

    void color(const std::string &path, const char *label, plait_color value) {
        float parts[] = {value.r, value.g, value.b, value.a};
        if (ImGui::ColorEdit4(label, parts)) set(path, plait_color{parts[0], parts[1], parts[2], parts[3]});
    }

    void members(const plait_field_info &info, const std::string &path, const char *label) {
        if (!ImGui::TreeNodeEx(label, ImGuiTreeNodeFlags_DefaultOpen)) return;
        for (size_t i = 0; i < info.field_count; i++) {
            const plait_field_info &member = *info.fields[i];
            row(member, path + "." + member.name, member.name);
        }
        ImGui::TreePop();
    }

    void list(const plait_field_info &info, const std::string &path, const char *label, size_t length) {
        if (!ImGui::TreeNodeEx(label, ImGuiTreeNodeFlags_DefaultOpen)) return;
        const auto item = [&](size_t index) { return path + "[" + std::to_string(index) + "]"; };
        for (size_t i = 0; i < length; i++)
            row(element_of(info), item(i), std::to_string(i));

        // Nil, just past the end, adds a default item.
        if (ImGui::SmallButton("add")) set(item(length), nullptr);
        ImGui::SameLine();
        if (ImGui::SmallButton("remove") && length > 0)
            scene_.scripts.remove_item(entity_, script_, item(length - 1));
        ImGui::TreePop();
    }

    void map(const plait_field_info &info, const std::string &path, const char *label, plait_value value) {
        if (!ImGui::TreeNodeEx(label, ImGuiTreeNodeFlags_DefaultOpen)) return;
        // A string is described in quotes, as a path takes it.
        std::vector<std::string> keys;
        for (size_t i = 0; i < plait_length(value); i++)
            keys.push_back(describe(plait_as_map(value)[i].key));
        std::sort(keys.begin(), keys.end());
        for (const std::string &key : keys)
            row(element_of(info), path + "[" + key + "]", key);
        ImGui::TreePop();
    }

    Scene &scene_;
    plait::Entity entity_;
    std::string script_;
    int value_count_ = 0;
};

void draw_state(plait::Runtime &scripts, plait::Entity entity, const plait_script_info &script) {
    bool is_on = !script.switched_off;
    if (ImGui::Checkbox("enabled", &is_on)) scripts.set_enabled(entity, script.name, is_on);

    int order = script.order;
    ImGui::SameLine();
    ImGui::SetNextItemWidth(40);
    if (ImGui::DragInt("order", &order, DRAG_SPEED)) scripts.set_order(script.name, order);

    if (!script.disabled) return;
    ImGui::SameLine();
    if (ImGui::Button("Faulted: revive")) scripts.revive(entity, script.name);
}

} // namespace

int draw_inspector(Scene &scene, plait::Entity entity) {
    int value_count = 0;
    scene.scripts.list_attached(entity, [&](const plait_script_info &script) {
        const std::string file = std::filesystem::path(script.file).filename().string();
        if (!ImGui::CollapsingHeader(file.c_str(), ImGuiTreeNodeFlags_DefaultOpen)) return;
        ImGui::PushID(script.name);
        draw_state(scene.scripts, entity, script);
        value_count += Form(scene, entity, script.name).draw();
        ImGui::PopID();
    });
    return value_count;
}
