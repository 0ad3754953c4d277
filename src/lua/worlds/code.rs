//! The names by which a saved world knows functions, and how a name finds its function in an edited file.
//!
//! A name has those of the functions around it, as in `Guard:Patrol/step`. One with no name of its own is `function`,
//! and namesakes are counted: `Guard:Patrol/function#2/3`. A chunk's top level has the empty name.

use super::heap::{Code, Heap};
use crate::lua::scripts::files::FileId;
use crate::lua::scripts::function_names::FunctionNames;
use crate::lua::state::PRELUDE_CHUNK;
use crate::runtime::Result;
use foldhash::HashMap;
use std::ffi::{CString, c_int};
use std::rc::Rc;

/// The parts of the prelude that make closures which scripts can hold.
pub const LIBRARIES: [(&str, &str); 2] = [
    ("merge", include_str!("../prelude/merge.lua")),
    ("properties", include_str!("../prelude/properties.lua")),
];

/// Where some code has come from.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Origin {
    File(FileId),
    /// What `load` was given, which is also the name of its chunk.
    Text(Rc<str>),
    /// An index in `LIBRARIES`.
    Library(usize),
}

pub struct NamedFunction {
    pub name: String,
    /// The name without the counts of namesakes.
    family: String,
    pub fingerprint: u64,
    /// The same with the functions in it.
    whole_fingerprint: u64,
    /// For each of its upvalues, whether that is a local of the chunk's top level.
    pub captures_file_local: Vec<bool>,
}

/// The functions of one version of a chunk, in the order of the source. The first is its top level.
#[derive(Default)]
pub struct CodeIndex {
    pub functions: Vec<NamedFunction>,
    by_place: HashMap<([c_int; 2], u64), usize>,
    by_name: HashMap<String, usize>,
}

/// The whole fingerprint of each function that has been asked about in one save or load.
#[derive(Default)]
pub struct Fingerprints(HashMap<Code, u64>);

impl Fingerprints {
    /// The compiler limits how deeply this recurses.
    fn whole(&mut self, heap: &Heap, code: Code) -> u64 {
        /// That of FNV-1a.
        const MULTIPLIER: u64 = 0x100_0000_01b3;
        if let Some(known) = self.0.get(&code) {
            return *known;
        }
        let add = |hash: u64, nested| hash.wrapping_mul(MULTIPLIER).rotate_left(1) ^ self.whole(heap, nested);
        let hash = heap.nested_in(code).fold(heap.fingerprint(code), add);
        self.0.insert(code, hash);
        hash
    }
}

/// The functions of a chunk in the order of the source, each with the index of the one around it.
pub fn list_functions(heap: &Heap, chunk: Code) -> Vec<(Code, usize)> {
    let mut listed = Vec::new();
    let mut pending = vec![(chunk, 0)];
    while let Some((code, outer)) = pending.pop() {
        let first_nested = pending.len();
        pending.extend(heap.nested_in(code).map(|nested| (nested, listed.len())));
        pending[first_nested..].reverse();
        listed.push((code, outer));
    }
    listed
}

