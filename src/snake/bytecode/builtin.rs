//! The functions that every script has. The engine's declarations and a script's own names hide them.

use std::ops::RangeInclusive;

use super::limits::MAX_ARGUMENTS;

const ANY: u32 = MAX_ARGUMENTS as u32;

macro_rules! builtins {
    ($($(#[$doc:meta])* $variant:ident $name:literal $usage:literal $counts:expr;)*) => {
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
        }
    };
}

builtins! {
    Print "print" "(...)" 0..=ANY;

    Len "len" "(value)" 1..=1;
    Array "array" "(length, fill)" 2..=2;
    Push "push" "(array, value)" 2..=2;
    Pop "pop" "(array)" 1..=1;
    Insert "insert" "(array, index, value)" 3..=3;
    Remove "remove" "(array_or_map, index_or_key)" 2..=2;
    Keys "keys" "(map)" 1..=1;
    Has "has" "(map, key)" 2..=2;
    Sort "sort" "(array) or sort(array, less)" 1..=2;

    Type "type" "(value)" 1..=1;
    Int "int" "(value)" 1..=1;
    Float "float" "(value)" 1..=1;
    Str "str" "(value)" 1..=1;
    Entity "entity" "(id)" 1..=1;

    Abs "abs" "(x)" 1..=1;
    Min "min" "(a, b, ...)" 2..=ANY;
    Max "max" "(a, b, ...)" 2..=ANY;
    Sqrt "sqrt" "(x)" 1..=1;
    Sin "sin" "(radians)" 1..=1;
    Cos "cos" "(radians)" 1..=1;
    Atan2 "atan2" "(y, x)" 2..=2;
    Floor "floor" "(x)" 1..=1;
    Ceil "ceil" "(x)" 1..=1;
    Random "random" "() or random(low, high)" 0..=2;

    Substr "substr" "(text, start, count)" 3..=3;
    Find "find" "(text, part)" 2..=2;
    Split "split" "(text, separator)" 2..=2;
    Join "join" "(array, separator)" 2..=2;
    Upper "upper" "(text)" 1..=1;
    Lower "lower" "(text)" 1..=1;

    Vec2 "vec2" "(x, y)" 2..=2;
    Vec3 "vec3" "(x, y, z)" 3..=3;
    Vec4 "vec4" "(x, y, z, w)" 4..=4;
    Quat "quat" "(x, y, z, w)" 4..=4;
    GetComponent "get_component" "(entity, name)" 2..=2;
    Send "send" "(entity, method, ...)" 2..=ANY;
    /// Queues a message for every entity.
    Broadcast "broadcast" "(method, ...)" 1..=ANY;
    Call "call" "(entity, method, ...)" 2..=ANY;

    /// Gives the new task's handle.
    Start "start" "(function, ...)" 1..=ANY;
    Wait "wait" "() or wait(seconds)" 0..=1;
    Pause "pause" "(task)" 1..=1;
    Resume "resume" "(task)" 1..=1;
    Stop "stop" "(task)" 1..=1;
    /// Gives `"ready"`, `"waiting"`, `"paused"`, `"done"` or `"failed"`.
    TaskState "task_state" "(task)" 1..=1;
    SetPriority "set_priority" "(task, priority)" 2..=2;

    Error "error" "(message)" 1..=1;
    Assert "assert" "(condition) or assert(condition, message)" 1..=2;
}

impl Builtin {
    /// Whether the engine or another script may run during it.
    pub fn reaches_runtime(self) -> bool {
        use Builtin::*;
        matches!(
            self,
            Print | Send | Broadcast | Call | Start | Pause | Resume | Stop | TaskState | SetPriority
        )
    }

    /// Whether it can be called with this many arguments.
    pub fn accepts(self, count: u32) -> bool {
        self.arity().contains(&count) && !(self == Self::Random && count == 1)
    }
}
