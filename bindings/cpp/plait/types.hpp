// How C++ types cross the border. Include plait.hpp instead.
#ifndef PLAIT_TYPES_HPP
#define PLAIT_TYPES_HPP

#include <cstring>
#include <map>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "result.hpp"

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

/// An id that scripts pass around but do not look into.
struct Handle {
    uint64_t id = 0;
};

/// As a host function's last parameter: all the remaining arguments.
template <class T>
struct Variadic : std::vector<T> {};

/// Specialise this to teach Plait a type, with `using As = ...;` (a type that it knows), `static As
/// to_script(T)` and `static T from_script(As)`.
template <class T>
struct Type {};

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

namespace detail {

/// An address of its own for each type, with no RTTI.
template <class T>
inline char type_key;

struct Locator {
    plait_component_getter get;
    void *user;
};

/// What a `Runtime` shares with its callbacks and its `Function`s.
struct State : std::enable_shared_from_this<State> {
    /// Null once the runtime is freed.
    plait_runtime *raw = nullptr;
    std::shared_ptr<ErrorHandler> on_error = std::make_shared<ErrorHandler>();
    std::vector<std::shared_ptr<void>> callbacks;
    std::map<const void *, std::string> enum_names;
    std::map<const void *, Locator> components;

    Result<> refuse(plait_status status, std::string cause) const {
        return {Error(status, std::move(cause)), on_error};
    }
    Result<> check(plait_status status) const {
        return status == PLAIT_OK ? Result<>() : failure(status);
    }

    Result<> failure(plait_status status) const {
        if (!raw) return refuse(status, "the runtime has been freed");
        // The last error may belong to the thread inside.
        if (status == PLAIT_ERR_BUSY)
            return refuse(status, "another thread or another frame is inside the runtime");
        return {Error(*plait_last_error(raw)), on_error};
    }
};

/// Keeps what values point to, until Plait has copied them. A bare list, so that an unused one compiles to
/// nothing.
class Arena {
public:
    Arena() = default;
    Arena(const Arena &) = delete;
    ~Arena() {
        while (last_)
            delete std::exchange(last_, last_->earlier);
    }

