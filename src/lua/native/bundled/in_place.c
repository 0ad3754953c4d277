/* The interpreter's fast paths for vectors, and for the members of components, structs and objects.
 *
 * Each takes the commonest cases without a call, and returns whether it did. The other cases, and all errors,
 * are left to the metamethods. */

static inline void fill_parts(float parts[3], lua_Number number) {
    parts[PART_X] = (float)number;
    parts[PART_Y] = (float)number;
    parts[PART_Z] = (float)number;
}

/* Reads a float or an integer, but not a string that could be one. */
static inline bool to_number(const TValue *value, lua_Number *number) {
    return tonumberns(value, *number);
}

/* Leaves the result in `a`. The parts are written out, since a loop would keep them out of registers. */
static inline bool compute_parts(TMS event, float a[3], const float b[3]) {
    switch (event) {
    case TM_ADD:
        a[PART_X] += b[PART_X];
        a[PART_Y] += b[PART_Y];
        a[PART_Z] += b[PART_Z];
        return true;
    case TM_SUB:
        a[PART_X] -= b[PART_X];
        a[PART_Y] -= b[PART_Y];
        a[PART_Z] -= b[PART_Z];
        return true;
    case TM_MUL:
        a[PART_X] *= b[PART_X];
        a[PART_Y] *= b[PART_Y];
        a[PART_Z] *= b[PART_Z];
        return true;
    case TM_DIV:
        a[PART_X] /= b[PART_X];
        a[PART_Y] /= b[PART_Y];
        a[PART_Z] /= b[PART_Z];
        return true;
    case TM_UNM:
        a[PART_X] = -a[PART_X];
        a[PART_Y] = -a[PART_Y];
        a[PART_Z] = -a[PART_Z];
        return true;
    default:
        return false;
    }
}

/* Takes two vectors of one kind, a vector times or divided by a number, and a number times a vector. */
static inline bool plait_vector_arithmetic(const TValue *left, const TValue *right, TValue *result,
                                           TMS event) {
    float a[3];
    float b[3];
    lua_Number scalar;
    const lu_byte tag = plait_is_vector(left) ? rawtt(left) : rawtt(right);
    if (plait_is_vector(left)) {
        plait_unpack_vector(left->value_, left->z_, a);
        if (checktag(right, tag)) {
            plait_unpack_vector(right->value_, right->z_, b);
        } else if ((event == TM_MUL || event == TM_DIV) && to_number(right, &scalar)) {
            fill_parts(b, scalar);
        } else {
            return false;
        }
    } else if (plait_is_vector(right) && event == TM_MUL && to_number(left, &scalar)) {
        fill_parts(a, scalar);
        plait_unpack_vector(right->value_, right->z_, b);
    } else {
        return false;
    }

    const bool is_computed = compute_parts(event, a, b);
    if (is_computed) plait_pack_vector(result, tag, a);
    return is_computed;
}

static inline bool read_vector_part(const TValue *vector, const TValue *key, StkId result) {
    if (!ttisshrstring(key) || tsvalue(key)->shrlen != 1) return false;
    /* A letter before x wraps round to a large number. */
    const unsigned part = (unsigned)(getshrstr(tsvalue(key))[0] - 'x');
    if (part >= (unsigned)plait_vector_kind(vector)) return false;

    float parts[3];
    plait_unpack_vector(vector->value_, vector->z_, parts);
    setfltvalue(s2v(result), parts[part]);
    return true;
}

static inline const TValue *member_named(const void *members, const TValue *key) {
    return ttisshrstring(key) ? luaH_getshortstr((Table *)members, tsvalue(key)) : &absentkey;
}

/* What a script reads or writes. It need not be aligned, so that is done with memcpy. */
typedef struct {
    /* NULL where the metamethod must decide. */
    char *address;
    const FieldLayout *layout;
} FieldPlace;

static const FieldPlace no_place = {NULL, NULL};

static ALWAYS_INLINE FieldPlace find_in_component(const ComponentHandle *component, const TValue *key) {
    const TValue *member = member_named(component->layout->members, key);
    if (!ttislightuserdata(member)) return no_place;
    const FieldLayout *layout = pvalue(member);

    char *address = locate_component(component);
    return address ? (FieldPlace){address + layout->offset, layout} : no_place;
}

static inline FieldPlace find_element(char *first, size_t length, const FieldLayout *element,
                                      const TValue *key) {
    if (!ttisinteger(key)) return no_place;
    /* An index before the first wraps round to a large number. */
    const size_t position = (size_t)ivalue(key) - 1;
    return position < length ? (FieldPlace){first + position * element->offset, element} : no_place;
}

static inline FieldPlace find_in_struct(StructHandle *handle, const TValue *key) {
    const TValue *member = member_named(handle->layout->members, key);
    if (!ttislightuserdata(member)) {
        return find_element(handle->bytes, handle->layout->length, &handle->layout->element, key);
    }
    const FieldLayout *layout = pvalue(member);
    return (FieldPlace){handle->bytes + layout->offset, layout};
}

