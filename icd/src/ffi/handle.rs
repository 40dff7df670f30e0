//! Handles. One points to an [`Object`] in an `Arc`, which the application's references and those of
//! other objects keep alive together; only the former are counted for it to see.

use super::notifier::Notifier;
use std::ffi::c_void;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicPtr, AtomicU32, AtomicU64, Ordering::Relaxed};
use tuff_core::{self as rt, Result};

/// The table through which the ICD loader calls us. It names every entry point, so it is defined after them all,
/// and put here by the calls that give an application its first handle.
pub(crate) static DISPATCH_TABLE: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());

/// What an ICD loader wants to find in every object, beside that table.
pub(crate) static DISPATCH_DATA: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());

/// What a handle stands for.
pub(crate) trait Kind: Send + Sync + 'static {
    /// Tells handles of this kind from all others.
    const TAG: [u8; 8];

    /// The error for a handle that is not of this kind.
    fn invalid() -> rt::Error;

    /// The callback of the object's context.
    fn notifier(&self) -> Option<Notifier> {
        None
    }
}

#[repr(C)]
pub(crate) struct Object<T> {
    /// These two are first, where the ICD loader looks for them.
    dispatch: AtomicPtr<c_void>,
    dispatch_data: AtomicPtr<c_void>,
    tag: AtomicU64,
    references: AtomicU32,
    object: T,
}

pub(crate) type Shared<T> = Arc<Object<T>>;

impl<T: Kind> Object<T> {
    /// An object with one reference.
    pub fn new(value: T) -> Shared<T> {
        Arc::new(Object {
            dispatch: DISPATCH_TABLE.load(Relaxed).into(),
            dispatch_data: DISPATCH_DATA.load(Relaxed).into(),
            tag: u64::from_ne_bytes(T::TAG).into(),
            references: 1.into(),
            object: value,
        })
    }

    /// A new object, whose one reference is the application's.
    pub fn create(value: T) -> Handle<T> {
        Handle(Arc::into_raw(Self::new(value)))
    }

    /// For one that is older than the last change of [`DISPATCH_DATA`].
    pub fn renew_dispatch_data(&self) {
        self.dispatch_data
            .store(DISPATCH_DATA.load(Relaxed), Relaxed);
    }

    pub fn references(&self) -> u32 {
        self.references.load(Relaxed)
    }
}

impl<T> Deref for Object<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.object
    }
}

impl<T> Drop for Object<T> {
    fn drop(&mut self) {
        // A stale handle is then refused, until its memory is used again.
        // SAFETY: the pointer comes from a live field. A plain store before a free would be removed.
        unsafe { self.tag.as_ptr().write_volatile(0) }
    }
}

/// Null, or a pointer to some object of an OpenCL implementation.
#[repr(transparent)]
pub(crate) struct Handle<T>(*const Object<T>);

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

// SAFETY: objects are shared between threads, and a handle may be no more than a name for one.
unsafe impl<T: Kind> Send for Handle<T> {}
// SAFETY: as above.
unsafe impl<T: Kind> Sync for Handle<T> {}

impl<T> Handle<T> {
    pub const NULL: Self = Handle(std::ptr::null());

    pub fn of(object: &Shared<T>) -> Self {
        Handle(Arc::as_ptr(object))
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn as_ptr(self) -> *mut c_void {
        self.0.cast_mut().cast()
    }
}

impl<T: Kind> Handle<T> {
    /// The application keeps the object alive during the call.
    pub fn get<'a>(self) -> Result<&'a Object<T>> {
        let header = self.0.cast::<Object<()>>();
        // SAFETY: every ICD object starts with a dispatch pointer, and every one of ours with a whole header.
        let valid = !header.is_null()
            && header.is_aligned()
            && unsafe {
                header.cast::<*mut c_void>().read() == DISPATCH_TABLE.load(Relaxed)
                    && (*header).tag.load(Relaxed) == u64::from_ne_bytes(T::TAG)
            };
        if valid {
            // SAFETY: the tag says that it is a live `Object<T>`.
            Ok(unsafe { &*self.0 })
        } else {
            Err(T::invalid())
        }
    }

    /// A reference for another object to hold.
    pub fn share(self) -> Result<Shared<T>> {
        self.get()?;
        // SAFETY: every object is in an `Arc`, and this one is alive.
        Ok(unsafe {
            Arc::increment_strong_count(self.0);
            Arc::from_raw(self.0)
        })
    }

    pub fn retain(self) -> Result<()> {
        let object = self.share()?;
        object.references.fetch_add(1, Relaxed);
        std::mem::forget(object);
        Ok(())
    }

    pub fn release(self) -> Result<()> {
        self.get()?
            .references
            .fetch_update(Relaxed, Relaxed, |count| count.checked_sub(1))
            .map_err(|_| T::invalid())?;
        // SAFETY: each of the application's references holds a count of the `Arc`.
        unsafe { Arc::decrement_strong_count(self.0) };
        Ok(())
    }

    /// Errors of a call on this handle go to the callback of its context.
    pub fn notifier(self) -> Option<Notifier> {
        self.get().ok()?.object.notifier()
    }
}
