/* The fast path of calls to the engine's functions.
 *
 * Arguments and results that are plainly as declared go straight between the Lua stack and the engine. All
 * else is left to the slow path, in src/lua/boundary/host.rs. A call costs the same fuel on both. */

enum { MOST_PARAMETERS = 8, MOST_RESULTS = 4, HOST_CALL_FUEL = 32 };

/* The room for copies of a call's struct arguments, and for its struct result. */
enum { MOST_STRUCT_BYTES = 256, STRUCT_ALIGNMENT = 16 };

/* A parameter's or a result's type is a plait_type, or one of these. */
enum { TYPE_WITHOUT_FAST_PATH = PLAIT_NIL, TYPE_ENUM = 100, TYPE_COMPONENT, TYPE_INT32 };

/* The whole of a plait_context, of which the engine sees the start. */
typedef struct {
    plait_value *next;
    plait_value *end;
    plait_value *first;
    /* Not NULL once the function has raised an error, or has given a result that had to be copied. */
    void *spill;
} HostContext;

typedef struct {
    uint32_t type;
    /* How many members an enum has, or the type id of a struct or an object. */
    uint32_t number;
    /* An enum's values in ascending order, or a ComponentLayout. */
    const void *detail;
} HostParameter;

typedef struct HostSignature {
    plait_function function;
    void *user;
    /* It is -1, which no call matches, if the function has overloads, or too much for the fast path. */
    int parameter_count;
    int result_count;
    HostParameter parameters[MOST_PARAMETERS];
    uint32_t result_types[MOST_RESULTS];
    /* Set if the only result is a struct, or may be one. */
    StructLayout *struct_result;
    bool is_result_optional;
    /* Makes the whole call; or with a context, takes the results of one that has been made. */
    int (*slow_path)(lua_State *, const struct HostSignature *, HostContext *);
} HostSignature;

/* Copies of the struct arguments. The engine gets them aligned, and no script that it calls can change
 * them. */
typedef struct {
    _Alignas(STRUCT_ALIGNMENT) char bytes[MOST_STRUCT_BYTES];
    size_t used;
} StructRoom;

static inline bool fits_int32(const plait_value *value) {
    const int64_t integer = (int64_t)value->payload[0];
    return integer >= INT32_MIN && integer <= INT32_MAX;
}

static bool is_enum_member(const HostParameter *parameter, int64_t value) {
    const int64_t *members = parameter->detail;
    size_t low = 0;
    size_t high = parameter->number;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (members[middle] == value) return true;
        if (members[middle] < value) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return false;
}

/* Each `read_` function fills in the payload from the argument at `index`, and returns whether it could. */

static inline bool read_integer(lua_State *L, int index, plait_value *value) {
#ifdef PLAIT_BUNDLED
    const TValue *argument = s2v(L->ci->func.p + index);
    if (!ttisinteger(argument)) return false;
    value->payload[0] = (uint64_t)ivalue(argument);
#else
    if (!lua_isinteger(L, index)) return false;
    value->payload[0] = (uint64_t)lua_tointeger(L, index);
#endif
    return true;
}

static bool read_float(lua_State *L, int index, plait_value *value) {
    if (lua_type(L, index) != LUA_TNUMBER) return false;
    const double number = lua_tonumber(L, index);
    memcpy(value->payload, &number, sizeof number);
    return true;
}

static bool read_bool(lua_State *L, int index, plait_value *value) {
    if (!lua_isboolean(L, index)) return false;
    const bool boolean = lua_toboolean(L, index);
    value->payload[0] = 0;
    memcpy(value->payload, &boolean, sizeof boolean);
    return true;
}

static bool read_vector(lua_State *L, int index, VectorKind expected, plait_value *value) {
    float parts[4];
    const VectorKind kind = to_vector(L, index, parts);
    if (kind != expected) return false;
    memcpy(value->payload, parts, sizeof parts);
    return true;
}

/* Only ASCII is known to be UTF-8 at a glance. */
static bool read_ascii(lua_State *L, int index, plait_value *value) {
    enum { NON_ASCII_BIT = 0x80 };
    if (lua_type(L, index) != LUA_TSTRING) return false;
    size_t length;
    const char *text = lua_tolstring(L, index, &length);
    value->payload[0] = (uintptr_t)text;
    value->payload[1] = length;

    char all_bits = 0;
    for (size_t i = 0; i < length; i++) {
        all_bits |= text[i];
    }
    return !(all_bits & NON_ASCII_BIT);
}

static bool read_enum(lua_State *L, int index, const HostParameter *parameter, plait_value *value) {
    value->type = PLAIT_INT;
    const bool is_integer = read_integer(L, index, value);
    return is_integer && is_enum_member(parameter, (int64_t)value->payload[0]);
}

/* The component that a method is called on, which the engine gets as its entity. */
static bool read_receiver(lua_State *L, int index, const ComponentLayout *expected, plait_value *value) {
    const ComponentHandle *component = plait_lua_to_component(L, index);
    if (!component || component->layout != expected) return false;
    value->type = PLAIT_ENTITY;
    value->payload[0] = component->entity;
    return locate_component(component) != NULL;
}

static bool read_struct(lua_State *L, int index, uint32_t type_id, StructRoom *room, plait_value *value) {
    const StructHandle *handle = plait_lua_to_struct(L, index);
    if (!handle || handle->layout->type_id != type_id) return false;
    const size_t size = handle->layout->size;
    if (size > sizeof room->bytes - room->used) return false;

    *value = plait_struct(type_id, memcpy(room->bytes + room->used, handle->bytes, size));
    room->used += (size + STRUCT_ALIGNMENT - 1) / STRUCT_ALIGNMENT * STRUCT_ALIGNMENT;
    return true;
}

