/* Plait: scripts in C#, Lua and Snake for a game engine.
 *
 * Link the CMake target plait::plait. Make a runtime, declare the engine's functions and components, load
 * scripts, attach them to entities, and call plait_update once a frame.
 *
 * - Text is UTF-8. Plait copies what it is given before it returns, unless a function says otherwise.
 * - Every enum is a uint32_t that is checked on entry. Later releases may add members.
 * - A NULL where a pointer is needed gives PLAIT_ERR_ARGUMENT.
 * - No callback may throw or longjmp; plait.hpp guards C++ callbacks for you.
 *
 * Generated from src/capi by scripts/header. Do not edit.
 */

#ifndef PLAIT_H
#define PLAIT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/**
 * The release that this header is from: major * 10000 + minor * 100 + patch.
 */
#define PLAIT_VERSION 100

/**
 * The budget with which `plait_collect` collects all garbage, however long that takes.
 */
#define PLAIT_COLLECT_ALL UINT32_MAX

/**
 * What became of a call. After anything but `PLAIT_OK` and a second thread's `PLAIT_ERR_BUSY`,
 * `plait_last_error` says more. The runtime goes on working after every one.
 */
enum plait_status
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  /**
   * It worked.
   */
  PLAIT_OK = 0,
  /**
   * A null pointer, a malformed declaration, or a value of the wrong type.
   */
  PLAIT_ERR_ARGUMENT = 1,
  /**
   * No such script, function, method, field, task or handle.
   */
  PLAIT_ERR_NOT_FOUND = 2,
  /**
   * A file could not be read or written.
   */
  PLAIT_ERR_IO = 3,
  /**
   * A file does not compile. Its old code, if any, goes on running.
   */
  PLAIT_ERR_COMPILE = 4,
  /**
   * A script raised an error, threw an exception or overflowed its stack.
   */
  PLAIT_ERR_SCRIPT = 5,
  /**
   * A script ran past `PLAIT_LIMIT_CALL_MS`.
   */
  PLAIT_ERR_TIMEOUT = 6,
  /**
   * A script allocated past `PLAIT_LIMIT_MEMORY_BYTES`.
   */
  PLAIT_ERR_MEMORY = 7,
  /**
   * A language is left out of this build, or its runtime is not installed.
   */
  PLAIT_ERR_UNAVAILABLE = 8,
  /**
   * Another thread is inside the runtime, or a frame is already under way.
   */
  PLAIT_ERR_BUSY = 9,
  /**
   * A bug in Plait.
   */
  PLAIT_ERR_INTERNAL = 10,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum plait_status plait_status;
#else
typedef uint32_t plait_status;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

/**
 * What `plait_set_limit` can bound. For each, 0 is no limit.
 */
enum plait_limit
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  /**
   * Milliseconds of script time for each callback; 1,000 by default.
   */
  PLAIT_LIMIT_CALL_MS = 0,
  /**
   * Bytes for each language's heap; 1 GiB by default. For C# it is approximate, and of the whole process.
   */
  PLAIT_LIMIT_MEMORY_BYTES = 1,
  /**
   * Messages that scripts may queue for one frame, and as many again for the engine; 1,000,000 by default.
   */
  PLAIT_LIMIT_MESSAGES = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum plait_limit plait_limit;
#else
typedef uint32_t plait_limit;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

/**
 * What `plait_set_option` can set. A switch takes 0 or 1, and is off unless it says otherwise.
 */
enum plait_option
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  /**
   * Switch: reload edited files between frames.
   */
  PLAIT_OPTION_WATCH = 0,
  /**
   * Switch, on by default: compile hot Snake code to machine code.
   */
  PLAIT_OPTION_JIT = 1,
  /**
   * Switch: count calls and time for `plait_script_info`. Setting it starts the counts from zero.
   */
  PLAIT_OPTION_STATISTICS = 2,
  /**
   * The seed of Snake's `random` and Lua's `math.random`. Setting it starts their sequences again.
   */
  PLAIT_OPTION_RANDOM_SEED = 3,
  /**
   * Switch: Lua's `io`, and what in `os` touches files.
   */
  PLAIT_OPTION_LUA_IO = 4,
  /**
   * Switch: Lua's `os.execute`, `os.getenv` and `io.popen`.
   */
  PLAIT_OPTION_LUA_EXECUTE = 5,
  /**
   * Switch: Lua's `debug`. `debug.traceback` is there without it.
   */
  PLAIT_OPTION_LUA_DEBUG = 6,
  /**
   * Switch: `require` of Lua modules written in C.
   */
  PLAIT_OPTION_LUA_C_MODULES = 7,
  /**
   * A `plait_csharp_runtime`. Set it before the first C# file of the process is loaded.
   */
  PLAIT_OPTION_CSHARP_RUNTIME = 8,
  /**
   * The loopback port of Mono's soft debugger, or 0 for none. Set it before the first C# file of the
   * process is loaded.
   */
  PLAIT_OPTION_DEBUGGER_PORT = 9,
  /**
   * The fuel that a task may spend between two waits before it can be interrupted. The default, 50,000, is
   * about a millisecond's work. With 0, a task can be interrupted at any call or turn of a loop.
   */
  PLAIT_OPTION_STEP_FUEL = 10,
  /**
   * A `plait_fault_policy`.
   */
  PLAIT_OPTION_FAULT_POLICY = 11,
  /**
   * Switch: the same scripts and calls give the same results on every machine and in every run. The budget of tasks
   * and the time limit are then counted in fuel, and the seed is 0 unless you set one. Set it before anything is
   * loaded.
   */
  PLAIT_OPTION_DETERMINISTIC = 12,
  /**
   * The loopback port on which a debugger of Lua and Snake may attach, or 0 for none. Whoever can reach it can run any
   * script code, so leave it off in a game that you ship.
   */
  PLAIT_OPTION_DAP_PORT = 13,
  /**
   * Switch: leave C# unoptimized, and load it with symbols that a debugger of .NET's can find. Set it before you
   * load the C# that you want to debug.
   */
  PLAIT_OPTION_CSHARP_DEBUG = 14,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum plait_option plait_option;
#else
typedef uint32_t plait_option;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

/**
 * What `plait_set_text_option` can set. Set each before the first C# file is loaded.
 */
enum plait_text_option
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  /**
   * The namespace of the C# that is generated from declarations; the global one by default.
   */
  PLAIT_TEXT_CSHARP_NAMESPACE = 0,
  /**
   * The folder of a copy of Mono that the game ships.
   */
  PLAIT_TEXT_MONO_FOLDER = 1,
  /**
   * The folder of a copy of .NET that the game ships.
   */
  PLAIT_TEXT_DOTNET_FOLDER = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum plait_text_option plait_text_option;
#else
typedef uint32_t plait_text_option;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

/**
 * How much a line of output matters.
 */
enum plait_log_level
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  /**
   * Detail for whoever is debugging.
   */
  PLAIT_LOG_DEBUG = 0,
  /**
   * `print`, and `Log.Info`.
   */
  PLAIT_LOG_INFO = 1,
  /**
   * A script's warning, or one from Plait about a reload.
   */
  PLAIT_LOG_WARNING = 2,
  /**
   * A script's error line, or a fault when no error handler is set.
   */
  PLAIT_LOG_ERROR = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum plait_log_level plait_log_level;
#else
typedef uint32_t plait_log_level;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

/**
 * The C type of a component's field. Writing a number that does not fit is a script error.
 */
enum plait_field_type
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  /**
   * `bool`.
   */
  PLAIT_FIELD_BOOL = 0,
  /**
   * `int32_t`.
   */
  PLAIT_FIELD_I32 = 1,
  /**
   * `float`.
   */
  PLAIT_FIELD_F32 = 2,
  /**
   * Three floats.
   */
  PLAIT_FIELD_VEC3 = 3,
  /**
   * `int8_t`.
   */
  PLAIT_FIELD_I8 = 4,
  /**
   * `uint8_t`.
   */
  PLAIT_FIELD_U8 = 5,
  /**
   * `int16_t`.
   */
  PLAIT_FIELD_I16 = 6,
  /**
   * `uint16_t`.
   */
  PLAIT_FIELD_U16 = 7,
  /**
   * `uint32_t`.
   */
  PLAIT_FIELD_U32 = 8,
  /**
   * `int64_t`.
   */
  PLAIT_FIELD_I64 = 9,
  /**
   * `uint64_t`; Lua and Snake see the same 64 bits as an int.
   */
  PLAIT_FIELD_U64 = 10,
  /**
   * `double`.
   */
  PLAIT_FIELD_F64 = 11,
  /**
   * Two floats.
   */
  PLAIT_FIELD_VEC2 = 12,
  /**
   * Four floats.
   */
  PLAIT_FIELD_VEC4 = 13,
  /**
   * Four floats: x, y, z, w.
   */
  PLAIT_FIELD_QUAT = 14,
  /**
   * `plait_entity`.
   */
  PLAIT_FIELD_ENTITY = 15,
  /**
   * `uint64_t`, as an opaque handle.
   */
  PLAIT_FIELD_HANDLE = 16,
  /**
   * `uint32_t`, as an entity; `UINT32_MAX` is none.
   */
  PLAIT_FIELD_ENTITY32 = 17,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum plait_field_type plait_field_type;
