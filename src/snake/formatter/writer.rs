//! Takes the tokens in order, with the gaps that the style asks for between them, and puts the comments in.

use super::layout::{Gap, Group, GroupId, LineEnd, Piece, lay_out};
use super::tokens::{SourceComment, SourceToken};
use crate::snake::syntax::{Span, TokenKind};
use foldhash::HashMap;

/// The group that the whole file is.
pub const FILE: GroupId = 0;

/// What the style wants before the next token.
#[derive(Clone, Copy)]
pub struct Separator {
    gap: Gap,
    place: Place,
    /// A group that takes the comments here which the source indents by more than this.
    comment_claim: Option<(GroupId, usize)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// Inside a statement, or just after an opening bracket.
    Within,
    /// Between two statements or two items of a list, where an empty line is kept.
    Between,
    BeforeClosing,
}

impl Separator {
    /// A space, or a new line that is indented.
    pub fn new(group: GroupId, line_end: LineEnd) -> Separator {
        let gap = Gap { group, line_end, has_space: true, is_indented: true, has_empty_line: false };
        Separator { gap, place: Place::Within, comment_claim: None }
    }

    pub fn spaced(mut self, has_space: bool) -> Separator {
        self.gap.has_space = has_space;
        self
    }

    pub fn unindented(mut self) -> Separator {
        self.gap.is_indented = false;
        self
    }

    pub fn between_items(self) -> Separator {
        Separator { place: Place::Between, ..self }
    }

    pub fn before_closing(self) -> Separator {
        Separator { place: Place::BeforeClosing, ..self.unindented() }
    }

    pub fn with_comment_claim(self, comment_claim: Option<(GroupId, usize)>) -> Separator {
        Separator { comment_claim, ..self }
    }
}

pub struct Writer<'a> {
    pub tokens: Vec<SourceToken<'a>>,
    /// The index of the next token.
    pub position: usize,
    pub groups: Vec<Group>,
    /// The groups that have to fit only up to a token, by its index.
    pub fit_limits: HashMap<usize, GroupId>,
    pieces: Vec<Piece<'a>>,
    /// The groups that have not ended, outermost first. The last `unwritten_groups` begin with the next token.
    open_groups: Vec<GroupId>,
    unwritten_groups: usize,
    separator: Option<Separator>,
    previous_text: &'a str,
}

impl<'a> Writer<'a> {
    pub fn new(tokens: Vec<SourceToken<'a>>) -> Writer<'a> {
        Writer {
            tokens,
            position: 0,
            groups: vec![Group::default()],
            fit_limits: HashMap::default(),
            pieces: Vec::new(),
            open_groups: vec![FILE],
            unwritten_groups: 0,
            separator: None,
            previous_text: "",
        }
    }

    pub fn finish(self) -> String {
        lay_out(&self.pieces, self.groups)
    }

    pub fn next(&self) -> &SourceToken<'a> {
        &self.tokens[self.position]
    }

    pub fn at(&self, kind: TokenKind) -> bool {
        self.next().kind == kind
    }

    /// The index of the first token that starts at this offset or later.
    pub fn index_at(&self, offset: u32) -> usize {
        self.tokens.partition_point(|token| token.span.start < offset)
    }

    /// Whether the source ends a line before or after an operator or a comma. One that a comment needs stays where it is.
    pub fn is_line_end_beside(&self, index: usize) -> bool {
        let after = &self.tokens[index + 1];
        self.tokens[index].follows_line_end() || after.follows_line_end() && after.comments.is_empty()
    }

    /// `Always` if the source ends a line before the next token.
    pub fn kept_or(&self, otherwise: LineEnd) -> LineEnd {
        if self.next().follows_line_end() { LineEnd::Always } else { otherwise }
    }

    /// Writes a group, which begins with the next token.
    pub fn group(&mut self, group: Group, write: impl FnOnce(&mut Self, GroupId)) {
        let id = self.groups.len();
        self.groups.push(group);
        self.open_groups.push(id);
        self.unwritten_groups += 1;
        write(self, id);
        self.open_groups.pop();
        self.pieces.push(Piece::End(id));
    }

    pub fn break_group_if(&mut self, group: GroupId, must_break: bool) {
        if must_break {
            self.groups[group].is_broken = Some(true);
        }
    }

    pub fn separate(&mut self, separator: Separator) {
        self.separator = Some(separator);
    }

    /// The line goes on unless a comment ends it.
    fn joiner(&self) -> Separator {
        let group = self.open_groups[self.open_groups.len() - 1 - self.unwritten_groups];
        Separator::new(group, LineEnd::Never)
    }

    pub fn space(&mut self) {
        self.separate(self.joiner());
    }

    /// The next token, with a space on either side.
    pub fn spaced_token(&mut self) {
        self.space();
        self.token();
        self.space();
    }

