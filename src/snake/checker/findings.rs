//! Decides whether what the checker has found is an error, a warning, or nothing to speak of.

use super::evident::{Evident, Fit, Wanted};
use crate::snake::syntax::{Diagnostic, Diagnostics, Span};

/// How closely a script is looked at.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scrutiny {
    /// For a load or a compile, which only a certain error may stop.
    #[default]
    Ordinary,
    /// For `plait check`.
    Thorough,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Severity {
    /// Only `plait check` tells of it.
    Warning,
    /// Only a subclass that is in none of the files at hand could make it right. That is an error for `plait check`, and
    /// does not stop a load, after which such a file may come.
    Presumed,
    /// The code fails whenever it is reached.
    Error,
}

pub(super) struct Findings<'e> {
    errors: &'e mut Diagnostics,
    /// `None` unless the scrutiny is thorough.
    warnings: Option<Diagnostics>,
    /// Whether a script can run in spite of a failure here, since that is caught or is never reached.
    pub is_forgiven: bool,
}

impl<'e> Findings<'e> {
    /// The list of errors is empty.
    pub fn new(errors: &'e mut Diagnostics, scrutiny: Scrutiny) -> Self {
        let warnings = (scrutiny == Scrutiny::Thorough).then(|| errors.clone());
        Self { errors, warnings, is_forgiven: false }
    }

    fn list_for(&mut self, severity: Severity) -> Option<&mut Diagnostics> {
        let list = match severity {
            _ if self.is_forgiven => self.warnings.as_mut()?,
            Severity::Warning => self.warnings.as_mut()?,
            Severity::Presumed if self.warnings.is_none() => return None,
            Severity::Presumed | Severity::Error => self.errors,
        };
        (!list.is_full()).then_some(list)
    }

    /// Whether such a finding would be kept. Wording one may mean searching for a suggestion.
    pub fn is_wanted(&mut self, severity: Severity) -> bool {
        self.list_for(severity).is_some()
    }

    pub fn report(&mut self, severity: Severity, span: Span, message: impl FnOnce() -> String) {
        if let Some(list) = self.list_for(severity) {
            list.report(span, message());
        }
    }

    pub fn warn(&mut self, span: Span, message: impl FnOnce() -> String) {
        self.report(Severity::Warning, span, message);
    }

    /// Reports a value that cannot fit the place that `what` names. `severity` is the most that this may be.
    pub fn require(
        &mut self,
        span: Span,
        value: Evident,
        wanted: Wanted,
        severity: Severity,
        what: impl FnOnce() -> String,
    ) {
        let severity = match wanted.fit(value) {
            Fit::Possible => return,
            Fit::OnlyIfNull => Severity::Warning,
            Fit::Never => severity.min(value.severity()),
        };
        self.report(severity, span, || {
            format!("{} must be {}, not {}", what(), wanted.described(), value.described())
        });
    }

    pub fn into_warnings(self) -> Vec<Diagnostic> {
        self.warnings.map_or(Vec::new(), Diagnostics::into_sorted)
    }
}
