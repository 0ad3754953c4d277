// Snapshots, and the keys of the engine's objects in saved worlds. Include plait.hpp instead.
#ifndef PLAIT_WORLDS_HPP
#define PLAIT_WORLDS_HPP

#include "binder.hpp"

namespace plait {

/// Owns a `plait_snapshot`, once `Runtime::take_snapshot` has been given it. It may outlive its runtime.
class Snapshot {
public:
    Snapshot() = default;

    Snapshot(Snapshot &&other) noexcept : raw_(std::exchange(other.raw_, nullptr)) {}

    Snapshot &operator=(Snapshot other) noexcept {
        std::swap(raw_, other.raw_);
        return *this;
    }

    ~Snapshot() {
        plait_snapshot_free(raw_);
    }

    explicit operator bool() const {
        return raw_ != nullptr;
    }

    plait_snapshot *raw() const {
        return raw_;
    }

private:
    friend class Runtime;
    plait_snapshot *raw_ = nullptr;
};

namespace detail {

/// The hooks of `plait_set_object_hooks`, which choose by the object's type.
struct ObjectKeys {
    struct OfType {
        std::string name;
        std::function<std::optional<uint64_t>(const plait_value &)> key_of;
        std::function<plait_value(uint64_t)> find;
    };

    RuntimeState *state;
    std::vector<OfType> types;

    /// The last that was added for this type or for one of its bases, or null.
    const OfType *of(const std::string &name) const {
        for (auto type = types.rbegin(); type != types.rend(); ++type) {
            if (type->name == name || state->is_a(name, type->name)) return &*type;
        }
        return nullptr;
    }

    static bool save(const char *type, plait_value object, uint64_t *key, void *user) {
        std::optional<uint64_t> found;
        catch_exceptions([&] {
            if (const OfType *keys = static_cast<ObjectKeys *>(user)->of(type)) found = keys->key_of(object);
        });
        *key = found.value_or(0);
        return found.has_value();
    }

    static bool load(const char *type, uint64_t key, plait_value *object, void *user) {
        catch_exceptions([&] {
            if (const OfType *keys = static_cast<ObjectKeys *>(user)->of(type)) *object = keys->find(key);
        });
        return object->type != PLAIT_NIL;
    }
};

} // namespace detail
} // namespace plait

#endif
