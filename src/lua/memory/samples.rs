//! Finds out who has filled the heap. Whoever happens to allocate last is seldom to blame, and a leak into a
//! shared table is held by no instance. So once the heap is half full, a sample of the blocks that are allocated is
//! remembered until they are freed; those that survive a collection show who made them, and at which line.

use crate::lua::state::CallSite;
use crate::lua::state::Lua;
use crate::lua::state::stack::LuaStack;
use crate::runtime::{Author, Authors, ScriptId};
use foldhash::HashMap;
use std::hash::Hash;
use std::rc::Rc;

/// The mean distance between samples is the memory limit divided by this.
const SAMPLES_IN_A_FULL_HEAP: usize = 2048;
const SHORTEST_INTERVAL: usize = 256;

/// Nobody is to blame unless one script's blocks come to the limit divided by this...
const LEAK_OF_ONE_SCRIPT: usize = 32;
/// ...or those of all scripts to the limit divided by this.
const LEAK_OF_ALL_SCRIPTS: usize = 8;

pub struct HeapSamples {
    /// By the address of the block.
    by_block: HashMap<usize, HeapSample>,
    /// The latest sample, until the next object that is made shows its line.
    without_line: Option<usize>,
    frame: u32,
    /// Varies the distance between samples, which could otherwise fall in step with a loop.
    random: fastrand::Rng,
}

#[derive(Clone)]
struct HeapSample {
    author: Author,
    /// How much memory it stands for.
    bytes: usize,
    frame: u32,
    /// It was made by a load, an attach or the engine. That is no leak, once it has succeeded.
    is_setup: bool,
    place: Option<(Rc<str>, u32)>,
}

/// Who is to blame for a full heap.
pub struct LeakSuspect {
    pub authors: Authors,
    pub bytes: usize,
    /// The file and line that allocated most of that.
    pub place: Option<(String, u32)>,
}

impl Default for HeapSamples {
    fn default() -> Self {
        Self {
            by_block: HashMap::default(),
            without_line: None,
            frame: 0,
            random: fastrand::Rng::with_seed(1),
        }
    }
}

/// Adds up the bytes of each key.
fn sum_by<K: Hash + Eq>(items: impl Iterator<Item = (K, usize)>) -> HashMap<K, usize> {
    let mut sums = HashMap::default();
    for (key, bytes) in items {
        *sums.entry(key).or_default() += bytes;
    }
    sums
}

fn largest<K>(sums: HashMap<K, usize>) -> Option<(K, usize)> {
    sums.into_iter().max_by_key(|(_, bytes)| *bytes)
}

impl HeapSamples {
    fn copy_from(&mut self, other: &Self) {
        // Each map keeps its room, which `clone_from` would give up whenever the two differ in it.
        self.by_block.clear();
        self.by_block.extend(other.by_block.iter().map(|(block, sample)| (*block, sample.clone())));
        self.without_line = None;
        self.frame = other.frame;
    }

    /// The surviving blocks of these authors, with the bytes that each stands for.
    pub fn blocks_of(&self, authors: Authors) -> HashMap<usize, usize> {
        let theirs =
            self.by_block.iter().filter(|(_, sample)| !sample.is_setup && authors.include(sample.author));
        theirs.map(|(block, sample)| (*block, sample.bytes)).collect()
    }

    /// Call this after a full collection. `running` wants `wanted` more bytes, and that request counts as a sample.
    pub fn suspect(
        &self,
        running: Author,
        is_setup: bool,
        wanted: usize,
        limit: usize,
    ) -> Option<LeakSuspect> {
        let request = HeapSample { author: running, bytes: wanted, frame: self.frame, is_setup, place: None };
        let may_be_leak = |sample: &&HeapSample| !sample.is_setup || (is_setup && sample.author == running);
        let samples: Vec<&HeapSample> =
            self.by_block.values().chain([&request]).filter(may_be_leak).collect();

        let script = self.likeliest_script(&samples, running)?;
        let of_script = || samples.iter().filter(|sample| sample.author.script() == script);
        let script_bytes: usize = of_script().map(|sample| sample.bytes).sum();
        let all_bytes: usize = samples.iter().map(|sample| sample.bytes).sum();
        if script_bytes < limit / LEAK_OF_ONE_SCRIPT && all_bytes < limit / LEAK_OF_ALL_SCRIPTS {
            // The heap is full of what was loaded and attached.
            return None;
        }

        // One instance or task is to blame if it made most of that, and otherwise the whole script is.
        let by_author = sum_by(of_script().map(|sample| (sample.author, sample.bytes)));
        let (author, author_bytes) = largest(by_author)?;
        let (authors, bytes) = if author_bytes > script_bytes / 2 {
            (Authors::One(author), author_bytes)
        } else {
            (Authors::Script(script), script_bytes)
        };

        let theirs = samples.iter().filter(|sample| authors.include(sample.author));
        let by_place = sum_by(theirs.filter_map(|sample| Some((sample.place.as_ref()?, sample.bytes))));
        let place = largest(by_place).map(|((file, line), _)| (file.to_string(), *line));
        Some(LeakSuspect { authors, bytes, place })
    }

