//! Resolves the names in expressions. A name may be read, called or assigned to, and each has its own rules.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::{BodyResolver, DefinitionKind, Meaning, NameUse};
use crate::snake::bytecode::limits::MAX_ARGUMENTS;
use crate::snake::bytecode::{Builtin, Initial};
use crate::snake::linker::{Export, ExternalFunction, HostConstantId, TopLevelKind, TopLevelName};
use crate::snake::names::root_of;
use crate::snake::syntax::ast::{Expression, ExpressionKind, Name};
use crate::snake::syntax::with_stack;

/// The most words of a dotted name that are tried as one of the engine's. It keeps a long chain of members linear.
const MAX_PATH_WORDS: usize = 8;

/// An expression that is only words with dots between them, such as `a` or `a.b.c`.
enum DottedName<'a> {
    /// It starts with a local or a top-level name, and any words after that are members, which are looked up at run
    /// time. Such a name has several words itself if it leads through a module or an enum. `name` is its last.
    Own { root: &'a Expression<'a>, name: Name<'a>, meaning: Meaning },
    /// The first word is not the script's, so the whole may be a name of the engine's, or a built-in.
    Outside(OutsideName<'a>),
}

pub(super) struct OutsideName<'a> {
    /// The words, with dots between them.
    pub text: Cow<'a, str>,
    pub node: &'a Expression<'a>,
    /// The first word.
    pub root: &'a Expression<'a>,
}

