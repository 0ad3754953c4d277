// Converts single values between C++ and scripts. Include plait.hpp instead.
#ifndef PLAIT_CONVERT_HPP
#define PLAIT_CONVERT_HPP

#include <string_view>

#include "state.hpp"
#include "types.hpp"

namespace plait {
namespace detail {

/// Keeps what values point to, until Plait has copied them. It is a linked list and not a `std::vector`, so
/// that an unused one compiles to nothing.
class Arena {
public:
    /// Objects can be wrapped only with a runtime, which another thread does not have.
    RuntimeState *const state;

    explicit Arena(RuntimeState *owner) : state(owner) {}

    Arena(const Arena &) = delete;

    ~Arena() {
        while (last_) {
            Link *earlier = last_->earlier;
            delete last_;
            last_ = earlier;
        }
    }

    template <class T>
    T &keep(T value) {
        auto *kept = new Kept<T>(std::move(value));
        kept->earlier = last_;
        last_ = kept;
        return kept->value;
    }

private:
    struct Link {
        Link *earlier = nullptr;
        virtual ~Link() = default;
    };

    template <class T>
    struct Kept : Link {
        T value;

        explicit Kept(T given) : value(std::move(given)) {}
    };

    Link *last_ = nullptr;
};

/// Converts between a C++ type and `plait_value`. Each specialisation has four functions:
///
///   name(state)          the type's name in a declaration
///   fits(value)          whether the value can be read as a T
///   read(value, state)   a value that fits, as a T
///   write(T, arena)      a T as a value, which may point into the T or the arena
///
/// This one is for the structs and classes that the engine declares.
template <class T, class = void>
struct Converter {
    static_assert(std::is_class_v<T>, "Plait does not know this type; teach it by specialising plait::Type");
    using Declared = T;

    /// Plait refuses the name of one that is not declared, and quotes it.
    static std::string name(const RuntimeState &state) {
        const std::string *declared = state.name_of<T>();
        return declared ? *declared : "a_type_that_is_not_declared_or_taught";
    }

    static bool fits(const plait_value &value) {
        return plait_as_struct(value, id()) || (plait_as_object(value) && plait_is_a(value, id()));
    }

    static T &read(const plait_value &value, RuntimeState &) {
        void *root = plait_as_object(value);
        if (!root) return *static_cast<T *>(const_cast<void *>(plait_as_struct(value, id())));
        return *reinterpret_cast<T *>(static_cast<char *>(root) +
                                      offset_from_root<T>.load(std::memory_order_relaxed));
    }

    static plait_value write(const T &value, Arena &) {
        static_assert(std::is_trivially_copyable_v<T>,
                      "give scripts a pointer or a std::shared_ptr to an object");
        return plait_struct(id(), &value);
    }

    static plait_type_id id() {
        return type_id<T>.load(std::memory_order_relaxed);
    }
};

/// Whether T is a struct or a class of the engine's, or a pointer to one.
template <class T, class = void>
inline constexpr bool is_declared = false;
template <class T>
inline constexpr bool is_declared<T, std::void_t<typename Converter<T>::Declared>> = true;

template <class T>
using ConverterOf = Converter<std::decay_t<T>>;

/// Whether the engine has specialised `Type<T>`.
template <class T, class = void>
inline constexpr bool is_taught = false;
template <class T>
inline constexpr bool is_taught<T, std::void_t<typename Type<T>::As>> = true;

template <>
struct Converter<plait_value> {
    static std::string name(const RuntimeState &) {
        return "any";
    }

    static bool fits(const plait_value &) {
        return true;
    }

    static plait_value read(const plait_value &value, RuntimeState &) {
        return value;
    }

    static plait_value write(const plait_value &value, Arena &) {
        return value;
    }
};

template <>
struct Converter<std::nullptr_t> {
    static std::string name(const RuntimeState &) {
        return "any";
    }

    static bool fits(const plait_value &value) {
        return value.type == PLAIT_NIL;
    }

    static std::nullptr_t read(const plait_value &, RuntimeState &) {
        return nullptr;
    }

    static plait_value write(std::nullptr_t, Arena &) {
        return plait_nil();
    }
};

template <>
struct Converter<bool> {
    static std::string name(const RuntimeState &) {
        return "bool";
    }

    static bool fits(const plait_value &value) {
        return value.type == PLAIT_BOOL;
    }

    static bool read(const plait_value &value, RuntimeState &) {
        return plait_as_bool(value);
    }

