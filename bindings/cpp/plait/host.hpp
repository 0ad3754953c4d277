// Turns a C++ callable into a declaration and a `plait_function`. Include plait.hpp instead.
#ifndef PLAIT_HOST_HPP
#define PLAIT_HOST_HPP

#include "calls.hpp"
#include "declaration.hpp"
#include "promise.hpp"

namespace plait {
namespace detail {

/// The result and the parameters of a callable, as a type.
template <class R, class... Args>
struct Signature {};

// These are only for `SignatureOf`, and are never called: a function, a member function, and a lambda.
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

template <class T>
inline constexpr bool is_promise = false;
template <class T>
inline constexpr bool is_promise<Promise<T>> = true;

/// What a member function is called on: a declared class's object, or else a component's entity.
template <class C>
struct Receiver {
    C *object;
    plait_entity entity;
};

template <class C>
struct Converter<Receiver<C>> {
    using Declared = C;

    static std::string name(const RuntimeState &state) {
        const std::string *declared = state.name_of<C>();
        return declared && state.class_bases.count(*declared) ? *declared : "entity";
    }

    static Receiver<C> read(const plait_value &value, RuntimeState &) {
        char *root = static_cast<char *>(plait_as_object(value));
        if (!root) return {nullptr, plait_as_entity(value)};
        return {reinterpret_cast<C *>(root + offset_from_root<C>.load(std::memory_order_relaxed)),
                PLAIT_NO_ENTITY};
    }
};

/// Whether T takes every value of its declared type, so that Plait's own check of an argument is enough.
template <class T>
constexpr bool takes_all() {
    if constexpr (is_promise<T>)
        return true;
    else if constexpr (is_taught<T>)
        return takes_all<typename Type<T>::As>();
    else if constexpr (is_declared<T>)
        return true;
    else if constexpr (std::is_integral_v<T>)
        return sizeof(T) == 8 || std::is_same_v<T, bool>;
    else
        return std::is_floating_point_v<T> || std::is_same_v<T, Entity> || std::is_same_v<T, plait_vec2> ||
               std::is_same_v<T, plait_vec3>;
}

/// `plait_return`, marked `noexcept`. The compiler then saves no registers for a catch around a host function
/// that cannot throw either.
inline void return_value(plait_context *context, const plait_value &value) noexcept {
    plait_return(context, value);
}

/// Returns each item of a tuple, from the one at `I` on, as a result of its own.
template <size_t I = 0, class Tuple>
inline void return_items([[maybe_unused]] plait_context *context, [[maybe_unused]] const Tuple &tuple,
                         [[maybe_unused]] Arena &arena) {
    if constexpr (I < std::tuple_size_v<Tuple>) {
        using Item = ConverterOf<std::tuple_element_t<I, Tuple>>;
        return_value(context, Item::write(std::get<I>(tuple), arena));
        return_items<I + 1>(context, tuple, arena);
    }
}

/// The declared results of a C++ result type, and how to hand them over.
template <class R>
struct Returns {
    static std::string name(const RuntimeState &state) {
        if constexpr (is_tuple<R>)
            return "(" + join(Converter<R>::item_names(state)) + ")";
        else if constexpr (is_object_pointer<R>())
            return Converter<R>::name(state) + "?";
        else
            return Converter<R>::name(state);
    }