impl CodeIndex {
    /// It is empty if the text does not compile.
    pub fn of(heap: &Heap, text: &str) -> Result<Self> {
        let Some(chunk) = heap.compile(text, c"=")? else { return Ok(Self::default()) };
        let listed = list_functions(heap, chunk);
        let scanned = FunctionNames::scan(text);
        let own_name = |index: usize| scanned.own_name(index - 1).filter(|name| !name.is_empty());
        let own_name = |index| own_name(index).unwrap_or("function");

        // How many functions have each name in each function, and how many of those have been named so far.
        let mut namesakes: HashMap<_, (usize, usize)> = HashMap::default();
        for (index, (_, outer)) in listed.iter().enumerate().skip(1) {
            namesakes.entry((*outer, own_name(index))).or_default().0 += 1;
        }

        let mut made = Self::default();
        let mut fingerprints = Fingerprints::default();
        for (index, &(code, outer)) in listed.iter().enumerate() {
            let mut function = NamedFunction {
                name: String::new(),
                family: String::new(),
                fingerprint: heap.fingerprint(code),
                whole_fingerprint: fingerprints.whole(heap, code),
                captures_file_local: vec![false],
            };
            if index > 0 {
                let (count, named) = namesakes.get_mut(&(outer, own_name(index))).expect("it was counted");
                *named += 1;
                let mark = if *count > 1 { format!("#{named}/{count}") } else { String::new() };
                let around = &made.functions[outer];
                let separator = if outer == 0 { "" } else { "/" };
                function.name = format!("{}{separator}{}{mark}", around.name, own_name(index));
                function.family = format!("{}{separator}{}", around.family, own_name(index));
                function.captures_file_local = (heap.captures_of(code))
                    .map(|capture| {
                        capture.outer_index.map_or(outer == 0, |at| around.captures_file_local[at])
                    })
                    .collect();
            }
            made.by_place.entry((heap.lines_of(code), function.whole_fingerprint)).or_insert(index);
            made.by_name.insert(function.name.clone(), index);
            made.functions.push(function);
        }
        Ok(made)
    }

    /// Of all its code. Comments and layout do not count.
    pub fn fingerprint(&self) -> u64 {
        self.functions.first().map_or(0, |top_level| top_level.whole_fingerprint)
    }

    /// The function that this code was compiled from, if that is in this version.
    pub fn locate(&self, heap: &Heap, code: Code, known: &mut Fingerprints) -> Option<&NamedFunction> {
        self.by_place
            .get(&(heap.lines_of(code), known.whole(heap, code)))
            .map(|index| &self.functions[*index])
    }

    /// The function of any name that has just this code.
    pub fn find_alike(&self, heap: &Heap, code: Code, known: &mut Fingerprints) -> Option<&NamedFunction> {
        let whole = known.whole(heap, code);
        self.functions.iter().find(|function| function.whole_fingerprint == whole)
    }

    /// The index of the function that stands for one of another version. A namesake with the same code comes first,
    /// since a new closure changes the counts. Then comes whichever has the name, and then the same code under another.
    pub fn find(&self, name: &str, fingerprint: u64) -> Option<usize> {
        let named = self.by_name.get(name).copied();
        if named.is_some_and(|index| self.functions[index].fingerprint == fingerprint) {
            return named;
        }

        let unedited = |is_wanted: &dyn Fn(&NamedFunction) -> bool| {
            let mut found = (self.functions.iter().enumerate())
                .filter(|(_, function)| function.fingerprint == fingerprint && is_wanted(function));
            let (index, first) = found.next()?;
            found.all(|(_, other)| other.whole_fingerprint == first.whole_fingerprint).then_some(index)
        };
        let family = family_of(name);
        unedited(&|function| function.family == family).or(named).or_else(|| unedited(&|_| true))
    }
}

fn family_of(name: &str) -> String {
    let is_count = |step: &&str| step.bytes().all(|byte| byte.is_ascii_digit());
    let steps = name.split('/').filter(|step| !is_count(step));
    Vec::from_iter(steps.map(|step| step.split('#').next().unwrap_or_default())).join("/")
}

impl Origin {
    /// Compiles it under the name that its chunk had.
    pub fn compile(&self, heap: &Heap) -> Result<Option<Code>> {
        let chunk_name = |name: &str| CString::new(name.replace('\0', "")).unwrap_or_default();
        match self {
            Self::File(file) => {
                let source = heap.lua.files.borrow()[*file].source.clone();
                heap.compile(source.text(), &chunk_name(&format!("@{}", source.path)))
            }
            Self::Text(text) => heap.compile(text, &chunk_name(text)),
            Self::Library(index) => heap.compile(LIBRARIES[*index].1, PRELUDE_CHUNK),
        }
    }
}

#[test]
fn a_family_has_no_counts() {
    assert_eq!(family_of("P:Run/function#2/3/step#10/12/last"), "P:Run/function/step/last");
}
