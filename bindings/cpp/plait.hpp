// Plait for C++17, over the C API alone. It works with and without exceptions and RTTI.
//
//   plait::Runtime rt;
//   rt.bind("Game.Add(a, b)", [](int a, int b) { return a + b; });
//   rt.component("Transform", find_transform, plait::field("Position", &Transform::position));
//   rt.load("scripts");
//   rt.attach(7, "Mover");
//   rt.update(dt);
//
// plait.h says what each function does; this header says only what it adds. Names in plait::detail may
// change.
#ifndef PLAIT_HPP
#define PLAIT_HPP

#include "plait/binder.hpp"
#include "plait/worlds.hpp"

namespace plait {

/// A method's name, prepared by `Runtime::resolve_method`.
struct Method {
    plait_method id = 0;
};

/// The script that has called a host function.
struct Caller {
    Entity entity;
    const char *script = "";
    plait_task task = 0;
};

/// Owns a `plait_runtime` and the callables that are bound to it. Its destructor runs every `OnDestroy`, so
/// declare it after what those use, and do not destroy it inside one of its own callbacks. What it can
/// declare is in plait/binder.hpp.
class Runtime : public detail::Binder {
public:
    Runtime() {
        state_->raw = plait_new();
    }

    explicit Runtime(const plait_config &config) {
        state_->raw = plait_new_with(&config);
    }

    Runtime(Runtime &&other) {
        state_.swap(other.state_);
    }

    Runtime &operator=(Runtime other) noexcept {
        state_.swap(other.state_);
        return *this;
    }

    ~Runtime() {
        plait_free(state_->raw);
        state_->raw = nullptr;
        *state_->on_error = nullptr;

        // A callback may hold a Function, which holds the state, so the state would never be freed by itself.
        // The list is emptied before the callbacks' destructors run, at the end of this block.
        std::vector<std::shared_ptr<void>> callbacks;
        callbacks.swap(state_->callbacks);
    }

    // ---- settings ----

    /// `handler(const Error &)` gets faults, and the errors of `Result`s that nobody looked at.
    template <class F>
    Result<> on_error(F handler) {
        // Every handler is kept to the end, since the one that this replaces may be running.
        auto &kept = keep<F>(std::move(handler));
        *state_->on_error = std::ref(kept);
        const auto thunk = [](const plait_error *error, void *user) {
            detail::catch_exceptions([&] { (*static_cast<F *>(user))(Error(*error)); });
        };
        return check(plait_set_error_handler(raw(), thunk, &kept));
    }

    /// `handler(plait_log_level, const char *line)` gets scripts' output.
    template <class F>
    Result<> on_log(F handler) {
        const auto thunk = [](plait_log_level level, const char *line, void *user) {
            detail::catch_exceptions([&] { (*static_cast<F *>(user))(level, line); });
        };
        auto &kept = keep<F>(std::move(handler));
        return check(plait_set_log_handler(raw(), thunk, &kept));
    }

    Result<> set_limit(plait_limit limit, uint64_t value) {
        return check(plait_set_limit(raw(), limit, value));
    }

    Result<> set_option(plait_option option, uint64_t value) {
        return check(plait_set_option(raw(), option, value));
    }

    Result<> set_option(plait_text_option option, Text value) {
        return check(plait_set_text_option(raw(), option, value.c_str));
    }

    /// Defines a symbol for `#if` in C# sources, or takes it away.
    Result<> csharp_define(Text name, bool defined = true) {
        return check(plait_csharp_define(raw(), name.c_str, defined));
    }

    // ---- scripts and frames ----

    Result<> load(Text path) {
        return check(plait_load(raw(), path.c_str));
    }

    Result<> load_source(Text file_name, std::string_view bytes) {
        return check(plait_load_source(raw(), file_name.c_str, bytes.data(), bytes.size()));
    }

    Result<> reload() {
        return check(plait_reload(raw()));
    }

    Result<> unload(Text script) {
        return check(plait_unload(raw(), script.c_str));
    }

    Result<> attach(EntityId entity, Text script) {
        return check(plait_attach(raw(), entity.id, script.c_str));
    }

    /// With no script, all that the entity has.
    Result<> detach(EntityId entity, Text script = nullptr) {
        return check(plait_detach(raw(), entity.id, script.c_str));
    }

    Result<> update(float dt, uint32_t task_budget_us = 2000) {
        return check(plait_update(raw(), dt, task_budget_us));
    }