#else
typedef uint32_t plait_field_type;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

/**
 * How a script on an entity is. It is alive from `PLAIT_INSTANCE_SWITCHED_OFF` up.
 */
enum plait_instance_state
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  /**
   * The entity does not have it.
   */
  PLAIT_INSTANCE_ABSENT = 0,
  /**
   * A fault has disabled it, or its script is gone.
   */
  PLAIT_INSTANCE_FAULTED = 1,
  /**
   * The engine or a script has switched it off.
   */
  PLAIT_INSTANCE_SWITCHED_OFF = 2,
  /**
   * It runs.
   */
  PLAIT_INSTANCE_ENABLED = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum plait_instance_state plait_instance_state;
#else
typedef uint32_t plait_instance_state;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

/**
 * What a task is doing.
 */
enum plait_task_state
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  /**
   * It runs when it gets a share of the budget.
   */
  PLAIT_TASK_READY = 0,
  /**
   * It waits for game time to pass.
   */
  PLAIT_TASK_WAITING = 1,
  /**
   * It was paused, or its instance is disabled.
   */
  PLAIT_TASK_PAUSED = 2,
  /**
   * It ended, or was stopped.
   */
  PLAIT_TASK_DONE = 3,
  /**
   * It ended with an error. The latest 4,096 such are remembered; older ones read as done.
   */
  PLAIT_TASK_FAILED = 4,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum plait_task_state plait_task_state;
#else
typedef uint32_t plait_task_state;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

/**
 * A script's language.
 */
enum plait_language
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  /**
   * C#.
   */
  PLAIT_LANGUAGE_CSHARP = 0,
  /**
   * Lua.
   */
  PLAIT_LANGUAGE_LUA = 1,
  /**
   * Snake.
   */
  PLAIT_LANGUAGE_SNAKE = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum plait_language plait_language;
#else
typedef uint32_t plait_language;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

/**
 * What an entry of a profile stands for.
 */
enum plait_profile_kind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  /**
   * A script's function.
   */
  PLAIT_PROFILE_SCRIPT = 0,
  /**
   * A function of a language's own library.
   */
  PLAIT_PROFILE_BUILT_IN = 1,
  /**
   * A host function, or as "[engine]" any other code of the engine that a script has waited for.
   */
  PLAIT_PROFILE_HOST = 2,
  /**
   * A language's collector.
   */
  PLAIT_PROFILE_COLLECTOR = 3,
  /**
   * Plait's own work, or what it is running: a frame, a task or a reload. The name is in brackets.
   */
  PLAIT_PROFILE_RUNTIME = 4,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum plait_profile_kind plait_profile_kind;
#else
typedef uint32_t plait_profile_kind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

/**
 * What a zone is the time of.
 */
enum plait_zone_kind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  /**
   * A frame, the delivery of messages, a snapshot or the like.
   */
  PLAIT_ZONE_RUNTIME = 0,
  /**
   * Calls of one method of one script, or of its functions.
   */
  PLAIT_ZONE_CALLBACK = 1,
  /**
   * A slice of a task.
   */
  PLAIT_ZONE_TASK = 2,
  /**
   * Some work of a language's collector.
   */
  PLAIT_ZONE_COLLECTOR = 3,
  /**
   * A load or a reload.
   */
  PLAIT_ZONE_RELOAD = 4,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum plait_zone_kind plait_zone_kind;
#else
typedef uint32_t plait_zone_kind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

/**
 * The type of a value. Later releases may add more.
 */
enum plait_type
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  /**
   * `nil` or `null`.
   */
  PLAIT_NIL = 0,
  /**
   * `bool`.
   */
  PLAIT_BOOL = 1,
  /**
   * `int64_t`.
   */
  PLAIT_INT = 2,
  /**
   * `double`.
   */
  PLAIT_FLOAT = 3,
  /**
   * UTF-8 with a length. One from Plait also ends in NUL.
   */
  PLAIT_STRING = 4,
  /**
   * `plait_vec3`.
   */
  PLAIT_VEC3 = 5,
  /**
   * `plait_entity`.
   */
  PLAIT_ENTITY = 6,
  /**
   * `plait_vec2`.
   */
  PLAIT_VEC2 = 7,
  /**
   * `plait_vec4`.
   */
  PLAIT_VEC4 = 8,
  /**
   * `plait_quat`.
   */
  PLAIT_QUAT = 9,
  /**
   * A 64-bit id that scripts pass around but do not look into.
   */
  PLAIT_HANDLE = 10,
  /**
   * `plait_callable`.
   */
  PLAIT_FUNCTION = 11,
  /**
   * An array of `plait_value`.
   */
  PLAIT_LIST = 12,
  /**
   * An array of `plait_entry`.
   */
  PLAIT_MAP = 13,
  /**
   * A struct from `plait_bind_struct`, a colour or a matrix.
   */
  PLAIT_STRUCT = 14,
  /**
   * An object from `plait_wrap_object`, a buffer from `plait_wrap_buffer`, or a pending result.
   */
  PLAIT_OBJECT = 15,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum plait_type plait_type;
#else
typedef uint32_t plait_type;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

/**
 * What runs C#. One process uses one of the two.
 */
enum plait_csharp_runtime
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  /**
   * What the environment's `PLAIT_CSHARP` names; else Mono where it is installed; else .NET.
   */
  PLAIT_CSHARP_DEFAULT = 0,
  /**
   * Mono.
   */
  PLAIT_CSHARP_MONO = 1,
  /**
   * .NET.
   */
  PLAIT_CSHARP_CORECLR = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum plait_csharp_runtime plait_csharp_runtime;
#else
typedef uint32_t plait_csharp_runtime;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

/**
 * What an error in a callback, a message or a task does to its instance. One that has run into a limit of time, stack or
 * memory is disabled under either.
 */
enum plait_fault_policy
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  /**
   * The default: it is reported, and the instance is disabled until a reload or `plait_revive`.
   */
  PLAIT_FAULT_DISABLE = 0,
  /**
   * The instance goes on. Of a script's faults at one place, the 1st, 10th, 100th and so on are reported.
   */
  PLAIT_FAULT_CONTINUE = 1,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum plait_fault_policy plait_fault_policy;
#else
typedef uint32_t plait_fault_policy;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

/**
 * Where the engine's file reader puts its answer. It lives until the reader returns.
 */
typedef struct plait_buffer plait_buffer;

/**
 * A C# `string`, as an internal call takes and returns one. It lives until that call returns.
 */
typedef struct plait_mono_string plait_mono_string;

/**
 * A result that the engine owes. Exactly one of `plait_complete`, `plait_complete_object` and `plait_fail` settles and
 * frees it. Any thread may do that, at any time, even after `plait_free`. Scripts hear of it in the next frame.
 */
typedef struct plait_pending plait_pending;

/**
 * One world of scripts. Any number may exist. One thread uses it at a time, and it may move between threads;
 * a second thread that enters gets `PLAIT_ERR_BUSY`.
 */
typedef struct plait_runtime plait_runtime;

/**
 * A copy of all that scripts own, for the runtime that took it.
 */
typedef struct plait_snapshot plait_snapshot;

/**
 * The engine's own id. 0 and UUIDs are valid.
 */
typedef uint64_t plait_entity;

/**
 * An error. Only Plait allocates one, and later releases may add fields at the end. No string is ever NULL.
 */
typedef struct plait_error {
  /**
   * Its kind.
   */
  plait_status status;
  /**
   * The cause, without the place.
   */
  const char *message;
  /**
   * The file as it was named when loaded, or "".
   */
  const char *file;
  /**
   * From 1; 0 when unknown.
   */
  uint32_t line;
  /**
   * From 1, in characters; 0 when unknown.
   */
  uint32_t column;
  /**
   * The script's name, or "".
   */
  const char *script;
  /**
   * The instance's entity, or `PLAIT_NO_ENTITY`.
   */
  plait_entity entity;
  /**
   * One call a line, innermost first, or "".
   */
  const char *traceback;
  /**
   * The next error of the same operation, such as a compiler's second, or NULL.
   */
  const struct plait_error *next;
  /**
   * With `PLAIT_FAULT_CONTINUE`, how often the script has failed at this place by now. Otherwise 1.
   */
  uint64_t count;
} plait_error;

