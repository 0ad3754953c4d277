//! Checks the members of objects and vectors, and what is stored in them.

use super::Checker;
use super::declarations::{Class, MemberKind};
use super::engine::EngineMember;
use super::evident::{Detail, Evident, Wanted, kind};
use super::findings::Severity;
use crate::snake::bytecode::Builtin;
use crate::snake::linker::CallShape;
use crate::snake::names::{GENERATED_MARK, did_you_mean, generated};
use crate::snake::resolver::Meaning;
use crate::snake::syntax::ast::{Expression, ExpressionKind, Name};

/// How many missing members of one file are compared with all those of their classes. It keeps the checker linear.
const MOST_SEARCHES: usize = 1000;

/// What `whole.name` is.
#[derive(Clone, Copy)]
pub(super) enum FoundMember<'a> {
    Unknown,
    /// With the class that declares it, and its type.
    Field(Class<'a>, Option<Wanted<'a>>),
    Method(Class<'a>, Option<CallShape>),
    Lane,
    Engine(EngineMember<'a>),
}

impl<'a> FoundMember<'a> {
    pub fn value(self) -> Evident<'a> {
        match self {
            Self::Unknown | Self::Field(_, None) => Evident::UNKNOWN,
            Self::Field(_, Some(wanted)) => wanted.holds,
            Self::Method(..) => Evident::of(kind::FUNCTION),
            Self::Lane => Evident::of(kind::FLOAT),
            Self::Engine(member) => member.value(),
        }
    }
}

impl<'a> Checker<'a, '_, '_> {
    /// It reports a member that is sure not to be there.
    pub(super) fn member(&mut self, whole: Evident<'a>, name: Name) -> FoundMember<'a> {
        match whole.detail {
            Detail::Exactly(class) | Detail::Within(class) => self.member_of_class(whole, class, name),
            Detail::None if whole.is_only(kind::VECTOR | kind::ARRAY | kind::STRING) => {
                self.lane(whole, name)
            }
            detail => self.engine_member(detail, name).map_or(FoundMember::Unknown, FoundMember::Engine),
        }
    }

    fn member_of_class(&mut self, whole: Evident, class: Class<'a>, name: Name) -> FoundMember<'a> {
        let declarations = self.declarations;
        match declarations.member(class, name.text) {
            Some((owner, MemberKind::Method(shape))) => FoundMember::Method(owner, shape),
            Some((owner, MemberKind::Field)) => {
                let written =
                    owner.home.interface.types.variables.get(&generated::member(owner.name, name.text));
                FoundMember::Field(
                    owner,
                    written.and_then(|written| declarations.wanted(owner.home, written)),
                )
            }
            None => {
                if declarations.knows_all_bases(class) {
                    self.report_missing_member(whole, class, name);
                }
                FoundMember::Unknown
            }
        }
    }

    fn report_missing_member(&mut self, whole: Evident, class: Class<'a>, name: Name) {
        let is_exact = matches!(whole.detail, Detail::Exactly(_));
        let least = if is_exact { whole.severity() } else { Severity::Warning };
        let most = least.max(Severity::Presumed);
        if !self.findings.is_wanted(most) || (!is_exact && self.declarations.is_in_subclass(class, name.text))
        {
            return;
        }
        // An error may follow any number of warnings, so a full list does not end the searches.
        self.member_searches += 1;
        if self.member_searches > MOST_SEARCHES && !is_exact {
            return;
        }

        let members = self.declarations.member_names(class).filter(|member| !member.contains(GENERATED_MARK));
        let hint = did_you_mean(name.text, members);
        // A name that is like no other may be one that the class leaves to its subclasses.
        let severity = if hint.is_empty() { least } else { most };
        self.findings
            .report(severity, name.span, || format!("`{}` has no member `{}`{hint}", class.name, name.text));
    }

    /// Of the basic types, only vectors and maps have members.
    fn lane(&mut self, whole: Evident, name: Name) -> FoundMember<'a> {
        let having_it = match name.text {
            "x" | "y" => kind::VECTOR,
            "z" => kind::VEC3 | kind::VEC4 | kind::QUAT,
            "w" => kind::VEC4 | kind::QUAT,
            _ => 0,
        };
        if whole.kinds & having_it != 0 {
            return FoundMember::Lane;
        }
        self.findings.warn(name.span, || {
            let meant = Builtin::method_meant_by(name.text, whole.is_only(kind::VECTOR));
            let hint = meant.map_or(String::new(), |meant| format!("; did you mean `{meant}()`?"));
            format!("{} has no member `{}`{hint}", whole.described(), name.text)
        });
        FoundMember::Unknown
    }

    /// For a call on a value whose methods are all built-ins, and which none of those fits.
    pub(super) fn warn_of_missing_method(&mut self, receiver: Evident, name: Name) {
        self.findings.warn(name.span, || {
            let meant = Builtin::method_meant_by(name.text, receiver.is_only(kind::VECTOR));
            let hint = match (meant, Builtin::with_method_name(name.text)) {
                (Some(meant), _) if meant != name.text => format!("; did you mean `{meant}`?"),
                (_, Some(builtin)) => {
                    format!(" with these arguments; it is {}, with the first before the dot", builtin.usage())
                }
                _ => String::new(),
            };
            format!("{} has no method `{}`{hint}", receiver.described(), name.text)
        });
    }

    /// Checks the expression before a dot. An entity has no members, and nor has a class, as they would in other languages.
    pub(super) fn whole_of(&mut self, base: &'a Expression<'a>, name: Name) -> Evident<'a> {
        if matches!(base.kind, ExpressionKind::SelfEntity) {
            let (severity, hint) = match self.class {
                Some(_) => (Severity::Error, format!("; did you mean `this.{}`?", name.text)),
                None => (Severity::Warning, "; a top-level name needs nothing before it".to_owned()),
            };
            self.findings
                .report(severity, base.span, || format!("`self` is the entity, which has no members{hint}"));
        }
        if let Some(Meaning::TopLevel(declared)) = self.resolution.meaning_of(base)
            && let Some((home, class)) = self.declaration_of(declared)
            && home.class(class).is_some()
        {
            let message = || {
                format!(
                    "`{class}` is a class, and only its objects have members, as in `{class}().{}`",
                    name.text
                )
            };
            self.findings.report(Severity::Error, base.focus, message);
        }
        self.value(base)
    }
}
