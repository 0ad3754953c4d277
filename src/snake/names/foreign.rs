//! What Snake has in the place of names from other languages. These come before any guess from the spelling, which would
//! take `ln` for `len`.

/// The end of the error for an undeclared name, if it is one of those.
pub fn hint_for_foreign_name(word: &str) -> Option<String> {
    let advice = match word {
        "Math" | "Mathf" | "math" => "the functions of maths need nothing before them, as in `sqrt(x)`",
        "require" => "a module is imported at the top level, as in `import \"lib/util\";`",
        "pairs" | "ipairs" | "enumerate" => "a loop gives both by itself: `for (var key, item in items)`",
        "log2" | "log10" => "`log(x, base)` takes any base",
        "sinh" | "cosh" | "tanh" => "Snake has no hyperbolic functions",
        "pcall" => "use `try { ... } catch (e) { ... }`",
        _ => return Some(format!("; did you mean `{}`?", name_for(word)?)),
    };
    Some(format!("; {advice}"))
}

fn name_for(word: &str) -> Option<&'static str> {
    Some(match word {
        "nil" | "None" | "nullptr" | "undefined" => "null",
        "println" | "printf" | "puts" | "echo" | "console" | "Console" => "print",
        "strlen" | "size" | "sizeof" => "len",
        "append" => "push",
        "tostring" | "toString" | "to_string" | "string" | "String" => "str",
        "tonumber" | "atof" => "parse_float",
        "atoi" => "parse_int",
        "typeof" => "type",
        "throw" | "raise" => "error",
        "sleep" | "yield" => "wait",
        "now" | "clock" => "time",
        "rand" | "randi" | "randint" | "randf" => "random",
        "randf_range" | "uniform" => "random_float",
        "ln" => "log",
        "fabs" => "abs",
        "trunc" => "int",
        "mix" => "lerp",
        "deg2rad" | "deg_to_rad" => "radians",
        "rad2deg" | "rad_to_deg" => "degrees",
        "Vector2" => "vec2",
        "Vector3" => "vec3",
        "Vector4" => "vec4",
        "Quaternion" => "quat",
        _ => return None,
    })
}

/// The built-in method that does what one of this name does elsewhere.
pub fn method_for_foreign_name(name: &str) -> Option<&'static str> {
    Some(match name.to_ascii_lowercase().replace('_', "").as_str() {
        "append" | "add" | "pushback" => "push",
        "popback" => "pop",
        "size" | "length" | "count" => "len",
        "empty" => "is_empty",
        "includes" => "contains",
        "haskey" | "containskey" => "has",
        "removeat" | "splice" | "delete" => "remove",
        "concat" | "addrange" => "extend",
        "clone" | "duplicate" => "copy",
        "some" => "any",
        "every" => "all",
        "substring" | "sub" => "slice",
        "strip" => "trim",
        "toupper" | "touppercase" => "upper",
        "tolower" | "tolowercase" => "lower",
        "magnitude" => "length",
        "distanceto" => "distance",
        _ => return None,
    })
}
