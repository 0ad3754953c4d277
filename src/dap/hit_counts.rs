//! Which of a breakpoint's hits stop the game.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HitCount {
    Exactly(u64),
    AtLeast(u64),
    Below(u64),
    Every(u64),
}

impl HitCount {
    /// Hits count from 1.
    pub fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let (operator, number) = text.split_at(text.find(|c: char| c.is_ascii_digit()).unwrap_or(0));
        match (operator.trim_end(), number.parse::<u64>()) {
            ("" | "=" | "==", Ok(number)) => Ok(Self::Exactly(number)),
            (">=", Ok(number)) => Ok(Self::AtLeast(number)),
            (">", Ok(number)) => Ok(Self::AtLeast(number.saturating_add(1))),
            ("<", Ok(number)) => Ok(Self::Below(number)),
            ("<=", Ok(number)) => Ok(Self::Below(number.saturating_add(1))),
            ("%", Ok(number @ 1..)) => Ok(Self::Every(number)),
            _ => Err(format!("'{text}' is no hit count: write a number, alone or after >, >=, <, <= or %")),
        }
    }

    pub fn includes(self, hit: u64) -> bool {
        match self {
            Self::Exactly(number) => hit == number,
            Self::AtLeast(number) => hit >= number,
            Self::Below(number) => hit < number,
            Self::Every(number) => hit.is_multiple_of(number),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::HitCount;

    #[test]
    fn each_form_picks_its_hits() {
        let forms: [(&str, &[u64]); 7] = [
            ("3", &[3]),
            (" == 3 ", &[3]),
            (">4", &[5, 6]),
            (">= 4", &[4, 5, 6]),
            ("<3", &[1, 2]),
            ("<=3", &[1, 2, 3]),
            ("% 3", &[3, 6]),
        ];
        for (text, hits) in forms {
            let count = HitCount::parse(text).unwrap();
            assert_eq!(Vec::from_iter((1..=6).filter(|hit| count.includes(*hit))), hits, "{text}");
        }
    }

    #[test]
    fn anything_else_is_refused() {
        for text in ["", "%0", "-1", "3x", "三", "> ", "!= 2", "99999999999999999999"] {
            assert!(HitCount::parse(text).is_err(), "{text}");
        }
    }
}
