//! The enums that the engine declares, and those of scripts as an inspector sees them.

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Enum {
    /// May have a prefix, as a function's name may.
    pub name: String,
    pub members: Vec<(String, i64)>,
    /// Whether members may be combined, so that a value is any set of their bits.
    pub is_flags: bool,
}

impl Enum {
    pub fn value_of(&self, member: &str) -> Option<i64> {
        self.members.iter().find(|(name, _)| name == member).map(|(_, value)| *value)
    }

    pub fn name_of(&self, member: i64) -> Option<&str> {
        self.members.iter().find(|(_, value)| *value == member).map(|(name, _)| name.as_str())
    }

    /// Accepts a member, or for flags any combination of members.
    pub fn check(&self, value: i64) -> Result<(), String> {
        if !self.is_flags {
            return self
                .name_of(value)
                .map(drop)
                .ok_or_else(|| format!("{value} is not a member of {}", self.name));
        }
        let all_bits = self.members.iter().fold(0, |bits, (_, member)| bits | member);
        if value & !all_bits != 0 {
            return Err(format!("{value} is not a combination of the members of {}", self.name));
        }
        Ok(())
    }
}
