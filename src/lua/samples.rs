//! Finds out who has filled the heap. Whoever happens to allocate last is seldom to blame, and a leak into a
//! shared table is held by no instance. So once the heap is half full, a sample of the blocks that are allocated is
//! remembered until they are freed; those that survive a collection show who made them, and at which line.

use super::errors::Frame;
use super::stack::Stack;
use super::state::Vm;
use crate::runtime::{Author, Authors, ScriptId};
use foldhash::HashMap;
use std::hash::Hash;

/// The mean distance between samples is the memory limit divided by this.
const SAMPLES_IN_A_FULL_HEAP: usize = 2048;
const SHORTEST_INTERVAL: usize = 256;

pub struct Samples {
    by_block: HashMap<usize, Sample>,
    /// The latest sample, until the next object that is made shows its line.
    unplaced: Option<usize>,
    frame: u32,
    /// Varies the distance between samples, which could else fall in step with a loop.
    random: fastrand::Rng,
}

struct Sample {
    author: Author,
    /// How much memory it stands for.
    bytes: usize,
    frame: u32,
    /// It was made by a load, an attach or the engine. That is no leak, once it has succeeded.
    is_setup: bool,
    place: Option<(String, u32)>,
}

/// Who is to blame for a full heap.
pub struct Suspect {
    pub authors: Authors,
    pub bytes: usize,
    /// The file and line that allocated most of that.
    pub place: Option<(String, u32)>,
}

impl Default for Samples {
    fn default() -> Self {
        Self { by_block: HashMap::default(), unplaced: None, frame: 0, random: fastrand::Rng::with_seed(1) }
    }
}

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

impl Samples {
    /// The surviving blocks of these authors, with the bytes that each stands for.
    pub fn blocks_of(&self, authors: Authors) -> HashMap<usize, usize> {
        let theirs =
            self.by_block.iter().filter(|(_, sample)| !sample.is_setup && authors.include(sample.author));
        theirs.map(|(block, sample)| (*block, sample.bytes)).collect()
    }

    /// Call after a full collection. `running` wants `wanted` more bytes.
    pub fn suspect(&self, running: Author, is_setup: bool, wanted: usize, limit: usize) -> Option<Suspect> {
        let request = Sample { author: running, bytes: wanted, frame: self.frame, is_setup, place: None };
        let counts = |sample: &&Sample| !sample.is_setup || (is_setup && sample.author == running);
        let samples: Vec<&Sample> = self.by_block.values().chain([&request]).filter(counts).collect();

        let script = self.likeliest_script(&samples, running)?;
        let of_script = || samples.iter().filter(|sample| sample.author.script() == script);
        let script_bytes: usize = of_script().map(|sample| sample.bytes).sum();
        let all_bytes: usize = samples.iter().map(|sample| sample.bytes).sum();
        if script_bytes < limit / 32 && all_bytes < limit / 8 {
            // The heap is full of what was loaded and attached.
            return None;
        }

        let (author, bytes) = largest(sum_by(of_script().map(|sample| (sample.author, sample.bytes))))?;
        let (authors, bytes) = if bytes > script_bytes / 2 {
            (Authors::One(author), bytes)
        } else {
            (Authors::Script(script), script_bytes)
        };
        let theirs = samples.iter().filter(|sample| authors.include(sample.author));
        let places = sum_by(theirs.filter_map(|sample| Some((sample.place.as_ref()?, sample.bytes))));
        Some(Suspect { authors, bytes, place: largest(places).map(|(place, _)| place.clone()) })
    }

    /// A slow leak keeps something of every frame, and a fast one is running now. What a script made in any one
    /// frame is more likely its data, or scratch that the next frame replaces.
    fn likeliest_script(&self, samples: &[&Sample], running: Author) -> Option<Option<ScriptId>> {
        const KEPT_FRAME_AFTER_FRAME: usize = 6;
        const BEING_MADE_NOW: usize = 4;
        let is_being_made = |sample: &Sample| sample.author == running && sample.frame == self.frame;
        let earlier = samples.iter().filter(|sample| !is_being_made(sample));
        let by_frame = sum_by(earlier.map(|sample| ((sample.author.script(), sample.frame), sample.bytes)));

        let mut totals: HashMap<Option<ScriptId>, (usize, usize)> = HashMap::default();
        for ((script, _), bytes) in by_frame {
            let (total, largest_frame) = totals.entry(script).or_default();
            *total += bytes;
            *largest_frame = bytes.max(*largest_frame);
        }
        let kept = totals.into_iter().map(|(script, (total, largest_frame))| {
            (script, KEPT_FRAME_AFTER_FRAME * (total - largest_frame) + largest_frame)
        });
        let now: usize =
            samples.iter().filter(|sample| is_being_made(sample)).map(|sample| sample.bytes).sum();
        largest(sum_by(kept.chain([(running.script(), BEING_MADE_NOW * now)]))).map(|(script, _)| script)
    }
}

impl Vm {
    pub(super) fn sample_block(&self, block: usize, size: usize) {
        let rt = self.runtime();
        let interval = (rt.limits().memory_bytes / SAMPLES_IN_A_FULL_HEAP).max(SHORTEST_INTERVAL);
        let samples = &mut *self.samples.borrow_mut();
        let sample = Sample {
            author: rt.current_author(),
            bytes: size.max(interval),
            frame: samples.frame,
            is_setup: self.is_setting_up(),
            place: None,
        };
        samples.by_block.insert(block, sample);
        samples.unplaced = Some(block);
        self.shared.until_sample.set(samples.random.usize(..2 * interval));
        self.shared.has_samples.set(true);
        self.shared.wants_place.set(true);
    }

    #[inline]
    pub(super) fn forget_block(&self, block: usize) {
        self.samples.borrow_mut().by_block.remove(&block);
    }

    pub(super) fn place_sample(&self, stack: Stack) {
        self.shared.wants_place.set(false);
        let samples = &mut *self.samples.borrow_mut();
        if let Some(sample) = samples.unplaced.take().and_then(|block| samples.by_block.get_mut(&block))
            && sample.author == self.runtime().current_author()
        {
            sample.place = Frame::innermost(stack).map(|frame| (frame.file, frame.line));
        }
    }

    /// These authors have been dealt with, and what is left of theirs is not to be held against them again.
    pub(super) fn forget_samples_of(&self, authors: Authors) {
        self.samples.borrow_mut().by_block.retain(|_, sample| !authors.include(sample.author));
    }

    /// Once a frame. Freeing a block costs more while there are samples, so they go when the heap has room again.
    pub(super) fn age_samples(&self) {
        let samples = &mut *self.samples.borrow_mut();
        samples.frame = samples.frame.wrapping_add(1);
        if self.shared.memory_used.get() < self.shared.sample_above.get() && self.shared.has_samples.take() {
            samples.by_block.clear();
        }
    }
}
