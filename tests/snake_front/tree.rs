//! The syntax tree: its spans, its comments, and what it keeps of broken code.

use bumpalo::Bump;
use plait::snake::syntax::ast::{
    CommentKind, Expression, ExpressionKind, Statement, StatementKind, SyntaxTree, TopLevelItemKind,
};
use plait::snake::syntax::{self, Diagnostics, MAX_NESTING};

fn parse<'a>(text: &'a str, arena: &'a Bump) -> SyntaxTree<'a> {
    syntax::parse(text, false, arena, &mut Diagnostics::new("t.snk", text))
}

/// The statements of the first function.
fn body_of<'a>(text: &'a str, arena: &'a Bump) -> &'a [Statement<'a>] {
    parse(text, arena).functions().next().unwrap().body
}

/// The expression of an expression statement, which may be broken.
fn expression_of<'a>(statement: &Statement<'a>) -> &'a Expression<'a> {
    match statement.kind {
        StatementKind::Error(Some(partial)) => expression_of(partial),
        StatementKind::Expressions([only]) => only,
        other => panic!("{other:?} is not an expression statement"),
    }
}

#[test]
fn statements_and_items_span_all_their_lines() {
    let arena = Bump::new();
    let text =
        "@entity\r\nvar 目标;\r\nfunc f(a) {\r\n\tif (a) {\r\n\t\ta--;\r\n\t}\r\n\treturn \"😀\";\r\n}";

    let items = parse(text, &arena).items;
    assert_eq!(items[0].span.text(text), "@entity\r\nvar 目标;");
    assert_eq!(items[1].span.text(text), &text[text.find("func").unwrap()..]);

    let statements: Vec<_> =
        body_of(text, &arena).iter().map(|statement| statement.span.text(text)).collect();
    assert_eq!(statements, ["if (a) {\r\n\t\ta--;\r\n\t}", "return \"😀\";"]);
}

#[test]
fn members_and_parentheses_have_spans() {
    let arena = Bump::new();
    let text = "func f() { (a + b)\n.生命; }";
    let member = expression_of(&body_of(text, &arena)[0]);
    let ExpressionKind::Member { base, name } = member.kind else { panic!("{member:?}") };

    assert_eq!(member.span.text(text), "(a + b)\n.生命");
    assert_eq!(name.span.text(text), "生命");
    assert_eq!(base.span.text(text), "a + b");
    assert_eq!(base.outer_span.text(text), "(a + b)");
}

#[test]
fn every_comment_is_kept() {
    let arena = Bump::new();
    let text = "#!/bin/plait\r\n// 蛇\r\nvar a /* one\ntwo */ = \"// text\"; // last\n/* open";

    let comments = parse(text, &arena).comments;
    let found: Vec<_> = comments.iter().map(|comment| (comment.kind, comment.span.text(text))).collect();
    let expected = [
        (CommentKind::Shebang, "#!/bin/plait"),
        (CommentKind::Line, "// 蛇"),
        (CommentKind::Block, "/* one\ntwo */"),
        (CommentKind::Line, "// last"),
        (CommentKind::Block, "/* open"),
    ];
    assert_eq!(found, expected);
}

#[test]
fn a_dot_with_no_name_leaves_a_member_to_complete() {
    for text in ["func f(p) { p. }", "func f(p) { p.; }", "func f(p) { p."] {
        let arena = Bump::new();
        let member = expression_of(&body_of(text, &arena)[0]);
        let ExpressionKind::Member { base, name } = member.kind else { panic!("{member:?}") };

        assert_eq!(base.span.text(text), "p");
        assert!(name.is_missing());
        assert_eq!(name.span.start as usize, text.find('.').unwrap() + 1);
    }
}

#[test]
fn an_unfinished_call_keeps_its_arguments() {
    let arena = Bump::new();
    let text = "func g() { f(a, ";
    let call = expression_of(&body_of(text, &arena)[0]);
    let ExpressionKind::Call { callee, arguments: [first, second] } = call.kind else { panic!("{call:?}") };

    assert_eq!(callee.span.text(text), "f");
    assert_eq!(first.span.text(text), "a");
    assert!(matches!(second.kind, ExpressionKind::Error(None)));
}

#[test]
fn a_broken_statement_covers_what_was_skipped_and_spares_its_neighbours() {
    let arena = Bump::new();
    let text = "func f(a) {\n a++;\n if (a +) { a--; }\n return a;\n}";
    let [before, broken, after] = body_of(text, &arena) else { panic!("there are not three statements") };

    assert!(matches!(before.kind, StatementKind::Expressions(_)));
    assert!(matches!(
        broken.kind,
        StatementKind::Error(Some(Statement { kind: StatementKind::If { .. }, .. }))
    ));
    assert_eq!(broken.span.text(text), "if (a +) { a--; }");
    assert!(matches!(after.kind, StatementKind::Return(Some(_))));
}

#[test]
fn a_broken_declaration_keeps_its_name_and_the_start_of_its_value() {
    let arena = Bump::new();
    let text = "var a = b * ) 2;";
    let TopLevelItemKind::Variables(variables) = parse(text, &arena).items[0].kind else {
        panic!("no variables")
    };
    let ExpressionKind::Error(Some(partial)) = variables.declarators[0].value.unwrap().kind else {
        panic!("no error")
    };

    assert_eq!(partial.span.text(text), "b *");
    assert_eq!(variables.skipped.unwrap().text(text), ") 2;");
}

#[test]
fn broken_items_become_error_items() {
    let arena = Bump::new();
    let text = "print(1);\nfunc f(a b) {}\nvar c;";
    let tree = parse(text, &arena);

    let items =
        tree.items.iter().map(|item| (item.span.text(text), matches!(item.kind, TopLevelItemKind::Error)));
    let expected = [("print(1);", true), ("func f(a", false), ("b) {}", true), ("var c;", false)];
    assert_eq!(items.collect::<Vec<_>>(), expected);
    assert!(!tree.functions().next().unwrap().has_all_parameters);
}

#[test]
fn the_rest_of_a_file_that_is_given_up_on_is_one_error_item() {
    let arena = Bump::new();
    let text = format!("var a; var b = {}", "(".repeat(2 * MAX_NESTING as usize));
    let tree = parse(&text, &arena);

    let last = tree.items.last().unwrap();
    assert!(!tree.is_complete && matches!(last.kind, TopLevelItemKind::Error));
    assert_eq!(last.span.end as usize, text.len());
    assert_eq!(tree.items[0].span.text(&text), "var a;");
}
