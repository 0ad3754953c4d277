//! Byte spans, and the lines and columns that they turn into.

use plait::snake::driver::{Diagnostic, Input, compile};
use plait::snake::syntax::{LineIndex, Span, Underline};

/// The line, column and length of the last occurrence of `part`.
fn place_of(part: &str, text: &str) -> (u32, u32, u32) {
    let start = text.rfind(part).unwrap();
    let Underline { line, column, length } =
        LineIndex::new(text).underline(Span::new(start, start + part.len()));
    (line, column, length)
}

fn only_error(file: &str, text: &str) -> Diagnostic {
    let mut errors = compile(&[Input::text(file, text)], None).unwrap_err();
    assert_eq!(errors.len(), 1, "{errors:?}");
    errors.remove(0)
}

#[test]
fn columns_count_characters() {
    assert_eq!(place_of("生命", "var 蛇 = 生命;"), (1, 9, 2));
    assert_eq!(place_of("x", "\"😀😀\" $ x"), (1, 8, 1));
    assert_eq!(place_of("x", "a\n\t\tx"), (2, 3, 1));
    assert_eq!(place_of("x", &format!("{}x", "蛇".repeat(1_000))), (1, 1_001, 1));
}

#[test]
fn only_a_line_feed_ends_a_line() {
    assert_eq!(place_of("x", "a\r\nb\r\n x"), (3, 2, 1));
    assert_eq!(place_of("x", "a\rx"), (1, 3, 1));
}

#[test]
fn a_byte_order_mark_takes_no_column() {
    assert_eq!(place_of("x", "\u{feff}x"), (1, 1, 1));
}

#[test]
fn an_underline_stays_on_its_first_line_and_is_never_empty() {
    assert_eq!(place_of("(蛇,\n b)", "f(蛇,\n b)"), (1, 2, 3));
    assert_eq!(place_of("", "蛇\n"), (2, 1, 1));
}

#[test]
fn an_error_carries_its_bytes() {
    let text = "func f() {\r\n\tprint(\"😀\", 生命值);\r\n}";
    let error = only_error("t.snk", text);
    assert_eq!(error.span.unwrap().text(text), "生命值");
    assert_eq!(error.underline, Underline { line: 2, column: 13, length: 3 });
}

#[test]
fn an_error_over_several_lines_spans_them_all_and_underlines_the_telling_part() {
    let text = "func f() { len(1,\n 2); }";
    let error = only_error("t.snk", text);
    assert_eq!(error.span.unwrap().text(text), "len(1,\n 2)");
    assert_eq!(error.underline, Underline { line: 1, column: 12, length: 3 });
}

#[test]
fn something_missing_has_an_empty_span_where_it_belongs() {
    let error = only_error("t.snk", "var 蛇\nvar b;");
    assert_eq!(error.span, Some(Span::empty_at("var 蛇".len() as u32)));
}

#[test]
fn errors_in_assembly_carry_their_bytes_too() {
    let text = "Func 蛇\n{\n    Jmp 终点 ; 注释\n}";
    assert_eq!(only_error("t.sasm", text).span.unwrap().text(text), "终点");
}
