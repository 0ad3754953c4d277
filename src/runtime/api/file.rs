//! The declaration file: what the engine declared, for tools that run without it.
//!
//! After the line `plait declarations 1`, each line is a keyword and one declaration, in an order in which they
//! can be made again. Blank lines and lines that start with `#` are ignored.

use super::parse::Parser;
use super::{Api, Field, Type};
use crate::runtime::{Callback, Error, FieldType, Locator, Result, Value};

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
        lines.extend(
            self.constants.iter().map(|constant| format!("constant {} = {}", constant.name, constant.value)),
        );
        for component in &self.components {
            let name = &component.name;
            let fields: Vec<_> =
                component.fields.iter().map(|field| format!("{} {}", field.ty.name(), field.name)).collect();
            lines.push(format!("component {name}({})", fields.join(", ")));
            let read_only = component.fields.iter().filter(|field| field.read_only);
            lines.extend(read_only.map(|field| format!("read_only {name}.{}", field.name)));
            for property in &component.properties {
                let keyword = if property.set.is_some() { "property" } else { "getter" };
                lines.push(format!("{keyword} {name}.{}: {}", property.name, property.ty));
            }
            lines.extend(component.methods.iter().map(|method| format!("function {method}")));
        }
        lines.extend(self.functions.iter().map(|function| format!("function {function}")));
        let mut docs: Vec<_> = self.docs.iter().collect();
        docs.sort();
        lines.extend(
            docs.into_iter()
                .map(|(name, text)| format!("doc {name} {}", serde_json::Value::from(text.as_str()))),
        );
        lines.join("\n") + "\n"
    }

    /// Declarations with no engine behind them: calling one is a script error. `path` is for errors.
    pub fn from_text(path: &str, text: &str) -> Result<Self> {
        let mut lines = (1..)
            .zip(text.lines().map(str::trim))
            .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
        let (number, heading) = lines.next().unwrap_or((1, ""));
        let refuse = |cause: String| Err(Error::argument(cause).at(path, number, 0));
        match heading.strip_prefix(HEADING).and_then(|version| version.trim().parse::<u32>().ok()) {
            Some(1..=VERSION) => {}
            Some(version) => {
                return refuse(format!(
                    "the file has version {version}, but this Plait reads up to {VERSION}"
                ));
            }
            None => {
                return refuse(format!("not a declaration file: it must begin with \"{HEADING} {VERSION}\""));
            }
        }
        let mut api = Self::default();
        let errors = lines
            .filter_map(|(number, line)| api.read_line(line).err().map(|error| error.at(path, number, 0)));
        Error::collect(errors.collect::<Vec<_>>()).map(|()| api)
    }

    fn read_line(&mut self, line: &str) -> Result<()> {
        let (keyword, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let rest = rest.trim();
        match keyword {
            "function" => self.bind(rest, Callback::UNBOUND),
            "property" => self.bind_property(rest, Callback::UNBOUND, Some(Callback::UNBOUND)),
            "getter" => self.bind_property(rest, Callback::UNBOUND, None),
            "read_only" => self.set_read_only(rest),
            "enum" => {
                let (name, members) =
                    Parser::unbounded(rest, self, |parser| named_list(parser, enum_member))?;
                self.bind_enum(&name, members)
            }
            "component" => {
                let (name, fields) = Parser::unbounded(rest, self, |parser| named_list(parser, field))?;
                self.bind_component(&name, fields, Locator::UNBOUND)
            }
            "constant" => {
                let (name, literal) = Parser::unbounded(rest, self, |parser| {
                    let name = parser.path()?;
                    parser.expect("=")?;
                    Ok((name, parser.literal(&Type::Any)?))
                })?;
                self.bind_constant(&name, literal.value())
            }
            "doc" => {
                let (name, text) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
                let text = serde_json::from_str::<String>(text);
                self.set_doc(
                    name,
                    &text.map_err(|_| Error::argument(format!("expected a quoted text after '{name}'")))?,
                )
            }
            _ => Err(Error::argument(format!("'{keyword}' does not begin a declaration"))),
        }
    }
}

fn named_list<'a, T>(
    parser: &mut Parser<'a>,
    item: fn(&mut Parser<'a>) -> Result<T>,
) -> Result<(String, Vec<T>)> {
    let name = parser.path()?;
    parser.expect("(")?;
    Ok((name, parser.list(")", item)?))
}

fn enum_member(parser: &mut Parser) -> Result<(String, i64)> {
    let name = parser.name()?.to_owned();
    parser.expect("=")?;
    match parser.number()? {
        Value::Int(value) => Ok((name, value)),
        _ => Err(Error::argument(format!("the value of '{name}' must be an int"))),
    }
}

/// Offsets are the engine's own business, so the file has none.
fn field(parser: &mut Parser) -> Result<Field> {
    let spelt = parser.name()?;
    let known = FieldType::ALL.into_iter().find(|(_, name)| *name == spelt);
    let (ty, _) = known.ok_or_else(|| Error::argument(format!("'{spelt}' is not the type of a field")))?;
    Ok(Field { name: parser.name()?.to_owned(), ty, offset: 0, read_only: false })
}