    static plait_value write(bool value, Arena &) {
        return plait_bool(value);
    }
};

template <>
struct Converter<plait_vec2> {
    static std::string name(const RuntimeState &) {
        return "vec2";
    }

    static bool fits(const plait_value &value) {
        return value.type == PLAIT_VEC2;
    }

    static plait_vec2 read(const plait_value &value, RuntimeState &) {
        return plait_as_vector2(value);
    }

    static plait_value write(const plait_vec2 &value, Arena &) {
        return plait_vector2(value);
    }
};

template <>
struct Converter<plait_vec3> {
    static std::string name(const RuntimeState &) {
        return "vec3";
    }

    static bool fits(const plait_value &value) {
        return value.type == PLAIT_VEC3;
    }

    static plait_vec3 read(const plait_value &value, RuntimeState &) {
        return plait_as_vector(value);
    }

    static plait_value write(const plait_vec3 &value, Arena &) {
        return plait_vector(value);
    }
};

template <>
struct Converter<plait_vec4> {
    static std::string name(const RuntimeState &) {
        return "vec4";
    }

    static bool fits(const plait_value &value) {
        return value.type == PLAIT_VEC4;
    }

    static plait_vec4 read(const plait_value &value, RuntimeState &) {
        return plait_as_vector4(value);
    }

    static plait_value write(const plait_vec4 &value, Arena &) {
        return plait_vector4(value);
    }
};

template <>
struct Converter<plait_quat> {
    static std::string name(const RuntimeState &) {
        return "quat";
    }

    static bool fits(const plait_value &value) {
        return value.type == PLAIT_QUAT;
    }

    static plait_quat read(const plait_value &value, RuntimeState &) {
        return plait_as_quaternion(value);
    }

    static plait_value write(const plait_quat &value, Arena &) {
        return plait_quaternion(value);
    }
};

template <>
struct Converter<const char *> {
    static std::string name(const RuntimeState &) {
        return "string";
    }

    static bool fits(const plait_value &value) {
        return value.type == PLAIT_STRING;
    }

    static const char *read(const plait_value &value, RuntimeState &) {
        return plait_as_string(value);
    }

    static plait_value write(const char *value, Arena &) {
        return plait_string(value);
    }
};

/// A script may hold a handle as an int.
template <>
struct Converter<Handle> {
    static std::string name(const RuntimeState &) {
        return "handle";
    }

    static bool fits(const plait_value &value) {
        return value.type == PLAIT_HANDLE || value.type == PLAIT_INT;
    }

    static Handle read(const plait_value &value, RuntimeState &) {
        return {plait_as_handle(value)};
    }

    static plait_value write(const Handle &handle, Arena &) {
        return plait_handle(handle.id);
    }
};

/// Lua holds an entity as an int, and nil is no entity.
template <>
struct Converter<Entity> {
    static std::string name(const RuntimeState &) {
        return "entity";
    }

    static bool fits(const plait_value &value) {
        return value.type == PLAIT_ENTITY || value.type == PLAIT_INT || value.type == PLAIT_NIL;
    }

    static Entity read(const plait_value &value, RuntimeState &) {
        return {plait_as_entity(value)};
    }

    static plait_value write(const Entity &entity, Arena &) {
        return plait_entity_value(entity.id);
    }
};

/// A colour or a matrix.
template <class T, plait_type_id Id>
struct StandardConverter {
    using Declared = T;

    static std::string name(const RuntimeState &) {
        static const char *const names[] = {"color", "color32", "mat3", "mat4"};
        return names[Id - PLAIT_TYPE_COLOR];
    }

    static bool fits(const plait_value &value) {
        return plait_as_struct(value, Id) != nullptr;
    }

    static T read(const plait_value &value, RuntimeState &) {
        return *static_cast<const T *>(plait_as_struct(value, Id));
    }

    static plait_value write(const T &value, Arena &) {
        return plait_struct(Id, &value);
    }
};

template <>
struct Converter<plait_color> : StandardConverter<plait_color, PLAIT_TYPE_COLOR> {};
template <>
struct Converter<plait_color32> : StandardConverter<plait_color32, PLAIT_TYPE_COLOR32> {};
template <>
struct Converter<plait_mat3> : StandardConverter<plait_mat3, PLAIT_TYPE_MAT3> {};
template <>
struct Converter<plait_mat4> : StandardConverter<plait_mat4, PLAIT_TYPE_MAT4> {};

template <class String>
struct StringConverter {
    static std::string name(const RuntimeState &) {
        return "string";
    }

