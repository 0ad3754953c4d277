//! The client's breakpoints, and the lines at which the languages have placed them.

use super::hit_counts::HitCount;
use super::sources::{ClientFile, Sources};
use crate::runtime::Files;
use dapts::{BreakpointReason, SourceBreakpoint};
use foldhash::HashMap;
use std::cell::Cell;
use std::rc::Rc;

/// What the client has asked for, with a line that counts from 1.
#[derive(PartialEq)]
pub struct Wish {
    line: u32,
    pub condition: Option<String>,
    hit_count: Option<Result<HitCount, String>>,
    pub log_message: Option<String>,
}

impl Wish {
    pub fn new(asked: SourceBreakpoint, line: u32) -> Self {
        let unless_blank = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
        Self {
            line,
            condition: unless_blank(asked.condition),
            hit_count: unless_blank(asked.hit_condition).map(|text| HitCount::parse(&text)),
            log_message: unless_blank(asked.log_message),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Placement {
    /// The game is waiting to load its first files, and this one is taken to be among them.
    Expected,
    NotLoaded,
    /// Its language has debuggers of its own.
    Foreign,
    /// There is no code on its line, nor on a later one.
    NoCode,
    /// The first line with code, from its own on.
    At(u32),
}

pub struct Breakpoint {
    pub id: u64,
    pub wish: Wish,
    placement: Cell<Placement>,
    /// How often it has been reached while its condition held.
    hits: Cell<u64>,
}

impl Breakpoint {
    /// Counts a hit, and returns whether it is one of those that the client wants.
    pub fn hit(&self) -> bool {
        self.hits.update(|hits| hits + 1);
        self.wish
            .hit_count
            .as_ref()
            .is_none_or(|count| count.as_ref().is_ok_and(|count| count.includes(self.hits.get())))
    }

    /// As the client sees it, but that its line counts from 1.
    pub fn status(&self) -> dapts::Breakpoint {
        use BreakpointReason::{Failed, Pending};
        let (line, problem) = match (self.placement.get(), &self.wish.hit_count) {
            (_, Some(Err(mistake))) => (self.wish.line, Some((Failed, mistake.as_str()))),
            (Placement::At(line), _) => (line, None),
            (Placement::Expected, _) => (self.wish.line, None),
            (Placement::NotLoaded, _) => {
                (self.wish.line, Some((Pending, "the game has not loaded this file")))
            }
            (Placement::Foreign, _) => {
                (self.wish.line, Some((Failed, "C# is debugged with Mono's or .NET's debugger")))
            }
            (Placement::NoCode, _) => {
                (self.wish.line, Some((Failed, "there is no code on this line or after it")))
            }
        };
        dapts::Breakpoint {
            id: Some(self.id),
            line: Some(line),
            verified: problem.is_none(),
            reason: problem.map(|(reason, _)| reason),
            message: problem.map(|(_, message)| message.to_owned()),
            ..Default::default()
        }
    }
}

#[derive(Default)]
pub struct Breakpoints {
    by_client_file: Vec<(ClientFile, Vec<Rc<Breakpoint>>)>,
    /// Those that have been placed, by the game's name for their file.
    by_game_file: HashMap<String, Vec<Rc<Breakpoint>>>,
    last_id: u64,
}

impl Breakpoints {
    /// Replaces a file's breakpoints. One that is as it was keeps its id and its hits. None is placed yet.
    pub fn replace(
        &mut self,
        file: ClientFile,
        wishes: Vec<Wish>,
        placement: Placement,
    ) -> Vec<Rc<Breakpoint>> {
        let position = self.by_client_file.iter().position(|(other, _)| *other == file);
        let mut old =
            position.map(|position| self.by_client_file.swap_remove(position).1).unwrap_or_default();
        for placed in self.by_game_file.values_mut() {
            placed.retain(|breakpoint| !old.iter().any(|other| other.id == breakpoint.id));
        }

        let mut new = Vec::new();
        for wish in wishes {
            let (id, hits) = match old.iter().position(|breakpoint| breakpoint.wish == wish) {
                Some(position) => {
                    let same = old.swap_remove(position);
                    (same.id, same.hits.get())
                }
                None => {
                    self.last_id += 1;
                    (self.last_id, 0)
                }
            };
            new.push(Rc::new(Breakpoint { id, wish, placement: placement.into(), hits: hits.into() }));
        }
        if !new.is_empty() {
            self.by_client_file.push((file, new.clone()));
        }
        new
    }

    /// The client's names for one of the game's files, if it has breakpoints there, each with those.
    pub fn matching<'a>(
        &'a self,
        sources: &Sources,
        files: &Files,
        in_game: &str,
    ) -> Vec<&'a (ClientFile, Vec<Rc<Breakpoint>>)> {
        self.by_client_file.iter().filter(|(file, _)| sources.is_same(files, in_game, file)).collect()
    }

    /// Moves a file's breakpoints to lines with code. Gives those lines, and the breakpoints that have moved.
    pub fn place(
        &mut self,
        sources: &Sources,
        files: &Files,
        in_game: &str,
        lines_with_code: &[u32],
    ) -> (Vec<u32>, Vec<Rc<Breakpoint>>) {
        let matching = self.matching(sources, files, in_game);
        let breakpoints: Vec<_> =
            matching.into_iter().flat_map(|(_, breakpoints)| breakpoints).cloned().collect();
        let mut lines = Vec::new();
        let mut moved = Vec::new();
        for breakpoint in &breakpoints {
            let next =
                lines_with_code.get(lines_with_code.partition_point(|line| *line < breakpoint.wish.line));
            lines.extend(next);
            let placement = next.map_or(Placement::NoCode, |line| Placement::At(*line));
            if breakpoint.placement.replace(placement) != placement {
                moved.push(breakpoint.clone());
            }
        }
        lines.sort_unstable();
        lines.dedup();

        if breakpoints.is_empty() {
            self.by_game_file.remove(in_game);
        } else {
            self.by_game_file.insert(in_game.to_owned(), breakpoints);
        }
        (lines, moved)
    }

    /// The game has loaded its first files. Gives the breakpoints that turn out to be in none of them.
    pub fn stop_expecting(&self) -> Vec<Rc<Breakpoint>> {
        let all = self.by_client_file.iter().flat_map(|(_, breakpoints)| breakpoints);
        let missed: Vec<_> =
            all.filter(|breakpoint| breakpoint.placement.get() == Placement::Expected).cloned().collect();
        for breakpoint in &missed {
            breakpoint.placement.set(Placement::NotLoaded);
        }
        missed
    }

    pub fn at(&self, in_game: &str, line: u32) -> Vec<Rc<Breakpoint>> {
        let in_file = self.by_game_file.get(in_game).into_iter().flatten();
        in_file.filter(|breakpoint| breakpoint.placement.get() == Placement::At(line)).cloned().collect()
    }
}
