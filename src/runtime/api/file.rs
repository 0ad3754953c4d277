//! The declaration file: what the engine declared, for tools that run without it.
//!
//! After the line `plait declarations 2`, each line is a keyword and one declaration, in an order in which they
//! can be made again. Blank lines and lines that start with `#` are ignored.

use super::parser::DeclarationParser;
use super::{Api, Component, HostClosure, HostFunction, Lister, Locator, Property, Type};
use crate::runtime::base::{Error, Result};
use crate::runtime::layout::{Field, FieldType, ObjectKind, lay_out};
use crate::runtime::values::Value;
use std::sync::Arc;

const HEADING: &str = "plait declarations";
const NEWEST_VERSION: u32 = 2;

impl Api {
    /// Writes the oldest version that can hold the declarations, so that older tools go on reading what they could.
    pub fn to_text(&self) -> String {
        let version = if self.fits_version_1() { 1 } else { NEWEST_VERSION };
        let mut lines = vec![format!("{HEADING} {version}")];
        self.write_types(&mut lines);
        for constant in &self.constants {
            lines.push(format!("constant {} = {}", constant.name, constant.value));
        }
        for class in &self.classes {
            write_members(&class.ty.name, &class.properties, &class.methods, &mut lines);
        }
        for component in &self.components {
            write_component(component, &mut lines);
        }
        write_functions(&self.functions, &mut lines);
        for property in &self.properties {
            lines.push(format!("{} static {}: {}", keyword_of(property), property.name, property.ty));
        }
        lines.extend(self.events.iter().map(|event| format!("event {event}")));
        lines.extend(self.attributes.iter().map(|attribute| format!("attribute {attribute}")));

        let mut docs: Vec<_> = self.docs.iter().collect();
        docs.sort();
        for (name, text) in docs {
            let quoted = serde_json::Value::from(text.as_str());
            lines.push(format!("doc {name} {quoted}"));
        }
        lines.join("\n") + "\n"
    }

    fn write_types(&self, lines: &mut Vec<String>) {
        for declared in &self.enums {
            let keyword = if declared.is_flags { "flags" } else { "enum" };
            let members: Vec<_> =
                declared.members.iter().map(|(name, value)| format!("{name} = {value}")).collect();
            lines.push(format!("{keyword} {}({})", declared.name, members.join(", ")));
        }
        for declared in self.structs.iter().filter(|declared| declared.as_standard().is_none()) {
            lines.push(format!("struct {}({})", declared.name, list_fields(&declared.fields)));
        }
        for class in &self.classes {
            lines.push(match class.ty.kind {
                ObjectKind::Class { base: Some(base) } => format!("class {}: {}", class.ty.name, base.name),
                _ => format!("class {}", class.ty.name),
            });
        }
    }

    fn fits_version_1(&self) -> bool {
        let is_old_type = |ty: &Type| matches!(ty, Type::Enum(_)) || Type::BUILT_IN.contains(ty);
        let is_old_function = |function: &Arc<HostFunction>| {
            let mut types = function.params.iter().map(|param| &param.ty).chain(&function.results);
            function.overloads.is_empty() && types.all(is_old_type)
        };
        let is_old_field = |field: &Field| field.layout.scalar().is_some_and(|ty| ty != FieldType::Entity32);
        let is_old_component = |component: &Arc<Component>| {
            component.lister.is_none()
                && component.fields.iter().all(is_old_field)
                && component.properties.iter().all(|property| is_old_type(&property.ty))
                && component.methods.iter().all(is_old_function)
        };
        self.structs.is_empty()
            && self.classes.is_empty()
            && self.properties.is_empty()
            && self.events.is_empty()
            && self.attributes.is_empty()
            && self.enums.iter().all(|declared| !declared.is_flags)
            && self.components.iter().all(is_old_component)
            && self.functions.iter().all(is_old_function)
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
            "listable" => self.set_lister(rest, Lister::UNBOUND),
            "event" => self.bind_event(rest),
            "attribute" => self.bind_attribute(rest),
            "enum" | "flags" => {
                let (name, members) =
                    DeclarationParser::unbounded(rest, self, |parser| named_list(parser, enum_member))?;
                self.bind_enum(&name, members, keyword == "flags")
            }
            "component" | "struct" => {
                let (name, mut fields) =
                    DeclarationParser::unbounded(rest, self, |parser| named_list(parser, field))?;
                let size = lay_out(&mut fields);
                if keyword == "struct" {
                    self.bind_struct(&name, fields, size).map(drop)
                } else {
                    self.bind_component(&name, fields, Locator::UNBOUND)
                }
            }
            "class" => match rest.split_once(':') {
                Some((name, base)) => self.bind_class(name, Some(base.trim())).map(drop),
                None => self.bind_class(rest, None).map(drop),
            },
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

fn list_fields(fields: &[Field]) -> String {
    Vec::from_iter(fields.iter().map(|field| format!("{} {}", field.layout, field.name))).join(", ")
}

fn write_component(component: &Component, lines: &mut Vec<String>) {
    let name = &component.name;
    lines.push(format!("component {name}({})", list_fields(&component.fields)));
    if component.lister.is_some() {
        lines.push(format!("listable {name}"));
    }
    for field in component.fields.iter().filter(|field| field.read_only) {
        lines.push(format!("read_only {name}.{}", field.name));
    }
    write_members(name, &component.properties, &component.methods, lines);
}

fn write_members(
    owner: &str,
    properties: &[Property],
    methods: &[Arc<HostFunction>],
    lines: &mut Vec<String>,
) {
    for property in properties {
        lines.push(format!("{} {owner}.{}: {}", keyword_of(property), property.name, property.ty));
    }
    write_functions(methods, lines);
}

fn keyword_of(property: &Property) -> &'static str {
    if property.set.is_some() { "property" } else { "getter" }
}

fn write_functions(functions: &[Arc<HostFunction>], lines: &mut Vec<String>) {
    for function in functions {
        lines.push(format!("function {function}"));
        lines.extend(function.overloads.iter().map(|overload| format!("function overload {overload}")));
    }
}

fn check_heading(heading: &str) -> Result<()> {
    let version = heading.strip_prefix(HEADING).and_then(|version| version.trim().parse::<u32>().ok());
    let cause = match version {
        Some(1..=NEWEST_VERSION) => return Ok(()),
        Some(version) => {
            format!("the file has version {version}, but this Plait reads up to {NEWEST_VERSION}")
        }
        None => format!("not a declaration file: it must begin with \"{HEADING} {NEWEST_VERSION}\""),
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
    let layout = parser.layout()?;
    let name = parser.name()?.to_owned();
    Ok(Field { name, layout, offset: 0, read_only: false })
}