/**
 * Gets an error that lives until the handler returns. It may call back into the runtime.
 */
typedef void (*plait_error_handler)(const struct plait_error *error, void *user);

/**
 * Gives `size` bytes, which is never 0, at a multiple of `alignment`, which is a power of two; or NULL, which is an
 * out-of-memory error for the script that needed them. It must not call Plait.
 */
typedef void *(*plait_allocate_function)(size_t size, size_t alignment, void *user);

/**
 * Takes back a block, with the size and the alignment that it was asked for with. It must not call Plait.
 */
typedef void (*plait_deallocate_function)(void *block, size_t size, size_t alignment, void *user);

/**
 * What `plait_new_with` takes. Start from all zeroes, which are the defaults, since later releases may add fields at the
 * end.
 */
typedef struct plait_config {
  /**
   * `sizeof(plait_config)`.
   */
  size_t size;
  /**
   * With `deallocate`, where the heaps of Lua and Snake come from. Only the thread inside the runtime calls them.
   */
  plait_allocate_function allocate;
  /**
   * Set both or neither.
   */
  plait_deallocate_function deallocate;
  /**
   * What both get. It must live until `plait_free` has returned.
   */
  void *user;
} plait_config;

/**
 * A value; all zeroes is nil. Make and read one with the inline functions at the end of this header. It owns
 * nothing: a string, list, map or struct points to memory of whoever made it, and Plait copies what it is given
 * before it returns.
 */
typedef struct plait_value {
  /**
   * A `plait_type`.
   */
  uint32_t type;
  /**
   * Ignored.
   */
  uint32_t reserved;
  /**
   * A union of the types: a string, list or map is a pointer and then a `size_t`.
   */
  uint64_t payload[2];
} plait_value;

/**
 * Gets one line of UTF-8 with no newline at its end, which lives until the handler returns.
 */
typedef void (*plait_log_handler)(plait_log_level level, const char *message, void *user);

/**
 * One call from a script into the engine; it lives until the function returns. These two fields are for the
 * inline `plait_return` alone, and private ones follow them.
 */
typedef struct plait_context {
  /**
   * Where the next result goes.
   */
  struct plait_value *next;
  /**
   * The end of the room for results.
   */
  struct plait_value *end;
} plait_context;

/**
 * A function of the engine. Plait has checked the count and types of `args` and filled in defaults; they live
 * until it returns. It may call back into its runtime. It must not throw or `longjmp`.
 */
typedef void (*plait_function)(struct plait_context *context, const struct plait_value *args, size_t count, void *user);

/**
 * A handle to a task. Never 0, never used again, and needs no release. One that this runtime never gave out
 * gives `PLAIT_ERR_NOT_FOUND`.
 */
typedef uint64_t plait_task;

/**
 * A field of a component, which scripts read and write in place.
 */
typedef struct plait_field {
  /**
   * As scripts spell it.
   */
  const char *name;
  /**
   * Its C type.
   */
  plait_field_type type;
  /**
   * Its `offsetof`.
   */
  size_t offset;
} plait_field;

/**
 * Gives the address of an entity's component, or NULL if it has none. It must move nothing and must not call
 * Plait. The address is used only until the engine next has control.
 */
typedef void *(*plait_component_getter)(plait_entity entity, void *user);

/**
 * A member of an enum.
 */
typedef struct plait_enum_member {
  /**
   * As scripts spell it.
   */
  const char *name;
  /**
   * What the engine gets.
   */
  int64_t value;
} plait_enum_member;

/**
 * A field of a struct or a component, with its type as text.
 */
typedef struct plait_member {
  /**
   * As scripts spell it.
   */
  const char *name;
  /**
   * `bool`, `i8` to `u64`, `f32`, `f64`, `vec2` to `vec4`, `quat`, `entity`, `entity32`, `handle`, `color`, `color32`,
   * `mat3`, `mat4`, a declared struct, or a declared enum with the integer that holds it, as in `Layer:u8`. Any may be
   * followed by the lengths of an array, as in `f32[4]`.
   */
  const char *type;
  /**
   * Its `offsetof`.
   */
  size_t offset;
} plait_member;

/**
 * A declared struct or class. Never 0. The same declaration gives the same id in every runtime of a process.
 */
typedef uint32_t plait_type_id;

/**
 * Writes up to `capacity` of the entities that have a component to `out`, and returns how many have it. Plait asks with
 * a `capacity` of 0 for the count alone. It must move nothing and must not call Plait.
 */
typedef size_t (*plait_entity_lister)(plait_entity *out, size_t capacity, void *user);

/**
 * Takes back one reference that the engine gave to Plait. It runs on the thread that is inside the runtime, at the end of
 * `plait_update`, `plait_collect` or `plait_free`, while no script is running. It may call back into the runtime.
 */
typedef void (*plait_release_function)(void *owner);

/**
 * Answers for `path`, which has `/` between its parts and lives until the function returns. False means that
 * there is no such file or folder.
 */
typedef bool (*plait_file_reader)(const char *path, struct plait_buffer *out, void *user);

/**
 * What a script returned. Plait owns the values. They live until the next call at the same depth that runs
 * script code or gives results, and may be passed into that call.
 */
typedef struct plait_results {
  /**
   * `count` values.
   */
  const struct plait_value *values;
  /**
   * 0 after an error.
   */
  size_t count;
} plait_results;

/**
 * A method's name, prepared for one runtime. Never 0. It needs no release, and holds across reloads.
 */
typedef uint32_t plait_method;

/**
 * A handle to a script's function. Never 0. A stale one gives `PLAIT_ERR_NOT_FOUND`.
 */
typedef uint64_t plait_callable;

/**
 * Gets an event's arguments, which live until it returns. It may call back into the runtime.
 */
typedef void (*plait_listener)(const struct plait_value *args, size_t count, void *user);

/**
 * A handle to one of the engine's listeners. Never 0, and never used again.
 */
typedef uint64_t plait_subscription;

/**
 * A task in a listing. Only Plait allocates one, and later releases may add fields at the end.
 */
typedef struct plait_task_info {
  /**
   * Its handle.
   */
  plait_task task;
  /**
   * What it is doing.
   */
  plait_task_state state;
  /**
   * From 1 to 100.
   */
  uint32_t priority;
  /**
   * The function that it began with.
   */
  const char *name;
  /**
   * Its script, or "".
   */
  const char *script;
  /**
   * The entity of the instance that owns it, or `PLAIT_NO_ENTITY`.
   */
  plait_entity entity;
} plait_task_info;

/**
 * Gets a task, which lives with its strings until the function returns. It may call back into the runtime.
 */
typedef void (*plait_task_visitor)(const struct plait_task_info *task, void *user);

/**
 * A script in a listing. Only Plait allocates one, and later releases may add fields at the end.
 */
typedef struct plait_script_info {
  /**
   * As `plait_attach` takes it.
   */
  const char *name;
  /**
   * As it was named when loaded.
   */
  const char *file;
  /**
   * Its language.
   */
  plait_language language;
  /**
   * False for a static class or a plain module.
   */
  bool attachable;
  /**
   * From `plait_list_attached`: whether a fault has disabled that entity's instance.
   */
  bool disabled;
  /**
   * How many entities have it.
   */
  uint64_t instances;
  /**
   * Callbacks, messages, calls and slices of tasks since `PLAIT_OPTION_STATISTICS` was set.
   */
  uint64_t calls;
  /**
   * The time that those took, with whatever they called.
   */
  uint64_t nanoseconds;
  /**
   * From `plait_list_attached`: whether that entity's instance is switched off.
   */
  bool switched_off;
  /**
   * Its place in a frame, as it or the engine has set it.
   */
  int32_t order;
  /**
   * How many faults its instances have had since it was last loaded, unreported repeats too.
   */
  uint64_t faults;
} plait_script_info;

/**
 * Gets a script, which lives with its strings until the function returns. It may call back into the runtime.
 */
typedef void (*plait_script_visitor)(const struct plait_script_info *script, void *user);

/**
 * One use of an attribute from `plait_bind_attribute`.
 */
typedef struct plait_attribute {
  /**
   * As it was declared.
   */
  const char *name;
  /**
   * `count` values of the declared types, with defaults filled in.
   */
  const struct plait_value *args;
  /**
   * How many there are.
   */
  size_t count;
} plait_attribute;

/**
 * A script's public field, or a part of one. Only Plait allocates one, and later releases may add fields at the end.
 */
