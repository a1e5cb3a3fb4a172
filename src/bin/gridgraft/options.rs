//! Options of the form `--name a,b` or `--name=a,b`.

use gridgraft::runtime::Result;
use gridgraft::{ensure, error};

/// The options that have not been read yet, as a name and one value each.
pub struct Options<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Options<'a> {
    pub fn new(words: &[&'a str]) -> Result<Self> {
        let mut options = Vec::new();
        let mut words = words.iter().copied().peekable();
        while let Some(word) = words.next() {
            ensure!(word.starts_with("--"), "\"{word}\" is not an option; see `gridgraft help`");
            let (name, list) = word.split_once('=').unzip();
            let list = list.or_else(|| words.next_if(|next| !next.starts_with("--")));
            let list = list.ok_or_else(|| error!("{word} needs a value; see `gridgraft help`"))?;
            options.extend(list.split(',').map(|value| (name.unwrap_or(word), value.trim())));
        }
        Ok(Self(options))
    }

    /// The values given under any of `names`. An empty one is passed over. `expected` is for the error.
    pub fn take<T>(
        &mut self,
        names: &[&str],
        expected: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Vec<T>> {
        let given =
            self.0.extract_if(.., |(name, _)| names.contains(name)).filter(|(_, value)| !value.is_empty());
        given
            .map(|(name, value)| {
                parse(value).ok_or_else(|| error!("{name} is \"{value}\", but must be {expected}"))
            })
            .collect()
    }

    /// Refuses whatever was not read.
    pub fn finish(self) -> Result {
        self.0
            .first()
            .map_or(Ok(()), |(name, _)| Err(error!("there is no option {name}; see `gridgraft help`")))
    }
}