    template <class... Args>
    Result<> run_phase(Text callback, const Args &...args) {
        return with_values([&](auto... rest) { return plait_run_phase(raw(), callback.c_str, rest...); },
                           args...);
    }

    template <class... Args>
    Result<> run_phase_on(EntityId entity, Text callback, const Args &...args) {
        return with_values(
            [&](auto... rest) { return plait_run_phase_on(raw(), entity.id, callback.c_str, rest...); },
            args...);
    }

    /// Each of `columns` has one argument for each of the entities.
    template <class Id, class... Args>
    Result<> run_batch(Text callback, const std::vector<Id> &entities, const std::vector<Args> &...columns) {
        if (((columns.size() != entities.size()) || ...))
            return state_->make_error(PLAIT_ERR_ARGUMENT, "a batch needs each argument for each entity");

        [[maybe_unused]] detail::Arena arena(state_.get());
        std::vector<plait_value> args;
        args.reserve(entities.size() * sizeof...(Args));
        for (size_t i = 0; i < entities.size(); i++)
            (args.push_back(detail::Converter<Args>::write(columns[i], arena)), ...);
        const std::vector<plait_entity> ids = ids_of(entities);
        return check(
            plait_run_batch(raw(), callback.c_str, ids.data(), ids.size(), args.data(), sizeof...(Args)));
    }

    Result<> set_order(Text script, int32_t order) {
        return check(plait_set_order(raw(), script.c_str, order));
    }

    Result<> set_time_scale(float scale) {
        return check(plait_set_time_scale(raw(), scale));
    }

    Result<> apply_edits() {
        return check(plait_apply_edits(raw()));
    }

    Result<> collect(uint32_t budget_us = PLAIT_COLLECT_ALL) {
        return check(plait_collect(raw(), budget_us));
    }

    /// In these three, a null script is all that the entity has.
    Result<> set_enabled(EntityId entity, Text script, bool enabled) {
        return check(plait_set_enabled(raw(), entity.id, script.c_str, enabled));
    }

    Result<plait_instance_state> instance_state(EntityId entity, Text script = nullptr) {
        plait_instance_state state = PLAIT_INSTANCE_ABSENT;
        const plait_status status = plait_get_instance_state(raw(), entity.id, script.c_str, &state);
        if (status != PLAIT_OK) return state_->last_error(status);
        return state;
    }

    Result<> revive(EntityId entity, Text script = nullptr) {
        return check(plait_revive(raw(), entity.id, script.c_str));
    }

    // ---- events and objects ----

    template <class... Args>
    Result<> emit(Text event, const Args &...args) {
        return with_values([&](auto... rest) { return plait_emit(raw(), event.c_str, rest...); }, args...);
    }

    /// `listener` takes the event's arguments, or the first of them. It is kept until the runtime is
    /// destroyed.
    template <class F>
    Result<plait_subscription> subscribe(Text event, F listener) {
        auto &kept = keep<detail::EventListener<F>>({std::move(listener), *state_});
        plait_subscription subscription = 0;
        const plait_status status = plait_subscribe(raw(), event.c_str, kept.thunk, &kept, &subscription);
        if (status != PLAIT_OK) return state_->last_error(status);
        return subscription;
    }

    Result<> unsubscribe(plait_subscription subscription) {
        return check(plait_unsubscribe(raw(), subscription));
    }

    /// Takes an object, or the `data` of a buffer, away from scripts.
    template <class T>
    Result<> withdraw(const T *object) {
        return check(plait_withdraw(raw(), detail::root_of(object)));
    }

    /// For use inside a host function.
    Caller caller() {
        Caller found;
        check(plait_get_caller(raw(), &found.entity.id, &found.script, &found.task));
        return found;
    }

    // ---- calls: R is the type of the result, or a std::tuple for several ----

    template <class R = void, class... Args>
    Result<R> call(Text function, const Args &...args) {
        return detail::call<R>(
            *state_, [&](auto... rest) { return plait_call(raw(), function.c_str, rest...); }, args...);
    }

    template <class R = void, class... Args>
    Result<R> call_method(EntityId entity, Text method, const Args &...args) {
        return detail::call<R>(
            *state_, [&](auto... rest) { return plait_call_method(raw(), entity.id, method.c_str, rest...); },
            args...);
    }

    Result<Method> resolve_method(Text method) {
        Method prepared;
        const plait_status status = plait_resolve_method(raw(), method.c_str, &prepared.id);
        if (status != PLAIT_OK) return state_->last_error(status);
        return prepared;
    }

