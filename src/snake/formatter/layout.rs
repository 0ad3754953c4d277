//! Deciding where lines end.
//!
//! The text is a row of pieces with gaps between them. Each gap belongs to a *group*, which is a stretch of that row. A
//! line that begins at a gap is indented as the line on which its group began, or by one level more. A group is *broken*
//! if it does not fit on its line, and outer groups are decided first.

use unicode_width::UnicodeWidthStr;

/// In columns, of which a Chinese character takes two.
const LINE_WIDTH: usize = 110;
const INDENT: &str = "    ";

pub type GroupId = usize;

pub enum Piece<'a> {
    Code(&'a str),
    Comment(&'a str),
    /// A `//` comment after code. It may go past the line's width. `is_padded` says that several blanks came before it.
    Remark {
        text: &'a str,
        is_padded: bool,
    },
    Gap(Gap),
    Begin(GroupId),
    End(GroupId),
    /// The group counts as fitting if it does so up to here, since what follows can be broken by itself.
    FitsUpTo(GroupId),
}

#[derive(Clone, Copy)]
pub struct Gap {
    pub group: GroupId,
    pub line_end: LineEnd,
    /// For when the line goes on.
    pub has_space: bool,
    /// These two are for when it ends.
    pub is_indented: bool,
    pub has_empty_line: bool,
}

/// When a gap ends its line.
#[derive(Clone, Copy, PartialEq)]
pub enum LineEnd {
    Never,
    /// If its group is broken.
    WithGroup,
    /// If what comes before its group's next gap would not fit.
    IfNeeded,
    Always,
}

#[derive(Clone, Copy, Default)]
pub struct Group {
    /// Whether it is broken by any line end inside it. If not, only its first line has to fit.
    pub is_strict: bool,
    /// A group without which it is never broken.
    pub leader: Option<GroupId>,
    /// Whether it gets an empty line on either side if it has several lines.
    pub stands_apart: bool,
    /// `None` leaves it to be decided.
    pub is_broken: Option<bool>,
}

#[derive(Default)]
struct Line<'a> {
    level: usize,
    text: String,
    has_code: bool,
    follows_empty_line: bool,
    remark: Option<&'a str>,
    has_padded_remark: bool,
}

impl Line<'_> {
    /// Where it ends. A long string or a comment may have line ends of its own.
    fn width(&self) -> usize {
        match self.text.rsplit_once('\n') {
            Some((_, last)) => last.width(),
            None => self.level * INDENT.len() + self.text.width(),
        }
    }
}

pub fn lay_out(pieces: &[Piece], groups: Vec<Group>) -> String {
    let first_lines = vec![0; groups.len()];
    let lines = vec![Line::default()];
    let mut layout = Layout { pieces, groups, first_lines, lines, column: 0, tall_groups: Vec::new() };
    for index in 0..pieces.len() {
        layout.place(index);
    }
    layout.set_tall_groups_apart();
    join(&layout.lines)
}

struct Layout<'p, 'a> {
    pieces: &'p [Piece<'a>],
    groups: Vec<Group>,
    /// For each group that has begun, the index of its first line.
    first_lines: Vec<usize>,
    lines: Vec<Line<'a>>,
    /// Where the last line ends.
    column: usize,
    /// The first and the last line of each group that must stand apart.
    tall_groups: Vec<(usize, usize)>,
}

