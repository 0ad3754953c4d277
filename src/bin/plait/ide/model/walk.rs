//! Walks a syntax tree once, to make its [`Outline`].

use super::outline::{Declaration, Form, Occurrence, Origin, Outline, Site, Store};
use crate::ide::Kind;
use plait::snake::syntax::ast::{
    AnnotationKind, AnnotationNode, ClassDeclaration, EntryKey, EnumDeclaration, Expression, ExpressionKind,
    FunctionDeclaration, MapKey, Name, NameId, Scalar, Statement, StatementKind, SyntaxTree, TopLevelItem,
    TopLevelItemKind, TypeNode, VariableList,
};
use plait::snake::syntax::{Span, with_stack};

pub fn outline_of<'a>(tree: &SyntaxTree<'a>, text: &'a str) -> Outline<'a> {
    let mut walk = Walk { outline: Outline::default(), text, function: None };
    for item in tree.items {
        walk.item(item);
    }
    walk.outline.occurrences.sort_by_key(|occurrence| occurrence.span.start);
    walk.outline
}

struct Walk<'a> {
    outline: Outline<'a>,
    text: &'a str,
    /// The innermost function, by the id of its name.
    function: Option<NameId>,
}

impl<'a> Walk<'a> {
    fn item(&mut self, item: &'a TopLevelItem<'a>) {
        match &item.kind {
            TopLevelItemKind::Variables(list) => self.variables(list, item.annotations, item.span, None),
            TopLevelItemKind::Function(function) => self.named_function(function, None),
            TopLevelItemKind::Class(class) => self.class(class, item.span),
            TopLevelItemKind::Enum(declaration) => self.enumeration(declaration, item.span),
            TopLevelItemKind::Import(import) => {
                self.note(import.path, import.path_span, Site::Import);
                if let Some(alias) = import.alias {
                    self.declare(Declaration::new(alias, Kind::Module, Form::Alias(import.path), item.span));
                }
            }
            TopLevelItemKind::Host { name, .. } => self.dotted_name(*name, Site::Host),
            TopLevelItemKind::Order(_) | TopLevelItemKind::Empty | TopLevelItemKind::Error => {}
        }
    }

    fn note(&mut self, text: &'a str, span: Span, site: Site<'a>) {
        let is_written_to = matches!(site, Site::Declaration(_));
        if !span.is_empty() {
            self.outline.occurrences.push(Occurrence { text, span, site, is_written_to });
        }
    }

    fn declare(&mut self, declaration: Declaration<'a>) -> usize {
        let declaration = Declaration { is_local: self.function.is_some(), ..declaration };
        let (name, index) = (declaration.name, self.outline.declarations.len());
        if let Some(parent) = declaration.parent {
            self.outline.declarations[parent].children.push(index);
        }
        if declaration.is_top_level() {
            self.outline.top_level.entry(name.text).or_insert(index);
        }
        if !matches!(declaration.form, Form::This(_)) {
            self.note(name.text, name.span, Site::Declaration(index));
        }
        self.outline.by_name_id.insert(name.id, index);
        self.outline.declarations.push(declaration);
        index
    }

    /// A variable that has no statement to itself.
    fn bind(&mut self, name: Name<'a>, kind: Kind, ty: Option<&'a TypeNode<'a>>, origin: Origin<'a>) {
        self.declare(Declaration::new(name, kind, Form::Variable(ty, origin), name.span));
        self.written_type(ty);
    }

    fn class(&mut self, class: &'a ClassDeclaration<'a>, span: Span) {
        let index = self.declare(Declaration::new(class.name, Kind::Class, Form::Class(class), span));
        if let Some(base) = class.base {
            self.dotted_name(base, Site::Type);
        }
        for list in class.fields {
            let (Some(first), Some(last)) =
                (list.variables.declarators.first(), list.variables.declarators.last())
            else {
                continue;
            };
            let start = list.annotations.first().map_or(first.span, |annotation| annotation.span);
            self.variables(&list.variables, list.annotations, start.through(last.span), Some(index));
        }
        for method in class.methods {
            self.named_function(method, Some(index));
        }
    }

    fn enumeration(&mut self, declaration: &EnumDeclaration<'a>, span: Span) {
        let parent = Some(self.declare(Declaration::new(declaration.name, Kind::Enum, Form::Enum, span)));
        for member in declaration.members {
            let form = Form::Variable(None, member.value.map_or(Origin::Unknown, Origin::Value));
            self.declare(Declaration {
                parent,
                ..Declaration::new(member.name, Kind::EnumMember, form, member.span)
            });
            self.optional(member.value);
        }
    }

