//! Lists in brackets: arguments, parameters, arrays, maps and the members of enums.
//!
//! A list is on one line, or else its brackets have lines of their own. If the source ends lines between its items,
//! those rows are kept.

use super::layout::{Group, GroupId, LineEnd};
use super::writer::{Separator, Writer};
use crate::snake::syntax::TokenKind;

/// How a list is laid out when it is broken and has no rows yet.
#[derive(Clone, Copy, PartialEq)]
pub enum ListStyle {
    /// On one line if they fit, and else one to a line. One of them may have several lines and not break the list.
    Arguments,
    /// As many to a line as fit.
    Filled,
    /// One to a line.
    Column,
    /// The same, and on one line with a space inside each bracket.
    PaddedColumn,
}

impl Writer<'_> {
    /// From the opening bracket to the closing one. `write_item` takes the item's index and the list's group.
    pub fn list(&mut self, style: ListStyle, mut write_item: impl FnMut(&mut Self, usize, GroupId)) {
        let (open, close) = (self.position, self.next().partner);
        let is_empty = close == open + 1;
        let is_padded = style == ListStyle::PaddedColumn && !is_empty;
        let has_rows = self.commas_between_items().any(|comma| self.starts_row(comma));
        // A string is no shorter on a line of its own.
        let is_lone_string = close == open + 2
            && matches!(self.tokens[open + 1].kind, TokenKind::String(_) | TokenKind::StringStart(_));

        self.group(Group { is_strict: style != ListStyle::Arguments, ..Group::default() }, |this, list| {
            if is_empty || is_lone_string {
                this.groups[list].is_broken = Some(false);
            }
            this.token();
            if !is_empty {
                this.break_group_if(list, has_rows || this.next().follows_line_end());
                this.separate(Separator::new(list, LineEnd::WithGroup).spaced(is_padded));
                this.group(
                    Group { is_strict: true, leader: Some(list), ..Group::default() },
                    |this, items| {
                        let separator = match style {
                            _ if has_rows || style == ListStyle::Filled => {
                                Separator::new(list, LineEnd::IfNeeded)
                            }
                            ListStyle::Arguments => Separator::new(items, LineEnd::WithGroup).unindented(),
                            _ => Separator::new(list, LineEnd::WithGroup),
                        };
                        this.items_until(close, list, separator, &mut write_item);
                    },
                );
            }
            this.separate(Separator::new(list, LineEnd::WithGroup).spaced(is_padded).before_closing());
            this.token();
        });
    }

    fn items_until(
        &mut self,
        close: usize,
        list: GroupId,
        separator: Separator,
        write_item: &mut impl FnMut(&mut Self, usize, GroupId),
    ) {
        for index in 0.. {
            write_item(self, index, list);
            if self.position < close {
                self.token();
            }
            if self.position == close {
                break;
            }
            let starts_row = self.starts_row(self.position - 1);
            let separator = if starts_row { Separator::new(list, LineEnd::Always) } else { separator };
            self.separate(separator.between_items());
        }
    }

    fn starts_row(&self, comma: usize) -> bool {
        self.tokens[comma].follows_line_end() || self.tokens[comma + 1].follows_line_end()
    }

    /// Their indices, for the list that the next token opens.
    fn commas_between_items(&self) -> impl Iterator<Item = usize> {
        let last = self.next().partner - 1;
        let outermost =
            std::iter::successors(Some(self.position + 1), |&index| Some(self.tokens[index].partner + 1));
        outermost
            .take_while(move |&index| index < last)
            .filter(|&index| self.tokens[index].kind == TokenKind::Comma)
    }
}