static inline bool read_object(lua_State *L, int index, uint32_t type_id, plait_value *value) {
    const ObjectHandle *handle = plait_lua_to_object(L, index);
    if (!handle || !handle->object || !derives_from(handle->layout, type_id)) return false;
    value->payload[0] = handle->object->address;
    value->payload[1] = handle->object->id;
    return handle->object->address != 0;
}

static ALWAYS_INLINE bool read_argument(lua_State *L, int index, const HostParameter *parameter,
                                        StructRoom *room, plait_value *value) {
    const uint32_t type = parameter->type;
    value->type = type;
    value->reserved = 0;
    /* The commonest types are tested ahead of the switch's jump. */
    if (type == PLAIT_INT || type == PLAIT_ENTITY) return read_integer(L, index, value);

    switch (type) {
    case PLAIT_FLOAT:
        return read_float(L, index, value);
    case PLAIT_BOOL:
        return read_bool(L, index, value);
    case PLAIT_VEC2:
    case PLAIT_VEC3:
    case PLAIT_VEC4:
    case PLAIT_QUAT:
        return read_vector(L, index, vector_kind_of(type), value);
    case PLAIT_STRING:
        return read_ascii(L, index, value);
    case TYPE_ENUM:
        return read_enum(L, index, parameter, value);
    case TYPE_COMPONENT:
        return read_receiver(L, index, parameter->detail, value);
    case TYPE_INT32:
        value->type = PLAIT_INT;
        return read_integer(L, index, value) && fits_int32(value);
    case PLAIT_STRUCT:
        return read_struct(L, index, parameter->number, room, value);
    case PLAIT_OBJECT:
        return read_object(L, index, parameter->number, value);
    default:
        return false;
    }
}

static inline void enter_engine(NativeState *state, const HostSignature *host, HostContext *context,
                                const plait_value *arguments) {
    *state->fuel -= HOST_CALL_FUEL;
    *state->host_epoch += 1;
    host->function((plait_context *)context, arguments, (size_t)host->parameter_count, host->user);
    *state->host_epoch += 1;
}

static inline bool is_as_declared(const plait_value *result, uint32_t declared) {
    if (result->type == declared) return declared != TYPE_WITHOUT_FAST_PATH;
    return declared == TYPE_INT32 && result->type == PLAIT_INT && fits_int32(result);
}

/* The context is the one that `HostContext::for_struct` describes. */
static NEVER_INLINE int call_for_struct(lua_State *L, NativeState *state, const HostSignature *host,
                                        const plait_value *arguments) {
    /* The slow path warns of that. */
    if (plait_lua_is_result_assigned_to(L)) return host->slow_path(L, host, NULL);

    _Alignas(STRUCT_ALIGNMENT) char bytes[MOST_STRUCT_BYTES];
    plait_value result = {PLAIT_STRUCT, 0, {(uintptr_t)bytes, host->struct_result->type_id}};
    HostContext context = {NULL, NULL, &result, NULL};
    enter_engine(state, host, &context, arguments);

    const bool is_allowed = result.type == PLAIT_STRUCT || host->is_result_optional;
    if (context.spill || !context.next || !is_allowed) return host->slow_path(L, host, &context);
    if (result.type == PLAIT_STRUCT) {
        push_struct_result(L, host->struct_result, bytes);
    } else {
        lua_pushnil(L);
    }
    return 1;
}

static ALWAYS_INLINE int call_host(lua_State *L, NativeState *state) {
#ifdef PLAIT_BUNDLED
    const HostSignature *host = pvalue(&clCvalue(s2v(L->ci->func.p))->upvalue[0]);
#else
    const HostSignature *host = lua_touserdata(L, lua_upvalueindex(1));
#endif
    const int count = lua_gettop(L);
    if (count != host->parameter_count) return host->slow_path(L, host, NULL);

    /* Compilers warn of an array that nothing has written to. */
    plait_value arguments[MOST_PARAMETERS];
    arguments[0].type = PLAIT_NIL;
    StructRoom room;
    room.used = 0;
    for (int i = 0; i < count; i++) {
        const bool is_read = read_argument(L, i + 1, &host->parameters[i], &room, &arguments[i]);
        if (!is_read) return host->slow_path(L, host, NULL);
    }
    if (host->struct_result) return call_for_struct(L, state, host, arguments);

    plait_value results[MOST_RESULTS];
    HostContext context = {results, results + MOST_RESULTS, results, NULL};
    enter_engine(state, host, &context, arguments);

    const bool are_all_in_place = !context.spill && context.next == results + host->result_count;
    if (!are_all_in_place) return host->slow_path(L, host, &context);
    for (int i = 0; i < host->result_count; i++) {
        if (!is_as_declared(&results[i], host->result_types[i])) {
            lua_pop(L, i);
            return host->slow_path(L, host, &context);
        }
        push_plain_value(L, &results[i]);
    }
    return host->result_count;
}

/* What a script calls. Its upvalue points to a HostSignature. */
int plait_lua_call_host(lua_State *L) {
    NativeState *state = plait_state(L);
    const int result_count = call_host(L, state);
    return *state->after_host_call ? plait_lua_yield_if_paused(L, result_count) : result_count;
}
