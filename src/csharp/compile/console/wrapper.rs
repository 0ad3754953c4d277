//! The C# source around the code from a console.

use super::usings::Usings;
use crate::csharp::compile::classes::{DiscoveredClass, ends_name};
use crate::runtime::{Error, Result};

/// Code that begins with one of these is no expression.
const STATEMENT_WORDS: [&str; 12] =
    ["do", "for", "foreach", "if", "lock", "return", "switch", "throw", "try", "using", "var", "while"];

/// The class's members, up to where the code begins. The compiler chooses the `__Run` by whether an expression has a
/// value. ScriptCore and the weaver know the name `__Evaluate`, and that `typeof(void)` stands for no value.
const MEMBERS: &str = "\
    static object __Run(global::System.Func<object> code) { return code(); }
    static object __Run(global::System.Action code) { code(); return typeof(void); }
    object __Evaluate() {";

/// .NET knows this attribute by its name, and has no type for it.
const ACCESS_ATTRIBUTE: &str = "namespace System.Runtime.CompilerServices {
    [AttributeUsage(AttributeTargets.Assembly, AllowMultiple = true)]
    class IgnoresAccessChecksToAttribute : Attribute { public IgnoresAccessChecksToAttribute(string assembly) {} }
}";

pub struct Wrapper<'a> {
    pub class: &'a DiscoveredClass,
    pub usings: &'a Usings,
    pub serial: u32,
}

impl Wrapper<'_> {
    /// The code is some statements, an expression, or statements and then an expression. Only the compiler can tell for
    /// sure whether it ends in one, so it may be asked twice.
    pub fn compile<T>(&self, code: &str, compile: impl Fn(String) -> Result<T>) -> Result<T> {
        let as_statements = || compile(self.source(&format!("{code}\n;return typeof(void);")));
        let Some(start) = start_of_last_expression(code) else { return as_statements() };

        let (statements, expression) = code.split_at(start);
        let line = statements.matches('\n').count() + 1;
        let indent = " ".repeat(statements.rsplit('\n').next().unwrap_or_default().chars().count());
        let body = format!("{statements}\nreturn __Run(() =>\n#line {line}\n{indent}{expression}\n);");
        match compile(self.source(&body)) {
            Err(errors) if has_bad_syntax(&errors) => {
                as_statements().map_err(|others| if has_bad_syntax(&others) { errors } else { others })
            }
            outcome => outcome,
        }
    }

    /// The body keeps its own lines and columns.
    fn source(&self, body: &str) -> String {
        let Self { class, usings, serial } = self;
        let directives = |list: &mut dyn Iterator<Item = String>| -> String {
            list.map(|directive| format!("using {directive}; ")).collect()
        };
        let outer_classes = class.name.match_indices('.').filter(|(end, _)| *end > class.namespace.len());
        let outer_members =
            outer_classes.map(|(end, _)| format!("static global::{}", escaped(&class.name[..end])));
        let outside = directives(&mut usings.outside_namespace.iter().cloned().chain(outer_members));
        let inside = directives(&mut usings.inside_namespace.iter().cloned());

        let script = escaped(&class.name);
        let console = format!(
            "abstract class __Console{serial} : global::{script} {{\n{MEMBERS}\n#line 1\n{body}\n}} }}"
        );
        match class.namespace.as_str() {
            "" => format!("{outside}\n{ACCESS_ATTRIBUTE}\n{console}"),
            name => format!(
                "{outside}\n{ACCESS_ATTRIBUTE}\nnamespace {} {{ {inside}\n{console} }}",
                escaped(name)
            ),
        }
    }
}

/// A dotted name, any part of which may be a keyword.
pub fn escaped(name: &str) -> String {
    format!("@{}", name.replace('.', ".@"))
}

/// Whether the compiler could not parse the code. It gives such errors these numbers.
fn has_bad_syntax(errors: &Error) -> bool {
    const CODES: [&str; 3] = ["(CS10", "(CS1513)", "(CS1525)"];
    const MISSING_MEMBER: &str = "(CS1061)";
    let is_of_syntax =
        |message: &str| CODES.iter().any(|code| message.contains(code)) && !message.ends_with(MISSING_MEMBER);
    errors.iter().any(|error| is_of_syntax(&error.message))
}

/// Where the text after the last statement begins, if that may be an expression.
fn start_of_last_expression(code: &str) -> Option<usize> {
    let mut start = None;
    let mut depth = 0;
    let mut rest = code;
    while let Some(first) = rest.chars().next() {
        let is_comment = rest.starts_with("//") || rest.starts_with("/*");
        match first {
            ';' if depth == 0 => start = None,
            _ if first.is_whitespace() || is_comment => {}
            _ => start = start.or(Some(code.len() - rest.len())),
        }
        depth += i32::from("([{".contains(first)) - i32::from(")]}".contains(first));
        rest = after_token(rest);
    }

    start.filter(|start| {
        let first_word = code[*start..].split(ends_name).next().unwrap_or_default();
        !code[*start..].starts_with('{') && !STATEMENT_WORDS.contains(&first_word)
    })
}

/// Moves past one character, or past a whole comment or literal.
fn after_token(text: &str) -> &str {
    for (opening, closing) in [("//", "\n"), ("/*", "*/"), ("@\"", "\"")] {
        if let Some(inside) = text.strip_prefix(opening) {
            return inside.split_once(closing).map_or("", |(_, rest)| rest);
        }
    }
    let mut characters = text.chars();
    if let Some(quote @ ('"' | '\'')) = characters.next() {
        while let Some(character) = characters.next().filter(|character| *character != quote) {
            if character == '\\' {
                characters.next();
            }
        }
    }
    characters.as_str()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_expression_is_found() {
        let last = |code: &'static str| start_of_last_expression(code).map(|start| &code[start..]);
        assert_eq!(last("a = 1; b(\"\\\";\", ';') // c;"), Some("b(\"\\\";\", ';') // c;"));
        assert_eq!(last("f(() => { a; }) + @\"\\\""), Some("f(() => { a; }) + @\"\\\""));
        assert_eq!(last("format(1)"), Some("format(1)"));
        for statements in ["", "a = 1; /* b */", "for (;;) { }", "a; return b"] {
            assert_eq!(last(statements), None);
        }
    }
}
