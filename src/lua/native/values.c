/* Pushes Plait's values. What has no fast path is left to src/lua/boundary/values.rs. */

static VectorKind vector_kind_of(uint32_t type) {
    if (type == PLAIT_VEC3) return KIND_VEC3;
    if (type == PLAIT_VEC2) return KIND_VEC2;
    if (type == PLAIT_VEC4) return KIND_VEC4;
    return KIND_QUAT;
}

static inline void push_float(lua_State *L, const plait_value *value) {
    double number;
    memcpy(&number, value->payload, sizeof number);
    lua_pushnumber(L, number);
}

static inline const void *pointer_in(const plait_value *value) {
    return (const void *)(uintptr_t)value->payload[0];
}

/* For a bool, a number, a vector, an entity or a handle. */
static ALWAYS_INLINE void push_plain_value(lua_State *L, const plait_value *value) {
    if (value->type == PLAIT_INT) {
        lua_pushinteger(L, (lua_Integer)value->payload[0]);
        return;
    }

    switch (value->type) {
    case PLAIT_BOOL:
        lua_pushboolean(L, *(const unsigned char *)value->payload);
        break;
    case PLAIT_FLOAT:
        push_float(L, value);
        break;
    case PLAIT_HANDLE:
        lua_pushlightuserdata(L, (void *)pointer_in(value));
        break;
    case PLAIT_ENTITY:
        if (value->payload[0] == PLAIT_NO_ENTITY) {
            lua_pushnil(L);
        } else {
            lua_pushinteger(L, (lua_Integer)value->payload[0]);
        }
        break;
    default: {
        float parts[4];
        memcpy(parts, value->payload, sizeof parts);
        push_vector(L, vector_kind_of(value->type), parts);
    }
    }
}

/* It needs room for two values. */
static NEVER_INLINE void push_any_value(lua_State *L, const NativeState *state, const plait_value *value) {
    if (value->type == PLAIT_NIL) {
        lua_pushnil(L);
    } else if (value->type == PLAIT_STRING) {
        lua_pushlstring(L, pointer_in(value), (size_t)value->payload[1]);
    } else if (value->type < PLAIT_FUNCTION) {
        push_plain_value(L, value);
    } else if (value->type == PLAIT_STRUCT && layout_of_struct(state, value)) {
        push_struct(L, layout_of_struct(state, value), pointer_in(value));
    } else {
        lua_pushcfunction(L, state->convert_value);
        lua_pushlightuserdata(L, (void *)value);
        lua_call(L, 1, 1);
    }
}
