/* The size, the offset or the value of all that Rust and the C side both declare.
 *
 * A test in src/lua/ffi/layouts.rs makes the same list from Rust's declarations, and compares the two. The
 * values and their tags are not here, since the C side takes those from plait.h, which is generated from
 * Rust. */

_Static_assert(offsetof(HostContext, next) == offsetof(plait_context, next), "the engine writes `next`");
_Static_assert(offsetof(HostContext, end) == offsetof(plait_context, end), "the engine reads `end`");

typedef struct {
    const char *name;
    size_t value;
} LayoutFact;

#define SIZE(type) {"size of " #type, sizeof(type)}
#define FIELD(type, field)                                                                                   \
    {"offset of " #type "." #field, offsetof(type, field)}, {                                                \
        "size of " #type "." #field, sizeof(((type *)0)->field)                                              \
    }
#define OFFSET(type, field) {"offset of " #type "." #field, offsetof(type, field)}
#define CONSTANT(name) {#name, name}

/* It ends with a NULL name. */
const LayoutFact plait_lua_layout_facts[] = {
    SIZE(NativeState),
    FIELD(NativeState, fuel),
    FIELD(NativeState, alarm),
    FIELD(NativeState, instance),
    FIELD(NativeState, host_epoch),
    FIELD(NativeState, stack_floor),
    FIELD(NativeState, after_host_call),
    FIELD(NativeState, arena),
    FIELD(NativeState, memory_used),
    FIELD(NativeState, memory_limit),
    FIELD(NativeState, sample_above),
    FIELD(NativeState, until_sample),
    FIELD(NativeState, unmetered_bytes),
    FIELD(NativeState, has_samples),
    FIELD(NativeState, sample_needs_line),
    FIELD(NativeState, is_poll_due),
    FIELD(NativeState, is_deterministic),
    FIELD(NativeState, suspendable),
    FIELD(NativeState, fault),
    FIELD(NativeState, suspension),
    FIELD(NativeState, overdue_polls),
    FIELD(NativeState, vector_metatable),
    FIELD(NativeState, tables),
    FIELD(NativeState, structs),
    FIELD(NativeState, struct_count),
    FIELD(NativeState, maths),
    FIELD(NativeState, uncounted_fuel),
    FIELD(NativeState, open_files),
    FIELD(NativeState, last_file_serial),
    FIELD(NativeState, has_c_modules),
    FIELD(NativeState, message_handler),
    FIELD(NativeState, convert_value),
    FIELD(NativeState, name_of_method),
    FIELD(NativeState, poll),
    FIELD(NativeState, note_fault),
    FIELD(NativeState, run_finalizer),
    FIELD(NativeState, sample_block),
    FIELD(NativeState, forget_block),
    FIELD(NativeState, locate_sample),
    FIELD(NativeState, make_room),
    FIELD(NativeState, unscaled_time),
    FIELD(NativeState, has_mixed_metatables),
    FIELD(NativeState, instance_keys),

    SIZE(PortableMaths),
    FIELD(PortableMaths, sin),
    FIELD(PortableMaths, cos),
    FIELD(PortableMaths, tan),
    FIELD(PortableMaths, asin),
    FIELD(PortableMaths, acos),
    FIELD(PortableMaths, sinh),
    FIELD(PortableMaths, cosh),
    FIELD(PortableMaths, tanh),
    FIELD(PortableMaths, exp),
    FIELD(PortableMaths, log),
    FIELD(PortableMaths, log2),
    FIELD(PortableMaths, log10),
    FIELD(PortableMaths, atan2),
    FIELD(PortableMaths, pow),

    SIZE(FieldLayout),
    FIELD(FieldLayout, offset),
    FIELD(FieldLayout, type),
    FIELD(FieldLayout, is_read_only),

    SIZE(ComponentLayout),
    FIELD(ComponentLayout, locate),
    FIELD(ComponentLayout, user),
    FIELD(ComponentLayout, members),
    FIELD(ComponentLayout, kept_count),
    FIELD(ComponentLayout, checked_count),

    SIZE(ComponentHandle),
    FIELD(ComponentHandle, mark),
    FIELD(ComponentHandle, layout),
    FIELD(ComponentHandle, entity),

    SIZE(StructLayout),
    FIELD(StructLayout, size),
    FIELD(StructLayout, type_id),
    FIELD(StructLayout, members),
    FIELD(StructLayout, element),
    FIELD(StructLayout, length),
    FIELD(StructLayout, metatable),
    FIELD(StructLayout, spare),
    FIELD(StructLayout, borrower),
    FIELD(StructLayout, borrowed_slot),

    SIZE(StructHandle),
    FIELD(StructHandle, mark),
    FIELD(StructHandle, layout),
    FIELD(StructHandle, origin),

    SIZE(ObjectLayout),
    FIELD(ObjectLayout, type_id),
    FIELD(ObjectLayout, base),
    FIELD(ObjectLayout, members),
    FIELD(ObjectLayout, element),

    SIZE(ObjectHandle),
    FIELD(ObjectHandle, mark),
    FIELD(ObjectHandle, layout),
    FIELD(ObjectHandle, object),

    OFFSET(EngineObject, address),
    OFFSET(EngineObject, id),
    OFFSET(EngineObject, length),
    OFFSET(EngineObject, is_read_only),

    SIZE(HostContext),
    FIELD(HostContext, next),
    FIELD(HostContext, end),
    FIELD(HostContext, first),
    FIELD(HostContext, spill),

    SIZE(HostParameter),
    FIELD(HostParameter, type),
    FIELD(HostParameter, number),
    FIELD(HostParameter, detail),

    SIZE(HostSignature),
    FIELD(HostSignature, function),
    FIELD(HostSignature, user),
    FIELD(HostSignature, parameter_count),
    FIELD(HostSignature, result_count),
    FIELD(HostSignature, parameters),
    FIELD(HostSignature, result_types),
    FIELD(HostSignature, struct_result),
    FIELD(HostSignature, is_result_optional),
    FIELD(HostSignature, slow_path),

    SIZE(ListedCall),
    FIELD(ListedCall, slot),
    FIELD(ListedCall, method),
    FIELD(ListedCall, function),
    FIELD(ListedCall, args),

    SIZE(Progress),
    FIELD(Progress, next),
    FIELD(Progress, end),
    FIELD(Progress, slot),

    SIZE(RosterBatch),
    FIELD(RosterBatch, roster),
    FIELD(RosterBatch, count),
    FIELD(RosterBatch, next),
    FIELD(RosterBatch, method),
    FIELD(RosterBatch, args),
    FIELD(RosterBatch, calls_any_value),

    SIZE(EngineAllocator),
    SIZE(PollAnswer),
    SIZE(VectorKind),
    CONSTANT(FAULT_NONE),
    CONSTANT(FAULT_TIMEOUT),
    CONSTANT(FAULT_MEMORY),
    CONSTANT(SUSPENSION_NONE),
    CONSTANT(SUSPENSION_PREEMPTED),
    CONSTANT(SUSPENSION_WAIT),
    CONSTANT(POLL_ANSWER_CONTINUE),
    CONSTANT(POLL_ANSWER_YIELD),
    CONSTANT(POLL_ANSWER_TIMEOUT),
    CONSTANT(KIND_NONE),
    CONSTANT(KIND_VEC2),
    CONSTANT(KIND_VEC3),
    CONSTANT(KIND_VEC4),
    CONSTANT(KIND_QUAT),
    CONSTANT(MOST_PARAMETERS),
    CONSTANT(MOST_RESULTS),
    CONSTANT(HOST_CALL_FUEL),
    CONSTANT(TYPE_WITHOUT_FAST_PATH),
    CONSTANT(TYPE_ENUM),
    CONSTANT(TYPE_COMPONENT),
    CONSTANT(TYPE_INT32),
    CONSTANT(MOST_STRUCT_BYTES),
    CONSTANT(STRUCT_ALIGNMENT),
    CONSTANT(MOST_QUERIED),
    CONSTANT(ROSTER_SKIP),
    CONSTANT(NO_METHOD),
    CONSTANT(USE_UNKNOWN),
    CONSTANT(USE_OTHER),
    CONSTANT(USE_ASSIGNED_TO),
    CONSTANT(USE_CHANGED_OTHERWISE),
    CONSTANT(TABLE_INSTANCES),
    CONSTANT(TABLE_FUNCTIONS),
    CONSTANT(TABLE_METHOD_NAMES),
    CONSTANT(TABLE_METATABLES_OF_SCRIPTS),
    CONSTANT(PLAIT_FIELD_BOOL),
    CONSTANT(PLAIT_FIELD_U8),
    CONSTANT(PLAIT_FIELD_ENTITY),
    CONSTANT(PLAIT_FIELD_ENTITY32),
    CONSTANT(PLAIT_FIELD_I32),
    CONSTANT(PLAIT_FIELD_F32),
    CONSTANT(PLAIT_FIELD_VEC2),
    CONSTANT(PLAIT_FIELD_VEC3),
    {NULL, 0},
};

#undef SIZE
#undef FIELD
#undef OFFSET
#undef CONSTANT
