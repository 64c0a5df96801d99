//! Dotted paths such as `errors.*.code`, arranged so that one scan can follow many at once.

use crate::date::digits;

/// Each path has one bit.
pub(crate) const MAX_PATHS: usize = 64;

#[derive(Debug, Default)]
pub(crate) struct Paths(Vec<Level>);

/// What the paths ask for at one depth.
#[derive(Debug, Default)]
pub(super) struct Level {
    /// Each name or index, and the path that takes it.
    steps: Vec<(Box<[u8]>, u64)>,
    /// The paths that take any member or element.
    any: u64,
    /// The paths that end here.
    pub(super) ends: u64,
}

fn steps(dotted: &str) -> impl Iterator<Item = &[u8]> {
    dotted.as_bytes().split(|byte| *byte == b'.')
}

pub(super) fn is_valid(dotted: &str) -> bool {
    !steps(dotted).any(|step| step.is_empty() || step.contains(&b'['))
}

impl Paths {
    /// Adds a path that a scan will report under `index`.
    pub(crate) fn add(&mut self, dotted: &str, index: usize) {
        let (bit, length) = (1 << (index % MAX_PATHS), steps(dotted).count());
        self.0.resize_with(length.max(self.0.len()), Level::default);
        for (depth, (level, step)) in self.0.iter_mut().zip(steps(dotted)).enumerate() {
            match step {
                b"*" => level.any |= bit,
                step => level.steps.push((step.into(), bit)),
            }
            if depth + 1 == length {
                level.ends |= bit;
            }
        }
    }

    pub(super) fn level(&self, depth: usize) -> Option<&Level> {
        self.0.get(depth)
    }
}

impl Level {
    #[inline(always)]
    pub(super) fn member(&self, name: &[u8]) -> u64 {
        let mut paths = self.any;
        for (step, bit) in &self.steps {
            if same(step, name) {
                paths |= bit;
            }
        }
        paths
    }

    pub(super) fn element(&self, position: u64) -> u64 {
        let taken = self.steps.iter().filter(|(step, _)| digits(step) == Some(position));
        taken.fold(self.any, |paths, (_, bit)| paths | bit)
    }
}

/// `==` without its call to `memcmp`, which costs more than these short names and codes do. Codes
/// tend to differ at the end.
#[inline(always)]
pub(crate) fn same(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len() && a.last() == b.last() && a.iter().zip(b).all(|(a, b)| a == b)
}
