//! Values that JavaScript refers to by a slot number of its choosing.

use crate::error::Thrown;

pub(crate) struct Table<T>(Vec<Option<Box<T>>>);

impl<T> Table<T> {
    pub(crate) const fn new() -> Self {
        Self(Vec::new())
    }

    pub(crate) fn put(&mut self, slot: usize, value: T) {
        if self.0.len() <= slot {
            self.0.resize_with(slot + 1, || None);
        }
        if let Some(place) = self.0.get_mut(slot) {
            *place = Some(Box::new(value));
        }
    }

    pub(crate) fn get(&mut self, slot: usize) -> Result<&mut T, Thrown> {
        self.0.get_mut(slot).and_then(Option::as_deref_mut).ok_or_else(Thrown::bug)
    }

    pub(crate) fn take(&mut self, slot: usize) -> Option<Box<T>> {
        self.0.get_mut(slot)?.take()
    }
}
