/* Calls to the engine's functions. Arguments and results that are plainly as declared go straight between the
 * Lua stack and the engine; all else is left to src/lua/host.rs. */

/* The tags of plait_value, and two kinds of parameter that need more than a tag. */
enum {
    TAG_BOOL = 1,
    TAG_INT,
    TAG_FLOAT,
    TAG_STRING,
    TAG_VEC3,
    TAG_ENTITY,
    TAG_VEC2,
    TAG_VEC4,
    TAG_QUAT,
    TAG_HANDLE,
    TAG_ENUM = 100,
    TAG_COMPONENT
};
enum { MOST_PARAMETERS = 8, MOST_RESULTS = 4, HOST_CALL_FUEL = 32 };

/* plait_value */
typedef struct {
    uint32_t tag, reserved;
    union {
        unsigned char boolean;
        int64_t integer;
        double number;
        float parts[4];
        struct {
            const char *start;
            size_t length;
        } text;
    } as;
} HostValue;

/* plait_context */
typedef struct {
    HostValue *next, *end, *first;
    void *spill;
} HostContext;

typedef struct {
    uint32_t tag, member_count;
    const void *detail; /* an enum's values in order, or a ComponentType */
} Parameter;

typedef struct {
    void (*function)(HostContext *, const HostValue *, size_t, void *user);
    void *user;
    int parameter_count; /* -1 if it has no short cut */
    int result_count;
    Parameter parameters[MOST_PARAMETERS];
    uint32_t results[MOST_RESULTS]; /* 0 for a type with no short cut */
    /* Makes the whole call; or with a context, takes the results of one that has been made. */
    int (*slow)(lua_State *, const void *self, HostContext *);
} HostFunction;

static int kind_of_tag(uint32_t tag) {
    return tag == TAG_VEC3   ? PLAIT_KIND_VEC3
           : tag == TAG_VEC2 ? PLAIT_KIND_VEC2
           : tag == TAG_VEC4 ? PLAIT_KIND_VEC4
                             : PLAIT_KIND_QUAT;
}

static inline int read_integer(lua_State *L, int index, int64_t *integer) {
#ifdef PLAIT_BUNDLED
    const TValue *value = s2v(L->ci->func.p + index);
    return ttisinteger(value) && (*integer = ivalue(value), 1);
#else
    return lua_isinteger(L, index) && (*integer = lua_tointeger(L, index), 1);
#endif
}

static int is_member(const Parameter *parameter, int64_t value) {
    const int64_t *members = parameter->detail;
    size_t low = 0, high = parameter->member_count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (members[middle] == value) return 1;
        if (members[middle] < value)
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

static int read_other_argument(lua_State *L, int index, const Parameter *parameter, HostValue *value) {
    switch (parameter->tag) {
    case TAG_FLOAT:
        return lua_type(L, index) == LUA_TNUMBER && (value->as.number = lua_tonumber(L, index), 1);
    case TAG_BOOL:
        return lua_isboolean(L, index) &&
               (value->as.integer = 0, value->as.boolean = (unsigned char)lua_toboolean(L, index), 1);
    case TAG_VEC2:
    case TAG_VEC3:
    case TAG_VEC4:
    case TAG_QUAT:
        return to_vector(L, index, value->as.parts) == kind_of_tag(parameter->tag);
    case TAG_ENUM:
        value->tag = TAG_INT;
        return read_integer(L, index, &value->as.integer) && is_member(parameter, value->as.integer);
    case TAG_STRING: { /* only ASCII is known to be UTF-8 at a glance */
        if (lua_type(L, index) != LUA_TSTRING) return 0;
        char bits = 0;
        value->as.text.start = lua_tolstring(L, index, &value->as.text.length);
        for (size_t i = 0; i < value->as.text.length; i++)
            bits |= value->as.text.start[i];
        return !(bits & 0x80);
    }
    case TAG_COMPONENT: {
        const Component *component = plait_lua_to_component(L, index);
        if (!component || component->type != parameter->detail) return 0;
        value->tag = TAG_ENTITY, value->as.integer = (int64_t)component->entity;
        return component->type->get(component->entity, component->type->user) != NULL;
    }
    default:
        return 0;
    }
}

static void push_other_result(lua_State *L, const HostValue *value) {
    switch (value->tag) {
    case TAG_BOOL:
        lua_pushboolean(L, value->as.boolean);
        break;
    case TAG_FLOAT:
        lua_pushnumber(L, value->as.number);
        break;
    case TAG_HANDLE:
        lua_pushlightuserdata(L, (void *)(intptr_t)value->as.integer);
        break;
    case TAG_ENTITY:
        if (value->as.integer == -1)
            lua_pushnil(L);
        else
            lua_pushinteger(L, value->as.integer);
        break;
    default:
        push_vector(L, kind_of_tag(value->tag), value->as.parts);
    }
}

/* Its upvalue is a HostFunction. */
int plait_lua_call_host(lua_State *L) {
#ifdef PLAIT_BUNDLED
    const HostFunction *host = pvalue(&clCvalue(s2v(L->ci->func.p))->upvalue[0]);
#else
    const HostFunction *host = lua_touserdata(L, lua_upvalueindex(1));
#endif
    HostValue arguments[MOST_PARAMETERS], results[MOST_RESULTS];
    const int count = lua_gettop(L);
    if (count != host->parameter_count) return host->slow(L, host, NULL);
    for (int i = 0; i < count; i++) {
        const Parameter *parameter = &host->parameters[i];
        arguments[i].tag = parameter->tag, arguments[i].reserved = 0;
        if (!(parameter->tag == TAG_INT || parameter->tag == TAG_ENTITY
                  ? read_integer(L, i + 1, &arguments[i].as.integer)
                  : read_other_argument(L, i + 1, parameter, &arguments[i])))
            return host->slow(L, host, NULL);
    }

    PlaitState *state = plait_state(L);
    HostContext context = {results, results + MOST_RESULTS, results, NULL};
    *state->host_calls += 1;
    host->function(&context, count ? arguments : results, (size_t)count, host->user);
    *state->host_calls += 1;
    *state->fuel -= HOST_CALL_FUEL;

    if (context.spill || context.next != results + host->result_count) return host->slow(L, host, &context);
    for (int i = 0; i < host->result_count; i++) {
        if (results[i].tag != host->results[i] || !results[i].tag)
            return lua_pop(L, i), host->slow(L, host, &context);
        if (results[i].tag == TAG_INT)
            lua_pushinteger(L, results[i].as.integer);
        else
            push_other_result(L, &results[i]);
    }
    return host->result_count;
}
