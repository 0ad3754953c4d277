//! Tells an edited initializer from one that has merely given another result.
//!
//! A reload runs `seed = math.random(100)` again, whatever the edit was. Such an initializer is *computed*: it draws on
//! something outside its file. Unless it has been edited, or something that it reads has, its old result stays.
//! `prelude/initializers.lua` acts on that.
//!
//! Names stand for variables here, with no regard for scope. So where two share a name, an edit to one counts for both.

mod compare;
mod graph;
mod outline;
pub mod patches;
mod syntax;

use crate::lua::scripts::files::FileId;
use crate::lua::state::Lua;
use crate::lua::state::stack::LuaStack;
use crate::runtime::{Result, Source};
use compare::{Comparison, Finding, compare};
use foldhash::HashMap;
use graph::{Node, module};
use outline::{Place, VARIABLE};

/// When each thing that files may read of one another was last edited, by the count of runs.
#[derive(Default)]
pub struct EditLog {
    runs: u64,
    last_run: HashMap<FileId, u64>,
    last_edit: HashMap<String, u64>,
}

fn key_in_log(node: Node) -> Option<String> {
    match node {
        Node::Place(Place { holder: VARIABLE, name }) => Some(name.to_owned()),
        Node::Field(name) => Some(format!(".{name}")),
        Node::Module(name) => Some(format!("require {name}")),
        Node::Place(_) | Node::Whole(_) => None,
    }
}

impl EditLog {
    /// Notes a run of a file, which is a reload if there is an `old` version.
    fn note_run<'text>(
        &mut self,
        file: FileId,
        old: Option<&'text Source>,
        new: &'text Source,
    ) -> HashMap<Place<'text>, Finding> {
        self.runs += 1;
        let last_run = self.last_run.insert(file, self.runs).unwrap_or_default();
        let Some(old) = old else { return HashMap::default() };

        let was_edited =
            |node: Node| key_in_log(node).and_then(|key| self.last_edit.get(&key)) > Some(&last_run);
        let Comparison { findings, mut edited } = compare(old.text(), new.text(), was_edited);
        if !edited.is_empty() {
            edited.extend([module(&new.name), module("")]);
        }
        for key in edited.into_iter().filter_map(key_in_log) {
            self.last_edit.insert(key, self.runs);
        }
        findings
    }
}

impl Finding {
    fn name_in_prelude(self) -> &'static str {
        match self {
            Self::ComputedWhole => "computed whole",
            Self::Computed => "computed",
            Self::Other => "other",
            Self::EditedLiteral => "edited literal",
        }
    }
}

impl Lua {
    /// Pushes what is found of each initializer in a version that has just run: by its name, and then by its holder's.
    pub(super) fn push_initializers(&self, stack: LuaStack, file: FileId, source: &Source) -> Result<()> {
        let old =
            Some(&self.files.borrow()[file]).filter(|file| file.has_run).map(|file| file.source.clone());
        let findings = self.edits.borrow_mut().note_run(file, old.as_deref(), source);
        push_findings(stack, findings)
    }
}

fn push_findings(stack: LuaStack, findings: HashMap<Place, Finding>) -> Result<()> {
    stack.push_table(0, 0)?;
    for (Place { holder, name }, finding) in findings {
        stack.get_field(-1, name)?;
        if stack.is_nil(-1) {
            stack.pop(1);
            stack.push_table(0, 1)?;
            stack.push_copy(-1);
            stack.set_field(-3, name)?;
        }
        stack.push_text(finding.name_in_prelude())?;
        stack.set_field(-2, holder)?;
        stack.pop(1);
    }
    Ok(())
}