    /// A slow leak keeps something of every frame, and a fast one is running now. What a script made in any one
    /// frame is more likely its data, or scratch that the next frame replaces. The inner `None` is code of no script.
    fn likeliest_script(&self, samples: &[&HeapSample], running: Author) -> Option<Option<ScriptId>> {
        // What a byte of each kind weighs, against 1 for those of a script's largest frame.
        const KEPT_FRAME_AFTER_FRAME: usize = 6;
        const BEING_MADE_NOW: usize = 4;

        let is_being_made = |sample: &HeapSample| sample.author == running && sample.frame == self.frame;
        let earlier = samples.iter().filter(|sample| !is_being_made(sample));
        let by_frame = sum_by(earlier.map(|sample| ((sample.author.script(), sample.frame), sample.bytes)));

        let mut totals: HashMap<Option<ScriptId>, (usize, usize)> = HashMap::default();
        for ((script, _), bytes) in by_frame {
            let (total, largest_frame) = totals.entry(script).or_default();
            *total += bytes;
            *largest_frame = bytes.max(*largest_frame);
        }

        let mut scores = HashMap::default();
        for (script, (total, largest_frame)) in totals {
            scores.insert(script, KEPT_FRAME_AFTER_FRAME * (total - largest_frame) + largest_frame);
        }
        let being_made: usize =
            samples.iter().filter(|sample| is_being_made(sample)).map(|sample| sample.bytes).sum();
        *scores.entry(running.script()).or_default() += BEING_MADE_NOW * being_made;
        largest(scores).map(|(script, _)| script)
    }
}

impl Lua {
    /// Above that, blocks are sampled.
    pub(crate) fn is_heap_under_half_full(&self) -> bool {
        self.native.memory_used.get() < self.native.sample_above.get()
    }

    pub(crate) fn sample_block(&self, block: usize, size: usize) {
        let interval = (self.services.limits().memory_bytes / SAMPLES_IN_A_FULL_HEAP).max(SHORTEST_INTERVAL);
        let samples = &mut *self.samples.borrow_mut();
        let sample = HeapSample {
            author: self.services.current_author(),
            bytes: size.max(interval),
            frame: samples.frame,
            is_setup: self.is_setting_up(),
            place: None,
        };
        samples.by_block.insert(block, sample);
        samples.without_line = Some(block);

        let distance_to_next = samples.random.usize(..2 * interval);
        self.native.until_sample.set(distance_to_next);
        self.native.has_samples.set(true);
        self.native.sample_needs_line.set(true);
    }

    #[inline]
    pub(crate) fn forget_block(&self, block: usize) {
        self.samples.borrow_mut().by_block.remove(&block);
    }

    /// Gives the latest sample the line that is running.
    pub(crate) fn locate_sample(&self, stack: LuaStack) {
        self.native.sample_needs_line.set(false);
        let samples = &mut *self.samples.borrow_mut();
        let Some(block) = samples.without_line.take() else { return };
        if let Some(sample) = samples.by_block.get_mut(&block)
            && sample.author == self.services.current_author()
        {
            sample.place = CallSite::innermost(stack).map(|site| (site.file.into(), site.line));
        }
    }

    /// These authors have been dealt with, and what is left of theirs is not to be held against them again.
    pub(crate) fn forget_samples_of(&self, authors: Authors) {
        self.samples.borrow_mut().by_block.retain(|_, sample| !authors.include(sample.author));
    }

    pub(crate) fn save_samples(&self, saved: &mut HeapSamples) {
        saved.copy_from(&self.samples.borrow());
    }

    pub(crate) fn restore_samples(&self, saved: &HeapSamples) {
        self.samples.borrow_mut().copy_from(saved);
        self.native.has_samples.set(!saved.by_block.is_empty());
        self.native.sample_needs_line.set(false);
    }

    /// Once a frame. Freeing a block costs more while there are samples, so they go when the heap has room again.
    pub(crate) fn age_samples(&self) {
        let samples = &mut *self.samples.borrow_mut();
        samples.frame = samples.frame.wrapping_add(1);
        if self.is_heap_under_half_full() && self.native.has_samples.get() {
            self.native.has_samples.set(false);
            samples.by_block.clear();
        }
    }
}
