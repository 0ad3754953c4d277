// The half of `plait::Runtime` that declares things to scripts. Include plait.hpp instead.
#ifndef PLAIT_BINDER_HPP
#define PLAIT_BINDER_HPP

#include "host.hpp"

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

namespace detail {

class Binder {
public:
    /// For the rest of the C API. The runtime still owns it.
    plait_runtime *raw() const {
        return state_->raw;
    }

    /// From now on `float` is declared as `f32`, an integer that fits as `i32`, a `std::vector` as a typed
    /// list, a `std::optional` as `T?`, and a component's enum field as that enum. C# then has the types that
    /// C++ has.
    void use_exact_types(bool is_on = true) {
        state_->has_exact_types = is_on;
    }

    /// Declares a lambda or function as `"Game.Add"` or `"Game.Add(a, b = 1)"`, with the types that it has in
    /// C++. A method, `"Body:Push(impulse)"`, is a callable that takes the entity or the object first, or a
    /// member function of the component or the class. An exception, or a failed `Result`, becomes a script
    /// error.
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
        return bind(name, on_object(method, object, SignatureOf<Method>()));
    }

    /// Declares a component. `get` takes an entity and gives a pointer to its component, or null.
    template <class F, class... Fields>
    Result<> component(Text name, F get, Fields... fields) {
        using Getter = GetterFunction<F>;
        using C = typename Getter::Component;
        auto &getter = keep<Getter>({std::move(get), *state_});
        const Members<std::remove_const_t<C>> members(*state_, state_->has_exact_types, fields...);
        plait_status status = plait_bind_component(raw(), name.c_str, nullptr, 0, getter.thunk, &getter);
        if (status == PLAIT_OK) status = plait_bind_fields(raw(), name.c_str, members.data(), members.size());
        if (status != PLAIT_OK) return check(status);
        state_->components[&type_key<std::remove_const_t<C>>] = {getter.thunk, &getter};

        const std::vector<bool> is_writable = {(fields.writable && !std::is_const_v<C>)...};
        for (size_t i = 0; i < members.size(); i++) {
            if (is_writable[i]) continue;
            const std::string full_name = std::string(name.c_str) + "." + members.data()[i].name;
            const plait_status marked = plait_set_read_only(raw(), full_name.c_str());
            if (marked != PLAIT_OK) return check(marked);
        }
        return {};
    }

    /// Lets scripts visit the entities that have a declared component. `list` gives a range of them.
    template <class F>
    Result<> component_lister(Text component, F list) {
        const auto thunk = [](plait_entity *out, size_t capacity, void *user) {
            size_t count = 0;
            catch_exceptions([&] {
                for (const auto &entity : (*static_cast<F *>(user))()) {
                    if (count < capacity) out[count] = EntityId(entity).id;
                    count++;
                }
            });
            return count;
        };
        return check(plait_set_component_lister(raw(), component.c_str, thunk, &keep<F>(std::move(list))));
    }

    /// Declares a struct, which functions and fields that are bound afterwards may use.
    template <class T, class... Fields>
    Result<> structure(Text name, Fields... fields) {
        static_assert(std::is_trivially_copyable_v<T>,
                      "a struct is copied as bytes; declare this as a class");
        const Members<T> members(*state_, true, fields...);
        plait_type_id id = 0;
        const plait_status status =
            plait_bind_struct(raw(), name.c_str, members.data(), members.size(), sizeof(T), &id);
        return status == PLAIT_OK ? record_type<T>(name, id) : check(status);
    }

    /// Declares a class. Functions that are bound afterwards may take a `T &`, and take and give a `T *` or a
    /// `std::shared_ptr<T>`. `Base` is a declared class, and is not a virtual base.
    template <class T, class Base = void>
    Result<> object_class(Text name) {
        std::string base;
        if constexpr (!std::is_void_v<Base>) {
            // This cast is what refuses a virtual base, whose place only a real object knows.
            static_assert(sizeof(static_cast<T *>(std::declval<Base *>())) > 0);
            base = Converter<Base>::name(*state_);
            offset_from_root<T> =
                offset_from_root<Base> - offset_in<T>([](T *object) -> Base * { return object; });
        }
        plait_type_id id = 0;
        const plait_status status =
            plait_bind_class(raw(), name.c_str, base.empty() ? nullptr : base.c_str(), &id);
        if (status != PLAIT_OK) return check(status);
        state_->class_bases[name.c_str] = base;
        return record_type<T>(name, id);
    }

