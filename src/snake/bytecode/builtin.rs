//! The functions that every script has. The engine's declarations and a script's own names hide them.
//!
//! The list below is all that the front end knows of them. A new built-in needs a line there, its implementation in
//! the VM, and a mention in `docs/snake-library.md`.

use std::ops::RangeInclusive;

use super::Constant;
use super::limits::MAX_ARGUMENTS;

const ANY: u32 = MAX_ARGUMENTS as u32;

/// Bytecode holds their values, so none may ever change.
const CONSTANTS: [(&str, Constant); 4] = [
    ("PI", Constant::Float(std::f64::consts::PI)),
    ("TAU", Constant::Float(std::f64::consts::TAU)),
    ("MAX_INT", Constant::Int(i64::MAX)),
    ("MIN_INT", Constant::Int(i64::MIN)),
];

/// What a call of a built-in may affect.
#[derive(Clone, Copy, PartialEq, Eq)]
enum BuiltinReach {
    /// It only gives a result, so the compiler need not copy an earlier operand before the call. Moving a built-in
    /// into or out of this class changes the bytecode of scripts that call it.
    Pure,
    /// It may change the script's data, but calls neither the engine nor another script. This is also right for one
    /// that only gives a result, at the price of that copy.
    Contained,
    /// The engine or another script may run during it, or the task may be suspended after it.
    Runtime,
}

macro_rules! builtins {
    (@is_method) => { false };
    (@is_method method) => { true };
    ($(
        $(#[$doc:meta])* $variant:ident $name:literal $usage:literal $counts:expr, $reach:ident $(, $method:ident)?;
    )*) => {
        /// A built-in function. Bytecode refers to it by name, so the order here is free to change.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Builtin {
            $($(#[$doc])* $variant,)*
        }

        impl Builtin {
            pub const ALL: &[Builtin] = &[$(Builtin::$variant),*];

            pub fn named(name: &str) -> Option<Builtin> {
                match name { $($name => Some(Builtin::$variant),)* _ => None }
            }

            pub fn name(self) -> &'static str {
                match self { $(Builtin::$variant => $name,)* }
            }

            /// How it is called, for error messages: `push(array, value)`.
            pub fn usage(self) -> &'static str {
                match self { $(Builtin::$variant => concat!($name, $usage),)* }
            }

            /// The fewest and the most arguments; see also [`Builtin::accepts`].
            pub fn arity(self) -> RangeInclusive<u32> {
                match self { $(Builtin::$variant => $counts,)* }
            }

            fn reach(self) -> BuiltinReach {
                match self { $(Builtin::$variant => BuiltinReach::$reach,)* }
            }

            fn is_method(self) -> bool {
                match self { $(Builtin::$variant => builtins!(@is_method $($method)?),)* }
            }
        }
    };
}

