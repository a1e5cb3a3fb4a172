//! Errors, and the one line that each of them prints.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::fmt::{self, Display};

use super::warn;

/// Why a call failed, in words for the person who runs the host.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<str>);

/// The result of anything that can be refused.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

impl Error {
    /// An error with this cause.
    #[cold]
    pub fn new(cause: impl Display) -> Self {
        Self(cause.to_string().into())
    }

    /// Puts `subject` in front of the cause.
    #[cold]
    pub fn about(self, subject: impl Display) -> Self {
        Self(format!("{subject}: {self}").into())
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// Makes an [`Error`] from a format string.
#[macro_export]
macro_rules! error {
    ($($cause:tt)+) => {
        $crate::Error::new(format_args!($($cause)+))
    };
}

/// Returns an [`Error`] unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($cause:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error!($($cause)+));
        }
    };
}

thread_local!(static LAST: RefCell<CString> = RefCell::default());

/// This thread's latest error, or an empty string. It is valid until this thread's next error.
pub fn last_error() -> *const c_char {
    LAST.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// Prints the failure of a call, and keeps it for [`last_error`].
#[cold]
pub(super) fn report(symbol: &str, error: &Error) -> CString {
    let line = format!("{symbol}: {error}").replace(['\n', '\0'], " ");
    warn(&line);
    let line = CString::new(line).unwrap_or_default();
    // A host's exit handler may call us after this thread's storage has gone.
    _ = LAST.try_with(|last| last.replace(line.clone()));
    line
}