typedef struct plait_field_info {
  /**
   * As `plait_get_field` takes it; "" for an `element` or a `key`.
   */
  const char *name;
  /**
   * As a declaration spells it: "float", "entity", "list", "any" and so on, or the name of an enum, a struct or a
   * class of the engine. An object of a script's own class is a "map".
   */
  const char *type;
  /**
   * What a new instance or a new object has, where that is known.
   */
  struct plait_value default_value;
  /**
   * The script's description of it, or "".
   */
  const char *tooltip;
  /**
   * Whether `minimum` and `maximum` are set. They are a hint for a slider; Plait does not enforce them.
   */
  bool has_range;
  /**
   * The low end of the range.
   */
  double minimum;
  /**
   * The high end of the range.
   */
  double maximum;
  /**
   * For an enum, whose values are ints: `member_count` members.
   */
  const struct plait_enum_member *members;
  /**
   * 0 for any other type.
   */
  size_t member_count;
  /**
   * Whether the enum's members may be combined.
   */
  bool is_flags;
  /**
   * The title of a section that begins with this field, or "".
   */
  const char *header;
  /**
   * `attribute_count` attributes of the engine's own.
   */
  const struct plait_attribute *attributes;
  /**
   * How many there are.
   */
  size_t attribute_count;
  /**
   * What a list's items or a map's values are, even while it has none; NULL if that is unknown.
   */
  const struct plait_field_info *element;
  /**
   * The same for a map's keys.
   */
  const struct plait_field_info *key;
  /**
   * For an object or a struct: the name of its class, or "".
   */
  const char *class_name;
  /**
   * For an object or a struct: `field_count` fields. Those of a class that contains itself lead back here, so follow
   * them only as deep as the values go.
   */
  const struct plait_field_info *const *fields;
  /**
   * 0 for any other type.
   */
  size_t field_count;
  /**
   * For a struct or a class of the engine: its id. Otherwise 0.
   */
  plait_type_id type_id;
} plait_field_info;

/**
 * Gets a field, which lives with all that it points to until the function returns.
 */
typedef void (*plait_field_visitor)(const struct plait_field_info *field, void *user);

/**
 * Is called about 60 times a second while the debugger has the game stopped, on the thread that has called Plait. Keep your
 * window alive in it, and change nothing that scripts can see. A call into the runtime gives `PLAIT_ERR_BUSY`. Return false to send the
 * debugger away and let the game go on, as when the player closes the window.
 */
typedef bool (*plait_stop_handler)(void *user);

/**
 * A function in a profile. Only Plait allocates one, and later releases may add fields at the end.
 */
typedef struct plait_profile_entry {
  /**
   * As its source spells it.
   */
  const char *name;
  /**
   * "" if it has none.
   */
  const char *file;
  /**
   * Where it begins; 0 when unknown.
   */
  uint32_t line;
  /**
   * What it is.
   */
  plait_profile_kind kind;
  /**
   * The time in its own code.
   */
  uint64_t own_nanoseconds;
  /**
   * The same with all that it called.
   */
  uint64_t total_nanoseconds;
} plait_profile_entry;

/**
 * Gets an entry, which lives with its strings until the function returns. It may call back into the runtime.
 */
typedef void (*plait_profile_visitor)(const struct plait_profile_entry *entry, void *user);

/**
 * The memory of a script. Only Plait allocates one, and later releases may add fields at the end.
 */
typedef struct plait_script_memory {
  /**
   * As `plait_attach` takes it.
   */
  const char *name;
  /**
   * Its language.
   */
  plait_language language;
  /**
   * How many entities have it.
   */
  uint64_t instances;
  /**
   * What its instances, tasks and own variables lead to. An object that several scripts hold counts for one of them.
   */
  uint64_t bytes;
} plait_script_memory;

/**
 * Gets a script's memory, which lives with its name until the function returns. It may call back into the runtime.
 */
typedef void (*plait_memory_visitor)(const struct plait_script_memory *memory, void *user);

/**
 * A stretch of Plait's work. Only Plait allocates one, and later releases may add fields at the end.
 */
typedef struct plait_zone {
  /**
   * Such as "Guard.OnUpdate". It lives as long as the runtime, and has the same address each time.
   */
  const char *name;
  /**
   * The script's file, or "". It lives as long.
   */
  const char *file;
  /**
   * What it is.
   */
  plait_zone_kind kind;
  /**
   * Yours: it is zero when the zone begins, and at the end it has what you put there.
   */
  uint64_t data[4];
} plait_zone;

/**
 * Hears that a zone begins or ends. A call into the runtime gives `PLAIT_ERR_BUSY`.
 */
typedef void (*plait_zone_handler)(struct plait_zone *zone, void *user);

/**
 * Writes a key for an object or a buffer that scripts hold, which is the same in every run. `type` is its class, or such
 * as `buffer<f32>`. Returns false if it has none.
 */
typedef bool (*plait_save_object_function)(const char *type, struct plait_value object, uint64_t *key, void *user);

/**
 * Finds the object that had this key, and wraps it into `object`. Returns false if there is none any more. The load may
 * yet be refused.
 */
typedef bool (*plait_load_object_function)(const char *type, uint64_t key, struct plait_value *object, void *user);

/**
 * A C function of any signature, cast to this type.
 */
typedef void (*plait_internal_call)(void);

/**
 * `vec2`.
 */
typedef struct plait_vec2 {
  float x;
  float y;
} plait_vec2;

/**
 * `vec3`.
 */
typedef struct plait_vec3 {
  float x;
  float y;
  float z;
} plait_vec3;

/**
 * `vec4`.
 */
typedef struct plait_vec4 {
  float x;
  float y;
  float z;
  float w;
} plait_vec4;

/**
 * `quat`: a rotation, with `w` last.
 */
typedef struct plait_quat {
  float x;
  float y;
  float z;
  float w;
} plait_quat;

/**
 * `color`.
 */
typedef struct plait_color {
  float r;
  float g;
  float b;
  float a;
} plait_color;

/**
 * `color32`.
 */
typedef struct plait_color32 {
  uint8_t r;
  uint8_t g;
  uint8_t b;
  uint8_t a;
} plait_color32;

/**
 * `mat3`.
 */
typedef struct plait_mat3 {
  struct plait_vec3 columns[3];
} plait_mat3;

/**
 * `mat4`.
 */
typedef struct plait_mat4 {
  struct plait_vec4 columns[4];
} plait_mat4;

/**
 * One pair of a map.
 */
typedef struct plait_entry {
  /**
   * Usually a string, an int or an entity.
   */
  struct plait_value key;
  /**
   * Any value.
   */
  struct plait_value value;
} plait_entry;

/**
 * No entity: `nil` or `null` to a script.
 */
#define PLAIT_NO_ENTITY UINT64_MAX

/**
 * `color`: four floats, which scripts know as the struct `Color` with the fields `R`, `G`, `B` and `A`.
 */
#define PLAIT_TYPE_COLOR 1

/**
 * `color32`: the same in four bytes, as `Color32`.
 */
#define PLAIT_TYPE_COLOR32 2

/**
 * `mat3`: nine floats, column by column, as `Matrix3` with the columns `X`, `Y` and `Z`.
 */
#define PLAIT_TYPE_MAT3 3

/**
 * `mat4`: sixteen floats, as `Matrix4` with the columns `X`, `Y`, `Z` and `W`.
 */
#define PLAIT_TYPE_MAT4 4

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * The error of the last call that failed; before any, one whose status is `PLAIT_OK`. Never NULL. Plait owns it,
 * and it lives until another call fails, so only the thread that made the call should read it.
 */
const struct plait_error *plait_last_error(const struct plait_runtime *runtime);

/**
 * Sets where errors go that no call returns: faults in callbacks, messages and tasks, and edits that do not
 * compile while watching. With NULL they go to the log handler. `user` must live while the handler is set.
 */
plait_status plait_set_error_handler(struct plait_runtime *runtime, plait_error_handler handler, void *user);

/**
 * A status as its name is spelt here, such as "PLAIT_ERR_IO". Static text; never NULL.
 */
const char *plait_status_name(plait_status status);

/**
 * The `PLAIT_VERSION` of the library that is linked. It serves programs built with any earlier header.
 */
uint32_t plait_version(void);

/**
 * A new runtime, which the caller frees with `plait_free`; NULL only if the system refuses a thread.
 */
struct plait_runtime *plait_new(void);

/**
 * `plait_new` with settings that cannot change later. It is also NULL if `config` is wrong, and then says why on standard
 * error. NULL for `config` is all defaults.
 */