    static bool fits(const plait_value &value) {
        return value.type == PLAIT_STRING;
    }

    static String read(const plait_value &value, RuntimeState &) {
        return String(plait_as_string(value), plait_length(value));
    }

    static plait_value write(const String &text, Arena &) {
        return plait_string_n(text.data(), text.size());
    }
};

template <>
struct Converter<std::string_view> : StringConverter<std::string_view> {};

template <>
struct Converter<std::string> : StringConverter<std::string> {};

template <>
struct Converter<char *> : Converter<const char *> {};

template <class T>
struct Converter<T, std::enable_if_t<std::is_integral_v<T> && !std::is_same_v<T, bool>>> {
    static std::string name(const RuntimeState &state) {
        constexpr bool fits_32_bits = sizeof(T) < 4 || (sizeof(T) == 4 && std::is_signed_v<T>);
        return state.has_exact_types && fits_32_bits ? "i32" : "int";
    }

    static T read(const plait_value &value, RuntimeState &) {
        return static_cast<T>(plait_as_int(value));
    }

    static plait_value write(T value, Arena &) {
        return plait_int(static_cast<int64_t>(value));
    }

    static bool fits(const plait_value &value) {
        const int64_t whole = plait_as_int(value);
        const bool is_whole =
            value.type == PLAIT_INT || value.type == PLAIT_ENTITY ||
            (value.type == PLAIT_FLOAT && plait_as_float(value) == static_cast<double>(whole));
        const bool is_in_range = static_cast<int64_t>(static_cast<T>(whole)) == whole;
        return is_whole && is_in_range;
    }
};

template <class T>
struct Converter<T, std::enable_if_t<std::is_floating_point_v<T>>> {
    static std::string name(const RuntimeState &state) {
        return state.has_exact_types && std::is_same_v<T, float> ? "f32" : "float";
    }

    static bool fits(const plait_value &value) {
        return value.type == PLAIT_FLOAT || value.type == PLAIT_INT;
    }

    static T read(const plait_value &value, RuntimeState &) {
        return static_cast<T>(plait_as_float(value));
    }

    static plait_value write(T value, Arena &) {
        return plait_float(static_cast<double>(value));
    }
};

template <class T>
struct Converter<T, std::enable_if_t<std::is_enum_v<T> && !is_taught<T>>> {
    static bool fits(const plait_value &value) {
        return Converter<std::underlying_type_t<T>>::fits(value);
    }

    static T read(const plait_value &value, RuntimeState &) {
        return static_cast<T>(plait_as_int(value));
    }

    static plait_value write(T value, Arena &) {
        return plait_int(static_cast<int64_t>(value));
    }

    static std::string name(const RuntimeState &state) {
        const std::string *declared = state.name_of<T>();
        return declared ? *declared : "int";
    }
};

template <class T>
struct Converter<T, std::enable_if_t<is_taught<T>>> {
    using As = typename Type<T>::As;

    static std::string name(const RuntimeState &state) {
        return Converter<As>::name(state);
    }

    static bool fits(const plait_value &value) {
        return Converter<As>::fits(value);
    }

    static T read(const plait_value &value, RuntimeState &state) {
        return Type<T>::from_script(Converter<As>::read(value, state));
    }

    static plait_value write(const T &value, Arena &arena) {
        if constexpr (std::is_trivially_copyable_v<As> && !is_declared<As>) {
            return Converter<As>::write(Type<T>::to_script(value), arena);
        } else {
            // The value may point into what it is written from, so that must outlive this call.
            const As &kept = arena.keep<As>(Type<T>::to_script(value));
            return Converter<As>::write(kept, arena);
        }
    }
};

template <class T>
struct Converter<std::optional<T>> {
    static std::string name(const RuntimeState &state) {
        return state.has_exact_types || is_declared<T> ? Converter<T>::name(state) + "?" : "any";
    }

    static bool fits(const plait_value &value) {
        return value.type == PLAIT_NIL || Converter<T>::fits(value);
    }

    static plait_value write(const std::optional<T> &value, Arena &arena) {
        return value ? Converter<T>::write(*value, arena) : plait_nil();
    }

    static std::optional<T> read(const plait_value &value, RuntimeState &state) {
        if (value.type == PLAIT_NIL) return std::nullopt;
        return Converter<T>::read(value, state);
    }
};

} // namespace detail
} // namespace plait

#endif