    template <class T>
    T &keep(T value) {
        auto *kept = new Kept<T>(std::move(value));
        kept->earlier = std::exchange(last_, kept);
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

/// `name` in a declaration, whether a value `fits`, how to `read` one that does, and how to `write` one.
template <class T, class = void>
struct Wire {
    static_assert(sizeof(T) == 0, "Plait does not know this type; teach it by specialising plait::Type");
};

template <class T>
using WireOf = Wire<std::decay_t<T>>;

template <class T, class = void>
inline constexpr bool is_taught = false;
template <class T>
inline constexpr bool is_taught<T, std::void_t<typename Type<T>::As>> = true;

#define PLAIT_WIRE_(T, spelling, test, reading, writing)                                                     \
    template <>                                                                                              \
    struct Wire<T> {                                                                                         \
        static std::string name(const State &) {                                                             \
            return spelling;                                                                                 \
        }                                                                                                    \
        static bool fits([[maybe_unused]] const plait_value &value) {                                        \
            return test;                                                                                     \
        }                                                                                                    \
        static T read(const plait_value &value, State &) {                                                   \
            return reading;                                                                                  \
        }                                                                                                    \
        static plait_value write(T const &value, Arena &) {                                                  \
            return writing;                                                                                  \
        }                                                                                                    \
    };
PLAIT_WIRE_(plait_value, "any", true, value, value)
PLAIT_WIRE_(std::nullptr_t, "any", value.type == PLAIT_NIL, (static_cast<void>(value), nullptr),
            (static_cast<void>(value), plait_nil()))
PLAIT_WIRE_(bool, "bool", value.type == PLAIT_BOOL, plait_as_bool(value), plait_bool(value))
PLAIT_WIRE_(plait_vec2, "vec2", value.type == PLAIT_VEC2, plait_as_vector2(value), plait_vector2(value))
PLAIT_WIRE_(plait_vec3, "vec3", value.type == PLAIT_VEC3, plait_as_vector(value), plait_vector(value))
PLAIT_WIRE_(plait_vec4, "vec4", value.type == PLAIT_VEC4, plait_as_vector4(value), plait_vector4(value))
PLAIT_WIRE_(plait_quat, "quat", value.type == PLAIT_QUAT, plait_as_quaternion(value), plait_quaternion(value))
PLAIT_WIRE_(Handle, "handle", value.type == PLAIT_HANDLE || value.type == PLAIT_INT, {plait_as_handle(value)},
            plait_handle(value.id))
PLAIT_WIRE_(Entity, "entity",
            value.type == PLAIT_ENTITY || value.type == PLAIT_INT || value.type == PLAIT_NIL,
            {plait_as_entity(value)}, plait_entity_value(value.id))
PLAIT_WIRE_(const char *, "string", value.type == PLAIT_STRING, plait_as_string(value), plait_string(value))
PLAIT_WIRE_(std::string_view, "string", value.type == PLAIT_STRING,
            std::string_view(plait_as_string(value), plait_length(value)),
            plait_string_n(value.data(), value.size()))
PLAIT_WIRE_(std::string, "string", value.type == PLAIT_STRING,
            std::string(plait_as_string(value), plait_length(value)),
            plait_string_n(value.data(), value.size()))
#undef PLAIT_WIRE_

template <>
struct Wire<char *> : Wire<const char *> {};

template <class T>
struct Wire<T, std::enable_if_t<std::is_integral_v<T> && !std::is_same_v<T, bool>>> {
    static std::string name(const State &) {
        return "int";
    }
    static T read(const plait_value &value, State &) {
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
        return is_whole && static_cast<int64_t>(static_cast<T>(whole)) == whole;
    }
};

template <class T>
struct Wire<T, std::enable_if_t<std::is_floating_point_v<T>>> {
    static std::string name(const State &) {
        return "float";
    }
    static bool fits(const plait_value &value) {
        return value.type == PLAIT_FLOAT || value.type == PLAIT_INT;
    }
    static T read(const plait_value &value, State &) {
        return static_cast<T>(plait_as_float(value));
    }
    static plait_value write(T value, Arena &) {
        return plait_float(static_cast<double>(value));
    }
};

template <class T>
struct Wire<T, std::enable_if_t<std::is_enum_v<T> && !is_taught<T>>> {
    static bool fits(const plait_value &value) {
        return Wire<std::underlying_type_t<T>>::fits(value);
    }
    static T read(const plait_value &value, State &) {
        return static_cast<T>(plait_as_int(value));
    }
    static plait_value write(T value, Arena &) {
        return plait_int(static_cast<int64_t>(value));
    }

    static std::string name(const State &state) {
        const auto declared = state.enum_names.find(&type_key<T>);
        return declared == state.enum_names.end() ? "int" : declared->second;
    }
};

template <class T>
struct Wire<T, std::enable_if_t<is_taught<T>>> {
    using As = typename Type<T>::As;

    static std::string name(const State &state) {
        return Wire<As>::name(state);
    }
    static bool fits(const plait_value &value) {
        return Wire<As>::fits(value);
    }
    static T read(const plait_value &value, State &state) {
        return Type<T>::from_script(Wire<As>::read(value, state));
    }

    static plait_value write(const T &value, Arena &arena) {
        if constexpr (std::is_trivially_copyable_v<As>)
            return Wire<As>::write(Type<T>::to_script(value), arena);
        else
            return Wire<As>::write(arena.keep<As>(Type<T>::to_script(value)), arena);
    }
};

template <class T>
struct Wire<std::optional<T>> {
    static std::string name(const State &) {
        return "any";
    }
    static bool fits(const plait_value &value) {
        return value.type == PLAIT_NIL || Wire<T>::fits(value);
    }
    static plait_value write(const std::optional<T> &value, Arena &arena) {
        return value ? Wire<T>::write(*value, arena) : plait_nil();
    }

    static std::optional<T> read(const plait_value &value, State &state) {
        if (value.type == PLAIT_NIL) return std::nullopt;
        return Wire<T>::read(value, state);
    }
};

/// Lua has one empty table for a list and a map.
inline bool is_collection(const plait_value &value, plait_type type) {
    return plait_type_of(value) == type ||
           ((value.type == PLAIT_LIST || value.type == PLAIT_MAP) && plait_length(value) == 0);
}

template <class List>
struct ListWire {
    using Item = Wire<typename List::value_type>;

    static bool fits(const plait_value &value) {
        if (!is_collection(value, PLAIT_LIST)) return false;
        for (size_t i = 0; i < plait_length(value); i++) {
            if (!Item::fits(plait_as_list(value)[i])) return false;
        }
        return true;
    }

    static List read(const plait_value &value, State &state) {
        List list;
        list.reserve(plait_length(value));
        for (size_t i = 0; i < plait_length(value); i++)
            list.push_back(Item::read(plait_as_list(value)[i], state));
        return list;
    }

    static plait_value write(const List &list, Arena &arena) {
        auto &items = arena.keep(std::vector<plait_value>());
        items.reserve(list.size());
        for (const auto &item : list)
            items.push_back(Item::write(item, arena));
        return plait_list(items.data(), items.size());
    }
};

template <class T, class Allocator>
struct Wire<std::vector<T, Allocator>> : ListWire<std::vector<T, Allocator>> {
    static std::string name(const State &) {
        return "list";
    }
};

template <class T>
struct Wire<Variadic<T>> : ListWire<Variadic<T>> {
    static std::string name(const State &state) {
        return Wire<T>::name(state) + "...";
    }
};

template <class Map>
struct Wire<Map, std::enable_if_t<!is_taught<Map>, std::void_t<typename Map::mapped_type>>> {
    using Key = Wire<typename Map::key_type>;
    using Item = Wire<typename Map::mapped_type>;

    static std::string name(const State &) {
        return "map";
    }

    static bool fits(const plait_value &value) {
        if (!is_collection(value, PLAIT_MAP)) return false;
        for (size_t i = 0; i < plait_length(value); i++) {
            if (!Key::fits(plait_as_map(value)[i].key) || !Item::fits(plait_as_map(value)[i].value))
                return false;
        }
        return true;
    }

    static Map read(const plait_value &value, State &state) {
        Map map;
        for (size_t i = 0; i < plait_length(value); i++) {
            map.emplace(Key::read(plait_as_map(value)[i].key, state),
                        Item::read(plait_as_map(value)[i].value, state));
        }
        return map;
    }

    static plait_value write(const Map &map, Arena &arena) {
        auto &entries = arena.keep(std::vector<plait_entry>());
        for (const auto &[key, item] : map)
            entries.push_back({Key::write(key, arena), Item::write(item, arena)});
        return plait_map(entries.data(), entries.size());
    }
};

template <class T>
inline constexpr bool is_tuple = false;
template <class... T>
inline constexpr bool is_tuple<std::tuple<T...>> = true;
template <class A, class B>
inline constexpr bool is_tuple<std::pair<A, B>> = true;

/// A list of fixed length; as a function's result, several results.
template <class Tuple, class = std::make_index_sequence<std::tuple_size_v<Tuple>>>
struct TupleWire;
template <class Tuple, size_t... I>
struct TupleWire<Tuple, std::index_sequence<I...>> {
    template <size_t N>
    using Item = WireOf<std::tuple_element_t<N, Tuple>>;

    static std::string name(const State &) {
        return "list";
    }
    static std::vector<std::string> item_names([[maybe_unused]] const State &state) {
        return {Item<I>::name(state)...};
    }
    static Tuple read(const plait_value &value, State &state) {
        return {Item<I>::read(plait_as_list(value)[I], state)...};
    }

    static bool fits(const plait_value &value) {
        return value.type == PLAIT_LIST && plait_length(value) == sizeof...(I) &&
               (Item<I>::fits(plait_as_list(value)[I]) && ...);
    }

    static plait_value write(const Tuple &tuple, Arena &arena) {
        return plait_list(
            arena.keep(std::vector<plait_value>{Item<I>::write(std::get<I>(tuple), arena)...}).data(),
            sizeof...(I));
    }
};

template <class Tuple>
struct Wire<Tuple, std::enable_if_t<is_tuple<Tuple>>> : TupleWire<Tuple> {};

template <class T, class = void>
struct LayoutOf {
    using type = T;
};
template <class T>
struct LayoutOf<T, std::void_t<typename Type<T>::Layout>> {
    using type = typename Type<T>::Layout;
};

template <class Member>
constexpr plait_field_type field_type() {
    using T = typename LayoutOf<Member>::type;
    if constexpr (std::is_enum_v<T> && !is_taught<T>)
        return field_type<std::underlying_type_t<T>>();
    else if constexpr (std::is_same_v<T, bool>)
        return PLAIT_FIELD_BOOL;
    else if constexpr (std::is_same_v<T, float>)
        return PLAIT_FIELD_F32;
    else if constexpr (std::is_same_v<T, double>)
        return PLAIT_FIELD_F64;
    else if constexpr (std::is_same_v<T, plait_vec2>)
        return PLAIT_FIELD_VEC2;
    else if constexpr (std::is_same_v<T, plait_vec3>)
        return PLAIT_FIELD_VEC3;
    else if constexpr (std::is_same_v<T, plait_vec4>)
        return PLAIT_FIELD_VEC4;
    else if constexpr (std::is_same_v<T, plait_quat>)
        return PLAIT_FIELD_QUAT;
    else if constexpr (std::is_same_v<T, Entity>)
        return PLAIT_FIELD_ENTITY;
    else if constexpr (std::is_same_v<T, Handle>)
        return PLAIT_FIELD_HANDLE;
    else {
        static_assert(std::is_integral_v<T>,
                      "a field is plain memory; bind this member with Runtime::property");
        constexpr bool sign = std::is_signed_v<T>;
        return sizeof(T) == 1   ? (sign ? PLAIT_FIELD_I8 : PLAIT_FIELD_U8)
               : sizeof(T) == 2 ? (sign ? PLAIT_FIELD_I16 : PLAIT_FIELD_U16)
               : sizeof(T) == 4 ? (sign ? PLAIT_FIELD_I32 : PLAIT_FIELD_U32)
                                : (sign ? PLAIT_FIELD_I64 : PLAIT_FIELD_U64);
    }
}

} // namespace detail
} // namespace plait

#endif