struct plait_runtime *plait_new_with(const struct plait_config *config);

/**
 * Runs every `OnDestroy` and frees the runtime with all that it handed out. NULL is ignored. From inside a
 * callback it detaches everything at once, and the memory goes when the outermost call returns.
 */
void plait_free(struct plait_runtime *runtime);

/**
 * Runs one frame: pending `OnCreate`s, every `OnUpdate(dt)`, queued messages, and then tasks for
 * `task_budget_us` microseconds (with 0, none run). `dt` is in seconds. A script's fault goes to the error
 * handler, and the result is still `PLAIT_OK`. Inside a callback it gives `PLAIT_ERR_BUSY`.
 *
 * With `PLAIT_OPTION_DETERMINISTIC` the budget is counted in fuel, at 50 for each microsecond.
 */
plait_status plait_update(struct plait_runtime *runtime, float dt, uint32_t task_budget_us);

/**
 * Runs a callback now, such as `"OnFixedUpdate"`, on every enabled instance that has it, in the order of a frame.
 * Pending `OnCreate`s run first. A callback may take fewer parameters than there are `args`. A script's fault goes to
 * the error handler, and the result is still `PLAIT_OK`.
 */
plait_status plait_run_phase(struct plait_runtime *runtime,
                             const char *callback,
                             const struct plait_value *args,
                             size_t count);

/**
 * `plait_run_phase` for the scripts of one entity. It is no error if none has the callback.
 */
plait_status plait_run_phase_on(struct plait_runtime *runtime,
                                plait_entity entity,
                                const char *callback,
                                const struct plait_value *args,
                                size_t count);

/**
 * `plait_run_phase_on` for each of `entity_count` entities in turn, at a fraction of the cost. `args` has `args_each`
 * values for the first entity, then as many for the second, and so on. An entity may be listed more than once. Both
 * arrays are copied before any script runs.
 */
plait_status plait_run_batch(struct plait_runtime *runtime,
                             const char *callback,
                             const plait_entity *entities,
                             size_t entity_count,
                             const struct plait_value *args,
                             size_t args_each);

/**
 * Gives a script its place in frames, phases and messages: lower is earlier, and the default is 0. This overrides what
 * the script says of itself, also after a reload.
 */
plait_status plait_set_order(struct plait_runtime *runtime, const char *script, int32_t order);

/**
 * Sets what `plait_update` multiplies its `dt` by, for `OnUpdate` and for game time. With 0 the game is paused, and only
 * waits in unscaled time go on. The default is 1.
 */
plait_status plait_set_time_scale(struct plait_runtime *runtime,
                                  float scale);

/**
 * Takes in the edits that `PLAIT_OPTION_WATCH` has found, as a frame would, for an editor that is not playing. It does
 * not wait for a compiler, so call it regularly. Inside a callback it gives `PLAIT_ERR_BUSY`.
 */
plait_status plait_apply_edits(struct plait_runtime *runtime);

/**
 * Gives the collectors up to `budget_us` microseconds that a frame has left over, so that they need less of the next.
 * Then it releases the objects that no script holds. Inside a callback it gives `PLAIT_ERR_BUSY`.
 */
plait_status plait_collect(struct plait_runtime *runtime, uint32_t budget_us);

/**
 * Sets a limit, at any time.
 */
plait_status plait_set_limit(struct plait_runtime *runtime, plait_limit limit, uint64_t value);

/**
 * Sets an option.
 */
plait_status plait_set_option(struct plait_runtime *runtime, plait_option option, uint64_t value);

/**
 * Sets an option to a copy of `value`; "" is its default.
 */
plait_status plait_set_text_option(struct plait_runtime *runtime, plait_text_option option, const char *value);

/**
 * Sets where scripts' output goes. With NULL, `print` goes to standard output, and warnings and errors to
 * standard error. `user` must live while the handler is set.
 */
plait_status plait_set_log_handler(struct plait_runtime *runtime, plait_log_handler handler, void *user);

/**
 * Declares a function for every language, such as `"Game.Add(int a, int b = 1) -> int"`,
 * `"Game.Average(float... values) -> float"` or `"Game.Bounds() -> (vec2, vec2)"`; or a method of a component or a
 * class, such as `"Body:Push(vec2 impulse)"`, whose `args[0]` is the entity or the object. With `overload` before it, it may
 * share its name with others. `user` must live as long as the runtime.
 */
plait_status plait_bind(struct plait_runtime *runtime,
                        const char *declaration,
                        plait_function function,
                        void *user);

/**
 * The half of `plait_return` that copies a value. Call `plait_return` instead.
 */
void plait_return_copy(struct plait_context *context, const struct plait_value *value);

/**
 * Fails the current call with a copy of `message`. It returns as usual; the script gets the error once the
 * function has returned too.
 */
void plait_raise(struct plait_context *context, const char *message);

/**
 * Inside a host function: says which script has called it. `entity` gets that of its instance, or `PLAIT_NO_ENTITY`.
 * `script` gets its name, which lives as long as the runtime, or "" for code of no instance or task. `task` gets the
 * task whose own code it is, or 0. Each place may be NULL.
 */
plait_status plait_get_caller(struct plait_runtime *runtime,
                              plait_entity *entity,
                              const char **script,
                              plait_task *task);

/**
 * Declares a component: a struct in the engine's own storage. `fields` is copied, and may be NULL if `count`
 * is 0. `user` must live as long as the runtime.
 */
plait_status plait_bind_component(struct plait_runtime *runtime,
                                  const char *name,
                                  const struct plait_field *fields,
                                  size_t count,
                                  plait_component_getter get,
                                  void *user);

/**
 * Declares a member of a declared component or class that is not plain memory, such as `"Label.Text: string"`. `get`
 * takes the entity or the object and returns the value; `set` takes that and the value, and NULL makes it read-only.
 * Those of a static property, such as `"static Time.DeltaTime: f32"`, take no entity or object.
 * `user` must live as long as the runtime.
 */
plait_status plait_bind_property(struct plait_runtime *runtime,
                                 const char *declaration,
                                 plait_function get,
                                 plait_function set,
                                 void *user);

/**
 * Declares an enum, such as key codes, which later declarations may use as a type. Scripts write `Key.Space`;
 * a function gets an int, and only one of these. `members` is copied.
 */
plait_status plait_bind_enum(struct plait_runtime *runtime,
                             const char *name,
                             const struct plait_enum_member *members,
                             size_t count);

/**
 * Declares an enum whose members are bits. A value of it is any combination of them, or 0.
 */
plait_status plait_bind_flags(struct plait_runtime *runtime,
                              const char *name,
                              const struct plait_enum_member *members,
                              size_t count);

/**
 * Declares a constant, such as `"Arena.Width"`, with a copy of a bool, a number, a string, a vector, an entity or
 * a handle.
 */
plait_status plait_bind_constant(struct plait_runtime *runtime, const char *name, struct plait_value value);

/**
 * Makes a declared field, such as `"Body.Mass"`, read-only for scripts.
 */
plait_status plait_set_read_only(struct plait_runtime *runtime, const char *field);

/**
 * Describes something declared, for the bindings that editors show: `"Game.Add"`, `"Body"`, `"Body.Mass"`,
 * `"Body:Push"`, `"Key"` or `"Key.Space"`. `doc` is copied.
 */
plait_status plait_set_doc(struct plait_runtime *runtime, const char *name, const char *doc);

/**
 * Writes all declarations to a text file, for `plait bindings` and `plait check --api`. A file that already
 * says the same is left untouched.
 */
plait_status plait_save_declarations(struct plait_runtime *runtime, const char *path);

/**
 * Declares a struct of `size` bytes, which later declarations may use as a type. It is copied as bytes, so members that
 * you leave out pass through scripts unchanged, and are zero in a struct that a script makes. `out` gets the id for
 * `plait_struct`, and may be NULL.
 */
plait_status plait_bind_struct(struct plait_runtime *runtime,
                               const char *name,
                               const struct plait_member *members,
                               size_t count,
                               size_t size,
                               plait_type_id *out);

/**
 * Adds fields to a declared component. Unlike those of `plait_bind_component`, they may be structs, arrays and enums.
 */
plait_status plait_bind_fields(struct plait_runtime *runtime,
                               const char *component,
                               const struct plait_member *members,
                               size_t count);

/**
 * Lets scripts visit the entities that have a declared component. A query for several components needs a lister for
 * one of them, and uses that of the rarest. `user` must live as long as the runtime.
 */
plait_status plait_set_component_lister(struct plait_runtime *runtime,
                                        const char *component,
                                        plait_entity_lister list,
                                        void *user);

