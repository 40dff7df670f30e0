//! The application's pointers. Each is null or valid for what the specification says its call does
//! with it; none need be aligned.

use std::ffi::{CStr, c_char, c_void};
use tuff_core::os::{self, BorrowedFd};
use tuff_core::{HostMemory, Result};

/// Values to read.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub(crate) struct In<T>(*const T);

impl<T: Copy> In<T> {
    pub const NULL: Self = In(std::ptr::null());

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// The first `count` values, or none if the pointer is null.
    ///
    /// # Safety
    /// The caller of the entry point must have given as many as are read.
    pub unsafe fn take(self, count: usize) -> impl Iterator<Item = T> {
        // SAFETY: the caller's promise.
        (0..if self.is_null() { 0 } else { count })
            .map(move |index| unsafe { self.0.add(index).read_unaligned() })
    }

    /// # Safety
    /// `count` must be the length that the caller of the entry point gave.
    pub unsafe fn with_count(self, count: u32) -> List<T> {
        List {
            values: self,
            count,
        }
    }

    pub fn optional(self) -> Option<T> {
        // SAFETY: a pointer that is not null has a value.
        unsafe { self.take(1) }.next()
    }

    pub fn required(self, name: &str) -> Result<T> {
        self.optional()
            .ok_or_else(|| error!(CL_INVALID_VALUE, "{name} is NULL"))
    }

    /// A list of names and values, with the 0 that ends it. Empty if the pointer is null.
    pub fn properties(self) -> Vec<T>
    where
        T: Default + PartialEq,
    {
        let mut list = Vec::new();
        // SAFETY: nothing is read past the end of the list.
        for word in unsafe { self.take(usize::MAX) } {
            list.push(word);
            if list.len() % 2 == 1 && word == T::default() {
                break;
            }
        }
        list
    }
}

/// An array with its length. `#[entry]` makes one from two parameters.
#[derive(Clone, Copy)]
pub(crate) struct List<T> {
    values: In<T>,
    count: u32,
}

impl<T: Copy> List<T> {
    pub const EMPTY: Self = List {
        values: In::NULL,
        count: 0,
    };

    pub fn count(self) -> u32 {
        self.count
    }

    pub fn is_null(self) -> bool {
        self.values.is_null()
    }

    /// Whether the pointer is null exactly when the count is 0.
    pub fn is_consistent(self) -> bool {
        self.is_null() == (self.count == 0)
    }

    /// None if the pointer is null.
    pub fn iter(self) -> impl Iterator<Item = T> {
        // SAFETY: the promise of `with_count`.
        unsafe { self.values.take(self.count as usize) }
    }

    /// The values of a list that must be [consistent](Self::is_consistent).
    pub fn checked(self, name: &str) -> Result<impl Iterator<Item = T> + use<T>> {
        ensure!(
            self.is_consistent(),
            CL_INVALID_VALUE,
            "{name} must be NULL exactly when its count is 0"
        );
        Ok(self.iter())
    }
}

/// A property list's words, and its entries: each a name and its values.
pub(crate) struct Entries {
    pub words: Vec<u64>,
    pub entries: Vec<(u64, Vec<u64>)>,
}

impl In<u64> {
    /// A property list in which the names among `lists` have any number of values, up to a 0. `None` if a name is
    /// repeated.
    pub fn entries(self, lists: &[u64]) -> Option<Entries> {
        // SAFETY: nothing is read past the end of the list.
        let mut source = unsafe { self.take(usize::MAX) };
        let mut words = Vec::new();
        let mut entries = Vec::<(u64, _)>::new();
        let mut next = || source.next().inspect(|&word| words.push(word));
        while let Some(name @ 1..) = next() {
            if entries.iter().any(|known| known.0 == name) {
                return None;
            }
            let values = std::iter::from_fn(&mut next);
            entries.push((
                name,
                if lists.contains(&name) {
                    values.take_while(|&value| value != 0).collect()
                } else {
                    values.take(1).collect()
                },
            ));
        }
        Some(Entries { words, entries })
    }
}

/// A file descriptor that the application gives up if the call succeeds.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub(crate) struct Descriptor(i32);

impl Descriptor {
    pub fn of_property(value: u64) -> Self {
        Descriptor(value as i32)
    }

    pub fn number(self) -> i32 {
        self.0
    }

    /// Lends it to `import`, and closes it if that succeeds. A negative number is no descriptor.
    pub fn give<T>(self, import: impl FnOnce(Option<BorrowedFd>) -> Result<T>) -> Result<T> {
        // SAFETY: the caller of the entry point owns the descriptor, and hands it over.
        unsafe {
            let imported = import(os::borrow_fd(self.0))?;
            let _closed = os::own_fd(self.0);
            Ok(imported)
        }
    }
}

