// Typed calls from C++ into scripts. Include plait.hpp instead.
#ifndef PLAIT_CALLS_HPP
#define PLAIT_CALLS_HPP

#include "collections.hpp"
#include "objects.hpp"

namespace plait {
namespace detail {

/// A value's type for an error message, and an int's number too.
inline std::string describe(const plait_value &value) {
    static const char *const names[] = {"nil",    "bool", "int",    "float", "string", "vec3",
                                        "entity", "vec2", "vec4",   "quat",  "handle", "function",
                                        "list",   "map",  "struct", "object"};
    if (value.type == PLAIT_INT) return "int " + std::to_string(plait_as_int(value));
    return value.type <= PLAIT_OBJECT ? names[value.type] : "value";
}

template <class T>
Result<T> mismatch(RuntimeState &state, const plait_value &value) {
    const std::string wanted = Converter<T>::name(state);
    return state.make_error(PLAIT_ERR_ARGUMENT, "the script's " + describe(value) +
                                                    " does not fit the C++ type, which takes " + wanted);
}

template <class T>
inline Result<T> convert(RuntimeState &state, const plait_value &value) {
    if (!Converter<T>::fits(value)) return mismatch<T>(state, value);
    return Converter<T>::read(value, state);
}

/// Gives `use` the arguments as an array and its length.
template <class Use, class... Args>
inline plait_status with_values(RuntimeState &state, Use &&use, const Args &...args) {
    [[maybe_unused]] Arena arena(&state);
    // An array cannot be empty.
    constexpr size_t room = sizeof...(Args) > 0 ? sizeof...(Args) : 1;
    const plait_value values[room] = {ConverterOf<const Args &>::write(args, arena)...};
    return use(values, sizeof...(Args));
}

template <class R>
inline Result<R> convert_results(RuntimeState &state, const plait_results &results) {
    if constexpr (is_tuple<R>) {
        // Snake gives several results as one array, and the other languages give them one by one.
        const bool is_one_list = results.count == 1 && results.values[0].type == PLAIT_LIST;
        if (!is_one_list) return convert<R>(state, plait_list(results.values, results.count));
    }
    static constexpr plait_value nil = {PLAIT_NIL, 0, {0, 0}};
    return convert<R>(state, results.count > 0 ? results.values[0] : nil);
}

/// Calls a script through `make(values, count, results)`, a function of the C API, and converts the results.
template <class R, class Call, class... Args>
inline Result<R> call(RuntimeState &state, Call &&make, const Args &...args) {
    plait_results results;
    const auto use = [&](const plait_value *values, size_t count) {
        return make(values, count, std::is_void_v<R> ? nullptr : &results);
    };
    const plait_status status = with_values(state, use, args...);
    if (status != PLAIT_OK) return state.last_error(status);
    if constexpr (std::is_void_v<R>)
        return {};
    else
        return convert_results<R>(state, results);
}

} // namespace detail

/// A script's function, kept for as long as this or a copy of it lives. It follows reloads, and may outlive
/// its runtime. Like the runtime, it is for one thread at a time.
class Function {
public:
    Function() = default;

    /// Takes over one `plait_resolve` or `plait_retain`.
    Function(std::shared_ptr<detail::RuntimeState> state, plait_callable id)
        : state_(std::move(state)), id_(id) {}

    Function(const Function &other) : state_(other.state_), id_(other.id_) {
        if (state_) plait_retain(state_->raw, id_);
    }

    Function(Function &&other) noexcept : state_(std::move(other.state_)), id_(std::exchange(other.id_, 0)) {}

    Function &operator=(Function other) noexcept {
        state_.swap(other.state_);
        std::swap(id_, other.id_);
        return *this;
    }

    ~Function() {
        if (state_) plait_release(state_->raw, id_);
    }

    explicit operator bool() const {
        return id_ != 0;
    }

    plait_callable raw() const {
        return id_;
    }

    template <class R = void, class... Args>
    Result<R> call(const Args &...args) const {
        if (!state_) return Error(PLAIT_ERR_NOT_FOUND, "the plait::Function is empty");
        return detail::call<R>(
            *state_, [&](auto... rest) { return plait_invoke(state_->raw, id_, rest...); }, args...);
    }

private:
    std::shared_ptr<detail::RuntimeState> state_;
    plait_callable id_ = 0;
};

namespace detail {

template <>
struct Converter<Function> {
    static std::string name(const RuntimeState &) {
        return "function";
    }

    static bool fits(const plait_value &value) {
        return value.type == PLAIT_FUNCTION || value.type == PLAIT_NIL;
    }

    static plait_value write(const Function &function, Arena &) {
        return function ? plait_callable_value(function.raw()) : plait_nil();
    }

    static Function read(const plait_value &value, RuntimeState &state) {
        if (value.type == PLAIT_NIL) return {};

        const plait_callable id = plait_as_callable(value);
        const plait_status status = plait_retain(state.raw, id);
        if (status != PLAIT_OK) return {};
        return {state.shared_from_this(), id};
    }
};

} // namespace detail
} // namespace plait

#endif
