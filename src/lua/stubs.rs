//! Definition files for the Lua language server, from the engine's declarations.

use crate::lua::boundary::names::spelling;
use crate::runtime::{
    Api, Class, Component, DeclaredConstant, Enum, Field, HostFunction, ObjectKind, Param, Property,
    StructType, Type,
};
use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::Arc;

/// File names and their text: Plait's own library, and the engine's.
pub fn stubs(api: &Api) -> Vec<(String, String)> {
    let mut writer = StubWriter {
        api,
        text: "---@meta\n-- Made by `plait bindings`. Do not edit.\n".into(),
        tables: BTreeSet::new(),
    };
    writer.write_all();
    vec![
        ("plait.lua".into(), include_str!("../../bindings/lua/plait.lua").into()),
        ("engine.lua".into(), writer.text),
    ]
}

/// Tables that Lua or Plait has already, and that declarations add to.
const BUILT_IN: [&str; 11] =
    ["coroutine", "math", "os", "package", "plait", "quat", "string", "table", "vec2", "vec3", "vec4"];

struct StubWriter<'a> {
    api: &'a Api,
    text: String,
    /// The tables that have been declared so far.
    tables: BTreeSet<String>,
}

/// A dotted name as Lua code spells it.
fn spelled_path(name: &str) -> String {
    name.split('.').map(spelling).collect::<Vec<_>>().join(".")
}

fn type_name(ty: &Type) -> String {
    match ty {
        Type::Bool => "boolean",
        Type::Int | Type::Int32 => "integer",
        Type::Float | Type::Float32 => "number",
        Type::Entity => "plait.Entity",
        Type::Handle => "plait.Handle",
        Type::List => "any[]",
        Type::Map => "table",
        Type::Struct(declared) => &declared.name,
        // The language server takes a combination of an enum's members for an integer.
        Type::Enum(declared) if declared.is_flags => {
            return format!("{}|integer", spelled_path(&declared.name));
        }
        Type::Enum(declared) => return spelled_path(&declared.name),
        Type::ListOf(item) => return list_of(item),
        Type::Object(declared) if let ObjectKind::Buffer(element) = &declared.kind => {
            return list_of(&Type::of_layout(element));
        }
        Type::Optional(inner) => return format!("{}?", type_name(inner)),
        Type::Pending(result) => {
            return format!("plait.Pending<{}>", result.as_deref().map_or("nil".into(), type_name));
        }
        other => other.name(),
    }
    .to_owned()
}

fn read_only_note(is_read_only: bool) -> &'static str {
    if is_read_only { " # read-only" } else { "" }
}

fn list_of(item: &Type) -> String {
    let item = type_name(item);
    if item.contains(['|', '?']) { format!("({item})[]") } else { format!("{item}[]") }
}

/// The name that a parameter has in Lua, and whether it may be left out.
fn parameter(function: &HostFunction, index: usize) -> (String, &'static str) {
    let param = &function.params[index];
    let is_rest = function.variadic && index + 1 == function.params.len();
    (
        if is_rest { "...".into() } else { spelling(&param.name) },
        if param.default.is_some() { "?" } else { "" },
    )
}

/// As the type of a function.
fn signature(function: &HostFunction) -> String {
    let describe = |(index, param): (usize, &Param)| match function.prefix() {
        Some(owner) if index == 0 && function.is_method() => format!("self: {owner}"),
        _ => {
            let (name, mark) = parameter(function, index);
            format!("{name}{mark}: {}", type_name(&param.ty))
        }
    };
    let params = Vec::from_iter(function.params.iter().enumerate().map(describe)).join(", ");
    let results = Vec::from_iter(function.results.iter().map(type_name)).join(", ");
    if results.is_empty() { format!("fun({params})") } else { format!("fun({params}): {results}") }
}

