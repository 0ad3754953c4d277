//! Definition files for the Lua language server, from the engine's declarations.

use super::host::spelling;
use crate::runtime::{Api, Component, HostFunction, Type};
use std::collections::BTreeSet;
use std::fmt::Write;

/// File names and their text: Plait's own library, and the engine's.
pub fn stubs(api: &Api) -> Vec<(String, String)> {
    let mut writer = Writer {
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

struct Writer<'a> {
    api: &'a Api,
    text: String,
    tables: BTreeSet<String>,
}

fn path(name: &str) -> String {
    name.split('.').map(spelling).collect::<Vec<_>>().join(".")
}

fn type_name(ty: &Type) -> String {
    match ty {
        Type::Bool => "boolean",
        Type::Int => "integer",
        Type::Float => "number",
        Type::Entity => "plait.Entity",
        Type::Handle => "plait.Handle",
        Type::List => "any[]",
        Type::Map => "table",
        Type::Enum(declared) => return path(&declared.name),
        other => other.name(),
    }
    .to_owned()
}

impl Writer<'_> {
    fn line(&mut self, line: impl std::fmt::Display) {
        let _ = writeln!(self.text, "{line}");
    }

    /// The space keeps a line that starts with `@` or `[[` from being anything but text.
    fn doc(&mut self, name: &str, indent: &str) {
        for line in self.api.doc(name).split(['\n', '\r']).filter(|line| !line.is_empty()) {
            self.line(format_args!(
                "{indent}--- {}{line}",
                if line.trim_start().starts_with('@') { "\\" } else { "" }
            ));
        }
    }

    /// Declares the tables that a dotted name is in.
    fn open_tables(&mut self, name: &str) {
        for (dot, _) in name.match_indices('.') {
            let prefix = &name[..dot];
            if !BUILT_IN.contains(&prefix) && self.tables.insert(prefix.to_owned()) {
                self.line("");
                self.doc(prefix, "");
                self.line(format_args!("{} = {{}}", path(prefix)));
            }
        }
    }

    fn write_all(&mut self) {
        let api = self.api;
        for declared in &api.enums {
            self.open_tables(&declared.name);
            self.tables.insert(declared.name.clone());
            self.line("");
            self.doc(&declared.name, "");
            self.line(format_args!("---@enum {0}\n{0} = {{", path(&declared.name)));
            for (member, value) in &declared.members {
                self.doc(&format!("{}.{member}", declared.name), "  ");
                self.line(format_args!("  {} = {value},", spelling(member)));
            }
            self.line("}");
        }
        for constant in &api.constants {
            self.open_tables(&constant.name);
            self.line("");
            self.doc(&constant.name, "");
            let ty = type_name(&Type::of(&constant.value.value()));
            self.line(format_args!(
                "--- `{}`\n---@type {ty}\n{} = nil",
                constant.value,
                path(&constant.name)
            ));
        }
        for function in &api.functions {
            self.open_tables(&function.name);
            self.function(function, &path(&function.name));
        }
        api.components.iter().for_each(|component| self.component(component));
    }

    fn function(&mut self, function: &HostFunction, name: &str) {
        self.line("");
        self.doc(&function.name, "");
        let mut names = Vec::new();
        for (index, param) in function.params.iter().enumerate().skip(function.is_method().into()) {
            let is_rest = function.variadic && index + 1 == function.params.len();
            let name = if is_rest { "...".into() } else { spelling(&param.name) };
            let (mark, note) = param
                .default
                .as_ref()
                .map_or(("", String::new()), |value| ("?", format!(" # `{value}` if left out")));
            self.line(format_args!("---@param {name}{mark} {}{note}", type_name(&param.ty)));
            names.push(name);
        }
        function.results.iter().for_each(|ty| self.line(format_args!("---@return {}", type_name(ty))));
        self.line(format_args!("function {name}({}) end", names.join(", ")));
    }

    fn component(&mut self, component: &Component) {
        self.line("");
        self.doc(&component.name, "");
        self.line(format_args!("---@class {}: plait.Component", component.name));
        let fields =
            component.fields.iter().map(|field| (&field.name, field.ty.value_type(), field.read_only));
        let properties = component
            .properties
            .iter()
            .map(|property| (&property.name, property.ty.clone(), property.set.is_none()));
        for (name, ty, read_only) in fields.chain(properties) {
            self.doc(&format!("{}.{name}", component.name), "");
            let note = if read_only { " # read-only" } else { "" };
            self.line(format_args!("---@field {} {}{note}", spelling(name), type_name(&ty)));
        }
        // In a block, since a file may have only 200 locals.
        self.line("");
        self.line(format_args!("do\n---@class {}\nlocal component = {{}}", component.name));
        for method in &component.methods {
            self.function(method, &format!("component:{}", spelling(method.short_name())));
        }
        self.line("end");
    }
}