static inline FieldPlace find_in_buffer(const ObjectHandle *handle, const TValue *key) {
    const EngineObject *buffer = handle->object;
    if (!buffer) return no_place;
    return find_element((char *)(uintptr_t)buffer->address, buffer->length, &handle->layout->element, key);
}

static ALWAYS_INLINE FieldPlace find_place(void *handle, const TValue *key, bool is_for_writing) {
    const char *mark = mark_of(handle);
    if (mark == &component_mark) return find_in_component(handle, key);
    if (mark == &struct_mark) {
        const bool must_pass_on = is_for_writing && ((StructHandle *)handle)->origin[0] != ORIGIN_NONE;
        return must_pass_on ? no_place : find_in_struct(handle, key);
    }
    if (mark != &object_mark) return no_place;

    const FieldPlace place = find_in_buffer(handle, key);
    const bool is_refused = is_for_writing && place.address && ((ObjectHandle *)handle)->object->is_read_only;
    return is_refused ? no_place : place;
}

static inline bool read_method(const void *handle, const TValue *key, StkId result) {
    const char *mark = mark_of(handle);
    if (mark != &object_mark && mark != &component_mark) return false;
    const void *members = mark == &object_mark ? ((const ObjectHandle *)handle)->layout->members
                                               : ((const ComponentHandle *)handle)->layout->members;
    const TValue *member = member_named(members, key);
    if (!ttisfunction(member)) return false;
    setobj2s(cast(lua_State *, NULL), result, member);
    return true;
}

static inline void set_entity(StkId result, plait_entity entity) {
    if (entity == PLAIT_NO_ENTITY) {
        setnilvalue(s2v(result));
    } else {
        setivalue(s2v(result), (lua_Integer)entity);
    }
}

static inline bool plait_read_in_place(const TValue *object, const TValue *key, StkId result) {
    if (plait_is_vector(object)) return read_vector_part(object, key, result);
    void *handle = possible_handle(object);
    if (!handle) return false;
    const FieldPlace place = find_place(handle, key, false);
    const char *field = place.address;
    if (!field) return read_method(handle, key, result);

    float parts[3];
    int32_t integer;
    plait_entity entity;
    switch (place.layout->type) {
    case PLAIT_FIELD_VEC2:
        memcpy(parts, field, 2 * sizeof(float));
        plait_pack_vector(s2v(result), PLAIT_VVEC2, parts);
        return true;
    case PLAIT_FIELD_VEC3:
        memcpy(parts, field, 3 * sizeof(float));
        plait_pack_vector(s2v(result), PLAIT_VVEC3, parts);
        return true;
    case PLAIT_FIELD_F32:
        memcpy(parts, field, sizeof(float));
        setfltvalue(s2v(result), parts[0]);
        return true;
    case PLAIT_FIELD_I32:
        memcpy(&integer, field, sizeof integer);
        setivalue(s2v(result), integer);
        return true;
    case PLAIT_FIELD_BOOL:
        settt_(s2v(result), *field ? LUA_VTRUE : LUA_VFALSE);
        return true;
    case PLAIT_FIELD_U8:
        setivalue(s2v(result), (uint8_t)*field);
        return true;
    case PLAIT_FIELD_ENTITY:
        memcpy(&entity, field, sizeof entity);
        set_entity(result, entity);
        return true;
    case PLAIT_FIELD_ENTITY32:
        memcpy(&integer, field, sizeof integer);
        set_entity(result, (uint32_t)integer == UINT32_MAX ? PLAIT_NO_ENTITY : (uint32_t)integer);
        return true;
    default:
        return false;
    }
}

static inline bool is_int32(const TValue *value) {
    return ttisinteger(value) && ivalue(value) >= INT32_MIN && ivalue(value) <= INT32_MAX;
}

static inline bool plait_write_in_place(const TValue *object, const TValue *key, const TValue *value) {
    void *handle = possible_handle(object);
    if (!handle) return false;
    const FieldPlace place = find_place(handle, key, true);
    const FieldLayout *layout = place.layout;
    char *field = place.address;
    if (!field || layout->is_read_only) return false;

    lua_Number number;
    if (layout->type == PLAIT_FIELD_VEC3 && checktag(value, PLAIT_VVEC3)) {
        memcpy(field, &value->value_, 2 * sizeof(float));
        memcpy(field + 2 * sizeof(float), &value->z_, sizeof(float));
    } else if (layout->type == PLAIT_FIELD_VEC2 && checktag(value, PLAIT_VVEC2)) {
        memcpy(field, &value->value_, 2 * sizeof(float));
    } else if (layout->type == PLAIT_FIELD_F32 && to_number(value, &number)) {
        const float narrowed = (float)number;
        memcpy(field, &narrowed, sizeof narrowed);
    } else if (layout->type == PLAIT_FIELD_I32 && is_int32(value)) {
        const int32_t narrowed = (int32_t)ivalue(value);
        memcpy(field, &narrowed, sizeof narrowed);
    } else {
        return false;
    }
    return true;
}