// Each line has the variant, the name in scripts, the parameters that errors quote, the argument counts and the reach.
// One that ends in `method` may also be called on its first argument: `a.push(x)`.
builtins! {
    Print "print" "(...)" 0..=ANY, Runtime;

    Len "len" "(value)" 1..=1, Pure, method;
    Array "array" "(length, fill)" 2..=2, Contained;
    Push "push" "(array, value)" 2..=2, Contained, method;
    Pop "pop" "(array)" 1..=1, Contained, method;
    Insert "insert" "(array, index, value)" 3..=3, Contained, method;
    Remove "remove" "(array_or_map, index_or_key)" 2..=2, Contained, method;
    Keys "keys" "(map)" 1..=1, Contained, method;
    Has "has" "(map, key)" 2..=2, Contained, method;
    Sort "sort" "(array) or sort(array, less)" 1..=2, Contained, method;
    IsEmpty "is_empty" "(collection)" 1..=1, Pure, method;
    First "first" "(array)" 1..=1, Pure, method;
    Last "last" "(array)" 1..=1, Pure, method;
    Get "get" "(array_or_map, index_or_key, fallback)" 3..=3, Pure, method;
    Values "values" "(map)" 1..=1, Pure, method;
    Range "range" "(end) or range(start, end) or range(start, end, step)" 1..=3, Pure;
    Clear "clear" "(array_or_map)" 1..=1, Contained, method;
    Extend "extend" "(array, other)" 2..=2, Contained, method;
    Reverse "reverse" "(array)" 1..=1, Contained, method;
    Merge "merge" "(map, other)" 2..=2, Contained, method;

    Copy "copy" "(value)" 1..=1, Pure, method;
    DeepCopy "deep_copy" "(value)" 1..=1, Pure, method;
    Merged "merged" "(map, other)" 2..=2, Pure, method;
    Slice "slice" "(array_or_text, start) or slice(array_or_text, start, end)" 2..=3, Pure, method;

    Contains "contains" "(collection, item)" 2..=2, Pure, method;
    IndexOf "index_of" "(array_or_text, item) or index_of(array_or_text, item, start)" 2..=3, Pure, method;
    LastIndexOf "last_index_of" "(array_or_text, item)" 2..=2, Pure, method;
    Count "count" "(array_or_text, item)" 2..=2, Pure, method;
    Erase "erase" "(array, item)" 2..=2, Contained, method;
    Sum "sum" "(array)" 1..=1, Pure, method;
    MinItem "min_item" "(array)" 1..=1, Pure, method;
    MaxItem "max_item" "(array)" 1..=1, Pure, method;

    Map "map" "(items, function)" 2..=2, Contained, method;
    Filter "filter" "(items, test)" 2..=2, Contained, method;
    Reduce "reduce" "(items, function, initial)" 3..=3, Contained, method;
    Any "any" "(items, test)" 2..=2, Contained, method;
    All "all" "(items, test)" 2..=2, Contained, method;
    FindBy "find_by" "(items, test)" 2..=2, Contained, method;
    FindIndex "find_index" "(items, test)" 2..=2, Contained, method;
    MinBy "min_by" "(items, key)" 2..=2, Contained, method;
    MaxBy "max_by" "(items, key)" 2..=2, Contained, method;
    GroupBy "group_by" "(items, key)" 2..=2, Contained, method;
    SortBy "sort_by" "(array, key)" 2..=2, Contained, method;
    EraseIf "erase_if" "(array, test)" 2..=2, Contained, method;
        Queue "queue" "() or queue(items)" 0..=1, Contained;
        Heap "heap" "()" 0..=0, Contained;

    Type "type" "(value)" 1..=1, Contained;
    Int "int" "(value)" 1..=1, Pure;
    Float "float" "(value)" 1..=1, Pure;
    Str "str" "(value)" 1..=1, Contained;
    Entity "entity" "(id)" 1..=1, Contained;

    Abs "abs" "(x)" 1..=1, Pure;
    Min "min" "(a, b, ...)" 2..=ANY, Pure;
    Max "max" "(a, b, ...)" 2..=ANY, Pure;
    Sqrt "sqrt" "(x)" 1..=1, Pure;
    Sin "sin" "(radians)" 1..=1, Pure;
    Cos "cos" "(radians)" 1..=1, Pure;
    Atan2 "atan2" "(y, x)" 2..=2, Pure;
    Floor "floor" "(x)" 1..=1, Pure;
    Ceil "ceil" "(x)" 1..=1, Pure;
    Round "round" "(x)" 1..=1, Pure;
    Sign "sign" "(x)" 1..=1, Pure;
    Pow "pow" "(base, exponent)" 2..=2, Pure;
    Exp "exp" "(x)" 1..=1, Pure;
    Log "log" "(x) or log(x, base)" 1..=2, Pure;
    Tan "tan" "(radians)" 1..=1, Pure;
    Asin "asin" "(x)" 1..=1, Pure;
    Acos "acos" "(x)" 1..=1, Pure;
    Atan "atan" "(x)" 1..=1, Pure;
    Radians "radians" "(degrees)" 1..=1, Pure;
    Degrees "degrees" "(radians)" 1..=1, Pure;
    Clamp "clamp" "(x, low, high)" 3..=3, Pure, method;
    Wrap "wrap" "(x, low, high)" 3..=3, Pure;
    Lerp "lerp" "(from, to, t)" 3..=3, Pure, method;
    InverseLerp "inverse_lerp" "(from, to, x)" 3..=3, Pure;
    Remap "remap" "(x, from, to, new_from, new_to)" 5..=5, Pure;
    Smoothstep "smoothstep" "(from, to, x)" 3..=3, Pure;
    MoveTowards "move_towards" "(from, to, step)" 3..=3, Pure, method;
    Infinity "infinity" "()" 0..=0, Pure;
    IsNan "is_nan" "(x)" 1..=1, Pure;
    IsFinite "is_finite" "(x)" 1..=1, Pure;

    Random "random" "() or random(low, high)" 0..=2, Contained;
    RandomFloat "random_float" "(low, high)" 2..=2, Contained;
    RandomItem "random_item" "(array)" 1..=1, Contained, method;
    RandomWeighted "random_weighted" "(weights)" 1..=1, Contained, method;
    Shuffle "shuffle" "(array)" 1..=1, Contained, method;

    Substr "substr" "(text, start, count)" 3..=3, Contained, method;
    Find "find" "(text, part)" 2..=2, Contained, method;
    Split "split" "(text, separator)" 2..=2, Contained, method;
    Join "join" "(array, separator)" 2..=2, Contained, method;
    Upper "upper" "(text)" 1..=1, Contained, method;
    Lower "lower" "(text)" 1..=1, Contained, method;
    Capitalize "capitalize" "(text)" 1..=1, Pure, method;
    Trim "trim" "(text)" 1..=1, Pure, method;
    TrimStart "trim_start" "(text)" 1..=1, Pure, method;
    TrimEnd "trim_end" "(text)" 1..=1, Pure, method;
    StartsWith "starts_with" "(text, part)" 2..=2, Pure, method;
    EndsWith "ends_with" "(text, part)" 2..=2, Pure, method;
    Replace "replace" "(text, old, new)" 3..=3, Pure, method;
    Repeat "repeat" "(text, count)" 2..=2, Pure, method;
    PadStart "pad_start" "(value, width) or pad_start(value, width, fill)" 2..=3, Pure, method;
    PadEnd "pad_end" "(value, width) or pad_end(value, width, fill)" 2..=3, Pure, method;
    Ord "ord" "(character)" 1..=1, Pure, method;
    Chr "chr" "(code)" 1..=1, Pure;
    ParseInt "parse_int" "(text) or parse_int(text, base)" 1..=2, Pure, method;
    ParseFloat "parse_float" "(text)" 1..=1, Pure, method;
    ToJson "to_json" "(value) or to_json(value, indent)" 1..=2, Pure;
    FromJson "from_json" "(text)" 1..=1, Pure;
    /// The compiler turns `"\(dps:.2f)"` into this.
    Format "format" "(value, spec)" 2..=2, Contained;

    Vec2 "vec2" "(x, y)" 2..=2, Pure;
    Vec3 "vec3" "(x, y, z)" 3..=3, Pure;
    Vec4 "vec4" "(x, y, z, w)" 4..=4, Pure;
    Quat "quat" "(x, y, z, w)" 4..=4, Pure;
    Length "length" "(vector)" 1..=1, Pure, method;
    LengthSquared "length_squared" "(vector)" 1..=1, Pure, method;
    Normalized "normalized" "(vector)" 1..=1, Pure, method;
    Dot "dot" "(a, b)" 2..=2, Pure, method;
    Cross "cross" "(a, b)" 2..=2, Pure, method;
    Distance "distance" "(a, b)" 2..=2, Pure, method;
    Angle "angle" "(a, b)" 2..=2, Pure, method;
    Reflect "reflect" "(vector, normal)" 2..=2, Pure, method;
    MinParts "min_parts" "(a, b)" 2..=2, Pure, method;
    MaxParts "max_parts" "(a, b)" 2..=2, Pure, method;
    ClampLength "clamp_length" "(vector, most)" 2..=2, Pure, method;
    Rotated "rotated" "(vector, radians)" 2..=2, Pure, method;
    Xy "xy" "(vector)" 1..=1, Pure, method;
    Xyz "xyz" "(vector)" 1..=1, Pure, method;
    Unpack "unpack" "(vector)" 1..=1, Pure, method;
    QuatAxisAngle "quat_axis_angle" "(axis, radians)" 2..=2, Pure;
    QuatFromTo "quat_from_to" "(from, to)" 2..=2, Pure;
    QuatFromEuler "quat_from_euler" "(angles)" 1..=1, Pure;
    Inverse "inverse" "(rotation)" 1..=1, Pure, method;
    Slerp "slerp" "(from, to, t)" 3..=3, Pure, method;

    GetComponent "get_component" "(entity, name)" 2..=2, Contained;
    /// Gives a query, which a `for` walks.
    EntitiesWith "entities_with" "(component, ...)" 1..=ANY, Contained;
    IsValid "is_valid" "(object)" 1..=1, Contained;
    SetEnabled "set_enabled" "(on) or set_enabled(entity, on) or set_enabled(entity, on, script)" 1..=3, Runtime;
    IsEnabled "is_enabled" "() or is_enabled(entity) or is_enabled(entity, script)" 0..=2, Runtime;
    IsAlive "is_alive" "(entity) or is_alive(entity, script)" 1..=2, Runtime;
    /// Declares an event, and gives its name.
    Event "event" "(declaration)" 1..=1, Runtime;
    Subscribe "subscribe" "(event, function)" 2..=2, Runtime;
    Unsubscribe "unsubscribe" "(event) or unsubscribe(event, function)" 1..=2, Runtime;
    Emit "emit" "(event, ...)" 1..=ANY, Runtime;
    Send "send" "(entity, method, ...)" 2..=ANY, Runtime;
    /// Queues a message for every entity.
    Broadcast "broadcast" "(method, ...)" 1..=ANY, Runtime;
    Call "call" "(entity, method, ...)" 2..=ANY, Runtime;

    /// Gives the new task's handle.
    Start "start" "(function, ...)" 1..=ANY, Runtime;
    Wait "wait" "() or wait(seconds)" 0..=1, Contained;
    WaitUnscaled "wait_unscaled" "(seconds)" 1..=1, Runtime;
    Time "time" "()" 0..=0, Pure;
    UnscaledTime "unscaled_time" "()" 0..=0, Runtime;
    /// It gives what was waited for. The optimizer puts `BeginWait`, which does the waiting, before it.
    WaitFor "wait_for" "(event_or_task_or_pending)" 1..=1, Runtime;
    BeginWait "wait_for%begin" "(event_or_task_or_pending)" 1..=1, Runtime;
    Pause "pause" "(task)" 1..=1, Runtime;
    Resume "resume" "(task)" 1..=1, Runtime;
    Stop "stop" "(task)" 1..=1, Runtime;
    /// Gives `"ready"`, `"waiting"`, `"paused"`, `"done"` or `"failed"`.
    TaskState "task_state" "(task)" 1..=1, Runtime;
    SetPriority "set_priority" "(task, priority)" 2..=2, Runtime;
    /// The compiler puts these two around an `atomic` block. Source cannot spell their names.
    BeginAtomic "atomic%begin" "()" 0..=0, Runtime;
    EndAtomic "atomic%end" "()" 0..=0, Runtime;
    /// The compiler puts this before a write to the `x`, `y`, `z` or `w` of a value that nothing holds.
    CheckTemporary "temporary%check" "(value)" 1..=1, Runtime;

    Error "error" "(message)" 1..=1, Contained;
    Assert "assert" "(condition) or assert(condition, message)" 1..=2, Contained;
}

