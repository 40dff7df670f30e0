//! Copies an object to and from packed bytes.
//!
//! The bytes are an OpenGL buffer of Tuff's own. Either that lies in memory that Vulkan has exported, or each copy
//! goes on to the host's memory.

use crate::error::{Error, Result, require};
use crate::object::{Level, Object, Store};
use crate::opengl::*;
use crate::{fetch, pixels};
use tuff_vk_backend::{Exported, HostMemory, os};

/// The buffer is whole words, and a driver may want more memory than that: llvmpipe refuses a close fit.
const SPARE_BYTES: u64 = 256;

/// How an image is read.
#[derive(Clone, Copy)]
enum Reader {
    GetTexImage,
    ReadPixels,
    Shader(u32),
}

pub struct Bridge {
    pub object: Object,
    reader: Reader,
    buffer: u32,
    /// The memory object under `buffer`, or 0.
    memory: u32,
}

impl Bridge {
    /// The size of the memory to export for an object.
    pub fn memory_bytes(object: &Object) -> u64 {
        object.bytes + SPARE_BYTES
    }

    /// The bytes lie at the start of `exported`, if it is given and the driver imports it.
    pub fn new(object: Object, exported: Option<Exported>) -> Result<Self> {
        let context = object.context.clone();
        let mut bridge = Bridge {
            object,
            reader: Reader::GetTexImage,
            buffer: 0,
            memory: 0,
        };
        // SAFETY: the context is current.
        context.run(|gl| unsafe {
            if exported.is_none_or(|exported| bridge.allocate(gl, Some(exported)).is_err()) {
                bridge.allocate(gl, None)?;
            }
            bridge.choose_reader(gl)
        })?;
        Ok(bridge)
    }

    /// Whether the bytes lie in the exported memory.
    pub fn is_imported(&self) -> bool {
        self.memory != 0
    }

    /// Copies the object to the bytes, and from there to `host`. It returns when the copy is complete.
    pub fn read(&self, host: Option<&HostMemory>) -> Result<()> {
        // SAFETY: the context is current. A mapping that succeeds has the length that was asked for.
        self.object.context.run(|gl| unsafe {
            self.copy(gl, &self.object.levels, true)?;
            if let Some(host) = host {
                let len = self.object.bytes as usize;
                gl.BindBuffer(COPY_READ_BUFFER, self.buffer);
                let mapped = gl.MapBufferRange(COPY_READ_BUFFER, 0, len, MAP_READ_BIT);
                if !mapped.is_null() {
                    host.write_at(0, std::slice::from_raw_parts(mapped, len));
                }
                gl.UnmapBuffer(COPY_READ_BUFFER);
                gl.BindBuffer(COPY_READ_BUFFER, 0);
            }
            gl.Finish();
            gl.check()
        })
    }

    /// Copies `host` to the bytes, and those to the object. It returns when the copy is complete.
    pub fn write(&self, host: Option<&HostMemory>) -> Result<()> {
        // SAFETY: the context is current, and `host` has that many bytes.
        self.object.context.run(|gl| unsafe {
            if let Some(host) = host {
                gl.BindBuffer(COPY_WRITE_BUFFER, self.buffer);
                gl.BufferSubData(COPY_WRITE_BUFFER, 0, host.len() as usize, host.as_ptr());
                gl.BindBuffer(COPY_WRITE_BUFFER, 0);
                gl.check()?;
            }
            self.copy(gl, &self.object.levels, false)?;
            gl.Finish();
            gl.check()
        })
    }

    // Tuff's context must be current for each of the following.

    /// Makes the buffer, in place of any earlier one.
    unsafe fn allocate(&mut self, gl: &Gl, exported: Option<Exported>) -> Result<()> {
        let bytes = self.object.bytes.next_multiple_of(4) as usize;
        // SAFETY: the caller's promise. An import takes over the descriptor.
        unsafe {
            self.free(gl);
            self.memory = 0;
            gl.GenBuffers(1, &mut self.buffer);
            gl.BindBuffer(COPY_WRITE_BUFFER, self.buffer);
            if let Some(Exported {
                fd,
                size,
                is_dedicated,
            }) = exported
            {
                gl.CreateMemoryObjectsEXT(1, &mut self.memory);
                gl.MemoryObjectParameterivEXT(
                    self.memory,
                    DEDICATED_MEMORY_OBJECT_EXT,
                    &is_dedicated.into(),
                );
                gl.ImportMemoryFdEXT(
                    self.memory,
                    size,
                    HANDLE_TYPE_OPAQUE_FD_EXT,
                    os::into_fd_number(fd),
                );
                gl.BufferStorageMemEXT(COPY_WRITE_BUFFER, bytes, self.memory, 0);
            } else {
                gl.BufferData(COPY_WRITE_BUFFER, bytes, std::ptr::null(), STREAM_READ);
            }
            gl.BindBuffer(COPY_WRITE_BUFFER, 0);
            gl.check()
        }
    }

