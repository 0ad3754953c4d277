//! Resolves names: locals first, then the script's top level, the engine's declarations, and the built-ins.

use super::generator::{Generator, Node};
use crate::snake::assembly::{Code, Signature, Symbol};
use crate::snake::bytecode::{Atom, Builtin, Initial, Opcode, Position};
use crate::snake::syntax::ast::ExpressionKind;
use crate::snake::syntax::did_you_mean;

/// Parts of a dotted name that are tried as one of the engine's. It keeps a long chain of members linear.
const MAX_PATH_PARTS: usize = 8;

impl<'a> Generator<'a, '_, '_> {
    /// What one of the script's own names stands for.
    pub(super) fn own(&self, name: &str) -> Option<Atom> {
        let local = self.locals.find(name).map(|binding| binding.atom);
        local.or_else(|| self.linker.lookup(name, self.ignore_case).map(Atom::from))
    }

    /// `a.b.c` as text, if the script has no `a` of its own.
    pub(super) fn outside_path(&self, mut node: Node<'a>) -> Option<String> {
        if node.height as usize > MAX_PATH_PARTS {
            return None;
        }
        let mut parts = smallvec::SmallVec::<[&str; MAX_PATH_PARTS]>::new();
        while let ExpressionKind::Member(base, member) = node.kind {
            parts.insert(0, member);
            node = base;
        }
        let ExpressionKind::Name(root) = node.kind else { return None };
        parts.insert(0, root);
        self.own(root).is_none().then(|| parts.join("."))
    }

    /// Whether the path is one of the engine's constants followed by members: `World.Gravity.y`.
    pub(super) fn starts_with_constant(&self, path: &str) -> bool {
        let api = self.linker.api();
        path.match_indices('.').any(|(dot, _)| api.constant(&path[..dot], self.ignore_case).is_some())
    }

    pub(super) fn builtin(&self, callee: Node<'a>) -> Option<Builtin> {
        self.linker.api().function(&self.outside_path(callee)?, self.ignore_case)?.builtin
    }

    /// The value of a name, or of a dotted name that is not the script's; `None` for any other expression.
    pub(super) fn named_value(&mut self, node: Node<'a>) -> Option<Atom> {
        if let ExpressionKind::Name(name) = node.kind
            && let Some(atom) = self.own(name)
        {
            self.check_initialised(name, atom, node.position);
            return Some(atom);
        }
        let path = self.outside_path(node)?;
        if let Some(constant) = self.linker.host_constant(&path, self.ignore_case) {
            Some(constant)
        } else if let Some(signature) = self.linker.api().function(&path, self.ignore_case) {
            Some(self.wrapper(signature, node.position))
        } else if self.starts_with_constant(&path) {
            None
        } else {
            Some(self.undeclared(&path, node))
        }
    }

    fn check_initialised(&mut self, name: &str, atom: Atom, position: Position) {
        if let (Atom::Global(used), Some(current)) = (atom, self.initialising)
            && used >= current
            && matches!(self.linker.program.globals[used as usize].initial, Initial::Computed(_))
        {
            self.error(position, format!("`{name}` is used before it has its value; declare it earlier"));
        }
    }

    pub(super) fn undeclared(&mut self, path: &str, mut node: Node<'a>) -> Atom {
        if self.errors.is_full() {
            return Atom::RetVal;
        }
        let (api, root) = (self.linker.api(), path.split('.').next().unwrap_or(path));
        if api.has_root(root, self.ignore_case) {
            let hint = did_you_mean(path, api.names());
            return self.error(node.position, format!("the engine declares no `{path}`{hint}"));
        }
        while let ExpressionKind::Member(base, _) = node.kind {
            node = base;
        }
        let roots = api.names().filter_map(|name| name.split('.').next());
        let mut candidates = vec!["true", "false", "null", "self"];
        candidates.extend(self.locals.visible().chain(self.linker.names()).chain(roots));
        let hint = match root {
            _ if self.locals.has_gone(root) => "; its `var` is in a block that has ended".to_owned(),
            "nil" | "None" | "nullptr" | "undefined" => "; did you mean `null`?".to_owned(),
            "this" => "; did you mean `self`?".to_owned(),
            _ if root.starts_with(char::is_uppercase) => self.linker.host_hint(root, candidates),
            _ => did_you_mean(root, candidates),
        };
        self.error(node.position, format!("undeclared name `{root}`{hint}"))
    }

    /// Only the script's functions are values, so a host function or built-in used as one gets a function to call it.
    fn wrapper(&mut self, signature: Signature, position: Position) -> Atom {
        let parameters = *signature.counts.start();
        let parameters = match signature.builtin {
            Some(Builtin::Print) => 1,
            Some(Builtin::Min | Builtin::Max) => parameters,
            _ if parameters == *signature.counts.end() => parameters,
            _ => {
                let name = signature.name;
                let advice = "so it cannot be a value; call it from a function of your own";
                return self.error(position, format!("`{name}` has no fixed number of arguments, {advice}"));
            }
        };
        let name = format!("{}%value", signature.name.replace('.', "%"));
        if let Some(Symbol::Function { index, .. }) = self.linker.lookup(&name, false) {
            return Atom::Function(index);
        }
        let index = match self.linker.declare_function(&name, Some(parameters), (self.file, position), false)
        {
            Ok(index) => index,
            Err(problem) => return self.error(position, problem),
        };
        let mut code = Code::default();
        (0..parameters).for_each(|local| code.emit(Opcode::Push, &[Atom::Local(local).into()], position));
        code.emit(Opcode::CallHost, &[self.linker.import(signature.name, parameters)], position);
        let function = &mut self.linker.program.functions[index as usize];
        function.locals = (0..parameters).map(|local| format!("%{local}")).collect();
        function.code = code.finish(position);
        Atom::Function(index)
    }
}
