//! Seeded property tests of what holds for the tree and the resolution of any text, however broken.

use std::sync::LazyLock;

use bumpalo::Bump;
use plait::snake::driver::{Analysis, Scrutiny, analyze};
use plait::snake::resolver::{DefinitionKind, Meaning};
use plait::snake::syntax::ast::{
    Declarator, Expression, ExpressionKind, FunctionDeclaration, Statement, StatementKind, SyntaxTree,
    TopLevelItem, TopLevelItemKind, TypeNode, VariableList,
};
use plait::snake::syntax::{Diagnostics, Dialect, LineIndex, Span, TokenCursor, TokenKind};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::marked::findings;
use crate::properties::{mangle, seeded};
use crate::{all_scripts, engine};

static SOURCES: LazyLock<Vec<String>> = LazyLock::new(|| {
    all_scripts().into_iter().filter(|(name, _)| name.ends_with(".snk")).map(|(_, text)| text).collect()
});

/// Pieces of text to put together at random, with `|` between them.
const FRAGMENTS: &str = "func f(a) {|var |const |if (|else |for (|while (|do |switch (a) {|case |default:|return |\
    break;| in |host |@entity |a |生命 |Game.Add|1|\"😀\"|\"|\\|'|(|)|[|]|{|}|{k:|.|,|;|；|:|?|=|+|-|++|\n|\r\n|\t|//|/*|*/|\
    😀|\u{feff}|class A |class A : B {|enum E {|import \"m\"| as |try {|} catch (e) {|catch | is |this|super.|=>|func(|\
    ...|??|?.|: int|-> |array<|>|\"\\(|:.2f)|\"\"\"|1_0|var [|new |function|static |struct A {|foreach | of ";

/// The names that are keywords in some places, where they have no node.
const CONTEXTUAL_WORDS: [&str; 7] = ["atomic", "in", "is", "class", "enum", "try", "catch"];

/// A test program with some words overwritten and perhaps its end cut off, or a string of fragments.
fn broken_source() -> impl Strategy<Value = String> {
    let edits = prop::collection::vec(any::<[Index; 2]>(), 0..6);
    let mangled = (any::<Index>(), edits, any::<Option<Index>>()).prop_map(|(source, edits, cut)| {
        let source: &String = source.get(&SOURCES);
        let mut text = mangle(source, &edits);
        if let Some(cut) = cut {
            text.truncate(text.floor_char_boundary(cut.index(text.len())));
        }
        text
    });

    let fragment = select(FRAGMENTS.split('|').collect::<Vec<_>>());
    let jumbled = prop::collection::vec(fragment, 0..40).prop_map(|fragments| fragments.concat());
    prop_oneof![mangled, jumbled]
}

/// Walks a tree, checks that each span is inside its parent's, and notes where names and broken code are.
struct NestingCheck<'t> {
    text: &'t str,
    /// The spans of names, of nodes that hold names but do not list them, and of error nodes.
    name_holders: Vec<Span>,
}

