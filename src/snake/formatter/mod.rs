//! `plait fmt`: lays out source in one style. It changes only the white space between tokens and comments.
//!
//! | | |
//! |---|---|
//! | `tokens` | the tokens, each with the comments and line ends before it |
//! | `items`, `statements`, `expressions`, `lists` | the style: they walk the tree, and say what may come between two tokens |
//! | `writer` | takes the tokens in order, and puts the comments in |
//! | `layout` | decides where lines end |
//!
//! Wherever the formatter may end a line, it keeps a line end that it finds. That leaves authors their say, and it is
//! why a second run changes nothing.

mod expressions;
mod items;
mod layout;
mod lists;
mod statements;
mod tokens;
mod writer;

use super::driver::Input;
use super::syntax::{Diagnostic, Diagnostics, parse};
use bumpalo::Bump;
use writer::Writer;

const BYTE_ORDER_MARK: char = '\u{feff}';
/// Some old editors end a file with this.
const END_OF_FILE_MARK: char = '\u{1a}';

/// Gives the text formatted, or else its syntax errors. `name` is what those call the file.
///
/// A byte order mark stays, and every line ends as the first one does.
pub fn format(name: &str, text: &str) -> Result<String, Vec<Diagnostic>> {
    let input = Input::text(name, text);
    input.check_size()?;
    if input.dialect().assembly {
        return Err(input.error("only Snake source can be formatted, and this is assembly".into()));
    }

    let unmarked = text.trim_start_matches(BYTE_ORDER_MARK);
    let (first_marks, rest) = text.split_at(text.len() - unmarked.len());
    let (code, last_marks) = rest.split_at(rest.trim_end_matches(END_OF_FILE_MARK).len());
    let plain = code.replace("\r\n", "\n").replace('\r', "\n");
    let formatted = format_plain(&input, &plain)?;
    Ok([first_marks, &formatted.replace('\n', first_line_end(code)), last_marks].concat())
}

fn first_line_end(text: &str) -> &'static str {
    match text.find(['\r', '\n']).map(|offset| &text.as_bytes()[offset..]) {
        Some([b'\r', b'\n', ..]) => "\r\n",
        Some([b'\r', ..]) => "\r",
        _ => "\n",
    }
}

fn format_plain(input: &Input, text: &str) -> Result<String, Vec<Diagnostic>> {
    let arena = Bump::new();
    let mut errors = Diagnostics::new(input.name, text);
    let tree = parse(text, input.dialect().ignore_case, &arena, &mut errors);
    if !errors.is_empty() {
        return Err(errors.into_sorted());
    }

    let mut writer = Writer::new(tokens::read(text, input.dialect(), tree.comments, &arena));
    writer.file(&tree);
    let formatted = writer.finish();
    // Editors format on saving, so a mistake here must not cost anyone their code.
    if !tokens::are_same(text, &formatted, input.dialect()) {
        return Err(
            input.error("the formatter would change this file's code, which is a bug in Plait".into())
        );
    }
    Ok(formatted)
}
