// Errors as values, so that plait.hpp works with and without exceptions. Include plait.hpp instead.
#ifndef PLAIT_RESULT_HPP
#define PLAIT_RESULT_HPP

#include <plait.h>

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace plait {

/// A copy of a `plait_error`.
struct Error {
    plait_status status = PLAIT_OK;
    std::string message, file, script, traceback;
    uint32_t line = 0, column = 0;
    plait_entity entity = PLAIT_NO_ENTITY;
    /// The other errors of the same operation, such as a compiler's.
    std::vector<Error> more;
    /// How often it has happened by now.
    uint64_t count = 1;

    Error() = default;

    Error(plait_status kind, std::string cause) : status(kind), message(std::move(cause)) {}

    explicit Error(const plait_error &first) {
        copy_from(first);
        for (const plait_error *next = first.next; next; next = next->next) {
            more.emplace_back();
            more.back().copy_from(*next);
        }
    }

    /// `file:line:column: message`, one line for each error.
    std::string text() const {
        std::string all;
        if (!file.empty()) {
            all += file;
            if (line) all += ":" + std::to_string(line);
            if (line && column) all += ":" + std::to_string(column);
            all += ": ";
        }
        all += message;
        if (entity != PLAIT_NO_ENTITY)
            all += " (script " + script + ", entity " + std::to_string(entity) + ")";
        for (const Error &other : more)
            all += "\n" + other.text();
        return all;
    }

private:
    void copy_from(const plait_error &from) {
        status = from.status;
        line = from.line;
        column = from.column;
        entity = from.entity;
        count = from.count;
        message = from.message;
        file = from.file;
        script = from.script;
        traceback = from.traceback;
    }
};

/// What a host function that returns a `Result` gives to fail the script's call.
inline Error fail(std::string message) {
    return {PLAIT_ERR_SCRIPT, std::move(message)};
}

namespace detail {

using ErrorHandler = std::function<void(const Error &)>;

/// Runs `work`, and gives the text of any exception to `on_throw`.
template <class Work, class OnThrow>
inline void catch_exceptions(Work &&work, [[maybe_unused]] OnThrow &&on_throw) noexcept {
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
    try {
        work();
    } catch (const std::exception &exception) {
        on_throw(exception.what());
    } catch (...) {
        on_throw("a C++ exception of unknown type");
    }
#else
    work();
#endif
}

/// For a callback whose exception has no script to go to.
template <class Work>
inline void catch_exceptions(Work &&work) noexcept {
    catch_exceptions(work,
                     [](const char *what) { std::fprintf(stderr, "plait: a callback threw: %s\n", what); });
}

/// The error of a failed `Result`. If nobody has seen it by the time it is destroyed, it reports itself.
struct Failure {
    Error error;
    std::weak_ptr<ErrorHandler> handler;
    bool seen = false;

    Failure(Error cause, std::weak_ptr<ErrorHandler> to) : error(std::move(cause)), handler(std::move(to)) {}

    ~Failure() {
        if (seen) return;
        catch_exceptions([&] {
            const std::shared_ptr<ErrorHandler> to = handler.lock();
            if (to && *to)
                (*to)(error);
            else
                std::fprintf(stderr, "plait: %s\n", error.text().c_str());
        });
    }
};

} // namespace detail

template <class T = void>
class Result;

/// Success or an `Error`. An error that nobody looks at goes to the runtime's error handler, so it is never
/// lost.
template <>
class Result<void> {
public:
    Result() = default;

    Result(Error error) : Result(std::move(error), {}) {}

    Result(Error error, std::weak_ptr<detail::ErrorHandler> handler)
        : failure_(std::make_unique<detail::Failure>(std::move(error), std::move(handler))) {}

    /// Whether it is a success. Asking counts as looking at the error, as do `status` and `error`.
    explicit operator bool() const {
        if (!failure_) return true;
        failure_->seen = true;
        return false;
    }

    plait_status status() const {
        return *this ? PLAIT_OK : failure_->error.status;
    }

    /// After a success, one whose status is `PLAIT_OK`.
    const Error &error() const {
        static const Error none;
        return *this ? none : failure_->error;
    }

private:
    std::unique_ptr<detail::Failure> failure_;
};

/// A `T` or an `Error`.
template <class T>
class Result : public Result<void> {
public:
    Result(T value) : value_(std::move(value)) {}

    Result(Error error) : Result<void>(std::move(error)) {}

    /// Passes a failure on.
    Result(Result<void> &&failure) : Result<void>(std::move(failure)) {}

    /// Only after a success; otherwise these print the error and abort.
    const T &operator*() const & {
        abort_unless_success();
        return *value_;
    }

    T operator*() && {
        abort_unless_success();
        return std::move(*value_);
    }

    const T *operator->() const {
        abort_unless_success();
        return &*value_;
    }

    /// The error, if there is one, still goes to the error handler.
    T value_or(T fallback) const {
        return value_ ? *value_ : fallback;
    }

private:
    void abort_unless_success() const {
        if (value_) return;
        std::fprintf(stderr, "plait: the value of a failed Result was used: %s\n", error().text().c_str());
        std::abort();
    }

    std::optional<T> value_;
};

} // namespace plait

#endif
