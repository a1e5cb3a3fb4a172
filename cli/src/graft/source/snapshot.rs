//! The source of an object as it was when the object was compiled. The files may have changed since.

use std::collections::BTreeMap;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, iter};

use gridgraft_runtime::Result;

use super::tokens::{self, Line};
use super::{digest, listing, preprocessed};
use crate::graft::WORK;
use crate::graft::command_line::{CommandLine, Language};
use crate::objects::Object;
use crate::system::About;

/// Parts the tokens of a stored line. It is ASCII's unit separator.
const SEPARATOR: &str = "\x1f";

#[derive(Clone)]
pub struct Snapshot {
    command: CommandLine,
    pub(super) language: Language,
    /// The listing, a line to a line.
    text: String,
    /// The digest of the `.mod` file of each Fortran module that the source uses.
    pub(super) modules: BTreeMap<String, String>,
}

impl Snapshot {
    /// Reads what a command is about to compile.
    pub fn take(command: &CommandLine) -> Option<Self> {
        let original = preprocessed::original(command);
        let command = original.as_ref().unwrap_or(command);
        let (file, language) = command.source()?;
        Some(Self::of(command, file, language))
    }

    /// Reads any file, with the flags of a command.
    pub fn of(command: &CommandLine, file: &Path, language: Language) -> Self {
        let lines = listing::read(command, file, language);
        let text = lines.iter().map(|line| line.join(SEPARATOR) + "\n").collect();
        Self { command: command.clone(), language, text, modules: BTreeMap::new() }
    }

    pub(super) fn lines(&self) -> impl Iterator<Item = Line> {
        self.text.split_terminator('\n').map(|line| line.split(SEPARATOR).map(Into::into).collect())
    }

    /// Whether it has the lines of `text` in a row, whatever their layout and comments.
    pub fn has_lines(&self, text: &str) -> bool {
        let wanted = tokens::lines(text, self.language);
        Vec::from_iter(self.lines()).windows(wanted.len()).any(|lines| lines == wanted)
    }

    pub fn file(&self) -> &Path {
        self.command.source().map_or(Path::new(""), |(file, _)| file)
    }

    /// Whether the files, seen from the present folder, still have these tokens.
    pub fn is_current(&self) -> bool {
        Self::of(&self.command, self.file(), self.language).text == self.text
    }

    /// The digest of a module's `.mod` file as it is now.
    pub(super) fn module_digest(&self, name: &str) -> Option<String> {
        let mut folders = iter::once(PathBuf::from(".")).chain(self.command.search_path());
        folders.find_map(|folder| fs::read(folder.join(format!("{name}.mod"))).ok()).map(digest)
    }

    fn folder() -> PathBuf {
        Path::new(WORK).join("sources")
    }

    /// Stores it as the source of an object that has just been written. The file has the object's digest, the
    /// modules' and the listing, a NUL, and the command.
    pub fn save(&self, object: &Path) -> Result {
        let Ok(contents) = fs::read(object) else { return Ok(()) };
        let mut head = vec![digest(contents)];
        if self.language.is_fortran() {
            for name in self.lines().filter_map(|line| super::fortran::used_module(&line)) {
                head.extend(self.module_digest(&name).map(|digest| format!("{name}={digest}")));
            }
        }
        let text = format!("{}\n{}", head.join(" "), self.text).replace('\0', " ");
        let path = Self::folder().join(digest(object.as_os_str().as_bytes()));
        fs::create_dir_all(Self::folder()).about(WORK)?;
        fs::write(&path, [text.into_bytes(), self.command.to_bytes()].join(&0)).about(&path)
    }

    fn load(path: &Path) -> Option<(String, Self)> {
        let bytes = fs::read(path).ok()?;
        let end = bytes.iter().position(|&byte| byte == 0)?;
        let command = CommandLine::from_bytes(&bytes[end + 1..]);
        let (head, text) = str::from_utf8(&bytes[..end]).ok()?.split_once('\n')?;
        let mut head = head.split(' ');
        let object = head.next()?.into();
        let modules =
            head.filter_map(|pair| pair.split_once('=')).map(|(name, digest)| (name.into(), digest.into()));
        let language = command.source()?.1;
        Some((object, Self { command, language, text: text.into(), modules: modules.collect() }))
    }

    /// The first source of these objects that has changed since it was compiled, given the objects' digests.
    pub fn first_changed(objects: &[String]) -> Option<PathBuf> {
        let all = Self::load_all();
        objects.iter().find_map(|object| match all.get(object) {
            Some(snapshot) => (!snapshot.is_current()).then(|| snapshot.file().into()),
            None => Some("an object".into()),
        })
    }

    /// The one that was stored for an object in the present folder.
    pub fn of_object(object: &Object) -> Option<Self> {
        Self::load_all().remove(&object.digest)
    }

    /// All that were stored in the present folder, by their objects' digests.
    pub fn load_all() -> BTreeMap<String, Self> {
        let files = fs::read_dir(Self::folder()).into_iter().flatten().flatten();
        files.filter_map(|file| Self::load(&file.path())).collect()
    }
}
