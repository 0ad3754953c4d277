// A result that a host function gives later. Include plait.hpp instead.
#ifndef PLAIT_PROMISE_HPP
#define PLAIT_PROMISE_HPP

#include "objects.hpp"

namespace plait {

/// As a host function's last parameter, which scripts do not pass: the function's result, to be given later
/// and from any thread. Only the first `complete` or `fail` counts. Destroying it before either fails it.
template <class T = void>
class Promise {
public:
    explicit Promise(plait_pending *pending) : pending_(pending) {}

    Promise(Promise &&other) noexcept : pending_(other.take()) {}

    Promise &operator=(Promise other) noexcept {
        std::swap(pending_, other.pending_);
        return *this;
    }

    ~Promise() {
        plait_fail(take(), "the engine has dropped it");
    }

    template <class Void = T, class = std::enable_if_t<std::is_void_v<Void>>>
    void complete() {
        plait_complete(take(), plait_nil());
    }

    /// An object must be the whole result, and not an item of it.
    template <class Value = T>
    void complete(const std::enable_if_t<!std::is_void_v<Value>, Value> &value) {
        if constexpr (detail::is_shared_ptr<Value>) {
            complete_object(value.get(), detail::Share(value));
        } else if constexpr (detail::is_object_pointer<Value>()) {
            complete_object(value, detail::Share(nullptr));
        } else {
            detail::Arena arena(nullptr);
            plait_complete(take(), detail::Converter<Value>::write(value, arena));
        }
    }

    void fail(const std::string &message) {
        plait_fail(take(), message.c_str());
    }

private:
    plait_pending *take() noexcept {
        return std::exchange(pending_, nullptr);
    }

    template <class Object>
    void complete_object(const Object *object, detail::Share share) {
        const plait_type_id type = detail::Converter<Object>::id();
        plait_complete_object(take(), type, detail::root_of(object), share.release(), share.owner);
    }

    plait_pending *pending_;
};

} // namespace plait

#endif
