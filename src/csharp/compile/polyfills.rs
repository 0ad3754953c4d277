//! What current C# needs of a class library, and Mono's lacks. Roslyn accepts these types from the sources themselves,
//! so they are compiled along with the scripts, as internal types.

use crate::csharp::ecma;
use crate::runtime::Error;

pub const FILE: &str = "plait-polyfills.cs";
const SOURCE: &str = include_str!("Polyfills.cs");

/// Each type in the source is left out by defining this, with the type's name after it.
const OMISSION_PREFIX: &str = "PLAIT_OMIT_";

/// What a second compile does differently, to get past the errors of the first. Few scripts need any of it.
#[derive(Default, PartialEq, Eq)]
pub struct Adjustments {
    /// The types that the scripts define too, as those of a project for Unity or netstandard often do.
    omitted_types: Vec<&'static str>,
    /// Whether to refer to [`without_read_only_marks`] of mscorlib.
    pub hides_read_only_marks: bool,
}

impl Adjustments {
    /// These adjustments, and those that the errors call for.
    pub fn extended_for(&self, errors: &Error) -> Self {
        let has_error = |code: &str, subject: &str| {
            errors.iter().any(|error| error.message.ends_with(code) && error.message.contains(subject))
        };
        let is_defined_twice = |name: &str| {
            // A second definition in a namespace, and a second definition of a partial type.
            ["(CS0101)", "(CS0260)"].iter().any(|code| has_error(code, &format!("'{name}'")))
        };
        // A member that is "not supported by the language", and one that is "missing".
        let has_unusable_member = has_error("(CS0570)", "") || has_error("(CS0656)", "Span");

        Self {
            omitted_types: type_names()
                .filter(|name| self.omitted_types.contains(name) || is_defined_twice(name))
                .collect(),
            hides_read_only_marks: self.hides_read_only_marks || has_unusable_member,
        }
    }

    pub fn source(&self) -> String {
        let defines = self.omitted_types.iter().map(|name| format!("#define {OMISSION_PREFIX}{name}\n"));
        defines.chain([SOURCE.to_owned()]).collect()
    }
}

fn type_names() -> impl Iterator<Item = &'static str> {
    SOURCE.lines().filter_map(|line| line.strip_prefix("#if !")?.strip_prefix(OMISSION_PREFIX))
}

/// Debian builds Mono's mscorlib with mcs, which marks a `ref readonly` result with an attribute but leaves out the
/// modifier that must go with it. Roslyn refuses such members, and the indexer of `ReadOnlySpan` is one. Without the
/// attribute it sees a plain `ref`, which is the signature that they have at run time.
pub fn without_read_only_marks(mut mscorlib: Vec<u8>) -> Vec<u8> {
    // If this fails, the compiler repeats its errors.
    let _ = ecma::hide_result_attributes(&mut mscorlib);
    mscorlib
}
