//! What an inspector is told of a top-level variable.

use super::{Constant, Literal, ValueType};

/// Those of one variable: `@range(0, 10) @tooltip("Metres a second") var speed = 2.0;`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Annotations {
    pub range: Option<(f64, f64)>,
    pub tooltip: Option<String>,
    /// `@entity`: it holds an entity or `null`.
    pub entity: bool,
    /// The rest, in the order in which they were written. Version 1 of the format has no place for them.
    pub others: Vec<Annotation>,
}

/// `@name(arguments)`
#[derive(Clone, Debug, PartialEq)]
pub struct Annotation {
    pub name: String,
    pub arguments: Vec<Literal>,
}

/// What an [`Annotation`] says. A `member` is one of the variable's record, or of its items.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AnnotationMeaning<'a> {
    Header(&'a str),
    Hide,
    Serialize,
    /// A sample of a list's items, or of a map's values.
    Items(&'a Literal),
    /// The text is in the grammar of the engine's declarations.
    Type {
        member: Option<&'a str>,
        text: &'a str,
    },
    MemberRange {
        member: &'a str,
        low: f64,
        high: f64,
    },
    MemberTooltip {
        member: &'a str,
        text: &'a str,
    },
    /// The [`ValueType`] that is written after the name, as in `var hp: int`. The compiler makes this one.
    CheckedType(&'a str),
    /// The enum of which the default is a member, if no type is written. The compiler makes this one too.
    EnumOfDefault(&'a str),
    /// It is none of Plait's own, so the engine must declare it.
    Attribute,
}

impl Annotation {
    pub const CHECKED_TYPE: &str = "type%checked";
    pub const ENUM_OF_DEFAULT: &str = "type%enum";

    /// Plait's own, each with how it is written.
    pub const OWN: [(&str, &str); 10] = [
        (Self::CHECKED_TYPE, "`@type%checked(\"type\")`"),
        (Self::ENUM_OF_DEFAULT, "`@type%enum(\"enum\")`"),
        ("entity", "`@entity`"),
        ("range", "`@range(low, high)` or `@range(\"member\", low, high)`, with the low end first"),
        ("tooltip", "`@tooltip(\"text\")` or `@tooltip(\"member\", \"text\")`"),
        ("header", "`@header(\"title\")`"),
        ("hide", "`@hide`"),
        ("serialize", "`@serialize`"),
        ("type", "`@type(\"type\")` or `@type(\"member\", \"type\")`"),
        ("items", "`@items(sample)`"),
    ];

    /// One of the two that the compiler makes.
    pub fn of_type(name: &str, ty: &ValueType) -> Self {
        Self {
            name: name.to_owned(),
            arguments: vec![Literal::Constant(Constant::String(ty.to_string().into()))],
        }
    }

    /// The error says how one of Plait's own should have been written.
    pub fn meaning(&self) -> Result<AnnotationMeaning<'_>, String> {
        use AnnotationMeaning as Meaning;
        use Constant::String as Text;
        use Literal::Constant as Scalar;

        let Some((name, usage)) = Self::OWN.into_iter().find(|(name, _)| *name == self.name) else {
            return Ok(Meaning::Attribute);
        };
        Ok(match (name, &self.arguments[..]) {
            ("header", [Scalar(Text(title))]) => Meaning::Header(title),
            (Self::CHECKED_TYPE, [Scalar(Text(text))]) if ValueType::parse(text).is_some() => {
                Meaning::CheckedType(text)
            }
            (Self::ENUM_OF_DEFAULT, [Scalar(Text(text))]) if ValueType::parse(text).is_some() => {
                Meaning::EnumOfDefault(text)
            }
            ("hide", []) => Meaning::Hide,
            ("serialize", []) => Meaning::Serialize,
            ("items", [sample]) => Meaning::Items(sample),
            ("type", [Scalar(Text(text))]) => Meaning::Type { member: None, text },
            ("type", [Scalar(Text(member)), Scalar(Text(text))]) => {
                Meaning::Type { member: Some(member), text }
            }
            ("tooltip", [Scalar(Text(member)), Scalar(Text(text))]) => {
                Meaning::MemberTooltip { member, text }
            }
            ("range", [Scalar(Text(member)), Scalar(low), Scalar(high)])
                if let Some((low, high)) = low.as_number().zip(high.as_number())
                    && low <= high =>
            {
                Meaning::MemberRange { member, low, high }
            }
            _ => return Err(format!("expected {usage}")),
        })
    }
}

impl<'a> AnnotationMeaning<'a> {
    /// The member that it is about, unless it is about the variable.
    pub fn member(self) -> Option<&'a str> {
        match self {
            Self::Type { member, .. } => member,
            Self::MemberRange { member, .. } | Self::MemberTooltip { member, .. } => Some(member),
            _ => None,
        }
    }
}

impl Annotations {
    /// Those of `others`, each of which has one in a verified program.
    pub fn meanings(&self) -> impl Iterator<Item = AnnotationMeaning<'_>> {
        self.others.iter().filter_map(|annotation| annotation.meaning().ok())
    }

    pub fn has(&self, wanted: AnnotationMeaning) -> bool {
        self.meanings().any(|meaning| meaning == wanted)
    }

    /// Whether any says what type the variable, or a part of it, is to have.
    pub fn give_types(&self) -> bool {
        self.meanings()
            .any(|meaning| matches!(meaning, AnnotationMeaning::Type { .. } | AnnotationMeaning::Items(_)))
    }

    /// The text of the variable's own `@type`.
    pub fn declared_type(&self) -> Option<&str> {
        self.meanings().find_map(|meaning| match meaning {
            AnnotationMeaning::Type { member: None, text } => Some(text),
            _ => None,
        })
    }

    /// The type that every value of the variable must have.
    pub fn checked_type(&self) -> Option<ValueType> {
        self.meanings().find_map(|meaning| match meaning {
            AnnotationMeaning::CheckedType(text) => ValueType::parse(text),
            _ => None,
        })
    }

    /// The enum, or the array of one, that the default of a variable with no type is of.
    pub fn enum_of_default(&self) -> Option<ValueType> {
        self.meanings().find_map(|meaning| match meaning {
            AnnotationMeaning::EnumOfDefault(text) => ValueType::parse(text),
            _ => None,
        })
    }

    /// The default of a variable that has these annotations and is declared with no value.
    pub fn implicit_default(&self) -> Literal {
        let is_typed = self.entity || self.declared_type().is_some();
        Literal::Constant(if is_typed { Constant::Null } else { Constant::Int(0) })
    }
}
