// Describes the members of a component to Plait. Include plait.hpp instead.
#ifndef PLAIT_FIELDS_HPP
#define PLAIT_FIELDS_HPP

#include "convert.hpp"

namespace plait {

/// A member of the component `C`, from `field` or `read_only`.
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
constexpr plait_field_type integer_field_type() {
    constexpr bool is_signed = std::is_signed_v<T>;
    switch (sizeof(T)) {
    case 1:
        return is_signed ? PLAIT_FIELD_I8 : PLAIT_FIELD_U8;
    case 2:
        return is_signed ? PLAIT_FIELD_I16 : PLAIT_FIELD_U16;
    case 4:
        return is_signed ? PLAIT_FIELD_I32 : PLAIT_FIELD_U32;
    default:
        return is_signed ? PLAIT_FIELD_I64 : PLAIT_FIELD_U64;
    }
}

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
        return integer_field_type<T>();
    }
}

template <class Component, class C, class T>
plait_field describe_field(const Field<C, T> &field) {
    static_assert(std::is_base_of_v<C, Component>, "this field belongs to another component");

    // offsetof cannot take a pointer to a member, so this measures in room for an object. No object is made:
    // only addresses are taken.
    alignas(Component) static char room[sizeof(Component)];
    Component *component = reinterpret_cast<Component *>(room);
    const char *member = reinterpret_cast<const char *>(&(component->*field.member));
    return {field.name, field_type<std::remove_const_t<T>>(), static_cast<size_t>(member - room)};
}

} // namespace detail
} // namespace plait

#endif