/**
 * Declares a type of engine object, such as `"Texture"`, which later declarations may use as a type. `base` is a
 * declared class or NULL. Give it methods with `plait_bind` and properties with `plait_bind_property`; their `args[0]`
 * is the object. `out` gets the id for `plait_wrap_object`, and may be NULL.
 */
plait_status plait_bind_class(struct plait_runtime *runtime, const char *name, const char *base, plait_type_id *out);

/**
 * Declares an attribute that scripts may put on their fields, such as `"Asset(string kind, bool required = false)"`.
 * Its parameters are bools, numbers, strings and enums. `plait_list_fields` gives each use.
 */
plait_status plait_bind_attribute(struct plait_runtime *runtime, const char *declaration);

/**
 * Writes to `out` a value for an object of a declared class, or nil if `pointer` is NULL. The same pointer gives the
 * same object while scripts hold it. The value is good until the end of the next `plait_update` or `plait_collect`, and
 * for as long after that as a script holds it.
 *
 * Unless `release` is NULL, each call is answered by exactly one `release(owner)`: once no script holds the object, or
 * sooner if Plait has a reference to it already. After a failure that may be before this returns.
 */
plait_status plait_wrap_object(struct plait_runtime *runtime,
                               plait_type_id type,
                               void *pointer,
                               plait_release_function release,
                               void *owner,
                               struct plait_value *out);

/**
 * The same for `count` elements at `data`, which scripts read and write in place. `element` is their type as a
 * `plait_member` spells it, and declarations call the whole a `buffer<element>`. The memory must stay where it is until
 * `release` runs or you call `plait_withdraw`.
 */
plait_status plait_wrap_buffer(struct plait_runtime *runtime,
                               const char *element,
                               void *data,
                               size_t count,
                               bool read_only,
                               plait_release_function release,
                               void *owner,
                               struct plait_value *out);

/**
 * Takes every object and buffer that was wrapped with this pointer away from scripts, which get an error if they use it
 * again. Call it before you destroy or move what scripts may hold. It is no error if there is none.
 */
plait_status plait_withdraw(struct plait_runtime *runtime, const void *pointer);

/**
 * Whether a value is an object of this class, or of one that derives from it.
 */
bool plait_is_a(struct plait_value value, plait_type_id type);

/**
 * Says what an object or a buffer was wrapped with: its class (0 for a buffer), its `count` (0 for an object), and the
 * `owner` of the reference that Plait holds. Each place may be NULL. One that is withdrawn gives `PLAIT_ERR_NOT_FOUND`.
 */
plait_status plait_describe_object(struct plait_runtime *runtime,
                                   struct plait_value object,
                                   plait_type_id *type,
                                   size_t *count,
                                   void **owner);

/**
 * Gives the script the result of a function that is declared `-> pending` or `-> pending<type>`, in place of
 * `plait_return`. It is NULL only if `runtime` or `context` is wrong, and settling NULL does nothing.
 */
struct plait_pending *plait_return_pending(struct plait_runtime *runtime, struct plait_context *context);

/**
 * Settles a pending result with a copy of `value`, which is nil for a plain `pending`. A value of the wrong type is an
 * error for the script. This does not set `plait_last_error`.
 */
plait_status plait_complete(struct plait_pending *pending, struct plait_value value);

/**
 * The same with an object, for a thread that cannot call `plait_wrap_object`; the other arguments are as for that. If
 * the runtime has been freed, `release` runs on this thread before this returns.
 */
plait_status plait_complete_object(struct plait_pending *pending,
                                   plait_type_id type,
                                   void *pointer,
                                   plait_release_function release,
                                   void *owner);

/**
 * Settles a pending result with an error, whose text is a copy of `message`. The script that waits for it may catch it.
 */
plait_status plait_fail(struct plait_pending *pending, const char *message);

/**
 * Loads a file, or every script at any depth below a folder, by extension: `.cs`, `.dll`; `.lua`; `.snk`,
 * `.sasm`, `.sbc`, `.xss`, `.xasm`. `path` is UTF-8. A bad file gives every error, linked by `next`, and does
 * not keep other files out, except that all `.cs` files compile as one. Under a running script, a load that
 * must replace code waits until no script is running, and its errors go to the error handler. A folder's
 * `.plaitignore` keeps files out, and its `.plaitlibraries` names Lua files that run only when required.
 */
plait_status plait_load(struct plait_runtime *runtime, const char *path);

/**
 * Loads a copy of a file that is in memory. `file_name` gives its language and its script's name. The same
 * name again is a reload.
 */
plait_status plait_load_source(struct plait_runtime *runtime, const char *file_name, const char *bytes, size_t length);

/**
 * Takes in the files whose content has changed, and those that have come to or gone from a loaded folder.
 * Instances keep their fields. A file that does not compile gives `PLAIT_ERR_COMPILE`, and its old code goes
 * on. One that failed as it ran gives its error again, and runs again only once it or what it needs has
 * changed. Under a running script it waits, and its errors go to the error handler.
 */
plait_status plait_reload(struct plait_runtime *runtime);

/**
 * Detaches a script's instances, stops its tasks, and forgets it until its file is loaded again. Under a
 * running script it waits.
 */
plait_status plait_unload(struct plait_runtime *runtime, const char *script);

/**
 * Adds a copy of `length` bytes: the next part of a file, or one name of a listing.
 */
void plait_buffer_append(struct plait_buffer *buffer, const void *bytes, size_t length);

/**
 * Makes `plait_load`, `plait_reload`, Lua's `require` and Snake's `import` use the engine's own files in place of
 * the disk; NULL for `read` goes back to the disk. `read` appends a file's bytes. `list` appends the relative path
 * of each file at any depth below a folder, one a call; if it is NULL, loading a folder only tells those two to
 * look there. Both run on the calling thread, and must not call Plait but to append. `user` must live while they
 * are set.
 */
plait_status plait_set_file_reader(struct plait_runtime *runtime,
                                   plait_file_reader read,
                                   plait_file_reader list,
                                   void *user);

/**
 * Makes an instance of a script on an entity, with default fields that can be set at once. `OnCreate` runs at
 * the start of the next frame, or before the instance's first call or message. `script` is a C# class's full
 * name, a Lua or Snake file's path below its loaded folder with no extension, or the last part of either. An
 * entity holds any number of scripts, but each only once. Inside a host function the instance is charged to the
 * script that called it, and `PLAIT_ERR_MEMORY` says that this script has spawned too many.
 */
plait_status plait_attach(struct plait_runtime *runtime, plait_entity entity, const char *script);

/**
 * Removes a script from an entity, or with NULL all that it has, if any. `OnDestroy` runs before this returns,
 * so call it while the entity still has its components. An instance that is running finishes its current call.
 * A restored script that still waits for its file to load is forgotten.
 */
plait_status plait_detach(struct plait_runtime *runtime, plait_entity entity, const char *script);

/**
 * Switches a script on an entity off or on, or with NULL all that it has. One that is off gets no updates, phases,
 * messages or events, and its tasks stand still; its methods can still be called. If this is a change and the instance
 * has had its `OnCreate`, its `OnDisable` or `OnEnable` runs before this returns.
 */
plait_status plait_set_enabled(struct plait_runtime *runtime,
                               plait_entity entity,
                               const char *script_or_null,
                               bool enabled);

/**
 * Writes the state of a script on an entity to `out`, or with NULL the highest state of any that it has.
 */
plait_status plait_get_instance_state(struct plait_runtime *runtime,
                                      plait_entity entity,
                                      const char *script_or_null,
                                      plait_instance_state *out);

/**
 * Lets a script that a fault has disabled run again with no reload, or with NULL all such scripts of the entity. It keeps
 * its fields. If its `OnCreate` had failed or its memory was taken away, `OnCreate` runs again in the next frame. The
 * error handler may call this.
 */
plait_status plait_revive(struct plait_runtime *runtime,
                          plait_entity entity,
                          const char *script_or_null);

/**
 * Reads an instance's field into `out`, which lives as results do. `field` may be a path to a part of one, such as
 * `waves[2].enemies["rat"]`. Lists count from 0 in every language.
 */
plait_status plait_get_field(struct plait_runtime *runtime,
                             plait_entity entity,
                             const char *script,
                             const char *field,
                             struct plait_value *out);

/**
 * Sets an instance's field, or the part of one that a path leads to, to a copy of `value`. The index just past a list's end
 * adds an item, and there nil adds a default one.
 */
plait_status plait_set_field(struct plait_runtime *runtime,
                             plait_entity entity,
                             const char *script,
                             const char *field,
                             struct plait_value value);

/**
 * Takes the item that a path leads to out of its list, or the entry out of its map.
 */
