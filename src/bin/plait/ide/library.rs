//! What an editor says of the built-ins. `docs/snake-library.md` has the details.

use plait::snake::bytecode::Builtin;
use plait::snake::names::GENERATED_MARK;

/// A method of a queue or a heap.
pub struct Method {
    /// It is `None` if both have it.
    class: Option<&'static str>,
    pub usage: &'static str,
    pub doc: &'static str,
}

impl Method {
    pub fn name(&self) -> &'static str {
        self.usage.split('(').next().unwrap_or_default()
    }
}

static METHODS: [Method; 8] = [
    Method { class: Some("Queue"), usage: "push(item)", doc: "Adds an item at the end." },
    Method {
        class: Some("Heap"),
        usage: "push(item, priority = item)",
        doc: "Adds an item. The priorities are all numbers or all strings.",
    },
    Method { class: None, usage: "pop()", doc: "Takes the next item out. It is an error if there is none." },
    Method { class: None, usage: "peek()", doc: "The next item, or `null`." },
    Method { class: Some("Heap"), usage: "peek_priority()", doc: "The next item's priority, or `null`." },
    Method { class: None, usage: "len()", doc: "The number of items." },
    Method { class: None, usage: "is_empty()", doc: "Whether there are no items." },
    Method { class: None, usage: "clear()", doc: "Takes out every item." },
];

pub fn methods_of(class: &str) -> impl Iterator<Item = &'static Method> {
    METHODS.iter().filter(move |method| method.class.is_none_or(|own| own == class))
}

/// Whether some value that is no object of a script's class has a member of this name.
pub fn is_member_name(name: &str) -> bool {
    const OF_CAUGHT_ERROR: [&str; 6] = ["message", "file", "line", "column", "traceback", "value"];
    matches!(name, "x" | "y" | "z" | "w")
        || OF_CAUGHT_ERROR.contains(&name)
        || Builtin::with_method_name(name).is_some()
        || METHODS.iter().any(|method| method.name() == name)
}

/// Those that source can spell.
pub fn builtins() -> impl Iterator<Item = Builtin> {
    Builtin::ALL.iter().copied().filter(|builtin| !builtin.name().contains(GENERATED_MARK))
}

/// The methods of a basic type, each with the name that it has as a method.
pub fn builtin_methods_of(ty: &str) -> Vec<(&'static str, Builtin)> {
    let own = builtins().filter(|&builtin| receivers_of(builtin).contains(&ty));
    let mut found: Vec<_> = own.map(|builtin| (builtin.name(), builtin)).collect();
    for (name, arguments) in [("min", 0), ("max", 0), ("min", 1), ("max", 1)] {
        let builtin = Builtin::method_named(name, arguments).filter(|&it| receivers_of(it).contains(&ty));
        found.extend(builtin.map(|builtin| (name, builtin)));
    }
    found
}

/// The types that have it as a method.
fn receivers_of(builtin: Builtin) -> &'static [&'static str] {
    use Builtin as B;
    match builtin {
        B::Len | B::IsEmpty | B::Contains => &["array", "map", "string"],
        B::Map | B::Filter | B::Reduce | B::Any | B::All | B::FindBy | B::FindIndex => {
            &["array", "map", "string"]
        }
        B::MinBy | B::MaxBy | B::GroupBy => &["array", "map", "string"],
        B::Remove | B::Get | B::Clear | B::Copy | B::DeepCopy | B::RandomWeighted => &["array", "map"],
        B::Slice | B::IndexOf | B::LastIndexOf | B::Count => &["array", "string"],
        B::Push | B::Pop | B::Insert | B::Sort | B::First | B::Last | B::Extend | B::Reverse => &["array"],
        B::Erase | B::Sum | B::MinItem | B::MaxItem | B::SortBy | B::EraseIf => &["array"],
        B::RandomItem | B::Shuffle | B::Join => &["array"],
        B::Keys | B::Has | B::Values | B::Merge | B::Merged => &["map"],
        B::Substr | B::Find | B::Split | B::Upper | B::Lower | B::Capitalize | B::Trim => &["string"],
        B::TrimStart | B::TrimEnd | B::StartsWith | B::EndsWith | B::Replace | B::Repeat => &["string"],
        B::PadStart | B::PadEnd | B::Ord | B::ParseInt | B::ParseFloat => &["string"],
        B::Length | B::LengthSquared | B::Dot | B::Normalized | B::Unpack => {
            &["vec2", "vec3", "vec4", "quat"]
        }
        B::Distance | B::Angle | B::Lerp | B::MoveTowards | B::Reflect => &["vec2", "vec3", "vec4"],
        B::MinParts | B::MaxParts | B::Clamp | B::ClampLength => &["vec2", "vec3", "vec4"],
        B::Rotated => &["vec2"],
        B::Cross | B::Xy => &["vec3"],
        B::Xyz => &["vec4"],
        B::Inverse | B::Slerp => &["quat"],
        _ => &[],
    }
}

