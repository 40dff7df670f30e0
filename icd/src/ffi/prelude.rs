//! What every file of entry points uses.

pub(crate) use super::answer::{Answer, flag, handle, list, size, text, uint, ulong, unknown};
pub(crate) use super::handle::{Handle, Kind, Object, Shared};
pub(crate) use super::notifier::Notifier;
pub(crate) use super::pointer::{Bytes, In, List, Out, Room, UserData};
pub(crate) use tuff_core::{self as rt, Result, cl::*, gl};
pub(crate) use tuff_icd_entry::entry;