plait_status plait_remove_item(struct plait_runtime *runtime,
                               plait_entity entity,
                               const char *script,
                               const char *path);

/**
 * Calls a method now, on the first of the entity's scripts that has it, else `PLAIT_ERR_NOT_FOUND`. A fault is
 * this call's status, and disables nothing. A method that has run away on two entities gives that error at once
 * until its script is reloaded. `results` may be NULL.
 */
plait_status plait_call_method(struct plait_runtime *runtime,
                               plait_entity entity,
                               const char *method,
                               const struct plait_value *args,
                               size_t count,
                               struct plait_results *results);

/**
 * Prepares a name once, for `plait_invoke_method`. No script need have the method yet.
 */
plait_status plait_resolve_method(struct plait_runtime *runtime, const char *method, plait_method *out);

/**
 * `plait_call_method` with a prepared name.
 */
plait_status plait_invoke_method(struct plait_runtime *runtime,
                                 plait_entity entity,
                                 plait_method method,
                                 const struct plait_value *args,
                                 size_t count,
                                 struct plait_results *results);

/**
 * Queues a message, with a copy of `args`, for every script on the entity that has the method; none having it
 * is no error. It is delivered after the next `OnUpdate`s.
 */
plait_status plait_send(struct plait_runtime *runtime,
                        plait_entity entity,
                        const char *method,
                        const struct plait_value *args,
                        size_t count);

/**
 * Queues a message, with a copy of `args`, for every script on every entity.
 */
plait_status plait_broadcast(struct plait_runtime *runtime,
                             const char *method,
                             const struct plait_value *args,
                             size_t count);

/**
 * Calls `Namespace.Class.Method` (static) in C#, `script.name` in Lua or Snake, or a Lua global by its bare
 * name. A fault is this call's status. `args` may be NULL if `count` is 0, and `results` may be NULL.
 */
plait_status plait_call(struct plait_runtime *runtime,
                        const char *function,
                        const struct plait_value *args,
                        size_t count,
                        struct plait_results *results);

/**
 * Finds a function by its `plait_call` name once, for `plait_invoke`. The handle follows reloads. The caller
 * owns it, until `plait_release` or `plait_free`.
 */
plait_status plait_resolve(struct plait_runtime *runtime, const char *function, plait_callable *out);

/**
 * `plait_call` through a handle, with no lookup.
 */
plait_status plait_invoke(struct plait_runtime *runtime,
                          plait_callable function,
                          const struct plait_value *args,
                          size_t count,
                          struct plait_results *results);

/**
 * Keeps a function that came as an argument or a result, which otherwise lives only as long as they do. Each
 * call needs one `plait_release`. While a function is kept, a script that passes it again gives the same handle.
 */
plait_status plait_retain(struct plait_runtime *runtime, plait_callable function);

/**
 * Ends one `plait_resolve` or `plait_retain`.
 */
plait_status plait_release(struct plait_runtime *runtime, plait_callable function);

/**
 * Declares an event, such as `"Game.Scored(entity who, int points)"`. The engine and scripts may both emit it and listen
 * to it.
 */
plait_status plait_bind_event(struct plait_runtime *runtime,
                              const char *declaration);

/**
 * Calls the listeners of an event that the engine or a script has declared, now and oldest first, and wakes the tasks
 * that wait for it. `args` must fit its declaration. A listener's fault goes to the error handler, and the result is
 * still `PLAIT_OK`.
 */
plait_status plait_emit(struct plait_runtime *runtime, const char *event, const struct plait_value *args, size_t count);

/**
 * Makes the engine listen to an event, ahead of all scripts. `user` must live until `plait_unsubscribe` or `plait_free`.
 * `out` may be NULL.
 */
plait_status plait_subscribe(struct plait_runtime *runtime,
                             const char *event,
                             plait_listener listener,
                             void *user,
                             plait_subscription *out);

/**
 * Ends one `plait_subscribe`. The listener is not called again, even by an emit that is under way.
 */
plait_status plait_unsubscribe(struct plait_runtime *runtime, plait_subscription subscription);

/**
 * Starts a function, by its `plait_call` name and with a copy of `args`, as a task that runs from the next
 * frame. Ready tasks share the budget in proportion to `priority`: 1 to 100, where low is 20, medium 40 and
 * high 80; 0 is the script's own, else medium. `out` may be NULL.
 */
plait_status plait_start(struct plait_runtime *runtime,
                         const char *function,
                         const struct plait_value *args,
                         size_t count,
                         uint32_t priority,
                         plait_task *out);

/**
 * Pauses a task, and its wait with it. One that has ended gives `PLAIT_ERR_NOT_FOUND`.
 */
plait_status plait_task_pause(struct plait_runtime *runtime, plait_task task);

/**
 * Lets a paused task go on. One that has ended gives `PLAIT_ERR_NOT_FOUND`.
 */
plait_status plait_task_resume(struct plait_runtime *runtime, plait_task task);

/**
 * Ends a task for good. One that has ended already stays as it is.
 */
plait_status plait_task_stop(struct plait_runtime *runtime, plait_task task);

/**
 * Gives a task a new priority, from 1 to 100.
 */
plait_status plait_task_set_priority(struct plait_runtime *runtime, plait_task task, uint32_t priority);

/**
 * Writes a task's state to `out`.
 */
plait_status plait_task_get_state(struct plait_runtime *runtime, plait_task task, plait_task_state *out);

/**
 * Visits every task that has not ended, oldest first, those that scripts started too.
 */
plait_status plait_list_tasks(struct plait_runtime *runtime, plait_task_visitor visit, void *user);

/**
 * Visits every loaded script.
 */
plait_status plait_list_scripts(struct plait_runtime *runtime, plait_script_visitor visit, void *user);

/**
 * Visits the scripts on one entity, in attach order.
 */
plait_status plait_list_attached(struct plait_runtime *runtime,
                                 plait_entity entity,
                                 plait_script_visitor visit,
                                 void *user);

/**
 * Writes the bytes in use on a language's heap to `out`; for C#, those of the whole process.
 */
plait_status plait_get_memory(struct plait_runtime *runtime, plait_language language, uint64_t *out);

/**
 * Runs `length` bytes of code in an instance's own language, as if they were in one of its methods, and gives their
 * values: for a console. The code is an expression or some statements, and may use private members. A fault is this
 * call's status, has "console" as its file, and disables nothing. `results` may be NULL.
 */
plait_status plait_evaluate(struct plait_runtime *runtime,
                            plait_entity entity,
                            const char *script,
                            const char *code,
                            size_t length,
                            struct plait_results *results);

/**
 * Visits a script's public fields, but for those that it hides. No callback runs and nothing is attached, though the
 * code that gives the defaults may run.
 */
plait_status plait_list_fields(struct plait_runtime *runtime,
                               const char *script,
                               plait_field_visitor visit,
                               void *user);

/**
 * Sets the handler, or with NULL none. `user` must live while it is set.
 */
plait_status plait_set_stop_handler(struct plait_runtime *runtime, plait_stop_handler handler, void *user);

/**
 * Waits until a debugger has attached to `PLAIT_OPTION_DAP_PORT` and has set its breakpoints, so that it misses no code
 * that runs as it is loaded. The stop handler is called meanwhile. This gives `PLAIT_ERR_TIMEOUT` if that ends the wait or
 * `milliseconds` pass; 0 is no limit. With no port open it gives `PLAIT_ERR_UNAVAILABLE`.
 */
plait_status plait_wait_for_debugger(struct plait_runtime *runtime,
                                     uint32_t milliseconds);

/**
 * Starts to sample what scripts are doing, in place of any earlier profile. It may be called at any time.
 * `samples_per_second` is at most 10,000, or 0 for 1,000. Fewer are taken if they would cost more than 2% of the time.
 */
plait_status plait_profile_start(struct plait_runtime *runtime, uint32_t samples_per_second);

/**
 * Stops the sampling, if it is on. The profile is kept until the next one starts. It can be printed, saved and listed
 * before this too; with none, those give `PLAIT_ERR_NOT_FOUND`.
 */
plait_status plait_profile_stop(struct plait_runtime *runtime);

/**
 * Writes a table of the `rows` hottest functions and lines to the log, as `PLAIT_LOG_INFO`.
 */
plait_status plait_profile_print(struct plait_runtime *runtime, size_t rows);

/**
 * Writes the profile as a JSON file that speedscope opens.
 */
plait_status plait_profile_save(struct plait_runtime *runtime, const char *path);

/**
 * Visits every function of the profile, hottest first by its own time.
 */
plait_status plait_list_profile(struct plait_runtime *runtime, plait_profile_visitor visit, void *user);

