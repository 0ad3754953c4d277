//! The names and lines of one assembly's methods, as the weaver's `MethodTable.cs` has listed them.
//!
//! The list has six fields for each method, and a NUL after each field:
//!
//! 1. its metadata token;
//! 2. its name, as the source has it;
//! 3. `stub`, if it only starts the state machine of an async method;
//! 4. its file, or nothing if that is the same as for the method before;
//! 5. pairs of an offset into its IL and the line that begins there, in ascending order;
//! 6. for an iterator, pairs of a state and the line at which it waits in that state.

use super::documents::Document;
use crate::csharp::protocol::{MethodPlace, PlaceKind};
use foldhash::HashMap;
use std::cell::OnceCell;
use std::sync::Arc;

pub struct MethodTable {
    pub assembly_name: String,
    list: String,
    /// The engine's own path for each source, by the full path that the list has.
    paths: HashMap<String, String>,
    /// By token. Most games never ask, so the list is read only when one does.
    methods: OnceCell<HashMap<u32, Method>>,
}

pub struct Method {
    pub name: String,
    pub is_async_stub: bool,
    /// Empty if its assembly has no symbols.
    pub file: Arc<str>,
    pub first_line: u32,
    lines: Vec<(i32, u32)>,
    waits: Vec<(i32, u32)>,
}

impl MethodTable {
    pub(super) fn new(assembly_name: &str, list: String, documents: &[Document]) -> Self {
        let paths = documents.iter().map(|each| (each.full_path.clone(), each.source.path.clone())).collect();
        Self { assembly_name: assembly_name.into(), list, paths, methods: OnceCell::new() }
    }

    /// Gives `None` for a method that the weaver has added.
    pub fn method(&self, token: u32) -> Option<&Method> {
        self.methods.get_or_init(|| self.parse()).get(&token)
    }

    fn parse(&self) -> HashMap<u32, Method> {
        let fields: Vec<_> = self.list.split('\0').collect();
        let mut methods = HashMap::default();
        let mut file = Arc::<str>::default();
        for &[token, name, stub, path, lines, waits] in fields.as_chunks().0 {
            if !path.is_empty() {
                file = self.paths.get(path).map_or(path, String::as_str).into();
            }
            let lines = parse_pairs(lines);
            let method = Method {
                name: name.into(),
                is_async_stub: !stub.is_empty(),
                file: if lines.is_empty() { Arc::default() } else { file.clone() },
                first_line: lines.iter().map(|(_, line)| *line).min().unwrap_or(0),
                lines,
                waits: parse_pairs(waits),
            };
            methods.insert(token.parse().unwrap_or(0), method);
        }
        methods
    }
}

fn parse_pairs(text: &str) -> Vec<(i32, u32)> {
    let numbers: Vec<u32> = text.split(' ').filter_map(|number| number.parse().ok()).collect();
    numbers.as_chunks().0.iter().map(|&[key, line]| (key.cast_signed(), line)).collect()
}

impl Method {
    /// Where the place says no more, this is the method's first line.
    pub fn line_at(&self, place: &MethodPlace) -> u32 {
        let found = match place.kind {
            PlaceKind::Start => None,
            PlaceKind::Offset => self.lines.iter().rfind(|(offset, _)| *offset <= place.position),
            PlaceKind::State => self.waits.iter().find(|(state, _)| *state == place.position),
        };
        found.map_or(self.first_line, |(_, line)| *line)
    }
}
