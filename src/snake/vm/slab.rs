//! A table that gives each entry a small number, and uses the numbers of removed entries again.

pub struct Slab<T> {
    entries: Vec<Option<T>>,
    free: Vec<u32>,
}

impl<T> Default for Slab<T> {
    fn default() -> Slab<T> {
        Slab { entries: Vec::new(), free: Vec::new() }
    }
}

impl<T> Slab<T> {
    pub fn insert(&mut self, entry: T) -> u64 {
        let number = self.free.pop().map_or(self.entries.len(), |number| number as usize);
        if number == self.entries.len() {
            self.entries.push(None);
        }
        self.entries[number] = Some(entry);
        number as u64
    }

    pub fn get(&self, number: u64) -> Option<&T> {
        self.entries.get(number as usize)?.as_ref()
    }

    pub fn remove(&mut self, number: u64) -> Option<T> {
        self.entries.get_mut(number as usize)?.take().inspect(|_| self.free.push(number as u32))
    }

    /// One more than the highest number that has been given out.
    pub fn places(&self) -> usize {
        self.entries.len()
    }

    /// The entries with their numbers.
    pub fn numbered(&self) -> impl Iterator<Item = (u64, &T)> {
        (0..).zip(&self.entries).filter_map(|(number, entry)| Some((number, entry.as_ref()?)))
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.entries.iter().flatten()
    }
}