/**
 * Visits every loaded script, the one that holds most first. This walks all the heaps, so it is not for every frame. Inside
 * a callback or a handler it gives `PLAIT_ERR_BUSY`.
 */
plait_status plait_list_memory(struct plait_runtime *runtime,
                               plait_memory_visitor visit,
                               void *user);

/**
 * Has Plait tell your own profiler when each zone begins and ends; `plait/tracy.h` does so for Tracy. Zones nest, and are on
 * the thread that has called Plait. With NULL for both there are none. `user` must live while they are set. Inside a callback
 * or a handler this gives `PLAIT_ERR_BUSY`.
 */
plait_status plait_set_zone_handlers(struct plait_runtime *runtime,
                                     plait_zone_handler begin,
                                     plait_zone_handler end,
                                     void *user);

/**
 * Writes an entity's scripts and their public fields to `out`, as a string of versioned JSON that lives as
 * results do. A value that cannot be saved is left out, and one warning names it.
 */
plait_status plait_save_entity(struct plait_runtime *runtime, plait_entity entity, struct plait_value *out);

/**
 * Attaches the saved scripts that the entity lacks, and sets the saved fields. What cannot be restored, such as
 * a field that is gone or a script that is not loaded, is kept and written back by the next save; a script
 * that could not be attached is also this call's error, after all the rest is restored. Such a script is attached,
 * with its values, once it loads. Entities that refer to each other can be restored in any order.
 */
plait_status plait_restore_entity(struct plait_runtime *runtime, plait_entity entity, const char *json, size_t length);

/**
 * `plait_save_entity` for `count` entities in one document, such as a prefab or a scene.
 */
plait_status plait_save_entities(struct plait_runtime *runtime,
                                 const plait_entity *entities,
                                 size_t count,
                                 struct plait_value *out);

/**
 * Writes to `out` a list of the ids that the entities of such a document had, in the order in which they were saved. It
 * lives as results do.
 */
plait_status plait_list_saved_entities(struct plait_runtime *runtime,
                                       const char *json,
                                       size_t length,
                                       struct plait_value *out);

/**
 * `plait_restore_entity` for such a document. `entities` has a new id for each saved entity, in the order in which they
 * were saved. A field that referred to one of them gets its new id, and one that referred to any other entity stays as it
 * was.
 */
plait_status plait_restore_entities(struct plait_runtime *runtime,
                                    const plait_entity *entities,
                                    size_t count,
                                    const char *json,
                                    size_t length);

/**
 * Takes a snapshot. If `*snapshot` is NULL, it gets a new one for you to free. Otherwise that one is written over,
 * with no allocation unless the world has grown. A warning names what cannot be captured, such as an open file.
 *
 * Inside a callback or a handler, this and the other functions of snapshots, checksums and worlds give `PLAIT_ERR_BUSY`.
 */
plait_status plait_snapshot_take(struct plait_runtime *runtime,
                                 struct plait_snapshot **snapshot);

/**
 * Puts scripts back as they were when the snapshot was taken. No script runs. Any snapshot may be restored any number of
 * times, in any order. One that was taken before a load, a reload, an unload or a declaration gives
 * `PLAIT_ERR_NOT_FOUND`, and changes nothing; it can be taken again.
 */
plait_status plait_snapshot_restore(struct plait_runtime *runtime,
                                    const struct plait_snapshot *snapshot);

/**
 * Frees a snapshot, on any thread, and before or after its runtime. NULL is allowed. What only the snapshot held is let
 * go in the next frame.
 */
void plait_snapshot_free(struct plait_snapshot *snapshot);

/**
 * Writes a hash of all that scripts own. With `PLAIT_OPTION_DETERMINISTIC`, runtimes that are in step have the same one
 * on every machine. It costs about as much as `plait_save_world`.
 */
plait_status plait_checksum(struct plait_runtime *runtime, uint64_t *checksum);

/**
 * Writes all that scripts own, tasks where they stand included, as versioned bytes that live as results do. A warning
 * names what cannot be saved, with the field that holds it.
 */
plait_status plait_save_world(struct plait_runtime *runtime, const void **bytes, size_t *length);

/**
 * Replaces all that scripts own with a saved world, whose scripts must be loaded. They may have been patched since. No
 * `OnDestroy` or `OnCreate` runs, and each instance then gets `OnRestore`, so restore your own components first. Bytes
 * that are cut short, altered or from a newer Plait are refused, and the running world goes on as it was.
 */
plait_status plait_load_world(struct plait_runtime *runtime, const void *bytes, size_t length);

/**
 * After `plait_load_world` and before the next frame: `saved` is a handle that the engine had retained when the world was
 * saved, and `function` gets a handle for the same function in the loaded world. Release it with `plait_release`.
 */
plait_status plait_loaded_function(struct plait_runtime *runtime,
                                   plait_callable saved,
                                   plait_callable *function);

/**
 * Says how the engine's objects are named in saved worlds and checksums. An object that has no key, or is not found again,
 * is named in a warning, and is a withdrawn one after the load. The hooks may wrap and describe objects, but a call that
 * could run a script gives `PLAIT_ERR_BUSY`. Either may be NULL.
 */
plait_status plait_set_object_hooks(struct plait_runtime *runtime,
                                    plait_save_object_function save,
                                    plait_load_object_function load,
                                    void *user);

/**
 * Runs `length` bytes of Lua source, as a console would, and gives what they return. Errors have `name` as
 * their file. A fault is this call's status. `results` may be NULL.
 */
plait_status plait_lua_run(struct plait_runtime *runtime,
                           const char *name,
                           const char *code,
                           size_t length,
                           struct plait_results *results);

/**
 * Copies out a Lua global, or with a dotted name a field below one. One that does not exist is nil. The value
 * lives as long as a call's results do.
 */
plait_status plait_lua_get_global(struct plait_runtime *runtime, const char *name, struct plait_value *out);

/**
 * Sets a Lua global, or with a dotted name a field of a table that exists, to a copy of `value`.
 */
plait_status plait_lua_set_global(struct plait_runtime *runtime, const char *name, struct plait_value value);

/**
 * Gives the runtime's `lua_State *`, for registering `lua_CFunction`s. Plait owns it until `plait_free`, and
 * its allocator, hook and extra space with it. `PLAIT_ERR_UNAVAILABLE` unless Plait was built with the
 * engine's own Lua.
 */
plait_status plait_lua_get_state(struct plait_runtime *runtime, void **out);

/**
 * Defines a symbol for `#if` and `[Conditional]` in every `.cs` file, or with `defined` false takes it away.
 * `DEBUG` and `TRACE` are defined at first. `name` has ASCII letters, digits and `_`, and is copied.
 *
 * Sources that are loaded already are compiled again and reloaded, once for all the changes, before the next
 * call that runs scripts. An error in that goes to the error handler.
 */
plait_status plait_csharp_define(struct plait_runtime *runtime, const char *name, bool defined);

/**
 * Gives its C function to an `extern` method marked `[MethodImpl(MethodImplOptions.InternalCall)]`. `name` is
 * `Namespace.Class::Method`, with `(int,string)` after it to pick an overload, and is copied. Numbers and
 * structs pass as C lays them out, and `ref` and `out` as pointers; nothing checks the signature.
 *
 * Register it before a script first calls it. It then serves every runtime, for the life of the process. This
 * is Mono's alone: on .NET it gives `PLAIT_ERR_UNAVAILABLE`.
 */
plait_status plait_mono_add_internal_call(struct plait_runtime *runtime,
                                          const char *name,
                                          plait_internal_call function);

/**
 * Inside an internal call: copies a string into `buffer` as UTF-8, and gives its whole length in bytes, as
 * `snprintf` does. What does not fit in `size` is cut at a character, and a NUL always follows. `buffer` may be
 * NULL to ask for the length. A NULL string is empty.
 */
size_t plait_mono_string_to_utf8(const struct plait_mono_string *string, char *buffer, size_t size);

/**
 * Inside an internal call: makes a string to return from `length` bytes of UTF-8, which are copied. Bytes that
 * are not UTF-8 become U+FFFD. C#'s collector owns the result. It is NULL outside an internal call.
 */
struct plait_mono_string *plait_mono_string_from_utf8(const char *utf8, size_t length);

/**
 * Ends C# in this process for good, and gives the engine its crash handlers back. It is optional. It gives
 * `PLAIT_ERR_BUSY`, and does nothing, until every runtime that has loaded C# is freed. Afterwards loading C#
 * gives `PLAIT_ERR_UNAVAILABLE`; Lua and Snake go on working.
 */
plait_status plait_shutdown(void);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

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

#endif /* PLAIT_H */
