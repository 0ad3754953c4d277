//! Evaluates code in an instance. Each text is compiled once for each script, and stays loaded until the next reload.

use super::CSharp;
use super::active_domain::ActiveDomain;
use crate::csharp::compile::{ConsoleCompiler, DiscoveredClass};
use crate::csharp::protocol::{LoadConsoleCode, RunConsoleCode};
use crate::csharp::threads;
use crate::runtime::{EVALUATED_FILE, Error, Result, ScriptId, Slot, Status, Values};
use foldhash::HashMap;
use std::cell::RefCell;

/// One domain's part of that.
pub struct Console {
    compiler: ConsoleCompiler,
    classes: HashMap<ScriptId, DiscoveredClass>,
    /// ScriptCore's index for each text, or else its compile errors. A watch window asks again in every frame.
    known: RefCell<HashMap<(ScriptId, String), Result<u32>>>,
}

impl Console {
    pub fn new(compiler: ConsoleCompiler, classes: HashMap<ScriptId, DiscoveredClass>) -> Self {
        Self { compiler, classes, known: RefCell::default() }
    }
}

impl CSharp {
    pub(super) fn evaluate_in(
        &self,
        domain: &ActiveDomain,
        slot: Slot,
        code: &str,
        out: &mut Values,
    ) -> Result<()> {
        let script = self.services.instance(slot).script;
        let key = (script, code.to_owned());
        let known = domain.console.known.borrow().get(&key).cloned();
        let index = known.unwrap_or_else(|| {
            let loaded = self.services.in_engine(|| self.load_console_code(domain, script, code));
            if loaded.as_ref().err().is_none_or(|error| error.status == Status::Compile) {
                domain.console.known.borrow_mut().insert(key, loaded.clone());
            }
            loaded
        })?;

        let outcome =
            domain.send_and_read(&RunConsoleCode { index, slot }, |values| out.extend(values.get()));
        outcome.map_err(|error| if error.file.is_empty() { error.at(EVALUATED_FILE, 1, 0) } else { error })
    }

    fn load_console_code(&self, domain: &ActiveDomain, script: ScriptId, code: &str) -> Result<u32> {
        let Console { compiler, classes, .. } = &domain.console;
        let class = classes.get(&script).ok_or_else(|| Error::not_found("its class is gone"))?;
        let shared = self.connection.shared();
        let image = threads::with_full_stack(|| compiler.compile(class, code, shared))?;
        domain.send(&LoadConsoleCode { code: image.code[..].into(), symbols: image.symbols[..].into() })
    }
}