impl NestingCheck<'_> {
    fn span(&self, span: Span, parent: Span) {
        assert!(span.start <= span.end && parent.contains(span), "{span:?} is not inside {parent:?}");
        assert!(
            self.text.get(span.start as usize..span.end as usize).is_some(),
            "{span:?} splits a character"
        );
    }

    fn name(&mut self, span: Span, parent: Span) {
        self.span(span, parent);
        self.name_holders.push(span);
    }

    fn item(&mut self, item: &TopLevelItem) {
        self.span(item.span, Span::new(0, self.text.len()));
        for annotation in item.annotations {
            self.name(annotation.span, item.span);
        }

        match item.kind {
            TopLevelItemKind::Variables(variables) => self.variables(variables, item.span),
            TopLevelItemKind::Function(function) => self.function(&function, item.span),
            TopLevelItemKind::Class(class) => {
                for name in class.base.iter().chain([&class.name]) {
                    self.name(name.span, item.span);
                }
                for fields in class.fields {
                    fields.annotations.iter().for_each(|annotation| self.name(annotation.span, item.span));
                    self.variables(fields.variables, item.span);
                }
                class.methods.iter().for_each(|method| self.function(method, item.span));
            }
            TopLevelItemKind::Enum(enumeration) => {
                self.name(enumeration.name.span, item.span);
                self.declarators(enumeration.members, item.span);
            }
            TopLevelItemKind::Host { .. }
            | TopLevelItemKind::Import(_)
            | TopLevelItemKind::Order(_)
            | TopLevelItemKind::Error => self.name_holders.push(item.span),
            TopLevelItemKind::Empty => {}
        }
    }

    fn function(&mut self, function: &FunctionDeclaration, parent: Span) {
        self.span(function.span, parent);
        self.name(function.name.span, function.span);
        for parameter in function.parameters {
            self.name(parameter.name.span, function.span);
            self.type_node(parameter.ty, function.span);
            self.expressions(parameter.default, function.span);
        }
        self.type_node(function.result, function.span);
        self.statements(function.body, function.span);
    }

    fn type_node(&mut self, node: Option<&TypeNode>, parent: Span) {
        let Some(node) = node else { return };
        self.span(node.span, parent);
        self.name(node.name.span, node.span);
        self.type_node(node.item, node.span);
    }

    fn declarators(&mut self, declarators: &[Declarator], parent: Span) {
        for declarator in declarators {
            self.span(declarator.span, parent);
            self.name(declarator.name.span, declarator.span);
            self.type_node(declarator.ty, declarator.span);
            self.expressions(declarator.value, declarator.span);
        }
    }

    fn variables(&mut self, variables: VariableList, parent: Span) {
        self.declarators(variables.declarators, parent);
        if let Some(skipped) = variables.skipped {
            self.name(skipped, parent);
        }
    }

    fn statements<'a>(&mut self, statements: impl IntoIterator<Item = &'a Statement<'a>>, parent: Span) {
        for statement in statements {
            self.span(statement.span, parent);
            self.span(statement.first_token, statement.span);
            self.statement_parts(statement);
        }
    }

    fn statement_parts(&mut self, &Statement { kind, span, .. }: &Statement) {
        match kind {
            StatementKind::Variables(variables) => self.variables(variables, span),
            StatementKind::Expressions(expressions) => self.expressions(expressions.iter().copied(), span),
            StatementKind::Block(body) | StatementKind::Atomic(body) => self.statements(body, span),
            StatementKind::If { branches, otherwise } => {
                self.expressions(branches.iter().map(|branch| branch.condition), span);
                self.statements(branches.iter().map(|branch| &branch.body).chain(otherwise), span);
            }
            StatementKind::Loop(parts) => {
                self.expressions(parts.condition, span);
                self.statements(parts.setup.iter().chain(&parts.update).chain([&parts.body]), span);
            }
            StatementKind::ForIn(parts) => {
                parts.key.iter().chain([&parts.item]).for_each(|name| self.name(name.span, span));
                self.type_node(parts.item_type, span);
                self.expressions([parts.collection], span);
                self.statements([&parts.body], span);
            }
            StatementKind::Unpack { names, value, .. } => {
                names.iter().for_each(|name| self.name(name.span, span));
                self.expressions([value], span);
            }
            StatementKind::Function(function) => self.function(function, span),
            StatementKind::Try(parts) => {
                parts.error.iter().for_each(|name| self.name(name.span, span));
                self.statements([&parts.body, &parts.handler], span);
            }
            StatementKind::Switch { subject, cases } => {
                self.expressions([subject], span);
                for case in cases {
                    self.span(case.span, span);
                    self.expressions(case.value, case.span);
                    self.statements(case.body, case.span);
                }
            }
            StatementKind::Return(value) => self.expressions(value, span),
            StatementKind::Error(partial) => {
                self.name_holders.push(span);
                self.statements(partial, span);
            }
            StatementKind::Break | StatementKind::Continue | StatementKind::Empty => {}
        }
    }

    fn expressions<'a>(&mut self, expressions: impl IntoIterator<Item = &'a Expression<'a>>, parent: Span) {
        for node in expressions {
            self.span(node.outer_span, parent);
            self.span(node.span, node.outer_span);
            self.span(node.focus, node.span);
            self.expressions(node.kind.children(), node.span);

            match node.kind {
                ExpressionKind::Name(name) | ExpressionKind::Member { name, .. } => {
                    self.name(name.span, node.span)
                }
                ExpressionKind::Map(entries) => {
                    for entry in entries {
                        self.name(entry.key_span, node.span);
                    }
                }
                ExpressionKind::Function(function) => self.function(function, node.span),
                ExpressionKind::Is(_, ty) => self.type_node(Some(ty), node.span),
                ExpressionKind::Error(_) => self.name_holders.push(node.span),
                _ => {}
            }
        }
    }
}