/// The parameters of a function that Plait calls, and when it does.
pub fn callback(name: &str) -> Option<(&'static str, &'static str)> {
    Some(match name {
        "_Main" => ("", "Starts as a task, after `OnCreate`."),
        "OnCreate" => ("", "Runs once, before the instance's first update or message."),
        "OnUpdate" => ("dt", "Runs in each frame. `dt` is the frame's length in seconds."),
        "OnEnable" => ("", "Runs when the instance is switched on."),
        "OnDisable" => ("", "Runs when the instance is switched off."),
        "OnReload" => ("", "Runs after the script has been reloaded."),
        "OnRestore" => ("", "Runs after the world has been restored or loaded."),
        "OnDestroy" => ("", "Runs when the script is detached."),
        _ => return None,
    })
}

pub fn doc_of(builtin: Builtin) -> &'static str {
    use Builtin as B;
    match builtin {
        B::Print => "Writes its arguments with spaces between them, and a newline.",

        B::Len => "The number of items, entries or characters.",
        B::Array => "A new array of `length` times `fill`.",
        B::Push => "Adds an item at the end.",
        B::Pop => "Takes out the last item, and gives it.",
        B::Insert => "Puts a value before the item at `index`.",
        B::Remove => "Takes out an item or an entry, and gives its value.",
        B::Keys => "A new array of the keys.",
        B::Has => "Whether there is such a key.",
        B::Sort => "Sorts in place, keeping equal items in order.",
        B::IsEmpty => "Whether there are no items, entries or characters.",
        B::First => "The first item, or `null`.",
        B::Last => "The last item, or `null`.",
        B::Get => "The item or the value, or `fallback` if there is none.",
        B::Values => "A new array of the values.",
        B::Range => "A new array of ints, from 0 or `start`, and without `end`.",
        B::Clear => "Takes out everything.",
        B::Extend => "Adds all of another array's items.",
        B::Reverse => "Reverses the array in place.",
        B::Merge => "Sets all of another map's entries.",
        B::Copy => "A new array, map or object with the same contents.",
        B::DeepCopy => "A copy of the value and of all that is in it, with its cycles and shared parts.",
        B::Merged => "A new map with the entries of both, where `other` wins.",
        B::Slice => "The part from `start` up to `end`. A negative position counts from the end.",
        B::Contains => "Whether it has this item, key or part.",
        B::IndexOf => "Where the item or the part first is, or -1.",
        B::LastIndexOf => "Where the item or the part last is, or -1.",
        B::Count => "How often the item or the part occurs.",
        B::Erase => "Takes out the first item that equals this, and gives whether there was one.",
        B::Sum => "The sum of numbers or of vectors, or 0 if there are none.",
        B::MinItem => "The least item, or `null`.",
        B::MaxItem => "The greatest item, or `null`.",

        B::Map => "A new array of the function's result for each item.",
        B::Filter => "A new array of the items that pass the test.",
        B::Reduce => "The last of `result = function(result, item)`, starting from `initial`.",
        B::Any => "Whether some item passes the test.",
        B::All => "Whether every item passes the test.",
        B::FindBy => "The first item that passes the test, or `null`.",
        B::FindIndex => "The index of the first item that passes the test, or -1.",
        B::MinBy => "The first item with the least `key(item)`, or `null`.",
        B::MaxBy => "The first item with the greatest `key(item)`, or `null`.",
        B::GroupBy => "A map from each `key(item)` to an array of its items.",
        B::SortBy => "Sorts in place by `key(item)`, keeping equal items in order.",
        B::EraseIf => "Takes out the items that pass the test, and gives how many there were.",
        B::Queue => "A new queue, whose items come out in the order in which they went in.",
        B::Heap => "A new heap, whose item with the least priority comes out first.",

        B::Type => "The name of the value's type.",
        B::Int => "The value as an int. It truncates a float, and gives an entity's id.",
        B::Float => "The value as a float.",
        B::Str => "The value as text.",
        B::Entity => "The entity that has this id.",

        B::Abs => "The number without its sign.",
        B::Min => "The least of the arguments.",
        B::Max => "The greatest of the arguments.",
        B::Sqrt => "The square root.",
        B::Sin => "The sine of an angle.",
        B::Cos => "The cosine of an angle.",
        B::Tan => "The tangent of an angle.",
        B::Asin => "The angle that has this sine, in radians.",
        B::Acos => "The angle that has this cosine, in radians.",
        B::Atan => "The angle that has this tangent, in radians.",
        B::Atan2 => "The angle from the x axis to a point, in radians.",
        B::Floor => "The nearest int that is no greater.",
        B::Ceil => "The nearest int that is no less.",
        B::Round => "The nearest int. A half goes away from zero.",
        B::Sign => "-1, 0 or 1.",
        B::Pow => "The same as `base ^ exponent`.",
        B::Exp => "e to this power.",
        B::Log => "The logarithm. The base is e unless it is given.",
        B::Radians => "An angle in degrees, as radians.",
        B::Degrees => "An angle in radians, as degrees.",
        B::Clamp => "The nearest value in the range.",
        B::Wrap => "The number, moved by whole lengths of the range to at least `low` and below `high`.",
        B::Lerp => "`from` where `t` is 0 and `to` where it is 1, and beyond them for other `t`.",
        B::InverseLerp => "The `t` at which `lerp` gives `x`.",
        B::Remap => "The same place in another range.",
        B::Smoothstep => "0 up to `from`, 1 from `to` on, and a smooth curve between.",
        B::MoveTowards => "A value that is `step` nearer to `to`, and never past it.",
        B::Infinity => "The float that is greater than all others.",
        B::IsNan => "Whether the number is NaN.",
        B::IsFinite => "Whether the number is neither infinite nor NaN.",

        B::Random => "A float from 0 up to 1, or an int with both ends included.",
        B::RandomFloat => "A float from `low` up to `high`.",
        B::RandomItem => "One of the items. An empty array is an error.",
        B::RandomWeighted => "An index of an array or a key of a map, in proportion to its value.",
        B::Shuffle => "Puts the array in a random order.",

        B::Substr => "At most `count` characters, from `start`.",
        B::Find => "Where the part first is, or -1.",
        B::Split => "An array of the pieces between the separators.",
        B::Join => "The items as text, with the separator between them.",
        B::Upper => "The text in capitals.",
        B::Lower => "The text in lower case.",
        B::Capitalize => "The text with a capital as its first character.",
        B::Trim => "The text without white space at its ends.",
        B::TrimStart => "The text without white space at its start.",
        B::TrimEnd => "The text without white space at its end.",
        B::StartsWith => "Whether the text starts with this part.",
        B::EndsWith => "Whether the text ends with this part.",
        B::Replace => "The text with every `old` replaced.",
        B::Repeat => "The text, so many times over.",
        B::PadStart => "The value as text of at least this width, filled at its start.",
        B::PadEnd => "The value as text of at least this width, filled at its end.",
        B::Ord => "A character's Unicode number.",
        B::Chr => "The character that has this Unicode number.",
        B::ParseInt => "The int that the text spells, or `null`.",
        B::ParseFloat => "The float that the text spells, or `null`.",
        B::ToJson => "The value as JSON. With `indent`, each item has a line.",
        B::FromJson => "The value that this JSON spells.",
        B::Format => "The value as text. A spec is written as in Python, such as `.2f`.",

        B::Vec2 => "A vector of two floats.",
        B::Vec3 => "A vector of three floats.",
        B::Vec4 => "A vector of four floats.",
        B::Quat => "A quaternion, from its parts.",
        B::Length => "The vector's length.",
        B::LengthSquared => "The square of the vector's length.",
        B::Normalized => "The same direction with length 1. Zero stays zero.",
        B::Dot => "The dot product.",
        B::Cross => "The cross product.",
        B::Distance => "The distance between two points.",
        B::Angle => "The angle between two vectors, from 0 to `PI`.",
        B::Reflect => "The vector after a bounce. The normal has length 1.",
        B::MinParts => "The lesser of each part.",
        B::MaxParts => "The greater of each part.",
        B::ClampLength => "The same direction, with at most this length.",
        B::Rotated => "A `vec2`, turned from x toward y.",
        B::Xy => "The first two parts of a `vec3`.",
        B::Xyz => "The first three parts of a `vec4`.",
        B::Unpack => "An array of the parts.",
        B::QuatAxisAngle => "A turn about an axis.",
        B::QuatFromTo => "The shortest turn from one direction to another.",
        B::QuatFromEuler => "A turn about x, then about y, then about z.",
        B::Inverse => "The turn that undoes this one.",
        B::Slerp => "A turn between the two, the short way round and at an even speed.",

        B::GetComponent => "The entity's component, or `null`.",
        B::EntitiesWith => "A query of the entities that have these components, which a `for` walks.",
        B::IsValid => "Whether it is an object that the engine has not withdrawn.",
        B::SetEnabled => "Switches this instance on or off, or all of an entity's, or one of them.",
        B::IsEnabled => "Whether the instance is running, or whether any of an entity's is.",
        B::IsAlive => "Whether the script is attached, and no error has disabled it.",
        B::Event => "Declares an event, and gives its name.",
        B::Subscribe => "Has the function called at each `emit` of the event.",
        B::Unsubscribe => "Ends this instance's subscriptions to the event, or one of them.",
        B::Emit => "Calls the event's listeners now, the oldest first.",
        B::Send => "Queues a message for an entity.",
        B::Broadcast => "Queues a message for every entity.",
        B::Call => "Calls a method of the entity's scripts now, and gives its result.",

        B::Start => "Starts a task, and gives its handle.",
        B::Wait => "Waits for so much game time, or for one frame. It is an error outside a task.",
        B::WaitUnscaled => "Waits for time that goes on while the game is slowed or paused.",
        B::WaitFor => "Waits for an event, the end of a task or a pending result, and gives what came.",
        B::Time => "The seconds of game time, which `wait` counts.",
        B::UnscaledTime => "The seconds that `wait_unscaled` counts.",
        B::Pause => "Makes a task stand still until `resume`.",
        B::Resume => "Lets a paused task go on.",
        B::Stop => "Ends a task.",
        B::TaskState => "One of `ready`, `waiting`, `paused`, `done` and `failed`, as a string.",
        B::SetPriority => "Gives a task a priority, from 1 to 100.",

        B::Error => "Fails with a script error, which `try` can catch.",
        B::Assert => "Fails with a script error unless the condition is true.",
        B::BeginWait | B::BeginAtomic | B::EndAtomic | B::CheckTemporary => "Only the compiler calls it.",
    }
}

#[cfg(test)]
mod tests {
    use super::{builtins, callback, receivers_of};
    use plait::snake::bytecode::Builtin;
    use plait::snake::checker::CALLBACKS;

    #[test]
    fn every_method_has_a_receiver() {
        for builtin in builtins() {
            let is_method = Builtin::with_method_name(builtin.name()) == Some(builtin);
            assert_eq!(is_method, !receivers_of(builtin).is_empty(), "{}", builtin.name());
        }
    }

    #[test]
    fn every_callback_is_described() {
        assert!(CALLBACKS.into_iter().all(|name| callback(name).is_some()));
    }
}
