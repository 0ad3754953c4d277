//! Names for a file's functions, closures too, which stay the same when an edit moves them to other lines.

use crate::lua::scripts::tokens::{is_code, is_name, tokens_with_lines};
use foldhash::HashMap;

#[derive(Default)]
pub struct FunctionNames {
    /// Each function's own name, which may be empty, and the index of the function that it is in.
    functions: Vec<(String, Option<usize>)>,
    /// The last of those to begin on each line.
    by_line: HashMap<u32, usize>,
    /// What the debugger and the profiler call each function, by its first and last lines.
    titles: HashMap<(u32, u32), String>,
}

/// The name in `function a.b:c(`, or else that in `name = function(`.
fn own_name(before: &[&str], after: &[&str]) -> String {
    let declared = after.iter().take_while(|token| is_name(token) || matches!(**token, "." | ":"));
    match (String::from_iter(declared.copied()), before) {
        (name, [.., variable, "="]) if name.is_empty() && is_name(variable) => (*variable).to_owned(),
        (name, _) => name,
    }
}

/// The same, but with all of `a.b.c = function(`.
fn whole_name(mut before: &[&str], after: &[&str]) -> String {
    let mut name = own_name(before, after);
    if let [rest @ .., _, "="] = before {
        before = rest;
        while let [rest @ .., owner, "."] = before
            && is_name(owner)
        {
            name = format!("{owner}.{name}");
            before = rest;
        }
    }
    name
}

impl FunctionNames {
    pub fn scan(text: &str) -> Self {
        let (tokens, lines): (Vec<_>, Vec<_>) =
            tokens_with_lines(text).filter(|(token, _)| is_code(token)).unzip();
        let mut names = Self::default();
        // For each block that is open, the innermost function at its start.
        let mut open_blocks = Vec::new();
        // The first line and the name of each function that is open.
        let mut open_functions = Vec::new();
        for (position, token) in tokens.iter().enumerate() {
            let outer = open_blocks.last().copied().flatten();
            match *token {
                "function" => {
                    let index = names.functions.len();
                    names.functions.push((own_name(&tokens[..position], &tokens[position + 1..]), outer));
                    names.by_line.insert(lines[position], index);
                    open_blocks.push(Some(index));
                    open_functions
                        .push((lines[position], whole_name(&tokens[..position], &tokens[position + 1..])));
                }
                "do" | "if" => open_blocks.push(outer),
                "end" => {
                    open_blocks.pop();
                    let ends_function = open_blocks.last().copied().flatten() != outer;
                    if ends_function && let Some((first_line, name)) = open_functions.pop() {
                        let around = open_functions.iter().rfind(|(_, name)| !name.is_empty());
                        let title = match around {
                            _ if !name.is_empty() => name,
                            Some((_, around)) => format!("function at line {first_line} in {around}"),
                            None => format!("function at line {first_line}"),
                        };
                        names.titles.insert((first_line, lines[position]), title);
                    }
                }
                _ => {}
            }
        }
        names
    }

    /// That of the function with this index, in the order of the source. It is empty if it has none.
    pub fn own_name(&self, index: usize) -> Option<&str> {
        self.functions.get(index).map(|(name, _)| name.as_str())
    }

    /// What to call the function that has these lines, if there is one.
    pub fn title(&self, first_line: u32, last_line: u32) -> Option<&str> {
        self.titles.get(&(first_line, last_line)).map(String::as_str)
    }

    /// The names of the function that begins on this line and of those around it, innermost first.
    pub fn at(&self, line: u32) -> String {
        let indices =
            std::iter::successors(self.by_line.get(&line).copied(), |index| self.functions[*index].1);
        Vec::from_iter(indices.map(|index| self.functions[index].0.as_str())).join(" in ")
    }
}

#[test]
fn a_closure_is_named_for_the_functions_around_it() {
    let names = FunctionNames::scan(
        "function P:Listen() --[[\n]]\n if a then on(function() end) end\n local hit = function() end\nend\n\
         local function free() end",
    );
    assert_eq!(
        [1, 3, 4, 6].map(|line| names.at(line)),
        ["P:Listen", " in P:Listen", "hit in P:Listen", "free"]
    );
}

#[test]
fn a_title_is_as_the_source_spells_it() {
    let names = FunctionNames::scan(
        "function P:Listen()\n if a then on(function()\n end) end\nend\nPath.find = function() end\nf(function() end)",
    );
    assert_eq!(
        [(1, 4), (2, 3), (5, 5), (6, 6), (1, 3)]
            .map(|(first, last)| names.title(first, last).unwrap_or("none")),
        ["P:Listen", "function at line 2 in P:Listen", "Path.find", "function at line 6", "none"]
    );
}
