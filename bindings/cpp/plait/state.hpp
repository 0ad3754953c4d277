// What a `Runtime` keeps besides its `plait_runtime`. Include plait.hpp instead.
#ifndef PLAIT_STATE_HPP
#define PLAIT_STATE_HPP

#include <atomic>
#include <map>

#include "result.hpp"

namespace plait {
namespace detail {

/// An address of its own for each type, with no RTTI.
template <class T>
inline char type_key;

/// What Plait calls a declared struct or class. It is the same in every runtime, so values need none to use
/// it.
template <class T>
inline std::atomic<plait_type_id> type_id{0};

/// How far a T lies from the first of its declared bases. An object is wrapped by the address of that base,
/// so that it is one object whichever of its classes the engine has a pointer to.
template <class T>
inline std::atomic<std::ptrdiff_t> offset_from_root{0};

/// How to find a declared component, given an entity.
struct ComponentGetter {
    plait_component_getter get;
    void *user;
};

struct ObjectKeys;

/// What a `Runtime` shares with its callbacks and its `Function`s.
struct RuntimeState : std::enable_shared_from_this<RuntimeState> {
    /// Null once the runtime is freed.
    plait_runtime *raw = nullptr;
    std::shared_ptr<ErrorHandler> on_error = std::make_shared<ErrorHandler>();
    /// The engine's callables, whose addresses Plait holds as `user` pointers.
    std::vector<std::shared_ptr<void>> callbacks;
    /// Both of these are by `&type_key<T>`. The names are those of enums, structs and classes.
    std::map<const void *, std::string> type_names;
    std::map<const void *, ComponentGetter> components;
    /// The base of each declared class by name, or "".
    std::map<std::string, std::string> class_bases;
    /// It is among `callbacks`, once `Runtime::object_keys` has been called.
    ObjectKeys *object_keys = nullptr;
    /// See `Runtime::use_exact_types`.
    bool has_exact_types = false;

    /// The name that T was declared with, or null.
    template <class T>
    const std::string *name_of() const {
        const auto declared = type_names.find(&type_key<std::remove_cv_t<T>>);
        return declared == type_names.end() ? nullptr : &declared->second;
    }

    /// Whether a declared class is `base`, or derives from it.
    bool is_a(const std::string &name, const std::string &base) const {
        const auto declared = class_bases.find(name);
        return declared != class_bases.end() && (name == base || is_a(declared->second, base));
    }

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
            return make_error(status, "another thread, a frame or a callback is inside the runtime");
        return {Error(*plait_last_error(raw)), on_error};
    }
};

} // namespace detail
} // namespace plait

#endif
