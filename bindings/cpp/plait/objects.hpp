// Converts pointers to the engine's objects, and buffers. Include plait.hpp instead.
#ifndef PLAIT_OBJECTS_HPP
#define PLAIT_OBJECTS_HPP

#include "fields.hpp"

namespace plait {
namespace detail {

/// The pointer that an object is wrapped with.
template <class T>
void *root_of(const T *object) {
    if (!object) return nullptr;
    const char *start = reinterpret_cast<const char *>(object);
    return const_cast<char *>(start - offset_from_root<T>.load(std::memory_order_relaxed));
}

/// What Plait is given as an `owner`. It is null for what the engine only lends.
struct Share {
    std::shared_ptr<const void> *owner;

    explicit Share(const std::shared_ptr<const void> &shared)
        : owner(shared.use_count() > 0 ? new std::shared_ptr<const void>(shared) : nullptr) {}

    plait_release_function release() const {
        if (!owner) return nullptr;
        return [](void *given) {
            catch_exceptions([&] { delete static_cast<std::shared_ptr<const void> *>(given); });
        };
    }
};

/// A value that Plait refuses, so that an object which could not be wrapped does not pass for null.
inline plait_value unwrapped(plait_status status, const plait_value &wrapped) {
    return status == PLAIT_OK ? wrapped : plait_value{PLAIT_OBJECT, 0, {0, 0}};
}

/// A share in the reference that Plait holds. It is empty if there is none.
inline std::shared_ptr<const void> share_of(const plait_value &value, RuntimeState &state,
                                            size_t *count = nullptr) {
    void *owner = nullptr;
    plait_describe_object(state.raw, value, nullptr, count, &owner);
    return owner ? *static_cast<std::shared_ptr<const void> *>(owner) : nullptr;
}

template <class T>
struct PointerConverter {
    using Declared = std::remove_const_t<T>;
    using Object = Converter<Declared>;

    static std::string name(const RuntimeState &state) {
        return Object::name(state);
    }

    static bool fits(const plait_value &value) {
        return value.type == PLAIT_NIL || Object::fits(value);
    }

protected:
    static T *pointer_in(const plait_value &value, RuntimeState &state) {
        return value.type == PLAIT_NIL ? nullptr : &Object::read(value, state);
    }

    static plait_value wrap(const T *object, Share share, Arena &arena) {
        plait_runtime *runtime = arena.state ? arena.state->raw : nullptr;
        plait_value value;
        const plait_status status =
            plait_wrap_object(runtime, Object::id(), root_of(object), share.release(), share.owner, &value);
        return unwrapped(status, value);
    }
};

/// The engine only lends it, and withdraws it before it destroys it.
template <class T>
struct Converter<T *, std::enable_if_t<std::is_class_v<T> && !is_taught<T *>>> : PointerConverter<T> {
    static T *read(const plait_value &value, RuntimeState &state) {
        return Converter::pointer_in(value, state);
    }

    static plait_value write(T *object, Arena &arena) {
        return Converter::wrap(object, Share(nullptr), arena);
    }
};

template <class T>
struct Converter<std::shared_ptr<T>, std::enable_if_t<!is_taught<std::shared_ptr<T>>>> : PointerConverter<T> {
    static std::shared_ptr<T> read(const plait_value &value, RuntimeState &state) {
        if (value.type == PLAIT_NIL) return nullptr;
        return {share_of(value, state), Converter::pointer_in(value, state)};
    }

    static plait_value write(const std::shared_ptr<T> &object, Arena &arena) {
        return Converter::wrap(object.get(), Share(object), arena);
    }
};

template <class T>
inline constexpr bool is_shared_ptr = false;
template <class T>
inline constexpr bool is_shared_ptr<std::shared_ptr<T>> = true;

/// Whether T is a pointer to an object, which may be null.
template <class T>
constexpr bool is_object_pointer() {
    if constexpr (std::is_pointer_v<T> || is_shared_ptr<T>)
        return is_declared<T>;
    else
        return false;
}

template <class T>
struct Converter<Buffer<T>> {
    using Declared = Buffer<T>;

    static std::string name(const RuntimeState &state) {
        return "buffer<" + layout_name<T>(state, true) + ">";
    }

    /// Only Plait's check of a declared parameter can tell what a buffer's elements are.
    static bool fits(const plait_value &) {
        return false;
    }

    static Buffer<T> read(const plait_value &value, RuntimeState &state) {
        Buffer<T> buffer;
        buffer.data = static_cast<T *>(plait_as_object(value));
        buffer.owner = std::const_pointer_cast<void>(share_of(value, state, &buffer.size));
        return buffer;
    }

    static plait_value write(const Buffer<T> &buffer, Arena &arena) {
        if (!arena.state) return unwrapped(PLAIT_ERR_BUSY, plait_nil());
        const std::string element = layout_name<T>(*arena.state, true);
        const Share share(buffer.owner);
        void *data = const_cast<std::remove_const_t<T> *>(buffer.data);
        plait_value value;
        const plait_status status =
            plait_wrap_buffer(arena.state->raw, element.c_str(), data, buffer.size, std::is_const_v<T>,
                              share.release(), share.owner, &value);
        return unwrapped(status, value);
    }
};

} // namespace detail
} // namespace plait

#endif