    template <class R = void, class... Args>
    Result<R> call_method(EntityId entity, Method method, const Args &...args) {
        return detail::call<R>(
            *state_, [&](auto... rest) { return plait_invoke_method(raw(), entity.id, method.id, rest...); },
            args...);
    }

    Result<Function> resolve(Text function) {
        plait_callable id = 0;
        const plait_status status = plait_resolve(raw(), function.c_str, &id);
        if (status != PLAIT_OK) return state_->last_error(status);
        return Function(state_, id);
    }

    template <class... Args>
    Result<> send(EntityId entity, Text method, const Args &...args) {
        return with_values([&](auto... rest) { return plait_send(raw(), entity.id, method.c_str, rest...); },
                           args...);
    }

    template <class... Args>
    Result<> broadcast(Text method, const Args &...args) {
        return with_values([&](auto... rest) { return plait_broadcast(raw(), method.c_str, rest...); },
                           args...);
    }

    /// Starts a task with its script's own priority.
    template <class... Args>
    Result<plait_task> start(Text function, const Args &...args) {
        plait_task task = 0;
        const plait_status status = detail::with_values(
            *state_, [&](auto... rest) { return plait_start(raw(), function.c_str, rest..., 0, &task); },
            args...);
        if (status != PLAIT_OK) return state_->last_error(status);
        return task;
    }

    // ---- snapshots and saved worlds ----

    /// A snapshot that has been taken before is written over, and its memory is used again.
    Result<> take_snapshot(Snapshot &snapshot) {
        return check(plait_snapshot_take(raw(), &snapshot.raw_));
    }

    Result<> restore_snapshot(const Snapshot &snapshot) {
        return check(plait_snapshot_restore(raw(), snapshot.raw()));
    }

    Result<uint64_t> checksum() {
        uint64_t sum = 0;
        const plait_status status = plait_checksum(raw(), &sum);
        if (status != PLAIT_OK) return state_->last_error(status);
        return sum;
    }

    /// The string holds bytes, and not text.
    Result<std::string> save_world() {
        const void *bytes = nullptr;
        size_t length = 0;
        const plait_status status = plait_save_world(raw(), &bytes, &length);
        if (status != PLAIT_OK) return state_->last_error(status);
        return std::string(static_cast<const char *>(bytes), length);
    }

    Result<> load_world(std::string_view bytes) {
        return check(plait_load_world(raw(), bytes.data(), bytes.size()));
    }

    /// `saved` is what `Function::raw` gave when the world was saved.
    Result<Function> loaded_function(plait_callable saved) {
        plait_callable id = 0;
        const plait_status status = plait_loaded_function(raw(), saved, &id);
        if (status != PLAIT_OK) return state_->last_error(status);
        return Function(state_, id);
    }

    /// Says how saved worlds name the objects of a declared class, and of those that derive from it. T is a
    /// pointer to that class, a `std::shared_ptr` to it, or a `Buffer`. `key_of(T)` gives a `uint64_t` or a
    /// `std::optional` one, and `find(uint64_t)` gives a T, which may be null.
    template <class T, class KeyOf, class Find>
    Result<> object_keys(KeyOf key_of, Find find) {
        using Converter = detail::Converter<T>;
        detail::RuntimeState *state = state_.get();
        if (!state->object_keys) state->object_keys = &keep<detail::ObjectKeys>({state, {}});
        state->object_keys->types.push_back({
            Converter::name(*state),
            [=](const plait_value &object) mutable { return key_of(Converter::read(object, *state)); },
            [=](uint64_t key) mutable {
                detail::Arena arena(state);
                return Converter::write(find(key), arena);
            },
        });
        using Keys = detail::ObjectKeys;
        return check(plait_set_object_hooks(raw(), Keys::save, Keys::load, state->object_keys));
    }

    // ---- fields and editors ----

    template <class T>
    Result<T> get_field(EntityId entity, Text script, Text name) {
        return one_value<T>([&](plait_value *out) {
            return plait_get_field(raw(), entity.id, script.c_str, name.c_str, out);
        });
    }

    template <class T>
    Result<> set_field(EntityId entity, Text script, Text name, const T &value) {
        return with_values(
            [&](const plait_value *one, size_t) {
                return plait_set_field(raw(), entity.id, script.c_str, name.c_str, *one);
            },
            value);
    }

    Result<> remove_item(EntityId entity, Text script, Text path) {
        return check(plait_remove_item(raw(), entity.id, script.c_str, path.c_str));
    }

