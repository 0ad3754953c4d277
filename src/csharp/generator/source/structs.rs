//! Writes the members of the engine's structs, and the structs that stand for fixed arrays.

use super::spelling::identifier;
use super::{BindingsWriter, NO_BODY};
use crate::csharp::generator::classes::BindingClass;
use crate::csharp::generator::layouts::{ARRAYS_NAMESPACE, fixed_arrays, is_plain_field};
use crate::csharp::generator::types::CSharpType;
use crate::runtime::{Field, Layout, StructType};

const GENERIC: &str = "global::System.Collections.Generic";
const UNTYPED: &str = "global::System.Collections";

impl BindingsWriter<'_> {
    pub(super) fn struct_members(&mut self, class: &BindingClass, declared: &StructType) {
        for field in &declared.fields {
            let name = class.member_name(&field.name);
            let ty = CSharpType::of_part(&field.layout);
            self.doc(&format!("{}.{}", declared.name, field.name));
            if is_plain_field(&field.layout) {
                self.line(&format!("public {} {};", self.type_name(&ty), identifier(&name)));
            } else {
                self.property("public", &ty, &name, true);
            }
        }

        let parameter = |(position, field): (usize, &Field)| {
            let ty = self.type_name(&CSharpType::of_part(&field.layout));
            let default = if position > 0 { format!(" = default({ty})") } else { String::new() };
            format!("{ty} {}{default}", identifier(&field.name))
        };
        let parameters: Vec<_> = declared.fields.iter().enumerate().map(parameter).collect();
        self.line(&format!("public {}({}) {NO_BODY}", identifier(&declared.name), parameters.join(", ")));
        self.value_methods(&self.declared_name(&declared.name));
    }

    fn value_methods(&mut self, ty: &str) {
        for head in [
            &format!("public bool Equals({ty} other)"),
            "public override bool Equals(object other)",
            &format!("public static bool operator ==({ty} a, {ty} b)"),
            &format!("public static bool operator !=({ty} a, {ty} b)"),
            "public override int GetHashCode()",
            "public override string ToString()",
        ] {
            self.line(&format!("{head} {NO_BODY}"));
        }
    }

    pub(super) fn fixed_arrays(&mut self) {
        let arrays = fixed_arrays(self.api);
        if arrays.is_empty() {
            return;
        }
        self.separate();
        self.block(&format!("namespace {ARRAYS_NAMESPACE}"), |writer| {
            for (name, layout) in &arrays {
                writer.fixed_array(name, layout);
            }
        });
    }

    fn fixed_array(&mut self, name: &str, layout: &Layout) {
        let Layout::Array(element, _) = layout else { unreachable!("a fixed array is an array") };
        let item = self.type_name(&CSharpType::of_part(element));
        let head = format!(
            "public struct {name} : {GENERIC}.IReadOnlyList<{item}>, global::System.IEquatable<{name}>"
        );

        self.separate();
        self.block(&head, |writer| {
            for member in [
                format!("public {item} this[int index] {{ get {NO_BODY} set {NO_BODY} }}"),
                format!("public static implicit operator {name}({item}[] items) {NO_BODY}"),
                format!("public int Length {{ get {NO_BODY} }}"),
                format!("int {GENERIC}.IReadOnlyCollection<{item}>.Count {{ get {NO_BODY} }}"),
                format!("public global::Plait.ElementEnumerator<{name}, {item}> GetEnumerator() {NO_BODY}"),
                format!(
                    "{GENERIC}.IEnumerator<{item}> {GENERIC}.IEnumerable<{item}>.GetEnumerator() {NO_BODY}"
                ),
                format!("{UNTYPED}.IEnumerator {UNTYPED}.IEnumerable.GetEnumerator() {NO_BODY}"),
            ] {
                writer.line(&member);
            }
            writer.value_methods(name);
        });
    }
}