    fn variables(
        &mut self,
        list: &VariableList<'a>,
        annotations: &'a [AnnotationNode<'a>],
        span: Span,
        parent: Option<usize>,
    ) {
        for annotation in annotations {
            self.annotation(annotation);
        }
        let kind = if parent.is_some() { Kind::Field } else { kind_of_variable(list.is_constant) };
        for declarator in list.declarators {
            let form = Form::Variable(declarator.ty, declarator.value.map_or(Origin::Unknown, Origin::Value));
            self.declare(Declaration {
                annotations,
                parent,
                ..Declaration::new(declarator.name, kind, form, span)
            });
            self.written_type(declarator.ty);
            self.optional(declarator.value);
        }
    }

    fn annotation(&mut self, annotation: &AnnotationNode<'a>) {
        if let AnnotationKind::Other { name, name_span, .. } = annotation.kind {
            self.note(name, name_span, Site::Annotation);
        }
    }

    fn named_function(&mut self, function: &'a FunctionDeclaration<'a>, class: Option<usize>) {
        let kind = if class.is_some() { Kind::Method } else { Kind::Function };
        let declaration = Declaration::new(function.name, kind, Form::Function(function), function.span);
        self.declare(Declaration { parent: class, ..declaration });
        self.function(function, class, None);
    }

    /// `call` is the one that has a closure as an argument.
    fn function(
        &mut self,
        function: &'a FunctionDeclaration<'a>,
        class: Option<usize>,
        mut call: Option<&'a Expression<'a>>,
    ) {
        let outer = self.function.replace(function.name.id);
        if let Some((this, class)) = function.this.zip(class) {
            self.declare(Declaration::new(this, Kind::Keyword, Form::This(class), this.span));
        }
        for parameter in function.parameters {
            let origin = match (call.take(), parameter.default) {
                _ if parameter.is_rest => Origin::Rest,
                (Some(call), _) => Origin::GivenBy(call),
                (None, default) => default.map_or(Origin::Unknown, Origin::Value),
            };
            self.bind(parameter.name, Kind::Parameter, parameter.ty, origin);
            self.optional(parameter.default);
        }
        self.written_type(function.result);
        self.statements(function.body);
        self.function = outer;
    }

    fn written_type(&mut self, written: Option<&'a TypeNode<'a>>) {
        for part in std::iter::successors(written, |part| part.item) {
            self.dotted_name(part.name, Site::Type);
        }
    }

    /// The tree has one span for all its words.
    fn dotted_name(&mut self, name: Name<'a>, site: fn(&'a str) -> Site<'a>) {
        let (mut end, mut path_length) = (name.span.start as usize, 0);
        for word in name.text.split('.') {
            let Some(gap) = self.text[end..name.span.end as usize].find(word) else { return };
            let start = end + gap;
            end = start + word.len();
            self.note(word, Span::new(start, end), site(&name.text[..path_length + word.len()]));
            path_length += word.len() + 1;
        }
    }

    fn statements(&mut self, statements: impl IntoIterator<Item = &'a Statement<'a>>) {
        for statement in statements {
            with_stack(|| self.statement(statement));
        }
    }

    fn statement(&mut self, statement: &'a Statement<'a>) {
        match statement.kind {
            StatementKind::Variables(list) => self.variables(&list, &[], statement.span, None),
            StatementKind::Unpack { is_constant, names, value } => {
                for &name in names {
                    self.bind(name, kind_of_variable(is_constant), None, Origin::ItemOf(value));
                }
                self.expression(value);
            }
            StatementKind::Function(function) => self.named_function(function, None),
            StatementKind::Expressions(expressions) => {
                for expression in expressions {
                    self.expression(expression);
                }
            }
            StatementKind::Block(body) | StatementKind::Atomic(body) => self.statements(body),
            StatementKind::If { branches, otherwise } => {
                for branch in branches {
                    self.expression(branch.condition);
                    self.statements([&branch.body]);
                }
                self.statements(otherwise);
            }
            StatementKind::Loop(parts) => {
                self.optional(parts.condition);
                self.statements(parts.setup.iter().chain(&parts.update).chain([&parts.body]));
            }
            StatementKind::ForIn(parts) => {
                let mut origin = Origin::ItemOf(parts.collection);
                if let Some(key) = parts.key {
                    self.bind(key, Kind::Variable, None, Origin::Unknown);
                    origin = Origin::ValueOf(parts.collection);
                }
                self.bind(parts.item, Kind::Variable, parts.item_type, origin);
                self.expression(parts.collection);
                self.statements([&parts.body]);
            }
            StatementKind::Try(parts) => {
                if let Some(error) = parts.error {
                    self.bind(error, Kind::Variable, None, Origin::Unknown);
                }
                self.statements([&parts.body, &parts.handler]);
            }
            StatementKind::Switch { subject, cases } => {
                self.expression(subject);
                for case in cases {
                    self.optional(case.value);
                    self.statements(case.body);
                }
            }
            StatementKind::Return(value) => {
                if let Some(function) = self.function {
                    self.outline.returns.entry(function).or_default().extend(value);
                }
                self.optional(value);
            }
            StatementKind::Error(partial) => self.statements(partial),
            StatementKind::Break | StatementKind::Continue | StatementKind::Empty => {}
        }
    }

    fn optional(&mut self, node: Option<&'a Expression<'a>>) {
        if let Some(node) = node {
            self.expression(node);
        }
    }

    fn expression(&mut self, node: &'a Expression<'a>) {
        match node.kind {
            ExpressionKind::Name(name) | ExpressionKind::Member { name, .. } => {
                self.note(name.text, name.span, Site::Expression(node));
            }
            ExpressionKind::Function(function) => with_stack(|| self.function(function, None, None)),
            ExpressionKind::Call { callee, arguments } => {
                return with_stack(|| self.call(node, callee, arguments));
            }
            ExpressionKind::Assign { operator, target, value } => {
                if operator.is_none() {
                    self.store(target, value, false);
                }
                self.target(target);
                return with_stack(|| self.expression(value));
            }
            ExpressionKind::Increment { target, .. } => return self.target(target),
            ExpressionKind::Is(_, ty) => self.written_type(Some(ty)),
            ExpressionKind::Element { base, index } => self.string(index, Site::Index(base)),
            ExpressionKind::Map(entries) => {
                for entry in entries {
                    if let EntryKey::Fixed(MapKey::String(key)) = entry.key {
                        self.note(key, entry.key_span, Site::Key(entry));
                    }
                }
            }
            _ => {}
        }
        for child in node.kind.children() {
            with_stack(|| self.expression(child));
        }
    }

    fn target(&mut self, target: &'a Expression<'a>) {
        let first = self.outline.occurrences.len();
        with_stack(|| self.expression(target));
        if let Some(occurrence) = self.outline.occurrences.get_mut(first) {
            occurrence.is_written_to =
                matches!(occurrence.site, Site::Expression(node) if std::ptr::eq(node, target));
        }
    }

    fn store(&mut self, target: &'a Expression<'a>, value: &'a Expression<'a>, is_push: bool) {
        if let ExpressionKind::Name(name) | ExpressionKind::Member { name, .. } = target.kind {
            self.outline.stores.entry(name.text).or_default().push(Store { target, value, is_push });
        }
    }

    fn string(&mut self, node: &Expression<'a>, site: Site<'a>) {
        if let ExpressionKind::Scalar(Scalar::String(text)) = node.kind {
            self.note(text, node.span, site);
        }
    }

    fn call(
        &mut self,
        call: &'a Expression<'a>,
        callee: &'a Expression<'a>,
        arguments: &'a [&'a Expression<'a>],
    ) {
        match (callee.kind, arguments) {
            (ExpressionKind::Member { base: array, name: Name { text: "push", .. } }, &[item])
            | (ExpressionKind::Name(Name { text: "push", .. }), &[array, item]) => {
                self.store(array, item, true)
            }
            _ => {}
        }
        self.expression(callee);

        for (index, argument) in arguments.iter().enumerate() {
            if let ExpressionKind::Name(function) = callee.kind
                && let Some(site) = Site::of_argument(function.text, index)
            {
                self.string(argument, site);
            }
            match argument.kind {
                ExpressionKind::Function(closure) => self.function(closure, None, Some(call)),
                _ => self.expression(argument),
            }
        }
    }
}

fn kind_of_variable(is_constant: bool) -> Kind {
    if is_constant { Kind::Constant } else { Kind::Variable }
}
