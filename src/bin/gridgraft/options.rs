//! Options of the form `--name a,b` or `--name=a,b`.

use gridgraft_runtime::{Result, ensure, error};

/// The options that have not been read yet, as a name and at most one value each.
pub struct Options<'a>(Vec<(&'a str, Option<&'a str>)>);

impl<'a> Options<'a> {
    pub fn new(words: &[&'a str]) -> Result<Self> {
        let mut options = Vec::new();
        let mut words = words.iter().copied().peekable();
        while let Some(word) = words.next() {
            ensure!(word.starts_with("--"), "\"{word}\" is not an option; see `gridgraft help`");
            let (name, list) = word.split_once('=').unzip();
            let name = name.unwrap_or(word);
            match list.or_else(|| words.next_if(|next| !next.starts_with("--"))) {
                Some(list) => options.extend(list.split(',').map(|value| (name, Some(value.trim())))),
                None => options.push((name, None)),
            }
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
            self.0.extract_if(.., |(name, _)| names.contains(name)).filter(|&(_, value)| value != Some(""));
        given
            .map(|(name, value)| {
                let value = value.ok_or_else(|| error!("{name} needs a value, which must be {expected}"))?;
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
