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

#include "plait/fields.hpp"
#include "plait/host.hpp"

namespace plait {

/// A parameter that takes a C string or a `std::string`.
struct Text {
    const char *c_str;

    Text(const char *text) : c_str(text) {}

    Text(const std::string &text) : c_str(text.c_str()) {}
};

/// A parameter that takes an id, an `Entity`, or a type that is taught as one.
struct EntityId {
    plait_entity id;

    EntityId(plait_entity given) : id(given) {}

    EntityId(Entity entity) : id(entity.id) {}

    template <class T, class = std::enable_if_t<std::is_same_v<typename Type<T>::As, Entity>>>
    EntityId(const T &entity) : id(Type<T>::to_script(entity).id) {}
};

/// Owns a `plait_runtime` and the callables that are bound to it. Its destructor runs every `OnDestroy`, so
/// declare it after what those use, and do not destroy it inside one of its own callbacks.
class Runtime {
public:
    Runtime() {
        state_->raw = plait_new();
    }

    Runtime(Runtime &&other)
        : state_(std::exchange(other.state_, std::make_shared<detail::RuntimeState>())) {}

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

    /// For the rest of the C API. The runtime still owns it.
    plait_runtime *raw() const {
        return state_->raw;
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

    // ---- declarations ----

    /// Declares a lambda or function as `"Game.Add"` or `"Game.Add(a, b = 1)"`, with the types that it has in
    /// C++. A component's method, `"Body:Push(impulse)"`, is a callable that takes the entity first, or a
    /// member function of the component. An exception, or a failed `Result`, becomes a script error.
    template <class F>
    Result<> bind(std::string_view name, F function) {
        auto &host = keep_host(std::move(function));
        auto declaration = host.declaration(name);
        if (!declaration) return state_->make_error(declaration.status(), declaration.error().message);
        return check(plait_bind(raw(), declaration->c_str(), host.thunk, &host));
    }

    /// Declares a member function of an object that outlives the runtime.
    template <class Method, class Object>
    Result<> bind(std::string_view name, Method method, Object *object) {
        return bind(name, detail::on_object(method, object, detail::SignatureOf<Method>()));
    }

    /// Declares a component. `get` takes an entity and gives a pointer to its component, or null.
    template <class F, class... Fields>
    Result<> component(Text name, F get, Fields... fields) {
        using Getter = detail::GetterFunction<F>;
        using C = typename Getter::Component;
        auto &getter = keep<Getter>({std::move(get), *state_});
        const std::vector<plait_field> described = {detail::describe_field<C>(fields)...};
        const plait_status status = plait_bind_component(raw(), name.c_str, described.data(),
                                                         described.size(), getter.thunk, &getter);
        if (status != PLAIT_OK) return check(status);
        state_->components[&detail::type_key<std::remove_const_t<C>>] = {getter.thunk, &getter};

        const std::vector<bool> is_writable = {(fields.writable && !std::is_const_v<C>)...};
        for (size_t i = 0; i < described.size(); i++) {
            if (is_writable[i]) continue;
            const std::string full_name = std::string(name.c_str) + "." + described[i].name;
            const plait_status marked = plait_set_read_only(raw(), full_name.c_str());
            if (marked != PLAIT_OK) return check(marked);
        }
        return {};
    }

    /// Declares `"Label.Text"`. `get` and `set` are callables that take the entity first, or member functions
    /// of the component.
    template <class Get, class Set>
    Result<> property(std::string_view name, Get get, Set set) {
        auto &reader = keep_host(std::move(get));
        using Reader = std::decay_t<decltype(reader)>;
        const std::string declaration = std::string(name) + ": " + Reader::Results::name(*state_);
        if constexpr (std::is_null_pointer_v<Set>) {
            return check(plait_bind_property(raw(), declaration.c_str(), reader.thunk, nullptr, &reader));
        } else {
            auto &writer = keep_host(std::move(set));
            using Accessors = detail::Accessors<Reader, std::decay_t<decltype(writer)>>;
            auto &accessors = keep<Accessors>({&reader, &writer});
            return check(plait_bind_property(raw(), declaration.c_str(), Accessors::read, Accessors::write,
                                             &accessors));
        }
    }

    /// With a getter alone, a read-only property. With a pointer to a data member, such as a `std::string`,
    /// one that reads and writes it.
    template <class Get>
    Result<> property(std::string_view name, Get get) {
        if constexpr (std::is_member_object_pointer_v<Get>)
            return property(name, get, setter(get));
        else
            return property(name, std::move(get), nullptr);
    }

    /// Declares an enum. Functions that are bound afterwards take and give `E` under this name; before, as an
    /// int.
    template <class E>
    Result<> enumeration(Text name, std::initializer_list<std::pair<const char *, E>> members) {
        std::vector<plait_enum_member> described;
        for (const auto &[member, value] : members)
            described.push_back({member, static_cast<int64_t>(value)});
        const plait_status status = plait_bind_enum(raw(), name.c_str, described.data(), described.size());
        if (status == PLAIT_OK) state_->enum_names[&detail::type_key<E>] = name.c_str;
        return check(status);
    }

    template <class T>
    Result<> constant(Text name, const T &value) {
        return with_values(
            [&](const plait_value *one, size_t) { return plait_bind_constant(raw(), name.c_str, *one); },
            value);
    }

    Result<> doc(Text name, Text text) {
        return check(plait_set_doc(raw(), name.c_str, text.c_str));
    }

    Result<> save_declarations(Text path) {
        return check(plait_save_declarations(raw(), path.c_str));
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
            [&](auto... rest) { return plait_start(raw(), function.c_str, rest..., 0, &task); }, args...);
        if (status != PLAIT_OK) return state_->last_error(status);
        return task;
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

    Result<std::string> save_entity(EntityId entity) {
        return one_value<std::string>(
            [&](plait_value *out) { return plait_save_entity(raw(), entity.id, out); });
    }

    Result<> restore_entity(EntityId entity, std::string_view json) {
        return check(plait_restore_entity(raw(), entity.id, json.data(), json.size()));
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

private:
    Result<> check(plait_status status) const {
        return state_->check(status);
    }

    /// Keeps a value at one address until the runtime is destroyed, for use as a `user` pointer.
    template <class T>
    T &keep(T value) {
        state_->callbacks.push_back(std::make_shared<T>(std::move(value)));
        return *static_cast<T *>(state_->callbacks.back().get());
    }

    template <class F>
    auto &keep_host(F function) {
        auto callable = detail::as_callable(*state_, std::move(function));
        return keep<detail::BoundFunction<decltype(callable)>>({std::move(callable), *state_});
    }

    /// A callable that takes an entity and a value, and assigns to that member of the entity's component.
    template <class C, class T>
    auto setter(T C::*member) {
        return detail::on_component<C>(
            *state_, [member](C &component, T value) { component.*member = std::move(value); },
            detail::Signature<void, T>());
    }

    /// Calls `use(values, count)`, a function of the C API, with the arguments as values.
    template <class Use, class... Args>
    Result<> with_values(Use &&use, const Args &...args) {
        return check(detail::with_values(use, args...));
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

    std::shared_ptr<detail::RuntimeState> state_ = std::make_shared<detail::RuntimeState>();
};

} // namespace plait

#endif
