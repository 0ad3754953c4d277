//! Definition files for the Lua language server, from the engine's declarations.

use crate::lua::boundary::names::spelling;
use crate::runtime::{Api, Component, DeclaredConstant, Enum, HostFunction, Type};
use std::collections::BTreeSet;
use std::fmt::Write;

/// LuaFile names and their text: Plait's own library, and the engine's.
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
        Type::Int => "integer",
        Type::Float => "number",
        Type::Entity => "plait.Entity",
        Type::Handle => "plait.Handle",
        Type::List => "any[]",
        Type::Map => "table",
        Type::Enum(declared) => return spelled_path(&declared.name),
        other => other.name(),
    }
    .to_owned()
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
        for constant in &api.constants {
            self.constant(constant);
        }
        for function in &api.functions {
            self.open_tables(&function.name);
            self.function(function, &spelled_path(&function.name));
        }
        for component in &api.components {
            self.component(component);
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

        // A method's first parameter is its component, which the colon passes.
        let skipped = usize::from(function.is_method());
        let mut names = Vec::new();
        for (index, param) in function.params.iter().enumerate().skip(skipped) {
            let is_rest = function.variadic && index + 1 == function.params.len();
            let name = if is_rest { "...".into() } else { spelling(&param.name) };
            let (mark, note) = match &param.default {
                Some(value) => ("?", format!(" # `{value}` if left out")),
                None => ("", String::new()),
            };
            self.line(format_args!("---@param {name}{mark} {}{note}", type_name(&param.ty)));
            names.push(name);
        }
        for ty in &function.results {
            self.line(format_args!("---@return {}", type_name(ty)));
        }
        self.line(format_args!("function {name}({}) end", names.join(", ")));
    }

    fn component(&mut self, component: &Component) {
        self.line("");
        self.doc(&component.name, "");
        self.line(format_args!("---@class {}: plait.Component", component.name));
        let fields = component
            .fields
            .iter()
            .map(|field| (&field.name, Type::of_layout(&field.layout), field.read_only));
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
