//! The callback through which a context hears of errors.

use super::pointer::UserData;
use std::ffi::{c_char, c_void};

pub(crate) type Notify = Option<extern "C" fn(*const c_char, *const c_void, usize, UserData)>;

#[derive(Clone, Copy)]
pub(crate) struct Notifier {
    pub notify: Notify,
    pub user_data: UserData,
}

impl Notifier {
    pub fn tell(self, sentence: String) {
        if let Some(notify) = self.notify {
            let sentence = sentence + "\0";
            notify(
                sentence.as_ptr().cast(),
                std::ptr::null(),
                0,
                self.user_data,
            );
        }
    }
}
