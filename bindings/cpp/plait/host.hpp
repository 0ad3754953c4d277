// Turns a C++ callable into a declaration and a `plait_function`. Include plait.hpp instead.
#ifndef PLAIT_HOST_HPP
#define PLAIT_HOST_HPP

#include "calls.hpp"

namespace plait {
namespace detail {

template <class R, class... Args>
struct Signature {};

template <class R, class... Args>
Signature<R, Args...> signature_of(R (*)(Args...));
template <class R, class C, class... Args>
Signature<R, Args...> signature_of(R (C::*)(Args...));
template <class R, class C, class... Args>
Signature<R, Args...> signature_of(R (C::*)(Args...) const);
template <class F>
auto signature_of(const F &) -> decltype(signature_of(&F::operator()));
template <class F>
using SignatureOf = decltype(signature_of(std::declval<F>()));

template <class T>
inline constexpr bool is_variadic = false;
template <class T>
inline constexpr bool is_variadic<Variadic<T>> = true;

/// Whether T takes every value of its declared type, so that Plait's own check of an argument is enough.
template <class T>
constexpr bool takes_all() {
    if constexpr (is_taught<T>)
        return takes_all<typename Type<T>::As>();
    else if constexpr (std::is_integral_v<T>)
        return sizeof(T) == 8 || std::is_same_v<T, bool>;
    else
        return std::is_floating_point_v<T> || std::is_same_v<T, Entity> || std::is_same_v<T, plait_vec2> ||
               std::is_same_v<T, plait_vec3>;
}

inline std::string join(const std::vector<std::string> &parts) {
    std::string all;
    for (const std::string &part : parts)
        all += (all.empty() ? "" : ", ") + part;
    return all;
}

/// The parameters between the brackets of `Name(a, b = vec2(0, 1), c = "x, y")`.
inline std::vector<std::string> split_parameters(std::string_view list) {
    std::vector<std::string> parts(1);
    int depth = 0;
    bool quoted = false, escaped = false;
    for (const char c : list) {
        if (!quoted && depth == 0 && c == ',')
            parts.emplace_back();
        else if (c != ' ' || !parts.back().empty())
            parts.back() += c;
        if (!quoted) depth += (c == '(') - (c == ')');
        quoted ^= c == '"' && !escaped;
        escaped = c == '\\' && !escaped;
    }
    if (parts.size() == 1 && parts[0].empty()) parts.clear();
    return parts;
}

/// The C API never throws. Told so, the compiler keeps no registers for a catch around a function that cannot
/// throw either.
inline void hand_over(plait_context *context, const plait_value &value) noexcept {
    plait_return(context, value);
}

/// The declared results of a C++ result type, and how to hand them over.
template <class R>
struct Returns {
    static std::string name(const State &state) {
        if constexpr (is_tuple<R>)
            return "(" + join(Wire<R>::item_names(state)) + ")";
        else
            return Wire<R>::name(state);
    }

    static void give(plait_context *context, const R &result) {
        Arena arena;
        if constexpr (is_tuple<R>) {
            std::apply(
                [&](const auto &...item) {
                    (hand_over(context, WireOf<decltype(item)>::write(item, arena)), ...);
                },
                result);
        } else {
            hand_over(context, Wire<R>::write(result, arena));
        }
    }
};

template <>
struct Returns<void> {
    static std::string name(const State &) {
        return "void";
    }
};

template <class T>
struct Returns<Result<T>> : Returns<T> {
    static void give(plait_context *context, const Result<T> &result) {
        if (!result) return plait_raise(context, result.error().text().c_str());
        if constexpr (!std::is_void_v<T>) Returns<T>::give(context, *result);
    }
};

template <class F, class = SignatureOf<F>>
struct Host;
template <class F, class R, class... Args>
struct Host<F, Signature<R, Args...>> {
    using Results = Returns<std::decay_t<R>>;

    F function;
    State &state;

    /// Puts the types into `Name` or `Name(a, b = 1)`. A method's first parameter, its entity, is not
    /// written.
    Result<std::string> declaration(std::string_view given) const {
        const size_t open = given.find('('), close = given.rfind(')');
        const std::string name(given.substr(0, open));
        std::vector<std::string> parameters = {WireOf<Args>::name(state)...}, names;
        const auto refuse = [&](const std::string &cause) {
            return state.refuse(PLAIT_ERR_ARGUMENT, "cannot bind \"" + std::string(given) + "\": " + cause);
        };
        if (name.find(':') != name.npos) {
            if (parameters.empty() || parameters[0] != "entity")
                return refuse("a method's first parameter must be its entity");
            parameters.erase(parameters.begin());
        }
        if (open == given.npos) {
            while (names.size() < parameters.size())
                names.push_back("arg" + std::to_string(names.size() + 1));
        } else if (close != given.size() - 1) {
            return refuse("write only names and defaults, as in \"Add(a, b = 1)\"; the types come from C++");
        } else {
            names = split_parameters(given.substr(open + 1, close - open - 1));
        }
        if (names.size() != parameters.size()) {
            return refuse("it names " + std::to_string(names.size()) + " parameters, but the function has " +
                          std::to_string(parameters.size()));
        }
        for (size_t i = 0; i < names.size(); i++)
            parameters[i] += " " + names[i];
        return name + "(" + join(parameters) + ") -> " + Results::name(state);
    }