    /// Declares an event as `"Game.Scored(who, points)"`, with these types.
    template <class... Args>
    Result<> event(std::string_view name) {
        auto declaration = declare_function(*state_, name, {ConverterOf<Args>::name(*state_)...}, "void");
        if (!declaration) return state_->make_error(declaration.status(), declaration.error().message);
        return check(plait_bind_event(raw(), declaration->c_str()));
    }

    /// Takes a whole declaration, such as `"Asset(string kind)"`.
    Result<> attribute(Text declaration) {
        return check(plait_bind_attribute(raw(), declaration.c_str));
    }

    /// Declares `"Label.Text"`. `get` and `set` are callables that take the entity or the object first, or
    /// member functions of the component or the class. Those of `"static Time.Scale"` take neither.
    template <class Get, class Set>
    Result<> property(std::string_view name, Get get, Set set) {
        auto &reader = keep_host(std::move(get));
        using Reader = std::decay_t<decltype(reader)>;
        const std::string declaration = std::string(name) + ": " + Reader::Results::name(*state_);
        if (!fits_class(name, reader)) return refuse_accessor(name);
        if constexpr (std::is_null_pointer_v<Set>) {
            return check(plait_bind_property(raw(), declaration.c_str(), reader.thunk, nullptr, &reader));
        } else {
            auto &writer = keep_host(std::move(set));
            if (!fits_class(name, writer)) return refuse_accessor(name);
            using Both = Accessors<Reader, std::decay_t<decltype(writer)>>;
            auto &both = keep<Both>({&reader, &writer});
            return check(plait_bind_property(raw(), declaration.c_str(), Both::read, Both::write, &both));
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
        return declare_enum<E>(plait_bind_enum, name, members);
    }

    /// The same for an enum whose members are bits.
    template <class E>
    Result<> flags(Text name, std::initializer_list<std::pair<const char *, E>> members) {
        return declare_enum<E>(plait_bind_flags, name, members);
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

protected:
    Binder() = default;
    Binder(const Binder &) = delete;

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
        auto callable = as_callable(*state_, std::move(function));
        return keep<BoundFunction<decltype(callable)>>({std::move(callable), *state_});
    }

    /// A callable that takes a `Receiver` and a value, and assigns to that member.
    template <class C, class T>
    auto setter(T C::*member) {
        return on_receiver<C>(
            *state_, [member](C &component, T value) { component.*member = std::move(value); },
            Signature<void, T>());
    }

    /// Calls `use(values, count)`, a function of the C API, with the arguments as values.
    template <class Use, class... Args>
    Result<> with_values(Use &&use, const Args &...args) {
        return check(detail::with_values(*state_, use, args...));
    }

    std::shared_ptr<RuntimeState> state_ = std::make_shared<RuntimeState>();

private:
    template <class E, class Bind>
    Result<> declare_enum(Bind bind, Text name, std::initializer_list<std::pair<const char *, E>> members) {
        std::vector<plait_enum_member> described;
        for (const auto &[member, value] : members)
            described.push_back({member, static_cast<int64_t>(value)});
        const plait_status status = bind(raw(), name.c_str, described.data(), described.size());
        if (status == PLAIT_OK) state_->type_names[&type_key<E>] = name.c_str;
        return check(status);
    }

    /// Plait checks an object against the property's class, and knows nothing of the one that C++ takes it
    /// for.
    template <class Accessor>
    bool fits_class(std::string_view property, const Accessor &accessor) const {
        const std::string owner(property.substr(0, property.find('.')));
        return !state_->class_bases.count(owner) ||
               takes_receiver(*state_, owner, accessor.parameter_types());
    }

    Result<> refuse_accessor(std::string_view property) const {
        return state_->make_error(PLAIT_ERR_ARGUMENT,
                                  "cannot bind \"" + std::string(property) +
                                      "\": an accessor's first parameter must be its object");
    }

    /// Records that Plait knows T by this name and id.
    template <class T>
    Result<> record_type(Text name, plait_type_id id) {
        plait_type_id earlier = 0;
        if (!type_id<T>.compare_exchange_strong(earlier, id) && earlier != id) {
            return state_->make_error(PLAIT_ERR_ARGUMENT, "the C++ type of " + std::string(name.c_str) +
                                                              " has been declared otherwise in this process");
        }
        state_->type_names[&type_key<T>] = name.c_str;
        return {};
    }
};

} // namespace detail
} // namespace plait

#endif
