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
#define CONSTANT(name) {#name, name}

/* It ends with a NULL name. */
const LayoutFact plait_lua_layout_facts[] = {
    SIZE(NativeState),
    FIELD(NativeState, fuel),
    FIELD(NativeState, alarm),
    FIELD(NativeState, instance),
    FIELD(NativeState, host_epoch),
    FIELD(NativeState, stack_floor),
    FIELD(NativeState, task_is_paused),
    FIELD(NativeState, memory_used),
    FIELD(NativeState, memory_limit),
    FIELD(NativeState, sample_above),
    FIELD(NativeState, until_sample),
    FIELD(NativeState, unmetered_bytes),
    FIELD(NativeState, has_samples),
    FIELD(NativeState, sample_needs_line),
    FIELD(NativeState, is_poll_due),
    FIELD(NativeState, suspendable),
    FIELD(NativeState, fault),
    FIELD(NativeState, suspension),
    FIELD(NativeState, overdue_polls),
    FIELD(NativeState, vector_metatable),
    FIELD(NativeState, message_handler),
    FIELD(NativeState, poll),
    FIELD(NativeState, note_fault),
    FIELD(NativeState, run_finalizer),
    FIELD(NativeState, sample_block),
    FIELD(NativeState, forget_block),
    FIELD(NativeState, locate_sample),
    FIELD(NativeState, make_room),

    SIZE(FieldLayout),
    FIELD(FieldLayout, offset),
    FIELD(FieldLayout, type),
    FIELD(FieldLayout, is_read_only),

    SIZE(ComponentLayout),
    FIELD(ComponentLayout, locate),
    FIELD(ComponentLayout, user),
    FIELD(ComponentLayout, members),

    SIZE(ComponentHandle),
    FIELD(ComponentHandle, mark),
    FIELD(ComponentHandle, layout),
    FIELD(ComponentHandle, entity),

    SIZE(HostContext),
    FIELD(HostContext, next),
    FIELD(HostContext, end),
    FIELD(HostContext, first),
    FIELD(HostContext, spill),

    SIZE(HostParameter),
    FIELD(HostParameter, type),
    FIELD(HostParameter, member_count),
    FIELD(HostParameter, detail),

    SIZE(HostSignature),
    FIELD(HostSignature, function),
    FIELD(HostSignature, user),
    FIELD(HostSignature, parameter_count),
    FIELD(HostSignature, result_count),
    FIELD(HostSignature, parameters),
    FIELD(HostSignature, result_types),
    FIELD(HostSignature, slow_path),

    SIZE(UpdateBatch),
    FIELD(UpdateBatch, roster),
    FIELD(UpdateBatch, count),
    FIELD(UpdateBatch, next),
    FIELD(UpdateBatch, dt),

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
    CONSTANT(ROSTER_SKIP),
    CONSTANT(PLAIT_FIELD_BOOL),
    CONSTANT(PLAIT_FIELD_I32),
    CONSTANT(PLAIT_FIELD_F32),
    CONSTANT(PLAIT_FIELD_VEC2),
    CONSTANT(PLAIT_FIELD_VEC3),
    {NULL, 0},
};

#undef SIZE
#undef FIELD
#undef CONSTANT
