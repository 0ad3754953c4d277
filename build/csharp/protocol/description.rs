//! Reads the protocol's description, by including its files with macros that keep each name and type as text.

/// A struct, or a request. Types are as Rust writes them.
pub struct DescribedStruct {
    pub doc: &'static [&'static str],
    pub name: &'static str,
    pub fields: Vec<DescribedField>,
}

pub struct DescribedField {
    pub doc: &'static [&'static str],
    pub name: &'static str,
    pub ty: &'static str,
}

pub struct DescribedRequest {
    pub arguments: DescribedStruct,
    pub reply: Option<&'static str>,
}

/// The requests that one C# class makes or handles.
pub struct RequestGroup {
    pub class: &'static str,
    pub requests: Vec<DescribedRequest>,
}

pub struct DescribedEnum {
    pub name: &'static str,
    /// Each is a name, or a name with its number.
    pub members: Vec<&'static str>,
}

pub struct DescribedConstant {
    pub name: &'static str,
    pub ty: &'static str,
    pub value: i128,
}

macro_rules! scalars {
    ($($name:ident = $number:ident;)*) => {
        vec![$((stringify!($name), stringify!($number))),*]
    };
}

macro_rules! constants {
    ($($(#[$doc:meta])* $name:ident: $ty:ty = $value:literal => $actual:expr;)*) => {
        vec![$(DescribedConstant { name: stringify!($name), ty: stringify!($ty), value: $value }),*]
    };
}

macro_rules! enums {
    ($(
        $(#[$doc:meta])*
        enum $name:ident { $($(#[$member_doc:meta])* $member:ident $(= $number:literal)?,)* }
    )*) => {
        vec![$(DescribedEnum {
            name: stringify!($name),
            members: vec![$(stringify!($member $(= $number)?)),*],
        }),*]
    };
}

macro_rules! described_struct {
    ($(#[doc = $doc:literal])* $name:ident { $($(#[doc = $field_doc:literal])* $field:ident: $ty:ty,)* }) => {
        DescribedStruct {
            doc: &[$($doc),*],
            name: stringify!($name),
            fields: vec![$(
                DescribedField { doc: &[$($field_doc),*], name: stringify!($field), ty: stringify!($ty) }
            ),*],
        }
    };
}

macro_rules! records {
    ($($(#[doc = $doc:literal])* struct $name:ident $(<$lifetime:lifetime>)? { $($fields:tt)* })*) => {
        vec![$(described_struct!($(#[doc = $doc])* $name { $($fields)* })),*]
    };
}

macro_rules! optional_type {
    () => {
        None
    };
    ($ty:ty) => {
        Some(stringify!($ty))
    };
}

macro_rules! request_groups {
    ($(
        $(#[$group_doc:meta])*
        $class:ident $(, $answer:ident)? {
            $(
                $(#[doc = $doc:literal])*
                $name:ident $(<$lifetime:lifetime>)? { $($fields:tt)* } $(-> $reply:ty)?;
            )*
        }
    )*) => {
        vec![$(RequestGroup {
            class: stringify!($class),
            requests: vec![$(DescribedRequest {
                arguments: described_struct!($(#[doc = $doc])* $name { $($fields)* }),
                reply: optional_type!($($reply)?),
            }),*],
        }),*]
    };
}

// C# makes no difference between these.
use {enums as runtime_enums, request_groups as core_requests, request_groups as service_requests};

/// Each Rust type that C# sees as a number, with that number's type.
pub fn scalars() -> Vec<(&'static str, &'static str)> {
    include!("../../../src/csharp/protocol/description/scalars.rs")
}

pub fn constants() -> Vec<DescribedConstant> {
    include!("../../../src/csharp/protocol/description/constants.rs")
}

pub fn runtime_enums() -> Vec<DescribedEnum> {
    include!("../../../src/csharp/protocol/description/runtime_enums.rs")
}

pub fn protocol_enums() -> Vec<DescribedEnum> {
    include!("../../../src/csharp/protocol/description/enums.rs")
}

pub fn records() -> Vec<DescribedStruct> {
    include!("../../../src/csharp/protocol/description/records.rs")
}

pub fn world_records() -> Vec<DescribedStruct> {
    include!("../../../src/csharp/protocol/description/worlds.rs")
}

pub fn core_requests() -> Vec<RequestGroup> {
    include!("../../../src/csharp/protocol/description/core_requests.rs")
}

pub fn service_requests() -> Vec<RequestGroup> {
    include!("../../../src/csharp/protocol/description/service_requests.rs")
}

pub fn weaver_records() -> Vec<DescribedStruct> {
    include!("../../../src/csharp/protocol/description/weaver.rs")
}

pub fn contexts_records() -> Vec<DescribedStruct> {
    include!("../../../src/csharp/protocol/description/contexts.rs")
}
