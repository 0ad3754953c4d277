//! Small numbers for the functions and tasks that the runtime holds.

use crate::runtime::Token;

/// Tokens count from 1 and are used again, so that the Lua tables which they index stay dense.
pub struct Tokens<T> {
    items: Vec<Option<T>>,
    free: Vec<Token>,
}

impl<T> Default for Tokens<T> {
    fn default() -> Self {
        Self { items: Vec::new(), free: Vec::new() }
    }
}

impl<T> Tokens<T> {
    pub fn insert(&mut self, item: T) -> Token {
        let token = self.free.pop().unwrap_or_else(|| {
            self.items.push(None);
            self.items.len() as Token
        });
        self.items[token as usize - 1] = Some(item);
        token
    }

    pub fn get_mut(&mut self, token: Token) -> Option<&mut T> {
        self.items.get_mut((token as usize).checked_sub(1)?)?.as_mut()
    }

    pub fn remove(&mut self, token: Token) -> Option<T> {
        let item = self.items.get_mut((token as usize).checked_sub(1)?)?.take()?;
        self.free.push(token);
        Some(item)
    }
}
