//! Keeps a fully static host whole.
//!
//! GCC's run-time libraries refer to the thread functions weakly, and call them all once one of them is linked.
//! A static link brings in only those that we name, and the host would then jump to null. So we name them all.

use std::hint::black_box;

macro_rules! addresses {
    ($($function:ident)*) => { [$(libc::$function as *const ()),*] };
}

/// Has no effect but on the link.
pub(super) fn keep_thread_functions() {
    black_box(addresses! {
        pthread_create pthread_join pthread_detach pthread_cancel pthread_self pthread_equal pthread_once
        pthread_key_create pthread_key_delete pthread_getspecific pthread_setspecific sched_yield
        pthread_mutex_init pthread_mutex_destroy pthread_mutex_lock pthread_mutex_unlock
        pthread_mutex_trylock pthread_mutex_timedlock
        pthread_mutexattr_init pthread_mutexattr_destroy pthread_mutexattr_settype
        pthread_cond_init pthread_cond_destroy pthread_cond_signal pthread_cond_broadcast
        pthread_cond_wait pthread_cond_timedwait
        pthread_rwlock_init pthread_rwlock_destroy pthread_rwlock_rdlock pthread_rwlock_wrlock
        pthread_rwlock_tryrdlock pthread_rwlock_trywrlock pthread_rwlock_unlock
    });
}
