//! Passes the path to a part of a field to ScriptCore, whose `FieldPaths` follows it.

use super::active_domain::ActiveDomain;
use crate::csharp::protocol::{GetPath, PathRecord, PathStepRecord, RemovePath, SetPath};
use crate::runtime::{FieldPath, PathEdit, PathStep, Result, Slot, Values};

impl ActiveDomain {
    pub fn get_path(&self, slot: Slot, path: &FieldPath, out: &mut Values) -> Result<()> {
        with_record(path, |path| self.send_and_read(&GetPath { slot, path }, |value| out.push(value)))
    }

    pub fn edit_path(&self, slot: Slot, path: &FieldPath, edit: PathEdit) -> Result<()> {
        with_record(path, |path| match edit {
            PathEdit::Set(value) => self.send(&SetPath { slot, path, value }),
            PathEdit::Remove => self.send(&RemovePath { slot, path }),
        })
    }
}

fn with_record<R>(path: &FieldPath, send: impl FnOnce(PathRecord) -> R) -> R {
    let mut spelling = path.field.clone();
    let mut steps = Vec::new();
    for step in &path.steps {
        spelling += &step.to_string();
        let (name, index, is_index) = match step {
            PathStep::Member(name) => (name.as_str(), 0, false),
            PathStep::Index(index) => ("", *index, true),
        };
        steps.push(PathStepRecord {
            name: name.into(),
            index,
            spelling_end: spelling.len() as i64,
            is_index,
        });
    }
    send(PathRecord {
        field: path.field.as_str().into(),
        steps: steps[..].into(),
        spelling: spelling.as_str().into(),
    })
}
