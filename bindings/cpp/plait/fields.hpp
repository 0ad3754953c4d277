// Describes the members of a component or a struct to Plait. Include plait.hpp instead.
#ifndef PLAIT_FIELDS_HPP
#define PLAIT_FIELDS_HPP

#include <algorithm>
#include <array>

#include "convert.hpp"

namespace plait {

/// A member of the component or the struct `C`, from `field` or `read_only`.
template <class C, class T>
struct Field {
    const char *name;
    T C::*member;
    bool writable;
};

/// A member that scripts can read, and write unless it is const.
template <class C, class T>
Field<C, T> field(const char *name, T C::*member) {
    return {name, member, !std::is_const_v<T>};
}

/// A member that scripts can only read.
template <class C, class T>
Field<C, T> read_only(const char *name, T C::*member) {
    return {name, member, false};
}

namespace detail {

/// The known type whose bytes a T has: the one that `SameLayout` names, or else T itself.
template <class T, class = void>
struct LayoutOf {
    using type = T;
};

template <class T>
struct LayoutOf<T, std::void_t<typename Type<T>::Layout>> {
    using type = typename Type<T>::Layout;
};

template <class T>
inline constexpr bool is_std_array = false;
template <class T, size_t Length>
inline constexpr bool is_std_array<std::array<T, Length>> = true;

template <class Member>
std::string layout_name(const RuntimeState &state, bool names_enums);

/// As in C, the outermost length comes first.
template <class Element>
std::string array_name(const RuntimeState &state, bool names_enums, size_t length) {
    std::string name = layout_name<Element>(state, names_enums);
    return name.insert(std::min(name.find('['), name.size()), "[" + std::to_string(length) + "]");
}

/// A type as a `plait_member` spells it. Without `names_enums`, an enum is only its integer.
template <class Member>
std::string layout_name([[maybe_unused]] const RuntimeState &state, [[maybe_unused]] bool names_enums) {
    using T = typename LayoutOf<std::remove_cv_t<Member>>::type;
    if constexpr (std::is_array_v<T>) {
        return array_name<std::remove_extent_t<T>>(state, names_enums, std::extent_v<T>);
    } else if constexpr (is_std_array<T>) {
        return array_name<typename T::value_type>(state, names_enums, std::tuple_size_v<T>);
    } else if constexpr (std::is_enum_v<T> && !is_taught<T>) {
        const std::string integer = layout_name<std::underlying_type_t<T>>(state, false);
        const std::string *declared = state.name_of<T>();
        return declared && names_enums ? *declared + ":" + integer : integer;
    } else if constexpr (std::is_same_v<T, Entity32>) {
        return "entity32";
    } else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
        return "f" + std::to_string(8 * sizeof(T));
    } else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
        return (std::is_signed_v<T> ? "i" : "u") + std::to_string(8 * sizeof(T));
    } else {
        static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> && !is_taught<T>,
                      "a field is plain memory; bind this member with Runtime::property");
        return Converter<T>::name(state);
    }
}

/// Where a part lies in a `Whole`. `find` takes a pointer to one and gives the part's address.
template <class Whole, class Find>
std::ptrdiff_t offset_in(Find find) {
    // offsetof cannot take a pointer to a member, so this measures in room for an object. No object is made:
    // only addresses are taken.
    alignas(Whole) static char room[sizeof(Whole)];
    return reinterpret_cast<const char *>(find(reinterpret_cast<Whole *>(room))) - room;
}

/// The `plait_member`s of some fields of `Owner`, with the text that they point to.
template <class Owner>
class Members {
public:
    template <class... Fields>
    Members([[maybe_unused]] const RuntimeState &state, [[maybe_unused]] bool names_enums,
            const Fields &...fields) {
        types_.reserve(sizeof...(Fields));
        (add(state, names_enums, fields), ...);
    }

    Members(const Members &) = delete;

    const plait_member *data() const {
        return members_.data();
    }

    size_t size() const {
        return members_.size();
    }

private:
    template <class C, class T>
    void add(const RuntimeState &state, bool names_enums, const Field<C, T> &field) {
        static_assert(std::is_base_of_v<C, Owner>, "this field belongs to another type");
        const auto offset = offset_in<Owner>([&](Owner *owner) { return &(owner->*field.member); });
        types_.push_back(layout_name<T>(state, names_enums));
        members_.push_back({field.name, types_.back().c_str(), static_cast<size_t>(offset)});
    }

    std::vector<std::string> types_;
    std::vector<plait_member> members_;
};

} // namespace detail
} // namespace plait

#endif