    static void give(plait_context *context, const R &result, RuntimeState &state) {
        Arena arena(&state);
        if constexpr (is_tuple<R>)
            return_items(context, result, arena);
        else
            return_value(context, Converter<R>::write(result, arena));
    }
};

template <>
struct Returns<void> {
    static std::string name(const RuntimeState &) {
        return "void";
    }
};

template <class T>
struct Returns<Result<T>> : Returns<T> {
    static void give(plait_context *context, const Result<T> &result, [[maybe_unused]] RuntimeState &state) {
        if (!result) {
            plait_raise(context, result.error().text().c_str());
            return;
        }
        if constexpr (!std::is_void_v<T>) Returns<T>::give(context, *result, state);
    }
};

/// A `Promise` is a parameter to C++, and a result to scripts.
template <class T>
struct Returns<Promise<T>> {
    static std::string name([[maybe_unused]] const RuntimeState &state) {
        if constexpr (std::is_void_v<T>)
            return "pending";
        else
            return "pending<" + Returns<T>::name(state) + ">";
    }
};

template <class R, class... Args>
struct DeclaredResult {
    using type = R;
};

template <class R, class First, class... Rest>
struct DeclaredResult<R, First, Rest...> {
    static_assert(!is_promise<First> || (sizeof...(Rest) == 0 && std::is_void_v<R>),
                  "a Promise is the last parameter of a function that returns void");
    using type = std::conditional_t<is_promise<First>, First, typename DeclaredResult<R, Rest...>::type>;
};

/// A callable of the engine, with what Plait needs to declare it and to call it.
template <class F, class = SignatureOf<F>>
struct BoundFunction;

template <class F, class R, class... Args>
struct BoundFunction<F, Signature<R, Args...>> {
    using Results = Returns<typename DeclaredResult<std::decay_t<R>, std::decay_t<Args>...>::type>;

    F function;
    RuntimeState &state;

    std::vector<std::string> parameter_types() const {
        std::vector<std::string> types;
        (add_type<std::decay_t<Args>>(types), ...);
        return types;
    }

    Result<std::string> declaration(std::string_view given) const {
        return declare_function(state, given, parameter_types(), Results::name(state));
    }

    /// The `plait_function`, whose `user` is this object.
    static void thunk(plait_context *context, const plait_value *args, size_t count, void *user) noexcept {
        BoundFunction &self = *static_cast<BoundFunction *>(user);
        const auto call = [&] { self.run(context, args, count, std::index_sequence_for<Args...>()); };
        const auto raise = [&](const char *what) { plait_raise(context, what); };
        catch_exceptions(call, raise);
    }

private:
    template <class T>
    void add_type([[maybe_unused]] std::vector<std::string> &types) const {
        if constexpr (!is_promise<T>) types.push_back(Converter<T>::name(state));
    }

