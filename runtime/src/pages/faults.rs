//! The handler of SIGSEGV. A fault in our range goes to a thread of ours, and any other to the host's handler.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32};
use std::{mem, ptr};

use libc::{SIGSEGV, siginfo_t};

use super::{GUARDED, Routine, offset};
use crate::counter::Counter;
use crate::{Result, error, fork, signals, stacks};

/// What SIGSEGV did before.
static HOSTS_ACTION: OnceLock<libc::sigaction> = OnceLock::new();

/// Starts the thread, and installs the handler.
pub(super) fn catch() -> Result {
    Desk::of_this_process()?;
    // SAFETY: an action is plain data, and the handler takes the arguments of `SA_SIGINFO`.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(SIGSEGV, ptr::null(), &mut action);
        HOSTS_ACTION.get_or_init(|| action);
        // The host's handler is called with the mask that it asked for, and on a stack that has not overflowed.
        action.sa_flags = action.sa_flags & !libc::SA_RESETHAND | libc::SA_SIGINFO | libc::SA_ONSTACK;
        action.sa_sigaction = handle as *const () as usize;
        libc::sigaction(SIGSEGV, &action, ptr::null_mut());
    }
    Ok(())
}

extern "C" fn handle(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes both records, and each thread has an `errno`.
    unsafe {
        let (errno, is_fault) = (*libc::__errno_location(), (*info).si_code > 0);
        let (touched, instruction) = (offset((*info).si_addr()), instruction(&*context.cast()));
        // No access makes an array fit to be jumped to.
        let touched = touched.filter(|_| is_fault && offset(instruction).is_none());
        let is_served = touched.is_some_and(|offset| {
            let routine = Routine::at(instruction);
            signals::deafened(|| Desk::of_this_process().is_ok_and(|desk| desk.ask(offset, routine)))
        });
        *libc::__errno_location() = errno;
        if !is_served {
            pass_on(signal, info, context);
        }
    }
}

fn instruction(context: &libc::ucontext_t) -> *const c_void {
    #[cfg(target_arch = "x86_64")]
    let address = context.uc_mcontext.gregs[libc::REG_RIP as usize];
    #[cfg(target_arch = "aarch64")]
    let address = context.uc_mcontext.pc;
    ptr::without_provenance(address as usize)
}

/// Does what the signal would have done without us.
///
/// # Safety
/// The arguments are the handler's own.
unsafe fn pass_on(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    static HAS_RUN: AtomicBool = AtomicBool::new(false);
    let Some(action) = HOSTS_ACTION.get() else { return };
    let is_spent = action.sa_flags & libc::SA_RESETHAND != 0 && HAS_RUN.swap(true, Relaxed);
    // SAFETY: the caller's contract. A handler of one argument ignores the other two.
    unsafe {
        let was_sent = (*info).si_code <= 0;
        match if is_spent { libc::SIG_DFL } else { action.sa_sigaction } {
            libc::SIG_IGN if was_sent => {}
            libc::SIG_DFL | libc::SIG_IGN => {
                // A fault comes again by itself, and the core file then shows its place.
                libc::signal(signal, libc::SIG_DFL);
                if was_sent {
                    libc::raise(signal);
                }
            }
            handler => {
                mem::transmute::<usize, extern "C" fn(c_int, *mut siginfo_t, *mut c_void)>(handler)(
                    signal, info, context,
                );
            }
        }
    }
}

/// Where faulting threads take turns to be served. The work needs a large stack, which a handler lacks.
#[derive(Default)]
struct Desk {
    generation: usize,
    tickets: AtomicU32,
    /// How many requests have been made, answered, and taken away again.
    asked: Counter,
    answered: Counter,
    left: Counter,
    /// It is on the stack of the thread whose turn it is.
    request: AtomicPtr<Request>,
}

struct Request {
    offset: usize,
    routine: Routine,
    is_served: bool,
}

impl Desk {
    /// A forked child lacks its parent's thread, and starts its own at its first fault.
    fn of_this_process() -> Result<&'static Self> {
        static DESK: AtomicPtr<Desk> = AtomicPtr::new(ptr::null_mut());
        let (generation, known) = (fork::generation(), DESK.load(Acquire));
        // SAFETY: a desk is never freed.
        if let Some(desk) = unsafe { known.as_ref() }.filter(|desk| desk.generation == generation) {
            return Ok(desk);
        }
        let desk: &Self = Box::leak(Box::new(Self { generation, ..Self::default() }));
        let builder = stacks::thread_with(stacks::BYTES).name("gridgraft-pages".into());
        signals::deafened(|| builder.spawn(|| desk.serve()))
            .map_err(|cause| error!("cannot start a thread: {cause}"))?;
        // If two threads get here at once, each has a desk that works.
        DESK.swap(ptr::from_ref(desk).cast_mut(), AcqRel);
        Ok(desk)
    }

    fn ask(&self, offset: usize, routine: Routine) -> bool {
        let (ticket, mut request) =
            (self.tickets.fetch_add(1, Relaxed), Request { offset, routine, is_served: false });
        self.left.wait_until(|left| left == ticket);
        self.request.store(&raw mut request, Relaxed);
        self.asked.raise(1);
        self.answered.wait_until(|answered| answered != ticket);
        self.left.raise(i32::MAX);
        request.is_served
    }

    fn serve(&self) {
        loop {
            self.asked.wait_until(|asked| asked != self.answered.get());
            // SAFETY: the asker leaves its request alone until it is answered.
            let request = unsafe { &mut *self.request.load(Relaxed) };
            request.is_served =
                GUARDED.get().is_some_and(|guarded| guarded.keeper.fault(request.offset, &request.routine));
            self.answered.raise(1);
        }
    }
}
