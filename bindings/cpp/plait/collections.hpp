// Converts lists, maps and tuples between C++ and scripts. Include plait.hpp instead.
#ifndef PLAIT_COLLECTIONS_HPP
#define PLAIT_COLLECTIONS_HPP

#include <tuple>

#include "convert.hpp"

namespace plait {
namespace detail {

/// Whether the value is of `type`, a list or a map. An empty one is both, since Lua cannot tell them apart.
inline bool is_collection(const plait_value &value, plait_type type) {
    if (plait_type_of(value) == type) return true;
    const bool is_list_or_map = value.type == PLAIT_LIST || value.type == PLAIT_MAP;
    return is_list_or_map && plait_length(value) == 0;
}

template <class List>
struct ListConverter {
    using Item = Converter<typename List::value_type>;

    static bool fits(const plait_value &value) {
        if (!is_collection(value, PLAIT_LIST)) return false;
        for (size_t i = 0; i < plait_length(value); i++) {
            if (!Item::fits(plait_as_list(value)[i])) return false;
        }
        return true;
    }

    static List read(const plait_value &value, RuntimeState &state) {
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
struct Converter<std::vector<T, Allocator>> : ListConverter<std::vector<T, Allocator>> {
    static std::string name(const RuntimeState &state) {
        return state.has_exact_types || is_declared<T> ? "list<" + Converter<T>::name(state) + ">" : "list";
    }
};

template <class T>
struct Converter<Variadic<T>> : ListConverter<Variadic<T>> {
    static std::string name(const RuntimeState &state) {
        return Converter<T>::name(state) + "...";
    }
};

/// Any type that has a `mapped_type`, such as `std::map` and `std::unordered_map`.
template <class Map>
struct Converter<Map, std::enable_if_t<!is_taught<Map>, std::void_t<typename Map::mapped_type>>> {
    using Key = Converter<typename Map::key_type>;
    using Item = Converter<typename Map::mapped_type>;

    static std::string name(const RuntimeState &) {
        return "map";
    }

    static bool fits(const plait_value &value) {
        if (!is_collection(value, PLAIT_MAP)) return false;
        for (size_t i = 0; i < plait_length(value); i++) {
            const plait_entry &entry = plait_as_map(value)[i];
            if (!Key::fits(entry.key) || !Item::fits(entry.value)) return false;
        }
        return true;
    }

    static Map read(const plait_value &value, RuntimeState &state) {
        Map map;
        for (size_t i = 0; i < plait_length(value); i++) {
            const plait_entry &entry = plait_as_map(value)[i];
            map.emplace(Key::read(entry.key, state), Item::read(entry.value, state));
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
struct TupleConverter;

template <class Tuple, size_t... I>
struct TupleConverter<Tuple, std::index_sequence<I...>> {
    template <size_t N>
    using Item = ConverterOf<std::tuple_element_t<N, Tuple>>;

    static std::string name(const RuntimeState &) {
        return "list";
    }

    static std::vector<std::string> item_names([[maybe_unused]] const RuntimeState &state) {
        return {Item<I>::name(state)...};
    }

    static Tuple read(const plait_value &value, RuntimeState &state) {
        return {Item<I>::read(plait_as_list(value)[I], state)...};
    }

    static bool fits(const plait_value &value) {
        return value.type == PLAIT_LIST && plait_length(value) == sizeof...(I) &&
               (Item<I>::fits(plait_as_list(value)[I]) && ...);
    }

    static plait_value write(const Tuple &tuple, Arena &arena) {
        const auto &items =
            arena.keep(std::vector<plait_value>{Item<I>::write(std::get<I>(tuple), arena)...});
        return plait_list(items.data(), sizeof...(I));
    }
};

template <class Tuple>
struct Converter<Tuple, std::enable_if_t<is_tuple<Tuple>>> : TupleConverter<Tuple> {};

} // namespace detail
} // namespace plait

#endif