    /// The value for the parameter `i`, whose type is T. A variadic one gets all the rest as a list.
    template <class T>
    static decltype(auto) argument(const plait_value *args, [[maybe_unused]] size_t count, size_t i) {
        if constexpr (is_variadic<std::decay_t<T>>)
            return plait_list(args + i, count - i);
        else if constexpr (is_promise<std::decay_t<T>>)
            return plait_nil();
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
    static bool accept([[maybe_unused]] plait_context *context, [[maybe_unused]] const plait_value &value) {
        if constexpr (takes_all<std::decay_t<T>>()) {
            return true;
        } else {
            const bool fits = ConverterOf<T>::fits(value);
            if (!fits) reject(context, value);
            return fits;
        }
    }

    template <class T>
    decltype(auto) read([[maybe_unused]] plait_context *context, [[maybe_unused]] const plait_value &value) {
        if constexpr (is_promise<std::decay_t<T>>)
            return std::decay_t<T>(plait_return_pending(state.raw, context));
        else
            return ConverterOf<T>::read(value, state);
    }

    template <size_t... I>
    void run([[maybe_unused]] plait_context *context, [[maybe_unused]] const plait_value *args,
             [[maybe_unused]] size_t count, std::index_sequence<I...>) {
        const bool all_fit = (accept<Args>(context, argument<Args>(args, count, I)) && ...);
        if (!all_fit) return;
        if constexpr (std::is_void_v<R>)
            function(read<Args>(context, argument<Args>(args, count, I))...);
        else
            Results::give(context, function(read<Args>(context, argument<Args>(args, count, I))...), state);
    }
};

/// A member function with its object, as a callable.
template <class Method, class Object, class R, class... Args>
auto on_object(Method method, Object *object, Signature<R, Args...>) {
    return [method, object](Args... args) -> R { return (object->*method)(std::forward<Args>(args)...); };
}

/// `Result<R>`, unless R is a `Result` already.
template <class R>
struct Fallible {
    using type = Result<R>;
};

template <class T>
struct Fallible<Result<T>> {
    using type = Result<T>;
};

/// `work`, which takes a component or an object and then `Args`, as a callable that takes a `Receiver` and
/// then `Args`.
template <class C, class Work, class R, class... Args>
auto on_receiver(const RuntimeState &state, Work work, Signature<R, Args...>) {
    const auto declared = state.components.find(&type_key<C>);
    const ComponentGetter getter = declared == state.components.end() ? ComponentGetter{} : declared->second;

    return [getter, work](Receiver<C> receiver, Args... args) -> typename Fallible<std::decay_t<R>>::type {
        C *self = receiver.object;
        if (!self) {
            if (!getter.get) return fail("its class must first be declared with Runtime::component");
            self = static_cast<C *>(getter.get(receiver.entity, getter.user));
        }
        if (!self) return fail("entity " + std::to_string(receiver.entity) + " does not have the component");

        if constexpr (std::is_void_v<R>) {
            std::invoke(work, *self, std::forward<Args>(args)...);
            return Result<>();
        } else {
            return std::invoke(work, *self, std::forward<Args>(args)...);
        }
    };
}

/// A callable as it is, and a pointer to a member as a callable that takes a `Receiver`.
template <class F>
F as_callable(const RuntimeState &, F function) {
    return function;
}

template <class Member, class C>
auto as_callable(const RuntimeState &state, Member C::*member) {
    if constexpr (std::is_function_v<Member>)
        return on_receiver<C>(state, member, SignatureOf<Member C::*>());
    else
        return on_receiver<C>(state, member, Signature<Member>());
}

/// The two functions of a property, which Plait calls with one `user` pointer.
template <class Reader, class Writer>
struct Accessors {
    Reader *reader;
    Writer *writer;

    static void read(plait_context *context, const plait_value *args, size_t count, void *user) {
        Reader::thunk(context, args, count, static_cast<Accessors *>(user)->reader);
    }

    static void write(plait_context *context, const plait_value *args, size_t count, void *user) {
        Writer::thunk(context, args, count, static_cast<Accessors *>(user)->writer);
    }
};

/// A callable that listens to an event. It may take fewer parameters than the event has.
template <class F, class = SignatureOf<F>>
struct EventListener;

template <class F, class R, class... Args>
struct EventListener<F, Signature<R, Args...>> {
    F function;
    RuntimeState &state;

    static void thunk(const plait_value *args, size_t count, void *user) noexcept {
        EventListener &self = *static_cast<EventListener *>(user);
        catch_exceptions([&] { self.run(args, count, std::index_sequence_for<Args...>()); });
    }

private:
    template <size_t... I>
    void run([[maybe_unused]] const plait_value *args, size_t count, std::index_sequence<I...>) {
        if (count + 1 > sizeof...(Args) && (ConverterOf<Args>::fits(args[I]) && ...))
            function(ConverterOf<Args>::read(args[I], state)...);
        else
            state.make_error(PLAIT_ERR_ARGUMENT, "an event's arguments do not fit the engine's listener");
    }
};

/// The engine's function from an entity to a pointer to its component.
template <class F, class = SignatureOf<F>>
struct GetterFunction;

template <class F, class C, class Id>
struct GetterFunction<F, Signature<C *, Id>> {
    using Component = C;

    F function;
    RuntimeState &state;

    static void *thunk(plait_entity entity, void *user) noexcept {
        GetterFunction &self = *static_cast<GetterFunction *>(user);
        const plait_value id = plait_entity_value(entity);
        C *found = nullptr;
        catch_exceptions([&] {
            if (ConverterOf<Id>::fits(id)) found = self.function(ConverterOf<Id>::read(id, self.state));
        });
        return const_cast<std::remove_const_t<C> *>(found);
    }
};

} // namespace detail
} // namespace plait

#endif
