//! The style of declarations.

use super::layout::{Group, GroupId, LineEnd};
use super::lists::ListStyle;
use super::writer::{FILE, Separator, Writer};
use crate::snake::syntax::ast::{
    AnnotationNode, ClassDeclaration, Declarator, Expression, ExpressionKind, FunctionDeclaration, Parameter,
    StatementKind, SyntaxTree, TopLevelItem, TopLevelItemKind, TypeNode, VariableList,
};
use crate::snake::syntax::{Keyword, TokenKind};

const FUNC: TokenKind = TokenKind::Keyword(Keyword::Func);
const VAR: TokenKind = TokenKind::Keyword(Keyword::Var);

/// For a function, a class or an enum.
const DEFINITION: Group = Group { is_strict: true, leader: None, stands_apart: true, is_broken: None };

impl Writer<'_> {
    pub fn file(&mut self, tree: &SyntaxTree) {
        let new_line = Separator::new(FILE, LineEnd::Always).unindented().between_items();
        for (index, item) in tree.items.iter().enumerate() {
            if index == 0 || !self.at(TokenKind::Semicolon) {
                self.separate(new_line);
            }
            self.item(item);
        }
        self.separate(new_line);
        self.token();
    }

    fn item(&mut self, item: &TopLevelItem) {
        match &item.kind {
            TopLevelItemKind::Variables(variables) => self.annotated_variables(item.annotations, variables),
            TopLevelItemKind::Function(function) => {
                self.group(DEFINITION, |this, group| this.function(function, group))
            }
            TopLevelItemKind::Class(class) => self.group(DEFINITION, |this, group| this.class(class, group)),
            TopLevelItemKind::Enum(declared) => self.group(DEFINITION, |this, _| {
                this.token();
                this.spaced_token();
                this.list(ListStyle::PaddedColumn, |this, index, _| {
                    this.declarator(&declared.members[index])
                });
            }),
            TopLevelItemKind::Import(import) => {
                self.token();
                self.space();
                self.token();
                if import.alias.is_some() {
                    self.spaced_token();
                }
            }
            TopLevelItemKind::Host { name, parameters } => {
                self.token();
                self.space();
                self.tokens_until(name.span.end);
                self.parameters(parameters);
            }
            TopLevelItemKind::Order(_) | TopLevelItemKind::Empty | TopLevelItemKind::Error => {}
        }
        self.tokens_until(item.span.end);
    }

    fn class(&mut self, class: &ClassDeclaration, group: GroupId) {
        self.token();
        self.space();
        self.token();
        if let Some(base) = class.base {
            self.spaced_token();
            self.tokens_until(base.span.end);
        }

        // The tree keeps the two kinds of member apart, and a lone `;` not at all.
        let (mut fields, mut methods) = (class.fields.iter(), class.methods.iter());
        self.space_before_brace(group);
        self.braces(group, |this| {
            if this.at(TokenKind::Semicolon) {
                this.token();
            } else if this.at_field()
                && let Some(field) = fields.next()
            {
                this.annotated_variables(field.annotations, &field.variables);
            } else {
                let method = methods.next().expect("the class has been parsed");
                this.group(DEFINITION, |this, group| this.function(method, group));
            }
        });
    }

    fn at_field(&self) -> bool {
        self.at(TokenKind::At) || self.at(VAR)
    }

    /// An annotation stays on the line of what follows it, or above.
    fn annotated_variables(&mut self, annotations: &[AnnotationNode], variables: &VariableList) {
        self.group(Group::default(), |this, group| {
            for annotation in annotations {
                this.token();
                this.token();
                if this.next().span.start < annotation.span.end {
                    this.list(ListStyle::Arguments, |this, _, _| this.literal());
                }
                this.separate(Separator::new(group, this.kept_or(LineEnd::IfNeeded)).unindented());
            }
            this.variables(variables);
        });
    }

    /// An annotation's argument, or a part of one. The tree has only its value.
    fn literal(&mut self) {
        while !self.at(TokenKind::Comma) && !self.next().is_closing() {
            if self.next().is_opening() {
                self.list(ListStyle::Arguments, |this, _, _| this.literal());
                continue;
            }
            let is_colon = self.at(TokenKind::Colon);
            self.token();
            if is_colon {
                self.space();
            }
        }
    }

    /// From the keyword to the `;`.
    pub fn variables(&mut self, variables: &VariableList) {
        self.group(Group::default(), |this, group| {
            for (index, declarator) in variables.declarators.iter().enumerate() {
                this.token();
                let line_end = if index == 0 { LineEnd::Never } else { this.kept_or(LineEnd::IfNeeded) };
                this.separate(Separator::new(group, line_end));
                this.declarator(declarator);
            }
            this.token();
        });
    }

    fn declarator(&mut self, declarator: &Declarator) {
        self.token();
        self.declared_type(declarator.ty);
        match declarator.value {
            Some(Expression { kind: ExpressionKind::Zeros { length }, .. }) => self.bracketed(length),
            Some(value) => self.assigned_value(value),
            None => {}
        }
    }

    /// A named function, a method, or either kind of function in an expression.
    pub fn function(&mut self, function: &FunctionDeclaration, group: GroupId) {
        let is_named = !function.name.text.is_empty();
        if self.at(FUNC) {
            self.token();
            if is_named {
                self.space();
            }
        }
        if is_named {
            self.token();
        }
        if self.at(TokenKind::OpenParen) {
            self.parameters(function.parameters);
        } else {
            self.token();
        }
        if let Some(result) = function.result {
            self.space();
            self.tokens_until(result.span.start);
            self.space();
            self.type_name(result);
        }

        if self.at(TokenKind::Arrow) {
            if self.tokens[self.position + 1].kind != TokenKind::OpenBrace
                && let StatementKind::Return(Some(value)) = function.body[0].kind
            {
                return self.assigned_value(value);
            }
            self.space();
            self.token();
        }
        self.space_before_brace(group);
        self.block(function.body, group);
    }

    fn parameters(&mut self, parameters: &[Parameter]) {
        self.list(ListStyle::Arguments, |this, index, _| {
            let parameter = &parameters[index];
            this.tokens_until(parameter.name.span.end);
            this.declared_type(parameter.ty);
            if let Some(default) = parameter.default {
                this.assigned_value(default);
            }
        });
    }

    /// The `: type` after a name, if there is one.
    pub fn declared_type(&mut self, ty: Option<&TypeNode>) {
        if let Some(ty) = ty {
            self.token();
            self.space();
            self.type_name(ty);
        }
    }

    pub fn type_name(&mut self, ty: &TypeNode) {
        self.tokens_until(ty.name.span.end);
        if let Some(item) = ty.item {
            self.token();
            self.type_name(item);
            self.angle_bracket();
        }
        if ty.is_nullable {
            self.token();
        }
    }
}
