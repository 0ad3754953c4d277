//! The macros that turn the files in `description/` into Rust, and into checks that fail the build.

macro_rules! scalars {
    ($($name:ident = $number:ident;)*) => {
        const _: () = {
            $(
                assert!(size_of::<$name>() == size_of::<$number>());
                assert!(align_of::<$name>() == align_of::<$number>());
            )*
        };
    };
}

macro_rules! constants {
    ($($(#[$doc:meta])* $name:ident: $ty:ty = $described:literal => $actual:expr;)*) => {
        const _: () = {
            $(assert!($described == $actual, concat!("C# has the wrong value for ", stringify!($name)));)*
        };
    };
}

macro_rules! runtime_enums {
    ($(enum $name:ident { $($member:ident = $number:literal,)* })*) => {
        $(
            const _: () = {
                assert!(size_of::<$name>() == size_of::<u32>());
                $(assert!($name::$member as u32 == $number);)*
            };

            // This match is not exhaustive if the description lacks a member.
            const _: fn($name) = |member| match member {
                $($name::$member => {})*
            };
        )*
    };
}

macro_rules! enums {
    ($($(#[$doc:meta])* enum $name:ident { $($(#[$member_doc:meta])* $member:ident,)* })*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, PartialEq, Eq)]
            #[repr(u32)]
            #[allow(dead_code, reason = "only C# makes some of the members")]
            pub enum $name {
                $($(#[$member_doc])* $member,)*
            }
        )*
    };
}

macro_rules! records {
    ($(
        $(#[$doc:meta])*
        struct $name:ident $(<$lifetime:lifetime>)? { $($(#[$field_doc:meta])* $field:ident: $ty:ty,)* }
    )*) => {
        $(
            $(#[$doc])*
            #[repr(C)]
            #[allow(dead_code, reason = "only C# makes some of the structs, or reads them")]
            pub struct $name $(<$lifetime>)? {
                $($(#[$field_doc])* pub $field: $ty,)*
            }
        )*
    };
}

/// The type after a request's arrow, or `()` if it has none.
macro_rules! reply_type {
    () => {
        ()
    };
    ($reply:ty) => {
        $reply
    };
}

macro_rules! core_requests {
    ($(
        $(#[$group_doc:meta])*
        $group:ident {
            $($(#[$doc:meta])* $name:ident $(<$lifetime:lifetime>)? { $($fields:tt)* } $(-> $reply:ty)?;)*
        }
    )*) => {
        enums! { enum CoreRequestKind { $($($name,)*)* } }

        $($(
            records! { $(#[$doc])* struct $name $(<$lifetime>)? { $($fields)* } }

            // SAFETY: ScriptCore's side is generated from the same description.
            unsafe impl $(<$lifetime>)? CoreRequest for $name $(<$lifetime>)? {
                const KIND: CoreRequestKind = CoreRequestKind::$name;
                type Reply<'reply> = reply_type!($($reply)?);
            }
        )*)*
    };
}

/// `interop/services.rs` includes the same description again, to dispatch the requests.
macro_rules! service_requests {
    ($(
        $(#[$group_doc:meta])*
        $group:ident, $answer:ident {
            $($(#[$doc:meta])* $name:ident $(<$lifetime:lifetime>)? { $($fields:tt)* } $(-> $reply:ty)?;)*
        }
    )*) => {
        enums! { enum ServiceKind { $($($name,)*)* } }

        $($(
            records! { $(#[$doc])* struct $name $(<$lifetime>)? { $($fields)* } }

            impl $(<$lifetime>)? ServiceRequest for $name $(<$lifetime>)? {
                type Reply = reply_type!($($reply)?);
            }
        )*)*
    };
}