/// Checks the nesting, and that every token is in an item, and every name in a node of its own or in an error node.
fn check_tree(tree: &SyntaxTree, text: &str, has_errors: bool) {
    let mut check = NestingCheck { text, name_holders: Vec::new() };
    for item in tree.items {
        check.item(item);
        if has_errors && matches!(item.kind, TopLevelItemKind::Class(_) | TopLevelItemKind::Enum(_)) {
            check.name_holders.push(item.span);
        }
    }
    assert!(tree.items.is_sorted_by(|earlier, later| earlier.span.end <= later.span.start));

    let arena = Bump::new();
    let mut errors = Diagnostics::new("t.snk", text);
    let mut tokens =
        TokenCursor::new(text, Dialect { assembly: false, ignore_case: false }, &arena, &mut errors);
    let mut covered: Vec<Span> = tree.comments.iter().map(|comment| comment.span).collect();

    while !tokens.at(TokenKind::End) {
        let token = tokens.advance();
        covered.push(token.span);
        assert!(tree.items.iter().any(|item| item.span.contains(token.span)), "{token:?} is in no item");

        // A name that the parser took for a misspelt keyword starts an item, and has no node.
        let starts_item =
            tree.items.iter().any(|item| item.span.contains(token.span) && is_heading(item, token.span));
        // Nor has a word such as `static` before another, or the `function` of a closure.
        let is_corrected = has_errors && (starts_item || tokens.token.is_word() || token.text == "function");
        let acts_as_keyword = CONTEXTUAL_WORDS.contains(&token.text) || is_corrected;
        if token.kind == TokenKind::Name && !acts_as_keyword {
            assert!(
                check.name_holders.iter().any(|holder| holder.contains(token.span)),
                "{token:?} has no node"
            );
        }
    }

    if tree.is_complete && !tokens.is_abandoned() {
        check_only_blanks_are_left(text, covered);
    }
}

/// Whether the token comes before the first name that the item declares.
fn is_heading(item: &TopLevelItem, token: Span) -> bool {
    let first_name = match item.kind {
        TopLevelItemKind::Function(function) => Some(function.name),
        TopLevelItemKind::Variables(variables) => {
            variables.declarators.first().map(|declarator| declarator.name)
        }
        _ => None,
    };
    first_name.is_some_and(|name| token.end <= name.span.start)
}

/// Tokens and comments do not overlap, and together they hold everything that a formatter would have to keep.
fn check_only_blanks_are_left(text: &str, mut covered: Vec<Span>) {
    covered.push(Span::empty_at(text.len() as u32));
    covered.sort_by_key(|span| span.start);

    let mut end = 0;
    for span in covered {
        let gap = Span { start: end, end: span.start }.text(text);
        assert!(gap.trim_start_matches('\u{feff}').trim().is_empty(), "{gap:?} is lost");
        end = span.end;
    }
}

fn check_resolution(Analysis { resolution, .. }: &Analysis, text: &str) {
    for definition in &resolution.definitions {
        // The text does not declare `this`.
        assert!(
            definition.kind == DefinitionKind::This
                || definition.name.span.text(text) == definition.name.text
        );
        assert!(resolution.scopes[definition.scope.0 as usize].span.contains(definition.name.span));
    }

    for scope in &resolution.scopes {
        let parent = scope.parent.map_or(scope, |parent| &resolution.scopes[parent.0 as usize]);
        assert!(parent.span.contains(scope.span));
    }

    for name_use in &resolution.uses {
        let Some(definition) = resolution.definition_of(name_use.meaning) else { continue };
        let spelling = if let Meaning::Super(_) = name_use.meaning { "super" } else { definition.name.text };
        assert_eq!(name_use.span.text(text), spelling);

        let mut visible = resolution.visible_at(name_use.span.start);
        assert!(visible.any(|other| other.name.id == definition.name.id), "{name_use:?} is out of scope");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn spans_nest_and_cover_every_token(text in broken_source()) {
        let arena = Bump::new();
        let analysis = analyze("t.snk", &text, None, &arena).unwrap();
        check_tree(&analysis.tree, &text, !analysis.errors.is_empty());
    }

    #[test]
    fn each_use_spells_its_definition_and_lies_in_its_scope(text in broken_source()) {
        let arena = Bump::new();
        let engine = engine();
        check_resolution(&analyze("t.snk", &text, Some(&engine), &arena).unwrap(), &text);
    }

    #[test]
    fn a_thorough_check_refuses_all_that_a_load_does(text in broken_source()) {
        let [load, check] = [Scrutiny::Ordinary, Scrutiny::Thorough].map(|scrutiny| findings("t.snk", &text, scrutiny));
        prop_assert!(load.is_ok() || check.is_err());
    }

    #[test]
    fn the_line_index_agrees_with_counting(text in broken_source(), place: Index) {
        let offset = text.floor_char_boundary(place.index(text.len() + 1));
        let before = text[..offset].trim_start_matches('\u{feff}');
        let line = before.split('\n').count();
        let column = before.rsplit('\n').next().unwrap().chars().count() + 1;

        let underline = LineIndex::new(&text).underline(Span::empty_at(offset as u32));
        prop_assert_eq!((underline.line as usize, underline.column as usize), (line, column));
    }
}
