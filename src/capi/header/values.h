// The inline functions of include/plait.h. src/capi/values.rs exports the same functions.
/* Values are made and read inline, which is several times faster than a call. The library exports each of
 * these functions under the same name, for languages that cannot use this header. An accessor given another
 * type than it names returns zeroes, unless it says otherwise, and none invalidates anything. */

/* A cast that strict C++ compilers do not warn about. */
#ifdef __cplusplus
#define PLAIT_INLINE_CAST_(type, value) static_cast<type>(value)
#else
#define PLAIT_INLINE_CAST_(type, value) ((type)(value))
#endif

/** Nil, which is `null` in C# and Snake. */
static inline plait_value plait_nil(void) {
    plait_value made = {PLAIT_NIL, 0, {0, 0}};
    return made;
}

/** A bool. */
static inline plait_value plait_bool(bool content) {
    plait_value made = {PLAIT_BOOL, 0, {0, 0}};
    memcpy(made.payload, &content, sizeof content);
    return made;
}

/** An int. */
static inline plait_value plait_int(int64_t content) {
    plait_value made = {PLAIT_INT, 0, {0, 0}};
    memcpy(made.payload, &content, sizeof content);
    return made;
}

/** A float. */
static inline plait_value plait_float(double content) {
    plait_value made = {PLAIT_FLOAT, 0, {0, 0}};
    memcpy(made.payload, &content, sizeof content);
    return made;
}

/** A vec2. */
static inline plait_value plait_vector2(plait_vec2 content) {
    plait_value made = {PLAIT_VEC2, 0, {0, 0}};
    memcpy(made.payload, &content, sizeof content);
    return made;
}

/** A vec3. */
static inline plait_value plait_vector(plait_vec3 content) {
    plait_value made = {PLAIT_VEC3, 0, {0, 0}};
    memcpy(made.payload, &content, sizeof content);
    return made;
}

/** A vec4. */
static inline plait_value plait_vector4(plait_vec4 content) {
    plait_value made = {PLAIT_VEC4, 0, {0, 0}};
    memcpy(made.payload, &content, sizeof content);
    return made;
}

/** A quat. */
static inline plait_value plait_quaternion(plait_quat content) {
    plait_value made = {PLAIT_QUAT, 0, {0, 0}};
    memcpy(made.payload, &content, sizeof content);
    return made;
}

/** An entity. */
static inline plait_value plait_entity_value(plait_entity id) {
    plait_value made = {PLAIT_ENTITY, 0, {0, 0}};
    memcpy(made.payload, &id, sizeof id);
    return made;
}

/** An opaque handle. */
static inline plait_value plait_handle(uint64_t id) {
    plait_value made = {PLAIT_HANDLE, 0, {0, 0}};
    memcpy(made.payload, &id, sizeof id);
    return made;
}

/** A function. The value holds no reference of its own. */
static inline plait_value plait_callable_value(plait_callable id) {
    plait_value made = {PLAIT_FUNCTION, 0, {0, 0}};
    memcpy(made.payload, &id, sizeof id);
    return made;
}

/** A string that points to the caller's `length` bytes of UTF-8, which need not end in NUL. */
static inline plait_value plait_string_n(const char *utf8, size_t length) {
    plait_value made = {PLAIT_STRING, 0, {0, 0}};
    memcpy(made.payload, &utf8, sizeof utf8);
    made.payload[1] = length;
    return made;
}

/** A string that points to the caller's C string; nil for NULL. */
static inline plait_value plait_string(const char *utf8) {
    return utf8 ? plait_string_n(utf8, strlen(utf8)) : plait_nil();
}

/** A list that points to the caller's items. Lists and maps nest at most 64 deep. */
static inline plait_value plait_list(const plait_value *items, size_t count) {
    const void *start = items;
    plait_value made = {PLAIT_LIST, 0, {0, 0}};
    memcpy(made.payload, &start, sizeof start);
    made.payload[1] = count;
    return made;
}

/** A map that points to the caller's entries. */
static inline plait_value plait_map(const plait_entry *entries, size_t count) {
    const void *start = entries;
    plait_value made = {PLAIT_MAP, 0, {0, 0}};
    memcpy(made.payload, &start, sizeof start);
    made.payload[1] = count;
    return made;
}

/** A struct of a declared type, which points to the caller's `data`. */
static inline plait_value plait_struct(plait_type_id type, const void *data) {
    plait_value made = {PLAIT_STRUCT, 0, {0, 0}};
    memcpy(made.payload, &data, sizeof data);
    made.payload[1] = type;
    return made;
}

/** A value's type. */
static inline plait_type plait_type_of(plait_value value) {
    return PLAIT_INLINE_CAST_(plait_type, value.type);
}

/** A bool's content. */
static inline bool plait_as_bool(plait_value value) {
    uint8_t content = 0;
    if (value.type == PLAIT_BOOL) memcpy(&content, value.payload, sizeof content);
    return content != 0;
}

/** A vec2's content. */
static inline plait_vec2 plait_as_vector2(plait_value value) {
    plait_vec2 content = {0, 0};
    if (value.type == PLAIT_VEC2) memcpy(&content, value.payload, sizeof content);
    return content;
}