impl<'a> BodyResolver<'a, '_> {
    /// Resolves an expression that is evaluated.
    pub(super) fn value(&mut self, node: &'a Expression<'a>) {
        match self.dotted_name(node) {
            Some(DottedName::Own { root, name, meaning }) => self.read_own(root, name, meaning),
            Some(DottedName::Outside(outside)) => self.read_outside(&outside),
            None if let ExpressionKind::Function(function) = node.kind => {
                with_stack(|| self.function(function))
            }
            None if node.height == 1 => {}
            None => with_stack(|| self.compound(node)),
        }
    }

    fn compound(&mut self, node: &'a Expression<'a>) {
        match node.kind {
            // The code generator refuses this call without looking inside it.
            ExpressionKind::Call { arguments, .. } if arguments.len() > MAX_ARGUMENTS => {
                self.silently(|resolver| resolver.children(node));
            }
            ExpressionKind::Call { callee, arguments } => {
                self.callee(callee);
                for argument in arguments {
                    self.value(argument);
                }
            }
            ExpressionKind::Assign { target, value, .. } => {
                self.target(target);
                self.value(value);
            }
            ExpressionKind::Increment { target, .. } => self.target(target),
            ExpressionKind::Is(value, ty) => {
                self.value(value);
                self.written_type(Some(ty));
            }
            ExpressionKind::Error(_) => self.silently(|resolver| resolver.children(node)),
            _ => self.children(node),
        }
    }

    fn children(&mut self, node: &'a Expression<'a>) {
        for child in node.kind.children() {
            self.value(child);
        }
    }

    fn dotted_name(&mut self, node: &'a Expression<'a>) -> Option<DottedName<'a>> {
        if node.height as usize > MAX_PATH_WORDS {
            return None;
        }

        let mut root = node;
        while let ExpressionKind::Member { base, .. } = root.kind {
            root = base;
        }
        let ExpressionKind::Name(name) = root.kind else { return None };

        Some(match self.own_meaning(name.text) {
            Some(Meaning::TopLevel(first)) if first.atom().is_none() => {
                self.qualified_name(node, root, name, first)
            }
            Some(meaning) => DottedName::Own { root, name, meaning },
            None => DottedName::Outside(OutsideName { text: join_words(node), node, root }),
        })
    }

    /// Follows the words of `node` from its first, which is `root`, for as long as they name modules and enums.
    fn qualified_name(
        &mut self,
        node: &'a Expression<'a>,
        mut root: &'a Expression<'a>,
        mut name: Name<'a>,
        mut declared: TopLevelName,
    ) -> DottedName<'a> {
        let outer_parts = std::iter::successors(Some(node), |part| match part.kind {
            ExpressionKind::Member { base, .. } => Some(base),
            _ => None,
        });
        let mut parts: SmallVec<[_; MAX_PATH_WORDS]> = outer_parts.collect();
        parts.pop();

        while declared.atom().is_none()
            && let Some(longer) = parts.pop()
            && let ExpressionKind::Member { name: member, .. } = longer.kind
        {
            self.check_not_ambiguous(root, declared);
            self.resolution.uses.push(NameUse {
                span: root.span,
                meaning: Meaning::TopLevel(declared),
                is_assigned: false,
            });
            let Some(found) = self.linker.lookup(&join_words(longer), self.ignore_case) else {
                self.report_missing_member(longer, declared, &join_words(root), member);
                return DottedName::Own { root: longer, name: member, meaning: Meaning::Invalid };
            };
            (root, name, declared) = (longer, member, found);
        }
        DottedName::Own { root, name, meaning: Meaning::TopLevel(declared) }
    }

    fn check_not_ambiguous(&mut self, node: &Expression, declared: TopLevelName) {
        if let Some(problem) = self.linker.ambiguity_of(declared) {
            self.error(node, problem.to_owned());
        }
    }

    /// What one of the script's own names stands for.
    fn own_meaning(&self, name: &str) -> Option<Meaning> {
        if let Some(local) = self.locals.find(name) {
            return Some(Meaning::Local(local));
        }
        self.linker.lookup(name, self.ignore_case).map(Meaning::TopLevel)
    }

    fn read_own(&mut self, node: &'a Expression<'a>, name: Name<'a>, meaning: Meaning) {
        self.record_use(node, meaning, false);
        if matches!(meaning, Meaning::TopLevel(used) if used.kind == TopLevelKind::Module) {
            return self.reject(
                node,
                format!("`{0}` is a module; use one of its names, as in `{0}.name`", name.text),
            );
        }

        // Defaults that are literals are all set first, and then the computed ones in order.
        if let Some(current) = self.initializing
            && let Meaning::TopLevel(used) = meaning
            && used.kind == TopLevelKind::Global
            && used.index >= current
            && matches!(self.linker.program.globals[used.index as usize].initial, Initial::Computed(_))
        {
            self.error(node, format!("`{}` is used before it has its value; declare it earlier", name.text));
        }
    }

    fn read_outside(&mut self, name: &OutsideName<'a>) {
        let engine = self.linker.engine();
        if let Some(constant) = engine.constant(&name.text, self.ignore_case) {
            self.record_use(name.node, Meaning::HostConstant(constant), false);
        } else if let Some(function) = engine.function(&name.text, self.ignore_case) {
            self.function_as_value(name.node, function);
        } else if self.is_member_of_constant(&name.text) {
            self.children(name.node);
        } else if self.is_builtin_constant(&name.text) {
            self.record_use(name.node, Meaning::BuiltinConstant, false);
        } else {
            self.undeclared(name, false);
        }
    }

    fn is_builtin_constant(&self, name: &str) -> bool {
        Builtin::constant_named(name).is_some() && !self.linker.engine().has_root(name, self.ignore_case)
    }

    fn function_as_value(&mut self, node: &'a Expression<'a>, function: ExternalFunction) {
        self.record_use(node, Meaning::External(function), false);

        let signature = self.linker.engine().signature(function);
        if signature.parameters_as_value().is_none() {
            let advice = "so it cannot be a value; call it from a function of your own";
            self.reject(node, format!("`{}` has no fixed number of arguments, {advice}", signature.name));
        }
    }

    /// Whether the dotted name is one of the engine's constants followed by members, as `World.Gravity.y` is.
    fn is_member_of_constant(&self, path: &str) -> bool {
        self.constant_at_start(path).is_some()
    }

    /// The constant in such a name.
    fn constant_at_start(&self, path: &str) -> Option<HostConstantId> {
        let engine = self.linker.engine();
        path.match_indices('.').find_map(|(dot, _)| engine.constant(&path[..dot], self.ignore_case))
    }

    fn is_constant_or_its_member(&self, path: &str) -> bool {
        self.linker.engine().constant(path, self.ignore_case).is_some() || self.is_member_of_constant(path)
    }

    fn callee(&mut self, callee: &'a Expression<'a>) {
        if let ExpressionKind::Member { base, .. } = callee.kind
            && let ExpressionKind::Name(word @ Name { text: "super", .. }) = base.kind
            && self.class.is_some()
            && self.locals.find(word.text).is_none()
            && let Some(this) = self.locals.find("this")
        {
            return self.record_use(base, Meaning::Super(this), false);
        }

        match self.dotted_name(callee) {
            Some(DottedName::Own { root, name, meaning }) => return self.read_own(root, name, meaning),
            Some(DottedName::Outside(name)) => {
                if let Some(function) = self.linker.engine().function(&name.text, self.ignore_case) {
                    return self.record_use(callee, Meaning::External(function), false);
                }
                if !self.is_constant_or_its_member(&name.text)
                    && !self.is_builtin_constant(root_of(&name.text))
                {
                    return self.undeclared(&name, false);
                }
            }
            None => {}
        }

        match callee.kind {
            // It is a method of whatever comes before the dot.
            ExpressionKind::Member { base, .. } => self.value(base),
            _ => self.value(callee),
        }
    }

    /// Resolves what an assignment, `++` or `--` writes to.
    fn target(&mut self, target: &'a Expression<'a>) {
        let mut whole = target;
        while let ExpressionKind::Member { base, .. } | ExpressionKind::Element { base, .. } = whole.kind {
            whole = base;
        }
        if let ExpressionKind::Name(name) = whole.kind
            && let Some(local) = self.locals.find(name.text)
        {
            self.note_change(local);
        }

        match (self.dotted_name(target), target.kind) {
            (Some(DottedName::Outside(name)), _) => self.assign_outside(&name),
            (Some(DottedName::Own { root, name, meaning }), _) if std::ptr::eq(root, target) => {
                self.assign_own(target, name, meaning);
            }
            (Some(DottedName::Own { root, name, meaning }), _) => self.read_own(root, name, meaning),
            // The holder of a vector is written back, so it is a member too, and never a name of the engine's.
            (None, ExpressionKind::Member { base, name })
                if name.is_vector_part() && matches!(base.kind, ExpressionKind::Member { .. }) =>
            {
                self.children(base);
            }
            (_, ExpressionKind::Member { .. } | ExpressionKind::Element { .. }) => self.children(target),
            // The code generator refuses any other target without looking inside it.
            _ => self.silently(|resolver| resolver.value(target)),
        }
    }

    fn assign_own(&mut self, target: &'a Expression<'a>, name: Name<'a>, meaning: Meaning) {
        const CONSTANT: &str = "a constant (`const`)";
        self.record_use(target, meaning, true);

        let spelling = || dotted_text(target).unwrap_or(name.text.into());
        let is_type = |name: &str| self.linker.declared_type(name, self.ignore_case).is_some();
        let is_class = || is_type(&spelling());
        let is_enum_member = || spelling().rsplit_once('.').is_some_and(|(whole, _)| is_type(whole));
        let what = match meaning {
            Meaning::Local(id) if self.resolution.definition(id).kind == DefinitionKind::Constant => CONSTANT,
            Meaning::Local(id) if self.resolution.definition(id).kind == DefinitionKind::This => {
                "the method's object"
            }
            Meaning::TopLevel(top_level) => match top_level.kind {
                TopLevelKind::Function | TopLevelKind::ExternFunction if is_class() => "a class",
                TopLevelKind::Function | TopLevelKind::ExternFunction => "a function",
                TopLevelKind::Constant if is_enum_member() => "a member of an enum",
                TopLevelKind::Enum => "an enum",
                TopLevelKind::Module => "a module",
                TopLevelKind::ExternVariable => match self.linker.export_of(top_level.index) {
                    Some(Export::Variable { is_constant: true }) => CONSTANT,
                    _ => return,
                },
                TopLevelKind::Global if !self.linker.program.globals[top_level.index as usize].constant => {
                    return;
                }
                TopLevelKind::Global | TopLevelKind::Constant => CONSTANT,
            },
            _ => return,
        };
        self.reject(target, format!("`{}` is {what}, and cannot be assigned to", spelling()));
    }

    /// Of what is outside the script, only a static property and its parts can be assigned to.
    fn assign_outside(&mut self, name: &OutsideName<'a>) {
        const CONSTANT: &str = "a constant of the engine";

        let engine = self.linker.engine();
        let what = if let Some(constant) = engine.constant(&name.text, self.ignore_case) {
            self.record_use(name.node, Meaning::HostConstant(constant), true);
            if engine.can_be_set(constant) {
                return;
            }
            if engine.is_property(constant) { "a read-only property" } else { CONSTANT }
        } else if let Some(whole) = self.constant_at_start(&name.text) {
            if engine.is_property(whole) {
                return self.children(name.node);
            }
            self.silently(|resolver| resolver.children(name.node));
            CONSTANT
        } else if let Some(function) = engine.function(&name.text, self.ignore_case) {
            self.record_use(name.node, Meaning::External(function), true);
            match function {
                ExternalFunction::Builtin(_) | ExternalFunction::Unhidden(_) => "a built-in function",
                ExternalFunction::Host(_) => "a host function",
            }
        } else if self.is_builtin_constant(&name.text) {
            "a built-in constant"
        } else {
            return self.undeclared(name, true);
        };
        self.reject(name.node, format!("`{}` is {what}, and cannot be assigned to", name.text));
    }

    fn undeclared(&mut self, name: &OutsideName<'a>, is_assigned: bool) {
        self.record_use(name.node, Meaning::Invalid, is_assigned);
        if self.is_reporting() {
            self.report_undeclared(name);
        }
    }

    fn record_use(&mut self, node: &Expression, meaning: Meaning, is_assigned: bool) {
        match meaning {
            Meaning::Local(local) | Meaning::Super(local) => self.capture(local),
            Meaning::TopLevel(declared) => self.check_not_ambiguous(node, declared),
            _ => {}
        }
        self.resolution.uses.push(NameUse { span: node.span, meaning, is_assigned });
        self.set_meaning(node, meaning);
    }

    /// Reports a name that is declared but cannot be used as it is here, and keeps the code generator from using it.
    fn reject(&mut self, node: &Expression, message: String) {
        self.error(node, message);
        self.set_meaning(node, Meaning::Invalid);
    }

    fn set_meaning(&mut self, node: &Expression, meaning: Meaning) {
        if let ExpressionKind::Name(name) | ExpressionKind::Member { name, .. } = node.kind {
            self.resolution.set_meaning(name, meaning);
        }
    }
}

/// The text of an expression that is only words with dots between them.
pub fn dotted_text<'a>(node: &'a Expression<'a>) -> Option<Cow<'a, str>> {
    if node.height as usize > MAX_PATH_WORDS {
        return None;
    }
    let mut root = node;
    while let ExpressionKind::Member { base, .. } = root.kind {
        root = base;
    }
    matches!(root.kind, ExpressionKind::Name(_)).then(|| join_words(node))
}

/// The text of a dotted name, without any spaces, comments or parentheses that are in it.
fn join_words<'a>(mut node: &'a Expression<'a>) -> Cow<'a, str> {
    if let ExpressionKind::Name(only) = node.kind {
        return only.text.into();
    }

    let mut words = SmallVec::<[&str; MAX_PATH_WORDS]>::new();
    while let ExpressionKind::Member { base, name } = node.kind {
        words.push(name.text);
        node = base;
    }
    if let ExpressionKind::Name(first) = node.kind {
        words.push(first.text);
    }
    words.reverse();
    words.join(".").into()
}
