//! The members of values, and how those of classes belong together.

use super::{DeclarationId, EngineSymbol, Form, Model, Symbol, Ty};
use crate::ide::{Kind, library};
use plait::snake::bytecode::limits::MAX_CLASS_DEPTH;
use plait::snake::syntax::ast::MapKey;

const LANES: [&str; 4] = ["x", "y", "z", "w"];

impl<'a> Model<'a> {
    /// What may follow the dot after such a value. One may be hidden by an earlier one.
    pub fn members_of(&self, ty: &Ty<'a>) -> Vec<(&'a str, Symbol<'a>)> {
        let of_engine = EngineSymbol::members_of(self.api(), ty).into_iter();
        let mut found: Vec<_> = of_engine.map(|(name, member)| (name, Symbol::Engine(member))).collect();
        match *ty {
            Ty::Object(class) => {
                let members = self.lineage(class).flat_map(|class| self.children_of(class));
                found.extend(members.map(|member| self.with_name(member)));
            }
            Ty::Record(file, entries) => {
                for entry in entries {
                    if let Some(MapKey::String(key)) = entry.key.fixed() {
                        found.push((key, Symbol::Key(file, entry)));
                    }
                }
            }
            Ty::Library(class) => {
                found.extend(
                    library::methods_of(class).map(|method| (method.name(), Symbol::Library(method))),
                );
            }
            _ => {}
        }

        let lane_count = match ty.basic_name() {
            "vec2" => 2,
            "vec3" => 3,
            "vec4" | "quat" => 4,
            _ => 0,
        };
        found.extend(LANES[..lane_count].iter().map(|&lane| (lane, Symbol::Lane(lane))));
        let methods = library::builtin_methods_of(ty.basic_name()).into_iter();
        found.extend(methods.map(|(name, builtin)| (name, Symbol::Builtin(builtin))));
        found
    }

    pub fn member_named(&self, ty: &Ty<'a>, word: &str) -> Option<Symbol<'a>> {
        self.members_of(ty).into_iter().find(|(name, _)| *name == word).map(|(_, member)| member)
    }

    pub fn base_of(&self, class: DeclarationId) -> Option<DeclarationId> {
        let Form::Class(declaration) = self.declaration(class).form else { return None };
        let Symbol::Declared(base) = self.type_named(class.file, declaration.base?.text)? else {
            return None;
        };
        (self.declaration(base).kind == Kind::Class).then_some(base)
    }

    /// The class, and then those of its bases that can be found.
    pub fn lineage(&self, class: DeclarationId) -> impl Iterator<Item = DeclarationId> {
        std::iter::successors(Some(class), |&class| self.base_of(class)).take(MAX_CLASS_DEPTH)
    }

    pub fn is_class_member(&self, id: DeclarationId) -> bool {
        matches!(self.declaration(id).kind, Kind::Field | Kind::Method)
    }

    /// For a method, the first that it overrides, which stands for them all. Anything else stands for itself.
    pub fn original_of(&self, id: DeclarationId) -> DeclarationId {
        let Some(class) = self.parent_of(id).filter(|_| self.is_class_member(id)) else { return id };
        let name = self.declaration(id).name.text;
        let members = self.lineage(class).skip(1).flat_map(|class| self.children_of(class));
        members.filter(|&member| self.declaration(member).name.text == name).last().unwrap_or(id)
    }

    /// The fields and methods of this name, in all the project's classes.
    pub fn class_members_named(&self, name: &str) -> Vec<DeclarationId> {
        let declared = self.project.files_with(name).into_iter().flat_map(|file| self.declarations_in(file));
        declared.filter(|&id| self.is_class_member(id) && self.declaration(id).name.text == name).collect()
    }
}
