// The types for an engine's functions, and how it teaches Plait its own. Include plait.hpp instead.
#ifndef PLAIT_TYPES_HPP
#define PLAIT_TYPES_HPP

#include <cstring>
#include <memory>
#include <type_traits>
#include <vector>

#include <plait.h>

namespace plait {

/// An entity's id. As a parameter or result it is declared `entity`, where a bare `uint64_t` would be an
/// `int`.
struct Entity {
    plait_entity id = PLAIT_NO_ENTITY;

    friend bool operator==(Entity a, Entity b) {
        return a.id == b.id;
    }

    friend bool operator!=(Entity a, Entity b) {
        return a.id != b.id;
    }
};

/// The same in 32 bits, as a field of a struct or a component.
struct Entity32 {
    uint32_t id = UINT32_MAX;
};

/// An id that scripts pass around but do not look into.
struct Handle {
    uint64_t id = 0;
};

/// As a host function's last parameter: all the remaining arguments.
template <class T>
struct Variadic : std::vector<T> {};

/// The engine's memory, which scripts use in place. They can only read one of `const T`. The memory must stay
/// where it is until `Runtime::withdraw(data)`, or for as long as Plait keeps `owner`.
template <class T>
struct Buffer {
    T *data = nullptr;
    size_t size = 0;
    std::shared_ptr<void> owner = nullptr;
};

/// Specialise this to teach Plait a type, with `using As = ...;` (a type that it knows), `static As
/// to_script(T)` and `static T from_script(As)`.
template <class T>
struct Type {};

template <>
struct Type<Entity32> {
    using As = Entity;

    static Entity to_script(Entity32 entity) {
        return {entity.id == UINT32_MAX ? PLAIT_NO_ENTITY : entity.id};
    }

    /// An id that does not fit is no entity's.
    static Entity32 from_script(Entity entity) {
        return {entity.id < UINT32_MAX ? static_cast<uint32_t>(entity.id) : UINT32_MAX};
    }
};

/// A base for `Type<T>` where T has the bytes of `Known`, as `glm::vec3` has those of `plait_vec3`. Such a
/// type can also be a component's field.
template <class T, class Known>
struct SameLayout {
    static_assert(sizeof(T) == sizeof(Known) && std::is_trivially_copyable_v<T>, "the layouts differ");
    using As = Known;
    using Layout = Known;

    static Known to_script(const T &value) {
        return copy<Known>(value);
    }

    static T from_script(const Known &value) {
        return copy<T>(value);
    }

private:
    template <class To, class From>
    static To copy(const From &from) {
        To to;
        std::memcpy(static_cast<void *>(&to), &from, sizeof to);
        return to;
    }
};

} // namespace plait

#endif