impl<'a> Layout<'_, 'a> {
    fn place(&mut self, index: usize) {
        let last_line = self.lines.len() - 1;
        match self.pieces[index] {
            Piece::Code(text) => {
                self.lines[last_line].has_code = true;
                self.append(text);
            }
            Piece::Comment(text) => self.append(text),
            Piece::Remark { text, is_padded } => {
                self.lines[last_line].remark = Some(text);
                self.lines[last_line].has_padded_remark = is_padded;
            }
            Piece::Gap(gap) => self.place_gap(gap, index),
            Piece::Begin(id) => {
                self.first_lines[id] = last_line;
                let Group { is_broken, leader, .. } = self.groups[id];
                let may_break = leader.is_none_or(|leader| self.groups[leader].is_broken == Some(true));
                self.groups[id].is_broken = is_broken.or_else(|| Some(may_break && !self.fits(index, id)));
            }
            Piece::End(id) if self.groups[id].stands_apart && self.first_lines[id] < last_line => {
                self.tall_groups.push((self.first_lines[id], last_line));
            }
            Piece::End(_) | Piece::FitsUpTo(_) => {}
        }
    }

    fn append(&mut self, text: &str) {
        self.column = match text.rsplit_once('\n') {
            Some((_, last)) => last.width(),
            None => self.column + text.width(),
        };
        self.lines.last_mut().expect("there is always a line").text.push_str(text);
    }

    fn place_gap(&mut self, gap: Gap, index: usize) {
        let ends_line =
            self.must_end_line(gap) || gap.line_end == LineEnd::IfNeeded && !self.fits(index, gap.group);
        if ends_line {
            let level = self.lines[self.first_lines[gap.group]].level + usize::from(gap.is_indented);
            self.lines.push(Line { level, follows_empty_line: gap.has_empty_line, ..Line::default() });
            self.column = level * INDENT.len();
        } else if gap.has_space {
            self.append(" ");
        }
    }

    fn must_end_line(&self, gap: Gap) -> bool {
        gap.line_end == LineEnd::Always
            || gap.line_end == LineEnd::WithGroup && self.groups[gap.group].is_broken == Some(true)
    }

    fn may_end_line(&self, gap: Gap) -> bool {
        match gap.line_end {
            LineEnd::Never => false,
            LineEnd::WithGroup => self.groups[gap.group].is_broken != Some(false),
            LineEnd::IfNeeded | LineEnd::Always => true,
        }
    }

    /// Whether the rest of the group fits on this line, with what must follow it there. If the piece at `start` is a gap,
    /// that is only up to the group's next one.
    fn fits(&self, start: usize, group: GroupId) -> bool {
        let is_one_part = matches!(self.pieces[start], Piece::Gap(_));
        let is_strict = self.groups[group].is_strict && !is_one_part;
        let mut column = self.column;
        let mut is_inside = true;
        for (offset, piece) in self.pieces[start..].iter().enumerate() {
            match *piece {
                Piece::Code(text) | Piece::Comment(text) => {
                    let first_line = text.split('\n').next().unwrap_or_default();
                    column += first_line.width();
                    if column > LINE_WIDTH {
                        return false;
                    }
                    if first_line.len() < text.len() {
                        return !(is_inside && is_strict);
                    }
                }
                Piece::Gap(gap) if self.must_end_line(gap) => return !(is_inside && is_strict),
                Piece::Gap(gap) => {
                    let is_next_part = is_one_part && offset > 0 && gap.group == group;
                    if (is_next_part || !is_inside) && self.may_end_line(gap) {
                        return true;
                    }
                    column += usize::from(gap.has_space);
                }
                Piece::End(id) if id == group => is_inside = false,
                Piece::FitsUpTo(id) if id == group => return true,
                _ => {}
            }
        }
        true
    }

    /// The comments just above a group go with it. A line that is less indented opens or closes what the group is in.
    fn set_tall_groups_apart(&mut self) {
        for &(first, last) in &self.tall_groups {
            let level = self.lines[first].level;
            let mut top = first;
            while top > 1 && !self.lines[top].follows_empty_line && !self.lines[top - 1].has_code {
                top -= 1;
            }
            self.lines[top].follows_empty_line |= self.lines[top - 1].level >= level;
            if let Some(next) = self.lines.get_mut(last + 1) {
                next.follows_empty_line |= next.level >= level;
            }
        }
    }
}

/// Remarks on successive lines are put in one column, if the author has padded any of them.
fn join(lines: &[Line]) -> String {
    let mut text = String::new();
    let is_same_run = |above: &Line, below: &Line| {
        above.remark.is_some() && below.remark.is_some() && !below.follows_empty_line
    };
    for run in lines.chunk_by(is_same_run) {
        let is_aligned = run.iter().any(|line| line.has_padded_remark);
        let column = if is_aligned { run.iter().map(Line::width).max().unwrap_or(0) } else { 0 };
        for line in run.iter().filter(|line| !line.text.is_empty()) {
            if line.follows_empty_line && !text.is_empty() {
                text.push('\n');
            }
            text += &INDENT.repeat(line.level);
            text += &line.text;
            if let Some(remark) = line.remark {
                text += &" ".repeat(1 + column.saturating_sub(line.width()));
                text += remark;
            }
            text.push('\n');
        }
    }
    text
}