impl StubWriter<'_> {
    fn line(&mut self, line: impl std::fmt::Display) {
        let _ = writeln!(self.text, "{line}");
    }

    /// The space keeps a line that starts with `@` or `[[` from being anything but text.
    fn doc(&mut self, name: &str, indent: &str) {
        for line in self.api.doc(name).split(['\n', '\r']).filter(|line| !line.is_empty()) {
            let escape = if line.trim_start().starts_with('@') { "\\" } else { "" };
            self.line(format_args!("{indent}--- {escape}{line}"));
        }
    }

    /// Declares the tables that a dotted name is in.
    fn open_tables(&mut self, name: &str) {
        for (dot, _) in name.match_indices('.') {
            let prefix = &name[..dot];
            if !BUILT_IN.contains(&prefix) && !self.tables.contains(prefix) {
                self.tables.insert(prefix.to_owned());
                self.line("");
                self.doc(prefix, "");
                self.line(format_args!("{} = {{}}", spelled_path(prefix)));
            }
        }
    }

    fn write_all(&mut self) {
        let api = self.api;
        for declared in &api.enums {
            self.enumeration(declared);
        }
        for declared in &api.structs {
            self.structure(declared);
        }
        for constant in &api.constants {
            self.constant(constant);
        }
        for function in &api.functions {
            self.open_tables(&function.name);
            self.function(function, &spelled_path(&function.name));
        }
        for property in &api.properties {
            self.static_property(property);
        }
        for event in &api.events {
            self.event(event);
        }
        for component in &api.components {
            self.component(component);
        }
        for class in &api.classes {
            self.class(class);
        }
        for attribute in &api.attributes {
            self.line(format_args!("\n-- A field may have the attribute @{attribute}"));
        }
    }

    fn enumeration(&mut self, declared: &Enum) {
        self.open_tables(&declared.name);
        self.tables.insert(declared.name.clone());
        self.line("");
        self.doc(&declared.name, "");
        self.line(format_args!("---@enum {0}\n{0} = {{", spelled_path(&declared.name)));
        for (member, value) in &declared.members {
            self.doc(&format!("{}.{member}", declared.name), "  ");
            self.line(format_args!("  {} = {value},", spelling(member)));
        }
        self.line("}");
    }

    fn constant(&mut self, constant: &DeclaredConstant) {
        self.open_tables(&constant.name);
        self.line("");
        self.doc(&constant.name, "");
        let ty = type_name(&Type::of(&constant.value.value()));
        self.line(format_args!(
            "--- `{}`\n---@type {ty}\n{} = nil",
            constant.value,
            spelled_path(&constant.name)
        ));
    }

    fn function(&mut self, function: &HostFunction, name: &str) {
        self.line("");
        self.doc(&function.name, "");

        // A method's first parameter is its component or object, which the colon passes.
        let skipped = usize::from(function.is_method());
        let mut names = Vec::new();
        for (index, param) in function.params.iter().enumerate().skip(skipped) {
            let (name, mark) = parameter(function, index);
            let note =
                param.default.as_ref().map(|value| format!(" # `{value}` if left out")).unwrap_or_default();
            self.line(format_args!("---@param {name}{mark} {}{note}", type_name(&param.ty)));
            names.push(name);
        }
        for ty in &function.results {
            self.line(format_args!("---@return {}", type_name(ty)));
        }
        for overload in &function.overloads {
            self.line(format_args!("---@overload {}", signature(overload)));
        }
        self.line(format_args!("function {name}({}) end", names.join(", ")));
    }

    fn static_property(&mut self, property: &Property) {
        self.open_tables(&property.name);
        self.line("");
        self.doc(&property.name, "");
        let note = read_only_note(property.set.is_none());
        self.line(format_args!(
            "---@type {}{note}\n{} = nil",
            type_name(&property.ty),
            spelled_path(&property.name)
        ));
    }

    fn event(&mut self, event: &HostFunction) {
        self.open_tables(&event.name);
        self.line("");
        self.doc(&event.name, "");
        self.line(format_args!("--- Its listeners are `{}`.\n---@type plait.Event", signature(event)));
        self.line(format_args!("{} = \"{}\"", spelled_path(&event.name), event.name));
    }

    fn members(&mut self, owner: &str, fields: &[Field], properties: &[Property]) {
        let fields =
            fields.iter().map(|field| (&field.name, Type::of_layout(&field.layout), field.read_only));
        let properties =
            properties.iter().map(|property| (&property.name, property.ty.clone(), property.set.is_none()));
        for (name, ty, read_only) in fields.chain(properties) {
            self.doc(&format!("{owner}.{name}"), "");
            self.line(format_args!(
                "---@field {} {}{}",
                spelling(name),
                type_name(&ty),
                read_only_note(read_only)
            ));
        }
    }

    fn methods(&mut self, owner: &str, receiver: &str, methods: &[Arc<HostFunction>]) {
        // In a block, since a file may have only 200 locals.
        self.line("");
        self.line(format_args!("do\n---@class {owner}\nlocal {receiver} = {{}}"));
        for method in methods {
            self.function(method, &format!("{receiver}:{}", spelling(method.short_name())));
        }
        self.line("end");
    }

    fn structure(&mut self, declared: &StructType) {
        let name = &declared.name;
        self.line("");
        self.doc(name, "");
        self.line(format_args!("---@class {name}"));
        self.members(name, &declared.fields, &[]);

        let parameter = |field: &Field| {
            format!("{}?: {}", spelling(&field.name), type_name(&Type::of_layout(&field.layout)))
        };
        let parameters = Vec::from_iter(declared.fields.iter().map(parameter)).join(", ");
        self.line(format_args!("---@overload fun({parameters}): {name}"));
        self.line(format_args!("---@overload fun(fields: {name}|table): {name}\n{} = {{}}", spelling(name)));
        self.tables.insert(name.clone());
    }

    fn component(&mut self, component: &Component) {
        self.line("");
        self.doc(&component.name, "");
        self.line(format_args!("---@class {}: plait.Component", component.name));
        self.members(&component.name, &component.fields, &component.properties);
        self.methods(&component.name, "component", &component.methods);
    }

    fn class(&mut self, class: &Class) {
        let name = &class.ty.name;
        let base = class.ty.lineage().nth(1).map_or("plait.Object", |base| &base.name);
        self.line("");
        self.doc(name, "");
        self.line(format_args!("---@class {name}: {base}"));
        self.members(name, &[], &class.properties);
        self.methods(name, "object", &class.methods);
    }
}
