// What a `Runtime` keeps besides its `plait_runtime`. Include plait.hpp instead.
#ifndef PLAIT_STATE_HPP
#define PLAIT_STATE_HPP

#include <map>

#include "result.hpp"

namespace plait {
namespace detail {

/// An address of its own for each type, with no RTTI.
template <class T>
inline char type_key;

/// How to find a declared component, given an entity.
struct ComponentGetter {
    plait_component_getter get;
    void *user;
};

/// What a `Runtime` shares with its callbacks and its `Function`s.
struct RuntimeState : std::enable_shared_from_this<RuntimeState> {
    /// Null once the runtime is freed.
    plait_runtime *raw = nullptr;
    std::shared_ptr<ErrorHandler> on_error = std::make_shared<ErrorHandler>();
    /// The engine's callables, whose addresses Plait holds as `user` pointers.
    std::vector<std::shared_ptr<void>> callbacks;
    /// Both of these are by `&type_key<T>`.
    std::map<const void *, std::string> enum_names;
    std::map<const void *, ComponentGetter> components;

    /// A failure that the C++ side has found by itself.
    Result<> make_error(plait_status status, std::string cause) const {
        return {Error(status, std::move(cause)), on_error};
    }

    Result<> check(plait_status status) const {
        return status == PLAIT_OK ? Result<>() : last_error(status);
    }

    /// The failure of a call of the C API that has just given `status`.
    Result<> last_error(plait_status status) const {
        if (!raw) return make_error(status, "the runtime has been freed");
        // With this status, the last error may belong to the thread that is inside the runtime.
        if (status == PLAIT_ERR_BUSY)
            return make_error(status, "another thread or another frame is inside the runtime");
        return {Error(*plait_last_error(raw)), on_error};
    }
};

} // namespace detail
} // namespace plait

#endif