/** A vec3's content. */
static inline plait_vec3 plait_as_vector(plait_value value) {
    plait_vec3 content = {0, 0, 0};
    if (value.type == PLAIT_VEC3) memcpy(&content, value.payload, sizeof content);
    return content;
}

/** A vec4's content. */
static inline plait_vec4 plait_as_vector4(plait_value value) {
    plait_vec4 content = {0, 0, 0, 0};
    if (value.type == PLAIT_VEC4) memcpy(&content, value.payload, sizeof content);
    return content;
}

/** A quat's content. */
static inline plait_quat plait_as_quaternion(plait_value value) {
    plait_quat content = {0, 0, 0, 0};
    if (value.type == PLAIT_QUAT) memcpy(&content, value.payload, sizeof content);
    return content;
}

/** A function's handle, which lives as long as the value does unless it is given to `plait_retain`. */
static inline plait_callable plait_as_callable(plait_value value) {
    return value.type == PLAIT_FUNCTION ? value.payload[0] : 0;
}

/** An int's content; an entity's bits; a float, truncated. */
static inline int64_t plait_as_int(plait_value value) {
    if (value.type == PLAIT_INT || value.type == PLAIT_ENTITY)
        return PLAIT_INLINE_CAST_(int64_t, value.payload[0]);
    double content = 0;
    if (value.type == PLAIT_FLOAT) memcpy(&content, value.payload, sizeof content);
    /* Converting a NaN, or a float beyond the range of an int, would be undefined. */
    return content > -9e18 && content < 9e18 ? PLAIT_INLINE_CAST_(int64_t, content) : 0;
}

/** A float's content, or an int as a float. */
static inline double plait_as_float(plait_value value) {
    double content = 0;
    if (value.type == PLAIT_FLOAT) memcpy(&content, value.payload, sizeof content);
    return value.type == PLAIT_INT ? PLAIT_INLINE_CAST_(double, plait_as_int(value)) : content;
}

/** An entity's id, or an int's bits, since Lua holds entities as ints; else `PLAIT_NO_ENTITY`. */
static inline plait_entity plait_as_entity(plait_value value) {
    return value.type == PLAIT_ENTITY || value.type == PLAIT_INT ? value.payload[0] : PLAIT_NO_ENTITY;
}

/** A handle's id, or an int's bits. */
static inline uint64_t plait_as_handle(plait_value value) {
    return value.type == PLAIT_HANDLE || value.type == PLAIT_INT ? value.payload[0] : 0;
}

/** A string's bytes, which live as long as the value does; "" for any other type. */
static inline const char *plait_as_string(plait_value value) {
    const char *content = "";
    if (value.type == PLAIT_STRING) memcpy(&content, value.payload, sizeof content);
    return content;
}

/** A list's `plait_length` items, which live as long as the value does. */
static inline const plait_value *plait_as_list(plait_value value) {
    const void *content = NULL;
    if (value.type == PLAIT_LIST) memcpy(&content, value.payload, sizeof content);
    return PLAIT_INLINE_CAST_(const plait_value *, content);
}

/** A map's `plait_length` entries, which live as long as the value does. */
static inline const plait_entry *plait_as_map(plait_value value) {
    const void *content = NULL;
    if (value.type == PLAIT_MAP) memcpy(&content, value.payload, sizeof content);
    return PLAIT_INLINE_CAST_(const plait_entry *, content);
}

/** A struct of this type, which lives as long as the value does. One from Plait is aligned to 16 bytes. */
static inline const void *plait_as_struct(plait_value value, plait_type_id type) {
    const void *content = NULL;
    if (value.type == PLAIT_STRUCT && value.payload[1] == type)
        memcpy(&content, value.payload, sizeof content);
    return content;
}

/** The pointer that an object or a buffer was wrapped with, or NULL if it has been withdrawn. An argument of
 * a declared class or buffer type never has been. */
static inline void *plait_as_object(plait_value value) {
    void *content = NULL;
    if (value.type == PLAIT_OBJECT) memcpy(&content, value.payload, sizeof content);
    return content;
}

/** The bytes of a string, the items of a list, or the entries of a map. */
static inline size_t plait_length(plait_value value) {
    const bool has_length = value.type == PLAIT_STRING || value.type == PLAIT_LIST || value.type == PLAIT_MAP;
    return has_length ? value.payload[1] : 0;
}

/** Gives the script a result: call it once for each one declared. What the value points to is copied at once.
 */
static inline void plait_return(plait_context *context, plait_value value) {
    /* A value that points to nothing goes straight into the room for results. The library copies any other.
     */
    if (context && context->next != context->end && value.type != PLAIT_STRING && value.type < PLAIT_LIST) {
        plait_value *slot = context->next;
        context->next++;
        slot->type = value.type;
        slot->payload[0] = value.payload[0];
        slot->payload[1] = value.payload[1];
    } else {
        const plait_value copy = value;
        plait_return_copy(context, &copy);
    }
}

#undef PLAIT_INLINE_CAST_