    template <class R = void>
    Result<R> evaluate(EntityId entity, Text script, std::string_view code) {
        return detail::call<R>(*state_, [&](const plait_value *, size_t, plait_results *results) {
            return plait_evaluate(raw(), entity.id, script.c_str, code.data(), code.size(), results);
        });
    }

    Result<std::string> save_entity(EntityId entity) {
        return one_value<std::string>(
            [&](plait_value *out) { return plait_save_entity(raw(), entity.id, out); });
    }

    Result<> restore_entity(EntityId entity, std::string_view json) {
        return check(plait_restore_entity(raw(), entity.id, json.data(), json.size()));
    }

    template <class Id>
    Result<std::string> save_entities(const std::vector<Id> &entities) {
        const std::vector<plait_entity> ids = ids_of(entities);
        return one_value<std::string>(
            [&](plait_value *out) { return plait_save_entities(raw(), ids.data(), ids.size(), out); });
    }

    Result<std::vector<Entity>> list_saved_entities(std::string_view json) {
        return one_value<std::vector<Entity>>([&](plait_value *out) {
            return plait_list_saved_entities(raw(), json.data(), json.size(), out);
        });
    }

    template <class Id>
    Result<> restore_entities(const std::vector<Id> &entities, std::string_view json) {
        const std::vector<plait_entity> ids = ids_of(entities);
        return check(plait_restore_entities(raw(), ids.data(), ids.size(), json.data(), json.size()));
    }

    /// Each of these calls `visit` with a reference to a `plait_script_info`, `plait_field_info` or
    /// `plait_task_info`.
    template <class F>
    Result<> list_scripts(F visit) {
        return check(plait_list_scripts(raw(), visitor<plait_script_info, F>, &visit));
    }

    template <class F>
    Result<> list_attached(EntityId entity, F visit) {
        return check(plait_list_attached(raw(), entity.id, visitor<plait_script_info, F>, &visit));
    }

    template <class F>
    Result<> list_fields(Text script, F visit) {
        return check(plait_list_fields(raw(), script.c_str, visitor<plait_field_info, F>, &visit));
    }

    template <class F>
    Result<> list_tasks(F visit) {
        return check(plait_list_tasks(raw(), visitor<plait_task_info, F>, &visit));
    }

    /// `handler()` keeps the window alive while the debugger has the game stopped, and returns whether the
    /// game may stay so. If it throws, the game goes on.
    template <class F>
    Result<> on_stop(F handler) {
        const auto thunk = [](void *user) {
            bool may_stay_stopped = false;
            detail::catch_exceptions([&] { may_stay_stopped = (*static_cast<F *>(user))(); });
            return may_stay_stopped;
        };
        auto &kept = keep<F>(std::move(handler));
        return check(plait_set_stop_handler(raw(), thunk, &kept));
    }

    Result<> wait_for_debugger(uint32_t milliseconds = 0) {
        return check(plait_wait_for_debugger(raw(), milliseconds));
    }

    Result<> start_profile(uint32_t samples_per_second = 0) {
        return check(plait_profile_start(raw(), samples_per_second));
    }

    Result<> stop_profile() {
        return check(plait_profile_stop(raw()));
    }

    Result<> print_profile(size_t rows = 20) {
        return check(plait_profile_print(raw(), rows));
    }

    Result<> save_profile(Text path) {
        return check(plait_profile_save(raw(), path.c_str));
    }

    /// These call `visit` with a reference to a `plait_profile_entry` or a `plait_script_memory`.
    template <class F>
    Result<> list_profile(F visit) {
        return check(plait_list_profile(raw(), visitor<plait_profile_entry, F>, &visit));
    }

    template <class F>
    Result<> list_memory(F visit) {
        return check(plait_list_memory(raw(), visitor<plait_script_memory, F>, &visit));
    }

private:
    template <class Id>
    static std::vector<plait_entity> ids_of(const std::vector<Id> &entities) {
        std::vector<plait_entity> ids;
        ids.reserve(entities.size());
        for (const Id &entity : entities)
            ids.push_back(EntityId(entity).id);
        return ids;
    }

    /// Converts the value that `get(plait_value *)`, a function of the C API, gives.
    template <class T, class Get>
    Result<T> one_value(Get &&get) {
        plait_value value;
        const plait_status status = get(&value);
        if (status != PLAIT_OK) return state_->last_error(status);
        return detail::convert<T>(*state_, value);
    }

    template <class Info, class F>
    static void visitor(const Info *info, void *user) {
        detail::catch_exceptions([&] { (*static_cast<F *>(user))(*info); });
    }
};

} // namespace plait

#endif