    static void thunk(plait_context *context, const plait_value *args, size_t count, void *user) noexcept {
        contain(
            [&] { static_cast<Host *>(user)->run(context, args, count, std::index_sequence_for<Args...>()); },
            [&](const char *what) { plait_raise(context, what); });
    }

private:
    template <class T>
    static decltype(auto) argument(const plait_value *args, [[maybe_unused]] size_t count, size_t i) {
        if constexpr (is_variadic<std::decay_t<T>>)
            return plait_list(args + i, count - i);
        else
            return args[i];
    }

#ifdef __GNUC__
    [[gnu::cold, gnu::noinline]]
#endif
    static void reject(plait_context *context, const plait_value &value) {
        plait_raise(context, ("the argument " + describe(value) + " does not fit the engine's type").c_str());
    }

    /// Plait has checked the declared type; C++ may take less, such as a narrow int or a list of one type.
    template <class T>
    static bool accept(plait_context *context, const plait_value &value) {
        return takes_all<std::decay_t<T>>() || WireOf<T>::fits(value) || (reject(context, value), false);
    }

    template <size_t... I>
    void run([[maybe_unused]] plait_context *context, [[maybe_unused]] const plait_value *args,
             [[maybe_unused]] size_t count, std::index_sequence<I...>) {
        if (!(accept<Args>(context, argument<Args>(args, count, I)) && ...)) return;
        if constexpr (std::is_void_v<R>)
            function(WireOf<Args>::read(argument<Args>(args, count, I), state)...);
        else
            Results::give(context, function(WireOf<Args>::read(argument<Args>(args, count, I), state)...));
    }
};

/// A member function with its object, as a callable.
template <class Method, class Object, class R, class... Args>
auto on_object(Method method, Object *object, Signature<R, Args...>) {
    return [method, object](Args... args) -> R { return (object->*method)(std::forward<Args>(args)...); };
}

template <class R>
struct Fallible {
    using type = Result<R>;
};
template <class T>
struct Fallible<Result<T>> {
    using type = Result<T>;
};

/// `work`, which takes a component and then `Args`, as a callable that takes its entity and then `Args`.
template <class C, class Work, class R, class... Args>
auto on_component(const State &state, Work work, Signature<R, Args...>) {
    const auto declared = state.components.find(&type_key<C>);
    const Locator locator = declared == state.components.end() ? Locator{} : declared->second;
    return [locator, work](Entity entity, Args... args) -> typename Fallible<std::decay_t<R>>::type {
        if (!locator.get) return fail("its class must first be declared with Runtime::component");
        C *component = static_cast<C *>(locator.get(entity.id, locator.user));
        if (!component) return fail("entity " + std::to_string(entity.id) + " does not have the component");
        if constexpr (std::is_void_v<R>)
            return std::invoke(work, *component, std::forward<Args>(args)...), Result<>();
        else
            return std::invoke(work, *component, std::forward<Args>(args)...);
    };
}

/// A callable as it is, and a pointer to a component's member as a callable that takes the entity.
template <class F>
F as_callable(const State &, F function) {
    return function;
}
template <class Member, class C>
auto as_callable(const State &state, Member C::*member) {
    if constexpr (std::is_function_v<Member>)
        return on_component<C>(state, member, SignatureOf<Member C::*>());
    else
        return on_component<C>(state, member, Signature<Member>());
}

/// The engine's function from an entity to a pointer to its component.
template <class F, class = SignatureOf<F>>
struct Getter;
template <class F, class C, class Id>
struct Getter<F, Signature<C *, Id>> {
    using Component = C;

    F function;
    State &state;

    static void *thunk(plait_entity entity, void *user) noexcept {
        Getter &self = *static_cast<Getter *>(user);
        const plait_value id = plait_entity_value(entity);
        C *found = nullptr;
        contain([&] {
            found = WireOf<Id>::fits(id) ? self.function(WireOf<Id>::read(id, self.state)) : nullptr;
        });
        return const_cast<std::remove_const_t<C> *>(found);
    }
};

} // namespace detail
} // namespace plait

#endif
