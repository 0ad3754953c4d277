//! The declaration file: what the engine declared, for tools that run without it.
//!
//! After the line `plait declarations 1`, each line is a keyword and one declaration, in an order in which they
//! can be made again. Blank lines and lines that start with `#` are ignored.

use super::parser::DeclarationParser;
use super::{Api, Component, Field, FieldType, HostClosure, Locator, Type};
use crate::runtime::base::{Error, Result};
use crate::runtime::values::Value;

const HEADING: &str = "plait declarations";
const VERSION: u32 = 1;

impl Api {
    pub fn to_text(&self) -> String {
        let mut lines = vec![format!("{HEADING} {VERSION}")];
        for declared in &self.enums {
            let members: Vec<_> =
                declared.members.iter().map(|(name, value)| format!("{name} = {value}")).collect();
            lines.push(format!("enum {}({})", declared.name, members.join(", ")));
        }
        for constant in &self.constants {
            lines.push(format!("constant {} = {}", constant.name, constant.value));
        }
        for component in &self.components {
            write_component(component, &mut lines);
        }
        for function in &self.functions {
            lines.push(format!("function {function}"));
        }

        let mut docs: Vec<_> = self.docs.iter().collect();
        docs.sort();
        for (name, text) in docs {
            let quoted = serde_json::Value::from(text.as_str());
            lines.push(format!("doc {name} {quoted}"));
        }
        lines.join("\n") + "\n"
    }

    /// Declarations with no engine behind them: calling one is a script error. `path` is for errors.
    pub fn from_text(path: &str, text: &str) -> Result<Self> {
        let numbered = (1..).zip(text.lines().map(str::trim));
        let mut lines = numbered.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
        let (number, heading) = lines.next().unwrap_or((1, ""));
        check_heading(heading).map_err(|error| error.at(path, number, 0))?;

        let mut api = Self::default();
        let mut errors = Vec::new();
        for (number, line) in lines {
            if let Err(error) = api.read_line(line) {
                errors.push(error.at(path, number, 0));
            }
        }
        Error::collect(errors)?;
        Ok(api)
    }

    fn read_line(&mut self, line: &str) -> Result<()> {
        let (keyword, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let rest = rest.trim();
        match keyword {
            "function" => self.bind(rest, HostClosure::UNBOUND),
            "property" => self.bind_property(rest, HostClosure::UNBOUND, Some(HostClosure::UNBOUND)),
            "getter" => self.bind_property(rest, HostClosure::UNBOUND, None),
            "read_only" => self.set_read_only(rest),
            "enum" => {
                let (name, members) =
                    DeclarationParser::unbounded(rest, self, |parser| named_list(parser, enum_member))?;
                self.bind_enum(&name, members)
            }
            "component" => {
                let (name, fields) =
                    DeclarationParser::unbounded(rest, self, |parser| named_list(parser, field))?;
                self.bind_component(&name, fields, Locator::UNBOUND)
            }
            "constant" => {
                let (name, literal) = DeclarationParser::unbounded(rest, self, |parser| {
                    let name = parser.path()?;
                    parser.expect("=")?;
                    Ok((name, parser.literal(&Type::Any)?))
                })?;
                self.bind_constant(&name, literal.value())
            }
            "doc" => {
                let (name, text) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
                let Ok(text) = serde_json::from_str::<String>(text) else {
                    return Err(Error::argument(format!("expected a quoted text after '{name}'")));
                };
                self.set_doc(name, &text)
            }
            _ => Err(Error::argument(format!("'{keyword}' does not begin a declaration"))),
        }
    }
}

fn write_component(component: &Component, lines: &mut Vec<String>) {
    let name = &component.name;
    let fields: Vec<_> =
        component.fields.iter().map(|field| format!("{} {}", field.ty.name(), field.name)).collect();
    lines.push(format!("component {name}({})", fields.join(", ")));
    for field in component.fields.iter().filter(|field| field.read_only) {
        lines.push(format!("read_only {name}.{}", field.name));
    }
    for property in &component.properties {
        let keyword = if property.set.is_some() { "property" } else { "getter" };
        lines.push(format!("{keyword} {name}.{}: {}", property.name, property.ty));
    }
    for method in &component.methods {
        lines.push(format!("function {method}"));
    }
}

fn check_heading(heading: &str) -> Result<()> {
    let version = heading.strip_prefix(HEADING).and_then(|version| version.trim().parse::<u32>().ok());
    let cause = match version {
        Some(1..=VERSION) => return Ok(()),
        Some(version) => format!("the file has version {version}, but this Plait reads up to {VERSION}"),
        None => format!("not a declaration file: it must begin with \"{HEADING} {VERSION}\""),
    };
    Err(Error::argument(cause))
}

/// `Name(item, item)`.
fn named_list<'a, T>(
    parser: &mut DeclarationParser<'a>,
    item: fn(&mut DeclarationParser<'a>) -> Result<T>,
) -> Result<(String, Vec<T>)> {
    let name = parser.path()?;
    parser.expect("(")?;
    Ok((name, parser.list(")", item)?))
}

fn enum_member(parser: &mut DeclarationParser) -> Result<(String, i64)> {
    let name = parser.name()?.to_owned();
    parser.expect("=")?;
    match parser.number()? {
        Value::Int(value) => Ok((name, value)),
        _ => Err(Error::argument(format!("the value of '{name}' must be an int"))),
    }
}

/// Offsets are the engine's own business, so the file has none.
fn field(parser: &mut DeclarationParser) -> Result<Field> {
    let type_name = parser.name()?;
    let Some((ty, _)) = FieldType::ALL.into_iter().find(|(_, name)| *name == type_name) else {
        return Err(Error::argument(format!("'{type_name}' is not the type of a field")));
    };
    let name = parser.name()?.to_owned();
    Ok(Field { name, ty, offset: 0, read_only: false })
}
