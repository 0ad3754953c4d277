//! What a file's top-level code sets, and from what, as far as its tokens tell. The file has compiled, so nothing
//! here looks for errors, and Lua's own limit on nesting bounds the recursion.

use super::syntax::{Span, Syntax};
use foldhash::HashSet;
use std::hash::Hasher;
use xxhash_rust::xxh64::Xxh64;

/// In place of a table's name, for a local or a global.
pub const VARIABLE: &str = "";
/// The name of what the file returns.
pub const RETURNED: &str = "return";

/// A variable, or a field of the table that a variable or another field holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place<'text> {
    pub holder: &'text str,
    pub name: &'text str,
}

/// One assignment to a place, or one call that may fill the table there.
#[derive(Debug)]
pub struct Definition<'text> {
    /// `None` for a call that is not known to fill anything.
    pub place: Option<Place<'text>>,
    /// Of its tokens, and those of the conditions and loops around it. Its named fields are definitions of their own.
    pub hash: u64,
    /// Each chain of names that it reads, such as `math.random`. That of `require` ends with the module's string.
    pub reads: Vec<Vec<&'text str>>,
    pub is_local: bool,
    pub is_function: bool,
    pub is_call: bool,
    /// Whether it is a field in a table's constructor.
    pub is_field: bool,
}

#[derive(Debug, Default)]
pub struct Outline<'text> {
    pub definitions: Vec<Definition<'text>>,
    /// The names of the locals, parameters and loop variables, anywhere in the file.
    pub declared: HashSet<&'text str>,
}

struct Reader<'text> {
    syntax: Syntax<'text>,
    /// The heads of the blocks that are open, such as the condition of an `if`.
    heads: Vec<Span>,
    definitions: Vec<Definition<'text>>,
}

impl<'text> Outline<'text> {
    pub fn of(text: &'text str) -> Self {
        let mut reader = Reader { syntax: Syntax::new(text), heads: Vec::new(), definitions: Vec::new() };
        let mut at = 0;
        while at < reader.syntax.len() {
            at = reader.statement(at).max(at + 1);
        }
        Self { declared: reader.syntax.declared_names(), definitions: reader.definitions }
    }
}

impl<'text> Reader<'text> {
    /// Reads a statement, or the head or end of a block. Returns where the next begins.
    fn statement(&mut self, at: usize) -> usize {
        let syntax = &self.syntax;
        match syntax.token(at) {
            "local" if syntax.token(at + 1) == "function" => self.function_statement(at + 1, true),
            "function" => self.function_statement(at, false),
            "local" => {
                let (names, end) = syntax.declaration(at + 1);
                let places = names.into_iter().map(|name| Some(Place { holder: VARIABLE, name })).collect();
                self.assignment(places, at..at, end, true)
            }
            RETURNED => {
                let end = syntax.expression_end(at + 1);
                self.define(Some(Place { holder: VARIABLE, name: RETURNED }), at + 1..end, false);
                end
            }
            // An `elseif` leaves the heads before it open, since its branch depends on those too.
            "if" | "elseif" | "while" | "for" => {
                let end = syntax.head_end(at);
                self.heads.push(at..end);
                end + 1
            }
            "do" | "repeat" => {
                self.heads.push(at..at + 1);
                at + 1
            }
            "end" | "until" => {
                while self.heads.pop().is_some_and(|head| syntax.token(head.start) == "elseif") {}
                if syntax.token(at) == "end" { at + 1 } else { syntax.expression_end(at + 1) }
            }
            "goto" => at + 2,
            "::" => at + 3,
            "else" | "break" | ";" => at + 1,
            _ => self.call_or_assignment(at),
        }
    }

    fn function_statement(&mut self, at: usize, is_local: bool) -> usize {
        let end = self.syntax.after_block(at);
        let parameters = (at..end).find(|index| self.syntax.token(*index) == "(").unwrap_or(end);
        let mut definition = self.new_definition(self.place_at(at + 1), is_local);
        definition.is_function = true;
        let mut hasher = self.hasher_for_blocks(&mut definition);
        self.take_tokens(parameters..end, &mut definition, &mut hasher);
        self.definitions.push(Definition { hash: hasher.finish(), ..definition });
        end
    }