    unsafe fn free(&self, gl: &Gl) {
        // SAFETY: the caller's promise. The names are our own, or 0.
        unsafe {
            gl.DeleteBuffers(1, &self.buffer);
            if self.memory != 0 {
                gl.DeleteMemoryObjectsEXT(1, &self.memory);
            }
        }
    }

    /// Which formats a framebuffer can give is up to the driver, so one texel is tried.
    unsafe fn choose_reader(&mut self, gl: &Gl) -> Result<()> {
        let Object {
            store,
            image,
            ref levels,
            ref context,
            ..
        } = self.object;
        let format = match (store, image) {
            (Store::Buffer { .. }, _) | (_, None) => return Ok(()),
            (Store::Texture { .. }, _) if !context.is_es => return Ok(()),
            (_, Some((_, format))) => format,
        };
        // OpenGL ES cannot turn off the clamping of what is read, which on Mesa makes negative fractions 0.
        let is_clamped = context.is_es && format.class == SIGNED_NORMALIZED;
        let first = levels[0].number;
        let texel = [Level {
            size: [1; 3],
            ..levels[0]
        }];
        // SAFETY: the caller's promise.
        unsafe {
            self.reader = Reader::ReadPixels;
            let mut is_readable = !is_clamped && self.copy(gl, &texel, true).is_ok();
            if !is_readable
                && let Store::Texture {
                    name,
                    target,
                    binding,
                    base_level,
                } = store
                && first >= base_level
            {
                gl.BindTexture(binding, name);
                let program = fetch::program(gl, target, format);
                gl.BindTexture(binding, 0);
                if let Some(program) = program {
                    self.reader = Reader::Shader(program);
                    is_readable = self.copy(gl, &texel, true).is_ok();
                }
            }
            gl.Finish();
            require(is_readable, Error::Unreadable(format.internal))
        }
    }

    /// Starts a copy from the object to the buffer if `is_read`, and else the other way.
    unsafe fn copy(&self, gl: &Gl, levels: &[Level], is_read: bool) -> Result<()> {
        let store = self.object.store;
        // SAFETY: the caller's promise. OpenGL checks each range in a buffer.
        unsafe {
            let exists = match store {
                Store::Buffer { name, .. } => gl.IsBuffer(name),
                Store::Texture { name, .. } => gl.IsTexture(name),
                Store::Renderbuffer(name) => gl.IsRenderbuffer(name),
            };
            require(
                exists != 0,
                Error::Object("the OpenGL object has been deleted"),
            )?;
            let own = if is_read {
                PIXEL_PACK_BUFFER
            } else {
                PIXEL_UNPACK_BUFFER
            };
            gl.BindBuffer(own, self.buffer);
            match store {
                Store::Buffer { name, offset } => {
                    let bytes = self.object.bytes as usize;
                    gl.BindBuffer(COPY_READ_BUFFER, name);
                    if is_read {
                        gl.CopyBufferSubData(COPY_READ_BUFFER, own, offset as usize, 0, bytes);
                    } else {
                        gl.CopyBufferSubData(own, COPY_READ_BUFFER, 0, offset as usize, bytes);
                    }
                    gl.BindBuffer(COPY_READ_BUFFER, 0);
                }
                Store::Texture { name, binding, .. } => {
                    gl.BindTexture(binding, name);
                    self.copy_levels(gl, levels, is_read);
                    gl.BindTexture(binding, 0);
                }
                Store::Renderbuffer(_) => self.copy_levels(gl, levels, is_read),
            }
            gl.BindBuffer(own, 0);
            gl.check()
        }
    }

    unsafe fn copy_levels(&self, gl: &Gl, levels: &[Level], is_read: bool) {
        let store = self.object.store;
        let (_, format) = self.object.image.expect("only an image has levels");
        for level in levels {
            // SAFETY: the caller's promise. The buffer is bound, and so is a texture.
            unsafe {
                match (self.reader, store) {
                    _ if !is_read => pixels::write(gl, store, format, level),
                    (Reader::GetTexImage, Store::Texture { target, .. }) => gl.GetTexImage(
                        target,
                        level.number,
                        format.layout,
                        format.kind,
                        level.offset as usize,
                    ),
                    (Reader::Shader(program), Store::Texture { base_level, .. }) => {
                        fetch::read(gl, program, self.buffer, format, level, base_level)
                    }
                    _ => pixels::read_attached(gl, store, format, level),
                }
            }
        }
    }
}

impl Drop for Bridge {
    fn drop(&mut self) {
        // SAFETY: the context is current.
        self.object.context.clean_up(&|gl| unsafe {
            self.free(gl);
            if let Reader::Shader(program) = self.reader {
                gl.DeleteProgram(program);
            }
        });
    }
}