impl Builtin {
    /// What `receiver.name(...)` means for an array, a map, a string or a vector. `arguments` does not count the
    /// receiver, which becomes the first argument. The built-in's own name may differ from the method's.
    pub fn method_named(name: &str, arguments: u32) -> Option<Builtin> {
        // The functions `min` and `max` take only numbers, which have no methods, so their names are free here.
        match (name, arguments) {
            ("min", 0) => Some(Self::MinItem),
            ("max", 0) => Some(Self::MaxItem),
            ("min", 1) => Some(Self::MinParts),
            ("max", 1) => Some(Self::MaxParts),
            _ => Builtin::named(name).filter(|builtin| builtin.is_method() && builtin.accepts(arguments + 1)),
        }
    }

    /// The function of `prelude.snk` that implements it, for this many arguments in all. The VM cannot run such a call.
    pub fn prelude_function(self, arguments: u32) -> Option<&'static str> {
        match self {
            Self::Sort if arguments == 1 => Some("sort_values"),
            Self::Sort => Some("sort_with"),
            Self::Map
            | Self::Filter
            | Self::Reduce
            | Self::Any
            | Self::All
            | Self::FindBy
            | Self::FindIndex
            | Self::MinBy
            | Self::MaxBy
            | Self::GroupBy
            | Self::SortBy
            | Self::EraseIf
            | Self::Queue
            | Self::Heap => Some(self.name()),
            _ => None,
        }
    }

    /// A constant that every script has, such as `PI`.
    pub fn constant_named(name: &str) -> Option<Constant> {
        CONSTANTS.into_iter().find(|(known, _)| *known == name).map(|(_, value)| value)
    }

    pub fn constant_names() -> impl Iterator<Item = &'static str> {
        CONSTANTS.into_iter().map(|(name, _)| name)
    }

    /// Whether the engine or another script may run during it.
    pub fn reaches_runtime(self) -> bool {
        self.reach() == BuiltinReach::Runtime
    }

    /// Whether the compiler may assume that it changes no variable, collection or component.
    pub fn is_pure(self) -> bool {
        self.reach() == BuiltinReach::Pure
    }

    /// Whether it does the same whenever it is given the same, whatever the state of the game.
    pub fn is_repeatable(self) -> bool {
        match self {
            Self::Random | Self::RandomFloat | Self::RandomItem | Self::RandomWeighted | Self::Shuffle => {
                false
            }
            Self::Time | Self::GetComponent | Self::EntitiesWith | Self::IsValid => false,
            Self::Print | Self::Event | Self::BeginAtomic | Self::EndAtomic | Self::CheckTemporary => true,
            _ => !self.reaches_runtime(),
        }
    }

    /// Whether it may make the task wait.
    pub fn waits(self) -> bool {
        matches!(self, Self::Wait | Self::WaitUnscaled | Self::WaitFor | Self::BeginWait)
    }

    pub fn makes_vector(self) -> bool {
        matches!(self, Self::Vec2 | Self::Vec3 | Self::Vec4 | Self::Quat)
    }

    /// Whether it can be called with this many arguments.
    pub fn accepts(self, count: u32) -> bool {
        // `random` takes both ends of a range, or neither.
        self.arity().contains(&count) && !(self == Self::Random && count == 1)
    }

    /// For a variadic built-in that may still be used as a value, the number of arguments that the value takes.
    pub fn usual_argument_count(self) -> Option<u32> {
        match self {
            Self::Print | Self::Log | Self::Range | Self::ParseInt | Self::ToJson => Some(1),
            Self::Min | Self::Max => Some(2),
            _ => None,
        }
    }
}