    /// All the tokens up to this offset, with no spaces.
    pub fn tokens_until(&mut self, end: u32) {
        while self.next().span.start < end {
            self.token();
        }
    }

    pub fn token(&mut self) {
        self.write(self.next().text);
        self.pieces.extend(self.fit_limits.remove(&self.position).map(Piece::FitsUpTo));
        self.position += 1;
    }

    /// The `>` that closes a type, which may be only the start of the next token.
    pub fn angle_bracket(&mut self) {
        let (bracket, rest) = self.next().text.split_at(1);
        if rest.is_empty() {
            return self.token();
        }
        self.write(bracket);
        let token = &mut self.tokens[self.position];
        token.text = rest;
        token.span = Span { start: token.span.start + 1, ..token.span };
        token.comments.clear();
        token.blanks = Default::default();
    }

    fn write(&mut self, text: &'a str) {
        let mut separator = self.separator.take().unwrap_or_else(|| self.joiner().spaced(false));
        separator.gap.has_space |= self.would_fuse();
        match (self.next().comments.is_empty(), self.next().follows_line_end()) {
            (true, _) => {
                let has_empty_line = separator.place == Place::Between && self.next().blanks.line_ends > 1;
                self.pieces.push(Piece::Gap(Gap { has_empty_line, ..separator.gap }));
            }
            (false, false) => self.write_comments_in_line(separator.gap),
            (false, true) => self.write_comments_on_lines(separator),
        }

        let unwritten = &self.open_groups[self.open_groups.len() - self.unwritten_groups..];
        self.pieces.extend(unwritten.iter().copied().map(Piece::Begin));
        self.unwritten_groups = 0;
        self.pieces.push(Piece::Code(text));
        self.previous_text = text;
    }

    /// Whether the next token needs its space to stay a token, as in `- -x` and `1 .abs()`.
    fn would_fuse(&self) -> bool {
        let is_number =
            |text: &str| text.trim_start_matches('.').starts_with(|first: char| first.is_ascii_digit());
        let (previous, next) = (self.previous_text, self.next().text);
        let is_risk = match previous {
            "+" | "-" => next.starts_with(previous),
            "." => is_number(next),
            _ => is_number(previous) && next == ".",
        };
        is_risk && self.next().blanks.bytes > 0
    }

    fn push_space(&mut self, has_space: bool) {
        self.pieces.push(Piece::Gap(self.joiner().spaced(has_space).gap));
    }

    /// They stay with the token that follows, unless that only ends something.
    fn write_comments_in_line(&mut self, gap: Gap) {
        let texts: Vec<_> = self.next().comments.iter().map(|comment| comment.text).collect();
        let follows_bracket = matches!(self.previous_text, "(" | "（" | "[");
        if self.next().is_closing() || self.at(TokenKind::Comma) || self.at(TokenKind::Semicolon) {
            for (index, text) in texts.into_iter().enumerate() {
                self.push_space(index > 0 || !follows_bracket);
                self.pieces.push(Piece::Comment(text));
            }
            return self.pieces.push(Piece::Gap(gap));
        }

        self.pieces.push(Piece::Gap(Gap { has_space: !follows_bracket, ..gap }));
        for text in texts {
            self.pieces.push(Piece::Comment(text));
            self.push_space(true);
        }
    }

    /// Each stays on the line of the code before it, or on a line of its own.
    fn write_comments_on_lines(&mut self, Separator { gap, place, comment_claim }: Separator) {
        self.break_group_if(gap.group, gap.line_end == LineEnd::WithGroup);
        let new_line = Gap { line_end: LineEnd::Always, ..gap };
        let is_closing = place == Place::BeforeClosing;
        let mut keeps_empty_line =
            place == Place::Between || is_closing && self.next().partner + 1 < self.position;

        for SourceComment { text, is_block, blanks } in self.next().comments.clone() {
            if blanks.line_ends > 0 {
                let claim = comment_claim.filter(|&(_, indent)| blanks.indent > indent);
                self.pieces.push(Piece::Gap(Gap {
                    group: claim.map_or(gap.group, |(group, _)| group),
                    is_indented: gap.is_indented || is_closing,
                    has_empty_line: keeps_empty_line && blanks.line_ends > 1,
                    ..new_line
                }));
                self.pieces.push(Piece::Comment(text));
                keeps_empty_line = true;
            } else if is_block {
                self.push_space(true);
                self.pieces.push(Piece::Comment(text));
            } else {
                self.pieces.push(Piece::Remark { text, is_padded: blanks.bytes > 1 });
            }
        }

        let line_ends = self.next().blanks.line_ends;
        if line_ends > 0 || is_closing {
            let has_empty_line = keeps_empty_line && line_ends > 1 && !is_closing;
            self.pieces.push(Piece::Gap(Gap { has_empty_line, ..new_line }));
        } else {
            self.push_space(true);
        }
    }
}
