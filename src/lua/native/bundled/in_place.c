/* The interpreter's fast paths for vectors and for the plain fields of components.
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

/* The address of the plain field that `key` names, if `object` is a component that its entity still has. The
 * field need not be aligned in the engine's struct, so it is read and written with memcpy. */
static inline char *find_field(const TValue *object, const TValue *key, const FieldLayout **layout) {
    if (!ttisfulluserdata(object) || !ttisshrstring(key)) return NULL;
    Udata *userdata = uvalue(object);
    const ComponentHandle *component = (const ComponentHandle *)getudatamem(userdata);
    if (userdata->len != sizeof *component || component->mark != &component_mark) return NULL;

    const TValue *member = luaH_getshortstr((Table *)component->layout->members, tsvalue(key));
    if (!ttislightuserdata(member)) return NULL;
    *layout = pvalue(member);

    char *address = locate_component(component);
    return address ? address + (*layout)->offset : NULL;
}

static inline bool plait_read_in_place(const TValue *object, const TValue *key, StkId result) {
    if (plait_is_vector(object)) return read_vector_part(object, key, result);
    const FieldLayout *layout;
    const char *field = find_field(object, key, &layout);
    if (!field) return false;

    float parts[3];
    int32_t integer;
    switch (layout->type) {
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
    default:
        return false;
    }
}

static inline bool is_int32(const TValue *value) {
    return ttisinteger(value) && ivalue(value) >= INT32_MIN && ivalue(value) <= INT32_MAX;
}

static inline bool plait_write_in_place(const TValue *object, const TValue *key, const TValue *value) {
    const FieldLayout *layout;
    char *field = find_field(object, key, &layout);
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