impl In<c_char> {
    /// `len` bytes, or with 0 those before the first NUL.
    ///
    /// # Safety
    /// `len` must be the length that the caller of the entry point gave.
    pub unsafe fn string(&self, len: usize) -> Option<&[u8]> {
        if self.is_null() || len > isize::MAX as usize {
            return None;
        }
        // SAFETY: the string is that long, or without a length ends in NUL, and lasts for the call.
        Some(unsafe {
            match len {
                0 => CStr::from_ptr(self.0).to_bytes(),
                _ => std::slice::from_raw_parts(self.0.cast(), len),
            }
        })
    }

    pub fn text(self) -> Option<String> {
        // SAFETY: it has no length of its own.
        let bytes = unsafe { self.string(0) }?;
        Some(String::from_utf8_lossy(bytes).into_owned())
    }
}

/// Room for results that the caller may not want.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub(crate) struct Out<T>(*mut T);

impl<T: Copy> Out<T> {
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn set(self, value: T) {
        // SAFETY: a pointer that is not null has room for a value.
        unsafe { self.set_at(0, value) }
    }

    /// # Safety
    /// The caller of the entry point must have given room up to `index`.
    pub unsafe fn set_at(self, index: usize, value: T) {
        if !self.is_null() {
            // SAFETY: the caller's promise.
            unsafe { self.0.add(index).write_unaligned(value) }
        }
    }

    /// # Safety
    /// `count` must be the length that the caller of the entry point gave.
    pub unsafe fn with_count(self, count: u32) -> Room<T> {
        Room { start: self, count }
    }
}

/// An array for results, with its length. `#[entry]` makes one from two parameters.
#[derive(Clone, Copy)]
pub(crate) struct Room<T> {
    start: Out<T>,
    count: u32,
}

impl<T: Copy> Room<T> {
    pub fn count(self) -> u32 {
        self.count
    }

    pub fn is_null(self) -> bool {
        self.start.is_null()
    }

    /// Writes as many of `values` as fit, and their number to `count`.
    pub fn set_list(self, values: &[T], count: Out<u32>) {
        for (index, &value) in values.iter().take(self.count as usize).enumerate() {
            // SAFETY: the promise of `with_count`.
            unsafe { self.start.set_at(index, value) }
        }
        count.set(values.len() as u32);
    }
}

/// Memory whose length or type other arguments give.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub(crate) struct Bytes(*mut u8);

impl Bytes {
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn address(self) -> u64 {
        self.0 as u64
    }

    /// # Safety
    /// The memory must hold at least one `T`, unless none is read.
    pub unsafe fn as_in<T>(self) -> In<T> {
        In(self.0.cast())
    }

    /// # Safety
    /// `len` must be the length that the caller of the entry point gave.
    pub unsafe fn slice(&self, len: usize) -> Option<&[u8]> {
        if self.is_null() || len > isize::MAX as usize {
            return None;
        }
        // SAFETY: the memory is that long, and lasts for the call.
        Some(unsafe { std::slice::from_raw_parts(self.0, len) })
    }

    /// # Safety
    /// The caller of the entry point must have given room for this many bytes.
    pub unsafe fn write(self, bytes: &[u8]) {
        if !self.is_null() {
            // SAFETY: the caller's promise.
            unsafe { self.0.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) }
        }
    }

    /// # Safety
    /// The command that gets it must touch only what the caller of the entry point has described.
    pub unsafe fn host(self, len: u64) -> Option<HostMemory> {
        // SAFETY: OpenCL asks the same of the application as `HostMemory` does.
        (!self.is_null()).then(|| unsafe { HostMemory::new(self.0, len) })
    }
}

/// A pointer that is only ever handed back to the application, from any thread.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub(crate) struct UserData(*mut c_void);

// SAFETY: we never read through it, and callbacks must be thread-safe.
unsafe impl Send for UserData {}
// SAFETY: as above.
unsafe impl Sync for UserData {}

impl UserData {
    pub fn check_callback<F>(self, callback: &Option<F>) -> Result<()> {
        ensure!(
            callback.is_some() || self.0.is_null(),
            CL_INVALID_VALUE,
            "user_data is given without pfn_notify"
        );
        Ok(())
    }
}

/// The names and values of a property list, unless a name is repeated.
pub(crate) fn distinct<T: Copy + PartialEq>(
    properties: &[T],
) -> Option<impl Iterator<Item = (T, T)>> {
    let (pairs, _) = properties.as_chunks::<2>();
    let repeated = (0..pairs.len()).any(|index| {
        pairs[..index]
            .iter()
            .any(|earlier| earlier[0] == pairs[index][0])
    });
    (!repeated).then(|| pairs.iter().map(|&[name, value]| (name, value)))
}