    fn call_or_assignment(&mut self, at: usize) -> usize {
        let mut end = self.syntax.expression_end(at);
        if !matches!(self.syntax.token(end), "=" | ",") {
            self.define(self.filled_by_call(at), at..end, false);
            self.definitions.last_mut().expect("it has just been added").is_call = true;
            return end;
        }

        let mut places = vec![self.place_at(at)];
        while self.syntax.token(end) == "," {
            places.push(self.place_at(end + 1));
            end = self.syntax.expression_end(end + 1);
        }
        let has_index = (at..end).any(|index| self.syntax.token(index) == "[");
        self.assignment(places, if has_index { at..end } else { at..at }, end, false)
    }

    /// `at` is just after the places. `indices` are the tokens that say which entry of a table is set, if any do.
    fn assignment(
        &mut self,
        places: Vec<Option<Place<'text>>>,
        indices: Span,
        at: usize,
        is_local: bool,
    ) -> usize {
        let mut values = Vec::new();
        let mut end = at;
        while self.syntax.token(end) == if values.is_empty() { "=" } else { "," } {
            let start = end + 1;
            end = self.syntax.expression_end(start);
            values.push(start..end);
        }

        self.heads.push(indices);
        for (index, place) in places.into_iter().enumerate() {
            // The last value may be a call with several results.
            let value = values.get(index).or(values.last()).cloned().unwrap_or(at..at);
            self.define(place, value, is_local);
        }
        self.heads.pop();
        end
    }

    /// The last two names of the chain that begins here.
    fn place_at(&self, at: usize) -> Option<Place<'text>> {
        place_of(&self.syntax.chain(at))
    }

    /// The object of a method, or the first argument of a function such as `table.insert`.
    fn filled_by_call(&self, at: usize) -> Option<Place<'text>> {
        let chain = self.syntax.chain(at);
        let end = at + (2 * chain.len()).checked_sub(1)?;
        if chain.len() > 1 && self.syntax.token(end - 2) == ":" {
            return place_of(&chain[..chain.len() - 1]);
        }
        let may_fill = !matches!(chain[..], ["print" | "warn" | "assert"]);
        if may_fill && self.syntax.token(end) == "(" { self.place_at(end + 1) } else { None }
    }

    fn new_definition(&self, place: Option<Place<'text>>, is_local: bool) -> Definition<'text> {
        Definition {
            place,
            hash: 0,
            reads: Vec::new(),
            is_local,
            is_function: false,
            is_call: false,
            is_field: false,
        }
    }

    fn hasher_for_blocks(&self, definition: &mut Definition<'text>) -> impl Hasher + use<> {
        // Saved worlds store these hashes, so they must be the same everywhere.
        let mut hasher = Xxh64::new(0);
        for head in &self.heads {
            self.take_tokens(head.clone(), definition, &mut hasher);
        }
        hasher
    }

    fn take_tokens(&self, span: Span, definition: &mut Definition<'text>, hasher: &mut impl Hasher) {
        for at in span {
            hasher.write(self.syntax.token(at).as_bytes());
            hasher.write(b" ");
            definition.reads.extend(self.syntax.read_at(at));
        }
    }

    fn define(&mut self, place: Option<Place<'text>>, value: Span, is_local: bool) {
        let mut definition = self.new_definition(place, is_local);
        definition.is_function = self.syntax.token(value.start) == "function";
        let mut hasher = self.hasher_for_blocks(&mut definition);

        // The brackets that are open. A name is a field's only directly inside braces.
        let mut brackets = Vec::new();
        let mut at = value.start;
        while at < value.end {
            let token = self.syntax.token(at);
            let is_in_constructor = brackets.last() == Some(&"{");
            let mut end = at + 1;
            if is_in_constructor && self.syntax.token(at + 1) == "=" && self.syntax.is_name(at) {
                end = self.syntax.expression_end(at + 2);
                let field = place.map(|holder| Place { holder: holder.name, name: token });
                self.define(field, at + 2..end, false);
                self.definitions.last_mut().expect("it has just been added").is_field = true;
            } else if !(is_in_constructor && matches!(token, "," | ";")) {
                match token {
                    "function" => end = self.syntax.after_block(at),
                    "{" | "(" | "[" => brackets.push(token),
                    "}" | ")" | "]" => _ = brackets.pop(),
                    _ => {}
                }
                self.take_tokens(at..end, &mut definition, &mut hasher);
            }
            at = end;
        }
        self.definitions.push(Definition { hash: hasher.finish(), ..definition });
    }
}

fn place_of<'text>(chain: &[&'text str]) -> Option<Place<'text>> {
    match *chain {
        [] => None,
        [name] => Some(Place { holder: VARIABLE, name }),
        [.., holder, name] => Some(Place { holder, name }),
    }
}
