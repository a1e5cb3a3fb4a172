//! A kernel's parameter, for a struct whose arrays have sizes that are known only at run time.

use bytemuck::{Pod, cast_slice, cast_slice_mut};

/// The most that every driver takes. Batches travel here, so that nothing is allocated or copied for them.
pub const MOST_BYTES: usize = 4096;

/// Its members so far. They leave no gaps, so the kernel's struct must have none.
pub struct Parameter {
    words: [u64; MOST_BYTES / 8],
    len: usize,
}

impl Parameter {
    pub fn new() -> Self {
        Self { words: [0; _], len: 0 }
    }

    /// Appends an array.
    pub fn extend<T: Pod>(&mut self, values: &[T]) -> &mut Self {
        assert!(self.len.is_multiple_of(align_of::<T>()), "there would be a gap");
        let bytes: &[u8] = cast_slice(values);
        cast_slice_mut(&mut self.words)[self.len..][..bytes.len()].copy_from_slice(bytes);
        self.len += bytes.len();
        self
    }

    /// Appends an array of words.
    pub fn fill(&mut self, values: impl ExactSizeIterator<Item = u64>) -> &mut Self {
        assert!(self.len.is_multiple_of(8), "there would be a gap");
        let words = &mut self.words[self.len / 8..][..values.len()];
        self.len += size_of_val(words);
        words.iter_mut().zip(values).for_each(|(word, value)| *word = value);
        self
    }

    /// Appends a member.
    pub fn push<T: Pod>(&mut self, value: T) -> &mut Self {
        self.extend(&[value])
    }

    /// What a launch takes.
    pub fn words(&self) -> &[u64; MOST_BYTES / 8] {
        &self.words
    }
}
