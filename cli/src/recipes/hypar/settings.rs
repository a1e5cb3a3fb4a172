//! HyPar's `solver.inp`: words between `begin` and `end`, of which a later setting overrules an earlier.

use std::fs;
use std::path::Path;

use gridgraft_runtime::{Result, error};

use crate::system::About;

pub const NAME: &str = "solver.inp";

pub struct Settings {
    words: Vec<String>,
}

impl Settings {
    /// Those of the run in a folder.
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(NAME);
        let text = String::from_utf8_lossy(&fs::read(&path).about(&path)?).into_owned();
        let words = text.trim_start_matches('\u{feff}').split_whitespace().take_while(|word| *word != "end");
        Ok(Self { words: words.map(String::from).collect() })
    }

    /// The first word of a setting.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.words.windows(2).rfind(|pair| pair[0] == name).map(|pair| pair[1].as_str())
    }

    /// A setting that is a count, or 0 if there is none.
    pub fn count(&self, name: &str) -> Result<usize> {
        let word = self.get(name).unwrap_or("0");
        word.parse().map_err(|_| error!("{NAME} has `{name} {word}`, which is no count"))
    }

    /// The file for a run of so many steps that writes its solution at each. With `is_alone`, it is for one rank.
    pub fn shortened(&self, steps: u32, is_alone: bool) -> Result<String> {
        let mut words = self.words.clone();
        let mut is_in_layout = false;
        for word in words.iter_mut().filter(|_| is_alone) {
            is_in_layout = word == "iproc" || (is_in_layout && word.parse::<u32>().is_ok());
            if is_in_layout && word != "iproc" {
                *word = "1".into();
            }
        }
        let last = self.count("restart_iter")? + steps as usize;
        let output =
            "screen_op_iter 1\nfile_op_iter 1\nop_file_format binary\nop_overwrite no\noutput_mode serial";
        Ok(format!("{}\nn_iter {last}\n{output}\nend\n", words.join("\n")))
    }
}
